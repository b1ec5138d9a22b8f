"""The distributions of whole numbers, and the two that are mixtures over Poisson's."""

import itertools
import math
from collections.abc import Callable

from ..._core.array import Array
from ..._core.dtypes import int64
from ..._core.protocol import Shape
from ..arguments import cast
from ..creation import ones_like, zeros
from ..elementwise import exp, expm1, floor, log1p, maximum, minimum, sqrt
from ..searching import where
from .gamma import GammaFamily
from .log_concave import steps_from_mode
from .parameters import (
    LARGEST_COUNT,
    NON_NEGATIVE,
    NONZERO_PROBABILITY,
    POSITIVE,
    PROBABILITY,
    Size,
    Values,
    counts,
    is_any,
    reals,
    require,
    rule_of,
    shape_for,
)
from .source import until_accepted

# As in NumPy. Products of two such counts fit int64.
MOST_ITEMS = 10**9 - 1
# Below this mean, adding up the masses is quicker than rejection.
_SUMMED_BELOW = 10
_TERMS_PER_CHECK = 6

_POISSON_MEAN = rule_of("from 0 to 9.2e18", lambda lam: (lam >= 0) & (lam <= 9.2e18))
_TRIALS = rule_of("finite and more than 0", lambda n: (n > 0) & (n < math.inf))
_ABOVE_ONE = rule_of("more than 1", lambda a: a > 1)
_BELOW_ONE = rule_of("0 or more and less than 1", lambda p: (p >= 0) & (p < 1))


def _saturated(x: Array) -> Array:
    """The whole parts of floats that are not negative, as int64."""
    return where(x < 2.0**63, cast(x, int64), LARGEST_COUNT)


