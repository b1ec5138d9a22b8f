"""Powers, quotients and shifts, whose kernels have ways of their own for some second operands."""

import math

import numpy as np
import pytest
from layouts import sample
from operating import FLOATS, arguments, assert_same, edge_values, every_pair, is_ours, run
from operating import worst_error as error_of

from arrayarm._core import dtypes

INTEGERS = [dtype for dtype in dtypes.STANDARD if dtype.kind in "iu"]
EXPONENTS = [*np.arange(-5, 10) / 2, 5, -7, 1 / 3, 2.2, 101, np.inf, np.nan]
floats = pytest.mark.parametrize("dtype", FLOATS, ids=str)
integers = pytest.mark.parametrize("dtype", INTEGERS, ids=str)


def assert_accurate_power(x, y):
    if is_ours("pow", x.dtype):
        assert error_of("pow", x, y) <= 1.5
        return
    with np.errstate(all="ignore"):
        assert_same(run("pow", x.dtype, x, y), np.pow(x, y))


@floats
@pytest.mark.parametrize("count", [300, pytest.param(30_000, marks=pytest.mark.native)])
def test_powers_whose_exponent_magnifies_the_error(dtype, count):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    x = np.concatenate([rng.uniform(0.5, 2, count), 1 + rng.normal(0, 1e-3, count)]).astype(dtype)
    x = x[x != 1]
    logarithms = rng.uniform(math.log(info.smallest_subnormal) - 2, math.log(info.max) + 2, len(x))
    y = (logarithms / np.log(x)).astype(dtype)
    assert_accurate_power(x, y)
    assert_accurate_power(-x, np.round(y))


@floats
def test_an_exponent_acts_alike_as_a_constant_and_among_others(dtype):
    x, exponents = arguments(dtype, 25, 1), np.array(EXPONENTS, dtype)
    pairs = every_pair(exponents, x)[::-1]
    assert_accurate_power(*pairs)
    if is_ours("pow", dtype):
        mixed = run("pow", dtype, *pairs).reshape(len(x), -1)
        for column, y in enumerate(exponents):
            assert_same(run("pow", dtype, x, y), mixed[:, column], str(y))
        for base in dtype.type(2), dtype.type(-0.3):
            assert_same(run("pow", dtype, base, x), run("pow", dtype, np.full_like(x, base), x))


@floats
def test_powers_that_the_dtype_holds_are_exact(dtype):
    info = np.finfo(dtype)
    cases = [(2, k, 2.0**k) for k in range(info.minexp - info.nmant, info.maxexp)]
    cases += [(10, k, 10**k) for k in range(11 if dtype.itemsize == 4 else 23)]
    for n in range(2, 200):
        exponents = range(int(info.nmant / math.log2(n)) + 1)
        cases += [(-n, k, (-n) ** k) for k in exponents]
        cases += [(n * n, k / 2, n**k) for k in exponents]
    x, y, want = np.array(cases, float).T.astype(dtype, order="C")
    if is_ours("pow", dtype):
        assert_same(run("pow", dtype, x, y), want)
    x = arguments(dtype, 20, 2)
    assert_same(run("pow", dtype, x, dtype.type(1)), x)


def assert_as_numpy(name, x, y):
    with np.errstate(all="ignore"):
        want = getattr(np, name)(x, y)
    assert_same(run(name, x.dtype, x, y), want, f"{name} {y if np.isscalar(y) else ''}")


@floats
@pytest.mark.parametrize("name", ["floor_divide", "remainder"])
def test_float_quotients_next_to_whole_numbers(name, dtype):
    rng = np.random.default_rng(3)
    y = (rng.standard_normal(1500) * np.exp(rng.uniform(-100, 30, 1500))).astype(dtype)
    whole = np.round(np.exp2(rng.uniform(-2, np.finfo(dtype).nmant + 3, 1500)))
    x = (y * whole * rng.choice([-1, 1], 1500)).astype(dtype)
    for near in x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf), rng.permutation(x):
        assert_as_numpy(name, near, y)


def of_every_size(rng, count, dtype):
    shifts = np.sort(rng.integers(8 * dtype.itemsize, size=count)).astype(dtype)
    return np.concatenate([edge_values(dtype), sample(rng, count, dtype) >> shifts])


@integers
@pytest.mark.parametrize("name", ["floor_divide", "remainder"])
def test_integer_quotients(name, dtype):
    rng = np.random.default_rng(4)
    x, divisors = of_every_size(rng, 200, dtype), of_every_size(rng, 24, dtype)
    if dtype.itemsize == 1:
        x = divisors = np.arange(256).astype(dtype)
    assert_as_numpy(name, *every_pair(x, divisors))
    for y in divisors:
        multiples = x - x % (y or dtype.type(1))
        assert_as_numpy(name, np.concatenate([x, multiples, multiples - 1]), y)


@integers
@pytest.mark.parametrize("name", ["pow", "bitwise_left_shift", "bitwise_right_shift"])
def test_every_count(name, dtype):
    x = of_every_size(np.random.default_rng(5), 40, dtype)
    counts = np.concatenate([np.arange(8 * dtype.itemsize + 2, dtype=dtype), edge_values(dtype)])
    if name == "pow":
        counts = counts[counts >= 0]
    assert_as_numpy(name, *every_pair(counts, x)[::-1])
    for count in counts:
        assert_as_numpy(name, x, count)
