"""Gives LAPACK pieces of a stack of small real matrices, on the pool.

Each function returns None where NumPy's own should run instead, which includes raising any error.
As in NumPy, single precision is computed in double.
"""

import functools
import math

import numpy as np

from .._core.dtypes import float64
from .._core.protocol import Shape
from .._core.view import View
from .gufuncs import as_dtype, reshaped, row_major_copy, run_in_pieces
from .kernels import Kernels
from .threads import get_num_threads

# Fewer elements take so little time that the Python here would cost what a second thread saves.
SHARED_FROM = 1 << 12
# For longer sides OpenBLAS starts to use its own threads, which would fight with the pool's.
MAX_SIDE = 32
MAX_EIGENVECTORS_SIDE = 25
# OpenBLAS takes one lock for each matrix's working memory. A matrix must cost this much for each
# thread, or they would mostly wait for that. Costs are in the units of src/ranges.h.
COST_PER_THREAD = 2000
# From this order a matrix outgrows the L2 cache, and NumPy's transposing copies of it are slow.
TRANSPOSED_FROM = 256
_MAX_THREADS = 32  # well within OpenBLAS's table of working memory
_PIECES_PER_THREAD = 8
_MODULE = "numpy.linalg._umath_linalg"

# Each gufunc, and its cost for each element. At these sizes calls outweigh arithmetic.
_CHOLESKY = ("cholesky_lo (m,m)->(m,m)", 20)
_SOLVE = ("solve (m,m),(m,n)->(m,n)", 45)
_DET = ("det (m,m)->()", 35)
_SLOGDET = ("slogdet (m,m)->(),()", 35)
_REFLECTORS = ("qr_r_raw (m,n)->(p)", 100)
_REDUCED_Q = ("qr_reduced (m,n),(k)->(m,k)", 100)
_COMPLETE_Q = ("qr_complete (m,n),(n)->(m,m)", 100)
_EIGH = ("eigh_lo (m,m)->(m),(m,m)", 500)
_EIGVALSH = ("eigvalsh_lo (m,m)->(m)", 200)
_FULL_SVD = ("svd_f (m,n)->(m,m),(p),(n,n)", 900)
_THIN_SVD = ("svd_s (m,n)->(m,p),(p),(p,n)", 900)
_SVDVALS = ("svd (m,n)->(p)", 300)


@functools.cache
def _is_known_lapack() -> bool:
    """That of NumPy's wheels. Another may use threads at any size, or not be safe among ours."""
    configuration = np.show_config(mode="dicts")
    return configuration["Build Dependencies"]["lapack"]["name"] == "scipy-openblas"


def _threads_for(x: View, weight: int) -> int:
    rows, columns = x.shape[-2:]
    if max(rows, columns) > MAX_SIDE or x.dtype.kind != "f":
        return 1
    repaid = weight * rows * columns // COST_PER_THREAD
    return min(repaid, get_num_threads(), _MAX_THREADS) if _is_known_lapack() else 1


