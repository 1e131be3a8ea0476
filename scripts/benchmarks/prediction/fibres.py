"""The default on materials with fibres."""

from collections import Counter
from functools import cache

import numpy as np
from build_prior import Case
from matplotlib.figure import Figure

import cannzoo
from benchmarks.common import digits, percent, picture, r2, table
from benchmarks.materials.tissues import biaxial_paths, measured, rubber_with_a_curve_off, strips, tissue
from benchmarks.prediction.cases import SHIPPED
from benchmarks.prediction.scoring import SUMMARY, Outcome, outcome, share_held, summary
from cannzoo import Curve, Experiment, FitResult
from cannzoo.prior import Measurements, Tuning
from cannzoo.prior.tissue import Frame, TissuePosterior, fit_tissue
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.symmetry import find_symmetry, symmetry_notes

TISSUES = ("skin", "heart", "adventitia")
# The seeds of the synthetic tissues on which the constants were chosen, and of those that judge them.
TUNED_ON, JUDGED_ON = range(9), range(100, 109)
FROM_BIAXIAL, FROM_STRIPS = (
    "Strips at 0°, 45° and 90° from five biaxial paths",
    "A strip at 45° from those two",
)


def fitted() -> str:
    rows = []
    for name in TISSUES:
        result = cannzoo.fit(name)
        scores = r2(result)
        toes = [score.bands["0–5 %"] for score in result.scores.values() if "0–5 %" in score.bands]
        rows.append(
            [
                f"`{name}`",
                f"`{result.family}`, {result.model.symmetry}",
                f"{np.mean(scores):.3f}",
                f"{min(scores):.3f}",
                f"{percent(np.median(toes))}, {percent(max(toes))}" if toes else "",
                "all pass" if result.checks.passed else result.checks.verdict,
            ]
        )
    return table(
        ["", "Chosen", "Mean R²", "Least R²", "Error below 5 % strain: median, worst", "Checks"], rows
    )


def each_left_out(data: Experiment) -> list[Case]:
    return [
        Case(
            curve.name,
            data.with_curves(one for one in data.curves if one is not curve),
            [data.with_curves([curve])],
        )
        for curve in data.curves
    ]


def skin() -> str:
    """The study of Figure 8 of the GenCANN paper."""
    data = cannzoo.load_data("skin")
    rows, scores, outcomes, results = [], [], [], []
    for case in each_left_out(data):
        results.append(result := cannzoo.fit(case.seen))
        scores.append(list(cannzoo.predict(result, case.unseen[0]).r2.values()))
        outcomes.append(outcome(result, case.unseen))
        rows.append([case.name, digits(scores[-1], 2), share_held(outcomes[-1:])])
    rows.append(["**All**", f"{np.mean(scores):.2f}", share_held(outcomes)])
    draw_left_out(list(zip(data.curves, results, strict=True))).savefig(picture("skin-left-out.png"), dpi=110)
    return table(["Path left out", "R² of axes 1 and 2", "In the 90 % band"], rows)


def draw_left_out(predictions: list[tuple[Curve, FitResult]]) -> Figure:
    figure = Figure(figsize=(15, 3.2), layout="constrained")
    for (curve, result), axes in zip(predictions, figure.subplots(1, len(predictions)), strict=True):
        stretch = np.maximum(curve.amount, curve.stretch_2)
        for series, colour in zip(curve.series, ("C0", "C1"), strict=True):
            axes.plot(stretch, series.stress, ".", color=colour, markersize=3, label=f"axis {series.axis}")
            axes.plot(stretch, result.model.curve_stress(curve, series.axis), color=colour)
            axes.fill_between(
                stretch, *result.bands(curve, series.axis), color=colour, alpha=0.15, linewidth=0
            )
        axes.set(title=f"left out: {curve.name}", xlabel="larger stretch", ylabel="Cauchy stress [MPa]")
        axes.legend()
    return figure


@cache
def synthetic_cases(seeds: range) -> dict[str, list[Case]]:
    """For each question, a case from each tissue."""
    cases: dict[str, list[Case]] = {}
    for seed in seeds:
        (model, strain), rng = tissue(seed), np.random.default_rng(seed)
        paths, along_and_across, left = biaxial_paths(strain), strips(strain, 0, 90), seed % 5
        questions = {
            "A fifth biaxial path from four": (paths[:left] + paths[left + 1 :], [paths[left]]),
            FROM_BIAXIAL: (paths, strips(strain, 0, 45, 90)),
            "Equibiaxial tension from strips at 0° and 90°": (
                along_and_across,
                biaxial_paths(strain / 2)[:1],
            ),
            FROM_STRIPS: (along_and_across, strips(strain, 45)),
        }
        for question, tests in questions.items():
            seen, unseen = (measured(model, one, rng, noise=0.02, scatter=0.03) for one in tests)
            cases.setdefault(question, []).append(Case(f"tissue {seed}", seen, [unseen]))
    return cases


def orthotropic_posterior(data: Experiment, tuning: Tuning = SHIPPED) -> TissuePosterior:
    """`ckan` alone, with no search for the symmetry."""
    return fit_tissue(Measurements.of(data), Frame("orthotropic"), tuning).posterior


def outcomes_of(cases: list[Case], tuning: Tuning = SHIPPED) -> list[Outcome]:
    return [outcome(orthotropic_posterior(case.seen, tuning), case.unseen) for case in cases]


def synthetic() -> str:
    rows = [
        [question, *summary(outcomes_of(cases))] for question, cases in synthetic_cases(JUDGED_ON).items()
    ]
    return table(["Predicted", *SUMMARY], rows)


def whole_and_thinned(*names: str) -> list[Experiment]:
    """Each dataset, and every 2nd, 5th and 15th of its rows as far as about six are left in a curve."""
    return [
        data.with_curves(one.select(slice(None, None, -min(step, 1 + len(one) // 6))) for one in data.curves)
        if step > 1
        else data
        for data in map(cannzoo.load_data, names)
        for step in (1, 2, 5, 15)
    ]


def symmetry() -> str:
    rubbers, tissues = [rubber_with_a_curve_off(seed) for seed in range(50)], synthetic_cases(JUDGED_ON)
    groups = {
        "Synthetic rubbers with biaxial curves, and another curve 20 % off": [data for data, _ in rubbers],
        "`kawabata`, `james` and `katashima`, whole and thinned": whole_and_thinned(
            "kawabata", "james", "katashima"
        ),
        "`skin`, `heart` and `adventitia`, whole and thinned": whole_and_thinned(*TISSUES),
        "Synthetic tissues, from five biaxial paths": [case.seen for case in tissues[FROM_BIAXIAL]],
        "Synthetic tissues, from two strips": [case.seen for case in tissues[FROM_STRIPS]],
    }
    kinds, rows = cannzoo.layers.SYMMETRIES, []
    for label, group in groups.items():
        found = Counter(find_symmetry(Rows.of(data), None, Job())[0] for data in group)
        rows.append([label, *(found[kind] for kind in kinds)])
    notes = [(" ".join(symmetry_notes(Rows.of(data), "isotropic", Job())), off) for data, off in rubbers]
    right, named = sum(repr(off) in note for note, off in notes), sum(bool(note) for note, _ in notes)
    return (
        f"{table(['', *map(str.capitalize, kinds)], rows)}\n\n"
        f"A note names the curve that is off in {right} of the {len(rubbers)} synthetic rubbers, "
        f"and another curve in {named - right}."
    )
