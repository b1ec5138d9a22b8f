"""Builds and installs the last commit as a user with a compiler would."""

import sys
from collections.abc import Sequence
from pathlib import Path

import conda
from installs import Environment
from shell import ROOT, Shell

NEWEST_PYTHON = conda.PYTHONS[conda.HOST][-1]
NEWEST_NUMPY = "numpy==2.6.0"
FREE_THREADED_PYTHON = "3.14t"


class Release:
    """A clone of the last commit and its unpacked sdist, in a scratch folder."""

    def __init__(self, shell: Shell, scratch: Path) -> None:
        self.shell, self.scratch, self.clone = shell, scratch, scratch / "clone"
        shell.run("git", "clone", "--quiet", ROOT, self.clone)
        shell.run(
            *(sys.executable, "-m", "build", "--no-isolation", "--sdist", "-o", scratch), self.clone
        )
        (sdist,) = scratch.glob("*.tar.gz")
        shell.run("tar", "-xf", sdist, cwd=scratch)
        self.unpacked = scratch / sdist.name.removesuffix(".tar.gz")

    def install(
        self, version: str, meson_options: Sequence[str], from_git: bool = False
    ) -> Environment:
        """A new environment, into which pip has built it."""
        folder = self.scratch / f"{'git' if from_git else 'sdist'}-{version}"
        environment = Environment(self.shell, folder, version, conda.HOST)
        environment.install(
            f"-Cbuild-dir=build/{version}",
            *(f"-Csetup-args={option}" for option in meson_options),
            f"git+{self.clone.as_uri()}" if from_git else self.unpacked,
            NEWEST_NUMPY,
        )
        return environment
