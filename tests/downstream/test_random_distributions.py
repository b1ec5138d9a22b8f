"""SciPy's tests of fit, on seeded draws from every distribution."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from arrayarm.random import default_rng

COUNT = 100_000
# There are a few hundred tests, of which a right generator should fail none.
SIGNIFICANCE = 1e-4

REALS = [
    ("random", (), stats.uniform()),
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("standard_normal", (), stats.norm()),
    ("normal", (3, 0.5), stats.norm(3, 0.5)),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (3,), stats.expon(0, 3)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, 0, math.e)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("rayleigh", (2,), stats.rayleigh(0, 2)),
    ("standard_cauchy", (), stats.cauchy()),
    ("weibull", (1.7,), stats.weibull_min(1.7)),
    ("pareto", (2.5,), stats.lomax(2.5)),
    ("power", (2.5,), stats.powerlaw(2.5)),
    ("triangular", (-1, 0, 3), stats.triang(0.25, -1, 4)),
    ("triangular", (0, 2, 2), stats.triang(1, 0, 2)),
    ("wald", (2, 5), stats.invgauss(0.4, 0, 5)),
    *(("standard_gamma", (a,), stats.gamma(a)) for a in (0.2, 1, 2.5, 1e5)),
    ("gamma", (3, 2), stats.gamma(3, 0, 2)),
    *(("beta", ab, stats.beta(*ab)) for ab in ((2, 5), (0.5, 0.5), (0.2, 30))),
    ("chisquare", (3,), stats.chi2(3)),
    ("standard_t", (1.5,), stats.t(1.5)),
    ("f", (3, 8), stats.f(3, 8)),
    *(("noncentral_chisquare", (df, 4), stats.ncx2(df, 4)) for df in (0.5, 1, 3)),
    ("noncentral_f", (3, 8, 2), stats.ncf(3, 8, 2)),
    *(("vonmises", (0, kappa), stats.vonmises(kappa)) for kappa in (1e-3, 2, 1e4)),
]
COUNTS = [
    ("integers", (-3, 34), stats.randint(-3, 34)),
    *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.3, 9.9, 10, 57.5, 1e7)),
    *(
        ("binomial", np_, stats.binom(*np_))
        for np_ in ((1, 0.5), (12, 0.7), (10**9, 3e-9), (20, 0.5), (999, 0.9), (10**8, 0.25))
    ),
    *(("negative_binomial", (n, 0.3), stats.nbinom(n, 0.3)) for n in (0.5, 20)),
    *(
        ("hypergeometric", (good, bad, n), stats.hypergeom(good + bad, good, n))
        for good, bad, n in ((1, 1, 1), (5, 9, 6), (3, 500, 40), (90, 4, 80), (4000, 7000, 900))
    ),
    ("geometric", (0.15,), stats.geom(0.15)),
    ("logseries", (0.9,), stats.logser(0.9)),
    ("zipf", (2.5,), stats.zipf(2.5)),
]


def name_of(value):
    return "" if hasattr(value, "cdf") else str(value)


def fetch(x):
    return np.from_dlpack(x, device="cpu")


def assert_reals_fit(x, distribution):
    assert stats.kstest(x.astype("float64"), distribution.cdf).pvalue > SIGNIFICANCE


def assert_tally_fits(tally, probabilities):
    assert stats.chisquare(tally, np.sum(tally) * np.asarray(probabilities)).pvalue > SIGNIFICANCE


def assert_counts_fit(x, distribution):
    lowest, highest = distribution.support()
    assert lowest <= x.min() <= x.max() <= highest
    ends = np.unique(distribution.ppf(np.linspace(0.001, 0.999, 60)))
    ends = ends[distribution.sf(ends) > 1e-4]
    tally = np.bincount(np.searchsorted(ends, x), minlength=ends.size + 1)
    assert_tally_fits(tally, np.diff([0, *distribution.cdf(ends), 1]))


@pytest.fixture
def rng(device):
    return default_rng(2024, device)


@pytest.mark.parametrize(("name", "parameters", "distribution"), REALS, ids=name_of)
def test_reals(rng, name, parameters, distribution):
    assert_reals_fit(fetch(getattr(rng, name)(*parameters, size=COUNT)), distribution)


@pytest.mark.parametrize(("name", "parameters", "distribution"), COUNTS, ids=name_of)
def test_counts(rng, name, parameters, distribution):
    assert_counts_fit(fetch(getattr(rng, name)(*parameters, size=COUNT)), distribution)


def test_single_precision():
    rng = default_rng(1, "cpu")
    assert_reals_fit(fetch(rng.random(COUNT, "float32")), stats.uniform())
    assert_reals_fit(fetch(rng.standard_normal(COUNT, "float32")), stats.norm())
    assert_reals_fit(fetch(rng.standard_exponential(COUNT, "float32")), stats.expon())
    assert_reals_fit(fetch(rng.standard_gamma(0.7, COUNT, "float32")), stats.gamma(0.7))


def test_huge_counts_are_normal_and_have_random_last_digits():
    rng = default_rng(2, "cpu")
    poisson, binomial = rng.poisson(2.0**62, COUNT), rng.binomial(2**62, 0.5, COUNT)
    for x, mean, deviation in (poisson, 2**62, 2**31), (binomial, 2**61, 2**30):
        assert_reals_fit(fetch(x) - mean, stats.norm(0, deviation))
        assert_tally_fits(np.bincount(fetch(x) % 16), [1 / 16] * 16)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_tails_of_the_normal_distribution(dtype):
    x = fetch(default_rng(3, "cpu").standard_normal(4_000_000, dtype))
    ends = [-np.inf, -4.5, -4, -3.5, -3, 0, 3, 3.5, 4, 4.5, np.inf]
    assert_tally_fits(np.histogram(x, ends)[0], np.diff(stats.norm.cdf(ends)))


def test_neighbours_draws_and_children_are_independent(rng):
    x, later = fetch(rng.normal(size=COUNT)), fetch(rng.normal(size=COUNT))
    first, second = (fetch(child.normal(size=COUNT)) for child in rng.spawn(2))
    for pair in (x[::2], x[1::2]), (x[:-2], x[2:]), (x, later), (x, first), (first, second):
        tally, *_ = np.histogram2d(*stats.norm.cdf(pair), bins=8, range=[(0, 1)] * 2)
        assert_tally_fits(tally.ravel(), [1 / 64] * 64)


def test_each_element_follows_its_own_parameters(rng):
    size = (COUNT // 4, 3)
    shapes, means = [0.3, 1, 40], [0.2, 1, 300]
    for a, column in zip(shapes, fetch(rng.gamma(shapes, size=size)).T, strict=True):
        assert_reals_fit(column, stats.gamma(a))
    for lam, column in zip(means, fetch(rng.poisson(means, size)).T, strict=True):
        assert_counts_fit(column, stats.poisson(lam))
    for n, column in zip([1, 4, 99], fetch(rng.binomial([1, 4, 99], 0.3, size)).T, strict=True):
        assert_counts_fit(column, stats.binom(n, 0.3))


def test_choice_follows_its_probabilities(rng):
    p = [0.1, 0.2, 0.3, 0.4]
    assert_tally_fits(np.bincount(fetch(rng.choice(4, COUNT, p=p))), p)


@pytest.mark.parametrize("p", [None, [0.1, 0.2, 0.3, 0.4]], ids=["even", "weighted"])
def test_ordered_pairs_without_replacement(p):
    rng, pairs = default_rng(4, "cpu"), list(itertools.permutations(range(4), 2))
    found = [tuple(rng.choice(4, 2, replace=False, p=p).tolist()) for _ in range(3000)]
    p = p or [0.25] * 4
    assert_tally_fits([*map(found.count, pairs)], [p[i] * p[j] / (1 - p[i]) for i, j in pairs])


def test_every_order_is_as_likely(rng):
    rows = fetch(rng.permuted(np.tile(np.arange(4), (COUNT // 4, 1)), axis=1))
    assert_tally_fits(np.unique(rows, axis=0, return_counts=True)[1], [1 / 24] * 24)


def test_dirichlet(rng):
    alpha = [0.4, 2, 5]
    x = fetch(rng.dirichlet(alpha, COUNT // 4))
    assert_allclose(x.sum(1), 1, rtol=4 * np.finfo(x.dtype).eps)
    for a, column in zip(alpha, x.T, strict=True):
        assert_reals_fit(column, stats.beta(a, sum(alpha) - a))


def test_multinomial(rng):
    p = [0.1, 0.25, 0.05, 0.2, 0.4]
    x = fetch(rng.multinomial(80, p, COUNT // 8))
    assert_array_equal(x.sum(1), 80)
    for share, column in zip([*p, p[1] + p[2]], [*x.T, x[:, 1] + x[:, 2]], strict=True):
        assert_counts_fit(column, stats.binom(80, share))


def test_multivariate_hypergeometric(rng):
    colors = [5, 40, 17]
    x = fetch(rng.multivariate_hypergeometric(colors, 30, COUNT // 8))
    assert_array_equal(x.sum(1), 30)
    for items, column in zip(colors, x.T, strict=True):
        assert_counts_fit(column, stats.hypergeom(sum(colors), items, 30))


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal(method):
    mean, cov = np.array([1, -2, 3]), np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 3]])
    rng = default_rng(5, "cpu")
    x = fetch(rng.multivariate_normal(mean, cov, COUNT, check_valid="raise", method=method))
    for along in np.array([[1, 0, 0], [1, 1, 0], [1, -2, 3]]):
        assert_reals_fit(x @ along, stats.norm(mean @ along, math.sqrt(along @ cov @ along)))
