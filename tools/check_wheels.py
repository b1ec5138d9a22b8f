"""Installs each wheel in dist/ into a clean environment without a compiler, and checks it."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

import lanes
from installs import TEST_TOOLS, Environment, pinned
from shell import BUILD, ROOT, Shell, StepFailed

DOWNSTREAM = ("array-api-extra", "dask", "mpmath", "threadpoolctl", "xarray")
# The pinned releases of these have no wheels for the newest Python.
COMPILED_DOWNSTREAM = ("matplotlib", "scikit-learn", "scipy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="*", type=Path, help="the default is all of them")
    parser.add_argument("--numpy", metavar="VERSION", help="the default is the newest")
    parser.add_argument("--tests", metavar="ARGUMENTS", help="also run pytest with these")
    args = parser.parse_args()
    wheels = args.wheels or sorted(ROOT.glob("dist/*.whl"))
    if not wheels:
        sys.exit("There are no wheels in dist/: run make wheels")

    failures = 0
    for wheel in wheels:
        shell = Shell(BUILD / f"logs/{wheel.stem}.log")
        try:
            check(shell, wheel.resolve(), args.numpy, args.tests)
            print(f"ok      {wheel.name}  {shell.log.read_text().splitlines()[-1]}", flush=True)
        except StepFailed as error:
            failures += 1
            print(f"FAILED  {wheel.name}\n{shell.failure(error)}", flush=True)
    sys.exit(1 if failures else 0)


def check(shell: Shell, wheel: Path, numpy: str | None, tests: str | None) -> None:
    abi, platform = wheel.stem.split("-")[-2:]
    processor = "aarch64" if platform.endswith("aarch64") else "x86_64"
    folder = BUILD / "wheels/installed" / f"{abi}-{processor}"  # kept, for looking into a failure
    shutil.rmtree(folder, ignore_errors=True)
    environment = Environment(shell, folder, "3." + abi[3:], processor)
    others = [f"numpy=={numpy}"] if numpy else []
    environment.install("--only-binary=:all:", wheel, *others)
    environment.check(ROOT)
    if tests is not None:
        others += [*pinned(*TEST_TOOLS, *DOWNSTREAM), *COMPILED_DOWNSTREAM]
        environment.install("--only-binary=:all:", *others)
        lanes.pytest(
            shell,
            *shlex.split(tests),
            # Unlike the variable, -P is not inherited by the scripts that tests start.
            python=(environment.python, "-P"),
            environment={"PYTHONSAFEPATH": ""},
            site=environment.site,
        )


if __name__ == "__main__":
    main()
