"""Matrix products. Each layout is planned once, so that a call costs little but its launches."""

from functools import lru_cache
from itertools import zip_longest
from typing import TypeAlias

from ..._core.dtypes import DType
from ..._core.protocol import Shape
from ..._core.view import View
from ..launcher import forget_recipes
from ..recipes import Recipe
from ..runtime import Runtime
from .choose import make_plan
from .plan import Plan
from .problem import alignment, describe

# Blocked factorisations use a few plans for each block of a matrix.
PLANS_KEPT = 2048

# All of a view that a plan depends on: its dtype, shape, strides and offset modulo `alignment`.
_Layout: TypeAlias = tuple[DType, Shape, Shape, int]


def plan(rt: Runtime, a: View, b: View, out: View, alpha: float = 1, beta: float = 0) -> Recipe:
    """For `gemm`, where `out` is not empty."""
    layouts = ((x.dtype, x.shape, x.strides, x.offset % alignment(x.dtype)) for x in (a, b, out))
    return _plan(rt, *layouts, alpha, beta).recipe


def matmul(rt: Runtime, a: View, b: View) -> View:
    """The products of two stacks of matrices, which broadcast."""
    pairs = zip_longest(reversed(a.shape[:-2]), reversed(b.shape[:-2]), fillvalue=1)
    stack = [right if left == 1 else left for left, right in pairs]
    out = rt.empty((*reversed(stack), a.shape[-2], b.shape[-1]), a.dtype)
    gemm(rt, a, b, out)
    return out


def gemm(rt: Runtime, a: View, b: View, out: View, alpha: float = 1, beta: float = 0) -> None:
    """out = alpha * a @ b + beta * out, where the stacks of `a` and `b` broadcast to that of `out`.

    `out` may share a buffer with them, but no element. With `beta` 0 it is not read.
    """
    if out.size:
        plan(rt, a, b, out, alpha, beta).run((a, b, out))


def forget_plans() -> None:
    """Choose every strategy afresh, as is due once the device has been tuned."""
    _plan.cache_clear()
    forget_recipes()


@lru_cache(maxsize=PLANS_KEPT)
def _plan(rt: Runtime, a: _Layout, b: _Layout, out: _Layout, alpha: float, beta: float) -> Plan:
    left, right, result = (View(None, *layout) for layout in (a, b, out))
    return make_plan(rt, describe(left, right, result, alpha, beta))
