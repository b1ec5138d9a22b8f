"""The standard's 13 dtypes and the two 16-bit floats, which are all NumPy dtype objects."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
Scalar: TypeAlias = bool | int | float | complex

bool_: DType = np.dtype("bool")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")
float16: DType = np.dtype("float16")
bfloat16: DType  # made on first use, since ml_dtypes takes several times NumPy's time to import


class Row(NamedTuple):
    """What the kernels know of a dtype."""

    kind: str
    """NumPy's letter for its category."""
    size: int
    c_type: str
    opencl_type: str
    buffer_format: str
    """Empty if the buffer protocol has none."""
    accumulator: DType | None = None
    """The dtype of a sum or product, if that is wider and the caller names none."""
    computed_as: DType | None = None
    """The dtype that kernels compute in, if this one is only stored."""


# A dtype's code is its position here. The enums of the C and OpenCL kernels are made from this.
TABLE = {
    "bool": Row("b", 1, "uint8_t", "uchar", "?", int64),
    "int8": Row("i", 1, "int8_t", "char", "b", int64),
    "int16": Row("i", 2, "int16_t", "short", "h", int64),
    "int32": Row("i", 4, "int32_t", "int", "i", int64),
    "int64": Row("i", 8, "int64_t", "long", int64.char),
    "uint8": Row("u", 1, "uint8_t", "uchar", "B", uint64),
    "uint16": Row("u", 2, "uint16_t", "ushort", "H", uint64),
    "uint32": Row("u", 4, "uint32_t", "uint", "I", uint64),
    "uint64": Row("u", 8, "uint64_t", "ulong", uint64.char),
    "float32": Row("f", 4, "float", "float", "f"),
    "float64": Row("f", 8, "double", "double", "d"),
    "complex64": Row("c", 8, "float[2]", "float2", "Zf"),
    "complex128": Row("c", 16, "double[2]", "double2", "Zd"),
    "float16": Row("f", 2, "uint16_t", "ushort", "e", computed_as=float32),
    "bfloat16": Row("f", 2, "uint16_t", "ushort", "", computed_as=float32),
}
NAMES = tuple(TABLE)
STANDARD = tuple(np.dtype(name) for name, row in TABLE.items() if row.computed_as is None)
_CODES = {dtype: NAMES.index(dtype.name) for dtype in (*STANDARD, float16)}

# The standard's names for groups of dtypes, as NumPy's kind letters.
KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@functools.cache
def named(name: str) -> DType:
    """The dtype of a row of the table."""
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(ml_dtypes.bfloat16)


if not TYPE_CHECKING:  # which would then accept any name

    def __getattr__(name: str) -> DType:
        if name != "bfloat16":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return named(name)


def is_bfloat16(dtype: DType) -> bool:
    return dtype.type.__name__ == "bfloat16" and dtype == named("bfloat16")


def is_half(dtype: DType) -> bool:
    """Whether it is one of the two 16-bit floats."""
    return dtype.itemsize == 2 and (dtype == float16 or is_bfloat16(dtype))


def is_ours(dtype: DType) -> bool:
    return dtype in _CODES or is_bfloat16(dtype)


def code_of(dtype: DType) -> int:
    return NAMES.index("bfloat16") if is_bfloat16(dtype) else _CODES[dtype]


def row_of(dtype: DType) -> Row:
    return TABLE[NAMES[code_of(dtype)]]


def kind_of(dtype: DType) -> str:
    """NumPy's kind letter, but "f" for bfloat16, whose own is "V"."""
    kind = dtype.kind
    return "f" if kind == "V" and is_bfloat16(dtype) else kind


def computed_as(dtype: DType) -> DType:
    """float32 for the 16-bit floats; any other dtype is its own."""
    return float32 if is_half(dtype) else dtype


def promoted(*given: DType | Scalar) -> DType:
    """NumPy's promotion. bfloat16 promotes as float16 does, and the two together give float32."""
    for each in given:
        if getattr(each, "kind", "") == "V":
            break
    else:
        return np.result_type(*given)
    halves = {each for each in given if isinstance(each, np.dtype) and is_half(each)}
    result = np.result_type(*[float16 if each in halves else each for each in given])
    if result != float16:
        return result
    return halves.pop() if len(halves) == 1 else float32


def can_cast(source: DType, target: DType, casting: Any = "safe") -> bool:
    """NumPy's answer, which for bfloat16 follows its promotion."""
    if "V" not in (source.kind, target.kind):
        return np.can_cast(source, target, casting)
    stand_ins = [float16 if is_bfloat16(dtype) else dtype for dtype in (source, target)]
    if stand_ins == [float16, float16] and is_bfloat16(source) != is_bfloat16(target):
        stand_ins[0] = float32
    return np.can_cast(stand_ins[0], stand_ins[1], casting)


def float_limits(dtype: DType) -> np.finfo[Any]:
    if not is_bfloat16(dtype):
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


def real_of(dtype: DType) -> DType:
    """The dtype of one component of a complex dtype; any other dtype is its own."""
    if dtype.kind != "c":
        return dtype
    return float32 if dtype == complex64 else float64


def complex_of(dtype: DType) -> DType:
    """The complex dtype with the precision of a floating dtype."""
    return complex64 if computed_as(real_of(dtype)) == float32 else complex128
