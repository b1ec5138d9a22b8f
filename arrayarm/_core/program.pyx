"""Flattens an operation, and the pending work beneath it, into one program.

A view of a pending array is pushed down to the expression's leaves. Where an expression cannot or
should not join the program, `gather` names it, and the caller computes it and asks again.
"""

from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.string cimport memcmp, memcpy, memset
from posix.unistd cimport usleep

from .descriptor cimport (
    Descriptor,
    Expression,
    Storage,
    blank,
    give_storage,
    is_held,
    is_pending,
    set_storage,
)
from .loops cimport arrange, lay_out, same_shape, set_strides, start_loops
from .native cimport (
    AA_MAX_CONSTANTS,
    AA_MAX_DIMENSIONS,
    AA_MAX_INPUTS,
    AA_OP_CAST,
    AA_OP_CONSTANT,
    AA_OP_INPUT,
    AA_OP_POSITION,
    AA_OUTPUT,
    AA_POSITION,
    PIECE_AXES,
    Operand,
    Operation,
    Program,
    Ring,
    aa_computed_as,
    aa_instruction,
    aa_is_draw,
    aa_loop,
    aa_program,
    aa_sizes,
    operand_dtype_of,
)


cdef extern from "pthread.h":
    int pthread_atfork(void *before, void *in_parent, void (*in_child)() noexcept)

cdef enum:
    BLOCKED = -1
    # An expression that has run this often inside others is being reused: keep its values.
    MAX_RUNS = 2
    # One that costs more than this is not worth running twice to save a pass over memory.
    CHEAP = 8
    # On a device, a launch takes about as long as this many additions.
    LAUNCH_COST = 1 << 21
    # Values that are shared, and made of shared values to this depth, come from a loop.
    RECURRENCE_DEPTH = 3
    WAIT_MICROSECONDS = 50


# Where an array's elements are, over the axes of the program.
cdef struct Placement:
    Py_ssize_t offset
    Py_ssize_t strides[AA_MAX_DIMENSIONS]


cdef struct Visit:
    PyObject *storage
    int dtype, step
    Placement placement


cdef struct Gathering:
    Program *program
    Purpose purpose
    bint may_inline, may_recompute
    bint cuts_loops, has_recurrence
    int forks_above  # how many of the expressions that lead here have several readers
    PyObject *shape
    int dtype
    int shared_above  # how many of the expressions that lead here may be needed again
    PyObject *blocker
    PyObject *largest  # of the expressions taken in: the one to compute if there are too many
    PyObject *largest_reused
    int visit_count
    Visit visits[MAX_STEPS]


cdef void start_program(Program *program, Descriptor shape) noexcept:
    program.code.step_count = program.code.input_count = program.code.constant_count = 0
    program.code.loop_count = shape.rank
    program.is_deferred = program.in_place = program.has_joins = program.keeps_lock = False
    program.has_rows = False
    program.product_input = program.spent_input = -1
    program.product = program.sources = NULL
    program.piece_count = 0
    start_loops(program.code.loops, shape)


cdef void release_program(Program *program) noexcept:
    while program.code.input_count:
        program.code.input_count -= 1
        Py_XDECREF(program.storages[program.code.input_count])


cdef inline int add_step(
    aa_program *code, int operation, int dtype, int operand_dtype, int a, int b, int c
) noexcept:
    cdef aa_instruction *step = &code.steps[code.step_count]
    step.operation, step.dtype, step.operand_dtype = operation, dtype, operand_dtype
    step.args[0], step.args[1], step.args[2] = a, b, c
    code.step_count += 1
    return code.step_count - 1


cdef int add_cast(Program *program, int step, int dtype) noexcept:
    cdef int source = program.code.steps[step].dtype
    if source == dtype:
        return step
    return add_step(&program.code, AA_OP_CAST, dtype, source, step, step, step)


cdef inline void hold_input(Program *program, int number, Storage storage, int dtype) noexcept:
    Py_XINCREF(<PyObject *>storage)
    program.storages[number], program.versions[number] = <PyObject *>storage, storage.version
    program.code.input_dtypes[number] = dtype


