"""The backend protocol on one OpenCL device: each primitive's module, bound to a runtime."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType
from .._core.protocol import Axes, BasicKey, HostArray, Program, Reduction, Shape
from . import driver, elementwise, fft, general, indexing, linalg, matmul, reduce, scan, sort
from .runtime import Runtime, extent
from .view import View

# Each new expression costs a compilation, which only repeated passes over this many elements repay.
FUSION_THRESHOLD = 1 << 18

_DLPACK_OPENCL = 4


class OpenCLBackend:
    """Implements `Backend[View]`."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.name = runtime.name
        self.dtypes = tuple(
            dtype
            for dtype in dtypes.ALL
            if runtime.info.fp64 or dtypes.real_of(dtype) != dtypes.float64
        )
        self.dlpack_device = (_DLPACK_OPENCL, int(runtime.name.partition(":")[2]))
        self.max_bytes = runtime.max_bytes
        self.fusion_threshold = FUSION_THRESHOLD
        # A method's call would show in `a + b`.
        self.apply = partial(elementwise.apply, runtime)
        self.apply_pair = partial(general.apply_pair, runtime)
        self.shortcuts: Mapping[str, Callable[..., Any]] = {
            "nonzero": partial(indexing.nonzero, runtime)
        }

    # Memory

    def empty(self, shape: Shape, dtype: DType) -> View:
        return self.runtime.empty(shape, dtype)

    def from_host(self, host: HostArray) -> View:
        return self.runtime.upload(host)

    def to_host(self, x: View) -> HostArray:
        if x.size and extent(x)[1] > x.size:  # the gaps need not make the trip
            x = elementwise.copy(self.runtime, x)
        return self.runtime.download(x)

    def synchronize(self) -> None:
        if not driver.is_inherited():  # a forked child has queued nothing, and may use the cpu
            self.runtime.finish()

    # Views

    def index(self, x: View, key: BasicKey) -> View:
        return x.index(key)

    def element(self, x: View, key: BasicKey) -> View:
        return elementwise.copy(self.runtime, x.index(key))

    def permute(self, x: View, axes: Axes) -> View:
        return x.permute(axes)

    def reshape(self, x: View, shape: Shape) -> View | None:
        return x.reshape(shape)

    def broadcast(self, x: View, shape: Shape) -> View:
        return x.broadcast(shape)

    def diagonal(self, x: View, offset: int) -> View:
        return x.diagonal(offset)

    def component(self, x: View, imaginary: bool) -> View:
        return x.component(imaginary)

    def is_writable(self, x: View) -> bool:
        return x.writable

    # Writes

    def fill(self, target: View, value: np.generic) -> None:
        elementwise.fill(self.runtime, target, value)

    def assign(self, target: View, source: View) -> None:
        elementwise.assign(self.runtime, target, source)

    def scatter(self, target: View, indices: Sequence[View], values: View, unique: bool) -> None:
        indexing.scatter(self.runtime, target, indices, values, unique)

    # Elementwise

    def iota(self, length: int) -> View:
        return elementwise.iota(self.runtime, length)

    def can_fuse(self, op: str, dtype: DType) -> bool:
        return elementwise.can_fuse(self.runtime, op, dtype)

    def evaluate(self, program: Program[View], target: View | None = None) -> View:
        return elementwise.evaluate(self.runtime, program, target)

    # Along axes

    def reduce(
        self, kind: Reduction, x: View | Program[View], axes: Axes, dtype: DType, parameter: float
    ) -> View:
        return reduce.reduce(self.runtime, kind, x, axes, dtype, parameter)

    def normalize(self, x: View, axes: Axes, order: float, eps: float) -> View:
        return reduce.normalize(self.runtime, x, axes, order, eps)

    def scan(self, kind: Literal["sum", "prod"], x: View, axis: int) -> View:
        return scan.scan(self.runtime, kind, x, axis)

    def sort(self, x: View, axis: int, descending: bool) -> View:
        return sort.sort(self.runtime, x, axis, descending)

    def argsort(self, x: View, axis: int, descending: bool) -> View:
        return sort.argsort(self.runtime, x, axis, descending)

    def searchsorted(self, haystack: View, needles: View, side: Literal["left", "right"]) -> View:
        return sort.searchsorted(self.runtime, haystack, needles, side)

    def gather(self, x: View, indices: Sequence[View], in_range: bool) -> View:
        return indexing.gather(self.runtime, x, indices, in_range)

    # Linear algebra

    def matmul(self, a: View, b: View) -> View:
        return matmul.matmul(self.runtime, a, b)

    def fft(self, x: View, axis: int, inverse: bool, scale: float) -> View:
        return fft.fft(self.runtime, x, axis, inverse, scale)

    def cholesky(self, x: View) -> View:
        return linalg.cholesky(self.runtime, x)

    def solve(self, a: View, b: View) -> View:
        return linalg.solve(self.runtime, a, b)

    def det(self, x: View) -> View:
        return linalg.det(self.runtime, x)

    def slogdet(self, x: View) -> tuple[View, View]:
        return linalg.slogdet(self.runtime, x)

    def qr(self, x: View, complete: bool) -> tuple[View, View]:
        return linalg.qr(self.runtime, x, complete)

    def eigh(self, x: View, vectors: bool) -> tuple[View, View | None]:
        return linalg.eigh(self.runtime, x, vectors)

    def svd(self, x: View, full_matrices: bool) -> tuple[View, View, View]:
        return linalg.svd(self.runtime, x, full_matrices)

    def svdvals(self, x: View) -> View:
        return linalg.svdvals(self.runtime, x)

    def eig(self, x: View, vectors: bool) -> tuple[View, View | None]:
        return linalg.eig(self.runtime, x, vectors)
