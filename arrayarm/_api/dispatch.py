"""The rules of an elementwise call: promotion, broadcasting and scalars."""

import functools
import operator as python_operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType, kind_of
from .._core.operations import OPS, Op
from .._core.protocol import Shape
from . import arguments, primitives
from .devices import Device
from .interchange import as_array, as_arrays

# Python's scalars adapt to an array's precision. NumPy's float64 and complex128 are among them.
_WEAK_KINDS: dict[type, str] = {
    bool: "b",
    int: "i",
    float: "f",
    complex: "c",
    np.float64: "f",
    np.complex128: "c",
}
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_REFUSE_BOOL = ("negative", "positive", "sign", "subtract")
_COMPARISONS = {
    "equal": python_operator.eq,
    "not_equal": python_operator.ne,
    "less": python_operator.lt,
    "less_equal": python_operator.le,
    "greater": python_operator.gt,
    "greater_equal": python_operator.ge,
}


def weak_kind(value: object) -> str | None:
    """The kind letter of a Python scalar, and None for anything else."""
    kind = _WEAK_KINDS.get(type(value))
    if kind is None and isinstance(value, int | float | complex):
        return "i" if isinstance(value, int) else "f" if isinstance(value, float) else "c"
    return kind


@functools.cache
def common_dtype(device: Device, types: tuple[DType | str, ...]) -> DType:
    """The promotion of dtypes and of Python scalars, which stand here as their kind letters."""
    strong = [entry for entry in types if not isinstance(entry, str)]
    dtype = arguments.promote(device, *strong) if strong else dtypes.bool_
    for kind in types:
        if isinstance(kind, str) and _RANKS[kind] > _RANKS[kind_of(dtype)]:
            if kind == "c" and kind_of(dtype) == "f":
                dtype = dtypes.complex_of(dtype)
            else:
                dtype = {"i": dtypes.int64, "f": device._float, "c": device._complex}[kind]
    return dtype


@functools.cache
def _compute_dtype(op: Op, device: Device, types: tuple[DType | str, ...]) -> DType:
    """The dtype that an operation computes in."""
    dtype = common_dtype(device, types)
    if op.kinds == "b":
        dtype = dtypes.bool_
    elif dtype.kind in "biu" and "i" not in op.kinds:
        smallest = dtypes.float64 if op.name == "divide" else dtypes.float32
        dtype = arguments.promote(device, dtype, smallest)
    elif dtype.kind == "b" and "b" not in op.kinds and op.name not in _REFUSE_BOOL:
        dtype = dtypes.int8
    if kind_of(dtype) not in op.kinds:
        taken = [name for name, kinds in dtypes.KINDS.items() if kinds in tuple(op.kinds)]
        raise TypeError(f"{op.name} takes {', '.join(taken)} dtypes, not {dtype}: use astype")
    return dtype


def gather_operands(
    values: Sequence[Any],
) -> tuple[list[Any], Device, Shape, tuple[DType | str, ...]]:
    """Operands as arrays and numbers, with their device, joint shape and types for promotion."""
    device = None
    for value in values:
        if type(value) is Array:
            device = value.device
            break
    operands, shapes = [], []
    types: list[DType | str] = []
    for value in values:
        if type(value) is Array or not isinstance(value, (int, float, complex, np.generic)):
            value = as_array(value, device)
            device = device or value.device
            if value.device is not device:
                arguments.require_same_device(device, value.device)
            shapes.append(value.shape)
            types.append(value.dtype)
        else:
            types.append(weak_kind(value) or arguments.as_dtype(value.dtype))  # type: ignore[union-attr]
        operands.append(value)
    if device is None:
        return gather_operands([as_array(values[0]), *values[1:]])
    return operands, device, arguments.broadcast_together(shapes), tuple(types)


def _prepared(operands: list[Any], dtype: DType) -> list[primitives.Operand]:
    """Numbers as `dtype`. The primitive casts arrays, except to bool and to the 16-bit floats."""
    values = [x if type(x) is Array else arguments.as_scalar(x, dtype) for x in operands]
    if dtype.kind == "b" or dtypes.is_half(dtype):
        return [arguments.cast(x, dtype) if isinstance(x, Array) else x for x in values]
    return values


def elementwise(name: str, *values: Any) -> Array:
    """The operation `name` of `OPS` on arrays and scalars."""
    operands, device, shape, types = gather_operands(values)
    dtype = _compute_dtype(OPS[name], device, types)
    if name in _COMPARISONS and (exact := _compare_integers(name, operands, dtype)) is not None:
        return exact
    return _apply(name, operands, device, shape, dtype)


