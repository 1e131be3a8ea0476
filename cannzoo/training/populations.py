"""What the scatter between specimens adds to a fit: sentences on it, and doubt about its parameters."""

import numpy as np
from scipy.special import stdtrit

from cannzoo.data import Experiment
from cannzoo.data.cohort import Cohort, CohortTest, strain_size
from cannzoo.data.modes import LOAD_MODES
from cannzoo.data.repeats import position
from cannzoo.errors import option
from cannzoo.text import percent
from cannzoo.training.rows import Rows

_LISTED = 6


def scatter_notes(data: Experiment, cohort: Cohort | None) -> list[str]:
    """A sentence on the population, and one for each test that was repeated."""
    if cohort is None:
        named = {curve.specimen for curve in data.curves if curve.specimen}
        if len(named) < 2:
            return []
        return [
            f"No two of the {len(named)} specimens have a test in common, so their scatter is not known, and "
            "they are fitted as one."
        ]
    repeated = [test for test in cohort.tests if len(test.series) > 1]
    return [
        f"The fit is the mean of {cohort.count} specimens, and the bands cover a new one. Errors on left-out "
        "specimens include their scatter. "
        f"Export with {option('member', 'soft')} or {option('member', 'stiff')} for the ends of their range.",
        *(_sentence(test, data) for test in repeated[:_LISTED]),
    ]


def _sentence(test: CohortTest, data: Experiment) -> str:
    size = strain_size(test.path)
    early, last = int(np.abs(size - size.max() / 4).argmin()), int(size.argmax())
    ratios = np.exp(test.logarithms)
    deviation = np.sqrt(ratios.var(0, ddof=1) + test.variances.mean(0))
    along = test.path.amount if test.axis == 1 or test.path.stretch_2 is None else test.path.stretch_2
    return (
        f"{len(test.series)} curves repeat the test of {data.series[test.series[0]].name!r}. The stress "
        f"scatters with a standard deviation of {percent(deviation[early])} at a "
        f"{LOAD_MODES[test.path.mode].variable} of {along[early]:.3g}, and {percent(deviation[last])} at "
        f"{along[last]:.3g}."
    )


def sampling_margin(rows: Rows, response: np.ndarray) -> np.ndarray:
    """Half the 95 % interval [p] that comes from having few specimens.

    `response` [n, p] is the change of each weight with the logarithm of each row's stress. So each specimen's
    ratios give the weights that it would have alone, and their standard error is that of the mean's.
    """
    squares = np.zeros(response.shape[1])
    if (cohort := rows.cohort) is None:
        return squares
    everything = cohort.data.series
    shifts: dict[tuple[int, ...], np.ndarray] = {}
    for test in cohort.tests:
        knots, count = position(test.path), len(test.specimens)
        along = np.concatenate([position(everything[index].curve) for index in test.series])
        shares = np.array([np.interp(along, knots, unit) for unit in np.eye(len(knots))])
        at_knots = shares @ response[np.isin(rows.series, test.series)]
        circle = tuple(test.specimens)
        shifts[circle] = shifts.get(circle, 0) + np.expm1(test.logarithms) @ at_knots
        # What was not measured of a specimen is in doubt, and only those that had the test tell of it.
        unseen = np.sqrt(test.variances.mean(0) / len(test.series)) @ at_knots
        squares += (stdtrit(count - 1, 0.975) * unseen) ** 2
    for own in shifts.values():
        squares += stdtrit(len(own) - 1, 0.975) ** 2 * own.var(0, ddof=1) / len(own)
    return np.sqrt(squares)
