"""`arrayarm.numpy.random` gives NumPy's own streams, on the default device."""

import copy
import pickle

import pytest
from dialect_checks import check

import arrayarm.numpy as np

SOURCES = (
    "r = np.random.default_rng(3)",
    "r = np.random.RandomState(3)",
    "r = np.random; r.seed(3)",
)
DRAWS = (
    "r.random(3), r.normal(1, 2, (2, 2)), r.random(), r.poisson(3, 4), r.uniform(size=2)",
    "r.permutation(5), r.permutation(A), r.permutation([1, 2, 3]), r.random()",
    "r.shuffle(A); r.shuffle(x[::2]); A, x, r.random()",
    "rows = list(A); r.shuffle(rows); rows, A",
    "r.choice(x, 4), r.choice(x, (2, 2), False), r.choice(5, 3), r.choice(v, 2, p=[0.5, 0, 0.5])",
)


@pytest.mark.parametrize("draws", DRAWS, ids=lambda line: line[:20])
@pytest.mark.parametrize("source", SOURCES, ids=("generator", "state", "module"))
def test_streams_are_numpys(source, draws, device):
    want, _ = check(f"{source}; {draws}", device)
    assert not isinstance(want, Exception)


def test_a_generator_shuffles_any_axis_and_spawns(device):
    line = f"{SOURCES[0]}; r.shuffle(A, axis=1); A, r.permutation(T, 2), r.spawn(2)[1].random(2)"
    assert not isinstance(check(line, device)[0], Exception)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_copy_carries_on_the_stream(make):
    source = make(5)
    source.random(3)
    copies = [pickle.loads(pickle.dumps(source)), copy.deepcopy(source)]
    wanted = source.random(2).tolist()
    assert [(type(each), each.random(2).tolist()) for each in copies] == [
        (type(source), wanted)
    ] * 2
