"""The card of a material with a history: an elastic law and a `Memory`, fitted to the model's histories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from cannzoo import devices
from cannzoo.cards.best import BuiltInCard, is_exact, nearest_stable
from cannzoo.cards.forms import ABAQUS_AND_CALCULIX, Form
from cannzoo.cards.laws import Law
from cannzoo.cards.memory import Memory, Mullins
from cannzoo.cards.projection import project
from cannzoo.cards.recognition import law_of
from cannzoo.cards.states import Sample, States, floored
from cannzoo.checks import TestedRange
from cannzoo.mechanics import strain
from cannzoo.models import Inelastic
from cannzoo.models.history.path import Path

# A history passes these shares of its strain, in equal legs: a half cycle, and a full one that holds.
_CORNERS = (0, 0.5, 0, 0.5, 1, 1, 0.5, 0)
_STEPS_A_LEG = 8
# The difference is stated over so many states of the checked range, and the fit sees every third.
_PATHS, _FITTED_PATHS = 36, 12
_RATES = 4
# A branch with less than this share of the instantaneous modulus is left out, and the long-term part has it.
_LEAST_SHARE = 1e-4
# Solvers need an r above 1.
_LEAST_R = 1.0001
_ROUNDS = 2


@dataclass(frozen=True)
class HistorySample(Sample):
    """A model's `stress` [rates, paths × steps, ...] along histories that end their steps at `clock`.

    It takes the stress of an elastic law at the `states`, and lays on it the `memory`, whose softening
    follows the `energy` [paths, steps]. So the search that fits an elastic card fits this one. An error is
    relative to the `size` [rates × paths] of its history.
    """

    clock: np.ndarray
    memory: Memory
    energy: np.ndarray

    @classmethod
    def along(cls, model: Inelastic, strains: np.ndarray) -> Self:
        """Cycles to an even choice of logarithmic `strains`, at rates that span the relaxation times."""
        memory = _own_memory(model)
        ends = strains[np.linspace(0, len(strains) - 1, _PATHS).astype(int)]
        legs = np.arange(1, _STEPS_A_LEG * (len(_CORNERS) - 1) + 1) / _STEPS_A_LEG
        shares = np.interp(legs, np.arange(len(_CORNERS)), _CORNERS)
        F = strain.stretch_tensor((shares[:, None, None] * ends[:, None]).reshape(-1, 3, 3))
        states, times = States(F), memory.times
        lengths = np.geomspace(min(times) / 3, 3 * max(times), _RATES) if times else np.ones(1)
        clock = lengths[:, None] * legs
        if model.symmetry == "isotropic":
            F = np.exp(states.logs)[:, None] * np.eye(3)
        stress = _followed(model, F.reshape(_PATHS, -1, 3, 3), clock)
        if model.symmetry == "isotropic":
            stress = np.einsum("...aa->...a", stress)
        size = floored(np.sqrt((stress.reshape(len(clock) * _PATHS, -1) ** 2).sum(1)))
        energy = model.elastic.energy(F).reshape(_PATHS, -1) / memory.long_term
        return cls(states, stress, size, clock, memory, energy)

    @property
    def relaxes(self) -> bool:
        return bool(self.memory.shares)

    def thinned(self, count: int) -> Self:
        """Every few paths. `count` is for single states, and so is not heeded."""
        paths = np.arange(self.energy.size).reshape(self.energy.shape)[:: _PATHS // _FITTED_PATHS]
        size = self.size.reshape(len(self.clock), -1)[:, :: _PATHS // _FITTED_PATHS].ravel()
        states, stress = States(self.states.F[paths.ravel()]), self.stress[:, paths.ravel()]
        return replace(self, states=states, stress=stress, size=size, energy=self.energy.ravel()[paths])

    def state(self, index: int) -> np.ndarray:
        """The furthest state of that history."""
        paths, steps = self.energy.shape
        return self.states.F[index % paths * steps + _STEPS_A_LEG * _CORNERS.index(1) - 1]

    def observed(self, stresses: np.ndarray) -> np.ndarray:
        return self.memory.stress(self.states, stresses, self._eta, self._relaxation)

    def softened_by(self, law: Law) -> Self:
        """The sample whose softening follows this law's energy, as in a solver."""
        return replace(self, energy=law.energy(self.states).reshape(self.energy.shape))

    @cached_property
    def _eta(self) -> np.ndarray:
        return self.memory.softening(self.energy)

    @cached_property
    def _relaxation(self) -> np.ndarray:
        return self.memory.relaxation(self.clock)