cdef void set_input(Program *program, int number, Descriptor x) noexcept:
    """Add an input, or replace one by an array of the program's rank. It must have a storage."""
    cdef PyObject *before = program.storages[number] if number < program.code.input_count else NULL
    program.code.input_count = max(program.code.input_count, number + 1)
    hold_input(program, number, x.storage, x.code)
    program.offsets[number] = x.offset
    set_strides(program.code.loops, program.code.loop_count, number, x)
    Py_XDECREF(before)


cdef Descriptor input_of(Program *program, int number, Descriptor target):
    """An input as an array, of length 1 along the axes over which it repeats."""
    cdef int axis, rank = program.code.loop_count
    cdef Descriptor x = blank(target._backend, program.code.input_dtypes[number], rank)
    set_storage(x, <Storage>program.storages[number])
    x.offset = program.offsets[number]
    for axis in range(rank):
        x.strides[axis] = program.code.loops[axis].strides[number]
        x.lengths[axis] = program.code.loops[axis].length if x.strides[axis] else 1
        x.count *= x.lengths[axis]
    return x


cdef bint is_plain_copy(Storage storage) noexcept:
    """Whether it waits only to copy values that exist, as an element on OpenCL does."""
    cdef Operation *operation = &storage.expression.operation
    cdef PyObject *source = operation.operands[0].array
    return (
        operation.code == AA_OP_CAST
        and source != NULL
        and (<Descriptor>source).code == operation.dtype
        and not is_pending(<Descriptor>source)
    )


cdef inline void place(Descriptor x, int rank, Placement *placement) noexcept:
    cdef int axis, own
    placement.offset = x.offset
    for axis in range(rank):
        own = axis - (rank - x.rank)
        placement.strides[axis] = x.strides[own] if own >= 0 and x.lengths[own] > 1 else 0


cdef bint is_whole(const aa_program *code, const Placement *view, Descriptor layout) noexcept:
    cdef int axis
    if view.offset or layout.rank != code.loop_count:
        return False
    for axis in range(layout.rank):
        if layout.lengths[axis] != code.loops[axis].length or (
            layout.lengths[axis] > 1 and layout.strides[axis] != view.strides[axis]
        ):
            return False
    return True


cdef bint push_view(
    const aa_program *code, const Placement *view, Descriptor layout, Descriptor operand,
    Placement *pushed,
) noexcept:
    """Turn a view of an expression's result into the same view of one of its operands.

    False where the view steps from one of the operand's rows into the next, as a reshape can.
    """
    cdef aa_loop loops[AA_MAX_DIMENSIONS]
    cdef int axis, i, result = 0
    cdef Py_ssize_t start, step, low, high
    start_loops(loops, layout)
    set_strides(loops, layout.rank, 0, layout)
    set_strides(loops, layout.rank, 1, operand)
    pushed.offset = operand.offset
    memset(pushed.strides, 0, code.loop_count * sizeof(Py_ssize_t))
    for i in range(arrange(loops, layout.rank, &result, 1)):
        low = high = start = view.offset // loops[i].strides[0] % loops[i].length
        pushed.offset += start * loops[i].strides[1]
        for axis in range(code.loop_count):
            step = (view.offset + view.strides[axis]) // loops[i].strides[0] % loops[i].length
            step -= start
            pushed.strides[axis] += step * loops[i].strides[1]
            low += min(step, 0) * (code.loops[axis].length - 1)
            high += max(step, 0) * (code.loops[axis].length - 1)
        if low < 0 or high >= loops[i].length:
            return False
    return True


include "inlining.pxi"


cdef inline int steps_of(PyObject *storage) noexcept:
    return (<Storage>storage).expression.steps if storage else 0


cdef inline int overflow(Gathering *g) noexcept:
    """A value that is needed again is the one to store, unless that would spare few steps."""
    g.blocker = g.largest
    if g.largest_reused and 2 * steps_of(g.largest_reused) >= steps_of(g.largest):
        g.blocker = g.largest_reused
    return BLOCKED


