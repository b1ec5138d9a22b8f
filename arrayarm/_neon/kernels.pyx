"""Hands programs, reductions and products to the C library, through the pointers that cffi gave."""

cimport cython
cimport numpy as np
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.pystate cimport PyThreadState
from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport memcpy, memset

from .._core.descriptor cimport Backend, Descriptor, Expression, Storage, address, describe
from .._core.fusion cimport is_profiling, provide
from .._core.host cimport code_of, dtype_of
from .._core.loops cimport arrange_for_inputs, arrange_for_output, lay_out, merge, set_strides
from .._core.native cimport (
    AA_FLOAT64,
    AA_MAX_DIMENSIONS,
    AA_MAX_INPUTS,
    AA_OP_CONSTANT,
    AA_OUTPUT,
    AA_POSITION,
    Operation,
    Piece,
    Program,
    aa_costs,
    aa_element,
    aa_instruction,
    aa_kinds,
    aa_loop,
    aa_program,
    aa_sizes,
)
from .._core.program cimport (
    TO_REDUCE,
    add_cast,
    gather,
    is_stale,
    release_program,
    start_program,
    start_running,
    stop_running,
)
from .._core.view cimport View, wrap
from .._core.views cimport component

from time import perf_counter

from .._core import events
from .._core.operations import STEP_CODES, STEP_NAMES
from . import library

np.import_array()

cdef enum:
    # Up to these lengths a dot product needs no strategy: no threads, and no wider totals.
    SHORT_SINGLE_DOT = 512
    SHORT_DOUBLE_DOT = 8192

METHODS = {
    "sum": AA_SUM,
    "mean": AA_MEAN,
    "norm_1": AA_NORM_1,
    "norm_2": AA_NORM_2,
    "norm_p": AA_NORM_P,
    "var": AA_VARIANCE,
    "std": AA_DEVIATION,
    "float_product": AA_FLOAT_PRODUCT,
    "integer_sum": AA_INTEGER_SUM,
    "integer_product": AA_INTEGER_PRODUCT,
    "count": AA_COUNT,
    "extreme": AA_EXTREME,
    "extreme_position": AA_EXTREME_POSITION,
}


@cython.final
cdef class Reducer:
    """A kernel's reduction, and the one or two dtypes that elements are first cast through."""

    cdef aa_reduction reduction
    cdef int first_dtype
    cdef str name

    def __init__(
        self, str name, method, casts, total, result, smallest=False, by_magnitude=False,
        parameter=0.0,
    ):
        self.name, self.first_dtype = name, code_of(casts[0])
        self.reduction = aa_reduction(
            METHODS[method], code_of(casts[len(casts) - 1]), code_of(total), code_of(result),
            smallest, by_magnitude, parameter,
        )

    cdef void finish_program(self, Program *program) noexcept:
        cdef int axis, step = add_cast(program, program.code.step_count - 1, self.first_dtype)
        add_cast(program, step, self.reduction.element_dtype)
        if self.reduction.method != AA_EXTREME_POSITION:  # positions would keep loops from merging
            for axis in range(program.code.loop_count):
                program.code.loops[axis].strides[AA_POSITION] = 0
        arrange_for_inputs(&program.code)


cdef double start_clock() except -1:
    """0 unless a profile is open."""
    return perf_counter() if is_profiling() else 0


cdef int check(int status) except -1:
    if status:
        raise MemoryError("cannot allocate a kernel's working memory; free some arrays and retry")
    return 0


cdef inline char *element_at(PyObject *storage, Py_ssize_t offset, int dtype) noexcept:
    # As integers, since the positions of a draw start from a null pointer.
    return <char *>(<uintptr_t>(<Storage>storage).data + <uintptr_t>(offset * aa_sizes[dtype]))


