"""Calls that run in NumPy: on the same memory on the cpu, and through copies on a device."""

import warnings

import numpy
import pytest

import arrayarm as xp
import arrayarm.numpy as np
from arrayarm._numpy import fallback


@pytest.fixture(autouse=True)
def nothing_warned_yet(monkeypatch):
    monkeypatch.setattr(fallback, "_warned", set())


def test_on_the_cpu_nothing_is_copied_or_said():
    x = np.arange(4.0)
    with warnings.catch_warnings(action="error"), xp.profile() as profile:
        np.require(x[1:])[0] = 9
    assert x.tolist() == [0, 9, 2, 3]
    assert ("numpy", "require") in [(event.kind, event.name) for event in profile.events]


def test_a_device_warns_once_and_records_each_call(opencl):
    x = np.array([1.0, 2, 4], device=opencl)
    with pytest.warns(np.FallbackWarning, match="logn") as caught, xp.profile() as profile:
        results = [np.emath.logn(2, x), np.emath.logn(2, x)]
    assert [warning.filename for warning in caught] == [__file__]
    assert [event.name for event in profile.events if event.kind == "numpy"] == ["logn"] * 2
    assert results[1].device == opencl
    assert results[1].tolist() == pytest.approx([0, 1, 2])


@pytest.mark.filterwarnings("ignore::arrayarm.numpy.FallbackWarning")
def test_what_numpy_writes_to_a_copy_reaches_the_device(opencl):
    out = np.zeros(4, np.float32, device=opencl)
    window = out[:2]
    assert np.random.default_rng(1).random(dtype=np.float32, out=window) is window
    assert out.tolist() == [*numpy.random.default_rng(1).random(2, numpy.float32), 0, 0]


def test_real_numpy_never_copies_from_a_device(opencl):
    x = xp.arange(4.0, device=opencl)
    with xp.profile() as profile:
        for function in (numpy.emath.sqrt, numpy.array_repr, numpy.asarray):
            with pytest.raises(TypeError, match="to_device"):
                function(x)
        results = [numpy.roll(x, 1), numpy.diff(x), numpy.fft.rfft(x)]
    assert all(result.device == opencl for result in results)
    assert not [event for event in profile.events if event.kind == "numpy"]
    assert not hasattr(x, "__array_interface__")


def test_an_error_of_ours_is_not_retried_in_numpy():
    with xp.profile() as profile, pytest.raises(ValueError, match="broadcast"):
        np.add(np.ones(3), np.ones(4))
    assert not [event for event in profile.events if event.kind == "numpy"]


@pytest.mark.filterwarnings("ignore::arrayarm.numpy.FallbackWarning")
def test_files_round_trip(tmp_path, device):
    with xp.default_device(device):
        x = np.arange(6.0).reshape(2, 3)
        np.save(tmp_path / "x.npy", x)
        np.savetxt(tmp_path / "x.txt", x)
        for loaded in (np.load(tmp_path / "x.npy"), np.loadtxt(tmp_path / "x.txt")):
            assert (loaded.device, loaded.tolist()) == (device, x.tolist())
