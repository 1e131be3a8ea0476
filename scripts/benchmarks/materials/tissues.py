"""Seeded synthetic tissues and rubbers, and the tests that labs run on them."""

from dataclasses import replace

import numpy as np

import cannzoo
from cannzoo import Curve, Experiment
from cannzoo.models import Hyperelastic

_SHARES = np.linspace(0.05, 1, 20)
_RATIOS = ((1, 1), (1, 0.5), (0.5, 1), (1, 0), (0, 1))


def tissue(seed: int) -> tuple[Hyperelastic, float]:
    """A tissue with two families, one family, or fibres and sheets; and the strain to which it is tested."""
    rng = np.random.default_rng(seed)
    strain = rng.uniform(0.1, 0.3)
    k1, k2 = np.exp(rng.uniform(1, 4.5)), rng.uniform(0.3, 2) / (2.3 * strain) ** 2
    if seed % 3 == 2:
        values = {
            "a": 1,
            "b": rng.uniform(0.5, 2) / (12 * strain**2),
            "af": k1,
            "bf": k2,
            "as": k1 * rng.uniform(0.1, 0.6),
        }
        values |= {"bs": k2 * rng.uniform(0.5, 1), "afs": 0.5, "bfs": k2 / 2, "sheet_axis": 2}
        return cannzoo.define("holzapfel-ogden", values, stress_unit="kPa").model, strain
    values = {"mu": 1, "k1": k1, "k2": k2, "kappa": rng.uniform(0, 0.22)}
    if seed % 3 == 0:
        values["theta"] = 45 + rng.choice([-1, 1]) * rng.uniform(7, 30)
        return cannzoo.define("holzapfel", values, stress_unit="kPa").model, strain
    return cannzoo.define(
        "holzapfel", values, stress_unit="kPa", symmetry="transverse", fibre_angle=0
    ).model, strain


def biaxial_paths(strain: float) -> list[Curve]:
    return [
        Curve(f"{a}:{b}", "biaxial", 1 + a * strain * _SHARES, stretch_2=1 + b * strain * _SHARES)
        for a, b in _RATIOS
    ]


def strips(strain: float, *angles: float) -> list[Curve]:
    return [Curve(f"strip at {angle}", "uniaxial", 1 + strain * _SHARES, angle=angle) for angle in angles]


def measured(
    model: Hyperelastic, paths: list[Curve], rng: np.random.Generator, noise: float, scatter: float = 0
) -> Experiment:
    """With this relative noise on each point, and this scatter on each curve's stiffness."""
    curves = []
    for path in paths:
        level = rng.normal(1, scatter)
        stresses = [
            level * model.curve_stress(path, axis) * rng.normal(1, noise, len(path))
            for axis in ((1, 2) if path.mode == "biaxial" else (1,))
        ]
        curves.append(
            replace(path, stress=stresses[0], stress_2=stresses[1] if path.mode == "biaxial" else None)
        )
    return Experiment(curves, "kPa", "synthetic")


def rubber_with_a_curve_off(seed: int) -> tuple[Experiment, str]:
    """An isotropic rubber with biaxial curves and others, and the name of the one that is 20 % off."""
    rng = np.random.default_rng(seed)
    laws = {
        "mooney-rivlin": {"C10": 0.15, "C01": rng.uniform(0, 0.06)},
        "yeoh": {"C10": 0.2, "C20": rng.uniform(-0.005, 0.01), "C30": rng.uniform(2e-4, 1e-3)},
        "ogden": {"mu1": 0.4, "alpha1": rng.uniform(1, 4)},
        "demiray": {"a": 0.3, "b": rng.uniform(0.05, 0.4)},
    }
    law = list(laws)[seed % len(laws)]
    model, strain = cannzoo.define(law, laws[law], stress_unit="kPa").model, rng.uniform(0.3, 1)
    shares = np.linspace(0, 1, rng.integers(6, 30))[1:]
    held = [
        Curve(f"held at {end:.2f}", "biaxial", end ** (1.5 * shares - 0.5), stretch_2=end + 0 * shares)
        for end in (1 + strain / 2, 1 + strain)
    ]
    paths = (
        held if rng.random() < 0.5 else [biaxial_paths(strain)[i] for i in rng.choice(5, 3, replace=False)]
    )
    others = [
        Curve("tension", "uniaxial", 1 + 1.5 * strain * shares),
        Curve("compression", "uniaxial", 1 - 0.4 * shares),
        Curve("planar", "planar", 1 + strain * shares),
    ]
    data = measured(model, [*paths, *others], rng, rng.uniform(0, 0.03))
    off, factor = others[rng.integers(3)].name, rng.choice([0.8, 1.2])
    return data.with_curves(one.scaled(factor) if one.name == off else one for one in data.curves), off
