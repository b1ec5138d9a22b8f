"""`mgrid`, `ogrid`, `r_` and `c_`, which make arrays from what is written in square brackets."""

from typing import Any

import numpy as np

from .._api import consent, manipulation
from .._api.devices import CPU, default_device
from .._core.array import Array
from .._numpy import ranges
from .._numpy.operands import NUMBERS, cast, common_dtype, device_of, on_host, operand
from .._numpy.registry import Unsupported, require
from ._mirror import counterpart


def _bounds(span: slice) -> Any:
    return on_host([span.start or 0, span.stop, 1 if span.step is None else span.step])


def _values(span: slice) -> Any:
    """An imaginary step is the number of points, which then include the stop."""
    start, stop, step = _bounds(span)
    if isinstance(step, complex):
        return ranges.linspace(start, stop, int(abs(step)))
    return ranges.arange(start, stop, step)


class _Brackets:
    """Runs on the default device, and in NumPy where that is the cpu or has no way."""

    def __init__(self, original: Any) -> None:
        self._in_numpy = counterpart(type(original).__getitem__)
        self._original = original

    def __getitem__(self, key: Any) -> Any:
        entries = key if isinstance(key, tuple) else (key,)
        if (device := device_of(*entries)) is not CPU:
            try:
                with default_device(device), consent.given():
                    return self._build(entries, isinstance(key, tuple))
            except Unsupported:
                pass
        plain = tuple([slice(*_bounds(e)) if isinstance(e, slice) else e for e in entries])
        return self._in_numpy(self._original, plain if isinstance(key, tuple) else plain[0])

    def _build(self, entries: tuple[Any, ...], are_several: bool) -> Any:
        raise NotImplementedError


class _Grid(_Brackets):
    def _build(self, entries: tuple[Any, ...], are_several: bool) -> Any:
        require(all(isinstance(entry, slice) for entry in entries), "a grid is made of slices")
        axes = [_values(entry) for entry in entries]
        if not are_several:
            return axes[0]
        axes = [cast(axis, common_dtype(*axes)) for axis in axes]
        grids = ranges.meshgrid(*axes, sparse=self._original.sparse, copy=False, indexing="ij")
        return grids if self._original.sparse else manipulation.stack(grids)


class _Joined(_Brackets):
    def _build(self, entries: tuple[Any, ...], are_several: bool) -> Any:
        require(entries and not any(isinstance(entry, str) for entry in entries), "a directive")
        given = [_values(entry) if isinstance(entry, slice) else entry for entry in entries]
        arrays = [operand(x, device_of()) for x in given]
        weak = [x if type(x) in NUMBERS else array for x, array in zip(given, arrays, strict=True)]
        dtype = common_dtype(*weak)
        parts: list[Array] = [cast(x if x.ndim else x[None], dtype) for x in arrays]
        if self._original is np.c_:
            parts = [x[:, None] if x.ndim == 1 else x for x in parts]
        return manipulation.concat(parts, axis=self._original.axis)


mgrid, ogrid, r_, c_ = _Grid(np.mgrid), _Grid(np.ogrid), _Joined(np.r_), _Joined(np.c_)