cdef int include_array(
    Gathering *g, Descriptor x, const Placement *at, int depth
) noexcept:
    cdef aa_program *code = &g.program.code
    cdef Storage storage = x.storage
    cdef size_t compared = (1 + code.loop_count) * sizeof(Py_ssize_t)
    cdef bint is_shared, has_readers, is_seen = False
    cdef int i, step
    for i in range(g.visit_count):
        if g.visits[i].storage == <PyObject *>storage:
            if g.visits[i].dtype == x.code and memcmp(&g.visits[i].placement, at, compared) == 0:
                return g.visits[i].step
            is_seen = True

    if is_seen and g.program.spent_input >= 0:
        if g.program.storages[g.program.spent_input] == <PyObject *>storage:
            g.program.spent_input = -1
    if may_read(g, x, at, depth):
        i = code.input_count
        if i == AA_MAX_INPUTS or code.step_count == MAX_STEPS:
            return overflow(g)
        if storage.expression is not None:
            g.program.is_deferred = True
            if storage.expression.is_product:
                g.program.product_input = i
            else:
                g.program.has_joins = True
        elif g.program.product and not is_seen and is_private(g, storage):
            if aa_sizes[x.code] == aa_sizes[g.dtype] and is_whole(code, at, <Descriptor>g.shape):
                g.program.spent_input = i
        code.input_count += 1
        hold_input(g.program, i, storage, x.code)
        g.program.offsets[i] = at.offset
        for step in range(code.loop_count):
            code.loops[step].strides[i] = at.strides[step]
        step = add_step(code, AA_OP_INPUT, x.code, x.code, i, i, i)
    elif should_inline(g, storage, x.code, at, is_seen, depth):
        if storage.expression.steps > steps_of(g.largest):
            g.largest = <PyObject *>storage
        if depth and (is_held(storage) or not has_one_reader(storage)):
            if storage.expression.steps > steps_of(g.largest_reused):
                g.largest_reused = <PyObject *>storage
        g.program.is_deferred = True
        is_shared = depth and not is_private(g, storage)
        has_readers = depth and not has_one_reader(storage)
        g.shared_above += is_shared
        g.forks_above += has_readers
        if storage.expression.method is None:
            step = include_operation(g, &storage.expression.operation, storage, at, depth + 1)
        else:
            g.program.has_rows = True
            step = include_operation(g, &storage.expression.operation, None, NULL, depth + 1)
        g.shared_above -= is_shared
        g.forks_above -= has_readers
        storage.expression.is_recurrent |= g.has_recurrence
    else:
        g.blocker = <PyObject *>storage
        return BLOCKED

    if step != BLOCKED and g.visit_count < MAX_STEPS:
        g.visits[g.visit_count].storage = <PyObject *>storage
        g.visits[g.visit_count].dtype, g.visits[g.visit_count].step = x.code, step
        memcpy(&g.visits[g.visit_count].placement, at, compared)
        g.visit_count += 1
    return step


cdef int include_constant(Gathering *g, const Operand *operand) noexcept:
    cdef aa_program *code = &g.program.code
    cdef int i = code.constant_count
    if i == AA_MAX_CONSTANTS or code.step_count == MAX_STEPS:
        return overflow(g)
    code.constants[i] = operand.value
    code.constant_count += 1
    return add_step(code, AA_OP_CONSTANT, operand.dtype, operand.dtype, i, i, i)


cdef int include_cast(Gathering *g, int step, int dtype) noexcept:
    if step == BLOCKED or g.program.code.steps[step].dtype == dtype:
        return step
    if g.program.code.step_count == MAX_STEPS:
        return overflow(g)
    return add_cast(g.program, step, dtype)


cdef int include_operation(
    Gathering *g, const Operation *operation, Storage storage, const Placement *at, int depth
) noexcept:
    """`at` is the view that is wanted of the result, which is `storage` unless that is None."""
    cdef aa_program *code = &g.program.code
    cdef Placement placement
    cdef int[3] args = [0, 0, 0]
    cdef int k
    cdef bint whole = storage is None or is_whole(code, at, storage.expression.layout)
    for k in range(operation.arity):
        if operation.operands[k].array == NULL:
            args[k] = include_constant(g, &operation.operands[k])
        else:
            x = <Descriptor>operation.operands[k].array
            if whole:
                place(x, code.loop_count, &placement)
            elif not push_view(code, at, storage.expression.layout, x, &placement):
                g.blocker = <PyObject *>storage
                return BLOCKED
            args[k] = include_array(g, x, &placement, depth)
        args[k] = include_cast(g, args[k], operand_dtype_of(operation, k))
        if args[k] == BLOCKED:
            return BLOCKED
    if operation.code == AA_OP_CAST:
        return args[0]
    if aa_is_draw(operation.code):
        code.steps[args[0]].operation = AA_OP_POSITION
    if code.step_count == MAX_STEPS:
        return overflow(g)
    k = operation.arity - 1
    k = add_step(
        code, operation.code, aa_computed_as[operation.dtype], operation.operand_dtype,
        args[0], args[min(k, 1)], args[k],
    )
    return include_cast(g, k, operation.dtype)


