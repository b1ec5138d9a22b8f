"""Calls of NumPy's ufuncs, in the dtypes that NumPy would choose."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, dispatch, searching
from .._api.devices import CPU, Device
from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType, is_half, kind_of
from .._core.operations import OPS
from .derived_ufuncs import BY_REAL_PART_FIRST, DERIVED
from .halves import rounded
from .operands import (
    NUMBERS,
    as_mask,
    cast,
    destination,
    device_of,
    dtype_on,
    operand,
    require_cast,
    store,
)
from .registry import NEVER, OWN, POOLED_FROM, everywhere, require

# NumPy has the standard's names too, though a few are not ufuncs there.
OPERATIONS: dict[np.ufunc, str] = {
    getattr(np, name): name for name in OPS if isinstance(getattr(np, name, None), np.ufunc)
} | {np.rint: "round", np.fabs: "abs"}
ELEMENTWISE = (*OPERATIONS, *[ufunc for ufunc in DERIVED if ufunc not in OPERATIONS])


def _type_of(value: Any) -> DType | type:
    if type(value) in NUMBERS:
        return dtypes.bool_ if type(value) is bool else type(value)
    dtype: DType = value.dtype
    return dtype


@functools.cache
def _loop(
    ufunc: np.ufunc,
    given: tuple[DType | type, ...],
    dtype: str | None,
    casting: Any,
    device: Device,
) -> list[DType]:
    """The dtype of each operand and result. `dtype` is a name, since float64 equals None."""
    wanted = (None,) * ufunc.nin + (dtypes.named(dtype) if dtype else None,) * ufunc.nout
    return resolve(ufunc, given + (None,) * ufunc.nout, wanted, device, casting=casting)


def resolve(
    ufunc: np.ufunc, given: tuple[Any, ...], wanted: tuple[Any, ...], device: Device, **options: Any
) -> list[DType]:
    """As `ufunc.resolve_dtypes`, in the dtypes of the device. float16 stands in for bfloat16."""

    def stand_ins(entries: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple([dtypes.float16 if _is_half(each) else each for each in entries])

    loop = ufunc.resolve_dtypes(stand_ins(given), signature=stand_ins(wanted), **options)
    halves = [*filter(_is_half, wanted)] or [*filter(_is_half, given)]
    # float32 stands for the float16 that NumPy makes of small integers.
    half = dtypes.promoted(*halves) if halves else dtypes.float32
    for each in loop:
        require(dtypes.is_ours(each), f"arrayarm has no dtype {each}")
    return [half if is_half(x) else arguments.narrow(arguments.as_dtype(x), device) for x in loop]


def _is_half(entry: Any) -> bool:
    return isinstance(entry, np.dtype) and is_half(entry)


def compute(
    ufunc: np.ufunc,
    *inputs: Any,
    dtype: Any = None,
    casting: Any = "same_kind",
    device: Device | None = None,
) -> Any:
    """The result, or the pair of results, of an elementwise ufunc."""
    device = device or device_of(*inputs)
    values = [x if _is_number(x) else operand(x, device) for x in inputs]
    given = tuple(map(_type_of, values))
    name = OPERATIONS.get(ufunc)
    has_array = any(type(x) is Array for x in values)
    wanted = None if dtype is None else dtype_on(device, dtype).name
    if name is not None and wanted in (None, "bool") and _needs_no_loop(name, given):
        if not has_array:
            values[0] = operand(values[0], device)
        return dispatch.elementwise(name, *values)
    loop = _loop(ufunc, given, wanted, casting, device)
    if not has_array:
        values[0] = _as_array(device, values[0], loop[0])
    if name is not None and kind_of(loop[0]) in OPS[name].kinds:
        require(len(set(loop[: ufunc.nin])) == 1, "the operands have no common dtype")
        require(OPS[name].result_of(loop[0]) == loop[-1], f"no kernel gives {loop[-1]}")
        for x in values:
            require(np.dtype(_type_of(x)).kind != "c" or loop[0].kind == "c", "a lossy cast")
        if dtype is not None and loop[0].kind in "biu":  # a narrowing cast would need a compilation
            values = [cast(x, loop[0]) if type(x) is Array else x for x in values]
        return dispatch.elementwise_in(loop[0], name, *values)
    derived = BY_REAL_PART_FIRST if name is not None and loop[0].kind == "c" else DERIVED
    require(ufunc in derived, f"there is no kernel for {loop[0]}")
    require(derived is DERIVED or device is not CPU, "NumPy's loop is quicker")
    arrays = map(functools.partial(_as_array, device), values, loop)
    if not is_half(loop[0]) or ufunc is np.spacing:
        return derived[ufunc](*arrays)
    widened = [cast(x, dtypes.computed_as(x.dtype)) for x in arrays]
    return rounded(derived[ufunc](*widened), loop[0])


def _is_number(value: Any) -> bool:
    return type(value) in NUMBERS or (isinstance(value, np.generic) and dtypes.is_ours(value.dtype))


def _needs_no_loop(name: str, given: tuple[DType | type, ...]) -> bool:
    """Truth values, and comparisons of integers, are exact in the standard's functions."""
    is_comparison = OPS[name].result == "bool" and len(given) == 2
    return OPS[name].kinds == "b" or (
        is_comparison and all(np.dtype(t).kind in "biu" for t in given)
    )


