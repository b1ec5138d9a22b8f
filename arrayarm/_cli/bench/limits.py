"""Measures what the device can do at best: its FMA peak and its memory bandwidth."""

import time
from collections.abc import Callable
from functools import partial
from importlib import resources
from typing import Any

import numpy as np

from ..._neon import library
from .cases import ELEMENTS, GPU_FACTOR, Settings
from .libraries import opencl_runtime

TRIES = 7
MEBIBYTE = 1 << 20
FMA_ITEMS_PER_THREAD = 200
CHAINS, STEPS = 8, 2048
GROUP = 64


def measure(settings: Settings) -> dict[str, float]:
    """Operations or bytes a second. The memory is as large as a float32 reduction's input."""
    nbytes = 4 * ELEMENTS * settings.scale * (GPU_FACTOR if settings.is_gpu else 1)
    mebibytes = max(int(nbytes / MEBIBYTE), 1)
    if settings.device == "cpu":
        return _measure_cpu(mebibytes, settings.scale)
    return _measure_opencl(opencl_runtime(settings.device), mebibytes, settings.scale)


def _best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _measure_cpu(mebibytes: int, scale: float) -> dict[str, float]:
    lib = library.load().lib
    items = max(int(FMA_ITEMS_PER_THREAD * min(scale, 1)), 1) * lib.aa_pool_width()
    rates = {}
    for dtype in ("float32", "float64"):
        load = partial(lib.aa_load_fma, np.dtype(dtype).itemsize, items)
        rates[f"{dtype}_flops"] = load() / _best_seconds(load)
    memory = np.empty(mebibytes * MEBIBYTE, np.uint8)
    for name, move in (("write_bytes", lib.aa_load_write), ("read_bytes", lib.aa_load_read)):
        seconds = _best_seconds(partial(move, memory.ctypes.data, mebibytes))
        rates[name] = memory.nbytes / seconds
    return rates


def _measure_opencl(runtime: Any, mebibytes: int, scale: float) -> dict[str, float]:
    info = runtime.info
    text = (resources.files(__package__) / "limits.cl").read_text()

    def seconds(name: str, real: str, items: int, memory: Any, value: float) -> float:
        vector = real if info.is_gpu else f"{real}{lanes[real]}"
        defines = {"REAL": real, "REALS": vector, "CHAINS": CHAINS, "STEPS": STEPS}
        source = "".join(f"#define {key} {value}\n" for key, value in defines.items()) + text
        kernel = runtime.kernel(name, source, "Pf")
        group = kernel.fit_group(4 * GROUP)
        launch = partial(kernel, (items,), (group,), memory.buffer, value)
        return _best_seconds(lambda: (launch(), runtime.finish()))

    # A GPU spreads work-items over its lanes, while a processor needs vectors in the source.
    lanes = {"float": 1, "double": 1} if info.is_gpu else {"float": 16, "double": 8}
    groups = max(int((128 if info.is_gpu else 4) * min(scale, 1)), 1)
    items = info.compute_units * groups * 4 * GROUP
    rates = {}
    for real, dtype in (("float", "float32"), ("double", "float64"))[: 1 + info.fp64]:
        out = runtime.empty((items, lanes[real]), np.dtype(dtype))
        elapsed = seconds("multiply_add", real, items, out, 0.5)
        rates[f"{dtype}_flops"] = 2 * out.size * CHAINS * STEPS / elapsed
    nbytes = min(mebibytes, runtime.max_bytes // MEBIBYTE) * MEBIBYTE
    memory = runtime.empty((nbytes,), np.dtype("uint8"))
    rates["write_bytes"] = nbytes / seconds("write_all", "float", nbytes // 16, memory, 1.0)
    rates["read_bytes"] = nbytes / seconds("read_all", "float", nbytes // 64, memory, -1.0)
    return rates
