"""Fixtures that choose devices, and Hypothesis settings that make every run the same."""

import os

import pytest
from hypothesis import HealthCheck, settings

import arrayarm as xp
from arrayarm._api.devices import CPU
from arrayarm._cl import general
from arrayarm._neon import factorisations, host, library, transforms

os.environ["SCIPY_ARRAY_API"] = "1"  # read once, when some test first imports SciPy

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("brief", settings.get_profile("seeded"), max_examples=8)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", help="run the tests of one device: cpu, opencl, opencl:N or gpu")
    parser.addoption(
        "--lowest-thresholds",
        action="store_true",
        help="on the cpu, fuse, tile and share among threads at every size",
    )


def pytest_configure(config):
    general.OWN_KERNELS = 0  # so that no test's kernel depends on the tests before it
    if config.getoption("--lowest-thresholds"):
        _lower_thresholds()


def _lower_thresholds():
    backend, kernels = CPU._backend, library.load().lib.aa_thresholds
    backend.fusion_threshold = backend.recomputes_from = 1
    backend.direct_below = backend.sliced_from = 0
    for name in dir(kernels):
        setattr(kernels, name, 1)  # some are divisors
    kernels.flat_up_to = 0
    host.ISIN_SEARCHES_FROM = transforms.SHARED_FROM = transforms.FOLDED_FROM = 1
    transforms.PIECE_LINES = transforms.PIECE_ELEMENTS = 1
    factorisations.SHARED_FROM = factorisations.COST_PER_THREAD = 1
    factorisations.TRANSPOSED_FROM = 4


def pytest_generate_tests(metafunc):
    chosen = metafunc.config.getoption("--device")
    if "device" in metafunc.fixturenames and not _is_parametrised(metafunc, "device"):
        names = [chosen] if chosen else ["cpu", "opencl"]
        metafunc.parametrize("device", names, indirect=True)
    if "opencl" in metafunc.fixturenames:
        metafunc.parametrize("opencl", [chosen or "opencl"], indirect=True)


def _is_parametrised(metafunc, name):
    marks = metafunc.definition.iter_markers("parametrize")
    return any(name in str(mark.args[0]).replace(",", " ").split() for mark in marks)


def _applies(item):
    """False for a dtype that the device lacks, and for OpenCL tests in a run on cpu."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if parameters.get("opencl") == "cpu":
        return False
    name = parameters.get("opencl") or parameters.get("device")
    dtype = parameters.get("dtype")
    dtype = getattr(dtype, "__name__", str(dtype))
    if name is None or dtype not in ("float64", "complex128"):
        return True
    try:
        return dtype in xp.__array_namespace_info__().dtypes(device=name)
    except RuntimeError:  # no driver: the test itself will say so
        return True


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    verdicts = [(item, _applies(item)) for item in items]
    config.hook.pytest_deselected(items=[item for item, applies in verdicts if not applies])
    items[:] = [item for item, applies in verdicts if applies]


@pytest.fixture
def own_kernels(monkeypatch):
    """A large expression waits for its own OpenCL kernel, so that this is the one tested."""
    monkeypatch.setattr(general, "is_at_hand", lambda rt, steps: False)


@pytest.fixture(scope="session")
def device(request):
    return xp.Device(request.param)


@pytest.fixture(scope="session")
def opencl(request):
    return xp.Device(request.param)
