"""The short ways for single values and for a few picked elements agree with NumPy."""

import itertools
import operator

import numpy as np
import pytest

import arrayarm as xp

VALUES = {
    "float64": [0.0, -0.0, 1.5, -3.0, 1e308, np.inf, np.nan],
    "int64": [0, 1, -7, 2**53 + 1, 2**63 - 1, -(2**63)],
}
ARITHMETIC = ["add", "sub", "mul", "truediv"]


def outcome(value):
    return value.dtype, repr(value.item())


@pytest.mark.parametrize("dtype", VALUES)
@pytest.mark.parametrize("name", [*ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"])
def test_operators_on_single_values(dtype, name):
    apply = getattr(operator, name)
    host = np.array(VALUES[dtype], dtype)
    x = xp.asarray(host, device="cpu")
    for i, j in itertools.product(range(host.size), repeat=2):
        with np.errstate(all="ignore"):
            expected = outcome(apply(host[i, ...], host[j, ...]))
        for left, right in ((x[i], x[j]), (x[i], host[j].item()), (host[i].item(), x[j])):
            assert outcome(apply(left, right)) == expected


@pytest.mark.parametrize("name", ARITHMETIC)
def test_an_update_changes_the_single_value_and_not_its_source(device, name):
    x = xp.asarray([6.0, 4.0], device=device)
    element = x[0]
    assert getattr(operator, f"i{name}")(element, 2) is element
    assert float(element) == getattr(operator, name)(6.0, 2)
    assert x.tolist() == [6.0, 4.0]


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
@pytest.mark.parametrize("length", [1, 63, 129, 2048, 2049])
def test_picking_from_a_vector(device, dtype, length):
    rng = np.random.default_rng(length)
    host = rng.integers(-99, 99, 2 * length + 1).astype(dtype)
    x = xp.asarray(host, device=device)[:0:-2]
    for key in (rng.integers(-length, length, 2 * length), rng.random(2 * length) < 0.4):
        assert x[xp.asarray(key, device=device)[1::2]].tolist() == host[:0:-2][key[1::2]].tolist()
    assert x[xp.zeros(length, dtype=xp.bool, device=device)].shape == (0,)
    for bad in (length, -length - 1):
        with pytest.raises(IndexError, match="out of bounds"):
            x[xp.asarray([0, bad], device=device)]
