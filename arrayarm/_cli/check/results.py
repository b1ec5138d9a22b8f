"""What a run found, and its form in JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

FORMAT_VERSION = 1

Status: TypeAlias = Literal["agrees", "differs", "raised", "crashed", "hung", "not run"]


def family_of(case: str) -> str:
    return case.partition(":")[0]


class Outcome(NamedTuple):
    status: Status
    failure: str | None = None
    elements: dict[str, dict[str, Any]] | None = None
    kernels: list[str] | None = None
    share_of_bound: float | None = None
    log: str | None = None
    """A traceback, or the last that a process wrote before it ended."""

    @property
    def is_failure(self) -> bool:
        return self.status not in ("agrees", "not run")

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}


@dataclass
class DeviceResults:
    device: str
    driver: dict[str, Any]
    """Empty if it could not be opened."""
    cases: list[str]
    outcomes: list[Outcome] = field(default_factory=list)
    """Of the first so many cases."""

    def pairs(self) -> list[tuple[str, Outcome]]:
        unreached = [Outcome("not run", "interrupted")] * (len(self.cases) - len(self.outcomes))
        return list(zip(self.cases, self.outcomes + unreached, strict=True))


@dataclass
class Results:
    system: dict[str, Any]
    left_out: list[tuple[str, str]] = field(default_factory=list)
    devices: list[DeviceResults] = field(default_factory=list)

    def outcomes(self) -> list[Outcome]:
        return [outcome for each in self.devices for _, outcome in each.pairs()]

    @property
    def passed(self) -> bool:
        return all(outcome.status == "agrees" for outcome in self.outcomes())

    def as_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "passed": self.passed,
            "system": self.system,
            "left_out": [{"name": name, "reason": reason} for name, reason in self.left_out],
            "devices": [
                {
                    "device": each.device,
                    "driver": each.driver,
                    "cases": [
                        {"name": case, **outcome.as_json()} for case, outcome in each.pairs()
                    ],
                }
                for each in self.devices
            ],
        }
