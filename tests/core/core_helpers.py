"""What the tests of the compiled core share."""

import os
import subprocess
import sys
import textwrap

import numpy as np

from arrayarm._core import fusion

PRELUDE = "import os, signal, sys, threading\nimport numpy as np\nimport arrayarm as xp\n"


def to_numpy(x):
    return np.from_dlpack(x, device="cpu", copy=True)


def is_pending(x):
    return fusion.pending_steps(x) > 0


def deferred_size(device):
    """A number of elements at which elementwise work waits."""
    return device._backend.fusion_threshold + 8


def output_of(code, device="cpu"):
    """Run code that could hang or crash in an interpreter of its own, which must end cleanly."""
    done = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + textwrap.dedent(code)],
        env=os.environ | {"ARRAYARM_DEVICE": str(device)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout.strip()
