"""From measurements to the terms and weights of a `FibreKAN`, with no compilation."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cannzoo.prior.likelihood import Squares, with_series_factors
from cannzoo.prior.readings import Measurements
from cannzoo.prior.tissue.dictionary import Dictionary
from cannzoo.prior.tissue.material import Frame, Material, States
from cannzoo.prior.tissue.posterior import TissuePosterior
from cannzoo.prior.tissue.sample import Errors, Sample
from cannzoo.prior.tissue.search import Target, further_terms, sparse_weights
from cannzoo.prior.tuning import Tuning

# The most rows on which terms are chosen, and on which their weights are then set.
_SEARCHED_ROWS, _FITTED_ROWS = 300, 5000
_REWEIGHTINGS, _BALANCINGS, _DEVIATIONS = 3, 20, 12
# The degrees of freedom of the prior's tails.
_TAILS = 3
# The least share of the largest stress that the neo-Hookean term carries, so that rest has a stiffness.
_LEAST_MATRIX = 1e-4


class TissueFit(NamedTuple):
    """The `material`, in the data's unit of stress, and how far to trust it."""

    material: Material
    posterior: TissuePosterior


class SmoothFit(NamedTuple):
    """The `material` of the fixed families, the prior's `deviation` of its weights, and the `errors` left.

    `cost` is twice the negative logarithm of its posterior.
    """

    dictionary: Dictionary
    material: Material
    deviation: np.ndarray
    errors: Errors
    cost: float


def fit_tissue(
    measurements: Measurements, frame: Frame, tuning: Tuning | None = None, use_prior: bool = True
) -> TissueFit:
    """The material with this symmetry that gave the measurements.

    The fixed families are first fitted under the prior. The data then have the last word where they were
    measured, with further terms if they need them, and change the other directions as little as they can.
    Without the prior, that second fit is plain least squares.
    """
    tuning = tuning or Tuning()
    scale, everything = Sample.of(measurements, tuning).thinned(_FITTED_ROWS).without_unit()
    sample = everything.thinned(_SEARCHED_ROWS)
    smooth = smooth_fit(sample, frame, tuning)
    close = _CloseFit(smooth, sample, tuning, tuning.tissue_flexibility if use_prior else np.inf)
    material = close.refitted(close.sparse(close.searched(sample), sample), everything).pruned()
    spread = _spread(smooth, sample, tuning)
    posterior = TissuePosterior.of(material, smooth.dictionary, spread, sample, tuning).scaled(scale)
    return TissueFit(posterior.material, posterior)


def smooth_fit(sample: Sample, frame: Frame, tuning: Tuning) -> SmoothFit:
    """The most probable weights of the fixed families."""
    dictionary = Dictionary.reaching(States(sample.loads[:, :2], frame))
    mean, deviation = dictionary.prior(tuning)
    # The prior knows no unit, so its mean is made as stiff as the data.
    stiffness = np.abs(dictionary.material.with_weights(mean).stress(sample.loads)).max()
    mean, deviation = (np.abs(sample.stress).max() / stiffness * part for part in (mean, deviation))
    material, wider = dictionary.material.with_weights(mean), 3 * deviation
    errors = Errors(tuning.tissue_error, np.hypot(sample.stress, 0.1 * sample.largest), sample.largest)
    for _ in range(_REWEIGHTINGS):
        root = np.sqrt(sample.share) / (errors.relative * errors.size)
        # Curves differ in stiffness only as far as the errors show that they disagree.
        scatter = min(2 * errors.relative, tuning.curve_scale)
        material = _descended(
            material,
            sample,
            root,
            Squares(np.diag(1 / wider), mean / wider),
            _non_negative,
            scatter,
        )
        errors = sample.errors(material.stress(sample.loads), tuning.tissue_error)
        # The prior has the tails of Student's t, so a term that the data need gets more room.
        wider = np.hypot(deviation, (material.weights - mean) / _TAILS**0.5)
    cost = (
        2 * sample.share @ np.log(errors.relative * errors.size)
        + 2 * _TAILS * np.log(wider / deviation).sum()
    )
    return SmoothFit(dictionary, material, wider, errors, float(cost))


def _spread(smooth: SmoothFit, sample: Sample, tuning: Tuning) -> np.ndarray:
    """The independent deviations [m, terms] of the weights that change the probes' stresses most."""
    dictionary, expected, deviation, errors, _ = smooth
    # A weight cannot fall below zero, so one that the data press down has less room than the prior gave it.
    deviation = np.minimum(deviation, np.hypot(tuning.room * deviation, 3 * expected.weights))
    root = np.sqrt(sample.share) / (errors.relative * errors.size)
    seen = root[:, None] * expected.matrix(expected.balanced(sample.loads)) * deviation
    spread = np.linalg.inv(np.linalg.cholesky(seen.T @ seen + np.eye(len(deviation)))) * deviation
    matrix = expected.matrix(dictionary.probes.states)
    relative = spread @ matrix.T / dictionary.probes.sizes(matrix @ expected.weights)
    # Each probe counts alike, so that the least known ones do not take all the deviations.
    relative /= np.linalg.norm(relative, axis=0) + 0.01
    return np.linalg.svd(relative, full_matrices=False).U[:, :_DEVIATIONS].T @ spread


