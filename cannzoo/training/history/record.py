"""Measurements with a history as rows in their order, and what kind of test each row belongs to."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Self

import numpy as np

from cannzoo.checks import TestedRange
from cannzoo.data import Curve, Experiment, Series
from cannzoo.data.modes import LOAD_MODES
from cannzoo.mechanics import Loads
from cannzoo.models.history.path import Path, time_window
from cannzoo.models.weighting import sample_weights
from cannzoo.training.cross_validation import TAIL
from cannzoo.training.foams.lateral import LOOSE, lateral_roots, with_lateral_stress
from cannzoo.training.rows import Rows

# A test that goes less than this share of its reach to the other side of rest has only noise there.
_OTHER_SIDE = 0.05
# The search sees about this many rows, but at least so many of each leg of a curve.
_SEARCHED_ROWS, _ROWS_A_LEG = 500, 10
_FOLDS, _BLOCKS = 3, 9
# Tests have one amplitude if the least of their energies is this share of the largest.
_SAME_AMPLITUDE = 0.7
# A specimen is slack under this share of its largest stress, which matters past this share of its reach.
_NO_LOAD, _SLACK_STRAIN = 0.01, 0.05
# Noise may reach this share of the largest stress.
_NOISY_LOAD = 0.03


def history_rows(data: Experiment, error: str) -> Rows:
    """The rows of these data. Curves of one mode differ by their history, so none is taken for a repeat."""
    stresses = [series.stress for series in data.series]
    ratios = [np.ones(len(stress)) for stress in stresses]
    return Rows(
        Loads.measured(data, data.compressible),
        np.concatenate(stresses),
        sample_weights(data, error, ratios),
        series=np.repeat(np.arange(len(stresses)), [len(stress) for stress in stresses]),
        ratio_to_mean=np.concatenate(ratios),
        unit=data.unit,
        checked_range=partial(TestedRange.of, data=data),
        names=tuple(series.name for series in data.series),
        weights_are_given=error != "absolute",
        compressible=data.compressible,
    )


def with_lateral_history(rows: Rows) -> Rows:
    """A foam's rows, and for each test a second one that wants no stress at its lateral stretches."""
    held, source = with_lateral_stress(rows), rows.loads[lateral_roots(rows, LOOSE) > 0]
    curve, time = (
        np.r_[rows.loads.curve, source.curve + rows.loads.curve.max() + 1],
        np.r_[rows.loads.time, source.time],
    )
    return replace(held, loads=replace(held.loads, curve=curve, time=time))


