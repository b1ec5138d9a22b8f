"""`arrayarm check`: that it passes on sound kernels, and fails on ones that are made wrong."""

import json
import math
import shlex
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._cl import backend, elementwise
from arrayarm._cli import main
from arrayarm._cli.check import report, supervision, trial
from arrayarm._cli.check.case import LARGE, Target
from arrayarm._cli.check.comparison import Comparison, compare
from arrayarm._cli.check.families import all_cases
from arrayarm._neon import library

EVERY_DTYPE = xp.Device("cpu")._backend.dtypes
SINGLE_PRECISION = tuple(d for d in EVERY_DTYPE if d not in (xp.float64, xp.complex128))
CPU_CASES = all_cases(Target(True, EVERY_DTYPE, True))


@pytest.fixture
def check(tmp_path, capsys):
    """Runs the command. Gives its status, its JSON, the last device's cases and what it printed."""

    def run(*words):
        path = tmp_path / "report.json"
        status = main(["check", "--json", str(path), *words])
        found = json.loads(path.read_text())
        assert found["passed"] == (status == 0)
        return status, found, found["devices"][-1]["cases"], capsys.readouterr()

    return run


@pytest.fixture
def in_worker(monkeypatch):
    """Has the worker's process run some code first."""

    def prepare(code):
        script = f"{code}\nfrom arrayarm._cli.check import worker\nworker.main()"
        monkeypatch.setattr(supervision, "WORKER", (sys.executable, "-P", "-c", script))

    return prepare


def failures(cases):
    return [case for case in cases if case["status"] != "agrees"]


def test_every_case_agrees_on_the_cpu_without_test_packages(check, in_worker):
    absent = ["pytest", "hypothesis", "scipy", "mpmath", "array_api_strict", "threadpoolctl"]
    in_worker(f"import sys; sys.modules.update(dict.fromkeys({absent}))")
    status, found, cases, output = check("--device", "cpu")
    assert status == 0, output.out
    assert [case["name"] for case in cases] == [case.name for case in CPU_CASES]
    assert f"{len(cases):,} of {len(cases):,} cases agree" in output.out
    assert f"cpu 1/{len(cases)} " in output.err
    assert found["devices"][0]["driver"]["isa"] == library.load().isa
    assert found["system"]["features"]
    for fact in (np.__version__, library.load().isa, found["system"]["features"][0]):
        assert fact in output.out


def test_ml_dtypes_is_needed_only_for_bfloat16(check, in_worker):
    in_worker("import sys; sys.modules['ml_dtypes'] = None")
    _, _, cases, _ = check("--device", "cpu", "--filter", "float16[37x53]")
    assert len(failures(cases)) < len(cases)
    assert failures(cases) == [case for case in cases if "bfloat16" in case["name"]]


def test_numpys_loops_are_not_held_to_our_bounds(check, monkeypatch):
    monkeypatch.setenv("ARRAYARM_ISA", "portable")
    status, found, _, output = check("--device", "cpu", "--filter", "(x) for x float32[1021]")
    assert status == 0, output.out
    assert found["system"]["settings"]["ARRAYARM_ISA"] == "portable"


