"""Sorting long rows a byte at a time, as kernels/sort_radix.cl describes."""

import struct

from .._core.dtypes import DType
from .._core.protocol import Shape
from . import sources, watchdog
from .floating import RESERVED_LOCAL_BYTES
from .lines import by_value, recipe_of
from .nvidia import register_limit
from .recipes import Launch, Offset, Recipe
from .runtime import Arguments, Runtime

DIGITS = 256
# Elements a work-item, as local memory allows. Odd counts avoid bank conflicts.
RUNS = (15, 9)
# The shortest rows, by the bytes of an element, for which merging takes longer.
MIN_LENGTHS = {1: 1 << 12, 2: 1 << 14, 4: 1 << 16, 8: 1 << 21}
# The tiles of a row are cut into at most 2**this slices, of at least so many tiles.
MAX_LEVELS = 6
MIN_SLICE = 16
# The counters, sums and origins of move_digits.
_OTHER_LOCAL_BYTES = 11 * 1024
_ELEMENT_COST = watchdog.cost(150, 3 * watchdog.LINE_BYTES)
_COUNT_COST = watchdog.cost(20, 3 * watchdog.LINE_BYTES)
# Left free, NVIDIA's compiler takes so many registers that only two groups fit a compute unit.
NVIDIA_REGISTERS = 64
_TYPES = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}


def repays(dtype: DType, length: int) -> bool:
    return MIN_LENGTHS[dtype.itemsize] <= length < 1 << 32


def plan(
    rt: Runtime, dtype: DType, shape: Shape, strides: Shape, order: bytes, positions: bool
) -> Recipe | None:
    """None on a device whose groups or local memory are too small."""
    rows, length = shape
    itemsize, key_bytes = dtype.itemsize, max(dtype.itemsize, 4)
    room = rt.info.local_bytes - RESERVED_LOCAL_BYTES - _OTHER_LOCAL_BYTES
    run = next((run for run in RUNS if run * DIGITS * key_bytes <= room), 0)
    if not run or rt.info.max_group < DIGITS:
        return None
    types = {"Element": _TYPES[itemsize], "Key": _TYPES[key_bytes]}
    source = sources.load("unroll", "keys", "sort_radix", RUN=run, POSITIONS=positions, **types)
    options = register_limit(rt, NVIDIA_REGISTERS)
    count = rt.kernel("count_digits", source, "PBBP", options)
    place = rt.kernel("place_digits", source, "PPqi", options)
    move = rt.kernel("move_digits", source, "PBBPPPPP", options)
    if min(kernel.max_group for kernel in (count, place, move)) < DIGITS:
        return None

    tiles_a_row = -(-length // (run * DIGITS))
    items, cost = rows * tiles_a_row * DIGITS, run * _ELEMENT_COST
    levels = min((tiles_a_row // MIN_SLICE).bit_length(), MAX_LEVELS)
    place_cost = ((tiles_a_row >> levels) + (1 << levels)) * _COUNT_COST
    # Elements and positions each alternate between two arrays, of which the result is one.
    result, x, counts, ends, odd, even, spare = range(7)
    scratch = [items * 4, items * 4, rows * length * itemsize]
    if positions:
        scratch += rows * length * itemsize, rows * length * 4
    else:
        even = result
    label = "argsort" if positions else "sort"
    launches: list[Launch] = []
    elements = places = x
    for byte in range(itemsize):
        left = itemsize - 1 - byte
        moved, moved_places = (odd, spare) if left % 2 else (even, result)
        widths = (4 if byte else 0, 4 if left else 8)
        details = (*strides, length, tiles_a_row, 8 * byte, left > 0 or not positions, *widths)
        shared: Arguments = [elements, [Offset(elements), struct.pack("4q4i", *details)], [order]]
        placing: Arguments = [counts, ends, *by_value("qi", tiles_a_row, levels)]
        moving: Arguments = [*shared, counts, ends, moved]
        moving += (places, moved_places) if positions else (x, counts)
        launches += (
            count.launch(items, DIGITS, cost, [*shared, counts], label, "count"),
            place.launch(rows * DIGITS << levels, DIGITS, place_cost, placing, label, "place"),
            move.launch(items, DIGITS, cost, moving, label, "move"),
        )
        elements, places, strides = moved, moved_places, (length, 1)
    return recipe_of(rt, launches, scratch)
