"""Advanced indexing on the cpu: our loops for adjacent index arrays or one mask, else NumPy's."""

cimport numpy as np
from cpython.object cimport PyObject
from cpython.pystate cimport PyThreadState
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memcpy, memset

from .._core.descriptor cimport Descriptor, address, describe, is_array
from .._core.fusion cimport begin_write, copy_as, make_ready, provide
from .._core.host cimport borrow, host_view
from .._core.loops cimport is_dense_from, is_row_major, overlaps
from .._core.native cimport AA_BOOL, AA_INT64, AA_MAX_DIMENSIONS, AA_UINT64, aa_kinds, aa_sizes
from .._core.view cimport View, wrap
from .._core.views cimport broadcast_with
from .kernels cimport (
    AA_GATHER_LOOPS,
    AA_GATHER_PICKERS,
    Kernels,
    aa_gather_loop,
    aa_gather_plan,
    aa_line,
    aa_picker,
    relock,
    start_clock,
    unlock,
)

np.import_array()


# What one array of indices or one mask picks: items of adjacent bytes, from a line of them.
cdef struct Picking:
    aa_line line
    size_t item_bytes
    int64_t count
    bint is_mask
    char *picker
    int rank
    Py_ssize_t lengths[2 * AA_MAX_DIMENSIONS]


cdef bint plan_picking(Kernels kernels, Descriptor x, object key, Picking *p) except -1:
    if type(key) is tuple and len(<tuple>key) == 1:
        key = (<tuple>key)[0]
    if not is_array(<PyObject *>key):
        return False
    cdef Descriptor picker = <Descriptor>key
    p.is_mask = picker.code == AA_BOOL
    cdef int axis, used = picker.rank if p.is_mask else 1
    if picker._backend is not kernels or not (p.is_mask or picker.code == AA_INT64):
        return False
    if not picker.rank or used > x.rank or not x.count or not is_row_major(picker):
        return False
    if not is_dense_from(x, 1 if used == 1 else 0):
        return False
    if p.is_mask and memcmp(picker.lengths, x.lengths, used * sizeof(Py_ssize_t)):
        return False
    kernels.load()
    make_ready(picker)
    p.picker, p.item_bytes = address(picker), aa_sizes[x.code]
    for axis in range(used, x.rank):
        p.item_bytes *= x.lengths[axis]
    p.line.data, p.line.length = address(x), picker.count if p.is_mask else x.lengths[0]
    p.line.stride = x.strides[0] * aa_sizes[x.code] if used == 1 else <int64_t>p.item_bytes
    if p.is_mask:
        p.rank, p.count = 1, kernels.library.count_true(p.picker, picker.count)
        p.lengths[0] = p.count
    else:
        p.rank, p.count = picker.rank, picker.count
        memcpy(p.lengths, picker.lengths, p.rank * sizeof(Py_ssize_t))
    memcpy(p.lengths + p.rank, x.lengths + used, (x.rank - used) * sizeof(Py_ssize_t))
    p.rank += x.rank - used
    return p.rank <= AA_MAX_DIMENSIONS


cdef bint is_whole(object entry) noexcept:
    if type(entry) is not slice:
        return False
    cdef slice part = <slice>entry
    return part.start is None and part.stop is None and part.step is None


cdef bint is_picker(Kernels kernels, object entry) noexcept:
    if not is_array(<PyObject *>entry):
        return False
    cdef Descriptor x = <Descriptor>entry
    return x._backend is kernels and x.rank and aa_kinds[x.code] in b"iu" and x.code != AA_UINT64


cdef void add_loop(aa_gather_plan *plan, const aa_gather_loop *loop) noexcept:
    """Adds an inner loop, or merges it into the last if that just carries on from it."""
    cdef aa_gather_loop *last = plan.loops + max(plan.loop_count - 1, 0)
    cdef bint merges = plan.loop_count and last.source == loop.source * loop.length
    cdef int64_t length = loop.length
    cdef int k
    for k in range(plan.picker_count if merges else 0):
        merges &= last.indices[k] == loop.indices[k] * loop.length
    if merges:
        length *= last.length
    else:
        last = plan.loops + plan.loop_count
        plan.loop_count += 1
    last[0] = loop[0]
    last.length = length


