"""16-bit floats and bytes on tensor cores if there are any, and else on emulated ones."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from matmul_checks import Placed, check, check_types, emulation, operands, types_named

from arrayarm._cl.matmul import choose, tensor, trial
from arrayarm._cl.matmul.problem import describe
from arrayarm._cl.matmul.strategy import Direct
from arrayarm._cl.matmul.tensor import TiledTensor, has_tensor_cores
from arrayarm._core.dtypes import float32

SINGLE = "float16 float16 float32"


@dataclass(frozen=True)
class Emulated(TiledTensor):
    def _instructions(self, rt, p):
        return emulation("tensor", "async")

    def _stages(self, info, types):
        room = info.local_bytes - 24 * self.footprint.items  # beside `lanes`
        return min(super()._stages(replace(info, local_bytes=room), types), 3)

    def source(self, rt, p):
        source = super().source(rt, p)
        source = re.sub(r"void (multiply|NAME\(read_\))\(", r"\g<0>__local uint *lanes, ", source)
        source = re.sub(r"\b(multiply|read_a|read_b)\((?!__local)", r"\g<0>lanes, ", source)
        return source.replace(
            "__local uint4 st", "__local uint lanes[6 * GROUP];\n__local uint4 st"
        )


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


def on(rt, *sizes):
    return (TiledTensor if has_tensor_cores(rt) else Emulated)(*sizes)


@pytest.mark.parametrize(
    ("sizes", "names", "layouts", "extra"),
    [
        ((32, 64, 32, 4, 8), "bfloat16 bfloat16 bfloat16", "F F strided", 0),
        ((32, 32, 32, 4, 4), SINGLE, "C C C", 0),
        ((64, 16, 32, 4, 4), "float16 float16 float16", "F C offset", 2),
        ((64, 32, 64, 8, 4), "uint8 uint8 int32", "F F C", 8),
        ((32, 32, 64, 4, 4), "int8 uint8 int32", "C C C", 0),
        ((32, 32, 64, 4, 4), "int8 int8 int32", "F C strided", 4),
    ],
    ids=str,
)
def test_fragments_in_every_orientation(rt, sizes, names, layouts, extra):
    strategy = on(rt, *sizes)
    for k in (16, 80, 336):  # from part of a tile to more than there are stages
        plan = check_types(rt, strategy, names, (80 + extra, 48 + extra, k + extra), layouts)
        assert [launch.detail for launch in plan.launches] == [str(strategy)]
    shape, stacks = (16 + extra,) * 3, ((2, 1), (2,))
    check_types(rt, strategy, names, shape, layouts, stacks, alpha=-2, beta=3)


@pytest.mark.parametrize(
    ("names", "layouts", "sizes", "aligned"),
    [
        (SINGLE, "C C C", (35, 21, 67), "a b"),
        (SINGLE, "C C C", (35, 24, 67), "a"),
        (SINGLE, "F C C", (515, 24, 35), "a"),
        (SINGLE, "C C C", (515, 22, 40), "b"),
        (SINGLE, "strided offset C", (16, 16, 16), "a b"),
        ("int8 uint8 int32", "F F C", (35, 21, 1027), "a b"),
    ],
    ids=str,
)
def test_operands_are_aligned_where_that_is_needed_or_repaid(rt, names, layouts, sizes, aligned):
    strategy = on(rt, 32, 32, 64 // types_named(names).a.itemsize, 4, 4)
    for stacks, splits in [(((), ()), 2), (((2, 1), (3,)), 1)]:
        plan = check_types(rt, strategy, names, sizes, layouts, stacks, splits=splits)
        copies = [launch.detail for launch in plan.launches if launch.label == "matmul_align"]
        assert copies == aligned.split()


def test_a_split_sum_with_infinities(rt):
    a, b = operands(24, 40, 104, "float16")
    a[23, 103], a[3, 0], b[103, 39], b[5, 2] = np.inf, np.nan, -np.inf, np.inf
    check(rt, on(rt, 32, 32, 32, 4, 4), a, b, splits=3, result=float32)


def test_long_sums_do_not_drift_towards_zero(rt):
    draw, k = np.random.default_rng(0).random, 8192
    a, b = draw((32, k)).astype("float16"), draw((k, 32)).astype("float16")
    views = [Placed(rt, x).view for x in (a, b, np.zeros((32, 32), float32))]
    choice = choose.Choice(on(rt, 32, 32, 32, 4, 4), 1)
    choose.plan_with(rt, describe(*views), choice).run(*views)
    errors = rt.download(views[2]) / (a.astype(float) @ b.astype(float)) - 1
    # One chain of 512 truncated additions would lose about 170 times this unit.
    assert abs(errors.mean()) < 4 * 2.0**-24


def test_a_long_sum_rounds_to_the_nearest_16_bit_float(rt):
    # Each instruction adds less than float32's last place, which truncation would lose.
    k, step = 2 * tensor.HIDDEN_DRIFT_DEPTH, 2.0**-10
    a, b = np.zeros((16, k), "float16"), np.zeros((k, 16), "float16")
    a[:, :2], b[0], b[1] = 1, 1, step / 2 - 2.0**-15
    a[:, 32::16], b[32::16] = 2.0**-12, 0.75 * 2.0**-11
    views = [Placed(rt, x).view for x in (a, b, np.zeros((16, 16), "float16"))]
    problem = describe(*views)
    strategy = on(rt, 32, 32, 32, 4, 4)
    fewest = choose.Choice(strategy, k // strategy.accurate_depth(problem))
    choose.plan_with(rt, problem, fewest).run(*views)
    np.testing.assert_array_equal(rt.download(views[2]), np.full((16, 16), 1 + step))


class Misplaced(Emulated):
    def source(self, rt, p):
        return (
            super().source(rt, p).replace("b[step][r], b[step][r + 2]", "b[step][r], b[0][r + 2]")
        )


class Unbuildable(TiledTensor):
    def _instructions(self, rt, p):
        return "not OpenCL C"


def test_a_kernel_that_fails_its_trial_gives_way(rt, monkeypatch):
    choices = [choose.Choice(kind(32, 32, 32, 4, 4), 1) for kind in (Unbuildable, Misplaced)]
    monkeypatch.setattr(choose, "ranked", lambda rt, p: choices)
    monkeypatch.setattr(choose, "_failed", set())
    with pytest.warns(RuntimeWarning, match="wrong result") as caught:
        plans = [check_types(rt, None, SINGLE, (m, 16, 16)) for m in (16, 32)]
    assert len(caught) == 1
    assert {launch.detail for plan in plans for launch in plan.launches} == {str(Direct())}


def test_a_kernel_has_one_trial(rt, monkeypatch):
    strategy, trials = on(rt, 32, 32, 32, 4, 4), []
    monkeypatch.setattr(tensor, "_proven", set())
    monkeypatch.setattr(trial, "prove", lambda *args: trials.append(args))
    for m in (16, 32):
        check_types(rt, strategy, SINGLE, (m, 16, 16))
    assert len(trials) == 1


@pytest.mark.oclgrind
def test_tiny_tiles(rt, monkeypatch):
    monkeypatch.setattr(tensor, "_proven", set())
    monkeypatch.setattr(trial, "prove", lambda *args: None)  # too large to simulate
    check_types(rt, on(rt, 32, 16, 32, 4, 4), SINGLE, (8, 8, 40))
