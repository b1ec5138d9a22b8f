"""The cpu's own operations on complex numbers."""

import numpy as np
import pytest
from guard import guarded
from layouts import sample
from operating import assert_same, edge_values, every_pair, is_ours, run
from programs import fusing_everything, own_copy

import arrayarm as xp
from arrayarm._core import dtypes
from arrayarm._core.operations import OPS

EXACT = ["add", "subtract", "negative", "conj", "round", "equal", "not_equal"]
EXACT += ["isnan", "isinf", "isfinite"]
ULP_BOUNDS = {"abs": 1.5, "multiply": 3, "square": 3, "sign": 3, "divide": 4, "reciprocal": 4}
ULP_BOUNDS |= {"exp": 4, "expm1": 8, "log1p": 8, "tanh": 8}

pytestmark = pytest.mark.parametrize("dtype", [dtypes.complex64, dtypes.complex128], ids=str)


def join(real, imaginary, dtype):
    return np.stack([real, imaginary], axis=-1).astype(dtypes.real_of(dtype)).view(dtype)[..., 0]


def awkward(dtype):
    edges = edge_values(dtypes.real_of(dtype))
    return join(*every_pair(edges, edges), dtype)


def apply(name, *operands):
    return run(name, OPS[name].result_of(operands[0].dtype), *operands[: OPS[name].arity])


def assert_same_parts(got, want, note):
    assert got.dtype == want.dtype
    assert_same(got.real, want.real, note)
    assert_same(got.imag, want.imag, note)


def test_exact_operations_match_numpy(dtype):
    z = guarded(awkward(dtype))
    for w in z, np.roll(z, 1), np.roll(z, 21), z[40]:
        for name in EXACT:
            with np.errstate(all="ignore"):
                want = getattr(np, name)(*[z, w][: OPS[name].arity])
            if name == "round":
                want = join(np.round(z.real), np.round(z.imag), dtype)
            assert_same_parts(apply(name, z, w), want, name)


def precise(name, *operands):
    z, *others = (x.astype(np.clongdouble if x.itemsize == 16 else complex) for x in operands)
    if name != "log1p":
        return getattr(np, name)(z, *others)
    # NumPy's loses a small real part.
    near = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.angle(1 + z)
    return np.where(abs(z) < 0.5, near, np.log(1 + z))


@pytest.mark.parametrize("name", ULP_BOUNDS)
@pytest.mark.parametrize("count", [100, pytest.param(5000, marks=pytest.mark.native)])
def test_functions_stay_within_their_bounds(name, dtype, count):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    reach = info.maxexp // 2 - 2 if name in ("multiply", "square") else info.maxexp + 20
    shape = (OPS[name].arity, count)
    powers = np.concatenate([rng.integers(-n, n, shape) for n in (1, 8, reach)], axis=1)
    parts = np.ldexp(rng.uniform(-1, 1, (2, *powers.shape)), np.minimum(powers, info.maxexp - 1))
    operands = join(*parts, dtype)
    with np.errstate(all="ignore"):
        exact = precise(name, *operands)
        size = np.maximum(abs(exact), info.smallest_normal)
        errors = abs(apply(name, *operands) - exact) / np.exp2(np.floor(np.log2(size))) / info.eps
    assert errors[size < info.max].max() <= ULP_BOUNDS[name]


@pytest.mark.parametrize("name", ["abs", "exp", "sign"])
def test_infinities_and_zeros_match_numpy(name, dtype):
    z = awkward(dtype)
    z = z[(np.isinf(z) | (z == 0)) & ~np.isnan(z)]
    with np.errstate(all="ignore"):
        got, want = apply(name, z), getattr(np, name)(z)
    kept = ~np.isfinite(z.imag) | (abs(z.imag) < 3)
    assert_same_parts(got[kept], want[kept], name)


def test_division_by_zero_matches_numpy(dtype):
    z = awkward(dtype)
    with np.errstate(all="ignore"):
        assert_same_parts(apply("divide", z, dtype.type(0)), z / np.zeros_like(z), "divide")


@pytest.mark.parametrize("name", ULP_BOUNDS)
def test_a_result_depends_on_neither_size_nor_neighbours(name, dtype):
    z, w = sample(np.random.default_rng(1), (2, 882), dtype)
    want = apply(name, z, w)
    z[::2], w[::2] = awkward(dtype), awkward(dtype)[::-1]
    got = apply(name, z, w)
    assert_same_parts(got[1::2], want[1::2], name)
    if is_ours(name, dtype):
        alone = [apply(name, z[i, ...], w[i, ...]) for i in range(0, 882, 45)]
        assert_same_parts(np.array(alone), got[::45], name)


def test_functions_fuse(dtype):
    host = sample(np.random.default_rng(2), 100, dtype)
    names = ["expm1", "log1p", "tanh", "sign", "exp"]
    z = own_copy(host)
    with fusing_everything(), xp.profile() as recording:
        for name in names:
            z = getattr(xp, name)(z)
        got = np.array(z)
    assert [event.detail.split()[1:] for event in recording.events] == [names]
    for name in names:
        host = apply(name, host)
    assert_same_parts(got, host, "fused")
