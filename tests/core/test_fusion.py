"""Fusion must save launches and memory, and change nothing else."""

import gc
import pickle
import threading
import tracemalloc

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._core import fusion

MAX_STEPS = 48
SIDE = 48
SHAPE = (SIDE, SIDE)


@pytest.fixture(autouse=True)
def fuse_small_arrays(device, monkeypatch):
    monkeypatch.setattr(device._backend, "fusion_threshold", 1000)
    monkeypatch.setattr(device._backend, "recomputes_from", 1000)


def random_array(device, seed=0, shape=SHAPE):
    host = np.random.default_rng(seed).normal(size=shape).astype("float32")
    return xp.asarray(host, device=device, copy=True), host


def to_numpy(x):
    return np.from_dlpack(x, device="cpu", copy=True)


def is_pending(x):
    return fusion.pending_steps(x) > 0


def count(recording, *kinds):
    return sum(event.kind in kinds for event in recording.events)


def test_a_chain_is_one_kernel_that_the_profile_describes(device):
    x, host = random_array(device)
    with xp.profile() as recording:
        y = xp.exp(-x * x / 2) * x + 1
        xp.synchronize(y)
    assert count(recording, "kernel", "numpy", "transfer") == 1
    assert all(name in str(recording) for name in ("exp", "divide", "multiply", "add"))
    np.testing.assert_allclose(to_numpy(y), np.exp(-host * host / 2) * host + 1, rtol=1e-6)


def test_views_broadcasts_casts_and_where_fuse(device):
    (x, host), (row, host_row) = random_array(device), random_array(device, 1, (SIDE,))

    def program(m, a, b):
        return m.where(b < a.T, m.astype(a[::-1] * 4, m.int32), m.astype(a, m.int32) - 1)

    with xp.profile() as recording:
        y = program(xp, x, row)
        xp.synchronize(y)
    assert count(recording, "kernel", "numpy") == 1
    np.testing.assert_array_equal(to_numpy(y), program(np, host, host_row))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "argmin", "argmax", "vector_norm"])
def test_a_closing_reduction_costs_no_more_launches_than_alone(device, name, axis):
    x, host = random_array(device)
    ours, theirs = (getattr(m.linalg if name == "vector_norm" else m, name) for m in (xp, np))
    with xp.profile() as alone:
        ours(x, axis=axis)
    chain = x * x + 1
    with xp.profile() as fused:
        result = ours(chain, axis=axis)
    assert is_pending(chain)
    assert count(fused, "kernel", "numpy") <= count(alone, "kernel", "numpy")
    np.testing.assert_allclose(to_numpy(result), theirs(host * host + 1, axis=axis), rtol=2e-6)


def test_an_update_or_assignment_runs_the_chain_into_its_target(device):
    (x, a), (y, b) = random_array(device), random_array(device, 1)
    with xp.profile() as recording:
        x += y * y
        x[1:] = y[:-1] - 1
    assert count(recording, "kernel", "numpy") == 2
    a += b * b
    a[1:] = b[:-1] - 1
    np.testing.assert_array_equal(to_numpy(x), a)


def test_small_arrays_stay_eager(device):
    assert not is_pending(xp.ones(10, device=device) + 1)


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.__setitem__(..., 0),
        lambda x: x.T[1:].__iadd__(5),
        lambda x: x.__setitem__(x > 0, 7),
        lambda x: x.__setitem__([0, 3], 7),
        lambda x: x.__imatmul__(x),
        lambda x: xp.from_dlpack(x).__imul__(0),
    ],
)
def test_a_write_does_not_reach_earlier_results(device, write):
    x, host = random_array(device)
    y = x * 2
    z = y + 1
    write(x)
    y[0] = -1
    np.testing.assert_array_equal(to_numpy(z), host * 2 + 1)
    np.testing.assert_array_equal(to_numpy(y)[1:], host[1:] * 2)


def test_errors_come_from_the_call_at_fault(device):
    x = xp.ones(SHAPE, dtype=xp.int32, device=device) + 1
    with pytest.raises(ValueError, match="broadcast"):
        x + xp.ones(7, device=device)
    with pytest.raises(TypeError, match="bitwise_and"):
        x / 2 & x
    with pytest.raises(OverflowError, match="int32"):
        x + 2**40
    with pytest.raises(ValueError, match="negative power"):
        x**-x


def test_a_long_loop_keeps_its_expression_small_and_compiles_a_few_programs(device):
    x, host = random_array(device)

    def loop(a, steps):
        for step in range(steps):
            a = a * 0.5 + step
            assert isinstance(a, np.ndarray) or 0 < fusion.pending_steps(a) <= MAX_STEPS
        return a

    loop(x, 40)
    with xp.profile() as recording:
        y = loop(x, 400)
    assert count(recording, "compile") == 0
    np.testing.assert_array_equal(to_numpy(y), loop(host, 400))


def test_dropped_results_leave_nothing_behind(device):
    x, _ = random_array(device)
    for _ in range(100):
        x + 1
    assert not fusion.count_readers(x)


def test_a_reused_expression_is_stored_and_not_recomputed_for_ever(device):
    y = random_array(device)[0] * 2
    for _ in range(5):
        xp.sum(y)
    assert not is_pending(y)


