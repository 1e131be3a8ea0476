"""Measurements as the rows that are fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from cannzoo.checks import TestedRange
from cannzoo.data import Experiment
from cannzoo.data.cohort import Cohort
from cannzoo.layers.parameters import Extent
from cannzoo.mechanics import Loads, strain
from cannzoo.models import Hyperelastic
from cannzoo.models.weighting import sample_weights

NO_SERIES = -1
# Directions that differ by no more degrees than this count as one, since no strip is cut more exactly.
SAME_DIRECTION = 5.0


@dataclass(frozen=True, eq=False)
class Rows:
    """One row per measured stress: its load, value and weight, and the index of its series.

    `ratio_to_mean` is the row's stress over the mean of the specimens, if they form a `cohort`.

    Rows are left out by a weight of zero, so that every subset shares one compilation. `checked_range`
    gives the range of all the measurements for a model, whose symmetry and lateral stretches shape it.
    `names` are those of the series. The weights are given unless they only balance the curves. Rows that are
    no measurements come last, and are compared by their logarithm if `logarithmic`. The loads of
    `compressible` rows read the whole stress.
    """

    loads: Loads
    stress: np.ndarray
    weight: np.ndarray
    series: np.ndarray
    ratio_to_mean: np.ndarray
    unit: str
    checked_range: Callable[[Hyperelastic], TestedRange]
    names: tuple[str, ...] = ()
    weights_are_given: bool = True
    logarithmic: bool = False
    cohort: Cohort | None = None
    compressible: bool = False

    @classmethod
    def of(cls, data: Experiment, error: str = "absolute") -> Self:
        stresses = [series.stress for series in data.series]
        series = np.repeat(np.arange(len(stresses)), [len(stress) for stress in stresses])
        cohort = Cohort.of(data)
        ratios = cohort.ratios if cohort else [np.ones(len(stress)) for stress in stresses]
        return cls(
            Loads.measured(data, data.compressible),
            np.concatenate(stresses),
            sample_weights(data, error, ratios),
            series,
            np.concatenate(ratios),
            data.unit,
            partial(TestedRange.of, data=data),
            tuple(one.name for one in data.series),
            weights_are_given=error != "absolute",
            cohort=cohort,
            compressible=data.compressible,
        )

    def __len__(self) -> int:
        return len(self.stress)

    @cached_property
    def at_mean(self) -> Self:
        """With each specimen's stresses brought to the mean of all, which is what a material is fitted to."""
        if (self.ratio_to_mean == 1).all():
            return self
        return replace(self, stress=self.stress / self.ratio_to_mean, ratio_to_mean=np.ones(len(self)))

    def only(self, kept: np.ndarray) -> Self:
        return replace(self, weight=self.weight * kept)

    def take(self, rows: np.ndarray) -> Self:
        """Just these rows, in this order."""
        return replace(
            self,
            loads=self.loads[rows],
            stress=self.stress[rows],
            weight=self.weight[rows],
            series=self.series[rows],
            ratio_to_mean=self.ratio_to_mean[rows],
        )

    def extended(
        self, loads: Loads, stress: np.ndarray, weight: np.ndarray, logarithmic: bool = False
    ) -> Self:
        """With further rows, which are no measurements."""
        return replace(
            self,
            loads=Loads.joined([self.loads, loads]),
            stress=np.r_[self.stress, stress],
            weight=np.r_[self.weight, weight],
            series=np.r_[self.series, np.full(len(stress), NO_SERIES)],
            ratio_to_mean=np.r_[self.ratio_to_mean, np.ones(len(stress))],
            logarithmic=logarithmic,
        )

    def padded(self, count: int) -> Self:
        """With rows of weight zero added, up to `count`."""
        added = np.zeros(max(count - len(self), 0), int)
        return self.extended(self.loads[added], self.stress[added], np.zeros(len(added)))

    def describe(self, row: int) -> str:
        """Where a row stands in the data, for a sentence."""
        F = self.loads.F[row]
        if not self.names:
            return f"One component of the state at {strain.describe(F)}"
        shear = F - np.diag(np.diag(F))
        where = f"a shear of {shear.sum():.4g}" if shear.any() else f"a stretch of {F[0, 0]:.4g}"
        scaled = ", scaled to the mean specimen," if self.cohort else ""
        return f"The point of {self.names[self.series[row]]!r} at {where}{scaled}"

    @property
    def extent(self) -> Extent:
        """How far the measurements reach, those that are left out too."""
        return Extent.of(self.loads.F[self.series != NO_SERIES])

    @property
    def assumed(self) -> np.ndarray:
        """Which rows have a weight, but are no measurements."""
        return (self.weight > 0) & (self.series == NO_SERIES)

    @property
    def counted(self) -> np.ndarray:
        """Which rows are measurements with a weight."""
        return (self.weight > 0) & (self.series != NO_SERIES)

    @property
    def strain(self) -> np.ndarray:
        """The size [n] of each state's logarithmic strain."""
        return np.linalg.norm(self.loads.log_stretches, axis=1)

    @property
    def informative(self) -> np.ndarray:
        """Which rows count and are not at rest, where every model is right."""
        return self.counted & self.loads.strained

    @property
    def distinct(self) -> int:
        """The number of different readings among the informative rows."""
        return len(np.unique(self.loads[self.informative].packed().round(12), axis=0))

    @property
    def along_curves(self) -> np.ndarray:
        """The indices of the rows that count, series by series and in the order of their deformation."""
        F = self.loads.F
        imposed = F.sum((1, 2)) - F[:, 2, 2] - np.where(self.loads.free[:, 0, 1] != 0, F[:, 1, 1], 0)
        order = np.lexsort((imposed, self.series))
        return order[self.counted[order]]

    @property
    def one_mode(self) -> bool:
        """Whether the principal strains of all the informative rows stand in the same ratios."""
        strains = self.loads[self.informative].log_stretches
        return bool(np.ptp(strains[:, 1] / np.linalg.norm(strains, axis=1)) < 0.01)

    @property
    def directions(self) -> list[float]:
        """The different angles, from 0° up to 180°, at which the informative rows were measured."""
        found: list[float] = []
        for angle in np.unique(self.loads[self.informative].angle).tolist():
            if all(degrees_apart(angle, other) > SAME_DIRECTION for other in found):
                found.append(angle)
        return found

    @property
    def only_strips(self) -> bool:
        """Whether all the informative rows are of strips in tension."""
        return bool(self.loads[self.informative].pulled.all())

    @property
    def has_angles(self) -> bool:
        """Whether any measurement is turned against the material's axes, those that are left out too."""
        return bool(self.loads.angle[self.series != NO_SERIES].any())

    @property
    def shears_plane(self) -> bool:
        """Whether a row imposes a shear in the plane of axes 1 and 2."""
        F = self.loads.F[self.counted]
        return bool(F[:, 0, 1].any() or F[:, 1, 0].any())

    @property
    def mirror(self) -> float | None:
        """An angle below 90° that every test runs along or across, if there is one.

        A material and its mirror image about that line give the same measurements.
        """
        first, *others = self.directions or [0.0]
        square = all(degrees_apart(first + 90, other) <= SAME_DIRECTION for other in others)
        if not square or self.shears_plane:
            return None
        return first % 90 if degrees_apart(first, 0, period=90) > SAME_DIRECTION else 0.0

    @property
    def shears_fibres(self) -> bool:
        """Whether some test shears a fibre at any angle in the plane, as only such tests tell +θ from −θ."""
        return self.mirror is None

    def error(self, predicted: np.ndarray) -> float:
        """The root of the weighted mean squared error over the rows that count."""
        counted = self.counted
        return float(np.sqrt(np.mean(self.weight[counted] * (predicted - self.stress)[counted] ** 2)))


def degrees_apart(one: float, other: float, period: float = 180) -> float:
    """The angle between two lines."""
    return abs((one - other + period / 2) % period - period / 2)
