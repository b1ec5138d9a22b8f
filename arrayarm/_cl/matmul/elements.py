"""The source that tells kernels of their elements: as they are stored, and as they are summed."""

from functools import cache

from ..._core.dtypes import DType, computed_as, float16, is_half, real_of
from ..sources import c_type, load
from .problem import Types

# Long sums are added in runs of this many terms, which bounds their rounding error.
RUN = 64

_UNSIGNED = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}


def vector_type(dtype: DType, width: int) -> str:
    """The OpenCL type of `width` elements. Integers are unsigned, so that they wrap."""
    component = _UNSIGNED[dtype.itemsize] if dtype.kind in "iu" else c_type(real_of(dtype))
    count = components(dtype, width)
    return f"{component}{count}" if count > 1 else component


def components(dtype: DType, width: int) -> int:
    return 2 * width if dtype.kind == "c" else width


def widest_vector(dtype: DType, length: int, nbytes: int) -> int:
    """The most elements, dividing `length`, that make an OpenCL vector of at most `nbytes`."""
    return max(1, min(length & -length, nbytes // dtype.itemsize, 16 // components(dtype, 1)))


def widened(stored: DType, sums: DType, width: int = 1) -> str:
    """An expression for `x`, which is `width` stored elements, in the dtype of the sums."""
    lanes = width if width > 1 else ""
    if stored == sums:
        return "x"
    if not is_half(stored):
        return f"convert_uint{lanes}(as_{c_type(stored)}{lanes}(x))"
    if width == 1:
        return f"from_{stored}(x)"
    if stored == float16:
        return f"vload_half{lanes}(0, (const __private half *)&x)"
    return f"as_float{lanes}(convert_uint{lanes}(x) << 16)"


def rounding(result: DType) -> str:
    """The function that turns a sum into an element of the result, or nothing if it is one."""
    return f"to_{result}" if computed_as(result) != result else ""


@cache
def header(types: Types, width: int = 1, aligned: bool = False) -> str:
    """The source that every kernel begins with."""
    sums = types.sums
    component = vector_type(real_of(sums), 1)
    common = load(
        "matmul_common",
        VALUE=vector_type(sums, 1),
        COMPONENT=component,
        SCALAR="uint" if sums.itemsize < 4 else component,
        IS_COMPLEX=sums.kind == "c",
        VECTOR=vector_type(sums, width),
        WIDTH=width,
        COMPONENTS=components(sums, width),
        ALIGNED=aligned,
        RUN=RUN,
    )
    sides = (
        load(
            "matmul_stored",
            SIDE=side,
            STORED=vector_type(stored, 1),
            STORED_COMPONENT=vector_type(real_of(stored), 1),
            STORED_VECTOR=vector_type(stored, width),
            WIDENED=widened(stored, sums),
            WIDENED_VECTOR=widened(stored, sums, width),
        )
        for side, stored in zip("abc", types, strict=True)
    )
    halves = [load("halves")] if any(map(is_half, types)) else []
    update = load("matmul_update", ROUNDS_SUMS=types.c != sums, ROUND=rounding(types.c))
    return "\n".join([*halves, common, *sides, update])
