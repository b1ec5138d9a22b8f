"""When deferred work has to run, and running it.

docs/architecture.md gives the rules. Arguments have been checked by the time they get here.
"""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from . cimport descriptor
from .descriptor cimport (
    Backend,
    Descriptor,
    Expression,
    Storage,
    address,
    blank,
    describe,
    duplicate,
    forget_orphan,
    give_memory,
    is_array,
    is_held,
    is_pending,
    nbytes_of,
    note_if_orphaned,
    set_storage,
)
from .loops cimport is_line, may_share, overlaps, same_layout, set_strides
from .native cimport (
    AA_LINE_OUTPUT,
    AA_MAX_DIMENSIONS,
    AA_OP_CAST,
    AA_OP_INPUT,
    AA_OUTPUT,
    MAX_PIECES,
    Operation,
    Piece,
    Program,
    Ring,
    aa_element,
    aa_instruction,
    aa_is_draw,
    aa_sizes,
    is_half,
    operand_dtype_of,
    start_cast,
)
from .pieces cimport cut_into_pieces
from .program cimport (
    TO_REDUCE,
    TO_STORE,
    gather,
    has_one_reader,
    input_of,
    is_plain_copy,
    is_stale,
    mark_reduced,
    release_program,
    set_input,
    start_program,
    wait_for_runs,
)

import os

from . import errors, events


cdef extern from *:
    """
    #define is_only_thread() \
        (!PyThreadState_Next(PyInterpreterState_ThreadHead(PyInterpreterState_Get())))
    """
    bint is_only_thread()

cdef enum:
    # A write looks at this many readers to spare those that read elsewhere; more are all computed.
    MAX_SPARED_READERS = 8
    # The bytes that only pending work may keep alive when more memory is taken.
    ORPHAN_LIMIT = 32 << 20
    # An allocation frees no orphan that is more than this many times its size.
    ORPHAN_RATIO = 8

cdef list logs = events.logs
cdef int enabled = -1
cdef bint is_limiting = False


cdef bint is_enabled() except -1:
    global enabled
    if enabled < 0:
        setting = os.environ.get("ARRAYARM_FUSE", "").strip() or "1"
        if setting not in ("0", "1"):
            raise ValueError(f"ARRAYARM_FUSE must be 0 or 1, not {setting!r}")
        enabled = setting == "1"
    return enabled


def forget_setting():
    """Read ARRAYARM_FUSE again when it is next needed."""
    global enabled
    enabled = -1


# Memory


cdef int limit_orphans(Py_ssize_t wanted) except -1:
    """Before memory grows by `wanted`, run the oldest work that keeps too much else alive.

    A deallocator cannot run it. A small allocation leaves a large orphan alone, since that is
    usually an operand of the expression that is being built.
    """
    global is_limiting
    cdef Ring *link = descriptor.orphans.next
    cdef Storage orphan
    if descriptor.orphaned_bytes <= ORPHAN_LIMIT or is_limiting:
        return 0
    is_limiting = True
    try:
        while descriptor.orphaned_bytes > ORPHAN_LIMIT and link.owner:
            orphan = <Storage>link.owner
            link = link.next
            if orphan.nbytes // ORPHAN_RATIO > wanted:
                continue
            if not is_worth_freeing(orphan):
                forget_orphan(orphan)
                continue
            settle(orphan, None)
            orphan = None
            link = descriptor.orphans.next
    finally:
        is_limiting = False
    return 0


cdef inline bint is_worth_freeing(Storage orphan) noexcept:
    if not orphan.reader_count:
        return False
    cdef Storage result = held_result(<Expression>orphan.readers.next.owner)
    # The operand of a broadcast takes much less room than its result would.
    return result.nbytes // 2 <= orphan.nbytes and result.expression.layout._backend.is_usable


cdef int provide(Descriptor x) except -1:
    """Give a fresh result its memory."""
    if descriptor.orphaned_bytes > ORPHAN_LIMIT and x.rank:
        limit_orphans(nbytes_of(x))
    return give_memory(x)


cdef Descriptor dense_like(Descriptor layout):
    """A descriptor with no storage, for a layout that is dense."""
    cdef Descriptor x = blank(layout._backend, layout.code, layout.rank)
    cdef int i
    for i in range(2 * layout.rank):
        x.lengths[i] = layout.lengths[i]
    x.count = layout.count
    return x


# Running


