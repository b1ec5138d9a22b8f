"""What depends on the order of elements: scans, and NumPy's sorts made stable."""

cimport cython
cimport numpy as np
from cpython.pystate cimport PyThreadState
from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t

from .._core.descriptor cimport Descriptor, address, describe, duplicate
from .._core.fusion cimport copy_as, copy_into, provide
from .._core.host cimport borrow, host_view
from .._core.loops cimport is_row_major
from .._core.native cimport AA_FLOAT32, AA_FLOAT64, aa_sizes
from .._core.view cimport View, wrap
from .kernels cimport relock, start_clock, unlock
from .selection cimport Selection

cdef enum:
    # Up to this many elements, a sort by insertion is the quickest, and is stable.
    FEW = 16

ctypedef fused wide:
    float
    double
    int32_t
    int64_t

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


cdef void restore_zeros(
    const cython.floating *source, cython.floating *ordered, Py_ssize_t length, Py_ssize_t count
) noexcept:
    """Only zeros of both signs can tell a fast sort from a stable one: put them back in order."""
    cdef Py_ssize_t start, low, high, i
    for start in range(0, count, length):
        low, high = start, start + length
        while low < high:
            i = (low + high) // 2
            low, high = (i + 1, high) if ordered[i] < 0 else (low, i)
        i = start
        while low < start + length and ordered[low] == 0 and i < start + length:
            if source[i] == 0:
                ordered[low] = source[i]
                low += 1
            i += 1


cdef int sort_positions(int64_t *positions, np.npy_intp count) except -1:
    cdef Py_ssize_t i, j
    cdef int64_t moved
    if count > FEW:
        run = np.PyArray_SimpleNewFromData(1, &count, np.NPY_INT64, positions)
        return np.PyArray_Sort(<np.ndarray>run, 0, np.NPY_QUICKSORT)
    for i in range(1, count):
        moved, j = positions[i], i
        while j and positions[j - 1] > moved:
            positions[j] = positions[j - 1]
            j -= 1
        positions[j] = moved
    return 0


cdef int order_ties(
    const wide *values, int64_t *order, Py_ssize_t length, Py_ssize_t count
) except -1:
    """Make a fast sort's order stable, which costs much less than a stable sort does."""
    cdef Py_ssize_t i, first
    cdef wide value, previous
    for _ in range(count // length):
        first, previous = 0, values[order[0]]
        for i in range(1, length):
            value = values[order[i]]
            if value != previous and not (isnan(<double>value) and isnan(<double>previous)):
                if i - first > 1:
                    sort_positions(order + first, i - first)
                first = i
            previous = value
        sort_positions(order + first, length - first)
        values, order = values + length, order + length
    return 0


cdef class Ordering(Selection):
    def adopt(self, result):
        """The view of an array or a scalar that NumPy has made."""
        cdef Descriptor x = borrow(self, np.PyArray_FROM_O(result))
        assert x is not None
        return wrap(x)

    def iota(self, View target not None):
        cdef int64_t *values = <int64_t *>address(target.array)
        cdef Py_ssize_t i, count = target.array.count
        cdef double start = start_clock()
        for i in range(count):
            values[i] = i
        if start:
            self.load()
            self.record("kernel", "iota", start, "")

    def scan(self, View view not None, bint multiply, int axis, View target not None):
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
        cdef Descriptor rows = as_rows(target.array, axis, descending), ordered = rows
        cdef Py_ssize_t length = rows.lengths[rows.rank - 1]
        if not is_row_major(rows):
            ordered = describe(self, rows.code, rows.rank, rows.lengths)
            provide(ordered)
        copy_into(ordered, source)
        cdef double start = start_clock()
        np.PyArray_Sort(<np.ndarray>host_view(ordered), rows.rank - 1, np.NPY_QUICKSORT)
        if rows.code == AA_FLOAT64:
            restore_zeros(<double *>address(source), <double *>address(ordered), length, rows.count)
        elif rows.code == AA_FLOAT32:
            restore_zeros(<float *>address(source), <float *>address(ordered), length, rows.count)
        if start:
            self.record("numpy", "sort", start, "")
        if ordered is not rows:
            copy_into(rows, ordered)

    def argsort(self, View x not None, int axis, bint descending, View target not None):
        cdef Descriptor source = dense(as_rows(x.array, axis, descending))
        cdef Py_ssize_t i, count = source.count, length = source.lengths[source.rank - 1]
        cdef bint is_stable = aa_sizes[source.code] < 4 or length <= FEW  # by radix or insertion
        cdef double start = start_clock()
        cdef Descriptor order = dense(borrow(self, np.PyArray_ArgSort(
            <np.ndarray>host_view(source), source.rank - 1,
            np.NPY_MERGESORT if is_stable else np.NPY_QUICKSORT,
        )))
        cdef int64_t *positions = <int64_t *>address(order)
        if is_stable:
            pass
        elif source.code == AA_FLOAT64:
            order_ties(<double *>address(source), positions, length, count)
        elif source.code == AA_FLOAT32:
            order_ties(<float *>address(source), positions, length, count)
        elif aa_sizes[source.code] == 8:
            order_ties(<int64_t *>address(source), positions, length, count)
        else:
            order_ties(<int32_t *>address(source), positions, length, count)
        for i in range(count if descending else 0):
            positions[i] = length - 1 - positions[i]
        if start:
            self.record("numpy", "argsort", start, "")
        copy_into(as_rows(target.array, axis, descending), order)

    def searchsorted(
        self, View haystack not None, View needles not None, str side, View target not None
    ):
        cdef double start = start_clock()
        found = np.PyArray_SearchSorted(
            <np.ndarray>host_view(haystack.array), host_view(needles.array),
            np.NPY_SEARCHLEFT if side == "left" else np.NPY_SEARCHRIGHT, NULL,
        )
        if start:
            self.record("numpy", "searchsorted", start, "")
        copy_into(target.array, borrow(self, found))
