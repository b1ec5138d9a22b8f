"""What an array is: a descriptor, over a storage that holds memory or waits for an expression.

Nothing here runs Python code in a deallocator, and no object takes part in garbage collection.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject, PyTypeObject, destructor, newfunc
from cpython.ref cimport Py_DECREF, Py_XDECREF
from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport memcpy

from .native cimport (
    Program,
    Ring,
    aa_element,
    aa_instruction,
    aa_sizes,
    multiply_overflows,
    ring_append,
    ring_remove,
    ring_start,
)

from . import dtypes, errors


cdef extern from "Python.h":
    int PyTraceMalloc_Track(unsigned int domain, uintptr_t address, size_t size)
    int PyTraceMalloc_Untrack(unsigned int domain, uintptr_t address)
    void PyObject_ClearWeakRefs(PyObject *dying)
    void Py_SET_REFCNT(PyObject *value, Py_ssize_t count)

cdef enum:
    MAX_SPARES = 128
    TRACE_DOMAIN = 0x617272
    TRACED_FROM_BYTES = 4096

cdef PyTypeObject *array_type = NULL
cdef newfunc new_instance = NULL
cdef size_t backends_made = 0

# Arrays that have died, kept whole: making and freeing an object is half the cost of a view.
cdef PyObject *spares[MAX_SPARES]
cdef int spare_count = 0

# Both are oldest first. An orphan is memory that only pending work keeps alive.
cdef Ring all_pending
cdef Ring orphans
cdef Py_ssize_t orphaned_bytes = 0
ring_start(&all_pending)
ring_start(&orphans)


cdef class Backend:
    """The primitives that the core calls without Python. `protocol.py` has the rest."""

    def __cinit__(self, *_args, **_kwargs):
        global backends_made
        self.is_usable = True
        self.number = backends_made
        backends_made += 1

    cdef int allocate(self, Storage storage) except -1:
        """Give the storage memory for its `nbytes`."""
        raise NotImplementedError

    cdef int report(self) except -1:
        """Tell profiles of what has run while Python could not."""
        return 0

    cdef int read(self, Descriptor x, aa_element *element) except -1:
        """Copy the first element of `x` to the host."""
        memcpy(element, address(x), aa_sizes[x.code])
        return 0

    cdef bint apply(
        self, aa_instruction step, int64_t count, char **operands, const int64_t *strides
    ) except -1:
        """Run one step along a line of elements in host memory, unless it needs a program."""
        return False

    cdef bint evaluate(self, Program *program, Descriptor target) except -1:
        """Run a program that is not empty. False, with nothing done, if it has gone stale."""
        raise NotImplementedError

    cdef bint reduce(self, Program *program, object method, Descriptor target) except -1:
        """As `evaluate`, over the loops that are marked. `method` is from `prepare_reduction`."""
        raise NotImplementedError

    cdef int multiply(self, Descriptor a, Descriptor b, Descriptor target) except -1:
        """Multiply stacks of matrices of one dtype, none empty, into a fresh row-major array."""
        raise NotImplementedError

    cdef bint dot(self, Descriptor a, Descriptor b, aa_element *result) except -1:
        """Multiply two computed float vectors in host memory, unless that needs `multiply`."""
        return False

    cdef object select(self, Descriptor x, object key):
        """`x[key]` for an advanced key, or None to have it derived from `gather`."""
        return None

    cdef bint assign_selected(self, Descriptor x, object key, Descriptor value) except -1:
        """`x[key] = value` for a value of the same dtype, or False to leave it to `scatter`."""
        return False


@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class Expression:
    """One operation that has not run, on operands that may be pending themselves."""

    cdef void attach(self, Storage storage) noexcept:
        cdef Storage read
        cdef int k
        storage.expression = self
        self.storage = <PyObject *>storage
        ring_append(&all_pending, &self.place, <PyObject *>self)
        for k in range(self.operation.arity):
            if self.operation.operands[k].array:
                read = (<Descriptor>self.operation.operands[k].array).storage
                ring_append(&read.readers, &self.links[k], <PyObject *>self)
                read.reader_count += 1

    cdef void detach(self) noexcept:
        """Stop being a reader. The operands stay, for a thread that may still be running it."""
        cdef int k
        self.storage = NULL
        ring_remove(&self.place)
        for k in range(self.operation.arity):
            if self.operation.operands[k].array:
                ring_remove(&self.links[k])
                (<Descriptor>self.operation.operands[k].array).storage.reader_count -= 1

    def __dealloc__(self):
        cdef int k
        for k in range(self.operation.arity):
            Py_XDECREF(self.operation.operands[k].array)


@cython.final
@cython.no_gc
@cython.freelist(64)
cdef class Storage:
    """What all views of one block of memory have in common: who else reads or can change it."""

    cdef void take_memory(self, Storage other) noexcept:
        self.data, self.handle, self.release = other.data, other.handle, other.release
        self.owner = other.owner
        other.release = NULL

    def __dealloc__(self):
        if self.expression is not None:
            self.expression.detach()
        if self.orphan.owner:
            forget_orphan(self)
        if self.release:
            if self.nbytes >= TRACED_FROM_BYTES:
                PyTraceMalloc_Untrack(TRACE_DOMAIN, <uintptr_t>self.data)
            self.release(self.data, self.nbytes)


@cython.no_gc
cdef class Descriptor:
    """A strided view of a storage. The offset and strides count elements."""


cdef inline void let_go(Descriptor x) noexcept:
    if x.lengths != x.axes:
        PyMem_Free(x.lengths)
    if x.storage is not None:
        x.storage.views -= 1
        if x.storage.maker == <PyObject *>x:
            x.storage.maker = NULL
        if x.storage.reader_count:
            note_if_orphaned(x.storage)
        x.storage = None


cdef void recycle(PyObject *dying) noexcept:
    """The deallocator of arrays."""
    global spare_count
    if weak_references(dying):
        PyObject_ClearWeakRefs(dying)
    Py_SET_REFCNT(dying, 1)
    let_go(<Descriptor>dying)
    if spare_count < MAX_SPARES:
        spares[spare_count] = dying
        spare_count += 1
    else:
        Py_SET_REFCNT(dying, 0)
        (<PyTypeObject *>Descriptor).tp_dealloc(dying)


cdef void note_if_orphaned(Storage storage) noexcept:
    global orphaned_bytes
    if (
        storage.reader_count
        and not is_held(storage)
        and storage.expression is None
        and not storage.orphan.owner
    ):
        ring_append(&orphans, &storage.orphan, <PyObject *>storage)
        orphaned_bytes += storage.nbytes


cdef void forget_orphan(Storage storage) noexcept:
    global orphaned_bytes
    ring_remove(&storage.orphan)
    orphaned_bytes -= storage.nbytes


cdef object refuse_instance(type kind, PyObject *args, PyObject *kwargs):
    raise TypeError("arrays are made by arrayarm.asarray and the other creation functions")


cdef void adopt_array_type(PyTypeObject *kind) noexcept:
    """Make every descriptor an instance of the public type, which nothing else may create."""
    global array_type, new_instance
    array_type, new_instance = kind, kind.tp_new
    kind.tp_new, kind.tp_dealloc = <newfunc>refuse_instance, <destructor>recycle


cdef Descriptor blank(Backend backend, int code, int rank):
    """A descriptor whose axes and count are still to be set."""
    global spare_count
    cdef Descriptor x
    if spare_count:
        spare_count -= 1
        x = <Descriptor>spares[spare_count]
        Py_DECREF(x)
        x.offset = 0
    else:
        x = <Descriptor>new_instance(<type>array_type, <PyObject *>(), NULL)
    if x._backend is not backend:
        x._backend = backend
    x.code, x.rank, x.count, x.writable, x.is_created = code, rank, 1, True, False
    if rank <= INLINE_AXES:
        x.lengths = x.axes
    else:
        x.lengths = <Py_ssize_t *>PyMem_Malloc(2 * rank * sizeof(Py_ssize_t))
        if not x.lengths:
            raise MemoryError
    x.strides = x.lengths + rank
    return x


cdef Descriptor describe(Backend backend, int code, int rank, const Py_ssize_t *lengths):
    """A row-major array with no memory yet. Raises if the device could not hold it."""
    cdef Descriptor x = blank(backend, code, rank)
    cdef Py_ssize_t stride = 1, nbytes
    cdef bint overflows = False, is_empty = False
    cdef int axis
    for axis in range(rank - 1, -1, -1):
        x.lengths[axis], x.strides[axis] = lengths[axis], stride
        if lengths[axis]:
            overflows |= multiply_overflows(stride, lengths[axis], &stride)
        else:
            is_empty = True
    x.count = 0 if is_empty else stride
    overflows |= multiply_overflows(stride, aa_sizes[code], &nbytes)
    if overflows or (nbytes > backend.max_bytes and not is_empty):
        errors.require_room(as_tuple(lengths, rank), dtypes.named(dtypes.NAMES[code]), backend)
    return x


cdef Storage new_storage(Py_ssize_t nbytes):
    cdef Storage storage = Storage.__new__(Storage)
    storage.nbytes = nbytes
    ring_start(&storage.readers)
    return storage


cdef void set_storage(Descriptor x, Storage storage) noexcept:
    if not storage.views:
        storage.maker = <PyObject *>x
    elif x.storage is not None and x.storage.maker == <PyObject *>x:
        x.storage.maker, storage.maker = NULL, <PyObject *>x
    storage.views += 1
    x.storage = storage


cdef void replace_view(Descriptor x, Descriptor spent) noexcept:
    """Give `x` the storage and the axes of a view that nobody else holds, and will not use."""
    cdef bint is_maker = x.storage is None or x.storage.maker == <PyObject *>x
    is_maker |= x.storage is not spent.storage
    let_go(x)
    set_storage(x, spent.storage)
    if is_maker:
        x.storage.maker = <PyObject *>x
    x.offset, x.count, x.rank = spent.offset, spent.count, spent.rank
    memcpy(x.axes, spent.axes, sizeof(x.axes))
    x.lengths = &x.axes[0] if spent.lengths == spent.axes else spent.lengths
    x.strides = x.lengths + x.rank
    spent.lengths = spent.axes


cdef Storage filled_storage(Descriptor x):
    cdef Storage storage = new_storage(nbytes_of(x))
    x._backend.allocate(storage)
    if storage.release and storage.nbytes >= TRACED_FROM_BYTES:
        PyTraceMalloc_Track(TRACE_DOMAIN, <uintptr_t>storage.data, storage.nbytes)
    return storage


cdef int give_memory(Descriptor x) except -1:
    """Allocate for a dense descriptor."""
    if x.rank or not x._backend.is_host:
        set_storage(x, filled_storage(x))
    return 0


cdef int give_storage(Descriptor x) except -1:
    """Move an inline value to a storage, where views and other libraries can share it."""
    cdef Storage storage = filled_storage(x)
    if x.storage is None:  # loading the allocator may have let another thread in
        memcpy(storage.data, &x.value, storage.nbytes)
        set_storage(x, storage)
    return 0


cdef Descriptor view_of(Descriptor x, int rank):
    """A view that starts where `x` does, whose axes and count are still to be set."""
    if x.storage is None:
        give_storage(x)
    cdef Descriptor view = blank(x._backend, x.code, rank)
    set_storage(view, x.storage)
    view.offset, view.writable = x.offset, x.writable
    return view


cdef Descriptor duplicate(Descriptor x):
    cdef Descriptor view = view_of(x, x.rank)
    cdef int i
    for i in range(2 * x.rank):
        view.lengths[i] = x.lengths[i]
    view.count = x.count
    return view


cdef tuple as_tuple(const Py_ssize_t *numbers, int count):
    return tuple([numbers[i] for i in range(count)])
