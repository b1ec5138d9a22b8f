"""Measures one library, in a process of its own so that no other's idle threads compete.

Reads a request from standard input, and answers with a line of JSON for the library. Each further
line of input asks for the next case.
"""

import json
import signal
import statistics
import sys
import time
from typing import Any

from ..workers import answering
from . import limits
from .cases import AnyCase, Case, Settings, all_cases
from .everyday_trial import EverydayTrial
from .inputs import Inputs
from .libraries import LIBRARIES, OURS, Library
from .processes import LIMITS
from .trial import Trial

MIN_SAMPLES, MAX_SAMPLES = 3, 51
BATCH_SECONDS = 0.002
IDLE_CHECKS, IDLE_CHECK_SECONDS = 50, 0.01
# A case that takes longer is taken to have hung, and ends the process.
TIMEOUT_SECONDS = 600

TOLERANCES = {"float32": 1e-4, "complex64": 1e-4, "float64": 1e-9}
# For the 16-bit floats, twice the rounding of the result.
TOLERANCES |= {"float16": 2**-10, "bfloat16": 2**-7, "int8": 0}
# Some peers' long float32 sums drift. Their times still count, and the error is reported.
PEER_TOLERANCE = 0.05


def measure(library: Library, case: AnyCase, inputs: Inputs, is_ours: bool) -> dict[str, Any]:
    trial = Trial(library, case, inputs) if isinstance(case, Case) else EverydayTrial(library, case)

    start = time.perf_counter()
    result = trial.run_once()
    first = time.perf_counter() - start

    error = trial.error(result)
    if error > (TOLERANCES[case.dtype] if is_ours else PEER_TOLERANCE):
        return {"failure": f"wrong result, with a relative error of {error:.1e}"}
    del result
    _let_threads_sleep()
    budget = trial.seconds * min(library.settings.scale, 1)
    return {"seconds": _median_seconds(trial, budget), "first_seconds": first, "error": error}


def _median_seconds(trial: Trial | EverydayTrial, budget: float) -> float:
    calls = 1
    times: list[float] = []
    while len(times) < MIN_SAMPLES or (sum(times) < budget and len(times) < MAX_SAMPLES):
        times.append(trial.time(calls))
        # Any short batch starts over, so one interrupted batch cannot fix too small a count.
        if trial.batched and times[-1] < min(BATCH_SECONDS, budget):
            calls, times = 2 * calls, []
    return statistics.median(times) / calls


def _let_threads_sleep() -> None:
    """A BLAS spins for a while after a case or a check, which would slow what is timed next."""
    for _ in range(IDLE_CHECKS):
        busy = time.process_time()
        time.sleep(IDLE_CHECK_SECONDS)
        if time.process_time() - busy < IDLE_CHECK_SECONDS / 4:
            return


def _failure(error: Exception) -> dict[str, Any]:
    return {"failure": " ".join(f"{type(error).__name__}: {error}".split())[:300]}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.alarm(TIMEOUT_SECONDS)
    request = json.loads(sys.stdin.readline())
    settings, name = Settings(*request["settings"]), request["library"]
    with answering() as reply:

        def answer(message: dict[str, Any]) -> None:
            _let_threads_sleep()
            signal.alarm(0)
            reply(message)

        try:
            if name == LIMITS:
                return answer(limits.measure(settings))
            library = LIBRARIES[name](settings)
            answer({"description": library.describe()})
        except Exception as error:
            return answer(_failure(error))

        known = {(case.group, case.name): case for case in all_cases(settings)}
        cases = [known[group, case_name] for group, case_name in request["cases"]]
        inputs = Inputs(library, cases)
        for case, _ in zip(cases, sys.stdin, strict=False):
            signal.alarm(TIMEOUT_SECONDS)
            try:
                answer(measure(library, case, inputs, name == OURS))
            except Exception as error:
                answer(_failure(error))


if __name__ == "__main__":
    main()
