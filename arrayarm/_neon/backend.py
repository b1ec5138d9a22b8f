"""The cpu device: the compiled classes that call our kernels, and NumPy for the rest."""

import time
from collections.abc import Sequence

import numpy as np

from .._core import dtypes, events
from .._core.dtypes import DType
from .._core.operations import Op
from .._core.protocol import Axes, HostArray, Reduction
from .._core.quiet import quiet
from .._core.view import View
from . import library, memory, reduce, ufuncs
from .host import NumPyPrimitives
from .kernels import Reducer

# Below this many elements, all operands of a chain stay in the L1 cache, and fusing it gains
# nothing.
FUSION_THRESHOLD = 1 << 12
RECOMPUTES_FROM = 1 << 16
# Elements, times their cost, that are too few to share among threads.
DIRECT_BELOW = 1 << 17
# Products of this many multiply-adds pause every so many seconds, which lets Ctrl-C through.
SLICED_FROM = 1 << 24
SLICE_SECONDS = 0.25

# The kernels that would lose to NumPy's loops: for an instruction set, the kinds of dtype for each
# operation. The portable set has no fused multiply-add and no rounding instruction.
_SLOW = {
    "portable": {
        **dict.fromkeys(("floor", "ceil", "trunc"), "f"),
        **dict.fromkeys(("expm1", "log", "log1p", "tanh", "sin", "cos"), "f"),
        **dict.fromkeys(("round", "exp"), "fc"),
        "floor_divide": "iu",
        "remainder": "iuf",
    },
}


def _is_slow(op: Op, dtype: DType) -> bool:
    return dtype.kind in _SLOW.get(library.load().isa, {}).get(op.name, "")


class CpuBackend(NumPyPrimitives):
    dtypes: tuple[DType, ...] = dtypes.STANDARD
    dlpack_device = (1, 0)

    def __init__(self) -> None:
        self.name = "cpu"
        self.max_bytes = memory.usable_bytes()
        self.fusion_threshold = FUSION_THRESHOLD
        self.recomputes_from = RECOMPUTES_FROM
        self.direct_below = DIRECT_BELOW
        self.sliced_from, self.slice_seconds = SLICED_FROM, SLICE_SECONDS

    def from_host(self, host: HostArray) -> View:
        return self.adopt(host)

    def to_host(self, x: View) -> HostArray:
        return x.host

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def prepare(self, op: Op, dtype: DType) -> bool:
        if not _is_slow(op, dtype) and self.has_kernel(op, dtype):
            return True
        if op.special:  # SciPy's loops may call into Python
            return False
        return self.use_ufunc(op, dtype, op.result_of(dtype), ufuncs.of_numpy(op))

    def apply_alone(self, op: Op, operands: Sequence[View], target: View) -> None:
        start = time.perf_counter()
        values = quiet().run(ufuncs.find(op), *[x.host for x in operands])
        quiet().run(np.copyto, target.host, values, "unsafe")
        events.record("numpy", op.name, "cpu", time.perf_counter() - start)

    def prepare_reduction(
        self, kind: Reduction, source: DType, axes: Axes, dtype: DType, parameter: float
    ) -> Reducer | None:
        if "c" in (source.kind, dtype.kind) and kind not in ("all", "any"):
            return None
        return reduce.reducer(kind, source, dtype, parameter)

    def reduce_alone(
        self, x: View, kind: Reduction, axes: Axes, dtype: DType, parameter: float
    ) -> View:
        if kind == "prod":
            return self.complex_prod(x, axes, dtype)
        return reduce.reduce_complex(self, x, kind, axes, dtype, parameter)

    def normalize(self, x: View, axes: Axes, order: float, eps: float) -> View:
        real = dtypes.real_of(x.dtype)
        return self.divide_by_norms(x, reduce.reducer("norm", real, real, order), axes, eps)
