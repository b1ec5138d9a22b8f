"""The survey keeps the devices that work, best first, and says why it left out the rest."""

import os
from types import SimpleNamespace

import pytest

from arrayarm._cl import devices, driver, nvidia, remedies
from arrayarm._cl.runtime import BuildError

CPU, GPU = 2, 4


def fake_device(name, **changes):
    properties = {
        "name": name,
        "vendor": "vendor",
        "type": GPU,
        "profile": "FULL_PROFILE",
        "extensions": "",
        "driver_version": "1",
        "platform": SimpleNamespace(version="OpenCL 1.2"),
        "max_work_group_size": 256,
        "max_work_item_sizes": [256] * 3,
        "local_mem_size": 1 << 15,
        "max_mem_alloc_size": 1 << 30,
        "global_mem_size": 1 << 32,
        "max_compute_units": 4,
        "host_unified_memory": True,
    }
    return SimpleNamespace(**properties | changes)


def fake_platform(name, *listed):
    return SimpleNamespace(name=name, version="OpenCL 1.2", get_devices=lambda: listed)


@pytest.fixture
def survey_of(opencl, monkeypatch, tmp_path):
    """Surveys made-up platforms, on which only a device called "broken" cannot compile.

    The machine's files are those under `tmp_path`.
    """
    monkeypatch.setattr(remedies, "ROOT", tmp_path)
    for variable in ("RUSTICL_ENABLE", "OCL_ICD_VENDORS"):
        monkeypatch.delenv(variable, raising=False)

    def probe(info):
        if info.name == "broken":
            raise BuildError("unknown target CPU")

    def survey(*platforms):
        monkeypatch.setattr(driver.load(), "get_platforms", lambda: platforms)
        return devices.survey()

    for name, value in {"_survey": None, "_handles": [], "_runtimes": {}}.items():
        monkeypatch.setattr(devices, name, value)
    monkeypatch.setattr(devices, "Runtime", lambda device, info, name: info)
    monkeypatch.setattr(devices, "_run_probe", probe)
    return survey


def test_the_best_device_comes_first(survey_of):
    found = survey_of(
        fake_platform("a", fake_device("processor", type=CPU, max_compute_units=2)),
        fake_platform("b", fake_device("Mali-G610")),
        fake_platform("c", fake_device("card", host_unified_memory=False)),
    )
    assert [info.name for info in found.usable] == ["card", "Mali-G610", "processor"]
    assert devices.runtime(1).name == "Mali-G610"


def test_a_repeated_platform_counts_once_but_twin_cards_twice(survey_of):
    platform = fake_platform("a", fake_device("card"), fake_device("card"))
    found = survey_of(platform, platform)
    assert len(found.usable) == 2
    assert "listed twice" in dict(found.left_out)["a"]


def test_each_fault_has_a_reason_and_a_remedy(survey_of):
    def fail():
        raise OSError("no kernel module")

    found = survey_of(
        SimpleNamespace(name="failing", get_devices=fail),
        fake_platform("bare"),
        fake_platform("a", fake_device("broken", host_unified_memory=False)),
        fake_platform("b", fake_device("narrow", profile="EMBEDDED_PROFILE")),
        fake_platform(
            "c", fake_device("good", profile="EMBEDDED_PROFILE", extensions="cles_khr_int64")
        ),
    )
    assert [info.name for info in found.usable] == ["good"]
    causes = {
        "failing": "no kernel module",
        "bare": "no device",
        "narrow": "64-bit integers",
        "broken": "unknown target CPU",
    }
    assert len(found.left_out) == len(causes)
    for name, reason in found.left_out:
        assert causes[name] in reason
        assert "pocl-opencl-icd" in reason