cdef int evaluate_pieces(
    aa_entry_points *kernels, Program *program, char *output, int size
) noexcept:
    """Needs no lock: it only reads where computed storages are."""
    cdef char *inputs[AA_MAX_INPUTS]
    cdef aa_program *code = &program.code
    cdef int i, k, status = 0, rank = code.loop_count
    cdef Piece *piece
    for i in range(program.piece_count):
        piece = &program.pieces[i]
        code.loop_count = rank
        memcpy(code.loops, piece.loops, rank * sizeof(aa_loop))
        arrange_for_output(code)
        for k in range(code.input_count):
            inputs[k] = element_at(piece.storages[k], piece.offsets[k], code.input_dtypes[k])
        status |= kernels.evaluate(
            code, inputs, output + piece.offsets[AA_OUTPUT] * size, program.in_place
        )
    return status


cdef int64_t locate_inputs(const Program *program, char **inputs) noexcept:
    """Returns how many elements the program has."""
    cdef int64_t count = 1
    cdef int k
    for k in range(program.code.input_count):
        dtype = program.code.input_dtypes[k]
        inputs[k] = element_at(program.storages[k], program.offsets[k], dtype)
    for k in range(program.code.loop_count):
        count *= program.code.loops[k].length
    return count


cdef str fused_operations(const Program *program):
    return " ".join([
        STEP_NAMES[program.code.steps[i].operation]
        for i in range(program.code.step_count)
        if program.code.steps[i].operation > AA_OP_CONSTANT
    ])


cdef void describe_product(
    aa_matmul_plan *plan, Descriptor a, Descriptor b, Descriptor target
) noexcept:
    cdef aa_loop loops[AA_MAX_DIMENSIONS + 1]
    cdef int axis, own, k, a_size = aa_sizes[a.code], b_size = aa_sizes[b.code]
    cdef int stack = target.rank - 2
    for axis in range(stack):
        memset(&loops[axis], 0, sizeof(aa_loop))
        loops[axis].length = 1
        for k in range(2):
            x = b if k else a
            own = axis - (target.rank - x.rank)
            if own >= 0 and x.lengths[own] > 1:
                loops[axis].length = x.lengths[own]
                loops[axis].strides[k] = x.strides[own] * aa_sizes[x.code]
    stack = merge(loops, stack) if stack else 0
    plan.dtype, plan.a_dtype, plan.b_dtype = target.code, a.code, b.code
    plan.m, plan.k, plan.n = a.lengths[a.rank - 2], a.lengths[a.rank - 1], b.lengths[b.rank - 1]
    plan.a_row = a.strides[a.rank - 2] * a_size if plan.m > 1 else 0
    plan.a_col = a.strides[a.rank - 1] * a_size if plan.k > 1 else a_size
    plan.b_row = b.strides[b.rank - 2] * b_size if plan.k > 1 else b_size
    plan.b_col = b.strides[b.rank - 1] * b_size if plan.n > 1 else 0
    # A stack of matrices that share one right operand is a single taller matrix.
    while stack and loops[stack - 1].strides[1] == 0:
        if plan.m == 1:
            plan.a_row = loops[stack - 1].strides[0]
        elif loops[stack - 1].strides[0] != plan.m * plan.a_row:
            break
        stack -= 1
        plan.m *= loops[stack].length
    plan.axes = stack
    for axis in range(stack):
        plan.extent[axis] = loops[axis].length
        plan.a_step[axis], plan.b_step[axis] = loops[axis].strides[0], loops[axis].strides[1]


cdef void describe_factors(aa_factors *factors, const Program *program) noexcept:
    cdef Expression product = (<Storage>program.storages[program.product_input]).expression
    a = <Descriptor>product.operation.operands[0].array
    b = <Descriptor>product.operation.operands[1].array
    describe_product(&factors.plan, a, b, product.layout)
    factors.a, factors.b = <uintptr_t>address(a), <uintptr_t>address(b)
    factors.input = program.product_input