class _CloseFit:
    """Least squares of the data, and of the probes' relative departure from the smooth fit."""

    def __init__(self, smooth: SmoothFit, sample: Sample, tuning: Tuning, flexibility: float) -> None:
        self.probes, self.expected, self.tuning = smooth.dictionary.probes, smooth.material, tuning
        self.least = _LEAST_MATRIX * smooth.dictionary.material.weights[0]
        self.at_probes = self.expected.matrix(self.probes.states) @ self.expected.weights
        distance = self.probes.states.distances(self.expected.balanced(sample.loads).strains)
        unmeasured = np.minimum(distance / tuning.near, 1) ** 2
        self.probe_root = unmeasured / (flexibility * self.probes.sizes(self.at_probes))

    def searched(self, sample: Sample) -> Material:
        """The material of those terms, fixed or further, that the sample needs."""
        material = self.refitted(self.expected, sample)
        states = material.balanced(sample.loads)
        fitted = material.matrix(states) @ material.weights
        root = self._root(sample, fitted)
        both = States(np.vstack([states.loads, self.probes.states.loads]), states.frame)
        roots, (stretches, rates) = np.r_[root, self.probe_root], both.fibres
        noise = sample.noise(root * (fitted - sample.stress))
        least = np.sum((self.tuning.close_enough * root * sample.spread) ** 2)
        values = roots * np.r_[sample.stress, self.at_probes]
        target = Target(
            stretches, rates * roots[:, None], values, len(sample), 2 * noise * len(sample) + least
        )
        further = further_terms(roots[:, None] * material.matrix(both), target, self.tuning)
        # Weights are then of the size of the stresses that they give.
        further = further.scaled(1 / (np.abs(further.stresses(stretches, rates)).max(0) + 1e-300))
        weights = np.r_[material.weights, np.zeros(further.size)]
        return replace(material, terms=material.terms.joined(further), weights=weights)

    def sparse(self, material: Material, sample: Sample) -> Material:
        """The material without the fibre terms that others can stand in for, since solvers pay for each."""
        material = self.refitted(material, sample).pruned()
        states = material.balanced(sample.loads)
        matrix = material.matrix(states)
        root = self._root(sample, matrix @ material.weights)
        squares = Squares(root[:, None] * matrix, root * sample.stress).joined(self._departure(material))
        fewer = material.with_weights(sparse_weights(squares, self.tuning.pruning))
        # The lateral stretches of strips may lean on a term that the linearised squares hardly need.
        before, after = (
            np.linalg.norm(root * (one.stress(sample.loads) - sample.stress)) for one in (material, fewer)
        )
        return fewer.pruned() if after < 1.05 * before else material

    def _departure(self, material: Material) -> Squares:
        matrix = self.probe_root[:, None] * material.matrix(self.probes.states)
        return Squares(matrix, self.probe_root * self.at_probes)

    def refitted(self, material: Material, sample: Sample) -> Material:
        least = np.zeros(len(material.weights))
        least[0] = self.least * np.abs(sample.stress).max()

        def solve(squares: Squares) -> np.ndarray:
            return least + _non_negative(Squares(squares.matrix, squares.target - squares.matrix @ least))

        departure = self._departure(material)
        return _descended(
            material, sample, self._root(sample, material.stress(sample.loads)), departure, solve
        )

    def _root(self, sample: Sample, fitted: np.ndarray) -> np.ndarray:
        """The root of each row's weight: mostly that of R², and enough of the relative error for the toe."""
        least = self.tuning.presumed_error
        variance = sample.mean(((fitted - sample.stress) / sample.spread) ** 2) + least**2
        errors = sample.errors(fitted, least)
        relative = self.tuning.toe_weight / (errors.relative * errors.size) ** 2
        return np.sqrt(sample.share * (1 / (variance * sample.spread**2) + relative))


def _non_negative(squares: Squares) -> np.ndarray:
    return Squares.of(squares.matrix, squares.target, np.ones(len(squares.target))).non_negative()


def _descended(
    material: Material,
    sample: Sample,
    root: np.ndarray,
    held: Squares,
    solve: Callable[[Squares], np.ndarray],
    scatter: float = 0.0,
) -> Material:
    """The weights with the least squares of the sample and of `held`.

    That is one linear fit, or Gauss–Newton steps if the lateral stretches of strips move with the weights.
    Each series may differ in stiffness by about the share `scatter`.
    """

    def squares(near: Material) -> Squares:
        rows = root[:, None] * np.column_stack([near.matrix(near.balanced(sample.loads)), sample.stress])
        rows = with_series_factors(rows, rows[:, -1], sample.series, scatter)
        return Squares(rows[:, :-1], rows[:, -1]).joined(held)

    def cost(squares: Squares, weights: np.ndarray) -> float:
        return float(np.sum((squares.matrix @ weights - squares.target) ** 2))

    now = squares(material)
    if not sample.loads[:, 2:].any():
        return material.with_weights(solve(now))
    for _ in range(_BALANCINGS):
        best, before = solve(now), cost(now, material.weights)
        for length in (1, 0.5, 0.2, 0.05):
            trial = material.with_weights((1 - length) * material.weights + length * best)
            if (after := cost(then := squares(trial), trial.weights)) < before:
                material, now = trial, then
                break
        if after > 0.99 * before:
            break
    return material
