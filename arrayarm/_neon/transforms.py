"""Fourier transforms on the pool. pocketfft is given pieces of a stack of lines, and one long line
is folded into a grid, whose columns and rows make two such stacks.

How the work is cut depends on the shape alone, so the result does not depend on the threads.
"""

import functools
import math
from typing import Literal, TypeAlias

import numpy as np

from .._core import dtypes
from .._core.protocol import HostArray
from .._core.view import View
from .gufuncs import as_dtype, reshaped, run_in_pieces, twiddle
from .kernels import Kernels

Kind: TypeAlias = Literal["fft", "ifft", "rfft", "irfft"]

# Fewer elements take so little time that the Python here would cost what a second thread saves.
SHARED_FROM = 1 << 14
# A shorter line stays in the L2 cache, and does not repay the extra pass that folding takes.
FOLDED_FROM = 1 << 16
# Fewer lines than this would leave pocketfft planning anew for each piece more than transforming.
PIECE_LINES = 16
PIECE_ELEMENTS = 1 << 12
_MAX_PIECES = 64
_LANES = 4  # pocketfft transforms up to this many lines in one vector
_BUTTERFLY_COST = 2.5  # for each element and halving, in the units of src/ranges.h

_GUFUNCS = {
    "fft": "fft (n),()->(m)",
    "ifft": "ifft (m),()->(n)",
    "irfft": "irfft (m),()->(n)",
}
_RFFTS = ("rfft_n_even (n),()->(m)", "rfft_n_odd (n),()->(m)")
_MODULE = "numpy.fft._pocketfft_umath"


@functools.cache
def _one(kernels: Kernels) -> View:
    one = View.empty(kernels, (), dtypes.float64)
    one.host[...] = 1
    return one


def short_rfft(kernels: Kernels, x: View) -> View | None:
    """Of one float64 vector, on which NumPy's own Python would take longer than pocketfft does."""
    if x.ndim != 1 or x.dtype is not dtypes.float64:
        return None
    lengths = x.size, x.size // 2 + 1
    result = View.empty(kernels, lengths[1:], dtypes.complex128)
    gufunc, operands = _RFFTS[x.size % 2], [x, _one(kernels), result]
    has_run = run_in_pieces(kernels, _MODULE, gufunc, operands, lengths, 1, 0, 1, False, False)
    return result if has_run else None


def transform(
    kernels: Kernels, kind: Kind, x: View, axis: int, length: int, scale: float
) -> View | None:
    """The transform of `length` points times `scale`, or None where NumPy should do it all."""
    dtype = dtypes.real_of(x.dtype) if kind == "irfft" else dtypes.complex_of(x.dtype)
    # As in NumPy, the result is laid out as the operand is.
    strides = x.strides
    order = sorted(range(x.ndim), key=lambda each: -abs(strides[each]))
    x, axis = x.permute(order), order.index(axis)
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    outer, inner = math.prod(before), math.prod(after)
    is_alone = outer * inner == 1
    if is_alone and (length < FOLDED_FROM or not _rows_of(length, kind)):
        return None
    if is_alone or scale == 1:  # NumPy too computes an unscaled transform in double precision
        x = as_dtype(x, np.promote_types(x.dtype, np.float64))
    working = dtypes.real_of(x.dtype) if kind == "irfft" else dtypes.complex_of(x.dtype)
    terms = length // 2 + 1 if kind == "rfft" else length
    result = View.empty(kernels, (*before, terms, *after), working)
    if is_alone:
        source, target = reshaped(x, (x.size,)), reshaped(result, (terms,))
        has_run = _folded(kernels, kind, source, target, length, scale)
    else:
        # Pieces are cut across neighbouring lines, unless those are few.
        axes = (0, 2, 1) if inner >= min(outer, PIECE_LINES) else (2, 0, 1)
        source = reshaped(x, (outer, x.shape[axis], inner)).permute(axes)
        target = reshaped(result, (outer, terms, inner)).permute(axes)
        has_run = _lines(kernels, kind, source, target, scale)
    if not has_run:
        return None
    return as_dtype(result, dtype).permute([order.index(each) for each in range(x.ndim)])


