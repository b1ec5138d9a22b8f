"""`x[mask]` and `x[mask] = values`. The host waits for a mask's count once, until it changes."""

import math

from .._core.view import View
from . import elementwise, indexing
from .runtime import Runtime


def select(rt: Runtime, x: View, mask: View) -> View | None:
    """For a mask of the leading axes of `x`. None where those do not merge into one."""
    if (rows := _as_rows(x, mask)) is None:
        return None
    positions = _positions(rt, mask)
    if rows.ndim > 1:
        return indexing.gather(rt, rows, [positions], in_range=True)
    result = rt.empty(positions.shape, x.dtype)
    indexing.move_true(rt, rows, positions, result, is_assignment=False)
    return result


def assign(rt: Runtime, x: View, mask: View, values: View) -> bool:
    """As `select`, for a row of values at each true place. False leaves it to the general way."""
    rows = _as_rows(x, mask)
    if rows is None or values.shape[1:] != rows.shape[1:]:
        return False
    if mask.buffer is x.buffer:  # the positions would be kept past this very write
        return False
    positions = _positions(rt, mask)
    if values.shape[0] != positions.size:
        return False
    if rows.ndim > 1 or values.buffer is rows.buffer:
        indexing.scatter(rt, rows, [positions], values, unique=True)
    else:
        indexing.move_true(rt, rows, positions, values, is_assignment=True)
    return True


def _as_rows(x: View, mask: View) -> View | None:
    if x.shape[: mask.ndim] != mask.shape:
        return None
    return x.reshape((math.prod(mask.shape), *x.shape[mask.ndim :]))


def _positions(rt: Runtime, mask: View) -> View:
    def find() -> View:
        flat = mask.reshape((mask.size,)) or elementwise.copy(rt, mask).reshape((mask.size,))
        assert flat
        return indexing.nonzero(rt, flat)

    return mask.derived(find)
