"""A pytest plugin that points the array-API tests of SciPy and scikit-learn at one namespace.

run_upstream.py loads it. It patches private names, so it holds only for the pinned versions.
"""

import importlib
import os
import re
import sys
import tomllib
import traceback
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import scipy.conftest
import sklearn.utils._array_api

import arrayarm
from arrayarm._core.array import Array, attach

NAMESPACE = os.environ["UPSTREAM_NAMESPACE"]
ON_HOST = str(arrayarm.empty(0).device) == "cpu"
EXPECTED = tomllib.loads(Path(__file__).with_name("upstream_expected.toml").read_text())

# How arrayarm refuses to hand device memory to NumPy, or to mix it with NumPy's.
REFUSAL = re.compile(r"to_device|(two|different) devices")
# The code of SciPy's tests themselves, which compares results on the host. scikit-learn's tests
# copy explicitly, and take a working `np.asarray` to mean that the library may use it too.
TEST_CODE = re.compile(
    r"^scipy\..*(\.tests\.|\._testing:|\._testutils:)"
    r"|^scipy\._lib\._array_api\w*:(xp_assert|assert_|_xp_copy_to_numpy|_strict_check)"
)

scipy_reasons = scipy.conftest._backends_kwargs_from_request


def combinations(include_numpy_namespaces=True):
    for dtype in ("float64", "float32"):
        yield NAMESPACE, None, dtype


def reasons_to_skip(request, skip_or_xfail):
    """Leave out what SciPy does for array-api-strict and, on a device, what it does for any GPU."""
    reasons = scipy_reasons(request, skip_or_xfail)
    if "array_api_strict" in reasons:
        reasons[NAMESPACE] = reasons["array_api_strict"]
    for marker in request.node.iter_markers(f"{skip_or_xfail}_xp_backends"):
        if not ON_HOST and marker.kwargs.get("cpu_only") and not marker.kwargs.get("exceptions"):
            reasons[NAMESPACE] = "SciPy declares that this needs host memory"
    return reasons


def library_caller(frames):
    """The first of these frames in SciPy or scikit-learn, as "module:function"."""
    for frame, _ in frames:
        module = frame.f_globals.get("__name__", "")
        if module.startswith(("scipy.", "sklearn.")):
            return f"{module}:{frame.f_code.co_qualname.partition('.<')[0]}"
    return ""


def let_tests_read_device_arrays():
    """Copy to the host for the tests' own code. The libraries' code is still refused."""
    refuse = Array.__array__

    def to_numpy(self, *args, **kwargs):
        if TEST_CODE.search(library_caller(traceback.walk_stack(sys._getframe()))):
            self = self.to_device("cpu")
        return refuse(self, *args, **kwargs)

    attach("__array__", to_numpy)


def list_devices():
    """One of SciPy's fixtures adds a list to `devices()`, which the standard makes a tuple."""
    info = type(importlib.import_module(NAMESPACE).__array_namespace_info__())
    devices = info.devices
    info.devices = lambda self: list(devices(self))


def host_memory_user(error):
    """The library function whose request for host memory led to `error`, if one did."""
    while error is not None:
        if REFUSAL.search(" ".join([str(error), *getattr(error, "__notes__", [])])):
            return library_caller(reversed(list(traceback.walk_tb(error.__traceback__))))
        error = error.__cause__ or error.__context__
    return ""


def expected_reason(user):
    for need in [] if ON_HOST else EXPECTED["need"]:
        if any(fnmatchcase(user, pattern) for pattern in need["callers"]):
            return need["reason"]
    return None


def pytest_configure():
    sklearn.utils._array_api.yield_namespace_device_dtype_combinations = combinations
    scipy.conftest._backends_kwargs_from_request = reasons_to_skip
    list_devices()
    if not ON_HOST:
        let_tests_read_device_arrays()


def pytest_ignore_collect(collection_path):
    if collection_path.name.startswith("test_") and collection_path.suffix == ".py":
        return not re.search(r"\bxp\b|array_api", collection_path.read_text()) or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc):
    if "xp" in metafunc.fixturenames and metafunc.module.__name__.startswith("scipy."):
        namespace = pytest.param(importlib.import_module(NAMESPACE), id=NAMESPACE)
        metafunc.definition.add_marker(pytest.mark.parametrize("xp", [namespace], indirect=True))


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if NAMESPACE in item.name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    if report.failed and call.excinfo and NAMESPACE == "arrayarm":
        user = host_memory_user(call.excinfo.value)
        reason = expected_reason(user)
        if reason:
            report.outcome, report.wasxfail = "skipped", reason
        elif user:
            report.sections.append(("host memory was asked for by", user))
    return report
