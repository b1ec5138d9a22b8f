"""The 13 dtypes of the standard, which are NumPy's dtype objects, and how they promote."""

from typing import Any, NamedTuple, TypeAlias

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


class Row(NamedTuple):
    """What the kernels know of a dtype. Its category is NumPy's `kind` letter."""

    c_type: str
    opencl_type: str
    accumulator: DType
    """The dtype of a sum or product, unless the caller names one."""
    buffer_format: str


# A dtype's code is its position here. The enums of the C and OpenCL kernels are made from this.
TABLE = {
    bool_: Row("uint8_t", "uchar", int64, "?"),
    int8: Row("int8_t", "char", int64, "b"),
    int16: Row("int16_t", "short", int64, "h"),
    int32: Row("int32_t", "int", int64, "i"),
    int64: Row("int64_t", "long", int64, int64.char),
    uint8: Row("uint8_t", "uchar", uint64, "B"),
    uint16: Row("uint16_t", "ushort", uint64, "H"),
    uint32: Row("uint32_t", "uint", uint64, "I"),
    uint64: Row("uint64_t", "ulong", uint64, uint64.char),
    float32: Row("float", "float", float32, "f"),
    float64: Row("double", "double", float64, "d"),
    complex64: Row("float[2]", "float2", complex64, "Zf"),
    complex128: Row("double[2]", "double2", complex128, "Zd"),
}
ALL = tuple(TABLE)
CODES = {dtype: code for code, dtype in enumerate(ALL)}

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


def real_of(dtype: DType) -> DType:
    """The dtype of one component of a complex dtype; any other dtype is its own."""
    if dtype.kind != "c":
        return dtype
    return float32 if dtype == complex64 else float64


def complex_of(dtype: DType) -> DType:
    """The complex dtype with the precision of a floating dtype."""
    return complex64 if real_of(dtype) == float32 else complex128
