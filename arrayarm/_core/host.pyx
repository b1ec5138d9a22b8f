"""Between our elements and arrays, and Python's numbers and NumPy's arrays."""

cimport numpy as np
from cpython.complex cimport PyComplex_ImagAsDouble, PyComplex_RealAsDouble
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.ref cimport _Py_REFCNT, Py_INCREF
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .descriptor cimport (
    Backend,
    Descriptor,
    Storage,
    address,
    blank,
    is_array,
    is_pending,
    nbytes_of,
    new_storage,
    set_storage,
    weak_references,
)
from .native cimport (
    AA_DTYPES,
    AA_FLOAT16,
    AA_FLOAT32,
    AA_FLOAT64,
    AA_INT64,
    AA_MAX_DIMENSIONS,
    aa_element,
    aa_kinds,
    aa_sizes,
    is_half,
)

from . import dtypes


cdef extern from "halves.h":
    float aa_from_half(int dtype, uint16_t bits)
    uint16_t aa_to_half(int dtype, float value)
    float aa_round_to_odd(double value)
    uint64_t aa_fit_in_double(uint64_t bits, bint is_signed)


cdef extern from "numpy/arrayobject.h":
    object PyArray_NewFromDescr(
        type kind, np.dtype dtype, int rank, np.npy_intp *shape, np.npy_intp *strides,
        void *data, int flags, PyObject *template
    )


cdef extern from "numpy/arrayscalars.h":
    """
    /* The scalars of all our dtypes keep their values in the same place. */
    #define scalar_value(scalar) (&PyArrayScalar_VAL(scalar, Double))
    """
    const void *scalar_value(PyObject *scalar)

np.import_array()

# bfloat16 joins these when it is first named.
cdef list DTYPES = [None] * AA_DTYPES
cdef list SCALAR_TYPES = [None] * AA_DTYPES
cdef dict CODES = {}


cdef object dtype_of(int code):
    return DTYPES[code]


cdef int code_of(object dtype) except -1:
    if dtype not in CODES:
        code = dtypes.code_of(dtype)
        DTYPES[code], SCALAR_TYPES[code] = dtypes.named(dtypes.NAMES[code]), dtype.type
        CODES[dtype] = code
    return CODES[dtype]


for known in (*dtypes.STANDARD, dtypes.float16):
    code_of(known)


cdef int host_code(PyObject *value) noexcept:
    """The code of a plain NumPy array's dtype if we have it, in native order, and otherwise -1."""
    cdef int code
    if not np.PyArray_CheckExact(<object>value):
        return -1
    cdef np.dtype dtype = (<np.ndarray>value).descr
    if not np.PyArray_ISNOTSWAPPED(<np.ndarray>value):
        return -1
    if dtype.type_num == np.NPY_FLOAT16:
        return AA_FLOAT16
    if dtype.type_num > np.NPY_CDOUBLE:
        is_bfloat16 = dtype.kind == c"V" and dtypes.is_bfloat16(dtype)
        return code_of(dtype) if is_bfloat16 else -1
    for code in range(AA_DTYPES):
        if aa_kinds[code] == dtype.kind and aa_sizes[code] == dtype.itemsize:
            return code
    return -1


# A number of any type. Its kind is "i", "u" for an integer past int64, "f" or "c".
cdef struct Number:
    char kind
    int64_t integer
    double real, imaginary


cdef void load(const void *element, int code, Number *number) noexcept:
    cdef int size = aa_sizes[code]
    cdef char kind = aa_kinds[code]
    cdef uint32_t low
    number.kind, number.imaginary = c"i", 0
    if code == AA_FLOAT64:
        number.kind, number.real = kind, (<double *>element)[0]
    elif code == AA_FLOAT32:
        number.kind, number.real = kind, (<float *>element)[0]
    elif is_half(code):
        number.kind, number.real = kind, aa_from_half(code, (<uint16_t *>element)[0])
    elif kind == c"c":
        number.kind = kind
        number.real = (<float *>element)[0] if size == 8 else (<double *>element)[0]
        number.imaginary = (<float *>element)[1] if size == 8 else (<double *>element)[1]
    elif size == 8:
        number.integer = (<int64_t *>element)[0]
        if number.integer < 0:
            number.kind = kind
    elif kind == c"b":
        number.integer = (<uint8_t *>element)[0] != 0
    else:
        low = 0
        memcpy(&low, element, size)
        number.integer = low
        if kind == c"i" and low >> (8 * size - 1):
            number.integer -= <int64_t>1 << 8 * size


cdef bint parse(PyObject *value, Number *number) noexcept:
    cdef int overflow, code
    cdef PyObject *kind = <PyObject *>value.ob_type
    number.imaginary = 0
    if kind == <PyObject *>float:
        number.kind, number.real = c"f", PyFloat_AS_DOUBLE(<object>value)
        return True
    if kind == <PyObject *>int or kind == <PyObject *>bool:
        number.kind = c"i"
        number.integer = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        return not overflow
    if kind == <PyObject *>complex:
        number.kind, number.real = c"c", PyComplex_RealAsDouble(<object>value)
        number.imaginary = PyComplex_ImagAsDouble(<object>value)
        return True
    for code in range(AA_DTYPES):
        if kind == <PyObject *>SCALAR_TYPES[code]:
            load(scalar_value(value), code, number)
            return True
    return False


cdef bint fits(const Number *number, int code) noexcept:
    cdef int bits = 8 * aa_sizes[code]
    if aa_kinds[code] == c"i":
        return number.kind == c"i" and -1 <= number.integer >> (bits - 1) <= 0
    if number.kind == c"u":
        return bits == 64
    return number.integer >= 0 and (bits == 64 or number.integer >> bits == 0)


