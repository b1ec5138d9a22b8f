"""What a run found, and its summary."""

import statistics
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from .cases import GROUPS, Settings
from .libraries import LIBRARIES, OURS
from .processes import Outcome

FORMAT_VERSION = 1


@dataclass
class Row:
    group: str
    name: str
    flops: int
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    # Only in the everyday group, which runs each call at several sizes.
    call: str | None = None
    elements: int | None = None

    def seconds(self, library: str) -> float | None:
        return self.outcomes.get(library, {}).get("seconds")

    def ratio(self, peer: str) -> float | None:
        """Above 1 if arrayarm is the faster."""
        ours, theirs = self.seconds(OURS), self.seconds(peer)
        return theirs / ours if ours and theirs else None


class Summary(NamedTuple):
    group: str
    peer: str
    cases: int
    geometric_mean: float
    worst_ratio: float
    worst_case: str


@dataclass
class Results:
    settings: Settings
    machine: str
    libraries: dict[str, str] = field(default_factory=dict)
    limits: Outcome = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def groups(self) -> dict[str, list[Row]]:
        groups = {g: [row for row in self.rows if row.group == g and row.outcomes] for g in GROUPS}
        return {group: rows for group, rows in groups.items() if rows}

    def failures(self) -> list[tuple[str, Row, str]]:
        return [
            (library, row, outcome["failure"])
            for row in self.rows
            for library, outcome in row.outcomes.items()
            if "failure" in outcome
        ]

    def as_json(self) -> dict[str, Any]:
        groups = self.groups().values()
        return {
            "version": FORMAT_VERSION,
            **self.settings._asdict(),
            "machine": self.machine,
            "libraries": self.libraries,
            "limits": self.limits,
            "summary": [summary._asdict() for rows in groups for summary in summarise(rows)],
            # Kept apart: readers of version 1 expect one "summary" entry for each group and peer.
            "summary_by_size": [
                {**summary._asdict(), "elements": size}
                for rows in groups
                for size, summary in summarise_by_size(rows)
            ],
            "cases": [
                {key: value for key, value in asdict(row).items() if value is not None}
                for rows in groups
                for row in rows
            ],
        }


def peers_in(rows: list[Row]) -> list[str]:
    return [name for name in LIBRARIES if name != OURS and any(name in r.outcomes for r in rows)]


def summarise(rows: list[Row]) -> list[Summary]:
    """The rows of one group, against each peer."""
    summaries = []
    for peer in peers_in(rows):
        if ratios := [(ratio, row.name) for row in rows if (ratio := row.ratio(peer))]:
            mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
            summaries.append(Summary(rows[0].group, peer, len(ratios), mean, *min(ratios)))
    return summaries


def by_size(rows: list[Row]) -> dict[int, list[Row]]:
    sizes = sorted({row.elements for row in rows if row.elements})
    return {size: [row for row in rows if row.elements == size] for size in sizes}


def summarise_by_size(rows: list[Row]) -> list[tuple[int, Summary]]:
    return [(size, summary) for size, part in by_size(rows).items() for summary in summarise(part)]
