"""The array type. Its operators call functions that the namespace attaches."""

cimport cython
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject, PyTypeObject
from cpython.type cimport PyType_Modified
from libc.string cimport memcpy

from .buffers cimport export
from .descriptor cimport (
    Descriptor,
    address,
    adopt_array_type,
    as_tuple,
    blank,
    is_array,
    is_pending,
    nbytes_of,
)
from .elementwise cimport copy_element
from .fusion cimport begin_write, copy_as, make_ready, read_element
from .host cimport dtype_of, host_view, read_small_integer, to_element, to_index, to_number
from .native cimport AA_FLOAT64, aa_element, aa_kinds, aa_sizes
from .numbers cimport is_number
from .scalars cimport (
    ADD,
    AND,
    DIVIDE,
    EQUAL,
    GREATER,
    GREATER_EQUAL,
    LEFT_SHIFT,
    LESS,
    LESS_EQUAL,
    MULTIPLY,
    NOT_EQUAL,
    OR,
    RIGHT_SHIFT,
    SUBTRACT,
    XOR,
    Arithmetic,
    combine,
    update,
    wrapped,
)
from .views cimport HOLDS_ARRAY, PICKS_ELEMENT, index_by, permute, transposed


cdef extern from "Python.h":
    """
    #define type_dict(kind) ((kind)->tp_dict)
    """
    PyObject *type_dict(PyTypeObject *kind)
    PyObject **PySequence_Fast_ITEMS(PyObject *sequence)


@cython.final
cdef class Operators:
    """The function behind each operator. Those of binary ones take the left operand first."""

    cdef public object abs, neg, pos, invert, eq, ne, lt, le, gt, ge
    cdef public object add, sub, mul, truediv, floordiv, mod, pow, matmul
    cdef public object iadd, isub, imul, itruediv, ifloordiv, imod, ipow, imatmul
    cdef public object and_, or_, xor, lshift, rshift, iand, ior, ixor, ilshift, irshift
    # For keys that the core leaves alone, and to write a value to a view.
    cdef public object getitem, setitem, assign
    cdef public object repr, str
    # Those of NumPy's dialect that need a slot.
    cdef public object divmod, contains, set_shape


cdef Operators call = Operators()
operators = call


cdef inline bint find_element(Descriptor x, object key, Py_ssize_t *offset) noexcept:
    """Where a key of one integer for each axis points, on the cpu, in computed memory."""
    cdef PyObject *single = <PyObject *>key
    cdef PyObject **entries = PySequence_Fast_ITEMS(single) if type(key) is tuple else &single
    cdef Py_ssize_t position
    cdef int axis
    if x.rank != (len(<tuple>key) if type(key) is tuple else 1) or not x.rank:
        return False
    if not x._backend.is_host or is_pending(x):
        return False
    offset[0] = 0
    for axis in range(x.rank):
        if not read_small_integer(entries[axis], &position):
            if type(<object>entries[axis]) is slice or not to_index(entries[axis], &position):
                return False
        position += x.lengths[axis] if position < 0 else 0
        if not 0 <= position < x.lengths[axis]:
            return False
        offset[0] += position * x.strides[axis] * aa_sizes[x.code]
    return True


cdef inline void move_element(void *target, const void *source, int code) noexcept:
    if aa_sizes[code] == 8:
        memcpy(target, source, 8)
    else:
        memcpy(target, source, aa_sizes[code])


cdef inline bint read_value(Descriptor x, object value, aa_element *element) noexcept:
    """A number, or a 0-d cpu array that holds its value itself, if it needs no rule to suit `x`."""
    if type(value) is float and x.code == AA_FLOAT64:
        element.doubles[0] = PyFloat_AS_DOUBLE(value)
        return True
    if not is_array(<PyObject *>value):
        return to_element(<PyObject *>value, x.code, element)
    move_element(element, &(<Descriptor>value).value, x.code)
    return (<Descriptor>value).storage is None and (<Descriptor>value).code == x.code


cdef Descriptor as_value(Descriptor x, object value):
    """A number or an array with the dtype and device of `x`; None if it needs the rules."""
    cdef Descriptor element
    if is_array(<PyObject *>value):
        element = <Descriptor>value
        return element if element.code == x.code and element._backend is x._backend else None
    element = blank(x._backend, x.code, 0)
    return element if to_element(<PyObject *>value, x.code, &element.value) else None


cdef object only_number(Descriptor x):
    cdef aa_element element
    if x.storage is None:
        return to_number(&x.value, x.code)
    read_element(x, &element)
    return to_number(&element, x.code)


cdef object scalar_of(Descriptor x):
    if x.rank:
        raise TypeError(f"only a 0-d array converts to a Python scalar, not shape {x.shape}")
    return only_number(x)


cdef inline bint repeats_sequence(Descriptor x, object other) except -1:
    """As with NumPy's integers, `[0] * n` is a longer list."""
    return type(other) in (list, tuple) and aa_kinds[x.code] in b"iu" and is_number(x)


