"""Views, on any device. Making one never touches the elements, which may still be pending."""

from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.slice cimport PySlice_AdjustIndices, PySlice_Unpack

from .descriptor cimport Descriptor, duplicate, is_array, view_of
from .host cimport read_small_integer, to_index
from .loops cimport is_row_major
from .native cimport AA_COMPLEX64, AA_FLOAT32, AA_FLOAT64, AA_MAX_DIMENSIONS


cdef extern from "Python.h":
    PyObject **PySequence_Fast_ITEMS(PyObject *sequence)
    Py_ssize_t Py_SIZE(PyObject *sequence)

    ctypedef struct PySliceObject:
        PyObject *start
        PyObject *stop
        PyObject *step


cdef int read_shape(PyObject *shape, Py_ssize_t *lengths) noexcept:
    """Read an integer, or a tuple or list of them. Returns how many, or -1 for anything else."""
    cdef int axis
    if type(<object>shape) is not tuple and type(<object>shape) is not list:
        return 1 if to_index(shape, lengths) else -1
    if Py_SIZE(shape) > AA_MAX_DIMENSIONS:
        return -1
    for axis in range(Py_SIZE(shape)):
        if not to_index(PySequence_Fast_ITEMS(shape)[axis], &lengths[axis]):
            return -1
    return Py_SIZE(shape)


cdef bint broadcast_with(Descriptor x, Py_ssize_t *lengths, int *rank) noexcept:
    """Widen a shape to take in that of `x`, if the two broadcast together."""
    cdef int axis, added = x.rank - rank[0]
    if added > 0:
        for axis in range(x.rank - 1, -1, -1):
            lengths[axis] = lengths[axis - added] if axis >= added else 1
        rank[0] = x.rank
    lengths += rank[0] - x.rank
    for axis in range(x.rank):
        if lengths[axis] == 1:
            lengths[axis] = x.lengths[axis]
        elif x.lengths[axis] != 1 and x.lengths[axis] != lengths[axis]:
            return False
    return True


cdef bint broadcasts_to(Descriptor x, Descriptor target) noexcept:
    cdef int axis, missing = target.rank - x.rank
    if missing < 0:
        return False
    for axis in range(x.rank):
        if x.lengths[axis] != 1 and x.lengths[axis] != target.lengths[missing + axis]:
            return False
    return True


cdef Descriptor restrided(
    Descriptor x, int rank, const Py_ssize_t *lengths, const Py_ssize_t *strides
):
    cdef Descriptor view = view_of(x, rank)
    cdef int axis
    for axis in range(rank):
        view.lengths[axis], view.strides[axis] = lengths[axis], strides[axis]
        view.count = <Py_ssize_t>(<size_t>view.count * lengths[axis])
    return view


cdef inline bint read_bound(PyObject *bound, Py_ssize_t default, Py_ssize_t *position) noexcept:
    position[0] = default
    if bound == <PyObject *>None or read_small_integer(bound, position):
        return True
    return is_array(bound) and to_index(bound, position)


cdef inline bint read_plain_slice(
    PySliceObject *span, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step
) noexcept:
    """One with no step, and bounds that need no Python."""
    step[0] = 1
    return (
        span.step == <PyObject *>None
        and read_bound(span.start, 0, start)
        and read_bound(span.stop, PY_SSIZE_T_MAX, stop)
    )


cdef Descriptor index_by(Descriptor x, object key, int *found):
    """The view for a basic key, or None for a key that is advanced or wrong."""
    cdef PyObject *single = <PyObject *>key
    cdef PyObject **entries = PySequence_Fast_ITEMS(single) if type(key) is tuple else &single
    cdef Py_ssize_t count = len(<tuple>key) if type(key) is tuple else 1
    cdef Py_ssize_t lengths[2 * AA_MAX_DIMENSIONS]
    cdef Py_ssize_t strides[2 * AA_MAX_DIMENSIONS]
    cdef Py_ssize_t i, start, stop, step, shift = 0, spare = x.rank, ellipses = 0
    cdef int axis = 0, rank = 0
    for i in range(count):
        ellipses += entries[i] == <PyObject *>Ellipsis
        spare -= entries[i] != <PyObject *>Ellipsis and entries[i] != <PyObject *>None
    if spare < 0 or ellipses > 1 or count > 2 * AA_MAX_DIMENSIONS - spare:
        return None

    found[0] = 0
    for i in range(count):
        if type(<object>entries[i]) is slice:
            if not read_plain_slice(<PySliceObject *>entries[i], &start, &stop, &step):
                PySlice_Unpack(<object>entries[i], &start, &stop, &step)
            lengths[rank] = PySlice_AdjustIndices(x.lengths[axis], &start, &stop, step)
            strides[rank] = x.strides[axis] * (step if lengths[rank] > 1 else 1)
            shift += x.strides[axis] * (start if lengths[rank] else 0)
            axis, rank = axis + 1, rank + 1
        elif entries[i] == <PyObject *>None:
            lengths[rank], strides[rank] = 1, 0
            rank += 1
        elif entries[i] == <PyObject *>Ellipsis:
            for _ in range(spare):
                lengths[rank], strides[rank] = x.lengths[axis], x.strides[axis]
                axis, rank = axis + 1, rank + 1
        elif read_small_integer(entries[i], &start) or to_index(entries[i], &start):
            if not -x.lengths[axis] <= start < x.lengths[axis]:
                return None
            if is_array(entries[i]):
                if (<Descriptor>entries[i])._backend is not x._backend:
                    return None
                found[0] = HOLDS_ARRAY
            shift += x.strides[axis] * (start + x.lengths[axis] if start < 0 else start)
            axis += 1
        else:
            return None
    for axis in range(axis, x.rank):
        lengths[rank], strides[rank] = x.lengths[axis], x.strides[axis]
        rank += 1
    if rank > AA_MAX_DIMENSIONS:
        return None
    if count and not rank and not ellipses:
        found[0] |= PICKS_ELEMENT
    cdef Descriptor view = restrided(x, rank, lengths, strides)
    view.offset += shift if view.count else 0
    return view


