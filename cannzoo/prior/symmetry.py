"""Whether curves differ by their direction, or only disagree.

Two specimens differ in stiffness, and two kinds of test disagree, in an isotropic material too. So directions
are compared only within one kind of test, and every curve may have a stiffness of its own.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from cannzoo.layers.ckan_basis import Basis
from cannzoo.prior.likelihood import Squares
from cannzoo.prior.readings import Design, Measurements, Readings
from cannzoo.prior.tissue.dictionary import Dictionary
from cannzoo.prior.tissue.material import Frame, States
from cannzoo.prior.tissue.sample import Sample
from cannzoo.prior.tuning import Tuning

_ROWS = 200
# Below this share of a series' largest stress, errors are absolute.
_FLOOR = 0.3
# The scatter of a stiffness that is left to the data.
_FREE = 10.0
# Among more curves than this, none is singled out.
_MOST_CURVES = 12


class Evidence(NamedTuple):
    """The fall of χ² that a preferred direction gains, less twice its unknowns, and the relative errors."""

    gain: float
    isotropic_error: float
    directional_error: float

    def shows_fibres(self, tuning: Tuning) -> bool:
        """Whether the difference between directions is beyond chance, and also large enough to matter."""
        large = self.isotropic_error > np.hypot(self.directional_error, tuning.direction_error)
        return bool(large and self.gain > tuning.evidence)


class Disagreement(NamedTuple):
    """A `series` of the curve that has `factor` times the stress which the other curves imply.

    `alternatives` has a series of each other curve that would explain the misfit about as well.
    """

    series: int
    factor: float
    alternatives: list[int]


class _Fit(NamedTuple):
    """`squares` has the price of the curves' `factors` in it, and `error` is the rows' root mean square."""

    squares: float
    error: float
    unknowns: float
    factors: np.ndarray


class _Curves:
    """Some rows, fitted with a factor on each curve. `curves` [n] numbers the curve of each measurement."""

    def __init__(self, measurements: Measurements, curves: np.ndarray, tuning: Tuning) -> None:
        rows, kept = measurements.informative()
        self.sample = Sample.of(measurements, tuning).thinned(_ROWS)
        labels = np.zeros(len(rows), int) if kept.series is None else kept.series
        self.labels, first = np.unique(labels, return_index=True)
        self.curve_of_series = np.unique(curves[rows][first], return_inverse=True)[1]
        self.count = self.curve_of_series.max() + 1
        self.size = np.hypot(self.sample.stress, _FLOOR * self.sample.largest)

    def fit(self, matrix: np.ndarray, error: float, scatter: np.ndarray) -> _Fit:
        """For rows of this relative error, and stiffnesses of this scatter [curves] about their mean."""
        sample, root = self.sample, np.sqrt(self.sample.share) / (error * self.size)
        own = (root * sample.stress)[:, None] * np.eye(self.count)[self.curve_of_series[sample.series]]
        # Without the last row, the factors could shrink all the stresses, and their errors with them.
        shifts = np.vstack([own, np.diag(1 / scatter), 1e3 / scatter**2 * scatter.min()])
        rows = np.pad(root[:, None] * np.column_stack([matrix, sample.stress]), ((0, self.count + 1), (0, 0)))
        explained = np.linalg.lstsq(shifts, rows)[0]
        rows -= shifts @ explained
        squares = Squares(rows[:, :-1], rows[:, -1])
        weights = squares.non_negative()
        residual = squares.matrix @ weights - squares.target
        left = error * np.sqrt(np.sum(residual[: len(sample)] ** 2) / sample.share.sum())
        factors = 1 / np.maximum(1 - explained @ np.r_[-weights, 1], 1e-3)
        return _Fit(float(residual @ residual), float(left), squares.unknowns(weights), factors)


def direction_evidence(
    measurements: Measurements, curves: np.ndarray, specimen_scale: float, tuning: Tuning
) -> Evidence:
    """How much better these tests, all of one kind, are explained with fibres than without.

    The isotropic rival has the same fibre terms, averaged over the directions. So it can take every shape
    that they can, and only a difference between directions tells the two apart.
    """
    data = _Curves(measurements, curves, tuning)
    sample, loads = data.sample, data.sample.loads[:, :2]
    isotropic, scatter = _averaged(Readings.of(loads)), np.full(data.count, specimen_scale)
    oblique = np.abs((loads[:, 0].mT @ loads[:, 0])[:, 0, 1]).max() > 1e-9
    matrices = [
        np.hstack([isotropic, _readings(States(loads, Frame("orthotropic", angle)))])
        for angle in ((0, 22.5, 45, 67.5) if oblique else (0,))
    ]
    fits = [data.fit(matrix, tuning.direction_error, scatter) for matrix in matrices]
    best = int(np.argmin([fit.squares for fit in fits]))
    unexplained = fits[best].error * np.sqrt(len(sample) / max(len(sample) - fits[best].unknowns, 1))
    error = float(np.hypot(unexplained, tuning.direction_error))
    without, with_fibres = (data.fit(matrix, error, scatter) for matrix in (isotropic, matrices[best]))
    price = 2 * sample.share.mean() * max(with_fibres.unknowns - without.unknowns, 0)
    alike = data.fit(isotropic, error, scatter / 1e3)
    return Evidence(without.squares - with_fibres.squares - price, alike.error, with_fibres.error)


def disagreement(measurements: Measurements, curves: np.ndarray, tuning: Tuning) -> Disagreement | None:
    """The curve whose own stiffness would remove most of an isotropic material's misfit, if one would."""
    data = _Curves(measurements, curves, tuning)
    if not 1 < data.count <= _MOST_CURVES:
        return None
    readings = Readings.of(data.sample.loads)
    matrix, held = Design(Basis.reaching(readings.I1.max()), readings).matrix, np.full(data.count, 1e-4)
    before = data.fit(matrix, tuning.direction_error, held).error
    fits = [data.fit(matrix, tuning.direction_error, held + _FREE * one) for one in np.eye(data.count)]
    # Of two curves, either could be the one that is off. The later is named.
    curve = min(reversed(range(data.count)), key=lambda curve: round(fits[curve].error / (before + 1e-12), 1))
    factor = float(fits[curve].factors[curve])
    # Only an error above this is clearly worse.
    clearly_more = 2**0.5 * np.hypot(fits[curve].error, tuning.presumed_error / 2)
    if before <= clearly_more or abs(factor - 1) < tuning.specimen_error:
        return None
    series = [int(data.labels[np.argmax(data.curve_of_series == one)]) for one in range(data.count)]
    others = [series[one] for one, fit in enumerate(fits) if one != curve and fit.error <= clearly_more]
    return Disagreement(series[curve], factor, others)


def _readings(states: States) -> np.ndarray:
    return Dictionary.reaching(states).terms.stresses(*states.fibres)


def _averaged(readings: Readings) -> np.ndarray:
    """The readings [n, k] of the matrix, and of the fibres along the principal axes in every order."""
    stretches = np.exp(readings.strains)
    diagonals = np.stack([stretches, stretches * readings.direction], 1)
    loads = np.concatenate([diagonals[..., order, None] * np.eye(3) for order in permutations(range(3))])
    fibres = _readings(States(loads, Frame("orthotropic"))).reshape(6, len(stretches), -1).mean(0)
    return np.hstack([Design(Basis.reaching(readings.I1.max()), readings).matrix, fibres])
