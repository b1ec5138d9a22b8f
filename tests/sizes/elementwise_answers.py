"""What each elementwise operation must give, by NumPy, SciPy and docs/accuracy.md."""

import numpy as np
import scipy.special
from draws import assert_close, assert_same, join

from arrayarm._core.operations import OPS
from tests.residuals import extended

# In ulps: the larger of the two devices' bounds. What is not listed is exact.
REAL_BOUNDS = {
    **dict.fromkeys(["exp", "expm1", "log", "log2", "log10"], 3),
    **dict.fromkeys(["sin", "cos", "asin", "acos", "sinh", "cosh", "asinh", "acosh", "hypot"], 4),
    **dict.fromkeys(["tan", "atan", "tanh", "atanh"], 5),
    **{"log1p": 2, "logaddexp": 4, "atan2": 6, "pow": 16},
}
COMPLEX_BOUNDS = {
    **dict.fromkeys(["abs", "sign", "multiply", "square", "divide", "reciprocal", "sqrt"], 4),
    **dict.fromkeys(["exp", "expm1", "log", "log1p", "log2", "log10"], 8),
    **dict.fromkeys(["sin", "cos", "sinh", "cosh"], 8),
    **dict.fromkeys(["tan", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"], 12),
    "pow": 4,
}
# The standard lets these give either of two equal zeros.
EITHER_ZERO = ("maximum", "minimum", "clip")


def is_exact(name, dtype):
    if name in OPS and OPS[name].special:
        return False
    return name not in {"f": REAL_BOUNDS, "c": COMPLEX_BOUNDS}.get(dtype.kind, ())


def cast(x, dtype):
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    highest = 2**64 - 1 if dtype == np.uint64 else 2**63 - 1
    whole = [0 if v != v else int(min(max(v, -(2**63)), highest)) for v in x.ravel().tolist()]
    return np.array([n % 2**64 for n in whole], np.uint64).astype(dtype).reshape(x.shape)


def _answer(name, *operands):
    x = operands[0]
    if name == "floor_divide" and x.dtype.kind == "f":  # NumPy follows Python, not the standard
        y = operands[1]
        return np.where(np.isinf(x) | np.isinf(y), x / y, x // y)
    if name == "pow" and x.dtype.kind == "f":  # NumPy takes a square root for a repeated 0.5
        return np.pow(*(np.array(operand) for operand in np.broadcast_arrays(*operands)))
    if name == "log1p" and x.dtype.kind == "c":  # NumPy's loses a small real part
        near = np.log1p(x.real * (2 + x.real) + x.imag**2) / 2
        far = np.log(join(1 + x.real, x.imag))
        return join(np.where(abs(x) < 0.5, near, far.real), far.imag)
    return getattr(np, name)(*operands)


def _check_special(name, actual, operands):
    exact = getattr(scipy.special, name)(*(x.astype(float) for x in operands))
    info = np.finfo(actual.dtype)
    size = np.maximum(abs(exact), 1 if name == "gammaln" else info.tiny / info.eps)
    bound = 8 if len(operands) == 1 else 256
    assert_close(actual, exact, bound * info.eps * size * (1 + abs(np.log(size))), operands)


def _has_a_bound(name, operands, exact):
    """For complex functions. The standard leaves most of their infinities and NaNs open."""
    largest = np.finfo(operands[0].dtype).max
    if name in ("multiply", "square", "pow"):  # these may overflow on the way
        largest = np.sqrt(largest)
    parts = [part for z in (*operands, exact) for part in (z.real, z.imag)]
    return np.logical_and.reduce([abs(part) <= largest for part in parts])


def check(name, actual, operands):
    """`operands` are NumPy's, and have the shape of `actual`."""
    dtype = operands[-1].dtype
    if is_exact(name, dtype):
        expected = _answer(name, *operands)
        assert_same(actual, expected, operands, signed_zeros=name not in EITHER_ZERO)
        return
    assert actual.dtype == OPS[name].result_of(dtype)
    if OPS[name].special:
        _check_special(name, actual, operands)
        return
    info, wide = np.finfo(dtype), [extended(x) for x in operands]
    exact = _answer(name, *wide)
    if name == "pow" and dtype.kind == "f":  # glibc's powl(-inf, -2**63) is infinite
        exact = np.where(np.isinf(operands[0]), _answer(name, *operands), exact)
    size = np.maximum(abs(exact), info.smallest_normal)
    unit = np.exp2(np.floor(np.log2(size))) * info.eps
    if name == "logaddexp":
        unit = np.maximum(size, 1) * info.eps
    if dtype.kind == "f":
        assert_close(actual, exact, REAL_BOUNDS[name] * unit, operands)
        zeros = exact == 0
        assert_same(actual[zeros], exact[zeros].astype(dtype), [x[zeros] for x in operands])
        return
    if name == "pow":
        z, w = wide
        unit = size * info.eps * (1 + abs(w) + np.where(z == 0, 0, abs(w * np.log(z))))
    kept = _has_a_bound(name, operands, exact)
    allowed = COMPLEX_BOUNDS[name] * unit
    assert_close(actual[kept], exact[kept], allowed[kept], [x[kept] for x in operands])
