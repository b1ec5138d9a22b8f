"""Each strategy at ragged sizes, whether or not this device would choose it."""

from dataclasses import astuple, dataclass

import numpy as np
import pytest
from matmul_checks import check, emulation, operands

from arrayarm._cl.matmul import choose
from arrayarm._cl.matmul.mma import TiledMma, has_mma
from arrayarm._cl.matmul.registers import Native, Reshaped, ReshapedRight
from arrayarm._cl.matmul.stacked import Stacked
from arrayarm._cl.matmul.strategy import Direct
from arrayarm._cl.matmul.tiled import Tiled
from arrayarm._cl.matmul.vector import Columns, Rows

NATIVE = Native(3, 4, 2, 2, 2, band=2)
RIGHT = ReshapedRight(4, 4, 4, 2, 4, h0=2, interleave_b=True)
BOTH = Reshaped(5, 4, 4, 2, 2, h0=3, interleave_b=True, transpose_b=True, v0=2)
TILED = Tiled(16, 32, 8, 4, 4, band=2)
ROWS = Rows(group=16, lanes=8, vector_bytes=16, m0=2, unroll=2, aligned=True)
COLUMNS = Columns(group=16, lanes=16, vector_bytes=16, m0=1, unroll=2, aligned=True)
STAGED = Stacked(group=16, item_bytes=64, staged=True)
PRIVATE = Stacked(group=4, item_bytes=512, staged=False)
BROADCAST = (2, 1), (3,)


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


@pytest.mark.parametrize(
    ("strategy", "dtype", "layouts"),
    [
        (NATIVE, "float32", "C C C"),
        (NATIVE, "complex64", "F F strided"),
        (NATIVE, "int16", "strided strided offset"),
        (RIGHT, "float32", "offset F C"),
        (ReshapedRight(2, 2, 3, 1, 1, h0=3, transpose_b=True), "uint64", "F C C"),
        (BOTH, "float32", "C strided padded"),
        (Reshaped(3, 8, 1, 4, 1, transpose_a=True), "complex128", "F C C"),
        (Reshaped(4, 2, 2, 2, 2, v0=3, interleave_a=True, transpose_a=True), "int8", "C C F"),
        (TILED, "float32", "offset C strided"),
        (Tiled(8, 64, 4, 2, 4), "complex64", "strided F offset"),
    ],
    ids=str,
)
def test_ragged_products(rt, strategy, dtype, layouts):
    layouts = layouts.split()
    check(rt, strategy, *operands(51, 37, 19, dtype), layouts)
    check(rt, strategy, *operands(9, 11, 43, dtype, BROADCAST), layouts, splits=3, alpha=-2, beta=3)
    check(rt, strategy, *operands(17, 9, 3, dtype), layouts, alpha=2, beta=-1)


def test_native_with_fewer_columns_than_a_tile(rt):
    check(rt, NATIVE, *operands(7, 3, 5))


@pytest.mark.parametrize(
    ("strategy", "dtype", "layouts"),
    [
        (TILED, "float32", "C C C"),
        (Tiled(64, 16, 4, 8, 4), "uint8", "F F padded"),
        (Tiled(24, 16, 16, 6, 2), "float64", "F C C"),
    ],
    ids=str,
)
def test_tiles_read_in_vectors(rt, strategy, dtype, layouts):
    layouts = layouts.split()
    check(rt, strategy, *operands(84, 68, 36, dtype), layouts)
    check(rt, strategy, *operands(4, 4, 4, dtype), layouts)
    check(rt, strategy, *operands(12, 8, 76, dtype, BROADCAST), layouts, splits=3, alpha=2, beta=3)


@dataclass(frozen=True)
class EmulatedMma(TiledMma):
    """With the instruction written in OpenCL C, which needs local memory for its operands."""

    def _instructions(self, rt):
        return emulation("mma", "async")

    def source(self, rt, p):
        source = super().source(rt, p)
        source = source.replace("void multiply(", "void multiply(__local value *lanes, ")
        source = source.replace("multiply(sums", "multiply(lanes, sums")
        source = source.replace(" mma(&", " mma(lanes, &")
        return source.replace(
            "__local vector storage", "__local value lanes[3 * GROUP];\n__local vector storage"
        )


