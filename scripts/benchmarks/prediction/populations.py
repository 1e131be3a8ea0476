"""How well a fit to a few specimens, with curves that are missing or end early, finds their population."""

import numpy as np

import cannzoo
from benchmarks.common import percent, table
from benchmarks.materials.populations import MATERIALS, NOISE, Material, measure
from cannzoo import Curve

SPECIMENS, NEW_SPECIMENS = 8, 4000
SEEDS = range(1000, 1040)


def trial(material: Material, rng: np.random.Generator) -> np.ndarray:
    """The relative error of the mean and the share of new specimens in the band [2, modes, points].

    The true mean of the drawn specimens is unbiased, so the error from it has the fit's bias, and less noise.
    """
    specimens, new = material.draw(rng, SPECIMENS), material.draw(rng, NEW_SPECIMENS)
    result = cannzoo.fit(measure(material, specimens, rng, ragged=True))
    errors, covered = [], []
    for mode in material.ends:
        path = Curve(mode, mode, material.stretches(mode))
        truth, (low, high) = material.stress(new, mode, path.amount), result.bands(path)
        measured = truth * rng.normal(1, NOISE, truth.shape)
        error = result.model.curve_stress(path) - material.stress(specimens, mode, path.amount).mean(0)
        errors.append(error / truth.mean(0))
        covered.append(((low <= measured) & (measured <= high)).mean(0))
    return np.array([errors, covered])


def mean_and_band() -> str:
    rows = []
    for name, material in MATERIALS.items():
        errors, held = np.stack([trial(material, np.random.default_rng(seed)) for seed in SEEDS], axis=1)
        bias, by_population = 100 * errors.mean(0), held.mean((1, 2))
        rows.append(
            [
                name,
                f"{bias.mean():+.1f} %",
                f"{bias.min():+.1f} to {bias.max():+.1f} %",
                percent(held.mean()),
                percent(by_population.min()),
            ]
        )
    header = ["", "Bias of the mean", "Its range along the curves", "New specimens in the 90 % band"]
    return table([*header, "In the worst population"], rows)
