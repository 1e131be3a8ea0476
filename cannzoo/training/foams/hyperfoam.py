"""Fitting the hyperfoam law, from many starts and with nothing compiled."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares, nnls

from cannzoo.errors import option
from cannzoo.layers import Parameter
from cannzoo.layers.hyperfoam import HyperfoamLaw
from cannzoo.mechanics.principal import Response
from cannzoo.models import Hyperelastic
from cannzoo.text import percent
from cannzoo.training.foams import lateral
from cannzoo.training.foams.expectations import FoamExpectations, Reach
from cannzoo.training.foams.problem import FoamProblem
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained

# Each start is the best of several draws. It gets a few evaluations, and the finalists as many as they need.
_DRAWS = 6
_SCOUTING, _FINALISTS, _EVALUATIONS, _REFITS = 8, 2, 50, 4
# Data that a law follows more closely than this are its own, and so it is right past them too.
EXACT = 1e-3
# No term explodes with an exponent of this size.
_SMALL_EXPONENT = 2.0
# A note tells of a ceiling that multiplies the error by this much.
_NOTABLE_COST = 1.2


def fit_hyperfoam(
    model: Hyperelastic, rows: Rows, expected: FoamExpectations | None, error: float, seed: int, starts: int
) -> Trained:
    """Fit a `Hyperfoam` model in place, within its limits. `error` is the data's, as far as that is known.

    The exponent that gives a sharp knee on one side of rest explodes on the other. So if that side was not
    tested, the law is kept under the ceiling of what is `expected`, unless it is exact or its limits forbid.
    """
    scale = FoamProblem.of(rows).scale
    model.scale.assign(scale)
    model.adapted.assign(1.0)
    model.psi.constrain(scale)
    rules = [Parameter.of(weight) for weight in model.trainable_weights]

    def problem_at(error: float) -> FoamProblem:
        # The law's own Poisson's ratios decide the lateral stretches that were not measured.
        if expected is None:
            return FoamProblem.of(rows)
        return replace(FoamProblem.of(expected.added_to(rows, error)), lenient=True)

    search, rng = _Search(problem_at(error).thinned(), rules), np.random.default_rng(seed)
    weights = search.best(search.starts(rng, starts))
    for _ in range(_REFITS if expected else 0):
        # A law that is closer than the data were thought to be shows that they are more exact.
        if not 0 < (closer := search.error(weights)) < error / 2:
            break
        error, search = closer, _Search(problem_at(closer).thinned(), rules)
        weights = search.descended(weights, _EVALUATIONS)
    problem, notes = problem_at(error), []
    if expected and search.error(weights) > EXACT and _may_soften(model):
        ceiling = expected.ceiling_where_untested(Reach.of(rows))
        capped = _Search(replace(search.problem, ceiling=ceiling), rules)
        if capped.passes_ceiling(weights):
            problem, closest = replace(problem, ceiling=ceiling), weights
            weights = capped.best(capped.starts(rng, starts))
            notes = _cost_of_ceiling(search.error(closest), search.error(weights))
    if problem.is_large:
        weights = _Search(problem, rules).descended(weights, _SCOUTING)
    trained = _trained(model, problem, weights)
    trained.notes += notes
    return trained


def _may_soften(model: Hyperelastic) -> bool:
    """Whether every exponent may be small. Otherwise the moduli alone would have to meet a ceiling."""
    rules = [Parameter.of(alpha) for alpha in model.psi.alpha]
    return all(one.low <= _SMALL_EXPONENT and one.high >= -_SMALL_EXPONENT for one in rules)


def _cost_of_ceiling(closest: float, capped: float) -> list[str]:
    """A note, if the error is `capped` and clearly not the `closest`, whose law passed the ceiling."""
    if capped < _NOTABLE_COST * closest:
        return []
    return [
        "The closest hyperfoam is far too stiff where no test went, so its exponents were held back. That "
        f"raises the error from {percent(closest)} to {percent(capped)}. {option('model', 'foam-network')} "
        f"has no such conflict, and {option('prior', 'none')} gives the closest hyperfoam."
    ]


def tuned_hyperfoam(model: Hyperelastic, rows: Rows) -> Trained:
    """Fit a `Hyperfoam` model in place, from its own weights."""
    model.psi.constrain(model.output_scale)
    problem = replace(FoamProblem.of(rows), scale=model.output_scale)
    search = _Search(problem, [Parameter.of(weight) for weight in model.trainable_weights])
    start = np.clip([weight.numpy() for weight in model.trainable_weights], search.low, search.high)
    return _trained(model, problem, search.descended(start, _EVALUATIONS))


def _trained(model: Hyperelastic, problem: FoamProblem, weights: np.ndarray) -> Trained:
    for variable, value in zip(model.trainable_weights, weights, strict=True):
        variable.assign(value)
    return problem.trained(model, HyperfoamLaw(weights))


def shows_poisson_effect(rows: Rows) -> bool:
    """Whether these rows can tell a law's Poisson's ratios."""
    return bool(lateral.is_measured(rows).any()) or lateral.stresses_tell_volume(rows)


class _Search:
    """Bounded least squares over those weights that their `rules` do not fix."""

    def __init__(self, problem: FoamProblem, rules: list[Parameter]) -> None:
        self.problem, self.rules = problem, rules
        self.low, self.high = np.array([(one.low, one.high) for one in rules]).T
        self.free = self.low < self.high
        self._shift = problem.shift
        self._response = lru_cache(maxsize=2)(self._respond)

    def starts(self, rng: np.random.Generator, count: int) -> list[np.ndarray]:
        """Random starts with their best moduli: the best draw in each range of the top exponent."""
        problem, extent = self.problem, self.problem.rows.extent
        held, found = problem.held(), []
        for _ in range(_DRAWS * count):
            weights = np.array([one.draw(rng, (), extent) for one in self.rules])
            matrix = problem.jacobian(HyperfoamLaw(weights), held)[:, ::3]
            sizes = np.linalg.norm(matrix, axis=0) + 1e-30
            moduli, misfit = nnls(matrix / sizes, -problem.residuals(held))
            # A term without a modulus would have no slope by its exponent.
            weights[::3] = np.maximum(moduli, 0.01) / sizes
            found.append((misfit, np.clip(weights, self.low, self.high)))
        found.sort(key=lambda pair: pair[1][1::3].max())
        ranges = (found[at : at + _DRAWS] for at in range(0, len(found), _DRAWS))
        return [min(draws, key=lambda pair: pair[0])[1] for draws in ranges]

    def best(self, starts: list[np.ndarray]) -> np.ndarray:
        scouted = sorted((self.descended(one, _SCOUTING) for one in starts), key=self.cost)
        return min((self.descended(one, _EVALUATIONS) for one in scouted[:_FINALISTS]), key=self.cost)

    def passes_ceiling(self, weights: np.ndarray) -> bool:
        return bool((self.problem.over_ceiling(self._response(tuple(weights))) > 1).any())

    def cost(self, weights: np.ndarray) -> float:
        return float(np.sum(self.problem.residuals(self._response(tuple(weights))) ** 2))

    def error(self, weights: np.ndarray) -> float:
        return self.problem.error(self._response(tuple(weights)))

    def descended(self, start: np.ndarray, evaluations: int) -> np.ndarray:
        if not self.free.any():
            return start

        def whole(free: np.ndarray) -> np.ndarray:
            weights = start.copy()
            weights[self.free] = free
            return weights

        def residuals(free: np.ndarray) -> np.ndarray:
            return self.problem.residuals(self._response(tuple(whole(free))))

        def jacobian(free: np.ndarray) -> np.ndarray:
            weights = whole(free)
            return self.problem.jacobian(HyperfoamLaw(weights), self._response(tuple(weights)))[:, self.free]

        low, high = self.low[self.free], self.high[self.free]
        found = least_squares(
            residuals,
            start[self.free],
            jacobian,
            (low, high),
            x_scale="jac",
            ftol=1e-4,
            gtol=1e-14,
            max_nfev=evaluations,
        )
        # The method stays strictly inside the bounds, so a weight that presses on one is put there.
        ended = whole(found.x)
        for bound in (self.low, self.high):
            for index in np.flatnonzero(np.abs(ended - bound) < 1e-4):
                snapped = np.where(np.arange(len(ended)) == index, bound, ended)
                ended = snapped if self.cost(snapped) <= (1 + 1e-4) * self.cost(ended) else ended
        return ended

    def _respond(self, weights: tuple[float, ...]) -> Response:
        found = self.problem.loads.response(HyperfoamLaw(np.array(weights)), self._shift)
        self._shift = np.clip(found.shift, -1, 1)
        return found
