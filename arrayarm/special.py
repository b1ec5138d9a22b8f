"""The special functions that keep SciPy's statistical tests on the device.

They are elementwise, for real arguments, and follow `scipy.special`, which looks for them here.
Outside its domain a function gives NaN. On cpu SciPy does the work, so it must be installed.
"""

from ._api.dispatch import elementwise
from ._core.array import Array
from ._core.dispatch import remembered

__all__ = [
    "betainc",
    "betaincc",
    "chdtr",
    "chdtrc",
    "entr",
    "erf",
    "expit",
    "fdtrc",
    "gammaln",
    "i0",
    "ndtr",
    "ndtri",
    "stdtr",
]


@remembered(3)
def betainc(a: Array | float, b: Array | float, x: Array | float, /) -> Array:
    """The regularised incomplete beta function: the mass of Beta(a, b) below `x`."""
    return elementwise("betainc", a, b, x)


@remembered(3)
def betaincc(a: Array | float, b: Array | float, x: Array | float, /) -> Array:
    """`1 - betainc(a, b, x)`, accurate where that is small."""
    return elementwise("betaincc", a, b, x)


@remembered(2)
def chdtr(df: Array | float, x: Array | float, /) -> Array:
    """The mass below `x` of the chi-square distribution with `df` degrees of freedom."""
    return elementwise("chdtr", df, x)


@remembered(2)
def chdtrc(df: Array | float, x: Array | float, /) -> Array:
    """The mass above `x` of the chi-square distribution with `df` degrees of freedom."""
    return elementwise("chdtrc", df, x)


@remembered(1)
def entr(x: Array, /) -> Array:
    """`-x * log(x)`: 0 at 0, and minus infinity below."""
    return elementwise("entr", x)


@remembered(1)
def erf(x: Array, /) -> Array:
    """The error function."""
    return elementwise("erf", x)


@remembered(1)
def expit(x: Array, /) -> Array:
    """The logistic function, `1 / (1 + exp(-x))`."""
    return elementwise("expit", x)


@remembered(3)
def fdtrc(dfn: Array | float, dfd: Array | float, x: Array | float, /) -> Array:
    """The mass above `x` of the F distribution with `dfn` and `dfd` degrees of freedom."""
    return elementwise("fdtrc", dfn, dfd, x)


@remembered(1)
def gammaln(x: Array, /) -> Array:
    """The logarithm of the absolute value of the gamma function."""
    return elementwise("gammaln", x)


@remembered(1)
def i0(x: Array, /) -> Array:
    """The modified Bessel function of the first kind and order 0."""
    return elementwise("i0", x)


@remembered(1)
def ndtr(x: Array, /) -> Array:
    """The mass of the standard normal distribution below `x`."""
    return elementwise("ndtr", x)


@remembered(1)
def ndtri(p: Array, /) -> Array:
    """The inverse of `ndtr`: the standard normal distribution's quantile at `p`."""
    return elementwise("ndtri", p)


@remembered(2)
def stdtr(df: Array | float, t: Array | float, /) -> Array:
    """The mass below `t` of Student's distribution with `df` degrees of freedom."""
    return elementwise("stdtr", df, t)
