"""The cpu device's primitives that NumPy already does well: ordering, indexing, fft, LAPACK."""

import functools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, ParamSpec, TypeVar

import numpy as np

from .._core import dtypes, events
from .._core.protocol import HostArray
from .._core.quiet import quiet

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Norm = Literal["backward", "ortho", "forward"]


def by_numpy(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Silence floating-point warnings, and tell any profile that NumPy did the work."""

    @functools.wraps(function)
    def run(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if not events.logs:
            return quiet().run(function, *args, **kwargs)
        start = time.perf_counter()
        result = quiet().run(function, *args, **kwargs)
        events.record("numpy", function.__name__, "cpu", time.perf_counter() - start)
        return result

    return run


@by_numpy
def scan(kind: Literal["sum", "prod"], x: HostArray, axis: int) -> HostArray:
    if kind == "prod":
        return np.multiply.accumulate(x, axis, x.dtype)
    # A running single-precision sum would drift.
    wide = np.promote_types(x.dtype, np.float64) if x.dtype.kind in "fc" else x.dtype
    return np.add.accumulate(x, axis, wide).astype(x.dtype, copy=False)


@by_numpy
def sort(x: HostArray, axis: int, descending: bool) -> HostArray:
    # Only zeros of both signs can tell NumPy's fast sort from a stable one.
    has_ties = x.dtype.kind == "f" and bool(np.signbit(x[x == 0]).any())
    if descending:
        reverse = (*(slice(None),) * axis, slice(None, None, -1))
        return np.sort(x[reverse], axis, stable=has_ties)[reverse]
    return np.sort(x, axis, stable=has_ties)


@by_numpy
def argsort(x: HostArray, axis: int, descending: bool) -> HostArray:
    if not descending:
        return np.argsort(x, axis, stable=True)
    from_end = np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)
    order: HostArray = x.shape[axis] - 1 - from_end
    return order


@by_numpy
def searchsorted(
    haystack: HostArray, needles: HostArray, side: Literal["left", "right"]
) -> HostArray:
    return np.asarray(np.searchsorted(haystack, needles, side))


@by_numpy
def get_item(x: HostArray, key: tuple[Any, ...]) -> HostArray:
    picked = np.asarray(x[key])
    # NumPy may take 0-d index arrays for integers, and answer with a view.
    return picked.copy() if np.may_share_memory(picked, x) else picked


@by_numpy
def set_item(target: HostArray, key: tuple[Any, ...], values: HostArray | np.generic) -> None:
    # NumPy does not guard every kind of indexed assignment against overlap.
    target[tuple(_apart(entry, target) for entry in key)] = _apart(values, target)


def _apart(operand: Any, target: HostArray) -> Any:
    is_overlapping = isinstance(operand, np.ndarray) and np.may_share_memory(operand, target)
    return operand.copy() if is_overlapping else operand


def gather(x: HostArray, indices: Sequence[HostArray], in_range: bool) -> HostArray:
    return get_item(x, tuple(indices))


def scatter(
    target: HostArray, indices: Sequence[HostArray], values: HostArray, unique: bool
) -> None:
    set_item(target, tuple(indices), values)


@by_numpy
def nonzero(mask: HostArray) -> HostArray:
    return np.flatnonzero(mask)


@by_numpy
def repeated_positions(counts: HostArray) -> HostArray:
    return np.repeat(np.arange(counts.size), counts)


@by_numpy
def isin(elements: HostArray, members: HostArray, invert: bool) -> HostArray:
    return np.asarray(np.isin(elements, members, invert=invert))


@by_numpy
def fft(x: HostArray, axis: int, inverse: bool, scale: float) -> HostArray:
    transform = np.fft.ifft if inverse else np.fft.fft
    is_mean = scale == 1 / x.shape[axis]
    result = transform(x, axis=axis, norm="backward" if is_mean == inverse else "forward")
    if not is_mean and scale != 1:
        result *= scale
    return result


@by_numpy
def rfft(x: HostArray, axis: int, norm: _Norm) -> HostArray:
    return np.fft.rfft(x, axis=axis, norm=norm)


@by_numpy
def irfft(x: HostArray, length: int, axis: int, norm: _Norm) -> HostArray:
    return np.fft.irfft(x, length, axis, norm)


@by_numpy
def cholesky(x: HostArray) -> HostArray:
    return np.linalg.cholesky(x)


@by_numpy
def solve(a: HostArray, b: HostArray) -> HostArray:
    return np.linalg.solve(a, b)


@by_numpy
def det(x: HostArray) -> HostArray:
    return np.asarray(np.linalg.det(x))


@by_numpy
def slogdet(x: HostArray) -> tuple[HostArray, HostArray]:
    sign, magnitude = np.linalg.slogdet(x)
    return np.asarray(sign), np.asarray(magnitude)


@by_numpy
def qr(x: HostArray, complete: bool) -> tuple[HostArray, HostArray]:
    return np.linalg.qr(x, "complete" if complete else "reduced")


@by_numpy
def eigh(x: HostArray, vectors: bool) -> tuple[HostArray, HostArray | None]:
    return np.linalg.eigh(x) if vectors else (np.linalg.eigvalsh(x), None)


def _finite(x: HostArray) -> HostArray:
    if not np.isfinite(x).all():  # LAPACK's iteration may never end
        raise np.linalg.LinAlgError("a matrix that holds NaN or infinity has no singular values")
    return x


@by_numpy
def svd(x: HostArray, full_matrices: bool) -> tuple[HostArray, HostArray, HostArray]:
    return np.linalg.svd(_finite(x), full_matrices)


@by_numpy
def svdvals(x: HostArray) -> HostArray:
    return np.linalg.svdvals(_finite(x))


@by_numpy
def eig(x: HostArray, vectors: bool) -> tuple[HostArray, HostArray | None]:
    dtype = dtypes.complex_of(x.dtype)
    if not vectors:
        return np.linalg.eigvals(x).astype(dtype), None
    values, columns = np.linalg.eig(x)
    return values.astype(dtype), columns.astype(dtype)


SHORTCUTS: Mapping[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (get_item, set_item, nonzero, repeated_positions, isin, rfft, irfft)
}
