# Part of program.pyx: which pending work a program takes in, and which is better stored first.


cdef bint has_one_reader(Storage storage) noexcept:
    cdef Ring *link = storage.readers.next
    while link.owner == storage.readers.next.owner and link.owner:
        link = link.next
    return not link.owner


cdef bint reduces_own_rows(Gathering *g, Expression reduction) noexcept:
    """Whether its operand has the program's shape, so that it can be a step."""
    cdef Descriptor operand = <Descriptor>reduction.operation.operands[0].array
    return reduction.runs < MAX_RUNS and same_shape(operand, <Descriptor>g.shape)


cdef bint leads_to_rows(Gathering *g, Expression expression) noexcept:
    """Whether such a reduction still waits beneath it, as beneath `sqrt(var + eps)`."""
    if expression.method is not None:
        return reduces_own_rows(g, expression)
    for k in range(expression.operation.arity):
        if expression.operation.operands[k].array:
            below = (<Descriptor>expression.operation.operands[k].array).storage.expression
            if below is not None and below.has_rows and leads_to_rows(g, below):
                return True
    return False


cdef bint may_reduce_rows(Gathering *g, Expression reduction, const Placement *at) noexcept:
    """Whether each row of the program reads the result for that same row."""
    cdef const aa_program *code = &g.program.code
    cdef Py_ssize_t stride = 1
    cdef int axis
    if g.purpose == TO_REDUCE or not reduces_own_rows(g, reduction):
        return False
    if at.offset or at.strides[code.loop_count - 1]:
        return False
    for axis in range(code.loop_count - 2, -1, -1):
        if code.loops[axis].length > 1 and at.strides[axis] != stride:
            return False
        stride *= code.loops[axis].length
    return True


cdef inline bint is_worth_repeating(Gathering *g, Expression expression) noexcept:
    """Whether to compute each element of a broadcast value many times, and so spare a launch."""
    cdef Descriptor shape = <Descriptor>g.shape
    if shape._backend.is_host:
        return False
    if expression.has_rows and g.purpose != TO_REDUCE and leads_to_rows(g, expression):
        return True
    if shape.count < shape._backend.fusion_threshold:
        return shape.count * expression.cost <= LAUNCH_COST
    return expression.layout.count == 1 and expression.cost <= CHEAP


cdef inline bint ends_statement(Gathering *g, Storage storage) noexcept:
    """Whether this is a value that a loop carries from one statement to others.

    Each new program is a compilation on a device. So a loop is cut at every such value, which gives
    the same programs wherever it is read.
    """
    if not g.cuts_loops:
        return False
    if g.has_recurrence or storage.expression.is_recurrent:
        return is_held(storage) or not has_one_reader(storage)
    return g.forks_above >= RECURRENCE_DEPTH and not has_one_reader(storage)


cdef bint should_inline(
    Gathering *g, Storage storage, int dtype, const Placement *at, bint is_seen, int depth
) noexcept:
    cdef Expression expression = storage.expression
    cdef const aa_program *code = &g.program.code
    cdef int axis
    if expression.method is not None:
        return may_reduce_rows(g, expression, at)
    if dtype != expression.operation.dtype or expression.is_input:  # the first, for complex parts
        return False
    if is_plain_copy(storage):
        return True
    if not g.may_inline:
        return False
    for axis in range(code.loop_count):
        if at.strides[axis] == 0 and code.loops[axis].length > 1:
            if not is_worth_repeating(g, expression):
                return False
    if depth and ends_statement(g, storage):
        g.has_recurrence = expression.is_recurrent = True
        return False
    if g.purpose == TO_MEASURE:
        return True
    cdef bint is_temporary = depth and not is_held(storage) and has_one_reader(storage)
    if expression.runs >= MAX_RUNS and not is_temporary:
        return False
    if g.may_recompute:
        return not is_seen or expression.cost <= CHEAP
    # Within the caches a stored value costs little, so nothing that may be needed again is inlined.
    # A caller's own operand is held whether or not it will be.
    if depth == 0:
        return not is_seen and (g.purpose == TO_STORE or expression.cost <= CHEAP)
    return not is_seen and is_temporary


cdef bint may_read_join(Gathering *g, Storage storage, int dtype) noexcept:
    """Whether this is a join that the program can read part by part."""
    cdef Expression join = storage.expression
    if not join.pieces or dtype != join.operation.dtype or g.purpose == TO_REDUCE:
        return False
    if g.program.product_input >= 0:
        return False
    return g.program.code.loop_count <= PIECE_AXES and (
        join.runs < MAX_RUNS or g.program.product == <PyObject *>storage
    )


cdef inline bint is_private(Gathering *g, Storage storage) noexcept:
    """Whether nothing but this program can lead to it."""
    return not g.shared_above and not is_held(storage) and has_one_reader(storage)


cdef bint may_multiply(Gathering *g, Storage storage, const Placement *at, int depth) noexcept:
    """Whether this is a product that the program can compute as it goes, and nothing else needs."""
    cdef Expression product = storage.expression
    if not product.is_product or g.program.product_input >= 0 or g.program.has_joins:
        return False
    if g.purpose == TO_REDUCE or not is_whole(&g.program.code, at, product.layout):
        return False
    if g.purpose == TO_MEASURE or g.program.product == <PyObject *>storage:
        return True
    return not product.runs and (depth == 0 or is_private(g, storage))


cdef bint may_read(Gathering *g, Descriptor x, const Placement *at, int depth) noexcept:
    if x.storage.expression is None:
        return True
    return may_read_join(g, x.storage, x.code) or may_multiply(g, x.storage, at, depth)
