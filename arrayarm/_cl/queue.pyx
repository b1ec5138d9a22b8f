"""A device's command queue, called through the driver's own functions with pyopencl's handles.

NVIDIA's driver crashes if threads allocate, copy or launch on one queue at once, so one lock covers
them. Only compiled code runs while it is held.

Where jobs have a time limit, the queue cuts and flushes launches as watchdog.py describes.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AsString
from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_get_thread_ident,
    PyThread_release_lock,
)
from libc.stdint cimport int32_t, intptr_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcmp
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym
from posix.unistd cimport pause

from .._core.descriptor cimport Storage, nbytes_of
from .._core.fusion cimport is_profiling, limit_orphans
from .._core.native cimport aa_element
from .._core.view cimport View

import os
from contextlib import suppress

from .._core import events
from . import driver

cdef enum:
    # Smaller requests share one size class, which holds any single element or vector.
    MIN_BLOCK_BYTES = 256
    # Some drivers start nothing until they are told to. A launch counts as at least this many
    # work-items, and they are told once this many are waiting.
    MIN_LAUNCH_ITEMS = 1 << 12
    FLUSH_ITEMS = 1 << 16
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4
    CL_OUT_OF_RESOURCES = -5
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3
    CL_PROFILING_COMMAND_START = 0x1282
    CL_PROFILING_COMMAND_END = 0x1283


def function_address(str name):
    """That of the function that pyopencl is linked to, so that its handles suit."""
    path, symbol = os.fsencode(driver.load()._cl.__file__), name.encode()
    # As for the dynamic linker, a preloaded library such as Oclgrind's comes first.
    cdef void *function = dlsym(dlopen(NULL, RTLD_LAZY), symbol)
    if not function:
        function = dlsym(dlopen(path, RTLD_LAZY), symbol)
    if not function:
        raise RuntimeError(f"the OpenCL library has no {name}")
    return <uintptr_t>function


cdef void *find(str name) except NULL:
    return <void *><uintptr_t>function_address(name)


cdef int find_functions(Functions *cl) except -1:
    cl.finish = <OnHandle>find("clFinish")
    cl.flush = <OnHandle>find("clFlush")
    cl.release_event = <OnHandle>find("clReleaseEvent")
    cl.set_argument = <SetArgument>find("clSetKernelArg")
    cl.read = <Copy>find("clEnqueueReadBuffer")
    cl.write = <Copy>find("clEnqueueWriteBuffer")
    cl.fill = <Fill>find("clEnqueueFillBuffer")
    cl.mark = <Mark>find("clEnqueueMarkerWithWaitList")
    cl.wait = <Wait>find("clWaitForEvents")
    cl.event_info = <Query>find("clGetEventInfo")
    cl.event_time = <Query>find("clGetEventProfilingInfo")
    return 0


cdef inline void *pointer_of(owner) except? NULL:
    return <void *><intptr_t>owner.int_ptr  # signed: some drivers keep tags in the top bits


cdef void *handle_of(Storage storage) except? NULL:
    if not storage.handle:
        storage.handle = pointer_of(storage.owner)
    return storage.handle


@cython.final
cdef class Queue:
    """Work runs in the order in which it is queued, so a freed block can be reused at once."""

    def __cinit__(self, runtime):
        find_functions(&self.cl)
        self.lock = PyThread_allocate_lock()
        if not self.lock:
            raise MemoryError
        self.runtime, self.pool, self.allocator = runtime, runtime.pool, runtime.pool.allocate
        self.handle, self.unreported = pointer_of(runtime.queue), []
        self.launch_function = <uintptr_t>find("clEnqueueNDRangeKernel")

    def __dealloc__(self):
        if self.milestone:
            self.cl.release_event(self.milestone)
        if self.lock:
            PyThread_free_lock(self.lock)

    def limit_jobs(self, double seconds, size_t busy_items, counter):
        """Before any launch. Each kernel must add one to the uint32 in `counter` as it ends."""
        self.job_seconds, self.busy_items, self.counter = seconds, busy_items, pointer_of(counter)

    cdef int acquire(self) except -1:
        cdef long thread = PyThread_get_thread_ident()
        if self.is_refusing:
            self.refuse()
        # pyopencl may collect garbage, and so run a finalizer, while it allocates.
        if self.depth and self.holder == thread:
            self.depth += 1
            return 0
        if not PyThread_acquire_lock(self.lock, NOWAIT_LOCK):
            with nogil:
                PyThread_acquire_lock(self.lock, WAIT_LOCK)
            if self.is_refusing:
                PyThread_release_lock(self.lock)
                self.refuse()
        if self.closer and self.closer != thread:
            PyThread_release_lock(self.lock)
            with nogil:
                while True:
                    pause()
        self.holder, self.depth = thread, 1
        return 0

    cdef void release(self) noexcept:
        self.depth -= 1
        if not self.depth:
            PyThread_release_lock(self.lock)

    # Faults

    cdef int refuse(self) except -1:
        if self.loss is None:
            driver.refuse_after_fork()
        raise self.runtime.lost(self.loss)

    cdef int lose(self, str cause) except -1:
        """Never call the driver again, since it could hang or return garbage."""
        if not self.is_refusing:
            self.is_refusing, self.loss = True, cause
        return self.refuse()

    cdef int check_alive(self, int status, str routine) except -1:
        """After a call has failed: raise if that is because the device is lost."""
        if not self.failure:
            if driver.means_loss(status, routine):
                self.lose(f"{routine} returned {driver.status_name(status)}")
            if status == CL_OUT_OF_RESOURCES:  # a dead device, or only a kernel too large for it
                self.acquire()
                with nogil:
                    self.drain()
                self.release()
        if self.failure:
            self.lose(f"{self.failed_routine.decode()} returned {driver.status_name(self.failure)}")
        return 0

    def audit(self):
        """Raise if a launch has not run to its end. Mesa may hide a reset that killed one."""
        cdef uint32_t finished = 0
        cdef int status
        if not self.counter or self.audited == self.launches:
            return
        self.acquire()
        cdef size_t launches = self.launches
        with nogil:
            status = self.cl.read(self.handle, self.counter, True, 0, 4, &finished, 0, NULL, NULL)
        self.unflushed, self.unflushed_seconds = 0, 0
        self.release()
        if status:
            self.recover(status, "clEnqueueReadBuffer", True, 4)
        if missing := <uint32_t>(launches - finished):
            self.lose(f"{missing} of its launches never finished, though the driver gave no error")
        self.audited = launches

    cdef int recover(self, int status, str routine, bint is_repeat, size_t nbytes) except -1:
        """Return if a call that failed is worth repeating, and otherwise raise."""
        self.check_alive(status, routine)
        if status != CL_MEM_OBJECT_ALLOCATION_FAILURE:
            raise self.runtime.driver_error(status, routine)
        if is_repeat:
            raise self.runtime.out_of_memory(nbytes)
        self.runtime.reclaim()
        return 0

    # Waiting

    def locked(self, function, *args, **kwargs):
        """Call one of pyopencl's compiled functions under the lock."""
        self.acquire()
        try:
            return function(*args, **kwargs)
        except driver.load().Error as error:
            self.check_alive(error.code, error.routine)
            raise
        finally:
            self.release()

    def finish(self):
        """Wait for all queued work."""
        cdef int status
        self.acquire()
        with nogil:
            status = self.drain()
        self.release()
        if status:
            self.recover(status, "clFinish", True, 0)
        self.audit()

    def close(self):
        """As the process exits, when a driver that is at work can crash it: wait for the queued
        work, and stop each other thread when it next comes for the queue."""
        self.closer = PyThread_get_thread_ident()
        with suppress(driver.DeviceLostError):
            self.finish()

    def abandon(self):
        """In a forked child, which has none of the driver's threads: never call the driver."""
        self.is_refusing = True

    cdef int flush(self) noexcept nogil:
        self.unflushed, self.unflushed_seconds = 0, 0
        return self.note(self.cl.flush(self.handle), "clFlush")

    cdef int drain(self) noexcept nogil:
        self.unflushed, self.unflushed_seconds = 0, 0
        return self.note(self.cl.finish(self.handle), "clFinish")

    cdef int wait(self, void *event) noexcept nogil:
        cdef int32_t state = 0
        cdef int status = self.note(self.cl.wait(1, &event), "clWaitForEvents")
        if not status:
            self.cl.event_info(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &state, NULL)
        return status or self.note(min(state, 0), "a queued command")

    cdef int note(self, int status, const char *routine) noexcept nogil:
        """A flush or a wait has no arguments to get wrong, so its failure is the device's."""
        if status and status != CL_MEM_OBJECT_ALLOCATION_FAILURE and not self.failure:
            self.failure, self.failed_routine = status, routine
        return status

    # Memory

    cdef int allocate(self, Storage storage) except -1:
        nbytes = max(storage.nbytes, <Py_ssize_t>MIN_BLOCK_BYTES)
        self.acquire()
        try:
            storage.owner = self.allocator(nbytes)
        except Exception as error:
            failure = error
        else:
            failure = None
        finally:
            self.release()
        if failure is not None:
            storage.owner = self.runtime.retry(failure, self.allocator, nbytes, nbytes=nbytes)
        if self.pool.managed_bytes > self.reviewed_bytes and not self.runtime.review_growth():
            storage.owner = None
            self.runtime.release_idle_memory()
            raise self.runtime.out_of_memory(storage.nbytes)
        handle_of(storage)
        return 0

    def fill_out(self, View view not None):
        """Give memory to a dense view that has none."""
        cdef Storage storage = view.array.storage
        limit_orphans(storage.nbytes)
        self.allocate(storage)

    def clear(self, View view not None):
        """Zero a fresh array."""
        cdef void *buffer = handle_of(view.array.storage)
        cdef char zero = 0
        cdef int status
        cdef size_t nbytes = max(nbytes_of(view.array), 1)
        self.acquire()
        status = self.cl.fill(self.handle, buffer, &zero, 1, 0, nbytes, 0, NULL, NULL)
        self.release()
        if status:
            self.recover(status, "clEnqueueFillBuffer", True, nbytes)

    cdef int transfer(
        self, Storage storage, size_t start, size_t nbytes, void *host, bint is_write
    ) except -1:
        cdef Copy copy = self.cl.write if is_write else self.cl.read
        cdef void *buffer = handle_of(storage)
        cdef int status, attempt
        for attempt in range(2):
            self.acquire()
            with nogil:
                status = copy(self.handle, buffer, True, start, nbytes, host, 0, NULL, NULL)
            self.unflushed, self.unflushed_seconds = 0, 0
            self.release()
            if not status:
                break
            routine = "clEnqueueWriteBuffer" if is_write else "clEnqueueReadBuffer"
            self.recover(status, routine, attempt, nbytes)
        if self.counter and not is_write:
            self.audit()
        return 0

    def copy(self, View view not None, size_t start, host, bint is_write):
        """Move all of a dense host array to or from the view's buffer, from byte `start` of it."""
        cdef Py_buffer memory
        PyObject_GetBuffer(host, &memory, PyBUF_SIMPLE if is_write else PyBUF_WRITABLE)
        try:
            self.transfer(view.array.storage, start, memory.len, memory.buf, is_write)
        finally:
            PyBuffer_Release(&memory)

    # Launches

    cdef int prepare_timers(self) except -1:
        """Event timers would slow every launch, so profiles have a queue of their own."""
        if not self.timed_handle:
            self.timed_handle = pointer_of(self.runtime.timed_queue)
        return 0

    cdef int report(self) except -1:
        while self.unreported:
            label, seconds, detail = self.unreported.pop(0)
            events.record("kernel", label, self.runtime.name, seconds, detail=detail)
        return 0

    cdef int set_arguments(self, const Call *call) noexcept nogil:
        """A null that is already there is skipped, so a kernel's spare inputs are free."""
        cdef void *null = NULL
        cdef uint32_t i, before = call.kernel.null_arguments, nulls = 0
        cdef int status = 0
        for i in range(call.count):
            if call.sizes[i] == sizeof(null) and call.values[i]:
                nulls |= (memcmp(call.values[i], &null, sizeof(null)) == 0) << i
            if not status and not (before & nulls) >> i & 1:
                status = self.cl.set_argument(call.kernel.handle, i, call.sizes[i], call.values[i])
        call.kernel.null_arguments = 0 if status else nulls
        return status

    cdef int enqueue(self, Call *call, double *seconds) noexcept:
        """Returns the driver's status. The caller holds the lock. With `seconds` it waits, and adds
        the kernel's time to them."""
        cdef size_t piece = self.piece_items(call) if self.job_seconds else call.items
        cdef int status
        with nogil:
            status = self.set_arguments(call)
            while not status and call.done < call.items:
                status = self.launch(call, min(piece, call.items - call.done), seconds)
        return status

    cdef size_t piece_items(self, const Call *call) noexcept nogil:
        """Whole groups that fit a job, and no more of them than the fewest pieces need."""
        if call.items * call.cost <= self.job_seconds:
            return call.items
        # A piece of fewer than the busy work-items would be no quicker.
        cdef size_t fitting = max(<size_t>(self.job_seconds / call.cost), self.busy_items)
        cdef size_t most = max(fitting // call.group, <size_t>1), groups = call.items // call.group
        cdef size_t pieces = (groups + most - 1) // most
        return (groups + pieces - 1) // pieces * call.group

    cdef int launch(self, Call *call, size_t items, double *seconds) noexcept nogil:
        """Queue the next `items` work-items of a call."""
        cdef void *event = NULL
        cdef uint64_t start = 0, end = 0
        cdef double estimate = 0
        cdef int status = self.drain() if seconds else 0
        if self.job_seconds:
            # A driver may make one job of all that is queued between two flushes.
            estimate = max(items, self.busy_items) * call.cost
            if self.unflushed_seconds and self.unflushed_seconds + estimate > self.job_seconds:
                status = self.flush()
        # Asking for an event would be a fifth of a launch on NVIDIA's driver.
        status = status or (<Enqueue>self.launch_function)(
            self.timed_handle if seconds else self.handle, call.kernel.handle, 1,
            &call.done if call.done else NULL, &items, &call.group, 0, NULL,
            &event if seconds else NULL,
        )
        if status:
            return status
        call.done += items
        self.launches += 1
        if estimate:
            self.unflushed_seconds += estimate
            self.longest_job = max(self.longest_job, self.unflushed_seconds)
        if not seconds:
            return self.keep_pace(items)
        status = self.wait(event)
        self.cl.event_time(event, CL_PROFILING_COMMAND_START, 8, &start, NULL)
        self.cl.event_time(event, CL_PROFILING_COMMAND_END, 8, &end, NULL)
        self.cl.release_event(event)
        seconds[0] += (end - start) * 1e-9
        return status

    cdef int keep_pace(self, size_t items) noexcept nogil:
        """Keep the device at work, and the host from running far ahead: commands hold memory."""
        cdef void *previous = self.milestone
        cdef int status = 0
        self.unflushed += max(items, <size_t>MIN_LAUNCH_ITEMS)
        cdef bint is_milestone = self.launches % self.launches_in_flight == 0
        if is_milestone:
            self.milestone = NULL
            self.cl.mark(self.handle, 0, NULL, &self.milestone)
        if (
            is_milestone
            or (self.unflushed >= FLUSH_ITEMS and not self.starts_by_itself)
            or 2 * self.unflushed_seconds > self.job_seconds
        ):
            status = self.flush()
        if is_milestone and previous:
            status = status or self.wait(previous)
            self.cl.release_event(previous)
        return status

    cdef double submit(self, Call *call) except -1:
        """Launch, and return the kernel's seconds if a profile is open."""
        cdef double seconds = 0
        cdef bint is_timed = is_profiling()
        cdef int status, attempt
        if is_timed:
            self.prepare_timers()
        for attempt in range(2):
            self.acquire()
            status = self.enqueue(call, &seconds if is_timed else NULL)
            self.release()
            if not status:
                break
            self.recover(status, "clEnqueueNDRangeKernel", attempt, 0)
        return seconds


cdef class Kernel:
    """A compiled kernel, which any thread may launch.

    `signature` has a letter for each argument: P a buffer, L local memory, B bytes passed by value,
    or the struct module's i, I, q, Q, f or d.
    """

    def __init__(self, Queue queue not None, handle, str name, str signature):
        if len(signature) > MAX_ARGUMENTS:
            raise ValueError(f"{name} has too many arguments")
        self.queue, self.owner, self.state.handle = queue, handle, pointer_of(handle)
        self.name, self.signature = name, signature.encode()

    def __call__(self, global_size, local_size, *args, double cost=0, label="", detail=""):
        """Queue a launch. `cost` is as in watchdog.py; `label` and `detail` are for profiles."""
        cdef Call call
        cdef aa_element scalars[MAX_ARGUMENTS]
        cdef const char *letters = self.signature
        cdef uint32_t i
        call.kernel, call.count = &self.state, len(args)
        call.items, call.group = global_size[0], local_size[0]
        call.done, call.cost = 0, cost
        if len(args) != len(self.signature):
            raise TypeError(f"{self.name} takes {len(self.signature)} arguments, not {len(args)}")
        for i in range(call.count):
            value = args[i]
            call.values[i], call.sizes[i] = &scalars[i], 4 if letters[i] in b"iIf" else 8
            if letters[i] == c"P":
                scalars[i].integer = 0 if value is None else <intptr_t>pointer_of(value)
            elif letters[i] == c"L":
                call.values[i], call.sizes[i] = NULL, value.size
            elif letters[i] == c"B":
                call.values[i], call.sizes[i] = PyBytes_AsString(value), len(value)
            elif letters[i] == c"f":
                scalars[i].singles[0] = value
            elif letters[i] == c"d":
                scalars[i].doubles[0] = value
            elif letters[i] == c"Q":
                scalars[i].words[0] = value
            else:
                scalars[i].integer = value
        cdef bint is_timed = is_profiling()
        seconds = self.queue.submit(&call)
        if is_timed:
            device = self.queue.runtime.name
            events.record("kernel", label or self.name, device, seconds, detail=detail)