@pytest.mark.parametrize(
    ("strategy", "dtype", "layouts"),
    [
        (EmulatedMma(32, 32, 16, 2, 4), "float64", "C C C"),
        (EmulatedMma(32, 32, 8, 4, 4), "float64", "F offset strided"),
    ],
    ids=str,
)
def test_matrix_instruction_indexing(rt, strategy, dtype, layouts):
    if has_mma(rt):
        strategy = TiledMma(*astuple(strategy))
    for k in (6, 22, 102):  # from one tile to more than there are stages
        check(rt, strategy, *operands(38, 42, k, dtype), layouts.split(), alpha=2, beta=1)


@pytest.mark.parametrize(
    ("strategy", "dtype", "layouts"),
    [
        (ROWS, "float32", "padded F C"),
        (ROWS, "int16", "strided strided strided"),
        (Rows(4, 1, 64, m0=1, unroll=4), "complex64", "offset offset C"),
        (COLUMNS, "float32", "F strided C"),
        (Columns(4, 1, 32, m0=2, unroll=1), "complex64", "F C offset"),
    ],
    ids=str,
)
def test_one_column(rt, strategy, dtype, layouts):
    layouts = layouts.split()
    for m, k in [(1, 1), (7, 3), (36, 131), (21, 64), (4, 4500)]:
        check(rt, strategy, *operands(m, 1, k, dtype), layouts)
    check(rt, strategy, *operands(12, 1, 300, dtype, ((2, 3), (2, 3))), layouts, 3, alpha=2, beta=3)
    check(rt, strategy, *operands(1, 1, 70, dtype, ((37,), (37,))), layouts, splits=2)


@pytest.mark.parametrize("strategy", [STAGED, PRIVATE], ids=["staged", "private"])
@pytest.mark.parametrize(
    ("sizes", "stacks", "dtype", "layouts"),
    [
        ((4, 4, 4), ((37,), (37,)), "float32", "C C C"),
        ((3, 6, 5), ((37,), (37,)), "complex64", "F strided padded"),
        ((3, 1, 3), ((), (37,)), "int8", "C C C"),
        ((203, 2, 3), ((), ()), "float32", "offset F C"),
    ],
    ids=["dense", "strided", "vectors", "rows"],
)
def test_stacks_of_small_products(rt, strategy, sizes, stacks, dtype, layouts):
    pair = operands(*sizes, dtype, stacks)
    check(rt, strategy, *pair, layouts.split())
    check(rt, strategy, *pair, layouts.split(), alpha=-1, beta=2)


@pytest.mark.parametrize("strategy", [Direct(), NATIVE, BOTH, TILED], ids=lambda each: each.name)
def test_nan_and_infinity_reach_their_own_outputs_only(rt, strategy):
    a, b = operands(20, 12, 12)
    a[19, 11], a[3, 0], b[11, 11], b[5, 2] = np.inf, np.nan, -np.inf, np.inf
    check(rt, strategy, a, b)


@pytest.mark.parametrize(
    ("sizes", "stacks"),
    [
        ((90, 7, 9), ((), ())),
        ((7, 90, 9), ((), ())),
        ((6, 7, 300), ((), ())),
        ((5, 6, 7), ((40,), (40,))),
    ],
)
def test_scratch_is_bounded(rt, monkeypatch, sizes, stacks):
    monkeypatch.setattr(choose, "SCRATCH_BYTES", 1600)
    plan = check(rt, BOTH, *operands(*sizes, stacks=stacks), splits=2, alpha=2, beta=3)
    assert max(plan.scratch.values()) <= 1600


def test_a_broadcast_operand_is_packed_once(rt):
    alone = check(rt, BOTH, *operands(9, 8, 7))
    stacked = check(rt, BOTH, *operands(9, 8, 7, stacks=((), (5,))))
    assert stacked.scratch["a"] == alone.scratch["a"]


@pytest.mark.oclgrind
@pytest.mark.parametrize(
    ("strategy", "sizes", "layouts"),
    [
        (Direct(), (3, 2, 70), "C C C"),
        (NATIVE, (7, 5, 9), "C C C"),
        (BOTH, (7, 5, 9), "C C C"),
        (TILED, (20, 4, 20), "C C C"),
        (TILED, (5, 3, 19), "offset C strided"),
        (ROWS, (3, 1, 70), "padded F C"),
        (COLUMNS, (8, 1, 40), "F C C"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_tiny_split_products(rt, strategy, sizes, layouts):
    check(rt, strategy, *operands(*sizes), layouts.split(), splits=2)


@pytest.mark.oclgrind
@pytest.mark.parametrize("strategy", [STAGED, PRIVATE], ids=["staged", "private"])
def test_tiny_stacks(rt, strategy):
    check(rt, strategy, *operands(4, 4, 4, stacks=((11,), (11,))))
