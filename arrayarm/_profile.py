"""`profile()`: what ran, where and for how long."""

from collections.abc import Iterator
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
        groups: dict[tuple[str, str, str, str], list[Event]] = {}
        for event in self.events:
            key = (event.kind, event.name, event.device, event.detail)
            groups.setdefault(key, []).append(event)
        rows = [("kind", "name", "device", "calls", "ms", "bytes", "detail")]
        for (kind, name, device, detail), group in groups.items():
            milliseconds = f"{1e3 * sum(event.seconds for event in group):.3f}"
            nbytes = str(sum(event.nbytes for event in group) or "")
            rows.append((kind, name, device, str(len(group)), milliseconds, nbytes, detail))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(
                f"{cell:{align}{width}}"
                for cell, align, width in zip(row, "<<<>>><", widths, strict=True)
            ).rstrip()
            for row in rows
        )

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
