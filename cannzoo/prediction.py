"""A model's stresses along the curves of a table, or along a sweep of one mode."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Unpack

import numpy as np
import pandas as pd

from cannzoo import devices
from cannzoo.checks import TestedRange
from cannzoo.data import Curve, Experiment, units
from cannzoo.data.keywords import ReadOptions, read
from cannzoo.data.modes import LOAD_MODES
from cannzoo.data.sweep import sweep
from cannzoo.errors import InputError, option
from cannzoo.folder import Card, Model, ModelLike, resolve
from cannzoo.folder.band import band_edges
from cannzoo.mechanics import Loads, deformation
from cannzoo.models import Inelastic, elastic_part
from cannzoo.models.many_curves import Reading, curve_stresses
from cannzoo.result import Solid
from cannzoo.training.scores import r_squared

# A history gets a note once it lasts this many times as long as the data tell of.
_LONGER = 1.5


@dataclass(frozen=True)
class Prediction:
    """The tidy table with predicted stresses, their 90 % band and a foam's lateral stretch added,
    R² wherever stresses were measured, and warnings.
    """

    table: pd.DataFrame
    r2: dict[str, float | None]
    notes: list[str]


@devices.on_cpu
def predict(
    model: ModelLike,
    data: object = None,
    *,
    to: float | Sequence[float] | None = None,
    hold: str | None = None,
    **options: Unpack[ReadOptions],
) -> Prediction:
    """Predict with a model, a result, a zoo name or a folder. Stresses take the data's unit and measure.

    A table without stresses gets nominal ones, in the model's unit. The options are the reader's. Each curve
    starts from a virgin material, and its rows follow one another in their order.

    Without `data`, the `mode` is swept from rest `to` a stretch, shear or volume ratio, or to several in
    turn, at the `rate`, and with a `hold` such as "60 s" at each.
    """
    model = resolve(model)
    data = experiment_for(model, data, to, hold, options)
    unit = data.unit or model.unit
    factor = units.factor(model.unit, unit) if model.unit else 1.0
    card = Card.parse(model.card)
    checked = TestedRange.stored(model) if isinstance(model, Solid) else None
    frames, r2, notes = [], {}, []
    stresses = iter(_stresses(model, card, [(curve, axis) for curve in data.curves for axis in _axes(curve)]))
    for curve in data.curves:
        predicted: dict[int, np.ndarray] = {}
        columns: dict[str, np.ndarray] = {}
        for axis in _axes(curve):
            name = f"{curve.measure}_stress{'' if axis == 1 else '_2'} [{unit}]"
            found = _with_band(model, card, curve, axis, next(stresses))
            columns |= {f"{kind}_{name}": factor * values for kind, values in found.items()}
            predicted[axis] = factor * found["predicted"]
        if isinstance(model, Solid) and model.compressible and LOAD_MODES[curve.mode].has_free_face:
            columns["predicted_lateral_stretch"] = model.deformation(curve)[:, 2, 2]
        frames.append(pd.DataFrame(columns))
        for series in curve.series:
            defined = np.isfinite(predicted[series.axis])
            r2[series.name] = r_squared(series.stress[defined], predicted[series.axis][defined])
        notes += _warnings(model, card, checked, curve)
    return Prediction(data.table().join(pd.concat(frames, ignore_index=True)), r2, notes)


def experiment_for(
    model: Model, data: object, to: float | Sequence[float] | None, hold: str | None, options: ReadOptions
) -> Experiment:
    """The curves that `predict` is asked for, read as those of the model's kind of material."""
    if _is_compressible(model):
        options = options | {"compressible": True}
    if data is None and to is not None:
        return sweep(to, hold, options)
    if data is None:
        raise InputError(f"Give the data to predict, or a sweep such as {option('to', 2)}.")
    if to is not None or hold is not None:
        named = option("hold" if to is None else "to")
        raise InputError(f"{named} describes a test in place of data. Give the one or the other.")
    return read(data, options, need_stress=False)


def _axes(curve: Curve) -> tuple[int, ...]:
    return (1, 2) if curve.mode == "biaxial" or curve.stress_2 is not None else (1,)


def _stresses(model: Model, card: Card, readings: list[Reading]) -> list[np.ndarray]:
    """The stress of each reading, in the model's unit."""
    own = [(curve, axis) for curve, axis in readings if not _needs_bulk_modulus(model, curve)]
    found = iter(curve_stresses(model, own) if isinstance(model, Solid) else starmap(model.curve_stress, own))
    return [
        _by_bulk_modulus(model, card, curve) if _needs_bulk_modulus(model, curve) else next(found)
        for curve, _ in readings
    ]


def _with_band(
    model: Model, card: Card, curve: Curve, axis: int, stress: np.ndarray
) -> dict[str, np.ndarray]:
    """The "predicted" stress [n], and the "low" and "high" edge of its band, if any."""
    if not card.band or _needs_bulk_modulus(model, curve):
        return {"predicted": stress}
    loads = Loads.along(curve, axis, compressible=_is_compressible(model))
    low, high = band_edges(card.band, model, loads, stress)
    return {"predicted": stress, "low": low, "high": high}


def _by_bulk_modulus(model: Model, card: Card, curve: Curve) -> np.ndarray:
    """The stress [n] of a nearly incompressible material in a volumetric or a confined test."""
    if not (card.bulk_modulus and isinstance(model, Solid)):
        return np.full(len(curve), np.nan)
    mean = card.bulk_modulus * (curve.amount - 1)
    return mean + elastic_part(model).stress(deformation(curve))[:, 0, 0]


def _is_compressible(model: Model) -> bool:
    return isinstance(model, Solid) and model.compressible


def _needs_bulk_modulus(model: Model, curve: Curve) -> bool:
    """Whether the test changes a volume that the model's energy keeps."""
    return LOAD_MODES[curve.mode].imposes_volume and not _is_compressible(model)


def _warnings(model: Model, card: Card, checked: TestedRange | None, curve: Curve) -> list[str]:
    if _needs_bulk_modulus(model, curve):
        unknown = (
            f"{curve.name!r} changes the volume, and no bulk modulus was measured: its stress is unknown."
        )
        return [] if card.bulk_modulus else [unknown]
    if not isinstance(model, Solid):
        return model.curve_notes(curve)
    notes = []
    if isinstance(model, Inelastic) and model.viscosity and curve.time is None:
        notes.append(
            f"{curve.name!r} has no time, so it is taken as so slow that the material is fully relaxed. "
            f"Give a time column, or a speed such as {option('rate', '0.01/s')}."
        )
    if card.time_window and curve.time is not None and curve.time[-1] > _LONGER * card.time_window[1]:
        notes.append(
            f"{curve.name!r} lasts {curve.time[-1]:g} s, and the data determine the relaxation only up to "
            f"{card.time_window[1]:.3g} s."
        )
    if checked and (outside := int((~checked.contains(elastic_part(model).deformation(curve))).sum())):
        notes.append(f"{outside} of {len(curve)} points of {curve.name!r} lie outside the checked range.")
    return notes
