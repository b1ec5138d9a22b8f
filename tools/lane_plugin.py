"""A pytest plugin for lanes. It samples their cases, and checks that they test what they claim."""

import tomllib
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--expect-isa", help="fail unless the kernels use this instruction set")
    parser.addoption("--expect-build", help="fail unless the compiled code comes from this folder")
    parser.addoption("--expect-opencl", help="fail unless the OpenCL device's name holds this")
    parser.addoption("--sample", type=int, help="run at most so many cases of each test")
    parser.addoption("--sample-by", type=Path, help="a TOML file of that number for some tests")


def pytest_sessionstart(session: pytest.Session) -> None:
    from arrayarm._core import array
    from arrayarm._neon import library

    isa, folder = (session.config.getoption(name) for name in ("expect_isa", "expect_build"))
    if isa and library.load().isa != isa:
        raise pytest.UsageError(f"the kernels use {library.load().isa}, not {isa}")
    for file in (library.library_path(), array.__file__):
        if folder and not Path(file).is_relative_to(folder):
            raise pytest.UsageError(f"{file} is loaded, which is not in {folder}")
    if device := session.config.getoption("expect_opencl"):
        from arrayarm._cl import devices

        survey = devices.survey()
        if not survey.usable or device not in survey.usable[0].name:
            raise pytest.UsageError(f"the OpenCL device is not {device}: {survey}")


def pytest_itemcollected(item: pytest.Item) -> None:
    """Let `-k opencl` also find the tests that ask for a device by fixture."""
    if "opencl" in getattr(item, "fixturenames", ()):
        item.extra_keyword_matches.add("opencl")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None]:
    """Of the cases that are left after every other choice, keep some that are evenly spaced."""
    yield
    table = config.getoption("sample_by")
    limits = tomllib.loads(table.read_text()) if table else {}
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    kept: set[pytest.Item] = set()
    for name, group in cases.items():
        entry = max(filter(name.startswith, limits), key=len, default="")
        count = min(limits.get(entry, config.getoption("sample") or len(group)), len(group))
        kept.update(group[(2 * k + 1) * len(group) // (2 * count)] for k in range(count))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and not session.exitstatus:
        reporter.write_line("\nA skipped test fails its lane.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
