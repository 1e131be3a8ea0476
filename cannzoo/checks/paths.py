"""The standard load modes as paths from rest, and how far along them a property holds."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cannzoo.checks.audit import Interval
from cannzoo.data.curve import PLANES, Curve
from cannzoo.data.modes import LATERAL, LOAD_MODES, LoadMode
from cannzoo.mechanics import Loads, deformation, material_deformation, turned_axes
from cannzoo.models import Hyperelastic

_COARSE, _FINE = 40, 24
# Of more measured modes at an angle than this, an even choice is scanned.
MAX_TURNED = 12
_TURNED_NAME = re.compile(r"(.+) at (\d+(?:\.\d+)?)°")
_HELD_NAME = re.compile(r"(.+), held at (\d+(?:\.\d+)?)")


def direction(curve: Curve, symmetry: str) -> float:
    """The curve's angle as far as the material can tell: from 0° up to 180°, or 0° if it is isotropic."""
    return 0.0 if symmetry == "isotropic" else round(curve.angle % 180, 3) % 180


def mode_name(curve: Curve, symmetry: str) -> str:
    """The curve's mode, with its plane, its direction and its pre-stretch where those matter."""
    mode, angle = LOAD_MODES[curve.mode], direction(curve, symmetry)
    name = f"{mode.label} {curve.plane}" if mode.sheared and symmetry != "isotropic" else mode.label
    name = f"{name} at {angle:g}°" if angle else name
    return name if curve.pre_stretch == 1 else f"{name}, held at {curve.pre_stretch:.4g}"


def deformations(model: Hyperelastic | None, curves: Sequence[Curve]) -> list[np.ndarray]:
    """F [n, 3, 3] along each curve. Where no model or a broken one gives lateral stretches, they are equal.

    A step of Newton's method costs far more than a state, so all the curves are solved together.
    """
    if model is None or not curves:
        return [material_deformation(curve) for curve in curves]
    loads = Loads.joined(Loads.along(curve, compressible=model.compressible) for curve in curves)
    F = loads.material_F
    if loads.is_free.any():
        F[loads.is_free] = model.balanced(loads[loads.is_free])
    parts = np.split(F, np.cumsum([len(curve) for curve in curves])[:-1])
    return [
        np.where(np.isfinite(part).all((1, 2), keepdims=True), part, material_deformation(curve))
        for curve, part in zip(curves, parts, strict=True)
    ]


