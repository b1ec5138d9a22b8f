"""Starts the measuring processes, and carries on past one that dies."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from ..output import show_progress
from ..workers import PYTHON, receive, send, started
from .cases import AnyCase, Settings

# "seconds", "first_seconds" and "error", or else "failure".
Outcome: TypeAlias = dict[str, Any]

LIMITS = "limits"
IMPORT_TRIES = 5
WORKER = (*PYTHON, "-m", f"{__package__}.worker")


def run_cases(
    library: str, settings: Settings, cases: Sequence[AnyCase], cores: Sequence[int] = ()
) -> Generator[Outcome, None, None]:
    """Yields the library's description, or its failure to start, then an outcome for each case."""
    left, is_first = list(cases), True
    while is_first or left:
        with _worker(library, settings, left, cores) as process:
            header = _read(process)
            if is_first:
                yield header
            if "failure" in header:
                yield from [header] * len(left)
                return
            is_first = False
            while left:
                case = left.pop(0)
                if sys.stderr.isatty() or (len(cases) - len(left)) % 10 == 1:
                    show_progress(f"{library} {len(cases) - len(left)}/{len(cases)}: {case.name}")
                send(process, "next")
                yield _read(process)
                if process.returncode is not None:
                    break


def run_limits(settings: Settings) -> Outcome:
    show_progress("measuring the device's limits")
    with _worker(LIMITS, settings, [], ()) as process:
        return _read(process)


def time_import(module: str) -> Outcome:
    script = f"from time import perf_counter as now; t = now(); import {module}; print(now() - t)"
    command = [*PYTHON, "-c", script]
    times = [float(subprocess.check_output(command).split()[-1]) for _ in range(IMPORT_TRIES)]
    return {"seconds": statistics.median(times), "first_seconds": times[0], "error": 0.0}


@contextmanager
def _worker(
    library: str, settings: Settings, cases: Sequence[AnyCase], cores: Sequence[int]
) -> Iterator["subprocess.Popen[str]"]:
    environment = dict(os.environ)
    if library != "numpy":  # scikit-learn takes other arrays only with this set
        environment["SCIPY_ARRAY_API"] = "1"
    if cores:  # the cores alone decide the number of threads
        environment = {k: v for k, v in environment.items() if not k.endswith("_NUM_THREADS")}
    pipe = subprocess.PIPE
    with started(WORKER, cores, stdin=pipe, stdout=pipe, env=environment) as process:
        names = [(case.group, case.name) for case in cases]
        send(process, json.dumps({"library": library, "settings": settings, "cases": names}))
        yield process


def _read(process: "subprocess.Popen[str]") -> Outcome:
    if (outcome := receive(process)) is not None:
        return outcome
    return {"failure": f"the measuring process ended with status {process.wait()}"}
