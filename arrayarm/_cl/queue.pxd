cimport cython
from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport uint32_t, uintptr_t

from .._core.descriptor cimport Storage

cdef enum:
    MAX_ARGUMENTS = 24


# One launch over a range of one dimension.
cdef struct Call:
    void *kernel
    size_t items, group
    uint32_t count
    size_t sizes[MAX_ARGUMENTS]
    const void *values[MAX_ARGUMENTS]


@cython.final
cdef class Queue:
    cdef void *handle
    cdef void *timed_handle
    cdef void *milestone
    cdef object runtime, pool
    cdef public object allocator
    cdef public uintptr_t launch_function
    cdef public Py_ssize_t launches_in_flight, reviewed_bytes
    cdef public bint starts_by_itself
    cdef size_t launches, unflushed
    cdef PyThread_type_lock lock
    cdef long holder, closer
    cdef int depth
    cdef bint is_abandoned

    cdef int acquire(self) except -1
    cdef void release(self) noexcept
    cdef int recover(self, int status, str routine, bint is_repeat, size_t nbytes) except -1
    cdef int allocate(self, Storage storage) except -1
    cdef int transfer(
        self, Storage storage, size_t start, size_t nbytes, void *host, bint is_write
    ) except -1
    cdef int prepare_timers(self) except -1
    cdef int enqueue(self, const Call *call, double *seconds) noexcept
    cdef int keep_pace(self, size_t items) noexcept nogil
    cdef double submit(self, const Call *call) except -1


cdef class Kernel:
    cdef Queue queue
    cdef object owner
    cdef void *handle
    cdef bytes signature
    cdef readonly str name


cdef void *handle_of(Storage storage) except? NULL
