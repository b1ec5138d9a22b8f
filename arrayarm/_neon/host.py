"""The cpu device's primitives that NumPy already does well: general indexing, fft, LAPACK."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from typing import TypeVar, TypeVarTuple

import numpy as np

from .._core import dtypes, events
from .._core.dtypes import DType
from .._core.protocol import Axes, HostArray, Norm
from .._core.quiet import quiet
from .._core.view import View
from . import factorisations, transforms
from .ordering import Ordering

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

# From this many elements, a search among the sorted members on the pool is quicker than NumPy's
# `isin`. That wins for a few members, which it compares, and for integers, by a table.
ISIN_SEARCHES_FROM = 1 << 14
_FEW_MEMBERS = 4


def by_numpy(function: Callable[[*_Arguments], _Result]) -> Callable[[*_Arguments], _Result]:
    """Silence floating-point warnings, and tell any profile that NumPy did the work."""
    name = function.__name__.removesuffix("_in_numpy").removeprefix("complex_")

    @functools.wraps(function)
    def run(*args: *_Arguments) -> _Result:
        if not events.logs:
            return quiet().run(function, *args)
        start = time.perf_counter()
        result = quiet().run(function, *args)
        events.record("numpy", name, "cpu", time.perf_counter() - start)
        return result

    return run


def _widened(dtype: DType) -> DType:
    """As in the kernels, single precision is accumulated in double, where it does not drift."""
    return np.promote_types(dtype, np.float64) if dtype.kind in "fc" else dtype


def _scale(norm: Norm, length: int, divides: Norm) -> float:
    """Of a transform that is divided by its length under the norm `divides`."""
    return 1 / math.sqrt(length) if norm == "ortho" else 1 / length if norm == divides else 1


def _apart(operand: HostArray, target: HostArray) -> HostArray:
    """NumPy does not guard every kind of indexed assignment against overlap."""
    return operand.copy() if np.may_share_memory(operand, target) else operand


def _finite(x: View) -> HostArray:
    if not np.isfinite(x.host).all():  # LAPACK's iteration may never end
        raise np.linalg.LinAlgError("a matrix that holds NaN or infinity has no singular values")
    return x.host


def _without_unsolvable(matrices: HostArray) -> tuple[HostArray, HostArray | None]:
    """Zero the Hermitian matrices that hold NaN or infinity, and say which they were.

    LAPACK would answer some of them with finite values.
    """
    if np.isfinite(matrices).all():
        return matrices, None
    read = np.tril(matrices, -1) + np.triu(np.tril(matrices.real))
    unsolvable = np.asarray(~np.isfinite(read).all(axis=(-2, -1)))
    read[unsolvable] = 0
    return read, unsolvable


class NumPyPrimitives(Ordering):
    @by_numpy
    def scan_in_numpy(self, x: View, multiply: bool, axis: int, target: View) -> None:
        if multiply:
            np.multiply.accumulate(x.host, axis, x.dtype, target.host)
        else:
            target.host[...] = np.add.accumulate(x.host, axis, _widened(x.dtype))

    @by_numpy
    def complex_prod(self, x: View, axes: Axes, dtype: DType) -> View:
        factors = x.host if np.can_cast(x.dtype, dtype) else x.host.astype(dtype)
        return self.adopt(np.asarray(np.multiply.reduce(factors, axes, _widened(dtype)), dtype))

    def total_bins(self, x: View, length: int, weights: View | None) -> None:
        return None

    def isin(self, elements: View, members: View, invert: bool) -> View | None:
        suits_table = elements.dtype.kind != "f"
        if elements.size >= ISIN_SEARCHES_FROM and members.size > _FEW_MEMBERS and not suits_table:
            return None
        return self.isin_in_numpy(elements, members, invert)

    @by_numpy
    def isin_in_numpy(self, elements: View, members: View, invert: bool) -> View:
        return self.adopt(np.isin(elements.host, members.host, invert=invert))

    @by_numpy
    def gather(self, x: View, indices: Sequence[View], in_range: bool) -> View:
        source = x.host
        # NumPy may take 0-d index arrays for integers, and answer with a view.
        picked = np.asarray(source[tuple([index.host for index in indices])])
        return self.adopt(_apart(picked, source))

    @by_numpy
    def scatter(self, target: View, indices: Sequence[View], values: View, unique: bool) -> None:
        host = target.host
        host[tuple([_apart(index.host, host) for index in indices])] = _apart(values.host, host)

    @by_numpy
    def fft(self, x: View, axis: int, inverse: bool, scale: float) -> View:
        if x.size >= transforms.SHARED_FROM:
            kind: transforms.Kind = "ifft" if inverse else "fft"
            if shared := transforms.transform(self, kind, x, axis, x.shape[axis], scale):
                return shared
        transform, host = np.fft.ifft if inverse else np.fft.fft, x.host
        is_mean = scale == 1 / host.shape[axis]
        result = transform(host, None, axis, None if is_mean == inverse else "forward")
        if not is_mean and scale != 1:
            result *= scale
        return self.adopt(result)

    @by_numpy
    def rfft(self, x: View, axis: int, norm: Norm) -> View:
        if x.size >= transforms.SHARED_FROM:
            scale = _scale(norm, x.shape[axis], "forward")
            if shared := transforms.transform(self, "rfft", x, axis, x.shape[axis], scale):
                return shared
        elif norm == "backward" and (spectrum := transforms.short_rfft(self, x)):
            return spectrum
        return self.adopt(np.fft.rfft(x.host, None, axis, norm))

    @by_numpy
    def irfft(self, x: View, length: int, axis: int, norm: Norm) -> View:
        if 2 * x.size >= transforms.SHARED_FROM:
            scale = _scale(norm, length, "backward")
            if shared := transforms.transform(self, "irfft", x, axis, length, scale):
                return shared
        return self.adopt(np.fft.irfft(x.host, length, axis, norm))

    @by_numpy
    def cholesky(self, x: View) -> View:
        if factor := factorisations.cholesky(self, x):
            return factor
        return self.adopt(np.linalg.cholesky(x.host))

    @by_numpy
    def solve(self, a: View, b: View) -> View:
        if shared := factorisations.solve(self, a, b):
            return shared
        return self.adopt(np.linalg.solve(a.host, b.host))

    @by_numpy
    def det(self, x: View) -> View:
        if shared := factorisations.det(self, x):
            return shared
        return self.adopt(np.linalg.det(x.host))

    @by_numpy
    def slogdet(self, x: View) -> tuple[View, View]:
        if x.size >= factorisations.SHARED_FROM and (shared := factorisations.slogdet(self, x)):
            return shared[0], shared[1]
        sign, magnitude = np.linalg.slogdet(x.host)
        return self.adopt(sign), self.adopt(magnitude)

    @by_numpy
    def qr(self, x: View, complete: bool) -> tuple[View, View]:
        is_large = x.size >= factorisations.SHARED_FROM
        if is_large and (shared := factorisations.qr(self, x, complete)):
            return shared[0], shared[1]
        q, r = np.linalg.qr(x.host, "complete" if complete else "reduced")
        return self.adopt(q), self.adopt(r)

    @by_numpy
    def eigh(self, x: View, vectors: bool) -> tuple[View, View | None]:
        matrices, unsolvable = _without_unsolvable(x.host)
        is_large = x.size >= factorisations.SHARED_FROM
        if is_large and unsolvable is None and (shared := factorisations.eigh(self, x, vectors)):
            return shared[0], shared[1] if vectors else None
        results = [*np.linalg.eigh(matrices)] if vectors else [np.linalg.eigvalsh(matrices)]
        if unsolvable is not None:
            for result in results:
                result[unsolvable] = np.nan
        return self.adopt(results[0]), self.adopt(results[1]) if vectors else None

    @by_numpy
    def svd(self, x: View, full_matrices: bool) -> tuple[View, View, View]:
        matrices = _finite(x)
        is_large = x.size >= factorisations.SHARED_FROM
        if is_large and (shared := factorisations.svd(self, x, full_matrices)):
            return shared[0], shared[1], shared[2]
        u, values, vh = np.linalg.svd(matrices, full_matrices)
        return self.adopt(u), self.adopt(values), self.adopt(vh)

    @by_numpy
    def svdvals(self, x: View) -> View:
        matrices = _finite(x)
        if x.size >= factorisations.SHARED_FROM and (shared := factorisations.svdvals(self, x)):
            return shared
        return self.adopt(np.linalg.svdvals(matrices))

    @by_numpy
    def eig(self, x: View, vectors: bool) -> tuple[View, View | None]:
        dtype = dtypes.complex_of(x.dtype)
        if not vectors:
            return self.adopt(np.linalg.eigvals(x.host).astype(dtype)), None
        values, columns = np.linalg.eig(x.host)
        return self.adopt(values.astype(dtype)), self.adopt(columns.astype(dtype))
