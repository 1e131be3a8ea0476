"""Compression curves of foams, with a flat plateau and a densification that no measured one here has."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cannzoo import Curve, Experiment


class Foam(NamedTuple):
    """The nominal stress as a function of the stretch, and the least stretch of its test."""

    stress: Callable[[np.ndarray], np.ndarray]
    end: float

    def measure(self, rng: np.random.Generator) -> Experiment:
        """With 1 % of noise, and no lateral stretch."""
        stretch = np.linspace(1, self.end, 60)
        stress = self.stress(stretch) * rng.normal(1, 0.01, len(stretch))
        return Experiment((Curve("compression", "uniaxial", stretch, stress),), "kPa")


def open_cell(stretch: np.ndarray) -> np.ndarray:
    """Elastic to 5 %, then a plateau, and densification from about 55 %."""
    strain = 1 - stretch
    return -(np.tanh(strain / 0.05) * (1 + 0.5 * strain) + 8 * (strain / 0.8) ** 8)


def steep_open_cell(stretch: np.ndarray) -> np.ndarray:
    strain = 1 - stretch
    return -np.tanh(strain / 0.04) * (1 + (0.7 * strain / stretch) ** 2.5)


def closed_cell(stretch: np.ndarray) -> np.ndarray:
    """The walls buckle at 3 %, and the gas in the cells takes ever more of the load."""
    strain = 1 - stretch
    return -np.tanh(strain / 0.03) - 2 * strain / (stretch - 0.05)


def blatz_ko(stretch: np.ndarray) -> np.ndarray:
    return stretch**-0.5 - stretch**-3


FOAMS = {
    "Open cell, to 80 %": Foam(open_cell, 0.2),
    "Open cell, to 50 %": Foam(open_cell, 0.5),
    "Open cell, steep, to 85 %": Foam(steep_open_cell, 0.15),
    "Blatz–Ko, to 60 %": Foam(blatz_ko, 0.4),
    "Closed cell, to 70 %": Foam(closed_cell, 0.3),
}
