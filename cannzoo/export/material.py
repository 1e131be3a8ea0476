"""A model made ready for a solver: in its unit, and with a volumetric energy."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

from cannzoo.checks import TestedRange
from cannzoo.codegen.listing import Program
from cannzoo.codegen.routines import Routine
from cannzoo.data import units
from cannzoo.errors import InputError
from cannzoo.export import evaluators, options
from cannzoo.export.evaluators import Points, Respond
from cannzoo.folder import Card
from cannzoo.mechanics.volumetric import Response, Volumetric
from cannzoo.models import Hyperelastic, Inelastic, elastic_part

Model = Hyperelastic | Inelastic


@dataclass(frozen=True)
class Material:
    """`factor` × the model's energy + `volumetric`, all in `unit`.

    `shear` is the initial shear modulus. `header` holds the lines that head each file, as comments.
    `name` and `density` are the user's, if given, and the density is in the system of `unit_system`. An
    `incompressible` material leaves its pressure to the solver's hybrid elements. If `model` only stands in
    for the user's, that one is `replaced`, and `facts` say so in the header.
    """

    model: Model
    unit: str
    factor: float
    shear: float
    checked: TestedRange | None
    volumetric: Volumetric
    header: Sequence[str] = ()
    name: str | None = None
    density: float | None = None
    incompressible: bool = False
    # The share by which the user lets a built-in card differ from the model, if not the usual one.
    max_difference: float | None = None
    # The model's own folder, if the user gave it by one.
    folder: Path | None = None
    replaced: Model | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    # The model as compiled code, which `trial_step` takes if there is any.
    compiled: Respond | None = field(default=None, compare=False, repr=False)
    _routines: dict[Hashable, list[Routine]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, model: Model, unit: str | None, checked: TestedRange | None) -> Self:
        """The model in `unit`, or else in its own, as yet without a volumetric energy."""
        factor = stress_factor(model.unit, unit)
        unit = model.unit if unit is None else units.spell(unit)
        return cls(model, unit, factor, factor * model.initial_shear_modulus(), checked, Volumetric(0.0))

    def standing_in(self, model: Model, facts: Mapping[str, str]) -> Self:
        """This material with another model, in the same unit, and with these lines in its header."""
        shear = self.factor * model.initial_shear_modulus()
        facts = {**self.facts, **facts}
        return replace(self, model=model, shear=shear, replaced=self.original, facts=facts, compiled=None)

    def with_compiled(self) -> Self:
        """This material with `compiled` code, where there is a compiler."""
        program = Program(self.model, self.factor, Volumetric(0.0), made=self._routines)
        return replace(self, compiled=evaluators.compiled(program))

    @property
    def original(self) -> Model:
        """The model that the user gave."""
        return self.replaced or self.model

    @property
    def elastic(self) -> Hyperelastic:
        """The model, or the elastic energy inside one with a history."""
        return elastic_part(self.model)

    @property
    def compressible(self) -> bool:
        """Whether the model is a foam, whose own energy holds the volume."""
        return self.model.compressible

    @property
    def state_size(self) -> int:
        return self.model.state_size

    @cached_property
    def bulk(self) -> float:
        """The bulk modulus at rest."""
        if not self.compressible:
            return self.volumetric.bulk
        return float(np.einsum("iijj", self.isochoric(np.eye(3)[None]).A[0])) / 9

    @property
    def measured_bulk(self) -> float | None:
        """The bulk modulus of a nearly incompressible material, if a test measured it."""
        measured = Card.parse(self.original.card).bulk_modulus
        return self.factor * measured if measured and not self.compressible else None

    @cached_property
    def time_scale(self) -> float:
        """A round time in s, in the middle of those in which the material relaxes; 1 if it does not."""
        series = self.original.prony() if isinstance(self.original, Inelastic) else None
        if series is None or not series.moduli.sum() > 0:
            return 1.0
        return float(f"{np.exp(np.average(np.log(series.times), weights=series.moduli)):.1g}")

    @property
    def poisson(self) -> float:
        """Poisson's ratio at rest."""
        return 0.5 if self.incompressible else options.poisson_of_bulk(self.bulk, self.shear)

    @property
    def unit_system(self) -> str:
        """The units of length, mass, time and force that a density is taken to be in; "" if not known."""
        system = options.unit_system(self.unit)
        return system.text if system else ""

    @property
    def prefix(self) -> str:
        """What the names in generated code start with, so that two materials link into one program."""
        return f"cannzoo_{self.name.lower()}" if self.name else "cannzoo"

    @property
    def reach(self) -> float:
        """The largest stretch that was measured, or a modest one."""
        return float(np.exp(np.linalg.eigvalsh(self.checked.vertices).max())) if self.checked else 1.5

    @property
    def least_stretch(self) -> float:
        """The smallest stretch that was measured, or a modest one."""
        return float(np.exp(np.linalg.eigvalsh(self.checked.vertices).min())) if self.checked else 0.5

    @property
    def parameters(self) -> dict[str, float]:
        """A closed form's parameters, with its moduli in `unit`."""
        moduli = {w.name for w in self.elastic.weights if getattr(w.constraint, "modulus", False)}
        for layer in self.model.effects if isinstance(self.model, Inelastic) else ():
            doubled = layer.parameters(2.0)
            moduli |= {name for name, value in layer.parameters().items() if doubled[name] != value}
        return {k: v * self.factor if k in moduli else v for k, v in self.model.parameters().items()}

    @property
    def program(self) -> Program:
        """The material as C or Fortran."""
        range_factor = self.checked.factor if self.checked else None
        return Program(
            self.model, self.factor, self.volumetric, self.header, self.prefix, range_factor, self._routines
        )

    def modulus(self, given: str | float) -> float:
        """A bulk modulus in `unit`, from a text such as "2 GPa" or a number that is in that unit."""
        if isinstance(given, str) and not self.unit:
            raise InputError("The model's unit of stress is not known. Give the bulk modulus as a number.")
        value = units.quantity(given, self.unit) if isinstance(given, str) else float(given)
        if not 0 < value < math.inf:
            raise InputError(f'The bulk modulus must be positive, not {given}. Write it like "2 GPa".')
        return value

    def response(self, F: np.ndarray, R: np.ndarray | None = None) -> Response:
        """With the volumetric part, at F [n, 3, 3]. The columns of R [n, 3, 3] are the material's axes."""
        return self.isochoric(F, R).plus(self.volumetric.response(F))

    def isochoric(self, F: np.ndarray, R: np.ndarray | None = None) -> Response:
        """The model's own response, which lacks `volumetric`. With a history, it is that to a sudden F."""
        if self.state_size:
            return self.step(F, R, np.zeros((len(F), self.state_size)), np.zeros(len(F)))[0]
        local = F if R is None else F @ R
        found = self.elastic.response(tf.constant(local, self.model.compute_dtype), ("energy", "P", "A"))
        W, P, A = (self.factor * found[name].numpy().astype(float) for name in ("energy", "P", "A"))
        return Response(W, P, A) if R is None else Response(W, turned(P, R), turned(A, R))

    def step(
        self, F: np.ndarray, R: np.ndarray | None, state: np.ndarray, dt: np.ndarray
    ) -> tuple[Response, np.ndarray]:
        """The model's own response after steps of dt [n] from the old `state` [n, `state_size`], and the new.

        With a history, the response has no energy: W is NaN.
        """
        if not isinstance(self.model, Inelastic):
            return self.isochoric(F, R), state
        P, A, new_state = self.model.update(F if R is None else F @ R, state, dt)
        P, A = (self.factor * (part if R is None else turned(part, R)) for part in (P, A))
        return Response(np.full(len(F), np.nan), P, A), new_state

    def trial_step(
        self, F: np.ndarray, R: np.ndarray | None, state: np.ndarray, dt: np.ndarray
    ) -> tuple[Response, np.ndarray]:
        """`step` for iterations, which need no energy. Compiled code is far quicker than the model."""
        if not self.compiled:
            return self.step(F, R, state, dt)
        points = Points(F if R is None else F @ R, state, dt)
        (P, new_state), (A, _) = (self.compiled(points, output) for output in "PA")
        P, A = (part if R is None else turned(part, R) for part in (P, A))
        return Response(np.full(len(F), np.nan), P, A), new_state

    def trial(self, F: np.ndarray, R: np.ndarray | None = None) -> Response:
        """The `trial_step` of a virgin material to F, in no time."""
        return self.trial_step(F, R, np.zeros((len(F), self.state_size)), np.zeros(len(F)))[0]


def stress_factor(source: str, target: str | None) -> float:
    """What a model's stress is multiplied by to be in the unit `target`, if one is asked for."""
    if target is None:
        return 1.0
    if not source:
        raise InputError(f"The model's unit of stress is not known, so it cannot be converted to {target}.")
    return units.factor(source, target)


def turned(values: np.ndarray, R: np.ndarray) -> np.ndarray:
    """P or A at n states, with the reference indices brought from the material's axes to the global ones."""
    count = len(R)
    last = values.reshape(count, -1, 3) @ R.mT
    return last if values.ndim == 3 else (R[:, None] @ last.reshape(count, 3, 3, 9)).reshape(values.shape)
