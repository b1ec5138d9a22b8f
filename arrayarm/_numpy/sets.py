"""Distinct values, and operations on sets of them."""

import math
from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation, searching, sets
from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import kind_of
from .operands import operand, operands, promoted
from .registry import POOLED_FROM, everywhere, off_cpu, require
from .sorting import lexsort, order_of, sort


@everywhere(np.unique)
def unique(
    ar: Any,
    return_index: Any = False,
    return_inverse: Any = False,
    return_counts: Any = False,
    axis: int | None = None,
    *,
    equal_nan: Any = True,
    sorted: Any = True,
) -> Any:
    x = operand(ar)
    is_flat = axis is None or (arguments.as_axis(axis, x.ndim) == 0 and x.ndim == 1)
    items = x.ravel() if is_flat else manipulation.moveaxis(x, axis or 0, 0)
    rows = items.reshape(len(items), math.prod(items.shape[1:]))
    require(rows.shape[1], "the items are empty")
    if is_flat and not (return_index or return_inverse):
        rows = sort(items)[:, None]
    else:
        order = order_of(items) if is_flat else lexsort(rows.T[::-1])
        rows = rows[order]
    differs = (rows[1:] != rows[:-1]).any(1)
    if is_flat and equal_nan and kind_of(x.dtype) in "fc":
        differs &= rows[:-1, 0] == rows[:-1, 0]
    is_first = creation.ones(len(rows), dtype=dtypes.bool_, device=x.device)
    is_first[1:] = differs
    [starts] = searching.nonzero(is_first)
    values = rows[starts].reshape(len(starts), *items.shape[1:])
    results = [values if is_flat else manipulation.moveaxis(values, 0, axis or 0)]
    if return_index:
        results.append(order[starts])
    if return_inverse:
        inverse = creation.empty_like(order)
        inverse[order] = is_first.cumsum() - 1
        results.append(inverse.reshape(x.shape) if axis is None else inverse)
    if return_counts:
        results.append(manipulation.concat([starts[1:], operand([len(rows)], x.device)]) - starts)
    return results[0] if len(results) == 1 else tuple(results)


for _name in ("unique_all", "unique_counts", "unique_inverse", "unique_values"):
    off_cpu(getattr(np, _name))(getattr(sets, _name))


@everywhere(np.isin, cpu_from=POOLED_FROM)
def isin(
    element: Any,
    test_elements: Any,
    assume_unique: Any = False,
    invert: Any = False,
    *,
    kind: Any = None,
) -> Array:
    require(kind in (None, "sort", "table"), f"kind={kind!r}")
    return sets.isin(*operands(element, test_elements), invert=bool(invert))


@off_cpu(np.union1d)
def union1d(ar1: Any, ar2: Any) -> Any:
    return unique(manipulation.concat(operands(ar1, ar2), axis=None))


@off_cpu(np.intersect1d)
def intersect1d(ar1: Any, ar2: Any, assume_unique: Any = False, return_indices: Any = False) -> Any:
    (first, in_first), (second, in_second) = (unique(x, True) for x in promoted(ar1, ar2))
    is_shared = sets.isin(first, second)
    if not return_indices:
        return first[is_shared]
    return first[is_shared], in_first[is_shared], in_second[sets.isin(second, first)]


@off_cpu(np.setdiff1d)
def setdiff1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Array:
    first, second = operands(ar1, ar2)
    first = first.ravel() if assume_unique else unique(first)
    return first[sets.isin(first, second, invert=True)]


@off_cpu(np.setxor1d)
def setxor1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Array:
    first, second = promoted(ar1, ar2)
    return sort(manipulation.concat([setdiff1d(first, second), setdiff1d(second, first)]))
