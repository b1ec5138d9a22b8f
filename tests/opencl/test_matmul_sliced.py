"""float32 products from bfloat16 slices: on tensor cores if there are any, and else emulated."""

from dataclasses import dataclass

import numpy as np
import pytest
from matmul_checks import Placed, check, emulation, operands

from arrayarm._cl import nvidia
from arrayarm._cl.matmul import choose
from arrayarm._cl.matmul.problem import Types, describe
from arrayarm._cl.matmul.sliced import Sliced, has_wgmma
from arrayarm._cl.matmul.strategy import Direct
from arrayarm._cl.runtime import BuildError
from arrayarm._core.dtypes import float32
from arrayarm._core.view import View


@dataclass(frozen=True)
class Emulated(Sliced):
    def _instructions(self, rt):
        return emulation("wgmma"), None

    def source(self, rt, p):
        return super().source(rt, p).replace("refusals[STAGES];", "refusals[STAGES + 12 * GROUP];")


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


@pytest.fixture
def strategy(rt):
    """A device too small for the emulation holds its plainest kernel to the same answers."""
    if has_wgmma(rt):
        return Sliced()
    has_room = rt.info.local_bytes >= 64 << 10 and choose.fits(rt, Types.of(float32), Sliced())
    return Emulated() if has_room else Direct()


def product(rt, strategy, a, b):
    out = Placed(rt, np.zeros((len(a), b.shape[1]), np.float32))
    views = Placed(rt, a).view, Placed(rt, b).view, out.view
    choose.plan_with(rt, describe(*views), choose.Choice(strategy, 1)).run(*views)
    result = rt.download(out.view)
    out.assert_holds(result)  # and nothing around it has changed
    return result


def spread(shape, binades, seed=0):
    """Every bit in use, and magnitudes within so many powers of two of 1."""
    generator = np.random.default_rng(seed)
    signs = generator.choice([-1, 1], shape)
    return (signs * 2 ** generator.uniform(-binades, binades, shape)).astype(np.float32)


@pytest.mark.parametrize(
    ("layouts", "extra"), [("C C C", 0), ("offset F strided", 1)], ids=["vectors", "singly"]
)
def test_ragged_products(rt, strategy, layouts, extra):
    # Factors of 11 and 9 bits have two slices each, and sums that are still exact.
    for m, n, k, splits in [(132, 20, 52, 1), (12, 136, 72, 2), (4, 4, 4, 1)]:
        a, b = operands(m + extra, n + extra, k + extra)
        a[:, :2] *= 259
        b[1:3] *= 257
        check(rt, strategy, a, b, layouts.split(), splits)
    pair = operands(8, 12, 20 + extra, stacks=((2, 1), (2,)))
    check(rt, strategy, *pair, layouts.split(), alpha=-2, beta=3)


@pytest.mark.parametrize("binades", [39, 126])
def test_the_identity_keeps_every_bit(rt, strategy, binades):
    x, eye = spread((36, 36), binades), np.eye(36, dtype=np.float32)
    x[0, :4] = np.nextafter(np.float32([1, 2, -4, 2**-39]), 0)  # whose first slices round up
    np.testing.assert_array_equal(product(rt, strategy, x, eye), x)
    np.testing.assert_array_equal(product(rt, strategy, eye, x), x)


@pytest.mark.parametrize("value", [np.inf, np.nan, 3.4e38, 2.0**-100, 2.0**-126, 2.0**-149])
def test_a_value_out_of_range_gives_what_plain_arithmetic_gives(rt, strategy, value):
    for side, k in [(0, 0), (1, 0), (0, 30), (1, 30), (0, 67), (1, 67)]:
        a, b = operands(72, 72, 68)
        lines = (a, b.T)[side]
        lines[70] = 0
        lines[70, k] = value
        np.testing.assert_array_equal(product(rt, strategy, a, b), product(rt, Direct(), a, b))


@pytest.mark.parametrize("kind", ["random", "positive", "graded", "wide"])
def test_errors_are_no_greater_than_those_of_plain_arithmetic(rt, strategy, kind):
    k, binades = 256, 30 if kind == "wide" else 2
    a, b = spread((64, k), binades), spread((k, 64), binades, seed=1)
    if kind == "positive":
        a, b = abs(a), abs(b)
    if kind == "graded":
        a *= np.logspace(-6, 6, k, dtype=np.float32)
    exact, scale = a.astype(float) @ b, abs(a).astype(float) @ abs(b)
    ours, plain = ((product(rt, each, a, b) - exact) / scale for each in (strategy, Direct()))
    assert np.linalg.norm(ours) <= np.linalg.norm(plain)


@pytest.mark.parametrize("splits", [1, 2])
def test_a_matrix_by_its_own_transpose_is_symmetric(rt, strategy, splits):
    x = spread((133, 41), 2)
    left = Placed(rt, x).view
    right = View(left.buffer, x.dtype, left.shape[::-1], left.strides[::-1], left.offset)
    out = Placed(rt, np.full((133, 133), np.nan, np.float32), "strided").view
    plan = choose.plan_with(rt, describe(left, right, out), choose.Choice(strategy, splits))
    plan.run(left, right, out)
    result = rt.download(out)
    np.testing.assert_array_equal(result, result.T)
    np.testing.assert_allclose(result, x.astype(float) @ x.T, rtol=1e-6, atol=1e-4)
    # Other operands of the same layout are not mirrored.
    other = Placed(rt, x[::-1]).view
    plan.run(other, right, out)
    np.testing.assert_allclose(rt.download(out), x[::-1].astype(float) @ x.T, rtol=1e-6, atol=1e-4)


def test_hidden_instructions_are_restored():
    ptx = b".target sm_90, texmode_independent\n\t//sm_90a wgmma.fence.sync.aligned;\n"
    expected = b".target sm_90a, texmode_independent\n\twgmma.fence.sync.aligned;\n"
    assert nvidia.unlock_hopper(ptx) == expected


@pytest.mark.parametrize(
    "binary", [b"\x7fELF", b".target sm_90\n", b".target sm_100\n//sm_90a wgmma.fence;\n"]
)
def test_a_binary_that_would_run_without_them_is_refused(binary):
    with pytest.raises(BuildError):
        nvidia.unlock_hopper(binary)
