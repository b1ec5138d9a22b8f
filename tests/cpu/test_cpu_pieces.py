"""Transforms and factorisations that threads take in pieces give NumPy's answers."""

import numpy as np
import pytest
from layouts import LAYOUTS, sample, thread_count
from numpy.testing import assert_allclose, assert_array_equal
from programs import changed, kernel_thresholds, over

import arrayarm as xp
from arrayarm._neon import factorisations, gufuncs, transforms

NORMS = ("backward", "ortho", "forward")


@pytest.fixture(autouse=True)
def outcomes(monkeypatch):
    """Shares work at any size, and lists whether each of NumPy's loops ran to its end."""
    noted = []

    def run(*arguments):
        noted.append(gufuncs.run_in_pieces(*arguments))
        return noted[-1]

    for module in (factorisations, transforms):
        monkeypatch.setattr(module, "run_in_pieces", run)
    with (
        thread_count(3),
        kernel_thresholds(work_per_thread=1, min_item=1),
        changed(transforms, SHARED_FROM=1, FOLDED_FROM=1, PIECE_LINES=4, PIECE_ELEMENTS=1),
        changed(factorisations, SHARED_FROM=1, COST_PER_THREAD=1, TRANSPOSED_FROM=9),
    ):
        yield noted


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def assert_transforms(name, host, **options):
    result = np.asarray(getattr(xp.fft, name)(over(host), **options))
    wide = host.astype(np.promote_types(host.dtype, float))
    expected, like = (getattr(np.fft, name)(x, **options) for x in (wide, host))
    assert (result.shape, result.dtype) == (like.shape, like.dtype)
    bound = 8 * np.finfo(host.dtype).eps * np.linalg.norm(expected)
    assert np.linalg.norm(result - expected) <= bound
    return result


def operand_of(name, rng, shape, precision):
    return sample(rng, shape, precision if name == "rfft" else precision.upper())


@pytest.mark.parametrize("precision", "fd")
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_threads_transform_lines_along_any_axis(outcomes, rng, name, precision):
    for k, layout in enumerate(LAYOUTS.values()):
        host = layout(operand_of(name, rng, (7, 18, 3), precision))
        for axis in range(3):
            assert_transforms(name, host, axis=axis, norm=NORMS[(k + axis) % 3])
        assert_transforms(name, host, n=9, axis=1)
    assert outcomes == [True] * 4 * len(LAYOUTS)


@pytest.mark.parametrize("precision", "fd")
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_threads_transform_one_folded_line(outcomes, rng, name, precision):
    for k, (length, layout) in enumerate(
        zip((16, 30, 70, 256, 808, 1000, 1058), LAYOUTS.values(), strict=True)
    ):
        host = layout(operand_of(name, rng, (1, length), precision))
        result = assert_transforms(name, host, n=length, norm=NORMS[k % 3])
        with thread_count(1):
            assert_array_equal(assert_transforms(name, host, n=length, norm=NORMS[k % 3]), result)
    assert outcomes == [True] * 4 * len(LAYOUTS)
    for length in (7, 101, 225):  # those that have no grid are NumPy's
        assert_transforms(name, operand_of(name, rng, length, precision), n=length)


def positive_definite(x):
    return x @ x.conj().mT + np.eye(x.shape[-2], dtype=x.dtype)


SQUARE = {
    "cholesky": lambda linalg, x: linalg.cholesky(x),
    "solve": lambda linalg, x: linalg.solve(x, x[0, :, :, 1:3]),
    "inv": lambda linalg, x: linalg.inv(x),
    "det": lambda linalg, x: linalg.det(x),
    "slogdet": lambda linalg, x: linalg.slogdet(x),
    "eigh": lambda linalg, x: linalg.eigh(x),
    "eigvalsh": lambda linalg, x: linalg.eigvalsh(x),
}
OBLONG = {
    "qr": lambda linalg, x: linalg.qr(x),
    "complete qr": lambda linalg, x: linalg.qr(x, mode="complete"),
    "svd": lambda linalg, x: linalg.svd(x),
    "thin svd": lambda linalg, x: linalg.svd(x, full_matrices=False),
    "svdvals": lambda linalg, x: linalg.svdvals(x),
}


def assert_factorises(call, host):
    results, expected = call(xp.linalg, over(host)), call(np.linalg, host)
    if not isinstance(expected, tuple):
        results, expected = [results], [expected]
    for result, wanted in zip(results, expected, strict=True):
        assert_array_equal(np.asarray(result), wanted, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SQUARE | OBLONG)
def test_threads_factorise_a_stack(outcomes, rng, name, dtype):
    for k, layout in enumerate(LAYOUTS.values()):
        host = sample(rng, (2, 13, 4, 3 + k % 3), dtype)
        host = positive_definite(host) if name in SQUARE else host
        assert_factorises((SQUARE | OBLONG)[name], layout(host))
    assert len(outcomes) >= len(LAYOUTS)
    assert all(outcomes)


@pytest.mark.parametrize("name", ["cholesky", "inv"])
def test_threads_report_a_matrix_without_an_answer(outcomes, rng, name):
    for place in (0, 17, 49):
        host = positive_definite(sample(rng, (50, 3, 3), "float64"))
        assert_factorises(SQUARE[name], host)
        host[place] = 0
        with pytest.raises(np.linalg.LinAlgError):
            SQUARE[name](xp.linalg, over(host))
    assert outcomes == [True, False] * 3


@pytest.mark.parametrize("dtype", "fdFD")
def test_a_large_cholesky_factor_comes_from_the_lower_triangle(outcomes, rng, dtype):
    matrices = positive_definite(sample(rng, (2, 11, 11), dtype))
    lower = np.where(np.tri(11, dtype=bool), matrices, np.nan)
    factors = np.asarray(xp.linalg.cholesky(over(lower)))
    assert_array_equal(np.triu(factors, 1), 0)
    assert_allclose(factors, np.linalg.cholesky(matrices), 0, 64 * np.finfo(dtype).eps, strict=True)
    with pytest.raises(np.linalg.LinAlgError):
        xp.linalg.cholesky(over(-matrices))
    assert outcomes == [True, False]


def test_numpy_does_the_work_if_its_loop_has_changed(outcomes, rng, monkeypatch):
    monkeypatch.setattr(factorisations, "_DET", ("det (m,n)->()", 35))
    assert_factorises(SQUARE["det"], sample(rng, (9, 3, 3), "float64"))
    assert outcomes == [False]
