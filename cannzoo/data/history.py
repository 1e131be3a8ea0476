"""What a test did over time: how fast it ran, where it turned back, and where it was held.

Every function takes the strain [n], which is 0 at rest, in the order measured. Times are in seconds.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cannzoo.data.noise import jitter, noise_by_row, resolution
from cannzoo.data.paths import REVERSAL, is_ordered, turning_points
from cannzoo.data.rows import Array, Indices, stride

# A stress that relaxes by less than this share of the peak has merely paused.
RELAXATION = 0.015
# A specimen that breaks is left with less than this share of its load.
BROKEN = 0.15
# Holds say little about the material if they last less than this share of the rest of the test,
_BRIEF = 0.2
# unless the stress falls by this share of its peak in one of them.
_STRONG_RELAXATION = 0.1
# A strain creeps if it gains this share of its reach under a steady stress, this many times slower than
# it was applied.
_CREEP, SLOWER = 0.02, 10
# The smallest cycle, as a share of the reach, and how many turns of such cycles are no mere wiggle.
_SMALL_CYCLE, _SMALL_TURNS = 0.015, 6
# A peak that passes all earlier ones by this share begins a new level.
_NEW_LEVEL = 0.03
# The rate is timed over this many equal steps of the reach.
_STEPS = 20
_LEGS_COMPARED = 100
# Rates and holds are looked for in about this many rows of a longer record.
_OVERVIEW = 20_000


class Segment(NamedTuple):
    """The rows from `first` to `last`, over which the strain moves one way or is `held`."""

    first: int
    last: int
    held: bool

    @property
    def rows(self) -> slice:
        return slice(self.first, self.last + 1)


def reach_of(values: Array) -> float:
    """The range of the values, with rest included."""
    return float(max(values.max(), 0) - min(values.min(), 0))


def turns(strain: Array, share: float = _SMALL_CYCLE) -> list[int]:
    """As `turning_points`, for every reversal that passes both the noise and this `share` of the reach."""
    reach = reach_of(strain)
    noise = jitter(strain) if len(strain) > 50 else 0.0
    return turning_points(strain, max(share * reach, min(10 * noise, 0.3 * reach)))


def unloads(strain: Array, timed: bool) -> bool:
    """Whether the strain turns back towards rest.

    Without a time, it must come and go step by step: a jump only joins two lists of states.
    """
    if len(strain) < 3 or not (timed or is_ordered(strain)):
        return False
    if timed:
        small = np.abs(strain[turns(strain)[1:-1]])
        oscillates = np.count_nonzero(small > 2 * REVERSAL * small.max(initial=0)) >= _SMALL_TURNS
        if oscillates and small.max() > 2 * REVERSAL * reach_of(strain):
            return True
        return len(small) > 0 and len(turns(strain, REVERSAL)) > 2
    rows = turning_points(strain)[:_LEGS_COMPARED]
    return any(
        _passes(strain[start:turn], strain[turn]) and _passes(strain[turn + 1 : end + 1], strain[turn])
        for start, turn, end in zip(rows, rows[1:], rows[2:], strict=False)
    )


def _passes(leg: Array, peak: float) -> bool:
    """Whether two rows or more of a leg lie between rest and its peak."""
    return bool(np.count_nonzero((leg * peak > 0.02 * peak**2) & (leg * peak < 0.98 * peak**2)) >= 2)


def levels(strain: Array) -> Indices:
    """The level of each row, from 0. A level begins with a loading that passes every earlier peak."""
    level, reached = np.zeros(len(strain), np.intp), 0.0
    for start, end in pairwise(turns(strain)):
        if reached and abs(strain[end]) > (1 + _NEW_LEVEL) * reached:
            level[start + 1] = 1
        reached = max(reached, abs(strain[end]))
    return np.cumsum(level)


def speed(strain: Array, time: Array) -> float:
    """The rate of strain while the specimen moves, which holds and noise do not change.

    It is 0 at rest, and infinite for a step that takes no time.
    """
    strain, time = from_rest(strain[rows := _overview(time)], time[rows])
    if not (reach := reach_of(strain)):
        return 0.0
    if np.ptp(strain) < REVERSAL * reach:
        return np.inf
    steps = np.floor((strain - strain.min()) * (_STEPS / reach) + 0.5)
    arrivals = np.flatnonzero(np.diff(steps)) + 1
    # Noise carries the strain to and fro over one edge, and only the first crossing counts.
    edges = steps[arrivals] + steps[arrivals - 1]
    arrivals = np.append(0, arrivals[np.diff(edges, prepend=np.nan) != 0])
    moves, durations = np.abs(np.diff(strain[arrivals])), np.diff(time[arrivals])
    moves, durations = moves[moves > 0], durations[moves > 0]
    pace = np.quantile(durations / moves, 0.5, weights=moves, method="inverted_cdf")
    return float(1 / pace) if pace > 0 else np.inf


def from_rest(strain: Array, time: Array) -> tuple[Array, Array]:
    """The history with its start, at rest at time 0, where the rows begin later."""
    return (np.append(0, strain), np.append(0, time)) if time[0] > 0 else (strain, time)


def travelled(strain: Array) -> Array:
    """The length of the path up to each row, from the first. Noise about a leg does not add to it."""
    length = np.zeros(len(strain))
    for first, last in pairwise([0, *turns(strain)[1:-1], len(strain) - 1]):
        moved = strain[first : last + 1] - strain[first]
        way = np.sign(moved[np.abs(moved).argmax()])
        length[first : last + 1] = length[first] + np.maximum.accumulate(way * moved)
    return length


def time_at_rate(strain: Array, rate: float) -> Array:
    """The time at each row of a test that sets out from rest and always moves at `rate`."""
    return (abs(strain[0]) + travelled(strain)) / abs(rate)


def segments(strain: Array, time: Array | None) -> list[Segment]:
    """The record as legs and holds. Neighbours share the row between them."""
    still = [] if time is None else [rows for rows in standstills(strain, time) if rows.stop > rows.start + 1]
    inside = np.zeros(len(strain), bool)
    edges = {0, len(strain) - 1}
    for rows in still:
        inside[rows.start : rows.stop - 1] = True
        edges |= {rows.start, rows.stop - 1}
    edges |= {row for row in turns(strain)[1:-1] if not inside[row]}
    return [Segment(first, last, bool(inside[first])) for first, last in pairwise(sorted(edges))]


def standstills(strain: Array, time: Array) -> list[slice]:
    """The rows in which the strain stands still, at rest or away from it."""
    rate = speed(strain, time)
    return _plateaus(strain, time, 0.04 * reach_of(strain) / rate if rate else 0.0)


def _plateaus(values: Array, time: Array, shortest: float) -> list[slice]:
    """Where `values` stay within their noise, or 0.5 % of their reach, for over `shortest` seconds."""
    rows = _overview(time)
    seen, clock = values[rows], time[rows]
    if len(seen) < 3 or not (reach := reach_of(seen)):
        return []
    width = np.clip(16 * jitter(values), 0.005 * reach, 0.1 * reach)
    # A steady ramp takes longer to cross a wider band.
    shortest *= max(100 * width / reach, 1)
    joined = np.zeros(len(seen), bool)
    # Noise may straddle the edge of a band, but not those of two sets that lie half a band apart.
    for shift in (0.25, 0.75):
        starts = np.flatnonzero(np.diff(np.floor(seen / width + shift), prepend=np.nan))
        lengths = np.diff(starts, append=len(seen))
        inside = np.repeat(clock[starts + lengths - 1] - clock[starts] > shortest, lengths)
        inside[starts] = False
        joined |= inside
    edges = np.flatnonzero(np.diff(joined, append=False)).reshape(-1, 2)
    # A plateau may begin and end among the rows that the overview skips.
    starts, stops = np.append(0, rows[:-1] + 1), np.append(rows[1:], len(values))
    return [without_ramps(values, slice(starts[first], stops[last])) for first, last in edges]


def without_ramps(values: Array, still: slice) -> slice:
    """A standstill without the ends of the ramps that lead to it and from it."""
    held = values[still]
    sample = held[:: stride(len(held))]
    centre = np.median(sample)
    tolerance = max(3 * np.median(np.abs(sample - centre)), 1e-4 * abs(held[0]))
    level = np.flatnonzero(np.abs(held - centre) <= tolerance)
    return slice(int(still.start + level[0]), int(still.start + level[-1] + 1))


def _overview(time: Array) -> Indices:
    """Rows at even steps of their number and of their time: a machine may log a hold sparsely."""
    if len(time) <= _OVERVIEW:
        return np.arange(len(time))
    picked = np.zeros(len(time), bool)
    picked[np.linspace(0, len(time) - 1, _OVERVIEW // 2).astype(np.intp)] = True
    picked[np.searchsorted(time[:-1], np.linspace(time[0], time[-1], _OVERVIEW // 2))] = True
    return np.flatnonzero(picked)


def holds(strain: Array, time: Array, stress: Array | None) -> bool:
    """Whether the stress relaxes at a held strain, or the strain creeps under a held stress.

    A brief dwell does not count. Without stresses, any hold away from rest does.
    """
    if len(strain) < 3:
        return False
    rows = _overview(time)
    strain, time, stress = strain[rows], time[rows], None if stress is None else stress[rows]
    loaded = [s for s in standstills(strain, time) if abs(strain[s.start]) > 0.05 * reach_of(strain)]
    if stress is None:
        return bool(loaded)
    unbroken = [(still, last_unbroken_row(np.abs(stress[still]))) for still in loaded]
    loaded = [s if last is None else slice(s.start, s.start + last + 1) for s, last in unbroken]
    falls = [_relaxation(stress, still) for still in loaded]
    held = sum(np.ptp(time[s]) for s, fall in zip(loaded, falls, strict=True) if fall > RELAXATION)
    if held > _BRIEF * (time[-1] - time[0] - held) or max(falls, default=0) > _STRONG_RELAXATION:
        return True
    return bool(creep_holds(strain, time, stress))


def last_unbroken_row(load: Array) -> int | None:
    """The row before a `load` is gone for good within two steps. Relaxation takes longer, or leaves more."""
    if load[-1] > BROKEN * load.max():
        return None
    left = np.maximum.accumulate(load[::-1])[::-1]
    gone = (left[2:] < BROKEN * load[:-2]) & (load[:-2] > 0.2 * load.max())
    if not gone.any():
        return None
    row = int(gone.argmax())
    if np.median(load[row + 2 :]) > 0.02 * load[row] + 2 * jitter(load[row + 2 :]):
        return None
    return row + 1 if load[row + 1] > 0.9 * load[row] else row


def _relaxation(stress: Array, still: slice) -> float:
    """By which share of the record's peak the stress falls in a hold. 0 if noise could explain it."""
    load = stress[still] * np.sign(stress[still].mean())
    early, late = max(len(load) // 100, 1), max(len(load) // 4, 1)
    start, end = np.median(load[:early]), np.median(load[-late:])
    chance = 0.0
    if len(load) > 7:
        noise = noise_by_row(load)
        chance = noise.limit(1) * (1 / early + 1 / late) ** 0.5
    if len(load) < 3 or start - end <= max(chance, resolution(stress)):
        return 0.0
    return float((start - end) / max(np.quantile(np.abs(stress), 0.99), start))


def creep_holds(strain: Array, time: Array, stress: Array) -> list[slice]:
    """The rows of each plateau of the stress on which the strain slows down. On a foam's, it does not."""
    peak, duration = np.abs(stress).max(), time[-1] - time[0]
    found = []
    for steady in _plateaus(stress, time, 0.01 * duration):
        first, last = steady.start, steady.stop - 1
        if abs(stress[first]) < 0.1 * peak or time[last] - time[first] < _BRIEF * duration:
            continue
        third = max((last - first) // 3, 1)
        end = np.abs(strain[last - third + 1 : last + 1])
        gain = np.median(end) - abs(strain[first])
        applied = speed(strain[: first + 1], time[: first + 1]) if first else np.inf
        crept = gain > max(_CREEP * reach_of(strain), 5 * jitter(strain))
        if crept and gain / (time[last] - time[first]) < applied / SLOWER:
            found.append(steady)
    return found