cdef inline bint apply_directly(const Operation *operation, Descriptor target) except -1:
    """Run without a program if the target is a line, and each operand another or one element."""
    cdef char *operands[AA_LINE_OUTPUT + 1]
    cdef int64_t strides[AA_LINE_OUTPUT + 1]
    cdef int k, dtype
    cdef aa_instruction step
    if not target._backend.is_host or operation.dtype != target.code:
        return False
    if is_half(target.code) and operation.code != AA_OP_CAST:
        return False
    if not is_line(target, &strides[AA_LINE_OUTPUT]):
        return False
    operands[AA_LINE_OUTPUT] = address(target)
    step.operation, step.dtype = operation.code, operation.dtype
    step.operand_dtype = operation.operand_dtype
    for k in range(operation.arity):
        if operation.operands[k].array == NULL:
            operands[k], dtype = <char *>&operation.operands[k].value, operation.operands[k].dtype
            strides[k] = 0
        else:
            x = <Descriptor>operation.operands[k].array
            if x.count != target.count or is_pending(x) or not is_line(x, &strides[k]):
                return False
            dtype = x.code
            if aa_is_draw(operation.code):  # positions start from a null pointer
                operands[k] = <char *>(x.offset * aa_sizes[dtype])
            else:
                operands[k] = address(x)
            if may_share(x, target) and not same_layout(x, target) and overlaps(x, target):
                return False
        if operation.code == AA_OP_CAST:
            step.operand_dtype = dtype
        elif dtype != operand_dtype_of(operation, k):
            return False
    return target._backend.apply(step, target.count, operands, strides)


cdef bint run_in_pieces(Program *program, Descriptor target) except -1:
    cdef Piece pieces[MAX_PIECES]
    cdef list sources = []
    program.pieces, program.sources = pieces, <PyObject *>sources
    blocker = cut_into_pieces(program, target, sources)
    if blocker is None:
        return target._backend.evaluate(program, target)
    compute(blocker)
    return False


cdef bint run_with_product(Program *program, Descriptor target) except -1:
    cdef list sources = []
    cdef Expression product = (<Storage>program.storages[program.product_input]).expression
    if product is None:  # computed since it was gathered
        return False
    for k in range(2):
        sources.append((<Descriptor>product.operation.operands[k].array).storage)
    program.sources = <PyObject *>sources
    return target._backend.evaluate(program, target)


cdef bint run(Program *program, Descriptor target) except -1:
    """False, with nothing done, if it must be gathered again."""
    set_strides(program.code.loops, target.rank, AA_OUTPUT, target)
    if program.has_joins:
        return run_in_pieces(program, target)
    if program.product_input >= 0:
        return run_with_product(program, target)
    return target._backend.evaluate(program, target)


cdef bint run_over(Program *program, Descriptor target) except -1:
    """Run a program whose inputs may overlap its target, reading all before anything is written."""
    cdef list clashing = None
    cdef Py_ssize_t elements = 0
    cdef Descriptor x, copy
    cdef Storage storage
    cdef int k
    for k in range(program.code.input_count if target.storage is not None else 0):
        storage = <Storage>program.storages[k]
        if storage is not target.storage and storage.owner is None and target.storage.owner is None:
            continue
        x = input_of(program, k, target)
        if same_layout(x, target):
            if program.code.steps[program.code.step_count - 1].operation == AA_OP_INPUT:
                return True  # as at the end of `x[key] += y`
            program.in_place = True
        elif overlaps(x, target):
            clashing = (clashing or []) + [(k, x)]
            elements += x.count
    if clashing is None:
        return run(program, target)

    if elements >= target.count:
        program.in_place = False
        copy = describe(target._backend, target.code, target.rank, target.lengths)
        give_memory(copy)
        if not run(program, copy):
            return False
        copy_into(target, copy)
        return True
    for k, x in clashing:
        copy = duplicate(copy_as(x, x.code))
        if is_stale(program):
            return False
        set_input(program, k, copy)
    return run(program, target)


cdef object try_to_execute(const Operation *operation, Descriptor target):
    """True once it has run, False if it must be tried again, or what must be computed first."""
    cdef Program program
    start_program(&program, target)
    try:
        blocker = gather(&program, operation, target, target.code, TO_STORE)
        return run_over(&program, target) if blocker is None else blocker
    finally:
        release_program(&program)


cdef int execute(const Operation *operation, Descriptor target) except -1:
    """Run an operation now, into fresh memory or an array that `begin_write` has readied."""
    if not target.count or apply_directly(operation, target):
        return 0
    while True:
        outcome = try_to_execute(operation, target)
        if outcome is True:
            return 0
        if outcome is not False:
            compute(<Storage>outcome)


cdef bint take_over_input(Program *program, Descriptor result) noexcept:
    """Let a result overwrite an input that nothing can read afterwards, such as a product.

    Nothing may see it half done, so no other thread may exist or start, and no Python may run.
    """
    cdef int k = program.spent_input
    if k < 0 or is_profiling() or not is_only_thread():
        return False
    cdef Storage spent = <Storage>program.storages[k]
    if not spent.release or spent.nbytes != nbytes_of(result):
        return False
    if program.has_joins or program.product_input >= 0:  # which may fail part way
        return False
    spent.version += 1  # for a program that was gathered before this one, and has yet to run
    program.versions[k] += 1
    set_storage(result, spent)
    program.in_place = program.keeps_lock = True
    return True


