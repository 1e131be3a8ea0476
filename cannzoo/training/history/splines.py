"""The free elastic curve of each kind of test: a base energy's stress, times a spline of the strain."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import BSpline, make_interp_spline

_KNOTS = np.r_[0, 0, 0, 0, 0.07, 0.17, 0.3, 0.45, 0.6, 0.75, 0.88, 1, 1, 1, 1]
_SPLINES = BSpline(_KNOTS, np.eye(len(_KNOTS) - 4), 3)
# Where each spline of a curve lies, as a share of the largest strain.
CENTRES = np.convolve(_KNOTS[1:-1], np.ones(3) / 3, "valid")
# What is expected before the data speak, as standard deviations: of the slope of a curve's logarithm, and of
# its change at a knot.
_SLOPE, _BEND = 10.0, 1.5
# That of the change in its curvature at a knot, at strains that only creep has reached. A free curve could
# level off there, and pass the creep off as elastic.
_TWIST = 0.3


def splines(energy: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each kind's splines [N, p] of a strain that grows with the energy, and their means over the energy."""
    count, grid = len(CENTRES), np.linspace(1e-6, 1, 600)
    factors, means = np.zeros((2, len(energy), (kinds.max() + 1) * count))
    for kind in range(kinds.max() + 1):
        own, columns = kinds == kind, slice(kind * count, (kind + 1) * count)
        strain = np.sqrt(np.log1p(np.maximum(energy[own], 0)))
        reach = strain.max() + 1e-9
        energies = np.expm1((reach * grid) ** 2)
        values = _SPLINES(grid)
        integrals = energies[0] * values[0] + cumulative_trapezoid(values, energies, axis=0, initial=0)
        factors[own, columns] = _SPLINES(strain / reach)
        means[own, columns] = make_interp_spline(grid, integrals / energies[:, None], k=1)(strain / reach)
    return factors, means


def smoothness(only_crept: np.ndarray) -> np.ndarray:
    """Rows [k, p] whose product with the logarithms of one curve's coefficients is expected to be about ±1.

    `only_crept` [p] tells which splines lie at strains that were first reached by creep.
    """
    slopes = np.diff(np.eye(len(CENTRES)), axis=0) / np.diff(CENTRES)[:, None]
    bends = np.diff(slopes, axis=0)
    twists = np.diff(bends / ((CENTRES[2:] - CENTRES[:-2]) / 2)[:, None], axis=0)
    return np.vstack([slopes / _SLOPE, bends / _BEND, twists[only_crept[3:]] / _TWIST])
