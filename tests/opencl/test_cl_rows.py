"""A reduction along rows joins the expression that uses it, in one kernel."""

import numpy as np
import pytest

import arrayarm as xp

EPS = np.finfo("float32").eps


@pytest.fixture(autouse=True)
def fusing_rows(opencl, monkeypatch):
    monkeypatch.setattr(opencl._backend, "fusion_threshold", 100)
    monkeypatch.setattr(opencl._backend, "longest_fused_row", 4096)


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def on_host(x):
    return np.asarray(x.to_device("cpu"))


def run(opencl, program, host):
    """The result, and the number of kernels."""
    x = xp.asarray(host, device=opencl)
    with xp.profile() as profile:
        result = on_host(program(xp, x))
    return result, sum(event.kind == "kernel" for event in profile.events)


def softmax(ns, x):
    weights = ns.exp(x - ns.max(x, axis=-1, keepdims=True))
    return weights / ns.sum(weights, axis=-1)[..., None]


@pytest.mark.parametrize("shape", [(67, 3), (9, 8, 100), (65, 333)])
def test_softmax_is_one_kernel(opencl, shape):
    host = noise(*shape) * 3
    host[1, ..., 0], host[2, ..., -1] = -np.inf, np.nan
    result, kernels = run(opencl, softmax, host)
    assert kernels == 1
    np.testing.assert_allclose(result, softmax(np, host.astype(float)), rtol=30 * EPS)


STATISTICS = {
    "mean": (lambda ns, x: ns.mean(x, axis=1, keepdims=True), 2),
    "min": (lambda ns, x: ns.min(x, axis=1, keepdims=True), 0),
    "var": (lambda ns, x: ns.var(x, axis=1, keepdims=True), 4),
    "std": (lambda ns, x: ns.std(x, axis=1, keepdims=True, correction=1), 4),
    "norm": (lambda ns, x: ns.linalg.vector_norm(x, axis=1, keepdims=True), 8),
}


def test_fused_statistics_keep_their_bounds(opencl):
    """Each column shows one of them."""
    host = np.abs(noise(70, 21))
    host[:5] *= np.float32([[1e30], [1e-30], [1e18], [0], [1e-3]])
    host[4:6] += 1000
    host[6, 3], host[7, 20] = np.inf, np.nan
    columns = xp.asarray(np.eye(21, dtype=bool), device=opencl)

    def program(ns, x):
        shown = x
        for k, (statistic, _) in enumerate(STATISTICS.values()):
            shown = ns.where(columns[k], statistic(ns, x), shown)
        return shown

    result, kernels = run(opencl, program, host)
    assert kernels == 1
    for k, (statistic, bound) in enumerate(STATISTICS.values()):
        with np.errstate(all="ignore"):
            wanted = statistic(np, host.astype(float))[:, 0].astype("float32")
        np.testing.assert_allclose(result[:, k], wanted, rtol=bound * EPS)


@pytest.mark.oclgrind
def test_work_on_each_row_s_result_joins_too(opencl):
    def layer_norm(ns, x):
        centred = x - ns.mean(x, axis=-1, keepdims=True)
        return centred / ns.sqrt(ns.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * x[0]

    host = noise(64, 33)
    result, kernels = run(opencl, layer_norm, host)
    assert kernels == 1
    np.testing.assert_allclose(result, layer_norm(np, host.astype(float)), atol=30 * EPS)


def test_a_waiting_reduction_is_of_the_rows_as_they_were(opencl):
    host = np.round(noise(64, 64) * 9)
    x = xp.asarray(host, device=opencl)
    totals, others, shifted = (xp.sum(x, axis=1) for _ in range(3))
    # Neither is each row's own total.
    np.testing.assert_array_equal(on_host(x + others), host + host.sum(1))
    np.testing.assert_array_equal(on_host(x + shifted[::-1, None]), host + host.sum(1)[::-1, None])
    x[3] = 0
    np.testing.assert_array_equal(on_host(totals), host.sum(1))
