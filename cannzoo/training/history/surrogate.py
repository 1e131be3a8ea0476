"""A history around a stand-in for the elastic energy, fitted in NumPy in milliseconds.

Which effects a record shows does not depend on the family of its energy, and the family's own fit may take
seconds. So each kind of test gets a free elastic curve: a base energy W₀, whose stress is multiplied by a
spline of the strain. That serves fibres and foams as well as rubber.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import least_squares

from cannzoo.layers import MaxwellBranches
from cannzoo.layers.history.scaled import StrainMap, stiffness_root
from cannzoo.models import Inelastic
from cannzoo.models.history.effects import (
    Branch,
    Effect,
    Elastic,
    Maxwell,
    QuasiLinear,
    Scaled,
    Softening,
    with_effects,
)
from cannzoo.models.history.least_squares import LEAST_LONG_TERM
from cannzoo.models.history.path import Path, refined
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.record import Record, plain_energy
from cannzoo.training.history.specimens import Specimens
from cannzoo.training.history.splines import CENTRES, smoothness, splines

_NEO_HOOKEAN_TANGENT = np.eye(9).reshape(3, 3, 3, 3) + np.eye(9).reshape(3, 3, 3, 3).swapaxes(2, 3)
# What is expected before the data speak, as standard deviations: of m over the largest energy, of β, and of
# a branch's share of the measured stiffness.
_WIDTH, _BETA, _STRENGTH = 0.3, 1.0, 2.0
_TYPICAL_BETA = 3.0
# The test for a branch that is slower than the data puts one at this multiple of their length.
SLOWER = 3.0


class Effort(NamedTuple):
    """How far a descent goes, and whether it allows each curve's specimen a stiffness of its own."""

    evaluations: int
    tolerance: float
    specimens: bool = False


FOLD, SEARCH, FINAL = Effort(10, 1e-2), Effort(30, 1e-3), Effort(40, 1e-5, specimens=True)