cdef Storage gather(
    Program *program, const Operation *operation, Descriptor shape, int dtype, Purpose purpose
):
    """Fill a started program with the operation's value as `dtype`, over the axes of `shape`.

    Returns None, or else pending work that must be computed first.
    """
    cdef Gathering g
    cdef int i
    for i in range(operation.arity):
        array = operation.operands[i].array
        if array and (<Descriptor>array).storage is None:
            give_storage(<Descriptor>array)
    g.program, g.purpose, g.visit_count, g.largest = program, purpose, 0, NULL
    g.shape, g.dtype, g.shared_above, g.largest_reused = <PyObject *>shape, dtype, 0, NULL
    cdef bint is_large = shape.count >= shape._backend.fusion_threshold
    g.may_inline = is_large or not (shape._backend.is_host or purpose == TO_REDUCE)
    g.cuts_loops, g.forks_above = is_large and not shape._backend.is_host, 0
    g.has_recurrence = False
    if program.product:
        g.has_recurrence = (<Storage>program.product).expression.is_recurrent
    g.may_recompute = shape.count >= shape._backend.recomputes_from
    cdef int depth = program.product != NULL
    if include_cast(&g, include_operation(&g, operation, None, NULL, depth), dtype) == BLOCKED:
        return <Storage>g.blocker
    if purpose != TO_MEASURE and program.is_deferred:
        for i in range(g.visit_count):
            if (<Storage>g.visits[i].storage).expression is not None:
                (<Storage>g.visits[i].storage).expression.runs += 1
    return None


cdef void mark_reduced(Program *program, const bint *is_reduced, Descriptor result) noexcept:
    """Give the loops of a gathered program their part in a reduction."""
    cdef aa_loop *loops = program.code.loops
    cdef int axis, rank = program.code.loop_count, kept = result.rank
    cdef Py_ssize_t position = 1
    for axis in range(rank):
        loops[axis].reduced = is_reduced[axis]
    if kept > 1 and result._backend.is_host:
        lay_out(result, loops, rank, program.code.input_count)
    for axis in range(rank - 1, -1, -1):
        if is_reduced[axis]:
            loops[axis].strides[AA_POSITION] = position
            position *= loops[axis].length
        else:
            kept -= 1
            loops[axis].strides[AA_OUTPUT] = result.strides[kept]


# Deferred work must read its inputs as they were, and no lock guards them. Until a program starts,
# a write makes it stale, and it is gathered again. While it runs, writers wait.

cdef Program *running = NULL


cdef bint is_stale(const Program *program) noexcept:
    cdef int k
    if program.is_deferred:
        for k in range(program.code.input_count):
            if (<Storage>program.storages[k]).version != program.versions[k]:
                return True
    return False


cdef void start_running(Program *program) noexcept:
    """Until `stop_running`, this thread must run no Python code."""
    global running
    program.next_running, running = running, program


cdef void stop_running(Program *program) noexcept:
    cdef Program **link = &running
    while link[0] != program:
        link = &link[0].next_running
    link[0] = program.next_running


cdef bint is_in_use(PyObject *storage, bint as_input) noexcept:
    cdef Program *program = running
    cdef int k
    while program:
        if program.product == storage:
            return True
        for k in range(program.code.input_count if as_input and program.is_deferred else 0):
            if program.storages[k] == storage:
                return True
        if as_input and program.sources:
            for source in <list>program.sources:
                if <PyObject *>source == storage:
                    return True
        program = program.next_running
    return False


cdef bint wait_for_runs(Storage storage, bint as_input) noexcept:
    """Wait for other threads that compute this storage, or read it. Returns whether there were."""
    cdef bint has_waited = False
    while is_in_use(<PyObject *>storage, as_input):
        has_waited = True
        with nogil:
            usleep(WAIT_MICROSECONDS)
    return has_waited


cdef void forget_runs() noexcept:
    """The threads that ran them do not exist in a forked child."""
    global running
    running = NULL


pthread_atfork(NULL, NULL, forget_runs)
