"""Other histories that a record allows, as a card stores them, and their stresses in any test."""

from collections.abc import Sequence

import numpy as np
import pydantic
from pydantic import NonNegativeFloat, PositiveFloat
from scipy.integrate import cumulative_trapezoid

from cannzoo import devices
from cannzoo.layers.history.scaled import StrainMap
from cannzoo.mechanics import Loads
from cannzoo.models import Inelastic
from cannzoo.models.history.effects import (
    Branch,
    Elastic,
    QuasiLinear,
    Scaled,
    Softening,
    maxwell_stresses,
    viscous_metrics,
)
from cannzoo.models.history.path import Path


class Alternative(pydantic.BaseModel, frozen=True, allow_inf_nan=False):
    """Another history, around the model's energy bent to suit it. Stresses are in units of the model's scale.

    `factors` are pairs of the model's elastic energy, rising from 0, and what its stress is multiplied by
    there. `softening` is 1/r, m and β. `branches` are pairs of a strength and a time in s, all of the kind
    `branch`. The record allows the material to lie this `share` of the way to it from the first
    alternative, which fits best.
    """

    factors: list[tuple[NonNegativeFloat, PositiveFloat]] = pydantic.Field(min_length=1)
    softening: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] | None
    branch: Branch | None
    branches: list[tuple[NonNegativeFloat, PositiveFloat]]
    share: float = pydantic.Field(ge=0, le=1)

    def bent(self, W: np.ndarray, stress: np.ndarray) -> Elastic:
        """Its elastic part, where the model has the energy W [N] and reads the elastic `stress` [N]."""
        energies, factors = np.transpose(self.factors)
        integrals = cumulative_trapezoid(factors, energies, initial=0)
        last = np.maximum(np.searchsorted(energies, W) - 1, 0)
        factor = np.interp(W, energies, factors)
        energy = integrals[last] + (W - energies[last]) * (factors[last] + factor) / 2
        energy = np.where(energies[-1] < W, integrals[-1] + (W - energies[-1]) * factor, energy)
        return Elastic.bare(energy, factor * stress)


@devices.on_cpu
def allowed_stresses(model: Inelastic, alternatives: Sequence[Alternative], loads: Loads) -> np.ndarray:
    """The stresses [k, n] in the model's unit, as far towards each alternative as the record allows.

    The free stretches are those that the model takes.
    """
    simulation = model.simulation()
    path = simulation.followed(loads).path if simulation.finds_own_shape(loads) else simulation.path(loads)
    W, stress = simulation.elastic_along(path)
    strain, maxwell = simulation.strain_map(), _maxwell_by_time(path, alternatives)
    found = [_stress(one, one.bent(W, stress), path, strain, maxwell) for one in alternatives]
    stresses = model.output_scale * np.array(found)[:, path.rows]
    return stresses[0] + np.array([[one.share] for one in alternatives]) * (stresses - stresses[0])


def _maxwell_by_time(path: Path, alternatives: Sequence[Alternative]) -> dict[float, np.ndarray]:
    """The stress [N] of each Maxwell branch at μ = 1. They go side by side, since each step takes a loop."""
    times = sorted({time for one in alternatives if one.branch == "maxwell" for _, time in one.branches})
    if not times:
        return {}
    stresses = maxwell_stresses(path, viscous_metrics(path, np.array(times)), path.reading)
    return dict(zip(times, stresses.T, strict=True))


def _stress(
    one: Alternative, elastic: Elastic, path: Path, strain: StrainMap, maxwell: dict[float, np.ndarray]
) -> np.ndarray:
    stress = elastic.stress
    if one.softening:
        stress = stress * Softening(path).share(elastic.energy, np.array(one.softening))
    if one.branch == "maxwell" or not one.branches:
        return stress + sum(modulus * maxwell[time] for modulus, time in one.branches)
    strengths, times = np.transpose(one.branches)
    at_rest = strain._replace(root=np.sqrt(one.factors[0][1]) * strain.root)
    effect = Scaled(path, at_rest, path.reading) if one.branch == "scaled" else QuasiLinear(path)
    return stress + effect(elastic, np.r_[strengths, np.log(times)]).stress
