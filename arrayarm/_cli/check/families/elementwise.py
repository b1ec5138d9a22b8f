"""Each operation in each dtype, and expressions that fuse."""

import math
from collections.abc import Iterator

from ...._api.devices import CPU
from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.operations import OPS, Op
from ...._neon.backend import CpuBackend, _is_slow
from .. import bounds
from ..case import LARGE, LINE, SMALL, Case, Judge, Target
from ..judges import epsilons, exactly, ulps, within
from ..operands import (
    Draw,
    Operand,
    any_bits,
    between,
    ordinary,
    positive,
    sprinkled,
    whole_numbers,
)

_QUARTERS = whole_numbers(-14, 14, 0.25)  # with ties, halves and zeros
_REAL_DOMAINS = {
    **dict.fromkeys(("log", "log2", "log10", "log1p", "sqrt", "pow"), positive),
    **dict.fromkeys(("asin", "acos", "atanh"), between(-0.99, 0.99)),
    **dict.fromkeys(("round", "ceil", "floor", "trunc", "sign"), _QUARTERS),
    "acosh": between(1, 9),
}
_ON_NAN = ("add", "multiply", "maximum", "minimum", "less", "not_equal", "isnan", "isinf")
_DIVISIONS = ("divide", "reciprocal", "sqrt")
# Those that take bools in the standard.
_OF_BOOLS = ("logical", "bitwise", "equal", "not_equal", "where")
# Of complex powers, whose bound grows with the operands: these keep it under 32 eps.
_COMPLEX_BASE, _COMPLEX_EXPONENT, _COMPLEX_POWER_EPSILONS = between(0.5, 2), between(-2, 2), 32
# The cpu writes a float32 result of this shape around its caches.
_STREAMED = (2053, 4099)


def cases(target: Target) -> Iterator[Case]:
    for dtype in target.dtypes:
        for op in OPS.values():
            if _applies(target, op, dtype):
                yield _operation(target, op, dtype)
    for dtype in target.choose("float32 float64"):
        yield from _special_values(target, dtype)
    yield from _expressions(target)


def _applies(target: Target, op: Op, dtype: DType) -> bool:
    if dtype == dtypes.complex128 and not target.is_cpu:
        return False  # its functions compile slowest of all, from the same source as complex64's
    is_allowed = dtype.kind != "b" or op.name.startswith(_OF_BOOLS)
    return dtype.kind in op.kinds and is_allowed and not op.special


def _draws(op: Op, dtype: DType) -> list[Draw]:
    if op.result == "bool" and dtype.kind != "b" and op.arity == 2:
        return [whole_numbers(-2, 2)] * 2
    if dtype.kind in "iu" and op.name == "pow":
        return [ordinary, whole_numbers(0, 9)]
    if dtype.kind in "iu" and op.name.endswith("shift"):
        return [ordinary, whole_numbers(0, 8 * dtype.itemsize + 1)]
    if dtype.kind in "iu" and op.name in ("floor_divide", "remainder"):
        return [ordinary, whole_numbers(-9, 9)]
    if dtype.kind == "c" and op.name == "pow":
        return [_COMPLEX_BASE, _COMPLEX_EXPONENT]
    if op.name == "clip":
        return [whole_numbers(0, 99), whole_numbers(20, 40), whole_numbers(60, 80)]
    first = _REAL_DOMAINS.get(op.name, ordinary) if dtype.kind == "f" else ordinary
    return [first, ordinary, ordinary][: op.arity]


def _call(op: Op) -> str:
    return f"xp.{op.name}({', '.join('xyz'[: op.arity])})"


def _operation(target: Target, op: Op, dtype: DType) -> Case:
    draws = zip("xyz", _draws(op, dtype), strict=False)
    operands = {name: Operand(LINE, dtype, draw) for name, draw in draws}
    if op.name == "where":
        operands["x"] = Operand(LINE, dtypes.bool_, any_bits)
    return Case("elementwise", _call(op), operands, _judge(target, op, dtype))


def _has_cpu_kernel(op: Op, dtype: DType) -> bool:
    assert isinstance(CPU._backend, CpuBackend)
    return not _is_slow(op, dtype) and CPU._backend.has_kernel(op, dtype)


