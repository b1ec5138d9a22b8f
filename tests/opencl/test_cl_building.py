"""The general kernel serves while another thread builds an expression's own."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from kernel_helpers import assert_identical
from mock_board import Board

import arrayarm as xp
from arrayarm._cl import builder, elementwise, general, runtime
from arrayarm._core import deferring


@pytest.fixture
def generating(opencl, monkeypatch):
    """Arrays of 100 elements count as large."""
    monkeypatch.setattr(opencl._backend, "generate_from", 100)
    monkeypatch.setattr(opencl._backend, "fusion_threshold", 100)
    monkeypatch.setattr(elementwise, "GENERATE_FROM", 100)
    return opencl._backend.runtime


def on_host(x):
    return np.asarray(x.to_device("cpu"))


def test_results_come_while_a_kernel_is_built_and_keep_their_bits(opencl, generating, monkeypatch):
    gate, built, build = threading.Event(), [], runtime.Runtime.build

    def held_back(self, name, *args, **options):
        if name == "evaluate":
            assert gate.wait(60)
            built.append(threading.current_thread())
        return build(self, name, *args, **options)

    def expression():
        wrapped = xp.astype(x * 300, xp.int8) * 3 // 7 << 2
        return xp.where(~(wrapped > 5), xp.exp(x) / 3 + x * x, xp.sin(x * wrapped) - x[4, 2] * 2)

    monkeypatch.setattr(runtime.Runtime, "build", held_back)
    x = xp.asarray(np.random.default_rng(0).normal(size=(50, 41)).astype("float32"), device=opencl)
    monkeypatch.setattr(general, "OWN_KERNELS", 0)
    xp.synchronize(xp.exp(x[0]) * 5 - 1, xp.sinh(x[0]))  # the general kernel for such functions
    early = on_host(expression())
    assert not built
    gate.set()
    xp.synchronize()
    assert len(built) == 1 and built[0] is not threading.current_thread()
    assert not built[0].is_alive()

    launched = []
    launch = runtime.Kernel.launch
    monkeypatch.setattr(
        runtime.Kernel, "launch", lambda self, *args: launched.append(self) or launch(self, *args)
    )
    assert_identical(on_host(expression()), early)
    assert [kernel.name for kernel in launched] == ["evaluate"]


def test_a_small_expression_asks_for_a_kernel_only_once_it_has_repeated(opencl, monkeypatch):
    asked = []
    monkeypatch.setattr(deferring, "EAGER_CALLS", 0)
    monkeypatch.setattr(elementwise, "plan", lambda *args: asked.append(turn))
    x = xp.ones(200_000, dtype=xp.int8, device=opencl)
    for turn in range(20):
        assert on_host((x + turn) * 2 - x)[-1] == 2 * turn + 1
    assert asked and asked[0] >= 10


def test_the_first_expressions_with_functions_get_their_own_kernels(opencl, monkeypatch):
    monkeypatch.setattr(general, "OWN_KERNELS", 2)
    host = np.linspace(0, 1, 9, dtype="float32")
    with Board(opencl) as board:
        results = [board.run(lambda x: xp.exp(x), host[:length])[0] for length in (9, 9, 8, 7)]
        assert board.rt.plans_for_functions == 2
        assert board.rt.general_families[-1] == {"float32 functions"}
    assert_identical(results[-1], results[0][:7])


def test_a_failed_build_is_raised_in_the_thread_that_wants_it(opencl, generating, monkeypatch):
    build = runtime.Runtime.build

    def refusing(self, name, *args, **options):
        if name == "evaluate":
            raise runtime.BuildError("refused")
        return build(self, name, *args, **options)

    monkeypatch.setattr(runtime.Runtime, "build", refusing)
    x = xp.asarray(np.arange(300, dtype="uint16"), device=opencl)
    with pytest.raises(runtime.BuildError, match="refused"):
        for _ in range(2):
            xp.synchronize(~x ^ x - 77)


def test_a_process_may_end_while_it_builds(opencl):
    script = f"""if True:
        import arrayarm as xp
        x = xp.ones(1 << 18, dtype=xp.float32, device="{opencl}")
        print(*(float((f(x) + 1).to_device("cpu")[0]) for f in (xp.negative, xp.sign, xp.floor)))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0.0 2.0 2.0\n", "")


def test_code_that_runs_within_a_build_does_not_wait_for_the_next():
    """As a finalizer would, on the thread that builds."""
    building, queued, ended = builder.Builder("Mali-G610"), threading.Event(), []

    def first():
        queued.wait(60)
        building.wait()
        ended.append("first")

    building.is_building("first", first, awaited=True)
    building.is_building("second", lambda: ended.append("second"), awaited=True)
    queued.set()
    building.wait()
    assert sorted(ended) == ["first", "second"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_wait_at_a_terminal_is_explained_once(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(builder, "ANNOUNCED_SECONDS", 1e-6)
    monkeypatch.setattr(os, "isatty", lambda _: is_terminal)
    waiting, before = builder.Builder("Mali-G610"), set(threading.enumerate())
    for _ in range(2):
        with waiting.holding_up():
            for thread in set(threading.enumerate()) - before:
                thread.join()
    assert capsys.readouterr().err.count("compiling kernels for Mali-G610") == is_terminal


SAME_NAME = """
import arrayarm as xp
from pytools import py_codegen

# What two threads get if both choose a name before either has recorded it.
py_codegen._linecache_unique_name = lambda prefix, _: f"<generated: '{prefix}'>"
runtime = xp.zeros(1, device=DEVICE).device._backend.runtime
for value in (1, 2):
    runtime.kernel("same", f"kernel void same(global int *x) {{ *x = {value}; }}", "P")
"""


def test_kernels_that_two_threads_create_at_once_bring_no_warning(opencl):
    code = SAME_NAME.replace("DEVICE", repr(str(opencl)))
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
