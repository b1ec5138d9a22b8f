"""Keeps the idle threads of NumPy's OpenBLAS from competing with the pool.

After each call they spin for about a tenth of a second, and take up to half of their cores.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from importlib import import_module

_SETTING = "OPENBLAS_THREAD_TIMEOUT"
_SPIN_BITS = "20"  # 2**20 cycles bridge the steps of a factorisation


def _with_setting(read: Callable[[], object]) -> None:
    os.environ[_SETTING] = _SPIN_BITS
    try:
        read()
    finally:
        del os.environ[_SETTING]


def import_numpy() -> None:
    """Newer NumPy wheels hide the functions used below, so this is the only chance with them."""
    if _SETTING not in os.environ and "numpy" not in sys.modules:
        _with_setting(lambda: import_module("numpy"))


def shorten_idle_spinning() -> None:
    """OpenBLAS reads the setting as its threads start, so they are stopped, as they are for a fork.

    That is safe only where no other thread can be using them. They start again when needed.
    """
    if _SETTING in os.environ or len(sys._current_frames()) > 1:
        return
    numpy_and_its_libraries = ctypes.CDLL(import_module("numpy._core._multiarray_umath").__file__)
    read_settings = getattr(numpy_and_its_libraries, "openblas_read_env", None)
    stop_threads = getattr(numpy_and_its_libraries, "blas_thread_shutdown_", None)
    if read_settings is None or stop_threads is None:  # hidden, or another BLAS
        return
    _with_setting(read_settings)
    stop_threads()
