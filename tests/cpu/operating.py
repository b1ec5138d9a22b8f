"""Runs one elementwise operation on the cpu, and measures its error."""

import math

import numpy as np
from numpy.testing import assert_array_equal
from programs import over

import arrayarm as xp
from arrayarm._api import primitives
from arrayarm._api.devices import CPU
from arrayarm._core import dtypes
from arrayarm._core.operations import OPS
from arrayarm._neon import backend

FLOATS = [dtypes.float32, dtypes.float64]


def is_ours(name, dtype):
    """False where this instruction set leaves the operation to NumPy."""
    return not backend._is_slow(OPS[name], dtype) and CPU._backend.has_kernel(OPS[name], dtype)


def run(op, dtype, *operands, target=None):
    """One operation on arrays and NumPy scalars."""
    values = [over(x) if isinstance(x, np.ndarray) else x for x in operands]
    if op in ("copy", "cast"):
        result = xp.astype(values[0], np.dtype(dtype), copy=False)
    else:
        shape = np.broadcast_shapes(*(x.shape for x in operands))
        result = primitives.apply(CPU, OPS[op], values, operands[-1].dtype, shape)
    assert result.dtype == dtype
    if target is None:
        return np.array(result)
    over(target)[...] = result
    return target


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, info.bits - 1, info.bits, info.max - 1, info.max]
        return np.array(values + ([-1, -5, info.min] if info.min else []), dtype)
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1.5, 2.5, 1e10, info.max, np.inf]
    return np.array([*sizes, *(-np.array(sizes, dtype)), np.nan], dtype)


def assert_same(got, want, note=""):
    """Equal in value, and in the sign of any zero."""
    assert_array_equal(got, want, note, strict=True)
    if want.dtype.kind == "f":
        assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]), note)


def precise(name, *operands):
    """The function in a precision above the operands', except erf of float64."""
    wide = [x.astype(np.longdouble if x.itemsize == 8 else np.float64) for x in operands]
    with np.errstate(all="ignore"):
        if name == "erf":
            return np.array([math.erf(value) for value in wide[0]], wide[0].dtype)
        return 1 / (1 + np.exp(-wide[0])) if name == "expit" else getattr(np, name)(*wide)


def arguments(dtype, count, seed):
    rng = np.random.default_rng(seed)
    info = np.finfo(dtype)
    lowest, highest = math.log(info.smallest_subnormal), math.log(info.max)
    parts = [
        edge_values(dtype),
        rng.uniform(-2, 2, count),
        rng.uniform(-12, 12, count),
        rng.uniform(lowest - 2, highest + 2, count),
        np.exp(rng.uniform(lowest, highest - 1e-3, count)) * rng.choice([-1, 1], count),
        np.exp(rng.uniform(-20, 25, count)),
        1 + np.exp(rng.uniform(-40, 0, count)) * rng.choice([-1, 1], count),
        np.round(np.exp(rng.uniform(0, 24, count))) * (np.pi / 2),
    ]
    return np.concatenate([part.astype(dtype) for part in parts])


def every_pair(first, second):
    return [grid.ravel() for grid in np.meshgrid(first, second)]


def worst_error(name, *operands):
    """In units in the last place, once the special cases have been found to be exact."""
    dtype = operands[0].dtype
    got, exact = run(name, dtype, *operands), precise(name, *operands)
    with np.errstate(all="ignore"):
        want = exact.astype(dtype)
        special = ~np.isfinite(want) | (exact == 0)
        if len(operands) == 1:
            special |= np.isinf(operands[0]) | (operands[0] == 0)
        assert_same(got[special], want[special], name)
        size = np.maximum(abs(want), 1) if name == "logaddexp" else abs(want)  # its sum may cancel
        unit = np.maximum(np.spacing(size / 2) * 2, np.finfo(dtype).smallest_subnormal)
        return (abs(got - exact) / unit)[~special].max()
