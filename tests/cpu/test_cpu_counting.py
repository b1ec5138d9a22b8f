"""NumPy's routines that count and match values give its answers when threads share them."""

import numpy as np
import pytest
from guard import guarded
from layouts import sample, thread_count
from numpy.testing import assert_array_equal
from programs import kernel_thresholds, over

import arrayarm as xp
from arrayarm._api import primitives
from arrayarm._numpy.registry import POOLED_FROM

SIZE = POOLED_FROM + 37


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture(params=[1, 3])
def threads(request):
    with thread_count(request.param), kernel_thresholds(work_per_thread=1, min_item=1):
        yield


def kernels_of(function, host, *args, **kwargs):
    """Checks the call against NumPy's, and names the kernels that ran."""
    with xp.profile() as profile:
        results = function(over(host), *args, **kwargs)
    expected = function(host, *args, **kwargs)
    if not isinstance(expected, tuple):
        results, expected = [results], [expected]
    for result, wanted in zip(results, expected, strict=True):
        assert_array_equal(np.asarray(result), wanted, strict=True)
    return {event.name for event in profile.events}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_threads_count_floats_on_and_beside_every_edge(threads, rng, dtype):
    inf = np.inf
    for edges in (np.linspace(-0.7, 1.3, 38), [-inf, -1, 0, 0, 0.1, 5, 5], [0, inf], [2, 2]):
        edges = np.array(edges, dtype)
        near = [np.nextafter(edges, side) for side in (edges, -inf, inf)]
        odd = np.array([np.nan, inf, -inf, -0.0], dtype)
        values = guarded(np.concatenate([*near, odd, sample(rng, 1100, dtype)]))
        counts = primitives.count_bins(over(values), edges.size - 1, over(guarded(edges)), None)
        assert_array_equal(np.asarray(counts), np.histogram(values, edges)[0], strict=True)


@pytest.mark.native
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "float64"])
def test_threads_make_a_histogram(threads, rng, dtype):
    host = (rng.integers(0, 2000, (3, SIZE // 3)) / 10).astype(dtype)[:, ::-1]
    even = [{}, {"bins": 1}, {"bins": 70, "range": (3, 10)}, {"bins": 9, "range": (0.1, 99.1)}]
    for options in (*even, {"bins": [1, 2, 50, 51]}, {"bins": 7, "density": True}):
        assert "count_bins" in kernels_of(np.histogram, host, **options)
    quarters = rng.integers(-9, 9, host.shape) / 4  # whose sums are exact in any order
    for weights in (quarters, quarters.astype("float32")):
        assert "count_bins" in kernels_of(np.histogram, host, 7, weights=weights)
    for options in ({"bins": "sqrt"}, {"weights": host > 3}, {"bins": [0, np.nan]}):
        assert "count_bins" not in kernels_of(np.histogram, host, **options)


@pytest.mark.native
def test_a_histogram_tells_large_integers_apart():
    kernels_of(np.histogram, 2**60 + np.arange(SIZE), [2**60, 2**60 + 3, 2**60 + 9])


def test_threads_count_integers(threads, rng):
    for host in (sample(rng, SIZE, "uint8"), rng.integers(3 * SIZE, size=SIZE)):
        assert "count_bins" in kernels_of(np.bincount, guarded(host), minlength=300)
    for values in (host, host % 5):
        assert "count_bins" in kernels_of(np.bincount, values, rng.integers(9, size=SIZE) / 4)
    host[-1] = -1
    with pytest.raises(ValueError, match="negative"):
        np.bincount(over(host))


@pytest.mark.native
@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "float32", "complex128"])
def test_threads_match_values(threads, rng, dtype):
    pool = sample(rng, 3000, dtype)
    if pool.dtype.kind == "f":
        pool[:3] = np.nan, 0.0, -0.0
    host = rng.choice(pool, SIZE)
    kernels_of(np.unique, host)
    kernels_of(np.unique, host, True, True, True)
    for count in (2, 100, 2000):
        kernels_of(np.isin, host, pool[:count], invert=count == 100)
    if pool.dtype.kind != "c":
        assert "searchsorted" in kernels_of(np.digitize, host, np.sort(pool[3:50]))
