"""Where backends report what they ran, for `profile()` to collect."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol, TypeAlias

Kind: TypeAlias = Literal["kernel", "transfer", "compile", "numpy"]


class Report(NamedTuple):
    kind: Kind
    name: str
    device: str
    seconds: float | Callable[[], float]
    """A callable for queued work, whose time is known only once it has run."""
    nbytes: int
    detail: str


class Log(Protocol):
    def append(self, report: Report, /) -> None: ...


# One log for each open profile. Hot paths test this before they read a clock.
logs: list[Log] = []


def record(
    kind: Kind,
    name: str,
    device: str,
    seconds: float | Callable[[], float],
    *,
    nbytes: int = 0,
    detail: str = "",
) -> None:
    """Add a report to every open profile."""
    report = Report(kind, name, device, seconds, nbytes, detail)
    for log in tuple(logs):
        log.append(report)
