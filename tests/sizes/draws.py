"""Seeded choices of dtypes, values and layouts, and the comparisons that all these tests make.

SIZES_SEED=N makes other choices, and SIZES_SWEEP=1 takes every dtype instead of choosing.
"""

import contextlib
import os
import zlib

import numpy as np

import arrayarm as xp
from tests.array_api import samples
from tests.array_api.samples import to_numpy

SEED = int(os.environ.get("SIZES_SEED", "0"))
SWEEP = os.environ.get("SIZES_SWEEP") == "1"
LAYOUTS = ["row-major", "offset", "reversed", "stepped", "column-major"]


def is_frugal(device):
    """Whether to choose cases that share programs, since each new one must be compiled."""
    return device != "cpu" and not SWEEP


def generator(*key):
    """Each key has a stream of its own, so a test draws the same alone as among others."""
    return np.random.default_rng([SEED, zlib.crc32(repr(key).encode())])


def choose(options, *key):
    return options[generator(*key).integers(len(options))]


def dtypes(device, kinds, *key):
    """One of the device's dtypes of those kinds, or in a sweep all of them."""
    known = xp.__array_namespace_info__().dtypes(device=device).values()
    options = [dtype for dtype in known if dtype.kind in kinds]
    return options if SWEEP else [choose(options, kinds, *key)]


def of_each_kind(device, kinds):
    """The same for every test, so that they share compiled programs."""
    groups = [group for group in ("b", "iu", "f", "c") if group[0] in kinds]
    return [dtype for group in groups for dtype in dtypes(device, group)]


def join(real, imaginary):
    """Unlike `real + 1j * imaginary`, this keeps infinities and the signs of zeros."""
    z = np.empty(real.shape, np.result_type(real, np.complex64))
    z.real, z.imag = real, imaginary
    return z


def awkward(dtype):
    """The values at which implementations part ways."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        near = [1, 2, 3, 7, info.bits - 1, info.bits, 64, 65, info.max // 3]
        values = [0, *near, *(-n for n in near), info.min, info.min + 1, info.max - 1, info.max]
        return np.array([value for value in values if value >= info.min], dtype)
    info = np.finfo(dtype)
    sizes = [0, 0.5, 1, 2, np.inf, info.max]
    if dtype.kind == "f":
        sizes += [info.smallest_normal, 1.5, 2.5, 3, 300.75, 2**31, 2**32, 2**63, 2**64]
    sizes = np.array(sizes, info.dtype)
    parts = np.concatenate([sizes, -sizes, np.array([np.nan], info.dtype)])
    return parts if dtype.kind == "f" else join(*np.meshgrid(parts, parts)).ravel()


def ordinary(rng, shape, dtype, *, few=False):
    return samples.random_values(rng, shape, dtype, few=few)


def mixed(rng, shape, dtype):
    """Awkward and ordinary values, with many ties."""
    pool = np.concatenate([awkward(dtype), ordinary(rng, 100, dtype)])
    return pool[rng.integers(len(pool), size=shape)]


def lay_out(host, device, layout):
    """An array with the values of `host`. It shares no memory, which would keep it from fusing."""
    if layout != "offset":
        return samples.lay_out(host, device, layout)
    padded = xp.asarray(np.concatenate([np.ones(1, host.dtype), host.ravel()]), device=device)
    return xp.reshape(padded[1:], host.shape)


def fetch(x, device):
    assert x.device == device
    return to_numpy(x)


@contextlib.contextmanager
def noting(*facts):
    """Says which case failed, and keeps NumPy quiet about the references."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception as error:
        error.add_note(f"case: {', '.join(map(str, facts))}; SIZES_SEED={SEED}")
        raise


def differs(actual, expected, *, signed_zeros=True):
    """Where the bits differ, but for those of a NaN."""
    if actual.dtype.kind == "c":
        pairs = ((actual.real, expected.real), (actual.imag, expected.imag))
        return np.logical_or(*(differs(*pair, signed_zeros=signed_zeros) for pair in pairs))
    unequal = actual != expected
    if actual.dtype.kind != "f":
        return unequal
    if signed_zeros:
        unequal = unequal | (np.signbit(actual) != np.signbit(expected))
    return unequal & ~(np.isnan(actual) & np.isnan(expected))


def assert_nowhere(is_wrong, actual, expected, operands=()):
    if np.any(is_wrong):
        at = tuple(int(i) for i in np.argwhere(is_wrong)[0])
        given = [np.broadcast_to(x, is_wrong.shape)[at] for x in operands]
        raise AssertionError(
            f"{np.sum(is_wrong)} wrong, first at {at}: {actual[at]!r} for {expected[at]!r} {given}"
        )


def assert_same(actual, expected, operands=(), *, signed_zeros=True):
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if actual.tobytes() != expected.tobytes():
        is_wrong = differs(actual, expected, signed_zeros=signed_zeros)
        assert_nowhere(is_wrong, actual, expected, operands)


def assert_close(actual, exact, allowed, operands=()):
    """Within `allowed` of `exact`, or the same where that rounds to no finite number."""
    exact = np.asarray(exact)
    assert actual.shape == exact.shape
    rounded = exact.astype(actual.dtype)
    is_far = ~(np.abs(actual - exact) <= allowed) | ~np.isfinite(rounded)
    is_wrong = is_far & differs(actual, rounded, signed_zeros=False)
    assert_nowhere(is_wrong, actual, exact, operands)