class Paths:
    """Each mode in both directions, up to a principal stretch of `limit` along the load.

    A path's parameter t is ln λ, ln J in the volumetric mode, or asinh(γ/2) in simple shear. `model` gives
    the lateral stretches. The modes run along axis 1. If any of the `measured` names has an angle, those
    modes are added, and with them strips in the usual directions. A `compressible` material also has the
    modes that impose a volume, and the measured shears under a pre-stretch.
    """

    def __init__(
        self,
        symmetry: str,
        model: Hyperelastic | None,
        limit: float,
        measured: Collection[str] = (),
        compressible: bool = False,
    ) -> None:
        rest = np.ones(1)
        planes = PLANES[:1] if symmetry == "isotropic" else PLANES
        curves = [Curve(mode, mode, rest) for mode in LATERAL]
        curves += [Curve(plane, "simple_shear", rest, plane=plane) for plane in planes]
        if compressible:
            curves += [Curve(name, name, rest) for name, mode in LOAD_MODES.items() if mode.imposes_volume]
        along_axis = {mode_name(curve, symmetry): curve for curve in curves}
        turned = _turned(along_axis, measured, symmetry)
        order = {name: place for place, name in enumerate(along_axis)}
        curves = sorted(
            [*curves, *turned], key=lambda one: (order[mode_name(replace(one, angle=0), symmetry)], one.angle)
        )
        self.curves = {mode_name(curve, symmetry): curve for curve in curves}
        if compressible:
            self.curves |= _held(self.curves, measured)
        self._model, self._compressible = model, compressible
        self._grid = np.log(limit) * np.linspace(0, 1, _COARSE + 1) ** 2

    def curve(self, name: str, amounts: np.ndarray) -> Curve:
        return replace(self.curves[name], name=name, amount=amounts)

    def variable(self, name: str) -> str:
        return LOAD_MODES[self.curves[name].mode].variable

    def scanned(self, name: str) -> Interval:
        return self._interval(name, self._grid[-1] * np.array([-1, 1]))

    def extents(
        self, holds: Callable[[np.ndarray], np.ndarray], passes: int = 2, least: float = 0.0
    ) -> dict[str, Interval]:
        """For each mode, the interval about rest where `holds`, a test of states [n, 3, 3], is true.

        An end that is nearer to rest than `least`, in t, is rest.
        """
        names = np.repeat(list(self.curves), 2)
        t = np.resize([-1, 1], len(names))[:, None] * self._grid
        ends, open_ = np.zeros(len(names)), np.arange(len(names))
        for _ in range(passes):
            F = np.concatenate([self._states(names[path], row) for path, row in zip(open_, t, strict=True)])
            good = np.logical_and.accumulate(holds(F).reshape(t.shape), axis=1).sum(1)
            ends[open_] = t[np.arange(len(t)), np.maximum(good - 1, 0)]
            cut = np.flatnonzero((good > 0) & (good < t.shape[1]))
            if not len(cut):
                break
            open_, t = open_[cut], np.linspace(ends[open_[cut]], t[cut, good[cut]], _FINE + 1, axis=1)
        pairs = zip(self.curves, (ends * (np.abs(ends) >= least)).reshape(-1, 2), strict=True)
        return {name: self._interval(name, pair) for name, pair in pairs}

    def amounts(self, name: str, t: np.ndarray) -> np.ndarray:
        return 2 * np.sinh(t) if self.variable(name) == "shear" else np.exp(t)

    def _interval(self, name: str, t: np.ndarray) -> Interval:
        low, high = (round(float(end), 4) + 0.0 for end in self.amounts(name, t))
        return low, high

    def _states(self, name: str, t: np.ndarray) -> np.ndarray:
        curve = self.curve(name, self.amounts(name, t))
        F = deformation(curve, self._compressible)
        if name in self._departures:
            *widening, shear = (np.interp(t, self._both_ways, row) for row in self._departures[name])
            F = F * np.exp(np.column_stack(widening))[:, None]
            F[:, 0, 1] = shear
        return F @ turned_axes(curve.angle)

    @property
    def _both_ways(self) -> np.ndarray:
        return np.concatenate([-self._grid[:0:-1], self._grid])

    @cached_property
    def _departures(self) -> dict[str, np.ndarray]:
        """For each mode that leaves a stretch free, at t = `_both_ways`: what this material adds [4, n] to
        the three ln λ of `deformation`, and its F₁₂."""

        def is_free(mode: LoadMode) -> bool:
            return bool(mode.free) or (self._compressible and mode.lateral is not None)

        names = [name for name, curve in self.curves.items() if is_free(LOAD_MODES[curve.mode])]
        curves, found = [self.curve(name, np.exp(self._both_ways)) for name in names], {}
        for curve, solved in zip(curves, deformations(self._model, curves), strict=True):
            F = solved @ turned_axes(curve.angle).T
            ratios = np.einsum("nii->in", F) / np.einsum("nii->in", deformation(curve, self._compressible))
            found[curve.name] = np.vstack([np.log(ratios), F[:, 0, 1]])
        return found


def _held(curves: dict[str, Curve], measured: Iterable[str]) -> dict[str, Curve]:
    """The shears under a pre-stretch among the `measured` names."""
    named = [match for match in map(_HELD_NAME.fullmatch, measured) if match and match[1] in curves]
    return {one[0]: replace(curves[one[1]], pre_stretch=float(one[2])) for one in named[:MAX_TURNED]}


def _turned(along_axis: dict[str, Curve], measured: Iterable[str], symmetry: str) -> list[Curve]:
    """The paths at an angle among the `measured` names, and if there are any the usual strips."""
    named = [match for match in map(_TURNED_NAME.fullmatch, measured) if match]
    if not named:
        return []
    curves = [replace(along_axis[one[1]], angle=float(one[2])) for one in named if one[1] in along_axis]
    curves = sorted(curves, key=lambda curve: curve.angle)[:: max(1, math.ceil(len(curves) / MAX_TURNED))]
    # To an orthotropic material, a strip at 135° is the mirror image of one at 45°.
    usual = (45, 90) if symmetry == "orthotropic" else (45, 90, 135)
    return curves + [replace(along_axis["uniaxial"], angle=angle) for angle in usual]
