"""The way from an elementwise call to a backend: promotion, broadcasting and scalars."""

import functools
import operator as python_operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _fusion
from .._array import Array, new_array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.operations import OPS, Op
from .._core.protocol import Shape
from .._device import Device
from . import arguments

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
_OPERAND_TYPES = (Array, int, float, complex, np.number, np.bool_, np.ndarray, list, tuple)


def _result_dtype(op: Op, dtype: DType) -> DType:
    if op.result == "bool":
        return dtypes.bool_
    return dtypes.real_of(dtype) if op.result == "real" else dtype


# For each operation, the result of each dtype that needs no promotion and no look at the values.
_DIRECT = {
    name: {
        dtype: _result_dtype(op, dtype)
        for dtype in dtypes.ALL
        if dtype.kind in op.kinds and not (name == "pow" and dtype.kind == "i")
    }
    for name, op in OPS.items()
}


def is_operand(value: object) -> bool:
    """False for types such as Dask's and xarray's, whose own operators should take over."""
    return isinstance(value, _OPERAND_TYPES)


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
        if isinstance(kind, str) and _RANKS[kind] > _RANKS[dtype.kind]:
            if kind == "c" and dtype.kind == "f":
                dtype = dtypes.complex_of(dtype)
            else:
                dtype = {"i": dtypes.int64, "f": device._float, "c": device._complex}[kind]
    return dtype


@functools.cache
def _signature(op: Op, device: Device, types: tuple[DType | str, ...]) -> tuple[DType, DType]:
    """The dtype that an operation computes in, and that of its result."""
    dtype = common_dtype(device, types)
    if op.kinds == "b":
        dtype = dtypes.bool_
    elif dtype.kind in "biu" and "i" not in op.kinds:
        smallest = dtypes.float64 if op.name == "divide" else dtypes.float32
        dtype = arguments.promote(device, dtype, smallest)
    elif dtype.kind == "b" and "b" not in op.kinds and op.name not in _REFUSE_BOOL:
        dtype = dtypes.int8
    if dtype.kind not in op.kinds:
        taken = [name for name, kinds in dtypes.KINDS.items() if kinds in tuple(op.kinds)]
        raise TypeError(f"{op.name} takes {', '.join(taken)} dtypes, not {dtype}: use astype")
    return dtype, _result_dtype(op, dtype)


def gather_operands(
    values: Sequence[Any],
) -> tuple[list[Any], Device, Shape, tuple[DType | str, ...]]:
    """Operands as arrays and numbers, with their device, joint shape and types for promotion."""
    device = None
    for value in values:
        if type(value) is Array:
            device = value._device
            break
    operands, shapes = [], []
    types: list[DType | str] = []
    for value in values:
        if type(value) is Array or not isinstance(value, (int, float, complex, np.generic)):
            value = arguments.as_array(value, device)
            device = device or value._device
            if value._device is not device:
                arguments.require_same_device(device, value._device)
            shapes.append(value._data.shape)
            types.append(value._data.dtype)
        else:
            types.append(weak_kind(value) or arguments.as_dtype(value.dtype))  # type: ignore[union-attr]
        operands.append(value)
    if device is None:
        return gather_operands([arguments.as_array(values[0]), *values[1:]])
    return operands, device, arguments.broadcast_together(shapes), tuple(types)


def _with_scalars(operands: list[Any], dtype: DType) -> list[_fusion.Operand]:
    return [x if type(x) is Array else arguments.as_scalar(x, dtype) for x in operands]


def elementwise(name: str, *values: Any) -> Array:
    """The operation `name` of `OPS` on arrays and scalars."""
    op = OPS[name]
    x = values[0]
    if type(x) is Array and len(values) == 1:
        data, device = x._data, x._device
        result = _DIRECT[name].get(data.dtype)
        if result is not None and data.size < device._backend.fusion_threshold:
            computed = device._backend.apply(op, (data,), data.dtype, result, data.shape)
            return new_array(computed, device)
    operands, device, shape, types = gather_operands(values)
    dtype, result = _signature(op, device, types)
    if name in _COMPARISONS:
        if (exact := _compare_integers(name, operands, dtype)) is not None:
            return exact
    elif name == "pow":
        if type(operands[1]) in (int, float) and operands[1] == 2 and dtype.kind != "c":
            op, operands = OPS["square"], operands[:1]
        else:
            _require_whole_power(operands[1], dtype)
    arguments.require_room(shape, result, device)
    return _fusion.apply(device, op, _with_scalars(operands, dtype), dtype, result, shape)


