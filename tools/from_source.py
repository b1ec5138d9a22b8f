"""Installs the last commit as a user with a compiler would, on the newest Python and NumPy."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import conda
from installs import TEST_TOOLS, Environment, pinned
from shell import ROOT, Shell


@contextmanager
def newest_install(
    shell: Shell, meson_options: Sequence[str], also_from_git: bool
) -> Iterator[Environment]:
    """Yield a checked environment that has the test tools, and a wheel built from the sdist."""
    options = ("-Cbuild-dir=build/wheel", *(f"-Csetup-args={option}" for option in meson_options))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source, dist = scratch / "source", scratch / "dist"
        environment = Environment(
            shell, scratch / "venv", conda.PYTHONS[conda.HOST][-1], conda.HOST
        )
        shell.run("git", "clone", "--quiet", ROOT, source)
        shell.run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "-o", dist, source)
        (sdist,) = dist.iterdir()
        shell.run("tar", "-xf", sdist, cwd=scratch)
        tree = scratch / sdist.name.removesuffix(".tar.gz")
        shell.run(*environment.pip, "wheel", "--no-deps", *options, tree, cwd=dist)
        (wheel,) = dist.glob("*.whl")

        if also_from_git:
            # The wheel has shown that Cython runs, so this need not wait for it.
            reuse = f"-Csetup-args=-Dgenerated_c={tree}/build/wheel"
            environment.install(*options, reuse, f"git+{source.as_uri()}")
            environment.check(source)
            shell.run(*environment.pip, "uninstall", "--yes", "arrayarm")
        environment.install(wheel)
        environment.check(source)
        environment.install(*pinned(*TEST_TOOLS))
        yield environment
