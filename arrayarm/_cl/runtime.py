"""One OpenCL device: its queue, its memory pool, transfers and compiled programs."""

import atexit
import ctypes
import gc
import operator
import os
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

import numpy as np

from .._core.dtypes import DType
from .._core.events import Report, logs, record
from .._core.protocol import HostArray, Shape
from .._core.view import View
from . import driver, queue, sources, watchdog
from .builder import Builder
from .cache import BinaryCache
from .interpreter import Interpreter
from .loops import row_major_strides
from .recipes import Constant, Launch, Offset

# The host waits rather than run more than twice this many launches ahead of the device.
LAUNCHES_IN_FLIGHT = 512
# The pool grows only while its idle blocks are within this multiple of the most ever in use.
IDLE_TO_PEAK = 4
# Bounds on that allowance, as shares of the device's memory. The host needs unified memory too.
MIN_IDLE_SHARE = 1 / 256
MAX_IDLE_SHARE = 1 / 4
MAX_IDLE_SHARE_UNIFIED = 1 / 8

Family: TypeAlias = Literal["nvidia", "mali", "adreno", "cpu", "other"]
Patience: TypeAlias = Literal["now", "by synchronize", "whenever"]
"""When a kernel must be ready."""
Piece: TypeAlias = bytes | Offset | Constant
"""Part of an argument that a recipe passes by value."""
Arguments: TypeAlias = list[int | list[Piece]]
"""Those of a launch in a recipe. An integer is the slot of a buffer."""
Amend: TypeAlias = Callable[[bytes], bytes]
Caller: TypeAlias = Callable[..., Any]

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


