"""Stacks of matrices as the kernels see them: three axes, (count, rows, columns)."""

import math
import struct

import numpy as np

from ..._core.dtypes import DType, int32
from ..._core.protocol import Shape
from ..._core.view import View
from .. import elementwise
from ..loops import row_major_strides
from ..runtime import Runtime

# Columns of working copies start on multiples of this many elements.
COLUMN_ALIGNMENT = 8
# A pitch that is a multiple of this would map a whole row to a few cache sets, and is lengthened.
CONFLICTING_PITCH = 256
PITCH_PADDING = 32

_LAYOUT = struct.Struct("4q")


def as_stack(rt: Runtime, x: View) -> View:
    """`x` with one leading axis; a copy only if its own cannot be merged."""
    shape = (math.prod(x.shape[:-2]), *x.shape[-2:])
    return x.reshape(shape) or dense(rt, x, shape)


def dense(rt: Runtime, x: View, shape: Shape) -> View:
    """A row-major copy of `x`, under another shape of the same size."""
    return reshaped(elementwise.copy(rt, x), shape)


def reshaped(x: View, shape: Shape) -> View:
    """Row-major `x` under another shape of the same size."""
    return x.restride(shape, row_major_strides(shape))


def layout(x: View) -> tuple[object, bytes]:
    """The two kernel arguments that describe a strided stack."""
    return x.buffer, _LAYOUT.pack(x.offset, *x.strides)


def block(x: View, top: int, bottom: int, left: int, right: int) -> View:
    _, down, across = x.strides
    shape = (x.shape[0], bottom - top, right - left)
    return x.restride(shape, x.strides, top * down + left * across)


def transposed(x: View) -> View:
    return x.permute((0, 2, 1))


def column_major(rt: Runtime, count: int, rows: int, columns: int, dtype: DType) -> View:
    """An uninitialised stack for the panel kernels, whose work-items run down columns."""
    pitch = -(-rows // COLUMN_ALIGNMENT) * COLUMN_ALIGNMENT
    if pitch % CONFLICTING_PITCH == 0:
        pitch += PITCH_PADDING
    storage = rt.empty((count, columns, pitch), dtype)
    return storage.restride((count, rows, columns), (columns * pitch, 1, pitch))


def zeros(rt: Runtime, shape: Shape, dtype: DType) -> View:
    result = rt.empty(shape, dtype)
    elementwise.fill(rt, result, dtype.type(0))
    return result


def identity(rt: Runtime, shape: Shape, dtype: DType) -> View:
    result = zeros(rt, shape, dtype)
    elementwise.fill(rt, result.diagonal(0), dtype.type(1))
    return result


class Status:
    """One word on the device, which kernels set when any matrix of a stack fails."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._word = rt.zeros((), int32)
        self.buffer = self._word.buffer

    def check(self, message: str) -> None:
        """Wait for the kernels, and raise if one failed."""
        if self._rt.download(self._word):
            raise np.linalg.LinAlgError(message)
