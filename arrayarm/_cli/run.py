"""`arrayarm run`: run a NumPy script as `python` would, with `arrayarm.numpy` for its NumPy."""

import argparse
import builtins
import functools
import os
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType

from .._api import devices
from ..numpy import _impersonation
from . import run_profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, opencl, opencl:N or gpu (default: ARRAYARM_DEVICE)")
    parser.add_argument(
        "--profile", action="store_true", help="end with where the time went, and what fell back"
    )
    # One argument takes both, since argparse would drop a `--` that follows the script.
    parser.add_argument(
        "command_line", nargs=argparse.REMAINDER, metavar="script.py ...", help="and its arguments"
    )
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> Callable[[], int]:
    """Check the command line, and return the script, whose errors are not ours to report."""
    words = args.command_line[args.command_line[:1] == ["--"] :]
    if not words:
        args.refuse("name a script to run")
    try:
        source = Path(words[0]).read_bytes()
    except OSError as error:
        args.refuse(f"cannot open {words[0]}: {error.strerror}")
    devices.set_default_device(devices.device_or_default(args.device))
    if args.device:
        os.environ["ARRAYARM_DEVICE"] = args.device  # for the processes that the script starts
    if args.profile:
        run_profile.report_at_exit()
    return functools.partial(_execute, source, words)


def _execute(source: bytes, words: list[str]) -> int:
    path = os.path.abspath(words[0])
    sys.argv[:] = words
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    # Unlike runpy's, this module outlasts the script, for its threads and exit handlers.
    main = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __loader__=loader, __cached__=None, __builtins__=builtins)
    _impersonation.begin()
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(main))
    except BaseException as error:
        assert error.__traceback__ is not None
        sys.excepthook = functools.partial(_report, sys.excepthook, error.__traceback__.tb_next)
        raise  # to the interpreter, which sets the exit status
    return 0


def _report(
    hook: Callable[..., object],
    of_script: TracebackType | None,
    kind: type[BaseException],
    error: BaseException,
    _whole: TracebackType | None,
) -> None:
    hook(kind, error.with_traceback(of_script), of_script)
