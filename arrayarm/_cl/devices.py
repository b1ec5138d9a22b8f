"""Finding the OpenCL devices that work. Being listed by a driver does not show that one does."""

import os
import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import driver, remedies, sources, watchdog
from .runtime import DeviceInfo, Family, Runtime


@dataclass
class Survey:
    usable: list[DeviceInfo] = field(default_factory=list)
    """Best first: position N is "opencl:N"."""
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """The name of each driver or device that cannot be used, and the reason."""


_lock = threading.RLock()
_survey: Survey | None = None
_handles: list[Any] = []
_runtimes: dict[int, Runtime] = {}


def survey() -> Survey:
    """Try every device, once per process. A missing or broken driver is a finding, not an error."""
    global _survey
    with _lock:
        if _survey is None:
            _survey = _try_devices()
        return _survey


def runtime(index: int) -> Runtime:
    """The one runtime of `survey().usable[index]`."""
    with _lock:
        if index not in _runtimes:
            info = survey().usable[index]
            if index not in _runtimes:
                _runtimes[index] = Runtime(_handles[index], info, f"opencl:{index}")
        return _runtimes[index]


def describe(device: Any) -> DeviceInfo:
    """What kernels need to know of a pyopencl device."""
    cl = driver.load()
    is_cpu = bool(device.type & cl.device_type.CPU)
    return DeviceInfo(
        name=device.name.strip(),
        vendor=device.vendor.strip(),
        driver=f"{device.driver_version.strip()} ({' '.join(device.platform.version.split())})",
        family="cpu" if is_cpu else _gpu_family(f"{device.vendor} {device.name}".lower()),
        is_gpu=bool(device.type & cl.device_type.GPU) and not is_cpu,
        fp64="cl_khr_fp64" in device.extensions.split(),
        max_group=min(device.max_work_group_size, device.max_work_item_sizes[0]),
        local_bytes=device.local_mem_size,
        max_alloc=device.max_mem_alloc_size,
        compute_units=device.max_compute_units,
        unified=is_cpu or _shares_host_memory(device),
        global_bytes=device.global_mem_size,
    )


def _gpu_family(description: str) -> Family:
    if "nvidia" in description:
        return "nvidia"
    if "mali" in description or "immortalis" in description:
        return "mali"
    return "adreno" if "adreno" in description or "qualcomm" in description else "other"


def _shares_host_memory(device: Any) -> bool:
    try:
        return bool(device.host_unified_memory)
    except driver.load().Error:  # OpenCL 2.0 deprecated the query
        return False


def _try_devices() -> Survey:
    watchdog.chosen_seconds()  # a bad setting is the user's error, not a device's
    found = Survey()
    _handles.clear()
    candidates = _list_devices(found.left_out)
    candidates.sort(key=lambda pair: _merit(pair[1]), reverse=True)
    for device, info in candidates:
        try:
            trial = Runtime(device, info, f"opencl:{len(found.usable)}")
            _run_probe(trial)
        except Exception as error:  # a broken driver may fail in any way
            reason = f"it cannot build and run a kernel ({_brief(error)}): {remedies.INSTALL}"
            found.left_out.append((info.name, reason))
            continue
        if not found.usable:  # a context holds much memory, so the others wait until asked for
            _runtimes[0] = trial
        found.usable.append(info)
        _handles.append(device)
    return found


def _merit(info: DeviceInfo) -> tuple[bool, bool, int]:
    return info.is_gpu, not info.unified, info.compute_units


def _list_devices(left_out: list[tuple[str, str]]) -> list[tuple[Any, DeviceInfo]]:
    try:
        cl = driver.load()
    except Exception as error:
        advice = "pip install --force-reinstall pyopencl"
        left_out.append(("pyopencl", f"it cannot be imported ({_brief(error)}): {advice}"))
        return []
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    if not platforms:
        left_out.append(("OpenCL", f"no driver was found: {remedies.for_no_driver()}"))
    candidates, seen = [], set()
    for platform in platforms:
        name = "OpenCL driver"
        try:
            name = platform.name
            devices = [(device, describe(device)) for device in platform.get_devices()]
            if not devices:
                reason = f"the driver lists no device: {remedies.for_no_device(name)}"
                left_out.append((name, reason))
                continue
            identity = (name, platform.version, tuple(info.name for _, info in devices))
            if identity in seen:
                left_out.append((name, "the same driver is listed twice, and one is enough"))
                continue
            seen.add(identity)
            for device, info in devices:
                if _has_int64(device):
                    candidates.append((device, info))
                else:
                    reason = f"it has no 64-bit integers, which indices need: {remedies.INSTALL}"
                    left_out.append((info.name, reason))
        except Exception as error:
            reason = f"the driver failed ({_brief(error)}): {remedies.for_no_device(name)}"
            left_out.append((name, reason))
    if platforms and not any(device.type & cl.device_type.GPU for device, _ in candidates):
        said = " ".join(reason for _, reason in left_out)
        if unsaid := [remedy for remedy in remedies.for_missing_gpu() if remedy not in said]:
            left_out.append(("GPU", f"no driver lists it: {'; '.join(unsaid)}"))
    return candidates


def _has_int64(device: Any) -> bool:
    return device.profile != "EMBEDDED_PROFILE" or "cles_khr_int64" in device.extensions.split()


def _run_probe(trial: Runtime) -> None:
    value = trial.upload(np.array([3], np.int64))
    trial.kernel("probe", sources.load("probe"), "P")((1,), (1,), value.buffer)
    if trial.download(value)[0] != 3 << 40:
        raise RuntimeError("a test kernel gave a wrong result")


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)
