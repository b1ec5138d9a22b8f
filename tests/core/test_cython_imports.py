"""import-linter cannot read Cython, so its contracts are applied to those files here."""

import graphlib
import re
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(
    r"^[ \t]*(?:from\s+(\S+)\s+)?c?import\s+(\([^)]*\)|[^\n#]+)", flags=re.MULTILINE
)


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def files(*suffixes):
    return [path for suffix in suffixes for path in (ROOT / "arrayarm").rglob(f"*.{suffix}")]


MODULES = {module_of(path) for path in files("py", "pyx", "pxd")}


def imported_by(path):
    text = re.sub(r"^if TYPE_CHECKING:\n(?: .*\n|\n)*", "", path.read_text(), flags=re.MULTILINE)
    found = set()
    for source, names in IMPORT.findall(text):
        source = source and resolve_name(source, module_of(path.parent))
        for name in re.findall(r"([\w.]+)(?:\s+as\s+\w+)?", names):
            whole = f"{source}.{name}" if source else name
            found.add(whole if whole in MODULES else source)
    return found & MODULES


def test_every_form_of_import_is_read():
    found = imported_by(ROOT / "arrayarm/_neon/kernels.pyx")
    names = ("_core.descriptor", "_core.native", "_core.events", "_neon.library")
    assert {f"arrayarm.{name}" for name in names} <= found


@pytest.mark.parametrize("path", sorted(files("pyx", "pxd")), ids=lambda path: path.name)
def test_a_file_imports_only_from_its_own_folder_and_those_below(path):
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (layers,) = [each["layers"] for each in contracts["contracts"] if each["type"] == "layers"]
    rows = [layer.split(" | ") for layer in layers]
    own = module_of(path).split(".")[1]
    (level,) = [n for n, row in enumerate(rows) if own in row]
    allowed = {own, *(name for row in rows[level + 1 :] for name in row)}
    assert {module.partition(".")[2].split(".")[0] for module in imported_by(path)} <= allowed


def test_there_is_no_cycle():
    graph = {module: set() for module in MODULES}
    for path in files("py", "pyx", "pxd"):
        graph[module_of(path)] |= imported_by(path) - {module_of(path)}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULES
