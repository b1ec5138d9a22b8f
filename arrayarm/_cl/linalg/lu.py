"""Linear systems and determinants, by elimination with partial pivoting."""

from ..._core.dtypes import int32, real_of
from ..._core.view import View
from .. import elementwise, matmul
from ..runtime import Runtime
from .kernels import SLOW_STEPS, Kernels, kernels_for
from .stacks import Status, as_stack, block, column_major, dense, layout, transposed

# Matrices up to this order are eliminated in local memory, if they fit.
MAX_SMALL_ORDER = 64
# A team takes as many right-hand sides as its matrix has columns, and at least this many.
MIN_SIDES_A_TEAM = 8
# Back substitution halves U, with a product between the halves, down to this order.
SUBSTITUTION_ORDER = 256
# With no more right-hand sides than this, the products would not repay their launches.
FEW_SIDES = 4
FEW_SIDES_SUBSTITUTION_ORDER = 1024

_SINGULAR = "Singular matrix: it has no inverse, but linalg.pinv gives a least-squares solution"


def solve(rt: Runtime, a: View, b: View) -> View:
    if not b.size:
        return rt.empty(b.shape, b.dtype)
    kernels, status = kernels_for(rt, a.dtype), Status(rt)
    matrices, sides = as_stack(rt, a), as_stack(rt, b)
    count, n, width = sides.shape
    if _is_small(kernels, n):
        result = rt.empty(b.shape, b.dtype)
        _eliminate_small(kernels, matrices, sides, result, status.buffer)
    else:
        work = column_major(rt, count, n, n + width, a.dtype)
        solution = block(work, 0, n, n, n + width)
        elementwise.assign(rt, block(work, 0, n, 0, n), matrices)
        elementwise.assign(rt, solution, sides)
        _eliminate_by_panels(rt, kernels, work, status)
        _substitute(rt, kernels, work, 0, n)
        result = dense(rt, solution, b.shape)
    status.check(_SINGULAR)
    return result


def det(rt: Runtime, x: View) -> View:
    result = rt.empty(x.shape[:-2], x.dtype)
    _multiply_pivots(rt, x, result, None)
    return result


def slogdet(rt: Runtime, x: View) -> tuple[View, View]:
    sign, logarithm = rt.empty(x.shape[:-2], x.dtype), rt.empty(x.shape[:-2], real_of(x.dtype))
    _multiply_pivots(rt, x, sign, logarithm)
    return sign, logarithm


def _multiply_pivots(rt: Runtime, x: View, result: View, logarithm: View | None) -> None:
    if not result.size:
        return
    kernels, matrices = kernels_for(rt, x.dtype), as_stack(rt, x)
    count, n, _ = matrices.shape
    if _is_small(kernels, n):
        diagonal = rt.empty((count, n), x.dtype)
        if n:
            _eliminate_small(kernels, matrices, block(matrices, 0, n, 0, 0), diagonal, None)
    else:
        work = column_major(rt, count, n, n, x.dtype)
        elementwise.assign(rt, work, matrices)
        diagonal = _eliminate_by_panels(rt, kernels, work, Status(rt))
    outputs = (logarithm is not None, result.buffer, (logarithm or result).buffer)
    steps = 2 * SLOW_STEPS * (n + 1)
    kernels.run_items("lu_determinant", count, diagonal.buffer, count, n, *outputs, steps=steps)


def _is_small(kernels: Kernels, n: int) -> bool:
    return n <= MAX_SMALL_ORDER and n * (n + MIN_SIDES_A_TEAM + 1) <= kernels.tile_elements


def _eliminate_small(kernels: Kernels, a: View, b: View, result: View, status: object) -> None:
    """`result` gets the solutions or, if `b` has no columns, the signed pivots."""
    count, n, sides = b.shape
    chunk = min(sides, max(n, MIN_SIDES_A_TEAM), kernels.tile_elements // n - n - 1)
    units = count * -(-sides // chunk) if sides else count
    arguments = (*layout(a), *layout(b), result.buffer, status or result.buffer, n, sides, chunk)
    steps = n * (2 * (n + 2 * chunk) + 7 * SLOW_STEPS)
    kernels.run_teams("lu_small", units, n, n * ((n + chunk) | 1), *arguments, steps=steps)


def _eliminate_by_panels(rt: Runtime, kernels: Kernels, work: View, status: Status) -> View:
    """Make the square at the left of `work` upper triangular, and return its signed pivots."""
    count, n, columns = work.shape
    size, _, pitch = work.strides
    place = (work.buffer, size, pitch)
    diagonal, exchanges = rt.empty((count, n), work.dtype), rt.empty((count, kernels.panel), int32)
    outputs = (exchanges.buffer, diagonal.buffer, status.buffer)
    columns_a_group = kernels.group_size("lu_rows") // kernels.panel
    rows_an_item = -(-n // kernels.group_size("lu_panel"))

    def panel_steps(width: int) -> float:
        return width * (rows_an_item * (width / 2 + SLOW_STEPS) + width + 8 * SLOW_STEPS)

    # One column always fits a job: the matrix would need terabytes before it did not.
    width = kernels.panel_width(panel_steps) or 1
    for start in range(0, n, width):
        end = min(start + width, n)
        panel = (start, end - start)
        kernels.run_groups("lu_panel", count, *place, n, *panel, *outputs, steps=panel_steps(width))
        if end < columns:
            spread = -(-(columns - end) // columns_a_group)
            rest = (columns - end, spread, exchanges.buffer)
            steps = width * (4 + SLOW_STEPS) + 4 * SLOW_STEPS
            kernels.run_groups("lu_rows", count * spread, *place, *panel, *rest, steps=steps)
        if end < n:
            _subtract_product(rt, work, (end, n), (start, end), (end, columns))
    return diagonal


def _substitute(rt: Runtime, kernels: Kernels, work: View, start: int, end: int) -> None:
    """Solve for rows `start` to `end` of the right-hand sides, once later rows are taken out."""
    count, n, columns = work.shape
    sides = columns - n
    order = end - start
    most = FEW_SIDES_SUBSTITUTION_ORDER if sides <= FEW_SIDES else SUBSTITUTION_ORDER
    steps = order * (order / (2 * kernels.group_size("lu_substitute")) + 2 * SLOW_STEPS)
    if order <= kernels.panel or (order <= most and steps <= kernels.most_steps):
        size, _, pitch = work.strides
        arguments = (work.buffer, size, pitch, n, sides, start, end)
        kernels.run_groups("lu_substitute", count * sides, *arguments, steps=steps)
        return
    middle = start + -(-order // (2 * kernels.panel)) * kernels.panel
    _substitute(rt, kernels, work, middle, end)
    _subtract_product(rt, work, (start, middle), (middle, end), (n, columns))
    _substitute(rt, kernels, work, start, middle)


def _subtract_product(
    rt: Runtime, work: View, rows: tuple[int, int], inner: tuple[int, int], columns: tuple[int, int]
) -> None:
    """work[rows, columns] -= work[rows, inner] @ work[inner, columns], for ranges of indices."""
    flipped = transposed(work)  # so that the product is written along its rows
    left, right = block(flipped, *columns, *inner), block(flipped, *inner, *rows)
    matmul.gemm(rt, left, right, block(flipped, *columns, *rows), -1, 1)
