"""Which of NumPy's functions we have our own code for, and how that code declines a call."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])

NEVER = sys.maxsize
# Where NumPy's releases differ, our code follows the one that is installed.
FROM_NUMPY_2_5 = np.lib.NumpyVersion(np.__version__) >= "2.5.0.dev0"
FROM_NUMPY_2_6 = np.lib.NumpyVersion(np.__version__) >= "2.6.0.dev0"
# From this size, quicker loops pay for the few microseconds of Python in a routine.
LOOPED_FROM = 1 << 12
# From this size, what the cpu's threads save pays for the Python of a routine that uses them.
POOLED_FROM = 1 << 15


class Unsupported(TypeError):
    """The only signal on which a call goes to NumPy. It is raised before anything is written."""


class Unasked(Unsupported, ValueError):
    """Our code could run, if it might move an operand to the device or lower a precision."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


class Own(NamedTuple):
    function: Callable[..., Any]
    cpu_from: int
    """The size of array from which it is quicker than NumPy's on the cpu."""
    creates: bool
    """True if it makes arrays of numbers, lists or NumPy's arrays, on the default device."""


OWN: dict[Any, Own] = {}
"""By NumPy's function, or for a ufunc by the ufunc and the name of its method."""


def everywhere(
    *originals: Any, cpu_from: int = 0, creates: bool = False
) -> Callable[[_Function], _Function]:
    """Decorate the code that stands for these functions of NumPy's on every device."""

    def register(function: _Function) -> _Function:
        OWN.update(dict.fromkeys(originals, Own(function, cpu_from, creates)))
        return function

    return register


def off_cpu(*originals: Any, creates: bool = False) -> Callable[[_Function], _Function]:
    """As `everywhere`, but on the cpu NumPy's own function runs, since ours is no quicker."""
    return everywhere(*originals, cpu_from=NEVER, creates=creates)
