"""A clean virtual environment on any supported Python, in which to try an installed arrayarm."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import conda
from shell import ROOT, Shell, StepFailed

# What the kernel tests and the core tests import.
TEST_TOOLS = ("pytest", "pytest-timeout", "hypothesis", "array-api-strict", "pandas")


def pinned(*names: str) -> list[str]:
    """These requirements as the `test` extra has them."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = project["optional-dependencies"]["test"]
    by_name = {re.split(r"[\[>=]", text)[0]: text for text in requirements}
    return [by_name[name] for name in names]


class Environment:
    """For another processor than the host's, its Python runs under qemu on the oldest glibc."""

    def __init__(self, shell: Shell, folder: Path, version: str, processor: str) -> None:
        self.shell, self.folder = shell, folder
        self.python = folder / "bin/python"
        self.site = folder / f"lib/python{version}/site-packages"
        self.is_emulated = processor != conda.HOST
        native = conda.python(shell, version) / "bin/python"
        self.pip: tuple[str | Path, ...] = (native, "-m", "pip", "--quiet")
        self._target: tuple[str | Path, ...] = ()
        if self.is_emulated:
            self._emulate(version, processor)
        else:
            shell.run(native, "-m", "venv", "--without-pip", folder)
            self.pip += ("--python", self.python)
            if linker := shutil.which("ld"):  # PoCL aborts without it
                self.python.with_name("ld").symlink_to(linker)

    def _emulate(self, version: str, processor: str) -> None:
        home = conda.python(self.shell, version, processor) / "bin"
        self.python.parent.mkdir(parents=True)
        (self.folder / "pyvenv.cfg").write_text(f"home = {home}\n")
        qemu = shutil.which(f"qemu-{processor}-static")
        if qemu is None:
            raise StepFailed(f"running {processor} code needs qemu-user-static")
        sysroot = conda.sysroot(self.shell, processor)
        # qemu's -0 makes this wrapper sys.executable, so the interpreter can start itself.
        command = (qemu, "-cpu", "cortex-a53", "-L", sysroot, "-0", self.python, home / "python")
        self.python.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        self.python.chmod(0o755)
        # The host's pip unpacks the wheels, and must be told each tag that it may accept.
        minors = range(17, conda.GLIBC_MINOR + 1)
        tags = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in minors))
        self._target = ("--target", self.site, *(f"--platform={tag}_{processor}" for tag in tags))

    def install(self, *arguments: str | Path) -> None:
        self.shell.run(*self.pip, "install", "--no-compile", *self._target, *arguments)

    def run(self, *arguments: str | Path, program: str = "python") -> None:
        """Outside the source tree, and with no compiler on the path."""
        self.shell.run(
            *(self.python.with_name(program), *arguments),
            cwd=self.folder,
            PATH=self.python.parent,
            XDG_CACHE_HOME=self.folder,
        )

    def check(self, source: Path) -> None:
        if self.is_emulated:  # pip wrote the command for the host's Python
            self.run("-m", "arrayarm", "info")
        else:
            self.run("info", program="arrayarm")
        self.run(ROOT / "tools/check_install.py", source)
