"""Every family of kernels once, through the namespace, for drivers that compile slowly."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayarm as xp
from arrayarm.random import default_rng
from tests import residuals
from tests.residuals import hermitian, positive_definite, random, well_conditioned

EPS = 2.0**-23
# General kernels take the first shape. For the second, one is generated for each expression.
SMALL, LARGE = (37, 50), (600, 500)
both_sizes = pytest.mark.parametrize("shape", [SMALL, LARGE], ids=["small", "large"])
both_kinds = pytest.mark.parametrize("dtype", ["float32", "complex64"])


@pytest.fixture
def run(opencl):
    """Call a function with its NumPy arrays on the device, and bring the results back."""

    def fetch(x):
        return np.from_dlpack(x, device="cpu")

    def call(function, *hosts, **options):
        with xp.profile() as profile:
            result = function(*(xp.asarray(x, device=opencl) for x in hosts), **options)
            result = tuple(map(fetch, result)) if isinstance(result, tuple) else fetch(result)
        kinds = {event.kind for event in profile.events}
        assert "kernel" in kinds
        assert "numpy" not in kinds
        return result

    return call


def integers(shape, dtype="int32", below=100):
    return np.random.default_rng(0).integers(0, below, shape).astype(dtype)


@both_sizes
def test_expressions(run, shape):
    a, b, k = random(shape, "f4"), random(shape[::-1], "f4"), integers(shape)
    assert_array_equal(run(lambda x: abs(x) * x + 2, a), abs(a) * a + 2)
    assert_array_equal(run(lambda x, y: xp.where(x > 0, x, y.T), a, b), np.where(a > 0, a, b.T))
    assert_array_equal(run(lambda n: n[::-1] // 7 << 2, k), k[::-1] // 7 << 2)
    assert_array_equal(run(lambda x: xp.astype(x * 9, xp.int16), a), (a * 9).astype("i2"))
    assert_allclose(run(xp.exp, a), np.exp(a.astype("f8")), rtol=3 * EPS)


def test_a_reduction_of_rows_within_an_expression(run, opencl, monkeypatch):
    monkeypatch.setattr(opencl._backend, "longest_fused_row", 4096)
    a = random(LARGE, "f4") + 3
    scaled = run(lambda x: x / xp.std(x, axis=1, keepdims=True), a)
    assert_allclose(scaled, a / a.astype("f8").std(axis=1, keepdims=True), rtol=5 * EPS)


@pytest.mark.oclgrind
def test_totals_of_bins(run):
    bins, weights = integers(700, "i8", 7), integers(700, "f4")
    counted = run(
        lambda k, w: (np.bincount(k, minlength=40), np.histogram(k, [1, 2, 5], weights=w)[0]),
        bins,
        weights,
    )
    assert_array_equal(counted[0], np.bincount(bins, minlength=40))
    assert_array_equal(counted[1], np.histogram(bins, [1, 2, 5], weights=weights)[0])


def test_the_next_number_after_a_zero_has_the_other_zeros_sign(run):
    zeros = np.array([0.0, -0.0], "f4")
    assert_array_equal(np.signbit(run(xp.nextafter, zeros, -zeros)), [True, False])


def test_complex_and_special_functions(run):
    z, a = random(LARGE, "c8"), random(LARGE, "f4")
    assert_allclose(run(xp.sqrt, z), np.sqrt(z.astype("c16")), rtol=4 * EPS)
    assert_allclose(run(xp.special.erf, a), np.vectorize(math.erf, "d")(a), rtol=16 * EPS)


@both_sizes
@pytest.mark.parametrize("axis", [None, 0])
def test_reductions(run, shape, axis):
    a = random(shape, "f4") + 3
    wide = a.astype("f8")
    assert_allclose(run(xp.sum, a, axis=axis), wide.sum(axis), rtol=EPS)
    assert_allclose(run(xp.var, a, axis=axis), wide.var(axis), rtol=4 * EPS)
    norms = np.linalg.vector_norm(wide, axis=axis)
    assert_allclose(run(xp.linalg.vector_norm, a, axis=axis), norms, rtol=8 * EPS)
    assert_array_equal(run(xp.min, a + 9, axis=axis), (a + 9).min(axis))
    ties = np.round(a)
    assert_array_equal(run(xp.argmax, ties, axis=axis), ties.argmax(axis))


@both_sizes
def test_products_and_integer_sums(run, shape):
    a, k = np.exp2(integers(shape, "f4", 21) - 10), integers(shape)
    a = np.concatenate([a, -1 / a], axis=1)
    assert_array_equal(run(xp.prod, a, axis=1), np.ones(shape[0]))
    assert_array_equal(run(xp.sum, k, axis=1), k.sum(axis=1))


@both_sizes
def test_normalize(run, shape):
    a = random(shape, "f4")
    expected = a / np.linalg.vector_norm(a.astype("f8"), axis=1, keepdims=True)
    assert_allclose(run(xp.linalg.normalize, a, axis=1), expected, rtol=8 * EPS)


@pytest.mark.parametrize(("shape", "axis"), [((2, 30_001), 1), ((700, 40), 0)])
def test_scans(run, shape, axis):
    k = integers(shape)
    signs = (2 * (k % 2) - 1).astype("f4")
    assert_array_equal(run(xp.cumulative_sum, k, axis=axis), k.cumsum(axis))
    assert_array_equal(run(xp.cumulative_sum, k.astype("f4"), axis=axis), k.cumsum(axis))
    assert_array_equal(run(xp.cumulative_prod, signs, axis=axis), signs.cumprod(axis))


@pytest.mark.parametrize("shape", [SMALL, (2, 20_001), (1, 70_001)])
def test_sorting_and_searching(run, shape):
    a = integers(shape, "f4", 1000) - 500
    ordered = np.sort(a)
    assert_array_equal(run(xp.sort, a), ordered)
    assert_array_equal(run(xp.argsort, a), np.argsort(a, stable=True))
    assert_array_equal(run(xp.searchsorted, ordered[0], a), np.searchsorted(ordered[0], a))


def test_indexing(run):
    def assign(x, index, values):
        x[index] = values
        return x

    a, rows, columns = random(SMALL, "f4"), integers(99, "i8", 37), integers(99, "i8", 50)[::-1]
    assert_array_equal(run(lambda x, i, j: x[i, j], a, rows, columns), a[rows, columns])
    assert_array_equal(run(lambda x: x[x > 0], a), a[a > 0])
    values = random((99, 50), "f4")
    assert_array_equal(run(assign, a, rows, values), assign(a.copy(), rows, values))


@pytest.mark.oclgrind
@pytest.mark.parametrize("length", [5, 300])
def test_picking_from_a_vector(run, length):
    a, places = random((length,), "f4"), integers(2 * length, "i8", length)
    assert_array_equal(run(lambda x, i: x[::-1][i], a, places - length), a[::-1][places - length])
    assert_array_equal(run(lambda x, mask: x[mask], a, a > 0), a[a > 0])
    for narrow in (np.int8([-3, 4]), np.uint16([4, 0]), np.int32([-5])):
        assert_array_equal(run(lambda x, i: x[i], a, narrow), a[narrow])
    for outside in (places + length, np.uint64([2**64 - 1]), np.uint32([2**32 - 1])):
        with pytest.raises(IndexError):
            run(lambda x, i: x[i], a, outside)


@pytest.mark.oclgrind
def test_a_small_product_with_a_vector(run):
    a, v = integers((5, 70), "f4"), integers(70, "f4")
    assert_array_equal(run(xp.matmul, a, v), a @ v)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5, 7), (7, 3)),
        ((300, 260), (260, 280)),
        ((1500, 1024), (1024,)),
        ((1500,), (1500, 1024)),
        ((20_000, 4, 4), (20_000, 4, 4)),
        ((8, 40_000), (40_000, 9)),
    ],
    ids=["direct", "blocked", "rows", "columns", "stacked", "split"],
)
def test_matmul(run, left, right):
    a, b = integers(left, "f4", 9) - 4, integers(right, "f4", 7) - 3
    assert_array_equal(run(xp.matmul, a, b), a @ b)


@both_kinds
@pytest.mark.parametrize("n", [7, 64, 65, 100, 300])
def test_elimination(run, n, dtype):
    a, b = well_conditioned((2, n, n), dtype), random((2, n, 5), dtype)
    residuals.check_solve(a, b, run(xp.linalg.solve, a, b))
    residuals.check_determinant(a, run(xp.linalg.det, a), *run(xp.linalg.slogdet, a))


@pytest.mark.parametrize("n", [7, 150])
def test_cholesky_and_qr(run, n):
    a, tall = positive_definite((2, n, n), "f4"), random((2, n + 9, n), "f4")
    residuals.check_cholesky(a, run(xp.linalg.cholesky, a))
    residuals.check_qr(tall, *run(xp.linalg.qr, tall), False)


@pytest.mark.parametrize("n", [3, 32])
def test_jacobi(run, n):
    a, tall = hermitian((5, n, n), "f4"), random((5, n + 9, n), "f4")
    residuals.check_eigh(a, *run(xp.linalg.eigh, a))
    residuals.check_svd(tall, *run(xp.linalg.svd, tall, full_matrices=False), False)


@pytest.mark.parametrize("length", [60, 1024, 5040, 16_384, 1031])
def test_transforms(run, length):
    z = random((3, length), "c8")
    residuals.check_transform(run(xp.fft.fft, z), np.fft.fft(z.astype("c16")), length)
    residuals.check_transform(run(xp.fft.rfft, z.real), np.fft.rfft(z.real.astype("f8")), length)


def test_a_large_transform(run):
    a = random((20, 15_000), "f4")
    residuals.check_transform(run(xp.fft.rfft, a), np.fft.rfft(a.astype("f8")), a.shape[1])


@both_sizes
def test_random_draws(opencl, shape):
    def draws(device):
        rng = default_rng(0, device)
        reals = rng.random(shape, xp.float32), rng.standard_normal(shape, xp.float32)
        return [np.from_dlpack(x, device="cpu") for x in (rng.integers(10**15, size=shape), *reals)]

    (*exact, normal), (*wanted, wanted_normal) = draws(opencl), draws("cpu")
    for got, on_cpu in zip(exact, wanted, strict=True):
        assert_array_equal(got, on_cpu)
    assert_allclose(normal, wanted_normal, rtol=8 * EPS)


def test_16_bit_floats_and_bytes(run):
    a, b = integers((70, 45), "f2", 9), integers((45, 66), "f2", 9)
    assert_array_equal(run(xp.matmul, a, b), (a.astype("f4") @ b).astype("f2"), strict=True)
    assert_array_equal(run(lambda x: x * 0.1, a), a * 0.1, strict=True)
    k, u = integers((70, 45), "i1", 256), integers((45, 66), "u1", 256)
    assert_array_equal(run(xp.matmul, k, u, dtype=xp.int32), k.astype("i4") @ u, strict=True)
