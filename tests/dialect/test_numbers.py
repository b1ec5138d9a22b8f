"""0-d results act as NumPy's scalars do."""

import math
from collections import Counter

import pytest

import arrayarm as xp
import arrayarm.numpy as np


@pytest.fixture
def x(device):
    return np.array([1.5, 2.25, 2.25], device=device)


def test_they_round_hash_and_format(x):
    total = x.sum()
    assert (round(x[1]), round(x[1], 1), math.floor(x[0]), math.ceil(x[0])) == (2, 2.2, 1, 2)
    assert {6: "found"}[total] == "found"
    assert Counter(x) == {1.5: 1, 2.25: 2}
    assert f"{total:.2f} {total} {x.argmax():03d}" == "6.00 6.0 001"
    assert [7] * x.argmax() == [7]


def test_an_update_replaces_a_result(x):
    total, history = x.sum(), []
    for _ in range(2):
        history.append(total)
        total += 1
    assert [*map(float, history), float(total)] == [6, 7, 8]


def test_an_update_changes_an_array_that_was_asked_for(x):
    for made in (np.zeros((), device=x.device), np.array(0.0, device=x.device), (x * 0)[0, ...]):
        same = made
        made += 1
        assert float(same) == 1


def test_a_module_that_imports_only_the_standard_updates_in_place():
    scope = {"xp": xp}
    exec("total = xp.sum(xp.ones(2)); same = total; total += 1", scope)
    assert float(scope["same"]) == 3


def test_a_list_of_them_makes_an_array(x):
    with xp.default_device(x.device):
        assert np.array([[x[0], 1], [x.argmax(), True]]).tolist() == [[1.5, 1], [1, 1]]
        assert np.array([x.argmax(), 2]).dtype == np.int64
        assert np.array([x[0], x[1]], dtype=int).tolist() == [1, 2]
        assert np.array([x.astype("f4")[0]] * 2).dtype == np.float32
