"""A matrix of floats times a few vectors, which is read where it lies."""

import itertools

import numpy as np
import pytest
from layouts import thread_count
from matrices import LAYOUTS, matmul, reports_of, whole_numbers

import arrayarm as xp

floats = pytest.mark.parametrize(
    "dtype", [xp.float32, xp.float64, xp.float16, xp.bfloat16], ids=str
)


def check(stored_shape, count, dtype, layouts=("rows", "columns")):
    """Both `stored @ queries.T` and `queries @ stored.T`."""
    stored = whole_numbers(stored_shape, "f4").astype(np.int32)
    queries = whole_numbers((*stored_shape[:-2], count, stored_shape[-1]), "f4", 1).astype(np.int32)
    exact = (stored @ queries.mT).astype(np.float32).astype(dtype)
    for order, layout in itertools.product(["rows", "columns"], layouts):
        a, b = LAYOUTS[order](stored.astype(dtype)), LAYOUTS[layout](queries.astype(dtype))
        assert np.array_equal(matmul(a, b.mT), exact), (stored_shape, count, order, layout)
        assert np.array_equal(matmul(b, a.mT), exact.mT), (stored_shape, count, order, layout)


@pytest.mark.parametrize(("count", "order"), [(2, "C"), (8, "C"), (2, "F"), (6, "F")])
def test_the_path_is_taken(count, order):
    stored, queries = np.ones((20, 300), "f4", order), np.ones((count, 300), "f4")
    assert "few-vectors" in reports_of(queries, stored.T)[0].detail


@floats
def test_every_count_and_tail(dtype):
    for count in range(2, 9):
        check((7 + count, 256 + count * 5), count, dtype)
    for length in (64, 65, 79, 80, 1024, 1025, 2051):
        check((17, length), 2, dtype, LAYOUTS)


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64], ids=str)
def test_every_count_of_last_rows(dtype):
    for rows in [*range(16, 66, 3), 1025, 1041]:
        check((rows, 19), 2 + rows % 5, dtype, ["rows"])


@floats
def test_stacks(dtype):
    check((3, 2, 9, 100), 3, dtype)


@floats
@pytest.mark.parametrize(("shape", "count"), [((2051, 130), 3), ((17, 12_001), 2)], ids=str)
def test_work_shared_among_threads(dtype, shape, count):
    with thread_count(3):
        check(shape, count, dtype, ["rows"])


@floats
def test_what_the_last_vector_overlaps_counts_once(dtype):
    for value, in_queries in itertools.product([np.inf, np.nan, 2.0], [False, True]):
        stored, queries = np.ones((5, 97), dtype), np.ones((3, 97), dtype)
        (queries if in_queries else stored)[-1, 95] = value
        expected = np.full((3, 5), 97.0)
        (expected if in_queries else expected.T)[-1] = 96 + value
        result = matmul(queries, stored.T).astype(np.float64)
        assert np.array_equal(result, expected, equal_nan=True)


def test_operands_of_different_dtypes():
    stored, queries = whole_numbers((30, 200), "f2"), whole_numbers((3, 200), "f4", 1)
    exact = stored.astype("f4") @ queries.T
    assert np.array_equal(matmul(stored, queries.T), exact)
    assert np.array_equal(matmul(queries.astype("i1"), stored.astype("f4").T), exact.T)
