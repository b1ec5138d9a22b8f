"""The ufuncs that have no kernel, in terms of those that do. Operands have their loop's dtypes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import elementwise as ew
from .._api.searching import where
from .._core.array import Array
from .registry import require


def _bits(x: Array) -> Array:
    return x.view(f"i{x.dtype.itemsize}")


def _magnitude(x: Array) -> Array:
    """Of an integer, as unsigned, which also holds that of the most negative."""
    return abs(x).astype(f"u{x.dtype.itemsize}")


def _cbrt(x: Array) -> Array:
    size = abs(x)
    guess = size ** (1 / 3)
    root = guess - (guess - size / (guess * guess)) / 3  # a third is not exact in binary
    return where(ew.isfinite(root), ew.copysign(root, x), x)


def _fmod(a: Array, b: Array) -> Array:
    if a.dtype.kind == "f":
        return ew.copysign(abs(a) % abs(b), a)
    rest = a % b
    return where((rest != 0) & ((a < 0) != (b < 0)), rest - b, rest)


def _ignoring_nan(choose: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda a, b: where(ew.isnan(b), a, where(ew.isnan(a), b, choose(a, b)))


def _is_before(a: Array, b: Array, may_equal: bool) -> Array:
    """Complex numbers go by their real parts first, and one with a NaN in it has no order."""
    by_imag = a.imag <= b.imag if may_equal else a.imag < b.imag
    return ((a.real < b.real) | ((a.real == b.real) & by_imag)) & (a == a) & (b == b)


def _maximum(a: Array, b: Array) -> Array:
    if a.dtype.kind != "c":
        return ew.maximum(a, b)
    return where(ew.isnan(a) | _is_before(b, a, True), a, b)


def _minimum(a: Array, b: Array) -> Array:
    if a.dtype.kind != "c":
        return ew.minimum(a, b)
    return where(ew.isnan(a) | _is_before(a, b, True), a, b)


def _logaddexp2(a: Array, b: Array) -> Array:
    excess = ew.log1p(2.0 ** -abs(a - b)) / math.log(2)
    return where(a == b, a + 1, ew.maximum(a, b) + excess)


def _modf(x: Array) -> tuple[Array, Array]:
    whole = ew.trunc(x)
    return ew.copysign(where(ew.isinf(x), 0.0, x - whole), x), whole


def _frexp(x: Array) -> tuple[Array, Array]:
    info = np.finfo(x.dtype)
    digits, field, half = info.nmant, 2 * info.maxexp - 1, info.maxexp - 2
    is_subnormal = abs(x) < float(info.smallest_normal)
    bits = _bits(where(is_subnormal, x * 2.0**digits, x))
    exponent = ((bits >> digits) & field) - half - where(is_subnormal, digits, 0)
    fraction = ((bits & ~(field << digits)) | (half << digits)).view(x.dtype)
    is_plain = ew.isfinite(x) & (x != 0)
    return where(is_plain, fraction, x), where(is_plain, exponent, 0).astype(np.int32)


def _ldexp(x: Array, n: Array) -> Array:
    info = np.finfo(x.dtype)
    fraction, exponent = _frexp(x)
    reach = info.maxexp + info.nmant + 2
    total = ew.clip(ew.clip(n, -4 * reach, 4 * reach) + exponent, -reach, reach)
    for part in (total // 2, total - total // 2):  # only the second product can round
        field = part.astype(f"i{x.dtype.itemsize}") + (info.maxexp - 1)
        fraction = fraction * (field << info.nmant).view(x.dtype)
    return fraction


def _gcd(a: Array, b: Array) -> Array:
    larger, smaller = _magnitude(a), _magnitude(b)
    while True:
        larger, smaller = where(smaller != 0, smaller, larger), larger % smaller
        if not smaller.any():
            return larger.astype(a.dtype)


def _lcm(a: Array, b: Array) -> Array:
    return (_magnitude(a) // _magnitude(_gcd(a, b)) * _magnitude(b)).astype(a.dtype)


def _bitwise_count(x: Array) -> Array:
    counts = _magnitude(x).astype(np.uint64)
    for width in (1, 2, 4, 8, 16, 32):  # add the counts of neighbouring fields
        lower = (2**64 - 1) // (2**width + 1)
        counts = (counts & lower) + ((counts >> width) & lower)
    return counts.astype(np.uint8)


def _spacing(x: Array) -> Array:
    return ew.nextafter(x, where(x < 0, -math.inf, math.inf).astype(x.dtype)) - x


def _exp2(x: Array) -> Array:
    return ew.exp(x * math.log(2)) if x.dtype.kind == "c" else 2.0**x


def _reciprocal(x: Array) -> Array:
    require(x.dtype.kind in "iu", f"there is no kernel for {x.dtype}")
    return where(abs(x) == 1, x, 0)


DERIVED: dict[np.ufunc, Callable[..., Any]] = {
    np.bitwise_count: _bitwise_count,
    np.cbrt: _cbrt,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.degrees: lambda x: x * (180 / math.pi),
    np.divmod: lambda a, b: (a // b, a % b),
    np.exp2: _exp2,
    np.float_power: ew.pow,
    np.fmax: _ignoring_nan(_maximum),
    np.fmin: _ignoring_nan(_minimum),
    np.fmod: _fmod,
    np.frexp: _frexp,
    np.gcd: _gcd,
    np.heaviside: lambda x, middle: where(x == 0, middle, ew.maximum(ew.sign(x), 0)),
    np.lcm: _lcm,
    np.ldexp: _ldexp,
    np.logaddexp2: _logaddexp2,
    np.modf: _modf,
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.radians: lambda x: x * (math.pi / 180),
    np.reciprocal: _reciprocal,
    np.spacing: _spacing,
}
# For complex numbers, which the kernels of these refuse, since the standard gives them no order.
BY_REAL_PART_FIRST: dict[np.ufunc, Callable[..., Any]] = {
    np.greater: lambda a, b: _is_before(b, a, False),
    np.greater_equal: lambda a, b: _is_before(b, a, True),
    np.less: lambda a, b: _is_before(a, b, False),
    np.less_equal: lambda a, b: _is_before(a, b, True),
    np.maximum: _maximum,
    np.minimum: _minimum,
}
