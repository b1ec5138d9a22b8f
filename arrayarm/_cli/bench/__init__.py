"""`arrayarm bench`: times arrayarm beside its peers, on the same checked work."""

import argparse
import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path

from ..._api.devices import device_or_default
from ..._core import dtypes
from .. import machine
from ..options import positive_number
from ..output import require_writable, show_progress
from . import plot, pool, processes, report
from .cases import EVERYDAY, GROUPS, NARROW, AnyCase, Case, EverydayCase, Settings, all_cases
from .libraries import COMPILED_TORCH, OUR_FLOAT32, OURS, find_clblast, opencl_runtime
from .results import Results, Row

IMPORT_ROW = "import"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", help="cpu, opencl, opencl:N or gpu (default: the default device)")
    add("--group", nargs="+", action="extend", choices=GROUPS, help="run only these groups")
    add("--filter", default="", metavar="TEXT", help="run only cases with this in their names")
    add("--scale", type=positive_number, default=1.0, help="multiply each case's elements by this")
    add("--json", type=Path, metavar="FILE", help="also write every figure to this file")
    add("--plot", type=Path, metavar="FILE", help="also draw the ratios, as .png, .svg or .pdf")


def run(args: argparse.Namespace) -> int:
    """Returns 1 if arrayarm failed a case. What was measured is reported even after Ctrl-C."""
    _check_outputs(args.json, args.plot)
    device = device_or_default(args.device)
    is_gpu = device != "cpu" and opencl_runtime(str(device)).info.is_gpu
    settings = Settings(str(device), is_gpu, dtypes.float64 not in device._lacks, args.scale)
    groups = _choose_groups(args.group, settings)
    wanted = args.filter.lower()
    cases = [c for c in all_cases(settings) if c.group in groups and wanted in c.name.lower()]
    times_import = "overhead" in groups and wanted in IMPORT_ROW
    if not cases and not times_import:
        raise ValueError(f"no case in {', '.join(groups)} has {args.filter!r} in its name")

    results = Results(settings, machine.describe())
    try:
        results.limits = processes.run_limits(settings)
        _compare([case for case in cases if case.group != "pool"], results)
        if times_import:
            outcomes = {name: processes.time_import(name) for name in (OURS, "numpy")}
            results.rows.append(Row("overhead", IMPORT_ROW, 0, outcomes))
        for case in cases:
            if isinstance(case, Case) and case.group == "pool":
                results.rows.extend(pool.measure(case, settings))
    finally:
        show_progress("")
        if args.json:
            args.json.write_text(json.dumps(results.as_json(), indent=1) + "\n")
        print(*report.lines(results), sep="\n")
    if args.plot:
        plot.save(results, args.plot)
    return int(any(library == OURS for library, _, _ in results.failures()))


def _check_outputs(json_path: Path | None, plot_path: Path | None) -> None:
    for path in filter(None, (json_path, plot_path)):
        require_writable(path)
    if plot_path and plot_path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--plot takes a .png, .svg or .pdf file, not {plot_path}")
    if plot_path and not find_spec("matplotlib"):
        raise ImportError("--plot needs matplotlib: pip install matplotlib")


def _choose_groups(asked: list[str] | None, settings: Settings) -> list[str]:
    unavailable = {}
    if not find_spec("sklearn"):
        unavailable["sklearn"] = "needs scikit-learn: pip install scikit-learn"
    if settings.device != "cpu":
        unavailable["pool"] = "measures the cpu's threads: use --device cpu"
    for group in asked or ():
        if group in unavailable:
            raise ValueError(f"the {group} group {unavailable[group]}")
    return asked or [group for group in GROUPS if group not in unavailable]


def _compare(cases: list[AnyCase], results: Results) -> None:
    """The libraries take each case in turn, so that heat and other load fall on all alike."""
    settings = results.settings
    running: dict[str, tuple[list[AnyCase], Iterator[processes.Outcome]]] = {}
    stack = ExitStack()

    def start(library: str, chosen: list[AnyCase]) -> None:
        if not chosen:
            return
        outcomes = stack.enter_context(closing(processes.run_cases(library, settings, chosen)))
        header = next(outcomes)
        results.libraries[library] = header.get("description") or f"left out: {header['failure']}"
        if "failure" not in header or library == OURS:
            running[library] = chosen, outcomes

    with stack:
        start(OURS, cases)
        start(OUR_FLOAT32, [case for case in cases if case.group == NARROW])
        is_cpu = settings.device == "cpu"
        has_cuda = not is_cpu and opencl_runtime(settings.device).info.family == "nvidia"
        if (is_cpu or has_cuda) and find_spec("torch"):
            start("torch", [case for case in cases if _suits_torch(case, has_cuda)])
            start(COMPILED_TORCH, [case for case in cases if case.group == "programs"])
        if has_cuda and find_spec("cupy"):
            start("cupy", [case for case in cases if case.group in ("overhead", EVERYDAY)])
        # NumPy has no BLAS for the narrow dtypes, and its products of them take minutes.
        wide = [case for case in cases if case.group != NARROW]
        if not is_cpu and find_clblast():
            start("clblast", [case for case in wide if isinstance(case, Case) and case.transposed])
        # NumPy would take minutes at a GPU's sizes, so it runs only for want of a better peer.
        covered = set(GROUPS) - {"sklearn", EVERYDAY} if has_cuda and "torch" in running else set()
        if "cupy" in running:
            covered.add(EVERYDAY)
        start("numpy", [case for case in wide if case.group not in covered])

        for case in cases:
            results.rows.append(row := _empty_row(case))
            for library, (chosen, outcomes) in running.items():
                if case in chosen:
                    row.outcomes[library] = next(outcomes)


def _suits_torch(case: AnyCase, on_cuda: bool) -> bool:
    if not isinstance(case, Case) or case.group == "sklearn":
        return False
    # There it has no product of int8 with a vector.
    return not (on_cuda and case.dtype == "int8" and min(map(len, case.shapes)) == 1)


def _empty_row(case: AnyCase) -> Row:
    if isinstance(case, EverydayCase):
        return Row(case.group, case.name, 0, call=case.call.source, elements=case.elements)
    return Row(case.group, case.name, case.flops)
