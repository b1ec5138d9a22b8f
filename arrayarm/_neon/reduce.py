"""Reductions and normalisation on the cpu."""

import functools
import math
import time
from collections.abc import Callable

import numpy as np

from .._core import events
from .._core.dtypes import DType, bool_, float64, int64, real_of
from .._core.protocol import Axes, HostArray, Program, Reduction, Shape, Step
from .._core.quiet import quiet
from . import memory
from .elementwise import check, evaluate, fill, record_kernel
from .library import address, ffi, load
from .plan import CACHED_PLANS
from .reduce_plan import Method, Reducing, plan_reduction
from .steps import pack_constants, with_casts
from .tiling import Layout

# A contiguous array of up to this many elements is reduced to one without a plan or the pool.
FLAT_UP_TO = 1 << 17
# Up to this many elements, one of NumPy's ufuncs has finished before a plan could be made.
NUMPY_UP_TO = 1 << 10

_UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "all": np.logical_and,
    "any": np.logical_or,
}
_FLOAT_METHODS = {"sum": "SUM", "mean": "MEAN", "var": "VARIANCE", "std": "DEVIATION"}
_OF_NOTHING = {"sum": 0, "prod": 1, "all": True, "any": False}


def _norm_method(source: DType, order: float) -> tuple[Method, tuple[DType, ...]]:
    if order == 0:
        return Method("INTEGER_SUM", int64, int64, source), (bool_, int64)
    if math.isinf(order):
        return Method("EXTREME", source, source, source, order < 0, by_magnitude=True), (source,)
    if order in (1, 2):
        return Method(f"NORM_{order:.0f}", source, float64, source), (source,)
    return Method("NORM_P", float64, float64, source, parameter=order), (float64,)


@functools.lru_cache(512)
def _method(
    kind: Reduction, source: DType, result: DType, parameter: float
) -> tuple[Method, tuple[DType, ...]]:
    """The kernel for real elements of `source`, and the dtypes to cast them through for it."""
    if kind == "norm":
        return _norm_method(source, parameter)
    if kind in ("min", "max"):
        return Method("EXTREME", source, source, result, kind == "min"), (source,)
    if kind in ("argmin", "argmax"):
        return Method("EXTREME_POSITION", source, int64, result, kind == "argmin"), (source,)
    if kind in ("all", "any"):
        return Method("EXTREME", bool_, bool_, result, kind == "all"), (bool_,)
    if kind in ("var", "std"):
        return Method(_FLOAT_METHODS[kind], source, float64, result, parameter=parameter), (source,)
    if result.kind == "f":
        if kind == "prod":
            return Method("FLOAT_PRODUCT", float64, float64, result), (result, float64)
        return Method(_FLOAT_METHODS[kind], result, float64, result), (result,)
    if result == bool_:
        return Method("EXTREME", bool_, bool_, result, kind == "prod"), (bool_,)
    # Integers wrap, so a sum in 64 bits has the low bits of one in any narrower dtype.
    wide = result if result.itemsize == 8 else int64
    name = "INTEGER_SUM" if kind == "sum" else "INTEGER_PRODUCT"
    return Method(name, wide, wide, result), (result, wide)


@functools.lru_cache(512)
def _flat_kernel(
    kind: Reduction, source: DType, result: DType, parameter: float
) -> Callable[[int, int, int], None] | None:
    """`aa_reduce_flat` with its first argument, if the elements can be taken as they are."""
    if "c" in (source.kind, result.kind):
        return None
    method, casts = _method(kind, source, result, parameter)
    if any(dtype != source for dtype in casts):
        return None
    reduction = ffi.new("struct aa_reduction *", method.fields())
    return functools.partial(load().lib.aa_reduce_flat, reduction)


def _reading(x: HostArray) -> Program[HostArray]:
    return Program((Step("input", x.dtype, (0,)),), (x,), (), x.shape)


def _as_pairs(x: HostArray) -> HostArray:
    """A complex array as reals, with the two components along a new last axis."""
    return x[..., None].view(real_of(x.dtype))


def _magnitudes(x: HostArray) -> Program[HostArray]:
    real = real_of(x.dtype)
    steps = (Step("input", real, (0,)), Step("input", real, (1,)), Step("hypot", real, (0, 1)))
    return Program(steps, (x.real, x.imag), (), x.shape)


def _reduce_real(
    kind: Reduction, program: Program[HostArray], axes: Axes, dtype: DType, parameter: float
) -> HostArray:
    steps, inputs, constants, shape = program
    method, casts = _method(kind, steps[-1].dtype, dtype, parameter)
    layouts = tuple([(x.shape, x.strides) for x in inputs])
    plan, result = plan_reduction(method, with_casts(steps, *casts), shape, layouts, axes)
    out = result.allocate(dtype)
    addresses = [address(x) for x in inputs]
    check(load().lib.aa_reduce(plan, addresses, pack_constants(constants), address(out)))
    return out


@functools.lru_cache(CACHED_PLANS)
def _plan_for_array(
    kind: Reduction, source: DType, layout: Layout, axes: Axes, dtype: DType, parameter: float
) -> Reducing:
    """One look-up, where going by way of a program would double the time of a small call."""
    method, casts = _method(kind, source, dtype, parameter)
    steps = with_casts((Step("input", source, (0,)),), *casts)
    return plan_reduction(method, steps, layout[0], (layout,), axes)


