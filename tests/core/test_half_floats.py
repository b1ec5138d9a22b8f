"""float16 and bfloat16: stored in 16 bits, computed in float32, and rounded once."""

import math
import pickle
import tracemalloc
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from core_helpers import deferred_size, is_pending, output_of

import arrayarm as xp
from arrayarm._core.operations import OPS

EVERY_PATTERN = np.arange(1 << 16, dtype=np.uint16)


@pytest.fixture(params=["float16", "bfloat16"])
def half(request):
    return getattr(xp, request.param)


def host(x):
    return np.array(x.to_device("cpu"))


def single(values):
    with np.errstate(all="ignore"):
        return values.astype(np.float32)


def rounded(values, half):
    with np.errstate(all="ignore"):
        return single(values).astype(half)


def normal(shape, half, seed=0):
    return rounded(np.random.default_rng(seed).standard_normal(shape), half)


def assert_same(x, want):
    got = host(x)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype.kind not in "biu":
        got, want = single(got), single(want)
        np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[got == 0]))
    np.testing.assert_array_equal(got, want)


def assert_within_a_step(x, want, half):
    """Of `want`, which is wider."""
    assert (x.dtype, x.shape) == (half, want.shape)
    limits = xp.finfo(half)
    tiny = limits.eps * max(limits.smallest_normal, 1e-30)
    np.testing.assert_allclose(single(host(x)), single(rounded(want, half)), limits.eps, tiny)


def nearest(number, half):
    """By exact arithmetic, with ties to even."""
    limits, size = ml_dtypes.finfo(half), abs(Fraction(number))
    exponent = max(math.frexp(size)[1] - 1, limits.minexp)
    step = Fraction(2) ** (exponent - limits.nmant)
    value = float(round(size / step) * step)
    return math.copysign(value if value <= float(limits.max) else math.inf, number)


def test_the_dtypes_are_numpys_and_ml_dtypes():
    assert xp.float16 == np.float16
    assert xp.bfloat16 == ml_dtypes.bfloat16
    assert not {"float16", "bfloat16"} & xp.__array_namespace_info__().dtypes().keys()


@pytest.mark.native
def test_ml_dtypes_is_imported_only_for_bfloat16():
    code = """
        (xp.ones(3, dtype=xp.float16) * 2).sum()
        print("ml_dtypes" in sys.modules)
        import ml_dtypes
        print(xp.asarray(np.ones(2, ml_dtypes.bfloat16)).sum().dtype)
    """
    assert output_of(code).split() == ["False", "bfloat16"]


def test_limits_and_kinds(half):
    limits, known = xp.finfo(half), ml_dtypes.finfo(half)
    assert (limits.bits, limits.eps, limits.max) == (16, float(known.eps), float(known.max))
    assert xp.isdtype(half, "real floating")
    assert xp.can_cast(half, xp.float32)
    assert not xp.can_cast(xp.float32, half)
    assert not xp.can_cast(xp.float16, xp.bfloat16)
    assert not xp.can_cast(xp.bfloat16, xp.float16)


def test_promotion(half):
    x = xp.ones(2, dtype=half)
    for other in xp.__array_namespace_info__().dtypes().values():
        want = np.result_type(np.float16, other)
        want = half if want == np.float16 else want
        assert xp.result_type(half, other) == (x + xp.ones(2, dtype=other)).dtype == want
    assert [(x * number).dtype for number in (2, 2.5, True, 1j)] == [half, half, half, xp.complex64]
    assert (x * half.type(2)).dtype == half
    assert (xp.ones(2, dtype=xp.float16) * xp.ones(2, dtype=xp.bfloat16)).dtype == xp.float32
    assert xp.sin(xp.ones(2, dtype=xp.int8)).dtype != half


def test_every_value_widens_exactly_and_returns(device, half):
    values = EVERY_PATTERN.view(half)
    wide = xp.astype(xp.asarray(values, device=device), xp.float32)
    assert_same(wide, single(values))
    assert_same(xp.astype(xp.asarray(host(wide), device=device), half), values)


def test_float32_rounds_to_nearest_even(device, half):
    finite = np.sort(single(EVERY_PATTERN.view(half)))
    finite = finite[np.isfinite(finite)].astype(np.float64)
    ties = single((finite[1:] + finite[:-1]) / 2)
    extremes = np.float32([65519.99, 65520, 3.4e38, -3.4e38, np.inf, np.nan, 1e-45])
    values = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, 0), extremes])
    assert_same(xp.astype(xp.asarray(values, device=device), half), rounded(values, half))


