"""Families of three-dimensional materials: from trained rows to a result, for curves and for (F, P) pairs."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat

from cannzoo import layers, report
from cannzoo.data import Experiment
from cannzoo.data.states import States
from cannzoo.data.volume import doubt_of_unit
from cannzoo.errors import InputError, option
from cannzoo.families.base import Family, Options
from cannzoo.folder import Candidate, Card, Score
from cannzoo.layers.energy import SYMMETRIES, Symmetry
from cannzoo.models import CANN, Hyperelastic
from cannzoo.result import FitResult, Report, Rival
from cannzoo.training.bands import advice, band_of, with_scatter
from cannzoo.training.bulk_modulus import BulkModulus, bulk_modulus, isochoric_part
from cannzoo.training.directions import chosen_angle
from cannzoo.training.estimates import estimates
from cannzoo.training.findings import assumed_incompressible, findings
from cannzoo.training.foams.unknowns import foam_notes
from cannzoo.training.job import Job
from cannzoo.training.populations import scatter_notes
from cannzoo.training.rows import Rows
from cannzoo.training.scores import scores
from cannzoo.training.stabilise import stabilised
from cannzoo.training.streaming import refine
from cannzoo.training.survey import survey
from cannzoo.training.symmetry import symmetry_notes
from cannzoo.training.tissue import frame_of
from cannzoo.training.trained import Trained, train
from cannzoo.training.under_prior import under_prior

# A fibre leaves the material's axes for those of the tests if that leaves at most this share of the error.
_CLEARLY_BETTER = 0.8


class EnergyOptions(Options):
    stabilise: bool = Field(default=False, description="true or false")
    prior: Literal["auto", "none"] = Field(default="auto", description="auto or none")


class OrientedOptions(EnergyOptions):
    symmetry: Symmetry | None = Field(default=None, description=f"one of {', '.join(SYMMETRIES)}")
    fibre_angle: FiniteFloat | None = Field(default=None, description="a number of degrees")

    def require_compatible(self) -> None:
        if self.fibre_angle is not None and self.symmetry == "isotropic":
            raise InputError(
                f"An isotropic material has no fibres. Drop {option('fibre_angle')}, "
                f"or change {option('symmetry')}."
            )


@dataclass(frozen=True)
class Choice:
    """The fit that a family settled on, the `family` that it belongs to, and what was weighed against it."""

    trained: Trained
    family: str
    ranking: list[Candidate] = field(default_factory=list)
    reason: str = ""
    rivals: dict[str, Rival] = field(default_factory=dict)


@dataclass(frozen=True)
class EnergyFamily(Family):
    """A subclass gives `train`."""

    options: EnergyOptions = field(default_factory=EnergyOptions)

    @abstractmethod
    def train(self, rows: Rows, job: Job) -> Trained: ...

    @property
    def label(self) -> str:
        return self.name

    @property
    @abstractmethod
    def takes_expectations(self) -> bool:
        """Whether the rows that the prior expects are added to those that `train` gets."""

    def fitted_part(self, data: Experiment) -> Experiment:
        try:
            data = super().fitted_part(data)
        except InputError as refusal:
            raise InputError(f"{refusal} {doubt_of_unit(data.curves)}".strip()) from None
        return data if data.compressible else isochoric_part(data)

    def trained(self, rows: Rows, job: Job) -> Trained:
        """What `train` gives, under the prior where there is one, and at most once in a job."""
        rows = rows.at_mean

        def compute() -> Trained:
            if self.takes_expectations and self.options.prior == "auto" and not rows.logarithmic:
                return under_prior(lambda extended: self.train(extended, job), rows, job)
            return self.train(rows, job)

        return job.once((self.name, repr(self.options.given), rows), compute)

    def predicted(self, rows: Rows, job: Job) -> np.ndarray:
        """The stress [n] in every row, of a fit to those that count."""
        trained = self.trained(rows, job)
        return (stabilised(trained) if self.options.stabilise else trained).predicted[: len(rows)]

    def choose(self, rows: Rows, job: Job) -> Choice:
        job.progress(f"Fitting {self.label}")
        return Choice(self.trained(rows, job), self.name)

    def refit(self, data: Experiment, rows: Rows, job: Job) -> np.ndarray:
        return self.predicted(rows, job) * rows.ratio_to_mean

    def fit_curves(self, data: Experiment, job: Job) -> FitResult[Hyperelastic]:
        fitted = self.fitted_part(data)
        rows = Rows.of(fitted, job.weighting).at_mean.padded(job.rows)
        choice = self._final(rows, job)
        model = choice.trained.model
        found = scores(model, fitted, rows.cohort)
        bulk = bulk_modulus(model, data)
        result = _result(choice, fitted, rows, found, report.OF_CURVES, job, bulk)
        if bulk or model.compressible:
            return result
        return replace(result, notes=[*result.notes, *assumed_incompressible(data, choice.trained.error)])

    def fit_states(self, states: States, job: Job) -> FitResult[Hyperelastic]:
        job.progress("Reading the states")
        states = replace(states, compressible=self.fits_volume(states.compressible))
        found = survey(states, job.seed)
        sample = found.rows(states.unit)
        choice = self._final(sample, job)
        score = refine(choice.trained, states, found, job.progress)
        return _result(choice, states, sample, {"all states": score}, report.of_states(sample), job)

    def _final(self, rows: Rows, job: Job) -> Choice:
        choice = self.choose(rows, job)
        return replace(choice, trained=stabilised(choice.trained)) if self.options.stabilise else choice


@dataclass(frozen=True)
class NamedFamily(EnergyFamily):
    """A row of `families.toml`: the energy is its `layer`, which gets the options that are its arguments."""

    options: OrientedOptions = field(default_factory=OrientedOptions)
    layer: str = ""
    symmetries: Sequence[Symmetry] = ("isotropic",)
    restarts: int = 1
    groups: Sequence[str] = ()

    @property
    def symmetry(self) -> Symmetry:
        if self.options.symmetry:
            return self.options.symmetry
        oriented = self.options.fibre_angle is not None and self.symmetries[0] == "isotropic"
        return "transverse" if oriented else self.symmetries[0]

    @property
    def takes_expectations(self) -> bool:
        return self.symmetry == "isotropic"

    @property
    def arguments(self) -> dict[str, Any]:
        """The options that were given and that only this kind of family has."""
        return {k: v for k, v in self.options.given.items() if k not in OrientedOptions.model_fields}

    @property
    def label(self) -> str:
        details = [f"{key} {value}" for key, value in self.arguments.items() if not isinstance(value, dict)]
        return f"{self.name} ({', '.join(details)})" if details else self.name

    @property
    def builds_on(self) -> str:
        """The family whose fit this one starts from, so that both are best fitted in one thread."""
        return self.name

    def with_options(self, given: Mapping[str, object]) -> Self:
        family = super().with_options(given)
        family.options.require_compatible()
        if family.symmetry not in self.symmetries:
            raise InputError(
                f"{self.name} is {' or '.join(self.symmetries)}, and cannot be {family.symmetry}. Change "
                f"{option('symmetry')} or {option('fibre_angle')}, or choose another {option('model')}."
            )
        return family

    def variants(self) -> list[Self]:
        """The sizes of this family that the automatic choice tries."""
        return [self]

    def energy(self, fibre_angle: float | str | None, **arguments: Any) -> layers.Energy:
        kind = getattr(layers, self.layer)
        if issubclass(kind, layers.Oriented):
            return kind(symmetry=self.symmetry, fibre_angle=fibre_angle, **arguments)
        return kind(**arguments)

    def build(self, seed: int = 0, unit: str = "", fibre_angle: float | str | None = None) -> Hyperelastic:
        """An unfitted model. `fibre_angle` may also be "learn", and overrules the option."""
        angle = self.options.fibre_angle if fibre_angle is None else fibre_angle
        return CANN(psi=self.energy(angle, **self.arguments), seed=seed, unit=unit)

    def fibre_angle(self, rows: Rows) -> float | str | None:
        """The angle that was given, or else "learn" where these rows can tell it."""
        learned = self.options.fibre_angle is None and self.symmetry == "transverse" and rows.shears_fibres
        return "learn" if learned else self.options.fibre_angle

    def trained(self, rows: Rows, job: Job) -> Trained:
        """Tests along and across one oblique line cannot tell a fibre's angle, so those two are tried."""
        on_axis = super().trained(rows, job)
        if self.symmetry != "transverse" or self.options.fibre_angle is not None or not rows.mirror:
            return on_axis
        fits = {
            angle: self.with_options({"symmetry": "transverse", "fibre_angle": angle}).trained(rows, job)
            for angle in (rows.mirror, rows.mirror - 90)
        }
        angle = min(fits, key=lambda angle: fits[angle].error)
        if fits[angle].error >= _CLEARLY_BETTER * on_axis.error:
            return on_axis
        return replace(fits[angle], notes=[*fits[angle].notes, chosen_angle(angle)])

    def train(self, rows: Rows, job: Job) -> Trained:
        return train(self.build(job.seed, rows.unit, self.fibre_angle(rows)), rows, job.seed, self.restarts)


