"""Cholesky factorisation."""

from ..._core.view import View
from .. import elementwise, matmul
from ..runtime import Runtime
from .kernels import SLOW_STEPS, Kernels, kernels_for
from .stacks import Status, as_stack, block, layout, reshaped, zeros

# Matrices up to this order are factored in local memory, if they fit.
MAX_SMALL_ORDER = 64
# Columns that a larger matrix gives up at a time; halved until a block and a chunk of rows fit.
PANEL_WIDTH = 64
# Rows under the diagonal block that one team takes.
CHUNK_ROWS = 16

_INDEFINITE = (
    "Matrix is not positive definite: if it is only semidefinite, add a small multiple of the "
    "identity or use linalg.eigh"
)


def cholesky(rt: Runtime, x: View) -> View:
    if not x.size:
        return rt.empty(x.shape, x.dtype)
    kernels, matrices, status = kernels_for(rt, x.dtype), as_stack(rt, x), Status(rt)
    count, n, _ = matrices.shape
    if n <= MAX_SMALL_ORDER and n * (n | 1) <= kernels.tile_elements:
        factor = rt.empty(matrices.shape, x.dtype)
        _factor_panel(kernels, matrices, factor, factor, status, 0, n)
    else:
        width = PANEL_WIDTH
        while (width + CHUNK_ROWS) * (width | 1) > kernels.tile_elements:
            width //= 2
        work, factor = elementwise.copy(rt, matrices), zeros(rt, matrices.shape, x.dtype)
        scratch = rt.empty((count, width, n), x.dtype)
        for start in range(0, n, width):
            end = min(start + width, n)
            adjoint = reshaped(scratch, (count, end - start, n - end))
            _factor_panel(kernels, work, factor, adjoint, status, start, end)
            if end < n:
                panel = block(factor, end, n, start, end)
                matmul.gemm(rt, panel, adjoint, block(work, end, n, end, n), -1, 1)
    status.check(_INDEFINITE)
    return reshaped(factor, x.shape)


def _factor_panel(
    kernels: Kernels,
    source: View,
    factor: View,
    adjoint: View,
    status: Status,
    start: int,
    end: int,
) -> None:
    count, n, _ = source.shape
    width, chunk = end - start, min(CHUNK_ROWS, n - end)
    units = count * -(-(n - end) // chunk) if chunk else count
    height = width + chunk
    buffers = (*layout(source), factor.buffer, adjoint.buffer, status.buffer)
    arguments = (*buffers, n, start, width, chunk)
    steps = width * (width + 4 * SLOW_STEPS)
    kernels.run_teams(
        "cholesky_panel", units, height, height * (width | 1), *arguments, steps=steps
    )
