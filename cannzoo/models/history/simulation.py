"""A material's stress along a path, with the stretches that it takes in the directions that are left free.

Those of an isotropic, incompressible material are known. Those of a foam or of fibres depend on the history,
and are found for all steps at once, by Newton's method on the whole path.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from cannzoo.layers.history import Branches, MaxwellBranches, OgdenRoxburgh, ScaledBranches
from cannzoo.layers.history.arithmetic import Symmetric, adjugate, decay
from cannzoo.layers.history.scaled import StrainMap, stiffness_root
from cannzoo.mechanics import Loads
from cannzoo.mechanics.features import PAIRS
from cannzoo.mechanics.loads import stress_basis
from cannzoo.models.history.effects import Elastic, Scaled, Softening, maxwell_stresses, viscous_metrics
from cannzoo.models.history.path import Path, refined
from cannzoo.models.hyperelastic import Hyperelastic
from cannzoo.optimizers.compiled import flatten

_MAX_STEPS, _MAX_STRIDE, _NUDGE = 30, 0.15, 1e-7
# The reading is stationary in the free stretches, so its error is far smaller than theirs.
_BALANCED = 1e-5
# e₁ ⊗ e₂: a strip's long edges pass each other.
_SLIDE = np.outer(np.eye(3)[0], np.eye(3)[1])


class Followed(NamedTuple):
    """A path in balance, with a reading that is stationary in the free stretches, and its `stress` [N]."""

    path: Path
    stress: np.ndarray


@dataclass(frozen=True)
class Simulation:
    """The parts of an `Inelastic` model, whose history layers work in units of `scale`."""

    elastic: Hyperelastic
    softening: OgdenRoxburgh | None
    viscosity: Branches | None
    scale: float

    def path(self, loads: Loads) -> Path:
        """The steps to these loads, at the free stretches that the loads give."""
        return Path.of(loads) if self.viscosity is None else refined(loads, self.elastic.compressible)

    def kirchhoff_along(self, path: Path) -> np.ndarray:
        """τ [N, 3, 3] after each step of the path as it is given, in units of `scale`."""
        basis = stress_basis(compressible=True)
        directions = np.broadcast_to(basis, (len(path), *basis.shape))
        return np.tensordot(self._stresses(path, directions)[0], basis, 1)

    def followed(self, loads: Loads, near: Path | None = None) -> Followed:
        """The path to these loads, and its stresses in units of `scale`. An earlier one is a start."""
        path = self.path(loads)
        if not (self.finds_own_shape(loads) and len(loads)):
            return Followed(path, self._stresses(path, path.reading[:, None])[0][:, 0])
        given = np.linalg.det(path.F)
        start = self._elastically_balanced(path) if near is None else replace(path, F=near.F, free=near.free)
        path, stress = self._balanced(start)
        # A foam's Cauchy stress is its Kirchhoff stress over the volume that it has found.
        area = np.ones(len(path))
        own = path.rows[loads.on_own_area]
        area[own] = given[own] / np.linalg.det(path.F[own])
        return Followed(replace(path, reading=area[:, None, None] * path.reading), area * stress)

    def elastic_along(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """The elastic energy [N], and the stress [N] that the path reads of it."""
        energies, stresses = self._elastic([path.F], path.reading[:, None])
        return energies[0], stresses[0, :, 0]

    def strain_map(self) -> StrainMap:
        """The one that scaled branches have around this energy, whether or not there are any."""
        elastic = self.elastic
        tangent = np.nan_to_num(elastic.tangent(np.eye(3))) / self.scale
        root = stiffness_root(tangent, elastic.compressible)
        return StrainMap(root, elastic.compressible, elastic.symmetry != "isotropic")

    def finds_own_shape(self, loads: Loads) -> bool:
        """Whether some free stretch under these loads depends on the weights."""
        return bool(
            (self.elastic.compressible or self.elastic.symmetry != "isotropic") and loads.is_free.any()
        )

    def _elastically_balanced(self, path: Path) -> Path:
        """The start, which is also the answer for softening alone, since that scales every stress alike."""
        # A free direction stretches the specimen's axes, whichever frame the material has.
        loads = replace(
            Loads.imposed(path.F, path.reading @ path.F), free=np.einsum("nkii->nki", path.free).copy()
        )
        free = path.free
        if self.elastic.symmetry != "isotropic":
            free = np.concatenate([free, loads.is_free[:, None, None, None] * _SLIDE], 1)
        F = np.where(loads.is_free[:, None, None], self.elastic.balanced(loads), path.F)
        return replace(path, F=F, free=free)

    def _balanced(self, path: Path) -> Followed:
        directions = np.concatenate([path.reading[:, None], path.free], 1)
        radius, last = np.full((len(path), 1), _MAX_STRIDE), np.zeros(path.free.shape[:2])
        for _ in range(_MAX_STEPS):
            stresses, lasting, branches = self._stresses(path, directions, with_stiffness=True)
            newton = _sweep(path, -stresses[:, 1:], lasting[:, 1:], [(h, K[:, 1:]) for h, K in branches])
            length = np.abs(newton).max(1, keepdims=True)
            # A step that its radius has cut this short only crosses a kink, back and forth.
            if not np.minimum(length, radius).max() > _BALANCED:
                break
            overshot = np.sum(newton * last, 1, keepdims=True) < -0.5 * np.sum(last * last, 1, keepdims=True)
            radius = np.where(
                overshot, np.abs(last).max(1, keepdims=True) / 2, np.minimum(2 * radius, _MAX_STRIDE)
            )
            last = newton * np.minimum(1, radius / (length + 1e-300))
            path = replace(path, F=_moved(path, last))
        stiffness = lasting + sum(decay(h)[1][:, None, None] * K for h, K in branches)
        coupling = np.einsum("nj,njk->nk", stiffness[:, 0], _inverse(stiffness[:, 1:]))
        reading = path.reading - np.einsum("nk,nkij->nij", coupling, path.free)
        return Followed(
            replace(path, reading=reading), stresses[:, 0] - np.sum(coupling * stresses[:, 1:], 1)
        )

    def _stresses(
        self, path: Path, directions: np.ndarray, with_stiffness: bool = False
    ) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
        """τ : each of the directions [N, d], and about how that changes along the free ones [N, d, k].

        The change has a part that lasts, and for each branch dt/τ [N] and a part that relaxes.
        """
        nudges = _NUDGE * np.eye(path.free.shape[1]) if with_stiffness else np.zeros((0, 0))
        energies, powers = self._elastic([path.F, *(_moved(path, one[None]) for one in nudges)], directions)
        W, elastic = energies[0], powers[0]
        stiffness = np.moveaxis(powers[1:] - elastic, 0, -1) / _NUDGE
        share = np.ones(len(W))
        if self.softening is not None:
            share = Softening(path).share(W, flatten(self.softening.get_weights()))
        stresses, branches = share[:, None] * elastic, []
        if (layer := self.viscosity) is not None:
            strengths, steps = layer.strength.numpy(), path.dt / layer.times[:, None]
            if isinstance(layer, ScaledBranches):
                stresses += self._scaled(layer, path, directions, W, elastic)
                branches = [(h, beta * stiffness) for h, beta in zip(steps, strengths, strict=True)]
            elif isinstance(layer, MaxwellBranches):
                metrics = viscous_metrics(path, layer.times)
                for d in range(directions.shape[1]):
                    stresses[:, d] += maxwell_stresses(path, metrics, directions[:, d]) @ strengths
                if with_stiffness:
                    parts = _maxwell_stiffness(path, metrics, directions) * strengths[:, None, None, None]
                    branches = list(zip(steps, parts, strict=True))
        return stresses, share[:, None, None] * stiffness, branches

    def _elastic(self, paths: list[np.ndarray], directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """W [c, N] and τ : each direction [c, N, d] of the elastic energy alone, for c paths F [N, 3, 3]."""
        F, dtype = np.concatenate(paths), self.elastic.compute_dtype
        parts = np.array_split(F, 1 + len(F) // 20_000)
        found = [self.elastic.response(tf.constant(part, dtype), ("energy", "P")) for part in parts]
        W, P = (np.concatenate([one[key] for one in found]) / self.scale for key in ("energy", "P"))
        kirchhoff = (P @ F.mT).reshape(len(paths), -1, 3, 3)
        return W.reshape(len(paths), -1).astype(float), np.einsum("cnij,ndij->cnd", kirchhoff, directions)

    @staticmethod
    def _scaled(
        layer: ScaledBranches, path: Path, directions: np.ndarray, W: np.ndarray, elastic: np.ndarray
    ) -> np.ndarray:
        weights = np.r_[layer.strength.numpy(), layer.log_tau.numpy()]
        effects = (Scaled(path, layer.strain_map, one) for one in directions.swapaxes(0, 1))
        pairs = zip(effects, elastic.T, strict=True)
        return np.column_stack([effect(Elastic.bare(W, own), weights).stress for effect, own in pairs])


def _moved(path: Path, shift: np.ndarray) -> np.ndarray:
    """F after going `shift` [N, k] along the free directions, each of which is a stretch or a slide."""
    way = np.sum(shift[:, :, None, None] * path.free, 1)
    return (np.eye(3) + way * (1 - np.eye(3))) @ (np.exp(np.einsum("nii->ni", way))[:, :, None] * path.F)


def _maxwell_stiffness(path: Path, metrics: Symmetric, directions: np.ndarray) -> np.ndarray:
    """That [m, N, d, k] of branches with μ = 1 whose Cv is held."""
    inverse = np.empty((metrics[0].shape[1], len(path), 3, 3))
    for (i, j), component in zip(PAIRS, adjugate(metrics), strict=True):
        inverse[..., i, j] = inverse[..., j, i] = component.T
    F = path.F / np.cbrt(np.linalg.det(path.F))[:, None, None]
    X, L = (
        one - np.einsum("nkii->nk", one)[..., None, None] * np.eye(3) / 3 for one in (directions, path.free)
    )
    return np.einsum("ndkij,mnij->mndk", (X + X.mT)[:, :, None] @ L[:, None], F @ inverse @ F.mT)


def _inverse(stiffness: np.ndarray) -> np.ndarray:
    """That [N, k, k] of the stiffness made positive, so that a step lowers the energy. Zero stays zero."""
    values, vectors = np.linalg.eigh(np.nan_to_num(stiffness + stiffness.mT) / 2)
    sizes = np.abs(values)
    inverted = np.divide(
        1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-12 * sizes.max(1, keepdims=True)
    )
    return vectors * inverted[:, None] @ vectors.mT


def _sweep(
    path: Path, wanted: np.ndarray, lasting: np.ndarray, branches: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """The shifts [N, k] that change the free stresses by `wanted`, if the branches answer them linearly."""
    if not branches:
        return np.einsum("njk,nk->nj", _inverse(lasting), wanted)
    old, new = (share.T[:, :, None] for share in decay(np.array([h for h, _ in branches])))
    relaxing = np.stack([K for _, K in branches], 1)
    compliance = _inverse(lasting + np.sum(new[..., None] * relaxing, 1))
    shifts = np.zeros_like(wanted)
    for step in range(len(path)):
        if path.first[step]:
            shift, overstrain = np.zeros(wanted.shape[1]), np.zeros(relaxing.shape[1:3])
        remembered = old[step] * overstrain - new[step] * shift
        shifts[step] = shift = compliance[step] @ (
            wanted[step] - np.einsum("mjk,mk->j", relaxing[step], remembered)
        )
        overstrain = remembered + new[step] * shift
    return shifts
