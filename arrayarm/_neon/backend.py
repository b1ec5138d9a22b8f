"""The cpu device. Its data are NumPy arrays, which gives it views and sharing for nothing."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import dtypes, events
from .._core.dtypes import DType
from .._core.operations import Op
from .._core.protocol import Axes, BasicKey, HostArray, Program, Shape, Step
from .._core.quiet import quiet
from . import elementwise, host, matmul, memory, reduce, ufuncs

# Below this many elements, NumPy's loop has finished before an expression could be set up.
FUSION_THRESHOLD = 1 << 16


class CpuBackend:
    """`Backend[HostArray]`."""

    name = "cpu"
    dtypes: tuple[DType, ...] = dtypes.ALL
    dlpack_device = (1, 0)
    fusion_threshold = FUSION_THRESHOLD
    shortcuts = host.SHORTCUTS

    def __init__(self) -> None:
        self.max_bytes = memory.usable_bytes()

    empty = staticmethod(memory.empty)
    fill = staticmethod(elementwise.fill)
    can_fuse = staticmethod(elementwise.can_fuse)
    evaluate = staticmethod(elementwise.evaluate)
    normalize = staticmethod(reduce.normalize)
    reduce = staticmethod(reduce.reduce)
    matmul = staticmethod(matmul.matmul)

    scan = staticmethod(host.scan)
    sort = staticmethod(host.sort)
    argsort = staticmethod(host.argsort)
    searchsorted = staticmethod(host.searchsorted)
    gather = staticmethod(host.gather)
    scatter = staticmethod(host.scatter)
    fft = staticmethod(host.fft)
    cholesky = staticmethod(host.cholesky)
    solve = staticmethod(host.solve)
    det = staticmethod(host.det)
    slogdet = staticmethod(host.slogdet)
    qr = staticmethod(host.qr)
    eigh = staticmethod(host.eigh)
    svd = staticmethod(host.svd)
    svdvals = staticmethod(host.svdvals)
    eig = staticmethod(host.eig)

    def from_host(self, host: HostArray) -> HostArray:
        return host

    def to_host(self, x: HostArray) -> HostArray:
        return x

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def index(self, x: HostArray, key: BasicKey) -> HostArray:
        return x[(*key, ...)]  # the ellipsis keeps a 0-d result an array

    def element(self, x: HostArray, position: tuple[int, ...]) -> HostArray:
        return np.asarray(x[position])

    def permute(self, x: HostArray, axes: Axes) -> HostArray:
        return x.transpose(axes)

    def reshape(self, x: HostArray, shape: Shape) -> HostArray | None:
        try:
            return x.reshape(shape, copy=False)
        except ValueError:
            return None

    def broadcast(self, x: HostArray, shape: Shape) -> HostArray:
        return np.broadcast_to(x, shape)

    def diagonal(self, x: HostArray, offset: int) -> HostArray:
        rows, columns = x.shape[-2:]
        view = x.diagonal(max(-rows, min(offset, columns)), -2, -1)
        view.flags.writeable = x.flags.writeable
        return view

    def component(self, x: HostArray, imaginary: bool) -> HostArray:
        return x.imag if imaginary else x.real

    def is_writable(self, x: HostArray) -> bool:
        return x.flags.writeable

    def iota(self, length: int) -> HostArray:
        return np.arange(length, dtype=np.int64)

    def assign(self, target: HostArray, source: HostArray) -> None:
        if target.size < self.fusion_threshold or not (
            self.can_fuse("cast", source.dtype) and self.can_fuse("cast", target.dtype)
        ):
            if source.dtype == target.dtype:
                target[...] = source
            else:
                quiet().run(np.copyto, target, source, "unsafe")
            return
        steps = [Step("input", source.dtype, (0,))]
        if source.dtype != target.dtype:
            steps.append(Step("cast", target.dtype, (0,)))
        self.evaluate(Program(tuple(steps), (source,), (), target.shape), target)

    def apply(
        self, op: Op, operands: Sequence[Any], dtype: DType, result: DType, shape: Shape
    ) -> HostArray:
        start = time.perf_counter() if events.logs else 0.0
        if operands[0].dtype is not dtype or operands[-1].dtype is not dtype or op.arity > 2:
            operands = _cast(operands, dtype, kept=1 if op.name == "where" else 0)
        values: HostArray = quiet().run(ufuncs.find(op), *operands)
        if not shape or values.dtype is not result:
            values = np.asarray(values, result)
        if start:
            events.record("numpy", op.name, "cpu", time.perf_counter() - start)
        return values

    def apply_pair(self, op: Op, a: HostArray, b: HostArray, result: DType) -> HostArray:
        if events.logs or not a.ndim:
            return self.apply(op, (a, b), a.dtype, result, a.shape)
        values: HostArray = quiet().run(ufuncs.find(op), a, b)
        return values if values.dtype is result else np.asarray(values, result)


def _cast(operands: Sequence[Any], dtype: DType, kept: int) -> list[Any]:
    """All but the first `kept` as `dtype`."""
    return [*operands[:kept], *[quiet().run(x.astype, dtype, copy=False) for x in operands[kept:]]]
