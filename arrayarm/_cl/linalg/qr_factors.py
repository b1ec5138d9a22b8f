"""QR factorisation by Householder reflectors."""

import math

from ..._core.dtypes import real_of
from ..._core.operations import OPS
from ..._core.view import View
from .. import elementwise, matmul, reduce
from ..runtime import Runtime
from .kernels import SLOW_STEPS, Kernels, kernels_for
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
    steps = min(rows, columns) * (8 * rows + 8 * SLOW_STEPS) + 2 * rows
    kernels.run_teams("qr_small", count, width, elements, *arguments, steps=steps)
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

    rows_an_item = -(-rows // kernels.group_size("qr_panel"))

    def panel_steps(width: int) -> float:
        width = min(width, reflectors)
        return width * (rows_an_item * (3 * width + 12) + 24 * SLOW_STEPS)

    panels, width = [], kernels.panel_width(panel_steps)
    for start in range(0, reflectors, width or 1):
        end = min(start + (width or 1), reflectors)
        if width:
            steps = panel_steps(width)
            kernels.run_groups("qr_panel", count, *place, start, end - start, steps=steps)
        else:
            _factor_column(rt, kernels, work, all_v, all_y, start)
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


def _factor_column(
    rt: Runtime, kernels: Kernels, work: View, all_v: View, all_y: View, start: int
) -> None:
    """As `qr_panel` does one column, but on many groups, since one would take too long."""
    count, rows, _ = work.shape
    size, _, pitch = work.strides
    real, items = real_of(work.dtype), count * (rows - start)
    shape = (all_v.strides[0], start * pitch + start, rows - start, count)

    def norms(x: View, order: float) -> View:
        column = block(x, start, rows, start, start + 1)
        return reduce.reduce(rt, "norm", column, (1, 2), real, order)

    largest, heads = norms(work, math.inf), rt.empty((count,), work.dtype)
    scaling = (work.buffer, size, all_v.buffer, *shape, largest.buffer, heads.buffer)
    kernels.run_items("qr_scale_column", items, *scaling, steps=5 * SLOW_STEPS)
    tails = norms(all_v, 2)
    arrays = (work.buffer, size, all_v.buffer, all_y.buffer)
    found = (largest.buffer, heads.buffer, tails.buffer)
    kernels.run_items("qr_reflect_column", items, *arrays, *shape, *found, steps=10 * SLOW_STEPS)


def _reflect(rt: Runtime, target: View, left: View, right: View) -> None:
    """target -= left @ right.T @ target, transposed so that products are written along rows."""
    flipped = transposed(target)
    matmul.gemm(rt, matmul.matmul(rt, flipped, right), transposed(left), flipped, -1, 1)
