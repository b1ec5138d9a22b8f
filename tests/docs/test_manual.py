"""The manual's code runs and prints what it shows, and what the manual names exists."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from arrayarm import _cli

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
TOPICS = sorted(ROOT.glob("docs/*.md"))
PAGES = [README, *TOPICS, *ROOT.glob("tests/*/README.md")]
SOURCES = [
    path
    for folder in ("arrayarm", "examples", "tests", "tools")
    for path in (ROOT / folder).rglob("*")
    if re.fullmatch(r"\.(py|pyx|pxd|pxi|pyi|c|h|inc|cl|sh|toml|txt)", path.suffix)
]
NOT_IN_THE_TREE = {"Python.h", "tables.h"}

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPENCL_DEVICE = re.compile(r'"(opencl(:\d+)?|gpu)"')
SHOWN_OUTPUT = re.compile(r"^ *print\(.*\)  # (.*)$", re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str
    lines_above: int


def blocks(page):
    text = page.read_text("utf-8")
    return [Block(m[1], m[2], text.count("\n", 0, m.start(2))) for m in FENCE.finditer(text)]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def commands(page, program):
    """The words after `program`, in each code span and line of shell that runs it."""
    shell = "\n".join(block.code for block in blocks(page) if block.language in ("sh", ""))
    pattern = re.compile(rf"(?:\w+=\S+ |python -m )*{program} +([^#|;&]+)")
    matches = map(pattern.match, [*code_spans(page), *shell.splitlines()])
    return [match[1].split() for match in matches if match]


def script(page):
    """The page's Python blocks, each at its own line number, so that a traceback points to it."""
    code = ""
    for block in blocks(page):
        if block.language == "python":
            code += "\n" * (block.lines_above - code.count("\n")) + block.code
    return code


def links(page):
    """Each link within the project, as its file and its anchor."""
    targets = re.findall(r"\]\((?!https?://)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.mark.native
@for_each([page for page in PAGES if script(page)])
def test_python_runs_and_prints_what_is_shown(page, tmp_path):
    code = OPENCL_DEVICE.sub('"cpu"', script(page))
    file = tmp_path / f"{page.stem}_md.py"
    file.write_text(code, "utf-8")
    environment = os.environ | {"ARRAYARM_DEVICE": "cpu"}
    environment.pop("SCIPY_ARRAY_API")  # conftest.py sets it, and a reader's shell does not
    done = subprocess.run(
        [sys.executable, file], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    printed = iter(done.stdout.splitlines())  # an iterator, so that the order is checked too
    for line in SHOWN_OUTPUT.findall(code):
        assert line in printed, done.stdout


@for_each(PAGES)
def test_no_code_block_escapes_these_tests(page):
    assert "```" not in prose(page), "a fence is indented or unclosed"
    for block in blocks(page):
        assert block.language in ("python", "sh", "json", "text", "")
        if block.language != "python":
            assert not re.search(r"^(>>>|import) ", block.code, re.MULTILINE)


@for_each(PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_links_every_page():
    assert set(TOPICS) <= {file for file, _ in links(README)}


@for_each(PAGES)
def test_source_files_exist(page):
    suffixes = {path.suffix for path in SOURCES}
    for span in set(code_spans(page)) - NOT_IN_THE_TREE:
        if re.fullmatch(r"\w[\w/*-]*\.\w+", span) and Path(span).suffix in suffixes:
            assert (ROOT / span).exists() or any(path.match(span) for path in SOURCES), span


@for_each(PAGES)
def test_make_targets_exist(page):
    targets = re.findall(r"^([\w./-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {words[0] for words in commands(page, "make")} <= set(targets)


@for_each(PAGES)
def test_subcommands_and_their_options_exist(page, capsys):
    for name, *arguments in commands(page, "arrayarm"):
        with pytest.raises(SystemExit) as stop:
            _cli.main([name, "--help"])
        assert stop.value.code == 0, name
        known = re.findall(r"--[\w-]+", capsys.readouterr().out)
        assert set(re.findall(r"--[\w-]+", " ".join(arguments))) <= set(known)


def test_the_manual_and_the_package_name_the_same_environment_variables():
    def variables(files):
        return set(re.findall(r"ARRAYARM_[A-Z]\w*", " ".join(f.read_text("utf-8") for f in files)))

    package = [path for path in SOURCES if path.is_relative_to(ROOT / "arrayarm")]
    assert variables(PAGES) == variables(package)
