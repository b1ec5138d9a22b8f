"""Whether data may cross between the host and a device without being asked for by name.

`arrayarm.numpy` consents for the length of one call, and `arrayarm run` for a whole process.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_for_process = False
_for_call = ContextVar("arrayarm_consent", default=False)


def is_given() -> bool:
    return _for_process or _for_call.get()


def give_for_process() -> None:
    global _for_process
    _for_process = True


@contextmanager
def given() -> Iterator[None]:
    token = _for_call.set(True)
    try:
        yield
    finally:
        _for_call.reset(token)