class Kernel(queue.Kernel):
    """A compiled kernel over a range of one dimension, with the limits on its groups."""

    def __init__(self, runtime: "Runtime", handle: Any, name: str, signature: str) -> None:
        super().__init__(runtime.commands, handle, name, signature)
        query = runtime.cl.kernel_work_group_info
        group = handle.get_work_group_info(query.WORK_GROUP_SIZE, runtime.device)
        self.max_group: int = min(group, runtime.info.max_group)
        self.local_bytes: int = handle.get_work_group_info(query.LOCAL_MEM_SIZE, runtime.device)
        self._runtime = runtime
        if runtime.job_seconds:
            handle.set_arg(len(signature), runtime.finished_launches)

    def launch(
        self, items: int, group: int, cost: float, arguments: Arguments, label: str, detail: str
    ) -> Launch:
        """A launch for a recipe. `cost` is that of a work-item, as in watchdog.py."""
        return Launch(self, items, group, cost, arguments, label, detail)

    def fit_group(self, wanted: int, local_bytes_an_item: int = 0) -> int:
        """The largest power of two, up to `wanted`, that can be this kernel's group size."""
        limit = min(wanted, self.max_group)
        if local_bytes_an_item:
            free = self._runtime.info.local_bytes - self.local_bytes
            limit = min(limit, free // local_bytes_an_item)
        return 1 << limit.bit_length() - 1

    def cover(
        self, items: int, group: int, *args: object, cost: float, label: str = "", detail: str = ""
    ) -> None:
        """Launch `items` work-items or a few more, in whole groups of at most `group`."""
        group = self.fit_group(group)
        self((-(-items // group) * group,), (group,), *args, cost=cost, label=label, detail=detail)


class Runtime:
    def __init__(self, device: Any, info: DeviceInfo, name: str) -> None:
        if driver.is_inherited():
            driver.refuse_after_fork()
        self.cl = cl = driver.load()
        self.device = device
        self.info = info
        self.name = name
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)

        flags = cl.mem_flags.READ_WRITE | (cl.mem_flags.ALLOC_HOST_PTR if info.unified else 0)
        # Drivers allocate lazily; this allocator makes them find the memory, or fail, at once.
        self.pool = cl._cl.MemoryPool(cl._cl.ImmediateAllocator(self.queue, flags))
        self._peak_bytes = 0
        # The pool rounds requests up to a size class, which must not pass the device's cap.
        self.max_bytes: int = self.pool.alloc_size(self.pool.bin_number(info.max_alloc + 1) - 1)

        self.is_pocl: bool = device.platform.name == "Portable Computing Language"
        self.commands = queue.Queue(self)
        self.commands.launches_in_flight = LAUNCHES_IN_FLIGHT
        self.commands.starts_by_itself = self.is_pocl or info.family == "nvidia"
        self.when_lost: Callable[[], None] = lambda: None

        self.job_seconds = watchdog.job_seconds(info.family)
        if self.job_seconds:
            filled = flags | cl.mem_flags.COPY_HOST_PTR
            self.finished_launches = cl.Buffer(self.context, filled, hostbuf=np.zeros(1, np.uint32))
            self.commands.limit_jobs(self.job_seconds, watchdog.BUSY_ITEMS, self.finished_launches)

        self._options = "-cl-std=CL1.2 -w"
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            self._options += " -cl-fp32-correctly-rounded-divide-sqrt"
        # PoCL has such a cache itself, and compiles every kernel again if asked for a binary.
        self.binaries = None if self.is_pocl else BinaryCache(info.name, info.driver)
        self._programs: dict[tuple[str, str], Any] = {}
        self._kernels: dict[tuple[str, str, str], Kernel] = {}
        self.builder = Builder(info.name)
        self.interpreter: Interpreter | None = None
        self.plans_for_functions = 0
        self.general_families: list[frozenset[str]] = []
        _runtimes.add(self)

    # Memory

    def empty(self, shape: Shape, dtype: DType) -> View:
        """A row-major array that holds whatever its block held before."""
        view = View(None, dtype, shape, row_major_strides(shape))
        if view.nbytes > self.max_bytes:
            raise MemoryError(
                f"cannot allocate {view.nbytes:,} bytes on {self.name}, which allows "
                f"{self.max_bytes:,} bytes in one array: split the data into smaller arrays"
            )
        self.commands.fill_out(view)
        return view

    def zeros(self, shape: Shape, dtype: DType) -> View:
        """A cleared array for flags and counters, made without compiling anything."""
        view = self.empty(shape, dtype)
        self.commands.clear(view)
        return view

    def review_growth(self) -> bool:
        """Keep the pool within bounds after it has taken a new block. False if that must go."""
        pool, total = self.pool, self.info.global_bytes
        # Where memory is overcommitted the driver never refuses, and the process is killed later.
        if pool.active_bytes > total:
            gc.collect()
        if pool.active_bytes > total:
            return False
        self._peak_bytes = max(self._peak_bytes, pool.active_bytes)
        most = total * (MAX_IDLE_SHARE_UNIFIED if self.info.unified else MAX_IDLE_SHARE)
        allowance = min(max(IDLE_TO_PEAK * self._peak_bytes, total * MIN_IDLE_SHARE), most)
        if pool.managed_bytes > min(pool.active_bytes + allowance, total):
            self.release_idle_memory()
        self.commands.reviewed_bytes = pool.managed_bytes
        return True

    def release_idle_memory(self) -> None:
        """Give the blocks that no array uses back to the driver."""
        self.finish()
        self.commands.locked(self.pool.free_held)
        self.commands.reviewed_bytes = self.pool.managed_bytes

    def reclaim(self) -> None:
        """Free all that can be freed, since memory has run out."""
        gc.collect()
        self.release_idle_memory()

    def retry(
        self, failure: Exception, function: Callable[..., Any], *args: Any, nbytes: int
    ) -> Any:
        """Repeat a call of pyopencl's that failed, if that may have been for want of memory."""
        if not isinstance(failure, self.cl.Error):
            raise failure
        self.reclaim()
        try:
            return self.commands.locked(function, *args)
        except self.cl.Error as error:
            raise self.out_of_memory(nbytes) from error

    def driver_error(self, status: int, routine: str) -> Exception:
        """The exception that pyopencl would raise."""
        is_misuse = status <= self.cl.status_code.INVALID_VALUE
        kind: type[Exception] = self.cl.LogicError if is_misuse else self.cl.RuntimeError
        return kind(self.cl._cl._ErrorRecord(msg="", code=status, routine=routine))

    def lost(self, cause: str) -> driver.DeviceLostError:
        self.when_lost()
        shorter = 1000 * (self.job_seconds or watchdog.JOB_SECONDS) / 4
        return driver.DeviceLostError(
            f"{self.name} ({self.info.name}) is lost, and its arrays with it: {cause}. Start the "
            'program again, or use device="cpu". If dmesg shows that the GPU was reset after a '
            f"timeout, set {watchdog.VARIABLE}={shorter:g} for shorter jobs"
        )

    def out_of_memory(self, nbytes: int) -> MemoryError:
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
                self.commands.locked(mapped.base.release, self.queue)
        else:
            self.commands.copy(view, 0, np.ascontiguousarray(host), True)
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
                self.commands.locked(mapped.base.release, self.queue)
            self.commands.audit()
        else:
            span = np.empty(count, x.dtype)
            self.commands.copy(x, first * itemsize, span, False)
            host = span.reshape(x.shape) if x.is_row_major else _arrange(span, x, first).copy()
        self._record_transfer("to_host", start, count * itemsize)
        return host

    def _map(self, x: View, first: int, count: int, flags: int) -> Any:
        itemsize = x.dtype.itemsize
        where = (self.queue, x.buffer, flags, first * itemsize, (count,), x.dtype)
        try:
            return self.commands.locked(self.cl.enqueue_map_buffer, *where)[0]
        except self.cl.MemoryError as error:
            return self.retry(error, self.cl.enqueue_map_buffer, *where, nbytes=count * itemsize)[0]

    def _start_transfer(self) -> float:
        if logs:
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
        self.commands.finish()

    @cached_property
    def timed_queue(self) -> Any:
        timers = self.cl.command_queue_properties.PROFILING_ENABLE
        return self.cl.CommandQueue(self.context, properties=timers)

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

    def kernel(
        self, name: str, source: str, signature: str, options: str = "", amend: Amend | None = None
    ) -> Kernel:
        """A kernel of `source`, with a signature as for `queue.Kernel`.

        It is compiled once, or once by each of the threads that first ask together, since a lock
        held over Python could stop a finalizer for ever. `options` are added to the compiler's.
        `amend` rewrites the compiled binary, and must be the same whenever the source is.
        """
        try:
            return self._kernels[name, source, options]
        except KeyError:
            pass
        if driver.is_inherited():
            driver.refuse_after_fork()
        self.builder.wait(source)
        if (source, options) in self._programs:
            handle = self._create_kernel(self._programs[source, options], name)
        else:
            with self.builder.holding_up():
                self._programs[source, options], handle = self.build(name, source, options, amend)
        kernel = Kernel(self, handle, name, signature)
        return self._kernels.setdefault((name, source, options), kernel)

    def kernel_when(
        self, name: str, source: str, signature: str, patience: Patience
    ) -> Kernel | None:
        """As `kernel`, or None while another thread builds it."""
        if patience != "now" and (source, "") not in self._programs and not driver.is_inherited():
            build = partial(self._build_aside, name, source)
            if self.builder.is_building(source, build, patience == "by synchronize"):
                return None
        return self.kernel(name, source, signature)

    def _build_aside(self, name: str, source: str) -> None:
        self._programs[source, ""], _ = self.build(name, source, aside=True)

    def build(
        self,
        name: str,
        source: str,
        options: str = "",
        amend: Amend | None = None,
        aside: bool = False,
    ) -> tuple[Any, Any]:
        """A program, from the disk if it is there, and its kernel `name`.

        A build that is `aside` leaves the queue to other threads.
        """
        start = time.perf_counter()
        call = operator.call if aside else self.commands.locked
        if self.job_seconds:
            source = watchdog.instrument(source)
        source = f"{sources.load('prelude')}\n{source}"
        if self.info.fp64:
            source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + source
        options = f"{self._options} {options}".strip()
        key = f"{options}\n{source}"
        binary = self.binaries.read(key) if self.binaries else None
        built = self._load_binary(name, binary, options, call) if binary else None
        origin = "disk cache" if built else "source"
        program, handle = built or self._compile(name, source, options, call)
        if amend and not built:
            binary = amend(program.get_info(self.cl.program_info.BINARIES)[0])
            if not (amended := self._load_binary(name, binary, options, call)):
                raise BuildError(f"{self.info.name} refuses the amended binary of {name}")
            program, handle = amended
        if self.binaries and not built:
            # Only now is the binary complete on Mali, which compiles as it creates a kernel.
            with suppress(self.cl.Error):
                self.binaries.write(key, program.get_info(self.cl.program_info.BINARIES)[0])
        record("compile", name, self.name, time.perf_counter() - start, detail=f"from {origin}")
        return program, handle

    # These two go beneath pyopencl.Program, which adds PYOPENCL_BUILD_OPTIONS (fast-math, perhaps)
    # to every build, turns the compiler's remarks into warnings and has a cache of its own.

    def _compile(self, name: str, source: str, options: str, call: Caller) -> tuple[Any, Any]:
        program = self.cl._cl._Program(self.context, source)
        try:
            call(program._build, options=options.encode())
        except self.cl.Error as error:
            log = program.get_build_info(self.device, self.cl.program_build_info.LOG)
            raise BuildError(f"{self.info.name} cannot compile {name}: {log or error}") from None
        return program, self._create_kernel(program, name)

    def _load_binary(
        self, name: str, binary: bytes, options: str, call: Caller
    ) -> tuple[Any, Any] | None:
        try:
            program = self.cl._cl._Program(self.context, [self.device], [binary])
            call(program._build, options=options.encode())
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
        for owned in (self, dict(vars(self))):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(owned))
        self.commands.abandon()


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
    return np.ndarray(
        x.shape, x.dtype, span.view(np.uint8).data, (x.offset - first) * itemsize, strides
    )


def _abandon_all() -> None:
    for runtime in _runtimes:
        runtime._abandon()


def _close_all() -> None:
    if not driver.is_inherited():
        for runtime in list(_runtimes):
            runtime.commands.close()


os.register_at_fork(after_in_child=_abandon_all)
atexit.register(_close_all)