def elementwise_in(dtype: DType, name: str, *values: Any) -> Array:
    """As `elementwise`, with the operands cast to `dtype` and not promoted."""
    operands, device, shape, _ = gather_operands(values)
    return _apply(name, operands, device, shape, dtype)


def _apply(name: str, operands: list[Any], device: Device, shape: Shape, dtype: DType) -> Array:
    if name == "nextafter" and dtypes.is_half(dtype):
        first, second = (as_array(x, device) for x in _prepared(operands, dtype))
        return _next_half(first, second)
    check = _exponent_check(name, operands, dtype)
    return primitives.apply(device, OPS[name], _prepared(operands, dtype), dtype, shape, check)


def _next_half(x: Array, toward: Array) -> Array:
    """A step in float32 would round back, so this one counts in the bits of the magnitude."""
    is_zero = x == 0
    magnitude = primitives.reinterpret(x, dtypes.int16) & 0x7FFF
    magnitude = where(is_zero | ((toward > x) == (x > 0)), magnitude + 1, magnitude - 1)
    size = primitives.reinterpret(magnitude, x.dtype)
    stepped = elementwise("copysign", size, where(is_zero, toward, x))
    return where((x < toward) | (x > toward), stepped, where(x != x, x, toward))


def in_place(name: str, x: Array, value: Any) -> Array:
    """An operator such as `+=`, which may change neither the shape nor the kind of `x`."""
    operands, device, shape, types = gather_operands((x, value))
    dtype = _compute_dtype(OPS[name], device, types)
    require_fit_in_place(x, shape, dtype)
    check = _exponent_check(name, operands, dtype)
    return primitives.update(x, OPS[name], _prepared(operands, dtype)[1], dtype, check)


def require_fit_in_place(x: Array, shape: Shape, dtype: DType) -> None:
    if shape != x.shape:
        raise ValueError(f"a result of shape {shape} cannot be stored in place in {x.shape}")
    if dtype != x.dtype and not dtypes.can_cast(dtype, x.dtype, "same_kind"):
        raise TypeError(f"a {dtype} result cannot be stored in place in {x.dtype}: use x = x op y")


def where(condition: Any, x1: Any, x2: Any) -> Array:
    operands, device, shape, types = gather_operands((condition, x1, x2))
    dtype = common_dtype(device, types[1:])
    mask = arguments.cast(as_array(operands[0], device), dtypes.bool_)
    return primitives.apply(
        device, OPS["where"], (mask, *_prepared(operands[1:], dtype)), dtype, shape
    )


def _exponent_check(name: str, operands: list[Any], dtype: DType) -> Callable[[Any], None] | None:
    """For a power of signed integers, the check that its primitive makes of an array exponent."""
    if name != "pow" or dtype.kind != "i":
        return None
    if type(operands[1]) is not Array:
        _require_whole_power(operands[1])
    return _require_whole_power


def _require_whole_power(exponent: Any) -> None:
    if type(exponent) is Array:
        if exponent.dtype.kind != "i" or not exponent.size:
            return
        axes, dtype = arguments.ALL_AXES[exponent.ndim], exponent.dtype
        exponent = int(primitives.reduce("min", exponent, dtype, axes, False, dtype, 0.0))
    if exponent < 0:
        raise ValueError("an integer cannot be raised to a negative power: cast it to a float")


def _compare_integers(name: str, operands: list[Any], dtype: DType) -> Array | None:
    """The exact comparison of integers that no one dtype holds; None where `dtype` does."""
    if dtype.kind in "iu":
        for position, value in enumerate(operands):
            if type(value) is int and not 0 <= value < 128:
                limits = np.iinfo(dtype)
                if not limits.min <= value <= limits.max:
                    x = operands[1 - position]
                    outcome = _COMPARISONS[name](*((0, value) if position else (value, 0)))
                    return elementwise("equal" if outcome else "not_equal", x, x)
    elif {getattr(x, "dtype", dtype).kind for x in operands} == {"i", "u"}:
        left, right = as_arrays(*operands)
        is_left_signed = left.dtype.kind == "i"
        outcome = _COMPARISONS[name](*((-1, 0) if is_left_signed else (0, -1)))
        unsigned = [arguments.cast(x, dtypes.uint64) for x in (left, right)]
        return where((left if is_left_signed else right) < 0, outcome, elementwise(name, *unsigned))
    return None
