"""Recipes: launches worked out in Python for one layout, and replayed here on any buffers."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .._core.descriptor cimport Descriptor, Storage, new_storage
from .._core.fusion cimport is_profiling
from .._core.host cimport code_of, to_element
from .._core.native cimport AA_MAX_CONSTANTS, AA_OPERANDS, Program, aa_element
from .._core.program cimport is_stale
from .._core.view cimport View
from .queue cimport MAX_ARGUMENTS, Call, Kernel, Queue, handle_of

cdef enum:
    MAX_PATCHES = AA_MAX_CONSTANTS + AA_OPERANDS
    MAX_ARGUMENT_BYTES = 4096
    IN_TEMPLATE = -1
    FROM_CALLER = -2

VARYING = FROM_CALLER
"""Stands for an argument that compiled code makes for each call, along with the launch's size."""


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


@cython.final
cdef class Launch:
    """Each argument is a slot's number, for its buffer, or pieces to join and pass by value."""

    cdef Kernel kernel
    cdef Call call
    cdef bytes template
    cdef int slots[MAX_ARGUMENTS]
    cdef int patch_count
    cdef Patch patches[MAX_PATCHES]
    cdef readonly str label, detail

    def __init__(self, Kernel kernel not None, items, group, cost, arguments, label, detail):
        cdef bytearray template = bytearray()
        cdef int i
        self.kernel, self.label, self.detail = kernel, label, detail
        self.call.kernel, self.call.items, self.call.group = &kernel.state, items, group
        self.call.cost = cost
        if len(arguments) != len(kernel.signature):
            raise TypeError(f"{kernel.name} takes {len(kernel.signature)} arguments")
        self.call.count = len(arguments)
        for i, argument in enumerate(arguments):
            self.slots[i], self.call.sizes[i] = IN_TEMPLATE, sizeof(void *)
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
            elif self.slots[i] == FROM_CALLER:
                call.values[i], call.sizes[i] = operands.varying, operands.varying_bytes
                call.items = (operands.items + call.group - 1) // call.group * call.group
                call.cost = operands.cost
            else:
                call.values[i] = values
                values += call.sizes[i]


cdef int add_operand(Operands *operands, Storage storage, int64_t offset) except -1:
    if operands.count == MAX_SLOTS:
        raise ValueError("a recipe has too many arrays")
    operands.buffers[operands.count], operands.offsets[operands.count] = handle_of(storage), offset
    operands.count += 1
    return 0


cdef int gather_operands(Operands *operands, Program *program, Descriptor target) except -1:
    """The target, and then the inputs."""
    cdef int k
    operands.count, operands.constants = 0, program.code.constants
    add_operand(operands, target.storage, target.offset)
    for k in range(program.code.input_count):
        add_operand(operands, <Storage>program.storages[k], program.offsets[k])
    return 0


@cython.final
cdef class Recipe:
    """Launches, in order. Scratch blocks of the given bytes take the slots after the arrays."""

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
            for launch, time in zip(self.launches, times):
                queue.unreported.append((launch.label, time, launch.detail))
            if not (program and program.keeps_lock):
                queue.report()
        return True
