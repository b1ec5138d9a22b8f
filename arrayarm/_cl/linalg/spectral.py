"""Hermitian eigenproblems and singular values: Jacobi's method if small, and LAPACK if not."""

import math

from ..._core.dtypes import int32, real_of
from ..._core.view import View
from .. import elementwise, matmul, reduce
from ..runtime import Runtime
from . import lapack
from .kernels import MAX_JACOBI_SWEEPS, SLOW_STEPS, Kernels, kernels_for
from .qr_factors import factor
from .stacks import Status, as_stack, block, dense, identity, layout, reshaped, transposed

# The largest order, or shorter side, that stays on the device if it fits local memory.
MAX_JACOBI_ORDER = 32
# Rows that a work-item scales, in a matrix too short to occupy a whole group.
ROWS_A_LANE = 32


def eigh(rt: Runtime, x: View, vectors: bool) -> tuple[View, View | None]:
    kernels, n = kernels_for(rt, x.dtype), x.shape[-1]
    elements = (1 + vectors) * n * (n | 1)
    if x.size and not _is_small(kernels, n, elements):
        return lapack.eigh(rt, x, vectors)
    values = rt.empty(x.shape[:-1], real_of(x.dtype))
    basis = rt.empty(x.shape, x.dtype) if vectors else None
    if x.size:
        # The status is not read: a matrix that is not finite gets NaN.
        scaled, exponents = _equilibrate(rt, kernels, as_stack(rt, x), Status(rt), hermitian=True)
        buffers = (*layout(scaled), exponents.buffer, values.buffer, (basis or values).buffer)
        teams = (exponents.size, _pairs(n), elements)
        kernels.run_teams("jacobi_eigh", *teams, *buffers, n, vectors, steps=_jacobi_steps(n))
    return values, basis


def svd(rt: Runtime, x: View, full_matrices: bool) -> tuple[View, View, View]:
    *stack, rows, columns = x.shape
    n = min(rows, columns)
    u_shape = (*stack, rows, rows if full_matrices else n)
    vh_shape = (*stack, columns if full_matrices else n, columns)
    kernels = kernels_for(rt, x.dtype)
    if x.size and not _is_small(kernels, n, _svd_elements(n, vectors=True)):
        return lapack.svd(rt, x, full_matrices)
    values = rt.empty((*stack, n), real_of(x.dtype))
    if not x.size:
        return identity(rt, u_shape, x.dtype), values, identity(rt, vh_shape, x.dtype)

    status = Status(rt)
    tall, exponents = _equilibrate(rt, kernels, _as_tall_stack(rt, x), status, hermitian=False)
    count, height, _ = tall.shape
    q, square = None, tall
    if height > n:
        q, square = factor(rt, tall, height if full_matrices else n, wants_q=True)
    u, vh = rt.empty((count, n, n), x.dtype), rt.empty((count, n, n), x.dtype)
    _rotate(kernels, square, exponents, values, (u, vh))
    if q is not None:
        leading = block(q, 0, height, 0, n)
        u = matmul.matmul(rt, leading, u)
        if full_matrices:
            elementwise.assign(rt, leading, u)
            u = q
    status.check(lapack.not_finite_message("svd"))
    if rows < columns:
        return dense(rt, transposed(vh), u_shape), values, dense(rt, transposed(u), vh_shape)
    return reshaped(elementwise.contiguous(rt, u), u_shape), values, reshaped(vh, vh_shape)


def svdvals(rt: Runtime, x: View) -> View:
    kernels, n = kernels_for(rt, x.dtype), min(x.shape[-2:])
    if x.size and not _is_small(kernels, n, _svd_elements(n, vectors=False)):
        return lapack.svdvals(rt, x)
    values = rt.empty((*x.shape[:-2], n), real_of(x.dtype))
    if x.size:
        status = Status(rt)
        tall, exponents = _equilibrate(rt, kernels, _as_tall_stack(rt, x), status, hermitian=False)
        square = factor(rt, tall, n, wants_q=False)[1] if tall.shape[1] > n else tall
        _rotate(kernels, square, exponents, values, None)
        status.check(lapack.not_finite_message("svdvals"))
    return values


def _is_small(kernels: Kernels, n: int, elements: int) -> bool:
    if n > MAX_JACOBI_ORDER or elements > kernels.tile_elements:
        return False
    return n <= kernels.group_size("jacobi_equilibrate")


def _pairs(n: int) -> int:
    return (n + 1) // 2


def _jacobi_steps(n: int) -> int:
    """Those of a lane, in more sweeps than finite matrices need."""
    return MAX_JACOBI_SWEEPS // 3 * n * (6 * n + 8 * SLOW_STEPS)


def _svd_elements(n: int, *, vectors: bool) -> int:
    return (1 + vectors) * n * (n | 1) + n


def _as_tall_stack(rt: Runtime, x: View) -> View:
    matrices = as_stack(rt, x)
    return transposed(matrices) if x.shape[-2] < x.shape[-1] else matrices


def _equilibrate(
    rt: Runtime, kernels: Kernels, x: View, status: Status, *, hermitian: bool
) -> tuple[View, View]:
    """Each matrix scaled so that squares neither overflow nor vanish, and the exponents taken."""
    count, rows, columns = x.shape
    group = kernels.group_size("jacobi_equilibrate")
    lanes = columns * min(-(-rows // ROWS_A_LANE), group // columns)
    steps = 2 * SLOW_STEPS * -(-rows * columns // lanes) + lanes
    if rows > columns and steps > kernels.most_steps:
        return _equilibrate_tall(rt, kernels, x, status)
    scaled, exponents = rt.empty(x.shape, x.dtype), rt.empty((count,), int32)
    buffers = (*layout(x), scaled.buffer, exponents.buffer, status.buffer)
    arguments = (*buffers, rows, columns, hermitian)
    kernels.run_teams("jacobi_equilibrate", count, lanes, lanes, *arguments, steps=steps)
    return scaled, exponents


def _equilibrate_tall(rt: Runtime, kernels: Kernels, x: View, status: Status) -> tuple[View, View]:
    """The same on many groups. A matrix has the exponent of its largest part."""
    count, rows, columns = x.shape
    parts = reduce.with_parts_axis(x)
    largest = rt.empty((count,), x.dtype)
    elementwise.assign(
        rt, largest, reduce.reduce(rt, "norm", parts, (1, 2, 3), parts.dtype, math.inf)
    )
    _, exponents = _equilibrate(
        rt, kernels, reshaped(largest, (count, 1, 1)), status, hermitian=False
    )
    scaled = rt.empty(x.shape, x.dtype)
    arguments = (*layout(x), scaled.buffer, exponents.buffer, count, rows, columns)
    kernels.run_items("jacobi_scale", x.size, *arguments, steps=10 * SLOW_STEPS)
    return scaled, exponents


def _rotate(
    kernels: Kernels, x: View, exponents: View, values: View, vectors: tuple[View, View] | None
) -> None:
    """Decompose the square at the top of each matrix of `x`."""
    count, _, n = x.shape
    u, vh = vectors or (values, values)
    elements = _svd_elements(n, vectors=vectors is not None)
    buffers = (*layout(x), exponents.buffer, values.buffer, u.buffer, vh.buffer)
    arguments = (*buffers, n, vectors is not None)
    kernels.run_teams("jacobi_svd", count, _pairs(n), elements, *arguments, steps=_jacobi_steps(n))
