"""The specimens of an experiment whose tests were repeated, and how each differs from their mean.

A ratio is a specimen's stress as a multiple of the mean of all. It changes along a curve.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cannzoo.data.curve import Curve, Series
from cannzoo.data.experiment import Experiment
from cannzoo.data.mixed_model import NO_SERIES, Deviation, MixedModel, Observations, Places
from cannzoo.data.modes import LOAD_MODES
from cannzoo.data.repeats import position, same_tests, states_at
from cannzoo.data.rows import Array

# The most bins of one test, and of all the tests of one specimen.
_BINS, _BINS_OF_SPECIMEN = 12, 240
# Below this share of a test's largest stress, the ratio of two curves is that of their offsets.
_LEAST_STRESS = 0.005
# Ratios of a test that a specimen lacks are interpolated between these shares of the largest strain.
_GRID = np.linspace(0, 1, 41)


@dataclass(frozen=True)
class CohortTest:
    """One test, which these `series` followed, and the ratios in it at the k states of `path`.

    `logarithms` [m, k] are those of the ratios of m `specimens`: all that had the test, and all that can be
    compared with them through other tests. `variances` [m, k] say how far each is in doubt.
    """

    series: list[int]
    path: Curve
    axis: int
    specimens: np.ndarray
    logarithms: Array
    variances: Array

    @property
    def deviation(self) -> Array:
        """The standard deviation [k] of the logarithm of the stress, between specimens."""
        return np.sqrt(self.logarithms.var(0, ddof=1) + self.variances.mean(0))


@dataclass(frozen=True)
class Cohort:
    """`owners` numbers the specimen of each series, and `ratios` has those [n] of each series' points."""

    data: Experiment
    owners: np.ndarray
    tests: list[CohortTest]
    ratios: list[Array]

    @classmethod
    def of(cls, data: Experiment) -> Self | None:
        """The cohort, or None if no two specimens can be compared anywhere."""
        groups = same_tests(data)
        if all(len(group) == 1 for group in groups):
            return None
        everything, owners = data.series, _owners(data)
        bins = int(np.clip(_BINS_OF_SPECIMEN // np.bincount(owners).max(), 1, _BINS))
        tests = [_Test(group, everything, owners, bins) for group in groups]
        reach = max(strain_size(test.path).max() for test in tests)
        if (observed := _observations(tests, owners, reach)) is None:
            return None
        model, seen = MixedModel(observed), np.unique(observed.specimen)
        elsewhere = Places(np.full(len(_GRID), NO_SERIES), _GRID, _GRID)
        lacking = {one: model.deviation(one, elsewhere) for one in seen} if len(tests) > 1 else {}
        circles = _circles(observed, len(owners))

        found, ratios = [], [np.ones(len(series.stress)) for series in everything]
        for test in tests:
            knots, strain = position(test.path), strain_size(test.path) / reach
            own = {
                index: model.deviation(owners[index], Places(np.full(len(knots), index), strain, test.share))
                for index in test.group
                if owners[index] in seen
            }
            if not own:
                continue
            specimens = seen[np.isin(circles[seen], circles[owners[list(own)]])]
            had: dict[int, list[Deviation]] = {}
            for index, deviation in own.items():
                had.setdefault(owners[index], []).append(deviation)
            means, variances = np.stack(
                [
                    np.mean(had[one], 0)
                    if one in had
                    else [np.interp(strain, _GRID, x) for x in lacking[one]]
                    for one in specimens
                ],
                axis=1,
            )
            # The mean is that of the stresses, not of their logarithms.
            centre = np.log(np.exp(means).mean(0))
            for index, deviation in own.items():
                along = position(everything[index].curve)
                ratios[index] = np.exp(np.interp(along, knots, deviation.mean - centre))
            found.append(CohortTest(list(own), test.path, test.axis, specimens, means - centre, variances))
        return cls(data, owners, found, ratios)

    @property
    def count(self) -> int:
        """The number of specimens that could be compared."""
        return len(np.unique(np.concatenate([test.specimens for test in self.tests])))


def ratios_to_mean(data: Experiment) -> list[Array]:
    """The ratios [n] of each series, which are 1 where nothing is known of its specimen."""
    cohort = Cohort.of(data)
    return cohort.ratios if cohort else [np.ones(len(series.stress)) for series in data.series]


def strain_size(curve: Curve) -> Array:
    """√(I₁ − 3) [n], which grows like a strain in every mode; or |ln J| where the volume is imposed."""
    mode = LOAD_MODES[curve.mode]
    if mode.sheared:
        return np.abs(curve.amount)
    if mode.imposes_volume:
        return np.abs(np.log(curve.amount))
    first, second = curve.amount, curve.stretch_2 if mode.lateral is None else curve.amount**mode.lateral
    assert second is not None
    return np.sqrt(np.maximum(first**2 + second**2 + (first * second) ** -2 - 3, 0))


class _Bin(NamedTuple):
    """The mean nominal stress of some series about one position."""

    position: float
    series: np.ndarray
    stress: Array


class _Test:
    """The series of one test, cut into bins that hold about equally much of them."""

    def __init__(self, group: list[int], everything: list[Series], owners: np.ndarray, bins: int) -> None:
        members = [everything[index] for index in group]
        ends = np.array([(along.min(), along.max()) for along in (position(one.curve) for one in members)])
        edges = np.quantile(np.linspace(ends[:, 0], ends[:, 1], 50), np.linspace(0, 1, bins + 1))
        knots = np.unique(np.r_[edges, np.linspace(edges[0], edges[-1], _BINS + 1)].round(10))
        longest = members[int(np.ptp(ends, axis=1).argmax())]
        self.group, self.axis, self.path = group, longest.axis, states_at(longest.curve, knots)
        self.length = np.abs(ends).max()
        self.share = position(self.path) / self.length
        self.bins = self._bins(members, ends, edges, owners) if len(set(owners[group])) > 1 else []

    def _bins(self, members: list[Series], ends: Array, edges: Array, owners: np.ndarray) -> list[_Bin]:
        """Each bin is cut to what all the series cover that cover half of it, so they are compared alike."""
        starts, stops = np.maximum(ends[:, :1], edges[:-1]), np.minimum(ends[:, 1:], edges[1:])
        covered = stops - starts > 0.55 * np.diff(edges)
        start = np.where(covered, starts, edges[:-1]).max(0)
        stop = np.where(covered, stops, edges[1:]).min(0)
        stress = np.zeros(covered.shape)
        for row, series in enumerate(members):
            if (own := covered[row]).any():
                stress[row, own] = _mean_stress(series, start[own], stop[own])
        mean = stress.sum(0) / np.maximum(covered.sum(0), 1)
        usable = (stress * mean > 0) & (np.abs(mean) > _LEAST_STRESS * np.abs(mean).max())
        group = np.array(self.group)
        return [
            _Bin((start[column] + stop[column]) / 2, group[rows], np.abs(stress[rows, column]))
            for column, rows in enumerate(usable.T)
            if len(set(owners[group[rows]])) > 1
        ]


def _mean_stress(series: Series, start: Array, stop: Array) -> Array:
    """The mean of the nominal stress between each start and stop."""
    from scipy.interpolate import PchipInterpolator  # Slow to import, and only repeats need it.

    curve, stress = series.curve, series.stress
    if curve.measure == "cauchy" and LOAD_MODES[curve.mode].has_free_face:
        stress = stress / (
            curve.stretch_2 if series.axis == 2 and curve.stretch_2 is not None else curve.amount
        )
    along, same = np.unique(position(curve), return_inverse=True)
    work = PchipInterpolator(along, np.bincount(same, stress) / np.bincount(same)).antiderivative()
    return (work(stop) - work(start)) / (stop - start)


def _observations(tests: list[_Test], owners: np.ndarray, reach: float) -> Observations | None:
    series, stress, size, strain, share = [], [], [], [], []
    for test in (test for test in tests if test.bins):
        largest, centres = max(one.stress.mean() for one in test.bins), [one.position for one in test.bins]
        series += [one.series for one in test.bins]
        stress += [one.stress for one in test.bins]
        size += [one.stress / largest for one in test.bins]
        strain += list(strain_size(states_at(test.path, np.array(centres))) / reach)
        share += [centre / test.length for centre in centres]
    if not series:
        return None
    bins, index = np.repeat(np.arange(len(series)), [len(one) for one in series]), np.concatenate(series)
    places = Places(index, np.array(strain)[bins], np.array(share)[bins])
    return Observations(owners[index], bins, places, np.log(np.concatenate(stress)), np.concatenate(size))


def _owners(data: Experiment) -> np.ndarray:
    """A curve counts as a specimen by itself, unless the curves name several specimens."""
    several = len({curve.specimen for curve in data.curves if curve.specimen}) > 1
    numbers: dict[tuple[str, str], int] = {}
    curves = (series.curve for series in data.series)
    keys = ((one.specimen, "") if several and one.specimen else ("", one.name) for one in curves)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _circles(observed: Observations, specimens: int) -> np.ndarray:
    """A label for each specimen, the same for all that are linked by a chain of shared bins."""
    nodes = specimens + int(observed.bins.max()) + 1
    pairs = observed.specimen, specimens + observed.bins
    links = sparse.coo_array((np.ones(len(observed.bins)), pairs), (nodes, nodes))
    return connected_components(links, directed=False)[1][:specimens]
