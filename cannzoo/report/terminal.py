"""The paragraphs in which the terminal shows a result."""

import textwrap

from cannzoo.folder import Estimate
from cannzoo.report.answer import Answer, other_notes
from cannzoo.report.traces import Material
from cannzoo.result import FitResult
from cannzoo.text import table

_WIDTH = 110


def answer(result: Material) -> str:
    found = Answer.of(result)
    margin = max(map(len, found.facts)) + 2
    facts = [_wrapped(label.ljust(margin), text) for label, text in found.facts.items()]
    return "\n".join(
        [_wrapped("", found.model), _wrapped("", " ".join([found.headline, *found.doubts])), "", *facts]
    )


def formula(result: FitResult) -> str:
    """A discovered formula is also shown as LaTeX, since no book has it."""
    return f"{result.formula}\n\n{result.latex}" if result.sparsity else result.formula


def parameters(result: FitResult) -> str:
    rows = [_estimate(one) for one in result.parameters]
    return table(["Parameter", "Value", "95 % interval", ""], rows) if rows else ""


def notes(result: FitResult) -> str:
    return "\n".join(other_notes(result))


def verdict(result: FitResult) -> str:
    return result.checks.verdict


def _wrapped(label: str, text: str) -> str:
    """A number stays on the line of its percent sign."""
    tied = "\N{NO-BREAK SPACE}%"
    lines = textwrap.fill(
        text.replace(" %", tied), _WIDTH, initial_indent=label, subsequent_indent=" " * len(label)
    )
    return lines.replace(tied, " %")


def _estimate(one: Estimate) -> list[str]:
    interval = "" if one.interval is None else f"{one.interval[0]:.4g} to {one.interval[1]:.4g}"
    status = "" if one.status == "identified" else one.status
    return [one.name, f"{one.value:.6g} {one.unit}", interval, status]
