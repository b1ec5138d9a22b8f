"""Products of float16 and bfloat16. Sums of whole numbers are exact in float32, so a result must
be that sum rounded once."""

import itertools

import numpy as np
import pytest
from guard import guarded
from layouts import thread_count
from matrices import DENSE, LAYOUTS, PAIRS, matmul, reports_of, tiny_caches
from programs import changed, over

import arrayarm as xp
from arrayarm._api.devices import CPU

HALVES = [xp.float16, xp.bfloat16]
ALIKE = [(half, half, half) for half in HALVES]
BOTH_WAYS = [DENSE[0], DENSE[3]]
PATHS = [(9, 21, 19), (9, 7, 3), (7, 70, 1), (1, 21, 37), (9, 5, 1), (1, 70, 1)]


def integers(shape, depth, seed):
    """Large enough that their sums need rounding, and small enough that float16 holds those."""
    limit = 31 if depth < 1000 else 7
    return np.random.default_rng([seed, *shape]).integers(-limit, limit + 1, shape, np.int32)


def rounded(exact, dtype):
    return exact.astype(np.float32).astype(dtype)


def check(a_shape, b_shape, pairs=PAIRS, dtypes=ALIKE):
    a, b = integers(a_shape, a_shape[-1], 1), integers(b_shape, a_shape[-1], 2)
    exact = a @ b
    for (first, second, dtype), (left, right) in itertools.product(dtypes, pairs):
        result = matmul(LAYOUTS[left](a.astype(first)), LAYOUTS[right](b.astype(second)), dtype)
        assert result.dtype == dtype
        assert np.array_equal(result, rounded(exact, dtype)), (a_shape, b_shape, first, left, right)


def test_every_path_in_any_strides():
    for m, k, n in PATHS:
        check((m, k), (k, n))


@pytest.mark.parametrize("half", HALVES, ids=str)
def test_other_operands_and_results(half):
    mixes = [
        (half, half, xp.float32),
        (half, half, xp.float64),
        (half, xp.float32, xp.float32),
        (xp.int8, half, half),
        (xp.float16, xp.bfloat16, xp.float32),
    ]
    swapped = [(second, first, dtype) for first, second, dtype in mixes[2:]]
    for m, k, n in PATHS:
        check((m, k), (k, n), [PAIRS[0], PAIRS[-1]], mixes + swapped)


def test_every_tail_of_a_vector_product():
    for length in [*range(7, 19), 31, 33, 63, 65, 2048 + 3]:
        check((5, length), (length, 1), DENSE[:1])
        check((1, 9), (9, length), DENSE[:1])
        check((2, 1, length), (2, length, 1), DENSE[:1])


def test_many_rows_shorter_than_a_vector():
    for length in (8, 9, 15):
        check((35, length), (length, 1))
        for half in HALVES:
            a, x = (integers(shape, length, 1) for shape in ((35, length), (length, 1)))
            marked = a.astype(half)
            marked[::2, -1] = np.inf  # which the next row's load takes in
            result = matmul(marked, x.astype(half), half)
            assert np.array_equal(result[1::2], rounded(a @ x, half)[1::2])


def test_every_tail_of_a_packed_row():
    for width in (9, 15, 16, 17, 33, 47, 48, 49, 65):
        check((9, 11), (11, width), DENSE[:1])


def test_stacks_that_broadcast():
    for m, k, n in PATHS:
        check((2, 1, m, k), (3, k, n), BOTH_WAYS)
    check((300, 4, 4), (300, 4, 4), [PAIRS[0], PAIRS[-1]])


def test_dot_products_down_columns():
    x, y = integers((11, 70), 11, 1), integers((11, 70), 11, 2)
    for half in HALVES:
        result = xp.vecdot(over(guarded(x.astype(half))), over(guarded(y.astype(half))), axis=0)
        assert np.array_equal(np.asarray(result), rounded((x * y).sum(axis=0), half))


@pytest.mark.parametrize(
    ("m", "k", "n"), [(9, 131, 19), (25, 131, 270), (2, 2100, 3), (60, 20, 700)], ids=str
)
def test_sums_are_rounded_once_across_blocks(m, k, n):
    with tiny_caches(), thread_count(3):
        check((m, k), (k, n), DENSE[:1])


@pytest.mark.parametrize("shape", [(2, 130, 19), (2100, 17)], ids=str)
def test_a_matrix_times_its_transpose(shape):
    exact = integers(shape, shape[-2], 1)
    for half in HALVES:
        x = guarded(exact.astype(half))
        assert np.array_equal(matmul(x.mT, x), rounded(exact.mT @ exact, half))
    assert "symmetric" in reports_of(x.mT, x)[0].detail


@pytest.mark.parametrize("half", HALVES, ids=str)
def test_extreme_values_are_read_exactly(half):
    limits = xp.finfo(half)
    tiniest = np.uint16(1).view(half)
    for value, (m, k, n) in itertools.product([tiniest, limits.max, -np.inf, np.nan], PATHS):
        # The last vector overlaps this place.
        a, b = np.zeros((m, k), half), np.ones((k, n), half)
        a[-1, k // 8 * 8 - 1] = value
        expected = np.zeros((m, n), np.float32)
        expected[-1] = value
        assert np.array_equal(matmul(a, b, xp.float32), expected, equal_nan=True)
        assert np.array_equal(
            matmul(b.T.copy(), a.T.copy(), xp.float32), expected.T, equal_nan=True
        )


def test_only_the_result_can_overflow_float16():
    for m, k, n in PATHS:
        a, b = np.full((m, 2 * k), 300, np.float16), np.full((2 * k, n), 300, np.float16)
        assert np.isposinf(matmul(a, b)).all()
        b[k:] = -300
        assert not matmul(a, b).any()


@pytest.mark.native
@pytest.mark.parametrize("half", HALVES, ids=str)
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((2100, 520), (520, 140)),
        ((2, 70, 700), (2, 700, 90)),
        ((20, 30000), (30000, 20)),
        ((30001, 3), (3, 3)),
        ((4099, 384), (384, 1)),
        ((1, 300), (300, 4200)),
        ((3, 1, 100_001), (3, 100_001, 1)),
        ((300, 20, 20), (300, 20, 20)),
    ],
    ids=str,
)
def test_bits_depend_on_neither_threads_nor_pauses(a_shape, b_shape, half):
    rng = np.random.default_rng(0)
    a, b = (rng.random(shape, np.float32).astype(half) for shape in (a_shape, b_shape))
    with thread_count(1):
        sums = matmul(a, b, xp.float32)
    np.testing.assert_allclose(sums, a.astype(np.float64) @ b.astype(np.float64), rtol=2e-6)
    for count, seconds in [(2, 1), (5, 0), (16, 1)]:
        with thread_count(count), changed(CPU._backend, sliced_from=0, slice_seconds=seconds):
            assert matmul(a, b).tobytes() == sums.astype(half).tobytes()