@pytest.mark.parametrize("dtype", ["float64", "int32", "int64", "uint64"])
def test_wider_values_round_once(device, half, dtype):
    """Each lies just off a tie, where a stop at float32 would put it."""
    digits = ml_dtypes.finfo(half).nmant + 1
    if dtype == "float64":
        ties = [(1 + k / 2**digits) * 2.0**e for k in (1, 3) for e in (-9, 0, 12)]
        numbers = [s * math.nextafter(t, to) for t in ties for to in (0, 1e9) for s in (1, -1)]
    else:
        tops = (12, 29) if dtype == "int32" else (12, 29, 55, 62)
        ties = [2**top + k * 2 ** (top - digits) for k in (1, 3) for top in tops]
        signs = (1,) if dtype == "uint64" else (1, -1)
        numbers = [s * (t + off) for t in ties for off in (-1, 0, 1) for s in signs]
    want = rounded(np.array([nearest(number, half) for number in numbers]), half)
    assert_same(xp.astype(xp.asarray(numbers, dtype=dtype, device=device), half), want)
    assert_same(xp.asarray(numbers, dtype=half, device=device), want)
    assert_same(xp.stack([xp.full((), n, dtype=half, device=device) for n in numbers]), want)


def test_casts_to_every_dtype(device, half):
    values = rounded(np.array([0, 1, 2.5, 100, 0.25]), half)
    others = [*xp.__array_namespace_info__().dtypes(device=device).values()]
    for other in [*others, xp.float16, xp.bfloat16]:
        got = host(xp.astype(xp.asarray(values, device=device), other))
        assert got.dtype == other
        np.testing.assert_array_equal(got, single(values).astype(other))


def test_creation(device, half):
    made = {"dtype": half, "device": device}
    assert_same(xp.full((3, 37), 0.1, **made), np.full((3, 37), 0.1).astype(half))
    assert_same(xp.zeros(5, **made), np.zeros(5, half))
    assert_same(xp.eye(3, **made), np.eye(3).astype(half))
    assert_same(xp.arange(3000, **made), rounded(np.arange(3000), half))
    assert_same(xp.linspace(0, 8, 33, **made), rounded(np.linspace(0, 8, 33), half))
    assert float(xp.asarray(1e39, **made)) == math.inf


def test_every_operation_is_float32s_rounded(half):
    values = EVERY_PATTERN[::97].view(half).copy()
    values[np.isnan(single(values))] = np.nan  # a signalling one may differ, as in its 0th power
    a, b = values, np.roll(values, 331)
    for name, op in OPS.items():
        if "f" in op.kinds and op.arity < 3 and hasattr(xp, name) and name != "nextafter":
            function, operands = getattr(xp, name), (a, b)[: op.arity]
            wide = host(function(*map(single, operands)))
            assert_same(function(*operands), wide if wide.dtype == bool else rounded(wide, half))


def test_nextafter_takes_one_step(device, half):
    values = EVERY_PATTERN[:0x7B00:13].view(half)
    x = xp.asarray(values, device=device)
    up = xp.nextafter(x, math.inf)
    assert_same(up, (values.view(np.uint16) + 1).view(half))
    assert_same(xp.nextafter(-up, 0.0), (values.view(np.uint16) | 0x8000).view(half))


@pytest.mark.usefixtures("own_kernels")
def test_fusing_changes_no_bit(device, half):
    a, b = (normal(deferred_size(device) + 3, half, seed) for seed in (1, 2))
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    fused = xp.where(x > 0, x * y + 0.1, x - y)
    assert is_pending(fused)
    product, tenth = rounded(single(a) * single(b), half), single(np.array(0.1).astype(half))
    want = np.where(single(a) > 0, single(product) + tenth, single(a) - single(b))
    assert_same(fused, rounded(want, half))


def test_updates_in_place(device, half):
    a = normal((5, 41), half)
    x = xp.asarray(a, device=device, copy=True)
    x[:, ::2] *= 3
    x[0] = 0.3
    a[:, ::2], a[0] = rounded(single(a[:, ::2]) * 3, half), 0.3
    assert_same(x, a)


def test_indexing_and_joining(device, half):
    a = normal((6, 7), half)
    x, rows = xp.asarray(a, device=device), [4, 0, 4]
    assert_same(x[::-2, 1:].T, a[::-2, 1:].T)
    assert_same(x[xp.asarray(rows, device=device)], a[rows])
    assert_same(x[x > 0], a[single(a) > 0])
    assert_same(xp.concat([x, x[:2]]), np.concatenate([a, a[:2]]))
    assert_same(xp.roll(x, 3, axis=1), np.roll(a, 3, 1))
    assert x[2, 3].item() == float(x[2, 3]) == float(a[2, 3])
    assert_same(xp.asarray([x[0, 0], x[0, 1]]), a[0, :2])
    assert x.tolist() == single(a).tolist()


