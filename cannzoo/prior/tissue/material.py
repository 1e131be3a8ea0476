"""A `FibreKAN` in NumPy: the stresses of its terms under loads, and the lateral stretches of strips."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cannzoo.layers.ckan_basis import NUMPY, Basis
from cannzoo.layers.ckan_fibre_basis import MATRIX_TERMS, STRETCHES, FibreTerms, fibre_stretches
from cannzoo.layers.energy import Symmetry
from cannzoo.layers.structure_tensor import FibreInvariants
from cannzoo.mechanics import strain
from cannzoo.mechanics.features import PAIRS
from cannzoo.mechanics.loads import turned_axes
from cannzoo.prior.distance import distance_from_paths

_NEWTON_STEPS, _MAX_STRIDE, _NUDGE = 60, 0.2, 1e-6
# A complex step gives derivatives that are exact to rounding.
_STEP = 1e-40
# e₁ ⊗ e₂, by which the long edges of a strip pass each other.
_SLIDE = np.outer([1, 0, 0], [0, 1, 0])


class Frame(NamedTuple):
    """A symmetry, and the degrees from axis 1 to its first axis f."""

    symmetry: Symmetry
    angle: float = 0.0


@dataclass(frozen=True, eq=False)
class States:
    """Loads [n, 2, 3, 3], of F and the direction that is read, as a material in this frame sees them."""

    loads: np.ndarray
    frame: Frame

    @cached_property
    def _invariants(self) -> FibreInvariants:
        """C̄, whose imaginary part is its rate along the reading times `_STEP`."""
        F = (self.loads[:, 0] + 1j * _STEP * self.loads[:, 1]) @ turned_axes(self.frame.angle).T
        C = F.mT @ F / np.cbrt(np.linalg.det(self.loads[:, 0]))[:, None, None] ** 2
        return FibreInvariants(*(C[:, i, j] for i, j in PAIRS))

    @property
    def I1(self) -> np.ndarray:
        return np.real(sum(self._invariants[:3]))

    @cached_property
    def fibres(self) -> tuple[np.ndarray, np.ndarray]:
        """The stretches [images, n, 10], and their rates along the reading."""
        stretches = fibre_stretches(NUMPY, self._invariants, self.frame.symmetry)
        images = np.reshape(stretches, (len(self.loads), -1, STRETCHES)).swapaxes(0, 1)
        images = images if self._invariants.fs.any() else images[:1]
        return images.real, images.imag / _STEP

    @property
    def strains(self) -> np.ndarray:
        """The coordinates [n, 5] of the logarithmic strains, on the frame's axes."""
        return strain.coordinates(strain.log_strain(self.loads[:, 0] @ turned_axes(self.frame.angle).T))

    def distances(self, measured: np.ndarray) -> np.ndarray:
        """How far each state [n] is from the `measured` strains and their images, over its own strain."""
        images = strain.coordinates(strain.images(strain.tensors(measured), "orthotropic"))
        return distance_from_paths(self.strains, np.unique(images.reshape(-1, 5), axis=0))

    def matrix(self, basis: Basis, terms: FibreTerms) -> np.ndarray:
        """The reading [n, 28 + k] of each term, those of the matrix first."""
        C = self._invariants
        I1, I2 = C.ff + C.ss + C.nn, C.K4 + C.ff * (C.ss + C.nn) - C.shear
        matrix = [basis.values(index, invariant).imag / _STEP for index, invariant in enumerate((I1, I2))]
        return np.hstack([*matrix, terms.stresses(*self.fibres)])