def test_synchronize_without_arguments_runs_all_deferred_work(device):
    y = random_array(device)[0] * 2
    xp.synchronize()
    assert not is_pending(y)


def test_a_pending_array_pickles(device):
    x, host = random_array(device)
    np.testing.assert_array_equal(to_numpy(pickle.loads(pickle.dumps(x + 1))), host + 1)


def test_a_thread_can_read_a_result_while_another_overwrites_its_operand(device):
    for _ in range(30):
        x = xp.ones(SHAPE, dtype=xp.float32, device=device)
        y = x * 2
        writer = threading.Thread(target=x.__setitem__, args=(..., 0))
        writer.start()
        totals = [xp.sum(y + 1), xp.sum(y)]
        writer.join()
        assert [float(total) for total in totals] == [3 * y.size, 2 * y.size]


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
class TestMemorySharedWithNumPy:
    @pytest.mark.parametrize("shape", [SHAPE, (SIDE,)])
    @pytest.mark.parametrize("part", [lambda a: a, lambda a: a[::-1]])
    def test_an_imported_array_may_change_unseen(self, part, shape):
        host = np.ones(shape, "float32")
        y = xp.asarray(part(host)) * xp.full(SHAPE, 2, dtype=xp.float32)
        host[...] = 0
        assert float(xp.min(y)) == 2

    @pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, lambda x: np.asarray(x).T[:]])
    def test_an_exported_array_may_change_unseen(self, export):
        x = xp.ones(SHAPE, dtype=xp.float32)
        before = x * 2
        host = export(x)
        after = x * 3
        host[...] = 0
        assert (float(xp.min(before)), float(xp.min(after)), float(xp.max(x))) == (2, 3, 0)

    def test_fusion_resumes_once_numpy_lets_go(self):
        host = np.ones(SIDE * SIDE, "float32").reshape(SHAPE)
        x = xp.asarray(host)
        assert not is_pending(x[1:] + 1)
        del host
        assert is_pending(x[1:] + 1)
        loan = np.asarray(x)
        assert not is_pending(x + 1)
        del loan
        assert is_pending(x + 1)

    def test_a_chain_needs_no_memory_but_its_output(self):
        x = xp.ones(1 << 21, dtype=xp.float32)
        gc.collect()
        tracemalloc.start()
        try:
            xp.sum(xp.exp(-x * x / 2) * x + 1)
            reduction_peak = tracemalloc.get_traced_memory()[1]
            xp.synchronize(xp.exp(-x * x / 2) * x + 1)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert reduction_peak < x.nbytes / 8
        assert x.nbytes <= peak < x.nbytes * 9 / 8


VIEWS = [lambda a: a, lambda a: a.T, lambda a: a[::-1], lambda a: a[:, ::-1].T]
BINARY = [
    lambda m, a, b: a + b,
    lambda m, a, b: a - b[3],
    lambda m, a, b: a * m.clip(b, -1.5, 1.5),
    lambda m, a, b: a / (m.abs(b) + 1),
    lambda m, a, b: m.where(a > b, a, -b),
    lambda m, a, b: m.sqrt(m.abs(a)) - m.max(b, axis=0),
    lambda m, a, b: m.astype(m.astype(m.clip(a, -9, 9) * 7, m.int32), m.float32) * 0.25,
]


def run_random_program(m, arrays, seed, length):
    """Arithmetic, views and writes, each of which rounds the same way in every library."""
    rng = np.random.default_rng(seed)
    for _ in range(length):
        i, j, k = rng.integers(len(arrays), size=3)
        view, action = VIEWS[rng.integers(len(VIEWS))], rng.integers(9)
        if action < 5:
            arrays[k] = BINARY[rng.integers(len(BINARY))](m, arrays[i], arrays[j])
        elif action == 5:
            arrays[k] = view(arrays[i])
        elif action == 6:
            arrays[k] -= view(arrays[i]) * 0.5
        elif action == 7:
            arrays[k][1:] = arrays[i][:-1] + arrays[j][1:]
        else:
            arrays[k][i, ::2] = float(rng.integers(5))
    return arrays


@pytest.fixture
def set_fusion(monkeypatch):
    def set_to(setting):
        monkeypatch.setenv("ARRAYARM_FUSE", setting)
        fusion.forget_setting()

    yield set_to
    fusion.forget_setting()


def test_random_programs_give_the_same_bits_fused_unfused_and_in_numpy(device, set_fusion):
    # Each new expression costs OpenCL a compilation.
    seeds, length = (150, 40) if device == "cpu" else (3, 14)
    for seed in range(seeds):
        hosts = [random_array(device, n)[1] for n in range(4)]
        expected = run_random_program(np, hosts, seed, length)
        for setting in "10":
            set_fusion(setting)
            arrays = [random_array(device, n)[0] for n in range(4)]
            for x, host in zip(run_random_program(xp, arrays, seed, length), expected, strict=True):
                np.testing.assert_array_equal(to_numpy(x), host, f"seed {seed}")


def test_the_environment_can_switch_fusion_off(device, set_fusion):
    x, _ = random_array(device)
    set_fusion("maybe")
    with pytest.raises(ValueError, match="ARRAYARM_FUSE must be 0 or 1"):
        x + 1
    set_fusion("0")
    assert not is_pending(x + 1)
