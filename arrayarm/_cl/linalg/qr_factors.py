"""QR factorisation by Householder reflectors."""

from ..._core.operations import OPS
from ..._core.view import View
from .. import elementwise, matmul
from ..runtime import Runtime
from .kernels import Kernels, kernels_for
from .stacks import as_stack, block, column_major, identity, layout, reshaped, transposed

# Matrices with up to this many rows are factored in local memory, if they fit. There a lane takes
# a whole column, so taller ones are better shared among a group.
MAX_SMALL_ROWS = 128


def qr(rt: Runtime, x: View, complete: bool) -> tuple[View, View]:
    *stack, rows, columns = x.shape
    inner = rows if complete else min(rows, columns)
    q_shape, r_shape = (*stack, rows, inner), (*stack, inner, columns)
    if not x.size:
        return identity(rt, q_shape, x.dtype), rt.empty(r_shape, x.dtype)
    q, r = factor(rt, as_stack(rt, x), inner, wants_q=True)
    assert q is not None
    return reshaped(q, q_shape), reshaped(r, r_shape)


def factor(rt: Runtime, x: View, inner: int, *, wants_q: bool) -> tuple[View | None, View]:
    """`inner` columns of Q and as many rows of R, row-major, for a stack that is not empty."""
    kernels = kernels_for(rt, x.dtype)
    count, rows, columns = x.shape
    width = max(columns, inner)
    elements = width * (rows | 1) + min(rows, columns)
    if rows > MAX_SMALL_ROWS or elements > kernels.tile_elements:
        return _factor_by_panels(rt, kernels, x, inner, wants_q)
    q = rt.empty((count, rows, inner), x.dtype) if wants_q else None
    r = rt.empty((count, inner, columns), x.dtype)
    arguments = (*layout(x), (q or r).buffer, r.buffer, rows, columns, inner, wants_q)
    kernels.run_teams("qr_small", count, width, elements, *arguments)
    return q, r


def _factor_by_panels(
    rt: Runtime, kernels: Kernels, x: View, inner: int, wants_q: bool
) -> tuple[View | None, View]:
    count, rows, columns = x.shape
    reflectors = min(rows, columns)
    work = column_major(rt, count, rows, columns, x.dtype)
    elementwise.assign(rt, work, x)
    all_v, all_y = (column_major(rt, count, rows, reflectors, x.dtype) for _ in range(2))
    size, _, pitch = work.strides
    place = (work.buffer, size, all_v.buffer, all_y.buffer, all_v.strides[0], pitch, rows)

    panels = []
    for start in range(0, reflectors, kernels.panel):
        end = min(start + kernels.panel, reflectors)
        kernels.run_groups("qr_panel", count, *place, start, end - start)
        v, y = block(all_v, start, rows, start, end), block(all_y, start, rows, start, end)
        if end < columns:
            _reflect(rt, block(work, start, rows, end, columns), v, y)
        panels.append((start, v, y))
    r = elementwise.copy(rt, block(work, 0, inner, 0, columns))
    if not wants_q:
        return None, r

    # A panel's reflectors multiply to I - conj(Y) V^H, so V and Y as they are give conj(Q).
    q = transposed(identity(rt, (count, inner, rows), x.dtype))
    for start, v, y in reversed(panels):
        _reflect(rt, block(q, start, rows, start, inner), y, v)
    if x.dtype.kind == "c":
        q = elementwise.apply(rt, OPS["conj"], [q], x.dtype, x.dtype, q.shape)
    return elementwise.contiguous(rt, q), r


def _reflect(rt: Runtime, target: View, left: View, right: View) -> None:
    """target -= left @ right.T @ target, transposed so that products are written along rows."""
    flipped = transposed(target)
    matmul.gemm(rt, matmul.matmul(rt, flipped, right), transposed(left), flipped, -1, 1)
