"""The stress that each effect adds along a whole path, and its derivatives, in NumPy.

These are the steps of `cannzoo.layers.history`, taken for all times at once where the state allows it: the
largest energy so far is a running maximum, and an overstress is a linear filter. So the time that they take
grows in proportion to the steps, and nothing is compiled. Stresses are in units of the model's scale.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import erf

from cannzoo.layers.history.arithmetic import IDENTITY, Symmetric, adjugate, contracted, decay, unimodular
from cannzoo.layers.history.maxwell import maxwell_step
from cannzoo.layers.history.scaled import StrainMap, strain_gain
from cannzoo.layers.history.softening import LEAST_WIDTH
from cannzoo.models.history.path import FOREVER, Path, tests_of

Branch = Literal["maxwell", "scaled", "quasi-linear"]

# The imaginary step that gives a derivative exact to rounding.
_NUDGE = 1e-30
_TIMES_A_DECADE = 6
SOFTENING_WEIGHTS = 3
# The size of the root cancels, but for the floor under a negative energy, which this keeps out of the way.
_SHRUNK = 1e-4


class Elastic(NamedTuple):
    """The elastic `energy` [N] and the `stress` [N] that is read, with their slopes [N, p] by weights."""

    energy: np.ndarray
    stress: np.ndarray
    energy_slopes: np.ndarray
    stress_slopes: np.ndarray

    @classmethod
    def bare(cls, energy: np.ndarray, stress: np.ndarray) -> "Elastic":
        """With no weights to differentiate by."""
        none = np.zeros((len(energy), 0))
        return cls(energy, stress, none, none)


class Added(NamedTuple):
    """The `stress` [N] of an effect, and its derivatives by the elastic weights [N, p] and by its own."""

    stress: np.ndarray
    by_elastic: np.ndarray | float
    by_own: np.ndarray


@dataclass(frozen=True)
class Softening:
    """Its weights are 1/r, m and β."""

    path: Path

    def share(self, W: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """η [N]: what the elastic stress is multiplied by."""
        loss, m, beta = weights
        largest, width = _largest_and_width(W[self.path.largest_so_far(W)], m, beta)
        return 1 - loss * erf((largest - W) / width)

    def __call__(self, elastic: Elastic, weights: np.ndarray) -> Added:
        loss, m, beta = weights
        peak = self.path.largest_so_far(elastic.energy)
        largest, width = _largest_and_width(elastic.energy[peak], m, beta)
        x = (largest - elastic.energy) / width
        lost = erf(x)
        # The change of the stress as the gap below the largest energy grows.
        steep = -loss * elastic.stress * 2 / np.sqrt(np.pi) * np.exp(-x * x) / width
        of_gap = (1 - beta * x)[:, None] * elastic.energy_slopes[peak] - elastic.energy_slopes
        return Added(
            -loss * lost * elastic.stress,
            steep[:, None] * of_gap - (loss * lost)[:, None] * elastic.stress_slopes,
            np.column_stack([-lost * elastic.stress, -steep * x, -steep * x * largest]),
        )


def _largest_and_width(peak: np.ndarray, m: float, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """Wm and m + β Wm, given the largest energy so far."""
    largest = np.maximum(peak, 0)
    return largest, m + beta * largest + LEAST_WIDTH


def viscous_metrics(path: Path, times: np.ndarray) -> Symmetric:
    """Cv after each step, in six components [N, m], for relaxation times [m]. The tests go side by side."""
    C = np.array(unimodular(path.C))[:, :, None]
    metrics = np.repeat(C, len(times), axis=2)
    timed = [steps for steps in tests_of(path) if path.dt[steps.start] < FOREVER]
    timed.sort(key=lambda steps: steps.start - steps.stop)
    begins, lengths = np.array([(steps.start, steps.stop - steps.start) for steps in timed] or [(0, 0)]).T
    metric = last = [np.full((len(begins), 1), one) for one in IDENTITY]
    for step in range(lengths[0]):
        if lengths[len(last[0]) - 1] <= step:
            going = np.count_nonzero(lengths > step)
            metric, last = [one[:going] for one in metric], [one[:going] for one in last]
        at = begins[: len(last[0])] + step
        now = list(C[:, at])
        metric, last = maxwell_step(now, last, metric, path.dt[at, None] / times)[1], now
        metrics[:, at] = metric
    return list(metrics)


def maxwell_stresses(path: Path, metrics: Symmetric, direction: np.ndarray) -> np.ndarray:
    """τ : `direction` [N, m] of branches with μ = 1 and these Cv."""
    rate = _rate(unimodular, path, direction)
    return contracted(adjugate(metrics), [one[:, None] for one in rate]) / 2


class Maxwell:
    """Its weights are the moduli and then ln τ, between `least` and `most`.

    Cv depends on no weight but τ. So the path is followed once, for many τ, and a spline gives the others.
    """

    def __init__(self, path: Path, least: float, most: float) -> None:
        count = 4 + int(_TIMES_A_DECADE * (most - least + 0.2) / np.log(10))
        grid = np.linspace(least - 0.1, most + 0.1, count)
        stresses = maxwell_stresses(path, viscous_metrics(path, np.exp(grid)), path.reading)
        self._spline = CubicSpline(grid, stresses.T)

    def __call__(self, elastic: Elastic, weights: np.ndarray) -> Added:
        moduli, log_tau = np.split(weights, 2)
        stresses, slopes = self._spline(log_tau).T, self._spline(log_tau, 1).T
        return Added(stresses @ moduli, 0.0, np.hstack([stresses, slopes * moduli]))


@dataclass(frozen=True, eq=False)
class Scaled:
    """Its weights are the β and then ln τ. It reads τ : `direction`, as `elastic` does."""

    path: Path
    strain: StrainMap
    direction: np.ndarray

    def __call__(self, elastic: Elastic, weights: np.ndarray) -> Added:
        path, (u, u_rate) = self.path, self._strains
        # z = gain × u, and the stress is Σ β q · (the rate of z).
        square, along, zone = np.sum(u * u, 1), np.sum(u * u_rate, 1), self.strain.zone
        gain = strain_gain(elastic.energy, square, zone)
        per_energy = np.where(4 * elastic.energy < -zone, 0.0, 1 / (gain * (square + zone)))
        gain_rate = per_energy * elastic.stress - gain * along / (square + zone)
        z, z_rate = gain[:, None] * u, gain_rate[:, None] * u + gain[:, None] * u_rate
        gain_slopes = per_energy[:, None] * elastic.energy_slopes
        z_slopes = u[:, :, None] * gain_slopes[:, None]
        change, change_slopes = z - path.before(z), z_slopes - path.before(z_slopes)

        total, total_slopes, by_beta, by_time = 0 * z, 0 * z_slopes, [], []
        for beta, log_tau in zip(*np.split(weights, 2), strict=True):
            h = path.dt * np.exp(-log_tau)
            q = _overstress(path, h, change)
            slower = _overstress_by_log_tau(path, h, change, q)
            total += beta * q
            if change_slopes.size:
                old, new = decay(h)
                total_slopes += path.faded(old, (beta * new)[:, None, None] * change_slopes)
            by_beta.append(np.sum(q * z_rate, 1))
            by_time.append(beta * np.sum(slower * z_rate, 1))

        on_u, on_u_rate = np.sum(total * u, 1), np.sum(total * u_rate, 1)
        with_gain = on_u_rate - on_u * (per_energy * elastic.stress / gain + along / (square + zone))
        by_elastic = (
            (on_u * per_energy)[:, None] * elastic.stress_slopes
            + with_gain[:, None] * gain_slopes
            + np.einsum("na,nap->np", z_rate, total_slopes)
        )
        return Added(np.sum(total * z_rate, 1), by_elastic, np.column_stack(by_beta + by_time))

    @classmethod
    def following(cls, path: Path, strain: StrainMap) -> "Scaled":
        """For a fit, in which the stiffness at rest changes. Energies must pass through `at_stiffness`."""
        return cls(path, strain._replace(root=_SHRUNK * strain.root), path.reading)

    def at_stiffness(self, elastic: Elastic, ratio: np.ndarray, slopes: np.ndarray) -> Elastic:
        """An energy that acts as if the root had followed its stiffness at rest, `ratio` times the old."""
        half = self.strain.zone / 2
        return elastic._replace(
            energy=elastic.energy + half * (ratio / _SHRUNK**2 - 1),
            energy_slopes=elastic.energy_slopes + half * slopes / _SHRUNK**2,
        )

    @cached_property
    def _strains(self) -> tuple[np.ndarray, np.ndarray]:
        """u and its rate [N, r], in as few coordinates as the path needs: a strip needs one."""
        u = np.transpose(self.strain.of(self.path.C))
        rate = np.transpose(_rate(self.strain.of, self.path, self.direction))
        sizes, axes = np.linalg.eigh(u.T @ u)
        axes = axes[:, sizes >= 1e-14 * sizes[-1]]
        return u @ axes, rate @ axes


@dataclass(frozen=True, eq=False)
class QuasiLinear:
    """Fung's viscoelasticity, in which the elastic stress itself fades. Its weights are the β and then ln τ.

    Many tissues and foams follow it, and scaled branches equal it only after a step from rest. It has no
    energy and may not dissipate, so it is no layer: it only stands in for such a material.
    """

    path: Path

    def __call__(self, elastic: Elastic, weights: np.ndarray) -> Added:
        path = self.path
        # The nominal stress fades, whichever measure the test reads.
        measure = np.linalg.norm(path.reading @ path.F, axis=2).max(1, keepdims=True)
        nominal = np.column_stack([elastic.stress, elastic.stress_slopes]) / measure
        change = nominal - path.before(nominal)
        total, by_beta, by_time = 0 * change, [], []
        for beta, log_tau in zip(*np.split(weights, 2), strict=True):
            h = path.dt * np.exp(-log_tau)
            q = _overstress(path, h, change)
            total += beta * q
            by_beta.append(q[:, 0])
            by_time.append(beta * _overstress_by_log_tau(path, h, change[:, :1], q[:, :1])[:, 0])
        total *= measure
        return Added(total[:, 0], total[:, 1:], measure * np.column_stack(by_beta + by_time))


def _overstress(path: Path, h: np.ndarray, change: np.ndarray) -> np.ndarray:
    """q [N, r] with dq/dt = dz/dt − q/τ, where z makes this `change` [N, r] in steps of h [N] times τ."""
    old, new = decay(h)
    return path.faded(old, new[:, None] * change)


def _overstress_by_log_tau(path: Path, h: np.ndarray, change: np.ndarray, q: np.ndarray) -> np.ndarray:
    old, new = decay(h)
    return path.faded(old, (h * old)[:, None] * path.before(q) + (new - old)[:, None] * change)


Effect = Softening | Maxwell | Scaled | QuasiLinear


def with_effects(
    elastic: Elastic, effects: list[Effect], weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The whole stress [N], and its Jacobian by the elastic weights and then by the effects' `weights`."""
    stress, by_elastic, by_own = elastic.stress, elastic.stress_slopes, []
    for effect in effects:
        own, weights = np.split(
            weights, [SOFTENING_WEIGHTS if isinstance(effect, Softening) else len(weights)]
        )
        added = effect(elastic, own)
        stress, by_elastic = stress + added.stress, by_elastic + added.by_elastic
        by_own.append(added.by_own)
    return stress, np.hstack([by_elastic, *by_own])


def _rate(function: Callable[[Symmetric], Symmetric], path: Path, direction: np.ndarray) -> list[np.ndarray]:
    """The change of a function of C as F moves along `direction` times F."""
    nudged = [one + 1j * _NUDGE * rate for one, rate in zip(path.C, path.rate_of_C(direction), strict=True)]
    return [one.imag / _NUDGE for one in function(nudged)]
