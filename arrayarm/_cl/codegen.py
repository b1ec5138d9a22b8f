"""OpenCL source for dtypes and expressions. The operations are in kernels/scalar_*.cl."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType, is_half, real_of, uint16
from .._core.operations import ALL_OPS, DRAWS, LEAVES, OPS, ROW_REDUCTIONS
from .._core.protocol import Step
from .recipes import Constant, Offset
from .runtime import Piece
from .sources import c_type, load

# The widest access that a work-item makes.
PACK_BYTES = 16
# A scalar argument has this size whatever its dtype.
SCALAR_BYTES = 16
# What Philox makes of one counter.
PHILOX_BYTES = 16

# A few instructions each, for every dtype.
CHEAP_OPS = frozenset(name for name, op in OPS.items() if op.cost <= 4)

_KIND_FILES = {"b": "integer", "i": "integer", "u": "integer", "f": "real", "c": "complex"}


def widened(dtype: DType) -> DType:
    """int64 for the dtypes whose values it holds; any other dtype is its own."""
    return dtypes.int64 if dtype.kind in "biu" and dtype != dtypes.uint64 else dtype


def type_macros(dtype: DType) -> dict[str, object]:
    """What the files that are included once a dtype know of it."""
    real = real_of(dtype)
    macros: dict[str, object] = {
        "T": c_type(dtype),
        "T_BITS": 8 * dtype.itemsize,
        "FN(name)": f"name##_{dtype}",
        "IS_BOOL": dtype.kind == "b",
        "IS_SIGNED": dtype.kind == "i",
        "IS_INTEGER": dtype.kind in "biu",
        "IS_COMPLEX": dtype.kind == "c",
    }
    if dtype.kind in "biu":
        highest = 1 if dtype.kind == "b" else np.iinfo(dtype).max
        lowest = "(-HIGHEST - 1)" if dtype.kind == "i" else 0
        return macros | {"LOWEST": lowest, "HIGHEST": f"((T){highest}UL)"}
    info = np.finfo(real)
    constants = {
        "MAX": info.max,
        "MIN": info.smallest_normal,
        "EPSILON": info.eps,
        "LOG_MAX": math.floor(math.log(info.max)),
        "PI": math.pi,
        "LN2": math.log(2),
        "LN10": math.log(10),
    }
    suffix = "f" if real == dtypes.float32 else ""
    return (
        macros
        | {f"REAL_{name}": float(value).hex() + suffix for name, value in constants.items()}
        | {"REAL": c_type(real), "REAL_FN(name)": f"name##_{real}"}
        | {"REAL_BITS": "uint" if real == dtypes.float32 else "ulong"}
        | {"LOWEST": "(-INFINITY)", "HIGHEST": "INFINITY"}
    )


@cache
def _functions(dtype: DType, special: bool) -> str:
    files = ["scalar_convert", f"scalar_{_KIND_FILES[dtype.kind]}", "scalar_common"]
    if special and dtype.kind == "f":
        files.append("special")
    return for_dtype(dtype, *files)


def for_dtype(dtype: DType, *files: str) -> str:
    """Files that are written for any dtype, with its macros defined around them."""
    macros = type_macros(dtype)
    forget = (f"#undef {macro.partition('(')[0]}" for macro in macros)
    return "\n".join([load(*files, **macros), *forget, ""])


def library(wanted: Iterable[DType], fp64: bool, special: bool = False) -> str:
    """The casts to each of `wanted`, and its operations, named as in `add_float32`."""
    needed = {part for dtype in wanted for part in (dtype, real_of(dtype))}
    wide = {"FLOAT64": c_type(dtypes.float64), "COMPLEX128": c_type(dtypes.complex128)}
    codes = ", ".join(f"DTYPE_{name.upper()}" for name in dtypes.NAMES)
    parts = [load("scalar_prelude", **(wide if fp64 else {})), f"enum {{ {codes} }};\n"]
    if any(map(is_half, needed)):
        parts.append(load("halves"))
        needed |= {uint16}  # for their constants
    parts += (_functions(dtype, special) for dtype in dtypes.STANDARD if dtype in needed)
    return "".join(parts)


def cast(value: str, source: DType, target: DType) -> str:
    if source == target:
        return value
    if is_half(source):
        return cast(f"from_{source}({value})", dtypes.float32, target)
    if is_half(target):
        return f"to_{target}({_single_for_rounding(value, source)})"
    return f"from_{widened(source)}_{target}({value})"


def _single_for_rounding(value: str, source: DType) -> str:
    """A float that rounds to 16 bits as the value itself would."""
    if source.kind == "c":
        value, source = f"({value}).x", real_of(source)
    if source == dtypes.float32 or source.itemsize <= 2:
        return f"(float){value}"
    return f"round_to_odd_{widened(source)}({value})"


def is_costly(steps: Sequence[Step]) -> bool:
    """Whether arithmetic so outweighs memory that unrolling would only slow the compiler."""
    return any(
        OPS[step.op].special or (step.dtype.kind == "c" and step.op not in CHEAP_OPS)
        for step in steps
        if step.op in OPS
    )


def label(steps: Sequence[Step]) -> str:
    """The name of a program's kernel, for profiles."""
    if any(step.op in ALL_OPS for step in steps):
        return "elementwise"
    return {"input": "assign", "constant": "fill", "position": "iota"}[steps[0].op]


