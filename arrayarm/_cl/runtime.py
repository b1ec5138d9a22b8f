"""One OpenCL device: its queue, its memory pool, transfers, compiled programs and launches."""

import ctypes
import gc
import os
import struct
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Literal, TypeAlias

import numpy as np

from .._core.dtypes import DType
from .._core.events import Report, logs, record
from .._core.protocol import HostArray, Shape
from . import driver, eventless, sources
from .cache import BinaryCache
from .view import View, row_major_strides

# The host waits rather than run more than twice this many launches ahead of the device.
LAUNCHES_IN_FLIGHT = 512
# Smaller requests share one size class, which holds any single element or vector.
MIN_BLOCK_BYTES = 256
# The pool grows only while its idle blocks are within this multiple of the most ever in use.
IDLE_TO_PEAK = 4
# Bounds on that allowance, as shares of the device's memory. The host needs unified memory too.
MIN_IDLE_SHARE = 1 / 256
MAX_IDLE_SHARE = 1 / 4
MAX_IDLE_SHARE_UNIFIED = 1 / 8

Family: TypeAlias = Literal["nvidia", "mali", "adreno", "cpu", "other"]

_ARGUMENT_TYPES = {
    "P": None,
    "L": None,
    "B": np.void,
    "i": np.int32,
    "I": np.uint32,
    "q": np.int64,
    "Q": np.uint64,
    "f": np.float32,
    "d": np.float64,
}

_size_t = struct.Struct("N").pack
_row_major_strides = lru_cache(maxsize=1024)(row_major_strides)
_runtimes: "weakref.WeakSet[Runtime]" = weakref.WeakSet()


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    vendor: str
    driver: str
    family: Family
    is_gpu: bool
    fp64: bool
    max_group: int
    local_bytes: int
    max_alloc: int
    compute_units: int
    unified: bool
    """Whether the device works in the host's memory."""
    global_bytes: int


class BuildError(RuntimeError):
    """The driver could not compile a program. The message holds its log."""