def test_a_wrong_cpu_kernel_is_named(check, in_worker, tmp_path):
    """In a copy of the library, the low part of ln 2 is a thousandth too large."""
    code, right = Path(library.library_path()).read_bytes(), float.fromhex("0x1.cf79abc9e3b3ap-40")
    altered = code
    for value in (right, -right):
        altered = altered.replace(struct.pack("d", value), struct.pack("d", 1.001 * value))
    assert altered != code
    (path := tmp_path / "altered.so").write_bytes(altered)
    in_worker(f"""
from arrayarm._neon import library
library.library_path = lambda: {str(path)!r}
library.open_library.cache_clear()
""")

    status, _, cases, output = check("--device", "cpu", "--filter", "[1021]")
    assert status == 1
    wrong = {case["name"]: case for case in failures(cases)}
    assert all("float64" in name or "complex128" in name for name in wrong)
    exp = wrong["elementwise: xp.exp(x) for x float64[1021]"]
    worst = exp["elements"]["worst"]
    error = abs(float(worst["found"]) - float(worst["expected"]))
    assert float(worst["allowed_error"]) < error < 1e-13 * float(worst["expected"])
    assert all(f"FAILED on cpu, {name}" in output.out for name in wrong)
    assert f"{len(wrong)} of {len(cases):,} cases FAILED" in output.out

    advice = next(line for line in output.out.splitlines() if "to repeat it" in line)
    _, _, again, _ = check(*shlex.split(advice.partition("arrayarm check")[2]))
    assert again == [next(iter(wrong.values()))]


@pytest.mark.parametrize(
    ("file", "right", "wrong", "case"),
    [
        # The last element of a ragged array, in the kernel that only large arrays get.
        ("evaluate", "slot >= loop->size", "slot + 1 >= loop->size", "2 * x - 1 for x float32"),
        ("matmul_direct", "left > 0", "left > 1", "a @ b for a float32[37x53]"),
    ],
)
def test_an_altered_opencl_kernel_is_named(check, in_worker, opencl, file, right, wrong, case):
    words = ("--device", str(opencl), "--filter", case)
    status, found, _, output = check(*words)
    assert status == 0, output.out
    assert found["devices"][0]["driver"]["driver"] in " ".join(output.out.split())
    in_worker(f"""
from arrayarm._cl import sources
read = sources._read
sources._read = lambda name: read(name).replace({right!r} if name == {file!r} else "@@", {wrong!r})
""")
    status, _, (outcome,), output = check(*words)
    assert (status, outcome["status"]) == (1, "differs")
    assert f"FAILED on {opencl}, {outcome['name']}" in output.out
    assert outcome["kernels"][0] in output.out


def test_no_case_misses_an_error_in_its_last_element(monkeypatch):
    results = trial._results

    def spoiled(*arguments):
        first, *others = results(*arguments)
        last = (-1,) * first.ndim
        value = first[last]
        if first.dtype.kind in "biu":
            first[last] = ~value
        else:
            first[last] = value + (1 + abs(value)) / 16 if np.isfinite(value) else 0
        return [first, *others]

    monkeypatch.setattr(trial, "_results", spoiled)
    small = [c for c in CPU_CASES if all(math.prod(x.shape) < 1e5 for x in c.operands.values())]
    assert {case.family for case in CPU_CASES} - {case.family for case in small} <= {"row fusion"}
    with np.errstate(all="ignore"):
        missed = [c.name for c in small if trial.run(c, xp.Device("cpu")).status != "differs"]
    assert not missed


def test_crashes_and_lost_devices_cost_only_their_own_family(check, in_worker):
    in_worker("""
import ctypes, resource
from arrayarm._cl.driver import DeviceLostError
from arrayarm._cli.check import trial
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
results, is_lost = trial._results, False
def fragile(case, *rest):
    global is_lost
    is_lost |= case.family == "norm" and "axis=0, ord=1" in case.call
    if is_lost:
        raise DeviceLostError("it was reset")
    if case.family == "reduce":
        ctypes.string_at(0)
    return 1 / 0 if case.family == "fill" else results(case, *rest)
trial._results = fragile
""")
    status, _, cases, output = check("--device", "cpu", "--filter", "x float32[37x53]")
    assert status == 1
    by_family = {}
    for case in failures(cases):
        by_family.setdefault(case["name"].partition(":")[0], []).append(case["status"])
    crashes = by_family.pop("reduce")
    assert crashes[:4] == ["crashed"] * 3 + ["not run"]
    assert by_family == {"fill": ["raised"] * 2, "norm": ["crashed"]}
    assert cases[-1]["status"] == "agrees"
    for text in ("Segmentation fault", "in fragile", "ZeroDivisionError", "it was reset"):
        assert text in output.out


