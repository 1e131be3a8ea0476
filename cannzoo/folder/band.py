"""The 90 % band of a new measurement, as a card stores it."""

import numpy as np
import pydantic

from cannzoo.folder.alternatives import Alternative, allowed_stresses
from cannzoo.folder.population import Population
from cannzoo.mechanics import Loads, strain
from cannzoo.models import Inelastic
from cannzoo.prior import Posterior
from cannzoo.prior.distance import distance_from_paths
from cannzoo.prior.posterior import NORMAL_95, Doubt
from cannzoo.prior.tissue import TissuePosterior

Edges = tuple[np.ndarray, np.ndarray]
# The standard deviation of ln |stress| of a foam in a test that is unlike all the measured ones.
_FOAM_DOUBT = 1.0
# What is added upwards, for each unit of logarithmic strain by which a dense foam is pressed past the data.
_LOCKING_DOUBT = 1.8


class PosteriorBand(pydantic.BaseModel):
    """What the data and the prior allow, whichever model was fitted."""

    posterior: Posterior | TissuePosterior

    def edges(self, loads: Loads, stress: np.ndarray) -> Edges:
        """Where the model's own `stress` [n] lies outside that, the band widens to hold its scatter."""
        band = self.posterior.band(loads.packed())
        half = NORMAL_95 * self.posterior.scatter * np.abs(stress)
        return np.minimum(band.low, stress - half), np.maximum(band.high, stress + half)

    def relative_deviation(self, loads: Loads, after: Loads | None = None) -> np.ndarray:
        """The doubt [n] of the material under these loads, once it has also been tested under `after`."""
        doubt = self.posterior.doubt(loads.packed())
        deviations = left = doubt.deviations / doubt.size
        if after is not None:
            test = self.posterior.doubt(after.packed())
            seen = test.deviations / test.noise
            left = np.linalg.solve(np.eye(len(seen)) + seen @ seen.T, deviations)
        return np.sqrt(np.sum(deviations * left, axis=0) + self.posterior.scatter**2)


class ResidualBand(pydantic.BaseModel, allow_inf_nan=False):
    """That of a model for which there is no prior.

    A measurement errs by `scatter` times hypot(the stress, `floor`). Away from the measured `strains`, given
    by their five coordinates, the relative doubt grows by the relative distance to the nearest of them.
    """

    scatter: float
    floor: float
    strains: list[tuple[float, float, float, float, float]] = pydantic.Field(min_length=1)

    def edges(self, loads: Loads, stress: np.ndarray) -> Edges:
        half = NORMAL_95 * self.relative_deviation(loads) * np.hypot(stress, self.floor)
        return stress - half, stress + half

    def relative_deviation(self, loads: Loads, after: Loads | None = None) -> np.ndarray:
        """The doubt [n] of the material under these loads, once it has also been tested under `after`."""
        known = np.array(self.strains) if after is None else np.vstack([self.strains, coordinates(after)])
        return np.hypot(self.scatter, distance_from_paths(coordinates(loads), known))


def coordinates(loads: Loads) -> np.ndarray:
    """The logarithmic strains [n, 5] of loads, in the material's frame."""
    # Turning a state at rest leaves rounding, whose direction would look unmeasured.
    return np.where(loads.strained[:, None], strain.coordinates(strain.log_strain(loads.material_F)), 0.0)


