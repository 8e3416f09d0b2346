"""Every example in the manual and in a docstring runs, and prints what it shows."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.reference import ROOT

import leastwise as lw

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SOURCE = Path(lw.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]
PUBLIC = {name: getattr(lw, name) for name in [*lw.__all__, "Regressor"]}


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def examples(page):
    return re.findall(r"^```(console|pycon)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_page(page, command):
    """A command that is shown without its output must succeed."""
    names, failures = {"lw": lw}, []
    for language, text in examples(page):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
            test.globs = names
            doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(test, out=failures.append, clear_globs=False)
            continue
        for line, shown in re.findall(r"^\$ leastwise (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            status, printed, errors = command(*shlex.split(line, comments=True))
            assert status == (2 if shown.startswith("leastwise: ") else 0), errors
            assert doctest.OutputChecker().check_output(shown or "...", printed + errors, FLAGS), printed + errors
    assert not failures, "".join(failures)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstrings():
    results = [
        doctest.testmod(importlib.import_module(name), optionflags=FLAGS, extraglobs=PUBLIC, verbose=False)
        for name in MODULES
    ]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)


def test_every_public_name_has_an_example_and_is_in_the_reference():
    names, page = [*lw.__all__, "Regressor"], (ROOT / "docs/python.md").read_text("utf-8")
    names.remove("__version__")
    assert [name for name in names if ">>>" not in getattr(lw, name).__doc__ or f"`{name}" not in page] == []


@pytest.mark.parametrize("name", ["fit", "curve", "compare", "calibrate", "predict"])
def test_every_option_is_in_the_reference(name, command):
    options = set(re.findall(r"^│ (?:\* )? *(--[a-z-]+)", command(name, "--help")[1], re.MULTILINE))
    listed = set(re.findall(r"--[a-z-]+", (ROOT / "docs/commands.md").read_text("utf-8")))
    assert len(options) > 10 and options <= listed
