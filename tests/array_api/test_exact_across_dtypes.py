"""Values that a careless choice of dtype would round, wrap or flush."""

import bisect

import numpy as np
import pytest

import arrayarm as xp

SIGNED = [-(2**63), -5, 0, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1]
UNSIGNED = [0, 2**53 + 1, 2**53 + 2, 2**63 - 1, 2**63, 2**64 - 5, 2**64 - 1]
PAIRS = [
    ((SIGNED, xp.int64), (UNSIGNED, xp.uint64)),
    ((UNSIGNED, xp.uint64), (SIGNED, xp.int64)),
    ((UNSIGNED, xp.uint64), ([-5, -1, 0, 7], xp.int8)),
    (([-5, -1, 0, 7], xp.int8), (UNSIGNED, xp.uint64)),
]


def arrays(device, *pairs):
    return [xp.asarray(values, dtype=dtype, device=device) for values, dtype in pairs]


@pytest.mark.parametrize(("data", "keys"), PAIRS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_is_exact_between_signed_and_unsigned(device, data, keys, side):
    search = getattr(bisect, f"bisect_{side}")
    for _ in range(2):
        found = xp.searchsorted(*arrays(device, data, keys), side=side)
        assert found.tolist() == [search(data[0], key) for key in keys[0]]


@pytest.mark.parametrize(("elements", "members"), PAIRS)
@pytest.mark.parametrize("invert", [False, True])
def test_isin_is_exact_between_signed_and_unsigned(device, elements, members, invert):
    found = xp.isin(*arrays(device, elements, members), invert=invert)
    assert found.tolist() == [(each in members[0]) != invert for each in elements[0]]


def test_linspace_spreads_its_points_when_the_step_alone_would_vanish():
    assert xp.linspace(0, 5e-323, 24).tolist() == np.linspace(0, 5e-323, 24).tolist()


@pytest.mark.parametrize(
    ("call", "values", "out"),
    [
        (np.sum, np.full(4, 2**62, "i8"), np.zeros((), "f8")),
        (np.sum, np.array([2**24, 1, 1, 1], "f4"), np.zeros((), "f8")),
        (np.add.reduce, np.full(4, 3e38, "f4"), np.zeros((), "f8")),
        (np.prod, np.full(4, 2.0**100, "f4"), np.zeros((), "f8")),
        (np.nansum, np.array([2**24, np.nan, 1], "f4"), np.zeros((), "f8")),
        (np.cumsum, np.array([2**24, 1, 1], "f4"), np.zeros(3, "f8")),
        (np.cumprod, np.full(3, 2**31, "i8"), np.zeros(3, "f8")),
        (np.cumsum, np.ones(3, bool), np.zeros(3, "u4")),
        (np.mean, np.array([2**24, 1], "f4"), np.zeros((), "f8")),
        (lambda x, out: np.einsum("i,i", x, x, out=out), np.full(3, 100, "i1"), np.zeros((), "i8")),
        (np.negative, np.arange(3.0), np.zeros((2, 3))),
    ],
)
def test_out_acts_as_in_numpy(device, call, values, out):
    if xp.float64 not in xp.__array_namespace_info__().dtypes(device=device).values():
        values, out = np.ones(3, "i1"), np.zeros(out.shape, "f4")
    ours = xp.asarray(out, device=device, copy=True)
    assert call(xp.asarray(values, device=device), out=ours) is ours
    assert ours.tolist() == call(values, out=out.copy()).tolist()
