"""Keeps kernels and drivers in another process, and carries on past one that dies or hangs."""

import json
import select
import signal
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO

from ..workers import PYTHON, Answer, receive, send, started
from .results import Outcome, family_of

WORKER = (*PYTHON, "-m", f"{__package__}.worker")
# A family is given up after so many crashes, or one hang, since the rest would fare no better.
MOST_CRASHES = 3
LOG_BYTES = 4000
_SECONDS_TO_END = 5
_LONGEST_WAIT = 1e9  # select refuses much more


class WorkerLost(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Worker:
    """Starts its process when it is asked something and has none."""

    def __init__(self, timeout: float) -> None:
        self._timeout = min(timeout, _LONGEST_WAIT)
        self._resources = ExitStack()
        self._running: tuple[subprocess.Popen[str], IO[bytes]] | None = None

    def ask(self, task: str, **arguments: object) -> Answer:
        process, log = self._running = self._running or self._start()
        log.truncate(0)
        send(process, json.dumps([task, arguments]))
        assert process.stdout is not None
        has_hung = not select.select([process.stdout], [], [], self._timeout)[0]
        if has_hung:
            process.terminate()  # on which it writes where it was
        elif (answer := receive(process)) is not None:
            return answer
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_END)
        if has_hung:
            outcome = Outcome("hung", f"there was no answer in {self._timeout:g} s")
        else:
            outcome = Outcome("crashed", f"the process {_ending(process.returncode)}")
        outcome = outcome._replace(log=_last_words(log))
        self.close()
        raise WorkerLost(outcome)

    def close(self) -> None:
        self._running = None
        self._resources.close()

    def _start(self) -> "tuple[subprocess.Popen[str], IO[bytes]]":
        keep, pipe = self._resources.enter_context, subprocess.PIPE
        log = keep(tempfile.TemporaryFile("a+b"))  # noqa: SIM115
        return keep(started(WORKER, stdin=pipe, stdout=pipe, stderr=log)), log


def run_cases(worker: Worker, device: str, cases: Sequence[str]) -> Iterator[Outcome]:
    """An outcome for each case, in order."""
    crashes: Counter[str] = Counter()
    for case in cases:
        family = family_of(case)
        if crashes[family] >= MOST_CRASHES:
            yield Outcome("not run", "earlier cases of its family crashed or hung")
            continue
        try:
            outcome = Outcome(**worker.ask("run", device=device, case=case))
        except WorkerLost as lost:
            outcome = lost.outcome
        if outcome.status in ("crashed", "hung"):
            crashes[family] += MOST_CRASHES if outcome.status == "hung" else 1
            worker.close()  # only a new process can open a lost device again
        yield outcome


def _ending(status: int | None) -> str:
    if status is not None and status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"ended with status {status}"


def _last_words(log: IO[bytes]) -> str:
    log.seek(0)
    text = log.read().decode(errors="replace")
    return text.partition("\nExtension modules:")[0][-LOG_BYTES:]
