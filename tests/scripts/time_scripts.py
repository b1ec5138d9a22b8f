"""Time the programs of workloads.py in NumPy and in arrayarm.numpy, each in its own process."""

import argparse
import importlib
import multiprocessing
import statistics
import time

from workloads import WORKLOADS

SECONDS = 0.5


def best_time(library, workload, side):
    np = importlib.import_module(library)
    wait = getattr(importlib.import_module(library.partition(".")[0]), "synchronize", id)
    times = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        wait(workload(np, side))
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of programs (default: all)")
    parser.add_argument("--sides", type=int, nargs="+", default=[128, 256, 700])
    args = parser.parse_args()
    chosen = [each for each in WORKLOADS if each.__name__ in args.names or not args.names]
    if len(chosen) < len(set(args.names)):
        parser.error(f"choose from {' '.join(each.__name__ for each in WORKLOADS)}")
    print(f"{'ms (ratio), at a side of':24}", *[f"{side:>16}" for side in args.sides])
    ratios = []
    for workload in chosen:
        times = []
        for library in ("numpy", "arrayarm.numpy"):
            with multiprocessing.get_context("spawn").Pool(1) as process:
                times.append(
                    process.starmap(best_time, [(library, workload, n) for n in args.sides])
                )
        row = [(ours, theirs / ours) for theirs, ours in zip(*times, strict=True)]
        ratios += [ratio for _, ratio in row]
        print(
            f"{workload.__name__:24}", *[f"{1e3 * t:9.1f} ({r:4.2f})" for t, r in row], flush=True
        )
    print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}.")


if __name__ == "__main__":
    main()
