"""The core's primitives as typed calls. Only this module and `devices` touch a backend.

Arguments have been checked. A `remembered` function that ends in one of these, on its own operands,
runs no Python the next time.
"""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from .._core import along, errors, layout, structure
from .._core.array import Array
from .._core.dispatch import Bound, Chain, Primitive
from .._core.draws import Sampler
from .._core.dtypes import DType, bool_, computed_as, float32, int64, is_half, uint64
from .._core.elementwise import Assign, Convert, Elementwise, Update
from .._core.fusion import prepare_write
from .._core.operations import DRAWS, OPS, ROW_REDUCTIONS, SCALE_BITS, Op
from .._core.protocol import Axes, HostArray, Norm, Reduction, Shape, Side
from .._core.view import View, view_over
from .._neon.backend import CpuBackend
from .devices import CPU, Device

Operand: TypeAlias = Array | np.generic

_assign = Assign()


# Memory


def require_room(shape: Shape, dtype: DType, device: Device) -> None:
    errors.require_room(shape, dtype, device._backend)


def full(shape: Shape | Array, dtype: DType, device: Device, *value: np.generic) -> Array:
    """A new array with a shape, or that of an array. Without a value it is not initialised."""
    require_room(shape.shape if isinstance(shape, Array) else shape, dtype, device)
    return structure.Full(device._backend, dtype, isinstance(shape, Array))(shape, *value)


def progression(length: int, device: Device, *stages: Primitive) -> Array:
    """0, 1, 2 and so on as int64, put through each of the stages."""
    require_room((length,), int64, device)
    return Chain(structure.Iota(device._backend, length), *stages)()


def from_numbers(numbers: object, dtypes: Sequence[DType]) -> Array | None:
    """A cpu array, if these are Python's own numbers and fit the dtype for their kind."""
    return structure.FromNumbers(CPU._backend, dtypes).attempt(numbers)


def borrow(host: HostArray, dtype: DType) -> Array | None:
    """A cpu array over the memory of `host`, if that has the dtype and can be read as it lies."""
    return structure.Borrow(CPU._backend, dtype).attempt(host)


def move(x: Array, device: Device) -> Array:
    """A copy on another device."""
    return device._backend.from_host(to_host(x)).on(device._backend)


def to_host(x: Array) -> HostArray:
    """The values of `x`, to read at once: on the cpu this is its own memory."""
    return x._backend.to_host(view_over(x))


# Elementwise


@functools.cache
def _elementwise(
    device: Device, op: Op, dtype: DType, check_exponent: Callable[[Array], None] | None
) -> Elementwise | None:
    backend = device._backend
    needed = (op, OPS["square"]) if op.name == "pow" else (op,)  # as the core makes x**2
    if not all(backend.prepare(each, computed_as(dtype)) for each in needed):
        return None
    return Elementwise(backend, op, dtype, op.result_of(dtype), check_exponent)


def apply(
    device: Device,
    op: Op,
    operands: Sequence[Operand],
    dtype: DType,
    shape: Shape,
    check_exponent: Callable[[Array], None] | None = None,
) -> Array:
    """An operation on operands that are cast to `dtype` and broadcast to `shape`."""
    if primitive := _elementwise(device, op, dtype, check_exponent):
        return primitive(*operands)
    if is_half(dtype):
        singles = [x if isinstance(x, Array) else float32.type(x) for x in operands]
        return convert(apply(device, op, singles, float32, shape), dtype)
    result = full(shape, op.result_of(dtype), device)
    arrays = [x if isinstance(x, Array) else full((), dtype, device, x) for x in operands]
    views = [view_over(x if x.dtype == dtype else convert(x, dtype)) for x in arrays]
    device._backend.apply_alone(op, views, view_over(result))
    return result


def update(
    x: Array,
    op: Op,
    operand: Operand,
    dtype: DType,
    check_exponent: Callable[[Array], None] | None = None,
) -> Array:
    """`x = op(x, operand)` in place, computed in `dtype`."""
    if primitive := _elementwise(x.device, op, dtype, check_exponent):
        return Update(primitive)(x, operand)
    return assign(x, apply(x.device, op, (x, operand), dtype, x.shape))


