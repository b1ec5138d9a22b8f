"""Shows results as text that can be pasted into a bug report."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .results import DeviceResults, Results, family_of

OPENING = "driver: list and open the devices"
# Of one family's failures on a device, later ones are only named.
MOST_DETAILED = 3
LOG_LINES = 16
_WIDTH, _LABEL_WIDTH = 100, 10


def header(results: Results) -> Iterator[str]:
    system = results.system
    yield ", ".join(f"{name} {version}" for name, version in system["versions"].items())
    settings = " ".join(f"{name}={value}" for name, value in system["settings"].items())
    rows = [
        ("machine", f"{system['machine']}; cores: {', '.join(system['cores'])}"),
        ("features", " ".join(system["features"]) or "not reported"),
        ("settings", settings or "none"),
        *((each.device, _describe(each.driver)) for each in results.devices),
        *(("left out", f"{name}: {reason}") for name, reason in results.left_out),
    ]
    for label, text in rows:
        yield textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"{label} ".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )


def _describe(driver: dict[str, Any]) -> str:
    if not driver:
        return "could not be opened"
    if "isa" in driver:
        return f"{driver['isa']}, {driver['threads']} threads"
    precision = "with" if driver["fp64"] else "without"
    return f"{driver['name']} by {driver['vendor']}, {precision} float64; driver {driver['driver']}"


def latest_failure(results: DeviceResults) -> Iterator[str]:
    so_far = list(zip(results.cases, results.outcomes, strict=False))
    case, outcome = so_far[-1]
    heading = f"FAILED on {results.device}, {case}"
    kin = [name for name, each in so_far if each.is_failure and family_of(name) == family_of(case)]
    if len(kin) > MOST_DETAILED:
        yield heading
        return
    yield f"\n{heading}"
    yield f"  {outcome.failure}"
    for which, element in (outcome.elements or {}).items():
        yield (
            f"  {which} at {element['index']}: {element['found']}, expected {element['expected']}, "
            f"allowed error {element['allowed_error']}"
        )
    if outcome.kernels:
        yield f"  kernels: {'; '.join(outcome.kernels)}"
    for line in (outcome.log or "").strip().splitlines()[-LOG_LINES:]:
        yield f"  | {line}"
    only = ["--filter", case] if case != OPENING else []
    yield f"  to repeat it: {shlex.join(['arrayarm', 'check', '--device', results.device, *only])}"


def summary(results: Results) -> Iterator[str]:
    for each in results.devices:
        tallies: dict[str, Counter[str]] = {}
        for case, outcome in each.pairs():
            status = "FAILED" if outcome.is_failure else outcome.status
            tallies.setdefault(family_of(case), Counter())[status] += 1
        yield f"\n{each.device}"
        for family, tally in tallies.items():
            agreeing = tally.pop("agrees", 0)
            others = "".join(f", {count} {status}" for status, count in tally.items())
            yield f"  {family:<16}{agreeing:>4} of {agreeing + tally.total()} agree{others}"

    names = ", ".join(each.device for each in results.devices)
    outcomes = results.outcomes()
    statuses = Counter("FAILED" if each.is_failure else each.status for each in outcomes)
    if statuses["FAILED"]:
        verdict = f"{statuses['FAILED']:,} of {len(outcomes):,} cases FAILED"
    else:
        verdict = f"{statuses['agrees']:,} of {len(outcomes):,} cases agree with NumPy"
    unrun = f", and {statuses['not run']:,} were not run" if statuses["not run"] else ""
    yield f"\nChecked {names}: {verdict}{unrun}."
