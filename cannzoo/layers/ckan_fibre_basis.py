"""The fibre terms of `FibreKAN`. The stretches, their order and the form of a term are stored format.

A term is the 8-norm of two ramps, each of a mean of ten stretches. Every stretch is a norm of F or of cof F,
and a term is convex and non-decreasing in them: so it is polyconvex and Drucker-stable.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from cannzoo.layers.ckan_basis import BRANCHES, NUMPY, Array, Operations
from cannzoo.layers.structure_tensor import FibreInvariants

# The matrix is the isotropic basis' functions of Ī₁ and Ī₂, which need no eigenvalues.
MATRIX = BRANCHES[:2]
MATRIX_TERMS = MATRIX[-1].terms.stop
# Six fibres in the plane, by their degrees from f. Then come the normal n, and the areas across f, s and n.
_ANGLES = np.radians([0, 30, 60, 90, 120, 150])
NORMAL, AREAS, STRETCHES = 6, slice(7, 10), 10
OBLIQUE = [1, 2, 4, 5]
# A third entry of the norm, which keeps its derivatives finite where both ramps are zero.
_TINY = 1e-9
# NumPy works on so many states times terms at once, so that its temporaries stay in the processor's cache.
_BLOCK = 6000


def fibre_stretches(ops: Operations, C: FibreInvariants, symmetry: str) -> Array:
    """The stretches [n, images × 10]: for orthotropy also those of the mirror image, where θ is −θ."""
    return ops.sqrt(squared_stretches(ops, C, symmetry))


def squared_stretches(ops: Operations, C: FibreInvariants, symmetry: str) -> Array:
    """Their squares, which are quadratic in C̄."""
    areas = [C.K4, C.ff * C.nn - C.fn * C.fn, C.ff * C.ss - C.fs * C.fs]
    return ops.stack([C.ff, C.ss, C.fs, C.nn, *areas], 1) @ _squares(symmetry)


@cache
def _squares(symmetry: str) -> np.ndarray:
    """From ff, ss, fs, nn and the squared areas to the squared stretches. If transverse, means about f."""
    squares = np.zeros((7, STRETCHES))
    squares[:3, :NORMAL] = np.round([np.cos(_ANGLES) ** 2, np.sin(_ANGLES) ** 2, np.sin(2 * _ANGLES)], 15)
    squares[3:, NORMAL:] = np.eye(4)
    if symmetry == "transverse":
        return (squares + squares[[0, 3, 2, 1, 4, 6, 5]]) / 2 * (np.arange(7) != 2)[:, None]
    return np.hstack([squares, squares * np.where(np.arange(7) == 2, -1, 1)[:, None]])


def ramp(z: Array, positive: Callable[[Array], Array]) -> Array:
    """A convex function whose slope rises smoothly from 0 at z = 0 to 1 at z = 1. `positive` is max(·, 0)."""
    beyond = positive(z - 1)
    inside = positive(z) - beyond
    return inside * inside * inside * (1 - 0.5 * inside) + beyond


def ramp_slope(inside: Array) -> Array:
    """The slope of `ramp`, at a z that is clipped to the range from 0 to 1."""
    return inside * inside * (3 - 2 * inside)


def eighth_norm(ops: Operations, ramps: Array, square: Callable[[Array], Array]) -> Array:
    """The 8-norm [..., k] of pairs of ramps [..., 2, k]."""
    powers = square(square(square(ramps)))
    return ops.sqrt(ops.sqrt(ops.sqrt(powers[..., 0, :] + powers[..., 1, :] + _TINY**8)))


class FibreTerms(NamedTuple):
    """k terms: ramp i is `gains`[i] × ramp((stretches − 1) @ `mix`[i] − `knots`[i]).

    `mix` is [2, 10, k], and the others are [2, k]. Nothing is negative, so rest is free of stress. A term
    whose second gain is zero is a function of one variable: a family of fibres with its dispersion.
    """

    mix: np.ndarray
    knots: np.ndarray
    gains: np.ndarray

    @classmethod
    def of_families(cls, ends: np.ndarray) -> "FibreTerms":
        """Every one of `SHAPES` for each of `FAMILIES`, whose strains reach to `ends`."""
        starts, lengths = np.tile(SHAPES, (len(FAMILIES), 1)).T
        mix = np.repeat(FAMILIES.T / ends, len(SHAPES), axis=1) / lengths
        return cls(*(np.stack([part, 0 * part]) for part in (mix, starts / lengths, np.ones(len(starts)))))

    @property
    def size(self) -> int:
        return self.knots.shape[1]

    def take(self, terms: np.ndarray) -> "FibreTerms":
        return FibreTerms(*(part[..., terms] for part in self))

    def joined(self, other: "FibreTerms") -> "FibreTerms":
        return FibreTerms(*(np.concatenate(parts, -1) for parts in zip(self, other, strict=True)))

    def scaled(self, factors: np.ndarray) -> "FibreTerms":
        return self._replace(gains=self.gains * factors)

    def stresses(self, stretches: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """The change [n, k] of each term as the stretches [images, n, 10] change at these rates."""
        count = 2 if self.gains[1].any() else 1
        mix, knots, gains = (part[:count] for part in self)
        z = (stretches[:, None] - 1) @ mix - knots[:, None]
        z_rates = rates[:, None] @ (mix * gains[:, None])
        changes = _changes(z[0], z_rates[0], gains)
        if len(stretches) == 2:
            # Without a shear in the plane, a state is its own mirror image.
            rows = ((stretches[0] != stretches[1]) | (rates[0] != rates[1])).any(1)
            changes[rows] = (changes[rows] + _changes(z[1][:, rows], z_rates[1][:, rows], gains)) / 2
        return changes


def _changes(z: np.ndarray, z_rates: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The change [n, k] of terms at z [1 or 2 ramps, n, k]. `z_rates` are the rates of z times the gains."""
    changes = np.empty(z.shape[1:])
    step = 1 + _BLOCK // (1 + z.shape[2])
    for start in range(0, len(changes), step):
        rows = slice(start, start + step)
        parts = ramp_slope(np.clip(z[:, rows], 0, 1)) * z_rates[:, rows]
        if len(z) == 2:
            ramps = gains[:, None] * ramp(z[:, rows], lambda x: np.maximum(x, 0))
            shares = ramps / eighth_norm(NUMPY, ramps.swapaxes(0, 1), np.square)
            cubes = shares * shares * shares
            parts *= cubes * cubes * shares
        changes[rows] = parts.sum(0)
    return changes


