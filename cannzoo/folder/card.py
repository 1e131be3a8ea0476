"""`card.json` as a type. A key that a card lacks has its default here, and is not written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pydantic

from cannzoo.errors import InputError
from cannzoo.folder.band import Band

# The newest format that this release reads. A folder has the oldest that describes it.
FORMAT_VERSION = 2
CURE = "Restore it from a copy, or fit again"
Status = Literal["identified", "unidentified", "at bound", "fixed", "chosen", "fine-tuned", "stabilised", ""]


@dataclass(frozen=True)
class Score:
    """The fit of one series. `r2` is None where the measured stress does not vary.

    `bands` maps a range of strain, such as "5–25 %", to the relative error there:
    ‖predicted − measured‖ / ‖measured‖ over its points. `excluded` counts points that the model cannot reach.
    A curve with repeats has `r2_of_shape`, the R² once the model is brought from their mean to its specimen.
    `lateral_error` is the root mean square error of a foam's lateral stretch, where that was measured.
    """

    r2: pydantic.FiniteFloat | None
    rmse: float
    points: int
    bands: dict[str, float]
    excluded: int = 0
    r2_of_shape: pydantic.FiniteFloat | None = None
    lateral_error: pydantic.FiniteFloat | None = None

    @property
    def own_r2(self) -> float | None:
        """R² without the scatter between repeats, which no model can follow."""
        return self.r2 if self.r2_of_shape is None else self.r2_of_shape


@dataclass(frozen=True)
class Estimate:
    """A named parameter. Its `status` says why it lacks a 95 % confidence interval, if it does."""

    name: str
    value: float
    unit: str
    interval: tuple[float, float] | None = None
    status: Status = ""


@dataclass(frozen=True)
class Candidate:
    """One line of a ranking. Errors are root mean squares, relative to each curve's spread.

    `weights` counts those that the data determined. `verdict` is "chosen", or says why this candidate
    was dropped. What was not looked at is None.
    """

    family: str
    symmetry: str
    weights: int
    fitted_error: float | None
    validated_error: float | None
    stable: bool | None
    verdict: str


class StoredEstimate(pydantic.BaseModel):
    """An `Estimate` under its name."""

    value: float
    unit: str = ""
    interval: tuple[float, float] | None = None
    status: str = ""


class Source(pydantic.BaseModel):
    """The data's name, who measured them, and what was done to them on reading."""

    source: str = ""
    credit: str = ""
    notes: list[str] = []


class Card(pydantic.BaseModel):
    """What a model folder says of its model.

    `tested_range` is a `TestedRange.to_dict()`, or for a law of one load mode its ends in `log_strain`.
    `checks` is an `Audit.to_dict()`, and `error` names the weighting of the fit.
    """

    format_version: int = 1
    # The zoo's entries alone have these three. `profile` is the uniaxial stress at some stretches.
    material: str = ""
    range: str = ""
    profile: dict[str, float] = {}

    family: str = ""
    stress_unit: str = ""
    symmetry: str = ""
    fibre_angle: float | None = None
    initial_shear_modulus: float | None = None
    # A foam's energy holds its change of volume. A nearly incompressible material's does not, and it has
    # a `bulk_modulus`, in `stress_unit`, if a volumetric or confined test measured one.
    compressible: bool = False
    bulk_modulus: float | None = pydantic.Field(default=None, gt=0, allow_inf_nan=False)
    # How many numbers a material point remembers, if the model has a history.
    state_size: int = pydantic.Field(default=0, ge=0)
    # "softening", "viscous" or "both". With viscosity, the shortest and the longest time, in s, over which
    # the data determine the response, and whether they also determine the long-term modulus.
    history: str = ""
    time_window: tuple[float, float] | None = None
    long_term_determined: bool | None = None
    formula: str = ""
    latex: str = ""
    parameters: dict[str, StoredEstimate] = {}
    ranking: list[Candidate] = []
    # Why the model was chosen, or if it is a `runner_up` why it was not.
    reason: str = ""
    runner_up: bool = False
    advice: str = ""
    notes: list[str] = []
    data: Source = Source()
    tested_range: dict[str, Any] = {}
    scores: dict[str, Score] = {}
    error: str = ""
    seed: int = 0
    checks: dict[str, Any] = {}
    band: Band | None = None
    # Which member of its population the model is, if it is not the mean.
    member: str = ""

    # Laws of one load mode. `laws` names the subfolder of each, where there are several.
    laws: dict[str, str] = {}
    scope: str = ""
    mode: str = ""
    branch: str = ""
    stress_measure: str = ""
    strain_limit: float | None = None
    limit_prescribed: bool = False
    excluded_stretches: dict[str, list[float]] = {}
    backbone_score: Score | None = None
    correction: float | None = None
    spline: dict[str, list[float]] = {}

    limits: str = ""
    versions: dict[str, str] = {}

    @classmethod
    def parse(cls, stored: Mapping[str, object], where: object = "The card") -> "Card":
        """The card of plain JSON, or an error that names the key that is wrong."""
        try:
            return cls.model_validate(stored)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))[:80]
            raise InputError(f"{where} is damaged at `{key}`: {problem['msg'].lower()}. {CURE}.") from error

    def joined(self, other: "Card") -> "Card":
        """This card with the keys that the other has."""
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, as `model.card` holds it."""
        empty = {key for key, value in self if value is None or value in ("", [], {})}
        return self.model_dump(
            mode="json", include=self.model_fields_set - (empty - {"stress_unit", "notes"})
        )
