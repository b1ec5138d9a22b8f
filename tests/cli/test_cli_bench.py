"""`arrayarm bench` at tiny sizes. Nothing here depends on how long anything takes."""

import json
import math
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from arrayarm._cli import bench, main
from arrayarm._cli.bench import checks, pool, processes, worker
from arrayarm._cli.bench.cases import GROUPS, Settings, all_cases
from arrayarm._cli.bench.inputs import Inputs
from arrayarm._cli.bench.libraries import LIBRARIES
from arrayarm._cli.bench.results import Row, summarise

TINY = Settings("cpu", is_gpu=False, fp64=True, scale=0.0002)
CASES = [case for case in all_cases(TINY) if case.group not in ("sklearn", "everyday")]


@pytest.fixture
def run_bench(monkeypatch, tmp_path, capsys):
    """Runs the command without the peers that are slow to import."""
    monkeypatch.setattr(bench, "find_spec", lambda name: name != "torch" and find_spec(name))
    monkeypatch.setattr(processes, "IMPORT_TRIES", 1)

    def run(*words):
        path = tmp_path / "figures.json"
        status = main(["bench", "--scale", str(TINY.scale), "--json", str(path), *words])
        return status, json.loads(path.read_text()), capsys.readouterr()

    return run


def test_a_run_reports_every_case_beside_numpy(run_bench, tmp_path):
    groups = [group for group in GROUPS if group not in ("pool", "everyday", "narrow")]
    plot = tmp_path / "ratios.svg"
    status, figures, output = run_bench("--device", "cpu", "--group", *groups, "--plot", str(plot))
    assert status == 0, output.out
    expected = [case.name for case in all_cases(TINY) if case.group in groups]
    assert sorted(row["name"] for row in figures["cases"]) == sorted([*expected, "import"])
    for row in figures["cases"]:
        assert row["name"] in output.out
        assert all(row["outcomes"][name]["seconds"] > 0 for name in ("arrayarm", "numpy"))
    assert [summary["group"] for summary in figures["summary"]] == groups
    assert set(figures["limits"]) == {"float32_flops", "float64_flops", "read_bytes", "write_bytes"}
    assert "kernel" in figures["libraries"]["numpy"]
    assert f"arrayarm 1/{len(expected)}" in output.err
    assert "row softmax" in plot.read_text()


def test_the_everyday_group_is_reported_by_size_beside_another(run_bench, tmp_path):
    plot = tmp_path / "ratios.svg"
    words = ["--group", "everyday", "overhead", "--filter", "a + b", "--plot", str(plot)]
    status, figures, output = run_bench("--device", "cpu", *words)
    assert status == 0, output.out
    sizes = figures["summary_by_size"]
    assert [(size["elements"], size["cases"]) for size in sizes] == [(64, 2), (256, 2), (784, 2)]
    for size in sizes:
        rows = [row for row in figures["cases"] if row.get("elements") == size["elements"]]
        assert [row["call"] for row in rows] == ["a + b", "2.0 * a + b"]
        times = {row["name"]: row["outcomes"] for row in rows}
        ratios = {k: v["numpy"]["seconds"] / v["arrayarm"]["seconds"] for k, v in times.items()}
        assert size["geometric_mean"] == pytest.approx(math.sqrt(math.prod(ratios.values())))
        assert size["worst_case"] == min(ratios, key=ratios.get)
        assert f"{size['elements']} elements, against numpy: geometric mean" in output.out
        assert f"({size['worst_case']})" in output.out
    assert "geometric mean against numpy" in plot.read_text()
    assert "a + b float32" in plot.read_text()

    # What readers of version 1 rely on.
    assert figures["version"] == 1
    assert [summary["group"] for summary in figures["summary"]] == ["overhead", "everyday"]
    summary_keys = {"group", "peer", "cases", "geometric_mean", "worst_ratio", "worst_case"}
    assert all(set(summary) == summary_keys for summary in figures["summary"])
    other, *everyday = figures["cases"]
    assert set(other) == {"group", "name", "flops", "outcomes"}
    assert all(set(row) > set(other) for row in everyday)
    assert len({row["name"] for row in everyday}) == len(everyday)


def test_narrow_dtypes_are_timed_beside_our_float32_and_never_in_numpy(run_bench):
    status, figures, output = run_bench("--device", "cpu", "--group", "narrow")
    assert status == 0, output.out
    rows = {row["name"]: row for row in figures["cases"]}
    assert list(rows) == [case.name for case in CASES if case.group == "narrow"]
    assert {name.split()[-1] for name in rows} == {"float16", "bfloat16", "int8"}
    for row in rows.values():
        assert set(row) == {"group", "name", "flops", "outcomes"}
        assert set(row["outcomes"]) == {"arrayarm", "float32"}
    # The errors show that each really has its own precision.
    ours, single = rows["32x32x32 bfloat16"]["outcomes"].values()
    assert single["error"] < 1e-6 < ours["error"]
    assert rows["32x32x32 int8"]["outcomes"]["arrayarm"]["error"] == 0
    assert "against float32: geometric mean" in output.out


