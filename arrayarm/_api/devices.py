"""Devices, their names, and the choice of where new arrays go."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from .._core import dispatch, dtypes, fusion
from .._core.dtypes import DType
from .._core.protocol import Backend
from .._neon.backend import CpuBackend


class Device:
    """A place where arrays live: "cpu", "neon", "opencl", "opencl:N" or "gpu", in any case."""

    __slots__ = ("_backend", "_complex", "_dlpack", "_float", "_lacks", "_name")
    _backend: Backend
    _name: str
    _dlpack: tuple[int, int]
    _lacks: frozenset[DType]
    _float: DType
    _complex: DType

    def __new__(cls, name: "Device | str") -> "Device":
        return find_device(name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Device | str):
            return self._name == str(other)
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self._name)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Device({self._name!r})"

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (self._name,)


Device.__module__ = "arrayarm"  # pickles name the public path, which never moves
dispatch.declare_constant(Device)
DeviceLike: TypeAlias = Device | str

# One object a device, so that hot paths can compare devices by identity.
_opened: dict[str, Device] = {}


def _open(backend: Backend) -> Device:
    device = object.__new__(Device)
    device._backend = backend
    device._name = backend.name
    device._dlpack = backend.dlpack_device
    device._lacks = frozenset(dtypes.STANDARD).difference(backend.dtypes)
    device._float = dtypes.float32 if dtypes.float64 in device._lacks else dtypes.float64
    device._complex = dtypes.complex_of(device._float)
    backend.device = device
    if _opened.setdefault(backend.name, device) is device:
        fusion.backends.append(backend)
    return _opened[backend.name]


CPU = _open(CpuBackend())


def _open_opencl(index: int) -> Device:
    from .._cl import devices
    from .._cl.backend import OpenCLBackend

    return _opened.get(f"opencl:{index}") or _open(OpenCLBackend(devices.runtime(index)))


def _find_opencl(name: str) -> Device:
    from .._cl import devices

    survey = devices.survey()
    reasons = "".join(f"\n  {driver}: {reason}" for driver, reason in survey.left_out)
    if not survey.usable:
        raise RuntimeError(
            f"device {name!r} needs a working OpenCL driver. Install your GPU's, or for the"
            f" processor Debian's pocl-opencl-icd.{reasons}"
        )
    listing = ", ".join(f"opencl:{n} ({info.name})" for n, info in enumerate(survey.usable))
    if name == "gpu":
        for index, info in enumerate(survey.usable):
            if info.is_gpu:
                return _open_opencl(index)
        raise RuntimeError(
            f"no OpenCL GPU was found, only {listing}. Install your GPU's OpenCL driver.{reasons}"
        )
    index = int(name.partition(":")[2] or 0)
    if index >= len(survey.usable):
        raise ValueError(f"there is no device {name!r}; this machine has {listing}")
    return _open_opencl(index)


def find_device(device: DeviceLike) -> Device:
    """The device that an object or a name stands for."""
    if type(device) is Device:
        return device
    if not isinstance(device, str):
        raise TypeError(f"a device is a Device or a name such as 'cpu', not {device!r}")
    name = device.lower()
    if name in _opened:
        return _opened[name]
    if name == "neon":
        if platform.machine().lower() not in ("aarch64", "arm64"):
            raise ValueError(
                f"device 'neon' needs a 64-bit Arm processor, not {platform.machine()}; use 'cpu'"
            )
        return CPU
    if re.fullmatch(r"gpu|opencl(:[0-9]+)?", name):
        return _find_opencl(name)
    raise ValueError(f"unknown device {device!r}: use 'cpu', 'neon', 'opencl', 'opencl:N' or 'gpu'")


def all_devices() -> tuple[Device, ...]:
    from .._cl import devices

    return (CPU, *map(_open_opencl, range(len(devices.survey().usable))))


_process_default: Device | None = None
_local_default: ContextVar[Device | None] = dispatch.local_default


def _default_from_environment() -> Device:
    global _process_default
    name = os.environ.get("ARRAYARM_DEVICE", "").strip() or "cpu"
    try:
        _process_default = find_device(name)
    except (ValueError, RuntimeError) as error:
        raise type(error)(f"ARRAYARM_DEVICE={name}: {error}") from None
    return _process_default


def device_or_default(device: DeviceLike | None) -> Device:
    if device is None:
        return _local_default.get() or _process_default or _default_from_environment()
    return find_device(device)


def set_default_device(device: DeviceLike, /) -> None:
    """Choose where new arrays go, in every thread, outside any `default_device` block."""
    global _process_default
    _process_default = find_device(device)
    dispatch.forget()


@contextmanager
def default_device(device: DeviceLike, /) -> Iterator[Device]:
    """Choose where new arrays go inside a `with` block, for this thread or task alone."""
    chosen = find_device(device)
    token = _local_default.set(chosen)
    try:
        yield chosen
    finally:
        _local_default.reset(token)