class FoamBand(pydantic.BaseModel, allow_inf_nan=False):
    """That of a compressible material.

    A measurement errs by `scatter` times hypot(the stress, `floor`). Away from the measured `states`, which
    are principal strains, the stress is also in doubt by a factor that grows with the distance to them.
    A shear stress is the small difference of two others, and is in doubt unless some test was `sheared`.
    Pressed further than in any test, the cells may close at any strain, so the stress may be far larger.
    """

    scatter: float
    floor: float
    states: list[tuple[float, float, float]] = pydantic.Field(min_length=1)
    sheared: bool

    def edges(self, loads: Loads, stress: np.ndarray) -> Edges:
        deviation = self._log_deviation(loads)
        least, most = np.exp(NORMAL_95 * np.array([-deviation, np.hypot(deviation, self._locking(loads))]))
        below, above = np.sort([stress * least, stress * most], axis=0) - stress
        noise = NORMAL_95 * self.scatter * np.hypot(stress, self.floor)
        return stress - np.hypot(below, noise), stress + np.hypot(above, noise)

    def relative_deviation(self, loads: Loads, after: Loads | None = None) -> np.ndarray:
        """The doubt [n] of the material under these loads, once it has also been tested under `after`."""
        return np.hypot(self.scatter, self._log_deviation(loads, after))

    def _locking(self, loads: Loads) -> np.ndarray:
        """The doubt [n] of ln |stress| that comes of not knowing where the foam turns solid."""
        states = (loads.typical_strains, np.array(self.states))
        pressed, measured = (np.minimum(strains.sum(1), strains.min(1)) for strains in states)
        return _LOCKING_DOUBT * -np.expm1(pressed) * np.maximum(min(measured.min(), 0) - pressed, 0)

    def _log_deviation(self, loads: Loads, after: Loads | None = None) -> np.ndarray:
        known = np.array(self.states) if after is None else np.vstack([self.states, after.typical_strains])
        deviation = _FOAM_DOUBT * distance_from_paths(loads.typical_strains, known) ** 0.75
        if self.sheared or (after is not None and after.is_sheared.any()):
            return deviation
        return np.where(loads.is_sheared, np.hypot(deviation, _FOAM_DOUBT / 2), deviation)


# The kinds of band of one material.
MeanBand = PosteriorBand | ResidualBand | FoamBand


class PopulationBand(pydantic.BaseModel):
    """That of a new specimen: the band of the mean material, widened by the scatter between specimens."""

    of_mean: MeanBand
    population: Population

    def edges(self, loads: Loads, stress: np.ndarray) -> Edges:
        low, high = self.of_mean.edges(loads, stress)
        ends = [stress * self.population.predicted_percentile(loads, share) for share in (0.05, 0.95)]
        below, above = np.sort(ends, axis=0) - stress
        return stress - np.hypot(stress - low, below), stress + np.hypot(high - stress, above)

    def relative_deviation(self, loads: Loads, after: Loads | None = None) -> np.ndarray:
        """The doubt [n] of the mean material, which alone a further test would lessen."""
        return self.of_mean.relative_deviation(loads, after)


class HistoryBand(pydantic.BaseModel, allow_inf_nan=False):
    """That of a material with a history.

    A measurement errs by `scatter` times hypot(the stress, `floor`). Away from the measured modes and
    strains, the whole stress is as much in doubt as the elastic one. The `alternatives` are other histories
    that the record allows. Their stresses take the model, so `band_edges` adds them.
    """

    of_elastic: MeanBand
    scatter: float
    floor: float
    alternatives: list[Alternative] = []

    def edges(self, loads: Loads, stress: np.ndarray) -> Edges:
        size = np.hypot(stress, self.floor)
        with np.errstate(all="ignore"):
            relative = np.where(loads.strained, np.nan_to_num(self.of_elastic.relative_deviation(loads)), 0)
        band = Doubt(stress, (relative * size)[None], self.scatter * size, size).band
        return band.low, band.high

    def relative_deviation(self, loads: Loads, after: Loads | None = None) -> np.ndarray:
        """The doubt [n] of the elastic energy, which alone a further mode would lessen."""
        return self.of_elastic.relative_deviation(loads, after)


Band = MeanBand | PopulationBand | HistoryBand


def band_edges(band: Band, model: object, loads: Loads, stress: np.ndarray) -> Edges:
    """The edges of a model's band around its `stress` [n], with what its history leaves in doubt."""
    low, high = band.edges(loads, stress)
    if not (isinstance(band, HistoryBand) and isinstance(model, Inelastic) and band.alternatives):
        return low, high
    changes = np.nan_to_num(allowed_stresses(model, band.alternatives, loads) - stress)
    below, above = changes.min(0, initial=0), changes.max(0, initial=0)
    return stress - np.hypot(stress - low, below), stress + np.hypot(high - stress, above)


def population_of(band: Band | None) -> Population | None:
    return band.population if isinstance(band, PopulationBand) else None
