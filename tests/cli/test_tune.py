"""The tuner's mechanics, on tiny products and with made-up times."""

import dataclasses
import itertools
import math

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._cl import tuner
from arrayarm._cl.matmul import choose, forget_plans, tuned
from arrayarm._cl.matmul.registers import Native
from arrayarm._cl.matmul.tiled import Tiled
from arrayarm._cli import main

SIZES = 12, 8, 10
EVERY_DTYPE = tuned.DTYPES
GOOD = Native(3, 4, 2, 2, 2, band=2)


class Unbuildable(Tiled):
    def source(self, rt, p):
        return "not OpenCL C"


class Unlaunchable(Native):
    def plan(self, plan, p, splits):
        def refuse(*views):  # drivers differ in which bad launches they turn down
            status = plan.rt.cl.status_code.INVALID_WORK_GROUP_SIZE
            raise plan.rt.driver_error(status, "clEnqueueNDRangeKernel")

        plan.run = refuse


class MissesATerm(Native):
    def plan(self, plan, p, splits):
        super().plan(plan, dataclasses.replace(p, k=p.k - 1), splits)


class MissesARow(Native):
    def plan(self, plan, p, splits):
        super().plan(plan, dataclasses.replace(p, m=p.m - 1), splits)


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(tuned, "path", lambda: tmp_path / "arrayarm" / "tuning.json")
    monkeypatch.setattr(tuned, "_loaded", {})
    monkeypatch.setattr(tuned, "DTYPES", ("float32",))
    yield tuned.path()
    forget_plans()


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


def script(monkeypatch, rt, candidates, seconds):
    """The first product timed takes 1 s, and all later ones `seconds`."""
    times = itertools.chain([1.0] * tuner.MIN_RUNS, itertools.repeat(seconds))
    monkeypatch.setattr(type(rt), "measure", lambda self, work: next(times))
    monkeypatch.setattr(tuner.Search, "_candidates", lambda self: candidates)


def tune(device, *options):
    return main(["tune", "--device", str(device), "--shape", "12x8x10", *options])


def test_the_best_sound_candidate_is_saved_and_used(opencl, rt, monkeypatch, capsys, file):
    faulty = [kind(*dataclasses.astuple(GOOD)) for kind in (Unlaunchable, MissesATerm, MissesARow)]
    script(monkeypatch, rt, [Unbuildable(16, 32, 8, 4, 4), *faulty, GOOD], seconds=0.5)
    a, b = xp.ones((12, 10), dtype=xp.float32, device=opencl), np.ones((10, 8), np.float32)
    b = xp.asarray(b, device=opencl)
    a @ b  # leaves a plan that tuning must replace

    assert tune(opencl, "--seconds", "1000") == 0
    out, progress = capsys.readouterr()
    assert progress.count("does not build") == progress.count("does not launch") == 1
    assert progress.count("wrong result") == 2
    assert all(word in out for word in ("before", "after", str(GOOD), str(file)))
    assert tuned.load(rt.info) == [("float32", SIZES, GOOD)]
    with xp.profile() as profile:
        product = a @ b
    assert str(GOOD) in [event.detail for event in profile.events]
    np.testing.assert_array_equal(np.asarray(product.to_device("cpu")), np.full((12, 8), 10))


@pytest.mark.parametrize(("dtype", "other"), [("bfloat16", "bfloat16"), ("int8", "uint8")])
def test_a_narrow_dtype_is_tuned_and_used(opencl, rt, monkeypatch, capsys, dtype, other):
    monkeypatch.setattr(tuned, "DTYPES", EVERY_DTYPE)
    script(monkeypatch, rt, [MissesARow(*dataclasses.astuple(GOOD)), GOOD], seconds=0.5)
    assert tune(opencl, "--dtype", dtype, "--seconds", "1000") == 0
    assert capsys.readouterr().err.count("wrong result") == 1
    assert tuned.load(rt.info) == [(dtype, SIZES, GOOD)]
    a = xp.asarray(np.ones((12, 10), getattr(xp, dtype)), device=opencl)
    b = xp.asarray(np.ones((10, 8), getattr(xp, other)), device=opencl)
    with xp.profile() as profile:
        xp.matmul(a, b, dtype=tuned.types_of(dtype).c)
    assert str(GOOD) in [event.detail for event in profile.events]


def test_nothing_is_saved_without_a_gain(opencl, rt, monkeypatch, capsys, file):
    script(monkeypatch, rt, [GOOD], seconds=0.999)
    assert tune(opencl) == 0
    assert "Nothing faster" in capsys.readouterr().out
    assert not file.exists()


def test_an_interrupt_keeps_the_best_so_far(opencl, rt, monkeypatch, capsys):
    def candidates():
        yield GOOD
        raise KeyboardInterrupt

    script(monkeypatch, rt, candidates(), seconds=0.5)
    assert tune(opencl, "--shape", "4x4x4") == 130
    out = capsys.readouterr().out
    assert str(GOOD) in out
    assert "4x4x4" in out.partition("not reached")[0]
    assert tuned.load(rt.info) == [("float32", SIZES, GOOD)]


def test_no_candidate_starts_that_would_overrun(rt, monkeypatch):
    search, clock = tuner.Search(rt, "float32", SIZES), [0]

    def attempt(strategy):
        clock[0] += 3
        return strategy

    monkeypatch.setattr(tuner.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(search, "attempt", attempt)
    monkeypatch.setattr(search, "_candidates", lambda: itertools.repeat(GOOD))
    assert len(list(search.run(deadline=10))) == 3


def test_the_search_moves_towards_faster_candidates(rt, monkeypatch):
    search = tuner.Search(rt, "float32", SIZES)
    monkeypatch.setattr(search, "_seeds", lambda: [GOOD])
    tried = []
    for strategy in itertools.islice(search._candidates(), 80):
        tried.append(strategy)
        search._times[strategy] = 1 + abs(math.log2(strategy.n0 / 16)) + abs(strategy.k0 - 4)
    assert len(set(tried)) == len(tried)
    assert all(choose.fits(rt, tuned.types_of("float32"), strategy) for strategy in tried)
    assert min(search._times.values()) == 1


def test_candidates_are_timed_by_events(rt):
    trial = tuner.Search(rt, "float32", SIZES).attempt(GOOD)
    assert trial.seconds > 0
    assert not trial.fault


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--shape", "64x64"], "is not MxNxK"),
        (["--shape", "0x4x4"], "is not MxNxK"),
        (["--shape", "64x1x64"], "matrix-vector"),
        (["--dtype", "int16"], "invalid choice"),
        (["--seconds", "0"], "positive number"),
        (["--seconds", "nan"], "positive number"),
    ],
)
def test_bad_options(options, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["tune", *options])
    assert cause in capsys.readouterr().err


def test_the_cpu_device_is_not_tuned(capsys):
    assert tune("cpu") == 1
    assert "use --device opencl" in capsys.readouterr().err


def test_faults_come_before_the_search(opencl, capsys, file):
    assert tune(opencl, "--shape", "9999999x9999999x4") == 1
    assert "tune a smaller shape" in capsys.readouterr().err
    file.parent.touch()
    assert tune(opencl) == 1
    assert "set XDG_CACHE_HOME" in capsys.readouterr().err
