"""Recipes: launches worked out in Python for one layout, and replayed here on any buffers."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .._core.descriptor cimport Backend, Descriptor, Storage, describe, is_array, new_storage
from .._core.fusion cimport is_profiling, make_ready, provide
from .._core.host cimport code_of, to_element
from .._core.native cimport (
    AA_BOOL,
    AA_INT64,
    AA_MAX_CONSTANTS,
    AA_MAX_DIMENSIONS,
    AA_MAX_STEPS,
    AA_OPERANDS,
    AA_OUTPUT,
    Program,
    aa_element,
    aa_instruction,
    aa_sizes,
)
from .._core.program cimport is_stale
from .._core.view cimport View, program_to_python, wrap
from .queue cimport MAX_ARGUMENTS, Call, Kernel, Queue, handle_of

from .._core import events

cdef enum:
    MAX_SLOTS = 16
    MAX_PATCHES = AA_MAX_CONSTANTS + AA_OPERANDS
    MAX_ARGUMENT_BYTES = 4096
    MAX_RECIPES = 4096
    # So few indices, or so short a mask, are quickest in a single work-group.
    MAX_PICKED = 2048
    # No aligned vector has more elements, so a recipe holds for offsets equal modulo these.
    PACK_PHASES = 16
    PRODUCT_PHASES = 4
    KEY_WORDS = AA_MAX_STEPS + 2 * AA_OPERANDS + (AA_MAX_DIMENSIONS + 1) * (AA_OPERANDS + 2)


@cython.final
cdef class Offset:
    """Stands in an argument for the offset of a slot's array, plus a shift, as an int64."""

    cdef int slot
    cdef int64_t shift

    def __init__(self, int slot, int64_t shift=0):
        self.slot, self.shift = slot, shift


@cython.final
cdef class Constant:
    """Stands in an argument for one of a program's constants, in 16 bytes."""

    cdef int number

    def __init__(self, int number):
        self.number = number


cdef struct Patch:
    int position, source
    bint is_offset
    int64_t shift


# The arrays of one call, by slot, and its constants.
cdef struct Operands:
    int count
    void *buffers[MAX_SLOTS]
    int64_t offsets[MAX_SLOTS]
    const aa_element *constants


@cython.final
cdef class Launch:
    """Each argument is a slot's number, for its buffer, or pieces to join and pass by value."""

    cdef Kernel kernel
    cdef Call call
    cdef bytes template
    cdef int slots[MAX_ARGUMENTS]  # negative for an argument in the template
    cdef int patch_count
    cdef Patch patches[MAX_PATCHES]
    cdef readonly str label, detail

    def __init__(self, Kernel kernel not None, items, group, cost, arguments, label, detail):
        cdef bytearray template = bytearray()
        cdef int i
        self.kernel, self.label, self.detail = kernel, label, detail
        self.call.kernel, self.call.items, self.call.group = kernel.handle, items, group
        self.call.cost = cost
        if len(arguments) != len(kernel.signature):
            raise TypeError(f"{kernel.name} takes {len(kernel.signature)} arguments")
        self.call.count = len(arguments)
        for i, argument in enumerate(arguments):
            self.slots[i], self.call.sizes[i] = -1, sizeof(void *)
            if isinstance(argument, int):
                self.slots[i] = argument
                continue
            start = len(template)
            for piece in argument:
                template += piece if isinstance(piece, bytes) else self.patch(piece, len(template))
            self.call.sizes[i] = len(template) - start
        if len(template) > MAX_ARGUMENT_BYTES:
            raise ValueError(f"the arguments of {kernel.name} are too large")
        self.template = bytes(template)

    cdef bytes patch(self, piece, int position):
        """Note where a piece goes, and return blank room for it."""
        if self.patch_count == MAX_PATCHES:
            raise ValueError("a launch has too many offsets and constants")
        cdef Patch *patch = &self.patches[self.patch_count]
        self.patch_count += 1
        if isinstance(piece, Offset):
            patch[0] = Patch(position, (<Offset>piece).slot, True, (<Offset>piece).shift)
            return bytes(sizeof(int64_t))
        patch[0] = Patch(position, (<Constant?>piece).number, False, 0)
        return bytes(sizeof(aa_element))

    cdef void fill_in(self, const Operands *operands, Call *call, char *values) noexcept:
        cdef const Patch *patch
        cdef int64_t offset
        cdef size_t i
        memcpy(values, <const char *>self.template, len(self.template))
        for i in range(<size_t>self.patch_count):
            patch = &self.patches[i]
            if patch.is_offset:
                offset = operands.offsets[patch.source] + patch.shift
                memcpy(values + patch.position, &offset, sizeof(offset))
            else:
                constant = &operands.constants[patch.source]
                memcpy(values + patch.position, constant, sizeof(aa_element))
        call[0] = self.call
        for i in range(call.count):
            if self.slots[i] >= 0:
                call.values[i] = &operands.buffers[self.slots[i]]
            else:
                call.values[i] = values
                values += call.sizes[i]


cdef inline int add_operand(Operands *operands, Storage storage, int64_t offset) except -1:
    if operands.count == MAX_SLOTS:
        raise ValueError("a recipe has too many arrays")
    operands.buffers[operands.count], operands.offsets[operands.count] = handle_of(storage), offset
    operands.count += 1
    return 0


