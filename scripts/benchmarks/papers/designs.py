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
from cannzoo.training.scores import scores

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


def published_cases() -> str:
    """The four cases of the paper's Table 1, with its Figures 6 and 8."""
    names = ("treloar", "synthetic-rubber", "brain-cortex", "skin-unstable")
    results = {name: _replayed(name) for name in names}
    largest = np.nanmax(InvariantPlane.of(results["synthetic-rubber"].model).error)
    plane = f"For `synthetic-rubber`, the largest error over the invariant plane is {largest:.1g} %."
    return f"{_winners(results)} {plane} {_left_out_paths(results['skin-unstable'])}"


def stable_skin() -> str:
    """Skin again, where the winner must be stable."""
    result = _replayed("skin-stable")
    return f"{_winners({'skin-stable': result})} {_left_out_paths(result)}"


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


def _left_out_paths(result: DesignResult) -> str:
    """A sentence on how well the winning design predicts each path, once it is trained without it."""
    data, r2 = result.fit.data, []
    for curve in data.curves:
        rest = data.with_curves(other for other in data.curves if other is not curve)
        refit, _ = Judge(rest, result.log.brief, Limits()).train(result.model.psi.graph, validate=False)
        r2 += [score.r2 for score in scores(refit.model, data.with_curves([curve])).values()]
    return (
        f"Trained anew without each loading path of `{data.name}`, the winner predicts that path with a mean "
        f"R² of {np.mean(r2):.2f}."
    )


def _least_stress_in_tension(result: DesignResult) -> float:
    """The least nominal stress in uniaxial tension along any axis, up to the largest measured stretch."""
    largest = max(max(curve.amount.max(), curve.stretch_2.max()) for curve in result.fit.data.curves)
    pull = Loads.along(cannzoo.Curve("tension", "uniaxial", np.linspace(1.01, largest, 50)))
    turns = [np.roll(np.eye(3), -axis, axis=0) for axis in range(3)]
    return min(result.model.predict_stress(pull.turned(turn)).min() for turn in turns)
