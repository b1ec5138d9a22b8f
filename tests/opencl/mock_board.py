"""A device of its own with a board's limits, whose driver a test can watch and make fail."""

import ctypes
import dataclasses
import itertools
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._api import devices
from arrayarm._cl import queue, watchdog
from arrayarm._cl.backend import OpenCLBackend
from arrayarm._cl.driver import DeviceLostError
from arrayarm._cl.runtime import Runtime
from arrayarm._core import deferring, fusion
from tests.opencl import limits

LAUNCH = "clEnqueueNDRangeKernel"
# The routines that pass through the mock, and how many arguments each takes.
_ROUTINES = {
    LAUNCH: 9,
    "clEnqueueReadBuffer": 9,
    "clEnqueueWriteBuffer": 9,
    "clEnqueueFillBuffer": 9,
    "clFlush": 1,
    "clFinish": 1,
    "clWaitForEvents": 2,
    "clGetEventInfo": 5,
}
_numbers = itertools.count(100)


class Piece(NamedTuple):
    kernel: str
    offset: int
    items: int
    job: int
    """The number of flushes and waits before it."""


class Board:
    """`milliseconds` limits its jobs; None leaves that to its family."""

    def __init__(self, opencl, milliseconds=None, **changes):
        self.pieces = []
        self.calls = Counter()
        self.faults = {}
        """By routine, what to call in its place, with the real one and then the arguments."""
        shared = opencl._backend.runtime
        info = dataclasses.replace(limits.narrow(shared.info), **changes)
        self._mocks = {name: self._mock(name, count) for name, count in _ROUTINES.items()}
        addresses = {n: ctypes.cast(f, ctypes.c_void_p).value for n, f in self._mocks.items()}
        real_address = queue.function_address
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(watchdog.VARIABLE, "" if milliseconds is None else str(milliseconds))
            patch.setattr(queue, "function_address", lambda n: addresses.get(n) or real_address(n))
            self.rt = Runtime(shared.device, info, f"opencl:{next(_numbers)}")
        self.rt.board = self  # the mocks must last as long as the queue
        self.device = devices._open(OpenCLBackend(self.rt))

    def __enter__(self):
        # These tests expect a first call to reach the driver, whatever the limits plugin has set.
        self._eager_calls, deferring.EAGER_CALLS = deferring.EAGER_CALLS, limits.USUAL_EAGER_CALLS
        return self

    def __exit__(self, *_):
        deferring.EAGER_CALLS = self._eager_calls
        with suppress(DeviceLostError):
            self.rt.release_idle_memory()
        fusion.backends.remove(self.device._backend)
        del devices._opened[self.rt.name]

    def _mock(self, name, count):
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * count)
        real = prototype(queue.function_address(name))

        def mock(*args):
            self.calls[name] += 1
            status = self.faults[name](real, *args) if name in self.faults else real(*args)
            if name == LAUNCH and not status:
                self._record(*args)
            return status

        return prototype(mock)

    def _record(self, _queue, kernel, _rank, offset, items, *_):
        name = self.rt.cl.Kernel.from_int_ptr(ctypes.c_ssize_t(kernel).value).function_name
        offset, items = (size_at(at).value if at else 0 for at in (offset, items))
        job = sum(self.calls[each] for each in ("clFlush", "clFinish", "clEnqueueReadBuffer"))
        self.pieces.append(Piece(name, offset, items, job))

    def fail(self, routine, status, after=0):
        """Make one call of a routine return `status`, after so many that work."""
        statuses = iter([0] * after + [status])
        self.faults[routine] = lambda real, *args: next(statuses, 0) or real(*args)

    def put(self, host):
        return xp.asarray(host, device=self.device)

    def run(self, function, *hosts):
        """The results, as a list of NumPy arrays. `pieces` then has this call's launches alone."""
        arrays = [self.put(host) for host in hosts]
        self.pieces.clear()
        result = function(*arrays)
        results = result if isinstance(result, tuple) else (result,)
        return [np.from_dlpack(x, device="cpu") for x in results]

    @property
    def cut_kernels(self):
        return {piece.kernel for piece in self.pieces if piece.offset}

    def count(self, kernel):
        """The launches of a kernel, before they were cut."""
        return sum(piece.kernel == kernel and not piece.offset for piece in self.pieces)


def size_at(address):
    return ctypes.c_size_t.from_address(address)