cpdef Descriptor index(Descriptor x, key):
    """The view for a basic key that has been checked. It is a view even of one element."""
    cdef int found
    cdef Descriptor view = index_by(x, key, &found)
    if view is None:
        raise IndexError(f"{key} is not a basic index into shape {x.shape}")
    return view


cpdef Descriptor permute(Descriptor x, tuple axes):
    cdef Descriptor view = duplicate(x)
    cdef int axis, source
    for axis in range(x.rank):
        source = axes[axis]
        view.lengths[axis], view.strides[axis] = x.lengths[source], x.strides[source]
    return view


cdef Descriptor transposed(Descriptor x):
    """With the last two axes swapped."""
    cdef Descriptor view = duplicate(x)
    cdef int last = x.rank - 1
    view.lengths[last], view.lengths[last - 1] = x.lengths[last - 1], x.lengths[last]
    view.strides[last], view.strides[last - 1] = x.strides[last - 1], x.strides[last]
    return view


cdef Descriptor with_axis(Descriptor x, int position):
    """With a new axis of length 1."""
    cdef Descriptor view = view_of(x, x.rank + 1)
    cdef int axis
    view.count, view.lengths[position], view.strides[position] = x.count, 1, 0
    for axis in range(x.rank):
        view.lengths[axis + (axis >= position)] = x.lengths[axis]
        view.strides[axis + (axis >= position)] = x.strides[axis]
    return view


cdef Descriptor reshaped(Descriptor x, int rank, const Py_ssize_t *lengths):
    """A view with a shape of the same size, or None where the elements would have to move."""
    cdef Py_ssize_t strides[AA_MAX_DIMENSIONS]
    cdef int axis, old = x.rank
    # What is left of the evenly spaced run that new axes are being cut from, and its spacing.
    cdef Py_ssize_t left = 1, spacing = 1
    cdef bint is_one_run = is_row_major(x)
    for axis in range(rank - 1, -1, -1):
        while not is_one_run and left % lengths[axis]:
            old -= 1
            if x.lengths[old] == 1:
                continue
            if left == 1:
                spacing = x.strides[old]
            elif x.strides[old] != spacing * left:
                return None
            left *= x.lengths[old]
        strides[axis] = spacing
        spacing *= lengths[axis] or 1
        if not is_one_run:
            left //= lengths[axis]
    return restrided(x, rank, lengths, strides)


cpdef Descriptor broadcast(Descriptor x, tuple shape):
    """A read-only view, for a shape that has been checked."""
    cdef Descriptor view = view_of(x, len(shape))
    cdef int axis, own
    view.writable = False
    for axis in range(view.rank):
        own = axis - (view.rank - x.rank)
        view.lengths[axis] = shape[axis]
        view.strides[axis] = x.strides[own] if own >= 0 and x.lengths[own] != 1 else 0
        view.count *= view.lengths[axis]
    return view


cpdef Descriptor diagonal(Descriptor x, offset):
    """A diagonal of the last two axes, as the last axis."""
    cdef int last = x.rank - 2
    cdef Py_ssize_t rows = x.lengths[last], columns = x.lengths[last + 1]
    cdef Py_ssize_t above = max(-rows, min(offset, columns))
    cdef Py_ssize_t length = min(rows + min(above, 0), columns - max(above, 0))
    cdef Descriptor view = restrided(x, last + 1, x.lengths, x.strides)
    view.count = view.count // rows * length if length else 0
    view.lengths[last], view.strides[last] = length, x.strides[last] + x.strides[last + 1]
    if view.count:
        view.offset += above * x.strides[last + 1] if above >= 0 else -above * x.strides[last]
    return view


cpdef Descriptor component(Descriptor x, bint imaginary):
    """The real or the imaginary parts of a complex array."""
    cdef Descriptor view = duplicate(x)
    cdef int axis
    view.code = AA_FLOAT32 if x.code == AA_COMPLEX64 else AA_FLOAT64
    view.offset = 2 * x.offset + imaginary
    for axis in range(x.rank):
        view.strides[axis] *= 2
    return view