@devices.on_cpu
def best_history_card(
    model: Inelastic, checked: TestedRange | None, forms: Sequence[Form] = ABAQUS_AND_CALCULIX
) -> BuiltInCard | None:
    """The nearest stable card with a `memory` that creates no energy. Its law is the instantaneous one.

    Softening around one of the solver's laws is exact. Viscous branches never are, since a solver's Prony
    series is another law. The elastic constants and the memory are fitted in turns.
    """
    if model.viscosity is None and (own := law_of(model.elastic)) and is_exact(model.elastic, checked, forms):
        return BuiltInCard(own, model.elastic, exact=True, memory=_own_memory(model))
    if not checked:
        return None
    with np.errstate(all="ignore"):
        sample, cards = HistorySample.along(model, checked.strains()[1:]), []
        for _ in range(_ROUNDS):
            if not (law := nearest_stable(model.elastic, checked, forms, sample)):
                break
            sample = sample.softened_by(law)
            cards.append(BuiltInCard.fitted(law, model.unit, sample, sample.memory))
            if len(cards) < _ROUNDS:
                sample = replace(sample, memory=_refitted(law, sample.thinned(_FITTED_PATHS)))
    return min(cards, key=lambda card: card.difference, default=None)


def _own_memory(model: Inelastic) -> Memory:
    """The model's softening, and its Prony series at small strains."""
    named, series = model.parameters(), model.prony()
    shares = series.moduli / (series.long_term + series.moduli.sum())
    kept = shares > _LEAST_SHARE
    shares = _leaving_long_term(shares[kept])
    mullins = None
    if model.softening is not None:
        mullins = Mullins(max(named["mullins_r"], _LEAST_R), named["mullins_m"], named["mullins_beta"])
    return Memory(mullins, tuple(shares.tolist()), tuple(series.times[kept].tolist()))


def _leaving_long_term(shares: np.ndarray) -> np.ndarray:
    """The shares, scaled down if they would leave next to no modulus that stays."""
    return shares * min(1, (1 - _LEAST_SHARE) / max(shares.sum(), _LEAST_SHARE))


def _followed(model: Inelastic, F: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """The model's Kirchhoff stress [rates, paths × steps, 3, 3] along F [paths, steps, 3, 3] at each rate."""
    paths, steps = F.shape[:2]
    rows = np.arange(len(clock) * paths * steps)
    path = Path(
        F=np.tile(F.reshape(-1, 3, 3), (len(clock), 1, 1)),
        reading=np.zeros((len(rows), 3, 3)),
        free=np.zeros((len(rows), 0, 3, 3)),
        dt=np.tile(np.diff(clock, prepend=0.0), paths).ravel(),
        first=rows % steps == 0,
        rows=rows,
    )
    return model.output_scale * model.simulation().kirchhoff_along(path).reshape(len(clock), -1, 3, 3)


def _refitted(law: Law, sample: HistorySample) -> Memory:
    """The memory that suits the law best. Each constant may change by a factor, within limits."""
    old, count = sample.memory, len(sample.memory.shares)

    def changed(logs: np.ndarray) -> Memory:
        factors = np.exp(logs)
        parts = np.append(old.shares * factors[:count], old.long_term)
        shares = _leaving_long_term(parts[:count] / parts.sum())
        mullins = old.mullins
        if mullins:
            r, m, beta = ((mullins.r - 1, mullins.m, mullins.beta) * factors[2 * count :]).tolist()
            # m is measured against the long-term energy, so it follows that energy's share.
            mullins = Mullins(max(1 + r, _LEAST_R), m * float(1 - shares.sum()) / old.long_term, beta)
        return Memory(
            mullins, tuple(shares.tolist()), tuple((old.times * factors[count : 2 * count]).tolist())
        )

    def residuals(logs: np.ndarray) -> np.ndarray:
        return project(law, replace(sample, memory=changed(logs)), signed=min(law.moduli) < 0).residuals

    # The times stay near those that the data determined, which are all that the histories cover.
    limits = np.array([5.0] * count + [1.0] * count + ([3.0] * 3 if old.mullins else []))
    if not len(limits):
        return old
    return changed(least_squares(residuals, 0 * limits, bounds=(-limits, limits), ftol=1e-3, max_nfev=15).x)
