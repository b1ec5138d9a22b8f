"""Arrays as text, in NumPy's style and under its print options."""

from typing import Any

import numpy as np

from ._array import Array
from ._core.protocol import HostArray


def _edges(x: Array, data: Any, keep: int, axis: int) -> HostArray:
    """The ends of each long axis, with one spare element between for the ellipsis to replace."""
    backend = x._device._backend
    if axis == data.ndim:
        return backend.to_host(data)
    if data.shape[axis] <= 2 * keep + 1:
        return _edges(x, data, keep, axis + 1)
    before = (slice(None),) * axis
    ends = (slice(keep + 1), slice(data.shape[axis] - keep, None))
    parts = [_edges(x, backend.index(data, (*before, end)), keep, axis + 1) for end in ends]
    return np.concatenate(parts, axis=axis)


def _text(x: Array, **style: Any) -> str:
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(x._device._backend.to_host(x._computed()), **style)
    edges = _edges(x, x._computed(), options["edgeitems"], 0)
    return np.array2string(edges, threshold=0, **style)


def values(x: Array) -> str:
    if x.ndim == 0:
        return str(x._device._backend.to_host(x._computed()))
    return _text(x)


def describe(x: Array) -> str:
    is_abridged = x.size == 0 or x.size > np.get_printoptions()["threshold"]
    shape = f"shape={x.shape}, " if is_abridged else ""
    text = _text(x, separator=", ", prefix="Array(")
    return f"Array({text}, {shape}dtype={x.dtype}, device='{x._device}')"
