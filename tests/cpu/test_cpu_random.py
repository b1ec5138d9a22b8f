"""The cpu's draws have the bits that docs/random.md defines, however they are cut up."""

import numpy as np
import pytest
from layouts import thread_count
from numpy.testing import assert_allclose, assert_array_equal
from programs import fusing_everything, kernel_thresholds

import arrayarm as xp
from arrayarm._api import primitives
from arrayarm._api.devices import CPU
from arrayarm._core import fusion
from tests import philox_reference as reference
from tests.philox_reference import KINDS, KNOWN_ANSWERS, VIEWS, assert_matches, draw, expected

every_kind = pytest.mark.parametrize(("kind", "dtype"), KINDS, ids=str)


@pytest.mark.parametrize(("counter", "key", "answer"), KNOWN_ANSWERS)
def test_the_published_vectors(counter, key, answer):
    assert reference.philox(counter, key).tolist() == answer
    assert reference.block_of(CPU, counter, key) == answer
    with fusing_everything():
        assert reference.block_of(CPU, counter, key) == answer


@every_kind
def test_every_length_and_start(kind, dtype):
    wanted = expected(kind, dtype, 2400)
    for first, count in [(0, n) for n in range(70)] + [(n, 100) for n in range(35)] + [(3, 2397)]:
        got = np.asarray(draw(CPU, kind, dtype, count, first))
        assert_matches(kind, got, wanted[first : first + count])


@every_kind
def test_the_count_of_blocks_carries_past_32_bits(kind, dtype):
    first = 2**32 * 16 // dtype.itemsize - 101
    wanted = expected(kind, dtype, 300, first)
    assert_matches(kind, np.asarray(draw(CPU, kind, dtype, 300, first)), wanted)
    with fusing_everything():
        assert_matches(kind, np.asarray(draw(CPU, kind, dtype, 300, first)[::7] * 1), wanted[::7])


@every_kind
@pytest.mark.parametrize("shape", [(9, 8), (301, 7), (12, 411)], ids=str)
def test_a_view_of_a_pending_draw_has_the_stored_bits(kind, dtype, shape):
    stored = np.asarray(draw(CPU, kind, dtype, shape))
    with fusing_everything():
        for view in VIEWS.values():
            x = draw(CPU, kind, dtype, shape)
            assert_array_equal(np.asarray(xp.asarray(view(x), copy=True)), view(stored))
            assert_array_equal(np.asarray(view(x) + 1), view(stored) + 1)
            assert fusion.pending_steps(x)


def test_views_of_many_axes():
    shape, kind, dtype = (4, 3, 5, 6, 7), "uniform", np.dtype("float32")
    stored = np.asarray(draw(CPU, kind, dtype, shape))
    with fusing_everything():
        for key in np.s_[::2, :, ::-2, 1:, :3], np.s_[..., ::6], np.s_[1:, ::2, ::4, ::5, 2:4]:
            x = xp.permute_dims(draw(CPU, kind, dtype, shape)[key], (3, 0, 4, 1, 2))
            assert_array_equal(xp.asarray(x, copy=True), stored[key].transpose(3, 0, 4, 1, 2))


@pytest.mark.parametrize("shape", [(700, 3), (3, 700), (45, 67), (9, 520)], ids=str)
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions_of_a_pending_draw(shape, axis):
    kind, dtype = "uniform", np.dtype("float64")
    stored = np.asarray(draw(CPU, kind, dtype, shape))
    with fusing_everything():
        x = draw(CPU, kind, dtype, shape)
        assert_array_equal(xp.argmax(x, axis=axis), stored.argmax(axis))
        weights = xp.ones(shape, device=CPU)
        assert_allclose(xp.sum(x * weights, axis=axis), stored.sum(axis), rtol=1e-14)
        assert fusion.pending_steps(x)


@every_kind
def test_the_same_bits_at_any_thread_count(kind, dtype):
    results = set()
    with fusing_everything(), kernel_thresholds(work_per_thread=512, min_item=512):
        for count in (1, 2, 5):
            with thread_count(count):
                results.add(np.asarray(draw(CPU, kind, dtype, 40_001)).tobytes())
    (result,) = results
    assert_matches(kind, np.frombuffer(result, dtype)[-999:], expected(kind, dtype, 999, 39_002))


def test_scaling_bits_is_exact():
    edges = [0, 1, 2**32, 2**63 - 1, 2**63, 0x5555555555555555, 2**64 - 2, 2**64 - 1]
    operands = [x.ravel() for x in np.meshgrid(*[np.array(edges, "uint64")] * 3)]
    high, low, span = (x.astype(object) for x in operands)
    got = primitives.bit_scaler(CPU)(*(xp.asarray(x, device=CPU) for x in operands))
    assert got.tolist() == (((high << 64) + low) * (span + 1) >> 128).tolist()
