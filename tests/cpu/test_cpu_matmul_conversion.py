"""Products whose operands are converted as they are read. All results here must be exact."""

import itertools

import numpy as np
import pytest
from guard import guarded
from matrices import DENSE, LAYOUTS, PAIRS, exact_product, matmul, whole_numbers
from programs import over

import arrayarm as xp
from arrayarm._core import dtypes

MIXTURES = list(itertools.combinations([dtype.name for dtype in dtypes.STANDARD], 2))
# Those that some instruction set converts in registers.
IN_PLACE = [
    *itertools.product(["int8", "uint8", "int16"], ["float32", "float64"]),
    ("float32", "float64"),
]
# One of each route: in registers, staged, and both operands staged.
ROUTES = [("int8", "float32"), ("int32", "float64"), ("uint8", "int8")]
PATHS = [(19, 21, 23), (9, 3, 3), (7, 70, 1), (1, 21, 37), (9, 5, 1)]


def operand(shape, dtype, other, seed):
    """As much of an integer's range as leaves sums exact, so that signs and top bits count."""
    if dtype == "bool":
        return (whole_numbers(shape, "uint8", seed) & 0x82).view(bool)
    x = whole_numbers(shape, dtype, seed)
    if x.dtype.kind in "fc" or np.result_type(dtype, other).kind in "iu":
        return x
    is_long = max(shape) > 100
    return x >> max(0, 8 * x.itemsize - (8 if is_long else 16))


def check(a_shape, b_shape, mixture, pairs=PAIRS):
    for first, second in (mixture, mixture[::-1]):
        a, b = operand(a_shape, first, second, 1), operand(b_shape, second, first, 2)
        dtype = np.result_type(a, b)
        expected = a.astype(dtype) @ b.astype(dtype)
        for left, right in pairs:
            result = matmul(LAYOUTS[left](a), LAYOUTS[right](b))
            assert result.dtype == dtype
            assert np.array_equal(result, expected), (a_shape, b_shape, first, left, right)


@pytest.mark.parametrize("first", [dtype.name for dtype in dtypes.STANDARD[:-1]])
def test_every_pair_of_dtypes_on_every_path(first):
    for mixture in (pair for pair in MIXTURES if pair[0] == first):
        for m, k, n in PATHS:
            check((m, k), (k, n), mixture, [PAIRS[0], PAIRS[-1]])


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_wide_integers_round_as_a_cast_does(dtype):
    x = whole_numbers((20, 20), dtype)
    assert np.array_equal(matmul(x, np.eye(20)), x.astype(np.float64))


@pytest.mark.parametrize("mixture", IN_PLACE, ids="-".join)
def test_every_tail_of_a_vector_product(mixture):
    for length in [*range(1, 35), 63, 64, 81, 2048 + 3]:
        check((5, length), (length, 1), mixture, DENSE[:1])
        check((1, 9), (9, length), mixture, DENSE[:1])


@pytest.mark.parametrize("mixture", ROUTES, ids="-".join)
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((19, 21), (21, 23)),
        ((2, 530), (530, 50)),
        ((2, 20), (20, 700)),
        ((1400, 9), (9, 2)),
        ((1100, 3), (3, 1)),
        ((70, 100), (100, 1)),
        ((1, 270), (270, 3)),
        ((1, 11), (11, 2100)),
        ((1, 2100), (2100, 1)),
        ((300, 4, 4), (300, 4, 4)),
        ((2, 1, 1, 5), (3, 5, 3)),
        ((3, 1, 17, 18), (2, 18, 17)),
        ((70, 1, 40), (70, 40, 1)),
        ((1400, 1, 3), (1400, 3, 1)),
        ((500, 3, 3), (500, 3, 1)),
    ],
    ids=str,
)
def test_any_strides_across_staged_pieces(a_shape, b_shape, mixture):
    check(a_shape, b_shape, mixture)


@pytest.mark.native
@pytest.mark.parametrize("mixture", ROUTES, ids="-".join)
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((150, 600), (600, 110)),
        ((9, 9001), (9001, 9)),
        ((30001, 3), (3, 3)),
        ((130, 4200), (4200, 1)),
        ((1, 300), (300, 4200)),
        ((3, 1, 20_001), (3, 20_001, 1)),
    ],
    ids=str,
)
def test_work_shared_among_threads(a_shape, b_shape, mixture):
    check(a_shape, b_shape, mixture, [DENSE[0], DENSE[3]])


@pytest.mark.parametrize("mixture", ROUTES, ids="-".join)
@pytest.mark.parametrize(("length", "count"), [(3, 70), (270, 3), (11, 530)])
def test_dot_products_down_columns(length, count, mixture):
    x, y = (guarded(operand((length, count), *pair, 1)) for pair in (mixture, mixture[::-1]))
    for a, b in [(x, y), (y, x), (x[:, :1], y), (x, y[:, :1])]:
        assert np.array_equal(xp.vecdot(over(a), over(b), axis=0), np.vecdot(a, b, axis=0))


@pytest.mark.parametrize(("m", "k", "n"), PATHS)
def test_operands_with_repeated_elements(m, k, n):
    for shape in [(1, k), (m, 1), (1, 1)]:
        a = np.broadcast_to(guarded(whole_numbers(shape, "int8")), (m, k))
        b = whole_numbers((k, n), "float32")
        assert np.array_equal(matmul(a, b), a @ b)
        assert np.array_equal(matmul(b.T, a.T), b.T @ a.T)


@pytest.mark.parametrize("column", [0, 17, 20])
def test_an_infinity_counts_once_where_vectors_overlap(column):
    table, vector = np.ones((21, 21), np.float32), np.ones(21)
    table[3, column] = np.inf
    assert np.array_equal(matmul(table, vector), table @ vector)
    assert np.array_equal(matmul(vector, table), vector @ table)
    vector[column] = np.inf
    assert np.isposinf(matmul(np.ones((21, 21), np.int8), vector)).all()


def test_one_memory_read_as_two_dtypes_is_not_symmetric():
    x = whole_numbers((128, 16), "int16")
    expected = exact_product(x.T.astype(np.int32), x.view(np.uint16).astype(np.int32))
    assert np.array_equal(matmul(x.T, x.view(np.uint16)), expected)


def test_a_mask_times_its_transpose():
    x = whole_numbers((130, 17), "uint8") < 20
    assert np.array_equal(matmul(x.T, x), x.T @ x)
