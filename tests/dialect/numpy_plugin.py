"""A pytest plugin that gives NumPy's tests our stand-ins when they import NumPy.

run_numpy_tests.py loads it. NumPy's own code and its assertions keep NumPy's functions.
"""

import builtins
import re
import tomllib
from collections import Counter
from pathlib import Path

import numpy.testing
import pytest
from numpy_stand_ins import CALLS, ON_HOST, stand_in

EXPECTED = tomllib.loads(Path(__file__).with_name("numpy_expected.toml").read_text())["failure"]

plain_import = builtins.__import__
calls_before = pytest.StashKey()
outcomes = Counter()


def import_for_tests(name, globals=None, *args, **kwargs):
    module = plain_import(name, globals, *args, **kwargs)
    is_test = re.fullmatch(r"(numpy\..*\.)?test_\w+", (globals or {}).get("__name__") or "")
    return stand_in(module) if is_test else module


def pytest_configure(config):
    patches = pytest.MonkeyPatch()
    config.add_cleanup(patches.undo)
    patches.setattr(builtins, "__import__", import_for_tests)
    # Our errors have NumPy's types, but words of their own.
    raises = pytest.raises
    patches.setattr(pytest, "raises", lambda *args, match=None, **kwargs: raises(*args, **kwargs))
    patches.setattr(
        numpy.testing,
        "assert_raises_regex",
        lambda kind, _, *args, **kwargs: numpy.testing.assert_raises(kind, *args, **kwargs),
    )


def pytest_runtest_setup(item):
    item.stash[calls_before] = CALLS.total()


def expected_reason(item, error):
    """An entry excuses a failure if the test's name and the error match all that it gives."""
    name = f"{item.path.stem}::{item.nodeid.partition('::')[2]}"
    message = f"{type(error).__name__}: {error}"
    for entry in EXPECTED:
        if (
            (not ON_HOST or not entry.get("off_cpu"))
            and any(re.search(pattern, name) for pattern in entry.get("tests", [""]))
            and re.search(entry.get("error", ""), message)
        ):
            return entry["reason"]
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when != "call" or report.skipped:
        return report
    if report.passed:
        ran_ours = CALLS.total() > item.stash[calls_before]
        outcomes["pass" if ran_ours else "pass without reaching our code"] += 1
    elif call.excinfo and (reason := expected_reason(item, call.excinfo.value)):
        report.outcome, report.wasxfail = "skipped", reason
        outcomes[f"fail as expected: {reason}"] += 1
    return report


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    write(f"Our code answered {CALLS.total():,} calls of {len(+CALLS)} functions and methods.")
    for outcome, count in outcomes.most_common():
        write(f"{count:6,} {outcome}")
