"""`arrayarm tune`: find and store the fastest matmul kernels for an OpenCL device."""

import argparse
import math
import re
import signal
import sys
import time

from .._api.devices import find_device
from .._cl import devices
from .._cl.matmul import tuned
from .._cl.runtime import Runtime
from .._cl.tuner import Search

DEFAULT_SECONDS = 60
DEFAULT_SHAPES = [(1024, 1024, 1024), (256, 256, 256)]
# A GPU with its own memory needs larger products to fill it.
DISCRETE_GPU_SHAPES = [(4096, 4096, 4096), (1024, 1024, 1024)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="opencl", help="opencl (the default), opencl:N or gpu")
    parser.add_argument(
        "--seconds",
        type=_seconds,
        default=DEFAULT_SECONDS,
        help="the time for the whole search (default: %(default)s)",
    )
    parser.add_argument(
        "--shape",
        type=_sizes,
        nargs="+",
        action="extend",
        metavar="MxNxK",
        help="products to tune, each of an M x K matrix by a K x N one (default: two squares)",
    )
    parser.add_argument(
        "--dtype",
        choices=tuned.DTYPES,
        nargs="+",
        action="extend",
        help="the operands to tune for (default: all that the device has)",
    )


def run(args: argparse.Namespace) -> int:
    end = time.monotonic() + args.seconds
    rt = _runtime(args.device)
    is_discrete = rt.info.is_gpu and not rt.info.unified
    shapes = args.shape or (DISCRETE_GPU_SHAPES if is_discrete else DEFAULT_SHAPES)
    offered = [dtype for dtype in tuned.DTYPES if dtype != "float64" or rt.info.fp64]
    dtypes = dict.fromkeys(args.dtype or offered)
    if lacking := dtypes.keys() - offered:
        raise ValueError(f"{rt.name} has no {lacking.pop()}: choose among {', '.join(offered)}")
    jobs = [(dtype, sizes) for dtype in dtypes for sizes in dict.fromkeys(shapes)]
    for dtype, (m, n, k) in jobs:
        types = tuned.types_of(dtype)
        a, b, c = types.a.itemsize, types.b.itemsize, types.sums.itemsize
        if (nbytes := max(m * k * a, k * n * b, m * n * c)) > rt.max_bytes:
            raise MemoryError(
                f"{m}x{n}x{k} in {dtype} needs an array of {nbytes:,} bytes, and {rt.name} allows "
                f"{rt.max_bytes:,}: tune a smaller shape, whose result also serves large ones"
            )
    tuned.check_writable()

    print(f"Tuning {rt.name} ({rt.info.name}) for {args.seconds:g} s", file=sys.stderr)
    searches: list[Search] = []
    status = 0
    try:
        for done, (dtype, sizes) in enumerate(jobs):
            now = time.monotonic()
            if now >= end:
                break
            print(f"{dtype} {_name(sizes)}", file=sys.stderr)
            searches.append(search := Search(rt, dtype, sizes))
            _show_trials(search, now + (end - now) / (len(jobs) - done), end)
    except KeyboardInterrupt:
        print("Interrupted: the best found so far is kept", file=sys.stderr)
        status = 128 + signal.SIGINT

    print(f"{'product':<26}{'before':>10}{'after':>10}  GFLOP/s, and the kernel now in use")
    for search in searches:
        rates = "".join(f"{_rate(search, each):>10}" for each in (search.before, search.after))
        print(f"{f'{search.dtype} {_name(search.sizes)}':<26}{rates}  {search.description}")
    for dtype, sizes in jobs[len(searches) :]:
        print(f"{f'{dtype} {_name(sizes)}':<26}  not reached: allow more --seconds")
    if any(search.after < search.before for search in searches):
        print(f"Saved in {tuned.path()}")
    else:
        print("Nothing faster was found, so nothing was saved")
    return status


def _show_trials(search: Search, deadline: float, end: float) -> None:
    for trial in search.run(deadline):
        outcome = f"{_rate(search, trial.seconds)} GFLOP/s" if trial.seconds else trial.fault
        left = max(end - time.monotonic(), 0)
        print(f"{left:5.0f} s left {outcome:>18}  {trial.strategy}", file=sys.stderr)


def _runtime(name: str) -> Runtime:
    kind, _, index = str(find_device(name)).partition(":")
    if kind != "opencl":
        raise ValueError(f"only OpenCL devices are tuned, not {name!r}: use --device opencl or gpu")
    return devices.runtime(int(index))


def _rate(search: Search, seconds: float) -> str:
    return f"{2e-9 * math.prod(search.sizes) / seconds:,.1f}" if seconds else "-"


def _name(sizes: tuned.Sizes) -> str:
    return "x".join(map(str, sizes))


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return seconds


def _sizes(text: str) -> tuned.Sizes:
    lengths = [part.strip() for part in re.split("[xX\N{MULTIPLICATION SIGN}]", text)]
    if len(lengths) != 3 or not all(part.isdecimal() and int(part) for part in lengths):
        raise argparse.ArgumentTypeError(f"{text!r} is not MxNxK, such as 1024x512x256")
    m, n, k = map(int, lengths)
    if 1 in (m, n):
        raise argparse.ArgumentTypeError(
            f"{text} is a matrix-vector product, which memory bounds: M and N must be at least 2"
        )
    return m, n, k
