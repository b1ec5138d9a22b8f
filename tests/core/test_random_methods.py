"""The generator's shapes, dtypes, errors and edge cases, with NumPy's as the reference."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from core_helpers import to_numpy
from numpy.testing import assert_allclose, assert_array_equal

import arrayarm as xp
from arrayarm.random import default_rng

NAN, INF = math.nan, math.inf
# For each method, parameters that it takes, and then some that it refuses.
PARAMETERS = {
    "beta": [(2, 3), (0, 1), (1, -1)],
    "binomial": [(50, 0.4), (-1, 0.5), (5, 1.5), (5, NAN)],
    "chisquare": [(3,), (0,)],
    "exponential": [(2,), (-1,)],
    "f": [(3, 4), (0, 1), (1, 0)],
    "gamma": [(0.5, 2), (-1, 1), (1, -1)],
    "geometric": [(0.3,), (0,), (1.1,), (NAN,)],
    "gumbel": [(1, 2), (0, -1)],
    "hypergeometric": [(9, 8, 7), (-1, 5, 1), (2, 2, 5), (10**9, 1, 1)],
    "integers": [(2, 9), (3, 3), (4, 3)],
    "laplace": [(1, 2), (0, -1)],
    "logistic": [(1, 2), (0, -1)],
    "lognormal": [(1, 2), (0, -1)],
    "logseries": [(0.6,), (1,), (-0.1,), (NAN,)],
    "negative_binomial": [(3, 0.4), (0, 0.5), (1, 0), (NAN, 0.5), (1e30, 0.5)],
    "noncentral_chisquare": [(3, 2), (0, 1), (1, -1)],
    "noncentral_f": [(3, 4, 2), (0, 1, 1), (1, 1, -1)],
    "normal": [(1, 2), (0, -1)],
    "pareto": [(3,), (0,)],
    "poisson": [(30,), (-1,), (NAN,), (1e19,)],
    "power": [(3,), (0,)],
    "random": [()],
    "rayleigh": [(2,), (-1,)],
    "standard_cauchy": [()],
    "standard_exponential": [()],
    "standard_gamma": [(3,), (-1,)],
    "standard_normal": [()],
    "standard_t": [(3,), (0,)],
    "triangular": [(0, 1, 3), (1, 0, 3), (0, 4, 3), (1, 1, 1)],
    "uniform": [(1, 3), (3, 1), (0, INF), (NAN, 1), (-1e308, 1e308)],
    "vonmises": [(1, 2), (0, -1)],
    "wald": [(1, 2), (0, 1), (1, 0)],
    "weibull": [(2,), (-1,)],
    "zipf": [(2,), (1,), (NAN,)],
}
GRID = np.arange(24).reshape(2, 3, 4)
EYE = np.eye(2)
CALLS = [
    lambda rng: rng.random(3, dtype="float32"),
    lambda rng: rng.random(np.array([2, 3])),
    lambda rng: rng.random(-1),
    lambda rng: rng.random(2.0),
    lambda rng: rng.random((2, -3)),
    lambda rng: rng.random(2**70),
    lambda rng: rng.random(3, dtype=int),
    lambda rng: rng.random(3, out=np.empty(4)),
    lambda rng: rng.random(out=np.empty(4, "float32")),
    lambda rng: rng.standard_normal((2, 2), np.float32, np.empty((2, 2), "float32")),
    lambda rng: rng.standard_exponential(3, "float32", "inv"),
    lambda rng: rng.standard_gamma(0.5, 3, "float32"),
    lambda rng: rng.standard_gamma([1, 2], out=np.empty((3, 2))),
    lambda rng: rng.normal([1, 2], [1, 2, 3]),
    lambda rng: rng.normal([1, 2], size=()),
    lambda rng: rng.normal(1j),
    lambda rng: rng.binomial([2.5], 0.5),
    lambda rng: rng.integers(0),
    lambda rng: rng.integers(0, size=0),
    lambda rng: rng.integers(0, endpoint=True),
    lambda rng: rng.integers(5.0, dtype=int),
    lambda rng: rng.integers(5, dtype=float),
    lambda rng: rng.integers(3, dtype=bool),
    lambda rng: rng.integers(-1, 5, dtype="uint8"),
    lambda rng: rng.integers(257, dtype="uint8"),
    lambda rng: rng.integers(256, dtype="uint8", endpoint=True),
    lambda rng: rng.integers(np.array([1, 257]), dtype="uint8"),
    lambda rng: rng.integers(np.array([1, 0]), dtype="uint8"),
    lambda rng: rng.integers([1, 2**64], dtype="uint64"),
    lambda rng: rng.integers(2**63 + 1),
    lambda rng: rng.choice(5),
    lambda rng: rng.choice(np.int8(5), (2, 3)),
    lambda rng: rng.choice(0),
    lambda rng: rng.choice(0, 0),
    lambda rng: rng.choice(2.5),
    lambda rng: rng.choice([], 1),
    lambda rng: rng.choice([1.5, 2.5], 3, p=[0.5, 0.5]),
    lambda rng: rng.choice(GRID),
    lambda rng: rng.choice(GRID, (5, 6), axis=1),
    lambda rng: rng.choice(GRID, 2, replace=False, axis=-1),
    lambda rng: rng.choice(GRID, axis=3),
    lambda rng: rng.choice(3, replace=False),
    lambda rng: rng.choice(3, 4, replace=False),
    lambda rng: rng.choice(3, 2, replace=False, p=[1, 0, 0]),
    lambda rng: rng.choice(3, p=[0.5, 0.5]),
    lambda rng: rng.choice(2, p=[0.5, 0.6]),
    lambda rng: rng.choice(2, p=[1.5, -0.5]),
    lambda rng: rng.choice(2, p=[NAN, 1]),
    lambda rng: rng.choice(10, p=np.full(10, 0.1, "float32")),
    lambda rng: rng.permutation(0),
    lambda rng: rng.permutation(2.5),
    lambda rng: rng.permutation(GRID, axis=2),
    lambda rng: rng.permutation(GRID, axis=3),
    lambda rng: rng.permuted(GRID),
    lambda rng: rng.permuted(np.zeros((0, 3)), axis=0),
    lambda rng: rng.permuted(GRID, axis=1, out=np.empty(3, int)),
    lambda rng: rng.shuffle((1, 2)),
    lambda rng: rng.shuffle(np.array(1)),
    lambda rng: rng.shuffle([[1], [2]], axis=1),
    lambda rng: rng.shuffle(np.broadcast_to(1, 3)),
    lambda rng: rng.dirichlet([1, 2, 3], (4, 5)),
    lambda rng: rng.dirichlet([]),
    lambda rng: rng.dirichlet([1, -1]),
    lambda rng: rng.dirichlet([[1, 1]]),
    lambda rng: rng.multinomial(5, [1]),
    lambda rng: rng.multinomial(5, [0.5, 0.5], 0),
    lambda rng: rng.multinomial([[5], [6]], [[0.2, 0.8]] * 3, (4, 2, 3)),
    lambda rng: rng.multinomial(5, []),
    lambda rng: rng.multinomial(5, [0.7, 0.7, 0]),
    lambda rng: rng.multinomial(-1, [0.5, 0.5]),
    lambda rng: rng.multivariate_normal([0, 1], EYE),
    lambda rng: rng.multivariate_normal([0, 1], EYE, (3, 4), method="cholesky"),
    lambda rng: rng.multivariate_normal([0, 1, 2], EYE),
    lambda rng: rng.multivariate_normal([0, 1], EYE, method="qr"),
    lambda rng: rng.multivariate_normal([0, 1], -EYE, check_valid="raise"),
    lambda rng: rng.multivariate_normal([0, 1], -EYE, check_valid="raise", method="eigh"),
    lambda rng: rng.multivariate_normal([0, 1], -EYE, method="cholesky"),
    lambda rng: rng.multivariate_hypergeometric([3, 4, 5], 6, (2, 2)),
    lambda rng: rng.multivariate_hypergeometric([], 0),
    lambda rng: rng.multivariate_hypergeometric([3, 4], 8),
    lambda rng: rng.multivariate_hypergeometric([3, -4], 1),
]


@pytest.fixture
def rng():
    return default_rng(0, "cpu")


def assert_like_numpy(rng, call):
    try:
        with np.errstate(all="ignore"):
            theirs = np.asarray(call(np.random.default_rng(0)))
    except Exception as error:
        with pytest.raises(type(error)):
            call(rng)
    else:
        ours = call(rng)
        assert (type(ours), ours.shape, ours.dtype) == (
            type(xp.ones(0)),
            theirs.shape,
            theirs.dtype,
        )


@pytest.mark.parametrize("name", PARAMETERS)
def test_shapes_dtypes_and_errors_of_a_distribution(rng, name):
    def check(*args, **options):
        assert_like_numpy(rng, lambda each: getattr(each, name)(*args, **options))

    good, *refused = PARAMETERS[name]
    for size in (None, (), 0, 3, (2, 0), [2, 3]):
        check(*good, size=size)
    for i, size in itertools.product(range(len(good)), (None, (4, 2, 3), (3, 3))):
        check(*good[:i], np.full((2, 1), good[i]), *good[i + 1 :], size=size)
    for bad in refused:
        check(*bad)
        check(*([first, second] for first, second in zip(good, bad, strict=True)))


@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"line {call.__code__.co_firstlineno}")
def test_shapes_dtypes_and_errors_of_other_calls(rng, call):
    assert_like_numpy(rng, call)


@pytest.mark.parametrize("name", PARAMETERS)
def test_extreme_parameters_end_in_values_or_a_refusal(rng, name):
    good = PARAMETERS[name][0]
    for i, extreme in itertools.product(
        range(len(good)), (NAN, INF, 0, 5e-324, 1e-30, 1e18, 1e300)
    ):
        try:
            x = np.asarray(getattr(rng, name)(*good[:i], extreme, *good[i + 1 :], size=40))
        except (ValueError, OverflowError):
            continue
        assert x.shape == (40,)
        assert x.dtype.kind == "f" or (x >= 0).all()
        assert extreme not in (0, 1e18) or not np.isnan(x).any()


@pytest.mark.parametrize(
    ("name", "parameters", "value"),
    [
        ("normal", (3, 0), 3),
        ("uniform", (2, 2), 2),
        ("gamma", (0, 1), 0),
        ("gamma", (NAN, 1), NAN),
        ("gamma", (INF, 1), INF),
        ("weibull", (0,), 0),
        ("vonmises", (1, INF), 1),
        ("poisson", (0,), 0),
        ("binomial", (7, 1), 7),
        ("binomial", (2**63 - 1, 1), 2**63 - 1),
        ("binomial", (0, 0.5), 0),
        ("negative_binomial", (3, 1), 0),
        ("hypergeometric", (4, 5, 9), 4),
        ("hypergeometric", (0, 0, 0), 0),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), 2**63 - 1),
        ("logseries", (0,), 1),
        ("zipf", (INF,), 1),
    ],
    ids=str,
)
def test_distributions_with_one_value(rng, name, parameters, value):
    assert_array_equal(getattr(rng, name)(*parameters, size=50), np.full(50, value))


def test_tiny_concentrations_give_corners_and_not_nan(rng):
    assert set(rng.beta(1e-320, 1e-320, 50).tolist()) == {0, 1}
    corners = np.asarray(rng.dirichlet([1e-320, 0, 1e-320], 50))
    assert {tuple(row) for row in corners} == {(1, 0, 0), (0, 0, 1)}


@pytest.mark.parametrize("dtype", [f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)])
def test_integers_reach_both_ends_of_every_dtype(rng, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    assert set(rng.integers(low, low + 2, 99, dtype).tolist()) == {low, low + 1}
    assert set(rng.integers(high - 1, high + 1, 99, dtype).tolist()) == {high - 1, high}
    bounds = np.array([[low, high - 1, low], [low + 1, high, high]], dtype)
    x = np.asarray(rng.integers(*bounds, (999, 3), dtype, endpoint=True))
    assert (set(x[:, 0]), set(x[:, 1])) == ({low, low + 1}, {high - 1, high})
    for whole in x[:, 2].copy(), np.asarray(rng.integers(low, high + 1, 999, dtype)):
        assert_allclose(np.unpackbits(whole.view("uint8")).reshape(999, -1).mean(0), 0.5, atol=0.07)


def test_integers_as_bool(rng):
    assert set(rng.integers(2, size=99, dtype=bool).tolist()) == {False, True}
    assert rng.integers([0, 1], [1, 2], dtype=bool).tolist() == [False, True]


@pytest.mark.parametrize("bits", [32, 64])
def test_integers_have_no_bias_where_a_remainder_or_one_product_would(rng, bits):
    x = np.asarray(rng.integers(3 << (bits - 2), size=9000, dtype=f"uint{bits}"))
    for thirds in x >> (bits - 2), x % 3:
        assert_allclose(np.bincount(thirds.astype(int)), 3000, atol=200)


def test_bytes(rng):
    assert [len(rng.bytes(n)) for n in (0, 1, 8, 13)] == [0, 1, 8, 13]
    assert len(set(rng.bytes(5000))) == 256
    with pytest.raises(ValueError, match="negative"):
        rng.bytes(-1)


def test_out_may_be_a_view_or_numpys(rng):
    ours, theirs = xp.zeros((4, 6), device="cpu"), np.zeros(5)
    rng.random(out=ours[:, ::2]), rng.standard_normal(out=theirs)
    assert_array_equal(np.asarray(ours) > 0, np.tile([True, False], (4, 3)))
    assert theirs.all()


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_shuffle_and_permutation_move_whole_slices(device, axis):
    host = np.arange(9 * 8 * 7).reshape(9, 8, 7)
    order = to_numpy(default_rng(1, device).permutation(host.shape[axis]))
    assert sorted(order) == list(range(host.shape[axis])) != order.tolist()
    wanted, x = host.take(order, axis), xp.asarray(host, device=device, copy=True)
    assert_array_equal(to_numpy(default_rng(1, device).permutation(x, axis)), wanted)
    for shuffled in (x, host):
        assert default_rng(1, device).shuffle(shuffled, axis) is None
        assert_array_equal(to_numpy(shuffled), wanted)


def test_shuffle_takes_any_objects_and_choice_names_a_remedy(device):
    order = default_rng(2, device).permutation(8).tolist()
    for items in list("abcdefgh"), np.array(list("abcdefgh")):
        default_rng(2, device).shuffle(items)
        assert list(items) == ["abcdefgh"[i] for i in order]
    with pytest.raises(TypeError, match=r"arrayarm\.numpy\.random"):
        default_rng(2, device).choice(["a", "b"])


def test_a_long_permutation_is_sorted_by_whole_keys(rng, monkeypatch):
    packed = default_rng(0, "cpu").permutation(500)
    monkeypatch.setattr("arrayarm._api.random.arrangements._PACKED_UP_TO", 100)
    assert_array_equal(rng.permutation(500), packed)


def test_permuted_gives_each_line_an_order_of_its_own(rng):
    x = xp.asarray(np.tile([[1], [2], [3]], 3000), device="cpu")
    assert rng.permuted(x, axis=0, out=x) is x
    tally = Counter(map(tuple, x.T.tolist()))
    assert tally.keys() == set(itertools.permutations([1, 2, 3]))
    assert_allclose(list(tally.values()), 500, atol=90)
    assert sorted(np.ravel(rng.permuted(GRID))) == list(range(24))


@pytest.mark.parametrize("population", [200, 3200, 2**63 - 1])
def test_a_choice_without_replacement_has_no_repeats(rng, population):
    chosen = rng.choice(population, 200, replace=False).tolist()
    assert len(set(chosen)) == 200
    assert 0 <= min(chosen) < population / 10 < population * 0.9 < max(chosen) < population
    assert chosen != sorted(chosen)


def test_nothing_of_probability_0_is_chosen(device):
    rng, p = default_rng(3, device), [0, 0.25, 0, 0.75, 0]
    assert set(rng.choice(5, 999, p=p).tolist()) == {1, 3}
    assert set(rng.choice(5, 2, replace=False, p=p).tolist()) == {1, 3}


def test_an_invalid_covariance_warns(rng):
    with pytest.warns(RuntimeWarning, match="semidefinite"):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]])


def test_an_array_on_another_device_is_refused(opencl):
    rng, x = default_rng(0, opencl), xp.ones(3, dtype=xp.float32, device="cpu")
    for call in rng.normal, rng.shuffle, lambda x: rng.random(dtype=xp.float32, out=x):
        with pytest.raises(ValueError, match="different devices"):
            call(x)
