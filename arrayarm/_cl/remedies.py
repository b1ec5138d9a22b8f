"""What a user can do about a GPU that no driver lists, from what this machine shows."""

import grp
import os
from contextlib import suppress
from pathlib import Path

INSTALL = (
    "install your GPU's OpenCL driver, or PoCL to run OpenCL on the processor "
    "(Debian and Ubuntu: apt install pocl-opencl-icd)"
)
ROOT = Path("/")

_NODES = ("dev/mali[0-9]*", "dev/kgsl-3d0", "dev/dri/renderD*")
_LIBRARY_FOLDERS = ("usr/lib", "usr/lib64", "usr/lib/*-linux-gnu*", "usr/local/lib")
# The drivers that boards' makers install, often with no .icd file.
_LIBRARIES = ("libmali*.so*", "libMali*.so*", "libOpenCL_adreno.so*")
# Linux's name for a GPU's driver, and Mesa's.
_MESA_DRIVERS = {
    "panfrost": "panfrost",
    "panthor": "panfrost",
    "msm": "freedreno",
    "msm_dpu": "freedreno",
    "adreno": "freedreno",
    "asahi": "asahi",
    "v3d": "v3d",
    "amdgpu": "radeonsi",
    "i915": "iris",
    "xe": "iris",
    "nouveau": "nouveau",
}


def for_no_driver() -> str:
    return _then_install(*for_missing_gpu(), *_mesa_not_installed(), *_loader_settings())


def for_no_device(platform: str) -> str:
    """For a driver that loads, and lists nothing."""
    return _then_install(*(_rusticl() if platform == "rusticl" else []), *_closed_nodes())


def for_missing_gpu() -> list[str]:
    """Signs of a GPU that could be used. There are none on most machines."""
    return [*_unregistered_libraries(), *_closed_nodes()]


def _then_install(*remedies: str) -> str:
    return "; ".join([*remedies, f"failing that, {INSTALL}"]) if remedies else INSTALL


def _rusticl() -> list[str]:
    wanted, enabled = _mesa_drivers(), os.environ.get("RUSTICL_ENABLE", "")
    names = {entry.partition(":")[0] for entry in enabled.split(",") if entry}
    if names and names.issuperset(wanted):
        return [f"check that this Mesa has the driver named by RUSTICL_ENABLE={enabled}"]
    value = ",".join(wanted) or "panfrost for Mali, freedreno for Adreno or llvmpipe for no GPU"
    return [f"set RUSTICL_ENABLE={value}, since rusticl hides the devices that it does not name"]


def _mesa_not_installed() -> list[str]:
    names = ",".join(_mesa_drivers())
    if not names:
        return []
    return [f"install Mesa's rusticl (apt install mesa-opencl-icd) and set RUSTICL_ENABLE={names}"]


def _mesa_drivers() -> list[str]:
    links = _find("sys/class/drm/renderD*/device/driver")
    names = (os.path.basename(os.path.realpath(link)) for link in links)
    return sorted({_MESA_DRIVERS[name] for name in names if name in _MESA_DRIVERS})


def _loader_settings() -> list[str]:
    if vendors := os.environ.get("OCL_ICD_VENDORS"):
        return [f"unset OCL_ICD_VENDORS, which confines the search to {vendors}"]
    if files := _find("etc/OpenCL/vendors/*.icd"):
        return [f"check that the libraries named in {', '.join(map(str, files))} can be loaded"]
    return [f"name an installed driver's library in an .icd file in {ROOT / 'etc/OpenCL/vendors'}"]


def _unregistered_libraries() -> list[str]:
    registered = ""
    for file in _find("etc/OpenCL/vendors/*.icd"):
        with suppress(OSError):
            registered += file.read_text(errors="replace").lower()
    if "mali" in registered or "adreno" in registered:
        return []
    found = _find(*(f"{folder}/{name}" for folder in _LIBRARY_FOLDERS for name in _LIBRARIES))
    # Wrappers for other interfaces may lie beside the one for OpenCL.
    found.sort(key=lambda path: "OpenCL" not in path.name)
    icd = ROOT / "etc/OpenCL/vendors/gpu.icd"
    return [f"write the line {path} to {icd}, as no .icd file names it" for path in found[:1]]


def _closed_nodes() -> list[str]:
    closed = (node for node in _find(*_NODES) if not os.access(node, os.R_OK | os.W_OK))
    return [f"get read and write access to {node}{_way_in(node)}" for node in closed]


def _way_in(node: Path) -> str:
    with suppress(OSError, KeyError):
        status = node.stat()
        if status.st_gid and status.st_mode & 0o060 == 0o060:
            group = grp.getgrgid(status.st_gid).gr_name
            return f" (sudo usermod -aG {group} $USER, then log in again)"
    return ""


def _find(*patterns: str) -> list[Path]:
    found: list[Path] = []
    for pattern in patterns:
        with suppress(OSError):
            found += sorted(ROOT.glob(pattern))
    return found
