"""What depends on the order of elements: scans, searches, counts, and NumPy's sorts made stable."""

cimport numpy as np
from cpython.pystate cimport PyThreadState
from libc.stdint cimport int64_t

from .._core.descriptor cimport Descriptor, address, describe, duplicate
from .._core.fusion cimport copy_as, copy_into, provide
from .._core.host cimport borrow, dtype_of, host_view
from .._core.loops cimport is_row_major
from .._core.native cimport AA_FLOAT64, AA_INT64, aa_sizes
from .._core.view cimport View, wrap
from .kernels cimport aa_line, relock, start_clock, unlock
from .selection cimport Selection


cdef extern from "numpy/arrayobject.h":
    """
    #define sort_function(dtype, kind) ((void *)PyDataType_GetArrFuncs(dtype)->sort[kind])
    """
    void *sort_function(np.dtype dtype, np.NPY_SORTKIND kind)

cdef enum:
    # From this length a row of bytes repays the 256 counters of NumPy's radix sort.
    RADIX_FROM = 64

np.import_array()


cdef Descriptor as_rows(Descriptor x, int axis, bint is_reversed):
    """A view with that axis last. Sorting it backwards and reading it backwards keeps ties."""
    cdef Descriptor rows = duplicate(x)
    cdef int last = x.rank - 1
    rows.lengths[axis], rows.lengths[last] = x.lengths[last], x.lengths[axis]
    rows.strides[axis], rows.strides[last] = x.strides[last], x.strides[axis]
    if is_reversed:
        rows.offset += (rows.lengths[last] - 1) * rows.strides[last]
        rows.strides[last] *= -1
    return rows


cdef inline Descriptor dense(Descriptor x):
    return x if is_row_major(x) else copy_as(x, x.code)


cdef Descriptor room_for(Descriptor rows):
    """The rows themselves if a kernel can write them, and otherwise a dense array like them."""
    if is_row_major(rows):
        return rows
    cdef Descriptor room = describe(rows._backend, rows.code, rows.rank, rows.lengths)
    provide(room)
    return room


cdef inline bint suits_radix(Descriptor rows) noexcept:
    return aa_sizes[rows.code] == 1 and rows.lengths[rows.rank - 1] >= RADIX_FROM


cdef void *sorter_of(int code, np.NPY_SORTKIND kind) except NULL:
    cdef void *sorter = sort_function(<np.dtype>dtype_of(code), kind)
    if not sorter:
        raise RuntimeError(f"this NumPy does not share its sort of {dtype_of(code)}: install 2.5")
    return sorter


cdef Descriptor order_by_radix(Descriptor x, int axis, bint descending):
    """One pass of NumPy's stable argsort is quicker than a sort of keys."""
    cdef Descriptor source = dense(as_rows(x, axis, descending))
    cdef Descriptor order = dense(borrow(x._backend, np.PyArray_ArgSort(
        <np.ndarray>host_view(source), x.rank - 1, np.NPY_MERGESORT
    )))
    cdef int64_t *positions = <int64_t *>address(order)
    cdef Py_ssize_t i, last = x.lengths[axis] - 1
    for i in range(x.count if descending else 0):
        positions[i] = last - positions[i]
    return order


