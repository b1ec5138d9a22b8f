"""Sorting and searching give NumPy's stable results, bit for bit."""

import numpy as np
import pytest

from arrayarm._cl import radix, sort
from arrayarm._core import dtypes

REAL = [dtype for dtype in dtypes.STANDARD if dtype.kind != "c"]


def awkward_values(dtype, shape):
    """Random bits mixed with many ties among the dtype's extremes, zeros and NaNs."""
    rng = np.random.default_rng(0)
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "f":
        tiny = np.finfo(dtype).smallest_subnormal
        special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, tiny, -tiny, 1, -1]
    else:
        special = [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max]
    bits = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    return np.where(rng.random(shape) < 0.5, bits, rng.choice(np.array(special, dtype), shape))


def check(backend, host, axis, descending, x=None):
    x = x or backend.from_host(host)
    if descending:
        backwards = np.argsort(np.flip(host, axis), axis, kind="stable")
        order = host.shape[axis] - 1 - np.flip(backwards, axis)
    else:
        order = np.argsort(host, axis, kind="stable")
    positions = backend.to_host(sort.argsort(backend.runtime, x, axis, descending))
    np.testing.assert_array_equal(positions, order, strict=True)
    values = backend.to_host(sort.sort(backend.runtime, x, axis, descending))
    assert (values.dtype, values.shape) == (host.dtype, host.shape)
    assert values.tobytes() == np.take_along_axis(host, order, axis).tobytes()


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_every_dtype(opencl, dtype, descending):
    for shape in [(7, 30), (2, 10_000)]:
        check(opencl._backend, awkward_values(dtype, shape), 1, descending)


def test_lengths_around_every_boundary(opencl):
    edges = [sort.RUN << level for level in range(12)]
    for length in [0, 1, 2, 3, *(edge + change for edge in edges for change in (-1, 0, 1))]:
        host = awkward_values("float32", (3 + 3000 // (length + 1), length))
        check(opencl._backend, host, 1, descending=length % 2 == 1)


@pytest.mark.parametrize("pattern", ["random", "rising", "falling", "equal"])
def test_a_long_vector(opencl, pattern):
    rising = np.arange(150_001, dtype=np.int32)
    patterns = {
        "random": awkward_values("int32", rising.shape),
        "rising": rising,
        "falling": -rising,
        "equal": np.full_like(rising, np.iinfo(np.int32).max),
    }
    check(opencl._backend, patterns[pattern], 0, descending=False)


@pytest.fixture
def by_digits(opencl, monkeypatch):
    """The backend, sorting every array as a GPU sorts large ones."""

    def plan(rt, *problem):
        return radix.plan(rt, *problem) or pytest.skip("the device's groups are too small")

    monkeypatch.setattr(sort, "_plan", sort._plan.__wrapped__)
    monkeypatch.setattr(sort, "_plan_merges", plan)
    return opencl._backend


def test_sorting_by_digits(by_digits):
    tile = radix.DIGITS * radix.RUNS[0]
    for shape in [(2, 1), (3, tile), (2, tile + 1), (2, 2 * radix.MIN_SLICE * tile + 7)]:
        check(by_digits, awkward_values("float32", shape), 1, descending=shape[0] == 3)
    host = awkward_values("int32", (3, 20_000))
    key = (slice(None, None, -1), slice(1, None, 2))
    check(by_digits, host[key], 1, True, by_digits.from_host(host).index(key))


@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_every_dtype_by_digits(by_digits, dtype):
    for descending in (False, True):
        check(by_digits, awkward_values(dtype, (2, 10_000)), 1, descending)


@pytest.mark.parametrize("axis", range(3))
def test_any_axis_of_a_view(opencl, axis):
    host = awkward_values("float32", (12, 25, 31))
    x = opencl._backend.from_host(host)
    key = (slice(None, None, -1), slice(1, None, 2), slice(3, None))
    check(opencl._backend, host, axis, False, x)
    check(opencl._backend, host[key].T, axis, True, x.index(key).permute((2, 1, 0)))
    repeated = x.index((0, 0)).broadcast((2, 3, 31))
    check(opencl._backend, np.broadcast_to(host[0, 0], (2, 3, 31)), axis, False, repeated)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_searchsorted(opencl, dtype, side):
    backend = opencl._backend
    needles = awkward_values(dtype, (20, 30))
    for length in (0, 1, 2, 501):
        haystack = np.sort(awkward_values(dtype, (length,)))
        backwards = backend.from_host(haystack[::-1]).index((slice(None, None, -1),))
        found = sort.searchsorted(
            backend.runtime, backwards, backend.from_host(needles).index((3,)), side
        )
        wanted = np.searchsorted(haystack, needles[3], side)
        np.testing.assert_array_equal(backend.to_host(found), wanted, strict=True)
    found = sort.searchsorted(
        backend.runtime, backwards, backend.from_host(needles).permute((1, 0)), side
    )
    wanted = np.searchsorted(haystack, needles.T, side)
    np.testing.assert_array_equal(backend.to_host(found), wanted, strict=True)


@pytest.mark.oclgrind
def test_every_sorting_kernel(opencl):
    backend, dtype = opencl._backend, dtypes.float32
    for shape in [(3, 11), (1, 2 * sort.GROUP * sort.RUN + 5)]:
        check(backend, awkward_values(dtype, shape), 1, descending=True)
    values = backend.from_host(np.array([1, 2, 2, 5], dtype))
    assert backend.to_host(
        sort.searchsorted(backend.runtime, values, values, "right")
    ).tolist() == [1, 3, 3, 4]


@pytest.mark.oclgrind
def test_every_kernel_that_sorts_by_digits(by_digits):
    host = awkward_values("float32", (1, radix.DIGITS * radix.RUNS[0] + 5))
    check(by_digits, host, 1, descending=False)
