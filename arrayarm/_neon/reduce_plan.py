"""Plans how a program's values are reduced.

Nothing here depends on the threads or the caches, so neither does the order of any sum.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core.dtypes import CODES, DType
from .._core.protocol import Axes, Shape, Step
from . import library, tiling
from .plan import CACHED_PLANS, LONG_ROW, input_sizes, largest_first, share_out, tile_limit
from .steps import CACHE_LINE, round_up, write_steps
from .tiling import GROUP, OUTPUT, POSITION, Axis, Layout, Result

TILE_BYTES = 24576
# Reduced rows up to this length are transposed, so that each lane has a row to itself.
# That pays for longer where a row is read twice or computed, and for less where it is written back.
SHORT_ROW, SHORT_COSTLY_ROW, SHORT_NORMALIZED_ROW = 15, 24, 7
_READING_TWICE = ("EXTREME_POSITION", "VARIANCE", "DEVIATION", "NORM_P")
# Fewer columns than this, or than fill this many bytes, are transposed to rows.
FEW_COLUMNS, FEW_COLUMN_BYTES = 16, 32
MAX_OUTPUTS = 2048
# Nothing is fetched while a transposed tile is reduced, so it stays within the prefetcher's lead.
TRANSPOSED_TILE_BYTES = 4096
# Its totals have to share the cache with it.
MAX_TRANSPOSED_OUTPUTS = 512
# Long rows are reduced this many at a time: each is a stream for the prefetcher to follow.
STREAMS = 8
# A kernel counts the rows that it goes down in lanes as narrow as int8.
MAX_ROWS = 128
# Blocks are cut into chunks until there are this many, each with this many elements in all and
# this many for each output.
CHUNKS, MIN_CHUNK, MIN_CHUNK_LENGTH = 64, 1 << 15, 256


class Method(NamedTuple):
    """The fields of a `struct aa_reduction`."""

    name: str
    element: DType
    total: DType
    result: DType
    smallest: bool = False
    by_magnitude: bool = False
    parameter: float = 0.0

    def fields(self) -> tuple[Any, ...]:
        code = getattr(library.load().lib, f"AA_{self.name}")
        return (code, CODES[self.element], CODES[self.total], CODES[self.result], *self[4:])


class Reducing(NamedTuple):
    plan: Any
    """A `struct aa_reduce_plan *`."""
    result: Result


class _Matrix(NamedTuple):
    """A tile's axes, outermost first on each side."""

    rows: list[Axis]
    columns: list[Axis]
    down_columns: bool


def _length(axes: Sequence[Axis]) -> int:
    return math.prod(axis.length for axis in axes)


def _reduced_side(reduced: list[Axis]) -> list[Axis]:
    """The reduced axes that a tile may take. Along them, positions must go up in equal steps."""
    side = reduced[-2:]
    if len(side) == 2 and side[0].strides[POSITION] != side[1].strides[POSITION] * side[1].length:
        short = side[1].length < GROUP
        return [max(reduced, key=lambda axis: axis.length) if short else side[1]]
    return side


def _longest_short_row(method: Method, steps: int, normalizing: bool) -> int:
    if normalizing:
        return SHORT_NORMALIZED_ROW
    return SHORT_COSTLY_ROW if steps > 1 or method.name in _READING_TWICE else SHORT_ROW


