cimport cython
from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int32_t, uint32_t, uintptr_t

from .._core.descriptor cimport Storage

cdef enum:
    MAX_ARGUMENTS = 24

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


cdef struct Functions:
    OnHandle finish, flush, release_event
    SetArgument set_argument
    Copy read, write
    Fill fill
    Mark mark
    Wait wait
    Query event_info, event_time


cdef struct KernelState:
    void *handle
    uint32_t null_arguments  # a bit for each that was last set to a zero of a pointer's size


# One launch over a range of one dimension.
cdef struct Call:
    KernelState *kernel
    size_t items, group
    size_t done  # the work-items already queued, which a second attempt must not repeat
    double cost  # of a work-item, as watchdog.py defines it
    uint32_t count
    size_t sizes[MAX_ARGUMENTS]
    const void *values[MAX_ARGUMENTS]


@cython.final
cdef class Queue:
    cdef Functions cl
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
    cdef bint is_refusing
    cdef str loss
    cdef list unreported  # a label, seconds and a detail for each launch that profiles still lack

    # Only for a device whose jobs have a time limit. Seconds are estimates.
    cdef double job_seconds, unflushed_seconds
    cdef readonly double longest_job
    cdef size_t busy_items, audited
    cdef void *counter

    # The first flush or wait that failed.
    cdef int failure
    cdef const char *failed_routine

    cdef int acquire(self) except -1
    cdef void release(self) noexcept
    cdef int refuse(self) except -1
    cdef int lose(self, str cause) except -1
    cdef int check_alive(self, int status, str routine) except -1
    cdef int recover(self, int status, str routine, bint is_repeat, size_t nbytes) except -1
    cdef int allocate(self, Storage storage) except -1
    cdef int transfer(
        self, Storage storage, size_t start, size_t nbytes, void *host, bint is_write
    ) except -1
    cdef int prepare_timers(self) except -1
    cdef int report(self) except -1
    cdef int set_arguments(self, const Call *call) noexcept nogil
    cdef int enqueue(self, Call *call, double *seconds) noexcept
    cdef size_t piece_items(self, const Call *call) noexcept nogil
    cdef int launch(self, Call *call, size_t items, double *seconds) noexcept nogil
    cdef int keep_pace(self, size_t items) noexcept nogil
    cdef int flush(self) noexcept nogil
    cdef int drain(self) noexcept nogil
    cdef int wait(self, void *event) noexcept nogil
    cdef int note(self, int status, const char *routine) noexcept nogil
    cdef double submit(self, Call *call) except -1


cdef class Kernel:
    cdef Queue queue
    cdef object owner
    cdef KernelState state
    cdef bytes signature
    cdef readonly str name


cdef void *handle_of(Storage storage) except? NULL
