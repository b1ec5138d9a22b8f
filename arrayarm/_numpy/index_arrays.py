"""Arrays of indices: between flat positions and coordinates, and those of parts of a matrix."""

import math
from typing import Any

import numpy as np

from .._api import arguments, creation, elementwise, searching
from .._core import dtypes
from .._core.array import Array
from .._core.protocol import Shape
from .operands import cast, device_of, indices, integers, is_fortran, operand, operands, pointing
from .registry import LOOPED_FROM, everywhere, off_cpu, require


def in_range(places: Array, length: int, mode: str) -> Array:
    """Positions along an axis, by one of NumPy's modes. Mode "index" takes negative ones."""
    if mode in ("wrap", "clip") and length:
        return places % length if mode == "wrap" else elementwise.clip(places, 0, length - 1)
    least = -length if mode == "index" else 0
    if ((places < least) | (places >= length)).any():
        error = ValueError if mode == "raise" else IndexError
        raise error(f"an index is out of bounds for a length of {length}")
    return places % length if mode == "index" else places


def unravel(places: Array, shape: Shape) -> tuple[Array, ...]:
    """The coordinates of flat positions that are in range."""
    return tuple([places // math.prod(shape[k + 1 :]) % n for k, n in enumerate(shape)])


@everywhere(np.unravel_index, cpu_from=LOOPED_FROM)
def unravel_index(indices: Any, shape: Any, order: Any = "C") -> tuple[Array, ...]:
    lengths, step = integers(shape), -1 if is_fortran(order) else 1
    require(lengths and 0 < math.prod(lengths) < 2**63, "such a shape")
    places = in_range(_as_indices(indices), math.prod(lengths), "raise")
    return unravel(places, lengths[::step])[::step]


def _as_indices(value: Any) -> Array:
    return indices(value, device_of(value))


@everywhere(np.ravel_multi_index, cpu_from=LOOPED_FROM)
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: Any = "C") -> Array:
    lengths, device = integers(dims), device_of(multi_index)
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    require(len(multi_index) == len(modes) == len(lengths) > 0, "the lengths differ")
    require(0 < math.prod(lengths) < 2**63, "such a shape")
    flat = creation.zeros((), dtype=dtypes.int64, device=device)
    axes = list(zip(multi_index, lengths, modes, strict=True))
    for places, length, rule in axes[:: -1 if is_fortran(order) else 1]:
        arguments.require_choice("mode", rule, ("raise", "wrap", "clip"))
        flat = flat * length + in_range(indices(places, device), length, rule)
    return flat


@off_cpu(np.ix_, creates=True)
def ix_(*args: Any) -> tuple[Array, ...]:
    vectors = operands(*args)
    if any(x.ndim != 1 for x in vectors):
        raise ValueError("each argument of ix_ must be a vector")
    vectors = [
        x if x.size or hasattr(given, "dtype") else cast(x, dtypes.int64)
        for x, given in zip(vectors, args, strict=True)
    ]
    vectors = [searching.nonzero(x)[0] if x.dtype.kind == "b" else x for x in vectors]
    return tuple([pointing(x, axis, len(args)) for axis, x in enumerate(vectors)])


@off_cpu(np.diag_indices, creates=True)
def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    return (creation.arange(n),) * ndim


@off_cpu(np.diag_indices_from)
def diag_indices_from(arr: Any) -> tuple[Array, ...]:
    x = operand(arr)
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"a diagonal needs two or more axes of one length, not shape {x.shape}")
    return (creation.iota(len(x), x.device),) * x.ndim


@off_cpu(np.mask_indices, creates=True)
def mask_indices(n: int, mask_func: Any, k: int = 0) -> tuple[Array, ...]:
    return searching.nonzero(mask_func(creation.ones((n, n), dtype=dtypes.int64), k))


def _register_triangle(by_size: Any, by_array: Any, triangle: Any) -> None:
    @off_cpu(by_size, creates=True)
    def of_size(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
        return of_array(creation.empty((n, n if m is None else m), dtype=dtypes.bool_), k)

    @off_cpu(by_array)
    def of_array(arr: Any, k: int = 0) -> tuple[Array, ...]:
        if (x := operand(arr)).ndim != 2:
            raise ValueError(f"a triangle needs a matrix, not shape {x.shape}")
        return searching.nonzero(triangle(creation.ones_like(x, dtype=dtypes.bool_), k=k))


_register_triangle(np.tril_indices, np.tril_indices_from, creation.tril)
_register_triangle(np.triu_indices, np.triu_indices_from, creation.triu)
