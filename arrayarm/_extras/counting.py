"""NumPy's `bincount`."""

import operator

import numpy as np

from .._api import creation, data_types, elementwise, indexing, searching, sorting, statistical
from .._core import dtypes
from .._core.array import Array
from .common import as_array, default_float, on_cpu
from .host import call_numpy


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, ..., max(x) occurs in a vector of integers.

    With `weights`, the sum of each value's weights instead, in the device's default real dtype.
    The result has at least `minlength` elements.
    """
    x = as_array(x)
    if x.dtype.kind not in "biu":
        raise TypeError(f"bincount needs integers, not {x.dtype}")
    if x.ndim != 1:
        raise ValueError(f"bincount needs a vector, not an array of shape {x.shape}")
    if operator.index(minlength) < 0:
        raise ValueError(f"minlength cannot be negative, but is {minlength}")
    x = data_types.astype(x, dtypes.int64, copy=False)
    if x.size and int(statistical.min(x)) < 0:
        raise ValueError("bincount needs values that are not negative and fit in int64")
    if weights is not None:
        weights = _checked_weights(weights, x)
    if x.size == 0:
        return creation.zeros(
            minlength, dtype=(x if weights is None else weights).dtype, device=x.device
        )
    if on_cpu(x):
        return as_array(call_numpy("bincount", np.bincount, x, weights, minlength))

    order = None if weights is None else sorting.argsort(x)
    values = sorting.sort(x) if order is None else indexing.take(x, order)
    bins = max(int(values[-1]) + 1, minlength)
    starts = searching.searchsorted(values, creation.arange(bins + 1, device=x.device))
    counts = starts[1:] - starts[:-1]
    if weights is None or order is None:
        return counts
    sums = _sum_runs(values, indexing.take(weights, order), int(statistical.max(counts)))
    return searching.where(
        counts > 0, indexing.take(sums, elementwise.minimum(starts[:-1], x.size - 1)), 0.0
    )


def _checked_weights(weights: Array, x: Array) -> Array:
    device = getattr(weights, "device", x.device)
    if str(device) != str(x.device):
        raise ValueError(f"the values are on {x.device} and the weights on {device}; move one")
    weights = creation.asarray(weights, device=x.device)
    if weights.dtype.kind == "c":
        raise TypeError(f"bincount needs real weights, not {weights.dtype}")
    if weights.shape != x.shape:
        raise ValueError(f"the weights have shape {weights.shape}, but the values {x.shape}")
    return data_types.astype(weights, default_float(x), copy=False)


def _sum_runs(keys: Array, sums: Array, longest: int) -> Array:
    """Leave the total of each run of equal keys in its first element.

    Differences of one running sum would be cheaper, but would let a large or NaN weight spoil
    every later bin.
    """
    step = 1
    while step < longest:
        sums[:-step] += searching.where(keys[:-step] == keys[step:], sums[step:], 0.0)
        step *= 2
    return sums
