"""Uniform integers and bytes."""

import builtins
from typing import Any

import numpy as np

from ..._core import dtypes
from ..._core.array import Array
from ..._core.dtypes import DType, int64, uint64
from .. import primitives, statistical
from ..arguments import as_dtype, as_integer, as_shape, cast
from ..creation import asarray, zeros
from ..data_types import astype
from .parameters import Size, Values, is_any, on_device, shape_for
from .source import Source

_LIMITS = {dtypes.bool_: (0, 1)} | {
    dtype: (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for dtype in dtypes.STANDARD
    if dtype.kind in "iu"
}
_NO_ROOM = "low must be below high, or equal to it with endpoint=True"


def _require_within(name: str, least: int, most: int, dtype: DType) -> None:
    lowest, highest = _LIMITS[dtype]
    if name == "high" and least < lowest:
        raise ValueError(_NO_ROOM)
    if least < lowest or most > highest:
        raise ValueError(f"{name} is out of bounds for {dtype}")


class Integers(Source):
    def _bound(self, name: str, value: Any, dtype: DType, excess: int) -> Array | int:
        """`value - excess`, which must fit `dtype`, as an int or an array of 64-bit integers."""
        wide = int64 if dtype.kind == "i" else uint64
        if isinstance(value, (int, float, np.generic)):
            bound = int(value) - excess
            _require_within(name, bound, bound, dtype)
            return bound
        if isinstance(value, list | tuple):  # Python's integers may fit no dtype until lessened
            exact = np.array(value, dtype=object)
            bounds = [int(each) - excess for each in exact.flat]
            _require_within(name, min(bounds, default=0), max(bounds, default=0), dtype)
            return asarray(np.array(bounds, wide).reshape(exact.shape), device=self._device)
        array = on_device(value, self._device)
        if array.size:
            least, most = int(statistical.min(array)), int(statistical.max(array))
            _require_within(name, least - excess, most - excess, dtype)
        return cast(cast(array, uint64) - excess, wide)

    def integers(
        self,
        low: Values,
        high: Values | None = None,
        size: Size = None,
        dtype: DType = int64,
        endpoint: bool = False,
    ) -> Array:
        """Uniform integers from `low` up to `high`, which only `endpoint` includes.

        With one bound, they are from 0 up to that.
        """
        dtype = int64 if dtype is int64 else as_dtype(dtype)
        if dtype not in _LIMITS:
            raise TypeError(f"integers needs an integer dtype or bool, not {dtype}")
        if high is None:
            low, high = 0, low
        if size is not None and 0 in as_shape(size):  # as in NumPy, any bounds will do
            return zeros(as_shape(size), dtype=dtype, device=self._device)
        first = self._bound("low", low, dtype, 0)
        last = self._bound("high", high, dtype, 0 if endpoint else 1)
        span = last - first
        if is_any(last < first):
            raise ValueError(_NO_ROOM)
        if isinstance(span, Array):
            offsets = self._up_to(cast(span, uint64), shape_for(size, span), dtype.itemsize == 8)
        else:
            offsets = self._up_to(span, size, span >= 2**32)
        if isinstance(first, Array):
            offsets = offsets + cast(first, uint64)
        elif first:
            offsets = offsets + first % 2**64
        return astype(offsets, dtype, copy=False)

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes, on the host."""
        length = as_integer("length", length)
        if length < 0:
            raise ValueError(f"length must not be negative, but is {length}")
        return primitives.to_host(self._bits(-(-length // 8))).tobytes()[:length]