def _judge(target: Target, op: Op, dtype: DType) -> Judge:
    if dtype.kind in "biu":
        return exactly()
    # NumPy's own loops have no bound of ours, so they are held to NumPy's results.
    is_numpys = target.is_cpu and not _has_cpu_kernel(op, dtype)
    is_cpus = target.is_cpu and not is_numpys
    if op.name == "logaddexp":
        return within(epsilons(2 if is_cpus else 4, at_least=1), widened=not is_numpys)
    if op.name == "pow" and dtype.kind == "c":
        return within(epsilons(_COMPLEX_POWER_EPSILONS), widened=not is_numpys)
    bound = bounds.function_ulps(op.name, dtype, is_cpus)
    if op.name in _DIVISIONS or (bound and dtype.kind == "c"):
        bound += bounds.division_ulps(target, dtype)
    return within(ulps(bound), widened=not is_numpys) if bound else exactly()


def _special_values(target: Target, dtype: DType) -> Iterator[Case]:
    draw = sprinkled(ordinary, 0.5, math.nan, math.inf, -math.inf, 0.0, -0.0)
    for name in (*_ON_NAN, "divide", "sqrt", "exp", "log", "tanh"):
        op = OPS[name]
        operands = dict.fromkeys("xy"[: op.arity], Operand(SMALL, dtype, draw))
        yield Case("elementwise", _call(op), operands, _judge(target, op, dtype))


def _expressions(target: Target) -> Iterator[Case]:
    rows, columns = LARGE

    def fused(call: str, judge: Judge | None = None, **operands: Operand) -> Case:
        return Case("fused", call, operands, judge or exactly())

    # Contracting these into multiply-adds would change their bits.
    for dtype in target.choose("float32 float64"):
        x = Operand(LARGE, dtype, ordinary)
        yield fused("xp.abs(x) * y + 2 * x - 1", x=x, y=x)
    for dtype in target.choose("float32", "float64"):
        x, small = Operand(LARGE, dtype, ordinary), Operand(SMALL, dtype, ordinary)
        column, row = (Operand(shape, dtype, ordinary) for shape in ((rows, 1), (columns,)))
        stencil = "x[:-2, 1:-1] + x[2:, 1:-1] * x[1:-1, :-2] - 4 * x[1:-1, 2:]"
        yield fused("xp.where(x > row, x * column, row)", x=x, column=column, row=row)
        yield fused(stencil, x=x._replace(shape=(rows + 2, columns + 2)))
        yield fused("x += y.T * 3; x", x=x, y=x._replace(shape=(columns, rows)))
        yield Case("elementwise", stencil, {"x": small}, exactly())
        yield Case("elementwise", "x[::-1, ::2] * x[0, ::2]", {"x": small}, exactly())
    for dtype in target.choose("int32", "int8 uint16 int64"):
        k = Operand(LARGE, dtype, ordinary)
        yield fused("(k // 7 << 2) ^ (k * m + m % 5)", k=k, m=k)

    # One program for several functions, of which each element gets one.
    names = ("exp", "log", "sin", "tanh")
    choice = "xp.where(k < 2, xp.where(k == 0, {}, {}), xp.where(k == 2, {}, {}))"
    call = choice.format(*(f"xp.{name}(x)" for name in names))
    loosest = max(bounds.function_ulps(name, dtypes.float32, on_cpu=False) for name in names)
    x = Operand(LARGE, dtypes.float32, positive)
    k = Operand(LARGE, dtypes.int8, whole_numbers(0, 3))
    yield fused(call, within(ulps(loosest)), x=x, k=k)
    for dtype in target.choose("complex64 complex128"):
        z = Operand(LARGE, dtype, whole_numbers(-99, 99))
        yield fused("z * xp.conj(w) - w", z=z, w=z)

    if target.is_cpu:
        x = Operand(LARGE, dtypes.float32, ordinary)
        yield fused("xp.roll(x, 3, axis=1) - 2 * x", x=x)
        column, row = x._replace(shape=(_STREAMED[0], 1)), x._replace(shape=_STREAMED[1:])
        yield fused("column + row", column=column, row=row)
