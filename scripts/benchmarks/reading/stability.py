"""The verdict of the stability test, beside the same test on far more states."""

import numpy as np

import cannzoo
from benchmarks.common import percent, table
from cannzoo.checks.stability import margins
from cannzoo.mechanics import strain

FITS = (
    ("treloar", "extended-tube", "isotropic"),
    ("treloar", "cann", "isotropic"),
    ("treloar", "polynomial", "isotropic"),
    ("brain-cortex", "polyconvex", "isotropic"),
    ("skin", "holzapfel", "transverse"),
    ("skin", "cann", "transverse"),
    ("heart", "holzapfel-ogden", "orthotropic"),
    ("heart", "polyconvex", "orthotropic"),
    ("foam-new-toe", "hyperfoam", "isotropic"),
    ("foam-new-toe", "foam-network", "isotropic"),
    ("subcutis", "ogden", "isotropic"),
    ("vhb4910", "yeoh", "isotropic"),
)
STATES = 10_000


def denser_test() -> str:
    rows, rng = [], np.random.default_rng(0)
    for data, family, symmetry in FITS:
        result = cannzoo.fit(data, model=family, symmetry=symmetry)
        # Mixtures of two of the range's own samples lie inside it, and fill its gaps.
        start, end = rng.choice(result.tested_range.strains(), (2, STATES))
        E = start + rng.beta(0.5, 1, (STATES, 1, 1)) * (end - start)
        stable = margins(result.model, strain.stretch_tensor(E)).stable
        verdict = "stable" if result.stable else "unstable"
        rows.append([f"`{data}`", f"`{family}`", verdict, percent(stable.mean(), 2)])
    return table(["Data", "Model", "Verdict", f"Stable, of {STATES:,} other states"], rows)
