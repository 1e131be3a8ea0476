"""Seeded materials with a history, and the tests that labs put them through."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cannzoo import Curve, Experiment, layers
from cannzoo.models import Hyperelastic, Inelastic

KINDS = ("elastic", "softening", "maxwell", "scaled", "softening+maxwell", "softening+scaled")


def law(psi: layers.Energy, **parameters: float) -> Hyperelastic:
    model = Hyperelastic(psi, unit="MPa")
    for name, value in parameters.items():
        model.named_weights[name].assign(value)
    return model


def random_energy(rng: np.random.Generator) -> tuple[Hyperelastic, float]:
    """A rubber or a soft tissue with a shear modulus of about 1, and the stretch that it is tested to."""
    u = rng.uniform
    choices = [
        lambda: (law(layers.MooneyRivlin(), C10=u(0.3, 0.45), C01=u(0.02, 0.1)), u(1.8, 3)),
        lambda: (law(layers.Yeoh(), C10=0.5, C20=u(-0.02, 0.02), C30=u(0.001, 0.003)), u(2, 3.5)),
        lambda: (law(layers.Gent(), mu=1.0, Jm=u(20, 50)), u(2.5, 3.5)),
        lambda: (law(layers.Demiray(), a=1.0, b=u(1, 4)), u(1.3, 1.5)),
    ]
    return choices[rng.integers(len(choices))]()


def wrapped(
    elastic: Hyperelastic, kind: str, peak: float, rng: np.random.Generator
) -> Hyperelastic | Inelastic:
    """The energy in a random history of this kind, with one to three relaxation times from 0.5 to 50 s."""
    softening, viscosity, count = None, None, rng.integers(1, 4)
    if "softening" in kind:
        largest = float(elastic.energy(np.diag([peak, peak**-0.5, peak**-0.5])))
        softening = layers.OgdenRoxburgh(
            rng.uniform(1.3, 3), rng.uniform(0.02, 0.2) * largest, rng.uniform(0.1, 0.5)
        )
    strengths = (rng.uniform(0.5, 2, count) / count).tolist()
    times = (0.5 * 100 ** ((np.arange(count) + rng.uniform(0.25, 0.75, count)) / count)).tolist()
    if "maxwell" in kind:
        viscosity = layers.MaxwellBranches(strengths, times)
    elif "scaled" in kind:
        viscosity = layers.ScaledBranches(strengths, times)
    return elastic if kind == "elastic" else Inelastic(elastic, softening, viscosity)


def driven(
    legs: Sequence[tuple[float, float]], rows: int, mode: str = "uniaxial", name: str = "test"
) -> Curve:
    """From rest through legs of (seconds, the stretch at their end), with so many rows on each."""
    times, amounts = np.array([(0.0, 1.0), *legs]).T
    times = np.cumsum(times)
    time = np.interp(np.arange(rows * len(legs) + 1) / rows, np.arange(len(times)), times)
    return Curve(name, mode, np.interp(time, times, amounts), time=time)


def protocol(name: str, peak: float, rows: int = 40) -> list[Curve]:
    """The curves of "loop", "relaxation", "cycles", "rates" or "all"."""
    third, two_thirds = 1 + (peak - 1) / 3, 1 + 2 * (peak - 1) / 3
    if name == "loop":
        return [driven([(15, peak), (15, 1)], rows, name="loop")]
    if name == "relaxation":
        time = np.r_[np.linspace(0, 1, rows // 4), 1 + np.geomspace(0.05, 400, 2 * rows)]
        return [Curve("relaxation", "uniaxial", np.interp(time, [0, 1], [1, peak]), time=time)]
    if name == "cycles":
        levels = [(5, third), (5, third), (10, two_thirds), (10, two_thirds), (15, peak), (15, peak)]
        return [
            driven([leg for time, end in levels for leg in ((time, end), (time, 1))], rows, name="cycles")
        ]
    if name == "rates":
        return [driven([(time, peak), (time, 1)], rows, name=f"in {time} s") for time in (2, 10, 50)]
    return [curve for part in ("relaxation", "cycles", "rates") for curve in protocol(part, peak, rows)]


def recorded(
    material: Hyperelastic | Inelastic, curves: Sequence[Curve], noise: float, rng: np.random.Generator
) -> Experiment:
    """With white noise of this share of each curve's peak."""
    stresses = [material.curve_stress(curve) for curve in curves]
    noisy = [one + noise * np.abs(one).max() * rng.normal(size=len(one)) for one in stresses]
    measured = tuple(replace(curve, stress=stress) for curve, stress in zip(curves, noisy, strict=True))
    return Experiment(measured, "MPa", "synthetic", compressible=material.compressible)


def long_record(rows: int, cycles: int = 10) -> Experiment:
    """Cycles of rising amplitude, of a rubber that softens and relaxes."""
    elastic = law(layers.Yeoh(), C10=0.5, C20=0.02, C30=0.002)
    rubber = Inelastic(
        elastic, layers.OgdenRoxburgh(2.0, 0.1, 0.3), layers.MaxwellBranches([0.8, 0.5], [1.5, 25.0])
    )
    legs = [(10 * (peak - 1), end) for peak in np.linspace(1.3, 2.5, cycles) for end in (peak, 1)]
    curve = driven(legs, rows // len(legs))
    return recorded(rubber, [curve.select(slice(1, None))], 0.005, np.random.default_rng(0))
