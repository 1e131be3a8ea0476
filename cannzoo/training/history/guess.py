"""The weights of a history around a stand-in for the elastic energy."""

from dataclasses import dataclass, field, replace

import numpy as np

from cannzoo.models.history.effects import Branch
from cannzoo.models.history.least_squares import LEAST_LONG_TERM

# Misfit is smooth, so a record holds about this many independent values of it.
INDEPENDENT = 30


@dataclass(frozen=True, eq=False)
class Guess:
    """The weights of a surrogate, with stresses in units of the largest that was measured.

    `shape` are the splines' coefficients, as shares of those of first loading. `softening` is 1/r, m and β,
    or empty. `misfit` is the weighted mean squared error that the weights leave, and `noise` the root of
    the part of it that changes from each row to the next.
    """

    shape: np.ndarray
    softening: np.ndarray = field(default_factory=lambda: np.zeros(0))
    branch: Branch | None = None
    strengths: np.ndarray = field(default_factory=lambda: np.zeros(0))
    log_tau: np.ndarray = field(default_factory=lambda: np.zeros(0))
    misfit: float = 0.01
    noise: float = 0.0

    @property
    def parts(self) -> list[np.ndarray]:
        return [self.shape, self.softening, self.strengths, self.log_tau]

    @property
    def weights(self) -> np.ndarray:
        return np.concatenate(self.parts)

    @property
    def kind(self) -> tuple[bool, Branch | None]:
        """Whether it softens, and the kind of its branches."""
        return len(self.softening) > 0, self.branch

    @property
    def on_floor(self) -> bool:
        """Whether the branches have taken the place of the elastic curve, along some of it."""
        return bool(np.count_nonzero(self.shape < 2 * LEAST_LONG_TERM) > 1)

    def doubt(self, roots: np.ndarray) -> float:
        """The root of the change in misfit that is worth one variance, in rows of these weights [n]."""
        noise = min(self.noise**2, self.misfit)
        return float(np.sqrt((self.misfit - noise) / INDEPENDENT + noise / np.count_nonzero(roots)))

    def unit_factors(self, ratio: float) -> np.ndarray:
        """The factors [p] that take the history's weights to a stress scale that is `ratio` times smaller."""
        softening = [1.0, ratio, 1.0] if len(self.softening) else []
        strengths = np.full(len(self.strengths), ratio if self.branch == "maxwell" else 1.0)
        return np.r_[np.ones(len(self.shape)), softening, strengths, np.ones(len(strengths))]

    def rescaled(self, ratio: float) -> "Guess":
        return self.with_weights(self.weights * self.unit_factors(ratio))

    def last_branches(self, count: int) -> np.ndarray:
        """The mask [p] of the weights of so many branches at the end."""
        last = np.arange(len(self.strengths)) >= len(self.strengths) - count
        return np.r_[np.zeros(len(self.shape) + len(self.softening), bool), last, last]

    def with_weights(self, weights: np.ndarray) -> "Guess":
        shape, softening, strengths, log_tau = np.split(weights, np.cumsum([*map(len, self.parts)])[:-1])
        return replace(self, shape=shape, softening=softening, strengths=strengths, log_tau=log_tau)

    def with_branches(self, strengths: np.ndarray, log_tau: np.ndarray) -> "Guess":
        """With these further branches."""
        return replace(self, strengths=np.r_[self.strengths, strengths], log_tau=np.r_[self.log_tau, log_tau])
