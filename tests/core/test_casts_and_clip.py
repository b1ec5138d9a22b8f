"""Values outside a range: casts to integers follow one rule everywhere, and clip is exact."""

import math

import numpy as np
import pytest
from core_helpers import deferred_size, to_numpy

import arrayarm as xp

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
MAGNITUDES = [0.0, 0.9, 1.5, 128, 300.7, 70_000, 2**31, 3e9, 2**32, 1e12, 2**63, 1e19, 2**64, 1e30]
VALUES = [math.nan, math.inf, -math.inf, *MAGNITUDES, *(-value for value in MAGNITUDES)]


def by_the_rule(value, target):
    """Saturate at 64 bits, and then wrap."""
    if math.isnan(value):
        return 0
    highest = 2**64 - 1 if target == "uint64" else 2**63 - 1
    limits = np.iinfo(target)
    return (int(max(-(2**63), min(value, highest))) - limits.min) % 2**limits.bits + limits.min


@pytest.mark.parametrize("target", INTEGERS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_float_saturates_at_64_bits_and_then_wraps(device, dtype, target):
    host = np.array(VALUES, dtype)
    expected = np.array([by_the_rule(value, target) for value in host.tolist()], target)
    for size in (host.size, 5000, deferred_size(device)):
        x = xp.asarray(np.resize(host, size), device=device)
        result = xp.astype(x, getattr(xp, target))
        np.testing.assert_array_equal(to_numpy(result), np.resize(expected, size), strict=True)
    x = xp.asarray(host, device=device)
    assert xp.astype(x[::-1], getattr(xp, target)).tolist() == expected[::-1].tolist()
    assert [int(xp.astype(value, getattr(xp, target))) for value in x] == expected.tolist()


@pytest.mark.parametrize("is_large", [False, True])
def test_clip_gives_numpys_values(device, is_large):
    host = np.resize(np.array(VALUES, "float32"), deferred_size(device) if is_large else 31)
    x = xp.asarray(host, device=device, copy=True)
    for bounds in [(-1, 2.5), (None, 1), (1, None), (None, None), (3, 2), (math.nan, 1), (-1, 2)]:
        result = to_numpy(xp.clip(x, *bounds))
        np.testing.assert_array_equal(result, np.clip(host, *bounds), strict=True)
    result = to_numpy(xp.clip(x, x[::-1], 200))
    np.testing.assert_array_equal(result, np.clip(host, host[::-1], 200), strict=True)


def test_clip_ignores_integer_bounds_that_no_value_can_reach(device):
    x = xp.asarray([0, 5, 255], dtype=xp.uint8, device=device)
    for low, high in [(1, 9), (-1, 9), (1, 300), (-(2**70), 2**70)] * 2:
        result = xp.clip(x, low, high)
        assert result.dtype == xp.uint8
        assert result.tolist() == [max(low, min(value, high)) for value in (0, 5, 255)]


def test_clip_without_bounds_copies(device):
    x = xp.zeros(2, device=device)
    for _ in range(2):
        xp.clip(x)[0] = 1
    assert x.tolist() == [0, 0]
