"""NumPy's functions, matplotlib and PyTorch, given our arrays."""

import io

import numpy as np
import pytest
from downstream_checks import assert_matches, events, sample
from matplotlib.figure import Figure
from scipy import special

import arrayarm as xp

ROUTED = {
    "ufuncs": lambda x: np.add(np.exp(x), np.maximum(x, 0.5)),
    "NumPy scalar first": lambda x: np.float32(2) * x,
    "ufunc dtype": lambda x: np.divide(np.argmax(x, 0), 2, dtype="f4"),
    "ufunc reduce": lambda x: np.add.reduce(x) + np.maximum.reduce(x, None),
    "matmul": lambda x: np.matmul(x, x.T),
    "dot": lambda x: np.dot(x, x[0]) + np.dot(x[:, 0], 2),
    "stacked dot": lambda x: np.dot(x.reshape(2, 2, 6), x.reshape(2, 6, 2)),
    "tensordot": lambda x: np.tensordot(x, x, axes=(0, [0])),
    "einsum": lambda x: np.einsum("ij,kj", x, x, optimize=True),
    "outer": lambda x: np.outer(x, x[0]),
    "sums": lambda x: np.sum(x, 0, "f4") + np.prod(x, axis=0) + np.mean(x, keepdims=True),
    "spread": lambda x: np.std(x, 1, ddof=1) + np.var(x),
    "extremes": lambda x: np.amax(x, 1) - np.min(x),
    "positions": lambda x: np.argmax(x, 1) + np.argmin(x) + np.count_nonzero(x > 0),
    "scans": lambda x: np.cumsum(x) + np.nancumprod(x, axis=1).ravel(),
    "vector norms": lambda x: np.linalg.norm(x) + np.linalg.norm(x, 1, axis=0),
    "matrix norms": lambda x: np.linalg.norm(x, np.inf, (1, 0), True) + np.linalg.norm(x, "fro"),
    "like": lambda x: np.full_like(x, 2.5, dtype=int, shape=3) + np.ones_like(x, int, shape=()),
    "like=": lambda x: np.arange(3, like=x) + np.array([[1], [2]], like=x),
    "where": lambda x: np.where(x > 0, x, 0) + np.clip(x, -1, None),
    "round": lambda x: np.round(x, 1) + np.round(100 * x, -1) + np.rint(x),
    "join": lambda x: np.stack([np.concatenate([x, x], axis=None)] * 2, axis=-1),
    "axes": lambda x: np.moveaxis(np.swapaxes(np.expand_dims(x, 0), 0, -1), 0, 1),
    "tile": lambda x: np.tile(x, [2, 1, 2]) + np.tile(x, 2),
    "take": lambda x: np.take(x, [[0, -1]], axis=1) + np.take(x, 7),
    "sort": lambda x: np.take(np.sort(x, axis=None), np.argsort(x, axis=0)),
    "flat indices": lambda x: np.ravel_multi_index(np.unravel_index(np.argmax(x), (4, 6)), (5, 7)),
    "derived ufunc": lambda x: np.cbrt(x),
    "ufunc method": lambda x: np.add.accumulate(x),
    "ufunc mask": lambda x: np.add(x, 1, where=x > 0, out=x.copy()),
    "reduction mask": lambda x: np.sum(x, 0, where=x > 0),
    "percentile": lambda x: np.percentile(x, [10, 90], axis=0),
    "nested lists": lambda x: np.block([[x, x], [x, x]]),
    "named results": lambda x: np.unique_counts(x > 0).counts,
    "order": lambda x: np.reshape(x, (6, 4), order="F"),
    "signals": lambda x: np.fft.rfft(np.roll(np.diff(x), 1)),
    "extras": lambda x: np.pad(np.nanmean(x, axis=0) + np.median(x), 1, mode="edge"),
}

UNROUTED = {
    "function": lambda x: np.emath.sqrt(abs(x)),
    "function keyword": lambda x: np.histogram(x, "auto")[0],
    "mode": lambda x: np.linalg.qr(x, mode="raw")[1],
    "ufunc": lambda x: special.struve(0, abs(x)),
    "ndarray operand": lambda x: np.hstack([x, sample(4, 2)]),
}


@pytest.mark.parametrize("name", ROUTED)
def test_routed_calls_run_on_every_device(name, device):
    host = sample(4, 6)
    assert_matches(ROUTED[name](xp.asarray(host, device=device)), ROUTED[name](host), device)


@pytest.mark.parametrize("name", UNROUTED)
def test_other_calls_go_to_numpy_on_cpu_and_raise_elsewhere(name, device):
    host = sample(4, 6)
    x = xp.asarray(host, device=device)
    with xp.profile() as profile:
        if str(device) == "cpu":
            assert_matches(UNROUTED[name](x), UNROUTED[name](host), device)
        else:
            with pytest.raises((TypeError, ValueError), match=r"to_device\('cpu'\)"):
                UNROUTED[name](x)
    assert bool(events(profile, "numpy")) == (str(device) == "cpu")
    assert not events(profile, "transfer")


