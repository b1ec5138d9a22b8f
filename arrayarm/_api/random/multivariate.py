"""The distributions of vectors, whose components lie along the last axis."""

import math
import warnings
from collections.abc import Callable

import numpy as np

from ..._core.array import Array
from ..._core.dtypes import int64
from ..._core.protocol import Shape
from .. import factorisations, statistical
from ..arguments import as_integer, require_choice
from ..creation import zeros
from ..elementwise import exp, log, maximum, minimum, sqrt
from ..manipulation import broadcast_to, concat, reshape, stack
from ..searching import where
from .counting import MOST_ITEMS, Counting
from .parameters import (
    FINITE_WEIGHT,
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

_FINITE = rule_of("finite", lambda x: abs(x) < math.inf)


def _share_out(
    totals: Array, weights: Array, shape: Shape, split: Callable[[Array, Array, Array], Array]
) -> Array:
    """Divide totals among categories by halving, which takes few steps however many there are.

    `split(totals, left, right)` draws the share of the left half, given the weights of both.
    """
    *stacked, categories = weights.shape
    spare = (1 << (categories - 1).bit_length()) - categories
    padding = zeros((*stacked, spare), dtype=weights.dtype, device=weights.device)
    levels = [concat([weights, padding], axis=-1)]
    while levels[-1].shape[-1] > 1:
        levels.append(levels[-1][..., ::2] + levels[-1][..., 1::2])
    shares = broadcast_to(totals, shape)[..., None]
    for level in reversed(levels[:-1]):
        left = split(shares, level[..., ::2], level[..., 1::2])
        shares = reshape(stack([left, shares - left], axis=-1), (*shape, level.shape[-1]))
    return reshape(shares[..., :categories], (*shape, categories), copy=True)


class Multivariate(Counting):
    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors. `check_valid` says what to do if `cov` is no covariance matrix."""
        require_choice("method", method, ("svd", "eigh", "cholesky"))
        require_choice("check_valid", check_valid, ("warn", "raise", "ignore"))
        mean, cov = reals(self._device, "mean", mean), reals(self._device, "cov", cov, _FINITE)
        if mean.ndim != 1 or cov.shape != mean.shape * 2:
            raise ValueError(
                f"mean must be a vector and cov a square matrix of its length, but they have"
                f" shapes {mean.shape} and {cov.shape}"
            )
        shape = shape_for(size)
        if method == "cholesky":
            factor = factorisations.cholesky(cov)
        elif method == "eigh":
            values, vectors = factorisations.eigh(cov)
            factor = vectors * sqrt(abs(values))
        else:
            vectors, values, _ = factorisations.svd(cov)
            factor = vectors * sqrt(values)
        if check_valid != "ignore" and method != "cholesky" and cov.size:
            rounding = 16 * cov.shape[0] * float(np.finfo(cov.dtype).eps)
            allowed = tol + tol * abs(cov) + rounding * statistical.max(abs(cov))
            if is_any(abs(factor @ factor.T - cov) > allowed):
                complaint = "cov is not symmetric and positive semidefinite"
                if check_valid == "raise":
                    raise ValueError(complaint)
                warnings.warn(complaint, RuntimeWarning, stacklevel=2)
        return self._normal((*shape, *mean.shape)) @ factor.T + mean

    def dirichlet(self, alpha: Values, size: Size = None) -> Array:
        """Vectors of proportions that add up to 1, with means in proportion to `alpha`."""
        alpha = reals(self._device, "alpha", alpha, FINITE_WEIGHT)
        if alpha.ndim != 1:
            raise ValueError(f"alpha must be a vector, but has shape {alpha.shape}")
        g, e = self._gamma_parts(alpha, (*shape_for(size), *alpha.shape))
        if not g.size:
            return g
        # Logarithms, scaled so that the largest alpha's is finite however small that is.
        scale = minimum(statistical.max(alpha), 1)
        logs = log(g) * scale - e * (scale / abs(alpha))
        weights = exp((logs - statistical.max(logs, axis=-1, keepdims=True)) / scale)
        return where(alpha > 0, weights / statistical.sum(weights, axis=-1, keepdims=True), 0)

    def multinomial(self, n: Values, pvals: Values, size: Size = None) -> Array:
        """How often each outcome comes up in `n` trials. The last takes the probability left."""
        n, pvals = counts(self._device, "n", n), reals(self._device, "pvals", pvals, PROBABILITY)
        if not pvals.ndim or not pvals.shape[-1]:
            raise ValueError(
                f"pvals needs outcomes along its last axis, but has shape {pvals.shape}"
            )
        left_over = 1 - statistical.sum(pvals[..., :-1], axis=-1, keepdims=True)
        if is_any(left_over < -max(1e-12, 4 * float(np.finfo(pvals.dtype).eps))):
            raise ValueError("pvals[..., :-1] adds up to more than 1")

        def split(totals: Array, left: Array, right: Array) -> Array:
            return self._binomial(totals, where(right > 0, left / (left + right), 1), totals.shape)

        weights = concat([pvals[..., :-1], maximum(left_over, 0)], axis=-1)
        return _share_out(n, weights, shape_for(size, n, left_over[..., 0]), split)

    def multivariate_hypergeometric(
        self, colors: Values, nsample: int, size: Size = None, method: str = "marginals"
    ) -> Array:
        """The items of each colour among `nsample` that are taken without replacement."""
        require_choice("method", method, ("marginals", "count"))
        colors = counts(self._device, "colors", colors, MOST_ITEMS)
        if colors.ndim != 1:
            raise ValueError(f"colors must be a vector, but has shape {colors.shape}")
        total, shape = int(statistical.sum(colors)), shape_for(size)
        require("the sum of colors", total, rule_of("below 10**9", lambda x: x <= MOST_ITEMS))
        sample = counts(self._device, "nsample", as_integer("nsample", nsample), total)
        if not colors.size:
            return zeros((*shape, 0), dtype=int64, device=self._device)

        def split(totals: Array, left: Array, right: Array) -> Array:
            return self._hypergeometric(left, right, totals, totals.shape)

        return _share_out(sample, colors, shape, split)
