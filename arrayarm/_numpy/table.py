"""Each of NumPy's functions as a routine, which chooses between our code and NumPy's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.routine import Routine
from . import (  # noqa: F401 (each registers its functions)
    bits,
    calculus,
    creation,
    diagonals,
    einsum,
    fft,
    functional,
    histograms,
    index_arrays,
    indexing,
    inspection,
    joining,
    linalg,
    logic,
    mathematics,
    nan_reductions,
    padding,
    polynomials,
    products,
    quantiles,
    ranges,
    reductions,
    sets,
    shapes,
    sorting,
    statistics,
    ufunc_methods,
    ufuncs,
)
from .fallback import STRICT, Policy
from .operands import store
from .registry import NEVER, OWN


def _own(key: Any) -> tuple[Callable[..., Any] | None, int, bool]:
    return OWN.get(key, (None, NEVER, False))


def routine(function: Callable[..., Any], policy: Policy, kind: type[Routine] = Routine) -> Routine:
    # A strict routine is reached through NumPy's dispatch, which would only come back to it.
    in_numpy = getattr(function, "_implementation", function) if policy is STRICT else function
    result = kind(function.__name__, in_numpy, policy, *_own(function))
    functools.update_wrapper(result, function, updated=())
    return result


def ufunc_routine(ufunc: np.ufunc, method: str, policy: Policy) -> Routine:
    if method != "__call__":
        name = f"{ufunc.__name__}.{method}"
        return Routine(name, getattr(ufunc, method), policy, *_own((ufunc, method)))
    writes = store if ufunc.nout == 1 and ufunc.signature is None else None
    return Routine(ufunc.__name__, ufunc, policy, *_own((ufunc, method)), ufunc.nin, writes)


# These two have bounds, since a program may make any number of functions.


@functools.lru_cache(maxsize=1024)
def strict_routine(function: Callable[..., Any]) -> Routine:
    """The routine that never copies from a device."""
    return routine(function, STRICT)


@functools.lru_cache(maxsize=1024)
def strict_ufunc(ufunc: np.ufunc, method: str) -> Routine:
    return ufunc_routine(ufunc, method, STRICT)