@dataclass(frozen=True, eq=False)
class Material:
    """`weights` [28 + k] belong to the `basis` of the matrix, and then to the fibres' `terms`."""

    frame: Frame
    basis: Basis
    terms: FibreTerms
    weights: np.ndarray
    # A fit asks for the same strips again and again, and solving them is most of its time.
    _balanced: dict[bytes, States] = field(default_factory=dict, init=False, repr=False)

    def with_weights(self, weights: np.ndarray) -> "Material":
        return replace(self, weights=weights)

    def pruned(self) -> "Material":
        """The same without the fibre terms of weight zero, but with at least one."""
        fibres = self.weights[MATRIX_TERMS:]
        kept = np.flatnonzero(fibres) if fibres.any() else np.arange(1)
        return replace(
            self, terms=self.terms.take(kept), weights=np.r_[self.weights[:MATRIX_TERMS], fibres[kept]]
        )

    def matrix(self, states: States) -> np.ndarray:
        return states.matrix(self.basis, self.terms)

    def stress(self, loads: np.ndarray) -> np.ndarray:
        """The stresses [n] that packed loads read."""
        return self.pruned()._imposed(self.balanced(loads).loads)

    def balanced(self, loads: np.ndarray) -> States:
        """The states that packed loads take once their free directions carry no stress.

        Each reading is corrected by the share of the free directions that makes it stationary. So the terms'
        readings there are the derivatives of the measured stress by the weights.
        """
        if (key := loads.tobytes()) not in self._balanced:
            states = loads[:, :2].copy()
            if (free := loads[:, 2:].any((1, 2, 3))).any():
                states[free] = self.pruned()._solved(loads[free])
            self._balanced[key] = States(states, self.frame)
        return self._balanced[key]

    def _imposed(self, loads: np.ndarray) -> np.ndarray:
        return self.matrix(States(loads, self.frame)) @ self.weights

    def _solved(self, loads: np.ndarray) -> np.ndarray:
        """Newton's method in a trust region, for the free stretch and for the shear of an oblique strip."""
        rate = np.sum(loads[:, 2] * loads[:, 0], 2) / np.sum(loads[:, 0] ** 2, 2)
        aligned = np.count_nonzero(loads[:, 0] @ turned_axes(self.frame.angle).T) == 3 * len(loads)
        count = 1 if aligned else 2
        nudges = _NUDGE * np.eye(3, 2, k=-1)[: count + 1, None]

        def moved(shift: np.ndarray) -> np.ndarray:
            """F [..., n, 3, 3], the reading, and the directions of the stretch and of the shear."""
            stretched = np.exp(shift[..., :1] * rate)[..., None, :, None] * loads[:, :3]
            slid = _SLIDE @ stretched
            return np.concatenate(
                [stretched + shift[..., 1, None, None, None] * slid, slid[..., :1, :, :]], -3
            )

        def stresses(shift: np.ndarray, directions: list[int]) -> tuple[np.ndarray, np.ndarray]:
            """The stresses [n, d] along these directions, and their slopes [n, d, count] by the shifts."""
            states = moved(shift + nudges)[:, :, [[0, one] for one in directions]]
            values = self._imposed(states.reshape(-1, 2, 3, 3)).reshape(states.shape[:3])
            return values[0], np.moveaxis(values[1:] - values[0], 0, -1) / _NUDGE

        shift, stride = np.zeros((2, len(loads), 2))
        radius = np.full(len(loads), _MAX_STRIDE)
        for _ in range(_NEWTON_STEPS):
            lateral, stiffness = stresses(shift, [2, 3][:count])
            compliance = np.linalg.pinv(stiffness)
            newton = np.pad(-np.einsum("nij,nj->ni", compliance, lateral), ((0, 0), (0, 2 - count)))
            overshot = np.sum(newton * stride, 1) < 0
            radius = np.where(overshot, np.abs(stride).max(1) / 2, np.minimum(1.5 * radius, _MAX_STRIDE))
            stride = newton * (radius / np.maximum(np.abs(newton).max(1), radius + 1e-300))[:, None]
            if np.abs(stride).max() < _NUDGE:
                break
            shift = shift + stride
        states, coupling = moved(shift), np.einsum("nij,ni->nj", compliance, stresses(shift, [1])[1][:, 0])
        reading = states[:, 1] - np.einsum("nj,njab->nab", coupling, states[:, 2 : 2 + count])
        return np.stack([states[:, 0], reading], 1)
