"""Set functions. Unique values come sorted; each NaN is distinct, and -0 equals +0."""

from typing import NamedTuple

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import Scalar
from . import dispatch, primitives
from .creation import empty, full, ones
from .elementwise import imag, minimum, real
from .interchange import as_array, as_arrays
from .manipulation import concat, flatten, reshape
from .searching import (
    comparable,
    fit_integers,
    have_no_common_integer,
    nonzero,
    searchsorted,
    where,
)
from .sorting import argsort, sort
from .statistical import cumulative_sum


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _order(vector: Array) -> Array:
    if vector.dtype.kind != "c":
        return argsort(vector)
    by_imaginary = argsort(imag(vector))
    return by_imaginary[argsort(real(vector)[by_imaginary])]


def _sorted(x: Array) -> Array:
    vector = flatten(as_array(x))
    return vector[_order(vector)] if vector.dtype.kind == "c" else sort(vector)


def _run_starts(ordered: Array) -> Array:
    """True at the first of each run of equal values."""
    is_start = ones(ordered.size, dtype=dtypes.bool_, device=ordered.device)
    is_start[1:] = ordered[1:] != ordered[:-1]
    return is_start


def _run_lengths(starts: Array, total: int) -> Array:
    bounds = concat([starts, full(1, total, device=starts.device)])
    return bounds[1:] - bounds[:-1]


def unique_values(x: Array, /) -> Array:
    """The distinct values of `x`."""
    ordered = _sorted(x)
    return ordered[_run_starts(ordered)]


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct values of `x`, and how often each occurs."""
    ordered = _sorted(x)
    (starts,) = nonzero(_run_starts(ordered))
    return UniqueCountsResult(ordered[starts], _run_lengths(starts, ordered.size))


def unique_all(x: Array, /) -> UniqueAllResult:
    """The distinct values, their first flat indices, each element's value number, and counts."""
    x = as_array(x)
    vector = flatten(x)
    order = _order(vector)
    ordered = vector[order]
    is_start = _run_starts(ordered)
    (starts,) = nonzero(is_start)
    inverse = empty(x.size, dtype=dtypes.int64, device=x.device)
    inverse[order] = cumulative_sum(is_start) - 1
    counts = _run_lengths(starts, x.size)
    return UniqueAllResult(ordered[starts], order[starts], reshape(inverse, x.shape), counts)


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct values of `x`, and the indices into them that rebuild it."""
    result = unique_all(x)
    return UniqueInverseResult(result.values, result.inverse_indices)


def isin(x1: Array | Scalar, x2: Array | Scalar, /, *, invert: bool = False) -> Array:
    """True where an element of `x1` equals any element of `x2`; with `invert`, where none."""
    elements, members = as_arrays(x1, x2)
    if have_no_common_integer(elements, members):
        is_beyond, elements = fit_integers(elements, members)
        return where(is_beyond, bool(invert), isin(elements, members, invert=invert))
    if dispatch.weak_kind(x1):
        members, elements = comparable(members, elements, dispatch.weak_kind(x1))
    else:
        elements, members = comparable(elements, members, dispatch.weak_kind(x2))
    if members.size == 0:
        return full(elements.shape, bool(invert), device=elements.device)
    if elements.dtype.kind == "c":  # number the distinct values, since only reals can be searched
        codes = unique_all(concat([elements, members], axis=None)).inverse_indices
        elements, members = reshape(codes[: elements.size], elements.shape), codes[elements.size :]
    elif (found := primitives.isin(elements, members, bool(invert))) is not None:
        return found
    ordered = _sorted(members)
    nearest = ordered[minimum(searchsorted(ordered, elements), ordered.size - 1)]
    return nearest != elements if invert else nearest == elements
