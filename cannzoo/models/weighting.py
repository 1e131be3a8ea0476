"""How much each measured point counts."""

import numpy as np

from cannzoo.data import Experiment, Series
from cannzoo.data.cohort import ratios_to_mean
from cannzoo.errors import InputError, option

ERRORS = ("absolute", "relative", "standard")
# A relative error means nothing at a stress lost in the noise, so stresses count as at least this
# share of their curve's largest.
_RELATIVE_FLOOR = 0.02


def sample_weights(
    data: Experiment, error: str = "absolute", ratios: list[np.ndarray] | None = None
) -> np.ndarray:
    """Weights [n] for the series of `data`, one after the other.

    Under "absolute", the weighted mean squared error is the mean over series of 1 − R², so a soft or
    a short curve counts as much as any other. Under "relative" it is the mean over series of the mean
    squared relative error. "standard" weights each point by its `stress_error`. Repeats of one test are
    measured by the size of their mean: by their own, the soft ones would count for more. `ratios` is
    `ratios_to_mean(data)`, for a caller that has it already.
    """
    if error not in ERRORS:
        raise InputError(f"{option('error')} must be one of {', '.join(ERRORS)}, not {error!r}.")
    ratios = ratios_to_mean(data) if ratios is None else ratios
    largest = max(float(np.abs(series.stress).max()) for series in data.series) or 1.0
    parts = [
        np.broadcast_to(_size(series, own, error, largest) ** -2, series.stress.shape)
        for series, own in zip(data.series, ratios, strict=True)
    ]
    if error != "standard":
        return np.concatenate([part * sum(map(len, parts)) / (len(parts) * len(part)) for part in parts])
    # One common factor makes errors comparable with those of "absolute", and changes no fit.
    weights, squares = np.concatenate(parts), np.concatenate([series.stress**2 for series in data.series])
    return weights * (
        sample_weights(data, ratios=ratios) @ squares / (weights @ squares) if squares.any() else 1.0
    )


def _size(series: Series, ratio: np.ndarray, error: str, largest: float) -> np.ndarray:
    stress = series.stress / ratio
    peak = np.abs(stress).max()
    if error == "standard":
        errors = series.curve.stress_error
        if errors is None or not (errors > 0).any():
            raise InputError(
                f"{option('error', error)} needs a stress_error column; {series.name!r} has none."
            )
        return np.maximum(errors, np.median(errors[errors > 0]) / 10) / ratio
    # The floors keep a flat curve, or one of pure noise, from outweighing all the others.
    if error == "relative":
        return np.maximum(np.abs(stress), max(_RELATIVE_FLOOR * peak, 1e-4 * largest))
    return np.maximum(stress.std(), max(0.1 * peak, 1e-3 * largest))
