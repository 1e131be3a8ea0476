"""The manual's examples run, page by page, and give the numbers shown; its links lead somewhere.

Numbers are pinned by a comment that starts with them, on a Python expression (`law.strain_limit  # 2.115`),
and by a `text` block after a shell block, which is an excerpt of what its commands print.
"""

import ast
import re
import shlex
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
import tensorflow  # noqa: F401 (once it is imported, the commands leave this process's streams alone)
from typer.testing import CliRunner

from cannzoo.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITHOUT_EXAMPLES = ("benchmarks", "limits", "glossary", "options", "gallery")
# The data pages have tests of their own, and the design page's examples wait for an LLM.
RUN = [
    page for page in PAGES if page.stem not in ("data", "lab-files", "cleaning", "design", *WITHOUT_EXAMPLES)
]
BLOCK = re.compile(r"(?:`([\w.-]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
PIN = re.compile(rf"\s*# ({NUMBER}(?:, {NUMBER})*)(?: \D.*)?")


def rounds_to(value, shown):
    """Whether a number is the text `shown`, to the digits that it has."""
    return abs(float(value) - float(shown)) <= 0.5001 * 10.0 ** Decimal(shown).as_tuple().exponent


def run_python(code, names):
    """Run a block, and compare each expression with the numbers of its comment, if that starts with any."""
    for statement in ast.parse(code).body:
        rest = code.splitlines()[statement.end_lineno - 1].encode()[statement.end_col_offset :].decode()
        if isinstance(statement, ast.Expr) and (pin := PIN.fullmatch(rest)):
            source = ast.unparse(statement)
            found, shown = np.ravel(eval(source, names)), pin[1].split(", ")
            assert len(found) == len(shown) and all(map(rounds_to, found, shown)), (source, found, shown)
        else:
            exec(compile(ast.Module([statement], []), "example", "exec"), names)


def run_commands(code):
    """What the `cannzoo` commands of a shell block print."""
    output = ""
    for line in re.findall(r"^cannzoo (.*)", code.replace("\\\n", ""), re.MULTILINE):
        run = CliRunner().invoke(app, shlex.split(line, comments=True), catch_exceptions=False)
        assert run.exit_code == 0, (line, run.output)
        output += run.output
    return output


def same_line(printed, shown):
    """Whether the words are equal, and the numbers too, to the digits shown."""
    if re.sub(NUMBER, "0", printed).split() != re.sub(NUMBER, "0", shown).split():
        return False
    return all(map(rounds_to, re.findall(NUMBER, printed), re.findall(NUMBER, shown)))


def compare_output(output, excerpt):
    """Every line of the excerpt must have been printed, in that order. `...` stands for lines left out."""
    printed = iter(output.splitlines())
    for shown in excerpt.splitlines():
        if shown.strip() not in ("", "..."):
            assert any(same_line(line, shown) for line in printed), (shown, output)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=pytest.mark.slow) if page.stem in ("layers", "history") else page
        for page in RUN
    ],
    ids=lambda page: page.stem,
)
def test_examples(page, tmp_path, monkeypatch, dataset):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    if "fit skin" in text:
        dataset("skin")
    blocks, output = BLOCK.findall(text), ""
    assert blocks
    for file, language, code in blocks:
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            run_python(code, names)
        elif language == "text" and output:
            compare_output(output, code)
        output = run_commands(code) if language == "sh" and not file else ""


@pytest.mark.parametrize("wrong", ["2 / 3  # 0.666", "2 / 3  # 0.67, 1", "1.0, 2e-5  # 1, 3e-5 in MPa"])
def test_a_wrong_number_in_a_comment_fails(wrong):
    run_python("2 / 3, 2.4e-5  # 0.667, 2e-5 in MPa", {})
    with pytest.raises(AssertionError):
        run_python(wrong, {})


@pytest.mark.parametrize("wrong", ["mu 0.30 MPa", "mu 0.29 kPa", "Jm 88\nmu 0.29 MPa"])
def test_wrong_output_fails(wrong):
    output = "mu  0.2922 MPa\nstable\nJm  88.06\n"
    compare_output(output, "mu 0.29 MPa\n...\nJm 88.1")
    with pytest.raises(AssertionError):
        compare_output(output, wrong)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_table_of_options_is_that_of_the_commands(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from manual.options import PAGE, page

    assert PAGE.read_text(encoding="utf-8") == page(), "Run python scripts/build_docs.py"


def test_each_part_that_the_benchmarks_page_names_exists(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from benchmark import parts_of_page

    parts = parts_of_page()
    assert parts
    for part in parts:
        module, _, function = part.rpartition(".")
        source = (ROOT / "scripts/benchmarks" / module.replace(".", "/")).with_suffix(".py")
        assert f"\ndef {function}() -> str:" in source.read_text(encoding="utf-8"), part
