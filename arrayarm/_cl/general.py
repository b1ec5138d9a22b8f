"""The general kernel for elementwise work, which interprets a program's steps.

A compilation costs as much as thousands of launches, so none is made for an expression, a layout
or a dtype. Only the costly operations come in families, which are compiled once they are used.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import TypeAlias

from .._core import dtypes
from .._core.dtypes import DType, is_half, real_of
from .._core.operations import ALL_OPS, DRAWS, OPS, SCALE_BITS, STEP_CODES, Op
from .._core.protocol import Step
from . import codegen, interpreter
from .interpreter import Formula, Interpreter
from .program_cost import element_cost
from .recipes import VARYING, Recipe
from .runtime import Arguments, Runtime
from .sources import c_type, load

GROUP = 128
# A family of functions compiles as slowly as this many kernels for single expressions.
OWN_KERNELS = 8
# Loops that a general kernel runs.
RANK = interpreter.LIMITS["RANK"]

Families: TypeAlias = frozenset[str]
"""What a kernel can do beyond casts and the arithmetic of real numbers."""


def interpreter_of(rt: Runtime) -> Interpreter:
    if rt.interpreter is None:
        rt.interpreter = Interpreter(partial(_prepare, rt))
    return rt.interpreter


def is_at_hand(rt: Runtime, steps: tuple[Step, ...]) -> bool:
    """False if the general kernel for these steps would take longer to build than their own."""
    needed = _families_of(steps)
    return not needed or any(needed <= known for known in rt.general_families)


def _prepare(rt: Runtime, steps: tuple[Step, ...]) -> Formula | None:
    needed, built = _families_of(steps), rt.general_families
    has_functions = any(family.endswith(("functions", "special")) for family in needed)
    if has_functions and not is_at_hand(rt, steps) and rt.plans_for_functions < OWN_KERNELS:
        rt.plans_for_functions += 1
        return None
    families = next((known for known in built if needed <= known), needed)
    pointers = interpreter.LIMITS["MAX_INPUTS"] + 1
    kernel = rt.kernel("interpret", _source(families, rt.info.fp64), "B" + "P" * pointers)
    if families not in built:
        built.append(families)
    group = kernel.fit_group(GROUP)
    cost = element_cost(steps, (), RANK, is_interpreted=True)
    arguments: Arguments = [VARYING, *range(pointers)]
    labels = codegen.label(steps), codegen.describe(steps)
    launch = kernel.launch(group, group, cost, arguments, *labels)
    return Formula(Recipe(rt.commands, [launch]), cost, group)


def _families_of(steps: tuple[Step, ...]) -> Families:
    return frozenset(filter(None, (_family_of_step(steps, step) for step in steps)))


def _family_of_step(steps: tuple[Step, ...], step: Step) -> str:
    if step.op in DRAWS:
        return "draws"
    if step.op == "cast" and (is_half(step.dtype) or is_half(steps[step.args[0]].dtype)):
        return "halves"
    if step.op not in ALL_OPS or step.op == "where":
        return ""
    return _family(ALL_OPS[step.op], steps[step.args[-1]].dtype)


def _family(op: Op, dtype: DType) -> str:
    """Empty for an operation that every kernel has."""
    if dtype.kind in "biu":
        return ""
    if op.name in codegen.CHEAP_OPS:
        return str(dtype) if dtype.kind == "c" else ""
    return f"{dtype} {'special' if op.special else 'functions'}"


@cache
def _source(families: Families, fp64: bool) -> str:
    every = [dtype for dtype in dtypes.STANDARD if fp64 or real_of(dtype) != dtypes.float64]
    computed = [dtype for dtype in every if codegen.widened(dtype) == dtype]
    sizes = sum(row.size % 16 << 4 * code for code, row in enumerate(dtypes.TABLE.values()))
    halves = [dtypes.float16] if "halves" in families else []
    special = any(family.endswith("special") for family in families)
    lines = [
        codegen.library([dtypes.bool_, *computed, *halves], fp64, special),
        f"enum {{ {', '.join(f'OP_{name.upper()}' for name in STEP_CODES)} }};",
        f"#define SIZE_MODULO_16(dtype) (int)({sizes:#x}UL >> 4 * (dtype) & 15)",
        "typedef ulong2 Value;",
        *(codegen.for_dtype(dtype, "interpret_value") for dtype in computed),
        *_convert(computed),
        load("interpret_halves") if halves else "",
        *_operate(computed, families),
        load("random") if "draws" in families else "",
        load("interpret", HAS_DRAWS="draws" in families, **interpreter.LIMITS),
    ]
    return "\n".join(lines)


def _switch_on_dtype(name: str, cases: dict[DType, str]) -> Iterator[str]:
    """Narrow integers, and bools where they have no case, take that of int64."""
    yield f"switch ({name}) {{"
    for dtype, body in cases.items():
        label = "default" if dtype == dtypes.int64 else f"case DTYPE_{dtype.name.upper()}"
        yield f"{label}: {body}"
    yield "}"


def _packed(value: str, dtype: DType) -> str:
    return f"return pack_{codegen.widened(dtype)}({value});"


def _convert(computed: list[DType]) -> Iterator[str]:
    def from_one(source: DType) -> str:
        cases = {
            target: _packed(codegen.cast(f"unpack_{source}(x)", source, target), target)
            for target in (dtypes.bool_, *computed)
        }
        return "\n".join(_switch_on_dtype("target", cases))

    yield "INLINE Value convert(int source, int target, Value x)\n{"
    yield from _switch_on_dtype("source", {source: from_one(source) for source in computed})
    yield "}"


def _operate(computed: list[DType], families: Families) -> Iterator[str]:
    def in_one(dtype: DType) -> str:
        kinds = set("biu" if dtype.kind in "iu" else dtype.kind)
        values = ", ".join(f"{name} = unpack_{dtype}(v{name})" for name in "xyz")
        lines = [f"{{ {c_type(dtype)} {values};", "switch (operation) {"]
        for op in [*OPS.values(), *([SCALE_BITS] if dtype == dtypes.uint64 else [])]:
            is_wanted = _family(op, dtype) in ("", *families) and op.name != "where"
            if is_wanted and kinds.intersection(op.kinds):
                call = f"{op.name}_{dtype}({', '.join('xyz'[: op.arity])})"
                lines.append(f"case OP_{op.name.upper()}: {_packed(call, op.result_of(dtype))}")
        return "\n".join([*lines, "} return vx; }"])

    yield "INLINE Value operate(int operation, int dtype, Value vx, Value vy, Value vz)\n{"
    yield from _switch_on_dtype("dtype", {dtype: in_one(dtype) for dtype in computed})
    yield "}"
