"""Sorts, searches, gathers, masks and scans give NumPy's answers, however threads share them."""

import contextlib

import numpy as np
import pytest
from guard import guarded
from layouts import LAYOUTS, sample, thread_count
from numpy.testing import assert_allclose, assert_array_equal
from programs import kernel_thresholds, over

import arrayarm as xp

REALS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REALS += ["float32", "float64"]
# Two threads deal a sort into 2 buckets, and five into 16.
THREADS = (1, 2, 5)


@contextlib.contextmanager
def sharing(threads):
    with thread_count(threads), kernel_thresholds(work_per_thread=1, min_item=1, scan_run=5):
        yield


@pytest.fixture(params=THREADS)
def threads(request):
    with sharing(request.param):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def assert_same_bits(result, expected):
    result = np.asarray(result)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert result.tobytes() == expected.tobytes()


def awkward(rng, size, dtype):
    """Values that are spread, tied, ordered, or so close that only their low bits differ."""
    spread = sample(rng, size, dtype)
    yield from (spread, rng.choice(spread[:3], size), np.sort(spread), np.sort(spread)[::-1])
    yield np.full(size, spread[0])
    if spread.itemsize == 8:
        near = rng.choice(spread[:2], size).view("u8") ^ rng.integers(300, size=size, dtype="u8")
        yield np.where(rng.random(size) < 0.1, spread, near.view(dtype))
    if spread.dtype.kind == "f":
        tiny = np.finfo(dtype).smallest_subnormal
        odd = np.array([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, tiny, -tiny], dtype)
        for part in (0.02, 0.9):
            yield np.where(rng.random(size) < part, rng.choice(odd, size), spread)
        yield rng.choice(odd[2:5], size)
        yield np.round(spread * 4)


def assert_sorts(host, axis=-1):
    ascending = np.argsort(host, axis, stable=True)
    backwards = np.argsort(np.flip(host, axis), axis, stable=True)
    descending = host.shape[axis] - 1 - np.flip(backwards, axis)
    for order, is_descending in ((ascending, False), (descending, True)):
        options = {"axis": axis, "descending": is_descending}
        assert_same_bits(xp.argsort(over(host), **options), order)
        assert_same_bits(xp.sort(over(host), **options), np.take_along_axis(host, order, axis))


@pytest.mark.parametrize("dtype", REALS)
def test_threads_sort_one_row_stably(threads, rng, dtype):
    for size in (1, 2, 9, 67, 2501):
        for host in awkward(rng, size, dtype):
            assert_sorts(guarded(host.copy()))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float64"])
def test_threads_sort_rows_along_any_axis(threads, rng, dtype):
    for host in awkward(rng, 2 * 70 * 11, dtype):
        for axis in range(3):
            assert_sorts(host.reshape(2, 70, 11), axis)
        assert_sorts(host.reshape(2, -1))


@pytest.mark.native
@pytest.mark.parametrize("count", [2, 3, 40])
def test_threads_sort_at_the_real_thresholds(rng, count):
    with thread_count(count):
        for host in awkward(rng, 30_011, "float64"):
            assert_sorts(host)


@pytest.mark.parametrize("dtype", REALS)
def test_threads_search(threads, rng, dtype):
    for values in awkward(rng, 203, dtype):
        needles = guarded(rng.permutation(values))
        for length, layout in zip((0, 1, 2, 7, 64, 150, 203), LAYOUTS.values(), strict=True):
            ordered = np.sort(values[:length])
            ordered = layout(ordered) if length else ordered
            for side in ("left", "right"):
                found = xp.searchsorted(over(ordered), over(needles), side=side)
                assert_same_bits(found, np.searchsorted(ordered, needles, side))


def ours(key):
    return tuple(over(entry) if isinstance(entry, np.ndarray) else entry for entry in key)


def gathering_keys(rng, shape):
    def picks(axis, *size, dtype="int64"):
        least = -shape[axis] if np.dtype(dtype).kind == "i" else 0
        return guarded(rng.integers(least, shape[axis], size).astype(dtype))

    whole = slice(None)
    for dtype in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"):
        yield (picks(0, 301, dtype=dtype),)
    yield (whole, picks(1, 3, 2))
    yield (whole, picks(1, 40)[::-2], whole)
    yield (whole, whole, picks(2, 259))
    yield (whole, whole, picks(2, 2))
    yield (picks(0, 517), picks(1, 517, dtype="int32"))
    yield (picks(0, 23, 7), picks(1, 23, 7), picks(2, 7, 23).T)
    yield (picks(0, 5, 1, 1), picks(1, 30, 1), picks(2, 1, 3))
    yield (whole, picks(1, 13, 1), picks(2, 13, 14))
    yield (picks(0, 1), picks(1, 1))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
