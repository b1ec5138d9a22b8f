"""Manipulation functions. Those that can return a view do."""

import math
from collections.abc import Sequence

from .._core import dtypes, views
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.errors import require_addressable
from .._core.joining import Join, Roll
from .._core.protocol import Shape
from .._core.structure import Index, Permute, Reshape
from . import arguments, interchange, primitives
from .arguments import as_axes, as_axis, as_integers, as_ordered_axes
from .interchange import as_array, as_arrays

_WHOLE = slice(None)


def along(axis: int, entry: int | slice) -> tuple[int | slice, ...]:
    """The key that applies `entry` to one axis."""
    return (*(_WHOLE,) * axis, entry)


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that these broadcast to."""
    return arguments.broadcast_together([arguments.as_shape(shape) for shape in shapes])


def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Array:
    """A read-only view of `x` repeated to fill `shape`."""
    x, shape = as_array(x), arguments.as_shape(shape)
    arguments.require_broadcastable(x.shape, shape)
    require_addressable(shape, x.dtype)
    return views.broadcast(x, shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """The arrays broadcast to one shape. Those that had to grow are read-only views."""
    operands = as_arrays(*arrays)
    shape = arguments.broadcast_together([x.shape for x in operands])
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in operands)


def _resolve_shape(requested: Shape, size: int) -> Shape:
    if min(requested, default=0) < -1 or requested.count(-1) > 1:
        raise ValueError(f"a new shape has at most one negative length, -1, but got {requested}")
    arguments.require_dimensions(len(requested))
    known = abs(math.prod(requested))
    if -1 in requested and known and size % known == 0:
        return tuple([size // known if length == -1 else length for length in requested])
    if -1 in requested or known != size:
        raise ValueError(f"{size} elements cannot take the shape {requested}")
    return requested


@remembered(2, sequences_to=Reshape)
def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The elements of `x`, in row-major order, in a new shape. One length may be -1."""
    x = as_array(x)
    requested = as_integers("shape", shape)
    shape = _resolve_shape(requested, x.size)
    if 0 in shape:
        require_addressable(shape, x.dtype)
    if (result := Reshape(copy).attempt(x, requested)) is None:
        raise ValueError(f"this layout needs a copy to take shape {shape}: drop copy=False")
    return result


def flatten(x: Array) -> Array:
    return x if x.ndim == 1 else reshape(x, (x.size,))


@remembered(1)
def permute_dims(x: Array, /, axes: tuple[int, ...]) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `x`."""
    x = as_array(x)
    order = as_ordered_axes(axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {axes} must name each axis of shape {x.shape} once")
    return Permute(order)(x)


@remembered(1)
def moveaxis(
    x: Array, source: int | tuple[int, ...], destination: int | tuple[int, ...], /
) -> Array:
    """A view with some axes moved to new positions, and the rest in their order."""
    x = as_array(x)
    origins, places = as_ordered_axes(source, x.ndim), as_ordered_axes(destination, x.ndim)
    if len(origins) != len(places):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    order = [axis for axis in range(x.ndim) if axis not in origins]
    for place, origin in sorted(zip(places, origins, strict=True)):
        order.insert(place, origin)
    return Permute(tuple(order))(x)


@remembered(1)
def expand_dims(x: Array, /, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with new axes of length 1 at the given positions of the result."""
    x = as_array(x)
    ndim = x.ndim + len(as_integers("axis", axis))
    arguments.require_dimensions(ndim)
    added = as_ordered_axes(axis, ndim)
    key = tuple([None if position in added else _WHOLE for position in range(ndim)])
    return Index(key)(x)


@remembered(1)
def squeeze(x: Array, /, axis: int | tuple[int, ...]) -> Array:
    """A view without the given axes, which must have length 1."""
    x = as_array(x)
    dropped = as_ordered_axes(axis, x.ndim)
    if any(x.shape[position] != 1 for position in dropped):
        raise ValueError(f"axis {axis} of shape {x.shape} does not have length 1")
    key = tuple([0 if position in dropped else _WHOLE for position in range(x.ndim)])
    return Index(key, dropped)(x)


@remembered(1)
def flip(x: Array, /, *, axis: int | tuple[int, ...] | None = None) -> Array:
    """A view with the given axes, or all of them, reversed."""
    x = as_array(x)
    axes = as_axes(axis, x.ndim)
    key = tuple([slice(None, None, -1) if n in axes else _WHOLE for n in range(x.ndim)])
    return Index(key)(x)


