"""The first loading of a uniaxial curve, and its secant shear modulus G = P / (λ − λ⁻²)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cannzoo.data import history
from cannzoo.data.curve import Curve
from cannzoo.data.noise import noise_of, residuals
from cannzoo.data.rows import Array

COMPRESSION, TENSION = -1, 1
# G is a mean over at most this much strain to each side.
HALF_WIDTH = 0.02
# The noise at one strain is that of so many rows about it.
_NEAR = 20


@dataclass(frozen=True, eq=False)
class FirstLoading:
    """The sizes of the `strain`, in rising order, and of the nominal `stress`, on one `side` of rest."""

    strain: Array
    stress: Array
    side: int

    @classmethod
    def of(cls, curve: Curve, side: int) -> Self:
        """Up to the curve's first hold, and without what it unloads and reloads."""
        nominal = curve.series[0].stress / (curve.amount if curve.measure == "cauchy" else 1)
        strain, stress = side * curve.strain, side * nominal
        if curve.unloads or curve.holds:
            legs = history.segments(curve.strain, curve.time)
            end = next((leg.first + 1 for leg in legs if leg.held and strain[leg.first] > 0.02), len(strain))
            new = strain[:end] >= np.maximum.accumulate(strain[:end])
            strain, stress = strain[:end][new], stress[:end][new]
        strain, rows = np.unique(strain, return_index=True)
        return cls(strain[strain >= 0], stress[rows][strain >= 0], side)

    @property
    def reach(self) -> float:
        return float(self.strain.max(initial=0))

    def spans(self, start: float, end: float) -> bool:
        """Whether there are rows enough to compare G at these two strains."""
        return len(self.strain) > 4 and self.reach >= end and self.strain[self.strain > 0][0] <= 1.25 * start

    def stress_at(self, strain: float) -> float:
        return float(np.interp(strain, self.strain, self.stress))

    def modulus(self, strain: float, errors: float = 0.0) -> float:
        """G about this strain, plus so many standard errors."""
        at = strain + min(HALF_WIDTH, strain / 4) * np.linspace(-1, 1, 21)
        neo_hookean = np.abs((stretch := 1 + self.side * self.strain) - stretch**-2)
        moved = neo_hookean > 0
        mean = np.interp(at, self.strain[moved], self.stress[moved] / neo_hookean[moved]).mean()
        rows = np.clip(np.count_nonzero((self.strain >= at[0]) & (self.strain <= at[-1])), 1, len(at))
        error = self._noise_about(strain) / rows**0.5 / np.interp(strain, self.strain, neo_hookean)
        return float(mean + errors * error)

    def kept(self, start: float, end: float) -> float:
        """The largest share of G at `start` that noise allows at `end`. Infinite in a toe."""
        before = self.modulus(start, -2)
        return self.modulus(end, 2) / before if before > 0 else np.inf

    def drops(self, share: float, start: float, end: float) -> bool:
        """Whether between these strains the load falls by more than this share, as at a crack."""
        stress = self.stress[(self.strain > start) & (self.strain <= end)]
        noise = noise_of(residuals(self.strain, self.stress)).size if len(self.strain) > _NEAR else 0.0
        return bool((stress < (1 - share) * np.maximum.accumulate(stress) - 6 * noise).any())

    def _noise_about(self, strain: float) -> float:
        if len(self.strain) <= _NEAR:
            # Among few rows, a sharp knee passes for noise, and only repeated falls of the stress show that.
            return max(-float(np.sort(np.diff(self.stress))[1]), 0.0)
        near = np.sort(np.argsort(np.abs(self.strain - strain))[:_NEAR])
        return noise_of(residuals(self.strain[near], self.stress[near])).size
