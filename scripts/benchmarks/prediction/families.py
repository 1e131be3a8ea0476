"""Families that are asked for by name."""

import numpy as np

import cannzoo
from benchmarks.common import r2, table
from benchmarks.materials.known_energies import Material
from benchmarks.prediction.cases import RUBBERS, fair_fit, measured_cases
from benchmarks.prediction.scoring import outcome, spread

# Energies of (I1 − 3, I2 − 3, λ), under the names of their terms in `sparse`.
KNOWN = {
    ("I1", "I2"): lambda x, y, s: 0.3 * x + 0.05 * y,
    ("I2", "exp I1"): lambda x, y, s: 2 * np.exp(0.1 * x) + 0.03 * y,
    ("sqrt I2", "log I1"): lambda x, y, s: -4 * np.log(1 - x / 20) + 0.2 * np.sqrt(y + 3),
    ("I1", "I2", "I1^3"): lambda x, y, s: 0.3 * x + 0.001 * x**3 + 0.04 * y,
    ("I1", "I1^2", "sqrt I2"): lambda x, y, s: 0.2 * x + 0.01 * x**2 + 0.2 * np.sqrt(y + 3),
}
TRIALS = 20


def from_one_curve() -> str:
    cases, rows = [case for case in measured_cases(*RUBBERS) if len(case.seen.curves) == 1], []
    for model in ("auto", "extended-tube", "sparse", "ogden", "mooney-rivlin", "polynomial", "cann"):
        row = [f"`{model}`"]
        for prior in ("auto", "none"):
            results = [fair_fit(case.seen, model, prior=prior) for case in cases]
            errors = [outcome(result, case.unseen).error for result, case in zip(results, cases, strict=True)]
            row += [*spread(errors)[1:], f"{np.mean([np.mean(r2(one)) for one in results]):.4f}"]
        rows.append(row)
    return table(
        ["", "Mean error", "Worst", "Fitted R²", "`--prior none`: mean error", "Worst", "Fitted R²"], rows
    )


def discovery() -> str:
    rows, largest = [], {"uniaxial": 4, "equibiaxial": 2.6, "planar": 3.5}
    for terms, energy in KNOWN.items():
        materials = [
            Material("", energy, 1.0, largest, np.random.default_rng(seed)) for seed in range(TRIALS)
        ]
        models = [cannzoo.fit(one.measure(noise=0.01, points=25), "sparse").model for one in materials]
        found = [tuple(term.name for term in model.psi.terms) for model in models]
        rows.append([", ".join(terms), f"{found.count(terms)} of {TRIALS}"])
    return table(["True terms", "Found exactly"], rows)


def heart() -> str:
    rows = []
    for family in ("cann", "polyconvex", "sparse", "holzapfel-ogden"):
        result = cannzoo.fit("heart", family, symmetry="orthotropic")
        scores = r2(result)
        rows.append(
            [f"`{family}`", f"{np.mean(scores):.3f}", f"{min(scores):.3f}", "yes" if result.stable else "no"]
        )
    return table(["", "Mean R²", "Least R²", "Stable"], rows)
