"""The transform kernels: every radix, one pass and several, Bluestein, layouts and the tables."""

import math

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._cl import fft
from arrayarm._cl.fft import recipes, tables
from tests.residuals import COMPLEX, check_transform, extended, random

every_dtype = pytest.mark.parametrize("dtype", COMPLEX, ids=str)


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


def check(rt, host, axis, inverse=False, view=None):
    result = rt.download(fft.fft(rt, view or rt.upload(host), axis, inverse, 0.5))
    wide = extended(host)
    expected = (
        np.fft.ifft(wide, axis=axis, norm="forward") if inverse else np.fft.fft(wide, axis=axis)
    )
    assert result.dtype == host.dtype
    check_transform(result, expected / 2, host.shape[axis])


def check_forward_real(rt, host, axis, view=None):
    result = rt.download(fft.rfft(rt, view or rt.upload(host), axis, "ortho"))
    assert result.real.dtype == host.dtype
    check_transform(result, np.fft.rfft(extended(host), axis=axis, norm="ortho"), host.shape[axis])


def check_inverse_real(rt, host, axis):
    """Terms that must be real are given imaginary parts, which count for nothing."""
    length = host.shape[axis]
    half = host.take(range(length // 2 + 1), axis)
    expected = np.fft.irfft(extended(half), length, axis)
    np.moveaxis(half, axis, 0).imag[[0, 0 if length % 2 else -1]] = np.nan
    result = rt.download(fft.irfft(rt, rt.upload(half), length, axis, "backward"))
    assert result.dtype == host.real.dtype
    check_transform(result, expected, length)


def check_real(rt, host, axis):
    check_forward_real(rt, host.real, axis)
    check_inverse_real(rt, host, axis)


@pytest.fixture
def fixed_from(monkeypatch):
    """Sets the size from which any device gets kernels that are compiled for their lines."""

    def choose(size):
        def plan(rt, problem):
            return recipes._Planner(rt, problem, may_fix=problem.size >= size).plan()

        monkeypatch.setattr(recipes, "LARGE_PRIMES_FROM", size)
        monkeypatch.setattr(fft, "plan", plan)
        monkeypatch.setattr(fft, "_plan", fft._plan.__wrapped__)

    return choose


@every_dtype
def test_every_short_length(rt, dtype):
    for length in range(1, 130):
        check(rt, random((5, length), dtype), 1, inverse=length % 3 == 0)
        check_real(rt, random((50, length), dtype), 1)


@every_dtype
@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize(
    "length",
    [
        256,
        343,
        512,
        1000,
        1024,
        2048,
        2187,
        3125,
        4096,
        4099,
        5040,
        8192,
        16807,
        30000,
        30030,
        65537,
    ],
)
def test_long_lengths(rt, dtype, length, inverse):
    host = random((3, length), dtype)
    check(rt, host, 1, inverse)
    if inverse:
        check_inverse_real(rt, host, 1)
    else:
        check_forward_real(rt, host.real, 1)


@pytest.mark.parametrize("length", [2**21, 2 * 3**12, 1_000_003])
def test_one_long_vector_keeps_its_accuracy(rt, fixed_from, length):
    if rt.is_pocl:  # which takes seconds to compile each pass
        fixed_from(math.inf)
    check(rt, random((length,), np.complex64), 0)


@every_dtype
@pytest.mark.parametrize("shape", [(700, 6, 9), (3, 2048, 5), (2, 1031, 3), (11, 1, 64), (1, 9, 1)])
def test_every_axis(rt, dtype, shape):
    for axis in range(3):
        check(rt, random(shape, dtype), axis, inverse=axis == 1)
        check_real(rt, random(shape, dtype), axis)


@every_dtype
def test_views_are_read_in_place_and_left_unchanged(rt, dtype):
    host = random((12, 22, 10), dtype)
    base = rt.upload(host)
    key = (slice(None, None, -1), slice(1, None, 2), slice(8, 1, -3))
    cases = [
        (host[key], base.index(key)),
        (host.transpose(2, 0, 1), base.permute((2, 0, 1))),
        (np.broadcast_to(host[3, 4], (4, 6, 10)), base.index((3, 4)).broadcast((4, 6, 10))),
    ]
    for values, view in cases:
        for axis in range(3):
            check(rt, values, axis, view=view)
    np.testing.assert_array_equal(rt.download(base), host)


def test_real_views_need_no_alignment(rt):
    host = random((6, 41), np.float32)
    base = rt.upload(host)
    for rows in (slice(None), slice(None, None, 2), slice(3, 4)):
        for columns in (slice(40), slice(1, None), slice(None, 0, -1), slice(1, None, 2)):
            check_forward_real(rt, host[rows, columns], 1, base.index((rows, columns)))


FIXED_CASES = [
    (check, (1, 9000), 1),
    (check_forward_real, (7, 2 * 11 * 6), 1),
    (check_inverse_real, (2 * 37, 3), 0),
]
MORE_FIXED_CASES = [
    (each, shape, axis)
    for each in (check, check_forward_real, check_inverse_real)
    for shape, axis in [
        ((9, 31), 1),
        ((3, 2048, 9), 1),
        ((2, 16384), 1),
        ((5, 999), 1),
        ((8198,), 0),
    ]
]


@pytest.mark.oclgrind
@pytest.mark.parametrize(("each", "shape", "axis"), FIXED_CASES)
def test_kernels_compiled_for_their_lines(rt, fixed_from, each, shape, axis):
    fixed_from(0)
    host = random(shape, np.complex64)
    each(rt, host.real if each is check_forward_real else host, axis)


@pytest.mark.parametrize(("each", "shape", "axis"), MORE_FIXED_CASES)
def test_every_kind_of_compiled_line(rt, fixed_from, each, shape, axis):
    test_kernels_compiled_for_their_lines(rt, fixed_from, each, shape, axis)


def test_many_lengths_share_one_program(rt):
    check(rt, random((3, 11), np.complex64), 1)
    with xp.profile() as profile:
        for length in range(200, 220):
            fft.fft(rt, rt.zeros((3, length), COMPLEX[0]), 1, False, 1.0)
    assert "compile" not in {event.kind for event in profile.events}


def test_empty_arrays(rt, opencl):
    assert fft.fft(rt, rt.empty((0, 8), COMPLEX[0]), 1, False, 1.0).shape == (0, 8)
    assert xp.fft.rfft(xp.ones((2, 8), device=opencl)).shape == (2, 5)
    assert xp.fft.rfft(xp.ones((0, 8), device=opencl)).shape == (0, 5)
    with pytest.raises(ValueError, match="at least one point"):
        xp.fft.rfft(xp.ones((2, 0), device=opencl))


@pytest.mark.parametrize("length", [16, 17, 8192])
def test_nan_stays_in_its_own_transform(rt, length):
    host = random((3, length), np.complex64)
    host[1, 5] = np.nan
    result = rt.download(fft.fft(rt, rt.upload(host), 1, False, 1.0))
    assert np.isnan(result).all(axis=1).tolist() == [False, True, False]
    assert np.isfinite(result[::2]).all()


@pytest.mark.parametrize(("length", "passes"), [(512, 1), (2**14, 2), (101, 2)])
def test_launches_and_no_transfers(rt, length, passes):
    view = rt.upload(random((2, length), np.complex64))
    fft.fft(rt, view, 1, False, 1.0)
    with xp.profile() as profile:
        fft.fft(rt, view, 1, False, 1.0)
    assert [(event.kind, event.name) for event in profile.events] == [("kernel", "fft")] * passes


@pytest.mark.parametrize("length", [64, 63])
def test_a_short_real_transform_is_one_launch(opencl, length):
    x = xp.ones((length,), device=opencl)
    xp.fft.irfft(xp.fft.rfft(x), n=length)
    with xp.profile() as profile:
        xp.fft.irfft(xp.fft.rfft(x), n=length)
    assert [(event.kind, event.name) for event in profile.events] == [("kernel", "fft")] * 2


def test_tables_are_bounded(rt, monkeypatch):
    monkeypatch.setattr(tables, "CACHED_TABLES", 5)
    monkeypatch.setattr(tables, "CACHED_TABLE_BYTES", 20_000)
    cached = tables.tables_of(rt, COMPLEX[0])
    cached._kept.clear()
    for length in (11, 13, 17, 19, 401, 409, 419, 5003, 11):
        check(rt, random((length,), np.complex64), 0)
        assert len(cached._kept) <= 5
        assert cached.nbytes() <= 20_000


@pytest.mark.oclgrind
@pytest.mark.parametrize(
    ("shape", "axis"), [((3, 32), 1), ((2, 105, 3), 1), ((2, 11), 1), ((24,), 0), ((2048, 4), 0)]
)
def test_tiny(rt, shape, axis):
    check(rt, random(shape, np.complex64), axis)
    if math.prod(shape) < 1000:
        check_real(rt, random(shape, np.complex64), axis)
