"""Fitting one model to rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import keras
import numpy as np

from cannzoo.folder.card import Status
from cannzoo.layers import Parameter
from cannzoo.models import Hyperelastic, LeastSquaresModel
from cannzoo.optimizers import LevenbergMarquardt, Problem, Solution
from cannzoo.optimizers.compiled import flatten
from cannzoo.training.rows import Rows

Model = TypeVar("Model", bound=LeastSquaresModel)
Layer = TypeVar("Layer", bound=keras.layers.Layer)


@dataclass
class Trained:
    """A fitted model, the rows that it saw, and the descent that ended at its weights.

    Rows of several specimens are `at_mean`, so `error` is free of the scatter between them.
    `status` is set where something else than the data had a say, so that the residuals give no intervals.
    """

    model: Hyperelastic
    rows: Rows
    solution: Solution
    sparsity: list[tuple[int, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    backbone: "Trained | None" = None
    status: Status = ""
    # The rows' weights in the descent, where they are judged by others.
    fitted_weight: np.ndarray | None = None
    # The weighted Jacobian [m, p] and residuals [m] of a foam's measured lateral stretches.
    lateral: tuple[np.ndarray, np.ndarray] | None = None

    @cached_property
    def predicted(self) -> np.ndarray:
        """The model's stress [n] in every row, left-out ones included."""
        return self.model.predict_stress(self.rows.loads)

    @property
    def error(self) -> float:
        return self.rows.error(self.predicted)

    def judged_by(self, weight: np.ndarray, notes: list[str]) -> "Trained":
        """The same fit with further notes, and with its errors measured by other weights [n]."""
        rows = replace(self.rows, weight=np.r_[weight, self.rows.weight[len(weight) :]])
        trained = replace(self, rows=rows, notes=[*notes, *self.notes], fitted_weight=self.rows.weight)
        trained.predicted, trained.freedom = self.predicted, self.freedom
        return trained

    @property
    def measured(self) -> tuple[np.ndarray, np.ndarray]:
        """The weighted Jacobian [n, p] and residuals [n] of the measured rows alone, then the `lateral`."""
        rows = np.flatnonzero(self.rows.counted)
        J, r = (np.asarray(part, float)[rows] for part in (self.solution.jacobian, self.solution.residuals))
        return (J, r) if self.lateral is None else (np.r_[J, self.lateral[0]], np.r_[r, self.lateral[1]])

    @cached_property
    def persistence(self) -> float:
        """The correlation, 0 to 1, of neighbouring residuals: the share of the error that is no noise."""
        return self._persistence(self.rows.along_curves)

    def _persistence(self, order: np.ndarray) -> float:
        rows = self.rows.take(order)
        residuals = np.sqrt(rows.weight) * (self.predicted[order] - rows.stress)
        products = (residuals[1:] * residuals[:-1])[rows.series[1:] == rows.series[:-1]]
        return float(np.clip(products.sum() / (residuals @ residuals + 1e-300), 0, 1))

    @property
    def criterion(self) -> float:
        """The Bayesian information criterion per point."""
        points = int(self.rows.informative.sum())
        return float(np.log(self.solution.misfit + 1e-14) + self.freedom * np.log(points) / points)

    @property
    def at_bound(self) -> np.ndarray:
        """Which of the flat weights [p] are at a bound, or discrete."""
        weights = self.solution.weights
        return (weights <= self._each("low")) | (weights >= self._each("high")) | self.discrete

    @property
    def discrete(self) -> np.ndarray:
        return self._each("discrete") > 0

    @property
    def decays(self) -> np.ndarray:
        return self._each("decays")

    def _each(self, rule: str) -> np.ndarray:
        weights = self.model.trainable_weights
        return flatten([np.broadcast_to(getattr(Parameter.of(w), rule), w.shape) for w in weights])

    @cached_property
    def freedom(self) -> float:
        """The free physical parameters, plus as many network weights as the data determined."""
        decays, free = self.decays, ~self.at_bound
        priced = free & (decays > 0)
        J = self.measured[0][:, priced] / np.sqrt(decays[priced])
        spectrum = np.linalg.svd(J, compute_uv=False) ** 2
        # Without decay, a weight is determined if changing it by its own size would show above the misfit.
        misfit = (self.error / self.rows.error(0 * self.rows.stress)) ** 2
        noise = misfit / len(J) / (np.mean(self.solution.weights**2) + 1e-300)
        own = np.sum(free & ~priced) + np.sum(spectrum / (spectrum + (self.solution.decay or noise) + 1e-300))
        return float(own) + (self.backbone.freedom if self.backbone else 0.0)

    @property
    def losses(self) -> list[float]:
        """The weighted mean squared error after each step."""
        at_zero = self.rows.error(0 * self.rows.stress) ** 2
        return [misfit * at_zero for misfit in self.solution.misfits]


def train(model: Hyperelastic, rows: Rows, seed: int, restarts: int) -> Trained:
    """Fit `model` in place, from its own weights and further starts."""
    model.compile(optimizer := LevenbergMarquardt(restarts, seed=seed))
    model.begin(*model.checked(rows.loads.packed(), rows.stress, rows.weight * rows.counted))
    return Trained(model, rows, optimizer.minimise(problem_of(model, rows)))


def problem_of(model: Hyperelastic, rows: Rows) -> Problem:
    """The least squares of these rows. Those that are assumed count in the sum, but set no scale or bound."""
    model.psi.bound_growth(rows.extent)
    problem = model.problem(rows.loads.packed(), rows.stress, rows.weight * rows.counted)
    problem.assume(np.flatnonzero(rows.assumed), rows.weight[rows.assumed], rows.logarithmic)
    return problem


def found_at(
    model: Hyperelastic, rows: Rows, jacobian: np.ndarray, predicted: np.ndarray | None = None
) -> Trained:
    """A fit whose weights were found with no descent, from the Jacobian [n, p] of its stresses.

    Without the `predicted` stresses, they are taken to be linear in the weights.
    """
    weights = flatten([weight.numpy() for weight in model.trainable_weights])
    predicted = jacobian @ weights if predicted is None else predicted
    root = np.sqrt(rows.weight / np.sum((rows.weight * rows.stress**2)[rows.counted]))
    residuals = root * (predicted - rows.stress)
    misfit = float(np.sum(residuals[rows.counted] ** 2))
    solution = Solution(
        weights, 0.0, 0.0, misfits=[misfit], residuals=residuals, jacobian=root[:, None] * jacobian
    )
    trained = Trained(model, rows, solution)
    trained.predicted = predicted
    return trained


def clone(layer: Layer) -> Layer:
    """A layer of the same configuration, with weights of its own."""
    return keras.saving.deserialize_keras_object(
        keras.saving.serialize_keras_object(layer) | {"compile_config": None, "build_config": None}
    )


def copy(model: Model, unit: str) -> Model:
    """The same material as a new model, which gives its stresses in `unit`."""
    copied = clone(model)
    copied.set_weights(model.get_weights())
    copied.convert(unit)
    return copied
