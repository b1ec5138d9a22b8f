"""The report that `arrayarm run --profile` ends with."""

import atexit
import os
import sys
import time
from collections import deque

from .._core import events
from .._profile import Totals

LONGEST_ROWS = 20
# Reading a queued kernel's time waits for it, so the newest are left until they have surely run.
UNREAD_REPORTS = 4096


class _Log:
    """Adds reports up as they come, so that a long script's take no more memory."""

    def __init__(self) -> None:
        self._totals = Totals()
        self._unread: deque[events.Report] = deque()

    def append(self, report: events.Report, /) -> None:
        self._unread.append(report)
        if len(self._unread) > UNREAD_REPORTS:
            self._totals.add(self._unread.popleft())

    def finish(self) -> Totals:
        while self._unread:
            self._totals.add(self._unread.popleft())
        return self._totals


def report_at_exit() -> None:
    log = _Log()
    events.logs.append(log)
    atexit.register(_report, log, time.perf_counter(), os.getpid())


def _report(log: _Log, start: float, process: int) -> None:
    if os.getpid() != process:
        return
    events.logs.remove(log)
    totals = log.finish()
    rows = sorted(totals.rows.values(), key=lambda row: -row.seconds)
    kinds = {
        "kernel": "in kernels",
        "transfer": "in transfers",
        "compile": "compiling",
        "numpy": "in NumPy",
    }
    shares = [
        f"{sum(row.seconds for row in rows if row.kind == kind):.3f} s {where}"
        for kind, where in kinds.items()
    ]
    lines = [f"\narrayarm: {time.perf_counter() - start:.3f} s in all; {', '.join(shares)}."]
    if rows:
        lines += ["", Totals.table(rows[:LONGEST_ROWS])]
    if len(rows) > LONGEST_ROWS:
        lines.append(f"and {len(rows) - LONGEST_ROWS} shorter rows")
    fallbacks = [row for row in rows if row.kind == "numpy"]
    for place, names in (
        ("Fell back to NumPy, on a copy", [row for row in fallbacks if row.device != "cpu"]),
        ("Ran in NumPy on the cpu, with no copy", [r for r in fallbacks if r.device == "cpu"]),
    ):
        if names:
            lines += ["", f"{place}: {', '.join(f'{row.name} ({row.calls})' for row in names)}"]
    if not fallbacks:
        lines += ["", "Nothing fell back to NumPy."]
    print(*lines, sep="\n", file=sys.stderr)