def _as_array(device: Device, value: Any, dtype: DType) -> Array:
    if type(value) is Array:
        return cast(value, dtype)
    return operand(arguments.as_scalar(value, dtype), device)


def _write(result: Array, out: Any, mask: Array | None, casting: Any) -> Array:
    if out is None:  # what a mask leaves out may hold anything
        return result if mask is None else searching.where(mask, result, False)
    require_cast(result.dtype, out.dtype, casting)
    result = cast(result, out.dtype)
    return store(out, result if mask is None else searching.where(mask, result, out))


def _caller(ufunc: np.ufunc) -> Callable[..., Any]:
    count = ufunc.nin

    @remembered(count)
    def call(
        *args: Any,
        out: Any = None,
        where: Any = True,
        dtype: Any = None,
        casting: Any = "same_kind",
        order: Any = "K",
        subok: Any = True,
    ) -> Any:
        inputs, outs = args[:count], args[count:]
        require(len(inputs) == count and not (outs and out is not None), "the wrong operands")
        require(order in ("K", None) and out is not ..., "a choice of memory layout")
        if out is not None:
            outs = out if isinstance(out, tuple) else (out,)
            require(len(outs) == ufunc.nout, "out needs an entry for each result")
        require(len(outs) <= ufunc.nout, "too many outputs")
        targets = [x if x is None else destination(x) for x in outs]
        device = device_of(*inputs, *targets, where)
        if where is not True:  # a negative exponent that the mask leaves out is no error
            require(ufunc is not np.power or device is not CPU, "a masked power")
        results = compute(ufunc, *inputs, dtype=dtype, casting=casting, device=device)
        if not targets and where is True:
            return results
        mask = None if where is True else as_mask(where, device)
        if ufunc.nout == 1:
            return _write(results, targets[0] if targets else None, mask, casting)
        targets += [None] * (ufunc.nout - len(targets))
        return tuple(_write(*pair, mask, casting) for pair in zip(results, targets, strict=True))

    return call


# On the cpu, NumPy's own loops are quicker than the other derived ufuncs.
_CPU_FROM = {
    **dict.fromkeys((*OPERATIONS, np.deg2rad, np.radians, np.rad2deg, np.degrees), 0),
    **dict.fromkeys((np.divmod, np.fmod, np.heaviside), POOLED_FROM),
}
for _ufunc in ELEMENTWISE:
    everywhere((_ufunc, "__call__"), cpu_from=_CPU_FROM.get(_ufunc, NEVER))(_caller(_ufunc))


def caller_of(ufunc: np.ufunc) -> Callable[..., Array]:
    """As `compute`, but remembered."""
    return OWN[ufunc, "__call__"].function
