"""Seeds, state, spawning and threads, and how draws take part in fusion."""

import copy
import inspect
import json
import pickle
import threading

import numpy as np
import pytest
from core_helpers import is_pending, to_numpy
from numpy.testing import assert_array_equal

import arrayarm as xp
from arrayarm._core.operations import ALL_OPS, OPS
from arrayarm.random import Generator, Philox4x32, default_rng
from tests.philox_reference import NUMBER, expected, generator_at

METHODS = [
    name
    for name, value in vars(np.random.Generator).items()
    if callable(value) and not name.startswith("_")
]


def sample(rng):
    return tuple(rng.integers(2**62, size=4).tolist())


def on_cpu(seed):
    return default_rng(seed, "cpu")


@pytest.mark.parametrize("name", METHODS)
def test_each_of_numpys_methods_has_its_parameters_and_defaults(name):
    ours, theirs = (
        inspect.signature(getattr(rng, name)).parameters
        for rng in (on_cpu(0), np.random.default_rng(0))
    )
    assert [(p.name, p.kind) for p in ours.values()] == [(p.name, p.kind) for p in theirs.values()]
    for parameter in theirs.keys() - {"dtype"}:  # which follows the device
        assert ours[parameter].default == theirs[parameter].default


def test_no_internal_operation_is_public():
    internal = ALL_OPS.keys() - OPS.keys()
    assert internal
    assert not internal & set(dir(xp))


def test_equal_seeds_give_equal_values_and_others_do_not():
    forms = [5, np.int8(5), [5], np.array([5]), xp.asarray([5]), np.random.SeedSequence(5)]
    assert len({sample(on_cpu(seed)) for seed in forms}) == 1
    seeds = [None, None, 0, 1, 2**64, 2**300, [1, 2], [2, 1]]
    assert len({sample(on_cpu(seed)) for seed in seeds}) == len(seeds)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.PCG64, np.random.RandomState])
def test_one_of_numpys_generators_is_a_seed_and_moves_on(make):
    theirs = make(1)
    assert sample(on_cpu(theirs)) == sample(on_cpu(make(1))) != sample(on_cpu(theirs))


@pytest.mark.parametrize(("seed", "error"), [(-1, ValueError), (1.5, TypeError), ("a", TypeError)])
def test_a_bad_seed_is_refused(seed, error):
    with pytest.raises(error):
        on_cpu(seed)


def test_a_generator_as_a_seed_keeps_its_stream(device):
    rng, twin = on_cpu(2), on_cpu(2)
    assert default_rng(rng) is rng is default_rng(rng, "cpu")
    moved = default_rng(rng, device)
    assert moved.device == moved.random(2).device == device
    twin.random(2)
    assert sample(rng) == sample(twin)
    with pytest.raises(TypeError, match=r"arrayarm\.numpy\.random"):
        Generator(np.random.PCG64(0))


def test_the_default_device_is_chosen_once(device):
    with xp.default_device(device):
        rng = default_rng(0)
    assert rng.random(2).device == device


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))]
)
def test_a_copy_carries_on_from_the_same_place(device, duplicate):
    rng = default_rng(3, device)
    rng.random(5), rng.spawn(2)
    twin = duplicate(rng)
    assert twin.device == device
    assert sample(twin) == sample(rng)
    assert sample(twin.spawn(1)[0]) == sample(rng.spawn(1)[0])
    assert b"_api" not in pickle.dumps(rng)


def test_the_state_can_be_stored_and_restored():
    rng = on_cpu(4)
    stored = json.dumps(rng.bit_generator.state)
    first = sample(rng)
    rng.bit_generator.state = json.loads(stored)
    assert sample(rng) == first
    for state in np.random.PCG64(0).state, json.loads(stored) | {"state": {"key": -1, "draw": 0}}:
        with pytest.raises(ValueError, match="state"):
            Philox4x32(0).state = state


def test_each_draw_takes_the_next_number():
    rng = generator_at("cpu")
    for step, count in enumerate((3, 0, 9)):
        wanted = expected("uniform", np.dtype("float64"), count, number=NUMBER + step)
        assert_array_equal(rng.random(count), wanted)


def test_spawned_streams_are_distinct_and_repeatable():
    def family(rng):
        children = rng.spawn(3) + rng.spawn(2)
        return [sample(each) for each in (rng, *children, *children[0].spawn(2))]

    samples = family(on_cpu(5))
    assert samples == family(on_cpu(5))
    assert len(set(samples)) == 8
    assert samples[0] == sample(on_cpu(5))
    with pytest.raises(ValueError, match="negative"):
        on_cpu(5).spawn(-1)


def test_threads_never_share_a_draw_or_a_child():
    def work(rng, found):
        for turn in range(40):
            found.append(float(rng.random(5000 if turn % 2 else 3)[0]))
            found.append(float(rng.spawn(1)[0].random()))

    shared, alone, together, in_turn = on_cpu(6), on_cpu(6), [], []
    threads = [threading.Thread(target=work, args=(shared, together)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        work(alone, in_turn)
        thread.join()
    assert sorted(together) == sorted(in_turn)
    assert len(set(together)) == 320


def kernels(profile):
    return [e for e in profile.events if e.kind != "compile" and e.detail != "second pass"]


@pytest.fixture
def size(device, monkeypatch):
    monkeypatch.setattr(device._backend, "fusion_threshold", 1000)
    monkeypatch.setattr(device._backend, "recomputes_from", 1000)
    return 3001


def test_draws_and_their_sum_are_one_kernel(device, size):
    rng = default_rng(7, device)
    with xp.profile() as profile:
        x, y = rng.uniform(-1, 1, size), rng.normal(size=size)
        inside = xp.sum(x * x + y * y < 1)
    (kernel,) = kernels(profile)
    assert "random_uniform" in kernel.detail
    assert "random_normal" in kernel.detail
    assert is_pending(x)
    assert is_pending(y)
    x, y = to_numpy(x), to_numpy(y)
    assert int(inside) == np.sum(x * x + y * y < 1)


def test_a_pending_draw_keeps_its_values_through_later_draws_and_writes(device, size):
    rng = default_rng(8, device)
    wanted = to_numpy(copy.copy(rng).random(size))
    x = rng.random(size)
    rng.random(size)
    part = x[1:] * 2
    x[1] = -1
    assert_array_equal(to_numpy(part), wanted[1:] * 2)
    assert_array_equal(to_numpy(x)[:3], [wanted[0], -1, wanted[2]])


def test_a_long_sum_of_draws_is_cut_into_programs_that_fit():
    rng, twin = on_cpu(9), on_cpu(9)
    total = sum(rng.random(70_000) for _ in range(30))
    assert_array_equal(total[-99:], sum(np.asarray(twin.random(70_000))[-99:] for _ in range(30)))


def test_a_large_draw_goes_straight_into_out(device, size):
    out = xp.empty(size, device=device)
    with xp.profile() as profile:
        assert default_rng(10, device).random(out=out) is out
    assert len(kernels(profile)) == 1
    assert_array_equal(to_numpy(out), to_numpy(default_rng(10, device).random(size)))
