"""The measured curves as states to solve, rebuilt from the checked range."""

from dataclasses import dataclass

import numpy as np

from cannzoo.checks import TestedRange
from cannzoo.checks.paths import Paths, deformations
from cannzoo.data import Curve
from cannzoo.data.modes import LOAD_MODES
from cannzoo.export.material import Material
from cannzoo.mechanics import turned_axes

# Where a path is sampled, as shares of its logarithmic strain.
SHARES = np.array([0.02, *np.arange(1, 9) / 8])
# A path with less strain than this is rest.
_LEAST_STRAIN = 1e-3
# Two faces whose stresses differ by less than this share of the largest difference were both free.
_EQUAL_STRESS = 0.01


@dataclass(frozen=True)
class MeasuredPath:
    """One test of the incompressible material, at the `SHARES` of the way to its end.

    F [n, 3, 3] is in the specimen's axes, in which the columns of R are the material's. `free` [3] marks
    the axes without stress, and `read` [3, 3] the stresses that the test measures. A strip `shears` freely.
    """

    F: np.ndarray
    R: np.ndarray
    free: np.ndarray
    read: np.ndarray
    shears: bool = False


def measured_paths(material: Material, checked: TestedRange) -> list[MeasuredPath]:
    """The paths of the measured modes, and for all other data those to the range's vertices."""
    paths = Paths(checked.symmetry, material.elastic, checked.largest_stretch, checked.measured)
    named = {name: ends for name, ends in checked.measured.items() if name in paths.curves}
    curves = [curve for name, ends in named.items() for curve in _to_ends(paths, name, ends)]
    found = list(map(_along_mode, curves, deformations(material.elastic, curves)))
    if not named or len(named) < len(checked.measured):
        found += _towards_vertices(material, checked)
    return found


def _to_ends(paths: Paths, name: str, ends: tuple[float, float]) -> list[Curve]:
    """The mode's curves from rest to each of its `ends` that is not rest."""
    mode = LOAD_MODES[paths.curves[name].mode]
    return [
        paths.curve(name, end * SHARES if mode.sheared else np.power(end, SHARES))
        for end in ends
        if abs(end - mode.rest) > _LEAST_STRAIN
    ]


def _along_mode(curve: Curve, F: np.ndarray) -> MeasuredPath:
    mode = LOAD_MODES[curve.mode]
    if mode.sheared:
        row, column = (int(digit) - 1 for digit in curve.plane)
        free = ~np.isin(range(3), (row, column))
        read = np.outer(np.arange(3) == row, np.arange(3) == column)
    else:
        free = np.any([(0, 0, 1), *mode.free], axis=0)
        read = np.diag(~free)
    R = turned_axes(curve.angle)
    return MeasuredPath(F @ R.T, R, free, read, shears=bool(mode.free))


def _towards_vertices(material: Material, checked: TestedRange) -> list[MeasuredPath]:
    """A strain does not say which test reached it, so take the one that a change of volume harms most.

    That is a sheet under tension: its free face is the one with the least stress, or two if they tie.
    """
    logs, directions = np.linalg.eigh(checked.triad.T @ checked.vertices @ checked.triad)
    directions *= np.sign(np.linalg.det(directions))[:, None, None]
    strained = np.abs(logs).max(1) > _LEAST_STRAIN
    if not strained.any():
        return []
    logs, R = logs[strained], directions[strained].mT
    F = np.exp(logs[:, None] * SHARES[:, None])[..., None] * np.eye(3)
    every = F.reshape(-1, 3, 3)
    stresses = np.einsum("nia,nia->na", every, material.trial(every, np.repeat(R, len(SHARES), axis=0)).P)
    stresses = stresses.reshape(len(F), len(SHARES), 3)
    least = np.take_along_axis(stresses, stresses[:, -1:].argmin(2, keepdims=True), 2)
    # With fibres, two faces that tie at the end need not on the straight way to it, so both must all along.
    faces = (np.abs(stresses - least) <= _EQUAL_STRESS * np.ptp(stresses, axis=2, keepdims=True)).all(1)
    return [
        MeasuredPath(states, axes, free, np.diag(~free))
        for states, axes, free in zip(F, R, faces, strict=True)
        if 0 < free.sum() < 3
    ]
