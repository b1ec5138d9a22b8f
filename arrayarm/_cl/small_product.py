"""The kernel for small products with a vector, whose lengths in a loop may never repeat."""

from . import codegen, watchdog
from .interpreter import Formula
from .matmul.elements import rounding, widened
from .matmul.problem import Types
from .recipes import VARYING, Recipe
from .runtime import Runtime
from .sources import c_type, load

GROUP = 256


def prepare(rt: Runtime, types: Types) -> Formula:
    """`types` are of the matrix, the vector and the result. The cost is that of one term."""
    group, dtype = min(GROUP, rt.info.max_group), types.sums
    source = codegen.library([dtype, *types], rt.info.fp64) + load(
        GROUP=group,
        MATRIX=c_type(types.a),
        VECTOR=c_type(types.b),
        TARGET=c_type(types.c),
        WIDENED_MATRIX=widened(types.a, dtype),
        WIDENED_VECTOR=widened(types.b, dtype),
        ROUND=rounding(types.c),
    )
    source += "\n" + codegen.for_dtype(dtype, "small_product")
    kernel = rt.kernel("small_product", source, "BPPP")
    group = kernel.fit_group(group)
    cost = watchdog.cost(8 + 2 * watchdog.effort(dtype), watchdog.LINE_BYTES + dtype.itemsize)
    launch = kernel.launch(group, group, cost, [VARYING, 0, 1, 2], "matmul", "small")
    return Formula(Recipe(rt.commands, [launch]), cost, group)
