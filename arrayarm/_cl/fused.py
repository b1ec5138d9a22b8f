"""Large or repeated elementwise work: a generated kernel for each expression and layout class."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from .._core.dtypes import DType
from .._core.protocol import Shape, Step
from .._core.view import View
from . import codegen, loops
from .loops import Axis, Layout, ceil_divide
from .program_cost import element_cost
from .recipes import Recipe
from .runtime import Arguments, Kernel, Patience, Runtime
from .sources import load

GROUP, FLAT_GROUP = 256, 128
# Loads of each input that a work-item of a GPU has in flight, and a bound on all of them together.
UNROLL = 4
MAX_LOADS = 20
# Copies of the expression that one unrolled path may hold.
MAX_COPIES = 16
# Loops that a kernel runs, within the 1 KiB of arguments that every device allows.
MAX_RANK = 6
# Transposed operands go in tiles of up to this many rows, in strips of 2**STRIP_BITS columns.
TILE_ROWS = 32
STRIP_BITS = 3
# With shorter rows than this, the lines that a group touches stay in the cache without tiles.
MIN_TILED_LENGTH = 16
# Rows of at least this length that allow no packs go in bands of rows, if they fill a few bands.
MIN_BANDED_LENGTH, MIN_BANDS = 32, 4
BAND_ROWS, MAX_BAND_LOADS = 8, 40

Walk: TypeAlias = Literal["flat", "tiled", "banded"]


class _Launch(NamedTuple):
    items: int
    elements_per_item: int
    loop: bytes


class _Plan(NamedTuple):
    source: str
    axes: list[Axis]
    host_axes: list[Axis]
    walk: Walk
    pack: int
    unroll: int
    element_cost: float


def plan(
    rt: Runtime,
    steps: tuple[Step, ...],
    constants: int,
    views: Sequence[View],
    labels: tuple[str, str],
    patience: Patience,
) -> Recipe | None:
    """`views` are the target, which is not empty, and then the inputs."""
    layouts = tuple(map(loops.layout_of, views))
    phases = tuple([x.offset % codegen.PACK_BYTES for x in views])
    source = _plan(rt, steps, constants, phases, *layouts).source
    kernel = rt.kernel_when("evaluate", source, "PBB" + "P" * len(views[1:]), patience)
    if kernel is None:
        return None
    return _recipe(rt, kernel, steps, constants, phases, labels, *layouts)


@lru_cache(loops.CACHED_PLANS)
def _recipe(
    rt: Runtime,
    kernel: Kernel,
    steps: tuple[Step, ...],
    constants: int,
    phases: Shape,
    labels: tuple[str, str],
    *layouts: Layout,
) -> Recipe:
    chosen = _plan(rt, steps, constants, phases, *layouts)
    axes, wide = chosen.axes, loops.is_wide(chosen.axes)
    group = loops.floor_power_of_two(
        min(FLAT_GROUP if chosen.walk == "flat" else GROUP, kernel.max_group)
    )
    launches = []
    for shifts in loops.shifted_offsets([0] * len(layouts), chosen.host_axes):
        if chosen.walk == "tiled":
            items, elements, loop = _tiled_launch(axes, group, chosen.unroll, wide)
        elif chosen.walk == "banded":
            items, elements, loop = _banded_launch(axes, group, chosen.unroll, wide)
        else:
            may_pack = _allows_packs(axes, map(int.__add__, phases, shifts), chosen.pack)
            pack = chosen.pack if may_pack else 1
            items, elements, loop = _flat_launch(axes, group, chosen.unroll, pack, wide)
        arguments: Arguments = [
            0,
            [loop],
            codegen.call_pieces(shifts, constants),
            *range(1, len(layouts)),
        ]
        cost = elements * chosen.element_cost
        launches.append(kernel.launch(items, group, cost, arguments, *labels))
    return Recipe(rt.commands, launches)


@lru_cache(loops.CACHED_PLANS)
def _plan(
    rt: Runtime, steps: tuple[Step, ...], constants: int, phases: Shape, *layouts: Layout
) -> _Plan:
    shape = layouts[0][1]
    dtypes = [dtype for dtype, _, _ in layouts]
    strides = [loops.broadcast_strides(layout, len(shape)) for layout in layouts]
    axes, host_axes = loops.limit_rank(loops.target_order(shape, strides), MAX_RANK)
    crossing = _crossing_axis(axes)
    if crossing:
        axes.insert(1, axes.pop(crossing))

    repeated = tuple(stride == 0 for stride in axes[0].strides)
    pack, unroll = _unrolling(rt, steps, dtypes, repeated, tiled=bool(crossing))
    walk: Walk = "tiled" if crossing else "flat"
    if unroll > 1 and not crossing and not _allows_packs(axes, phases, pack):
        band = _band_rows(dtypes[1:])
        if (
            len(axes) > 1
            and axes[0].length >= MIN_BANDED_LENGTH
            and axes[1].length >= MIN_BANDS * band
        ):
            walk, pack, unroll = "banded", 1, band
    loop_class = loops.is_wide(axes), len(axes), unroll, walk
    source = _source(steps, tuple(dtypes), constants, repeated, pack, rt.info.fp64, *loop_class)
    cost = element_cost(steps, zip(dtypes, axes[0].strides, strict=True), len(axes))
    return _Plan(source, axes, host_axes, walk, pack, unroll, cost)


@lru_cache(loops.CACHED_PLANS)
def _source(
    steps: tuple[Step, ...],
    dtypes: tuple[DType, ...],
    constants: int,
    repeated: tuple[bool, ...],
    pack: int,
    fp64: bool,
    wide: bool,
    rank: int,
    unroll: int,
    walk: Walk,
) -> str:
    macros = {"WIDE": wide, "GENERAL": False, "RANK": rank, "OPERANDS": len(dtypes)}
    walks = {"TILED": walk == "tiled", "BANDED": walk == "banded"}
    return (
        load(**macros, **walks, UNROLL=unroll, STRIP_BITS=STRIP_BITS)
        + "\n"
        + codegen.expression(steps, dtypes[1:], constants, repeated[1:], pack, fp64)
        + load("evaluate")
    )


def _allows_packs(axes: Sequence[Axis], offsets: Iterable[int], pack: int) -> bool:
    starts = zip(offsets, axes[0].strides, strict=True)
    return (
        (len(axes) == 1 or axes[0].length % pack == 0)
        and loops.is_packable(axes[0], axes[1:], pack)
        and not any(stride and offset % pack for offset, stride in starts)
    )


def _band_rows(inputs: Sequence[DType]) -> int:
    words = sum(ceil_divide(dtype.itemsize, 4) for dtype in inputs)
    return loops.floor_power_of_two(min(BAND_ROWS, MAX_BAND_LOADS // max(words, 1)))


def _crossing_axis(axes: Sequence[Axis]) -> int:
    """An axis along which some input is denser than along the innermost; 0 if tiles cannot help."""
    if axes[0].length >= MIN_TILED_LENGTH:
        for k, inner in enumerate(axes[0].strides):
            spacings = [(abs(axis.strides[k]), a) for a, axis in enumerate(axes) if axis.strides[k]]
            if inner and (densest := min(spacings)[1]):
                return densest
    return 0


def _unrolling(
    rt: Runtime,
    steps: Sequence[Step],
    dtypes: Sequence[DType],
    repeated: Sequence[bool],
    tiled: bool,
) -> tuple[int, int]:
    """The elements in a pack, and the packs or elements that a work-item takes."""
    if codegen.is_costly(steps):
        return 1, 1
    moving = [dtype for dtype, constant in zip(dtypes, repeated, strict=True) if not constant]
    widest = max(dtype.itemsize for dtype in (dtypes[0], *moving))
    pack = 1 if tiled else codegen.PACK_BYTES // widest
    if not rt.info.is_gpu:
        return pack, 1
    unroll = min(UNROLL, MAX_COPIES // pack, MAX_LOADS // max(len(moving) - 1, 1))
    return pack, loops.floor_power_of_two(unroll)


def _flat_launch(axes: Sequence[Axis], group: int, unroll: int, pack: int, wide: bool) -> _Launch:
    """Full groups of packs, then groups of single elements for what is left."""
    size, slots = loops.count(axes), group * unroll
    packed_groups = size // (slots * pack) if pack > 1 else 0
    groups = packed_groups + ceil_divide(size - packed_groups * slots * pack, slots)
    loop = loops.encode([*axes, size, packed_groups], wide)
    return _Launch(groups * group, unroll * pack if packed_groups else unroll, loop)


def _banded_launch(axes: Sequence[Axis], group: int, unroll: int, wide: bool) -> _Launch:
    bands = ceil_divide(axes[1].length, unroll)
    items = axes[0].length * bands * loops.count(axes[2:])
    loop = loops.encode([*axes, items, (bands,)], wide)
    return _Launch(ceil_divide(items, group) * group, unroll, loop)


def _tiled_launch(axes: Sequence[Axis], group: int, unroll: int, wide: bool) -> _Launch:
    slots = group * unroll
    rows = min(TILE_ROWS, loops.ceil_power_of_two(axes[1].length), max(slots >> STRIP_BITS, 1))
    across, down = ceil_divide(axes[0].length, slots // rows), ceil_divide(axes[1].length, rows)
    groups = across * down * loops.count(axes[2:])
    loop = loops.encode([*axes, loops.count(axes), (across,), (down,), rows.bit_length() - 1], wide)
    return _Launch(groups * group, unroll, loop)
