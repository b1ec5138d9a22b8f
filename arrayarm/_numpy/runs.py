"""Combining the values that share a key, in passes that each cover the whole array."""

from collections.abc import Callable
from typing import TypeAlias

from .._api import creation, elementwise, primitives, searching, sorting
from .._core.array import Array
from .._core.dtypes import kind_of
from .operands import pointing

Combine: TypeAlias = Callable[[Array, Array], Array]


def fold_runs(combine: Combine, keys: Array, values: Array, longest: int) -> Array:
    """Leave the total of each run of equal keys in its first element, along the first axis.

    Differences of one running sum would be cheaper, but would let a large or NaN value spoil
    every later run.
    """
    step = 1
    while step < longest:
        is_same_run = pointing(keys[:-step] == keys[step:], 0, values.ndim)
        earlier = values[:-step]
        earlier[...] = searching.where(is_same_run, combine(earlier, values[step:]), earlier)
        step *= 2
    return values


def total_by_bin(bins: Array, weights: Array | None, length: int) -> Array:
    """For each of `range(length)`, how many of `bins` hold it, or the sum of their weights."""
    is_plain = bins.size and length and (weights is None or kind_of(weights.dtype) == "f")
    if is_plain and (totals := primitives.total_bins(bins, length, weights)) is not None:
        return totals
    order = None if weights is None else sorting.argsort(bins)
    keys = sorting.sort(bins) if order is None else bins[order]
    starts = searching.searchsorted(keys, creation.iota(length + 1, bins.device))
    counts = starts[1:] - starts[:-1]
    if weights is None:
        return counts
    if not bins.size or not length:
        return counts.astype(weights.dtype)
    sums = fold_runs(elementwise.add, keys, weights[order], int(counts.max()))
    return searching.where(counts > 0, sums[elementwise.minimum(starts[:-1], bins.size - 1)], False)
