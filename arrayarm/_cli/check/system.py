"""What a bug report needs to say about the machine."""

import os
import platform
from importlib import metadata
from typing import Any

import numpy as np

from ... import __version__
from ..._neon import library
from .. import machine

# Ours, and those of the drivers and libraries beneath.
_SETTINGS = ("ARRAYARM_", "OMP_NUM_THREADS", "OPENBLAS_", "NPY_", "POCL_", "RUSTICL_", "OCL_ICD_")


def describe() -> dict[str, Any]:
    return {
        "versions": {
            "arrayarm": __version__,
            "Python": platform.python_version(),
            "NumPy": np.__version__,
            "pyopencl": _installed_version("pyopencl"),
            "Linux": platform.release(),
            "libc": " ".join(platform.libc_ver()).strip() or "unknown",
        },
        "machine": machine.describe(),
        "cores": [
            f"{len(cluster.cores)} x {cluster.design or 'unknown design'}"
            for cluster in library.pool_plan().clusters
        ],
        "features": machine.features(),
        "settings": {k: v for k, v in sorted(os.environ.items()) if k.startswith(_SETTINGS)},
    }


def _installed_version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
