"""What a loop of small statements costs on a device: launches, waits, plans and compilations."""

import sys

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._cl import backend
from arrayarm._core import deferring
from arrayarm._core.fusion import pending_steps


def events(profile, kind):
    return [event for event in profile.events if event.kind == kind]


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def on_host(x):
    return np.asarray(x.to_device("cpu"))


def check_launches(opencl, program, hosts, launches):
    """`program` updates its arrays. Only the last of several runs counts."""
    arrays = [xp.asarray(host, device=opencl) for host in hosts]
    for _ in range(deferring.EAGER_CALLS + 2):
        program(*hosts)
        with xp.profile() as profile:
            program(*arrays)
            xp.synchronize()
    assert len(events(profile, "kernel")) == launches
    assert not events(profile, "transfer") + events(profile, "compile")
    for array, host in zip(arrays, hosts, strict=True):
        np.testing.assert_array_equal(on_host(array), host)


def test_a_time_stepper_makes_one_launch_a_statement(opencl):
    def steps(u, w):
        for _ in range(5):
            w[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
            u[1:-1, 1:-1] += 0.1 * (w[1:-1, 1:-1] - abs(w[2:, 2:]))

    check_launches(opencl, steps, [noise(12, 9), noise(12, 9) * 2], 10)


def test_elements_and_their_arithmetic_join_the_expression_that_they_feed(opencl):
    def steps(rows, weights):
        for i in range(1, 6):
            rows[i] += (weights[i] * weights[i - 1] / 9 + 0.1) * rows[i - 1]

    check_launches(opencl, steps, [noise(6, 7), noise(6)], 5)


def test_assignment_to_a_mask_waits_for_nothing(opencl):
    def clear(x, limit):
        x[x > limit[0]] = 0.5

    check_launches(opencl, clear, [noise(9, 4), noise(2)], 3 - is_alone())


def is_alone():
    """Only a process with one thread overwrites an operand in the same pass."""
    return len(sys._current_frames()) == 1


def test_a_small_statement_runs_at_its_call_until_it_has_repeated(opencl):
    x = xp.ones(5, device=opencl) + 1
    waited = [pending_steps(x + 1) > 0 for _ in range(deferring.EAGER_CALLS + 2)]
    assert waited == [False] * deferring.EAGER_CALLS + [True, True]


def test_an_element_is_a_copy_even_while_it_waits(opencl, monkeypatch):
    monkeypatch.setattr(deferring, "EAGER_CALLS", 0)
    x = xp.asarray([1.0, 2.0, 3.0], device=opencl)
    for _ in range(2):
        first, doubled = x[0], x[1] * 2
        before = on_host(x)
        x[0] = doubled + first
        x[1] = x[1] + 1
        x[...] = x * first
        assert (float(first), float(doubled)) == (before[0], 2 * before[1])
        wanted = np.array([2 * before[1] + before[0], before[1] + 1, before[2]]) * before[0]
        np.testing.assert_array_equal(on_host(x), wanted)


def test_lengths_that_never_repeat_need_no_plans(opencl, monkeypatch):
    def substitute(matrix, x):
        for i in range(1, len(x)):
            x[i] = (x[i] - matrix[i, :i] @ x[:i]) / matrix[i, i]
            matrix[i, :i] = matrix[:i, :i] @ x[:i] + x[:i] @ matrix[:i, :i]

    hosts = noise(20, 20) / 20 + np.eye(20, dtype="float32"), noise(20)
    arrays = [xp.asarray(host, device=opencl) for host in hosts]
    for name in ("plan_evaluation", "plan_product"):
        monkeypatch.delattr(backend.OpenCLBackend, name)
    substitute(*hosts)
    substitute(*arrays)
    for array, host in zip(arrays, hosts, strict=True):
        np.testing.assert_allclose(on_host(array), host, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("dtype", ["int8", "complex64"])
@pytest.mark.parametrize(("rows", "depth"), [(1, 1), (1, 3), (5, 64), (300, 7), (2, 1500)])
def test_small_products_with_a_vector(opencl, dtype, rows, depth):
    draw = np.random.default_rng(depth).integers
    matrix, vector = (draw(-9, 9, size).astype(dtype) for size in ((depth, 2 * rows), depth + 1))
    ours = [xp.asarray(host, device=opencl) for host in (matrix, vector)]
    for product in (lambda m, v: v[1:] @ m[:, ::2], lambda m, v: m.T[rows:] @ v[:0:-1]):
        np.testing.assert_array_equal(on_host(product(*ours)), product(matrix, vector), strict=True)


@pytest.mark.parametrize("shape", [(50,), (70, 70), (6, 5, 3)])
def test_a_mask_is_counted_once_until_it_changes(opencl, shape):
    host, flags = noise(*shape), noise(*shape[:2]) > 0
    x, mask = xp.asarray(host, device=opencl), xp.asarray(flags, device=opencl)
    for _ in range(2):
        with xp.profile() as profile:
            x[mask] = x[mask] * 2 + x[mask]
            x[mask] += 1
        host[flags] = host[flags] * 2 + host[flags]
        host[flags] += 1
        assert len(events(profile, "transfer")) == 1
        np.testing.assert_array_equal(on_host(x), host)
        np.testing.assert_array_equal(on_host(x[1:][mask[1:]]), host[1:][flags[1:]])
        for each in (mask, flags):
            each[:3] = ~each[:3]
    with pytest.raises(ValueError, match="shape"):
        x[mask] = x[mask][1:]
    np.testing.assert_array_equal(on_host(x), host)


def test_a_mask_that_assigns_to_itself_is_counted_again(opencl):
    mask = xp.asarray([True, False, True, True], device=opencl)
    mask[mask] = xp.asarray([False, True, False], device=opencl)
    assert xp.arange(4, device=opencl)[mask].tolist() == [2]


def test_a_loop_is_cut_at_the_same_places_wherever_it_is_read(opencl, monkeypatch):
    monkeypatch.setattr(opencl._backend, "fusion_threshold", 10)
    position, velocity = xp.ones(20, device=opencl), xp.zeros(20, device=opencl)
    wanted = on_host(position), on_host(velocity)

    def advance(x, v, steps):
        for _ in range(steps):
            v = v - x * 0.01
            x = x + v * 0.01
        return x, v

    with xp.profile() as profile:
        for steps in range(1, 25):
            position, velocity = advance(position, velocity, steps)
            wanted = advance(*wanted, steps)
            np.testing.assert_array_equal(on_host(position), wanted[0])
    assert len({event.detail for event in events(profile, "kernel")}) <= 6


def test_a_0d_index_is_read_and_gives_a_copy(opencl):
    host = noise(4, 3, 2)
    x, where = xp.asarray(host, device=opencl), xp.asarray([2, -1, 4], dtype=xp.int8, device=opencl)
    with xp.profile() as profile:
        plane, element = x[where[0], ::2], x[where[1], 0, where[1]]
        x[where[1], None, ...] = x[where[0]]
        x[where[0]] = 0
    assert {event.nbytes for event in events(profile, "transfer")} == {1}
    np.testing.assert_array_equal(on_host(plane), host[2, ::2])
    assert float(element) == host[-1, 0, -1]
    host[3], host[2] = host[2], 0
    with pytest.raises(IndexError, match="index 4"):
        x[where[2]] = 1
    np.testing.assert_array_equal(on_host(x), host)
