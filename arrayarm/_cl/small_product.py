"""The kernel for small products with a vector, whose lengths in a loop may never repeat."""

from .._core.dtypes import DType
from . import codegen, watchdog
from .interpreter import Formula
from .recipes import VARYING, Recipe
from .runtime import Runtime
from .sources import load

GROUP = 256


def prepare(rt: Runtime, dtype: DType) -> Formula:
    """Its cost is that of one term."""
    group = min(GROUP, rt.info.max_group)
    source = codegen.library([dtype], rt.info.fp64) + load(GROUP=group)
    source += "\n" + codegen.for_dtype(dtype, "small_product")
    kernel = rt.kernel("small_product", source, "BPPP")
    group = kernel.fit_group(group)
    cost = watchdog.cost(8 + 2 * watchdog.effort(dtype), watchdog.LINE_BYTES + dtype.itemsize)
    launch = kernel.launch(group, group, cost, [VARYING, 0, 1, 2], "matmul", "small")
    return Formula(Recipe(rt.commands, [launch]), cost, group)