def _families() -> np.ndarray:
    one = np.eye(STRETCHES)
    in_plane = one[:NORMAL].mean(0)
    in_space = (2 * in_plane + one[NORMAL]) / 3
    aligned = np.array([(one[step // 2] + one[(step + 1) // 2]) / 2 for step in range(7)])
    across = [one[NORMAL], (one[NORMAL] + one[0]) / 2, (one[NORMAL] + one[3]) / 2, *one[AREAS]]
    return np.vstack([aligned, (aligned + in_plane) / 2, (aligned + in_space) / 2, in_plane, across])


# The mixes [families, 10] of fibres at 0°, 15°, ... 90°: aligned, dispersed in the plane, and dispersed in
# space. Then an even sheet. The last `ACROSS` leave the plane, or resist compression along an axis.
FAMILIES = _families()
ACROSS = 6
# The start and length of each ramp, as shares of a family's reach. All but the shortest stiffen well past it.
SHAPES = np.array([(0, 0.4), (0, 1.2), *((start, 2.0) for start in (0, 0.2, 0.4, 0.55, 0.7, 0.85))])


def family_ends(stretches: np.ndarray) -> np.ndarray:
    """How far each of `FAMILIES` is strained at stretches [..., 10]."""
    return strain_ends(stretches, FAMILIES.T)


def strain_ends(stretches: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """The largest strain [k] of each mix [10, k]. One that the states barely move gets a longer one."""
    strains = stretches.reshape(-1, STRETCHES) - 1
    return np.maximum((strains @ mix).max(0), 0.2 * max(strains.max(), 1e-6))
