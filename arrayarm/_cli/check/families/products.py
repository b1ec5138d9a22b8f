"""Matrix products, in shapes that lead each device to each of its strategies."""

from collections.abc import Iterator

import numpy as np

from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.protocol import HostArray, Shape
from ..case import Case, Hosts, Target, evaluate
from ..comparison import Comparison
from ..judges import epsilon, exactly
from ..operands import Operand, ordinary, whole_numbers

# The large ones are past the 2**21 multiplications below which OpenCL may take its direct kernel.
TINY = ((5, 7), (7, 3))
DIRECT = ((37, 53), (53, 41))
SHORT_ROWS = ((5, 71), (71,))
BLOCKED = ((301, 263), (263, 277))
ROWS = ((2053, 1031), (1031,))
COLUMNS = ((1031,), (1031, 2053))
SPLIT = ((9, 30_011), (30_011, 11))
STACKED = ((33_013, 4, 4), (33_013, 4, 4))
# Large enough for packing both operands, and deep enough for NVIDIA's tensor cores.
PACKED = ((1031, 1033), (1033, 1039))
# Sums of their products are exact in any order.
SMALL_INTEGERS = whole_numbers(-4, 4)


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
    yield _exact("a @ b", PACKED, single)
    (m, k), (_, n) = BLOCKED
    yield _exact("a.T @ b.T", ((k, m), (n, k)), single)
    yield _exact("a.T @ a", (PACKED[1],), single)
    yield _exact("a @ b", ((3, 17, 19), (19, 23)), single)

    for dtype in target.choose("float32 float64"):
        for shapes in (DIRECT, BLOCKED):
            x, y = (Operand(shape, dtype, ordinary) for shape in shapes)
            yield Case("matmul", "xp.matmul(a, b)", {"a": x, "b": y}, _rounded)

    if target.is_cpu:
        # One operand is converted as it is read, and then work follows on each block.
        for left, right in (ROWS, BLOCKED):
            a = Operand(left, dtypes.int8, SMALL_INTEGERS)
            b = Operand(right, single, SMALL_INTEGERS)
            yield Case("matmul", "a @ b", {"a": a, "b": b}, exactly())
        yield _exact("xp.maximum(a @ b + 3, 0)", ((1031, 29), (29, 523)), single)


def _exact(call: str, shapes: tuple[Shape, ...], dtype: DType) -> Case:
    def judge(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
        # NumPy has a BLAS only for floats.
        floats = {k: x.astype(np.float64) if dtype.kind == "i" else x for k, x in hosts.items()}
        (expected,) = evaluate(call, np, floats)
        if dtype.kind == "i":
            expected = expected.astype(np.int64).astype(dtype)
        yield Comparison("the result", found, expected, dtype=dtype)

    pairs = zip("ab", shapes, strict=False)
    operands = {name: Operand(shape, dtype, SMALL_INTEGERS) for name, shape in pairs}
    return Case("matmul", call, operands, judge)


def _rounded(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
    """Small integers would hide a loss of precision. This bound holds for any order of sums."""
    a, b = (x.astype(np.float64) for x in hosts.values())
    dtype = hosts["a"].dtype
    allowed = len(b) * epsilon(dtype) * (np.abs(a) @ np.abs(b))
    yield Comparison("the result", found, a @ b, allowed, dtype)