@cython.final
cdef class Recipe:
    """Launches, in order. Scratch blocks of the given bytes take the slots after the arrays."""

    cdef Queue queue
    cdef tuple scratch
    cdef readonly tuple launches

    def __init__(self, Queue queue not None, launches, scratch=()):
        self.queue, self.scratch = queue, tuple(scratch)
        self.launches = tuple([<Launch?>launch for launch in launches])

    def run(self, views, constants=()):
        cdef aa_element values[AA_MAX_CONSTANTS]
        cdef Operands operands
        cdef int i
        operands.count, operands.constants = 0, values
        for view in views:
            add_operand(&operands, (<View?>view).array.storage, (<View>view).array.offset)
        for i, constant in enumerate(constants[:AA_MAX_CONSTANTS]):
            to_element(<PyObject *>constant, code_of(constant.dtype), &values[i])
        self.replay(&operands, NULL)

    cdef bint replay(self, Operands *operands, const Program *program) except -1:
        """False, with nothing launched, if the program has gone stale."""
        cdef char values[MAX_ARGUMENT_BYTES]
        cdef Call call
        cdef Queue queue = self.queue
        cdef Py_ssize_t done = 0, failed = -1
        cdef size_t resumed = 0
        cdef double seconds = 0
        cdef int status
        cdef list times = [] if is_profiling() else None
        if times is not None:
            queue.prepare_timers()
        cdef list blocks = [new_storage(nbytes) for nbytes in self.scratch]
        for block in blocks:
            queue.allocate(<Storage>block)
            add_operand(operands, <Storage>block, 0)

        while done < len(self.launches):
            # Under one hold of the lock, so that no write of another thread comes between them.
            queue.acquire()
            if program and not done and is_stale(program):
                queue.release()
                return False
            status = 0
            while done < len(self.launches) and not status:
                (<Launch>self.launches[done]).fill_in(operands, &call, values)
                call.done = resumed
                status = queue.enqueue(&call, NULL if times is None else &seconds)
                done += not status
                resumed = call.done if status else 0
                if times is not None and not status:
                    times.append(seconds)
                    seconds = 0
            queue.release()
            if status:
                queue.recover(status, "clEnqueueNDRangeKernel", failed == done, 0)
                failed = done
        if times is not None:
            device = queue.runtime.name
            for launch, time in zip(self.launches, times):
                events.record("kernel", launch.label, device, time, detail=launch.detail)
        return True


cdef size_t epoch = 0


def forget_recipes():
    """Plan everything afresh, as is due once a device has been tuned."""
    global epoch
    epoch += 1


cdef int64_t *add_layout(int64_t *key, Descriptor x) noexcept:
    key[0], key[1] = x.rank << 8 | x.code, x.offset % PRODUCT_PHASES
    memcpy(key + 2, x.lengths, 2 * x.rank * sizeof(int64_t))
    return key + 2 + 2 * x.rank


cdef class Launcher(Backend):
    """The compiled part of the OpenCL backend. Its subclass has a `plan_` method for each miss."""

    cdef Queue queue
    cdef dict recipes
    cdef size_t epoch
    cdef Py_ssize_t generate_from

    def __init__(self, Queue queue not None, Py_ssize_t generate_from):
        self.queue, self.recipes, self.generate_from = queue, {}, generate_from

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

    cdef bytes key_of(self, const Program *program, Descriptor target):
        """All that a recipe may depend on."""
        cdef int64_t key[KEY_WORDS]
        cdef int64_t count = 1
        cdef int i, k, length = 1, inputs = program.code.input_count
        key[0] = (program.code.step_count << 8 | program.code.loop_count) << 8 | target.code
        for i in range(program.code.step_count):
            key[length] = 0
            memcpy(&key[length], &program.code.steps[i], sizeof(aa_instruction))
            length += 1
        for i in range(program.code.loop_count):
            count *= program.code.loops[i].length
            key[length] = program.code.loops[i].length
            key[length + 1] = program.code.loops[i].strides[AA_OUTPUT]
            memcpy(&key[length + 2], program.code.loops[i].strides, inputs * sizeof(int64_t))
            length += 2 + inputs
        if count >= min(self.fusion_threshold, self.generate_from):  # only these load packs
            for k in range(inputs + 1):
                key[length] = (program.offsets[k] if k < inputs else target.offset) % PACK_PHASES
                length += 1
        return PyBytes_FromStringAndSize(<char *>key, length * sizeof(int64_t))

    cdef bint replay(self, Recipe recipe, Program *program, Descriptor target) except -1:
        cdef Operands operands
        cdef int k
        operands.count, operands.constants = 0, program.code.constants
        add_operand(&operands, target.storage, target.offset)
        for k in range(program.code.input_count):
            add_operand(&operands, <Storage>program.storages[k], program.offsets[k])
        return recipe.replay(&operands, program)

    cdef bint evaluate(self, Program *program, Descriptor target) except -1:
        key = self.key_of(program, target)
        recipe = self.recall(key)
        if recipe is None:
            recipe = self.plan_evaluation(program_to_python(program, target), wrap(target))
            self.recipes[key] = recipe
        return self.replay(recipe, program, target)

    cdef bint reduce(self, Program *program, object method, Descriptor target) except -1:
        key = method, self.key_of(program, target)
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
        words[0] = -1  # as no program's key begins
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

    def iota(self, View target not None):
        length = target.array.count
        recipe = self.recall(length)
        if recipe is None:
            recipe = self.recipes[length] = self.plan_iota(length)
        recipe.run((target,))

    cdef object select(self, Descriptor x, object key):
        """A bad index is declined, so that the general way can say what is wrong with it."""
        cdef Operands operands
        cdef aa_element element
        if x.rank != 1 or not is_array(<PyObject *>key):
            return None
        cdef Descriptor picker = <Descriptor>key
        if picker._backend is not self or picker.rank != 1 or not 0 < picker.count <= MAX_PICKED:
            return None
        if picker.code != AA_INT64 and (picker.code != AA_BOOL or picker.count != x.count):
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
        result.count = result.lengths[0] = element.integer
        return None if element.integer < 0 else result