def operator(name: str, left: Any, right: Any) -> Array:
    """A binary operator. Small arrays of one dtype and shape take the shortest way."""
    if type(left) is Array and type(right) is Array:
        first, second, device = left._data, right._data, left._device
        dtype, backend = first.dtype, device._backend
        if (
            second.dtype is dtype
            and second.shape == first.shape
            and right._device is device
            and 0 < first.size < backend.fusion_threshold
            and (result := _DIRECT[name].get(dtype)) is not None
        ):
            return new_array(backend.apply_pair(OPS[name], first, second, result), device)
    elif (quick := _with_number(name, left, right)) is not None:
        return quick
    elif not (is_operand(left) and is_operand(right)):
        return NotImplemented  # type: ignore[no-any-return]
    return elementwise(name, left, right)


def _with_number(name: str, left: Any, right: Any) -> Array | None:
    """The shortest way for a small floating array and a Python number, or None for others."""
    x, number = (left, right) if type(left) is Array else (right, left)
    if type(x) is not Array or type(number) not in (int, float) or name == "pow":
        return None
    data, backend = x._data, x._device._backend
    dtype = data.dtype
    result = _DIRECT[name].get(dtype)
    if result is None or dtype.kind != "f" or data.size >= backend.fusion_threshold:
        return None
    scalar = arguments.as_scalar(number, dtype)
    operands = (data, scalar) if x is left else (scalar, data)
    return new_array(backend.apply(OPS[name], operands, dtype, result, data.shape), x._device)


def in_place(name: str, x: Array, value: Any) -> Array:
    """An operator such as `+=`, which may change neither the shape nor the kind of `x`."""
    if not is_operand(value):
        return NotImplemented  # type: ignore[no-any-return]
    operands, device, shape, types = gather_operands((x, value))
    dtype, _ = _signature(OPS[name], device, types)
    require_fit_in_place(x, shape, dtype)
    if name == "pow":
        _require_whole_power(operands[1], dtype)
    _fusion.update(x, OPS[name], _with_scalars(operands, dtype)[1], dtype)
    return x


def require_fit_in_place(x: Array, shape: Shape, dtype: DType) -> None:
    if shape != x.shape:
        raise ValueError(f"a result of shape {shape} cannot be stored in place in {x.shape}")
    if dtype != x.dtype and not np.can_cast(dtype, x.dtype, "same_kind"):
        raise TypeError(f"a {dtype} result cannot be stored in place in {x.dtype}: use x = x op y")


def where(condition: Any, x1: Any, x2: Any) -> Array:
    operands, device, shape, types = gather_operands((condition, x1, x2))
    dtype = common_dtype(device, types[1:])
    mask = arguments.cast(arguments.as_array(operands[0], device), dtypes.bool_)
    arguments.require_room(shape, dtype, device)
    choices = _with_scalars(operands[1:], dtype)
    return _fusion.apply(device, OPS["where"], (mask, *choices), dtype, dtype, shape)


def _require_whole_power(exponent: Any, dtype: DType) -> None:
    if dtype.kind != "i" or (type(exponent) is Array and exponent.dtype.kind != "i"):
        return
    negative = exponent < 0
    if type(negative) is Array:
        axes = arguments.ALL_AXES[negative.ndim]
        found = _fusion.reduce("any", negative, axes, dtypes.bool_, 0.0)
        negative = new_array(found, negative._device)
    if negative:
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
        left, right = arguments.as_arrays(*operands)
        is_left_signed = left.dtype.kind == "i"
        outcome = _COMPARISONS[name](*((-1, 0) if is_left_signed else (0, -1)))
        unsigned = [arguments.cast(x, dtypes.uint64) for x in (left, right)]
        return where((left if is_left_signed else right) < 0, outcome, elementwise(name, *unsigned))
    return None
