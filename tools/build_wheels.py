"""Builds manylinux wheels of the working tree into dist/. docs/install.md has the method."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import conda
from shell import BUILD, ROOT, Shell, StepFailed

PYTHON = sys.executable
WORK = BUILD / "wheels"
DIST = ROOT / "dist"
OLDEST_GCC = 12  # a wheel must have the kernels for every processor feature


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processor", nargs="+", choices=conda.PYTHONS, default=conda.PYTHONS)
    parser.add_argument("--python", nargs="+", metavar="3.N", help="the default is every version")
    parser.add_argument("--jobs", type=int, help="how many compilers run at once")
    args = parser.parse_args()
    targets = [
        (processor, version)
        for processor in args.processor
        for version in args.python or conda.PYTHONS[processor]
    ]
    for processor, version in targets:
        if version not in (known := conda.PYTHONS[processor]):
            parser.error(f"no Python {version} for {processor}; choose from {' '.join(known)}")

    for processor in args.processor:
        if gcc_version(processor) < OLDEST_GCC:
            sys.exit(f"The wheels need {processor}-linux-gnu-gcc, version {OLDEST_GCC} or later.")

    shell = Shell(BUILD / "logs/wheels.log")
    jobs = [f"-j{args.jobs}"] if args.jobs else []
    print(f"Building takes a few minutes a wheel; the log is {shell.log}.", flush=True)
    try:
        generated_c = run_cython(shell, jobs)
        for processor, version in targets:
            wheel = build_wheel(shell, processor, version, generated_c, jobs)
            print(wheel.relative_to(ROOT), flush=True)
    except StepFailed as error:
        sys.exit(shell.failure(error))


def gcc_version(processor: str) -> int:
    """The major version, or 0 if there is no such compiler."""
    gcc = shutil.which(f"{processor}-linux-gnu-gcc")
    return int(subprocess.check_output([gcc, "-dumpversion"]).split(b".")[0]) if gcc else 0


def run_cython(shell: Shell, jobs: list[str]) -> Path:
    """Return a build folder that has Cython's C, which serves every wheel."""
    folder = WORK / "cython"
    shell.run("meson", "setup", "--reconfigure", folder)
    listing = ("ninja", "-C", str(folder), "-t", "targets", "rule", "cython_COMPILER")
    shell.run("ninja", "-C", folder, *jobs, *subprocess.check_output(listing, text=True).split())
    return folder


def build_wheel(
    shell: Shell, processor: str, version: str, generated_c: Path, jobs: list[str]
) -> Path:
    abi = "cp" + version.replace(".", "")
    platform = f"manylinux_2_{conda.GLIBC_MINOR}_{processor}"
    cross_file = WORK / f"{processor}.ini"
    cross_file.write_text(describe_target(shell, processor, version))
    # meson-python insists on it.
    path = f"{conda.program(shell, 'patchelf', '0.17').parent}:{shell.environment['PATH']}"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shell.run(
            *(PYTHON, "-m", "build", "--wheel", "--no-isolation", "--outdir", scratch),
            # A processor's wheels share this folder, so its C library is compiled once.
            f"-Cbuild-dir={WORK / processor}",
            f"-Csetup-args=--cross-file={cross_file}",
            f"-Csetup-args=-Dgenerated_c={generated_c}",
            *(f"-Ccompile-args={option}" for option in jobs),
            PATH=path,
        )
        # meson-python names the wheel after the Python that runs it.
        tags = (f"--python-tag={abi}", f"--abi-tag={abi}", f"--platform-tag={platform}")
        shell.run(PYTHON, "-m", "wheel", "tags", "--remove", *tags, *scratch.iterdir())
        (wheel,) = scratch.iterdir()
        audit(shell, wheel)
        DIST.mkdir(exist_ok=True)
        return Path(shutil.copy(wheel, DIST))


def audit(shell: Shell, wheel: Path) -> None:
    """Raise unless auditwheel finds that the wheel needs no more than its tag promises."""
    command = (PYTHON, "-m", "auditwheel", "show", str(wheel))
    report = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    shell.note(report.stdout)
    verdict = re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_', report.stdout)
    if report.returncode or not verdict or int(verdict[1]) > conda.GLIBC_MINOR:
        raise StepFailed(f"auditwheel does not accept {wheel.name}")


def describe_target(shell: Shell, processor: str, version: str) -> str:
    """A Meson cross file for the system's gcc, an old glibc and this Python's headers."""
    triplet = f"{processor}-linux-gnu"
    gcc = f"{triplet}-gcc"
    sysroot = conda.sysroot(shell, processor)
    headers = conda.python(shell, version, processor) / f"include/python{version}"
    intrinsics = subprocess.check_output([gcc, "-print-file-name=include"], text=True).strip()
    # Debian's cross compiler looks in its own glibc before the sysroot, unless told of each folder.
    compiler = [
        *(["ccache"] if shutil.which("ccache") else []),
        *(gcc, f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64"),
        *("-nostdinc", f"-isystem{intrinsics}", f"-idirafter{sysroot}/usr/include"),
    ]
    return f"""\
[binaries]
c = {compiler}
cython = 'cython'
ar = '{triplet}-ar'
strip = '{triplet}-strip'

[host_machine]
system = 'linux'
cpu_family = '{processor}'
cpu = '{processor}'
endian = 'little'

[properties]
python_includes = ['-isystem{headers}']
extension_suffix = '.cpython-{version.replace(".", "")}-{triplet}.so'
"""


if __name__ == "__main__":
    main()