@remembered(1, sequences_to=Join)
def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Arrays joined along an existing axis, or flattened and joined if it is None."""
    parts = interchange.promoted(as_arrays(*arrays))
    if axis is None:
        return Join(None, False)(parts)
    first = parts[0]
    position = as_axis(axis, first.ndim)
    off_axis = first.shape[:position], first.shape[position + 1 :]
    for x in parts:
        if x.ndim != first.ndim or (x.shape[:position], x.shape[position + 1 :]) != off_axis:
            raise ValueError(f"shapes {first.shape} and {x.shape} differ off axis {position}")
    return Join(arguments.as_integer("axis", axis), False)(parts)


@remembered(1, sequences_to=Join)
def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Arrays of one shape joined along a new axis."""
    return interchange.stack(as_arrays(*arrays), axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Views of each slice of `x` along an axis."""
    x = as_array(x)
    axis = as_axis(axis, x.ndim)
    return tuple(views.index(x, along(axis, n)) for n in range(x.shape[axis]))


def _spread(x: Array, shape: Shape, final: Shape) -> Array:
    """A copy of `x` broadcast to `shape`, and then reshaped."""
    result = primitives.full(final, x.dtype, x.device)
    if result.size:
        primitives.assign(reshape(result, shape), x)
    return result


def tile(x: Array, repetitions: tuple[int, ...], /) -> Array:
    """`x` laid end to end the given number of times along each axis."""
    x, counts = as_array(x), arguments.as_shape(repetitions)
    ndim = max(x.ndim, len(counts))
    lengths, counts = ((1,) * (ndim - len(shape)) + shape for shape in (x.shape, counts))
    pairs = list(zip(counts, lengths, strict=True))
    final = tuple(count * length for count, length in pairs)
    # Each axis becomes two. Those of length 1 are left out, to stay within the limit on axes.
    axes = [axis for count, n in pairs for axis in ((1, count), (n, n)) if axis != (1, 1)]
    return _spread(reshape(x, tuple(n for n, _ in axes)), tuple(n for _, n in axes), final)


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Each element along an axis, or of the flattened array, repeated the given times."""
    x = as_array(x)
    if axis is None:
        x, axis = flatten(x), 0
    axis = as_axis(axis, x.ndim)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if getattr(repeats, "ndim", 0) or isinstance(repeats, list | tuple):
        return x[(*(_WHOLE,) * axis, _repeated_positions(as_arrays(x, repeats)[1], length))]
    count = arguments.as_integer("repeats", repeats)
    if count < 0:
        raise ValueError(f"repeats cannot be negative, but got {count}")
    source = expand_dims(x, axis + 1)
    return _spread(source, (*before, length, count, *after), (*before, length * count, *after))


def _repeated_positions(counts: Array, length: int) -> Array:
    if counts.dtype.kind not in "iu":
        raise TypeError(f"repeats must be integers, not {counts.dtype}")
    counts = broadcast_to(arguments.cast(counts, dtypes.int64), (length,))
    if length == 0:
        return counts
    ends = primitives.scan(counts, False, 0, dtypes.int64)
    is_wrong = (counts < 0) | (ends < 0)
    if primitives.reduce("any", is_wrong, dtypes.bool_, (0,), False, dtypes.bool_, 0.0):
        raise ValueError("repeats cannot be negative, and their sum must fit in int64")
    return primitives.repeat_positions(counts, ends, int(ends[-1]))


@remembered(2, sequences_to=Roll)
def roll(
    x: Array, /, shift: int | tuple[int, ...], *, axis: int | tuple[int, ...] | None = None
) -> Array:
    """`x` shifted along axes, or as if flat, with what leaves one end entering at the other."""
    x, shifts = as_array(x), as_integers("shift", shift)
    if axis is None:
        return Roll(None)(x, sum(shifts) % (x.size or 1))
    axes = tuple([as_axis(position, x.ndim) for position in as_integers("axis", axis)])
    if len(shifts) == 1:
        shifts *= len(axes)
    if len(shifts) != len(axes):
        raise ValueError(f"shift {shift} and axis {axis} differ in length")
    turns = [distance % (x.shape[at] or 1) for distance, at in zip(shifts, axes, strict=True)]
    return Roll(axes)(x, turns)