class Counting(GammaFamily):
    def _by_summing(self, shape: Shape, mass: Array, ratio: Callable[[int], Array]) -> Array:
        """Counts from the mass of 0, and the ratio of the mass of each `k` to the one before."""
        u, total = self._uniform(shape), mass
        found = zeros(shape, dtype=int64, device=self._device)
        for k in itertools.count(1):
            mass = mass * ratio(k)
            # Rounding can leave the sum of all masses short of u, so stop where it stops growing.
            is_beyond = u >= where(total + mass > total, total, 1)
            found, total = found + is_beyond, total + mass
            if k % _TERMS_PER_CHECK == 0 and not is_any(found == k):
                break
        return found

    def _poisson(self, lam: Array, shape: Shape) -> Array:
        if not is_any(lam >= _SUMMED_BELOW):
            return self._by_summing(shape, exp(-lam), lambda k: lam / k)
        mode = floor(lam)
        return cast(mode, int64) + steps_from_mode(self, shape, lam - mode, lam, lam, [mode])

    def poisson(self, lam: Values = 1.0, size: Size = None) -> Array:
        """Counts of independent events, of which `lam` are expected."""
        lam = reals(self._device, "lam", lam, _POISSON_MEAN)
        return self._poisson(lam, shape_for(size, lam))

    def _binomial(self, n: Array, p: Array, shape: Shape) -> Array:
        rarer = minimum(p, 1 - p)
        trials, odds = cast(n, p.dtype), rarer / (1 - rarer)
        mean = trials * rarer
        if is_any(mean >= _SUMMED_BELOW):
            mode = floor(mean + rarer)
            start, variance = cast(mode, int64), mean * (1 - rarer)
            steps = steps_from_mode(self, shape, mean - mode, variance, odds, [start], [n - start])
            found = start + steps
        else:
            none = exp(trials * log1p(-rarer))
            found = self._by_summing(shape, none, lambda k: odds * (trials - (k - 1)) / k)
        return where(p > 0.5, n - found, found)

    def binomial(self, n: Values, p: Values, size: Size = None) -> Array:
        """The successes in `n` trials that each succeed with probability `p`."""
        n, p = counts(self._device, "n", n), reals(self._device, "p", p, PROBABILITY)
        return self._binomial(n, p, shape_for(size, n, p))

    def negative_binomial(self, n: Values, p: Values, size: Size = None) -> Array:
        """The failures before the `n`th success, in trials that succeed with probability `p`."""
        n = reals(self._device, "n", n, _TRIALS)
        p = reals(self._device, "p", p, NONZERO_PROBABILITY)
        shape = shape_for(size, n, p)
        lam = self._gamma(n, shape) * ((1 - p) / p)
        if is_any(_POISSON_MEAN.is_broken(lam)):
            raise ValueError("n is too large, or p too small, for the counts to fit int64")
        return self._poisson(lam, shape)

    def _hypergeometric(self, good: Array, bad: Array, sample: Array, shape: Shape) -> Array:
        def ratio(numerator: Array, denominator: Array) -> Array:
            dtype = self._default.dtype
            return cast(numerator, dtype) / cast(maximum(denominator, 1), dtype)

        total = good + bad
        mode = (sample + 1) * (good + 1) // (total + 2)
        past_mode = ratio(sample * good - mode * total, total)
        variance = ratio(good * bad, total * total) * ratio(sample * (total - sample), total - 1)
        rising, falling = [mode, bad - sample + mode], [good - mode, sample - mode]
        odds = ones_like(variance)
        return mode + steps_from_mode(self, shape, past_mode, variance, odds, rising, falling)

    def hypergeometric(
        self, ngood: Values, nbad: Values, nsample: Values, size: Size = None
    ) -> Array:
        """The good items among `nsample` that are taken without replacement."""
        good = counts(self._device, "ngood", ngood, MOST_ITEMS)
        bad = counts(self._device, "nbad", nbad, MOST_ITEMS)
        sample = counts(self._device, "nsample", nsample)
        shape = shape_for(size, good, bad, sample)
        require("ngood + nbad - nsample", good + bad - sample, NON_NEGATIVE)
        return self._hypergeometric(good, bad, sample, shape)

    def geometric(self, p: Values, size: Size = None) -> Array:
        """The trials up to and including the first success, which has probability `p`."""
        p = reals(self._device, "p", p, NONZERO_PROBABILITY)
        failures = _saturated(self._exponential(shape_for(size, p)) / -log1p(-p))
        return minimum(failures, LARGEST_COUNT - 1) + 1

    def logseries(self, p: Values, size: Size = None) -> Array:
        """Counts `k` from 1, with masses in proportion to `p**k / k`."""
        p = reals(self._device, "p", p, _BELOW_ONE)
        shape = shape_for(size, p)
        success = exp(self._uniform(shape) * log1p(-p))  # it is a mixture of geometric counts
        return cast(self._exponential(shape) / -log1p(-success), int64) + 1

    def _propose_rank(self, length: int, power: Array) -> tuple[Array, Array]:
        """Devroye's method: the whole part of a Pareto value, here one below 2**63."""
        reach = expm1(power * -math.log(2**63))
        rank = floor(exp(-log1p(self._uniform(length) * reach) / power))
        weight = rank * -expm1(-power * log1p(1 / rank))
        return rank, self._uniform(length) * weight > -expm1(power * -math.log(2))

    def zipf(self, a: Values, size: Size = None) -> Array:
        """Counts `k` from 1, with masses in proportion to `k ** -a`."""
        a = reals(self._device, "a", a, _ABOVE_ONE)
        return _saturated(until_accepted(self._propose_rank, shape_for(size, a), a - 1))

    def _noncentral_chisquare(self, df: Array, nonc: Array, shape: Shape) -> Array:
        if not is_any(df < 1):  # one degree of freedom can take the whole offset
            return 2 * self._gamma((df - 1) / 2, shape) + (self._normal(shape) + sqrt(nonc)) ** 2
        require("nonc / 2, where df < 1,", nonc / 2, _POISSON_MEAN)
        return 2 * self._gamma(df / 2 + cast(self._poisson(nonc / 2, shape), df.dtype), shape)

    def noncentral_chisquare(self, df: Values, nonc: Values, size: Size = None) -> Array:
        """Sums of the squares of `df` normal values whose squared means add up to `nonc`."""
        df = reals(self._device, "df", df, POSITIVE)
        nonc = reals(self._device, "nonc", nonc, NON_NEGATIVE)
        return self._noncentral_chisquare(df, nonc, shape_for(size, df, nonc))

    def noncentral_f(self, dfnum: Values, dfden: Values, nonc: Values, size: Size = None) -> Array:
        """As `f`, with a noncentral numerator."""
        dfnum = reals(self._device, "dfnum", dfnum, POSITIVE)
        dfden = reals(self._device, "dfden", dfden, POSITIVE)
        nonc = reals(self._device, "nonc", nonc, NON_NEGATIVE)
        shape = shape_for(size, dfnum, dfden, nonc)
        numerator = self._noncentral_chisquare(dfnum, nonc, shape) / dfnum
        return numerator / self._mean_square(dfden, shape)
