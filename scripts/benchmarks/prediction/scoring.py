"""How a prediction is judged, and the columns that sum up many of them.

The error of a test is the root mean square of (predicted − measured) over that of the measured stress.
Rows at rest do not count.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.common import percent
from cannzoo import Experiment, FitResult
from cannzoo.mechanics import Loads
from cannzoo.prior import Band, Posterior
from cannzoo.prior.tissue import TissuePosterior

ERRORS = ("Median error", "Mean", "Worst")
SUMMARY = (*ERRORS, "In the 90 % band", "Its median half-width")


class Outcome(NamedTuple):
    """The mean error of some tests; and at each point, whether the band holds it, and its relative width."""

    error: float
    held: np.ndarray
    half_width: np.ndarray


def error(predicted: np.ndarray, measured: np.ndarray) -> float:
    return float(np.linalg.norm(predicted - measured) / np.linalg.norm(measured))


def strained_rows(test: Experiment) -> tuple[Loads, np.ndarray]:
    """The loads away from rest, and the stresses that were measured under them."""
    loads, stress = (
        Loads.measured(test, test.compressible),
        np.concatenate([one.stress for one in test.series]),
    )
    return loads[loads.strained], stress[loads.strained]


def outcome(fitted: FitResult | Posterior | TissuePosterior, tests: Sequence[Experiment]) -> Outcome:
    errors, held, widths = [], [], []
    for loads, measured in map(strained_rows, tests):
        band = _band(fitted, loads)
        errors.append(error(band.stress, measured))
        held.append((band.low <= measured) & (measured <= band.high))
        # A shear test under a pre-stretch starts with a strain, but no shear stress.
        loaded = band.stress != 0
        widths.append((band.high - band.low)[loaded] / (2 * np.abs(band.stress[loaded])))
    return Outcome(float(np.mean(errors)), np.concatenate(held), np.concatenate(widths))


def _band(fitted: FitResult | Posterior | TissuePosterior, loads: Loads) -> Band:
    if not isinstance(fitted, FitResult):
        return fitted.band(loads.packed())
    stress = fitted.model.predict_stress(loads)
    low, high = fitted.band.edges(loads, stress)
    return Band(stress=stress, low=low, high=high)


def shown(error: float) -> str:
    return "over 1,000 %" if error > 10 else percent(error, 1 if error < 0.2 else 0)


def spread(errors: Sequence[float]) -> list[str]:
    """The cells under `ERRORS`."""
    return [shown(statistic(errors)) for statistic in (np.median, np.mean, np.max)]


def mean_error(outcomes: Sequence[Outcome]) -> str:
    return shown(np.mean([one.error for one in outcomes]))


def share_held(outcomes: Sequence[Outcome]) -> str:
    return percent(np.concatenate([one.held for one in outcomes]).mean())


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    """The cells under `SUMMARY`."""
    width = np.median(np.concatenate([one.half_width for one in outcomes]))
    return [*spread([one.error for one in outcomes]), share_held(outcomes), percent(width)]
