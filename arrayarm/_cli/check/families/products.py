"""Matrix products, in shapes that lead each device to each of its strategies."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.protocol import HostArray, Shape
from ..case import Case, Hosts, Judge, Target, evaluate
from ..comparison import Comparison
from ..judges import epsilon, exactly
from ..operands import HALVES, Operand, among, any_bits, ordinary, whole_numbers
from .halves import nearest

# The large ones are past the 2**21 multiplications below which OpenCL may take its direct kernel.
TINY = ((5, 7), (7, 3))
DIRECT = ((37, 53), (53, 41))
SHORT_ROWS = ((5, 71), (71,))
BLOCKED = ((301, 263), (263, 277))
ROWS = ((2053, 1031), (1031,))
ONE_COLUMN, FEW_COLUMNS = (((2053, 1031), (1031, count)) for count in (1, 7))
COLUMNS = ((1031,), (1031, 2053))
SPLIT = ((9, 30_011), (30_011, 11))
STACKED = ((33_013, 4, 4), (33_013, 4, 4))
# Large enough for packing both operands, and deep enough for NVIDIA's tensor cores.
PACKED = ((1031, 1033), (1033, 1039))
# Still ragged for tiles, but with rows of whole vectors, which some OpenCL kernels need.
ALIGNED = ((1031, 1040), (1040, 1072))
ALIGNED_ROWS = ((2053, 1040), (1040,))
# The cpu has loops of its own for a table of short rows, for a few vectors and for little depth.
THIN = (
    *(((2053, width), (width,)) for width in (3, 7, 19)),
    ((2053,), (2053, 3)),
    ((301, 263), (263, 3)),
    ((3, 263), (263, 301)),
    ((301, 3), (3, 277)),
)
# Sums of their products are exact in any order.
SMALL_INTEGERS = whole_numbers(-4, 4)
# The same, and their sums soon pass the whole numbers that 16 bits can hold.
_COUNTS = whole_numbers(-1, 6)
# Instructions that add pairs of products in 16 bits saturate on these.
_EXTREMES = {dtypes.int8: among(-128, -127, 127), dtypes.uint8: among(254, 255)}


def cases(target: Target) -> Iterator[Case]:
    single = dtypes.float32
    shapes: tuple[Shape, Shape]
    for dtype in target.choose("float32 float64 complex64 int32", "complex128 int8 int16 int64"):
        for shapes in (TINY, DIRECT, BLOCKED, *([SHORT_ROWS] if target.is_cpu else [])):
            yield _exact("a @ b", shapes, dtype)
    if not target.is_cpu:
        yield _exact("a @ b", SHORT_ROWS, single)
    for dtype in target.choose("float32", "float64"):
        for shapes in (ROWS, COLUMNS, SPLIT, STACKED):
            yield _exact("a @ b", shapes, dtype)
    yield from (_exact("a @ b", shapes, single) for shapes in (PACKED, ALIGNED, ALIGNED_ROWS))
    (m, k), (_, n) = BLOCKED
    yield _exact("a.T @ b.T", ((k, m), (n, k)), single)
    yield _exact("a.T @ a", (PACKED[1],), single)
    yield _exact("a @ b", ((3, 17, 19), (19, 23)), single)

    for dtype in target.choose("float32 float64"):
        for shapes in (DIRECT, BLOCKED):
            x, y = (Operand(shape, dtype, ordinary) for shape in shapes)
            yield Case("matmul", "xp.matmul(a, b)", {"a": x, "b": y}, _rounded)

    if target.is_cpu:
        for dtype in (single, dtypes.float64):
            yield from (_exact("a @ b", shapes, dtype) for shapes in THIN)
        # One operand is converted as it is read, and then work follows on each block.
        for left, right in (ROWS, BLOCKED):
            a = Operand(left, dtypes.int8, SMALL_INTEGERS)
            b = Operand(right, single, SMALL_INTEGERS)
            yield Case("matmul", "a @ b", {"a": a, "b": b}, exactly())
        yield _exact("xp.maximum(a @ b + 3, 0)", ((1031, 29), (29, 523)), single)
    yield from _of_halves(target)
    yield from _of_bytes(target)


def _of_halves(target: Target) -> Iterator[Case]:
    def case(call: str, shapes: tuple[Shape, Shape], left: str, right: str, result: str) -> Case:
        a, b = Operand(shapes[0], left, _COUNTS), Operand(shapes[1], right, _COUNTS)
        return Case("matmul", call, {"a": a, "b": b}, _rounded_once(result))

    widening = "xp.matmul(a, b, dtype=xp.float32)"
    for dtype in HALVES:
        for shapes in (
            DIRECT,
            BLOCKED,
            ROWS,
            COLUMNS,
            ALIGNED,
            ALIGNED_ROWS,
            *_more_shapes(target),
        ):
            yield case("a @ b", shapes, dtype, dtype, dtype)
        yield case("a @ b.T", _turned(BLOCKED), dtype, dtype, dtype)
        if target.is_cpu:
            for shapes in THIN:
                yield case("a @ b", shapes, dtype, dtype, dtype)
        yield case(widening, SPLIT, dtype, dtype, "float32")
        yield case("a @ b", ROWS, dtype, "float32", "float32")
        for shapes in (DIRECT, BLOCKED):
            a, b = (Operand(shape, dtype, ordinary) for shape in shapes)
            yield Case("matmul", widening, {"a": a, "b": b}, _rounded)
    yield case("a @ b", DIRECT, *HALVES, "float32")


def _of_bytes(target: Target) -> Iterator[Case]:
    for left, right in itertools.product(_EXTREMES, repeat=2):
        # On OpenCL each mix and strategy is a program, so one mix takes the rarer shapes.
        has_all = target.is_cpu or left == right == dtypes.int8
        rare = (COLUMNS, SPLIT, ALIGNED_ROWS, *_more_shapes(target)) if has_all else ()
        for shapes in (DIRECT, BLOCKED, ROWS, ALIGNED, *rare):
            a, b = Operand(shapes[0], left, any_bits), Operand(shapes[1], right, any_bits)
            call = "xp.matmul(a, b, dtype=xp.int32)"
            yield Case("matmul", call, {"a": a, "b": b}, _rounded_once("int32"))
        for shapes in map(
            _turned, (BLOCKED, ONE_COLUMN, FEW_COLUMNS) if has_all else (ONE_COLUMN,)
        ):
            a = Operand(shapes[0], left, _EXTREMES[left])
            b = Operand(shapes[1], right, _EXTREMES[right])
            call = "xp.matmul(a, b.T, dtype=xp.int32)"
            yield Case("matmul", call, {"a": a, "b": b}, _rounded_once("int32"))


def _more_shapes(target: Target) -> tuple[tuple[Shape, Shape], ...]:
    return (TINY, SHORT_ROWS, STACKED) if target.is_cpu else ()


def _turned(shapes: tuple[Shape, Shape]) -> tuple[Shape, Shape]:
    return shapes[0], shapes[1][::-1]


def _rounded_once(result: str) -> Judge:
    """For whole numbers whose sums are exact until they are stored as `result`."""

    def judge(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
        # NumPy has a BLAS only for wide floats, and takes minutes without it.
        wide = {k: x if x.dtype.kind == "c" else x.astype(np.float64) for k, x in hosts.items()}
        (exact,) = evaluate(re.sub(r", dtype=[\w.]+", "", call), np, wide)
        dtype = dtypes.named(result)
        if dtypes.is_half(dtype):
            exact = nearest(exact, dtype)
        expected = (exact.astype(np.int64) if dtype.kind == "i" else exact).astype(dtype)
        yield Comparison("the result", found, expected, dtype=dtype)

    return judge


def _exact(call: str, shapes: tuple[Shape, ...], dtype: DType) -> Case:
    pairs = zip("ab", shapes, strict=False)
    operands = {name: Operand(shape, dtype, SMALL_INTEGERS) for name, shape in pairs}
    return Case("matmul", call, operands, _rounded_once(dtype.name))


def _rounded(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
    """Small integers would hide a loss of precision. This bound holds for any order of sums."""
    a, b = (x.astype(np.float64) for x in hosts.values())
    dtype = dtypes.computed_as(hosts["a"].dtype)
    allowed = len(b) * epsilon(dtype) * (np.abs(a) @ np.abs(b))
    yield Comparison("the result", found, a @ b, allowed, dtype)
