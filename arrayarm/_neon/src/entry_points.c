#include "api/entry_points.h"

#include "api/runtime.h"
#include "evaluate/machine.h"
#include "evaluate/steps.h"
#include "order/order.h"
#include "select.h"

static void dot(int dtype, int64_t count, const char *a, int64_t a_stride, const char *b,
                int64_t b_stride, char *result) {
    AA_SELECT(aa_tile_kernels)->dot(dtype, count, a, a_stride, b, b_stride, result);
}

uintptr_t aa_entry_points(void) {
    static const struct aa_entry_points table = {
        .allocate = aa_block_allocate,
        .release = aa_block_free,
        .has_kernel = aa_has_kernel,
        .use_loop = aa_use_loop,
        .apply = aa_apply,
        .evaluate = aa_evaluate,
        .evaluate_product = aa_evaluate_product,
        .dot = dot,
        .reduce = aa_reduce,
        .normalize = aa_normalize,
        .matmul = aa_matmul,
        .matmul_begin = aa_matmul_begin,
        .matmul_resume = aa_matmul_resume,
        .matmul_end = aa_matmul_end,
        .matmul_path = aa_matmul_path,
        .matmul_instruction = aa_matmul_instruction,
        .scan = aa_scan,
        .take = aa_take,
        .put = aa_put,
        .compress = aa_compress,
        .expand = aa_expand,
        .count_true = aa_count_mask,
        .list_true = aa_list_true,
        .gather = aa_gather,
        .iota = aa_iota,
        .repeat_positions = aa_repeat_positions,
        .unravel = aa_unravel,
        .sort = aa_sort,
        .argsort = aa_argsort,
        .search = aa_search,
        .count_bins = aa_count_bins,
        .weigh_bins = aa_weigh_bins,
        .run_stack = aa_run_stack,
        .twiddle = aa_twiddle,
    };
    return (uintptr_t)&table;
}
