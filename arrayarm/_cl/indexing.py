"""Reading and writing the elements that integer arrays select."""

import itertools
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._core.dtypes import int64, uint32
from .._core.loops import merge_axes
from .._core.protocol import Shape
from .._core.view import View
from . import elementwise, scan, sort, sources, watchdog
from .loops import make_axes, row_major_strides
from .recipes import Offset, Recipe
from .runtime import Arguments, Runtime

GROUP = 256
# Axes that one launch can walk, once those that follow on evenly in every operand are merged.
MAX_AXES = 6
# Repeats are found with a table of every place that could be written, unless it would be larger
# than both of these. Then sorting the indices gives a table of only the places that are.
TABLE_ENTRIES = 1 << 24
TABLE_ENTRIES_A_ROW = 16
PICK_GROUP = 128
SHORT_MASK = 4096  # one work-group lists this many elements sooner than three launches would
MASK_RUN = 16  # elements of a mask for each work-item

# Costs: of an element, any of whose operands may miss the cache; of the 64-bit division that finds
# it along one more axis; and of a run of a mask, with the positions that it may give.
_ELEMENT_COST = watchdog.cost(60, 3 * watchdog.LINE_BYTES)
_AXIS_COST = watchdog.cost(200)
_MASK_RUN_COST = MASK_RUN * watchdog.cost(12, 8)

_OPERANDS = 5
_WALK = struct.Struct(f"{2 + MAX_AXES + _OPERANDS * (1 + MAX_AXES) + 4}q")
_SIGNATURES = {"locate": "BPPPP", "gather": "BPPPPiP", "claim": "PqPi", "scatter": "BPPPPiPPi"}


@dataclass
class _Selection:
    """The offsets `base + index * stride`, where `index` selects from an axis of `length`."""

    index: View
    axis: int
    length: int
    stride: int
    base: View | None = None

    @property
    def shape(self) -> Shape:
        if self.base is None:
            return self.index.shape
        return _common_shape([self.index, self.base])


def gather(rt: Runtime, x: View, indices: Sequence[View], in_range: bool) -> View:
    rows = _common_shape(indices)
    result = rt.empty(rows + x.shape[len(indices) :], x.dtype)
    if 0 in rows:
        return result
    fault = _new_fault(rt, not in_range)
    selection = _select(rt, indices, x.shape, x.strides, fault)
    if x.size:
        arguments = (x.buffer, result.buffer, x.dtype.itemsize, fault.buffer)
        _walk(rt, "gather", selection, _rest(x, len(indices)), result, arguments)
    else:  # nothing can be read, but the indices are still checked
        _locate(rt, selection, fault)
    if not in_range:
        _raise_any_fault(rt, fault, x.shape)
    return result


def scatter(rt: Runtime, target: View, indices: Sequence[View], values: View, unique: bool) -> None:
    rows = _common_shape(indices)
    if 0 in rows:
        return
    lengths = target.shape[: len(indices)]
    fault = _new_fault(rt, not unique)
    slots = owners = fault  # read only if indices may repeat
    if not unique:
        slots = _locate(rt, _select(rt, indices, lengths, row_major_strides(lengths), fault), fault)
        _raise_any_fault(rt, fault, lengths)
    if not target.size:
        return
    may_repeat = not unique and slots.size > 1
    if may_repeat:
        slots, owners = _find_last_rows(rt, slots, math.prod(lengths))
    values, *indices = (
        elementwise.copy(rt, x) if x.buffer is target.buffer else x for x in (values, *indices)
    )
    rest = _rest(target, len(indices))
    shape = rows + rest.shape
    values = values.index((0,) * (values.ndim - len(shape))).broadcast(shape)
    selection = _select(rt, indices, lengths, target.strides, fault)
    arguments = (target.buffer, values.buffer, target.dtype.itemsize, slots.buffer, owners.buffer)
    _walk(rt, "scatter", selection, rest, values, (*arguments, int(may_repeat)))


