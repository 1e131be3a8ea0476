"""The GenCANN paper's Figure 6: a model's error on synthetic rubber, between and beyond its three curves."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from cannzoo.data import Curve, synthetic_stress
from cannzoo.models import Hyperelastic


class InvariantPlane(NamedTuple):
    """The `error` in % of the largest principal stress on a grid of I1 and I2, NaN where no state lies."""

    I1: np.ndarray
    I2: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, model: Hyperelastic) -> "InvariantPlane":
        I1, I2 = np.meshgrid(np.arange(3, 55.1, 0.5), np.arange(3, 300.1, 0.5))
        # The squared stretches are the roots of x³ − I1 x² + I2 x − 1, which must all be real.
        real = 18 * I1 * I2 - 4 * I1**3 + I1**2 * I2**2 - 4 * I2**3 - 27 > 0
        companion = np.tile(np.eye(3, k=-1), (real.sum(), 1, 1))
        companion[:, 0] = np.column_stack([I1[real], -I2[real], np.ones(real.sum())])
        _, second, first = np.sqrt(np.sort(np.linalg.eigvals(companion).real)).T
        predicted = model.curve_stress(Curve("plane", "biaxial", first, stretch_2=second))
        error = np.full(I1.shape, np.nan)
        error[real] = 100 * np.abs(predicted / synthetic_stress(first, second) - 1)
        # A model that gives no number would otherwise pass for a place without a state.
        assert np.isfinite(error[real]).all()
        return cls(I1, I2, error)

    def within_curves(self) -> np.ndarray:
        """The errors up to the largest invariants that the three curves reach."""
        return self.error[(self.I1 <= 49.29) & (self.I2 <= 256.125)]

    def draw(self, path: Path) -> None:
        figure = Figure(layout="constrained")
        axes = figure.add_subplot(xlabel="I1", ylabel="I2")
        figure.colorbar(axes.pcolormesh(self.I1, self.I2, self.error, vmin=0), label="Error of P1 [%]")
        figure.savefig(path, dpi=130)