cdef int multiply_in_slices(
    aa_entry_points *kernels, const aa_matmul_plan *plan, uintptr_t a, uintptr_t b, uintptr_t c,
    double seconds,
) except -1:
    cdef aa_matmul_job *job = kernels.matmul_begin(plan, a, b, c)
    cdef int status = AA_MATMUL_PAUSED
    if not job:
        return AA_MATMUL_NO_MEMORY
    try:
        while status == AA_MATMUL_PAUSED:
            PyErr_CheckSignals()
            with nogil:
                status = kernels.matmul_resume(job, seconds)
    finally:
        kernels.matmul_end(job)
    return status


cdef class Kernels(Backend):
    def __cinit__(self):
        self.is_host = True

    cdef int load(self) except -1:
        """A bad setting raises at every call, and no sooner."""
        if not self.library:
            _, functions, self.isa = library.load()
            self.library = <aa_entry_points *><uintptr_t>functions.aa_entry_points()
        return 0

    cdef int record(self, str kind, str name, double start, str detail) except -1:
        if kind == "kernel":
            detail = f"{self.isa} {detail}".rstrip()
        events.record(kind, name, self.name, perf_counter() - start, detail=detail)
        return 0

    def has_kernel(self, op, dtype):
        self.load()
        return self.library.has_kernel(STEP_CODES[op.name], code_of(dtype))

    def use_ufunc(self, op, np.dtype dtype, np.dtype result, np.ufunc ufunc):
        """Let programs call the ufunc's inner loop for `op`. False if it has none to show."""
        cdef int i
        self.load()
        wanted = f"{(<object>dtype).char * ufunc.nin}->{(<object>result).char}"
        for i, types in enumerate((<object>ufunc).types if ufunc.functions else ()):
            if types == wanted and ufunc.functions[i] != NULL:
                self.library.use_loop(
                    STEP_CODES[op.name], code_of(dtype), <void *>ufunc.functions[i],
                    ufunc.data[i] if ufunc.data else NULL,
                )
                return True
        return False

    cdef int allocate(self, Storage storage) except -1:
        if not self.library:
            self.load()
        storage.data = <char *>self.library.allocate(storage.nbytes)
        if not storage.data:
            raise MemoryError(
                f"cannot allocate {storage.nbytes:,} bytes for an array;"
                f" this process can use {self.max_bytes:,} bytes in all"
            )
        storage.release = self.library.release
        return 0

    cdef bint apply(
        self, aa_instruction step, int64_t count, char **operands, const int64_t *strides
    ) except -1:
        cdef int64_t work = count * (aa_costs[step.operation] + 2)
        if work >= self.direct_below or not self.library or is_profiling():
            return False
        cdef PyThreadState *state = unlock(count)
        cdef bint is_done = self.library.apply(step, count, operands, strides)
        relock(state)
        return is_done

    cdef bint evaluate(self, Program *program, Descriptor target) except -1:
        cdef char *inputs[AA_MAX_INPUTS]
        cdef char *output = address(target)
        self.load()
        cdef double start = start_clock()
        if is_stale(program):
            return False
        cdef int status
        cdef aa_factors product
        if program.product_input >= 0:
            describe_factors(&product, program)
        locate_inputs(program, inputs)
        start_running(program)
        cdef PyThreadState *state = NULL if program.keeps_lock else unlock(target.count)
        if program.piece_count:
            status = evaluate_pieces(self.library, program, output, aa_sizes[target.code])
        elif program.product_input >= 0:
            status = self.library.evaluate_product(
                &program.code, inputs, output, program.in_place, &product
            )
        else:
            arrange_for_output(&program.code)
            status = self.library.evaluate(&program.code, inputs, output, program.in_place)
        relock(state)
        stop_running(program)
        check(status)
        if start:
            operations = fused_operations(program)
            name = "elementwise" if operations or program.code.input_count else "fill"
            if program.product_input >= 0:
                name, m, k, n = "matmul", product.plan.m, product.plan.k, product.plan.n
                operands = f"{dtype_of(product.plan.dtype)} {(m, k)} @ {(k, n)}"
                operations = f"blocked {operands} {operations}"
            self.record("kernel", name, start, operations)
        return True

    cdef bint reduce(self, Program *program, object method, Descriptor target) except -1:
        cdef Reducer reducer = <Reducer?>method
        cdef char *inputs[AA_MAX_INPUTS]
        cdef char *output = address(target)
        self.load()
        cdef double start = start_clock()
        operations = fused_operations(program) if start else None
        if is_stale(program):
            return False
        reducer.finish_program(program)
        start_running(program)
        cdef PyThreadState *state = unlock(locate_inputs(program, inputs))
        cdef int status = self.library.reduce(&program.code, &reducer.reduction, inputs, output)
        relock(state)
        stop_running(program)
        check(status)
        if start:
            self.record("kernel", reducer.name, start, operations)
        return True

    def divide_by_norms(self, View source not None, Reducer reducer not None, axes, double eps):
        """The norms are of the elements of a real array, or of the moduli of a complex one."""
        cdef Descriptor x = source.array, result = describe(self, x.code, x.rank, x.lengths)
        cdef tuple parts = (component(x, 0), component(x, 1)) if aa_kinds[x.code] == c"c" else (x,)
        cdef char *inputs[AA_MAX_INPUTS]
        cdef Operation operation
        cdef Program program
        cdef int k, status
        self.load()
        provide(result)
        if not x.count:
            return wrap(result)
        cdef double start = start_clock()
        operation.code = STEP_CODES["hypot" if len(parts) > 1 else "cast"]
        operation.arity = len(parts)
        operation.operand_dtype = operation.dtype = reducer.reduction.result_dtype
        for k in range(len(parts)):
            operation.operands[k].array = <PyObject *>parts[k]
        start_program(&program, x)
        try:
            gather(&program, &operation, x, operation.dtype, TO_REDUCE)
            lay_out(result, program.code.loops, x.rank, len(parts))
            set_strides(program.code.loops, x.rank, AA_OUTPUT, result)
            for k in axes:
                program.code.loops[k].reduced = True
            reducer.finish_program(&program)
            locate_inputs(&program, inputs)
            output, reduction = address(result), &reducer.reduction
            with nogil:
                status = self.library.normalize(&program.code, reduction, inputs, eps, output)
        finally:
            release_program(&program)
        check(status)
        if start:
            self.record("kernel", "normalize", start, "")
        return wrap(result)

    cdef bint dot(self, Descriptor a, Descriptor b, aa_element *result) except -1:
        if a.count > (SHORT_DOUBLE_DOT if a.code == AA_FLOAT64 else SHORT_SINGLE_DOT):
            return False
        if not self.library or is_profiling():
            return False
        self.library.dot(
            a.code, a.count, address(a), a.strides[0], address(b), b.strides[0], result.bytes
        )
        return True

    cdef int multiply(self, Descriptor a, Descriptor b, Descriptor target) except -1:
        cdef aa_matmul_plan plan
        cdef const char *instruction
        cdef PyThreadState *state
        cdef int status
        self.load()
        cdef uintptr_t left = <uintptr_t>address(a), right = <uintptr_t>address(b)
        cdef uintptr_t output = <uintptr_t>address(target)
        cdef double start = start_clock()
        describe_product(&plan, a, b, target)
        cdef double work = <double>target.count * plan.k
        if work >= self.sliced_from:
            status = multiply_in_slices(
                self.library, &plan, left, right, output, self.slice_seconds
            )
        else:
            state = unlock(<int64_t>work // 4)
            status = self.library.matmul(&plan, left, right, output)
            relock(state)
        if status:
            raise MemoryError("no memory is left for matmul's working space; free some arrays")
        if start:
            path = self.library.matmul_path(&plan, left, right).decode()
            operands = f"{dtype_of(target.code)} {a.shape} @ {b.shape}"
            instruction = self.library.matmul_instruction(&plan, left, right)
            means = f" by {instruction.decode()}" if instruction else ""
            self.record("kernel", "matmul", start, f"{path} {operands}{means}")
        return 0