cdef inline object update_quickly(Arithmetic how, object function, Descriptor x, object other):
    if is_number(x):
        return NotImplemented
    return x if update(how, x, other) else function(x, other)


@cython.final
@cython.no_gc
cdef class Array(Descriptor):
    """A strided view of memory on one device. Make one with `asarray`, `zeros` and the like."""

    @property
    def dtype(self):
        """The type of the elements."""
        return dtype_of(self.code)

    @property
    def shape(self):
        """The length of each axis."""
        return as_tuple(self.lengths, self.rank)

    @shape.setter
    def shape(self, shape):
        call.set_shape(self, shape)

    @property
    def ndim(self):
        """The number of axes."""
        return self.rank

    @property
    def size(self):
        """The number of elements."""
        return self.count

    @property
    def nbytes(self):
        """The bytes that the elements take."""
        return nbytes_of(self)

    @property
    def device(self):
        """Where the elements live."""
        return self._backend.device

    @property
    def T(self):
        """A view with the axes in reverse order."""
        if self.rank == 2:
            return transposed(self)
        return permute(self, tuple(range(self.rank - 1, -1, -1)))

    @property
    def mT(self):
        """A view with the last two axes swapped."""
        if self.rank < 2:
            raise ValueError(
                f"a transpose needs a matrix or a stack of them, not shape {self.shape}"
            )
        return transposed(self)

    def item(self, *index):
        """The only element, or the one at an index, copied from the device as a Python scalar."""
        if len(index) == 1 and type(index[0]) is tuple:
            index = index[0]
        if index:
            return (self.flat[index[0]] if len(index) == 1 else self[index]).item()
        if self.count != 1:
            raise ValueError(f"item() needs an array of one element, not of shape {self.shape}")
        return only_number(self)

    def tolist(self):
        """The elements, copied from the device as nested lists of Python scalars."""
        if not self._backend.is_host:
            return self.to_device("cpu").tolist()
        make_ready(self)
        return host_view(self).tolist()

    def __getitem__(self, key):
        cdef Descriptor picked
        cdef Py_ssize_t offset
        cdef int found
        if find_element(self, key, &offset):
            picked = blank(self._backend, self.code, 0)
            move_element(&picked.value, address(self) + offset, self.code)
            return picked
        picked = index_by(self, key, &found)
        if picked is None:
            selected = self._backend.select(self, key)
            return call.getitem(self, key) if selected is None else selected
        if found & PICKS_ELEMENT:
            return copy_element(picked)
        if found & HOLDS_ARRAY:
            return copy_as(picked, self.code)
        picked.is_created = True
        return picked

    def __setitem__(self, key, value):
        cdef Descriptor target, source
        cdef aa_element element
        cdef Py_ssize_t offset
        cdef int found
        if find_element(self, key, &offset) and not self.storage.reader_count:
            if read_value(self, value, &element):
                begin_write(self)
                move_element(address(self) + offset, &element, self.code)
                return
        target = index_by(self, key, &found)
        if target is not None:
            call.assign(target, value)
            return
        may_select = self._backend.is_host or is_array(<PyObject *>value)
        source = as_value(self, value) if may_select else None
        if source is None or not self._backend.assign_selected(self, key, source):
            call.setitem(self, key, value)

    def __delitem__(self, key):
        raise TypeError("an array's elements cannot be deleted")

    def __len__(self):
        if not self.rank:
            raise TypeError("a 0-d array has no length")
        return self.lengths[0]

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value):
        return call.contains(self, value)

    def __hash__(self):
        if self.rank:
            raise TypeError(f"only a 0-d array is hashable, not one of shape {self.shape}")
        number = only_number(self)
        return hash(number) if number == number else 0  # each NaN that Python makes hashes anew

    def __bool__(self):
        if self.count != 1:
            raise ValueError(
                f"an array of shape {self.shape} has no truth value: use any(x) or all(x)"
            )
        if self.storage is None and aa_kinds[self.code] in b"biu":
            return wrapped(self.value.words[0], self.code) != 0
        return bool(only_number(self))

    def __int__(self):
        return int(scalar_of(self))

    def __float__(self):
        return float(scalar_of(self))

    def __complex__(self):
        return complex(scalar_of(self))

    def __index__(self):
        if aa_kinds[self.code] != c"i" and aa_kinds[self.code] != c"u":
            raise TypeError(f"only an integer array can be an index, not one of {self.dtype}")
        return scalar_of(self)

    def __format__(self, specification):
        return format(scalar_of(self), specification) if specification else str(self)

    def __repr__(self):
        return call.repr(self)

    def __str__(self):
        return call.str(self)

    def __copy__(self):
        return copy_as(self, self.code)

    def __deepcopy__(self, memo):
        return copy_as(self, self.code)

    def __sizeof__(self):
        # Dask weighs chunks with sys.getsizeof when it decides what to spill and to move.
        return object.__sizeof__(self) + nbytes_of(self)

    def __getbuffer__(self, Py_buffer *buffer, int flags):
        export(self, buffer, flags)

    def __releasebuffer__(self, Py_buffer *buffer):
        PyMem_Free(buffer.internal)
        self.storage.exports -= 1

    def __abs__(self):
        return call.abs(self)

    def __neg__(self):
        return call.neg(self)

    def __pos__(self):
        return call.pos(self)

    def __invert__(self):
        return call.invert(self)

    def __eq__(self, other):
        return combine(EQUAL, call.eq, self, self, other)

    def __ne__(self, other):
        return combine(NOT_EQUAL, call.ne, self, self, other)

    def __lt__(self, other):
        return combine(LESS, call.lt, self, self, other)

    def __le__(self, other):
        return combine(LESS_EQUAL, call.le, self, self, other)

    def __gt__(self, other):
        return combine(GREATER, call.gt, self, self, other)

    def __ge__(self, other):
        return combine(GREATER_EQUAL, call.ge, self, self, other)

    def __add__(self, other):
        return combine(ADD, call.add, self, self, other)

    def __radd__(self, other):
        return combine(ADD, call.add, self, other, self)

    def __iadd__(self, other):
        return update_quickly(ADD, call.iadd, self, other)

    def __sub__(self, other):
        return combine(SUBTRACT, call.sub, self, self, other)

    def __rsub__(self, other):
        return combine(SUBTRACT, call.sub, self, other, self)

    def __isub__(self, other):
        return update_quickly(SUBTRACT, call.isub, self, other)

    def __mul__(self, other):
        if repeats_sequence(self, other):
            return NotImplemented
        return combine(MULTIPLY, call.mul, self, self, other)

    def __rmul__(self, other):
        if repeats_sequence(self, other):
            return NotImplemented
        return combine(MULTIPLY, call.mul, self, other, self)

    def __imul__(self, other):
        return update_quickly(MULTIPLY, call.imul, self, other)

    def __truediv__(self, other):
        return combine(DIVIDE, call.truediv, self, self, other)

    def __rtruediv__(self, other):
        return combine(DIVIDE, call.truediv, self, other, self)

    def __itruediv__(self, other):
        return update_quickly(DIVIDE, call.itruediv, self, other)

    def __floordiv__(self, other):
        return call.floordiv(self, other)

    def __rfloordiv__(self, other):
        return call.floordiv(other, self)

    def __ifloordiv__(self, other):
        return NotImplemented if is_number(self) else call.ifloordiv(self, other)

    def __mod__(self, other):
        return call.mod(self, other)

    def __rmod__(self, other):
        return call.mod(other, self)

    def __imod__(self, other):
        return NotImplemented if is_number(self) else call.imod(self, other)

    def __divmod__(self, other):
        return call.divmod(self, other)

    def __rdivmod__(self, other):
        return call.divmod(other, self)

    def __pow__(self, other, modulus):
        return call.pow(self, other) if modulus is None else NotImplemented

    def __rpow__(self, other, modulus):
        return call.pow(other, self) if modulus is None else NotImplemented

    def __ipow__(self, other):
        return NotImplemented if is_number(self) else call.ipow(self, other)

    def __matmul__(self, other):
        return call.matmul(self, other)

    def __rmatmul__(self, other):
        return call.matmul(other, self)

    def __imatmul__(self, other):
        return call.imatmul(self, other)

    def __and__(self, other):
        return combine(AND, call.and_, self, self, other)

    def __rand__(self, other):
        return combine(AND, call.and_, self, other, self)

    def __iand__(self, other):
        return update_quickly(AND, call.iand, self, other)

    def __or__(self, other):
        return combine(OR, call.or_, self, self, other)

    def __ror__(self, other):
        return combine(OR, call.or_, self, other, self)

    def __ior__(self, other):
        return update_quickly(OR, call.ior, self, other)

    def __xor__(self, other):
        return combine(XOR, call.xor, self, self, other)

    def __rxor__(self, other):
        return combine(XOR, call.xor, self, other, self)

    def __ixor__(self, other):
        return update_quickly(XOR, call.ixor, self, other)

    def __lshift__(self, other):
        return combine(LEFT_SHIFT, call.lshift, self, self, other)

    def __rlshift__(self, other):
        return combine(LEFT_SHIFT, call.lshift, self, other, self)

    def __ilshift__(self, other):
        return update_quickly(LEFT_SHIFT, call.ilshift, self, other)

    def __rshift__(self, other):
        return combine(RIGHT_SHIFT, call.rshift, self, self, other)

    def __rrshift__(self, other):
        return combine(RIGHT_SHIFT, call.rshift, self, other, self)

    def __irshift__(self, other):
        return update_quickly(RIGHT_SHIFT, call.irshift, self, other)


def attach(str name, value):
    """Add a method or an attribute that is written in Python."""
    (<dict>type_dict(<PyTypeObject *>Array))[name] = value
    PyType_Modified(Array)


(<PyTypeObject *>Array).tp_name = "arrayarm.Array"
adopt_array_type(<PyTypeObject *>Array)
