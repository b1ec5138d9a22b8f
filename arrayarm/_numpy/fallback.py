"""Running a call in NumPy: on the same memory on the cpu, and through copies on a device."""

import inspect
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

import numpy as np

from .._api import consent, creation, primitives
from .._api.devices import CPU, Device, default_device, device_or_default
from .._core import dtypes, events, layout
from .._core.array import Array
from .._core.protocol import Backend, HostArray
from .._core.routine import Routine, holds_foreign_array, numpy_arguments, own_results
from .registry import Unasked, Unsupported

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

_warned: set[object] = set()


class FallbackWarning(UserWarning):
    """A call could not run on the device as it was written. Each kind is reported once."""


FallbackWarning.__module__ = "arrayarm.numpy"


def warn_once(key: object, message: str) -> None:
    if key in _warned:
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "arrayarm":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, FallbackWarning, stacklevel=level)
    _warned.add(key)


def arrays_in(value: Any, kind: type = Array, depth: int = 0) -> list[Any]:
    """Our arrays, or those of another kind, in nested lists and tuples."""
    if type(value) is kind:
        return [value]
    if not isinstance(value, list | tuple) or depth > 64:
        return []
    if not any(issubclass(each, (list, tuple, kind)) for each in set(map(type, value))):
        return []
    return [x for item in value if item is not value for x in arrays_in(item, kind, depth + 1)]


class Policy:
    """What a routine does with a call that our own code does not take."""

    cpu = CPU._backend

    def __init__(self, copies: bool) -> None:
        self.copies = copies

    @staticmethod
    def default_backend() -> Backend:
        return device_or_default(None)._backend

    @staticmethod
    def refusal(
        routine: Routine, error: TypeError, args: Arguments, kwargs: Keywords
    ) -> Unsupported | None:
        """The reason to give the call to NumPy, or None if the error is the caller's."""
        if isinstance(error, Unsupported):
            return error
        assert routine.own is not None
        try:
            inspect.signature(routine.own).bind(*args, **kwargs)
        except TypeError as unknown:  # a newer NumPy may know the argument
            return Unsupported(str(unknown))
        return None

    def fall_back(
        self, routine: Routine, reason: Unsupported | None, args: Arguments, kwargs: Keywords
    ) -> Any:
        if "like" in kwargs or (routine.creates and "device" in kwargs):
            like, device = kwargs.pop("like", None), kwargs.pop("device", None)
            with default_device(device_or_default(device or getattr(like, "device", None))):
                return routine(*args, **kwargs)
        may_copy = self.copies or consent.is_given()
        if may_copy and isinstance(reason, Unasked) and routine.own is not None:
            try:
                with consent.given():  # and past the memory of calls, which knows nothing of that
                    return inspect.unwrap(routine.own)(*args, **kwargs)
            except Unsupported as other:
                reason = other
        operands = [*args, *kwargs.values()]
        arrays = arrays_in(operands)
        home = next((x.device for x in arrays if x.device is not CPU), CPU if arrays else None)
        if home is None:
            result = routine.in_numpy(*args, **kwargs)
            is_foreign = holds_foreign_array(operands) and not routine.creates
            return result if is_foreign else self.place(result, args, kwargs)
        if home is not CPU and not may_copy:
            raise type(reason or Unsupported())(
                f"{_complaint(routine.name, home, reason)}. To run it in NumPy, first copy the data"
                " to the host with x.to_device('cpu'), or call it through arrayarm.numpy."
            )
        return _run_in_numpy(routine.name, routine.in_numpy, home, reason, args, kwargs)

    @staticmethod
    def place(result: Any, args: Arguments, kwargs: Keywords) -> Any:
        """A result of host data alone, on the default device unless it is a view of that data."""
        device = device_or_default(None)
        given = [] if device is CPU else arrays_in([*args, *kwargs.values()], np.ndarray)
        return own_results(result, [], partial(_adopt, device, given, []))


STRICT, COPYING = Policy(copies=False), Policy(copies=True)


def _complaint(name: str, device: Device, reason: Unsupported | None) -> str:
    if reason is None:
        return f"{name} is not available for arrays on {device}"
    return f"{name} cannot run on {device} with these arguments ({reason})"


def on_cpu(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """For our own code, to give one step to NumPy when its arrays are on the cpu."""
    return _run_in_numpy(function.__name__, function, CPU, None, args, kwargs)


def _run_in_numpy(
    name: str,
    function: Callable[..., Any],
    home: Device,
    reason: Unsupported | None,
    args: Arguments,
    kwargs: Keywords,
) -> Any:
    copies: list[tuple[HostArray, bytes, Array]] = []

    def fetch(x: Array) -> HostArray:
        for host, _, original in copies:
            if original is x:
                return host
        host = np.array(primitives.to_host(x))
        host.flags.writeable = layout.is_writable(x)
        copies.append((host, host.tobytes(), x))
        return host

    host_args, host_kwargs, pairs = numpy_arguments(args, kwargs, fetch)
    start = time.perf_counter()
    if home is CPU:
        result = function(*host_args, **host_kwargs)
    else:
        with consent.given():  # it may call the user's function, which may give it our arrays
            result = function(*host_args, **host_kwargs)
    events.record("numpy", name, str(home), time.perf_counter() - start)
    if home is not CPU:
        warn_once(function, f"{_complaint(name, home, reason)}, so it ran in NumPy on a copy")
    for host, before, x in copies:
        if host.tobytes() != before:
            x[...] = creation.asarray(host, device=x.device)
    given = [] if home is CPU else [host for host, original in pairs if original is host]
    return own_results(result, pairs, partial(_adopt, home, given, [each[0] for each in copies]))


def _adopt(device: Device, given: list[HostArray], copies: list[HostArray], host: HostArray) -> Any:
    if any(np.may_share_memory(host, original) for original in given):
        return host
    # A write to a view of a copy would never reach the array that was copied.
    is_stale_view = any(np.may_share_memory(host, copy) for copy in copies)
    if is_stale_view:
        host.flags.writeable = False
    if not dtypes.is_ours(host.dtype):
        return host
    x = creation.asarray(host, device=device)
    if is_stale_view:
        layout.set_writable(x, False)
    return x
