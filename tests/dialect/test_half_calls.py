"""NumPy's functions on float16 and bfloat16 give what they give on float32, rounded once."""

import numpy
import pytest

import arrayarm as xp
import arrayarm.numpy as ours
from arrayarm._numpy.ufuncs import ELEMENTWISE

# In 16 bits, a step of most of these would overflow, stall or lose digits.
LINES = [
    "np.nansum(tall, 0)",
    "np.nanmean(tall, 0)",
    "np.nanstd(tall, 0)",
    "np.nanmax(tall, 0)",
    "np.nanmedian(tall, 0)",
    "np.nanquantile(tall, 0.3)",
    "np.median(x)",
    "np.average(x, weights=x)",
    "x.mean(where=x > 300)",
    "x.std(where=x > 300)",
    "np.linalg.norm(x.reshape(50, -1))",
    "np.linalg.norm(x.reshape(-1, 50), 1)",
    "np.gradient(x, 0.1)",
    "np.trapezoid(x, dx=1e-4)",
    "np.convolve(x, np.full_like(x[:9], 0.0625))",
    "np.round(x, 3)",
    "np.polyval(x[:3] / 1024, x / 1024)",
    "np.hypot.reduce(x)",
    "np.add.reduceat(x / 1024, [0, 3000])",
    "np.maximum.accumulate(x)",
    "np.einsum('ij->j', x.reshape(-1, 2) / 1024)",
    "np.unique(tall)",
    "np.clip(x, 200, 300.5)",
    "np.linspace(x[0], x[1], 3000)",
    "np.pad(x, 2, 'mean')",
]


@pytest.fixture(params=["float16", "bfloat16"])
def half(request):
    return getattr(xp, request.param)


def assert_rounded(got, want, half, device):
    assert (got.dtype, got.shape, got.device) == (half, numpy.shape(want), device)
    values = numpy.asarray(got.to_device("cpu")).astype("f8")
    with numpy.errstate(over="ignore"):
        want = numpy.asarray(want).astype(half).astype("f8")
    numpy.testing.assert_allclose(values, want, xp.finfo(half).eps, 1e-7)


@pytest.mark.parametrize("line", LINES)
def test_only_the_result_is_rounded(line, half, device):
    random = numpy.random.default_rng(3)
    tall = random.uniform(1, 9, (5000, 2))
    tall[::7, 0] = numpy.nan
    inputs = {"x": random.uniform(100, 500, 5000).astype(half), "tall": tall.astype(half)}
    want = eval(line, {"np": numpy} | {name: x.astype("f8") for name, x in inputs.items()})
    arrays = {name: xp.asarray(x, device=device) for name, x in inputs.items()}
    with xp.profile() as profile:
        assert_rounded(eval(line, {"np": ours} | arrays), want, half, device)
    assert device == "cpu" or not [event for event in profile.events if event.kind == "numpy"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_ufunc(half):
    hosts = numpy.random.default_rng(4).uniform(-3, 3, (2, 50)).astype(half)
    for ufunc in set(ELEMENTWISE) - {numpy.nextafter, numpy.spacing}:
        loops = [loop for loop in ufunc.types if loop.startswith("e" * ufunc.nin + "->")]
        if not loops:
            continue
        got = getattr(ours, ufunc.__name__)(*map(xp.asarray, hosts[: ufunc.nin]))
        want = ufunc(*hosts[: ufunc.nin].astype("f4"))
        pairs = zip(got, want, strict=True) if ufunc.nout > 1 else [(got, want)]
        for result, wide in pairs:
            if wide.dtype.kind == "f":
                assert_rounded(result, wide, half, "cpu")
            else:
                numpy.testing.assert_array_equal(numpy.asarray(result), wide, strict=True)


def test_out_and_dtype(half):
    x = ours.full(6000, 3, half)
    out = ours.zeros((), half)
    assert ours.median(x, None, out) is out
    assert float(out) == 3
    assert ours.nanmean(x, dtype=ours.float32).dtype == ours.float32
    assert ours.sqrt(ours.ones(2, ours.int8), dtype=half).dtype == half
    assert ours.sqrt(ours.ones(2, ours.int8)).dtype == ours.float32
    assert ours.result_type(x, 2.0) == half
    assert ours.add(ours.ones(2, ours.float16), ours.ones(2, xp.bfloat16)).dtype == ours.float32


def test_infinities_become_the_largest_value(half):
    largest = xp.finfo(half).max
    values = ours.array([numpy.inf, numpy.nan, -numpy.inf], half)
    assert ours.nan_to_num(values).tolist() == [largest, 0, -largest]


def test_memory_that_numpy_shares(half):
    host = numpy.ones(4, half)
    assert ours.shares_memory(ours.asarray(host), host)
