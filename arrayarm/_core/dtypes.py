"""The 13 dtypes of the standard, which are NumPy's dtype objects, and how they promote."""

from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]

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

SIGNED = (int8, int16, int32, int64)
UNSIGNED = (uint8, uint16, uint32, uint64)
# Kernels on both devices number the dtypes in this order.
ALL = (bool_, *SIGNED, *UNSIGNED, float32, float64, complex64, complex128)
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