class Kernel:
    """A compiled kernel over a range of one dimension, which any thread may launch."""

    def __init__(self, runtime: "Runtime", handle: Any, name: str, signature: str) -> None:
        query = runtime.cl.kernel_work_group_info
        group = handle.get_work_group_info(query.WORK_GROUP_SIZE, runtime.device)
        self.name = name
        self.max_group: int = min(group, runtime.info.max_group)
        self.local_bytes: int = handle.get_work_group_info(query.LOCAL_MEM_SIZE, runtime.device)
        handle.set_scalar_arg_dtypes([_ARGUMENT_TYPES[letter] for letter in signature])
        self._runtime = runtime
        self._handle = handle
        self._set_arguments = handle.set_args
        launch = eventless.launch_function()
        self._enqueue = partial(launch, runtime.queue.int_ptr, handle.int_ptr, 1, 0)

    def __call__(
        self,
        global_size: Shape,
        local_size: Shape,
        *args: object,
        label: str = "",
        detail: str = "",
    ) -> None:
        """Queue a launch. `label` and `detail` are for profiles."""
        runtime = self._runtime
        # Arguments are state of the kernel object, from when they are set until it is queued.
        with runtime.queue_lock:
            self._set_arguments(*args)
            if logs:
                event = self._run(runtime.drain_to_timed_queue(), global_size, local_size)
                seconds = (event.profile.end - event.profile.start) * 1e-9
                record("kernel", label or self.name, runtime.name, seconds, detail=detail)
            elif self._enqueue(_size_t(*global_size), _size_t(*local_size), 0, 0, 0):
                self._run(runtime.queue, global_size, local_size)
            runtime.launches += 1
            if not runtime.launches % LAUNCHES_IN_FLIGHT:
                runtime.throttle()

    def _run(self, queue: Any, global_size: Shape, local_size: Shape) -> Any:
        """Launch and wait through pyopencl, which has timers, and exceptions for each failure."""
        cl = self._runtime.cl
        launch = partial(cl.enqueue_nd_range_kernel, queue, self._handle, global_size, local_size)
        try:
            event = launch()
        except cl.MemoryError:
            event = self._runtime.retry(launch)
        event.wait()
        return event

    def fit_group(self, wanted: int, local_bytes_an_item: int = 0) -> int:
        """The largest power of two, up to `wanted`, that can be this kernel's group size."""
        limit = min(wanted, self.max_group)
        if local_bytes_an_item:
            free = self._runtime.info.local_bytes - self.local_bytes
            limit = min(limit, free // local_bytes_an_item)
        return 1 << limit.bit_length() - 1

    def cover(
        self, items: int, group: int, *args: object, label: str = "", detail: str = ""
    ) -> None:
        """Launch `items` work-items or a few more, in whole groups of at most `group`."""
        group = self.fit_group(group)
        self((-(-items // group) * group,), (group,), *args, label=label, detail=detail)


class Runtime:
    """Work runs in the order in which it is queued, so a freed block can be reused at once."""

    def __init__(self, device: Any, info: DeviceInfo, name: str) -> None:
        if driver.is_inherited():
            driver.refuse_after_fork()
        self.cl = cl = driver.load()
        self.device = device
        self.info = info
        self.name = name
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)
        # NVIDIA's driver crashes if threads allocate, copy or launch on one queue at once.
        self.queue_lock = threading.RLock()
        self.launches = 0
        self._timed_queue: Any = None
        self._milestone: Any = None

        flags = cl.mem_flags.READ_WRITE | (cl.mem_flags.ALLOC_HOST_PTR if info.unified else 0)
        # Drivers allocate lazily; this allocator makes them find the memory, or fail, at once.
        self.pool = cl._cl.MemoryPool(cl._cl.ImmediateAllocator(self.queue, flags))
        self._allocate = self.pool.allocate
        self._reviewed_bytes = self._peak_bytes = 0
        # The pool rounds requests up to a size class, which must not pass the device's cap.
        self.max_bytes: int = self.pool.alloc_size(self.pool.bin_number(info.max_alloc + 1) - 1)

        self._options = "-cl-std=CL1.2 -w"
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            self._options += " -cl-fp32-correctly-rounded-divide-sqrt"
        # PoCL has such a cache itself, and compiles every kernel again if asked for a binary.
        is_pocl = device.platform.name == "Portable Computing Language"
        self.binaries = None if is_pocl else BinaryCache(info.name, info.driver)
        self._build_lock = threading.RLock()
        self._programs: dict[tuple[str, str], Any] = {}
        self._kernels: dict[tuple[str, str, str], Kernel] = {}
        _runtimes.add(self)
        # A driver that is still compiling or running a kernel can crash as the process exits.
        self._drain_at_exit = weakref.finalize(self, self.queue.finish)

    # Memory

    def empty(self, shape: Shape, dtype: DType) -> View:
        """A row-major array that holds whatever its block held before."""
        view = View(None, dtype, shape, _row_major_strides(shape))
        nbytes = view.size * dtype.itemsize
        if nbytes < MIN_BLOCK_BYTES:
            nbytes = MIN_BLOCK_BYTES
        elif nbytes > self.max_bytes:
            raise MemoryError(
                f"cannot allocate {nbytes:,} bytes on {self.name}, which allows "
                f"{self.max_bytes:,} bytes in one array: split the data into smaller arrays"
            )
        with self.queue_lock:
            try:
                view.buffer = self._allocate(nbytes)
            except self.cl.Error:
                view.buffer = self.retry(partial(self._allocate, nbytes), nbytes)
            if self.pool.managed_bytes > self._reviewed_bytes:
                self._review_growth(view)
        return view

    def zeros(self, shape: Shape, dtype: DType) -> View:
        """A cleared array for flags and counters, made without compiling anything."""
        view = self.empty(shape, dtype)
        nbytes = max(view.nbytes, 1)
        with self.queue_lock:
            self.cl.enqueue_fill_buffer(self.queue, view.buffer, np.uint8(0), 0, nbytes)
        return view

    def _review_growth(self, newest: View) -> None:
        """Keep the pool within bounds after it has taken a new block for `newest`."""
        pool, total = self.pool, self.info.global_bytes
        # Where memory is overcommitted the driver never refuses, and the process is killed later.
        if pool.active_bytes > total:
            gc.collect()
        if pool.active_bytes > total:
            newest.buffer = None
            self.release_idle_memory()
            raise self._out_of_memory(newest.nbytes)
        self._peak_bytes = max(self._peak_bytes, pool.active_bytes)
        most = total * (MAX_IDLE_SHARE_UNIFIED if self.info.unified else MAX_IDLE_SHARE)
        allowance = min(max(IDLE_TO_PEAK * self._peak_bytes, total * MIN_IDLE_SHARE), most)
        if pool.managed_bytes > min(pool.active_bytes + allowance, total):
            self.release_idle_memory()
        self._reviewed_bytes = pool.managed_bytes

    def release_idle_memory(self) -> None:
        """Give the blocks that no array uses back to the driver."""
        self.finish()
        self.pool.free_held()
        self._reviewed_bytes = self.pool.managed_bytes

    def retry(self, action: Callable[[], Any], nbytes: int = 0) -> Any:
        """Free what can be freed, and repeat an action for which memory ran out."""
        gc.collect()
        self.release_idle_memory()
        try:
            return action()
        except self.cl.Error as error:
            raise self._out_of_memory(nbytes) from error

    def _out_of_memory(self, nbytes: int) -> MemoryError:
        wanted = f"allocate {nbytes:,} bytes" if nbytes else "run a kernel"
        return MemoryError(
            f"not enough memory to {wanted} on {self.name}, where arrays hold "
            f"{self.pool.active_bytes:,} of {self.info.global_bytes:,} bytes: "
            "delete some, or work in smaller pieces"
        )

    # Transfers

    def upload(self, host: HostArray) -> View:
        """A row-major copy of a native-order array of any layout."""
        view = self.empty(host.shape, host.dtype)
        if not view.size:
            return view
        start = self._start_transfer()
        if self.info.unified:
            mapped = self._map(view, 0, view.size, self.cl.map_flags.WRITE_INVALIDATE_REGION)
            try:
                np.copyto(mapped.reshape(host.shape), host)
            finally:
                mapped.base.release(self.queue)
        else:
            self._copy(view.buffer, np.ascontiguousarray(host), view.nbytes)
        self._record_transfer("to_device", start, view.nbytes)
        return view

    def download(self, x: View) -> HostArray:
        """A row-major copy. All the memory between the ends of `x` is read to make it."""
        if not x.size:
            return np.empty(x.shape, x.dtype)
        first, count = extent(x)
        itemsize = x.dtype.itemsize
        start = self._start_transfer()
        if self.info.unified:
            mapped = self._map(x, first, count, self.cl.map_flags.READ)
            try:
                host = _arrange(mapped, x, first).copy()
            finally:
                mapped.base.release(self.queue)
        else:
            span = np.empty(count, x.dtype)
            self._copy(span, x.buffer, span.nbytes, src_offset=first * itemsize)
            host = span.reshape(x.shape) if x.is_row_major else _arrange(span, x, first).copy()
        self._record_transfer("to_host", start, count * itemsize)
        return host

    def _map(self, x: View, first: int, count: int, flags: int) -> Any:
        itemsize = x.dtype.itemsize
        where = (self.queue, x.buffer, flags, first * itemsize, (count,), x.dtype)
        try:
            return self.cl.enqueue_map_buffer(*where)[0]
        except self.cl.MemoryError:
            return self.retry(lambda: self.cl.enqueue_map_buffer(*where)[0], count * itemsize)

    def _copy(self, target: Any, source: Any, nbytes: int, **offsets: int) -> None:
        copy = partial(self.cl.enqueue_copy, self.queue, target, source, **offsets)
        with self.queue_lock:
            try:
                copy()
            except self.cl.MemoryError:
                self.retry(copy, nbytes)

    def _start_transfer(self) -> float:
        if logs or driver.is_inherited():
            self.finish()  # so that earlier kernels are not counted as part of the transfer
        return time.perf_counter()

    def _record_transfer(self, name: str, start: float, nbytes: int) -> None:
        if logs:
            seconds = time.perf_counter() - start
            detail = "mapped" if self.info.unified else "copied"
            record("transfer", name, self.name, seconds, nbytes=nbytes, detail=detail)

    # The queue

    def finish(self) -> None:
        """Wait for all queued work."""
        if driver.is_inherited():
            driver.refuse_after_fork()
        with self.queue_lock:
            self.queue.finish()

    def throttle(self) -> None:
        """Wait for the work before the previous call, since queued commands hold host memory."""
        previous, self._milestone = self._milestone, self.cl.enqueue_marker(self.queue)
        self.queue.flush()
        if previous is not None:
            previous.wait()

    def drain_to_timed_queue(self) -> Any:
        """A queue with event timers, which would slow every launch if the main one had them."""
        self.finish()
        if self._timed_queue is None:
            timers = self.cl.command_queue_properties.PROFILING_ENABLE
            self._timed_queue = self.cl.CommandQueue(self.context, properties=timers)
        return self._timed_queue

    def measure(self, work: Callable[[], object]) -> float:
        """The seconds, by event timers, of the kernels that `work` launches on this device."""
        log: list[Report] = []
        logs.append(log)
        try:
            work()
        finally:
            del logs[next(i for i, other in enumerate(logs) if other is log)]
        times = (r.seconds for r in log if r.kind == "kernel" and r.device == self.name)
        return sum(seconds() if callable(seconds) else seconds for seconds in times)

    # Programs

    def kernel(self, name: str, source: str, signature: str, options: str = "") -> Kernel:
        """A kernel of `source`, which is compiled once.

        `signature` has a letter an argument: P a buffer, L local memory, B bytes passed by value,
        or the struct module's i, I, q, Q, f or d. `options` are added to the compiler's.
        """
        try:
            return self._kernels[name, source, options]
        except KeyError:
            pass
        if driver.is_inherited():
            driver.refuse_after_fork()
        with self._build_lock:
            if (name, source, options) not in self._kernels:
                if (source, options) in self._programs:
                    handle = self._create_kernel(self._programs[source, options], name)
                else:
                    self._programs[source, options], handle = self.build(name, source, options)
                self._kernels[name, source, options] = Kernel(self, handle, name, signature)
            return self._kernels[name, source, options]

    def build(self, name: str, source: str, options: str = "") -> tuple[Any, Any]:
        """A program, from the disk if it is there, and its kernel `name`."""
        start = time.perf_counter()
        source = f"{sources.load('prelude')}\n{source}"
        if self.info.fp64:
            source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + source
        options = f"{self._options} {options}".strip()
        key = f"{options}\n{source}"
        binary = self.binaries.read(key) if self.binaries else None
        built = self._load_binary(name, binary, options) if binary else None
        origin = "disk cache" if built else "source"
        program, handle = built or self._compile(name, source, options)
        if self.binaries and not built:
            # Only now is the binary complete on Mali, which compiles as it creates a kernel.
            with suppress(self.cl.Error):
                self.binaries.write(key, program.get_info(self.cl.program_info.BINARIES)[0])
        record("compile", name, self.name, time.perf_counter() - start, detail=f"from {origin}")
        return program, handle

    # These two go beneath pyopencl.Program, which adds PYOPENCL_BUILD_OPTIONS (fast-math, perhaps)
    # to every build, turns the compiler's remarks into warnings and has a cache of its own.

    def _compile(self, name: str, source: str, options: str) -> tuple[Any, Any]:
        program = self.cl._cl._Program(self.context, source)
        try:
            program._build(options=options.encode())
        except self.cl.Error as error:
            log = program.get_build_info(self.device, self.cl.program_build_info.LOG)
            raise BuildError(f"{self.info.name} cannot compile {name}: {log or error}") from None
        return program, self._create_kernel(program, name)

    def _load_binary(self, name: str, binary: bytes, options: str) -> tuple[Any, Any] | None:
        try:
            program = self.cl._cl._Program(self.context, [self.device], [binary])
            program._build(options=options.encode())
            return program, self.cl.Kernel(program, name)
        except self.cl.Error:
            return None

    def _create_kernel(self, program: Any, name: str) -> Any:
        try:
            return self.cl.Kernel(program, name)
        except self.cl.Error as error:
            raise BuildError(f"{self.info.name} cannot create the kernel {name}: {error}") from None

    def _abandon(self) -> None:
        """In a forked child, which has none of the driver's threads: never call the driver."""
        # Releasing a queue or a buffer could wait for those threads, so nothing is ever freed.
        for owned in (self, dict(vars(self)), [k._handle for k in self._kernels.values()]):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(owned))
        self._drain_at_exit.detach()
        self.queue_lock = threading.RLock()
        self._allocate = driver.refuse_after_fork
        for kernel in self._kernels.values():
            kernel._set_arguments = driver.refuse_after_fork


def extent(x: View) -> tuple[int, int]:
    """The lowest position in its buffer that a view with elements covers, and how many it spans."""
    first, count = x.offset, 1
    for length, stride in zip(x.shape, x.strides, strict=True):
        first += (length - 1) * min(stride, 0)
        count += (length - 1) * abs(stride)
    return first, count


def _arrange(span: HostArray, x: View, first: int) -> HostArray:
    """Host memory that mirrors the buffer from position `first`, in the layout of `x`."""
    itemsize = x.dtype.itemsize
    strides = tuple(stride * itemsize for stride in x.strides)
    return np.ndarray(x.shape, x.dtype, span.data, (x.offset - first) * itemsize, strides)


def _abandon_all() -> None:
    for runtime in _runtimes:
        runtime._abandon()


os.register_at_fork(after_in_child=_abandon_all)
