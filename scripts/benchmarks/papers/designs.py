"""Designs by a strong LLM, replayed from its model-written replies. ask_for_designs.py asks for new ones."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import cannzoo
from benchmarks.common import percent, table
from benchmarks.papers.gencann import PUBLISHED, mean_and_least
from benchmarks.papers.invariant_plane import InvariantPlane
from cannzoo.design import statistics
from cannzoo.design.job import DesignResult
from cannzoo.design.judge import Judge
from cannzoo.design.log import Merit
from cannzoo.design.sandbox import Limits
from cannzoo.mechanics import Loads
from cannzoo.training import scores

REPLIES = Path(__file__).with_name("design_replies")


class Case(NamedTuple):
    """A job of `cannzoo design`: `runs` of a first design and `rounds` refinements, under a `select` rule."""

    dataset: str
    symmetry: str | None
    allow_unstable: bool = False
    select: str = "fit"
    runs: int = 1
    rounds: int = 3


# The paper takes skin as transversely isotropic. Orthotropy, which biaxial tests cannot tell from that,
# leaves a stable energy more freedom.
CASES = {
    "treloar": Case("treloar", "isotropic"),
    "synthetic-rubber": Case("synthetic-rubber", "isotropic"),
    "brain-cortex": Case("brain-cortex", "isotropic"),
    "skin-unstable": Case("skin", "transverse", allow_unstable=True),
    "skin-stable": Case("skin", "orthotropic"),
    "adventitia": Case("adventitia", None, select="left-out", runs=2, rounds=1),
}


def isotropic() -> str:
    """The paper's rubbers and brain, and its Figure 6."""
    results = {name: _replayed(name) for name in ("treloar", "synthetic-rubber", "brain-cortex")}
    largest = np.nanmax(InvariantPlane.of(results["synthetic-rubber"].model).error)
    return (
        f"{_winners(results)} On `synthetic-rubber`, the winner's largest error over the invariant plane is "
        f"{largest:.1g} %."
    )


def skin() -> str:
    """The paper's skin, with and without the demand for stability, and its Figure 8."""
    results = {name: _replayed(name) for name in ("skin-unstable", "skin-stable")}
    unstable, stable = (np.mean(_left_out_paths(result)) for result in results.values())
    return (
        f"{_winners(results)} Trained anew without each loading path, the transverse winner predicts that "
        f"path with a mean R² of {unstable:.2f}, and the orthotropic one with {stable:.2f}."
    )


def new_tissue() -> str:
    """Every design for a tissue that the paper does not have, beside `fit`."""

    def cells(merit: Merit | None) -> list[object]:
        if merit is None:
            return ["", "", "", "failed"]
        return [percent(merit.validated_error, 1), f"{merit.mean_r2:.3f}", merit.weights, merit.physics]

    result = _replayed("adventitia")
    baseline = result.log.baseline
    rows = [[f"`fit`, which chooses `{baseline.family}`", *cells(baseline.merit)]]
    for attempt in result.log.attempts:
        label = f"Run {attempt.run}, {'refined' if attempt.round else 'first design'}"
        won = attempt.number == result.winner.number
        rows.append([f"{label}: the winner" if won else label, *cells(attempt.merit)])
    pulls = "positive" if _least_stress_in_tension(result) > 0 else "NEGATIVE"
    return (
        table(["Model", "Left-out error", "Mean R²", "Weights", "Checks"], rows)
        + f"\n\nThe winner's least stress in uniaxial tension, which was not measured, is {pulls}."
    )


def _replayed(name: str) -> DesignResult:
    case = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        return cannzoo.design(
            case.dataset,
            replay=REPLIES / f"{name}.json",
            select=case.select,
            out=Path(folder, name),
            progress=lambda message: None,
        )


def _winners(results: dict[str, DesignResult]) -> str:
    """A table of the jobs' winners, and a sentence on the scripts that failed."""
    rows = []
    for name, result in results.items():
        case, merit, log = CASES[name], result.winner.merit, result.log
        rows.append(
            [
                f"`{case.dataset}`, {case.symmetry}",
                mean_and_least(list(merit.r2.values())),
                mean_and_least(PUBLISHED[case.dataset].gencann, 2),
                merit.weights,
                merit.physics,
                *(statistics.validated(one, log.brief) for one in (merit, log.baseline.merit)),
            ]
        )
    header = [
        "Data",
        "Mean R², least R²",
        "In the paper",
        "Weights",
        "Checks",
        "Left-out error",
        "That of `fit`",
    ]
    scripts = sum(len(result.log.attempts) for result in results.values())
    failed = sum(statistics.failed(result.log) for result in results.values())
    return f"{table(header, rows)}\n\nOf the {scripts} scripts, {failed or 'none'} failed."


def _left_out_paths(result: DesignResult) -> list[float]:
    """The R² of both stresses of each path, as the winning design predicts them after training without it."""
    data, r2 = result.fit.data, []
    for curve in data.curves:
        rest = data.with_curves(other for other in data.curves if other is not curve)
        refit, _ = Judge(rest, result.log.brief, Limits()).train(result.model.psi.graph, validate=False)
        r2 += [score.r2 for score in scores(refit.model, data.with_curves([curve])).values()]
    return r2


def _least_stress_in_tension(result: DesignResult) -> float:
    """The least nominal stress in uniaxial tension along any axis, up to the largest measured stretch."""
    largest = max(max(curve.amount.max(), curve.stretch_2.max()) for curve in result.fit.data.curves)
    pull = Loads.along(cannzoo.Curve("tension", "uniaxial", np.linspace(1.01, largest, 50)))
    turns = [np.roll(np.eye(3), -axis, axis=0) for axis in range(3)]
    return min(result.model.predict_stress(pull.turned(turn)).min() for turn in turns)
