"""The one result of a fit: its model, its checks, its card, and its folder."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from matplotlib.figure import Figure

from cannzoo import notebook
from cannzoo.checks import Audit, TestedRange, check, is_stable
from cannzoo.data import Curve, Experiment
from cannzoo.data.states import States
from cannzoo.errors import InputError
from cannzoo.files import new_folder
from cannzoo.folder import Candidate, Card, Estimate, Model, Score, write_card, write_model
from cannzoo.folder.band import Band, Edges, band_edges, population_of
from cannzoo.folder.card import Source, StoredEstimate
from cannzoo.folder.population import Population
from cannzoo.mechanics import Loads
from cannzoo.models import CurveLawSet, Hyperelastic, Inelastic

# A three-dimensional material, unlike a law of one load mode.
Solid = Hyperelastic | Inelastic
M = TypeVar("M", bound=Model, covariant=True)


class Report(Protocol):
    """How a result is shown. `cannzoo.report` makes one of sections for each kind of data."""

    def text(self, result: "FitResult") -> str: ...

    def html(self, result: "FitResult") -> str: ...

    def figure(self, result: "FitResult") -> Figure: ...


@dataclass(frozen=True)
class Rival:
    """A runner-up as it was fitted. Its `card` says why it was not chosen."""

    model: Hyperelastic | Inelastic
    card: Card


@dataclass(kw_only=True, repr=False, eq=False)
class FitResult(Generic[M]):
    """What `fit` returns: `.model`, `.scores`, `.checks`, `.plot()` and `.save(path)`.

    `tested_range` is None for laws of one load mode, and `formula` and `latex` are empty for a network.
    `losses` has the weighted mean squared error after each step, and `sparsity` (number of terms, relative
    error) for `sparse`. `ranking` and `reason` come from the automatic choice. `notes` are sentences for
    the user. `details` are the keys of the card that only this kind of model has. A set of laws has the
    result of each in `parts`, under the name of its subfolder. `rivals` are the runners-up of the automatic
    choice, by family.
    """

    model: M
    data: Experiment | States
    family: str
    report: Report
    scores: dict[str, Score] = field(default_factory=dict)
    tested_range: TestedRange | None = None
    seed: int = 0
    weighting: str = "absolute"
    losses: list[float] = field(default_factory=list)
    formula: str = ""
    latex: str = ""
    parameters: list[Estimate] = field(default_factory=list)
    sparsity: list[tuple[int, float]] = field(default_factory=list)
    ranking: list[Candidate] = field(default_factory=list)
    reason: str = ""
    band: Band | None = None
    advice: str = ""
    notes: list[str] = field(default_factory=list)
    details: Card = field(default_factory=Card)
    parts: dict[str, "FitResult"] = field(default_factory=dict)
    rivals: dict[str, Rival] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._fitted = self.model_state()
        self.model.card = self._description().to_dict()

    def __repr__(self) -> str:
        r2 = [f"{name} {score.r2:.4f}" for name, score in self.scores.items() if score.r2 is not None]
        return f"<{self.family} for {self.data.name}{'; R²: ' if r2 else ''}{', '.join(r2)}>"

    def _repr_html_(self) -> str:
        if self.model_state() != self._fitted:
            return notebook.paragraph(f"{self!r} The model has changed since this fit.")
        return notebook.preformatted(self.summary()) + notebook.image(self.plot(), "The data and the fit")

    @property
    def experiment(self) -> Experiment:
        """The data as curves, of which (F, P) pairs have none."""
        return (
            self.data if isinstance(self.data, Experiment) else Experiment((), self.data.unit, self.data.name)
        )

    @property
    def population(self) -> Population | None:
        """The scatter between specimens, if several had the same test. The model is then their mean."""
        return population_of(self.band)

    @property
    def checks(self) -> Audit:
        """The physics audit, which runs when it is first asked for."""
        if self.model_state() != self._fitted:
            raise InputError(
                "The model has changed since this fit, so the result no longer describes it. "
                "`cannzoo.fit(data, model)` gives a new result."
            )
        return self._audit

    @property
    def stable(self) -> bool:
        """`checks.stable`, without the rest of the audit."""
        if isinstance(self.model, Solid) and self.tested_range:
            return is_stable(self.model, self.tested_range)
        return self.checks.stable

    @property
    def card(self) -> dict:
        """What `card.json` will hold."""
        return self.typed_card().to_dict()

    def model_state(self) -> tuple[str, list[bytes]]:
        """What changes when the model does."""
        return self.model.unit, [weight.tobytes() for weight in self.model.get_weights()]

    def typed_card(self) -> Card:
        return self._description().joined(
            Card(initial_shear_modulus=self.modulus, checks=self.checks.to_dict())
        )

    def bands(self, curve: Curve, axis: int = 1) -> Edges:
        """The lower and upper edge [n] of the 90 % band of a new measurement along any curve."""
        if self.band is None:
            raise InputError("Nothing was measured, so this result has no bands.")
        loads = Loads.along(
            curve, axis, compressible=isinstance(self.model, Solid) and self.model.compressible
        )
        return band_edges(self.band, self.model, loads, self.model.curve_stress(curve, axis))

    def summary(self) -> str:
        """What `cannzoo fit` prints."""
        return self.report.text(self)

    def plot(self) -> Figure:
        """A matplotlib figure of data against fit."""
        return self.report.figure(self)

    def save(self, path: str | Path, report: bool = True) -> Path:
        """Write the model folder. It appears whole or not at all, and never replaces anything."""
        with new_folder(path) as draft:
            self.write(draft, report)
        return Path(path)

    def write(self, folder: Path, report: bool = True) -> None:
        """Fill an existing folder with the files of a model folder."""
        card = self.typed_card()
        for name, part in self.parts.items():
            (folder / name).mkdir()
            part.write(folder / name, report=False)
        if isinstance(self.model, CurveLawSet):
            write_card(folder, card)
        else:
            write_model(folder, self.model, card)
        of_the_data = Card(data=card.data, bulk_modulus=card.bulk_modulus)
        for name, rival in self.rivals.items():
            (place := folder / "rivals" / name).mkdir(parents=True)
            write_model(place, rival.model, of_the_data.joined(rival.card), saved_model=False)
        if report:
            (folder / "report.html").write_text(self.report.html(self), encoding="utf-8", errors="replace")

    @cached_property
    def modulus(self) -> float | None:
        """The initial shear modulus of a three-dimensional model; with viscosity, the instantaneous one."""
        return self.model.initial_shear_modulus() if isinstance(self.model, Solid) else None

    @cached_property
    def _audit(self) -> Audit:
        return check(self.model, self.tested_range)

    def _description(self) -> Card:
        """The card, but for what takes time to find."""
        card = Card(
            family=self.family,
            stress_unit=self.model.unit,
            formula=self.formula,
            latex=self.latex,
            parameters={
                one.name: StoredEstimate.model_validate(one, from_attributes=True) for one in self.parameters
            },
            ranking=self.ranking,
            reason=self.reason,
            advice=self.advice,
            notes=self.notes,
            data=Source(source=self.data.name, credit=self.data.credit, notes=list(self.data.notes)),
            tested_range=self.tested_range.to_dict() if self.tested_range else {},
            scores=self.scores,
            error=self.weighting,
            seed=self.seed,
            band=self.band,
        )
        if isinstance(self.model, Solid):
            card = card.joined(Card(symmetry=self.model.symmetry, fibre_angle=self.model.fibre_angle))
            if self.model.compressible:
                card = card.joined(Card(compressible=True))
            if self.model.state_size:
                card = card.joined(Card(state_size=self.model.state_size))
        return card.joined(self.details)
