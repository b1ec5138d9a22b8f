"""Checks an installed arrayarm against the source tree that it was built from.

Usage: check_install.py SOURCE_TREE
"""

import platform
import runpy
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

import arrayarm as xp


def files_under(package: Path) -> set[str]:
    paths = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {str(path) for path in paths if "__pycache__" not in path.parts}


def is_build_input(name: str) -> bool:
    folders, endings = ("_core/src/", "_neon/src/"), (".pyx", ".pxd", ".pxi", "meson.build")
    return name.startswith(folders) or name.endswith(endings)


def run_main_job(source: Path) -> None:
    """The example of `make demo`, which checks every device against NumPy."""
    labels = np.arange(803) % 10
    random = np.random.default_rng(0)
    rows = random.normal(size=(10, 67))[labels] + random.normal(size=(len(labels), 67))
    example = runpy.run_path(str(source / "examples/nearest_neighbours.py"))
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/rows.npy", rows)
        np.save(f"{folder}/labels.npy", labels)
        sys.argv[1:] = ["--data", f"{folder}/rows.npy", "--labels", f"{folder}/labels.npy"]
        assert example["main"]() == 0, "a device differs from NumPy"


def main() -> None:
    installed = Path(xp.__file__).parent
    assert installed.is_relative_to(sys.prefix), f"imported {installed}"

    source = Path(sys.argv[1])
    sources = files_under(source / "arrayarm")
    expected = {name for name in sources if not is_build_input(name)}
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    expected |= {name.removesuffix(".pyx") + suffix for name in sources if name.endswith(".pyx")}
    expected |= {"_neon/libarrayarm.so", "_neon/_declarations.py"}
    assert files_under(installed) == expected, files_under(installed) ^ expected

    run_main_job(source)
    devices = xp.__array_namespace_info__().devices()
    versions = f"Python {platform.python_version()} and NumPy {np.__version__}"
    print(f"With {versions}, it works on", *devices)


if __name__ == "__main__":
    main()
