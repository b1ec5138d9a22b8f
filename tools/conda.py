"""Other Pythons, an old glibc and small programs, from conda-forge through micromamba."""

import platform
import shutil
from pathlib import Path

from shell import BUILD, Shell

HOST = platform.machine()
# The CPython versions that get a wheel, oldest first.
PYTHONS = {
    "x86_64": ("3.11", "3.12", "3.13", "3.14", "3.15"),
    "aarch64": ("3.11", "3.12", "3.13", "3.14"),
}
GLIBC_MINOR = 28  # as the wheels of NumPy and pyopencl need
GLIBC = f"2.{GLIBC_MINOR}"
_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


def kept(shell: Shell, name: str, *packages: str, processor: str = HOST) -> Path:
    """An environment that is made once. Nothing more may be installed into it."""
    folder = BUILD / "conda" / f"{name}-{processor}"
    record = folder / "packages.txt"
    if not record.exists() or record.read_text().splitlines() != list(packages):
        shutil.rmtree(folder, ignore_errors=True)
        shell.run(
            *("micromamba", "create", "--quiet", "--yes", "--no-pyc", "--prefix", folder),
            *("--override-channels", "--channel=conda-forge"),
            *(f"--platform={_PLATFORMS[processor]}", *packages),
            CONDA_OVERRIDE_GLIBC=GLIBC,
        )
        record.write_text("\n".join(packages))
    return folder


def python(shell: Shell, version: str, processor: str = HOST) -> Path:
    """The prefix of a CPython such as 3.14, or 3.14t for its free-threaded build."""
    number, build = version.removesuffix("t"), f"*_cp{version.replace('.', '')}"
    packages = (f"python={number}", f"python_abi={number}={build}", "pip")
    return kept(shell, f"python{version}", *packages, processor=processor)


def program(shell: Shell, name: str, version: str) -> Path:
    return kept(shell, name, f"{name}={version}") / "bin" / name


def sysroot(shell: Shell, processor: str) -> Path:
    """The headers and libraries of the oldest glibc that the wheels run on."""
    package = f"sysroot_{_PLATFORMS[processor]}={GLIBC}"
    folder = kept(shell, "sysroot", package, processor=processor)
    return folder / f"{processor}-conda-linux-gnu/sysroot"
