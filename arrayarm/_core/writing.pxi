# Part of fusion.pyx: a write must not change what pending work will read.


cdef Storage held_result(Expression reader):
    """Its pending result, or if nobody holds that, one that is held and takes it in."""
    cdef Storage storage = <Storage>reader.storage
    while not is_held(storage) and storage.reader_count:
        storage = <Storage>(<Expression>storage.readers.next.owner).storage
    return storage


cdef bint reads(Expression reader, Descriptor written) noexcept:
    cdef int k
    for k in range(reader.operation.arity):
        if reader.operation.operands[k].array:
            x = <Descriptor>reader.operation.operands[k].array
            if x.storage is written.storage and overlaps(x, written):
                return True
    return False


cdef int settle(Storage storage, Descriptor written) except -1:
    """Compute the storage, and pending work that reads `written` (any part, if that is None)."""
    cdef Ring *link
    if storage.expression is not None:
        compute(storage)
    while True:
        link = storage.readers.next
        if written is not None and storage.reader_count <= MAX_SPARED_READERS:
            while link.owner and not reads(<Expression>link.owner, written):
                link = link.next
        if link.owner:
            compute(held_result(<Expression>link.owner))
        elif not wait_for_runs(storage, True):
            storage.version += 1
            storage.derived = None
            return 0


cdef int begin_write(Descriptor x) except -1:
    """Ready an array to be changed. Every write to a user's array starts here."""
    if not x.writable:
        errors.refuse_write()
    return 0 if x.storage is None else settle(x.storage, x)


cdef bint leads_only_to(Expression reader, Storage value) noexcept:
    cdef Storage storage = <Storage>reader.storage
    while storage is not value and not is_held(storage) and has_one_reader(storage):
        storage = <Storage>(<Expression>storage.readers.next.owner).storage
    return storage is value


cdef bint overwrite_operand(Descriptor target, Descriptor value) except -1:
    """Run `x[...] = f(x)` in one pass, under the conditions of `take_over_input`.

    If that succeeds, the caller must at once make `value` wait for a copy of the target.
    """
    cdef Storage storage = target.storage, result = value.storage
    cdef Ring *link = storage.readers.next
    if result.views != 1 or is_pending(target) or not is_only_thread():
        return False
    if is_profiling() and target._backend.is_host:
        return False
    while link.owner:
        if not leads_only_to(<Expression>link.owner, result):
            return False
        link = link.next
    cdef Expression expression = result.expression
    cdef Program program
    start_program(&program, target)
    program.product, program.is_deferred, program.keeps_lock = <PyObject *>result, True, True
    try:
        if gather(&program, &expression.operation, target, target.code, TO_STORE) is not None:
            return False
        if program.has_joins or program.product_input >= 0:
            return False
        for k in range(program.code.input_count):
            if program.storages[k] == <PyObject *>storage:
                x = input_of(&program, k, target)
                if overlaps(x, target) and not same_layout(x, target):
                    return False
        program.in_place = True
        if not run(&program, target):
            return False
    finally:
        release_program(&program)
    storage.version += 1
    return True
