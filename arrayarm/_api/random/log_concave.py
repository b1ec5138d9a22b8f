"""One sampler for Poisson, binomial and hypergeometric counts, by Stadlober's ratio of uniforms.

Each of these has a mass in proportion to `odds**k` over a few factorials, whose arguments rise or
fall with `k`. Everything is measured from the mode, so that huge counts lose no digits.
"""

import math
from collections.abc import Sequence
from functools import partial

from ..._core.array import Array
from ..._core.dtypes import int64
from ..._core.protocol import Shape
from ..arguments import cast
from ..elementwise import floor, log, log1p, sqrt
from .parameters import is_any
from .source import Source, until_accepted

# Stirling's series is used this far up, where three terms are right to 1e-8.
_SHIFT = 4
# In float32, the logarithm of the mass has errors of a percent at this variance.
_FLOAT32_VARIANCE_LIMIT = 2.0**32


def _stirling_tail(z: Array) -> Array:
    inverse = 1 / z
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260)))


def _log_factorial_bend(count: Array, step: Array) -> Array:
    """`log((count + step)! / count!)`, less the straight line `step * log(count + 1 + _SHIFT)`."""
    z = count + (1 + _SHIFT)
    end, moved = z + step, count + step
    shift = (moved + 1) / (count + 1)
    for i in range(2, _SHIFT + 1):
        shift = shift * ((moved + i) / (count + i))
    bend = (end - 0.5) * log1p(step / z) - step
    return bend + (_stirling_tail(end) - _stirling_tail(z)) - log(shift)


def _propose(
    source: Source,
    rising: int,
    length: int,
    centre: Array,
    width: Array,
    slope: Array,
    *counts: Array,
) -> tuple[Array, Array]:
    """Steps from the mode. The first `rising` of the counts go up with a step, and others down."""
    height = 1 - source._uniform(length)
    step = floor(centre + width * (source._uniform(length) - 0.5) / height)
    log_mass = step * slope
    outside = []
    for i, count in enumerate(counts):
        own = step if i < rising else -step
        log_mass = log_mass - _log_factorial_bend(count, own)
        outside.append(own < -count)
    rejected = 2 * log(height) > log_mass
    for condition in outside:
        rejected = rejected | condition
    return step, rejected


def steps_from_mode(
    source: Source,
    shape: Shape,
    mean_past_mode: Array,
    variance: Array,
    odds: Array,
    rising: Sequence[Array],
    falling: Sequence[Array] = (),
) -> Array:
    """int64 differences from the mode, at which the factorials have these arguments."""
    if variance.dtype.itemsize == 4 and is_any(variance > _FLOAT32_VARIANCE_LIMIT):
        raise ValueError(
            f"device {variance.device} has no float64, which counts with a variance above 2**32"
            " need: use the cpu device"
        )
    counts = [cast(count, variance.dtype) for count in (*rising, *falling)]
    for i, count in enumerate(counts):
        z = count + (1 + _SHIFT)
        odds = odds / z if i < len(rising) else odds * z
    width = math.sqrt(8 / math.e) * sqrt(variance + 0.5) + (3 - math.sqrt(12 / math.e))
    propose = partial(_propose, source, len(rising))
    steps = until_accepted(propose, shape, mean_past_mode + 0.5, width, log(odds), *counts)
    return cast(steps, int64)
