"""The stresses of many curves in one call of a model, since a call costs far more than a state."""

from collections.abc import Sequence

import numpy as np

from cannzoo.data import Curve
from cannzoo.mechanics import Loads
from cannzoo.models.hyperelastic import Hyperelastic
from cannzoo.models.inelastic import Inelastic

# A curve, and the axis along which its stress is read.
Reading = tuple[Curve, int]


def joined_loads(readings: Sequence[Reading], compressible: bool) -> Loads:
    numbered = enumerate(readings)
    return Loads.joined(Loads.along(curve, axis, number, compressible) for number, (curve, axis) in numbered)


def by_reading(values: np.ndarray, readings: Sequence[Reading]) -> list[np.ndarray]:
    """Each reading's part of values [..., n] along the joined loads."""
    return np.split(values, np.cumsum([len(curve) for curve, _ in readings])[:-1], axis=-1)


def curve_stresses(model: Hyperelastic | Inelastic, readings: Sequence[Reading]) -> list[np.ndarray]:
    """`model.curve_stress` of each reading."""
    if not readings:
        return []
    return by_reading(model.predict_stress(joined_loads(readings, model.compressible)), readings)
