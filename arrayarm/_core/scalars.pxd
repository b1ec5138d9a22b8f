"""Arithmetic between single float64 values, or single integers of one dtype, on the cpu.

Loops over elements are mostly this, and a kernel or even a look at the remembered calls would cost
several times the work. The rules for these cases are too plain to need either.
"""

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t

from .descriptor cimport Descriptor, blank, is_array
from .fusion cimport is_profiling
from .host cimport read_small_integer
from .native cimport AA_BOOL, AA_FLOAT64, AA_UINT64, aa_element, aa_kinds, aa_sizes

cdef enum Arithmetic:
    AND  # those of integers alone come first
    OR
    XOR
    LEFT_SHIFT
    RIGHT_SHIFT
    ADD
    SUBTRACT
    MULTIPLY
    DIVIDE
    EQUAL  # and the comparisons last
    NOT_EQUAL
    LESS
    LESS_EQUAL
    GREATER
    GREATER_EQUAL


cdef inline bint read_float(PyObject *value, double *number) noexcept:
    cdef Py_ssize_t whole
    if is_array(value):
        number[0] = (<Descriptor>value).value.doubles[0]
        return (<Descriptor>value).storage is None and (<Descriptor>value).code == AA_FLOAT64
    if type(<object>value) is float:
        number[0] = PyFloat_AS_DOUBLE(<object>value)
        return True
    if not read_small_integer(value, &whole):
        return False
    number[0] = whole
    return True


cdef inline bint on_floats(
    Arithmetic how, PyObject *left, PyObject *right, aa_element *result
) noexcept:
    cdef double a, b
    if how < ADD or not read_float(left, &a) or not read_float(right, &b):
        return False
    if how < EQUAL:
        result.doubles[0] = (
            a + b if how == ADD else a - b if how == SUBTRACT
            else a * b if how == MULTIPLY else a / b
        )
    else:
        result.integer = (
            a == b if how == EQUAL else a != b if how == NOT_EQUAL
            else a < b if how == LESS else a <= b if how == LESS_EQUAL
            else a > b if how == GREATER else a >= b
        )
    return True


cdef inline int64_t wrapped(uint64_t bits, int code) noexcept:
    """The value that the low bits have in this dtype."""
    cdef int spare = 64 - 8 * aa_sizes[code]
    if aa_kinds[code] == c"i":
        return <int64_t>(bits << spare) >> spare
    return <int64_t>(bits << spare >> spare)


cdef inline bint read_integer(PyObject *value, int code, int64_t *number) noexcept:
    cdef Py_ssize_t whole
    if is_array(value):
        number[0] = wrapped((<Descriptor>value).value.words[0], code)
        return (<Descriptor>value).storage is None and (<Descriptor>value).code == code
    if not read_small_integer(value, &whole):
        return False
    number[0] = whole
    return wrapped(whole, code) == whole


cdef inline bint on_integers(
    Arithmetic how, int code, PyObject *left, PyObject *right, aa_element *result
) noexcept:
    cdef int64_t i, j
    if how == DIVIDE or not read_integer(left, code, &i) or not read_integer(right, code, &j):
        return False
    if (how == LEFT_SHIFT or how == RIGHT_SHIFT) and not 0 <= j < 64:
        return False
    result.integer = (
        i & j if how == AND else i | j if how == OR else i ^ j if how == XOR
        else <int64_t>(<uint64_t>i << j) if how == LEFT_SHIFT else i >> j if how == RIGHT_SHIFT
        else i + j if how == ADD else i - j if how == SUBTRACT else i * j if how == MULTIPLY
        else i == j if how == EQUAL else i != j if how == NOT_EQUAL
        else i < j if how == LESS else i <= j if how == LESS_EQUAL
        else i > j if how == GREATER else i >= j
    )
    return True


cdef inline bint calculate(
    Arithmetic how, Descriptor x, PyObject *left, PyObject *right, aa_element *result
) noexcept:
    """False, with nothing done, for any other operands. `x` is one of the two."""
    if x.storage is not None or is_profiling():
        return False
    if x.code == AA_FLOAT64:
        return on_floats(how, left, right, result)
    if (aa_kinds[x.code] != c"i" and aa_kinds[x.code] != c"u") or x.code == AA_UINT64:
        return False
    return on_integers(how, x.code, left, right, result)


cdef inline object combine(Arithmetic how, function, Descriptor x, left, right):
    """The result, from `function` for any other operands."""
    cdef aa_element value
    if not calculate(how, x, <PyObject *>left, <PyObject *>right, &value):
        return function(left, right)
    cdef Descriptor result = blank(x._backend, x.code if how < EQUAL else AA_BOOL, 0)
    result.value.integer = value.integer
    return result


cdef inline bint update(Arithmetic how, Descriptor x, object other) noexcept:
    return x.writable and calculate(how, x, <PyObject *>x, <PyObject *>other, &x.value)
