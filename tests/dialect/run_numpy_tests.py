"""Run the tests that ship inside NumPy against our code for its functions.

Fails on any failure that numpy_expected.toml does not explain. Other options go to pytest.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SUITES = {
    "lib": "arraypad arraysetops function_base histograms index_tricks nanfunctions packbits"
    " polynomial shape_base stride_tricks twodim_base type_check ufunclike",
    "_core": "einsum function_base item_selection numeric shape_base umath",
    "linalg": "linalg",
    "fft": "helper pocketfft",
}
MODULES = [
    f"numpy.{package}.tests.test_{name}"
    for package, names in SUITES.items()
    for name in names.split()
]


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--device", default="cpu", help="such as cpu (the default) or opencl")
    parser.add_argument("--module", action="append", help=f"such as {MODULES[0]}")
    options, pytest_options = parser.parse_known_args()
    paths = [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "ARRAYARM_DEVICE": options.device,
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }
    command = [sys.executable, "-m", "pytest", "-p", "numpy_plugin", "-p", "no:cacheprovider"]
    command += ["-c", os.devnull, "-q", "--tb=short", "--disable-warnings", "-m", "not slow"]
    command += ["-k", "not xerbla_override"]  # its forked child would go on to run the other tests
    command += [*pytest_options, "--pyargs", *(options.module or MODULES)]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(command, env=environment, cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
