"""Every function that has code of ours, against NumPy's, on both devices."""

import re
from pathlib import Path

import numpy
import pytest
from dialect_checks import check

from arrayarm._numpy import table

TEXT = Path(__file__).with_name("calls.txt").read_text()
WORKING, FAILING = (
    [line for line in part.splitlines() if line and not line.startswith("#")]
    for part in TEXT.split("# Errors")
)


@pytest.mark.parametrize("line", WORKING, ids=lambda line: line[:40])
def test_result_is_numpys(line, device):
    want, events = check(line, device)
    assert not isinstance(want, Exception)
    if device != "cpu":
        assert not [event for event in events if event.kind == "numpy" and "eig" not in event.name]


@pytest.mark.parametrize("line", FAILING, ids=lambda line: line[:40])
def test_error_is_numpys(line, device):
    want, _ = check(line, device)
    assert isinstance(want, Exception)


@pytest.mark.parametrize("line", ["np.cross(I, I[::-1])", "np.cross(I, B)"])
def test_what_only_some_releases_of_numpy_take(line, device):
    check(line, device)


def test_every_function_has_a_line():
    named = {
        eval(path, {"np": numpy})
        for path in re.findall(r"np\.(?:linalg\.|fft\.|lib\.stride_tricks\.)?\w+", "".join(WORKING))
    }
    named |= {getattr(numpy.ndarray, name, None) for name in re.findall(r"\.(\w+)\(", TEXT)}
    functions = {key for key in table.OWN if not isinstance(key, tuple)}
    drawing = {key for key in functions if key.__name__ in ("choice", "permutation", "shuffle")}
    assert not functions - drawing - named
