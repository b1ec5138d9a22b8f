"""Runs the steps of a lane, with their output in its log."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
STEP_SECONDS = 3600  # only a hang takes this long, even on a small board


class StepFailed(Exception):
    pass


class Shell:
    def __init__(self, log: Path) -> None:
        self.log = log
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")
        # The user's own settings must not change what is tested. Without bytecode files every
        # process would compile all that it imports.
        dropped = ("ARRAYARM_", "OMP_NUM_THREADS", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(dropped)
        }
        # Idle BLAS threads spin, on cores that another lane needs.
        self.environment["OPENBLAS_NUM_THREADS"] = "1"

    def note(self, text: str) -> None:
        with self.log.open("a") as log:
            print(text, file=log)

    def failure(self, error: StepFailed) -> str:
        """The end of the log, and what went wrong."""
        return "\n".join([*self.log.read_text(errors="replace").splitlines()[-40:], str(error)])

    def run(self, *command: str | Path, cwd: Path = ROOT, **environment: str | Path) -> None:
        """Run a command with these additions to the environment. Raises unless it succeeds."""
        words = [str(word) for word in command]
        additions = {name: str(value) for name, value in environment.items()}
        self.note("$ " + shlex.join([*map("=".join, additions.items()), *words]))
        with self.log.open("a") as log:
            status = subprocess.run(
                words,
                cwd=cwd,
                env=self.environment | additions,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                timeout=STEP_SECONDS,
            ).returncode
        if status:
            raise StepFailed(f"exit status {status}; see {self.log}")
