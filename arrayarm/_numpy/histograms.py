"""Counting values into bins."""

import math
import operator
from typing import Any

import numpy as np

from .._api import creation, elementwise, manipulation, primitives, searching
from .._api.devices import CPU
from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import kind_of
from .operands import cast, device_of, floating, on_host, operand, ordered, parameter, pointing
from .registry import POOLED_FROM, everywhere, off_cpu, require
from .runs import total_by_bin
from .shapes import atleast_2d


@everywhere(np.bincount, cpu_from=POOLED_FROM)
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Array:
    values = operand(x, device_of(x, weights))
    if values.dtype.kind not in "biu" and (values.size or hasattr(x, "dtype")):
        raise TypeError(f"bincount needs integers, not {values.dtype}")
    if values.ndim != 1:
        raise ValueError(f"bincount needs a vector, not an array of shape {values.shape}")
    if operator.index(minlength) < 0:
        raise ValueError(f"minlength cannot be negative, but is {minlength}")
    values = cast(values, dtypes.int64)
    if values.size and int(values.min()) < 0:
        raise ValueError("bincount needs values that are not negative and fit in int64")
    if weights is not None:
        weights = _weights_for(values, weights)
        if weights.dtype.kind == "c":
            raise TypeError(f"bincount needs real weights, not {weights.dtype}")
        weights = cast(weights, values.device._float)
    length = max(int(values.max()) + 1 if values.size else 0, operator.index(minlength))
    if values.size and values.device is CPU:
        return primitives.count_bins(values, length, None, weights)
    return total_by_bin(values, weights, length)


def _weights_for(values: Array, weights: Any) -> Array:
    x = operand(weights, values.device)
    if x.shape != values.shape:
        raise ValueError(f"the weights have shape {x.shape}, but the values {values.shape}")
    return x


@everywhere(np.digitize)
def digitize(x: Any, bins: Any, right: Any = False) -> Array:
    values = operand(x, device_of(x, bins))
    edges = parameter(bins, values.device)
    require(values.dtype.kind != "c" and edges.ndim == 1, "complex values, or such bins")
    side: Any = "left" if right else "right"
    if not (edges[1:] < edges[:-1]).any():
        return searching.searchsorted(edges, values, side=side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("bins must be in ascending or descending order")
    return edges.size - searching.searchsorted(edges[::-1], values, side=side)


def _edges(values: Array, bins: Any, limits: Any, choose: Any = np.histogram_bin_edges) -> Array:
    require(not isinstance(bins, str), "a rule for the bins")
    require(ordered(values).dtype.kind != "b", "booleans")
    if np.ndim(on_host(bins) if isinstance(bins, list | tuple) else bins):
        edges = parameter(bins, values.device)
        if edges.ndim != 1 or (edges[1:] < edges[:-1]).any():
            raise ValueError("the edges of bins must be a vector in ascending order")
        return edges
    # The two ends are all that NumPy needs to choose the very edges that it would.
    ends = [values.min().item(), values.max().item()] if values.size and limits is None else []
    dtype = dtypes.float32 if dtypes.is_bfloat16(values.dtype) else values.dtype
    host = choose(np.array(ends, dtype), on_host(bins), _as_numpy(limits))
    return parameter(host, values.device)


def _as_numpy(value: Any) -> Any:
    """As `on_host`, but with the dtype, which has a say in that of the edges."""
    if isinstance(value, list | tuple):
        return list(map(_as_numpy, value))
    return np.array(value.tolist(), value.dtype)[()] if type(value) is Array else value


def _bins_of(values: Array, edges: Array) -> Array:
    """The bin of each value, which is negative or past the last for a value outside them."""
    return searching.searchsorted(edges, values, side="right") - 1 - (values == edges[-1])


def _count_on_cpu(values: Array, edges: Array, weights: Array | None) -> Array:
    """The kernel compares floats, which tell integers apart up to 2**53."""
    require(edges.dtype.kind != "c", "complex edges")
    is_single = values.dtype == edges.dtype == dtypes.float32
    bounds = cast(edges, dtypes.float32 if is_single else dtypes.float64)
    limit = math.inf if kind_of(values.dtype) == "f" else 2.0**53 - 1
    require(abs(bounds).max() <= limit, "an edge is NaN or too large")
    if weights is None:
        return primitives.count_bins(values, edges.size - 1, bounds, None)
    require(kind_of(weights.dtype) == "f" and values.size, "no float weights")
    totals = primitives.count_bins(values, edges.size - 1, bounds, cast(weights, dtypes.float64))
    return cast(totals, weights.dtype)


@off_cpu(np.histogram_bin_edges)
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Array:
    return _edges(operand(a, device_of(a, bins)), bins, range)


@everywhere(np.histogram)
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Array, Array]:
    values = operand(a, device_of(a, bins, weights))
    weights = None if weights is None else _weights_for(values, weights)
    edges = _edges(values, bins, range)
    require(edges.size > 1, "there are no bins")
    if values.device is CPU:
        counts = _count_on_cpu(values, edges, weights)
    else:
        terms = None if weights is None else weights.ravel()
        counts = total_by_bin(_bins_of(values.ravel(), edges), terms, edges.size - 1)
    if density:
        counts = counts / floating(edges[1:] - edges[:-1], float) / counts.sum()
    return counts, edges


def _edges_of_axis(ends: Any, bins: Any, limits: Any) -> Any:
    return np.histogramdd(ends, [bins], [limits])[1][0]


@everywhere(np.histogramdd, cpu_from=POOLED_FROM)
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Array, list[Array]]:
    points = operand(sample, device_of(sample, bins, weights))
    require(points.ndim in (1, 2), "the sample is no matrix")
    is_by_row = points.ndim == 2 and hasattr(sample, "shape")
    columns = manipulation.unstack(points.T if is_by_row else atleast_2d(points))
    choices = list(bins) if np.iterable(bins) else [bins] * len(columns)
    limits = [None] * len(columns) if range is None else list(range)
    if not len(choices) == len(limits) == len(columns):
        raise ValueError(f"bins and range need an entry for each of {len(columns)} dimensions")
    edges = [_edges(*each, _edges_of_axis) for each in zip(columns, choices, limits, strict=True)]
    shape = tuple([each.size - 1 for each in edges])
    flat = creation.zeros(columns[0].size, dtype=dtypes.int64, device=points.device)
    for column, axis_edges, length in zip(columns, edges, shape, strict=True):
        places = _bins_of(column, axis_edges)
        flat = searching.where((places >= 0) & (places < length), flat * length + places, -1)
        flat = elementwise.maximum(flat, -1)
    if weights is not None:
        weights = floating(_weights_for(flat, weights), float)
    counts = floating(total_by_bin(flat, weights, math.prod(shape))).reshape(shape)
    if density:
        counts = counts / counts.sum()
        for axis, axis_edges in enumerate(edges):
            counts = counts / pointing(axis_edges[1:] - axis_edges[:-1], axis, len(shape))
    return counts, edges


@everywhere(np.histogram2d, cpu_from=POOLED_FROM)
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Array, Array, Array]:
    if np.iterable(bins) and operator.length_hint(bins) > 2:
        bins = [bins, bins]
    device = device_of(x, y, bins, weights)
    sample = [operand(x, device), operand(y, device)]
    counts, (x_edges, y_edges) = histogramdd(sample, bins, range, density, weights)
    return counts, x_edges, y_edges
