"""The checked range: the states that the measurements vouch for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from cannzoo.checks import hull
from cannzoo.checks.audit import Interval
from cannzoo.checks.paths import Paths, deformations, direction, mode_name
from cannzoo.checks.range_factor import RangeFactor
from cannzoo.checks.sampling import sampled
from cannzoo.checks.strain_space import SHEARS, StrainSpace, size_of
from cannzoo.data import Curve, Experiment
from cannzoo.data.modes import LOAD_MODES
from cannzoo.errors import InputError
from cannzoo.layers.energy import SYMMETRIES
from cannzoo.mechanics import strain
from cannzoo.models import Hyperelastic, Inelastic, elastic_part
from cannzoo.models.evaluation import checked_deformations

# How far outside the hull a state may lie and still count as inside, relative to the hull's size.
# With fibres or a changing volume, load paths are curves in strain, which a few vertices follow less closely.
_STRAIGHT_TOLERANCE, _CURVED_TOLERANCE = 2e-4, 2e-3
# The stored components of a vertex: ff, ss, fs, fn, sn, and nn if the volume can change.
_ROWS, _COLUMNS = (0, 1, 0, 0, 1, 2), (0, 1, 1, 2, 2, 2)


class TestedRange:
    """The convex hull, in logarithmic strain, of the measured states, rest, and their symmetric images.

    `vertices` [m, 3, 3] are the strains that span it with their images, in the material's axes, which
    are the rows of `triad`. `model` and `curves` serve only to state the range of each load mode.
    The strains of a `compressible` material include its change of volume; others are isochoric.
    Outputs call this the *checked range*, since it reaches into modes that nobody tested.
    """

    __test__ = False  # pytest would collect it by its name

    def __init__(
        self,
        symmetry: str,
        triad: np.ndarray,
        vertices: np.ndarray,
        model: Hyperelastic | None = None,
        curves: Sequence[Curve] = (),
        compressible: bool = False,
    ) -> None:
        self.symmetry, self.triad, self.vertices = symmetry, triad, vertices
        self.compressible = compressible or bool(np.abs(np.einsum("nii->n", vertices)).max() > 1e-6)
        self.space = StrainSpace(self.compressible)
        self._model = model
        self.measured = _measured(curves, symmetry)
        self.size = size_of(vertices)
        self._tolerance = _tolerance(symmetry, self.space) * self.size
        self._corners = self.space.corners(vertices, symmetry)

    @classmethod
    def of(cls, model: Hyperelastic | Inelastic, data: Experiment) -> Self:
        """The range of these measurements, for the model's symmetry, fibres and lateral stretches.

        A model with a history has the range of its elastic energy.
        """
        model = elastic_part(model)
        # Such tests tell an incompressible model its bulk modulus, and nothing of its energy.
        curves = [one for one in data.curves if model.compressible or not LOAD_MODES[one.mode].imposes_volume]
        F = deformations(model, _traversed(curves, model.symmetry))
        return cls.spanning(model, np.concatenate(F or [np.eye(3)[None]]), curves)

    @classmethod
    def spanning(cls, model: Hyperelastic | Inelastic, F: np.ndarray, curves: Sequence[Curve] = ()) -> Self:
        """The range of general states F [n, 3, 3]."""
        model = elastic_part(model)
        triad, space = material_axes(model), StrainSpace(model.compressible)
        E = strain.canonical(space.log_strain(F @ triad.T), model.symmetry)
        vertices = _spanning(E, model.symmetry, space)
        return cls(model.symmetry, triad, vertices, model, curves, model.compressible)

    def scaled(self, multiple: float) -> Self:
        """The range of this multiple of the logarithmic strains, in which nothing counts as measured."""
        vertices = multiple * self.vertices
        return type(self)(self.symmetry, self.triad, vertices, self._model, compressible=self.compressible)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON. A vertex lists ff, ss, fs, fn, sn and a foam's nn, without the trailing zeros."""
        vertices = self.vertices[:, _ROWS, _COLUMNS][:, : self.space.dimensions].round(8) + 0.0
        return {
            "modes": {name: list(interval) for name, interval in self.modes.items()},
            "measured": {name: list(interval) for name, interval in self.measured.items()},
            "symmetry": self.symmetry,
            **({} if self.symmetry == "isotropic" else {"axes": (self.triad.round(12) + 0.0).tolist()}),
            **({"compressible": True} if self.compressible else {}),
            "log_strains": [np.trim_zeros(vertex, "b").tolist() for vertex in vertices],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        try:
            parts = np.array([[*vertex, *[0.0] * (6 - len(vertex))] for vertex in stored["log_strains"]])
            E = np.zeros((len(parts), 3, 3))
            E[:, _ROWS, _COLUMNS] = E[:, _COLUMNS, _ROWS] = np.asarray_chkfinite(parts, float)
            if not (compressible := stored.get("compressible") is True):
                E[:, 2, 2] = -E[:, 0, 0] - E[:, 1, 1]
            triad = np.asarray_chkfinite(stored.get("axes", np.eye(3)), float).reshape(3, 3)
            symmetry = SYMMETRIES[SYMMETRIES.index(stored["symmetry"])]
            tested = cls(symmetry, triad, E, compressible=compressible)
            tested.modes, tested.measured = (
                _intervals(stored["modes"]),
                _intervals(stored.get("measured", {})),
            )
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            problem = f"The card's `tested_range` is damaged ({error!r})"
            raise InputError(f"{problem}. Restore the card, or fit again.") from error
        return tested

    @classmethod
    def stored(cls, model: Hyperelastic | Inelastic) -> Self | None:
        """The range in the model's card, if it has one."""
        return cls.from_dict(model.card["tested_range"]) if model.card.get("tested_range") else None

    @classmethod
    def required(cls, model: Hyperelastic | Inelastic) -> Self:
        """The range in the model's card, or an error that says how to give one."""
        if not (stored := cls.stored(model)):
            raise InputError("This model has no card with a checked range. Pass TestedRange.of(model, data).")
        return stored

    def contains(self, F: Any) -> np.ndarray:
        """Whether each F [..., 3, 3] lies in the range; its isochoric part, unless that is compressible."""
        E = strain.canonical(self.space.log_strain(checked_deformations(F) @ self.triad.T), self.symmetry)
        inside = hull.within(self._corners, self.space.coordinates(E), self._tolerance)
        return inside.reshape(np.shape(F)[:-2])

    @cached_property
    def factor(self) -> RangeFactor:
        """The function of F [n, 3, 3] that says by how many times its strain is past the range."""
        return RangeFactor.spanning(self.symmetry, self.triad, self.vertices, self.space)

    def samples(self) -> np.ndarray:
        """A thousand or two fixed states U [n, 3, 3]: rest, then vertices, edges and interior."""
        return self._samples

    def strains(self) -> np.ndarray:
        """The logarithmic strains [n, 3, 3] of `samples`."""
        return self._strains

    def outline(self) -> np.ndarray:
        """The polygon [k, 2] of (ln λ1, ln λ2) in which the range cuts the plane of unsheared states.

        Of a compressible range it is the shadow: the states that lie in the range for some λ3.
        """
        shadow = (self.triad.T @ self.space.tensors(self._corners) @ self.triad)[:, [0, 1], [0, 1]]

        def inside(points: np.ndarray) -> np.ndarray:
            return self.contains(np.exp(np.column_stack([points, -points.sum(1)]))[:, None] * np.eye(3))

        corners = hull.polygon(shadow)
        if self.compressible or inside(corners).all():
            return corners
        # With oblique fibres the cut is smaller than the shadow: bisect along rays.
        measured = (self.triad.T @ self.vertices @ self.triad)[:, [0, 1], [0, 1]]
        rays, share = hull.along(corners, np.arange(36) / 36), np.zeros((36, 1))
        for stride in 0.5 ** np.arange(1, 8):
            share += stride * inside(rays * (share + stride))[:, None]
        known = np.concatenate([measured, shadow[:: 1 + len(shadow) // 200]])
        return hull.polygon(np.concatenate([rays * share, known[inside(known)]]))

    @property
    def largest_stretch(self) -> float:
        """The largest principal stretch in the range, or the inverse of the smallest."""
        return float(np.exp(np.abs(np.linalg.eigvalsh(self.vertices)).max()))

    def paths(self, limit: float, model: Hyperelastic | None = None) -> Paths:
        """The load modes of this kind of material and of its tests, up to the stretch `limit`."""
        return Paths(
            self.symmetry, self._model if model is None else model, limit, self.measured, self.compressible
        )

    @cached_property
    def modes(self) -> dict[str, Interval]:
        """The stretches, or the shears, between which each load mode stays in the range."""
        modes = self.paths(self._reach).extents(self.contains, passes=3, least=10 * self._tolerance)
        for name in modes.keys() & self.measured.keys():
            ends = (*modes[name], *self.measured[name])
            modes[name] = min(ends), max(ends)
        return modes

    @property
    def _reach(self) -> float:
        """The largest stretch or volume ratio in the range, or the inverse of the smallest."""
        return max(self.largest_stretch, float(np.exp(np.abs(np.einsum("nii->n", self.vertices)).max())))

    @cached_property
    def _samples(self) -> np.ndarray:
        return strain.stretch_tensor(self._strains)

    @cached_property
    def _strains(self) -> np.ndarray:
        vertices = self.space.coordinates(self.vertices)
        sheared = np.abs(vertices[:, SHEARS]).max() > self._tolerance
        points = sampled(vertices, self._corners, self.space, sheared)
        return self.triad.T @ self.space.tensors(points) @ self.triad


def material_axes(model: Hyperelastic | Inelastic) -> np.ndarray:
    """The rows f, s and n [3, 3]; the test's own axes for a model with no fibre layer."""
    return np.eye(3) if model.fibres is None else model.fibres.triad


def _measured(curves: Sequence[Curve], symmetry: str) -> dict[str, Interval]:
    """From rest, the stretches or shears that each mode reached; along either axis if biaxial."""
    amounts: dict[str, list[np.ndarray]] = defaultdict(list)
    for curve in curves:
        second = np.zeros(0) if curve.stretch_2 is None else curve.stretch_2
        amounts[mode_name(curve, symmetry)] += [np.array([LOAD_MODES[curve.mode].rest]), curve.amount, second]
    reached = {name: np.concatenate(parts).round(4) for name, parts in amounts.items()}
    return {name: (float(values.min()), float(values.max())) for name, values in reached.items()}


def _intervals(stored: dict[str, Any]) -> dict[str, Interval]:
    return {name: (float(low), float(high)) for name, (low, high) in stored.items()}


def _traversed(curves: Sequence[Curve], symmetry: str) -> list[Curve]:
    """The biaxial curves, and for each other path one curve from rest to the furthest measured states.

    That curve has states between the measured ones, since a curved path leaves the hull of its points.
    """
    amounts = defaultdict(list)
    for curve in curves:
        amounts[curve.mode, curve.plane, direction(curve, symmetry), curve.pre_stretch].append(curve.amount)
    paths = [curve for curve in curves if curve.mode == "biaxial"]
    for (mode, plane, angle, held), parts in amounts.items():
        if mode != "biaxial":
            measured = np.unique(np.concatenate([[LOAD_MODES[mode].rest], *parts]))
            between = np.linspace(measured[0], measured[-1], 17)
            some = measured[:: 1 + len(measured) // 200]
            along = np.concatenate([some, between])
            paths.append(Curve(mode, mode, along, plane=plane, angle=angle, pre_stretch=held))
    return paths


def _tolerance(symmetry: str, space: StrainSpace) -> float:
    return _STRAIGHT_TOLERANCE if symmetry == "isotropic" and not space.compressible else _CURVED_TOLERANCE


def _spanning(E: np.ndarray, symmetry: str, space: StrainSpace) -> np.ndarray:
    """A few of the canonical strains E whose images' hull holds them all."""
    directions = space.tensors(np.random.default_rng(0).normal(size=(48, space.dimensions)))
    directions = space.coordinates(strain.canonical(directions, symmetry))
    tolerance = _tolerance(symmetry, space) / 2 * size_of(E)
    kept, points = E[:0], space.coordinates(E)
    while len(E):
        kept = np.concatenate([kept, E[np.unique(np.argmax(directions @ points.T, axis=1))]])
        outside = ~hull.within(space.corners(kept, symmetry), points, tolerance)
        E, points = E[outside], points[outside]
        directions = np.concatenate([directions[:48], -directions[:48]])
    return kept
