"""The zoo's entries that are most like a material."""

import numpy as np

from cannzoo import zoo
from cannzoo.data import Curve, units
from cannzoo.models import elastic_part
from cannzoo.report.traces import Material

_STRETCHES = np.array([0.4, 0.55, 0.7, 0.85, 0.99, 1.01, 1.15, 1.3, 1.6, 2.0, 3.0, 5.0])
# The most entries that are named, and the factor on the stress within which they lie, in root mean square.
_COUNT, _FACTOR = 3, 2.5


def profile(result: Material) -> dict[str, float]:
    """The nominal stress of a slow, first uniaxial test by its stretch: next to rest, and where checked."""
    assert result.tested_range is not None
    low, high = result.tested_range.modes["uniaxial"]
    stretches = _STRETCHES[(min(low, 0.99) <= _STRETCHES) & (max(high, 1.01) >= _STRETCHES)]
    stress = elastic_part(result.model).curve_stress(Curve("profile", "uniaxial", stretches))
    return {f"{stretch:g}": float(f"{one:.4g}") for stretch, one in zip(stretches, stress, strict=True)}


def similar_entries(result: Material) -> dict[str, float]:
    """By name, nearest first, how many times as stiff as this material each similar entry is."""
    if not result.model.unit:
        return {}
    own, distances, factors = profile(result), {}, {}
    for name, card in zoo.entries().items():
        if "profile" not in card or card.get("compressible", False) != result.model.compressible:
            continue
        theirs, in_own_unit = card["profile"], units.factor(card["stress_unit"], result.model.unit)
        with np.errstate(all="ignore"):
            logs = np.log([in_own_unit * np.divide(theirs[key], own[key]) for key in own.keys() & theirs])
        if (distance := np.sqrt(np.mean(logs**2))) < np.log(_FACTOR):
            distances[name], factors[name] = distance, float(np.exp(logs.mean()))
    return {name: factors[name] for name in sorted(distances, key=distances.__getitem__)[:_COUNT]}
