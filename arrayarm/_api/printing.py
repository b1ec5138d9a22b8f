"""Arrays as text, in NumPy's style and under its print options."""

from typing import Any

import numpy as np

from .._core.array import Array
from .._core.protocol import HostArray
from .devices import CPU
from .primitives import to_host


def _edges(x: Array, keep: int, axis: int) -> HostArray:
    """The ends of each long axis, with one spare element between for the ellipsis to replace."""
    if axis == x.ndim:
        return to_host(x)
    if x.shape[axis] <= 2 * keep + 1:
        return _edges(x, keep, axis + 1)
    before = (slice(None),) * axis
    ends = (slice(keep + 1), slice(x.shape[axis] - keep, None))
    return np.concatenate([_edges(x[(*before, end)], keep, axis + 1) for end in ends], axis=axis)


def _text(x: Array, **style: Any) -> str:
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(to_host(x), **style)
    edges = _edges(x, options["edgeitems"], 0)
    return np.array2string(edges, threshold=0, **style)


def values(x: Array) -> str:
    if x.ndim == 0:
        return str(to_host(x))
    return _text(x)


def as_numpy_describes(x: Array) -> str:
    options = np.get_printoptions()
    if x.device is CPU or x.size <= options["threshold"]:
        return repr(to_host(x))
    # Reads only the elements that are shown: the others are never touched, and take no memory.
    stand_in = np.empty(x.shape, x.dtype)
    keep = options["edgeitems"]
    shown = [np.r_[: keep + 1, n - keep : n] if n > 2 * keep + 1 else range(n) for n in x.shape]
    stand_in[np.ix_(*shown)] = _edges(x, keep, 0)
    return repr(stand_in)


def describe(x: Array) -> str:
    is_abridged = x.size == 0 or x.size > np.get_printoptions()["threshold"]
    shape = f"shape={x.shape}, " if is_abridged else ""
    text = _text(x, separator=", ", prefix="Array(")
    return f"Array({text}, {shape}dtype={x.dtype}, device='{x.device}')"
