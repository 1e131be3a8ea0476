"""A built-in card beside its model, at the states of a finite-element run."""

from dataclasses import dataclass, replace

import numpy as np

from cannzoo.cards.best import BuiltInCard
from cannzoo.cards.histories import HistorySample
from cannzoo.cards.states import Sample
from cannzoo.checks.stability import margins
from cannzoo.checks.strain_space import StrainSpace
from cannzoo.mechanics import strain
from cannzoo.models import Hyperelastic, Inelastic

# Of a large run, so many states are compared: the most strained ones, and as many from all over it.
_STATES_OF_EACH = 2000
# Under this logarithmic strain a state is at rest, and its stress is rounding.
_REST = 1e-6


@dataclass(frozen=True)
class CardInRun:
    """`typical` is ‖card − model‖ / ‖model‖ of all the stresses, so that loaded states count the most.

    `worst` is the largest relative difference, at the state `worst_at`. The card is not stable at the share
    `unstable` of the states.
    """

    typical: float
    worst: float
    worst_at: str
    unstable: float


def compared_states(model: Hyperelastic | Inelastic, F: np.ndarray) -> np.ndarray:
    """The stretch tensors that stand for a run's states F [n, 3, 3], from the least strained to the most."""
    strains = StrainSpace(model.compressible).log_strain(F)
    sizes = np.linalg.norm(strains, axis=(1, 2))
    moved = np.argsort(sizes)[np.count_nonzero(sizes < _REST) :]
    return strain.stretch_tensor(strains[moved])


def card_in_run(model: Hyperelastic | Inelastic, card: BuiltInCard, U: np.ndarray) -> CardInRun:
    """Compare at the `compared_states` U. A run's times are not known, so a history is a cycle to each."""
    even, furthest = U[:: -(1 + len(U) // _STATES_OF_EACH)], U[-_STATES_OF_EACH:]
    with np.errstate(all="ignore"):
        overall = _sample(model, card, even)
        typical = np.linalg.norm(_errors(card, overall) * overall.size) / np.linalg.norm(overall.size)
        samples = overall, _sample(model, card, furthest)
        worst, worst_at = max(sample.worst(_errors(card, sample)) for sample in samples)
        # A few unstable states at a notch may slip through the even choice.
        unstable = max(_unstable(card, even) / len(even), _unstable(card, furthest) / len(U))
    return CardInRun(float(typical), worst, worst_at, unstable)


def _sample(model: Hyperelastic | Inelastic, card: BuiltInCard, U: np.ndarray) -> Sample:
    if not isinstance(model, Inelastic):
        return Sample.of(model, U)
    assert card.memory, "the card of a material with a history has a memory"
    cycles = HistorySample.along(model, StrainSpace(model.compressible).log_strain(U))
    return replace(cycles, memory=card.memory).softened_by(card.law)


def _errors(card: BuiltInCard, sample: Sample) -> np.ndarray:
    """A law that overflows is as far off as can be stated."""
    return np.fmin(sample.errors(card.law.stress(sample.states)), 1e100)


def _unstable(card: BuiltInCard, U: np.ndarray) -> int:
    return int(np.count_nonzero(~margins(card.model, U).stable))
