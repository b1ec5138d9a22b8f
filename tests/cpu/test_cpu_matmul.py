"""The C matmul on every path. Operands hold small whole numbers, so results must be exact."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from guard import guarded
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from matrices import (
    DENSE,
    LAYOUTS,
    PAIRS,
    exact_product,
    matmul,
    reports_of,
    tiny_caches,
    whole_numbers,
)

import arrayarm as xp
from arrayarm._api.devices import CPU
from arrayarm._core import dtypes
from arrayarm._neon import library, threads

FLOATS = ["float32", "float64"]
INEXACT = [*FLOATS, "complex64", "complex128"]
NUMBERS = [dtype.name for dtype in dtypes.STANDARD[1:]]
# One dtype for each build of the kernels, and each way of using it.
KERNELS = [*INEXACT, "int8", "uint16", "int32", "int64"]


@pytest.fixture
def set_threads():
    before = threads.get_num_threads()
    yield threads.set_num_threads
    threads.set_num_threads(before)


def check(a_shape, b_shape, dtype, pairs=PAIRS):
    a, b = whole_numbers(a_shape, dtype, 1), whole_numbers(b_shape, dtype, 2)
    expected = exact_product(a, b)
    for left, right in pairs:
        result = matmul(LAYOUTS[left](a), LAYOUTS[right](b))
        assert result.dtype == expected.dtype
        assert np.array_equal(result, expected), (a_shape, b_shape, left, right)


@pytest.mark.parametrize("dtype", KERNELS)
def test_every_tail_of_the_tile(dtype):
    both = [("rows", "rows"), ("columns", "columns")]
    for n in range(1, 67):
        check((9, 17), (17, n), dtype, both)
    for m in range(1, 18):
        check((m, 3), (3, 49), dtype, both)
        check((m, 3), (3, 130), dtype, both)
    for k in range(1, 35):
        check((3, k), (k, 17), dtype, both)


@pytest.mark.parametrize("dtype", KERNELS)
def test_every_tail_of_a_vector_product(dtype):
    for length in range(1, 70):
        check((5, length), (length, 1), dtype, DENSE[:1])
        check((1, 9), (9, length), dtype, DENSE[:1])
        check((5, 1, length), (5, length, 1), dtype, DENSE[:1])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("size", [2, 3, 4])
def test_every_tail_of_points_by_one_transform(size, dtype):
    for points in range(1, 40):
        check((points, size), (size, size), dtype, [("rows", right) for right in LAYOUTS])


@pytest.mark.parametrize("dtype", FLOATS)
def test_many_rows_by_every_tiny_matrix(dtype):
    for n in range(2, 16):
        check((32 + n % 5, 17 - n), (17 - n, n), dtype, [PAIRS[0], *PAIRS[3:]])


@pytest.mark.parametrize("dtype", FLOATS)
def test_tiny_results_of_great_depth(dtype):
    for n in range(2, 9):
        check((10 - n, 130 + n), (130 + n, n), dtype, [PAIRS[0], PAIRS[3]])
    check((4, 1101), (1101, 5), dtype, DENSE[:1])


@pytest.mark.parametrize("dtype", FLOATS)
def test_distant_steps_of_depth_are_read_in_place(dtype):
    for n in (145, 192, 203):
        check((9, 9), (9, n), dtype, DENSE[:1])
        check((n, 17), (17, 19), dtype, DENSE[2:3])


@pytest.mark.parametrize("dtype", KERNELS)
def test_stacks_of_every_small_size(dtype):
    for size in range(1, 18):
        check((3, size, size), (3, size, size), dtype, DENSE[:2])
        check((2, 18 - size, 5), (2, 5, size), dtype, PAIRS[2:5])


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(19, 21, 23), (16, 20, 64), (9, 3, 3), (7, 2100, 1), (1, 300, 21), (1, 5, 70), (3, 2200, 2)],
)
def test_any_strides(m, k, n, dtype):
    check((m, k), (k, n), dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int64"])
def test_across_cache_blocks(dtype, set_threads):
    set_threads(3)
    with tiny_caches():
        check((11, 131), (131, 270), dtype, [DENSE[0], DENSE[3]])


@pytest.mark.native
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int8", "int64"])
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((150, 600), (600, 310)),
        ((2, 70, 700), (2, 700, 90)),
        ((9000, 20), (20, 16)),
        ((3, 600), (600, 1500)),
        ((300, 1), (1, 3000)),
        ((2, 17, 9001), (2, 9001, 32)),
        ((30001, 3), (3, 3)),
        ((30001, 7), (7, 3)),
        ((1641, 7), (7, 25)),
        ((9, 5), (5, 8281)),
        ((5, 40_001), (40_001, 3)),
        ((130, 4200), (4200, 1)),
        ((1, 300), (300, 4200)),
        ((1, 300_001), (300_001, 1)),
        ((3, 1, 100_001), (3, 100_001, 1)),
        ((30001, 1, 3), (30001, 3, 1)),
        ((7, 1, 4, 4), (1001, 4, 4)),
        ((300, 20, 20), (300, 20, 20)),
    ],
    ids=str,
)
def test_work_shared_among_threads(a_shape, b_shape, dtype, set_threads):
    set_threads(5)
    check(a_shape, b_shape, dtype, [DENSE[0], DENSE[3]])


@pytest.mark.parametrize("dtype", KERNELS)
@pytest.mark.parametrize(("length", "count"), [(3, 70), (11, 3), (270, 21)])
def test_dot_products_down_columns(length, count, dtype):
    x, y = (guarded(whole_numbers((length, count), dtype, seed)) for seed in (1, 2))
    a, b = x.T[:, None, :], y.T[:, :, None]
    for left, right in [(a, b), (a[0], b), (a, b[0])]:
        assert np.array_equal(matmul(left, right), exact_product(left, right))


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    stacks=mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=3),
    sizes=st.tuples(*[st.sampled_from([0, 1, 1, 2, 5, 17])] * 3),
    pair=st.sampled_from(PAIRS),
    dtype=st.sampled_from(NUMBERS),
)
def test_broadcast_and_empty_stacks(stacks, sizes, pair, dtype):
    (left, right), (m, k, n) = stacks.input_shapes, sizes
    check((*left, m, k), (*right, k, n), dtype, [pair])


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int16"])
@pytest.mark.parametrize(("m", "k", "n"), [(9, 20, 18), (5, 3, 4), (9, 20, 1), (1, 20, 18)])
def test_operands_with_repeated_elements(m, k, n, dtype):
    for a_shape, b_shape in [((1, k), (k, 1)), ((m, 1), (1, n)), ((1, 1), (1, 1))]:
        a = np.broadcast_to(guarded(whole_numbers(a_shape, dtype, 1)), (m, k))
        b = np.broadcast_to(guarded(whole_numbers(b_shape, dtype, 2)), (k, n))
        assert np.array_equal(matmul(a, b), exact_product(a, b))


@pytest.mark.parametrize(("m", "k", "n"), [(9, 20, 18), (5, 3, 4), (9, 20, 1), (1, 20, 18)])
def test_complex_strides_that_split_an_element(m, k, n):
    def field(shape, seed):
        records = np.zeros(shape, [("pad", "f4"), ("z", "c8")])
        records["z"] = whole_numbers(shape, "complex64", seed)
        return guarded(records)["z"]

    a, b = field((m, k), 1), field((k, n), 2)
    assert np.array_equal(xp.matmul(a, b), exact_product(a, b))


@pytest.mark.parametrize("dtype", [*FLOATS, "int32"])
@pytest.mark.parametrize(
    "shape",
    [(130, 16), (2, 128, 53), (2100, 17), pytest.param((700, 421), marks=pytest.mark.native)],
    ids=str,
)
def test_a_matrix_times_its_transpose(shape, dtype, set_threads):
    set_threads(3)
    for layout in ("rows", "columns"):
        x = LAYOUTS[layout](whole_numbers(shape, dtype))
        assert np.array_equal(matmul(x.mT, x), exact_product(x.mT, x))
    assert "symmetric" in reports_of(x.mT, x)[0].detail


def test_shared_memory_alone_does_not_make_a_product_symmetric():
    x = whole_numbers((2, 128, 16), "float32")
    for a, b in [(x.mT, x[0]), (x[0].T, x[1]), (x[0].T, x[0, :, :15])]:
        assert np.array_equal(matmul(a, b), exact_product(a, b))


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize(("m", "k", "n"), [(9, 19, 21), (5, 3, 7), (9, 19, 1), (1, 19, 21)])
@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_nan_and_infinity_reach_only_their_own_results(m, k, n, dtype, special):
    a, b = whole_numbers((m, k), dtype, 1), whole_numbers((k, n), dtype, 2)
    a[-1, -1], b[-1, -1], b[0, 0] = special, 0, -special
    with np.errstate(invalid="ignore"):
        expected = (a[:, :, None] * b).sum(axis=1)
    for left, right in DENSE:
        result = matmul(LAYOUTS[left](a), LAYOUTS[right](b))
        np.testing.assert_array_equal(result.real, expected.real)
        np.testing.assert_array_equal(result.imag, expected.imag)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("m", "k", "n"), [(9, 70, 21), (5, 7, 7), (9, 70, 1), (1, 70, 21)])
def test_precision_is_that_of_the_dtype(m, k, n, dtype):
    rng = np.random.default_rng(0)
    a, b = rng.random((m, k), dtype), rng.random((k, n), dtype)
    expected = a.astype(np.longdouble) @ b.astype(np.longdouble)
    np.testing.assert_allclose(matmul(a, b), expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.native
@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 5), (3, 3)])
def test_long_sums_do_not_drift(m, n):
    k = 2_000_000
    result = matmul(np.full((m, k), 0.1, np.float32), np.ones((k, n), np.float32))
    np.testing.assert_allclose(result, k * float(np.float32(0.1)), rtol=5e-6)


@pytest.mark.native
@pytest.mark.parametrize(
    ("m", "k", "n"), [(200, 1100, 300), (20, 30000, 20), (1, 900_000, 1), (1, 2000, 700)]
)
def test_bits_depend_on_neither_threads_nor_pauses(m, k, n, set_threads, monkeypatch):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((m, k), np.float32), rng.standard_normal((k, n), np.float32)
    set_threads(1)
    expected = matmul(a, b)
    monkeypatch.setattr(CPU._backend, "sliced_from", 0)
    for count, seconds in [(2, 1), (16, 1), (1, 0), (5, 0)]:
        set_threads(count)
        monkeypatch.setattr(CPU._backend, "slice_seconds", seconds)
        assert np.array_equal(matmul(a, b), expected)


@pytest.mark.native
def test_concurrent_callers():
    a, b = whole_numbers((150, 600), "float32", 1), whole_numbers((600, 150), "float32", 2)
    expected = exact_product(a, b)
    with ThreadPoolExecutor(4) as callers:
        for result in callers.map(matmul, [a] * 12, [b] * 12):
            assert np.array_equal(result, expected)


@pytest.mark.native
def test_offsets_past_two_to_the_31():
    # The pages that are never touched take no memory.
    memory = np.zeros((18, 1 << 28), np.uint8)
    x = memory[:, :17]
    x[...] = whole_numbers(x.shape, "uint8")
    for a, b in [(x, x.T), (x.T, x), (x, x[:1].T), (x.T, x[:, :1]), (x[:, None], x[:, :, None])]:
        assert np.array_equal(matmul(a, b), a.copy() @ b.copy())


@pytest.mark.native
def test_depth_past_two_to_the_31():
    k = (1 << 31) + 5
    ones = np.broadcast_to(np.uint8(1), (1, k))
    assert matmul(ones, ones.T)[0, 0] == 5


@pytest.mark.native
def test_ctrl_c_stops_a_long_product():
    script = """
import os, signal, threading
import numpy as np
from arrayarm import asarray, matmul
a = asarray(np.broadcast_to(np.float32(1), (2000, 10**9)))
matmul(a[:64, :64], a[:64, :64])
threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
matmul(a, a.T)
"""
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert child.returncode == -signal.SIGINT, child.stderr


@pytest.mark.parametrize(
    ("a_shape", "b_shape", "path"),
    [
        ((70, 20), (20, 20), "blocked"),
        ((9, 20), (20, 16), "unpacked"),
        ((17, 4000), (4000, 17), "deep"),
        ((9, 4, 4), (9, 4, 4), "small"),
        ((20, 20), (20, 1), "matrix-vector"),
        ((9, 1, 20), (9, 20, 1), "dot"),
    ],
)
def test_profiles_name_the_path(a_shape, b_shape, path):
    (report,) = reports_of(np.ones(a_shape, np.float32), np.ones(b_shape, np.float32))
    assert (report.kind, report.name) == ("kernel", "matmul")
    assert report.detail.split()[:2] == [library.load().isa, path]


def test_overflow_is_silent():
    huge = np.full((2, 2), 1e38, np.float32)
    with np.errstate(all="raise"):
        assert np.isposinf(matmul(huge, huge)).all()