cdef Descriptor plan_gather(Kernels kernels, Descriptor x, object key, aa_gather_plan *plan):
    """The result, yet to be filled, if the key is adjacent index arrays between whole slices."""
    cdef tuple entries = <tuple>key if type(key) is tuple else (key,)
    cdef int k, axis, own, first = 0, end, joint = 0, count = min(len(entries), x.rank + 1)
    cdef Py_ssize_t lengths[2 * AA_MAX_DIMENSIONS]
    cdef Descriptor picker
    while first < count and is_whole(entries[first]):
        first += 1
    end = first
    while end < count and is_picker(kernels, entries[end]):
        if not broadcast_with(<Descriptor>entries[end], lengths + first, &joint):
            return None
        end += 1
    for k in range(end, count):
        if not is_whole(entries[k]):
            return None
    cdef int rank = first + joint + x.rank - end, size = aa_sizes[x.code]
    if count > x.rank or not 0 < end - first <= AA_GATHER_PICKERS or rank > AA_GATHER_LOOPS:
        return None
    memcpy(lengths, x.lengths, first * sizeof(Py_ssize_t))
    memcpy(lengths + first + joint, x.lengths + end, (x.rank - end) * sizeof(Py_ssize_t))
    cdef double elements = 1
    for axis in range(rank):
        elements *= lengths[axis]
    if not 0 < elements * size <= kernels.max_bytes:
        return None
    cdef Descriptor result = describe(kernels, x.code, rank, lengths)
    provide(result)

    plan.loop_count, plan.picker_count, plan.size = 0, end - first, size
    for k in range(end - first):
        picker = <Descriptor>entries[first + k]
        make_ready(picker)
        plan.pickers[k] = aa_picker(
            address(picker), picker.code, x.lengths[first + k], x.strides[first + k] * size
        )
    plan.source, plan.target = address(x), address(result)
    # Axes at the end whose elements are adjacent make one item.
    own = x.rank
    while own > end and is_dense_from(x, own - 1):
        own, rank = own - 1, rank - 1
        plan.size *= x.lengths[own]
    cdef aa_gather_loop loop
    for axis in range(rank):
        memset(&loop, 0, sizeof(loop))
        loop.length, loop.target = lengths[axis], result.strides[axis] * size
        if not first <= axis < first + joint:
            loop.source = x.strides[axis if axis < first else axis - first - joint + end] * size
        else:
            for k in range(end - first):
                picker = <Descriptor>entries[first + k]
                own = axis - (first + joint - picker.rank)
                if own >= 0 and picker.lengths[own] > 1:
                    loop.indices[k] = picker.strides[own] * aa_sizes[picker.code]
        add_loop(plan, &loop)
    return result


cdef Descriptor run_gather(Kernels kernels, const aa_gather_plan *plan, Descriptor result):
    kernels.load()
    cdef double start = start_clock()
    cdef PyThreadState *state = unlock(result.count)
    cdef bint is_valid = kernels.library.gather(plan)
    relock(state)
    if start:
        kernels.record("kernel", "gather", start, "")
    return result if is_valid else None


cdef object numpy_entry(Kernels kernels, object entry, Descriptor written):
    """An entry of a key as NumPy should see it, or NotImplemented where its rules are not ours."""
    cdef Descriptor indices
    if type(entry) is int or type(entry) is slice or entry is None or entry is Ellipsis:
        return entry
    if type(entry) is list:
        is_plain = all([type(item) is int and item < 1 << 63 for item in entry])
        return entry if is_plain else NotImplemented
    indices = <Descriptor>entry if is_array(<PyObject *>entry) else borrow(kernels, entry)
    if indices is None or indices._backend is not kernels or not indices.rank:
        return NotImplemented
    if indices.code == AA_UINT64 or aa_kinds[indices.code] not in b"biu":  # uint64 would wrap
        return NotImplemented
    make_ready(indices)
    if written is not None and overlaps(indices, written):
        return NotImplemented
    return host_view(indices)