cdef class Ordering(Selection):
    def adopt(self, result):
        """The view of an array or a scalar that NumPy has made."""
        cdef Descriptor x = borrow(self, np.PyArray_FROM_O(result))
        assert x is not None
        return wrap(x)

    def iota(self, View target not None):
        cdef int64_t *values = <int64_t *>address(target.array)
        self.load()
        cdef double start = start_clock()
        cdef PyThreadState *state = unlock(target.array.count)
        self.library.iota(target.array.count, values)
        relock(state)
        if start:
            self.record("kernel", "iota", start, "")

    def scan(self, View view not None, bint multiply, int axis, View target not None):
        self.load()
        cdef double start = start_clock()
        cdef Descriptor x = dense(view.array)
        cdef Py_ssize_t length = x.lengths[axis], inner = target.array.strides[axis]
        cdef char *source = address(x)
        cdef char *output = address(target.array)
        cdef PyThreadState *state = unlock(x.count)
        cdef bint has_kernel = self.library.scan(
            x.code, multiply, source, output, x.count // (length * inner), length, inner
        )
        relock(state)
        if not has_kernel:
            self.scan_in_numpy(view, multiply, axis, target)
        elif start:
            self.record("kernel", "scan", start, "prod" if multiply else "sum")

    def sort(self, View x not None, int axis, bint descending, View target not None):
        cdef Descriptor source = dense(as_rows(x.array, axis, descending))
        cdef Descriptor rows = as_rows(target.array, axis, descending), ordered = room_for(rows)
        cdef Py_ssize_t length = rows.lengths[rows.rank - 1]
        cdef void *sorter = sorter_of(
            rows.code, np.NPY_MERGESORT if suits_radix(rows) else np.NPY_QUICKSORT
        )
        cdef char *values = address(source)
        cdef char *output = address(ordered)
        self.load()
        cdef double start = start_clock()
        cdef PyThreadState *state = unlock(rows.count)
        cdef int status = self.library.sort(
            rows.code, sorter, values, output, rows.count // length, length
        )
        relock(state)
        if status:
            raise MemoryError("no memory is left for a sort's working space; free some arrays")
        if start:
            self.record("numpy", "sort", start, "")
        if ordered is not rows:
            copy_into(rows, ordered)

    def argsort(self, View x not None, int axis, bint descending, View target not None):
        cdef Descriptor source = as_rows(x.array, axis, False), rows, order
        cdef Py_ssize_t length = source.lengths[source.rank - 1]
        cdef void *sorter = sorter_of(AA_FLOAT64, np.NPY_QUICKSORT)
        cdef PyThreadState *state
        self.load()
        cdef double start = start_clock()
        if suits_radix(source):
            rows = as_rows(target.array, axis, descending)
            order = order_by_radix(x.array, axis, descending)
        else:
            source, rows = dense(source), as_rows(target.array, axis, False)
            order = room_for(rows)
            values, positions = address(source), <int64_t *>address(order)
            state = unlock(rows.count)
            self.library.argsort(
                source.code, sorter, values, positions, rows.count // length, length, descending
            )
            relock(state)
        if start:
            self.record("numpy", "argsort", start, "")
        if order is not rows:
            copy_into(rows, order)

    def searchsorted(
        self, View haystack not None, View needles not None, str side, View target not None
    ):
        cdef Descriptor x = haystack.array, wanted = dense(needles.array)
        if wanted.count >= x.count:  # then a copy is repaid, since adjacent values are quicker
            x = dense(x)
        cdef aa_line line = aa_line(address(x), x.count, x.strides[0] * aa_sizes[x.code])
        cdef char *values = address(wanted)
        cdef int64_t *places = <int64_t *>address(target.array)
        cdef bint is_right = side == "right"
        self.load()
        cdef double start = start_clock()
        cdef PyThreadState *state = unlock(wanted.count)
        self.library.search(x.code, line, values, wanted.count, is_right, places)
        relock(state)
        if start:
            self.record("kernel", "searchsorted", start, "")

    def repeat_positions(self, View counts not None, View ends not None, View target not None):
        cdef Descriptor bounds = dense(ends.array)
        cdef int64_t *run_ends = <int64_t *>address(bounds)
        cdef int64_t *positions = <int64_t *>address(target.array)
        self.load()
        cdef double start = start_clock()
        cdef PyThreadState *state = unlock(target.array.count)
        self.library.repeat_positions(run_ends, bounds.count, target.array.count, positions)
        relock(state)
        if start:
            self.record("kernel", "repeat_positions", start, "")

    def count_bins(self, View view not None, Py_ssize_t bins, View edges, View weights):
        """Counts of int64 values by themselves, or of floats by `bins + 1` edges of their dtype.

        With float64 weights, their totals.
        """
        cdef Descriptor x = dense(view.array)
        cdef Descriptor bounds = None if edges is None else dense(edges.array)
        cdef Descriptor terms = None if weights is None else dense(weights.array)
        cdef Descriptor counts = describe(self, AA_INT64 if terms is None else AA_FLOAT64, 1, &bins)
        provide(counts)
        cdef char *values = address(x)
        cdef char *limits = NULL if bounds is None else address(bounds)
        cdef double *factors = NULL if terms is None else <double *>address(terms)
        cdef void *output = address(counts)
        cdef bint is_done = True
        self.load()
        cdef double start = start_clock()
        cdef PyThreadState *state = unlock(x.count)
        if factors:
            is_done = self.library.weigh_bins(
                x.code, values, factors, x.count, limits, bins, <double *>output
            )
        else:
            self.library.count_bins(x.code, values, x.count, limits, bins, <int64_t *>output)
        relock(state)
        if not is_done:
            raise MemoryError("no memory is left for a histogram's totals; free some arrays")
        if start:
            self.record("kernel", "count_bins", start, "")
        return wrap(counts)