def _share(
    kernels: Kernels,
    routine: tuple[str, int],
    operands: list[View],
    lengths: Shape,
    *shapes: Shape,
) -> list[View] | None:
    """A result of each of the shapes for each matrix of the first operand, and in its dtype."""
    (gufunc, weight), x = routine, operands[0]
    threads = _threads_for(x, weight)
    if threads < 2 or max(lengths) > MAX_SIDE or not min(lengths):
        return None
    stack = x.shape[:-2]
    count = math.prod(stack)
    results = [View.empty(kernels, stack + shape, float64) for shape in shapes]
    flat = [
        reshaped(as_dtype(each, float64), (1, count, *each.shape[len(stack) :]))
        for each in operands + results
    ]
    piece = -(-count // (threads * _PIECES_PER_THREAD))
    can_refuse = routine not in (_DET, _SLOGDET)
    cost = x.size * weight
    if not run_in_pieces(kernels, _MODULE, gufunc, flat, lengths, piece, cost, threads, can_refuse):
        return None
    return [as_dtype(result, x.dtype) for result in results]


def _alone(
    kernels: Kernels, routine: tuple[str, int], operands: list[View], lengths: Shape, shape: Shape
) -> View | None:
    """For one float64 matrix, on which NumPy's own Python would take longer than LAPACK does."""
    result = View.empty(kernels, shape, float64)
    operands.append(result)
    can_refuse = routine is not _DET
    has_run = run_in_pieces(
        kernels, _MODULE, routine[0], operands, lengths, 1, 0, 1, can_refuse, False
    )
    return result if has_run else None


def _is_one_small(x: View) -> bool:
    return x.ndim == 2 and x.dtype is float64 and 0 < x.size < SHARED_FROM


def _large_cholesky(kernels: Kernels, x: View) -> View | None:
    """LAPACK's matrices are column-major, so the upper factor of the transpose is copied in and
    out row by row. It is the transpose of the lower factor."""
    order = x.shape[-1]
    working = np.promote_types(x.dtype, float64)
    result = View.empty(kernels, x.shape, working)
    shape = (1, x.size // order**2, order, order)
    flat = [reshaped(each, shape).permute((0, 1, 3, 2)) for each in (as_dtype(x, working), result)]
    gufunc = "cholesky_up (m,m)->(m,m)"
    if not run_in_pieces(kernels, _MODULE, gufunc, flat, (order,), shape[1], 0, 1, True):
        return None
    return as_dtype(result, x.dtype)


def cholesky(kernels: Kernels, x: View) -> View | None:
    order = x.shape[-1]
    if x.size < SHARED_FROM:
        return _alone(kernels, _CHOLESKY, [x], (order,), x.shape) if _is_one_small(x) else None
    if order >= TRANSPOSED_FROM and x.strides[-1] == 1:
        return _large_cholesky(kernels, x)
    results = _share(kernels, _CHOLESKY, [x], (order,), (order, order))
    return results[0] if results else None


def solve(kernels: Kernels, a: View, b: View) -> View | None:
    if a.size < SHARED_FROM:
        is_alone = _is_one_small(a) and b.size
        return _alone(kernels, _SOLVE, [a, b], b.shape, b.shape) if is_alone else None
    results = _share(kernels, _SOLVE, [a, b], b.shape[-2:], b.shape[-2:])
    return results[0] if results else None


def det(kernels: Kernels, x: View) -> View | None:
    if x.size < SHARED_FROM:
        return _alone(kernels, _DET, [x], x.shape[1:], ()) if _is_one_small(x) else None
    results = _share(kernels, _DET, [x], x.shape[-1:], ())
    return results[0] if results else None


def slogdet(kernels: Kernels, x: View) -> list[View] | None:
    return _share(kernels, _SLOGDET, [x], x.shape[-1:], (), ())


def qr(kernels: Kernels, x: View, complete: bool) -> list[View] | None:
    if _threads_for(x, _REFLECTORS[1]) < 2:
        return None
    rows, columns = x.shape[-2:]
    rank = min(rows, columns)
    packed = row_major_copy(x, float64)  # which becomes R above the reflectors
    scales = _share(kernels, _REFLECTORS, [packed], (rows, columns, rank), (rank,))
    if not scales:
        return None
    kept = rows if complete else rank
    routine = _COMPLETE_Q if kept > rank else _REDUCED_Q
    q = _share(kernels, routine, [packed, *scales], (rows, columns, rank), (rows, kept))
    if not q:
        return None
    r = row_major_copy(packed.restride((*x.shape[:-2], kept, columns), packed.strides), x.dtype)
    np.copyto(r.host, 0, where=np.tri(kept, columns, -1, bool))
    return [as_dtype(q[0], x.dtype), r]


def eigh(kernels: Kernels, x: View, vectors: bool) -> list[View] | None:
    order = x.shape[-1:]
    if not vectors:
        return _share(kernels, _EIGVALSH, [x], order, order)
    if order[0] > MAX_EIGENVECTORS_SIDE:
        return None
    return _share(kernels, _EIGH, [x], order, order, order * 2)


def svd(kernels: Kernels, x: View, full_matrices: bool) -> list[View] | None:
    rows, columns = x.shape[-2:]
    rank = min(rows, columns)
    left, right = (rows, columns) if full_matrices else (rank, rank)
    shapes = ((rows, left), (rank,), (right, columns))
    routine = _FULL_SVD if full_matrices else _THIN_SVD
    return _share(kernels, routine, [x], (rows, columns, rank), *shapes)


def svdvals(kernels: Kernels, x: View) -> View | None:
    rank = min(x.shape[-2:])
    results = _share(kernels, _SVDVALS, [x], (*x.shape[-2:], rank), (rank,))
    return results[0] if results else None