def test_a_hang_is_stopped_and_its_place_is_shown(in_worker):
    in_worker("""
import ctypes
from arrayarm._cli.check import trial
run = trial.run
def stuck(case, device):
    return ctypes.PyDLL(None).pause() if case.family == "fill" else run(case, device)
trial.run = stuck
""")
    fills = [case.name for case in CPU_CASES if case.family == "fill"][:2]
    worker = supervision.Worker(timeout=300)
    try:
        outcomes = supervision.run_cases(worker, "cpu", [CPU_CASES[0].name, *fills] * 2)
        assert next(outcomes).status == "agrees"
        worker._timeout = 1  # only now, since a start may be slow
        hung = next(outcomes)
        worker._timeout = 300
        assert [each.status for each in outcomes] == ["not run", "agrees", "not run", "not run"]
    finally:
        worker.close()
    assert (hung.status, hung.failure) == ("hung", "there was no answer in 1 s")
    assert "in stuck" in hung.log


def test_a_driver_that_crashes_as_it_loads_leaves_the_cpu_checked(check, in_worker):
    in_worker("""
import os
from arrayarm._cl import driver
driver.load = lambda: (print("bad ioctl", flush=True), os._exit(7))
""")
    status, found, (opening,), output = check("--filter", "xp.arange")
    assert status == 1
    assert [case["status"] for case in found["devices"][0]["cases"]] == ["agrees"]
    assert opening["name"] == report.OPENING
    assert "ended with status 7" in output.out
    assert "bad ioctl" in output.out


def test_a_missing_driver_is_explained_and_is_no_failure(check, in_worker):
    in_worker("import sys; sys.modules['pyopencl'] = None")
    status, found, _, output = check("--filter", "xp.arange")
    assert status == 0
    assert [each["device"] for each in found["devices"]] == ["cpu"]
    assert f"left out  {found['left_out'][0]['name']}" in output.out


def test_an_interrupted_run_is_reported_and_has_not_passed(monkeypatch, tmp_path, capsys):
    def interrupted(*arguments):
        yield supervision.Outcome("agrees")
        raise KeyboardInterrupt

    monkeypatch.setattr(supervision, "run_cases", interrupted)
    path = tmp_path / "report.json"
    assert main(["check", "--device", "cpu", "--json", str(path)]) == 130
    assert not json.loads(path.read_text())["passed"]
    assert f"{len(CPU_CASES) - 1:,} were not run" in capsys.readouterr().out


def test_the_cases_suit_a_board():
    cases = all_cases(Target(False, SINGLE_PRECISION, False))
    assert {case.family for case in cases} == {case.family for case in CPU_CASES}
    assert not [case.name for case in cases if "float64" in case.name or "128[" in case.name]
    assert len({case.name for case in cases}) == len(cases)
    assert math.prod(LARGE) >= max(elementwise.GENERATE_FROM, backend.FUSION_THRESHOLD)


@pytest.mark.parametrize(
    ("found", "expected", "allowed"),
    [
        ([np.nan], [1.0], 1),
        ([np.nan], [np.nan], 1),
        ([1.0], [np.inf], np.inf),
        ([2**63 - 1], [2**63 - 2], 0),
        ([[1.0]], [1.0], 0),
    ],
)
def test_near_misses_differ(found, expected, allowed):
    comparison = Comparison("it", np.array(found), np.array(expected), allowed)
    with np.errstate(all="ignore"):
        assert compare(comparison, expects_nan=False).failure


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--device", "abacus"], "unknown device"),
        (["--device", "cpu", "--filter", "no such case"], "no case"),
        (["--json", "no/such/folder/report.json"], "cannot write"),
    ],
)
def test_bad_requests_fail_before_any_case(words, message, capsys):
    assert main(["check", *words]) == 1
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out
