"""The real distributions that are a formula of their draws, and so fuse with what follows."""

import math
from functools import partial

import numpy as np

from ..._core.array import Array
from ..._core.dtypes import DType
from ..arguments import FITS_FLOAT32, require_choice
from ..elementwise import exp, expm1, log, sqrt, tan
from ..searching import where
from .parameters import (
    NON_NEGATIVE,
    POSITIVE,
    Out,
    Size,
    Values,
    is_any,
    real,
    reals,
    require,
    shape_for,
)
from .source import Source

_NUMBERS = (float, int)
_LARGEST = {size: float(np.finfo(f"f{size}").max) for size in (4, 8)}


def shifted(x: Array, loc: Array | float, scale: Array | float) -> Array:
    """`loc + scale * x`, less the steps that change nothing."""
    if type(scale) is Array or scale != 1:
        x = x * scale
    return x + loc if type(loc) is Array or loc != 0 else x


class Transforms(Source):
    def random(self, size: Size = None, dtype: DType | None = None, out: Out = None) -> Array:
        """Uniform values in [0, 1)."""
        samplers = self._default if dtype is None else self._samplers_for(dtype)
        if out is None:
            return samplers.uniform.draw(self._stream, size)
        return self._fill(out, size, samplers.dtype, partial(samplers.uniform.draw, self._stream))

    def standard_normal(
        self, size: Size = None, dtype: DType | None = None, out: Out = None
    ) -> Array:
        """Normal values with mean 0 and variance 1."""
        samplers = self._default if dtype is None else self._samplers_for(dtype)
        if out is None:
            return samplers.normal.draw(self._stream, size)
        return self._fill(out, size, samplers.dtype, partial(samplers.normal.draw, self._stream))

    def standard_exponential(
        self, size: Size = None, dtype: DType | None = None, method: str = "zig", out: Out = None
    ) -> Array:
        """Exponential values with mean 1. Both of NumPy's methods give the same values here."""
        require_choice("method", method, ("zig", "inv"))
        samplers = self._samplers_for(dtype)
        draw = partial(samplers.exponential.draw, self._stream)
        return self._fill(out, size, samplers.dtype, draw)

    def uniform(self, low: Values = 0.0, high: Values = 1.0, size: Size = None) -> Array:
        """Uniform values in [low, high). Rounding can give `high` itself."""
        if (
            isinstance(low, _NUMBERS)
            and isinstance(high, _NUMBERS)
            and 0 <= high - low < FITS_FLOAT32
        ):
            return shifted(self._uniform(size), low, high - low)
        start = real(self._device, "low", low)
        width = real(self._device, "high", high) - start
        largest = _LARGEST[self._default.dtype.itemsize]
        if is_any(((width >= -largest) & (width <= largest)) ^ True):
            raise OverflowError(f"high - low must be a finite {self._default.dtype}")
        require("high - low", width, NON_NEGATIVE)
        return shifted(self._uniform(shape_for(size, width)), start, width)

    def _placement(
        self, loc: Values, scale: Values, size: Size
    ) -> tuple[Array | float, Array | float, Size]:
        """A checked location and scale, and the size of the draws that they apply to."""
        if isinstance(loc, _NUMBERS) and isinstance(scale, _NUMBERS) and scale >= 0:
            return loc, scale, size
        centre = real(self._device, "loc", loc)
        spread = real(self._device, "scale", scale, NON_NEGATIVE)
        return centre, spread, shape_for(size, centre, spread)

    def normal(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """Normal values with mean `loc` and standard deviation `scale`."""
        loc, scale, size = self._placement(loc, scale, size)
        return shifted(self._normal(size), loc, scale)

    def lognormal(self, mean: Values = 0.0, sigma: Values = 1.0, size: Size = None) -> Array:
        """Values whose logarithms are normal, with this mean and standard deviation."""
        return exp(self.normal(mean, real(self._device, "sigma", sigma, NON_NEGATIVE), size))

    def exponential(self, scale: Values = 1.0, size: Size = None) -> Array:
        """Exponential values with mean `scale`."""
        loc, scale, size = self._placement(0.0, scale, size)
        return shifted(self._exponential(size), loc, scale)

    def laplace(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """Values with a density in proportion to `exp(-abs(x - loc) / scale)`."""
        loc, scale, size = self._placement(loc, scale, size)
        return shifted(self._exponential(size) - self._exponential(size), loc, scale)

    def logistic(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """Values whose distribution function is the logistic curve."""
        loc, scale, size = self._placement(loc, scale, size)
        return shifted(log(expm1(self._exponential(size))), loc, scale)

    def gumbel(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """Values of Gumbel's distribution of maxima, with mode `loc`."""
        loc, scale, size = self._placement(loc, scale, size)
        return shifted(-log(self._exponential(size)), loc, scale)

    def rayleigh(self, scale: Values = 1.0, size: Size = None) -> Array:
        """The lengths of vectors of two normal values with standard deviation `scale`."""
        loc, scale, size = self._placement(0.0, scale, size)
        return shifted(sqrt(2 * self._exponential(size)), loc, scale)

    def standard_cauchy(self, size: Size = None) -> Array:
        """Values with a density in proportion to `1 / (1 + x**2)`."""
        return tan(math.pi * (self._uniform(size) - 0.5))

    def weibull(self, a: Values, size: Size = None) -> Array:
        """Values of Weibull's distribution with shape `a` and scale 1."""
        a = reals(self._device, "a", a, NON_NEGATIVE)
        return where(a == 0, 0, exp(log(self._exponential(shape_for(size, a))) / a))

    def pareto(self, a: Values, size: Size = None) -> Array:
        """Values of the Lomax distribution: Pareto's with shape `a`, less 1."""
        a = real(self._device, "a", a, POSITIVE)
        return expm1(self._exponential(shape_for(size, a)) / a)

    def power(self, a: Values, size: Size = None) -> Array:
        """Values in [0, 1] with a density in proportion to `x ** (a - 1)`."""
        a = real(self._device, "a", a, POSITIVE)
        return exp(self._exponential(shape_for(size, a)) / -a)

    def triangular(self, left: Values, mode: Values, right: Values, size: Size = None) -> Array:
        """Values whose density rises in a straight line to `mode`, and falls in another."""
        left, right = real(self._device, "left", left), real(self._device, "right", right)
        mode = real(self._device, "mode", mode)
        shape = shape_for(size, left, mode, right)
        rise, fall, width = mode - left, right - mode, right - left
        if is_any((rise < 0) | (fall < 0) | (width == 0)):
            raise ValueError("triangular needs left <= mode <= right, and left < right")
        u, peak = self._uniform(shape), rise / width
        rising, falling = width * sqrt(u * peak), width * sqrt((1 - u) * (1 - peak))
        return where(u < peak, left + rising, right - falling)

    def wald(self, mean: Values, scale: Values, size: Size = None) -> Array:
        """Values of the inverse Gaussian distribution, by Michael, Schucany and Haas's method."""
        mean = reals(self._device, "mean", mean, POSITIVE)
        scale = reals(self._device, "scale", scale, POSITIVE)
        shape = shape_for(size, mean, scale)
        y = self._normal(shape) ** 2 * (mean / scale / 2)
        ratio = 1 + y + sqrt(y) * sqrt(y + 2)
        return where(self._uniform(shape) * (1 + ratio) <= ratio, mean / ratio, mean * ratio)
