"""The names of `arrayarm.numpy`, its classes, and the advice that `arrayarm` gives about it."""

import importlib
import inspect
import pickle
import runpy
from pathlib import Path

import numpy
import pytest

import arrayarm as xp
import arrayarm.numpy as np


def signature(function):
    try:
        return inspect.signature(function)
    except ValueError:  # NumPy 2.3's C functions have none
        return None


@pytest.mark.parametrize("path", ["", ".linalg", ".fft", ".random", ".lib.stride_tricks"])
def test_every_public_name_is_there_with_numpys_signature(path):
    theirs, ours = (importlib.import_module(top + path) for top in ("numpy", "arrayarm.numpy"))
    scope = {}
    exec(f"from arrayarm.numpy{path} import *", scope)
    assert scope.keys() >= set(getattr(theirs, "__all__", ()))
    for name in dir(theirs):
        if name[0] != "_" and name not in ("core", "f2py"):
            original, counterpart = getattr(theirs, name), getattr(ours, name)
            if hasattr(original, "_implementation"):
                assert signature(counterpart) == signature(original)
                assert counterpart.__doc__ == original.__doc__


def test_arrays_have_every_attribute_of_numpys():
    x, theirs = np.ones((2, 2)), numpy.ones((2, 2))
    # NumPy 2.3 still lists some attributes that it has removed.
    names = [name for name in dir(theirs) if name[0] != "_" and hasattr(theirs, name)]
    assert [name for name in names if not hasattr(x, name)] == []


def test_ndarray_serves_annotations_and_isinstance(device):
    assert isinstance(np.ones(2, device=device), np.ndarray)
    assert isinstance(np.array(["text"]), np.ndarray)
    assert not isinstance([1], np.ndarray)
    assert isinstance(None, np.ndarray | None)
    assert np.ndarray[tuple[int], np.dtype[np.float64]].__origin__ is np.ndarray
    assert isinstance(np.add, np.ufunc)


def test_a_subclass_of_ndarray_is_one_of_numpys():
    class Tagged(np.ndarray):
        tag = "mine"

    assert np.arange(3).view(Tagged).tag == "mine"


@pytest.mark.parametrize(
    "values",
    [["a", "b"], [None, 1], [numpy.datetime64("2020-01-01")], numpy.zeros(2, "i4,f8")],
    ids=["strings", "objects", "dates", "records"],
)
def test_other_dtypes_stay_numpys_own(values, device):
    with xp.default_device(device):
        assert type(np.concatenate([np.array(values)] * 2)) is numpy.ndarray


def test_functions_pickle_by_name():
    for function in (np.sum, np.add, np.linalg.norm, np.fft.rfft):
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    ("call", "spelling"),
    [
        (lambda: xp.arccos, "acos"),
        (lambda: xp.linalg.norm, "vector_norm"),
        (lambda: xp.std(xp.ones(3), ddof=1), "correction"),
        (lambda: xp.sum(xp.ones(3), 0), "axis="),
        (lambda: xp.histogram, ""),
    ],
)
def test_the_standard_namespace_says_what_to_write(call, spelling):
    with pytest.raises((AttributeError, TypeError), match=rf"{spelling}.*arrayarm\.numpy"):
        call()


def test_the_table_in_the_manual_is_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/numpy_table.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "run tools/numpy_table.py"
