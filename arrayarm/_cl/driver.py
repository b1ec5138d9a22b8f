"""Loading pyopencl, and the states in which a process cannot use a driver."""

import atexit
import os
import shutil
import tempfile
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from .cache import user_cache_folder

# Statuses that no call of ours gets from a live device: CL_DEVICE_NOT_AVAILABLE, an error in an
# earlier command, an invalid device, context or queue, and NVIDIA's own for a kernel that faulted.
_FATAL_STATUSES = (-2, -14, -33, -34, -36, -9999)
_OUT_OF_RESOURCES = -5
# These wait for earlier commands, and so report a reset as a lack of resources.
_TRANSFERS = ("clEnqueueReadBuffer", "clEnqueueWriteBuffer", "clEnqueueMapBuffer")

_inherited = False


class DeviceLostError(RuntimeError):
    """The device was reset or has failed, and this process cannot use it again."""


@cache
def load() -> Any:
    """The pyopencl module, whose import is slow and may fail on a machine with no driver."""
    _give_pocl_a_folder()
    if os.environ.get("OCL_ICD_FILENAMES") == "":  # pyopencl's loader would write past a buffer
        del os.environ["OCL_ICD_FILENAMES"]
    import pyopencl

    # Every new kernel otherwise goes through a pytools database, and raises if that is damaged
    # or read-only. The switch behind PYOPENCL_NO_CACHE is set because the variable is read only
    # at import, and would pass to child processes.
    pyopencl._PYOPENCL_NO_CACHE = True
    # Two threads that create like kernels at once can give pyopencl's helper code the same name.
    # The name holds a digest of the code, so nothing is lost when one replaces the other.
    warnings.filterwarnings("ignore", "Overwriting existing generated code .*pyopencl invoker")
    os.register_at_fork(after_in_child=_mark_inherited)
    return pyopencl


def is_inherited() -> bool:
    """Whether this process was forked from one that had started a driver."""
    return _inherited


def refuse_after_fork(*_: object) -> NoReturn:
    raise RuntimeError(
        "OpenCL cannot be used in a process forked from one that had already used it: start "
        'workers with multiprocessing.get_context("spawn") or "forkserver", or use device="cpu"'
    )


def means_loss(status: int, routine: str) -> bool:
    return status in _FATAL_STATUSES or (status == _OUT_OF_RESOURCES and routine in _TRANSFERS)


def status_name(status: int) -> str:
    name: str = load().status_code.to_string(status, "status %d")
    return name


def _mark_inherited() -> None:
    global _inherited
    _inherited = True


def _give_pocl_a_folder() -> None:
    """PoCL lists no device unless it can write to its cache, so lend it a temporary one."""
    folder = Path(os.environ.get("POCL_CACHE_DIR") or user_cache_folder() / "pocl" / "kcache")
    existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError:
        os.environ["POCL_CACHE_DIR"] = spare = tempfile.mkdtemp(prefix="arrayarm-pocl-")
        atexit.register(_remove_unless_inherited, spare)


def _remove_unless_inherited(folder: str) -> None:
    if not _inherited:
        shutil.rmtree(folder, ignore_errors=True)
