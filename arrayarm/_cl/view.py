"""Strided views of device buffers. Making one never touches the device."""

import math
from typing import Any

from .._core.dtypes import DType, real_of
from .._core.protocol import Axes, BasicKey, Shape


def row_major_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for length in reversed(shape):
        strides.append(step)
        step *= length or 1
    return tuple(reversed(strides))


class View:
    """An array in a device buffer. Strides and the offset count elements, not bytes."""

    __slots__ = ("buffer", "dtype", "offset", "shape", "size", "strides", "writable")

    def __init__(
        self,
        buffer: Any,
        dtype: DType,
        shape: Shape,
        strides: Shape,
        offset: int = 0,
        writable: bool = True,
    ) -> None:
        self.buffer = buffer
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.offset = offset
        self.writable = writable
        self.size = math.prod(shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def is_row_major(self) -> bool:
        dense = row_major_strides(self.shape)
        return self.strides == dense or all(
            length == 1 or stride == step
            for length, stride, step in zip(self.shape, self.strides, dense, strict=True)
        )

    def restride(self, shape: Shape, strides: Shape, shift: int = 0) -> "View":
        """Another view of the buffer, starting `shift` elements after this one."""
        return View(self.buffer, self.dtype, shape, strides, self.offset + shift, self.writable)

    def index(self, key: BasicKey) -> "View":
        shape, strides, shift, axis = [], [], 0, 0
        for entry in key:
            if entry is None:
                shape.append(1)
                strides.append(0)
                continue
            length, stride = self.shape[axis], self.strides[axis]
            axis += 1
            if isinstance(entry, slice):
                taken = range(*entry.indices(length))
                shape.append(len(taken))
                strides.append(stride * taken.step if len(taken) > 1 else stride)
                shift += stride * taken.start if taken else 0
            else:
                shift += stride * (entry % length)
        return self.restride((*shape, *self.shape[axis:]), (*strides, *self.strides[axis:]), shift)

    def permute(self, axes: Axes) -> "View":
        return self.restride(
            tuple(self.shape[axis] for axis in axes), tuple(self.strides[axis] for axis in axes)
        )

    def reshape(self, shape: Shape) -> "View | None":
        """A view with that shape, or None where the elements would have to move."""
        if self.size == 0 or self.is_row_major:
            return self.restride(shape, row_major_strides(shape))
        old = [pair for pair in zip(self.shape, self.strides, strict=True) if pair[0] != 1]
        strides = []
        remaining, step = 1, 1  # of the evenly spaced run that new axes are being cut from
        for length in reversed(shape):
            while remaining % length:
                outer_length, outer_stride = old.pop()
                if remaining == 1:
                    step = outer_stride
                elif outer_stride != step * remaining:
                    return None
                remaining *= outer_length
            strides.append(step)
            remaining //= length
            step *= length
        return self.restride(shape, tuple(reversed(strides)))

    def broadcast(self, shape: Shape) -> "View":
        added = len(shape) - len(self.shape)
        kept = zip(self.shape, self.strides, strict=True)
        strides = (0,) * added + tuple(0 if length == 1 else stride for length, stride in kept)
        return View(self.buffer, self.dtype, shape, strides, self.offset, writable=False)

    def diagonal(self, offset: int) -> "View":
        *stack, rows, columns = self.shape
        *stack_strides, down, across = self.strides
        length = max(0, min(rows + min(offset, 0), columns - max(offset, 0)))
        shift = offset * across if offset >= 0 else -offset * down
        return self.restride(
            (*stack, length), (*stack_strides, down + across), shift if length else 0
        )

    def component(self, imaginary: bool) -> "View":
        strides = tuple(2 * stride for stride in self.strides)
        offset = 2 * self.offset + imaginary
        return View(self.buffer, real_of(self.dtype), self.shape, strides, offset, self.writable)
