"""Seeded materials of known energy, written in NumPy apart from the package, and noisy tests of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.materials.isotropic import LATERAL, Energy, gent, nominal_stress, power
from cannzoo import Curve, Experiment


def _laws(u: Callable[[float, float], float], reach: float) -> dict[str, Energy]:
    """Energies of (I1 − 3, I2 − 3, λ) with unit-sized moduli. Several are no family of the package."""
    a, b, c = u(0.05, 0.4), u(1.3, 3) * reach, u(0.3, 1.5) / reach
    alpha, beta = u(2.5, 5), u(0.2, 1)

    return {
        "mooney-rivlin": lambda x, y, _: x / 2 + a / 4 * y,
        "yeoh": lambda x, y, _: x / 2 - a * x**2 / (2 * reach) + c * x**3 / (3 * reach),
        "gent": lambda x, y, _: gent(x, b),
        "demiray": lambda x, y, _: np.expm1(c * x) / (2 * c),
        "ogden": lambda x, y, s: power(s, 1 + beta) + a / 4 * power(s, alpha) + a / 10 * power(s, -2),
        "extended-tube": lambda x, y, s: (
            ((1 - 0.5 / b) * x / (1 - x / (2 * b)) + np.log(1 - x / (2 * b))) / 2 + 2 * a * power(s, -beta)
        ),
        "carroll": lambda x, y, _: x / 2 + c * (x + 3) ** 4 / (8 * (reach + 3) ** 2) + a * np.sqrt(y + 3),
        "gent-gent": lambda x, y, _: gent(x, b) + 2 * a * np.log(1 + y / 3),
        "lopez-pamies": lambda x, y, _: (x + 3) ** (0.6 + a) + ((x + 3) / (reach + 3)) ** alpha * reach / 8,
        "exponential-mooney": lambda x, y, _: np.expm1(c * x) / (2 * c) + a / 4 * y,
    }


@dataclass
class Material:
    law: str
    energy: Energy
    modulus: float
    largest: dict[str, float]
    rng: np.random.Generator

    def stress(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.modulus * nominal_stress(self.energy, first, second)

    def measure(self, noise: float = 0.02, points: int = 15) -> Experiment:
        """The three usual tests, each stress off by `noise` of itself."""
        curves = []
        for mode in ("uniaxial", "equibiaxial", "planar"):
            stretch = np.linspace(1, self.largest[mode], points + 1)[1:]
            stress = self.stress(stretch, stretch ** LATERAL[mode]) * self.rng.normal(1, noise, points)
            curves.append(Curve(mode, mode, stretch, stress))
        return Experiment(tuple(curves), "MPa", self.law)

    def unseen(self, count: int = 200) -> tuple[Curve, np.ndarray]:
        """Biaxial states between the tested paths, and their true stress."""
        exponent = self.rng.uniform(-0.5, 1, count)
        ends = np.interp(
            exponent, [-0.5, 0, 1], [self.largest[m] for m in ("uniaxial", "planar", "equibiaxial")]
        )
        first = 1 + self.rng.uniform(0.1, 1, count) * (ends - 1)
        return Curve("unseen", "biaxial", first, stretch_2=first**exponent), self.stress(
            first, first**exponent
        )


def material(seed: int) -> Material:
    rng = np.random.default_rng(seed)
    stretch = rng.uniform(1.5, 5)
    largest = {"uniaxial": stretch, "planar": 1 + 0.8 * (stretch - 1), "equibiaxial": 1 + 0.5 * (stretch - 1)}
    laws = _laws(rng.uniform, stretch**2 + 2 / stretch - 3)
    name = list(laws)[seed % len(laws)]
    return Material(name, laws[name], 10 ** rng.uniform(-2, 1), largest, rng)
