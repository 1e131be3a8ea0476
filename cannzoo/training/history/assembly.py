"""From a surrogate's history and a family's energy to one fitted `Inelastic` model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cannzoo.layers import MaxwellBranches, OgdenRoxburgh, ScaledBranches
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.models.history.path import packed
from cannzoo.optimizers import LevenbergMarquardt, Solution
from cannzoo.optimizers.compiled import flatten
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.surrogate import FINAL, Surrogate
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained

# A branch with this share of the strongest is none, and two whose ln τ differ by this much are one.
_NO_BRANCH, _SAME_TIME = 1e-6, 0.1
_JOININGS = 2


@dataclass
class TrainedHistory(Trained):
    """A fit whose weights are those of an elastic part and then the history's, between `low` and `high`.

    With `stand_in`, the elastic part is a surrogate's spline: the energy itself was held, but the doubt of
    the history's parameters must allow for it.
    """

    low: np.ndarray | None = None
    high: np.ndarray | None = None
    stand_in: bool = False

    @property
    def at_bound(self) -> np.ndarray:
        weights, near = self.solution.weights, 1e-6 * np.abs(self.solution.weights) + 1e-9
        return (weights - near <= self.low) | (weights + near >= self.high) | self.discrete

    def _each(self, rule: str) -> np.ndarray:
        return np.zeros(len(self.solution.weights)) if self.stand_in else super()._each(rule)

    @cached_property
    def persistence(self) -> float:
        """Neighbours are so in time."""
        return self._persistence(np.flatnonzero(self.rows.counted))


def wrapped(elastic: Hyperelastic, guess: Guess, scale: float) -> Inelastic:
    """The elastic model in the history of a surrogate whose stresses are in units of `scale`."""
    softening, viscosity = None, None
    if len(guess.softening):
        loss, m, beta = guess.softening
        softening = OgdenRoxburgh(1 / loss, m * scale, beta)
    if len(guess.strengths):
        order = np.argsort(guess.log_tau)
        strengths, times = guess.strengths[order], np.exp(guess.log_tau[order]).tolist()
        if guess.branch == "maxwell":
            viscosity = MaxwellBranches((scale * strengths).tolist(), times)
        else:
            viscosity = ScaledBranches(strengths.tolist(), times)
    return Inelastic(elastic, softening, viscosity)


def unwrapped(model: Inelastic, shape: np.ndarray, scale: float) -> Guess:
    """The model's history as that of a surrogate with this shape, whose stresses are in units of `scale`."""
    softening = np.zeros(0) if model.softening is None else flatten(model.softening.get_weights())
    guess = Guess(shape, softening)
    if (layer := model.viscosity) is not None:
        guess = replace(guess, branch="maxwell" if isinstance(layer, MaxwellBranches) else "scaled")
        guess = guess.with_branches(layer.strength.numpy(), layer.log_tau.numpy())
    return guess.rescaled(model.output_scale / scale)


def around(elastic: Hyperelastic, guess: Guess, free: Surrogate) -> TrainedHistory:
    """The history of a `free` surrogate, fitted again around an energy that stays as it is."""
    record, scale = free.record, free.scale
    model = wrapped(elastic, guess, scale)
    # Free stretches are found at the start's weights, so they take a second pass.
    for _ in range(2 if model.simulation().finds_own_shape(record.rows.loads) else 1):
        surrogate = free.around(model)
        guess = replace(guess, shape=np.ones(len(surrogate.sizes)))
        held = np.arange(len(guess.weights)) < len(guess.shape)
        guess = surrogate.fitted(guess, FINAL, held=held)
        order = np.argsort(guess.log_tau)
        guess = replace(guess, strengths=guess.strengths[order], log_tau=guess.log_tau[order])
        model = wrapped(elastic, guess, scale)

    rows, (stress, J) = record.rows, surrogate.linearised(guess)
    root = scale * np.sqrt(rows.weight / np.sum(rows.weight * rows.stress**2))
    residuals, factors = (
        root * (stress - surrogate.target),
        guess.unit_factors(scale / model.output_scale),
    )
    solution = Solution(guess.weights * factors, 0.0, misfits=[float(residuals @ residuals)])
    solution.residuals, solution.jacobian = residuals, root[:, None] * J / factors
    low, high = surrogate.bounds(guess)
    trained = TrainedHistory(model, rows, solution, low=low * factors, high=high * factors, stand_in=True)
    if not model.simulation().finds_own_shape(rows.loads):
        trained.predicted = scale * stress
    return trained


def together(model: Inelastic, rows: Rows, seed: int, restarts: int = 1) -> TrainedHistory:
    """All the model's weights, fitted in place. Rows that are assumed hold the elastic energy alone."""
    x, weight = packed(rows.loads), rows.weight * rows.counted
    model.compile(optimizer := LevenbergMarquardt(restarts, seed=seed))
    model.begin(*model.checked(x, rows.stress, weight))
    problem = model.problem(x, rows.stress, weight)
    problem.assume(np.flatnonzero(rows.assumed), rows.weight[rows.assumed], rows.logarithmic)
    solution = optimizer.minimise(problem)
    model.follow_elastic()
    trained = TrainedHistory(model, rows, solution, low=problem.goal.low, high=problem.goal.high)
    trained.predicted = problem.stresses()
    return trained


def polished(model: Inelastic, rows: Rows, seed: int) -> TrainedHistory:
    """The same from a good start. Branches that then coincide or vanish are joined, and the fit goes on."""
    trained = together(model, rows, seed)
    for _ in range(_JOININGS):
        if (layer := model.viscosity) is None:
            break
        order = np.argsort(layer.times)
        strengths, log_tau = layer.strength.numpy()[order], np.log(layer.times)[order]
        kept = strengths >= _NO_BRANCH * strengths.max()
        strengths, log_tau = strengths[kept], log_tau[kept]
        group = np.cumsum(np.diff(log_tau, prepend=log_tau[0]) > _SAME_TIME)
        if np.array_equal(group, order):
            break
        times = np.exp(np.bincount(group, log_tau) / np.bincount(group))
        joined = np.bincount(group, strengths) * (model.output_scale if layer.is_modulus else 1.0)
        model = _with_branches(model, joined.tolist(), times.tolist())
        trained = together(model, rows, seed)
    return trained


def _with_branches(model: Inelastic, strengths: list[float], times: list[float]) -> Inelastic:
    """The same energy and softening, with other branches of the same kind."""
    kind = MaxwellBranches if isinstance(model.viscosity, MaxwellBranches) else ScaledBranches
    softening = model.softening and OgdenRoxburgh(*model.softening.parameters(model.output_scale).values())
    return Inelastic(model.elastic, softening, kind(strengths, times))
