"""Staying under the time limit that Linux sets on a mobile GPU's jobs.

Every launch states a cost: the estimated seconds that one work-item adds on a slow board. From it
queue.pyx cuts the launch into pieces of whole groups, and ends each job with a flush. That cannot
shorten one work-item's own loop, so planners keep those within `longest_loop`.
"""

import math
import os
import re
import sys

from .._core.dtypes import DType, kind_of, real_of
from .sources import load

VARIABLE = "ARRAYARM_JOB_MS"
# The panfrost and msm drivers reset the GPU after five times as long.
JOB_SECONDS = 0.1

# The slow board, about a Mali-G31: 10 GFLOP/s, where a multiply-add is one instruction.
INSTRUCTIONS_A_SECOND = 5e9
BYTES_A_SECOND = 3e9
# It needs this many work-items for those rates, so fewer take as long as this many would.
BUSY_ITEMS = 256
# What reading or writing an element on its own moves.
LINE_BYTES = 64

_KERNEL_HEAD = re.compile(r"^[^/\n]*\b(?:__)?kernel\s[^{;]*(?=\)\s*\{)", re.MULTILINE)
_BRACE = re.compile(r"[{}]")
_COUNT = "count_launch(finished_launches);"


def chosen_seconds() -> float | None:
    """The limit on a job that the environment asks for, if it does."""
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return None
    try:
        milliseconds = float(text)
    except ValueError:
        milliseconds = math.nan
    if not 0 <= milliseconds < math.inf:
        raise ValueError(f"{VARIABLE} must be a number of milliseconds, or 0 for no limit: {text}")
    return milliseconds / 1000


def job_seconds(family: str) -> float:
    """The most estimated time that one job of such a device may take; 0 for no limit."""
    if (chosen := chosen_seconds()) is not None:
        return chosen
    return JOB_SECONDS if family in ("mali", "adreno") else 0


def cost(instructions: float, nbytes: float = 0) -> float:
    """Of a work-item that runs so many instructions, and moves so many bytes of global memory."""
    return instructions / INSTRUCTIONS_A_SECOND + nbytes / BYTES_A_SECOND


def effort(dtype: DType) -> int:
    """The instructions in one multiply-add. Mobile GPUs are slow to multiply integers."""
    return (4 if real_of(dtype).itemsize == 8 else 1) * (1 if kind_of(dtype) == "f" else 4)


def bytes_touched(stride: int, itemsize: int) -> int:
    """For each element of a run that has this stride."""
    return min(max(abs(stride), 1) * itemsize, LINE_BYTES)


def longest_loop(limit: float, turn_cost: float) -> int:
    """The turns that a work-item may take in a job of `limit` seconds, with a tenth to spare."""
    return max(int(0.9 * limit / (BUSY_ITEMS * turn_cost)), 1) if limit else sys.maxsize


def instrument(source: str) -> str:
    """A program whose kernels can be cut, and count themselves in one more argument as they end.

    Rewriting the text leaves other devices' programs as they are, and lets no kernel forget.
    """
    parts, position = [load("pieces")], 0
    for head in _KERNEL_HEAD.finditer(source):
        end = _closing_brace(source, head.end())
        body = source[head.end() : end].replace("return;", f"{{ {_COUNT} return; }}")
        parts += source[position : head.end()], ", global uint *finished_launches", body, _COUNT
        position = end
    return "".join([*parts, source[position:]])


def _closing_brace(source: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(source, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return len(source)  # the compiler will say what is wrong
