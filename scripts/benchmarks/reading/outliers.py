"""How often the fit names a point that is off by too little for cleaning to see."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.common import table
from benchmarks.materials.isotropic import FRESH
from benchmarks.prediction.cases import SHIPPED, fair_posterior, fresh_cases
from cannzoo.prior import Tuning


class Counts(NamedTuple):
    curves: int
    # The spoilt point was named, and no other.
    found: int
    # A point of the curve was named before it was spoilt.
    false_alarms: int


def counts(kind: str, tuning: Tuning = SHIPPED) -> Counts:
    """One point of each fresh material's tension curve is put 15 % off. Half of the time it is the last."""
    rng, found, accused = np.random.default_rng(2), [], []
    for case in fresh_cases(kind):
        (curve,) = case.seen.curves
        row, stress = rng.choice([len(curve) - 1, rng.integers(3, len(curve))]), curve.stress.copy()
        stress[row] *= rng.choice([0.85, 1.15])
        spoilt = case.seen.with_curves([replace(curve, stress=stress)])
        found.append(fair_posterior(spoilt, tuning).outliers == [row])
        accused.append(bool(fair_posterior(case.seen, tuning).outliers))
    return Counts(len(found), sum(found), sum(accused))


def one_bad_point() -> str:
    rows = [[f"Fresh {kind}s", *counts(kind)] for kind in FRESH]
    return table(["", "Curves", "The bad point is named", "A point of the sound curve is named"], rows)
