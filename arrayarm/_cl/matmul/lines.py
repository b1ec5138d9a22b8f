"""How tensor cores get an operand: as lines that are copied to local memory in aligned pieces."""

from dataclasses import replace
from typing import NamedTuple

from .. import watchdog
from ..sources import load
from .elements import header
from .plan import Plan, blocks, cut, dense_stack, element_bytes, power_of_two_below
from .problem import Matrix, Problem
from .tiled import reading

# The sizes of a copy to local memory, best first.
COPY_BYTES = 16, 8, 4
# An operand that meets this many lines of the other is read often enough to repay aligning it.
LINES_TO_REPAY_ALIGNING = 512
# Long lines of an aligned copy begin on lines of the cache, which makes copying them faster.
CACHE_LINE_BYTES, LONG_LINE_BYTES = 128, 1024
SECTOR_BYTES = 32
ALIGN_GROUP = 256


class Lines(NamedTuple):
    along_k: bool
    copy_bytes: int
    needs_aligning: bool = False
    """Whether the rest holds only for an aligned copy of the operand."""


def lines_of(p: Problem) -> Lines:
    """Of the left operand."""
    for nbytes in COPY_BYTES if p.n < LINES_TO_REPAY_ALIGNING else COPY_BYTES[:1]:
        along_k, width = reading(p.a, p.m, p.k, nbytes // p.a.dtype.itemsize)
        if width > 1:
            return Lines(along_k, nbytes)
    return Lines(along_k, max(COPY_BYTES), needs_aligning=True)


def operand_source(side: str, extent: int, p: Problem) -> str:
    """For the left operand of `p`."""
    along_k, nbytes, _ = lines_of(p)
    itemsize = p.a.dtype.itemsize
    # The L1 cache slows other copies, but speeds those of long lines that straddle sectors.
    straddles = not along_k and p.a.column * itemsize % SECTOR_BYTES != 0
    copying = {"ALONG_K": along_k, "LOAD": nbytes // itemsize, "SKIPS_L1": not straddles}
    return load("matmul_tensor_operand", SIDE=side, EXTENT=extent, **copying)


def aligned_size(p: Problem) -> int:
    """The elements in an aligned copy of the left operand."""
    copy = _copy(p)
    return copy.count * copy.m * copy.c.row


def aligned(plan: Plan, side: str, p: Problem) -> Matrix:
    """The left operand itself, or an aligned copy whose launch is appended to the plan."""
    along_k, nbytes, needs_aligning = lines_of(p)
    if not needs_aligning:
        return p.a
    copy, dtype = _copy(p), p.a.dtype
    result = copy.c._replace(slot=plan.reserve(side, aligned_size(p), dtype))
    kernel = plan.kernel("matmul_align", header(p.types), load("matmul_align"))
    group, piece = power_of_two_below(min(ALIGN_GROUP, kernel.max_group)), nbytes // dtype.itemsize
    groups = blocks(copy.count * copy.m * blocks(copy.k, piece), group)
    cost = piece * watchdog.cost(4, 2 * element_bytes(p.a))
    copy, whole = replace(copy, c=result), cut(copy.k, 1)
    plan.add(kernel, groups, group, copy, whole, cost=cost, label="matmul_align", detail=side)
    return result if along_k else result.transposed


def _copy(p: Problem) -> Problem:
    """Aligning the left operand: its m lines of k elements go from a to c."""
    along_k, nbytes, _ = lines_of(p)
    source, count, length = (p.a, p.m, p.k) if along_k else (p.a.transposed, p.k, p.m)
    is_long = length * source.dtype.itemsize >= LONG_LINE_BYTES
    multiple = (CACHE_LINE_BYTES if is_long else nbytes) // source.dtype.itemsize
    pitch, stack = blocks(length, multiple) * multiple, p.distinct(source)
    result = Matrix(0, source.dtype, 0, pitch, 1, dense_stack(stack, count * pitch), is_padded=True)
    return Problem(count, 1, length, stack, source, source, result)
