"""Whether the band of a history holds the truth in holds and at rates that the record did not have."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

import cannzoo
from benchmarks.common import percent, table
from benchmarks.materials.histories import protocol, random_energy, recorded, wrapped
from cannzoo import Curve, Experiment, FitResult, layers
from cannzoo.models import Hyperelastic, Inelastic

MATERIALS_PER_ROW = 6
NOISE = 0.005
# The last rows of a predicted curve, which are judged.
JUDGED = slice(-15, None)


@dataclass(frozen=True)
class QuasiLinear:
    """Fung's law in nominal stress: the `shares` of a foam's or a tissue's elastic stress fade in `times`."""

    shares: np.ndarray
    times: np.ndarray
    compressible: bool
    sharpness: float

    @classmethod
    def random(cls, rng: np.random.Generator, foam: bool) -> "QuasiLinear":
        count = rng.integers(2, 5)
        shares = rng.dirichlet(np.full(count, 4)) * rng.uniform(0.35, 0.7)
        times = 0.3 * 1000 ** ((np.arange(count) + rng.uniform(0.2, 0.8, count)) / count)
        return cls(shares, times, foam, rng.uniform(10, 30) if foam else rng.uniform(2, 10))

    def elastic(self, stretch: np.ndarray) -> np.ndarray:
        if self.compressible:
            return -0.1 * np.tanh(self.sharpness * (1 - stretch)) - 0.1 * (1 - stretch) - (1 - stretch) ** 5
        return 0.2 * (stretch - stretch**-2.0) * np.exp(self.sharpness * (stretch**2 + 2 / stretch - 3))

    def kernel(self, time: np.ndarray) -> np.ndarray:
        """The matrix [n, n − 1] that gives the stresses from the elastic stress's change in each step."""
        since = np.maximum(time[:, None] - time, 0)[..., None] / self.times
        faded = np.diff(np.exp(-since), axis=1) * self.times / np.diff(time)[:, None]
        return np.tri(len(time), len(time) - 1, -1) * (1 - self.shares.sum() + faded @ self.shares)

    def curve_stress(self, curve: Curve) -> np.ndarray:
        """A foam is not glued to its platens, so it carries no tension."""
        time = np.interp(np.arange(0, len(curve) - 0.9, 0.25), np.arange(len(curve)), curve.time)
        stress = self.kernel(time) @ np.diff(self.elastic(np.interp(time, curve.time, curve.amount)))
        return np.minimum(stress[::4], 0) if self.compressible else stress[::4]

    def creep_and_recovery(self, peak: float, rng: np.random.Generator) -> Experiment:
        time = np.r_[np.linspace(0, 2, 30), 2 + np.geomspace(0.05, 300, 120)]
        time = np.r_[time, time[-1] + time[1:]]
        load = self.elastic(np.array(peak)) * (1 - self.shares.sum())
        stress = np.interp(time, [0, 2, 302, 304], [0, load, load, 0])
        elastic = np.cumsum(np.r_[0, np.linalg.solve(self.kernel(time)[1:], stress[1:])])
        stretch = [brentq(lambda x, y: self.elastic(x) - y, 0.7, 2, args=(one,)) for one in elastic]
        stress += NOISE * load * rng.normal(size=len(time))
        return Experiment((Curve("creep", "uniaxial", stretch, stress=stress, time=time),), "MPa", "creep")


Material = Hyperelastic | Inelastic | QuasiLinear


def case(material: str, test: str, seed: int) -> tuple[Material, Experiment]:
    rng = np.random.default_rng([seed, *(material + test).encode()])
    if material.startswith("Quasi-linear"):
        truth = QuasiLinear.random(rng, foam=material.endswith("foam"))
        if test == "creep and recovery":
            return truth, truth.creep_and_recovery(rng.uniform(1.2, 1.35), rng)
        return truth, recorded(truth, protocol(test, rng.uniform(0.3, 0.45)), NOISE, rng)
    elastic, peak = random_energy(rng)
    if material == "Few times":
        branched = wrapped(elastic, ("maxwell", "scaled")[seed % 2], peak, rng)
    else:
        times = 10 ** (np.arange(-3, 5) + rng.uniform(-0.4, 0.4, 8))
        strengths = rng.uniform(0.1, 0.5) * times ** -rng.uniform(0, 0.2) * rng.uniform(0.5, 1.5, 8)
        kind = (layers.MaxwellBranches, layers.ScaledBranches)[seed % 2]
        branched = Inelastic(elastic, viscosity=kind(strengths.tolist(), times.tolist()))
    return branched, recorded(branched, protocol(test, peak), NOISE, rng)


def unseen(data: Experiment) -> list[Curve]:
    """To 70 % of the strain: a hold as long as the test, one 300 times as long, and a ramp within a step."""
    (curve,) = data.curves
    end, longest = 1 + 0.7 * curve.strain[np.abs(curve.strain).argmax()], curve.time[-1]
    holds = [
        np.r_[np.linspace(0, 2, 11), 2 + np.geomspace(one / 300, one, 30)] for one in (longest, 300 * longest)
    ]
    fast = np.linspace(0, np.diff(curve.time).min() / 3, 21)
    return [
        *(Curve("hold", "uniaxial", np.interp(time, [0, 2], [1, end]), time=time) for time in holds),
        Curve("fast", "uniaxial", np.linspace(1, end, len(fast)), time=fast),
    ]


def judged(result: FitResult, truth: Material, curve: Curve) -> list[float]:
    """The relative error, the share of the rows that the band holds, and its relative half-width."""
    wanted, found = truth.curve_stress(curve)[JUDGED], result.model.curve_stress(curve)[JUDGED]
    low, high = (edge[JUDGED] for edge in result.bands(curve))
    held = np.mean((low <= wanted) & (wanted <= high))
    return [abs(found.sum() / wanted.sum() - 1), held, (high - low).sum() / abs(2 * found.sum())]


def row(material: str, test: str) -> list[str]:
    cases = [case(material, test, seed) for seed in range(MATERIALS_PER_ROW)]
    fits = [(cannzoo.fit(data), truth, data) for truth, data in cases]
    found = np.array([[judged(result, truth, one) for one in unseen(data)] for result, truth, data in fits])
    cells = [
        f"{percent(np.median(error), 0)}; {percent(held.mean(), 0)} in ±{percent(np.median(width), 0)}"
        for error, held, width in found.transpose(1, 2, 0)
    ]
    return [material, f"One {test}", *cells]


def outside_the_window() -> str:
    rows = [
        *(
            row(material, test)
            for material in ("Few times", "Eight decades")
            for test in ("loop", "relaxation")
        ),
        row("Quasi-linear foam", "loop"),
        row("Quasi-linear tissue", "creep and recovery"),
    ]
    return table(["Material", "Record", "Hold as long", "Hold 300 times as long", "Far faster ramp"], rows)