cdef bint to_element(PyObject *value, int code, aa_element *element) noexcept:
    """Convert a plain number. False for any other value, and for one that the dtype cannot hold."""
    cdef Number number
    cdef char kind = aa_kinds[code]
    if not parse(value, &number) or (number.kind == c"c" and kind != c"c" and kind != c"b"):
        return False
    element.words[0] = element.words[1] = 0
    if kind == c"i" or kind == c"u":
        if number.kind == c"f":
            if not -9e18 < number.real < 9e18:
                return False
            number.kind, number.integer = c"i", <int64_t>number.real
        element.integer = number.integer
        return fits(&number, code)
    if is_half(code) and number.kind != c"f":
        number.integer = aa_fit_in_double(number.integer, number.kind == c"i")
    if number.kind == c"i":
        number.real = <double>number.integer
    elif number.kind == c"u":
        number.real = <double><uint64_t>number.integer
    if kind == c"b":
        element.integer = number.real != 0 or number.imaginary != 0
    elif is_half(code):
        element.integer = aa_to_half(code, aa_round_to_odd(number.real))
    elif aa_sizes[code] == (4 if kind == c"f" else 8):
        element.singles[0], element.singles[1] = <float>number.real, <float>number.imaginary
    else:
        element.doubles[0], element.doubles[1] = number.real, number.imaginary
    return True


cdef bint to_index(PyObject *value, Py_ssize_t *index) noexcept:
    """Read an integer of Python's or NumPy's, or a 0-d integer array on the cpu. Not a bool."""
    cdef Number number
    cdef PyObject *kind = <PyObject *>value.ob_type
    cdef int overflow
    if kind == <PyObject *>int:
        index[0] = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        return not overflow
    if is_array(value):
        x = <Descriptor>value
        if x.rank or not x._backend.is_host or is_pending(x) or aa_kinds[x.code] == c"b":
            return False
        load(address(x), x.code, &number)
    elif kind == <PyObject *>bool or kind == <PyObject *>SCALAR_TYPES[0]:
        return False
    elif not parse(value, &number):
        return False
    index[0] = number.integer
    return number.kind == c"i"


cdef object to_number(const void *element, int code):
    cdef Number number
    if code == AA_FLOAT64:
        return (<double *>element)[0]
    if code == AA_INT64:
        return (<int64_t *>element)[0]
    load(element, code, &number)
    if number.kind == c"c":
        return complex(number.real, number.imaginary)
    if number.kind == c"f":
        return number.real
    if aa_kinds[code] == c"b":
        return number.integer != 0
    if number.kind == c"u":
        return <uint64_t>number.integer
    return number.integer


cdef object host_view(Descriptor x, object holder=None):
    """A NumPy array over computed cpu memory. Only a `holder` can make it count as an export."""
    cdef np.npy_intp strides[AA_MAX_DIMENSIONS]
    cdef int axis
    cdef np.dtype dtype = <np.dtype>DTYPES[x.code]
    for axis in range(x.rank):
        strides[axis] = x.strides[axis] * aa_sizes[x.code]
    Py_INCREF(dtype)
    host = PyArray_NewFromDescr(
        np.ndarray, dtype, x.rank, <np.npy_intp *>x.lengths, strides, address(x),
        np.NPY_ARRAY_WRITEABLE if x.writable else 0, NULL,
    )
    if holder is None:
        holder = x if x.storage is None else x.storage
    np.set_array_base(<np.ndarray>host, holder)
    return host


cdef Descriptor borrow(Backend backend, object host):
    """An array over the memory of a NumPy array, or None unless kernels can read it as it lies."""
    cdef int axis, code = host_code(<PyObject *>host)
    if code < 0 or not np.PyArray_ISALIGNED(<np.ndarray>host):
        return None
    cdef np.ndarray array = <np.ndarray>host
    cdef Descriptor x = blank(backend, code, array.ndim)
    cdef int shift = 0
    while 1 << shift < aa_sizes[code]:
        shift += 1
    x.count = np.PyArray_SIZE(array)
    for axis in range(x.rank):
        x.lengths[axis], x.strides[axis] = array.shape[axis], array.strides[axis] >> shift
        # NumPy gives any stride at all to an axis along which it never steps.
        if array.strides[axis] & (aa_sizes[code] - 1) and x.lengths[axis] > 1 and x.count:
            return None
    x.writable = np.PyArray_ISWRITEABLE(array)
    cdef Storage storage = new_storage(nbytes_of(x))
    storage.data, storage.owner = array.data, array
    while array.base and np.PyArray_CheckExact(<object>array.base):  # all that it keeps alive
        array = <np.ndarray>array.base
        storage.nbytes = max(storage.nbytes, np.PyArray_NBYTES(array))
    set_storage(x, storage)
    return x


cdef bint is_shared(Storage storage) noexcept:
    """Whether code outside arrayarm could change this memory unseen.

    Borrowed memory is ours alone once the user has dropped NumPy's array, and each array that it
    is a view of, as in `asarray(rng.random(n))`.
    """
    if storage.exports:
        return True
    if storage.data == NULL or storage.owner is None:
        return False
    cdef PyObject *link = <PyObject *>storage.owner
    while link and _Py_REFCNT(link) == 1 and np.PyArray_CheckExact(<object>link):
        if weak_references(link):
            break
        if np.PyArray_FLAGS(<np.ndarray>link) & np.NPY_ARRAY_OWNDATA:
            return False
        link = np.PyArray_BASE(<np.ndarray>link)
    return True