def _lines(kernels: Kernels, kind: Kind, source: View, target: View, scale: float = 1) -> bool:
    """Transforms along the last of three axes."""
    groups, count, given = source.shape
    terms = target.shape[2]
    lines, length = groups * count, max(given, terms)
    piece = max(lines // _MAX_PIECES, PIECE_ELEMENTS // length, min(PIECE_LINES, lines // 4), 1)
    if piece > _LANES // 2:
        piece += -piece % _LANES
    factor = View.empty(kernels, (1,), dtypes.real_of(source.dtype))
    factor.host[0] = scale
    gufunc = _GUFUNCS.get(kind) or _RFFTS[length % 2]
    operands = [source, factor.broadcast((groups, count)), target]
    cost = lines * length * length.bit_length() * _BUTTERFLY_COST
    return run_in_pieces(kernels, _MODULE, gufunc, operands, (given, terms), piece, cost, lines)


@functools.lru_cache
def _rows_of(length: int, kind: Kind) -> int:
    """Of the squarest grid that holds a line, or 0. A real line needs an even number of columns."""
    step = 1 if kind in ("fft", "ifft") else 2
    candidates = range(math.isqrt(length), _LANES - 1, -1)
    return next((rows for rows in candidates if length % (rows * step) == 0), 0)


@functools.lru_cache(maxsize=8)
def _roots(kernels: Kernels, length: int, is_inverse: bool) -> tuple[View, View]:
    """Two short tables whose products are all the roots of unity, as `twiddle` takes them."""
    fine = 1 << (length.bit_length() // 2)
    turn = np.arctan(np.longdouble(1)) * (8j if is_inverse else -8j) / length
    tables = View.empty(kernels, (fine + -(-length // fine),), dtypes.complex128)
    tables.host[...] = np.exp(turn * np.concatenate([np.arange(fine), np.arange(0, length, fine)]))
    return tables.index((slice(fine),)), tables.index((slice(fine, None),))


def _halves(spectrum: View, grid: View, rows: int) -> tuple[HostArray, HostArray]:
    """The terms of a real line's spectrum that make the first half of the grid, and those whose
    conjugates make the second."""
    terms, kept = spectrum.host, grid.shape[1]
    return terms[:-1].reshape(-1, rows)[:, :kept], terms[:0:-1].reshape(-1, rows)[:, :kept]


def _folded(
    kernels: Kernels, kind: Kind, source: View, target: View, length: int, scale: float
) -> bool:
    """With point `i * columns + j` at (i, j), transforms along i, twiddles, and transforms along j.

    That leaves term `k * rows + m` at (k, m) of the grid. `irfft` takes these steps backwards.
    """
    rows = _rows_of(length, kind)
    columns = length // rows
    if kind in ("fft", "ifft"):
        grid = reshaped(target, (columns, rows))
    else:
        grid = View.empty(kernels, (columns, rows // 2 + 1), dtypes.complex128)
    along_i = grid.index((None,))
    along_j = along_i.permute((0, 2, 1))
    points = reshaped(target if kind == "irfft" else source, (1, rows, columns)).permute((0, 2, 1))
    roots = _roots(kernels, length, kind in ("ifft", "irfft"))
    first, second = np.split(grid.host, [columns // 2])

    if kind == "irfft":
        direct, mirrored = _halves(source, grid, rows)
        first[...] = direct
        np.conjugate(mirrored, out=second)
        first.imag[0, 0] = second.imag[0, 0] = 0  # each is its own mirror image
        has_run = _lines(kernels, "ifft", along_j, along_j)
        twiddle(kernels, grid, *roots)
        return has_run and _lines(kernels, kind, along_i, points, scale)

    has_run = _lines(kernels, kind, points, along_i)
    twiddle(kernels, grid, *roots)
    has_run &= _lines(kernels, "fft" if kind == "rfft" else kind, along_j, along_j, scale)
    if kind == "rfft":
        direct, mirrored = _halves(target, grid, rows)
        direct[...] = first
        np.conjugate(second, out=mirrored)
        target.host.imag[[0, -1]] = 0
    return has_run
