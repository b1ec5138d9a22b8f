"""Products on the cpu fuse with the work after them, and with an operand beside a vector."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from core_helpers import is_pending, to_numpy

import arrayarm as xp
from arrayarm._api.devices import CPU


@pytest.fixture
def small_thresholds(monkeypatch):
    monkeypatch.setattr(CPU._backend, "fusion_threshold", 16)
    monkeypatch.setattr(CPU._backend, "recomputes_from", 16)


def operands(*shapes, dtype="float32"):
    """Whole numbers, whose sums are exact in any order: NumPy's arrays, and then ours."""
    generator = np.random.default_rng(2)
    hosts = [generator.integers(-4, 5, shape).astype(dtype) for shape in shapes]
    return hosts, [xp.asarray(host, device="cpu", copy=True) for host in hosts]


def kernels_of(function):
    with xp.profile() as profile:
        result = function()
        xp.synchronize(result)
    return to_numpy(result), [event.name for event in profile.events]


def layer(ns, x, w, bias, c):
    return ns.maximum(x @ w * 0.5 + bias, 0)


def assigned(ns, x, w, bias, c):
    c[...] = x @ w
    return c


def accumulated(ns, x, w, bias, c):
    c[::-1] += x @ w
    return c


def compared(ns, x, w, bias, c):
    return x @ w > c


@pytest.mark.parametrize("statement", [layer, assigned, accumulated, compared])
@pytest.mark.parametrize(("m", "k", "n"), [(700, 5, 131), (25, 3, 1537), (49, 64, 16)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_short_product_takes_what_follows_with_it(statement, m, k, n, dtype, small_thresholds):
    hosts, arrays = operands((m, k), (k, n), n, (m, n), dtype=dtype)
    result, names = kernels_of(lambda: statement(xp, *arrays))
    np.testing.assert_array_equal(result, statement(np, *hosts), strict=True)
    assert names == ["matmul"]


def test_a_product_that_can_be_used_again_runs_once(small_thresholds):
    (x, w), (ours_x, ours_w) = operands((40, 4), (4, 30))

    def twice():
        z = ours_x @ ours_w + 1
        first = xp.maximum(z, 0)
        xp.synchronize(first)
        return first + z.T.T

    result, names = kernels_of(twice)
    np.testing.assert_array_equal(result, np.maximum(x @ w + 1, 0) + x @ w + 1)
    assert names.count("matmul") == 1


def test_a_pending_product_keeps_its_factors_values(small_thresholds):
    (x, w), (ours_x, _) = operands((40, 30), (30, 30))
    wanted = x @ w
    product = ours_x @ xp.asarray(w, device="cpu")
    assert is_pending(product)
    w[...] = 0
    ours_x[...] = product
    for result in (product, ours_x):
        np.testing.assert_array_equal(to_numpy(result), wanted)


def test_other_uses_of_a_pending_product(small_thresholds):
    hosts, arrays = operands((32, 4), (4, 32))
    for use in (
        lambda ns, x, w: (x @ w).T + x @ w,
        lambda ns, x, w: x @ w - (2 * x) @ w,
        lambda ns, x, w: ns.roll(x @ w, 1, axis=0) + x @ w,
        lambda ns, x, w: ns.sum(x @ w, axis=0),
        lambda ns, x, w: (x @ w)[3:, ::2] * 2,
        lambda ns, x, w: ns.astype(x, ns.int8) @ w + 1,
    ):
        np.testing.assert_array_equal(to_numpy(use(xp, *arrays)), use(np, *hosts), strict=True)


@pytest.mark.parametrize(
    "product",
    [
        lambda ns, a, v: 2 * a @ v,
        lambda ns, a, v: v @ (a + 1).mT,
        lambda ns, a, v: (a[0, 0] - v) @ v,
        lambda ns, a, v: v @ (a[0, 0] - v),
        lambda ns, a, v: ns.vecdot(v, a - 1),
    ],
)
def test_an_operand_beside_a_vector_is_never_stored(product, small_thresholds):
    hosts, arrays = operands((2, 9, 33), 33)
    result, names = kernels_of(lambda: product(xp, *arrays))
    np.testing.assert_array_equal(result, product(np, *hosts), strict=True)
    assert names == ["sum"]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_short_dot_products(dtype):
    (a, b), (ours_a, ours_b) = operands(140, 140, dtype=dtype)
    for length in range(70):
        for step in (1, -1, -2):
            found = ours_a[:length] @ ours_b[::step][:length]
            assert (found.dtype, float(found)) == (dtype, a[:length] @ b[::step][:length])


@pytest.mark.native
def test_work_after_a_deep_product_reuses_its_memory():
    # In a process of its own, since memory is reused only where there is one thread.
    subprocess.run([sys.executable, __file__], check=True)


def peak_of_deep_layer():
    hosts, (x, w, bias) = operands((500, 100), (100, 400), 400)
    tracemalloc.start()
    result = layer(xp, x, w, bias, None)
    xp.synchronize(result)
    assert tracemalloc.get_traced_memory()[1] < 1.5 * result.nbytes
    np.testing.assert_array_equal(to_numpy(result), layer(np, *hosts, None))


def test_memory_that_can_still_be_read_is_not_reused(small_thresholds):
    (host,), _ = operands(100)
    for read_again in (lambda x: x, lambda x: x + 0, lambda x: x[::-1]):
        x = xp.asarray(host, device="cpu", copy=True)
        doubled, other = x * 2, read_again(x)
        result, mirrored = doubled + 1, xp.asarray(host, device="cpu", copy=True)
        mirrored = mirrored + mirrored[::-1]
        del x
        np.testing.assert_array_equal(to_numpy(result), host * 2 + 1)
        np.testing.assert_array_equal(to_numpy(mirrored), host + host[::-1])
        np.testing.assert_array_equal(to_numpy(other), read_again(host))
        np.testing.assert_array_equal(to_numpy(doubled), host * 2)


if __name__ == "__main__":
    peak_of_deep_layer()
