"""The families against independent truths.

classical   each law's loss on Treloar, beside a many-start SciPy fit of the same loss
discovery   how often `sparse` finds the terms of a known energy, under 1 % noise
heart       the 16 curves of heart muscle
hybrid      Treloar, fitted and with a mode left out, beside its backbone
units       the same data in Pa and in MPa
"""

from pathlib import Path

import numpy as np
from benchmarks.materials.known_energies import Material, power
from common import digits, r2, run_parts, show
from scipy.optimize import least_squares

import cannzoo
from cannzoo.training import cross_validate
from cannzoo.training.rows import Rows

_SERIES = (1 / 2, 1 / 20, 11 / 1050, 19 / 7000, 519 / 673750)
# Name: the largest start of each parameter, and Ψ(p, I1 − 3, I2 − 3, λ).
LAWS = {
    "neo-hookean": ([1], lambda p, x, y, s: p[0] / 2 * x),
    "mooney-rivlin": ([1, 1], lambda p, x, y, s: p[0] * x + p[1] * y),
    "yeoh": ([1] * 3, lambda p, x, y, s: p[0] * x + p[1] * x**2 + p[2] * x**3),
    "polynomial": (
        [1] * 5,
        lambda p, x, y, s: p[0] * x + p[1] * y + p[2] * x**2 + p[3] * x * y + p[4] * y**2,
    ),
    "gent": ([1, 0.017], lambda p, x, y, s: -p[0] / (2 * p[1]) * np.log(1 - p[1] * x)),
    "arruda-boyce": (
        [1, 0.1],
        lambda p, x, y, s: p[0] * sum(c * (x + 3) ** (i + 1) * p[1] ** i for i, c in enumerate(_SERIES)),
    ),
    "ogden": (
        [0.3, 3, 0.01, -3, 1e-3, 8],
        lambda p, x, y, s: sum(p[i] * power(s, p[i + 1]) for i in (0, 2, 4)),
    ),
    "extended-tube": (
        [1, 0.017, 1, 1],
        lambda p, x, y, s: (
            p[0] / 2 * ((1 - p[1]) * x / (1 - p[1] * x) + np.log(1 - p[1] * x)) + p[2] * power(s, -p[3])
        ),
    ),
    "demiray": ([1, 0.1], lambda p, x, y, s: p[0] / (2 * p[1]) * np.exp(p[1] * x)),
}
KNOWN = {
    ("I1", "I2"): lambda x, y, s: 0.3 * x + 0.05 * y,
    ("I2", "exp I1"): lambda x, y, s: 2 * np.exp(0.1 * x) + 0.03 * y,
    ("sqrt I2", "log I1"): lambda x, y, s: -4 * np.log(1 - x / 20) + 0.2 * np.sqrt(y + 3),
    ("I1", "I2", "I1^3"): lambda x, y, s: 0.3 * x + 0.001 * x**3 + 0.04 * y,
    ("I1", "I1^2", "sqrt I2"): lambda x, y, s: 0.2 * x + 0.01 * x**2 + 0.2 * np.sqrt(y + 3),
}


def classical(_: Path) -> None:
    rows, rng, table = Rows.of(cannzoo.load_data("treloar")), np.random.default_rng(0), []
    stretches = rows.loads.F[:, 0, 0], rows.loads.F[:, 1, 1]
    for name, (largest, energy) in LAWS.items():

        def residuals(p: np.ndarray, energy=energy) -> np.ndarray:
            stress = Material("", lambda *state: energy(p, *state), 1.0, {}, rng).stress(*stretches)
            return np.nan_to_num(rows.weight**0.5 * (stress - rows.stress)).clip(-1e6, 1e6)

        with np.errstate(all="ignore"):
            starts = rng.uniform(0.05, 1, (50, len(largest))) * largest
            best = min(
                np.mean(least_squares(residuals, p, x_scale="jac", max_nfev=300).fun ** 2) for p in starts
            )
        table.append(
            [name, f"{1 - np.mean(r2(cannzoo.fit('treloar', name, prior='none'))):.6f}", f"{best:.6f}"]
        )
    show("1 − mean R² on Treloar", ["Law", "cannzoo", "SciPy, 50 starts, unbounded"], table)


def discovery(_: Path) -> None:
    rows, reach = [], {"uniaxial": 4, "equibiaxial": 2.6, "planar": 3.5}
    for terms, energy in KNOWN.items():
        tests = (
            Material("", energy, 1.0, reach, np.random.default_rng(seed)).measure(0.01, 25)
            for seed in range(20)
        )
        found = [tuple(term.name for term in cannzoo.fit(data, "sparse").model.psi.terms) for data in tests]
        rows.append([", ".join(terms), f"{found.count(terms)} of 20"])
    show("Discovery under 1 % noise", ["True terms", "Found exactly"], rows)


def heart(_: Path) -> None:
    rows = []
    for family in ("cann", "polyconvex", "sparse", "holzapfel-ogden"):
        result = cannzoo.fit("heart", family, symmetry="orthotropic")
        rows.append(
            [family, f"{np.mean(r2(result)):.3f}", f"{min(r2(result)):.3f}", result.stable, result.formula]
        )
    show("Heart", ["Family", "Mean R²", "Worst R²", "Stable", "Formula"], rows)


def hybrid(_: Path) -> None:
    data, rows = cannzoo.load_data("treloar"), []
    for family in ("extended-tube", "hybrid"):
        left_out = cross_validate(family, data, "curve").r2.values()
        rows.append([family, digits(r2(cannzoo.fit(data, family))), digits(left_out)])
    show("Hybrid on Treloar", ["Family", "R², fitted", "R², left out"], rows)


def units(_: Path) -> None:
    data = cannzoo.load_data("treloar")
    rows = Rows.of(data)
    small, large = (
        cannzoo.fit(data.to(unit), "cann").model.predict_stress(rows.loads) for unit in ("Pa", "MPa")
    )
    print(f"\nPa and MPa differ by {np.abs(small / 1e6 - large).max() / rows.stress.max():.0e} of the peak.")


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (classical, discovery, heart, hybrid, units)}, __doc__)