def describe(steps: Sequence[Step]) -> str:
    """The operations of a program, for profiles."""
    return " ".join(step.op for step in steps if step.op not in LEAVES)


def call_pieces(shifts: Sequence[int], constants: int) -> list[Piece]:
    """The `Call` argument of a kernel that is built on `expression`."""
    return [*map(Offset, range(len(shifts)), shifts), *map(Constant, range(constants))]


def expression(
    steps: Sequence[Step],
    dtypes: Sequence[DType],
    constants: int,
    repeated: Sequence[bool],
    pack: int,
    fp64: bool,
) -> str:
    """What evaluate.cl, reduce.cl and rows.cl need to load and compute the values of a program.

    Input i has `dtypes[i]`, and is operand i + 1 of the loops. A pack is `pack` neighbours, or
    one element many times if `repeated[i]`.
    """
    special = any(step.op in OPS and OPS[step.op].special for step in steps)
    return "\n".join(
        [
            library([step.dtype for step in steps], fp64, special),
            *([load("random")] if any(step.op in DRAWS for step in steps) else []),
            load("loops"),
            f"#define VALUE {c_type(steps[-1].dtype)}",
            f"#define PACK {pack}",
            *_arguments(steps, dtypes, constants),
            *_loads(steps, repeated, pack),
            *_terms(steps),
            *_compute(steps, "compute"),
            *_store(steps[-1].dtype, pack),
            "",
        ]
    )


def _function(header: str, body: Iterable[str]) -> list[str]:
    return [f"INLINE {header}", "{", *(f"    {line};" for line in body), "}"]


def _structure(name: str, fields: Sequence[str]) -> str:
    return f"typedef struct {{ {'; '.join(fields or ['char unused'])}; }} {name};"


def _arguments(steps: Sequence[Step], dtypes: Sequence[DType], constants: int) -> list[str]:
    pointers = [f"__global const {c_type(dtype)} *x{i}" for i, dtype in enumerate(dtypes)]
    fields = list(pointers)
    values = [f"x{i} + call.offsets[{i + 1}]" for i in range(len(dtypes))]
    elements = []
    for s, step in enumerate(steps):
        if step.op == "input" or step.op in DRAWS:
            elements.append(f"{c_type(step.dtype)} v{s}")
        elif step.op == "position":  # its buffer only fills the slot
            elements.append(f"long v{s}")
            i = step.args[0]
            fields[i], values[i] = f"long x{i}", f"call.offsets[{i + 1}]"
        elif step.op in ROW_REDUCTIONS:
            fields.append(f"{c_type(step.dtype)} row{s}")
            values.append("0")
        elif step.op == "constant":
            fields.append(f"{c_type(step.dtype)} constant{s}")
            held = uint16 if is_half(step.dtype) else step.dtype
            values.append(f"from_words_{held}(call.constants[{step.args[0]}])")
    words = [f"ulong constants[{constants}][2]"] if constants else []
    return [
        _structure("Call", ["long offsets[OPERANDS]", *words]),
        _structure("Inputs", fields),
        _structure("Elements", elements),
        "#define INPUT_PARAMETERS " + "".join(f", {pointer}" for pointer in pointers),
        f"#define INPUTS {{{', '.join(values)}}}",
    ]


