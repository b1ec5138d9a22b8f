"""Run the NumPy programs of a checkout of spcl/npbench, unedited, check them and time them.

Each library runs each program in a process of its own, since idle threads spin.
"""

import argparse
import json
import math
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

WORKER = Path(__file__).with_name("npbench_worker.py")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the checkout")
    parser.add_argument("programs", nargs="*", help="names in its bench_info (default: all)")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--preset", default="S", choices=("S", "M", "L", "paper"))
    parser.add_argument("--peer", default="numpy", choices=("numpy", "cupy"), help="for the times")
    parser.add_argument("--seconds", type=float, default=1.0, help="to spend on repeats, of each")
    parser.add_argument("--limit", type=float, default=600.0, help="seconds before one is stopped")
    parser.add_argument("--json", type=Path, help="also write the times here")
    args = parser.parse_intermixed_args()
    known = sorted(path.stem for path in args.suite.glob("bench_info/*.json"))
    if not known:
        parser.error(f"{args.suite} has no bench_info: name a checkout of spcl/npbench")
    if unknown := sorted(set(args.programs) - set(known)):
        parser.error(f"no program {unknown[0]}; choose from {' '.join(known)}")
    args.programs = args.programs or known
    return args


def run_in(library, name, args):
    """What the worker found, or the last line of its error."""
    with tempfile.NamedTemporaryFile() as output:
        command = [WORKER, args.suite, name, args.preset, library, args.seconds, output.name]
        try:
            done = subprocess.run(
                [sys.executable, *map(str, command)],
                env={**os.environ, "ARRAYARM_DEVICE": args.device},
                capture_output=True,
                text=True,
                timeout=args.limit,
            )
        except subprocess.TimeoutExpired:
            return f"stopped after {args.limit:g} s"
        if done.returncode:
            return (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1]
        return pickle.load(output)


def disagreement(wanted, found, info):
    """Judges by the tolerances that the suite sets, and also compares shapes and dtypes."""
    for number, (want, got) in enumerate(zip(wanted, found, strict=True)):
        if (want.shape, want.dtype) != (got.shape, got.dtype):
            return f"result {number} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        rtol, atol = info.get("rtol", 1e-5), info.get("atol", 1e-8)
        if not np.allclose(want, got, rtol, atol, equal_nan=True):
            error = np.linalg.norm(want - got.astype(complex)) / np.linalg.norm(want)
            if not error < info.get("norm_error", 1e-5):
                return f"result {number} has a relative error of {error:.1e}"
    return None


def measure(name, args):
    info = json.loads((args.suite / f"bench_info/{name}.json").read_text())["benchmark"]
    runs = {each: run_in(each, name, args) for each in dict.fromkeys(("numpy", args.peer))}
    ours = runs["arrayarm"] = run_in("arrayarm", name, args)
    for library in ("numpy", "arrayarm"):
        if isinstance(runs[library], str):
            return {"fault": f"{library}: {runs[library]}"}
    peer = runs[args.peer]
    return {
        "fault": disagreement(runs["numpy"]["results"], ours["results"], info),
        "peer": math.nan if isinstance(peer, str) else peer["best"],
        **{key: ours[key] for key in ("best", "first", "fallbacks")},
    }


def main():
    args = parse_arguments()
    print(f"{'program':26}{args.peer + ' ms':>11}{'ours ms':>11}{'first ms':>11}{'ratio':>7}")
    rows = {}
    for name in args.programs:
        row = rows[name] = measure(name, args)
        line = f"{name:26}"
        if "best" in row:
            line += "".join(f"{1e3 * row[key]:11.2f}" for key in ("peer", "best", "first"))
            line += f"{row['peer'] / row['best']:7.2f}"
            line += "".join(f"  ({text})" for text in row["fallbacks"])
        print(line + (f"  FAILED: {row['fault']}" if row["fault"] else ""), flush=True)
    right = {name: row["peer"] / row["best"] for name, row in rows.items() if not row["fault"]}
    print(f"\n{len(right)} of {len(rows)} programs give NumPy's results on {args.device}.")
    if ratios := {name: ratio for name, ratio in right.items() if not math.isnan(ratio)}:
        mean = math.exp(sum(map(math.log, ratios.values())) / len(ratios))
        worst = min(ratios, key=ratios.get)
        print(f"Against {args.peer}, on {len(ratios)} of them: geometric mean {mean:.2f},", end=" ")
        print(f"worst {ratios[worst]:.2f} ({worst}).")
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))
    return int(len(right) < len(rows))


if __name__ == "__main__":
    sys.exit(main())