def _result(
    choice: Choice,
    data: Experiment | States,
    rows: Rows,
    scores: dict[str, Score],
    shown: Report,
    job: Job,
    bulk: BulkModulus | None = None,
) -> FitResult[Hyperelastic]:
    trained, model = choice.trained, choice.trained.model
    parameters = estimates(trained)
    band = band_of(rows, trained.predicted[: len(rows)], frame_of(model), job)
    formula, latex = model.psi.describe(model.parameters())
    return FitResult(
        model=model,
        data=data,
        family=choice.family,
        report=shown,
        scores=scores,
        tested_range=trained.rows.checked_range(model),
        seed=job.seed,
        weighting=job.weighting,
        losses=trained.losses,
        formula=formula,
        latex=latex,
        parameters=parameters,
        sparsity=trained.sparsity,
        ranking=choice.ranking,
        reason=choice.reason,
        rivals=choice.rivals,
        band=with_scatter(band, rows),
        advice=advice(band, rows, model) if isinstance(data, Experiment) else "",
        notes=[
            *findings(trained, parameters),
            *(foam_notes(model, rows) if rows.compressible else symmetry_notes(rows, model.symmetry, job)),
            *(bulk.notes if bulk else []),
            *(scatter_notes(data, rows.cohort) if isinstance(data, Experiment) else []),
        ],
        details=Card(bulk_modulus=bulk.value) if bulk else Card(),
    )
