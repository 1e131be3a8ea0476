"""The materials that are timed: synthetic, noisy, and at any multiple of the usual number of points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.materials import foams, histories, known_energies, tissues
from cannzoo import Curve, Experiment

SIZES = (1, 10)


def rubber(size: int) -> Experiment:
    """Three tests of 20 points."""
    return known_energies.material(206).measure(points=20 * size)


def tissue(size: int) -> Experiment:
    """Five biaxial paths of 40 points, of a tissue with two families of fibres."""
    model, strain = tissues.tissue(30)
    shares = np.linspace(0, 1, 40 * size + 1)[1:]
    paths = [
        replace(
            path, amount=1 + (path.amount[-1] - 1) * shares, stretch_2=1 + (path.stretch_2[-1] - 1) * shares
        )
        for path in tissues.biaxial_paths(strain)
    ]
    return tissues.measured(model, paths, np.random.default_rng(0), 0.02)


def foam(size: int) -> Experiment:
    """A compression of 200 points, over a plateau and into densification, with its change of width."""
    strain = np.linspace(0, 0.75, 200 * size + 1)[1:]
    stress = foams.open_cell(1 - strain) * np.random.default_rng(0).normal(1, 0.01, len(strain))
    curve = Curve("compression", "uniaxial", 1 - strain, stress, lateral_stretch=1 + 0.03 * strain)
    return Experiment((curve,), "kPa", "foam")


def history(size: int) -> Experiment:
    """Ten growing cycles in 1,000 points, of a rubber that softens and is viscous."""
    return histories.long_record(1000 * size)


def population(size: int) -> Experiment:
    """Eight specimens of the rubber, which differ in modulus."""
    material, rng = known_energies.material(206), np.random.default_rng(0)
    curves = [
        replace(curve.scaled(factor), name=f"{curve.name} {number}", specimen=str(number))
        for number, factor in enumerate(rng.lognormal(0, 0.15, 8 * size), 1)
        for curve in material.measure(points=20).curves
    ]
    return Experiment(tuple(curves), "MPa", "population")


CASES: dict[str, Callable[[int], Experiment]] = {
    "Rubber": rubber,
    "Tissue with fibres": tissue,
    "Foam": foam,
    "Softening and viscous": history,
    "Population": population,
}


def points(data: Experiment) -> str:
    return f"{sum(map(len, data.curves)):,}"
