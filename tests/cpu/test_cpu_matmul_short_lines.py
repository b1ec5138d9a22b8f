"""A vector times a matrix of floats whose lines are only a few vectors long."""

import numpy as np
import pytest
from guard import guarded
from layouts import thread_count
from matrices import LAYOUTS, matmul, whole_numbers

import arrayarm as xp

floats = pytest.mark.parametrize(
    "dtype", [xp.float32, xp.float64, xp.float16, xp.bfloat16], ids=str
)
WIDTHS = [*range(2, 19), 24, 31, 32, 33, 63, 64, 65, 127, 128, 129]


def check(rows, width, dtype, layouts=("rows",)):
    table = whole_numbers((rows, width), "f4").astype(np.int32)
    weights, samples = (whole_numbers((n, 1), "f4", 1).astype(np.int32) for n in (width, rows))
    a = guarded(table.astype(dtype))
    for layout in layouts:
        x, y = (LAYOUTS[layout](v.astype(dtype)) for v in (weights, samples))
        assert np.array_equal(matmul(a, x), (table @ weights).astype("f4").astype(dtype)), width
        assert np.array_equal(matmul(y.T, a), (samples.T @ table).astype("f4").astype(dtype)), width


@floats
def test_every_width(dtype):
    for width in WIDTHS:
        check(35, width, dtype)


@floats
def test_every_count_of_last_rows(dtype):
    for rows in [*range(2, 35), 256, 257, 263]:
        check(rows, 3 + rows % 3 * 7, dtype, ["rows", "spaced"])


@floats
def test_work_shared_among_threads(dtype):
    with thread_count(3):
        check(20_001, 10, dtype)


@floats
@pytest.mark.parametrize("width", [3, 7, 19])
def test_an_infinity_reaches_only_its_own_results(dtype, width):
    for column in range(width):
        table = np.ones((40, width), dtype)
        table[20, column] = np.inf
        by_row, by_column = np.full((40, 1), float(width)), np.full((1, width), 40.0)
        by_row[20] = by_column[:, column] = np.inf
        assert np.array_equal(matmul(table, np.ones((width, 1), dtype)).astype("f8"), by_row)
        assert np.array_equal(matmul(np.ones((1, 40), dtype), table).astype("f8"), by_column)


def test_a_sum_of_negative_zeros_is_positive():
    for width in WIDTHS:
        result = matmul(np.full((20, width), -0.0, "f4"), np.ones((width, 1), "f4"))
        assert not np.signbit(result).any()