def test_a_run_on_opencl(run_bench, opencl, monkeypatch):
    monkeypatch.setattr(bench, "find_clblast", lambda: None)  # it takes long to compile
    status, figures, output = run_bench("--device", str(opencl), "--filter", "a + b float32")
    assert status == 0, output.out
    assert [row["name"] for row in figures["cases"]] == ["a + b float32"]
    assert figures["limits"]["float32_flops"] > 0


def test_the_pool_group_runs_from_one_core_to_all(run_bench, monkeypatch):
    cores = sorted(pool.os.sched_getaffinity(0))[:2]
    monkeypatch.setattr(pool.threads, "get_num_threads", lambda: len(cores))
    status, figures, output = run_bench("--device", "cpu", "--group", "pool")
    labels = ["1 core", "2 cores", pool.FREE, pool.SLOWED, pool.BOTH]
    assert status == 0, output.out
    ran = [row["name"].partition(" on ")[2] for row in figures["cases"]]
    assert ran == (labels if len(cores) == 2 else labels[:1])


def test_torch_gives_the_right_result_in_every_case():
    library = LIBRARIES["torch"](TINY)
    inputs = Inputs(library, CASES)
    for case in CASES:
        assert "failure" not in worker.measure(library, case, inputs, True), case.name


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.group} {case.name}")
def test_a_wrong_result_is_not_timed(case):
    is_narrow = case.group == "narrow"
    factor = {"float16": 1.002, "bfloat16": 1.016}.get(case.dtype, 1.001)

    class Wrong(LIBRARIES["arrayarm" if is_narrow else "numpy"]):
        def download(self, result, key):
            right = super().download(result, key)
            return right + 1 if right.dtype.kind == "i" else checks.widen(right) * factor

    library = Wrong(TINY)
    outcome = worker.measure(library, case, Inputs(library, [case]), True)
    assert outcome["failure"].startswith("wrong result")


def test_nan_and_wrong_shapes_are_errors():
    assert checks.relative_error(np.array([np.nan, 1]), np.ones(2)) == math.inf
    assert checks.relative_error(np.ones((2, 1)), np.ones(2)) == math.inf


def test_a_case_that_raises_or_crashes_loses_no_other(monkeypatch):
    script = """
import os
from arrayarm._cli.bench import worker
measure = worker.measure
def fragile(library, case, *rest):
    if case.label == "x[i]":
        os._exit(9)
    return 1 / 0 if case.label == "argmax" else measure(library, case, *rest)
worker.measure = fragile
worker.main()
"""
    monkeypatch.setattr(processes, "WORKER", (sys.executable, "-c", script))
    cases = [case for case in CASES if case.group == "overhead"]
    _, *outcomes = processes.run_cases("numpy", TINY, cases)
    assert [outcome.get("failure") for outcome in outcomes] == [
        None,
        "the measuring process ended with status 9",
        "ZeroDivisionError: division by zero",
        None,
        None,
    ]


def test_summaries():
    def row(name, ours, theirs):
        return Row("pool", name, 0, {"arrayarm": {"seconds": ours}, "numpy": {"seconds": theirs}})

    failed = replace(row("c", 1, 1), outcomes={"arrayarm": {"failure": "?"}})
    (summary,) = summarise([row("a", 1, 8), row("b", 2, 1), failed])
    assert summary[2:] == (2, pytest.approx(2), 0.5, "b")
    times = {pool.FREE: 1, pool.SLOWED: 3, pool.BOTH: 1}
    rows = [row(f"x on {label}", seconds, 1) for label, seconds in times.items()]
    assert pool.balance(rows, "arrayarm") == pytest.approx(0.75)


def test_a_gpu_gets_sixteen_times_the_elements_and_only_its_dtypes():
    cases = all_cases(Settings("opencl:0", is_gpu=True, fp64=False, scale=1))
    shapes = {case.name: case.shapes for case in cases if case.group != "everyday"}
    assert shapes["argmax flat float32"] == ((1 << 28,),)
    assert shapes["4096x4096x4096 bfloat16"] == shapes["4096x4096x4096 int8"] == ((4096, 4096),) * 2
    assert shapes["a + b float32"] == ((64,), (64,))
    assert all(case.dtype != "float64" for case in cases)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--device", "abacus"], "unknown device"),
        (["--device", "cpu", "--filter", "no such case"], "no case"),
        (["--json", "no/such/folder/figures.json"], "cannot write"),
        (["--plot", "ratios.doc"], ".png"),
    ],
)
def test_bad_requests_fail_before_any_work(words, message, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["bench", *words]) == 1
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out


@pytest.mark.parametrize("scale", ["0", "-1", "nan", "inf", "big"])
def test_bad_scales(scale, capsys):
    with pytest.raises(SystemExit):
        main(["bench", f"--scale={scale}"])
    assert "above 0" in capsys.readouterr().err
