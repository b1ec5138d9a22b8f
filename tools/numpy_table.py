"""Writes the table in docs/numpy.md of where each of NumPy's functions runs."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from arrayarm._numpy import table  # noqa: F401 (it registers every function)
from arrayarm._numpy.registry import NEVER, OWN

PAGE = Path(__file__).resolve().parents[1] / "docs/numpy.md"
MARKER = "<!-- tools/numpy_table.py writes the rest of this page. -->\n"
MODULES = (np, np.linalg, np.fft, np.lib.stride_tricks)
# All but the first are in only some of the NumPy versions that we support.
LEFT_OUT = ("test", "in1d", "row_stack", "trapz", "minmax", "top_k")
HEADINGS = (
    "Our code, on every device",
    "Our code on OpenCL; on cpu, ours for large arrays and NumPy's for small ones",
    "Our code on OpenCL; NumPy's on cpu",
    "NumPy's code, on a copy of any OpenCL array",
)


def public_functions(module: Any) -> Iterator[tuple[str, Any]]:
    for name in sorted(getattr(module, "__all__", dir(module)), key=str.lower):
        value = getattr(module, name)
        if (
            name[0] != "_"
            and name not in LEFT_OUT
            and callable(value)
            and not inspect.isclass(value)
        ):
            yield name, value


def heading_of(function: Any) -> str:
    own = OWN.get((function, "__call__") if isinstance(function, np.ufunc) else function)
    if own is None:
        return HEADINGS[3]
    return HEADINGS[0 if own.cpu_from == 0 else 2 if own.cpu_from == NEVER else 1]


def page() -> str:
    lines = ["| Where it runs | Module | Functions |", "| --- | --- | --- |"]
    for heading in HEADINGS:
        label = heading
        for module in MODULES:
            names = [name for name, f in public_functions(module) if heading_of(f) == heading]
            if names:
                path = module.__name__.replace("numpy", "np", 1)
                lines.append(f"| {label} | `{path}` | {', '.join(names)} |")
                label = ""
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