def create(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def add_mainline_gpu(root, kernel_driver):
    link = root / "sys/class/drm/renderD128/device/driver"
    link.parent.mkdir(parents=True)
    link.symlink_to(create(root / "sys/bus/platform/drivers" / kernel_driver))


@pytest.mark.parametrize(
    ("kernel_driver", "enabled", "remedy"),
    [
        ("panthor", "", "set RUSTICL_ENABLE=panfrost,"),
        ("msm", "panfrost", "set RUSTICL_ENABLE=freedreno,"),
        ("unheard-of", "", "set RUSTICL_ENABLE=panfrost for Mali"),
        ("panfrost", "panfrost:0", "check that this Mesa has the driver"),
    ],
)
def test_rusticl_must_be_enabled(survey_of, tmp_path, monkeypatch, kernel_driver, enabled, remedy):
    add_mainline_gpu(tmp_path, kernel_driver)
    monkeypatch.setenv("RUSTICL_ENABLE", enabled)
    assert remedy in dict(survey_of(fake_platform("rusticl")).left_out)["rusticl"]


def test_a_mainline_gpu_with_no_driver_needs_mesa(survey_of, tmp_path):
    add_mainline_gpu(tmp_path, "panfrost")
    reason = dict(survey_of().left_out)["OpenCL"]
    assert "mesa-opencl-icd) and set RUSTICL_ENABLE=panfrost" in reason


def test_no_driver_names_where_the_loader_looks(survey_of, tmp_path, monkeypatch):
    assert f".icd file in {tmp_path}/etc/OpenCL/vendors" in dict(survey_of().left_out)["OpenCL"]
    stale = create(tmp_path / "etc/OpenCL/vendors/stale.icd", "libgone.so")
    assert f"named in {stale}" in remedies.for_no_driver()
    monkeypatch.setenv("OCL_ICD_VENDORS", "/elsewhere")
    assert "unset OCL_ICD_VENDORS" in remedies.for_no_driver()


with_and_without_pocl = pytest.mark.parametrize(
    "platforms", [[], [fake_platform("pocl", fake_device("processor", type=CPU))]]
)


@with_and_without_pocl
def test_a_library_without_an_icd_file_is_named(survey_of, tmp_path, platforms):
    library = create(tmp_path / "usr/lib/aarch64-linux-gnu/libmali.so.1")
    ((_, reason),) = survey_of(*platforms).left_out
    assert f"write the line {library} to {tmp_path}/etc/OpenCL/vendors/" in reason
    create(tmp_path / "etc/OpenCL/vendors/gpu.icd", str(library))
    assert not remedies.for_missing_gpu()


@with_and_without_pocl
@pytest.mark.parametrize("bare", [[], [fake_platform("ARM Platform")]])
@pytest.mark.parametrize("name", ["dev/mali0", "dev/dri/renderD128"])
def test_a_closed_device_node_is_named(survey_of, tmp_path, monkeypatch, platforms, bare, name):
    node = create(tmp_path / name)
    assert not remedies.for_missing_gpu()
    monkeypatch.setattr(os, "access", lambda path, mode: path != node)  # root may open anything
    ((_, reason),) = survey_of(*platforms, *bare).left_out
    assert f"access to {node}" in reason


@pytest.mark.parametrize(
    ("extensions", "version", "option", "capability"),
    [
        ("cl_nv_compiler_options", "580.65 (OpenCL 3.0 CUDA)", "-cl-nv-maxrregcount=96", 80),
        ("cl_khr_fp64", "6.0 (OpenCL 3.0 PoCL 6.0 Linux, CUDA)", "", 0),
    ],
)
def test_only_nvidias_own_driver_gets_its_options_and_ptx(extensions, version, option, capability):
    device = SimpleNamespace(
        extensions=f"{extensions} cl_nv_device_attribute_query",
        compute_capability_major_nv=8,
        compute_capability_minor_nv=0,
    )
    rt = SimpleNamespace(device=device, info=SimpleNamespace(family="nvidia", driver=version))
    assert nvidia.register_limit(rt, 96) == option
    assert nvidia.register_limit(rt, 0) == ""
    assert nvidia.ptx_capability(rt) == capability


@pytest.mark.parametrize(
    ("description", "family"),
    [
        ("nvidia corporation nvidia h100", "nvidia"),
        ("arm mali-g610 r0p0", "mali"),
        ("qualcomm qualcomm adreno(tm) 650", "adreno"),
        ("intel(r) corporation intel(r) arc(tm)", "other"),
    ],
)
def test_families(description, family):
    assert devices._gpu_family(description) == family