cdef bint reduce_rows(Program *program, Expression reduction, Descriptor result) except -1:
    cdef bint is_reduced[AA_MAX_DIMENSIONS]
    for axis in range(result.rank + 1):
        is_reduced[axis] = axis == result.rank
    mark_reduced(program, is_reduced, result)
    return result._backend.reduce(program, reduction.method, result)


cdef Storage try_to_compute(Storage storage):
    """Compute a pending storage, or return what must be computed first."""
    cdef Program program
    wait_for_runs(storage, False)
    cdef Expression expression = storage.expression
    if expression is None:
        return None
    # Into memory of its own, which is dropped if another thread or a signal handler gets in first.
    cdef Descriptor result = dense_like(expression.layout)
    cdef Descriptor itself = None
    cdef Operation operation = expression.operation
    cdef Descriptor shape = result
    cdef bint reduces = expression.method is not None, has_run
    if reduces:
        shape = <Descriptor>operation.operands[0].array
        start_cast(&operation, shape.code)
    elif expression.is_input:  # a copy of itself, which reads its parts or its factors
        itself = dense_like(result)
        set_storage(itself, storage)
        start_cast(&operation, itself.code)
        operation.operands[0].array = <PyObject *>itself
    start_program(&program, shape)
    program.product, program.is_deferred = <PyObject *>storage, True
    try:
        blocker = gather(
            &program, &operation, shape, shape.code, TO_REDUCE if reduces else TO_STORE
        )
        if blocker is not None:
            return blocker
        if not take_over_input(&program, result):
            give_memory(result)
        has_run = reduce_rows(&program, expression, result) if reduces else run(&program, result)
        if has_run and storage.expression is expression:
            result = duplicate(result) if result.storage is None else result
            storage.take_memory(result.storage)
            expression.detach()
            storage.expression = None
            note_if_orphaned(storage)
    finally:
        release_program(&program)
    return None


cdef int compute(Storage storage) except -1:
    cdef Storage first
    limit_orphans(storage.nbytes)
    while storage.expression is not None:
        first = storage
        while first is not None:
            first = try_to_compute(first)
    return 0


include "writing.pxi"


# Copies and reads


cdef int copy_into(Descriptor target, Descriptor source) except -1:
    """Copy, broadcasting and casting, into fresh memory or an array that is ready to change."""
    cdef Operation operation
    start_cast(&operation, target.code)
    operation.operands[0].array = <PyObject *>source
    return execute(&operation, target)


cdef Descriptor copy_as(Descriptor x, int dtype):
    """A row-major copy, made now."""
    cdef Descriptor copy = describe(x._backend, dtype, x.rank, x.lengths)
    provide(copy)
    copy_into(copy, x)
    return copy


cdef int read_element(Descriptor x, aa_element *element) except -1:
    """Bring the one element of `x` to the host."""
    cdef Descriptor source
    if is_pending(x) and x.storage.expression.layout.count == 1 and is_plain_copy(x.storage):
        source = <Descriptor>x.storage.expression.operation.operands[0].array
        if source.code == x.code:
            x._backend.read(source, element)
            if is_pending(x):  # otherwise another thread may have changed the source meanwhile
                return 0
    make_ready(x)
    return x._backend.read(x, element)


def synchronize(*arrays):
    """Return once these arrays are computed; with none, once all deferred and queued work is."""
    cdef Backend backend, waited = None
    for x in arrays:
        if not is_array(<PyObject *>x):
            raise TypeError(f"synchronize takes arrayarm arrays, not {type(x).__name__}")
        make_ready(<Descriptor>x)
    for x in arrays:
        backend = (<Descriptor>x)._backend
        if not backend.is_host and backend is not waited:
            waited = backend
            backend.synchronize()
    if arrays:
        return
    # Work that other threads defer meanwhile is theirs to wait for.
    cdef list pending = []
    cdef Storage storage
    cdef Ring *link = descriptor.all_pending.next
    while link.owner:
        storage = <Storage>(<Expression>link.owner).storage
        if is_held(storage):
            pending.append(storage)
        link = link.next
    for storage in pending:
        if is_held(storage) and storage.expression is not None:
            if storage.expression.layout._backend.is_usable:
                compute(storage)
    for backend in backends:
        backend.synchronize()


def start(x):
    """Queue the work that a value waits for. A mere copy, as of an element, needs none."""
    if is_array(<PyObject *>x) and is_pending(<Descriptor>x):
        if not is_plain_copy((<Descriptor>x).storage):
            compute((<Descriptor>x).storage)


backends = []
"""Those of the devices that have been opened."""


def pending_steps(Descriptor x):
    """At least as many steps as the expression that `x` waits for has; 0 if it is computed."""
    return x.storage.expression.steps if is_pending(x) else 0


def count_readers(Descriptor x):
    return 0 if x.storage is None else x.storage.reader_count


def prepare_write(Descriptor x not None):
    """Ready an array to be changed by a backend's Python."""
    begin_write(x)
