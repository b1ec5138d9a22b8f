"""The backend protocol on one OpenCL device: each primitive's module, bound to a runtime."""

import os
from collections.abc import Sequence
from typing import NoReturn

from .._core import dtypes
from .._core.dtypes import DType
from .._core.operations import ROW_REDUCTIONS, Op
from .._core.protocol import Axes, HostArray, Norm, Program, Reduction, Side
from .._core.view import View
from . import (
    bins,
    driver,
    elementwise,
    fft,
    general,
    indexing,
    linalg,
    masks,
    matmul,
    reduce,
    rows,
    scan,
    small_product,
    sort,
)
from .interpreter import Formula
from .launcher import Launcher
from .recipes import Recipe
from .runtime import Runtime, extent

# A reduction takes in an expression only by a compilation, which this many elements repay.
FUSION_THRESHOLD = 1 << 18

_DLPACK_OPENCL = 4


class OpenCLBackend(Launcher):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(
            runtime.commands, general.interpreter_of(runtime), elementwise.GENERATE_FROM
        )
        self.runtime = runtime
        self.name = runtime.name
        self.dtypes = tuple(
            dtype
            for dtype in dtypes.STANDARD
            if runtime.info.fp64 or dtypes.real_of(dtype) != dtypes.float64
        )
        self.dlpack_device = (_DLPACK_OPENCL, int(runtime.name.partition(":")[2]))
        self.max_bytes = runtime.max_bytes
        self.fusion_threshold = FUSION_THRESHOLD
        self.recomputes_from = 0
        self.longest_fused_row = rows.longest_row(runtime.info)
        runtime.when_lost = self._leave_behind
        os.register_at_fork(after_in_child=self._leave_behind)

    def _leave_behind(self) -> None:
        """After a fork or a loss, pending work is given up so that the cpu stays usable."""
        self.is_usable = False

    def from_host(self, host: HostArray) -> View:
        return self.runtime.upload(host)

    def to_host(self, x: View) -> HostArray:
        if x.size and extent(x)[1] > x.size:  # the gaps need not make the trip
            x = elementwise.copy(self.runtime, x)
        return self.runtime.download(x)

    def synchronize(self) -> None:
        if not driver.is_inherited():  # a child waits for none of its parent's work
            self.runtime.builder.wait()
            self.runtime.finish()

    # What the launcher asks for the first time that it meets a layout

    def plan_evaluation(self, program: Program, target: View, must_wait: bool) -> Recipe | None:
        if any(step.op in ROW_REDUCTIONS for step in program.steps):
            return rows.plan(self.runtime, program, target)
        return elementwise.plan(self.runtime, program, target, must_wait)

    def plan_reduction(self, method: reduce.Method, program: Program) -> Recipe | None:
        return reduce.plan_reduction(self.runtime, method, program)

    def reduce_in_steps(self, method: reduce.Method, program: Program, target: View) -> None:
        reduce.reduce_in_steps(self.runtime, method, program, target)

    def plan_product(self, a: View, b: View, target: View) -> Recipe:
        return matmul.plan(self.runtime, a, b, target)

    def plan_small_product(self, dtype: DType) -> Formula:
        return small_product.prepare(self.runtime, dtype)

    def plan_picking(self, x: View, picker: View) -> Recipe | None:
        return indexing.plan_picking(self.runtime, x, picker)

    # Elementwise

    def prepare(self, op: Op, dtype: DType) -> bool:
        return True

    def apply_alone(self, op: Op, operands: Sequence[View], target: View) -> NoReturn:
        raise AssertionError("any operation can be part of a program")

    # Along axes

    def prepare_reduction(
        self, kind: Reduction, source: DType, axes: Axes, dtype: DType, parameter: float
    ) -> reduce.Method:
        return reduce.Method(kind, axes, dtype, parameter)

    def reduce_alone(
        self, x: View, kind: Reduction, axes: Axes, dtype: DType, parameter: float
    ) -> View:
        return reduce.reduce(self.runtime, kind, x, axes, dtype, parameter)

    def normalize(self, x: View, axes: Axes, order: float, eps: float) -> View:
        return reduce.normalize(self.runtime, x, axes, order, eps)

    def scan(self, x: View, multiply: bool, axis: int, target: View) -> None:
        scan.scan(self.runtime, "prod" if multiply else "sum", x, axis, target)

    def sort(self, x: View, axis: int, descending: bool, target: View) -> None:
        sort.sort(self.runtime, x, axis, descending, target)

    def argsort(self, x: View, axis: int, descending: bool, target: View) -> None:
        sort.argsort(self.runtime, x, axis, descending, target)

    def searchsorted(self, haystack: View, needles: View, side: Side, target: View) -> None:
        sort.searchsorted(self.runtime, haystack, needles, side, target)

    def repeat_positions(self, counts: View, ends: View, target: View) -> None:
        places = View.empty(self, (target.size,), dtypes.int64)
        self.iota(places)
        sort.searchsorted(self.runtime, ends, places, "right", target)

    def total_bins(self, x: View, length: int, weights: View | None) -> View | None:
        return bins.total_bins(self.runtime, x, length, weights)

    def isin(self, elements: View, members: View, invert: bool) -> None:
        return None

    # Indexing

    def nonzero(self, mask: View) -> tuple[View] | None:
        return (indexing.nonzero(self.runtime, mask),) if mask.ndim == 1 else None

    def select_masked(self, x: View, mask: View) -> View | None:
        return masks.select(self.runtime, x, mask)

    def assign_masked(self, x: View, mask: View, values: View) -> bool:
        return masks.assign(self.runtime, x, mask, values)

    def gather(self, x: View, indices: Sequence[View], in_range: bool) -> View:
        return indexing.gather(self.runtime, x, indices, in_range)

    def scatter(self, target: View, indices: Sequence[View], values: View, unique: bool) -> None:
        indexing.scatter(self.runtime, target, indices, values, unique)

    # Transforms and factorisations

    def fft(self, x: View, axis: int, inverse: bool, scale: float) -> View:
        return fft.fft(self.runtime, x, axis, inverse, scale)

    def rfft(self, x: View, axis: int, norm: Norm) -> View | None:
        return fft.rfft(self.runtime, x, axis, norm) if x.shape[axis] else None

    def irfft(self, x: View, length: int, axis: int, norm: Norm) -> View:
        return fft.irfft(self.runtime, x, length, axis, norm)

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
