"""`arrayarm check`: every family of kernels against NumPy, on this processor and these drivers."""

import argparse
import json
import sys
from contextlib import closing
from pathlib import Path

from ..options import positive_number
from ..output import require_writable, show_progress
from . import report, supervision, system
from .results import DeviceResults, Results, family_of
from .supervision import Worker, WorkerLost

# A slow board may take minutes to compile one kernel.
TIMEOUT_SECONDS = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", help="cpu, opencl, opencl:N or gpu (default: every device that info lists)")
    add("--filter", default="", metavar="TEXT", help="run only cases with this in their names")
    add("--json", type=Path, metavar="FILE", help="also write the report to this file")
    add(
        "--timeout",
        type=positive_number,
        default=TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="a case that takes longer has hung (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    """Returns 1 if a case failed. What was found is reported even after Ctrl-C."""
    if args.json:
        require_writable(args.json)
    results = Results(system.describe())
    with closing(Worker(args.timeout)) as worker:
        for name in ("cpu", "opencl") if args.device is None else (args.device,):
            _add_devices(results, worker, name, args.filter, every=args.device is None)
        if not results.devices:
            raise ValueError(f"no case has {args.filter!r} in its name")
        try:
            print(*report.header(results), sep="\n", flush=True)
            for each in results.devices:
                if len(results.devices) > 1:  # so that no device answers for another's driver
                    worker.close()
                _check(worker, each)
        finally:
            show_progress("")
            if args.json:
                args.json.write_text(json.dumps(results.as_json(), indent=1) + "\n")
            print(*report.summary(results), sep="\n")
    return int(not results.passed)


def _add_devices(results: Results, worker: Worker, name: str, wanted: str, every: bool) -> None:
    show_progress(f"opening {name}")
    try:
        found = worker.ask("open", name=name, wanted=wanted, every=every)
    except WorkerLost as lost:
        results.devices.append(DeviceResults(name, {}, [report.OPENING], [lost.outcome]))
        return
    finally:
        show_progress("")
    if "refusal" in found:
        raise ValueError(found["refusal"])
    results.left_out += found["left_out"]
    results.devices += [DeviceResults(**each) for each in found["devices"] if each["cases"]]


def _check(worker: Worker, results: DeviceResults) -> None:
    if results.outcomes:  # it could not be opened
        print(*report.latest_failure(results), sep="\n", flush=True)
        return
    family = None
    outcomes = supervision.run_cases(worker, results.device, results.cases)
    for number, case in enumerate(results.cases, 1):
        if sys.stderr.isatty() or family_of(case) != family:
            show_progress(f"{results.device} {number}/{len(results.cases)} {case}")
        family = family_of(case)
        results.outcomes.append(outcome := next(outcomes))
        if outcome.is_failure:  # at once, since a faulty driver can take the machine down later
            show_progress("")
            print(*report.latest_failure(results), sep="\n", flush=True)
