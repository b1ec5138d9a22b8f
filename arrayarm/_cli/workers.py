"""Processes that work for a command, and answer each line of input with a line of JSON."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeAlias

Answer: TypeAlias = dict[str, Any]

# -P keeps a source tree in the working folder from hiding the installed package.
PYTHON = (sys.executable, "-P")


@contextmanager
def started(
    command: Sequence[str], cores: Sequence[int] = (), **options: Any
) -> Iterator["subprocess.Popen[str]"]:
    """A process, held to `cores` if any are given, which ends with the block."""
    pin = partial(os.sched_setaffinity, 0, cores) if cores else None
    with subprocess.Popen(command, preexec_fn=pin, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()
            if process.stdin:
                with suppress(BrokenPipeError):
                    process.stdin.close()


def send(process: "subprocess.Popen[str]", line: str) -> None:
    assert process.stdin is not None
    with suppress(BrokenPipeError):  # reading the answer will report that the process has ended
        print(line, file=process.stdin, flush=True)


def receive(process: "subprocess.Popen[str]") -> Answer | None:
    """None if the process has ended."""
    assert process.stdout is not None
    line = process.stdout.readline()
    return json.loads(line) if line else None


@contextmanager
def answering() -> Iterator[Callable[[Answer], None]]:
    """In a worker. Drivers print to standard output too, so the answers get it to themselves."""
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        yield lambda answer: print(json.dumps(answer), file=answers, flush=True)
