"""Uniform states of a material, some of whose faces are free.

These are a solver's states, with the volumetric energy and any history. Those of a fit, which must be
differentiated by the weights, are in `cannzoo.mechanics.equilibrium`.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cannzoo.export.material import Material

_ITERATIONS = 60
_LARGEST_STEP = 0.1
# A step this small leaves only its square, which is rounding.
_LAST_STEP, _LAST_STEP_WITH_STATE = 2e-7, 1e-9
# F times each of these [4, 3, 3] is a way to move: a stretch of each axis, and a shear along axis 1.
_MOVES = np.array([np.outer(np.eye(3)[i], np.eye(3)[j]) for i, j in ((0, 0), (1, 1), (2, 2), (0, 1))])


class Balance(NamedTuple):
    """F, and the nominal stress P [n, 3, 3]. An unstable model may not have `converged` [n] everywhere.

    `state` [n, k] is what a material with a history then remembers.
    """

    F: np.ndarray
    P: np.ndarray
    converged: np.ndarray
    state: np.ndarray

    @staticmethod
    def joined(parts: Iterable["Balance"]) -> "Balance":
        return Balance(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    @property
    def cauchy(self) -> np.ndarray:
        return self.P @ self.F.mT / np.linalg.det(self.F)[:, None, None]


def equilibrate(
    material: Material,
    F: np.ndarray,
    free: np.ndarray,
    R: np.ndarray | None = None,
    shears: np.ndarray | None = None,
) -> Balance:
    """Stretch each isochoric F [n, 3, 3] along its `free` [n, 3] axes until they carry no normal stress.

    R are the material's axes. The states that `shears` [n] marks are strips, whose F₁₂ is free too. A
    material with a history gets there at once.
    """
    if not (material.compressible or material.incompressible):
        F = _dilated(material, F, free, R)
    moves = np.column_stack([free, np.zeros(len(F), bool) if shears is None else shears])
    return _newton(material, F, moves, R, np.zeros((len(F), material.state_size)), np.zeros(len(F)))


def followed(material: Material, F: np.ndarray, free: np.ndarray, times: np.ndarray) -> Balance:
    """The same for one history F [n, 3, 3] with the same `free` [3] axes, from rest through `times` [n]."""
    moves = np.append(free, False)[None]
    state, change, rate = np.zeros((1, material.state_size)), np.ones(3), np.ones(3)
    steps: list[Balance] = []
    for given, dt in zip(F, np.diff(times, prepend=0), strict=True):
        # A step starts by going on as the last one did.
        start = given * change * rate
        steps.append(_newton(material, start[None], moves, None, state, np.array([dt])))
        reached = np.diag(steps[-1].F[0]) / np.diag(given)
        state, change, rate = steps[-1].state, reached, reached / change
        if not steps[-1].converged.all():
            steps += steps[-1:] * (len(F) - len(steps))
            break
    return Balance.joined(steps)


def confirmed(
    material: Material, found: Balance, free: np.ndarray, old: np.ndarray, dt: np.ndarray
) -> Balance:
    """A balance that compiled code has `found`, solved again from there by the model itself, in one batch.

    Each state has its `free` [n, 3] axes, and is reached from the state `old` [n, k] in the time dt [n].
    """
    if not (material.compiled and found.converged.any()):
        return found
    rows, result = found.converged, Balance(*map(np.copy, found))
    moves = np.pad(free[rows], ((0, 0), (0, 1)))
    again = _newton(replace(material, compiled=None), found.F[rows], moves, None, old[rows], dt[rows])
    for array, values in zip(result, again, strict=True):
        array[rows] = values
    return result


def _newton(
    material: Material,
    F: np.ndarray,
    moves: np.ndarray,
    R: np.ndarray | None,
    old: np.ndarray,
    dt: np.ndarray,
) -> Balance:
    """Newton's method on the logarithms of the free stretches. `moves` [n, 4] marks the free `_MOVES`."""
    stretches = moves * [1, 1, 1, 0]
    # The projection [n, 4, 4] of a step on its change of volume.
    swelling = stretches[:, :, None] * stretches[:, None] / stretches.sum(1)[:, None, None]
    allowed = moves[:, :, None] * np.eye(4) - (swelling if material.incompressible else 0)
    # The state is that of the last F that was tried, so that must be exact.
    last_step = _LAST_STEP_WITH_STATE if dt.any() else _LAST_STEP
    limit, taken = np.full((2, len(F), 1), _LARGEST_STEP), np.zeros((2, *moves.shape))
    for _ in range(_ITERATIONS):
        response, state = material.trial_step(F, R, old, dt)
        _, P, A = response if material.incompressible else response.plus(material.volumetric.response(F))
        ways = F[:, None] @ _MOVES
        stresses = np.where(moves, np.einsum("nkia,nia->nk", ways, P), 0)
        stiffness = np.einsum("nkia,niajb,nljb->nkl", ways, A, ways)
        if material.compressible or material.incompressible:
            # With a high bulk modulus this term would be the error in the pressure, and mislead.
            stiffness += stresses[:, :, None] * np.diag([1, 1, 1, 0])
        residual = (allowed @ stresses[..., None])[..., 0]
        stiffness = allowed @ stiffness @ allowed + (np.eye(4) - allowed)
        solvable = np.isfinite(residual).all(1) & (np.abs(np.linalg.det(stiffness)) > 0)
        step = np.zeros_like(residual)
        step[solvable] = np.nan_to_num(
            np.linalg.solve(stiffness[solvable], residual[solvable, :, None])[..., 0]
        )
        size = np.abs(step).max(1)
        # Volume and shape are cut short apart, or a long step in shape would leave the pressure wrong.
        in_volume = (swelling @ step[..., None])[..., 0]
        parts = np.array([in_volume, step - in_volume])
        lengths = np.abs(parts).max(2, keepdims=True)
        # Where a fibre goes slack, steps that are cut to one length would go to and fro for ever.
        limit[(lengths > limit) & (np.sum(parts * taken, 2, keepdims=True) < 0)] /= 2
        taken = parts * (limit / np.maximum(lengths, limit))
        step = np.where((lengths > limit).any(0), taken.sum(0), step)
        change = np.einsum("nk,nkia->nia", np.expm1(-step), ways)
        F, P = F + change, P + np.einsum("nijkl,nkl->nij", A, change)
        if (size < last_step).all():
            break
    if material.incompressible:
        P = P + mean_stress(F, P, moves[:, :3])[:, None, None] * np.linalg.inv(F).mT
    # A model in single precision may get no nearer than this.
    return Balance(F, P, solvable & (size < 1e-6), state)


def mean_stress(F: np.ndarray, P: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The U′(J) [n] that takes the isochoric stress P off the `free` faces."""
    return -np.einsum("nia,nia->na", F, P).mean(1, where=free)


def _dilated(material: Material, F: np.ndarray, free: np.ndarray, R: np.ndarray | None) -> np.ndarray:
    """A start at the volume that the present stress asks for. Finding it takes one call of the model."""
    wanted, J = np.nan_to_num(mean_stress(F, material.trial(F, R).P, free)), np.ones(len(F))
    for _ in range(_ITERATIONS):
        _, slope, curvature, _ = material.volumetric.derivatives(J)
        J = np.clip(J + (wanted - slope) / curvature, 1 - _LARGEST_STEP, 1 + _LARGEST_STEP)
    return F * np.where(free, (J ** (1 / free.sum(1)))[:, None], 1)[:, None]
