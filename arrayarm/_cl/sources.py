"""Kernel source text, from the files in kernels/."""

from functools import cache
from importlib import resources

from .._core import dtypes
from .._core.dtypes import DType


def c_type(dtype: DType) -> str:
    """The type of an element in a kernel. A 16-bit float is its bits."""
    return dtypes.row_of(dtype).opencl_type


@cache
def load(*names: str, **defines: object) -> str:
    """The files kernels/NAME.cl, joined, after a #define for each keyword. Bools become 0 or 1.

    Equal arguments give the same string object, which a dictionary finds without reading it.
    """
    lines = [
        f"#define {macro} {int(value) if isinstance(value, bool) else value}"
        for macro, value in defines.items()
    ]
    return "\n".join([*lines, *map(_read, names)])


@cache
def _read(name: str) -> str:
    return (resources.files("arrayarm._cl") / "kernels" / f"{name}.cl").read_text("utf-8")
