"""NumPy's or SciPy's function for each elementwise operation."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.operations import Op

Function = Callable[..., Any]


def of_numpy(op: Op) -> np.ufunc:
    """The ufunc whose inner loops serve where `op` has no kernel. It is not a special function."""
    ufunc: np.ufunc = getattr(np, "rint" if op.name == "round" else op.name)
    return ufunc


@functools.cache
def find(op: Op) -> Function:
    """A function of host arrays that computes `op`."""
    if not op.special:
        return of_numpy(op)
    try:
        from scipy import special
    except ImportError:
        raise ImportError(f"special.{op.name} needs SciPy on the cpu: pip install scipy") from None
    function: Function = getattr(special, op.name)
    if op.arity == 1:
        return function
    # SciPy's float32 loops of these lose most of their digits. The caller rounds the result.
    return functools.partial(function, dtype=np.float64)
