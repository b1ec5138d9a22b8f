"""The value of every elementwise operation, and the bounds that docs/accuracy.md states."""

import cmath
import math

import numpy as np
import pytest
from kernel_helpers import apply, assert_identical, runtime_of

from arrayarm._core.operations import OPS

INTEGERS = ["bool", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))]
REALS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
SAMPLES = 4000

# In units in the last place. Operations that are not listed are exact or correctly rounded.
REAL_BOUNDS = {
    **dict.fromkeys(["expm1", "exp", "log", "log2", "log10"], 3),
    **dict.fromkeys(["sin", "cos", "asin", "acos", "sinh", "cosh", "asinh", "acosh", "hypot"], 4),
    **dict.fromkeys(["tan", "atan", "tanh", "atanh"], 5),
    "log1p": 2,
    "atan2": 6,
    "pow": 16,
}
# In units in the last place of the result's magnitude.
COMPLEX_BOUNDS = {
    **dict.fromkeys(["abs", "multiply", "square", "divide", "reciprocal", "sign", "sqrt"], 4),
    **dict.fromkeys(["exp", "expm1", "log", "log1p", "log2", "log10"], 8),
    **dict.fromkeys(["sin", "cos", "sinh", "cosh"], 8),
    **dict.fromkeys(["asin", "acos", "atan", "asinh", "acosh", "atanh", "tan", "tanh"], 12),
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def rt(opencl):
    return runtime_of(opencl)


def names(dtype):
    kind = np.dtype(dtype).kind
    return [op.name for op in OPS.values() if kind in op.kinds and not op.special and op.arity < 3]


def operands_of(name, values):
    """Every value, or every pair of them."""
    return [values] if OPS[name].arity == 1 else [x.ravel() for x in np.meshgrid(values, values)]


def spread_reals(rng, dtype):
    """Of every magnitude, with more where functions are usually called, overflow or near 1."""
    info, n = np.finfo(dtype), SAMPLES
    parts = [
        np.exp2(rng.uniform(info.minexp, info.maxexp, n)),
        np.exp2(rng.uniform(-30, 30, n)),
        rng.uniform(0, 4, 2 * n),
        rng.uniform(0, 1.02 * math.log(info.max), n),
        1 + rng.normal(size=n) * np.exp2(rng.uniform(-info.nmant, 0, n)),
    ]
    return (rng.permutation(np.concatenate(parts)) * rng.choice([-1, 1], 6 * n)).astype(dtype)


def join(real, imag):
    z = np.empty(real.shape, np.result_type(real, np.complex64))
    z.real, z.imag = real, imag
    return z


def spread_complexes(rng, dtype):
    real = np.finfo(dtype).dtype
    circle = np.exp(1j * rng.uniform(-4, 4, SAMPLES)).astype(dtype)
    huge = np.finfo(real).max * rng.uniform(-1, 1, (2, SAMPLES)).astype(real)
    return np.concatenate(
        [join(spread_reals(rng, real), spread_reals(rng, real)), circle, join(*huge)]
    )


def special_reals(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_normal, 0.5, 1, 1.5, 2, 2.5, 3, 7, info.max, np.inf]
    return np.array([np.nan, *sizes, *(-float(x) for x in sizes)], dtype)


def higher(x):
    wide = np.float64 if np.finfo(x.dtype).bits == 32 else np.longdouble
    return x.astype(np.result_type(wide, x))


def assert_within(got, exact, bound, name, operands):
    """Within `bound` ulps of the magnitude of `exact`, or not finite if that overflows."""
    info = np.finfo(got.dtype)
    finite = np.isfinite(exact.astype(got.dtype))
    ulp = np.exp2(np.floor(np.log2(np.maximum(abs(exact), info.smallest_normal)))) * info.eps
    errors = np.where(finite, abs(got - exact) / ulp, np.where(np.isfinite(got), np.inf, 0))
    worst = np.argmax(errors)
    given = [x[worst] for x in operands]
    assert errors[worst] <= bound, f"{name}{given} is {got[worst]}, not {exact[worst]}"


def exact_integer(name, *operands):
    if name == "pow":  # NumPy refuses negative exponents
        x, y = operands
        fractions = np.where(abs(x.astype(float)) == 1, x ** (y & 1), 0)
        return np.where(y < 0, fractions, x ** np.maximum(y, 0))
    return getattr(np, name)(*operands)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_operations_match_numpy(rt, dtype):
    if dtype == "bool":
        values = np.array([False, True])
    else:
        info = np.iinfo(dtype)
        near = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 65, 100, info.bits - 1, info.bits, info.max // 3]
        ends = [info.min, info.min + 1, info.max - 1, info.max]
        values = np.array([v for v in [*near, *(-v for v in near), *ends] if v >= info.min], dtype)
    for name in names(dtype):
        operands = operands_of(name, values)
        got, want = apply(rt, name, *operands), exact_integer(name, *operands)
        np.testing.assert_array_equal(got, want, err_msg=name, strict=True)


@pytest.mark.parametrize("dtype", REALS)
def test_real_operations_are_within_their_bounds(rt, dtype):
    rng = np.random.default_rng(1)
    for name in names(dtype):
        operands = [spread_reals(rng, dtype) for _ in range(OPS[name].arity)]
        got, exact = apply(rt, name, *operands), getattr(np, name)(*map(higher, operands))
        if name in REAL_BOUNDS:
            assert_within(got, exact, REAL_BOUNDS[name], name, operands)
        elif name == "logaddexp":  # whose terms can cancel
            limit = 4 * np.finfo(dtype).eps * np.maximum(abs(exact), 1)
            assert (abs(got - exact) <= limit).all()
        else:
            np.testing.assert_array_equal(got, getattr(np, name)(*operands), name, strict=True)


@pytest.mark.parametrize("dtype", REALS)
def test_real_special_cases(rt, dtype):
    for name in names(dtype):
        operands = operands_of(name, special_reals(dtype))
        got, want = apply(rt, name, *operands), getattr(np, name)(*operands)
        if name == "floor_divide":  # NumPy follows Python here, and not the standard
            x, y = operands
            want = np.where(np.isinf(x) | np.isinf(y), x / y, want)
        rounded = name in REAL_BOUNDS or name == "logaddexp"
        tolerance = 16 * np.finfo(dtype).eps if rounded else 0
        np.testing.assert_allclose(got, want, tolerance, err_msg=name)
        limits = np.isinf(operands[0]) & (abs(want) == 1)
        np.testing.assert_array_equal(got[limits], want[limits], name)
        if name not in ("maximum", "minimum"):  # either zero will do
            zero = want == 0
            assert (np.signbit(got[zero]) == np.signbit(want[zero])).all(), name


def exact_complex(name, *operands):
    z, *others = map(higher, operands)
    if name == "log1p":  # NumPy adds the 1 first
        near = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.angle(1 + z)
        return np.where(abs(z) < 0.5, near, np.log(1 + z))
    return getattr(np, name)(z, *others)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_operations_are_within_their_bounds(rt, dtype):
    rng = np.random.default_rng(2)
    for name in set(names(dtype)) - {"pow"}:
        operands = [spread_complexes(rng, dtype) for _ in range(OPS[name].arity)]
        if name in ("multiply", "square"):  # as in NumPy, a partial product may overflow
            operands = [z[abs(z) < np.sqrt(np.finfo(dtype).max)][:SAMPLES] for z in operands]
        got = apply(rt, name, *operands)
        if name in COMPLEX_BOUNDS:
            assert_within(got, exact_complex(name, *operands), COMPLEX_BOUNDS[name], name, operands)
        else:
            assert_identical(got, getattr(np, name)(*operands))


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_powers(rt, dtype):
    rng = np.random.default_rng(3)
    z, w = (rng.normal(size=(2, SAMPLES)) + 1j * rng.normal(size=(2, SAMPLES))).astype(dtype)
    w[::2] = rng.integers(-9, 10, SAMPLES // 2)
    exact = higher(z) ** higher(w)
    limit = 4 * np.finfo(dtype).eps * (1 + abs(w) + abs(w * np.log(z))) * abs(exact)
    assert (abs(apply(rt, "pow", z, w) - exact) <= limit).all()

    z, w = np.array([[1j, 2 + 1j, np.nan, 0, 0], [2, 3, 0, 2.5, 0]], dtype)
    np.testing.assert_array_equal(apply(rt, "pow", z, w), [-1, 2 + 11j, 1, 0, 1])


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_special_cases_and_branch_cuts(rt, dtype):
    sizes = [0.0, 0.5, 1, 2, 4, math.inf]
    parts = np.array([math.nan, *sizes, *(-x for x in sizes)], np.finfo(dtype).dtype)
    z = join(*(x.ravel() for x in np.meshgrid(parts, parts)))
    # Where a part is not finite, the standard leaves some signs of zero and of infinity open.
    signed = np.isfinite(z)
    for name in filter(lambda name: hasattr(cmath, name), names(dtype)):
        got, want = apply(rt, name, z), getattr(np, name)(z)
        if name in ("tanh", "tan", "acosh"):  # C libraries older than C17 lose these zeros
            known = z.imag == 0 if name == "tan" else z.real == 0
            lost = known & ~signed & (np.isnan(z) if name == "acosh" else True)
            fixed = {"tanh": (0, math.nan), "tan": (math.nan, 0), "acosh": (math.nan, math.pi / 2)}
            want[lost] = complex(*fixed[name])
        for ours, theirs in ((got.real, want.real), (got.imag, want.imag)):
            tolerance = 16 * np.finfo(dtype).eps
            np.testing.assert_allclose(abs(ours * 1.0), abs(theirs * 1.0), tolerance, err_msg=name)
            checked = (signed | (np.isfinite(theirs) & (theirs != 0) & ~np.isnan(z))) & (
                ours == ours
            )
            assert (np.signbit(ours[checked]) == np.signbit(theirs[checked])).all(), name


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_a_huge_part_does_not_hide_a_nan_in_the_other(rt, dtype):
    huge = float(np.finfo(dtype).max) / 8
    z = np.array([complex(math.nan, huge), complex(-huge, math.nan)], dtype)
    for name in filter(lambda name: hasattr(cmath, name) and name[:2] != "is", names(dtype)):
        got = apply(rt, name, z)
        assert np.isnan(got.real).all() and np.isnan(got.imag).all(), name


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_expm1_and_sign_at_the_edges(rt, dtype):
    inf, nan = math.inf, math.nan
    z = np.array([complex(-0.0, 0), complex(inf, 0), complex(-inf, 2), complex(-inf, inf)], dtype)
    assert_identical(apply(rt, "expm1", z), np.array([0, inf, -1, -1], dtype))
    z = np.array([0, complex(inf, nan), complex(-inf, 3), 3e-30 + 4e-30j], dtype)
    want = np.array([0, complex(nan, nan), -1, 0.6 + 0.8j], dtype)
    np.testing.assert_allclose(apply(rt, "sign", z), want, 2 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "complex128"])
def test_where_takes_arrays_and_scalars(rt, dtype):
    condition = np.array([[True], [False]])
    x, y = np.array([[1, 0, 1], [0, 1, 0]], dtype)
    for operands in ((condition, x, y), (condition, x[0], y), (np.False_, x, y[1])):
        assert_identical(apply(rt, "where", *operands), np.where(*operands))