def rounded_quotient(x: Array, divisors: Array) -> Array:
    """16-bit floats over float32 values, which are not rounded first."""
    x._backend.prepare(OPS["divide"], float32)
    return Elementwise(x._backend, OPS["divide"], float32, x.dtype)(x, divisors)


def with_number(device: Device, name: str, number: np.generic) -> Primitive:
    """A stage for `progression`: an arithmetic operation in the dtype of its second operand."""
    primitive = _elementwise(device, OPS[name], number.dtype, None)
    assert primitive is not None
    return Bound(primitive, number)


def convert(x: Array, dtype: DType) -> Array:
    """The values of `x` as `dtype`. If that is its own, a row-major copy."""
    return Convert(dtype)(x)


def copy(x: Array) -> Array:
    return convert(x, x.dtype)


def reinterpret(x: Array, dtype: DType) -> Array:
    """A view of the same bits as another dtype of the same size."""
    view = layout.reinterpret(x, dtype)
    assert view is not None
    return view


def assign(target: Array, value: Operand) -> Array:
    return _assign(target, value)


# Random values


def sampler(
    device: Device, name: str, dtype: DType, as_shape: Callable[[object], Shape]
) -> Sampler:
    return Sampler(device._backend, DRAWS[name], dtype, as_shape)


def bit_scaler(device: Device) -> Primitive:
    primitive = _elementwise(device, SCALE_BITS, uint64, None)
    assert primitive is not None
    return primitive


# Along axes


def _rounding_to(dtype: DType, primitive: Primitive) -> Primitive:
    """A primitive that gives `computed_as(dtype)`, made to give `dtype`."""
    return Chain(primitive, Convert(dtype)) if is_half(dtype) else primitive


def reduce(
    kind: Reduction,
    x: Array,
    source: DType,
    axes: Axes,
    keepdims: bool,
    dtype: DType,
    number: float,
) -> Array:
    """A reduction of `x` as `source`, which is not empty. `number` is a correction or an order."""
    backend = x._backend
    terms, stored = source, dtype
    source, dtype = computed_as(source), computed_as(dtype)
    method = backend.prepare_reduction(kind, source, axes, dtype, number)
    if method is None:
        result = along.Allocating(backend.reduce_alone, source, kind, axes, dtype, number)(x)
        key = tuple([None if axis in axes else slice(None) for axis in range(x.ndim)])
        return structure.Index(key)(result) if keepdims else result
    step = f"row_{kind}"
    is_along_rows = axes == (x.ndim - 1,) and source == dtype and dtype.kind == "f"
    is_step = is_along_rows and step in ROW_REDUCTIONS and (kind != "norm" or number == 2)
    fused = (step if is_step else None, number if kind in ("var", "std") else 0)
    primitive = _rounding_to(
        stored, along.Reduce(backend, method, axes, dtype, bool(keepdims), *fused)
    )
    is_read_as_it_is = terms in (x.dtype, computed_as(x.dtype))
    return primitive(x) if is_read_as_it_is else Chain(Convert(terms), primitive)(x)


def normalize(x: Array, axes: Axes, order: float, eps: float) -> Array:
    return along.Allocating(x._backend.normalize, x.dtype, axes, order, eps)(x)


def scan(x: Array, multiply: bool, axis: int, dtype: DType) -> Array:
    wide = computed_as(dtype)
    return _rounding_to(dtype, along.Kernel(x._backend.scan, wide, wide, multiply, axis))(x)


def sort(x: Array, axis: int, descending: bool) -> Array:
    wide = computed_as(x.dtype)
    return _rounding_to(x.dtype, along.Kernel(x._backend.sort, wide, wide, axis, descending))(x)


def argsort(x: Array, axis: int, descending: bool) -> Array:
    return along.Kernel(x._backend.argsort, computed_as(x.dtype), int64, axis, descending)(x)


