"""The compiled part of the OpenCL backend: it finds the launches for each call, and queues them."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

from .._core.descriptor cimport Backend, Descriptor, Storage, describe, is_array
from .._core.fusion cimport begin_write, is_profiling, make_ready, provide
from .._core.host cimport dtype_of
from .._core.loops cimport set_strides
from .._core.native cimport (
    AA_BOOL,
    AA_INT64,
    AA_MAX_DIMENSIONS,
    AA_MAX_STEPS,
    AA_OP_POSITION,
    AA_OPERANDS,
    AA_OUTPUT,
    Program,
    aa_element,
    aa_instruction,
    aa_kinds,
    aa_sizes,
)
from .._core.program cimport is_stale, release_program, set_input, start_program
from .._core.view cimport View, program_to_python, view_over, wrap
from .interpreter cimport DONE, UNFIT, Formula, Interpreter, Outcome
from .queue cimport Queue
from .recipes cimport Operands, Recipe, add_operand, gather_operands

cdef enum:
    MAX_RECIPES = 16384
    # So few indices are quickest in a single work-group.
    MAX_PICKED = 2048
    # No aligned vector has more elements, so a recipe holds for offsets equal modulo this.
    PACK_PHASES = 16
    # The same for products, as in matmul/problem.py.
    ALIGNED_ELEMENTS = 4
    ALIGNED_BYTES = 16
    KEY_WORDS = AA_MAX_STEPS + 2 * AA_OPERANDS + (AA_MAX_DIMENSIONS + 1) * (AA_OPERANDS + 2)
    # On fewer elements than this the launch is all the cost, whichever kernel runs.
    SPECIALISED_FROM = 1 << 10
    # A small expression gets a kernel of its own once it has been interpreted for so many steps.
    HOT_STEPS = 1 << 24
    # While that is built, this share of the work passes between looks at whether it is ready.
    LOOKS = 4
    # A product with a vector is not worth planning up to this many multiplications.
    SMALL_PRODUCT_TERMS = 1 << 14
    TERMS_A_LANE = 2


# As in kernels/small_product.cl.
cdef struct SmallProduct:
    int64_t target, matrix, vector
    int64_t target_stride, row_stride, depth_stride, vector_stride
    uint32_t rows, depth, lane_bits


cdef size_t epoch = 0


def forget_recipes():
    """Plan everything afresh, as is due once a device has been tuned."""
    global epoch
    epoch += 1


cdef int64_t *add_layout(int64_t *key, Descriptor x) noexcept:
    cdef int64_t phases = max(<int>ALIGNED_ELEMENTS, ALIGNED_BYTES // <int>aa_sizes[x.code])
    key[0], key[1] = x.rank << 8 | x.code, x.offset % phases
    memcpy(key + 2, x.lengths, 2 * x.rank * sizeof(int64_t))
    return key + 2 + 2 * x.rank


cdef class Launcher(Backend):
    """Its subclass has a `plan_` method for each kind of layout that is new."""

    cdef Queue queue
    cdef Interpreter interpreter
    cdef dict recipes  # or, for an expression that has none yet, the steps interpreted so far
    cdef dict small_products
    cdef size_t epoch
    cdef public Py_ssize_t generate_from

    def __init__(self, Queue queue not None, Interpreter interpreter not None, generate_from):
        self.queue, self.interpreter = queue, interpreter
        self.recipes, self.small_products, self.generate_from = {}, {}, generate_from

    cdef int report(self) except -1:
        return self.queue.report()

    cdef int allocate(self, Storage storage) except -1:
        return self.queue.allocate(storage)

    cdef int read(self, Descriptor x, aa_element *element) except -1:
        cdef size_t size = aa_sizes[x.code]
        if not is_profiling():
            return self.queue.transfer(x.storage, x.offset * size, size, element, False)
        value = self.to_host(wrap(x)).tobytes()
        memcpy(element, <const char *>value, size)
        return 0

    cdef inline object recall(self, key):
        if self.epoch != epoch or len(self.recipes) >= MAX_RECIPES:
            self.recipes, self.epoch = {}, epoch
        return self.recipes.get(key)

    cdef bytes key_of(self, const Program *program, Descriptor target, bint loads_packs):
        """All that a recipe may depend on."""
        cdef int64_t key[KEY_WORDS]
        cdef int i, k, length = 1, inputs = program.code.input_count
        key[0] = (program.code.step_count << 8 | program.code.loop_count) << 8 | target.code
        for i in range(program.code.step_count):
            key[length] = 0
            memcpy(&key[length], &program.code.steps[i], sizeof(aa_instruction))
            length += 1
        for i in range(program.code.loop_count):
            key[length] = program.code.loops[i].length
            key[length + 1] = program.code.loops[i].strides[AA_OUTPUT]
            memcpy(&key[length + 2], program.code.loops[i].strides, inputs * sizeof(int64_t))
            length += 2 + inputs
        if loads_packs:
            for k in range(inputs + 1):
                key[length] = (program.offsets[k] if k < inputs else target.offset) % PACK_PHASES
                length += 1
        return PyBytes_FromStringAndSize(<char *>key, length * sizeof(int64_t))

    cdef bint replay(self, Recipe recipe, Program *program, Descriptor target) except -1:
        cdef Operands operands
        gather_operands(&operands, program, target)
        return recipe.replay(&operands, program)

    cdef bint evaluate(self, Program *program, Descriptor target) except -1:
        cdef Outcome outcome
        cdef int64_t steps
        cdef bint is_large = target.count >= self.generate_from
        if target.count < SPECIALISED_FROM and not is_large and not program.has_rows:
            if (outcome := self.interpreter.evaluate(program, target, False)) != UNFIT:
                return outcome == DONE
            if program.keeps_lock:  # Python may have run
                return False
        key = self.key_of(program, target, True)
        known = self.recall(key)
        if type(known) is Recipe:
            return self.replay(known, program, target)

        steps = (known or 0) + target.count * program.code.step_count
        if is_large or steps >= HOT_STEPS or program.has_rows:
            self.recipes[key] = HOT_STEPS - HOT_STEPS // LOOKS
            recipe = self.specialise(key, program, target, False)
            if program.keeps_lock:  # Python has run
                return False
            if recipe is not None:
                return self.replay(recipe, program, target)
        else:
            self.recipes[key] = steps
        if (outcome := self.interpreter.evaluate(program, target, True)) != UNFIT:
            return outcome == DONE
        recipe = self.specialise(key, program, target, True)
        return not program.keeps_lock and self.replay(recipe, program, target)

    cdef object specialise(self, bytes key, Program *program, Descriptor target, bint must_wait):
        """The recipe for a kernel of the program's own, or None while that is being built."""
        recipe = self.plan_evaluation(program_to_python(program, target), wrap(target), must_wait)
        if recipe is not None:
            self.recipes[key] = recipe
        return recipe

    def iota(self, View target not None):
        cdef Program program
        start_program(&program, target.array)
        program.code.steps[0] = aa_instruction(AA_OP_POSITION, AA_INT64, AA_INT64, [0, 0, 0])
        program.code.step_count = 1
        set_input(&program, 0, target.array)
        set_strides(program.code.loops, 1, AA_OUTPUT, target.array)
        try:
            self.evaluate(&program, target.array)
        finally:
            release_program(&program)

    cdef bint reduce(self, Program *program, object method, Descriptor target) except -1:
        cdef int64_t count = 1
        for i in range(program.code.loop_count):
            count *= program.code.loops[i].length
        cdef bint is_large = count >= min(self.fusion_threshold, self.generate_from)
        key = method, self.key_of(program, target, is_large)
        recipe = self.recall(key)
        if recipe is None:
            source = program_to_python(program, target)
            recipe = self.plan_reduction(method, source)
            if recipe is None:
                self.reduce_in_steps(method, source, wrap(target))
                return not is_stale(program)
            self.recipes[key] = recipe
        return self.replay(recipe, program, target)

    cdef int multiply(self, Descriptor a, Descriptor b, Descriptor target) except -1:
        cdef int64_t words[2 * (2 * AA_MAX_DIMENSIONS + 4) + 1]
        cdef Operands operands
        if a.rank == b.rank == 2 and min(a.lengths[0], b.lengths[1]) == 1:
            if target.count * a.lengths[1] <= SMALL_PRODUCT_TERMS:
                return self.multiply_small(a, b, target)
        words[0] = -1 - target.code  # negative, as no program's key begins
        cdef int64_t *end = add_layout(add_layout(words + 1, a), b)
        key = PyBytes_FromStringAndSize(<char *>words, (end - words) * sizeof(int64_t))
        recipe = self.recall(key)
        if recipe is None:
            recipe = self.recipes[key] = self.plan_product(wrap(a), wrap(b), wrap(target))
        operands.count, operands.constants = 0, NULL
        add_operand(&operands, a.storage, a.offset)
        add_operand(&operands, b.storage, b.offset)
        add_operand(&operands, target.storage, target.offset)
        (<Recipe?>recipe).replay(&operands, NULL)
        return 0

    cdef int multiply_small(self, Descriptor a, Descriptor b, Descriptor target) except -1:
        """The result is a row or a column."""
        cdef SmallProduct call
        cdef Operands operands
        cdef int along = b.lengths[1] > 1  # the axis of the result, and the matrix's too
        matrix, vector = (b, a) if along else (a, b)
        key = (matrix.code << 8 | vector.code) << 8 | target.code
        cdef Formula formula = self.small_products.get(key)
        if formula is None:
            formula = self.small_products[key] = self.plan_small_product(
                dtype_of(matrix.code), dtype_of(vector.code), dtype_of(target.code)
            )
        call.target, call.matrix, call.vector = target.offset, matrix.offset, vector.offset
        call.target_stride, call.row_stride = target.strides[along], matrix.strides[along]
        call.depth_stride, call.vector_stride = matrix.strides[1 - along], vector.strides[along]
        call.rows, call.depth, call.lane_bits = target.count, a.lengths[1], 0
        while 2 << call.lane_bits <= min(formula.group, <int>call.depth // TERMS_A_LANE):
            call.lane_bits += 1
        operands.count = 0
        for x in (matrix, vector, target):
            add_operand(&operands, (<Descriptor>x).storage, 0)
        operands.varying, operands.varying_bytes = &call, sizeof(call)
        operands.items = call.rows << call.lane_bits
        operands.cost = formula.cost * ((call.depth >> call.lane_bits) + call.lane_bits + 1)
        formula.recipe.replay(&operands, NULL)
        return 0

    cdef bint is_mask(self, object key) noexcept:
        if not is_array(<PyObject *>key):
            return False
        cdef Descriptor mask = <Descriptor>key
        return mask._backend is self and mask.code == AA_BOOL and mask.rank and mask.count

    cdef bint assign_selected(self, Descriptor x, object key, Descriptor value) except -1:
        if not self.is_mask(key) or not value.rank or not x.count or not x.writable:
            return False
        mask, values = view_over(<Descriptor>key), view_over(value)
        begin_write(x)
        return self.assign_masked(wrap(x), mask, values)

    cdef object select(self, Descriptor x, object key):
        """A bad index is declined, so that the general way can say what is wrong with it."""
        cdef Operands operands
        cdef aa_element element
        if self.is_mask(key) and x.count:
            selected = self.select_masked(view_over(x), view_over(<Descriptor>key))
            return None if selected is None else (<View?>selected).on(self)
        if x.rank != 1 or not is_array(<PyObject *>key):
            return None
        cdef Descriptor picker = <Descriptor>key
        if picker._backend is not self or aa_kinds[picker.code] not in b"iu":
            return None
        if picker.rank != 1 or not 0 < picker.count <= MAX_PICKED:
            return None
        make_ready(x)
        make_ready(picker)
        layout = x.code, x.count, x.strides[0], picker.code, picker.count, picker.strides[0]
        recipe = self.recall(layout)
        if recipe is None:
            recipe = self.recipes[layout] = self.plan_picking(wrap(x), wrap(picker))
        if recipe is None:
            return None
        cdef Descriptor result = describe(self, x.code, 1, picker.lengths)
        cdef Descriptor count = describe(self, AA_INT64, 0, NULL)
        provide(result)
        provide(count)
        operands.count, operands.constants = 0, NULL
        add_operand(&operands, result.storage, 0)
        add_operand(&operands, count.storage, 0)
        add_operand(&operands, x.storage, x.offset)
        add_operand(&operands, picker.storage, picker.offset)
        (<Recipe?>recipe).replay(&operands, NULL)
        self.read(count, &element)
        return None if element.integer < 0 else result
