"""Quick SciPy fits of the classical laws, against which the default is judged.

Each law is a sum of terms whose moduli are solved for, inside a search over its other parameters. Every
series counts alike, as in the mean of R².
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, nnls

from benchmarks.materials.isotropic import gent, power
from cannzoo.data import Experiment
from cannzoo.mechanics import Loads
from cannzoo.prior.readings import Readings

_ARRUDA_BOYCE = (1 / 2, 1 / 20, 11 / 1050, 19 / 7000, 519 / 673750)


class Law(NamedTuple):
    """`terms(x, y, s, p)` are energies of I1 − 3, I2 − 3, the stretches and parameters within `bounds`.

    `bounds` is given the largest I1 − 3 of the data.
    """

    terms: Callable[..., list[np.ndarray]]
    bounds: Callable[[float], list[tuple[float, float]]] = lambda reach: []
    signed: bool = False


def _ogden(count: int) -> Law:
    return Law(
        lambda x, y, s, p: [power(s, alpha or 1e-3) for alpha in p],
        lambda r: [(-3 - 6 / r**0.5, 4 + 6 / r**0.5)] * count,
    )


LAWS = {
    "Neo-Hooke": Law(lambda x, y, s, p: [x]),
    "Mooney–Rivlin": Law(lambda x, y, s, p: [x, y], signed=True),
    "Mooney–Rivlin, moduli ≥ 0": Law(lambda x, y, s, p: [x, y]),
    "Yeoh": Law(lambda x, y, s, p: [x, x**2, x**3], signed=True),
    "Polynomial": Law(lambda x, y, s, p: [x, y, x**2, x * y, y**2], signed=True),
    "Gent": Law(lambda x, y, s, p: [gent(x, 1 / p[0])], lambda r: [(1e-6, 0.95 / r)]),
    "Arruda–Boyce": Law(
        lambda x, y, s, p: [sum(c * (x + 3) ** (i + 1) * p[0] ** i for i, c in enumerate(_ARRUDA_BOYCE))],
        lambda r: [(0, 1)],
    ),
    "Demiray": Law(lambda x, y, s, p: [np.expm1(p[0] * x) / p[0]], lambda r: [(1e-6, 10 / r)]),
    "Extended tube": Law(
        lambda x, y, s, p: [(1 - p[0]) * x / (1 - p[0] * x) + np.log(1 - p[0] * x), power(s, -p[1])],
        lambda r: [(1e-8, min(0.49, 0.95 / r)), (0.01, 1)],
    ),
    "Ogden, one term": _ogden(1),
    "Ogden, two terms": _ogden(2),
    "Ogden, three terms": _ogden(3),
}


def _columns(law: Law, readings: Readings, parameters: np.ndarray) -> np.ndarray:
    s = np.exp(readings.strains + 1e-30j * readings.direction).T
    terms = law.terms((s**2).sum(0) - 3, (s**-2).sum(0) - 3, s, parameters)
    # Past its locking strain, a law's logarithm has an imaginary part of its own.
    return np.array(terms).imag.T / 1e-30


def classical_fit(name: str, data: Experiment) -> Callable[[np.ndarray], np.ndarray]:
    """The stresses [n] that the fitted law gives under loads [n, 3, 3, 3]."""
    law, loads = LAWS[name], Loads.measured(data).packed()
    stress = np.concatenate([one.stress for one in data.series])
    readings = Readings.of(loads)
    sizes = np.concatenate(
        [np.full(len(s.stress), s.stress.std() * len(s.stress) ** 0.5) for s in data.series]
    )

    def solve(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix, target = _columns(law, readings, parameters) / sizes[:, None], stress / sizes
        moduli = np.linalg.lstsq(matrix, target)[0] if law.signed else nnls(matrix, target)[0]
        return moduli, matrix @ moduli - target

    parameters = np.zeros(0)
    if bounds := law.bounds(readings.I1.max() - 3):
        low, high = np.transpose(bounds)
        starts = np.random.default_rng(0).uniform(low, high, (20, len(low)))
        start = min(starts, key=lambda start: np.linalg.norm(solve(start)[1]))
        parameters = least_squares(
            lambda p: solve(p)[1], start, bounds=(low, high), x_scale=high - low, max_nfev=30
        ).x
    moduli = solve(parameters)[0]
    return lambda loads: _columns(law, Readings.of(loads), parameters) @ moduli
