"""Checks an installed arrayarm against the source tree that it was built from.

Usage: check_install.py SOURCE_TREE
"""

import sys
import sysconfig
from pathlib import Path

import numpy as np

import arrayarm as xp


def files_under(package: Path) -> set[str]:
    paths = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {str(path) for path in paths if "__pycache__" not in path.parts}


def is_build_input(name: str) -> bool:
    folders, endings = ("_core/src/", "_neon/src/"), (".pyx", ".pxd", ".pxi", "meson.build")
    return name.startswith(folders) or name.endswith(endings)


def main() -> None:
    installed = Path(xp.__file__).parent
    assert installed.is_relative_to(sys.prefix), f"imported {installed}"

    sources = files_under(Path(sys.argv[1], "arrayarm"))
    expected = {name for name in sources if not is_build_input(name)}
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    expected |= {name.removesuffix(".pyx") + suffix for name in sources if name.endswith(".pyx")}
    expected |= {"_neon/libarrayarm.so", "_neon/_declarations.py"}
    assert files_under(installed) == expected, files_under(installed) ^ expected

    values = np.random.default_rng(0).integers(-9, 9, (100, 90)).astype(np.float32)
    devices = xp.__array_namespace_info__().devices()
    for device in devices:
        x = xp.asarray(values, device=device)
        product = np.asarray((x @ x.T).to_device("cpu"))
        np.testing.assert_array_equal(product, values @ values.T)
    print("The installed package works on", *devices)


if __name__ == "__main__":
    main()
