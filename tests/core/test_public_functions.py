"""A function that remembers its calls still looks and reports like a Python one."""

import copy
import inspect
import pickle
import pydoc

import pytest

import arrayarm as xp
from arrayarm._core import dispatch

REMEMBERING = {
    f"{module.__name__}.{name}": value
    for module in (xp, xp.linalg, xp.fft)
    for name, value in vars(module).items()
    if type(value) is type(xp.add) and not name.startswith("_")
}


def test_they_keep_their_names_documentation_and_signatures():
    assert {"arrayarm.sum", "arrayarm.zeros", "arrayarm.matmul"} <= set(REMEMBERING)
    for function in REMEMBERING.values():
        original = inspect.unwrap(function)
        assert (function.__name__, function.__doc__) == (original.__name__, original.__doc__)
        assert function.__doc__
        assert inspect.signature(function) == inspect.signature(original)
        assert inspect.isroutine(function)
    assert list(inspect.signature(xp.sum).parameters) == ["x", "axis", "dtype", "keepdims"]
    assert "keepdims: bool = False" in pydoc.plain(pydoc.render_doc(xp.sum))


def test_they_pickle_and_copy_by_name():
    for name, function in REMEMBERING.items():
        assert pickle.loads(pickle.dumps(function)) is function, name
        assert copy.deepcopy(function) is function, name


def test_a_wrong_call_is_refused_in_the_functions_name():
    x = xp.ones(2)
    for _ in range(2):
        xp.sum(x, axis=0)
        with pytest.raises(TypeError, match=r"sum\(\) takes 1 positional"):
            xp.sum(x, 0)


CALLS = {
    "add": lambda x: x + x,
    "update": lambda x: x.__imul__(1),
    "assign": lambda x: x.__setitem__(0, 1),
    "cast": lambda x: xp.astype(x, xp.int32),
    "where": lambda x: xp.where(x > 0, x, 0.0),
    "fill": xp.ones_like,
    "arange": lambda x: xp.arange(9, device=x.device),
    "sum": xp.sum,
    "matmul": lambda x: x @ x,
    "sort": xp.sort,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_profile_shows_remembered_calls_too(device, name):
    def kernels(times):
        with xp.profile() as recording:
            for _ in range(times):
                CALLS[name](x)
        return [event.name for event in recording.events if event.kind != "compile"]

    x = xp.ones((4, 4), dtype=xp.float32, device=device)
    dispatch.forget()
    first = kernels(1)
    CALLS[name](x)
    assert first
    assert kernels(3) == first * 3