def _vector(dtype: DType, pack: int) -> tuple[str, list[str]]:
    """The vector type of a pack, and the selector of each element."""
    if pack == 1:
        return c_type(dtype), [""]
    parts = 2 if dtype.kind == "c" else 1
    lanes = "0123456789abcdef"
    selectors = [f".s{lanes[j * parts : (j + 1) * parts]}" for j in range(pack)]
    return f"{c_type(real_of(dtype))}{pack * parts}", selectors


def _read(s: int, step: Step, pack: int) -> tuple[list[str], list[str]]:
    """Statements that load `pack` elements of an input, and an expression for each."""
    vector, selectors = _vector(step.dtype, pack)
    i = step.args[0]
    line = f"{vector} v{s} = *(__global const {vector} *)&inputs->x{i}[place.at[{i + 1}]]"
    return [line], [f"v{s}{selector}" for selector in selectors]


def _count(pack: int) -> tuple[list[str], list[str]]:
    """As `_read`, for positions that are the result themselves."""
    return [], [f"inputs->x0 + place.at[1] + {j}" for j in range(pack)]


def _draw(s: int, step: Step, i: int, pack: int) -> tuple[list[str], list[str]]:
    """As `_read`, for a draw at the positions of input i. A pack lies within one Philox block."""
    _, key, number = step.args
    lanes = PHILOX_BYTES // step.dtype.itemsize
    vector, selectors = _vector(step.dtype, lanes)
    bits = f"philox(inputs->constant{key}, inputs->constant{number}, at{s} >> {lanes // 2})"
    lines = [
        f"long at{s} = inputs->x{i} + place.at[{i + 1}]",
        f"{vector} v{s} = {step.op}_{step.dtype}({bits})",
    ]
    if pack == lanes:
        return lines, [f"v{s}{selector}" for selector in selectors]
    return lines, [f"LANE_OF_{lanes}(v{s}, at{s} + {j})" for j in range(pack)]


def _loads(steps: Sequence[Step], repeated: Sequence[bool], pack: int) -> list[str]:
    single, packed = [], []
    fetch: Callable[[int], tuple[list[str], list[str]]]
    for s, step in enumerate(steps):
        if step.op == "input":
            i, fetch = step.args[0], partial(_read, s, step)
        elif step.op == "position" and len(steps) == 1:
            i, fetch = 0, _count
        elif step.op in DRAWS:
            i = steps[step.args[0]].args[0]
            fetch = partial(_draw, s, step, i)
        else:
            continue
        lines, values = fetch(1)
        single += [*lines, f"elements.v{s} = {values[0]}"]
        lines, values = (lines, values * pack) if repeated[i] else fetch(pack)
        packed += [*lines, *(f"pack[{j}].v{s} = {value}" for j, value in enumerate(values))]
    return [
        *_function(
            "Elements load_one(const Inputs *inputs, Place place)",
            ["Elements elements", *single, "return elements"],
        ),
        *_function("void load_pack(const Inputs *inputs, Place place, Elements *pack)", packed),
    ]


def _terms(steps: Sequence[Step]) -> Iterable[str]:
    """For each reduction along rows, a function for the values that it takes."""
    for s, step in enumerate(steps):
        if step.op in ROW_REDUCTIONS:
            yield from _compute(steps[: step.args[0] + 1], f"term{s}")


def _compute(steps: Sequence[Step], name: str) -> list[str]:
    lines = []
    for s, step in enumerate(steps):
        if step.op == "position" and s < len(steps) - 1:
            continue
        if step.op in ("input", "position", *DRAWS):
            value = f"elements.v{s}"
        elif step.op == "constant":
            value = f"inputs->constant{s}"
        elif step.op in ROW_REDUCTIONS:
            value = f"inputs->row{s}"
        elif step.op == "cast":
            value = cast(f"v{step.args[0]}", steps[step.args[0]].dtype, step.dtype)
        else:
            operands = ", ".join(f"v{arg}" for arg in step.args)
            value = f"{step.op}_{steps[step.args[-1]].dtype}({operands})"
        lines.append(f"{c_type(step.dtype)} v{s} = {value}")
    lines.append(f"return v{len(steps) - 1}")
    header = f"{c_type(steps[-1].dtype)} {name}(const Inputs *inputs, Elements elements)"
    return _function(header, lines)


def _store(dtype: DType, pack: int) -> list[str]:
    vector, _ = _vector(dtype, pack)
    values = ", ".join(f"values[{j}]" for j in range(pack))
    return _function(
        "void store_pack(__global VALUE *target, const VALUE *values)",
        [f"*(__global {vector} *)target = ({vector})({values})"],
    )
