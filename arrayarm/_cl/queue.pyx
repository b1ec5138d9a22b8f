"""A device's command queue, called through the driver's own functions with pyopencl's handles.

NVIDIA's driver crashes if threads allocate, copy or launch on one queue at once, so one lock covers
them. Only compiled code runs while it is held.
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
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym
from posix.unistd cimport pause

from .._core.descriptor cimport Storage, nbytes_of
from .._core.fusion cimport is_profiling, limit_orphans
from .._core.native cimport aa_element
from .._core.view cimport View

import os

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
    CL_PROFILING_COMMAND_START = 0x1282
    CL_PROFILING_COMMAND_END = 0x1283

ctypedef int32_t (*OnHandle)(void *) noexcept nogil
ctypedef int32_t (*SetArgument)(void *, uint32_t, size_t, const void *) noexcept nogil
ctypedef int32_t (*Enqueue)(
    void *, void *, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t, void *,
    void **,
) noexcept nogil
ctypedef int32_t (*Copy)(
    void *, void *, uint32_t, size_t, size_t, void *, uint32_t, void *, void **
) noexcept nogil
ctypedef int32_t (*Fill)(
    void *, void *, const void *, size_t, size_t, size_t, uint32_t, void *, void **
) noexcept nogil
ctypedef int32_t (*Mark)(void *, uint32_t, void *, void **) noexcept nogil
ctypedef int32_t (*Wait)(uint32_t, void **) noexcept nogil
ctypedef int32_t (*Query)(void *, uint32_t, size_t, void *, size_t *) noexcept nogil

cdef OnHandle clFinish, clFlush, clReleaseEvent
cdef SetArgument clSetKernelArg
cdef Copy clEnqueueReadBuffer, clEnqueueWriteBuffer
cdef Fill clEnqueueFillBuffer
cdef Mark clEnqueueMarkerWithWaitList
cdef Wait clWaitForEvents
cdef Query clGetEventProfilingInfo


cdef void *find(const char *name) except NULL:
    """The function that pyopencl is linked to, so that its handles suit."""
    path = os.fsencode(driver.load()._cl.__file__)
    # As for the dynamic linker, a preloaded library such as Oclgrind's comes first.
    cdef void *function = dlsym(dlopen(NULL, RTLD_LAZY), name)
    if not function:
        function = dlsym(dlopen(path, RTLD_LAZY), name)
    if not function:
        raise RuntimeError(f"the OpenCL library has no {name.decode()}")
    return function


cdef int find_functions() except -1:
    global clFinish, clFlush, clReleaseEvent, clSetKernelArg, clEnqueueReadBuffer
    global clEnqueueWriteBuffer, clEnqueueFillBuffer, clEnqueueMarkerWithWaitList
    global clWaitForEvents, clGetEventProfilingInfo
    clFinish = <OnHandle>find("clFinish")
    clFlush = <OnHandle>find("clFlush")
    clReleaseEvent = <OnHandle>find("clReleaseEvent")
    clSetKernelArg = <SetArgument>find("clSetKernelArg")
    clEnqueueReadBuffer = <Copy>find("clEnqueueReadBuffer")
    clEnqueueWriteBuffer = <Copy>find("clEnqueueWriteBuffer")
    clEnqueueFillBuffer = <Fill>find("clEnqueueFillBuffer")
    clEnqueueMarkerWithWaitList = <Mark>find("clEnqueueMarkerWithWaitList")
    clWaitForEvents = <Wait>find("clWaitForEvents")
    clGetEventProfilingInfo = <Query>find("clGetEventProfilingInfo")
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
        find_functions()
        self.lock = PyThread_allocate_lock()
        if not self.lock:
            raise MemoryError
        self.runtime, self.pool, self.allocator = runtime, runtime.pool, runtime.pool.allocate
        self.handle = pointer_of(runtime.queue)
        self.launch_function = <uintptr_t>find("clEnqueueNDRangeKernel")

    def __dealloc__(self):
        if self.milestone:
            clReleaseEvent(self.milestone)
        if self.lock:
            PyThread_free_lock(self.lock)

    cdef int acquire(self) except -1:
        cdef long thread = PyThread_get_thread_ident()
        if self.is_abandoned:
            driver.refuse_after_fork()
        # pyopencl may collect garbage, and so run a finalizer, while it allocates.
        if self.depth and self.holder == thread:
            self.depth += 1
            return 0
        if not PyThread_acquire_lock(self.lock, NOWAIT_LOCK):
            with nogil:
                PyThread_acquire_lock(self.lock, WAIT_LOCK)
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

    cdef int recover(self, int status, str routine, bint is_repeat, size_t nbytes) except -1:
        """Return if a call that failed is worth repeating, and otherwise raise."""
        if status != CL_MEM_OBJECT_ALLOCATION_FAILURE:
            raise self.runtime.driver_error(status, routine)
        if is_repeat:
            raise self.runtime.out_of_memory(nbytes)
        self.runtime.reclaim()
        return 0

    def locked(self, function, *args, **kwargs):
        """Call one of pyopencl's compiled functions under the lock."""
        self.acquire()
        try:
            return function(*args, **kwargs)
        finally:
            self.release()

    def finish(self):
        """Wait for all queued work."""
        cdef int status
        self.acquire()
        with nogil:
            status = clFinish(self.handle)
        self.unflushed = 0
        self.release()
        if status:
            self.recover(status, "clFinish", True, 0)

    def close(self):
        """As the process exits, when a driver that is at work can crash it: wait for the queued
        work, and stop each other thread when it next comes for the queue."""
        self.closer = PyThread_get_thread_ident()
        self.finish()

    def abandon(self):
        """In a forked child, which has none of the driver's threads: never call the driver."""
        self.is_abandoned = True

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
        status = clEnqueueFillBuffer(self.handle, buffer, &zero, 1, 0, nbytes, 0, NULL, NULL)
        self.release()
        if status:
            self.recover(status, "clEnqueueFillBuffer", True, nbytes)

    cdef int transfer(
        self, Storage storage, size_t start, size_t nbytes, void *host, bint is_write
    ) except -1:
        cdef Copy copy = clEnqueueWriteBuffer if is_write else clEnqueueReadBuffer
        cdef void *buffer = handle_of(storage)
        cdef int status, attempt
        for attempt in range(2):
            self.acquire()
            with nogil:
                status = copy(self.handle, buffer, True, start, nbytes, host, 0, NULL, NULL)
            self.unflushed = 0
            self.release()
            if not status:
                break
            routine = "clEnqueueWriteBuffer" if is_write else "clEnqueueReadBuffer"
            self.recover(status, routine, attempt, nbytes)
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

    cdef int enqueue(self, const Call *call, double *seconds) noexcept:
        """Returns the driver's status. The caller holds the lock. With `seconds` it waits."""
        cdef Enqueue launch = <Enqueue>self.launch_function
        cdef void *event = NULL
        cdef uint64_t start = 0, end = 0
        cdef int status = 0
        cdef uint32_t i
        with nogil:
            for i in range(call.count):
                status = status or clSetKernelArg(call.kernel, i, call.sizes[i], call.values[i])
            if not seconds:
                # Asking for an event would be a fifth of a launch on NVIDIA's driver.
                status = status or launch(
                    self.handle, call.kernel, 1, NULL, &call.items, &call.group, 0, NULL, NULL
                )
                status = status or self.keep_pace(call.items)
            else:
                status = status or clFinish(self.handle) or launch(
                    self.timed_handle, call.kernel, 1, NULL, &call.items, &call.group, 0, NULL,
                    &event,
                )
                if not status:
                    status = clWaitForEvents(1, &event)
                    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL)
                    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL)
                    clReleaseEvent(event)
                    seconds[0] = (end - start) * 1e-9
        return status

    cdef int keep_pace(self, size_t items) noexcept nogil:
        """Keep the device at work, and the host from running far ahead: commands hold memory."""
        cdef void *previous = self.milestone
        cdef int status = 0
        self.launches += 1
        self.unflushed += max(items, <size_t>MIN_LAUNCH_ITEMS)
        cdef bint is_milestone = self.launches % self.launches_in_flight == 0
        if is_milestone:
            self.milestone = NULL
            clEnqueueMarkerWithWaitList(self.handle, 0, NULL, &self.milestone)
        if is_milestone or (self.unflushed >= FLUSH_ITEMS and not self.starts_by_itself):
            self.unflushed = 0
            clFlush(self.handle)
        if is_milestone and previous:
            status = clWaitForEvents(1, &previous)
            clReleaseEvent(previous)
        return status

    cdef double submit(self, const Call *call) except -1:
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
        self.queue, self.owner, self.handle = queue, handle, pointer_of(handle)
        self.name, self.signature = name, signature.encode()

    def __call__(self, global_size, local_size, *args, label="", detail=""):
        """Queue a launch. `label` and `detail` are for profiles."""
        cdef Call call
        cdef aa_element scalars[MAX_ARGUMENTS]
        cdef const char *letters = self.signature
        cdef uint32_t i
        call.kernel, call.count = self.handle, len(args)
        call.items, call.group = global_size[0], local_size[0]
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
