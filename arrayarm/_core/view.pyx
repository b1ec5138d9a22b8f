"""Arrays and programs as a backend's Python sees them, with their layout in the open."""

cimport cython
from cpython.object cimport PyObject

from .descriptor cimport (
    Backend,
    Descriptor,
    Storage,
    as_tuple,
    blank,
    describe,
    duplicate,
    nbytes_of,
    new_storage,
    set_storage,
)
from .fusion cimport limit_orphans, make_ready, provide
from .host cimport code_of, dtype_of, host_view, is_shared, to_element, to_number
from .loops cimport is_row_major, overlaps, same_layout
from .native cimport (
    AA_MAX_CONSTANTS,
    AA_MAX_DIMENSIONS,
    AA_MAX_INPUTS,
    AA_MAX_STEPS,
    AA_OP_CONSTANT,
    Program,
    aa_arities,
    aa_instruction,
    aa_program,
)
from .program cimport input_of, set_input
from .views cimport broadcast, component, diagonal, index, permute, reshaped

from . import protocol
from .operations import STEP_CODES, STEP_NAMES


cdef View wrap(Descriptor x):
    if x is None:
        return None
    cdef View view = View.__new__(View)
    view.array = x
    return view


cpdef View view_over(Descriptor x):
    """The view of an array, which is computed first."""
    make_ready(x)
    return wrap(x)


cdef Descriptor with_layout(int code, tuple shape, tuple strides):
    cdef Descriptor x = blank(None, code, len(shape))
    cdef int axis
    if len(strides) != len(shape):
        raise ValueError(f"strides {strides} do not suit shape {shape}")
    for axis in range(x.rank):
        x.lengths[axis], x.strides[axis] = shape[axis], strides[axis]
        x.count *= x.lengths[axis]
    return x


@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class View:
    """A computed array. Strides and the offset count elements, not bytes."""

    def __init__(self, buffer, dtype, shape, strides, Py_ssize_t offset=0):
        """Over an OpenCL buffer, or over None for a layout alone."""
        self.array = with_layout(code_of(dtype), tuple(shape), tuple(strides))
        self.array.offset = offset
        set_storage(self.array, new_storage(nbytes_of(self.array)))
        self.array.storage.owner = buffer

    @staticmethod
    def empty(Backend backend not None, tuple shape, dtype):
        cdef Descriptor lengths = with_layout(0, shape, shape)
        cdef Descriptor x = describe(backend, code_of(dtype), lengths.rank, lengths.lengths)
        provide(x)
        return wrap(x)

    cpdef Descriptor on(self, Backend backend):
        """The array itself, as one of that backend's."""
        if self.array._backend is None:
            self.array._backend = backend
        limit_orphans(nbytes_of(self.array))
        return self.array

    @property
    def buffer(self):
        return self.array.storage.owner

    @property
    def host(self):
        """On the cpu, a NumPy array over the same memory."""
        if self.array._backend is None or not self.array._backend.is_host:
            raise TypeError("only cpu memory has an address on the host")
        return host_view(self.array)

    @property
    def dtype(self):
        return dtype_of(self.array.code)

    @property
    def shape(self):
        return as_tuple(self.array.lengths, self.array.rank)

    @property
    def strides(self):
        return as_tuple(self.array.strides, self.array.rank)

    @property
    def offset(self):
        return self.array.offset

    @property
    def ndim(self):
        return self.array.rank

    @property
    def size(self):
        return self.array.count

    @property
    def nbytes(self):
        return nbytes_of(self.array)

    @property
    def writable(self):
        return self.array.writable

    @property
    def is_row_major(self):
        return is_row_major(self.array)

    def restride(self, shape, strides, Py_ssize_t shift=0):
        """Another view of the memory, starting `shift` elements after this one."""
        cdef Descriptor base = duplicate(self.array)
        cdef Descriptor x = with_layout(base.code, tuple(shape), tuple(strides))
        x._backend, x.offset, x.writable = base._backend, base.offset + shift, base.writable
        set_storage(x, base.storage)
        return wrap(x)

    def retype(self, dtype):
        """The same bits as another dtype of the same size."""
        cdef Descriptor x = duplicate(self.array)
        x.code = code_of(dtype)
        return wrap(x)

    def index(self, tuple key):
        return wrap(index(self.array, key))

    def permute(self, axes):
        return wrap(permute(self.array, tuple(axes)))

    def reshape(self, tuple shape):
        """A view with that shape, or None where the elements would have to move."""
        cdef Descriptor lengths = with_layout(0, shape, shape)
        if lengths.count != self.array.count or lengths.rank > AA_MAX_DIMENSIONS:
            raise ValueError(f"shape {self.shape} cannot become {shape}")
        return wrap(reshaped(self.array, lengths.rank, lengths.lengths))

    def broadcast(self, tuple shape):
        return wrap(broadcast(self.array, shape))

    def diagonal(self, offset):
        return wrap(diagonal(self.array, offset))

    def component(self, bint imaginary):
        return wrap(component(self.array, imaginary))

    def derived(self, make):
        """What `make()` gave for these elements, or a new result once the memory has changed.

        A storage keeps the last, which must not lead back to it.
        """
        cdef Storage storage = self.array.storage
        state = storage.version, self.offset, self.shape, self.strides
        kept = storage.derived
        if kept is None or kept[0] != state or is_shared(storage):
            kept = storage.derived = state, make()
        return kept[1]

    def clashes_with(self, View target not None):
        """Whether writing one element of `target` might change this view at another."""
        return overlaps(self.array, target.array) and not same_layout(self.array, target.array)


cdef object program_to_python(Program *program, Descriptor target):
    """`target` gives only the backend. The loops have not been arranged."""
    cdef aa_program *code = &program.code
    cdef aa_instruction step
    cdef int i
    steps, constants = [], []
    for i in range(code.step_count):
        step = code.steps[i]
        dtype = dtype_of(step.dtype)
        if step.operation == AA_OP_CONSTANT:
            constants.append(dtype.type(to_number(&code.constants[step.args[0]], step.dtype)))
        args = tuple([step.args[k] for k in range(max(aa_arities[step.operation], 1))])
        steps.append(protocol.Step(STEP_NAMES[step.operation], dtype, args))
    inputs = [wrap(input_of(program, i, target)) for i in range(code.input_count)]
    shape = tuple([code.loops[i].length for i in range(code.loop_count)])
    return protocol.Program(tuple(steps), inputs, constants, shape)


cdef int program_from_python(Program *program, object source) except -1:
    """Fill a started program. The inputs broadcast to its loops."""
    cdef aa_program *code = &program.code
    cdef aa_instruction *step
    cdef int k
    if len(source.steps) > AA_MAX_STEPS or len(source.inputs) > AA_MAX_INPUTS:
        raise ValueError("a program is too long")
    for name, dtype, args in source.steps:
        step = &code.steps[code.step_count]
        code.step_count += 1
        step.operation, step.dtype = STEP_CODES[name], code_of(dtype)
        for k in range(3):
            step.args[k] = args[min(k, len(args) - 1)]
        is_leaf = not aa_arities[step.operation]
        step.operand_dtype = step.dtype if is_leaf else code.steps[step.args[2]].dtype
    for k, view in enumerate(source.inputs):
        set_input(program, k, (<View?>view).array)
    for constant in source.constants[:AA_MAX_CONSTANTS]:
        k = code.constant_count
        to_element(<PyObject *>constant, code_of(constant.dtype), &code.constants[k])
        code.constant_count += 1
    return 0
