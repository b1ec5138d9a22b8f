"""Running sums and products, by each strategy whether or not this device would choose it."""

import numpy as np
import pytest

from arrayarm._cl import scan
from arrayarm._core import dtypes

NUMPY = {"sum": np.cumsum, "prod": np.cumprod}
# Signed and unsigned integers of one size share a program.
DTYPES = [dtypes.int8, dtypes.uint16, dtypes.int32, dtypes.int64, *dtypes.STANDARD[-4:]]


@pytest.fixture(params=[scan.scan_by_item, scan.scan_by_group], ids=lambda f: f.__name__)
def run(request, opencl):
    def run(kind, host):
        rt = opencl._backend.runtime
        lines = host.reshape(1, -1, 1) if host.ndim == 1 else host
        result = rt.empty(lines.shape, lines.dtype)
        request.param(rt, kind, lines.dtype, lines.shape, result.strides).run(
            (result, rt.upload(lines))
        )
        return rt.download(result).reshape(host.shape)

    return run


def exact_values(kind, dtype, shape):
    """Values whose running totals are the same in any order of evaluation."""
    rng = np.random.default_rng(0)
    if dtype.kind in "iu":
        return rng.integers(0, 2**63, shape).astype(dtype) | 1
    units = [1, -1, 1j, -1j] if dtype.kind == "c" else [1, -1]
    values = rng.choice(np.array(units, dtype), shape)
    return values if kind == "prod" else values * rng.integers(0, 9, shape).astype(dtype)


@pytest.mark.parametrize("kind", NUMPY)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(run, kind, dtype):
    host = exact_values(kind, dtype, (2, 7000, 2))
    np.testing.assert_array_equal(run(kind, host), NUMPY[kind](host, 1, dtype), strict=True)


def test_lengths_around_every_boundary(run):
    edges = [scan.RUN, scan.MIN_CHUNK, 2 * scan.RUN, 64 * scan.RUN, scan.GROUP * scan.RUN]
    edges.append(scan.UNCUT_STEPS * edges[-1])
    for length in [1, 2, 100_003, *(edge + change for edge in edges for change in (-1, 0, 1))]:
        for shape in [(1, length, 1), (3, length, 1), (1, length, 5)]:
            host = exact_values("sum", dtypes.int64, shape)
            np.testing.assert_array_equal(run("sum", host), np.cumsum(host, 1))


def test_plenty_of_lines_take_smaller_teams(run, monkeypatch):
    monkeypatch.setattr(scan, "TEAM_ITEMS_A_UNIT", 1)
    for shape in [(37, 300, 1), (19, 1200, 3)]:
        host = exact_values("sum", dtypes.int64, shape)
        np.testing.assert_array_equal(run("sum", host), np.cumsum(host, 1))


def test_a_long_sum_does_not_drift(run):
    host = np.full(1_000_003, 0.1, np.float32)
    wanted = np.cumsum(host, dtype=np.float64)
    np.testing.assert_allclose(run("sum", host), wanted, rtol=np.finfo(np.float32).eps)


def test_sums_keep_special_values(run):
    host = np.ones(3000, np.float32)
    host[:2], host[1000], host[2000] = -0.0, np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        wanted = np.cumsum(host)
    result = run("sum", host)
    np.testing.assert_array_equal(result, wanted)
    assert np.signbit(result[:2]).all()


def test_products_overflow_only_where_the_running_product_does(run):
    np.testing.assert_array_equal(run("prod", np.arange(2000, dtype=np.float32)), 0)
    host = np.ones(2000, np.float32)
    host[0], host[1000:1002], host[1500:] = 2.0**-120, 2.0**100, 2
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(run("prod", host), np.cumprod(host))


def test_the_first_complex_product_is_the_first_element(run):
    assert run("prod", np.array([np.inf, 2], np.complex64))[0] == np.inf


@pytest.mark.parametrize("axis", range(3))
def test_any_axis_of_a_view(opencl, axis):
    backend = opencl._backend
    host = exact_values("sum", dtypes.int64, (6, 205, 131))
    key = (slice(None, None, -1), slice(1, None, 2), slice(3, None))
    x = backend.from_host(host)
    nothing = (slice(None), slice(0))
    for view, wanted in [(x, host), (x.index(key), host[key]), (x.index(nothing), host[nothing])]:
        result = backend.to_host(scan.scan(backend.runtime, "sum", view, axis))
        np.testing.assert_array_equal(result, np.cumsum(wanted, axis), strict=True)


@pytest.mark.oclgrind
def test_every_scan_kernel(run):
    host = exact_values("sum", dtypes.float32, (1, scan.UNCUT_STEPS * scan.GROUP * scan.RUN + 5, 1))
    np.testing.assert_array_equal(run("sum", host), np.cumsum(host, 1))
