"""Products that are very shallow, or very deep with a small result."""

import itertools

import numpy as np
import pytest
from layouts import thread_count
from matrices import LAYOUTS, PAIRS, exact_product, matmul, reports_of, tiny_caches, whole_numbers


def check(a_shape, b_shape, dtype, pairs=PAIRS):
    a, b = whole_numbers(a_shape, dtype), whole_numbers(b_shape, dtype, 1)
    exact = exact_product(a, b)
    for left, right in pairs:
        result = matmul(LAYOUTS[left](a), LAYOUTS[right](b))
        assert np.array_equal(result, exact), (a_shape, b_shape, left, right)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_shallow_products(dtype):
    for depth, width in itertools.product([1, 3, 4], [16, 17, 31, 60, 61, 241]):
        check((7, depth), (depth, width), dtype)
    check((2, 1, 5, 2), (3, 2, 37), dtype)
    with thread_count(3):
        check((3001, 2), (2, 50), dtype, PAIRS[:1])
    assert "small" in reports_of(np.ones((9, 4), dtype), np.ones((4, 99), dtype))[0].detail


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_nothing_is_read_past_the_last_row_of_b(dtype):
    with tiny_caches():
        for depth, width in itertools.product([127, 128, 129, 130, 193], [3, 5, 9, 21]):
            check((11, depth), (depth, width), dtype, [PAIRS[0], PAIRS[2]])


def test_the_next_row_of_b_reaches_no_result():
    b = np.ones((1500, 9), "f4")
    b[:, 0] = np.inf
    expected = np.broadcast_to([np.inf, *[1500] * 8], (11, 9))
    assert np.array_equal(matmul(np.ones((11, 1500), "f4"), b), expected)
