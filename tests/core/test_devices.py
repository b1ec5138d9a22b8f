"""Naming and choosing devices, and data that stays where it is."""

import asyncio
import os
import pickle
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import array_api_compat
import numpy as np
import pytest

import arrayarm as xp
from arrayarm._api import devices
from arrayarm._core import dispatch


def run_python(code, **environment):
    command = [sys.executable, "-c", f"import sys, arrayarm as xp\n{code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_a_device_is_a_value(device):
    same = [xp.Device(str(device).upper()), pickle.loads(pickle.dumps(device))]
    assert {device, *same} == {device}
    assert xp.ones(1, device=str(device)).device == device
    assert device in xp.__array_namespace_info__().devices()


@pytest.mark.parametrize("name", ["cuda", "opencl:", "opencl:-1", "opencl:x", "", "cpu:0"])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(ValueError, match=r"unknown device.*'opencl:N'"):
        xp.ones(1, device=name)


def test_a_missing_opencl_device_lists_those_present():
    with pytest.raises(ValueError, match="this machine has opencl:0"):
        xp.ones(1, device="opencl:99")


def test_neon_is_the_cpu_on_arm_and_refused_elsewhere(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert xp.Device("NEON") == xp.Device("cpu")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(ValueError, match="Arm"):
        xp.Device("neon")


def where_new_arrays_go():
    return xp.ones(1).device


def test_the_with_form_is_local_to_its_thread(opencl):
    with xp.default_device(opencl), ThreadPoolExecutor(1) as pool:
        assert where_new_arrays_go() == opencl
        assert pool.submit(where_new_arrays_go).result() == "cpu"
    assert where_new_arrays_go() == "cpu"


def test_the_with_form_is_local_to_its_task(opencl):
    async def task(device):
        with xp.default_device(device):
            await asyncio.sleep(0)
            return where_new_arrays_go()

    async def both():
        return await asyncio.gather(task(opencl), task("cpu"))

    assert asyncio.run(both()) == [opencl, "cpu"]


def test_set_default_device_reaches_every_thread(opencl, monkeypatch, request):
    request.addfinalizer(dispatch.forget)
    monkeypatch.setattr(devices, "_process_default", None)
    xp.set_default_device(opencl)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(where_new_arrays_go).result() == opencl


def test_the_environment_can_choose_opencl():
    assert run_python("print(xp.ones(1).device)", ARRAYARM_DEVICE="OpenCL").stdout == "opencl:0\n"


@pytest.mark.native
def test_a_bad_environment_value_is_named():
    stderr = run_python("xp.ones(1)", ARRAYARM_DEVICE="tpu").stderr
    assert "ValueError: ARRAYARM_DEVICE=tpu: unknown device" in stderr


@pytest.mark.native
def test_without_a_driver_the_cpu_works_and_the_error_says_what_to_install(tmp_path):
    code = "print(xp.sum(xp.ones(3)), 'pyopencl' in sys.modules); xp.ones(1, device='opencl')"
    result = run_python(code, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="")
    assert result.stdout == "3.0 False\n"
    assert "pocl-opencl-icd" in result.stderr


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: a + b,
        lambda a, b: a @ b,
        lambda a, b: a.__iadd__(b),
        lambda a, b: a.__setitem__(..., b),
        lambda a, b: a[b],
        lambda a, b: xp.concat([a, b]),
        lambda a, b: xp.where(a > 0, a, b),
        lambda a, b: xp.searchsorted(a, b),
    ],
)
def test_operands_on_two_devices_are_an_error_that_names_both(opencl, call):
    here, there = xp.zeros(2, dtype=xp.int64), xp.zeros(2, dtype=xp.int64, device=opencl)
    for a, b in [(here, there), (there, here)]:
        with pytest.raises(ValueError, match=f"{a.device} and {b.device}"):
            call(a, b)


def test_data_leaves_a_device_only_when_asked(opencl):
    x = xp.arange(3, device=opencl)
    assert xp.asarray(x).device == xp.zeros_like(x).device == opencl
    with pytest.raises(TypeError, match="to_device"):
        np.asarray(x)
    with pytest.raises(ValueError, match="different devices"):
        x + np.arange(3)
    assert np.asarray(x.to_device("cpu")).tolist() == [0, 1, 2]


def test_array_api_compat(device):
    x = xp.arange(3)
    assert array_api_compat.array_namespace(x, 1.0) is xp
    assert array_api_compat.device(array_api_compat.to_device(x, device)) == device


def test_a_profile_tells_kernels_transfers_and_numpy_apart(device):
    with xp.profile() as outer:
        with xp.profile() as inner:
            pass
        x = xp.asarray(np.ones((64, 64), "float32"), device=device)
        xp.linalg.eigvals(x @ x)
    assert inner.events == []
    kinds = {event.kind for event in outer.events} - {"compile"}
    assert kinds == {"kernel", "numpy"} | (set() if device == "cpu" else {"transfer"})
    assert all(event.seconds >= 0 for event in outer.events)
    assert "matmul" in str(outer)
