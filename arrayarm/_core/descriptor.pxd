cimport cython
from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport int64_t

from .native cimport Operation, Program, Ring, aa_element, aa_instruction, aa_sizes


cdef extern from *:
    """
    #define weak_references(x) (*(PyObject **)((char *)(x) + Py_TYPE(x)->tp_weaklistoffset))
    """
    PyObject *weak_references(PyObject *value)

cdef enum:
    INLINE_AXES = 4

ctypedef void (*Release)(void *block, size_t nbytes) noexcept nogil

cdef class Backend
cdef class Storage
cdef class Descriptor


@cython.final
@cython.no_gc
cdef class Expression:
    cdef Operation operation  # its arrays are views that nobody else holds
    cdef Descriptor layout    # the shape and dense strides of its result
    cdef PyObject *storage    # the one that waits for it; NULL once it is detached
    cdef Ring links[3]        # its places among the readers of its operands
    cdef Ring place           # and among all pending work
    cdef int steps, inputs, constants, cost  # no fewer than its program would have
    cdef int runs             # how often it has run inside other programs
    # Programs read two other kinds as inputs: a product, and a join of pieces along an axis.
    cdef bint is_input, is_product
    cdef int pieces, axis
    cdef object method        # the backend's, if this is a reduction along the last axis
    cdef bint has_rows        # it is such a reduction, or was made from one that waited
    cdef bint is_recurrent    # it is one statement of a loop, so what it shares is stored

    cdef void attach(self, Storage storage) noexcept
    cdef void detach(self) noexcept


@cython.final
@cython.no_gc
cdef class Storage:
    cdef char *data       # on the cpu
    cdef void *handle     # on OpenCL
    cdef Py_ssize_t nbytes
    cdef Release release  # for memory from the cpu's allocator
    cdef object owner     # for any other: a NumPy array or an OpenCL buffer
    cdef Expression expression
    cdef Ring readers
    cdef Ring orphan
    cdef Py_ssize_t views, reader_count, exports
    cdef size_t version   # counts writes
    cdef tuple derived    # see `View.derived`
    cdef PyObject *maker  # the array that it was made for, while that lives

    cdef void take_memory(self, Storage other) noexcept


@cython.no_gc
cdef class Descriptor:
    cdef readonly Backend _backend
    cdef Storage storage  # None for a 0-d cpu array that holds its value itself
    cdef Py_ssize_t offset, count
    cdef Py_ssize_t *lengths
    cdef Py_ssize_t *strides
    cdef int rank, code
    cdef bint writable
    cdef bint is_created  # asked for as an array, and so never a mere number
    cdef aa_element value
    cdef Py_ssize_t axes[2 * INLINE_AXES]
    cdef object __weakref__


cdef class Backend:
    cdef public str name
    cdef public object device
    cdef public Py_ssize_t max_bytes, fusion_threshold, recomputes_from, longest_fused_row
    cdef readonly bint is_host
    cdef public bint is_usable  # false for a device whose driver was left behind by a fork
    cdef size_t number

    cdef int allocate(self, Storage storage) except -1
    cdef int report(self) except -1
    cdef int read(self, Descriptor x, aa_element *element) except -1
    cdef bint apply(
        self, aa_instruction step, int64_t count, char **operands, const int64_t *strides
    ) except -1
    cdef bint evaluate(self, Program *program, Descriptor target) except -1
    cdef bint reduce(self, Program *program, object method, Descriptor target) except -1
    cdef int multiply(self, Descriptor a, Descriptor b, Descriptor target) except -1
    cdef bint dot(self, Descriptor a, Descriptor b, aa_element *result) except -1
    cdef object select(self, Descriptor x, object key)
    cdef bint assign_selected(self, Descriptor x, object key, Descriptor value) except -1


cdef PyTypeObject *array_type
cdef Ring all_pending
cdef Ring orphans
cdef Py_ssize_t orphaned_bytes

cdef void adopt_array_type(PyTypeObject *kind) noexcept
cdef Descriptor blank(Backend backend, int code, int rank)
cdef Descriptor describe(Backend backend, int code, int rank, const Py_ssize_t *lengths)
cdef Descriptor view_of(Descriptor x, int rank)
cdef Descriptor duplicate(Descriptor x)
cdef Storage new_storage(Py_ssize_t nbytes)
cdef void set_storage(Descriptor x, Storage storage) noexcept
cdef void replace_view(Descriptor x, Descriptor spent) noexcept
cdef int give_memory(Descriptor x) except -1
cdef int give_storage(Descriptor x) except -1
cdef void note_if_orphaned(Storage storage) noexcept
cdef void forget_orphan(Storage storage) noexcept
cdef tuple as_tuple(const Py_ssize_t *numbers, int count)


cdef inline bint is_array(PyObject *value) noexcept:
    return value.ob_type == array_type


cdef inline bint is_pending(Descriptor x) noexcept:
    return x.storage is not None and x.storage.expression is not None


cdef inline bint is_held(Storage storage) noexcept:
    """Whether anything but pending work can reach it."""
    return storage.views > storage.reader_count


cdef inline char *address(Descriptor x) noexcept:
    if x.storage is None:
        return x.value.bytes
    return x.storage.data + x.offset * aa_sizes[x.code]


cdef inline Py_ssize_t nbytes_of(Descriptor x) noexcept:
    return x.count * aa_sizes[x.code]
