"""The least squares of a foam: its stresses and its lateral stretches."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from cannzoo.mechanics.principal import PrincipalLaw, PrincipalLoads, Response
from cannzoo.models import Hyperelastic
from cannzoo.training.foams.emphasis import emphasised
from cannzoo.training.foams.lateral import assumed_shift, lateral_roots, poisson_ratio
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained, found_at

# Starts and variants are compared on at most about this many rows.
_SEARCHED = 500


@dataclass(frozen=True, eq=False)
class FoamProblem:
    """The residuals are those of the stress in each row, and then of the lateral strain in each.

    Their squares add up to the `weighted` mean squared error, and more for the lateral strain and the assumed
    rows. An assumed lateral strain is that of the ratio `poisson`, and `firmness` is its weight as a share
    of that of a measured one. Stresses are in units of `scale`. If `lenient`, an assumed stress that is
    passed many times over costs only the logarithm of that, so that it cannot overrule the measurements.
    Every lateral residual is multiplied by `lateral_factor`.

    The last m rows may have a `ceiling` [m] to their stress. Each adds a residual, which is the logarithm of
    the factor by which that is passed.
    """

    rows: Rows
    firmness: float
    poisson: float
    scale: float
    lenient: bool = False
    lateral_factor: float = 1.0
    ceiling: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, rows: Rows, firmness: float = 0.0, poisson: float | None = None) -> Self:
        """By default, Poisson's ratio is that of the measured lateral stretches, or else 0."""
        ratio = poisson_ratio(rows) if poisson is None else poisson
        return cls(rows, firmness, ratio, float(np.abs(rows.stress[rows.counted]).max()))

    @cached_property
    def loads(self) -> PrincipalLoads:
        return PrincipalLoads.of(self.rows.loads)

    @cached_property
    def shift(self) -> np.ndarray:
        """The shift [n] to the lateral strain that was measured, or that is assumed."""
        return assumed_shift(self.rows, self.poisson)

    @cached_property
    def weighted(self) -> Rows:
        """The rows with the weights of the fit, in which small stresses count for more."""
        return replace(self.rows, weight=emphasised(self.rows))

    @cached_property
    def root(self) -> np.ndarray:
        """The root of each residual's weight [2n]."""
        of_stress = self.scale * np.sqrt(self.weighted.weight / self.rows.counted.sum())
        return np.r_[of_stress, self.lateral_factor * lateral_roots(self.rows, self.firmness)]

    def thinned(self) -> Self:
        """With evenly fewer measurements, if there are many. They weigh as much in all."""
        rows = self.rows
        kept = rows.assumed.copy()
        step = 1 + rows.counted.sum() // _SEARCHED
        weight = rows.weight.copy()
        for series in np.unique(rows.series[rows.counted]):
            own = np.flatnonzero(rows.counted & (rows.series == series))
            picked = own[np.linspace(0, len(own) - 1, max(len(own) // step, min(len(own), 20))).astype(int)]
            kept[picked] = True
            weight[picked] *= len(own) / len(picked)
        weight *= (kept & rows.counted).sum() / rows.counted.sum()
        return replace(self, rows=replace(rows, weight=weight).take(np.flatnonzero(kept)))

    @property
    def is_large(self) -> bool:
        """Whether `thinned` leaves measurements out."""
        return bool(self.rows.counted.sum() >= _SEARCHED)

    def held(self) -> Response:
        """That of no material, with a spring of the data's stiffness to hold it at the given lateral strain.

        About this, the residuals are linear in a law's moduli, and need no balance to be found.
        """
        count, secant = len(self.rows), 1 / self.rows.strain[self.rows.counted].max()
        return Response(np.zeros(count), self.shift, np.full(count, 4 * secant), np.zeros(count))

    def residuals(self, found: Response) -> np.ndarray:
        errors, excess = found.stress - self.rows.stress / self.scale, self._excess(found)
        weighted = self.root * np.r_[errors * np.arcsinh(excess) / excess, found.shift - self.shift]
        return np.r_[weighted, np.log(self.over_ceiling(found))]

    def jacobian(self, law: PrincipalLaw, found: Response) -> np.ndarray:
        of_stress, of_shift = self.loads.jacobians(law, found)
        of_errors = of_stress / np.hypot(1, self._excess(found))[:, None]
        over = self.over_ceiling(found)
        rates = np.where(over > 1, self.scale / (over * self.ceiling), 0.0)
        weighted = self.root[:, None] * np.vstack([of_errors, of_shift])
        return np.vstack([weighted, rates[:, None] * of_stress[self._capped]])

    def over_ceiling(self, found: Response) -> np.ndarray:
        """The factor [m] by which each `ceiling` is passed, or else 1."""
        return np.maximum(self.scale * found.stress[self._capped] / self.ceiling, 1)

    @property
    def _capped(self) -> slice:
        return slice(len(self.rows) - len(self.ceiling), None)

    def _excess(self, found: Response) -> np.ndarray:
        """The share [n] by which each assumed stress is passed, if `lenient`. Elsewhere it is next to 0."""
        excess = np.zeros(len(self.rows))
        if self.lenient:
            assumed = self.rows.assumed
            excess[assumed] = self.scale * found.stress[assumed] / self.rows.stress[assumed] - 1
        return np.maximum(excess, np.finfo(float).eps)

    def error(self, found: Response) -> float:
        """The error of the measured stresses, relative to the spread of their curves."""
        return self.rows.error(self.scale * found.stress)

    def relative_error(self, found: Response) -> float:
        """The same relative to each stress, or to the median one if that is larger."""
        stress = self.rows.stress[self.rows.informative]
        size = np.maximum(np.abs(stress), np.median(np.abs(stress)) + 1e-9 * self.scale)
        return float(
            np.sqrt(np.mean(((self.scale * found.stress[self.rows.informative] - stress) / size) ** 2))
        )

    def trained(self, model: Hyperelastic, law: PrincipalLaw) -> Trained:
        """The record of a fit whose `model` has the weights of `law`."""
        rows, found = self.weighted, self.loads.response(law)
        of_stress, of_shift = self.loads.jacobians(law, found)
        trained = found_at(model, rows, self.scale * of_stress, self.scale * found.stress)
        measured = rows.counted & np.isfinite(rows.loads.lateral)
        # In the measure of `found_at`, which is relative to predicting no stress.
        root = lateral_roots(rows, self.firmness)[measured] / rows.error(0 * rows.stress)
        trained.lateral = root[:, None] * of_shift[measured], root * found.shift[measured]
        return trained.judged_by(self.rows.weight, [])
