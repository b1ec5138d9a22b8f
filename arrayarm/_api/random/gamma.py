"""The real distributions that need rejection: the gamma family, and von Mises's."""

import math
from functools import partial

from ..._core.array import Array
from ..._core.dtypes import DType
from ..._core.protocol import Shape
from ..arguments import cast
from ..elementwise import atan, exp, log, log1p, round, sqrt
from ..searching import where
from .parameters import NON_NEGATIVE, POSITIVE, Out, Size, Values, is_any, real, reals, shape_for
from .source import until_accepted
from .transforms import Transforms, shifted


class GammaFamily(Transforms):
    def _propose_gamma(self, length: int, d: Array) -> tuple[Array, Array]:
        """Marsaglia and Tsang's method, for a shape of `d` + 1/3 that is at least 1."""
        samplers = self._samplers_for(d.dtype)
        x = samplers.normal.draw(self._stream, length)
        y = x * (1 / (3 * sqrt(d)))
        growth = y * (3 + y * (3 + y))  # (1 + y)**3 - 1
        surprise = d * (growth - 3 * log1p(y)) - 0.5 * x * x
        rejected = (y <= -1) | (samplers.exponential.draw(self._stream, length) < surprise)
        root = 1 + y
        return d * (root * root * root), rejected

    def _gamma_parts(self, a: Array, shape: Shape) -> tuple[Array, Array]:
        """`g` and `e`, where `g * exp(-e / a)` is a gamma value that may be too small to hold."""
        is_small = a < 1
        g = until_accepted(self._propose_gamma, shape, where(is_small, a + 2 / 3, a - 1 / 3))
        e = self._samplers_for(a.dtype).exponential.draw(self._stream, shape)
        return g, where(is_small, e, 0)

    def _gamma(self, a: Array, size: Size) -> Array:
        shape = shape_for(size, a)
        if not is_any(a < 1):
            return until_accepted(self._propose_gamma, shape, a - 1 / 3)
        g, e = self._gamma_parts(a, shape)
        return g * exp(-e / abs(a))

    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: DType | None = None, out: Out = None
    ) -> Array:
        """Values with a density in proportion to `x ** (shape - 1) * exp(-x)`."""
        wanted = self._samplers_for(dtype).dtype
        a = cast(reals(self._device, "shape", shape, NON_NEGATIVE), wanted)
        return self._fill(out, size, wanted, partial(self._gamma, a))

    def gamma(self, shape: Values, scale: Values = 1.0, size: Size = None) -> Array:
        """`scale` times the values of `standard_gamma`."""
        a = reals(self._device, "shape", shape, NON_NEGATIVE)
        scale = real(self._device, "scale", scale, NON_NEGATIVE)
        return shifted(self._gamma(a, shape_for(size, a, scale)), 0.0, scale)

    def beta(self, a: Values, b: Values, size: Size = None) -> Array:
        """Values in [0, 1] with a density in proportion to `x ** (a - 1) * (1 - x) ** (b - 1)`."""
        a, b = reals(self._device, "a", a, POSITIVE), reals(self._device, "b", b, POSITIVE)
        shape = shape_for(size, a, b)
        (g_a, e_a), (g_b, e_b) = self._gamma_parts(a, shape), self._gamma_parts(b, shape)
        least = where(a < b, a, b)  # taken out, so that the two terms cannot both overflow
        return g_a / (g_a + g_b * exp((e_a * (least / a) - e_b * (least / b)) / least))

    def chisquare(self, df: Values, size: Size = None) -> Array:
        """Sums of the squares of `df` standard normal values."""
        return 2 * self._gamma(reals(self._device, "df", df, POSITIVE) / 2, size)

    def _mean_square(self, df: Array, shape: Shape) -> Array:
        """Chi-square values over their degrees of freedom."""
        half = df / 2
        return where(half == math.inf, 1, self._gamma(half, shape) / half)

    def standard_t(self, df: Values, size: Size = None) -> Array:
        """Values of Student's distribution with `df` degrees of freedom."""
        df = reals(self._device, "df", df, POSITIVE)
        shape = shape_for(size, df)
        return self._normal(shape) / sqrt(self._mean_square(df, shape))

    def f(self, dfnum: Values, dfden: Values, size: Size = None) -> Array:
        """Ratios of two chi-square values, each over its degrees of freedom."""
        dfnum = reals(self._device, "dfnum", dfnum, POSITIVE)
        dfden = reals(self._device, "dfden", dfden, POSITIVE)
        shape = shape_for(size, dfnum, dfden)
        return self._mean_square(dfnum, shape) / self._mean_square(dfden, shape)

    def _propose_angle(self, length: int, kappa: Array) -> tuple[Array, Array]:
        """From a wrapped Cauchy distribution, of which at least 65% is accepted for any kappa."""
        tangent = self.standard_cauchy(length) * (0.5 / sqrt(0.25 + kappa))  # of half the angle
        square = tangent * tangent
        drop = kappa * (2 * square / (1 + square))  # kappa * (1 - cos(angle))
        return 2 * atan(tangent), self._exponential(length) < drop - 0.5 - log(drop + 0.5)

    def vonmises(self, mu: Values, kappa: Values, size: Size = None) -> Array:
        """Angles in [-pi, pi] with a density in proportion to `exp(kappa * cos(x - mu))`."""
        mu, kappa = real(self._device, "mu", mu), reals(self._device, "kappa", kappa, NON_NEGATIVE)
        angles = until_accepted(self._propose_angle, shape_for(size, mu, kappa), kappa) + mu
        return angles - math.tau * round(angles / math.tau)
