"""Seeded populations, whose specimens differ in modulus and in stiffening."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.materials.isotropic import LATERAL
from cannzoo import Curve, Experiment

POINTS, NOISE = 20, 0.01


@dataclass(frozen=True)
class Material:
    """`slope` is ∂Ψ/∂I₁ over half the shear modulus, of I₁ − 3 and a stiffening of about 1.

    The logarithms of the modulus and of the stiffening scatter by as much as these fields say.
    """

    slope: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ends: dict[str, float]
    modulus: float
    stiffening: float

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.exp(rng.normal(0, [self.modulus, self.stiffening], (count, 2)))

    def stress(self, specimens: np.ndarray, mode: str, stretch: np.ndarray) -> np.ndarray:
        """The nominal stress [specimens, n]."""
        second = stretch ** LATERAL[mode]
        third = 1 / (stretch * second)
        slope = self.slope(stretch**2 + second**2 + third**2 - 3, specimens[:, 1:])
        return specimens[:, :1] * slope * (stretch - third**2 / stretch)

    def stretches(self, mode: str) -> np.ndarray:
        return np.linspace(1, self.ends[mode], POINTS + 1)[1:]


MATERIALS = {
    "Rubber": Material(
        lambda x, k: 1 - 0.01 * x + 0.002 * k * x**2,
        {"uniaxial": 5, "equibiaxial": 3, "planar": 4},
        modulus=0.1,
        stiffening=0.25,
    ),
    "Tissue": Material(
        lambda x, k: np.exp(6 * k * x), {"uniaxial": 1.4, "equibiaxial": 1.2}, modulus=0.3, stiffening=0.15
    ),
}


def measure(material: Material, specimens: np.ndarray, rng: np.random.Generator, ragged: bool) -> Experiment:
    """If `ragged`, half of the specimens lack a test, and a curve ends where its specimen breaks."""
    curves = []
    for number, specimen in enumerate(specimens):
        modes = list(material.ends)
        if ragged and rng.random() < 0.5:
            modes.pop(rng.integers(len(modes)))
        for mode in modes:
            stretch = material.stretches(mode)
            stress = material.stress(specimen[None], mode, stretch)[0] * rng.normal(1, NOISE, POINTS)
            strength = material.stress(np.ones((1, 2)), mode, stretch).max() * rng.lognormal(-0.2, 0.4)
            kept = np.logical_and.accumulate(stress < strength) if ragged else slice(None)
            curves.append(Curve(f"{number} {mode}", mode, stretch, stress, specimen=str(number)).select(kept))
    return Experiment(curves, "MPa")
