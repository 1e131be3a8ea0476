"""Faults of a record that is read whole, with its cycles and holds.

Such a record is searched leg by leg, and its stress may fall for good reasons: it relaxes, and it lags.
"""

from dataclasses import replace

import numpy as np

from cannzoo.data import history
from cannzoo.data.noise import jitter, resolution
from cannzoo.data.paths import REVERSAL
from cannzoo.data.readers.cleaning import failure, spikes
from cannzoo.data.readers.cleaning.crushing import is_crushed, is_squeezed
from cannzoo.data.readers.cleaning.record import Record
from cannzoo.data.readers.cleaning.rest import end_of_slack
from cannzoo.data.readers.options import Options
from cannzoo.data.rows import Array, Indices, Mask, stride
from cannzoo.errors import option

# A stress also falls where the test slows down. A tear needs this share of the earlier speed after it.
_SAME_SPEED = 0.75


def is_history(record: Record) -> bool:
    """Whether the record unloads or holds."""
    strain, time = record.moved, record.arrays.get("time")
    if history.unloads(strain, timed=time is not None) and (time is not None or record.is_one_path):
        return True
    stress = record.stress if record.stress_keys else None
    return time is not None and history.holds(strain, time - time[0], stress)


def end_of_first_loading(record: Record) -> int:
    """The row at which the record first turns back or is held. Small cycles before it do not count."""
    strain = record.moved
    far = np.abs(strain - strain[0]) > REVERSAL * history.reach_of(strain)
    if not far.any():
        return 0
    set_out = int(far.argmax())
    return next(one.last for one in record.segments if one.last >= set_out)


def stress_spikes(record: Record) -> Mask:
    spiked = np.zeros(len(record), bool)
    for key in record.stress_keys:
        stress, found = record.arrays[key], np.zeros(len(record), bool)
        smallest = spikes.SMALLEST * np.ptp(np.quantile(stress[:: stride(len(stress))], [0.005, 0.995]))
        steps = np.diff(stress)
        for leg in (leg for leg in record.segments if _leaps(steps[leg.first : leg.last], smallest)):
            # In a hold the rows are counted, from a number that cannot pass for rest.
            count = leg.last - leg.first + 1
            along = np.arange(count, 2.0 * count) if leg.held else record.strain[leg.rows]
            found[leg.rows] |= spikes.in_run(along, stress[leg.rows], smallest)
        # The stress also peaks where a test slows down, but it does not leap there.
        for first, stop in np.flatnonzero(np.diff(found, prepend=False, append=False)).reshape(-1, 2):
            found[first:stop] = _leaps(steps[max(first - 1, 0) : stop], smallest)
        spiked |= found
    return spiked


def _leaps(steps: Array, smallest: float) -> bool:
    """Whether these steps of the stress go both up and down as a spike of that size does."""
    return bool(min(steps.max(), -steps.min()) > smallest / 2)


def drop_failure(record: Record, options: Options) -> Record:
    """Leave out all that follows a tear in a loading, or a break at any time."""
    if not record.is_one_path or not record.stress_keys:
        return record
    ends = [_last_unbroken_row(record), None if is_crushed(record, options) else _first_tear(record, options)]
    last = min((row for row in ends if row is not None), default=None)
    if last is None:
        return record
    place = f"{record.strain[last] + record.rest:.4g}"
    return record.drop(np.arange(len(record)) > last, failure.cause([place]), failure.cure())


def _last_unbroken_row(record: Record) -> int | None:
    """A load that is gone for good was only taken off if the strain went back with it."""
    last = history.last_unbroken_row(np.abs(record.stress))
    if last is None:
        return None
    before, after = np.abs(record.moved[[last, min(last + 2, len(record) - 1)]])
    return last if after > 0.95 * before else None


def _first_tear(record: Record, options: Options) -> int | None:
    thins = record.measure == "nominal" and record.mode != "simple_shear" and not is_squeezed(record, options)
    clock = record.arrays.get("time", np.arange(len(record), dtype=float))
    for leg in (leg for leg in record.segments if not leg.held):
        x, y = np.abs(record.moved[leg.rows]), record.stress[leg.rows]
        if x[-1] > x[0] and (
            last := _last_untorn_row(x, y * np.sign(y[np.abs(y).argmax()]), clock[leg.rows], thins)
        ):
            return leg.first + last
    return None


def _last_untorn_row(x: Array, y: Array, clock: Array, thins: bool) -> int | None:
    # A leg that comes through rest loads the specimen from there on.
    start = int(x.argmin())
    x, y, clock = x[start:], y[start:], clock[start:]
    sample = np.append(y[:: stride(len(y))], y[-1])
    if len(y) < 5 or (np.maximum.accumulate(sample) - sample).max() < 0.02 * y.max():
        return None
    last = failure.last_sound_row(x, y, thins)
    if last is None:
        return None
    before, after = (x[last] - x[0]) * (clock[-1] - clock[last]), (x[-1] - x[last]) * (clock[last] - clock[0])
    return start + last if after > _SAME_SPEED * before or y[-1] < history.BROKEN * y[last] else None


