"""Counts and weighted totals of a few bins, without a sort."""

from .._core.dtypes import int64
from .._core.view import View
from . import elementwise, reduce, watchdog
from .loops import ceil_divide
from .runtime import Runtime
from .sources import c_type, load

# Every work-item of a group looks at every element, so groups are small.
GPU_GROUP, CPU_GROUP = 32, 1
TOTALS_BYTES = 12 << 10
# A span is longer than the bins that it clears and stores, and spans are at most this many.
MIN_SPAN, MAX_SPANS = 512, 4096
_ELEMENT_COST = watchdog.cost(10, 1)


def total_bins(rt: Runtime, bins: View, length: int, weights: View | None) -> View | None:
    """For a vector of int64 that is not empty. None where the totals would not fit local memory."""
    dtype = int64 if weights is None else weights.dtype
    most = TOTALS_BYTES // dtype.itemsize
    span = max(MIN_SPAN, length, ceil_divide(bins.size, MAX_SPANS))
    if length > most or span > watchdog.longest_loop(rt.job_seconds, _ELEMENT_COST):
        return None
    group = GPU_GROUP if rt.info.is_gpu else CPU_GROUP
    source = load("bins", T=c_type(dtype), GROUP=group, MAX_BINS=most)
    kernel = rt.kernel("total_bins", source, "PqPqiqqiP")
    group = kernel.fit_group(group)
    bins = elementwise.contiguous(rt, bins)
    terms = bins if weights is None else elementwise.contiguous(rt, weights)
    partials = rt.empty((ceil_divide(bins.size, span), length), dtype)
    vectors = (bins.buffer, bins.offset, terms.buffer, terms.offset, weights is not None)
    arguments = (*vectors, bins.size, span, length, partials.buffer)
    kernel((partials.shape[0] * group,), (group,), *arguments, cost=span * _ELEMENT_COST)
    return reduce.reduce(rt, "sum", partials, (0,), dtype, 0)
