"""Where an array lies in its memory, which NumPy's dialect can see and change."""

from libc.stdint cimport uintptr_t

from .descriptor cimport (
    Descriptor,
    address,
    as_tuple,
    duplicate,
    give_storage,
    is_pending,
    replace_view,
    view_of,
)
from .fusion cimport make_ready, settle
from .host cimport code_of
from .loops cimport is_row_major, overlaps
from .native cimport AA_MAX_DIMENSIONS, aa_sizes
from .views cimport restrided


def strides_of(Descriptor x not None):
    """In elements."""
    return as_tuple(x.strides, x.rank)


def is_contiguous(Descriptor x not None):
    """Whether the elements are adjacent, in row-major order."""
    return is_row_major(x)


def is_writable(Descriptor x not None):
    return x.writable


def set_writable(Descriptor x not None, bint writable):
    lender = x.storage.owner if x.storage is not None and x._backend.is_host else None
    if writable and lender is not None and not lender.flags.writeable:
        raise ValueError("this array is over read-only memory from outside: write to a copy")
    x.writable = writable


def base_of(Descriptor x not None):
    """The array that `x` is a view of, or None. If that is gone, its memory as a vector."""
    if x.storage is None:
        return None
    if x.storage.maker:
        return None if <Descriptor>x.storage.maker is x else <Descriptor>x.storage.maker
    if x._backend.is_host and x.storage.owner is not None:
        return x.storage.owner
    cdef Descriptor whole = view_of(x, 1)
    whole.offset, whole.strides[0] = 0, 1
    whole.count = whole.lengths[0] = x.storage.nbytes // aa_sizes[x.code]
    return whole


def may_overlap(Descriptor a not None, Descriptor b not None):
    """False only if the two share no byte."""
    if a.storage is None or b.storage is None:
        return a is b
    if a.storage is not b.storage and (is_pending(a) or is_pending(b)):
        return False
    return a._backend is b._backend and overlaps(duplicate(a), duplicate(b))


def offset_of(Descriptor x not None):
    """How many bytes into its storage the first element is."""
    return x.offset * aa_sizes[x.code]


def pin(Descriptor x not None):
    """Count the memory as shared from now on, since its address is being given away."""
    if x.storage is None:
        give_storage(x)
    x.storage.exports += 1
    settle(x.storage, None)


def with_strides(Descriptor x not None, tuple shape, tuple strides):
    """A view with any strides, in elements, that keep within the memory of an OpenCL array."""
    cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
    cdef Py_ssize_t steps[AA_MAX_DIMENSIONS]
    if len(shape) != len(strides) or len(shape) > AA_MAX_DIMENSIONS:
        raise ValueError(f"strides {strides} do not suit shape {shape}")
    make_ready(x)
    for axis, (length, stride) in enumerate(zip(shape, strides)):
        lengths[axis], steps[axis] = length, stride
    view = restrided(x, len(shape), lengths, steps)
    if view.count and not (x._backend.is_host and x.storage.owner is not None):
        reaches = [(length - 1) * stride for length, stride in zip(shape, strides)]
        first = x.offset + sum([reach for reach in reaches if reach < 0])
        last = x.offset + sum([reach for reach in reaches if reach > 0])
        if first < 0 or (last + 1) * aa_sizes[x.code] > x.storage.nbytes:
            raise ValueError(f"shape {shape} with these strides reaches outside the array's memory")
    return view


def reinterpret(Descriptor x not None, dtype):
    """The same bytes as another dtype, or None unless they lie as whole elements of it."""
    cdef int axis, code = code_of(dtype), last = x.rank - 1
    cdef Py_ssize_t old = aa_sizes[x.code], new = aa_sizes[code]
    make_ready(x)
    cdef Descriptor view = duplicate(x)
    view.code = code
    if old == new and (not x._backend.is_host or <uintptr_t>address(x) % new == 0):
        return view
    if not x.rank or (x.strides[last] != 1 and x.lengths[last] != 1):
        return None
    if x.lengths[last] * old % new or x.offset * old % new:
        return None
    if x._backend.is_host and <uintptr_t>address(x) % new:
        return None
    for axis in range(last):
        if x.strides[axis] * old % new and x.lengths[axis] > 1:
            return None
        view.strides[axis] = x.strides[axis] * old // new
    view.lengths[last], view.strides[last] = x.lengths[last] * old // new, 1
    view.offset, view.count = x.offset * old // new, x.count * old // new
    return view


def become(Descriptor x not None, Descriptor other not None):
    """Make `x` itself the view that `other` is. To change memory, nothing else may be using it."""
    view = duplicate(other)
    if x.storage is not None and x.storage is not view.storage:
        settle(x.storage, None)
        if x.storage.views > 1 or x.storage.exports:
            raise ValueError("an array that shares its memory cannot be resized: use np.resize")
    replace_view(x, view)
