"""Results that fit their dtype although a step on the way to them would not, and NaN in eigh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayarm as xp
from tests import residuals

# For the general kernels, on one work-item and on many, and for generated ones.
LENGTHS = (24, 5000, 300_000)


def apply(function, host, device, **options):
    return np.from_dlpack(function(xp.asarray(host, device=device), **options), device="cpu")


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_a_product_after_a_zero_is_zero(device, dtype):
    for n in LENGTHS:
        a = np.arange(n).astype(dtype)
        assert apply(xp.prod, a, device) == 0
        assert_array_equal(apply(xp.prod, np.stack([a] * 4, axis=1), device, axis=0), np.zeros(4))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_large_and_small_factors_cancel(opencl, dtype):
    large = 2.0 ** (np.finfo(dtype).maxexp - 4)
    for n in LENGTHS:
        a = np.resize(np.array([large, -1 / large], dtype), n)
        a[-1] *= 3
        assert apply(xp.prod, a, opencl) == 3


def test_products_that_do_not_fit(opencl):
    for n in LENGTHS:
        assert apply(xp.prod, np.full(n + 1, -1e30, "f4"), opencl) == -np.inf
        vanished = apply(xp.prod, np.full(n + 1, -1e-30, "f4"), opencl)
        assert vanished == 0
        assert np.signbit(vanished)
        for first, last, expected in [
            (0, np.inf, np.nan),
            (2, np.nan, np.nan),
            (2, np.inf, np.inf),
        ]:
            a = np.ones(n, "f4")
            a[[0, -1]] = first, last
            assert_array_equal(apply(xp.prod, a, opencl), expected)


@pytest.mark.parametrize("size", [1e-30, 1e-22, 1e-18, 1e17, 1e19, 1e30, 3e38])
def test_float32_deviations_of_any_size(device, size):
    for n in LENGTHS:
        a = (np.random.default_rng(n).uniform(-1, 1, n) * size).astype("f4")
        a[: n // 3] *= 1e-6
        wide, bound = a.astype("f8"), 4 * np.finfo("f4").eps
        assert_allclose(apply(xp.std, a, device), wide.std(), rtol=bound)
        if 1e-19 < size < 2e19:
            assert_allclose(apply(xp.var, a, device), wide.var(), rtol=bound)
        elif size > 1:
            assert apply(xp.var, a, device) == np.inf


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_deviations_at_the_ends_of_the_range(opencl, dtype):
    info = np.finfo(dtype)
    for n in LENGTHS:
        for size in (info.max / 1.5, info.smallest_normal * 4):
            a = np.resize(np.array([size, -size], dtype), n)
            assert_allclose(apply(xp.std, a, opencl), size, rtol=4 * info.eps)
            assert apply(xp.var, abs(a), opencl) == 0
        for bad in (np.inf, np.nan):
            a[n // 2] = bad
            assert np.isnan(apply(xp.var, a, opencl))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("n", [1, 2, 3, 8, 40])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_eigh_gives_nan_for_each_matrix_that_is_not_finite(device, dtype, n, bad):
    clean = residuals.hermitian((4, n, n), dtype)
    a = clean.copy()
    a[0, 0, 0] = a[2, -1, 0] = bad
    a[1][np.triu_indices(n, 1)] = bad  # never read
    x = xp.asarray(a, device=device)
    results = (*xp.linalg.eigh(x), xp.linalg.eigvalsh(x))
    values, vectors, alone = hosts = [np.from_dlpack(part, device="cpu") for part in results]
    assert all(np.isnan(part[::2]).all() for part in hosts)
    residuals.check_eigh(clean[1::2], values[1::2], vectors[1::2])
    residuals.check_eigh(clean[1::2], alone[1::2])
