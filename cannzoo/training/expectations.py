"""What other materials say of the states that were not measured, as rows that any family can be fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cannzoo.layers.ckan_basis import mode_strains
from cannzoo.mechanics import Loads
from cannzoo.models import Hyperelastic
from cannzoo.prior import Measurements, Posterior, fit_posterior
from cannzoo.prior.posterior import Doubt
from cannzoo.prior.readings import Readings
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows

# Where each usual mode is looked at, as shares of the data's largest √(I1 − 3), which grows like a strain.
_SHARES = np.array([0.3, 0.65, 1.0, 1.25, 1.6, 2.0])


@dataclass(frozen=True)
class Expectations:
    """The `posterior` of some isotropic rows, and these `rows` with its bad points left out.

    `loads` are the usual states, to twice the data's strain, that no test came near.
    """

    posterior: Posterior
    rows: Rows
    loads: Loads
    within_reach: np.ndarray
    job: Job

    @classmethod
    def of(cls, rows: Rows, job: Job) -> "Expectations":
        return job.once(("expectations", rows), lambda: cls._found(rows, job))

    @classmethod
    def _found(cls, rows: Rows, job: Job) -> "Expectations":
        posterior = fit_posterior(measurements(rows), job.prior, job.tuning)
        strains = np.vstack([mode_strains(3 + share**2 * (posterior.largest_I1 - 3)) for share in _SHARES])
        F = np.exp(strains)[:, None] * np.eye(3)
        loads = Loads.imposed(F, F * [1, 0, -1])
        states = Readings.of(loads.packed())
        measured = np.zeros(len(loads), bool)
        for reached in posterior.reached:
            measured |= (np.abs(states.mode - reached.mode) < 0.3) & (states.amount < 1.05 * reached.amount)
        sound = rows.only(~np.isin(np.arange(len(rows)), posterior.outliers))
        return cls(posterior, sound, loads[~measured], (np.repeat(_SHARES, 3) <= 1)[~measured], job)

    @cached_property
    def at_data(self) -> Doubt:
        return self.posterior.doubt(self.rows.loads.packed())

    @cached_property
    def stress(self) -> np.ndarray:
        """The expected stress [m] under `loads`."""
        return self._doubt.stress

    @cached_property
    def deviation(self) -> np.ndarray:
        """The standard deviation [m] of its logarithm. Past the reach, a law may know better."""
        relative = np.hypot(np.linalg.norm(self._doubt.deviations, axis=0), self._doubt.noise) / self.stress
        return np.where(self.within_reach, relative, np.maximum(relative, self.job.tuning.law_extrapolation))

    @cached_property
    def independent(self) -> float:
        """How many independent values the data are worth, since neighbouring rows share their misfit."""
        counts = np.bincount(self.rows.series[self.rows.informative])
        return float(np.minimum(counts, self.job.tuning.segments).sum())

    def added_to(self, rows: Rows, error: float, past_the_reach: bool = False) -> Rows:
        """The rows and the expected ones, weighted as if the data had this `Rows.error`.

        Each mode counts as one observation inside the reach, and if asked as one more past it. They are
        compared by their logarithm, so that a law which is far off pays a price, but a bearable one.
        """
        variance_of_data = error**2 * np.count_nonzero(rows.counted) / self.independent
        weight = variance_of_data / (len(_SHARES) / 2 * (self.deviation * self.stress) ** 2)
        weight = weight if past_the_reach else np.where(self.within_reach, weight, 0)
        return rows.extended(self.loads, self.stress, weight, logarithmic=True)

    def departure(self, stress: np.ndarray) -> np.ndarray:
        """How many standard deviations [m] these stresses under `loads` lie from the expected ones."""
        with np.errstate(all="ignore"):
            return np.nan_to_num(np.abs(np.log(stress / self.stress)), nan=np.inf) / self.deviation

    def contradicts(self, model: Hyperelastic) -> bool:
        """Whether, within the reach, a stress has the wrong sign or several times the expected size."""
        ratio = (model.predict_stress(self.loads) / self.stress)[self.within_reach] if len(self.loads) else 1
        return not np.all((ratio > 0) & (ratio < self.job.tuning.absurd))

    def bad_points(self) -> list[str]:
        """A sentence for each row that is left out."""
        predicted = self.at_data.stress
        return [
            f"{self.rows.describe(row)} is left out as a bad point: it has {self.rows.stress[row]:.4g} "
            f"{self.rows.unit}, where the other points say {predicted[row]:.4g}."
            for row in self.posterior.outliers
        ]

    @cached_property
    def in_own_errors(self) -> Rows:
        """The rows, weighted by the errors that the posterior learned for them, which are mostly relative."""
        return replace(self.rows, weight=np.where(self.rows.informative, self.at_data.noise**-2, 0))

    @cached_property
    def _doubt(self) -> Doubt:
        return self.posterior.doubt(self.loads.packed())


def measurements(rows: Rows) -> Measurements:
    """The rows for the prior's fit, which learns their errors unless their weights state them.

    Repeats are brought to their mean, so that the scatter between specimens does not pass for noise.
    """
    weight = rows.weight if rows.weights_are_given else None
    return Measurements(
        rows.loads.packed(), rows.at_mean.stress, np.maximum(rows.series, 0), weight, rows.counted
    )
