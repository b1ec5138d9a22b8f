"""The everyday group of `arrayarm bench`, without its processes. Nothing depends on a time."""

from types import SimpleNamespace

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._cli import bench
from arrayarm._cli.bench import worker
from arrayarm._cli.bench.cases import EverydayCase, Settings, all_cases
from arrayarm._cli.bench.everyday.calls import AT_EVERY_SIZE, AT_THE_SMALLEST_SIZE, Call
from arrayarm._cli.bench.everyday_trial import EverydayTrial
from arrayarm._cli.bench.libraries import LIBRARIES
from arrayarm._cli.bench.results import Results

CPU = Settings("cpu", is_gpu=False, fp64=True, scale=1)
CALLS = (*AT_EVERY_SIZE, *AT_THE_SMALLEST_SIZE)
Numpy = LIBRARIES["numpy"]


def each(calls):
    return pytest.mark.parametrize("call", calls, ids=lambda call: call.source)


def everyday_cases(settings):
    return [case for case in all_cases(settings) if case.group == "everyday"]


def error_of(library, case):
    trial = EverydayTrial(library, case)
    return trial.error(trial.run_once())


class Recording(Numpy):
    def __init__(self):
        super().__init__(CPU)
        self.awaited = []

    def wait(self, result):
        self.awaited.append(result)


@pytest.mark.parametrize(
    ("settings", "sizes", "dtype"),
    [
        (CPU, {64, 10_000, 90_000, 4_000_000}, "float64"),
        (CPU._replace(is_gpu=True, fp64=False), {64, 10_000, 90_000, 4_000_000}, "float32"),
        (CPU._replace(scale=0.25), {64, 2500, 22_500, 1_000_000}, "float64"),
    ],
)
def test_sizes_and_dtypes(settings, sizes, dtype):
    cases = everyday_cases(settings)
    assert {(case.elements, case.dtype) for case in cases} == {(size, dtype) for size in sizes}
    assert len(cases) == 4 * len(AT_EVERY_SIZE) + len(AT_THE_SMALLEST_SIZE)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["arrayarm", "numpy"])
def test_every_call_is_right_and_can_be_timed(name, dtype, monkeypatch):
    monkeypatch.setattr(xp, "set_default_device", lambda device: None)  # other tests share it
    library = LIBRARIES[name](CPU)
    for case in everyday_cases(CPU._replace(fp64=dtype == "float64", scale=0.0002)):
        trial = EverydayTrial(library, case)
        assert trial.error(trial.run_once()) <= worker.TOLERANCES[dtype], case.name
        trial.time(2)


@each(CALLS)
def test_a_wrong_result_is_caught(call):
    case = EverydayCase(call, 8, "float64")
    trial = EverydayTrial(Numpy(CPU), case)
    wrong = np.array(trial.run_once())
    last = wrong.flat[-1]
    wrong.flat[-1] = not last if wrong.dtype == bool else last - 1
    assert trial.error(wrong) > worker.TOLERANCES["float32"]


@each([call for call in CALLS if call.updates])
def test_an_update_that_does_nothing_is_not_timed(call):
    case = EverydayCase(call._replace(numpy_source="pass"), 8, "float64")
    assert worker.measure(Numpy(CPU), case, None, True)["failure"].startswith("wrong result")


@each([call for call in CALLS if call.updates])
def test_repeated_updates_do_not_drift(call):
    trial = EverydayTrial(Numpy(CPU), EverydayCase(call, 8, "float32"))
    trial.time(20_000)
    result = np.abs(trial.run_once())
    assert np.count_nonzero(result) >= 16
    assert np.all((result == 0) | ((result > 1e-6) & (result < 1e6)))


def test_tied_values_may_be_sorted_in_any_order():
    call = Call(
        "xp.argsort(integers, stable=True)",
        "len(integers) - 1 - xp.argsort(integers[::-1], stable=True)",
    )
    assert error_of(Numpy(CPU), EverydayCase(call, 100, "float64")) == np.inf
    call = call._replace(compared="integers[result]")
    assert error_of(Numpy(CPU), EverydayCase(call, 100, "float64")) == 0


@each([Call("a + b"), Call("a += b", updates="a")])
@pytest.mark.parametrize(("side", "results_awaited"), [(8, 0), (16, 10)])
def test_each_result_is_awaited_but_the_smallest_only_by_the_batch(call, side, results_awaited):
    library = Recording()
    trial = EverydayTrial(library, EverydayCase(call, side, "float64"))
    library.awaited.clear()
    trial.time(10)
    assert [x.size for x in library.awaited] == [1, *[side * side] * results_awaited, 1]


def test_an_interrupted_batch_does_not_fix_the_number_of_calls():
    interruptions = [1.0]

    def time(calls):
        return calls * 1e-7 + 1e-6 + (interruptions.pop() if interruptions else 0)

    trial = SimpleNamespace(batched=True, time=time)
    assert worker._median_seconds(trial, 0.05) == pytest.approx(1e-7, rel=0.01)


@pytest.mark.parametrize(
    ("family", "installed", "peer"),
    [
        ("nvidia", {"torch", "cupy"}, "cupy"),
        ("nvidia", {"torch"}, "numpy"),
        ("mali", {"torch", "cupy"}, "numpy"),
    ],
)
def test_the_peer_on_a_gpu(family, installed, peer, monkeypatch):
    def run_cases(library, settings, cases):
        yield {"description": library}
        yield from [{"seconds": 1.0}] * len(cases)

    runtime = SimpleNamespace(info=SimpleNamespace(family=family))
    monkeypatch.setattr(bench, "opencl_runtime", lambda device: runtime)
    monkeypatch.setattr(bench, "find_spec", installed.__contains__)
    monkeypatch.setattr(bench, "find_clblast", lambda: "clblast")
    monkeypatch.setattr(bench.processes, "run_cases", run_cases)
    results = Results(CPU._replace(device="opencl:0", is_gpu=True), "a machine")
    bench._compare(everyday_cases(results.settings), results)
    assert {tuple(row.outcomes) for row in results.rows} == {("arrayarm", peer)}
