"""Elementwise functions. Operands broadcast, and one of a pair may be a Python scalar."""

import numpy as np

from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType, Scalar, kind_of
from .._core.structure import Component
from . import primitives
from .arguments import cast
from .creation import zeros_like
from .dispatch import elementwise
from .interchange import as_array


@remembered(1)
def abs(x: Array, /) -> Array:
    """The absolute value; for complex numbers, the magnitude."""
    return elementwise("abs", x)


@remembered(1)
def acos(x: Array, /) -> Array:
    """The inverse cosine."""
    return elementwise("acos", x)


@remembered(1)
def acosh(x: Array, /) -> Array:
    """The inverse hyperbolic cosine."""
    return elementwise("acosh", x)


@remembered(2)
def add(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 + x2`."""
    return elementwise("add", x1, x2)


@remembered(1)
def asin(x: Array, /) -> Array:
    """The inverse sine."""
    return elementwise("asin", x)


@remembered(1)
def asinh(x: Array, /) -> Array:
    """The inverse hyperbolic sine."""
    return elementwise("asinh", x)


@remembered(1)
def atan(x: Array, /) -> Array:
    """The inverse tangent."""
    return elementwise("atan", x)


@remembered(2)
def atan2(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The angle of the point `(x2, x1)`, from -pi to pi."""
    return elementwise("atan2", x1, x2)


@remembered(1)
def atanh(x: Array, /) -> Array:
    """The inverse hyperbolic tangent."""
    return elementwise("atanh", x)


@remembered(2)
def bitwise_and(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 & x2`."""
    return elementwise("bitwise_and", x1, x2)


@remembered(1)
def bitwise_invert(x: Array, /) -> Array:
    """Every bit flipped."""
    return elementwise("bitwise_invert", x)


@remembered(2)
def bitwise_left_shift(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 << x2`."""
    return elementwise("bitwise_left_shift", x1, x2)


@remembered(2)
def bitwise_or(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 | x2`."""
    return elementwise("bitwise_or", x1, x2)


@remembered(2)
def bitwise_right_shift(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 >> x2`, keeping the sign."""
    return elementwise("bitwise_right_shift", x1, x2)


@remembered(2)
def bitwise_xor(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 ^ x2`."""
    return elementwise("bitwise_xor", x1, x2)


@remembered(1)
def ceil(x: Array, /) -> Array:
    """The smallest whole number not below `x`."""
    return elementwise("ceil", x)


@remembered(1)
def clip(x: Array, /, min: Array | float | None = None, max: Array | float | None = None) -> Array:
    """`x` brought within the bounds that are given. A NaN in any of them gives NaN."""
    x = as_array(x)
    low = None if _is_beyond("maximum", min, x.dtype) else min
    high = None if _is_beyond("minimum", max, x.dtype) else max
    if low is not None:
        result = maximum(x, low) if high is None else _between(x, low, high)
    elif high is not None:
        result = minimum(x, high)
    else:
        return primitives.copy(x)
    if result.dtype is x.dtype:
        return result
    kinds = {kind_of(x.dtype), kind_of(result.dtype)}
    return cast(result, x.dtype) if kinds in ({"f"}, {"i"}, {"u"}, {"i", "u"}) else result


@remembered(3)
def _between(x: Array, low: Array | float, high: Array | float, /) -> Array:
    return elementwise("clip", x, low, high)


def _is_beyond(name: str, bound: Array | float | None, dtype: DType) -> bool:
    """Whether a bound is a Python integer so far out that no value of `dtype` can reach it."""
    if type(bound) is not int or dtype.kind not in "iu":
        return False
    return bound < np.iinfo(dtype).min if name == "maximum" else bound > np.iinfo(dtype).max


@remembered(1)
def conj(x: Array, /) -> Array:
    """The complex conjugate."""
    return elementwise("conj", x)


@remembered(2)
def copysign(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The magnitude of `x1` with the sign of `x2`."""
    return elementwise("copysign", x1, x2)


@remembered(1)
def cos(x: Array, /) -> Array:
    """The cosine of an angle in radians."""
    return elementwise("cos", x)


@remembered(1)
def cosh(x: Array, /) -> Array:
    """The hyperbolic cosine."""
    return elementwise("cosh", x)


@remembered(2)
def divide(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 / x2`."""
    return elementwise("divide", x1, x2)


@remembered(2)
def equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 == x2`."""
    return elementwise("equal", x1, x2)


@remembered(1)
def exp(x: Array, /) -> Array:
    """e to the power `x`."""
    return elementwise("exp", x)


@remembered(1)
def expm1(x: Array, /) -> Array:
    """`exp(x) - 1`, accurate near zero."""
    return elementwise("expm1", x)


@remembered(1)
def floor(x: Array, /) -> Array:
    """The largest whole number not above `x`."""
    return elementwise("floor", x)


@remembered(2)
def floor_divide(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 / x2` rounded down. An integer divided by zero gives zero."""
    return elementwise("floor_divide", x1, x2)


@remembered(2)
def greater(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 > x2`."""
    return elementwise("greater", x1, x2)


@remembered(2)
def greater_equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 >= x2`."""
    return elementwise("greater_equal", x1, x2)


@remembered(2)
def hypot(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`sqrt(x1**2 + x2**2)`, without overflow on the way."""
    return elementwise("hypot", x1, x2)


@remembered(1)
def imag(x: Array, /) -> Array:
    """The imaginary parts: a view of a complex array, and otherwise zeros."""
    x = as_array(x)
    if x.dtype.kind != "c":
        return zeros_like(x)
    return Component(True)(x)


@remembered(1)
def isfinite(x: Array, /) -> Array:
    """True where `x` is neither infinite nor NaN."""
    return elementwise("isfinite", x)


@remembered(1)
def isinf(x: Array, /) -> Array:
    """True where `x`, or either of its parts, is infinite."""
    return elementwise("isinf", x)


@remembered(1)
def isnan(x: Array, /) -> Array:
    """True where `x`, or either of its parts, is NaN."""
    return elementwise("isnan", x)


@remembered(2)
def less(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 < x2`."""
    return elementwise("less", x1, x2)


@remembered(2)
def less_equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 <= x2`."""
    return elementwise("less_equal", x1, x2)


@remembered(1)
def log(x: Array, /) -> Array:
    """The natural logarithm."""
    return elementwise("log", x)


@remembered(1)
def log10(x: Array, /) -> Array:
    """The logarithm to base 10."""
    return elementwise("log10", x)


@remembered(1)
def log1p(x: Array, /) -> Array:
    """`log(1 + x)`, accurate near zero."""
    return elementwise("log1p", x)


@remembered(1)
def log2(x: Array, /) -> Array:
    """The logarithm to base 2."""
    return elementwise("log2", x)


@remembered(2)
def logaddexp(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`log(exp(x1) + exp(x2))`, without overflow on the way."""
    return elementwise("logaddexp", x1, x2)


@remembered(2)
def logical_and(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """True where both are true."""
    return elementwise("logical_and", x1, x2)


@remembered(1)
def logical_not(x: Array, /) -> Array:
    """True where `x` is false."""
    return elementwise("logical_not", x)


@remembered(2)
def logical_or(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """True where either is true."""
    return elementwise("logical_or", x1, x2)


@remembered(2)
def logical_xor(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """True where exactly one is true."""
    return elementwise("logical_xor", x1, x2)


@remembered(2)
def maximum(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The larger of the two, or NaN if either is."""
    return elementwise("maximum", x1, x2)


@remembered(2)
def minimum(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The smaller of the two, or NaN if either is."""
    return elementwise("minimum", x1, x2)


@remembered(2)
def multiply(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 * x2`."""
    return elementwise("multiply", x1, x2)


@remembered(1)
def negative(x: Array, /) -> Array:
    """`-x`."""
    return elementwise("negative", x)


@remembered(2)
def nextafter(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The floating-point number next to `x1` in the direction of `x2`."""
    return elementwise("nextafter", x1, x2)


@remembered(2)
def not_equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 != x2`."""
    return elementwise("not_equal", x1, x2)


@remembered(1)
def positive(x: Array, /) -> Array:
    """`+x`, a copy."""
    return elementwise("positive", x)


@remembered(2)
def pow(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1` to the power `x2`."""
    return elementwise("pow", x1, x2)


@remembered(1)
def real(x: Array, /) -> Array:
    """The real parts, as a view."""
    x = as_array(x)
    if x.dtype.kind != "c":
        return x
    return Component(False)(x)


@remembered(1)
def reciprocal(x: Array, /) -> Array:
    """`1 / x`."""
    return elementwise("reciprocal", x)


@remembered(2)
def remainder(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 % x2`, which has the sign of `x2`."""
    return elementwise("remainder", x1, x2)


@remembered(1)
def round(x: Array, /) -> Array:
    """The nearest whole number; halves go to the even one."""
    return elementwise("round", x)


@remembered(1)
def sign(x: Array, /) -> Array:
    """-1, 0 or 1; for complex numbers, `x / abs(x)`."""
    return elementwise("sign", x)


@remembered(1)
def signbit(x: Array, /) -> Array:
    """True where the sign bit is set, as it is in -0.0."""
    return elementwise("signbit", x)


@remembered(1)
def sin(x: Array, /) -> Array:
    """The sine of an angle in radians."""
    return elementwise("sin", x)


@remembered(1)
def sinh(x: Array, /) -> Array:
    """The hyperbolic sine."""
    return elementwise("sinh", x)


@remembered(1)
def sqrt(x: Array, /) -> Array:
    """The principal square root."""
    return elementwise("sqrt", x)


@remembered(1)
def square(x: Array, /) -> Array:
    """`x * x`."""
    return elementwise("square", x)


@remembered(2)
def subtract(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 - x2`."""
    return elementwise("subtract", x1, x2)


@remembered(1)
def tan(x: Array, /) -> Array:
    """The tangent of an angle in radians."""
    return elementwise("tan", x)


@remembered(1)
def tanh(x: Array, /) -> Array:
    """The hyperbolic tangent."""
    return elementwise("tanh", x)


@remembered(1)
def trunc(x: Array, /) -> Array:
    """`x` rounded towards zero."""
    return elementwise("trunc", x)