def drop_return(record: Record) -> Record:
    """Leave out a last row or two that a machine saved after it had gone back."""
    rows = history.turns(record.strain, REVERSAL)
    if len(rows) < 3 or len(record) - rows[-2] > 3 or rows[-2] - rows[-3] < 10:
        return record
    steps = np.abs(np.diff(record.strain[rows[-3] :]))
    if steps[-2:].max() < 5 * np.median(steps):
        return record
    cure = f"{option('keep', 'spikes')} keeps them."
    return record.drop(np.arange(len(record)) > rows[-2], "The strain leaps back at the very end", cure)


def cut_at(record: Record, until: float) -> Record:
    """End the record where it first passes the stretch `until`, since all that follows depends on that."""
    beyond = np.maximum.accumulate(failure.rows_past(record, until))
    return failure.cut(record, beyond, until)


def is_preloaded(record: Record, first_peak: int, offset: float) -> bool:
    """Whether the stress at rest was a real load: the specimen later goes slack at none, not at `offset`."""
    x = np.abs(record.strain[first_peak:])
    near_rest = record.stress[first_peak:][x < REVERSAL * x[0]]
    if len(near_rest) < 3:
        return False
    quartiles = np.quantile(near_rest, [0.25, 0.75])
    flat = np.ptp(quartiles) < 0.01 * np.ptp(record.stress) + 2 * jitter(record.stress)
    return bool(flat and abs(quartiles.mean()) < abs(offset) / 2)


def drop_slack(record: Record) -> Record:
    """Leave out the rows in which the grips have gone back further than the specimen.

    The strain then runs straight from where the load is lost to where it returns, as the specimen recovers.
    """
    if record.mode == "biaxial" or not record.stress_keys:
        return record
    side = np.sign(record.strain[np.abs(record.strain).argmax()])
    x, load = side * record.strain, side * record.stress
    nothing = max(3.5 * jitter(load), resolution(load), 0.003 * load.max())
    rows = history.turns(x)
    virgin = np.flatnonzero(x >= np.maximum.accumulate(x))
    slack = np.zeros(len(record), bool)
    for top, bottom, end in zip(rows, rows[1:], [*rows[2:], len(x) - 1], strict=False):
        if x[top] < x[bottom] or abs(load[bottom]) > nothing or load[top] < 10 * nothing:
            continue
        leg = np.arange(bottom, top - 1, -stride(bottom - top + 1))
        nearly_back = leg[np.argmax(x[leg] - x[bottom] > 0.02 * (x[top] - x[bottom]))]
        knee = end_of_slack(x[leg] - x[bottom], load[leg]) if load[nearly_back] <= nothing else None
        if knee is None:
            continue
        # A tissue's own toe carried next to nothing on the first loading too.
        at = x[bottom] + knee
        first_load = load[virgin[min(np.searchsorted(x[virgin], at), len(virgin) - 1)]]
        if first_load < 4 * nothing and x[bottom] > -0.02 * x.max():
            continue
        lost = top + int(np.argmax((x[top : bottom + 1] <= at) & (load[top : bottom + 1] <= nothing)))
        if "time" in record.arrays and _recovers(
            x[top : bottom + 1], record.arrays["time"][top:], lost - top
        ):
            continue
        unloaded = np.flatnonzero((load[bottom : end + 1] <= nothing) & (x[bottom : end + 1] <= at))
        regained = bottom + unloaded.max(initial=0)
        slack[lost + 1 : len(x) if x[regained:].max() <= at else regained] = lost > top
    cause = "The specimen goes slack while it is unloaded"
    return record.drop(slack, cause, f"{option('keep', 'offset')} keeps them.")


def _recovers(x: Array, time: Array, lost: int) -> bool:
    """Whether an unloading goes on far slower once the load is `lost`: the specimen's own recovery."""

    def slowness(start: float, end: float) -> float:
        """Over the way from 50 % to 90 % between two strains."""
        first, last = (np.argmax(x <= start + share * (end - start)) for share in (0.5, 0.9))
        return (time[last] - time[first - 1]) / (x[first - 1] - x[last])

    return bool(
        x[0] > x[lost] > x[-1] and history.SLOWER * slowness(x[0], x[lost]) < slowness(x[lost], x[-1])
    )


def split(record: Record, row: int) -> Record:
    """The rows up to `row`, which carry the later ones along through every change of origin or sign."""
    return replace(record.take(slice(row + 1)), later=record.take(slice(row + 1, None)).arrays)


def rejoined(first: Record, later_rows: Indices) -> Record:
    """The inverse of `split`, as a history. `later_rows` are the later rows' positions in the table."""
    arrays = {key: np.append(values, first.later[key]) for key, values in first.arrays.items()}
    rows = np.append(first.rows, later_rows)
    return replace(first, rows=rows, arrays=arrays, later={}, first_loading=len(first))
