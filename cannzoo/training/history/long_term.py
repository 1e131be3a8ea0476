"""Whether the data determine the long-term modulus: only a hold that has settled shows it."""

from dataclasses import replace

import numpy as np

from cannzoo.data import Series
from cannzoo.data.history import reach_of, standstills
from cannzoo.models import Inelastic
from cannzoo.models.history.least_squares import LEAST_LONG_TERM
from cannzoo.training.findings import POOR
from cannzoo.training.history.assembly import TrainedHistory
from cannzoo.training.history.guess import INDEPENDENT, Guess
from cannzoo.training.history.search import EXACT
from cannzoo.training.history.selection import Selection
from cannzoo.training.history.surrogate import SEARCH, SLOWER, Surrogate

# A hold has settled if stress over strain changes by less than the first share in its second half, as far as
# the noise lets one see, and if the noise would not hide the second.
_SETTLED, _HIDDEN = 0.015, 0.05
_LEAST_ROWS = 5
# A hold must outlast the slowest branch this many times, and lie this share of the reach from rest.
_OUTLASTS, _LOADED = 3.0, 0.1


def determines_long_term(selection: Selection, trained: TrainedHistory) -> bool:
    """It takes a settled hold, a model that follows it, and an energy that the floor does not prop up."""
    assert isinstance(trained.model, Inelastic)
    series, guess = trained.model.prony(), selection.chosen.guess
    on_floor = series.long_term < 2 * LEAST_LONG_TERM * (series.long_term + series.moduli.sum())
    if on_floor or guess.on_floor or trained.error > POOR:
        return False
    longest = max(map(longest_settled_hold, selection.whole.record.data.series))
    return bool(longest > _OUTLASTS * series.times.max()) and _excludes_slower(selection.thinned, guess)


def longest_settled_hold(series: Series) -> float:
    """The length in s of the longest hold, of the strain or of the stress, that has settled. Else 0."""
    strain, time, stress = series.curve.strain, series.curve.time, series.stress
    if time is None or len(time) < _LEAST_ROWS:
        return 0.0
    lengths = [
        float(np.ptp(time[hold]))
        for hold in [*standstills(strain, time), *series.creep]
        if np.abs(strain[hold]).min() > _LOADED * reach_of(strain)
        and _has_settled(time[hold], stress[hold] / strain[hold])
    ]
    return max(lengths, default=0.0)


def _has_settled(time: np.ndarray, secant: np.ndarray) -> bool:
    elapsed = time - time[0]
    first = min(int(np.searchsorted(elapsed, elapsed[-1] / 2)), len(time) - _LEAST_ROWS)
    if first < 1 or elapsed[first] <= 0 or elapsed[first] == elapsed[-1]:
        return False
    (drift, level), covariance = np.polyfit(
        np.log2(elapsed[first:] / elapsed[-1]), secant[first:], 1, cov=True
    )
    doubt = np.sqrt(covariance[0, 0])
    return bool(abs(drift) < min(_SETTLED * abs(level) + 2 * doubt, _HIDDEN * abs(level) - doubt))


def _excludes_slower(surrogate: Surrogate, guess: Guess) -> bool:
    """Whether the data rule out that a quarter of the long-term stress relaxes after the tests have ended."""
    assert surrogate.window is not None
    kept = replace(guess, shape=0.75 * guess.shape)
    strength = surrogate.long_term_strength(kept) / 3
    slower = kept.with_branches(np.array([strength]), np.log([SLOWER * surrogate.window[1]]))
    held = slower.last_branches(1)
    # Four variances, of a misfit with so many independent values.
    return surrogate.fitted(slower, SEARCH, held=held).misfit > (1 + 4 / INDEPENDENT) * guess.misfit + EXACT
