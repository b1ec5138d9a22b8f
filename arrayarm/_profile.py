"""`profile()`: what ran, where and for how long."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ._core import events


@dataclass(frozen=True, slots=True)
class Event:
    """One kernel, transfer, compilation or call handed to NumPy."""

    kind: events.Kind
    name: str
    device: str
    seconds: float
    nbytes: int
    """The size of a transfer."""
    detail: str
    """For a kernel, its instruction set or strategy, and the operations fused into it."""


@dataclass(slots=True)
class Row:
    kind: events.Kind
    name: str
    device: str
    detail: str
    calls: int = 0
    seconds: float = 0.0
    nbytes: int = 0


class Totals:
    """Reports, added up by what ran and where."""

    def __init__(self) -> None:
        self.rows: dict[tuple[str, ...], Row] = {}

    def add(self, report: events.Report) -> None:
        key = (report.kind, report.name, report.device, report.detail)
        row = self.rows.get(key) or self.rows.setdefault(key, Row(*key))
        row.calls += 1
        row.seconds += report.seconds() if callable(report.seconds) else report.seconds
        row.nbytes += report.nbytes

    @staticmethod
    def table(rows: Iterable[Row]) -> str:
        lines = [("kind", "name", "device", "calls", "ms", "bytes", "detail")]
        for row in rows:
            figures = (str(row.calls), f"{1e3 * row.seconds:.3f}", str(row.nbytes or ""))
            lines.append((row.kind, row.name, row.device, *figures, row.detail))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                f"{cell:{align}{width}}"
                for cell, align, width in zip(line, "<<<>>><", widths, strict=True)
            ).rstrip()
            for line in lines
        )


class Profile:
    """The events of a `profile()` block. Printing it gives a table."""

    def __init__(self) -> None:
        self._log: list[events.Report] = []
        self._events: list[Event] = []

    @property
    def events(self) -> list[Event]:
        """The events so far, in order. Reading them waits for the kernels among them."""
        for kind, name, device, seconds, nbytes, detail in self._log[len(self._events) :]:
            elapsed = seconds() if callable(seconds) else seconds
            self._events.append(Event(kind, name, device, elapsed, nbytes, detail))
        return list(self._events)

    def __str__(self) -> str:
        totals = Totals()
        for report in tuple(self._log):
            totals.add(report)
        return Totals.table(totals.rows.values())

    __repr__ = __str__


@contextmanager
def profile() -> Iterator[Profile]:
    """Record what every thread runs inside a `with` block.

    Deferred work is recorded where it runs: call `synchronize` in the block to include it.
    """
    result = Profile()
    events.logs.append(result._log)
    try:
        yield result
    finally:
        # list.remove would go by equality, and drop another profile's identical log.
        events.logs[:] = [log for log in events.logs if log is not result._log]
