"""Arithmetic between single float64 or int64 values on the cpu.

Loops over elements are mostly this, and a kernel or even a look at the remembered calls would cost
several times the work. The rules for these two dtypes are too plain to need either.
"""

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from .descriptor cimport Descriptor, blank, is_array
from .fusion cimport is_profiling
from .native cimport AA_BOOL, AA_FLOAT64, AA_INT64, aa_element

cdef enum Arithmetic:
    ADD
    SUBTRACT
    MULTIPLY
    DIVIDE
    EQUAL  # the comparisons come last
    NOT_EQUAL
    LESS
    LESS_EQUAL


cdef inline bint read_scalar(PyObject *value, int code, aa_element *element) noexcept:
    cdef int overflow
    if is_array(value):
        element.integer = (<Descriptor>value).value.integer
        return (<Descriptor>value).storage is None and (<Descriptor>value).code == code
    if type(<object>value) is float:
        element.doubles[0] = PyFloat_AS_DOUBLE(<object>value)
        return code == AA_FLOAT64
    if type(<object>value) is not int:
        return False
    element.integer = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
    if code == AA_FLOAT64:
        element.doubles[0] = <double>element.integer
    return not overflow


cdef inline bint calculate(
    Arithmetic how, Descriptor x, PyObject *left, PyObject *right, aa_element *result
) noexcept:
    """False, with nothing done, for any other operands. `x` is one of the two."""
    cdef aa_element first, second
    cdef double a, b
    cdef int64_t i, j
    if x.storage is not None or x.code != AA_FLOAT64 and (x.code != AA_INT64 or how == DIVIDE):
        return False
    if not read_scalar(left, x.code, &first) or not read_scalar(right, x.code, &second):
        return False
    if is_profiling():
        return False
    a, b, i, j = first.doubles[0], second.doubles[0], first.integer, second.integer
    if x.code == AA_INT64:
        result.integer = (
            i + j if how == ADD else i - j if how == SUBTRACT else i * j if how == MULTIPLY
            else i == j if how == EQUAL else i != j if how == NOT_EQUAL
            else i < j if how == LESS else i <= j
        )
    elif how < EQUAL:
        result.doubles[0] = (
            a + b if how == ADD else a - b if how == SUBTRACT
            else a * b if how == MULTIPLY else a / b
        )
    else:
        result.integer = (
            a == b if how == EQUAL else a != b if how == NOT_EQUAL
            else a < b if how == LESS else a <= b
        )
    return True


cdef inline Descriptor combine(Arithmetic how, Descriptor x, object left, object right):
    """The result, or None for any other operands."""
    cdef aa_element value
    if not calculate(how, x, <PyObject *>left, <PyObject *>right, &value):
        return None
    cdef Descriptor result = blank(x._backend, x.code if how < EQUAL else AA_BOOL, 0)
    result.value.integer = value.integer
    return result


cdef inline bint update(Arithmetic how, Descriptor x, object other) noexcept:
    return x.writable and calculate(how, x, <PyObject *>x, <PyObject *>other, &x.value)
