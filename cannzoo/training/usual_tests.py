"""The tests that a lab might run, over which bands are judged and among which one is advised."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq

from cannzoo.data import Curve
from cannzoo.data.curve import PLANES
from cannzoo.data.modes import LATERAL, Mode
from cannzoo.layers.parameters import Extent
from cannzoo.mechanics import Loads
from cannzoo.models import Hyperelastic
from cannzoo.training.directions import STRIP_ANGLES, next_strip
from cannzoo.training.rows import Rows

# Each test's mode, and the furthest stretch to which ordinary equipment takes it: friction spoils
# compression, and clamps tear a sheet.
_AXIAL: dict[str, tuple[Mode, float]] = {
    "uniaxial tension": ("uniaxial", 10.0),
    "uniaxial compression": ("uniaxial", 0.5),
    "equibiaxial tension": ("equibiaxial", 2.5),
    "planar tension (pure shear)": ("planar", 3.0),
}
_FURTHEST_BIAXIAL, _FURTHEST_SHEAR = 2.0, 1.0
_SHARES = np.linspace(0.1, 1, 10)


def usual_tests(rows: Rows, symmetry: str) -> dict[str, Loads]:
    """The loads of each usual test, taken to the largest Ī₁ of the rows, by a description of it."""
    tests = _Tests.reaching(rows, in_a_lab=False)
    if symmetry == "isotropic":
        return tests.axial()
    turned = STRIP_ANGLES[1:] if rows.has_angles or rows.only_strips else ()
    return tests.axial() | tests.strips(turned) | tests.for_fibres()


def further_tests(rows: Rows, model: Hyperelastic) -> dict[str, Loads]:
    """The usual tests that were not run, no further than a lab can take each.

    With fibres, the one strip among them is the `next_strip`. A lab that has only pulled strips may have no
    other rig, so it is offered that strip alone.
    """
    tests = _Tests.reaching(rows, in_a_lab=True)
    if model.symmetry == "isotropic":
        return {name: one for name, one in tests.axial().items() if not _was_run(one, rows, "isotropic")}
    angle = next_strip(model, rows)
    strip = {} if angle is None else tests.strips([angle])
    if strip and rows.only_strips:
        return strip
    return strip | {
        name: loads
        for name, loads in (tests.axial() | tests.for_fibres()).items()
        if not loads.pulled.all() and not _was_run(loads, rows, model.symmetry)
    }


def _was_run(loads: Loads, rows: Rows, symmetry: str) -> bool:
    """Whether the rows hold a state near the one that this test reaches after four fifths of its way."""
    measured = rows.loads[rows.informative]
    if symmetry == "isotropic":
        target, states = loads.log_stretches[-3], measured.log_stretches
    else:
        target, states = _displacements(loads)[-3], _displacements(measured)
    return bool(np.linalg.norm(states - target, axis=1).min() < 0.15 * np.linalg.norm(target))


def _displacements(loads: Loads) -> np.ndarray:
    """F − I [n, 9], with both of its sides in the material's frame."""
    return (loads.axes.mT @ loads.material_F - np.eye(3)).reshape(-1, 9)


@dataclass(frozen=True)
class _Tests:
    """Tests that end at Ī₁ = 3 + `reach`, or `in_a_lab` sooner if ordinary equipment goes no further."""

    reach: float
    in_a_lab: bool

    @classmethod
    def reaching(cls, rows: Rows, in_a_lab: bool) -> Self:
        return cls(Extent.of(rows.loads.F[rows.counted]).I1, in_a_lab)

    def axial(self) -> dict[str, Loads]:
        tests = {}
        for name, (mode, furthest) in _AXIAL.items():
            way = np.sign(np.log(furthest))
            stretch = self._path((way, way * LATERAL[mode]), furthest)[0]
            tests[f"{name} to a stretch of {stretch[-1]:.3g}"] = Loads.along(Curve(name, mode, stretch))
        return tests

    def strips(self, angles: Iterable[float]) -> dict[str, Loads]:
        stretch, tests = self._path((1, LATERAL["uniaxial"]), _AXIAL["uniaxial tension"][1])[0], {}
        for angle in angles:
            name = f"uniaxial tension of a strip cut at {angle:g}°, to a stretch of {stretch[-1]:.3g}"
            tests[name] = Loads.along(Curve(name, "uniaxial", stretch, angle=angle))
        return tests

    def for_fibres(self) -> dict[str, Loads]:
        """Unequal biaxial tension, and shear in each plane."""
        tests = {}
        for direction in ((0, 1), (1, 0.5), (0.5, 1)):
            first, second = self._path(direction, _FURTHEST_BIAXIAL)
            curve = Curve("biaxial", "biaxial", first, stretch_2=second)
            name = f"biaxial tension to stretches of {first[-1]:.3g} and {second[-1]:.3g}"
            tests[name] = Loads.joined([Loads.along(curve, 1), Loads.along(curve, 2)])
        shear = min(self.reach**0.5, _FURTHEST_SHEAR) if self.in_a_lab else self.reach**0.5
        for plane in PLANES:
            curve = Curve("shear", "simple_shear", shear * _SHARES, plane=plane)
            tests[f"simple shear {plane} to γ = {shear:.2g}"] = Loads.along(curve)
        return tests

    def _path(self, direction: tuple[float, float], furthest: float) -> np.ndarray:
        """The stretches [2, n] along axes 1 and 2."""
        strains = np.array([*direction, -sum(direction)])
        end = brentq(lambda t: np.exp(2 * t * strains).sum() - 3 - self.reach, 0, 50)
        end = min(end, abs(np.log(furthest))) if self.in_a_lab else end
        return np.exp(np.outer(direction, _SHARES) * end)