class Surrogate:
    """The least squares of a record along a path, around a base `energy` [N] that reads `stress` [N].

    Each kind of test has an elastic curve of its own, unless they are `pooled` to one function of the energy.
    A fit keeps relaxation times in the `window`, and branches that it holds may lie anywhere in `times`.
    """

    def __init__(
        self, record: Record, path: Path, energy: np.ndarray, stress: np.ndarray, pooled: bool = False
    ) -> None:
        self.record, self.path, self.window = record, path, record.window
        self.times: tuple[float, float] | None = None
        self.scale = float(np.abs(record.rows.stress[record.rows.counted]).max())
        self.target = record.rows.stress / self.scale
        kinds = np.zeros(len(path), int) if pooled else np.unique(record.kinds(path), return_inverse=True)[1]
        self._factors, self._mean_factors = splines(energy, kinds)
        self._energy, self._stress = np.maximum(energy, 0), stress
        self.sizes = np.ones(self._factors.shape[1])
        compressible = record.rows.compressible
        self._strain = StrainMap(stiffness_root(_NEO_HOOKEAN_TANGENT, compressible), compressible)

    @classmethod
    def free(cls, record: Record, coarseness: float = 1.0) -> "Surrogate":
        """Around a neo-Hookean base, scaled so that a `shape` of ones is about the first loading."""
        path = refined(record.rows.loads, record.rows.compressible, coarseness)
        surrogate = cls(record, path, *plain_energy(path))
        surrogate.sizes = surrogate.secants(surrogate.target)
        return surrogate

    def around(self, model: Inelastic, pooled: bool = False) -> "Surrogate":
        """Around the model's own energy, which a `shape` of ones is, at the free stretches that it takes."""
        simulation, loads = replace(model.simulation(), scale=self.scale), self.record.rows.loads
        moves = simulation.finds_own_shape(loads)
        path = model.simulation().followed(loads).path if moves else self.path
        other = Surrogate(self.record, path, *simulation.elastic_along(path), pooled)
        other.window = self.window
        other._strain = simulation.strain_map()
        if not (moves or pooled) and isinstance(model.viscosity, MaxwellBranches):
            other._maxwell = self._maxwell
        return other

    @cached_property
    def largest_energy(self) -> float:
        return float(self.elastic(np.ones(len(self.sizes))).energy.max())

    def carried_over(self, guess: Guess, other: "Surrogate") -> Guess:
        """A start for a surrogate of more rows of the same record."""
        alike = len(other.sizes) == len(self.sizes)
        shape = (
            guess.shape * self.sizes / other.sizes if alike else np.full(len(other.sizes), guess.shape.mean())
        )
        return replace(guess, shape=shape)

    def elastic(self, shape: np.ndarray) -> Elastic:
        energies, stresses = self._columns
        return Elastic(energies @ shape, stresses @ shape, energies, stresses)

    def factors(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The base energy [N] of each step, and what this shape multiplies its stress by there [N]."""
        return self._energy, self._factors @ (self.sizes * shape)

    def linearised(self, guess: Guess) -> tuple[np.ndarray, np.ndarray]:
        """The stress [n] in every row, and its Jacobian by the guess's weights."""
        elastic = self.elastic(guess.shape)
        effects: list[Effect] = [Softening(self.path)] if len(guess.softening) else []
        if guess.branch == "maxwell" and len(guess.strengths):
            effects.append(self._maxwell)
        elif guess.branch == "scaled" and len(guess.strengths):
            effects.append(self._scaled)
            factors = self._factors * self.sizes
            elastic = self._scaled.at_stiffness(elastic, factors @ guess.shape, factors)
        elif len(guess.strengths):
            effects.append(QuasiLinear(self.path))
        stress, J = with_effects(elastic, effects, guess.weights[len(guess.shape) :])
        return stress[self.path.rows], J[self.path.rows]

    def bounds(self, guess: Guess) -> tuple[np.ndarray, np.ndarray]:
        count, softens = len(guess.strengths), len(guess.softening) > 0
        shortest, longest = np.log(self.window or (1.0, 1.0))
        ends = [
            *[(LEAST_LONG_TERM, np.inf)] * len(guess.shape),
            *([(1e-6, 0.99), (1e-4 * self.largest_energy, np.inf), (0.0, 10.0)] if softens else []),
            *[(0.0, np.inf)] * count,
            *[(shortest, longest)] * count,
        ]
        low, high = np.transpose(ends)
        return low, high

    def fitted(
        self, start: Guess, effort: Effort, left_out: np.ndarray | None = None, held: np.ndarray | None = None
    ) -> Guess:
        """The nearest minimum, without the rows [n] that are `left_out`, and with some weights [p] `held`.

        What is expected counts in proportion to the start's misfit, and so not at all for exact data.
        """
        root = self.roots(left_out)
        doubt = start.doubt(root)
        prior, count = doubt * self._expected(start), len(start.shape)
        weights, (low, high) = start.weights, self.bounds(start)
        free = np.ones(len(weights), bool) if held is None else ~held
        specimens = self._specimens(start, root, doubt) if effort.specimens else Specimens.alike()
        last: dict[str, np.ndarray] = {}

        def residuals(values: np.ndarray) -> np.ndarray:
            weights[free] = values
            stress, J = self.linearised(start.with_weights(weights))
            rows = specimens.allowed_for(root[:, None] * np.column_stack([J, stress - self.target]))
            # The splines are smooth in their logarithms.
            expected, slopes = weights.copy(), np.ones(len(weights))
            expected[:count], slopes[:count] = np.log(self.sizes * weights[:count]), 1 / weights[:count]
            last["J"] = np.vstack([rows[:, :-1], prior * slopes])[:, free]
            return np.r_[rows[:, -1], prior @ expected]

        weights[free] = least_squares(
            residuals,
            np.clip(weights, low, high)[free],
            lambda _: last["J"],
            (low[free], high[free]),
            x_scale=self._typical(start)[free],
            ftol=effort.tolerance,
            gtol=1e-12,
            max_nfev=effort.evaluations,
        ).x
        found = start.with_weights(weights)
        misses = root * (self.linearised(found)[0] - self.target)
        misfit = float(misses @ misses)
        return replace(
            found, misfit=misfit, noise=min(float(np.linalg.norm(self.record.noise(misses))), misfit**0.5)
        )

    def roots(self, left_out: np.ndarray | None = None) -> np.ndarray:
        """The factors [n] that make the sum of the rows' squared misses their weighted mean."""
        weight = self.record.rows.weight if left_out is None else self.record.rows.weight * ~left_out
        return np.sqrt(weight / np.count_nonzero(weight)) * self.scale

    def _specimens(self, guess: Guess, root: np.ndarray, doubt: float) -> Specimens:
        stress = self.linearised(guess)[0]
        return Specimens.of(self.record.rows.loads.curve, root * stress, root * (stress - self.target), doubt)

    def by_specimen(self, guess: Guess) -> tuple[float, float]:
        """The error if each curve has a stiffness of its own, and the sum of their squared offsets."""
        root, curve = self.roots(), self.record.rows.loads.curve
        stress, J = self.linearised(guess)
        fitted = root * stress
        misses = root * self.target - fitted
        squares = np.bincount(curve, fitted * fitted) + 1e-300
        # The elastic curve is let go too, since one that had to pass between the specimens was kept smooth.
        columns = np.column_stack([misses, root[:, None] * J[:, : len(guess.shape)]])
        offsets = np.column_stack([np.bincount(curve, fitted * one) / squares for one in columns.T])
        left = columns - offsets[curve] * fitted[:, None]
        rest = left[:, 0] - left[:, 1:] @ np.linalg.lstsq(left[:, 1:], left[:, 0], rcond=1e-6)[0]
        return float(np.linalg.norm(rest)), float(offsets[:, 0] @ offsets[:, 0])

    def typical_strength(self, branch: Branch | None) -> float:
        """That of a branch that is about as stiff as the measured material."""
        return self._typical_modulus if branch == "maxwell" else _TYPICAL_BETA

    def long_term_strength(self, guess: Guess) -> float:
        """That of a branch of the guess's kind that is about as stiff as its elastic curve."""
        if guess.branch != "maxwell":
            return 1.0
        stress = self.elastic(guess.shape).stress[self.path.rows]
        return float(np.linalg.norm(stress) / np.linalg.norm(self.target) * self._typical_modulus)

    def secants(self, stress: np.ndarray) -> np.ndarray:
        """This stress [n] over the base's [p] around each spline, on first loading."""
        record, steps = self.record, self.path.rows
        size = np.abs(self._stress[steps])
        counted = record.rows.counted * np.where(record.first_loading, 1.0, 1e-3)
        support = (self._factors[steps] * (counted * size)[:, None]).T
        measured, base = (one.reshape(-1, len(CENTRES)) for one in (support @ np.abs(stress), support @ size))
        overall = measured.sum() / base.sum()
        sizes = np.full(base.shape, overall)
        for own, above, below in zip(sizes, measured, base, strict=True):
            if len(seen := np.flatnonzero(below > 1e-9 * below.max())):
                own[:] = np.interp(np.arange(len(own)), seen, above[seen] / below[seen])
        return np.maximum(sizes, 1e-4 * overall).ravel()

    @cached_property
    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        """The energy and the stress [N, p] of each spline."""
        energies = self._energy[:, None] * self._mean_factors
        return energies * self.sizes, self._stress[:, None] * self._factors * self.sizes

    @cached_property
    def _maxwell(self) -> Maxwell:
        assert self.window is not None
        shortest, longest = self.times or (self.window[0], SLOWER * self.window[1])
        return Maxwell(self.path, np.log(shortest), np.log(longest))

    @cached_property
    def _scaled(self) -> Scaled:
        return Scaled.following(self.path, self._strain)

    @cached_property
    def _typical_modulus(self) -> float:
        rows, plain = self.record.rows, plain_energy(self.path)[1][self.path.rows]
        return float(np.sqrt(rows.weight @ self.target**2 / (rows.weight @ plain**2)))

    def _typical(self, guess: Guess) -> np.ndarray:
        """The size [p] of a step in each weight that changes the stresses about alike."""
        softening = [1.0, 0.3 * self.largest_energy, 1.0] if len(guess.softening) else []
        count = len(guess.strengths)
        return np.r_[
            np.ones(len(guess.shape)), softening, [self.typical_strength(guess.branch)] * count, [3.0] * count
        ]

    def _expected(self, guess: Guess) -> np.ndarray:
        """Rows [k, p] whose product with the weights is expected to be about ±1."""
        softening = [0.0, 1 / (_WIDTH * self.largest_energy), 1 / _BETA] if len(guess.softening) else []
        count, strength = len(guess.strengths), _STRENGTH * self.typical_strength(guess.branch)
        own = np.diag(np.r_[softening, [1 / strength] * count, np.zeros(count)])
        return block_diag(*map(smoothness, self._only_crept), own)

    @cached_property
    def _only_crept(self) -> np.ndarray:
        """For each kind of test, which splines [k, p] lie at strains that were first reached by creep."""
        record = self.record
        loading = record.first_loading & record.rows.counted
        factors = self._factors[self.path.rows].reshape(len(loading), -1, len(CENTRES))
        ramped, crept = (
            (factors[loading & own] @ CENTRES).max(0, initial=0)[:, None]
            for own in (~record.from_creep_on, record.from_creep_on)
        )
        return (crept > ramped) & (ramped < CENTRES)