def test_threads_gather(threads, rng, dtype):
    shape = (6, 19, 5)
    for layout in LAYOUTS.values():
        host = layout(sample(rng, shape, dtype))
        for key in gathering_keys(rng, shape):
            assert_same_bits(over(host)[ours(key)], host[key])


def test_threads_find_any_index_out_of_range(threads, rng):
    host = guarded(sample(rng, (6, 19, 5), "int16"))
    before = host.copy()
    for key in gathering_keys(rng, host.shape):
        last = [entry for entry in key if isinstance(entry, np.ndarray)][-1]
        last.flat[rng.integers(last.size)] = 100
        with pytest.raises(IndexError):
            over(host)[ours(key)]
        with pytest.raises(IndexError):
            over(host)[ours(key)] = 1
    assert_array_equal(host, before)


@pytest.mark.parametrize("item", [(), (3,)])
def test_threads_scatter_and_the_last_repeat_wins(threads, rng, item):
    rising = np.flatnonzero(rng.random(900) < 0.5)
    wrapping = np.concatenate([rising - 900, rising])
    for indices in (rising, np.repeat(rising, 2), wrapping, rng.integers(-900, 900, 2000)):
        host, values = guarded(np.zeros((900, *item))), sample(rng, (indices.size, *item), "f8")
        expected = host.copy()
        expected[indices] = values
        over(host)[over(indices)] = over(values)
        assert_same_bits(host, expected)


@pytest.mark.parametrize(("dtype", "item"), [("u1", ()), ("f4", ()), ("c16", ()), ("f8", (3,))])
def test_threads_follow_a_mask(threads, rng, dtype, item):
    for size in (1, 15, 16, 33, 3001):
        for density in (0, 0.01, 0.5, 1):
            mask = guarded(rng.random(size) < density)
            host = guarded(sample(rng, (size, *item), dtype))
            assert_same_bits(over(host)[over(mask)], host[mask])
            for values in (guarded(sample(rng, host[mask].shape, dtype)), np.ones((), dtype)):
                expected = host.copy()
                expected[mask] = values
                over(host)[over(mask)] = over(values)
                assert_same_bits(host, expected)


@pytest.mark.parametrize("shape", [(3001,), (41, 53), (700, 1), (7, 1, 30, 9)], ids=str)
def test_threads_list_what_is_not_zero(threads, rng, shape):
    for layout, density in zip(LAYOUTS.values(), (0.5, 0.01, 0.3, 1, 0, 0.9, 0.1), strict=True):
        mask = layout(rng.random(shape) < density)
        for found, wanted in zip(xp.nonzero(over(mask)), np.nonzero(mask), strict=True):
            assert_same_bits(found, wanted)


def test_threads_repeat(threads, rng):
    for counts in (rng.integers(4, size=3001), np.array([0, 0, 4999, 0, 1, 0]), np.array([1])):
        host = sample(rng, counts.size, "float32")
        assert_same_bits(xp.repeat(over(host), over(counts)), np.repeat(host, counts))


@pytest.mark.parametrize(
    "shape", [(159,), (160,), (1013,), (3, 171), (5, 1100), (4, 9, 37)], ids=str
)
def test_threads_scan(threads, rng, shape):
    for dtype in ("int64", "float32", "float64"):
        terms = guarded(rng.integers(-99, 99, shape).astype(dtype))
        signs = guarded(rng.choice([-1, 1], shape).astype(dtype))
        for axis in range(len(shape)):
            assert_same_bits(xp.cumulative_sum(over(terms), axis=axis), terms.cumsum(axis))
            assert_same_bits(xp.cumulative_prod(over(signs), axis=axis), signs.cumprod(axis))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_long_running_sum_never_falls_and_ignores_the_count_of_threads(rng, dtype):
    terms = (rng.random(2003) * 10.0 ** rng.integers(-20, 1, 2003)).astype(dtype)
    results = []
    for count in THREADS:
        with sharing(count):
            results.append(np.asarray(xp.cumulative_sum(over(terms))))
        assert_same_bits(results[-1], results[0])
    assert (np.diff(results[0]) >= 0).all()
    assert_allclose(results[0], np.cumsum(terms, dtype=np.longdouble), 16 * np.finfo(dtype).eps)


def test_threads_keep_the_special_values_of_a_running_sum(threads):
    huge = 2.0**1023
    for changes in ({}, {44: -huge, 45: huge, 46: huge}, {70: np.inf, 150: -np.inf}):
        terms = np.full(200, -0.0)
        terms[list(changes)] = list(changes.values())
        with np.errstate(invalid="ignore"):
            assert_same_bits(xp.cumulative_sum(over(terms)), np.cumsum(terms))
