"""Operands for the C matmul, in every layout, whose products are exact."""

import contextlib

import numpy as np
from guard import guarded
from programs import over

import arrayarm as xp
from arrayarm._core import events
from arrayarm._neon import library

LAYOUTS = {
    "rows": guarded,
    "columns": lambda x: guarded(np.ascontiguousarray(x.mT)).mT,
    "reversed": lambda x: guarded(np.flip(x).copy())[(slice(None, None, -1),) * x.ndim],
    "spaced": lambda x: guarded(np.repeat(x, 3, axis=-1))[..., 2::3],
}
DENSE = [(left, right) for left in ("rows", "columns") for right in ("rows", "columns")]
PAIRS = [*DENSE, ("reversed", "spaced"), ("spaced", "reversed")]


def matmul(a, b, dtype=None):
    return np.asarray(xp.matmul(over(a), over(b), dtype=dtype))


def reports_of(a, b, dtype=None):
    log = []
    events.logs.append(log)
    try:
        matmul(a, b, dtype)
    finally:
        events.logs.pop()
    return log


@contextlib.contextmanager
def tiny_caches():
    """Small blocks, so that small products cross every kind of block boundary."""
    lib = library.load().lib
    lib.aa_set_cache_sizes(1024, 1024, 1024)
    try:
        yield
    finally:
        lib.aa_set_cache_sizes(*library.pool_plan().caches)


def whole_numbers(shape, dtype, seed=0):
    rng = np.random.default_rng([seed, *shape])
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    x = rng.integers(-4, 5, shape).astype(dtype)
    if dtype.kind == "c":
        x.imag = rng.integers(-4, 5, shape)
    return x


def exact_product(a, b):
    """Small ones in integers, which an emulator runs far faster than floats."""
    if a.dtype.kind in "iu" or a.size * b.shape[-1] > 2_000_000:
        return a @ b
    if a.dtype.kind == "f":
        return (a.astype(np.int32) @ b.astype(np.int32)).astype(a.dtype)
    result = (exact_product(a.real, b.real) - exact_product(a.imag, b.imag)).astype(a.dtype)
    result.imag = exact_product(a.real, b.imag) + exact_product(a.imag, b.real)
    return result
