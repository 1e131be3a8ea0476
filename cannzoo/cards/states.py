"""The states at which a card is compared with its model, and the measure of their difference."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cannzoo.checks import TestedRange
from cannzoo.data import Curve
from cannzoo.mechanics import Loads, strain
from cannzoo.models import Hyperelastic

# A stress counts as at least this share of the median one.
_SMALL_STRESS = 0.1
# A third more states than a range has, on at most so many ways.
_STATES_ON_WAYS, _MOST_WAYS = 1300, 40
# The strain of moderate tension and the γ of moderate shear, and the states on the way to each.
MODERATE_STRAIN, _MODERATE_STATES = 0.3, 100


@dataclass(frozen=True)
class States:
    """Deformation gradients F [n, 3, 3].

    A Kirchhoff stress at them is [n, 3, 3] with fibres. An isotropic one is its principal values [n, 3].
    """

    F: np.ndarray

    @cached_property
    def logs(self) -> np.ndarray:
        """The principal ln λ [n, 3]."""
        return np.log(np.linalg.svd(self.F, compute_uv=False))

    @cached_property
    def b(self) -> np.ndarray:
        """F Fᵀ [n, 3, 3]."""
        return self.F @ self.F.mT

    def as_tensors(self, stress: np.ndarray) -> np.ndarray:
        """A Kirchhoff stress as [n, 3, 3], whichever its form."""
        if stress.ndim == 3:
            return stress
        axes = np.linalg.svd(self.F)[0]
        return axes * stress[:, None] @ axes.mT

    def pulled_back(self, stress: np.ndarray, principal: bool) -> np.ndarray:
        """F⁻¹ τ F⁻ᵀ, of stresses τ [..., n, 3, 3], or of their `principal` values."""
        return stress * np.exp(-2 * self.logs) if principal else self._inverse @ stress @ self._inverse.mT

    def pushed_forward(self, stress: np.ndarray, principal: bool) -> np.ndarray:
        """dev(F S Fᵀ), of stresses S [..., n, 3, 3], or of their `principal` values."""
        if not principal:
            return deviator(self.F @ stress @ self.F.mT)
        pushed = stress * np.exp(2 * self.logs)
        return pushed - pushed.mean(-1, keepdims=True)

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self.F)

    def stress_of(self, model: Hyperelastic) -> np.ndarray:
        """The model's Kirchhoff stress."""
        if model.symmetry != "isotropic":
            return model.stress(self.F) @ self.F.mT
        stretches = np.exp(self.logs)
        return np.einsum("naa,na->na", model.stress(stretches[:, None] * np.eye(3)), stretches)


@dataclass(frozen=True)
class Sample:
    """A model's Kirchhoff `stress` at `states`, and the `size` [n] to which an error there is relative."""

    states: States
    stress: np.ndarray
    size: np.ndarray

    @classmethod
    def of(cls, model: Hyperelastic, F: np.ndarray) -> Self:
        states = States(F)
        stress = states.stress_of(model)
        return cls(states, stress, floored(np.linalg.norm(stress.reshape(len(F), -1), axis=1)))

    @classmethod
    def along_tests(cls, model: Hyperelastic, checked: TestedRange) -> Self:
        """The ways from rest to the furthest measured states, in even steps of the stretch.

        An error is relative to the mean nominal stress of its way, as on the plot of a test. That gives
        weight to the steep end of a curve, which is only a corner of the range.
        """
        ends = checked.triad.T @ checked.vertices @ checked.triad
        ends = ends[:: 1 + len(ends) // _MOST_WAYS]
        logs = np.linalg.eigvalsh(ends)
        furthest = np.take_along_axis(logs, np.abs(logs).argmax(1)[:, None], 1)
        steps = (np.arange(count := _STATES_ON_WAYS // len(ends)) + 0.5) / count
        shares = np.log1p(steps * np.expm1(furthest)) / np.where(furthest == 0, 1, furthest)
        sample = cls.of(
            model, strain.stretch_tensor((shares[..., None, None] * ends[:, None]).reshape(-1, 3, 3))
        )
        stretch = np.exp(sample.states.logs[:, 0]).reshape(shares.shape)
        nominal = np.sqrt(np.mean((sample.size.reshape(shares.shape) / stretch) ** 2, axis=1, keepdims=True))
        return cls(sample.states, sample.stress, (stretch * nominal).ravel())

    @classmethod
    def moderate(cls, foam: Hyperelastic) -> Self:
        """Uniaxial tension and simple shear, which any part of foam meets, whatever was measured."""
        strains = MODERATE_STRAIN * np.linspace(0.1, 1, _MODERATE_STATES)
        tests = Curve("tension", "uniaxial", 1 + strains), Curve("shear", "simple_shear", strains)
        F = [foam.balanced(Loads.along(test, compressible=True)) for test in tests]
        return cls.of(foam, np.concatenate(F))

    def weighted(self, weight: float) -> Self:
        """The same states, whose squared errors count `weight` times."""
        return type(self)(self.states, self.stress, self.size / weight**0.5)

    def joined(self, other: Self) -> Self:
        states = States(np.concatenate([self.states.F, other.states.F]))
        return type(self)(
            states, np.concatenate([self.stress, other.stress]), np.append(self.size, other.size)
        )

    def thinned(self, count: int) -> Self:
        """An even choice of about `count` states."""
        kept = slice(None, None, max(1, len(self.size) // count))
        return type(self)(States(self.states.F[kept]), self.stress[kept], self.size[kept])

    @property
    def relaxes(self) -> bool:
        """Whether the card that is fitted to it has a Prony series."""
        return False

    def observed(self, stresses: np.ndarray) -> np.ndarray:
        """What stands beside `stress`, of k elastic laws that have these stresses [k, n, ...] at `states`."""
        return stresses

    def relative(self, stresses: np.ndarray) -> np.ndarray:
        """Stresses [k, ...] of the shape of `stress`, over their `size`, as the columns of a matrix."""
        by_state = stresses.reshape(len(stresses), len(self.size), -1) / self.size[:, None]
        return by_state.reshape(len(stresses), -1).T

    def errors(self, stress: np.ndarray) -> np.ndarray:
        """The relative error [n] of a law that has this stress at `states`."""
        error = self.observed(stress[None])[0] - self.stress
        return np.linalg.norm(error.reshape(len(self.size), -1), axis=1) / self.size

    def state(self, index: int) -> np.ndarray:
        """The F [3, 3] that has this place in `errors`."""
        return self.states.F[index]

    def worst(self, errors: np.ndarray) -> tuple[float, str]:
        """The largest of the `errors`, and its state in words."""
        return float(errors.max()), strain.describe(self.state(int(errors.argmax())))

    def difference(self, stress: np.ndarray) -> float:
        """The root mean square of `errors`."""
        return float(np.sqrt(np.mean(self.errors(stress) ** 2)))


def trace(tensors: np.ndarray) -> np.ndarray:
    """The traces [..., 1, 1] of tensors [..., 3, 3]."""
    return np.einsum("...ii", tensors)[..., None, None]


def deviator(tensors: np.ndarray) -> np.ndarray:
    return tensors - trace(tensors) / 3 * np.eye(3)


def floored(sizes: np.ndarray) -> np.ndarray:
    """The sizes [n] of stresses, with the smallest raised, so that the states near rest do not decide."""
    return np.maximum(sizes, max(_SMALL_STRESS * np.median(sizes), 1e-300))