@pytest.mark.parametrize(
    ("call", "kernel"),
    [(lambda x: np.dot(x, x), "matmul"), (np.argmax, "argmax"), (np.linalg.norm, "vector_norm")],
)
def test_numpy_calls_reach_our_kernels(call, kernel):
    x = xp.asarray(sample(300, 300), device="cpu")
    with xp.profile() as profile:
        xp.synchronize(call(x))
    assert kernel in [event.name for event in events(profile, "kernel")]
    assert not events(profile, "numpy")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "ufunc",
    [
        np.add,
        np.subtract,
        np.divide,
        np.floor_divide,
        np.power,
        np.less,
        np.atan2,
        np.logical_or,
        np.bitwise_and,
        np.sqrt,
        np.reciprocal,
        np.rint,
        np.abs,
        np.fabs,
        np.sign,
        np.conj,
        np.ceil,
    ],
    ids=lambda ufunc: ufunc.__name__,
)
def test_ufuncs_follow_numpys_promotion_and_errors(ufunc):
    dtypes = ["bool", "int8", "uint8", "int64", "uint64", "float32", "complex64"]
    hosts = [np.array([1, 2, 3]).astype(dtype) for dtype in dtypes]
    others = [*hosts, True, 2, -1, 300, 1.5, 2j, np.float64(2), [3, 2, 1]]
    for first in hosts:
        for rest in [[other] for other in others] if ufunc.nin == 2 else [[]]:
            x = xp.asarray(first, device="cpu")
            try:
                want = ufunc(first, *rest)
            except (TypeError, ValueError, OverflowError) as error:
                with pytest.raises(type(error)):
                    ufunc(x, *rest)
                continue
            if want.dtype == np.float16:  # small integers give float32, as they do on a device
                want = ufunc(first, *rest, dtype=np.float32)
            got = np.asarray(ufunc(x, *rest))
            assert got.dtype == want.dtype, (first, rest)
            np.testing.assert_allclose(got, want, rtol=1e-5, err_msg=f"{first!r}, {rest!r}")


def test_out_is_written_and_returned(device):
    x = xp.asarray([1, 2, 3], device=device)
    out = xp.zeros(3, dtype=xp.float32, device=device)
    assert np.multiply(x, x, out=out) is out
    assert out.tolist() == [1, 4, 9]
    with pytest.raises(TypeError):
        np.add(out, out, out=x)
    assert x.tolist() == [1, 2, 3]


def test_numpy_writes_into_cpu_arrays_after_deferred_reads():
    x = xp.ones(300_000, device="cpu") * 2
    before = x + 1
    np.add.at(x, [0, 0], 5)
    np.copyto(x[1:2], 7)
    assert x[:3].tolist() == [12, 7, 2]
    assert before[:3].tolist() == [3, 3, 3]


def test_an_ndarray_updated_in_place_stays_an_ndarray():
    total = original = np.ones(2)
    total += xp.asarray([1.0, 2.0], device="cpu")
    assert total is original
    assert total.tolist() == [2, 3]


def test_results_that_we_cannot_hold_stay_numpys():
    x = xp.asarray([1, 4], dtype=xp.int8, device="cpu")
    assert np.sqrt(x, dtype=np.float16).dtype == np.float16
    assert np.zeros_like(x, dtype="U2").tolist() == ["", ""]
    assert np.add(x, np.ma.array([1, 1], mask=[True, False])).tolist() == [None, 5]


def test_host_arrays_never_move_to_a_device_unasked(opencl):
    host = sample(3)
    x = xp.asarray(host, device=opencl)
    for call in (np.add, np.dot, lambda a, b: np.concatenate([a, b]), lambda a, b: a * b):
        with pytest.raises(ValueError, match=r"(?s)(?=.*cpu)(?=.*opencl)"):
            call(host, x)
    for call in (np.asarray, lambda x: np.save(io.BytesIO(), x)):
        with pytest.raises(TypeError, match="cpu"):
            call(x)


def test_save_and_load():
    host, file = sample(3, 4), io.BytesIO()
    np.save(file, xp.asarray(host, device="cpu").T)
    file.seek(0)
    np.testing.assert_array_equal(np.load(file), host.T)


def test_matplotlib():
    host = sample(8, 8)

    def draw(x):
        figure, file = Figure(figsize=(3, 3)), io.BytesIO()
        (lines, dots), (image, bars) = figure.subplots(2, 2)
        lines.plot(x[0], x[1])
        dots.scatter(x[0], x[1], c=x[2])
        image.imshow(x)
        bars.hist(x.ravel())
        figure.savefig(file, format="raw")
        return file.getvalue()

    assert draw(xp.asarray(host, device="cpu")) == draw(host)


def test_pytorch_shares_cpu_memory_both_ways():
    import torch

    x = xp.zeros((2, 3), dtype=xp.float32, device="cpu")
    torch.from_dlpack(x.T)[2, 0] = 5
    assert x.tolist() == [[0, 0, 5], [0, 0, 0]]
    tensor = torch.zeros(3)
    xp.from_dlpack(tensor)[1] = 7
    assert tensor.tolist() == [0, 7, 0]


def test_pytorch_to_and_from_a_device(opencl):
    import torch

    x = xp.from_dlpack(torch.arange(3), device=opencl)
    assert x.device == opencl
    assert torch.from_dlpack((x + 1).to_device("cpu")).tolist() == [1, 2, 3]