def plan_picking(rt: Runtime, x: View, picker: View) -> Recipe | None:
    """For a short vector of indices. The slots are: result, count, `x` and `picker`."""
    if rt.is_pocl:  # version 5 aborts as it compiles these kernels
        return None
    kernel = rt.kernel("pick_by_indices", _picking_source(), "PPPBPBiii")
    source, by = (struct.pack("2q", *vector.strides, vector.size) for vector in (x, picker))
    arguments: Arguments = [0, 1, 2, [Offset(2), source], 3, [Offset(3), by]]
    for number in (x.dtype.itemsize, picker.dtype.itemsize, picker.dtype.kind == "i"):
        arguments.append([struct.pack("i", number)])
    group = kernel.fit_group(PICK_GROUP)
    cost = -(-picker.size // group) * _ELEMENT_COST + watchdog.cost(4 * group)
    launch = kernel.launch(group, group, cost, arguments, "gather", "")
    return Recipe(rt.commands, [launch])


def move_true(rt: Runtime, masked: View, positions: View, plain: View, is_assignment: bool) -> None:
    """Between two vectors, through the result of `nonzero`. It is `gather` with less to plan."""
    kernel = rt.kernel("move_true", _mask_source(), "PqPqqPqqii")
    first, second = ((x.buffer, x.offset, *x.strides) for x in (masked, plain))
    arguments = (positions.buffer, plain.size, *first, *second, plain.dtype.itemsize, is_assignment)
    label = "scatter" if is_assignment else "gather"
    if plain.size:
        kernel.cover(plain.size, GROUP, *arguments, cost=_ELEMENT_COST, label=label)


def _mask_source() -> str:
    return sources.load("items", "nonzero", RUN=MASK_RUN)


def _picking_source() -> str:
    return sources.load("items", "pick", GROUP=PICK_GROUP)


def _list_short_mask(rt: Runtime, mask: View) -> View:
    kernel = rt.kernel("list_mask", _picking_source(), "PPPqqi")
    positions, count = rt.empty(mask.shape, int64), rt.empty((), int64)
    group = kernel.fit_group(PICK_GROUP)
    cost = -(-mask.size // group) * _ELEMENT_COST + watchdog.cost(4 * group)
    arguments = (positions.buffer, count.buffer, mask.buffer, mask.offset, *mask.strides, mask.size)
    kernel((group,), (group,), *arguments, cost=cost)
    return positions.restride((int(rt.download(count)),), (1,))


def nonzero(rt: Runtime, mask: View) -> View:
    """The int64 positions of the true elements of a bool vector."""
    if not mask.size:
        return rt.empty((0,), int64)
    if mask.size <= SHORT_MASK and not rt.is_pocl:  # as in `plan_picking`
        return _list_short_mask(rt, mask)
    source = _mask_source()
    vector = (mask.buffer, mask.offset, mask.strides[0], mask.size)
    counts = rt.empty((-(-mask.size // MASK_RUN),), int64)
    cost = _MASK_RUN_COST + watchdog.cost(0, MASK_RUN * watchdog.bytes_touched(mask.strides[0], 1))
    count_true = rt.kernel("count_true", source, "PqqqP")
    count_true.cover(counts.size, GROUP, *vector, counts.buffer, cost=cost)
    ends = scan.scan(rt, "sum", counts, 0)
    positions = rt.empty((int(rt.download(ends.index((-1,)))),), int64)
    list_true = rt.kernel("list_true", source, "PqqqPP")
    list_true.cover(counts.size, GROUP, *vector, ends.buffer, positions.buffer, cost=cost)
    return positions


def _common_shape(arrays: Sequence[View]) -> Shape:
    # numpy.broadcast_shapes stops at 32 axes.
    axes = itertools.zip_longest(*(x.shape[::-1] for x in arrays), fillvalue=1)
    return tuple(0 if 0 in lengths else max(lengths) for lengths in axes)[::-1]


def _rest(x: View, indexed_axes: int) -> View:
    return x.restride(x.shape[indexed_axes:], x.strides[indexed_axes:])


def _select(
    rt: Runtime, indices: Sequence[View], lengths: Shape, strides: Shape, fault: View
) -> _Selection:
    """Fold all but the largest index array into a base, which so stays as small as it can."""
    selection, *others = sorted(
        map(_Selection, indices, itertools.count(), lengths, strides),
        key=lambda one: one.index.size,
    )
    for other in others:
        selection = replace(other, base=_locate(rt, selection, fault))
    return selection


def _locate(rt: Runtime, selection: _Selection, fault: View) -> View:
    offsets = rt.empty(selection.shape, int64)
    origin = offsets.restride((), ())
    _walk(rt, "locate", selection, origin, offsets, (offsets.buffer, fault.buffer))
    return offsets


def _find_last_rows(rt: Runtime, slots: View, places: int) -> tuple[View, View]:
    """Slots and their owners: a row is the last of its repeats if it owns its slot."""
    rows = slots.size
    if rows > 1 << 32:
        raise ValueError(f"cannot assign through {rows:,} indices at once: use 2**32 at most")
    entries = max(TABLE_ENTRIES, TABLE_ENTRIES_A_ROW * rows)
    if places > min(entries, rt.max_bytes // uint32.itemsize):
        flat = slots.restride((rows,), (1,))
        slots, places = sort.searchsorted(rt, sort.sort(rt, flat, 0, False), flat, "left"), rows
    owners = rt.empty((places,), uint32)
    for clearing in (1, 0):
        _launch(rt, "claim", rows, _ELEMENT_COST, slots.buffer, rows, owners.buffer, clearing)
    return slots, owners


def _walk(
    rt: Runtime,
    name: str,
    selection: _Selection,
    rest: View,
    plain: View,
    arguments: tuple[object, ...],
) -> None:
    """Launch one work-item per element of `plain`, which has the selection's axes, then `rest`."""
    rows = selection.shape
    index = selection.index.broadcast(rows)
    base = index if selection.base is None else selection.base.broadcast(rows)
    starts = (index.offset, base.offset, rest.offset, plain.offset, 0)
    strides = (
        index.strides + (0,) * rest.ndim,
        base.strides + (0,) * rest.ndim,
        (0,) * len(rows) + rest.strides,
        plain.strides,
        row_major_strides(rows) + (0,) * rest.ndim,
    )
    axes = merge_axes(reversed(make_axes(plain.shape, strides)))
    if len(axes) > MAX_AXES:  # loop here over the shortest
        axes.sort(key=lambda axis: axis[0], reverse=True)
    walked, outer = axes[:MAX_AXES], axes[MAX_AXES:]
    size = math.prod(length for length, _ in walked)
    padded = walked + [(1, (0,) * _OPERANDS)] * (MAX_AXES - len(walked))
    cost = _ELEMENT_COST + max(len(walked) - 1, 0) * _AXIS_COST
    for coordinates in itertools.product(*(range(length) for length, _ in outer)):
        moved = starts
        if outer:
            moved = tuple(starts + np.array(coordinates) @ [steps for _, steps in outer])
        walk = _WALK.pack(
            size,
            len(walked),
            *[length for length, _ in padded],
            *moved,
            *[step for _, steps in padded for step in steps],
            selection.axis,
            selection.length,
            selection.stride,
            selection.base is not None,
        )
        _launch(rt, name, size, cost, walk, index.buffer, base.buffer, *arguments)


def _launch(rt: Runtime, name: str, items: int, cost: float, *arguments: object) -> None:
    source = sources.load("items", "indexing", MAX_AXES=MAX_AXES)
    rt.kernel(name, source, _SIGNATURES[name]).cover(items, GROUP, *arguments, cost=cost)


def _new_fault(rt: Runtime, may_happen: bool) -> View:
    """Room for the Fault struct of indexing.cl."""
    return rt.zeros((3,), int64) if may_happen else rt.empty((3,), int64)


def _raise_any_fault(rt: Runtime, fault: View, lengths: Shape) -> None:
    happened, axis, index = rt.download(fault).tolist()
    if happened:
        raise IndexError(
            f"index {index} is out of bounds for axis {axis} with size {lengths[axis]}"
        )
