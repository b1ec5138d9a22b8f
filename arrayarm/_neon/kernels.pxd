from cpython.pystate cimport PyThreadState
from libc.stdint cimport int32_t, int64_t, intptr_t, uintptr_t

from .._core.descriptor cimport Backend
from .._core.native cimport aa_instruction, aa_program


cdef extern from "api/entry_points.h" nogil:
    enum:
        AA_SUM, AA_MEAN, AA_NORM_1, AA_NORM_2, AA_VARIANCE, AA_DEVIATION, AA_NORM_P
        AA_FLOAT_PRODUCT, AA_INTEGER_SUM, AA_INTEGER_PRODUCT, AA_COUNT
        AA_EXTREME, AA_EXTREME_POSITION
        AA_MATMUL_MAX_AXES, AA_MATMUL_DONE, AA_MATMUL_PAUSED, AA_MATMUL_NO_MEMORY
        AA_GATHER_LOOPS, AA_GATHER_PICKERS, AA_STACK_OPERANDS, AA_STACK_LENGTHS, AA_STACK_STEPS

    struct aa_reduction:
        int32_t method, element_dtype, total_dtype, result_dtype, smallest, by_magnitude
        double parameter

    struct aa_matmul_plan:
        int dtype, a_dtype, b_dtype, axes
        int64_t m, n, k, a_row, a_col, b_row, b_col
        int64_t extent[AA_MATMUL_MAX_AXES]
        int64_t a_step[AA_MATMUL_MAX_AXES]
        int64_t b_step[AA_MATMUL_MAX_AXES]

    struct aa_matmul_job

    struct aa_factors:
        aa_matmul_plan plan
        uintptr_t a, b
        int input

    struct aa_line:
        char *data
        int64_t length, stride

    struct aa_picker:
        const char *indices
        int dtype
        int64_t length, stride

    struct aa_gather_loop:
        int64_t length, source, target
        int64_t indices[AA_GATHER_PICKERS]

    struct aa_gather_plan:
        const char *source
        char *target
        size_t size
        int loop_count, picker_count
        aa_gather_loop loops[AA_GATHER_LOOPS]
        aa_picker pickers[AA_GATHER_PICKERS]

    struct aa_stack:
        void *loop
        void *data
        int operand_count, max_workers
        bint can_refuse
        double cost
        int64_t groups, piece
        char *operands[AA_STACK_OPERANDS]
        int64_t group_steps[AA_STACK_OPERANDS]
        intptr_t lengths[AA_STACK_LENGTHS]
        intptr_t steps[AA_STACK_STEPS]

    struct aa_entry_points:
        void *allocate(size_t) nogil
        void (*release)(void *, size_t) noexcept nogil
        bint has_kernel(int, int) nogil
        void use_loop(int, int, void *, void *) nogil
        bint apply(aa_instruction, int64_t, char **, const int64_t *) nogil
        int evaluate(const aa_program *, char **, char *, bint) nogil
        int evaluate_product(const aa_program *, char **, char *, bint, const aa_factors *) nogil
        void dot(int, int64_t, const char *, int64_t, const char *, int64_t, char *) nogil
        int reduce(const aa_program *, const aa_reduction *, char **, char *) nogil
        int normalize(const aa_program *, const aa_reduction *, char **, double, char *) nogil
        int matmul(const aa_matmul_plan *, uintptr_t, uintptr_t, uintptr_t) nogil
        aa_matmul_job *matmul_begin(const aa_matmul_plan *, uintptr_t, uintptr_t, uintptr_t) nogil
        int matmul_resume(aa_matmul_job *, double) nogil
        void matmul_end(aa_matmul_job *) nogil
        const char *matmul_path(const aa_matmul_plan *, uintptr_t, uintptr_t) nogil
        const char *matmul_instruction(const aa_matmul_plan *, uintptr_t, uintptr_t) nogil
        bint scan(int, bint, const char *, char *, int64_t, int64_t, int64_t) nogil
        bint take(aa_line, const int64_t *, int64_t, size_t, char *) nogil
        bint put(aa_line, const int64_t *, int64_t, size_t, const char *, bint) nogil
        void compress(aa_line, const char *, int64_t, size_t, char *) nogil
        void expand(aa_line, const char *, int64_t, size_t, const char *, bint) nogil
        int64_t count_true(const char *, int64_t) nogil
        void list_true(const char *, int64_t, int64_t, int64_t *) nogil
        bint gather(const aa_gather_plan *) nogil
        void iota(int64_t, int64_t *) nogil
        void repeat_positions(const int64_t *, int64_t, int64_t, int64_t *) nogil
        void unravel(int64_t *, int64_t, int64_t, int64_t *) nogil
        int sort(int, void *, const char *, char *, int64_t, int64_t) nogil
        void argsort(int, void *, const char *, int64_t *, int64_t, int64_t, bint) nogil
        void search(int, aa_line, const char *, int64_t, bint, int64_t *) nogil
        void count_bins(int, const char *, int64_t, const char *, int64_t, int64_t *) nogil
        bint weigh_bins(
            int, const char *, const double *, int64_t, const char *, int64_t, double *
        ) nogil
        bint run_stack(const aa_stack *) nogil
        void twiddle(double *, int64_t, int64_t, const double *, int, const double *) nogil


cdef extern from "Python.h":
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *state)

cdef enum:
    # For fewer elements, handing Python's lock to another thread costs more than the work.
    UNLOCKED_FROM = 4096


cdef class Kernels(Backend):
    cdef aa_entry_points *library
    cdef str isa
    cdef public int64_t direct_below, sliced_from
    cdef public double slice_seconds

    cdef int load(self) except -1
    cdef int record(self, str kind, str name, double start, str detail) except -1


cdef double start_clock() except -1


cdef inline PyThreadState *unlock(int64_t elements) noexcept:
    return PyEval_SaveThread() if elements >= UNLOCKED_FROM else NULL


cdef inline void relock(PyThreadState *state) noexcept:
    if state:
        PyEval_RestoreThread(state)
