"""The zoo's entries that are most like a material."""

from typing import NamedTuple

import numpy as np

from cannzoo import zoo
from cannzoo.data import Curve, units
from cannzoo.models import elastic_part
from cannzoo.report.traces import Material, found_once

_STRETCHES = np.array([0.4, 0.55, 0.7, 0.85, 0.99, 1.01, 1.15, 1.3, 1.6, 2.0, 3.0, 5.0])
_COUNT = 2
# The ratio of an entry's stress to the material's lies within the first factor, and varies by less than the
# second.
_FACTOR, _CHANGE = 5.0, 2.0
# An entry must be checked over this share of the material's logarithmic strain.
_OVERLAP = 0.5


class Similar(NamedTuple):
    """An entry whose stress is `factor` times the material's. `distance` is the RMS of the ratio's log."""

    distance: float
    name: str
    material: str
    factor: float


def profile(result: Material) -> dict[str, float]:
    """The nominal stress of a slow, first uniaxial test by its stretch: next to rest, and where checked."""
    assert result.tested_range is not None
    low, high = result.tested_range.modes["uniaxial"]
    stretches = _STRETCHES[(min(low, 0.99) <= _STRETCHES) & (max(high, 1.01) >= _STRETCHES)]
    stress = elastic_part(result.model).curve_stress(Curve("profile", "uniaxial", stretches))
    return {f"{stretch:g}": float(f"{one:.4g}") for stretch, one in zip(stretches, stress, strict=True)}


@found_once
def similar_entries(result: Material) -> list[Similar]:
    """Nearest first, and of the same kind: a foam for a foam, and fibres for fibres."""
    if not result.model.unit:
        return []
    own, found = profile(result), []
    kind = result.model.compressible, result.model.symmetry == "isotropic"
    for name, card in zoo.entries().items():
        if "profile" not in card or kind != (
            card.get("compressible", False),
            card["symmetry"] == "isotropic",
        ):
            continue
        theirs, in_own_unit = card["profile"], units.factor(card["stress_unit"], result.model.unit)
        shared = [stretch for stretch in own if stretch in theirs]
        with np.errstate(all="ignore"):
            logs = np.log([in_own_unit * np.divide(theirs[key], own[key]) for key in shared])
        is_alike = np.abs(logs).max() < np.log(_FACTOR) and np.ptp(logs) < np.log(_CHANGE)
        if is_alike and _span(shared) >= _OVERLAP * _span(list(own)):
            distance, factor = np.sqrt(np.mean(logs**2)), np.exp(logs.mean())
            found.append(Similar(float(distance), name, card["material"].partition(",")[0], float(factor)))
    return sorted(found)[:_COUNT]


def _span(stretches: list[str]) -> float:
    return float(np.log(float(stretches[-1]) / float(stretches[0])))