@pytest.mark.parametrize("name", ["sum", "mean", "std", "max", "prod"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions_round_once(device, half, name, axis):
    a = rounded(1 + single(normal((67, 35), half)) / 64, half)
    got = getattr(xp, name)(xp.asarray(a, device=device), axis=axis)
    assert_within_a_step(got, getattr(np, name)(a.astype(np.float64), axis=axis), half)


def test_sums_do_not_stall(device, half):
    ones = xp.ones((8192, 3), dtype=half, device=device)
    assert xp.sum(ones, axis=0).tolist() == [8192] * 3
    assert float(xp.cumulative_sum(ones[:, 0])[-1]) == 8192
    assert float(xp.mean(ones * 1024)) == 1024
    assert xp.sum(ones[:-1, 0], dtype=xp.float32).item() == 8191


def test_a_sum_rounds_its_terms_to_the_dtype_first(device, half):
    above = 1 + xp.finfo(half).eps / 4
    assert float(xp.sum(xp.asarray([above, -1], dtype=xp.float32, device=device), dtype=half)) == 0


@pytest.mark.parametrize("shape", [(7, 45), (2100, 130)])
def test_norms_and_searches(device, half, shape):
    a = rounded(single(normal(shape, half)) * 900, half)  # whose squares overflow float16
    x, wide = xp.asarray(a, device=device), a.astype(np.float64)
    norms = np.linalg.norm(wide, axis=1)
    assert_within_a_step(xp.linalg.vector_norm(x, axis=1), norms, half)
    assert_within_a_step(xp.linalg.normalize(x), wide / norms[:, None], half)
    assert_same(xp.argmax(x, axis=1), wide.argmax(1))
    x[3, 5] = math.nan
    assert int(xp.argmin(x)) == 3 * shape[1] + 5


@pytest.mark.native
def test_reductions_make_no_widened_copy(half):
    x = xp.asarray(normal((2000, 1000), half))
    tracemalloc.start()
    try:
        for reduce in (xp.argmax, xp.linalg.vector_norm, xp.sum):
            host(reduce(x, axis=1))
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 10
        host(xp.linalg.normalize(x)[0])
        assert tracemalloc.get_traced_memory()[1] < x.nbytes * 1.1
    finally:
        tracemalloc.stop()


def test_sorting_and_sets(device, half):
    a = normal(300, half)
    a[[5, 9, 200]] = np.nan, -np.inf, a[7]
    x, wide = xp.asarray(a, device=device), single(a)
    assert_same(xp.sort(x), np.sort(wide).astype(half))
    assert_same(xp.argsort(x), np.argsort(wide, kind="stable"))
    assert_same(xp.unique_values(x), np.unique(wide).astype(half))
    assert_same(xp.searchsorted(xp.sort(x), x[:4]), np.searchsorted(np.sort(wide), wide[:4]))
    assert_same(xp.isin(x, x[:4]), np.isin(wide, wide[:4]))


def test_factorisations_and_transforms_give_single_precision(half):
    a = normal((4, 4), half)
    for function in (xp.linalg.inv, xp.linalg.svdvals, xp.linalg.det, xp.fft.rfft, xp.fft.fft):
        got, want = host(function(a)), host(function(single(a)))
        assert got.dtype == want.dtype
        np.testing.assert_array_equal(got, want)


def test_printing(device, half):
    text = repr(xp.asarray([1.5, -2, math.inf], dtype=half, device=device))
    assert all(part in text for part in ("1.5", "-2", "inf", f"dtype={half}"))
    assert f"{xp.asarray(0.25, dtype=half, device=device):.3f}" == "0.250"


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickles(device, half, protocol):
    a = normal((3, 5), half)
    loaded = pickle.loads(pickle.dumps(xp.asarray(a, device=device).T, protocol))
    assert loaded.device == device
    assert_same(loaded, a.T)


def test_numpy_shares_the_memory(half):
    a = normal(9, half)
    view = np.asarray(xp.asarray(a)[2:])
    assert view.dtype == half
    assert np.shares_memory(view, a)


def test_dlpack_with_torch(half):
    import torch

    tensor = torch.arange(6, dtype=getattr(torch, half.name)).reshape(2, 3).T
    x = xp.from_dlpack(tensor)
    assert (x.dtype, x.tolist()) == (half, tensor.tolist())
    x[0, 1] = 9.5
    back = torch.from_dlpack(x)
    assert (back.dtype, back.data_ptr()) == (tensor.dtype, tensor.data_ptr())
    assert tensor[0, 1] == back[0, 1] == 9.5
