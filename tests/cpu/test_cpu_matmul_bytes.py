"""Products of int8 and uint8 in 32 bits. Each case takes all four mixes, so any sample has them."""

import itertools

import numpy as np
import pytest
from guard import guarded
from layouts import thread_count
from matrices import DENSE, LAYOUTS, PAIRS, matmul, reports_of, tiny_caches, whole_numbers

MIXES = list(itertools.product(["int8", "uint8"], repeat=2))
BY_ROWS, BY_DEPTH = [("rows", "rows")], [("rows", "columns")]
BOTH_WAYS = [DENSE[0], DENSE[3]]
# Tiles, a few vectors on each side, one vector on each side, one dot product, and a small product.
PATHS = [(13, 70, 21), (11, 70, 5), (3, 70, 9), (7, 70, 1), (1, 9, 70), (1, 70, 1), (5, 3, 4)]


def in_int32(a, b):
    return a.astype(np.int32) @ b.astype(np.int32)


def check(a_shape, b_shape, pairs=PAIRS, mixes=MIXES):
    for first, second in mixes:
        a, b = whole_numbers(a_shape, first, 1), whole_numbers(b_shape, second, 2)
        expected = in_int32(a, b)
        for left, right in pairs:
            result = matmul(LAYOUTS[left](a), LAYOUTS[right](b), np.int32)
            assert result.dtype == np.int32
            assert np.array_equal(result, expected), (a_shape, b_shape, first, second, left, right)


def with_mixes_in_turn(sizes):
    """Each size with one mix, in an order that gives every mix each remainder of four."""
    return [(size, [MIXES[(size + size // 4) % 4]]) for size in sizes]


def test_every_path_in_any_strides():
    for m, k, n in PATHS:
        check((m, k), (k, n))


def test_the_ends_of_the_range_do_not_saturate():
    ends = [np.int8(-128), np.int8(127), np.uint8(255)]
    for (x, y), (m, k, n) in itertools.product(itertools.product(ends, repeat=2), PATHS):
        a, b = np.full((m, k), x), np.full((k, n), y, order="F" if m > 1 else "C")
        assert (matmul(a, b, np.int32) == k * int(x) * int(y)).all(), (x, y, m, n)


def test_every_tail_of_the_tile():
    for n, mix in with_mixes_in_turn(range(9, 58)):
        check((9, 19), (19, n), BOTH_WAYS, mix)
    for size, mix in with_mixes_in_turn(range(2, 22)):
        check((size, 5), (5, 49), BOTH_WAYS, mix)
        check((9, size - 1), (size - 1, 17), BOTH_WAYS, mix)


def test_every_tail_of_a_vector_product():
    for length, mix in with_mixes_in_turn([*range(15, 19), *range(31, 35), *range(63, 67), 127]):
        check((5, length), (length, 1), BY_ROWS, mix)
        check((1, length % 11 + 1), (length % 11 + 1, length), BY_ROWS, mix)
        check((3, 1, length), (3, length, 1), BY_ROWS, mix)


def test_many_short_lines_by_one_vector():
    for length, mix in with_mixes_in_turn([1, 2, 3, 4, 8, 15, 16, 17, 31, 32, 33, 63, 190, 192]):
        for lines in (32, 49 + length):
            check((lines, length), (length, 1), BY_ROWS, mix)
            check((1, lines), (lines, length), BY_ROWS, mix)
    check((2, 1, 53, 13), (3, 13, 1), mixes=MIXES[1:2])
    check((2, 1, 1, 53), (3, 53, 13), mixes=MIXES[2:3])


def test_short_lines_that_overlap():
    samples = guarded(whole_numbers((70,), "uint8", 1))
    windows = np.lib.stride_tricks.sliding_window_view(samples, 5)
    for matrix in (windows, windows.T, windows[::-1], windows[::2], windows[::2].T):
        vector = whole_numbers((matrix.shape[1], 1), "int8", 2)
        assert np.array_equal(matmul(matrix, vector, np.int32), in_int32(matrix, vector))


def test_every_count_of_few_vectors():
    for few, mix in with_mixes_in_turn(range(2, 10)):
        check((7 + few, 67), (67, few), BY_ROWS + BY_DEPTH, mix)
        check((few, 67), (67, 7 + few), BY_DEPTH, mix)


def test_stacks_that_broadcast():
    for (m, k, n), mix in zip(PATHS, itertools.cycle(MIXES)):
        check((2, 1, m, k), (3, k, n), BY_ROWS + BY_DEPTH, [mix])
        check((m, k), (3, k, n), BY_ROWS + BY_DEPTH, [mix])


def test_operands_with_repeated_elements():
    for m, k, n in PATHS:
        for a_shape, b_shape in [((1, k), (k, 1)), ((m, 1), (1, n)), ((m, k), (1, 1))]:
            a = np.broadcast_to(guarded(whole_numbers(a_shape, "uint8", 1)), (m, k))
            b = np.broadcast_to(guarded(whole_numbers(b_shape, "int8", 2)), (k, n))
            assert np.array_equal(matmul(a, b, np.int32), in_int32(a, b))


def test_across_cache_blocks():
    with tiny_caches(), thread_count(3):
        check((11, 131), (131, 50), BOTH_WAYS)
        check((9, 70), (70, 1400), BY_ROWS, MIXES[1:2])


def test_vectors_longer_than_their_scratch():
    check((8, 8195), (8195, 8), BY_DEPTH, MIXES[2:3])
    check((1, 3), (3, 4099), BY_ROWS, MIXES[1:2])
    check((1, 8300), (8300, 2), mixes=MIXES[:1])


@pytest.mark.parametrize("shape", [(130, 53), (2100, 17)], ids=str)
def test_a_matrix_times_its_transpose(shape):
    for dtype in ("int8", "uint8"):
        x = guarded(whole_numbers(shape, dtype))
        assert np.array_equal(matmul(x.T, x, np.int32), in_int32(x.T, x))
        assert "symmetric" in reports_of(x.T, x, np.int32)[0].detail


def test_other_dtypes_of_result():
    a, b = whole_numbers((9, 70), "uint8", 1), whole_numbers((70, 17), "uint8", 2)
    for dtype in (None, np.uint16, np.uint32, np.int64, np.float32):
        result = matmul(a, b, dtype)
        assert result.dtype == (dtype or np.uint8)
        assert np.array_equal(result, in_int32(a, b).astype(result.dtype))


@pytest.mark.native
@pytest.mark.parametrize(("m", "n"), [(1, 1), (5, 1), (1, 70), (5, 3), (9, 9)])
def test_long_sums_wrap(m, n):
    k = 140_003
    for x, y in [(np.uint8(255), np.uint8(255)), (np.int8(-128), np.uint8(255))]:
        expected = np.int64(k * int(x) * int(y)).astype(np.int32)
        assert (matmul(np.full((m, k), x), np.full((k, n), y), np.int32) == expected).all()


@pytest.mark.native
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((70, 1100), (1100, 150)),
        ((2, 9, 9001), (2, 9001, 12)),
        ((4099, 384), (384, 1)),
        ((200_003, 3), (3, 1)),
        ((1, 100_003), (100_003, 7)),
        ((1025, 384), (384, 5)),
        ((3, 384), (384, 2049)),
        ((1, 300), (300, 8195)),
        ((3, 200_003), (200_003, 2)),
        ((3, 1, 300_001), (3, 300_001, 1)),
        ((9001, 1, 70), (9001, 70, 1)),
    ],
    ids=str,
)
def test_work_shared_among_threads(a_shape, b_shape):
    with thread_count(5):
        check(a_shape, b_shape, DENSE, MIXES[::3])
