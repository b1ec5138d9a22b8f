"""Arrays as text, in NumPy's style and under its print options."""

from typing import Any

import numpy as np

from .._core.array import Array
from .._core.protocol import HostArray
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


def describe(x: Array) -> str:
    is_abridged = x.size == 0 or x.size > np.get_printoptions()["threshold"]
    shape = f"shape={x.shape}, " if is_abridged else ""
    text = _text(x, separator=", ", prefix="Array(")
    return f"Array({text}, {shape}dtype={x.dtype}, device='{x.device}')"