def _choose_matrix(order: list[Axis], limit: int, size: int, short_row: int) -> _Matrix:
    kept = [axis for axis in order if not axis.reduced][-2:]
    reduced = _reduced_side([axis for axis in order if axis.reduced])
    along_memory = bool(order) and order[-1].reduced
    near, far = (reduced, kept) if along_memory else (kept, reduced)
    # The axes at the end of the order, which make the rows that lie in memory.
    trailing = list(itertools.takewhile(lambda axis: axis.reduced == along_memory, order[::-1]))
    run = [axis for axis in near if axis in trailing] or near
    short = short_row if along_memory else max(FEW_COLUMNS, FEW_COLUMN_BYTES // size) - 1
    transposed = _length(run) <= short and _length(far) > _length(run)
    down_columns = along_memory == transposed
    if transposed:
        limit = min(limit, max(TRANSPOSED_TILE_BYTES // size, GROUP * _length(run)))

    most_kept = MAX_TRANSPOSED_OUTPUTS if transposed else MAX_OUTPUTS
    most_reduced = MAX_ROWS if down_columns else limit
    most_near, most_far = (most_reduced, most_kept) if along_memory else (most_kept, most_reduced)
    if not transposed and near and near[-1].length >= LONG_ROW:
        near, far = near[-1:], far[-1:]
        taken = tiling.cover(near, min(limit, most_near))
        tiling.cover(far, max(limit // taken, STREAMS if down_columns else 1))
    else:
        taken = tiling.cover(run, min(limit, most_near))
        taken = tiling.cover(far, min(limit // taken, most_far))
        tiling.cover(near, max(min(limit // taken, most_near), tiling.elements(run)))
    rows, columns = (near, far) if transposed else (far, near)
    return _Matrix(
        [axis for axis in rows if axis.extent > 1],
        [axis for axis in columns if axis.extent > 1],
        down_columns,
    )


def _row_stride(matrix: _Matrix, operand: int, size: int) -> int | None:
    """The distance between the operand's rows, if they are contiguous and evenly spaced."""
    stride = matrix.rows[-1].strides[operand] if matrix.rows else 0
    regular = tiling.is_dense(matrix.rows, operand, stride)
    return stride if regular and tiling.is_dense(matrix.columns, operand, size) else None


def _count_chunks(method: Method, kept: Sequence[Axis], reduced: Sequence[Axis]) -> int:
    if method.name == "FLOAT_PRODUCT":  # a later chunk could overflow where the product is zero
        return 1
    limits = (
        -(-CHUNKS // math.prod(axis.tiles for axis in kept)),
        tiling.elements(kept) * _length(reduced) // MIN_CHUNK,
        _length(reduced) // MIN_CHUNK_LENGTH,
        math.prod(axis.tiles for axis in reduced),
    )
    return max(min(limits), 1)


def _write_program(plan: Any, steps: tuple[Step, ...], matrix: _Matrix, normalizing: bool) -> None:
    """Choose how the elements of a tile are come by."""
    lib = library.load().lib
    sizes = input_sizes(steps)
    tile = running = matrix.rows + matrix.columns
    plan.row_axis = -1
    if len(steps) == 1:
        stride = _row_stride(matrix, 0, sizes[0])
        plan.in_place, plan.input_row_stride = stride is not None, stride or 0
    elif (
        not normalizing
        and len(matrix.rows) == len(matrix.columns) == 1
        and matrix.columns[0].extent >= min(LONG_ROW, matrix.columns[0].length // 2)
        and matrix.columns[0].length >= LONG_ROW
        and any(matrix.columns[0].strides[number] == size for number, size in sizes.items())
    ):
        plan.row_axis, running = tiling.TILE_AXES - 2, matrix.columns
    accesses = {number: tiling.access_of(running, number, sizes[number]) for number in sizes}
    if normalizing:  # the inputs are divided as whole tiles
        accesses = {k: lib.AA_BUFFERED if v == lib.AA_UNIFORM else v for k, v in accesses.items()}
    write_steps(plan.plan, steps, accesses, 1 if plan.in_place else tiling.elements(running))
    if normalizing or plan.row_axis >= 0:
        plan.tile_bytes = round_up(tiling.elements(tile) * steps[-1].dtype.itemsize, CACHE_LINE)


@functools.lru_cache(CACHED_PLANS)
def plan_reduction(
    method: Method,
    steps: tuple[Step, ...],
    shape: Shape,
    inputs: tuple[Layout, ...],
    reduced_axes: Axes,
    normalized_size: int = 0,
) -> Reducing:
    """`shape` is not empty. To normalise, `normalized_size` is that of an output element."""
    axes = tiling.make_axes(shape, inputs)
    for number in reduced_axes:
        axes[number].reduced = True
    if method.name == "EXTREME_POSITION":
        tiling.set_dense_strides([axes[number] for number in reduced_axes], POSITION, 1)
    order = tiling.memory_order(axes, largest_first(inputs))
    written = [axis for axis in axes if normalized_size or not axis.reduced]
    result = tiling.lay_out(
        written,
        [axis for axis in order if axis in written],
        normalized_size or method.result.itemsize,
    )

    order = tiling.collapse(order)
    short_row = _longest_short_row(method, len(steps), bool(normalized_size))
    matrix = _choose_matrix(
        order, tile_limit(steps, TILE_BYTES), method.element.itemsize, short_row
    )
    kept = [axis for axis in order if not axis.reduced]
    reduced = [axis for axis in order if axis.reduced]
    tile = matrix.rows + matrix.columns

    plan = library.ffi.new("struct aa_reduce_plan *")
    plan.reduction = method.fields()
    plan.down_columns = matrix.down_columns
    _write_program(plan, steps, matrix, bool(normalized_size))
    tiling.write_axes(plan.plan, kept + reduced, tile)
    # One group more keeps the planes from lying whole pages apart, in the same sets of the cache.
    plan.capacity = round_up(tiling.elements(kept), GROUP) + GROUP
    plan.ordered = len(reduced) < 2 or method.name != "EXTREME_POSITION"
    plan.position_step = next((a.strides[POSITION] for a in tile[::-1] if a.reduced), 0)
    plan.tiles_per_block = math.prod(axis.tiles for axis in reduced)
    plan.chunks = _count_chunks(method, kept, reduced)
    share_out(plan.plan, math.prod(shape), len(steps), plan.tiles_per_block)
    if normalized_size:
        stride = _row_stride(matrix, OUTPUT, method.result.itemsize)
        plan.plan.direct_output, plan.output_row_stride = stride is not None, stride or 0
    else:
        plan.plan.direct_output = tiling.is_dense(kept, OUTPUT, method.result.itemsize)
    return Reducing(plan, result)
