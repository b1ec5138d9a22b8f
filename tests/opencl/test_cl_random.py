"""OpenCL's draws have the bits that docs/random.md defines, in each kind of kernel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayarm as xp
from arrayarm._api import primitives
from arrayarm._cl import elementwise
from arrayarm._cl.launcher import forget_recipes
from arrayarm._core import fusion
from arrayarm.random import default_rng
from tests import philox_reference as reference
from tests.philox_reference import KINDS, KNOWN_ANSWERS, VIEWS, assert_matches, draw, expected

F32 = np.dtype("float32")


@pytest.fixture
def fusing(opencl, monkeypatch, own_kernels):
    monkeypatch.setattr(opencl._backend, "fusion_threshold", 1)
    monkeypatch.setattr(opencl._backend, "generate_from", 1)
    monkeypatch.setattr(elementwise, "GENERATE_FROM", 1)


@pytest.fixture(params=["general", "generated"])
def either_kernel(request):
    """The launcher remembers recipes by layout, so the two must not meet."""
    if request.param == "generated":
        request.getfixturevalue("fusing")
    forget_recipes()
    yield
    forget_recipes()


def fetch(x):
    return np.from_dlpack(x, device="cpu")


@pytest.mark.oclgrind
@pytest.mark.parametrize(("counter", "key", "answer"), KNOWN_ANSWERS)
def test_the_published_vectors(opencl, either_kernel, counter, key, answer):
    assert reference.block_of(opencl, counter, key) == answer


@pytest.mark.oclgrind
@pytest.mark.parametrize(("kind", "dtype"), KINDS, ids=str)
def test_from_the_start_of_a_block_and_from_within_one(opencl, either_kernel, kind, dtype):
    for first in (0, 2**32 * 16 // dtype.itemsize - 101):
        got = fetch(draw(opencl, kind, dtype, 1101, first))
        assert_matches(kind, got, expected(kind, dtype, 1101, first))


@pytest.mark.parametrize("name", ["inner", "transposed", "reversed"])
def test_a_view_of_a_pending_draw(opencl, fusing, name):
    shape, view = (37, 52), VIEWS[name]
    x = draw(opencl, "uniform", F32, shape)
    got = fetch(xp.asarray(view(x), copy=True))
    assert_array_equal(got, view(expected("uniform", F32, x.size).reshape(shape)))
    assert fusion.pending_steps(x)


def test_a_pack_that_is_part_of_a_block(opencl, fusing):
    wide = xp.asarray(np.arange(3000), device=opencl)
    got = xp.astype(draw(opencl, "uniform", F32, 3000) * 2**24, xp.int64) + wide
    assert_array_equal(fetch(got), expected("uniform", F32, 3000) * 2**24 + np.arange(3000))


@pytest.mark.oclgrind
@pytest.mark.parametrize("axis", [None, 0])
def test_a_reduction_of_a_pending_draw(opencl, fusing, axis):
    x = draw(opencl, "uniform", F32, (25, 44))
    wanted = expected("uniform", F32, x.size).reshape(x.shape).sum(axis)
    assert_allclose(fetch(xp.sum(x, axis=axis)), wanted, rtol=2.0**-22)
    assert fusion.pending_steps(x)


def test_scaling_bits_is_exact(opencl):
    edges = [0, 1, 2**32, 2**63 - 1, 2**63, 0x5555555555555555, 2**64 - 2, 2**64 - 1]
    operands = [x.ravel() for x in np.meshgrid(*[np.array(edges, "uint64")] * 3)]
    high, low, span = (x.astype(object) for x in operands)
    got = primitives.bit_scaler(opencl)(*(xp.asarray(x, device=opencl) for x in operands))
    assert got.tolist() == (((high << 64) + low) * (span + 1) >> 128).tolist()


def test_both_devices_draw_the_same_bits(opencl):
    def results(device):
        rng = default_rng(7, device)
        arrays = [
            rng.random(300_000, dtype=xp.float32),
            rng.integers(-5, 1000, 999),
            rng.integers(2**64, size=999, dtype=xp.uint64),
            rng.permutation(999),
            rng.choice(10**12, 99, replace=False),
        ]
        return [fetch(x).tobytes() for x in arrays], rng.bytes(21)

    assert results(opencl) == results("cpu")


def test_draws_have_the_devices_precision_and_stay_on_it(opencl):
    rng, default = default_rng(8, opencl), xp.zeros(0, device=opencl).dtype
    with xp.profile() as profile:
        reals = [rng.random(999), rng.normal(3, 2, 999), rng.exponential(2, 999)]
    assert {event.kind for event in profile.events} <= {"kernel", "compile"}
    for x, mean in zip([*reals, rng.gamma(0.5, 2, 999)], (0.5, 3, 2, 1), strict=True):
        assert (x.dtype, x.device) == (default, opencl)
        assert abs(fetch(x).mean() - mean) < 4 * fetch(x).std() / 999**0.5
    counts = fetch(rng.poisson(1e8, 999))
    assert abs(counts.mean() - 1e8) < 4e4 / 999**0.5
    assert set(counts % 8) == set(range(8))  # float32 has only multiples of 8 here
