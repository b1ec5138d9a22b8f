"""The checks of the board-limits plugin catch what they are meant to."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

limits = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("limits.py"))))


def test_a_source_that_needs_fp64():
    limits.check_source("k", "float2 x;")
    with pytest.raises(limits.LimitError, match="fp64"):
        limits.check_source("k", "float x;\ndouble2 y;")


@pytest.mark.parametrize(
    ("global_size", "local_size", "extra_bytes"),
    [((128,), (128,), 4), ((16, 16), (16, 8), 4), ((100,), (64,), 4), ((64,), (64,), 5)],
)
def test_a_launch_beyond_the_limits(opencl, global_size, local_size, extra_bytes):
    kernel = SimpleNamespace(name="k", local_bytes=limits.LOCAL_BYTES - 4)
    local_memory = opencl._backend.runtime.cl.LocalMemory
    limits.check_launch(kernel, (128,), (64,), [local_memory(4)])
    with pytest.raises(limits.LimitError):
        limits.check_launch(kernel, global_size, local_size, [local_memory(extra_bytes)])


def kernel_on(family):
    return SimpleNamespace(name="k", _runtime=SimpleNamespace(info=SimpleNamespace(family=family)))


@pytest.mark.parametrize("family", ["mali", "adreno"])
def test_a_work_item_that_no_job_has_time_for(family):
    limits.check_cost(kernel_on(family), 1e-4)
    limits.check_cost(kernel_on("cpu"), 1e-3)
    with pytest.raises(limits.LimitError, match=r"0\.26 s"):
        limits.check_cost(kernel_on(family), 1e-3)