def _reduce_array(
    kind: Reduction, x: HostArray, axes: Axes, dtype: DType, parameter: float
) -> HostArray:
    plan, result = _plan_for_array(kind, x.dtype, (x.shape, x.strides), axes, dtype, parameter)
    out = result.allocate(dtype)
    check(load().lib.aa_reduce(plan, (address(x),), b"", address(out)))
    return out


def _reduce_complex(
    kind: Reduction, x: HostArray, axes: Axes, dtype: DType, parameter: float
) -> HostArray:
    """Any kind but prod, by way of the components."""
    real = real_of(dtype)
    if kind == "norm" and parameter == 2:
        return _reduce_array(kind, _as_pairs(x), (*axes, x.ndim), real, parameter)
    if kind in ("norm", "all", "any"):
        return _reduce_real(kind, _magnitudes(x), axes, real, parameter)
    if kind in ("var", "std"):
        halves = _reduce_array(kind, _as_pairs(x), axes, real, parameter)
        combine = np.add if kind == "var" else np.hypot
        return np.asarray(quiet().run(combine, halves[..., 0], halves[..., 1]))
    if x.dtype.kind != "c" or dtype.kind != "c":
        return _reduce_array(kind, x.real, axes, real, parameter).astype(dtype, copy=False)
    pairs = _reduce_array(kind, _as_pairs(x), axes, real, parameter)
    return np.ascontiguousarray(pairs).view(dtype)[..., 0]


def _reduce_nothing(
    kind: Reduction, shape: Shape, axes: Axes, dtype: DType, parameter: float
) -> HostArray:
    out = memory.empty(tuple(n for i, n in enumerate(shape) if i not in axes), dtype)
    if out.size:
        value: complex = _OF_NOTHING.get(kind, math.nan)
        if kind == "norm":
            value = math.inf if parameter < 0 else 0
        elif kind == "mean" and dtype.kind == "c":
            value = complex(math.nan, math.nan)
        fill(out, dtype.type(value))
    return out


def _reduce_in_numpy(kind: Reduction, x: HostArray, axes: Axes, dtype: DType) -> HostArray:
    # As in the kernels, float32 is added and multiplied in float64. NumPy's own column sums drift.
    widen = kind in ("sum", "prod") and dtype.kind in "fc"
    if widen and not np.can_cast(x.dtype, dtype):
        x = x.astype(dtype)
    total = _UFUNCS[kind].reduce(x, axes, np.promote_types(dtype, float64) if widen else dtype)
    return np.asarray(total, dtype)


def _suits_numpy(kind: Reduction, x: HostArray, dtype: DType) -> bool:
    if "c" in (x.dtype.kind, dtype.kind):
        return kind == "prod"
    return kind in _UFUNCS and 0 < x.size <= NUMPY_UP_TO


def reduce(
    kind: Reduction, x: HostArray | Program[HostArray], axes: Axes, dtype: DType, parameter: float
) -> HostArray:
    start = time.perf_counter() if events.logs else 0.0
    if (
        isinstance(x, np.ndarray)
        and len(axes) == x.ndim
        and 0 < (size := x.size) <= FLAT_UP_TO
        and x.flags.c_contiguous
        and (kernel := _flat_kernel(kind, x.dtype, dtype, parameter))
    ):
        out = np.empty((), dtype)
        kernel(address(x), size, address(out))
        if start:
            record_kernel(_kernel_name(kind), start)
        return out

    if isinstance(x, Program) and "c" in (x.steps[-1].dtype.kind, dtype.kind):
        x = evaluate(x)
    if isinstance(x, np.ndarray) and _suits_numpy(kind, x, dtype):
        out = quiet().run(_reduce_in_numpy, kind, x, axes, dtype)
        if start:
            events.record("numpy", kind, "cpu", time.perf_counter() - start)
        return out

    if 0 in x.shape:
        return _reduce_nothing(kind, x.shape, axes, dtype, parameter)
    if isinstance(x, Program):
        out = _reduce_real(kind, x, axes, dtype, parameter)
    elif "c" in (x.dtype.kind, dtype.kind):
        out = _reduce_complex(kind, x, axes, dtype, parameter)
    else:
        out = _reduce_array(kind, x, axes, dtype, parameter)
    if start:
        record_kernel(_kernel_name(kind), start, x.steps if isinstance(x, Program) else ())
    return out


def _kernel_name(kind: Reduction) -> str:
    return "vector_norm" if kind == "norm" else kind


def normalize(x: HostArray, axes: Axes, order: float, eps: float) -> HostArray:
    if not x.size:
        return memory.empty(x.shape, x.dtype)
    start = time.perf_counter() if events.logs else 0.0
    steps, inputs, _, shape = _magnitudes(x) if x.dtype.kind == "c" else _reading(x)
    method, casts = _norm_method(real_of(x.dtype), order)
    layouts = tuple([(part.shape, part.strides) for part in inputs])
    plan, result = plan_reduction(
        method, with_casts(steps, *casts), shape, layouts, axes, x.itemsize
    )
    out = result.allocate(x.dtype)
    addresses = [address(part) for part in inputs]
    check(load().lib.aa_normalize(plan, addresses, len(inputs), eps, address(out)))
    if start:
        record_kernel("normalize", start)
    return out
