"""The `arrayarm` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence

_COMMANDS = {
    "run": "run a NumPy script, unedited, on a device",
    "info": "show the devices, and why any OpenCL driver was left out",
    "check": "run every family of kernels, and compare the results with NumPy's",
    "bench": "measure this machine, beside NumPy and PyTorch",
    "tune": "search for the fastest matmul kernels on an OpenCL device",
}

# What a bad setting, path or device raises. Anything else is a bug, and keeps its traceback.
_USER_ERRORS = (ValueError, RuntimeError, OSError, MemoryError, ImportError)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(words[0] if words else None).parse_args(words)
        outcome: int | Callable[[], int] = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again as it exits, and would report the same closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        print("arrayarm: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except _USER_ERRORS as error:
        print("arrayarm: error:", *str(error).split(), file=sys.stderr)
        return 1
    return outcome() if callable(outcome) else outcome


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="arrayarm", description="Run scripts, and inspect, check, measure and tune devices."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:  # the others may be slow to import
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
