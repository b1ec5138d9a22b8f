"""A pytest plugin that keeps a lane from passing without testing what it claims to."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--expect-isa", help="fail unless the kernels use this instruction set")
    parser.addoption("--expect-build", help="fail unless the compiled code comes from this folder")
    parser.addoption("--expect-opencl", help="fail unless the OpenCL device's name holds this")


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


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and not session.exitstatus:
        reporter.write_line("\nA skipped test fails its lane.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
