"""How well predictions match measurements."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from cannzoo.data import Experiment, Series
from cannzoo.data.cohort import Cohort
from cannzoo.data.modes import LOAD_MODES
from cannzoo.folder import Score
from cannzoo.mechanics import Loads
from cannzoo.models import Hyperelastic, Inelastic

# Edges of the strain bands, as the largest engineering strain of a state.
BANDS = (0.0, 0.05, 0.25, 1.0, 3.0, np.inf)


def r_squared(measured: np.ndarray, predicted: np.ndarray) -> float | None:
    if not len(measured) or not np.ptp(measured):
        return None
    return 1 - float(np.mean((predicted - measured) ** 2) / np.var(measured))


def strain(series: Series) -> np.ndarray:
    """The imposed engineering strain [n]: |λ − 1|, the larger of the two in a biaxial test, or |γ|."""
    curve = series.curve
    first = np.abs(curve.amount - LOAD_MODES[curve.mode].rest)
    return first if curve.stretch_2 is None else np.maximum(first, np.abs(curve.stretch_2 - 1))


def band_names() -> list[str]:
    return [f"{100 * a:g}–{100 * b:g} %" if b < np.inf else f"over {100 * a:g} %" for a, b in pairwise(BANDS)]


def score(series: Series, predicted: np.ndarray) -> Score:
    error, reach = predicted - series.stress, strain(series)
    band = np.searchsorted(BANDS, reach - 1e-12) - 1
    bands = {
        name: float(np.linalg.norm(error[band == index]) / size)
        for index, name in enumerate(band_names())
        if (size := np.linalg.norm(series.stress[band == index])) > 0
    }
    return Score(r_squared(series.stress, predicted), float(np.sqrt(np.mean(error**2))), len(error), bands)


def by_series(data: Experiment, values: np.ndarray) -> list[np.ndarray]:
    """Split one value per measured stress into an array per series."""
    return np.split(values, np.cumsum([len(series.stress) for series in data.series])[:-1])


def scores(
    model: Hyperelastic | Inelastic,
    data: Experiment,
    cohort: Cohort | None = None,
    known: np.ndarray | None = None,
) -> dict[str, Score]:
    """The score of a three-dimensional model on each series of data in the model's unit.

    A caller that has the model's stress in every row gives it as `known`.
    """
    if known is None:
        known = model.predict_stress(Loads.measured(data, model.compressible))
    predicted = by_series(data, known)
    found = {}
    for index, (series, stress) in enumerate(zip(data.series, predicted, strict=True)):
        ratio = cohort.ratios[index] if cohort else np.ones(1)
        shape = None if (ratio == 1).all() else r_squared(series.stress, ratio * stress)
        found[series.name] = replace(
            score(series, stress), r2_of_shape=shape, lateral_error=_lateral_error(model, series)
        )
    return found


def _lateral_error(model: Hyperelastic | Inelastic, series: Series) -> float | None:
    if not model.compressible or (measured := series.curve.lateral_stretch) is None:
        return None
    return float(np.sqrt(np.mean((model.deformation(series.curve)[:, 2, 2] - measured) ** 2)))
