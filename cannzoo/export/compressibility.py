"""How stiff a volumetric energy must be, for a solver to find the curves that were fitted.

A fit is incompressible. In a solver the specimen changes its volume, which takes strain from its shape, and
so stress from the curve: most of all where the material stiffens. That is judged here by solving the tests.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cannzoo.errors import option
from cannzoo.export.equilibrium import Balance, equilibrate, mean_stress
from cannzoo.export.material import Material
from cannzoo.export.measured_states import SHARES, measured_paths
from cannzoo.export.options import checked_shear
from cannzoo.layers.tabulated import Tabulated
from cannzoo.mechanics.volumetric import Volumetric

# The share of its stress that a measured curve may lose, and the share that a default aims at.
TOLERATED_LOSS, _AIM = 0.01, 0.009
# The aim for the energy of a law of one load mode, whose purpose is to give one curve exactly.
_EXACT_AIM = 0.0007
# The least default bulk modulus, as a multiple of the initial shear modulus. It is about that of real
# rubber, which a confined part needs whatever the measured curves do.
BULK_MULTIPLE = 5000
# A stress counts as at least this share of the largest one that is measured at the same state.
_SMALL_STRESS = 0.1
# The bulk modulus of a trial, as a multiple of a state's stiffness. It loses a few tenths of a percent.
_TRIAL_MULTIPLE = 200


@dataclass(frozen=True)
class Accuracy:
    """Along the measured curves: the largest share of stress that is lost, and the largest U″(J)."""

    loss: float
    largest_bulk: float


class MeasuredTests:
    """The tests behind a material's checked range. It holds none for a foam, or without that range.

    A material with a history is taken through them at once, when it is stiffest.
    """

    def __init__(self, material: Material) -> None:
        self.material = material
        checked = None if material.compressible else material.checked
        self._paths = measured_paths(material, checked) if checked else []
        if not self._paths:
            return
        self._F = np.concatenate([path.F for path in self._paths])
        self._R = np.repeat([path.R for path in self._paths], len(SHARES), axis=0)
        self._free = np.repeat([path.free for path in self._paths], len(SHARES), axis=0)
        self._read = np.repeat([path.read for path in self._paths], len(SHARES), axis=0)
        self._shears = np.repeat([path.shears for path in self._paths], len(SHARES))
        _, P, A = material.trial(self._F, self._R)
        self._stiffness = np.abs(A).max((1, 2, 3, 4))
        self._mean_stress = mean_stress(self._F, P, self._free)
        P = P + self._mean_stress[:, None, None] * np.linalg.inv(self._F).mT
        self._fitted = Balance(self._F, P, np.isfinite(P).all((1, 2)), np.zeros((len(P), 0)))

    def sufficient_bulk(self, least_multiple: float) -> float:
        """The least constant K that keeps the curves, but `least_multiple` initial shear moduli or more."""
        return max(self._floor(least_multiple), _rounded_up(self._needed.max(initial=0)))

    def sufficient_stiffening(self, least_multiple: float) -> Volumetric:
        """An energy that keeps the curves, and is soft at small pressures where that is a real gain."""
        constant = self.sufficient_bulk(least_multiple)
        early = self._needed.reshape(-1, len(SHARES))[:, :2]
        bulk = max(self._floor(least_multiple), _rounded_up(early.max(initial=0)))
        # At the largest pressure the quartic term is three times as stiff as a constant K would be.
        if constant < 3 * bulk:
            return Volumetric(constant)
        short = self._needed > bulk
        dilation = self._mean_stress[short] / self._needed[short]
        return Volumetric(bulk, _rounded_up(np.max((self._needed[short] - bulk) / (4 * dilation**2))))

    def accuracy(self, volumetric: Volumetric) -> Accuracy | None:
        """What a solver finds with this energy; None if no test is known."""
        if not self._paths:
            return None
        balance = self._solve(volumetric)
        curvature = volumetric.derivatives(np.linalg.det(balance.F))[2]
        # Where the specimen finds no balance, the whole curve is lost.
        losses = np.where(balance.converged | ~self._fitted.converged, self._losses(balance), 1)
        return Accuracy(float(losses.max()), float(np.max(curvature, initial=0, where=balance.converged)))

    @cached_property
    def _needed(self) -> np.ndarray:
        """The secant modulus U′/(J − 1) [n] that each state needs. A small loss is inverse to it."""
        if not self._paths:
            return np.zeros(0)
        aim = _EXACT_AIM if isinstance(self.material.elastic.psi, Tabulated) else _AIM
        trial = _TRIAL_MULTIPLE * self._stiffness
        balance = self._solve(Volumetric(trial))
        return np.where(balance.converged, trial * self._losses(balance) / aim, 0)

    def _floor(self, multiple: float) -> float:
        return multiple * checked_shear(self.material.shear)

    def _solve(self, volumetric: Volumetric) -> Balance:
        material = replace(self.material, volumetric=volumetric)
        return equilibrate(material, self._F, self._free, self._R, self._shears)

    def _losses(self, balance: Balance) -> np.ndarray:
        """The largest relative error [n] of a measured stress, be it nominal or Cauchy."""
        found, fitted = (
            np.where(self._read, [state.P, state.cauchy], 0) for state in (balance, self._fitted)
        )
        scale = np.maximum(np.abs(fitted), _SMALL_STRESS * np.abs(fitted).max((2, 3), keepdims=True))
        errors = np.divide(np.abs(found - fitted), scale, out=np.zeros_like(scale), where=scale > 0)
        return np.nan_to_num(errors.max((0, 2, 3)))


def _rounded_up(value: float) -> float:
    """To two digits."""
    if not value:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / step) * step:.2g}")


def loss_note(tests: MeasuredTests, accuracy: Accuracy | None) -> list[str]:
    """A warning, if the user's bulk modulus loses more than is tolerated."""
    if not accuracy or accuracy.loss <= TOLERATED_LOSS:
        return []
    bulk, unit = tests.sufficient_bulk(1), tests.material.unit
    cure = option("bulk_modulus", f"{bulk:g} {unit}" if unit else bulk)
    which = "the measured" if accuracy.largest_bulk == tests.material.measured_bulk else "this"
    return [
        f"With {which} bulk modulus, the stress in a solver is up to {100 * accuracy.loss:.1f} % off "
        f"the model's, since the volume changes. {cure} keeps that under {100 * TOLERATED_LOSS:g} %."
    ]