cdef tuple numpy_key(Kernels kernels, object key, Descriptor written):
    """None unless it is an advanced key that NumPy reads as we do."""
    cdef list entries = []
    cdef bint is_advanced = False
    for entry in <tuple>key if type(key) is tuple else (key,):
        entry = numpy_entry(kernels, entry, written)
        if entry is NotImplemented:
            return None
        is_advanced |= type(entry) is list or np.PyArray_CheckExact(entry)
        entries.append(entry)
    return tuple(entries) if is_advanced else None


cdef class Selection(Kernels):
    """A key that is wrong is declined, so that the namespace can say what is wrong with it."""

    cdef object select(self, Descriptor x, object key):
        cdef Picking p
        cdef aa_gather_plan plan
        cdef Descriptor result
        cdef PyThreadState *state
        cdef bint is_valid = True
        make_ready(x)
        cdef double start = start_clock()
        if not plan_picking(self, x, key, &p):
            if (result := plan_gather(self, x, key, &plan)) is not None:
                return run_gather(self, &plan, result)
            if (entries := numpy_key(self, key, None)) is None:
                return None
            try:
                picked = host_view(x)[entries]
            except (IndexError, ValueError):
                return None
            if start:
                self.record("numpy", "get_item", start, "")
            return wrap(borrow(self, picked)).on(self)

        result = describe(self, x.code, p.rank, p.lengths)
        provide(result)
        cdef char *target = address(result)
        state = unlock(p.line.length if p.is_mask else result.count)
        if p.is_mask:
            self.library.compress(p.line, p.picker, p.count, p.item_bytes, target)
        else:
            is_valid = self.library.take(p.line, <int64_t *>p.picker, p.count, p.item_bytes, target)
        relock(state)
        if start:
            self.record("kernel", "gather", start, "")
        return result if is_valid else None

    cdef bint assign_selected(self, Descriptor x, object key, Descriptor value) except -1:
        cdef Picking p
        cdef PyThreadState *state
        cdef bint is_valid = True
        if not x.writable:
            return False
        make_ready(value)
        begin_write(x)
        if overlaps(value, x) or (entries := numpy_key(self, key, x)) is None:
            return False
        cdef double start = start_clock()
        if not plan_picking(self, x, key, &p) or not suits(value, &p):
            try:
                host_view(x)[entries] = host_view(value)
            except (IndexError, ValueError, TypeError):
                return False
            if start:
                self.record("numpy", "set_item", start, "")
            return True

        cdef char *source = address(value)
        cdef bint repeats = not value.rank
        state = unlock(p.line.length if p.is_mask else p.count)
        if p.is_mask:
            self.library.expand(p.line, p.picker, p.count, p.item_bytes, source, repeats)
        else:
            is_valid = self.library.put(
                p.line, <int64_t *>p.picker, p.count, p.item_bytes, source, repeats
            )
        relock(state)
        if start:
            self.record("kernel", "scatter", start, "")
        return is_valid

    def nonzero(self, View view not None):
        cdef Descriptor mask = view.array, along
        if not is_row_major(mask):
            mask = copy_as(mask, AA_BOOL)
        self.load()
        cdef double start = start_clock()
        cdef char *elements = address(mask)
        cdef Py_ssize_t count = self.library.count_true(elements, mask.count)
        cdef int64_t *indices[AA_MAX_DIMENSIONS]
        cdef list results = []
        cdef int axis
        for axis in range(mask.rank):
            along = describe(self, AA_INT64, 1, &count)
            provide(along)
            indices[axis] = <int64_t *>address(along)
            results.append(wrap(along))
        cdef PyThreadState *state = unlock(mask.count)
        self.library.list_true(elements, mask.count, count, indices[0])
        for axis in range(mask.rank - 1, 0, -1):
            self.library.unravel(indices[0], count, mask.lengths[axis], indices[axis])
        relock(state)
        if start:
            self.record("kernel", "nonzero", start, "")
        return tuple(results)


cdef bint suits(Descriptor value, const Picking *p) noexcept:
    """Whether it is one element for items that are, or dense with the shape of what is picked."""
    if not value.rank:
        return p.item_bytes == aa_sizes[value.code]
    return (
        value.rank == p.rank
        and not memcmp(value.lengths, p.lengths, p.rank * sizeof(Py_ssize_t))
        and is_row_major(value)
    )