@dataclass(frozen=True, eq=False)
class Record:
    """Some `rows` of the `data`, in their order. `index` [n] is the place of each in its curve."""

    data: Experiment
    rows: Rows
    index: np.ndarray

    @classmethod
    def of(cls, data: Experiment, rows: Rows) -> Self:
        return cls(data, rows, np.concatenate([np.arange(len(series.stress)) for series in data.series]))

    @cached_property
    def window(self) -> tuple[float, float] | None:
        """The relaxation times that the tests can show, in s; None without a time."""
        return time_window(self.rows.loads)

    @cached_property
    def path(self) -> Path:
        return Path.of(self.rows.loads)

    @cached_property
    def reach(self) -> np.ndarray:
        """How far each row [n] is from rest, as a neo-Hookean energy."""
        return plain_energy(self.path)[0]

    @cached_property
    def kind(self) -> np.ndarray:
        """The `kinds` [n] of the rows."""
        return self.kinds(self.path)

    @cached_property
    def first_loading(self) -> np.ndarray:
        """Which rows [n] are further from rest, on their side of it, than any before them in their test."""
        found = np.zeros(len(self.rows), bool)
        for side in (0, 1):
            reach = np.where(self.kind % 2 == side, self.reach, 0.0)
            found |= reach > self.path.before(reach[self.path.largest_so_far(reach)]) * (1 + 1e-9) + 1e-14
        return found

    @property
    def unloads(self) -> bool:
        """Whether rows that count lie well below an earlier peak, which alone can show softening."""
        below = self.reach < 0.8 * self.reach[self.path.largest_so_far(self.reach)]
        turns = np.array([series.curve.unloads for series in self.data.series])[self.rows.series]
        return bool(np.count_nonzero(below & turns & self.rows.informative) > 1)

    @cached_property
    def from_creep_on(self) -> np.ndarray:
        """Which rows [n] come after their test began to creep under a held stress."""
        begins = [min((hold.start for hold in one.creep), default=np.inf) for one in self.data.series]
        return self.index > np.array(begins)[self.rows.series]

    @cached_property
    def recovering(self) -> np.ndarray:
        """Which rows [n] come after the load of their test's last creep was taken off."""
        unloading = [one.creep if one.curve.unloads else [] for one in self.data.series]
        ends = [max((hold.stop for hold in holds), default=np.inf) for holds in unloading]
        return self.index >= np.array(ends)[self.rows.series]

    @cached_property
    def slack(self) -> np.ndarray:
        """Which rows [n] carry no load after an unloading, in a specimen that is not yet back at rest."""
        return self.at_rows([_slack(series) for series in self.data.series])

    @cached_property
    def out_of_contact(self) -> np.ndarray:
        """Which rows [n] may be no measurement of the material: slack ones, and a foam's that carry no load.

        A foam is stiff near rest, so a single row in which the platen has left it can mislead a fit.
        """
        if not self.rows.compressible:
            return self.slack
        return self.at_rows([_unloaded(series, _NOISY_LOAD) for series in self.data.series])

    @property
    def only_recovers(self) -> bool:
        """Whether all that unloads is the recovery after creep, with no second loading."""
        unloading = [series for series in self.data.series if series.curve.unloads]
        return bool(unloading) and all(
            len(series.curve.turning_points) <= 3 and series.creep for series in unloading
        )

    @property
    def holds_one_amplitude(self) -> bool:
        """Whether every test is a ramp and a hold, and all end about as far from rest."""
        peaks = [self.reach[self.rows.series == number].max() for number in np.unique(self.rows.series)]
        holds = all(curve.holds and not curve.unloads for curve in self.data.curves)
        return holds and min(peaks) > _SAME_AMPLITUDE * max(peaks)

    def at_rows(self, values: list[np.ndarray]) -> np.ndarray:
        """Those [n] of the record's rows, out of an array for each whole series."""
        return np.concatenate(values)[np.cumsum([0, *map(len, values)])[self.rows.series] + self.index]

    def kinds(self, path: Path) -> np.ndarray:
        """A number [N] for each step, shared by the steps that have one elastic curve.

        That is a test of one mode, direction and axis, on one side of rest. The far side's number is odd.
        """
        row = np.searchsorted(path.rows, np.arange(len(path)))
        setups = [(_setup(series.curve), series.axis) for series in self.data.series]
        numbers = {setup: number for number, setup in enumerate(dict.fromkeys(setups))}
        test = np.array([numbers[setup] for setup in setups])[self.rows.series[row]]
        drives = np.array([_drive(series.curve) for series in self.data.series])[self.rows.series[row]]
        strain = np.sum((path.F @ self.rows.loads.axes[row].mT - np.eye(3)) * drives, (1, 2))
        ahead, behind = np.zeros((2, len(numbers)))
        np.maximum.at(ahead, test, strain)
        np.maximum.at(behind, test, -strain)
        two_sided = (np.minimum(ahead, behind) > _OTHER_SIDE * np.maximum(ahead, behind))[test]
        return 2 * test + (two_sided & (strain < 0))

    def noise(self, residuals: np.ndarray) -> np.ndarray:
        """The part [n] of the residuals that their neighbours do not share; zero where a row lacks one."""
        series, counted = self.rows.series, self.rows.counted
        inside = (series[2:] == series[:-2]) & counted[2:] & counted[1:-1] & counted[:-2]
        return np.pad(-np.diff(residuals, 2) * inside / np.sqrt(6), 1)

    def thinned(self) -> Self:
        """With fewer rows, which take over the weights of those that are dropped."""
        if len(self.rows) <= 1.5 * _SEARCHED_ROWS:
            return self
        every, rows = self.data.series, self.rows
        starts = np.cumsum([0, *(len(series.stress) for series in every)])
        pairs = zip(every, starts, strict=False)
        kept = np.concatenate([start + _spread(one, _SEARCHED_ROWS // len(every)) for one, start in pairs])
        nearest = np.rint(np.interp(np.arange(len(rows)), kept, np.arange(len(kept)))).astype(int)
        weight = np.bincount(nearest, rows.weight) * (rows.weight[kept] > 0) * len(kept) / len(rows)
        return replace(self, rows=replace(rows.take(kept), weight=weight), index=self.index[kept])

    def left_out_tests(self) -> list[np.ndarray]:
        """Masks [n] of the rows of other rates and amplitudes: curves that have a like, and levels of one.

        First loading past all that is kept stays in, since no history can tell the energy there.
        """
        rows, test = self.rows, self.kind // 2
        levels = self.at_rows([series.curve.levels for series in self.data.series])
        runs = np.column_stack([test, rows.series, levels])
        found, run = np.unique(runs[rows.counted], axis=0, return_inverse=True)
        has_like = np.bincount(found[:, 0])[found[:, 0]] > 1
        fold = np.full(len(rows), -1)
        fold[rows.counted] = np.where(has_like, np.cumsum(has_like) % _FOLDS, -1)[run.ravel()]
        masks = []
        for number in range(_FOLDS):
            mask, kept_reach = fold == number, np.zeros(self.kind.max() + 1)
            np.maximum.at(kept_reach, self.kind, self.reach * (rows.counted & ~mask))
            masks.append(mask & ~(self.first_loading & (self.reach > 1.1 * kept_reach[self.kind])))
        return [mask for mask in masks if mask.any()]

    def tails(self) -> np.ndarray:
        """The mask [n] of each curve's last level, or of its last rows if it has only one."""
        masks = []
        for series in self.data.series:
            levels, place = series.curve.levels, np.arange(len(series.stress))
            masks.append(levels == levels[-1] if levels[-1] else place > (1 - TAIL) * (len(place) - 1))
        return np.concatenate(masks) & self.rows.informative

    def left_out_stretches(self) -> list[np.ndarray]:
        """Masks [n] that each leave out some stretches of every curve, which a single test allows too."""
        series = self.rows.series
        place = np.arange(len(series)) - np.searchsorted(series, series)
        block = place * _BLOCKS // np.bincount(series)[series] + series
        masks = [self.rows.informative & (block % _FOLDS == number) for number in range(_FOLDS)]
        return [mask for mask in masks if mask.any() and (self.rows.informative & ~mask).any()]


def plain_energy(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The energy [N] and the stress [N] of a neo-Hookean material with μ = 1, at any volume."""
    left = path.F @ path.F.mT
    energy = (np.trace(left, axis1=1, axis2=2) - 3) / 2 - np.log(np.linalg.det(path.F))
    return np.maximum(energy, 0), np.sum((left - np.eye(3)) * path.reading, (1, 2))


def _unloaded(series: Series, share: float) -> np.ndarray:
    """The rows after an unloading with under this share of the largest load, unless the load turns round."""
    strain, load = np.abs(series.curve.strain), series.stress * np.sign(series.stress.sum())
    if not series.curve.unloads or load.min() < -_NOISY_LOAD * load.max() or series.creep:
        return np.zeros(len(load), bool)
    return (load < share * load.max()) & (strain < np.maximum.accumulate(strain))


def _slack(series: Series) -> np.ndarray:
    """None are if first loading had next to no load at those strains either."""
    strain, load = np.abs(series.curve.strain), series.stress * np.sign(series.stress.sum())
    idle, first = _unloaded(series, _NO_LOAD), strain >= np.maximum.accumulate(strain)
    virgin = np.interp(strain, strain[first], load[first])
    telling = idle & (virgin > 5 * _NO_LOAD * load.max()) & (strain > _SLACK_STRAIN * strain.max())
    return idle & (np.count_nonzero(telling) > 2)


def _setup(curve: Curve) -> tuple[object, ...]:
    """What two curves share if they have one elastic response. Biaxial ones need the same ratio too."""
    ratio = 0
    if curve.stretch_2 is not None:
        strains = np.log([curve.amount, curve.stretch_2])
        furthest = strains[:, np.argmax(np.hypot(*strains))]
        ratio = round(np.degrees(np.arctan2(*furthest)) / 5)
    return curve.mode, curve.plane, round(curve.angle), round(curve.pre_stretch, 2), ratio


def _drive(curve: Curve) -> np.ndarray:
    """The entries [3, 3] of F whose sum tells the side of rest. A shear under load has only one side."""
    if LOAD_MODES[curve.mode].sheared:
        return (1 - np.eye(3)) if curve.pre_stretch == 1 else np.zeros((3, 3))
    return np.diag([1.0, 0.0 if curve.stretch_2 is None else 1.0, 0.0])


def _spread(series: Series, count: int) -> np.ndarray:
    """About `count` rows of a series: its turns, and on each leg some by row, by strain and by stress."""
    ends = sorted({0, *series.curve.turning_points, len(series.stress) - 1})
    kept = [np.array(ends)]
    for start, end in pairwise(ends):
        share = max(count * (end - start) // len(series.stress), _ROWS_A_LEG) // 2
        strain, stress = series.curve.strain[start : end + 1], series.stress[start : end + 1]
        # Running extremes, since noise would add length to a hold.
        measures = [
            np.arange(len(strain), dtype=float),
            _gone(strain),
            _gone(stress) + _gone(stress[::-1], True),
        ]
        for gone, number in zip(measures, (share, share // 2 + 1, share // 2 + 1), strict=True):
            kept.append(start + np.searchsorted(gone, np.linspace(0, gone[-1], number + 1)))
    return np.unique(np.concatenate(kept))


def _gone(values: np.ndarray, backwards: bool = False) -> np.ndarray:
    """The range [n] that the values have covered so far, or that reversed ones have left behind."""
    covered = np.maximum.accumulate(values) - np.minimum.accumulate(values)
    return covered[-1] - covered[::-1] if backwards else covered