def searchsorted(haystack: Array, needles: Array, side: Side) -> Array:
    method = haystack._backend.searchsorted
    return along.Kernel(method, computed_as(haystack.dtype), int64, side)(haystack, needles)


def repeat_positions(counts: Array, ends: Array, total: int) -> Array:
    positions = full((total,), int64, counts.device)
    if total:
        counts._backend.repeat_positions(*map(view_over, (counts, ends, positions)))
    return positions


def count_bins(x: Array, bins: int, edges: Array | None, weights: Array | None) -> Array:
    """On the cpu: counts of integers by themselves, or of values by `bins + 1` float edges.

    With float64 weights, of the same shape, their totals.
    """
    backend = x._backend
    assert isinstance(backend, CpuBackend)
    require_room((bins,), int64, CPU)
    views = [None if each is None else view_over(each) for each in (edges, weights)]
    dtype = int64 if edges is None else edges.dtype
    return along.Allocating(backend.count_bins, dtype, bins, *views)(x)


def total_bins(x: Array, length: int, weights: Array | None) -> Array | None:
    view = None if weights is None else view_over(weights)
    return along.Allocating(x._backend.total_bins, int64, length, view).attempt(x)


def isin(elements: Array, members: Array, invert: bool) -> Array | None:
    dtype = computed_as(elements.dtype)
    return along.Allocating(elements._backend.isin, dtype, invert).attempt(elements, members)


# Indexing


def nonzero(x: Array) -> tuple[Array, ...] | None:
    return along.Allocating(x._backend.nonzero, bool_).attempt(x)


def gather(x: Array, indices: Sequence[Array], in_range: bool) -> Array:
    return along.Allocating(x._backend.gather, x.dtype, [*map(view_over, indices)], in_range)(x)


def scatter(target: Array, indices: Sequence[Array], values: Array, unique: bool) -> None:
    views, source = [*map(view_over, indices)], view_over(values)
    prepare_write(target)
    target._backend.scatter(view_over(target), views, source, unique)


# Transforms and factorisations


def fft(x: Array, axis: int, inverse: bool, scale: float) -> Array:
    return along.Allocating(x._backend.fft, x.dtype, axis, inverse, scale)(x)


def rfft(x: Array, axis: int, norm: Norm) -> Array:
    return along.Allocating(x._backend.rfft, x.dtype, axis, norm)(x)


def irfft(x: Array, length: int, axis: int, norm: Norm) -> Array:
    return along.Allocating(x._backend.irfft, x.dtype, length, axis, norm)(x)


def cholesky(x: Array) -> Array:
    return along.OnSquares(x._backend.cholesky, x.dtype)(x)


def solve(a: Array, b: Array, dtype: DType) -> Array:
    return along.OnSquares(a._backend.solve, dtype)(a, b)


def det(x: Array) -> Array:
    return along.OnSquares(x._backend.det, x.dtype)(x)


def svdvals(x: Array) -> Array:
    return along.Allocating(x._backend.svdvals, x.dtype)(x)


def _factors(
    method: Callable[..., tuple[View | None, ...]], x: Array, *options: bool
) -> tuple[Array, ...]:
    factors = along.Allocating(method, x.dtype, *options)(x)
    return tuple([factor for factor in factors if factor is not None])


def slogdet(x: Array) -> tuple[Array, ...]:
    return _factors(x._backend.slogdet, x)


def qr(x: Array, complete: bool) -> tuple[Array, ...]:
    return _factors(x._backend.qr, x, complete)


def eigh(x: Array, vectors: bool) -> tuple[Array, ...]:
    return _factors(x._backend.eigh, x, vectors)


def svd(x: Array, full_matrices: bool) -> tuple[Array, ...]:
    return _factors(x._backend.svd, x, full_matrices)


def eig(x: Array, vectors: bool) -> tuple[Array, ...]:
    return _factors(x._backend.eig, x, vectors)
