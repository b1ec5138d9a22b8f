"""Make every OpenCL device look like the Mali GPU of an Arm board, and hold kernels to that.

As a pytest plugin:  python -m pytest -p tests.opencl.limits ...
For a script:        python -m tests.opencl.limits SCRIPT [ARGUMENT ...]
"""

import dataclasses
import functools
import math
import runpy
import sys
from pathlib import Path

from arrayarm._cl import devices, runtime, watchdog
from arrayarm._core import deferring

MAX_GROUP = 64
LOCAL_BYTES = 16 << 10
MAX_ALLOC = 256 << 20
GLOBAL_BYTES = 2 << 30
USUAL_EAGER_CALLS = deferring.EAGER_CALLS


class LimitError(AssertionError):
    """Not one of the driver's errors, so that no fallback can hide it."""


def narrow(info):
    return dataclasses.replace(
        info,
        family="mali",
        is_gpu=True,
        fp64=False,
        max_group=min(info.max_group, MAX_GROUP),
        local_bytes=min(info.local_bytes, LOCAL_BYTES),
        max_alloc=min(info.max_alloc, MAX_ALLOC),
        global_bytes=min(info.global_bytes, GLOBAL_BYTES),
    )


def check_source(name, source):
    for line in source.splitlines():
        if "double" in line or "cl_khr_fp64" in line:
            raise LimitError(f"the source of {name} needs fp64: {line.strip()}")


def check_launch(kernel, global_size, local_size, args):
    if local_size is not None:
        if math.prod(local_size) > MAX_GROUP:
            raise LimitError(f"{kernel.name} was launched in groups of {local_size}")
        if any(items % group for items, group in zip(global_size, local_size, strict=True)):
            raise LimitError(f"{kernel.name}: groups of {local_size} do not divide {global_size}")
    requested = sum(arg.size for arg in args if type(arg).__name__ == "LocalMemory")
    if (used := kernel.local_bytes + requested) > LOCAL_BYTES:
        raise LimitError(f"{kernel.name} uses {used} bytes of local memory")


def check_cost(kernel, cost):
    """No cutting can shorten the work of one work-item. Only mobile GPUs have a watchdog."""
    is_mobile = kernel._runtime.info.family in ("mali", "adreno")
    if is_mobile and (seconds := cost * watchdog.BUSY_ITEMS) > watchdog.JOB_SECONDS:
        raise LimitError(f"the smallest piece of {kernel.name} would take {seconds:.2f} s")


@functools.cache
def impose():
    """Apply the limits to this process, before it first uses OpenCL."""
    assert devices._survey is None, "the devices have already been opened without the limits"
    describe, build, launch = devices.describe, runtime.Runtime.build, runtime.Kernel.__call__

    def checked_build(self, name, source, *args, **options):
        check_source(name, source)
        return build(self, name, source, *args, **options)

    def checked_launch(self, global_size, local_size, *args, **labels):
        check_launch(self, global_size, local_size, args)
        check_cost(self, labels.get("cost", 0))
        return launch(self, global_size, local_size, *args, **labels)

    def checked_recipe_launch(self, items, group, cost, *args):
        check_launch(self, (items,), (group,), ())
        check_cost(self, cost)
        return recipe_launch(self, items, group, cost, *args)

    recipe_launch, runtime.Kernel.launch = runtime.Kernel.launch, checked_recipe_launch
    deferring.EAGER_CALLS = 0  # so that these tests also cover small arrays that wait
    devices.describe = lambda device: narrow(describe(device))
    runtime.Runtime.build = checked_build
    runtime.Kernel.__call__ = checked_launch


def pytest_addoption():
    impose()  # the one hook that runs before any conftest.py can open a device


def pytest_collection_modifyitems(config, items):
    """Sorting by digits needs larger groups, so a board never does it."""
    unfit = [item for item in items if "by_digits" in item.fixturenames]
    config.hook.pytest_deselected(items=unfit)
    items[:] = [item for item in items if item not in unfit]


def pytest_report_header():
    return f"OpenCL limits: no fp64, groups of {MAX_GROUP}, {LOCAL_BYTES} bytes of local memory"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    impose()
    del sys.argv[0]
    sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))
    runpy.run_path(sys.argv[0], run_name="__main__")
