"""What one element of a program costs on a slow board, in the terms of watchdog.py."""

from collections.abc import Iterable, Sequence

from .._core.dtypes import DType
from .._core.operations import ALL_OPS
from .._core.protocol import Step
from . import watchdog

# Instructions: to find an operand along one loop, and for each unit of an operation's own `cost`.
AXIS_INSTRUCTIONS = 4
UNIT_INSTRUCTIONS = 4
# To decode a step and find its operands, in the general kernel.
INTERPRETED_INSTRUCTIONS = 40
# Those of the operations that iterate, in single precision, for the slowest arguments.
_ITERATING = {
    **dict.fromkeys(("betainc", "betaincc", "chdtr", "chdtrc", "fdtrc", "stdtr"), 10_000),
    **dict.fromkeys(("ndtri", "i0", "gammaln"), 1500),
    **dict.fromkeys(("remainder", "floor_divide"), 300),
}


def element_cost(
    steps: Sequence[Step],
    operands: Iterable[tuple[DType, int]],
    loop_count: int,
    is_interpreted: bool = False,
) -> float:
    """`operands` are the dtype of each array, and its stride from one element to the next."""
    moved = [watchdog.bytes_touched(stride, dtype.itemsize) for dtype, stride in operands]
    locating = AXIS_INSTRUCTIONS * loop_count * (len(moved) + 1)
    computing = sum(
        _instructions(step.op) * watchdog.effort(steps[step.args[-1]].dtype)
        for step in steps
        if step.op in ALL_OPS
    )
    stepping = len(steps) * (INTERPRETED_INSTRUCTIONS if is_interpreted else 1)
    return watchdog.cost(locating + computing + stepping, sum(moved))


def _instructions(name: str) -> int:
    return _ITERATING.get(name, UNIT_INSTRUCTIONS * ALL_OPS[name].cost)
