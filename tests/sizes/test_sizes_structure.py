"""Creating, moving, picking and ordering elements give NumPy's bits at every size."""

import functools

import draws
import numpy as np
import pytest
import structure_calls as calls
import thresholds
from draws import LAYOUTS, assert_same, fetch, lay_out, noting

import arrayarm as xp

pytestmark = pytest.mark.native

# The calls, the kinds of dtype that they take, and their thresholds.
FAMILIES = [
    (calls.CREATION, "biufc", thresholds.of_copies),
    (calls.MANIPULATION, "iufc", thresholds.of_copies),
    (calls.ASSIGNMENT, "biufc", thresholds.of_copies),
    (calls.INDEXING, "biufc", thresholds.of_indexing),
    (calls.SORTING, "iuf", thresholds.of_sorts),
    (calls.SETS, "biufc", thresholds.of_sorts),
]
CASES = {label: (call, *rest) for table, *rest in FAMILIES for label, call in table.items()}
COVERED = {label.split()[0] for label in CASES}


def as_tuple(result):
    return tuple(result) if isinstance(result, tuple | list) else (result,)


def dtypes_for(label, kinds, device):
    if label in ("real", "imag"):
        return draws.dtypes(device, "c")
    if draws.is_frugal(device):
        return draws.dtypes(device, "f")
    return draws.dtypes(device, kinds, label)


@pytest.mark.parametrize("label", CASES)
def test_against_numpy(device, label):
    call, kinds, limits_of = CASES[label]
    limits = limits_of(device)
    beyond = [] if draws.is_frugal(device) else [thresholds.ragged(limits)]
    for dtype in dtypes_for(label, kinds, device):
        for size in thresholds.sides(limits) + beyond:
            # Dense arrays share their programs, whatever their offsets.
            is_costly = draws.is_frugal(device) and size >= thresholds.compiles_from(device) / 2
            layout = draws.choose(LAYOUTS[:2] if is_costly else LAYOUTS, label, dtype, size)
            place = functools.partial(lay_out, device=device, layout=layout)
            with noting(label, dtype, size, layout):
                results = as_tuple(call(xp, calls.Operands(size, dtype, place)))
                expected = as_tuple(call(np, calls.Operands(size, dtype, np.copy)))
                for result, wanted in zip(results, expected, strict=True):
                    assert_same(fetch(result, device), wanted)


def test_an_index_out_of_range_is_an_error_and_writes_nothing(device):
    for size in thresholds.sides(thresholds.of_indexing(device)):
        host = np.arange(size)
        x = xp.asarray(host, device=device, copy=True)
        indices = xp.asarray(host[::-1] + (host == size - 1) * size, device=device)
        with noting(size):
            with pytest.raises(IndexError):
                x[indices]
            with pytest.raises(IndexError):
                x[indices] = -1
            assert_same(fetch(x, device), host)


def test_the_last_of_repeated_indices_wins_in_a_long_target(device):
    for size in thresholds.sides(thresholds.of_scatter_targets()):
        rng = draws.generator(size)
        indices = rng.choice([0, -1, size - 1, *rng.integers(size, size=20)], 200)
        values, expected = draws.ordinary(rng, 200, xp.uint8), np.zeros(size, xp.uint8)
        x = xp.asarray(expected, device=device, copy=True)
        x[xp.asarray(indices, device=device)] = xp.asarray(values, device=device)
        expected[indices] = values
        with noting(size):
            assert_same(fetch(x, device), expected)
