"""Any family of energies, wrapped in the history that the data show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cannzoo.checks import TestedRange, is_stable
from cannzoo.data import Experiment
from cannzoo.data.states import States
from cannzoo.errors import InputError, option
from cannzoo.families.auto import Auto
from cannzoo.families.base import Family
from cannzoo.families.energy import EnergyFamily
from cannzoo.families.given import OwnModel
from cannzoo.folder import Candidate, Card
from cannzoo.folder.band import HistoryBand, PopulationBand
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.result import FitResult
from cannzoo.training.bulk_modulus import changes_volume
from cannzoo.training.cross_validation import Fold, folds
from cannzoo.training.expectations import Expectations
from cannzoo.training.findings import poor_fit, unidentified
from cannzoo.training.guard import in_other_modes
from cannzoo.training.history import findings
from cannzoo.training.history.assembly import TrainedHistory, around, polished, together, wrapped
from cannzoo.training.history.long_term import determines_long_term
from cannzoo.training.history.record import Record, history_rows, with_lateral_history
from cannzoo.training.history.relaxed import relaxed_curves
from cannzoo.training.history.selection import Selection
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.scores import scores
from cannzoo.training.trained import copy

_RESTARTS = 4
# A whole model is much worse than a rival, or than its stand-in, if it errs by this many times as much, and
# by this much more.
_MUCH_WORSE, _MARGIN = 1.5, 0.03


@dataclass(frozen=True)
class _Whole:
    """A selection's history around the family's energy, and the `elastic` result if one was asked for."""

    selection: Selection
    trained: TrainedHistory
    elastic: FitResult | None = None

    def is_much_worse_than(self, error: float) -> bool:
        return self.trained.error > _MUCH_WORSE * error + _MARGIN


def _best_whole(selection: Selection, assemble: Callable[[Selection], _Whole]) -> _Whole:
    """The chosen history, unless it fails around the real energy and a runner-up does not.

    The stand-in knows nothing of lateral stretches, nor of the shapes that the family can take.
    """
    best = assemble(selection)
    for trial in selection.runners_up:
        if best.is_much_worse_than(max(best.selection.chosen.error, trial.error)):
            other = assemble(selection.preferring(trial, "fits less well around the energy"))
            if best.is_much_worse_than(other.trained.error):
                best = other
    return best


@dataclass(frozen=True)
class WithHistory(Family):
    """A surrogate finds the history, and with it the elastic curves beneath the data. The `elastic` family is
    fitted to those as to any others, under its prior. The history is then fitted again around that energy.
    """

    elastic: EnergyFamily = field(kw_only=True)

    def fitted_part(self, data: Experiment) -> Experiment:
        return self.elastic.fitted_part(data)

    def folds(self, data: Experiment, by: str, job: Job) -> list[Fold]:
        """The tail of a history is its end in time: the last level of cycles, or else the last rows."""
        if by == "point":
            raise InputError(
                f"{option('by', by)} does not apply to a history, in which each point follows from its "
                "neighbours. Leave out curves or tails."
            )
        rows = history_rows(data, job.weighting)
        found = [] if by == "tail" else folds(rows, "curve" if by == "both" else by)
        if by != "curve" and (tail := Record.of(data, rows).tails()).any():
            found.append(Fold("tail", rows.only(~tail), rows.only(tail)))
        return found

    def require_refittable(self) -> None:
        self.elastic.require_refittable()

    def fit_states(self, states: States, job: Job) -> FitResult:
        raise InputError("(F, P) pairs have no order and no time, so they show no history.")

    def refit(self, data: Experiment, rows: Rows, job: Job) -> np.ndarray:
        selection = Selection.of(Record.of(data, rows), job)
        if not selection.chosen.effects:
            return self.elastic.refit(data, rows, job)

        def assemble(choice: Selection) -> _Whole:
            relaxed = relaxed_curves(choice.whole, choice.guess)
            elastic = self.elastic.trained(Rows.of(relaxed, _weighting(job)), job).model
            return _Whole(choice, self._assembled(elastic, relaxed, choice, job))

        return _best_whole(selection, assemble).trained.predicted[: len(rows)]

    def fit_curves(self, data: Experiment, job: Job) -> FitResult:
        fitted = self.fitted_part(data)
        selection = Selection.of(Record.of(fitted, history_rows(fitted, job.weighting)), job)
        if not selection.chosen.effects:
            result = self.elastic.fit_curves(replace(data, history="none"), job)
            return replace(result, notes=[findings.no_history(selection), *result.notes])

        def assemble(choice: Selection) -> _Whole:
            relaxed = relaxed_curves(choice.whole, choice.guess)
            elastic = self._elastic_result(relaxed, data, job)
            job.progress("Fitting the history around the energy")
            return _Whole(choice, self._assembled(elastic.model, relaxed, choice, job), elastic)

        best = _best_whole(selection, assemble)
        assert best.elastic is not None
        ranking = findings.ranking(best.selection, best.trained, best.elastic.family)
        reason = f"{findings.reason(best.selection)} The elastic energy is {best.elastic.family}."
        return _with_history(best.trained, best.elastic, best.selection, job, ranking, reason)

    def _elastic_result(self, relaxed: Experiment, data: Experiment, job: Job) -> FitResult[Hyperelastic]:
        """The family's fit of the relaxed curves. A rubber's tests of its volume go along as they are."""
        for_bulk = [] if relaxed.compressible else [curve for curve in data.curves if changes_volume(curve)]
        curves = relaxed.with_curves([*relaxed.curves, *for_bulk])
        return self.elastic.fit_curves(curves, replace(job, weighting=_weighting(job), shows_rivals=False))

    def _assembled(
        self, elastic: Hyperelastic, relaxed: Experiment, selection: Selection, job: Job
    ) -> TrainedHistory:
        """A law's few parameters are then fitted together with the history, unless that makes it unsafe."""
        record, scale = selection.whole.record, selection.whole.scale
        if not elastic.named_weights or not elastic.trainable_weights:
            return around(elastic, selection.guess, selection.whole)
        relaxed_rows, before = Rows.of(relaxed), elastic.get_weights()
        # As far as the automatic choice promises stability.
        checked = TestedRange.of(elastic, relaxed).scaled(2 if isinstance(self.elastic, Auto) else 1)

        def is_safe() -> bool:
            return is_stable(elastic, checked) and (
                elastic.compressible or not in_other_modes(elastic, relaxed_rows)
            )

        rows, was_safe = record.rows, is_safe()
        if elastic.compressible:
            rows = with_lateral_history(rows)
        elif elastic.symmetry == "isotropic" and self.elastic.options.prior == "auto":
            rows = Expectations.of(relaxed_rows, job).added_to(rows, float(np.sqrt(selection.guess.misfit)))
        trained = polished(wrapped(elastic, selection.guess, scale), rows, job.seed)
        guarded = (
            self.elastic.options.prior == "auto"
            or self.elastic.options.stabilise
            or isinstance(self.elastic, Auto)
        )
        if not (guarded and was_safe) or is_safe():
            return trained
        elastic.set_weights(before)
        return around(elastic, selection.guess, selection.whole)


@dataclass(frozen=True)
class OwnHistory(WithHistory):
    """An `Inelastic` model that the user built, which is trained in place. `elastic` only gives its band."""

    model: Inelastic = field(kw_only=True)

    @classmethod
    def of(cls, model: Inelastic) -> Self:
        options = {} if model.compressible else {"symmetry": model.symmetry}
        return cls("custom", elastic=Auto("auto").with_options(options), model=model)

    @property
    def subject(self) -> str:
        return "a model that is already built"

    def fitted_part(self, data: Experiment) -> Experiment:
        if data.history not in ("auto", self.model.history_kind):
            raise InputError(
                f"{option('history', data.history)} does not apply to a model whose history is built."
            )
        own = OwnModel("custom", model=self.model.elastic)
        return replace(own.fitted_part(data), history=self.model.history_kind)

    def refit(self, data: Experiment, rows: Rows, job: Job) -> np.ndarray:
        fresh = copy(self.model, rows.unit)
        fresh.elastic.adapted.assign(0.0)
        fresh.initialise(job.seed, fresh.elastic.extent(rows.loads.F[rows.counted]))
        return self._trained(fresh, rows, job).predicted[: len(rows)]

    def fit_curves(self, data: Experiment, job: Job) -> FitResult:
        fitted = self.fitted_part(data)
        selection = Selection.of(Record.of(fitted, history_rows(fitted, job.weighting)), job)
        self.model.convert(data.unit)
        trained = self._trained(self.model, selection.whole.record.rows, job)
        reference = self._elastic_result(relaxed_curves(selection.whole, selection.guess), data, job)
        reference = replace(reference, family=self.name, parameters=[], notes=[])
        return _with_history(trained, reference, selection, job)

    @staticmethod
    def _trained(model: Inelastic, rows: Rows, job: Job) -> TrainedHistory:
        return together(model, with_lateral_history(rows) if rows.compressible else rows, job.seed, _RESTARTS)


def with_history(family: Family, data: Experiment) -> Family:
    """The family itself, unless the data show a history or one is asked for."""
    if isinstance(family, WithHistory):
        return family
    asked = data.history not in ("auto", "none")
    if isinstance(family, EnergyFamily):
        wanted = asked or (data.has_history and family.fitted_part(data).has_history)
        return WithHistory(family.name, elastic=family) if wanted else family
    if asked:
        raise InputError(
            f"{option('history', data.history)} wraps a three-dimensional energy, and {family.name} is a "
            f"law of one load mode. Choose another {option('model')}, such as sle-3d."
        )
    if cycled := next((one for one in data.curves if one.time is not None and one.unloads), None):
        raise InputError(
            f"{family.name} is an elastic law of one load mode, and {cycled.name!r} loads and unloads. Give "
            f"it one branch of the record, or choose another {option('model')}, such as sle-3d."
        )
    return family


def _weighting(job: Job) -> str:
    """The errors that were given with the measurements are not those of the relaxed curves."""
    return "absolute" if job.weighting == "standard" else job.weighting


def _with_history(
    trained: TrainedHistory,
    elastic: FitResult,
    selection: Selection,
    job: Job,
    ranking: Sequence[Candidate] = (),
    reason: str = "",
) -> FitResult[Inelastic]:
    """The `elastic` result of the relaxed curves, with what the history changes said of the whole model."""
    model, record = trained.model, selection.whole.record
    assert isinstance(model, Inelastic)
    assert elastic.band is not None and not isinstance(elastic.band, HistoryBand)
    model.elastic.card = {}
    parameters = findings.history_estimates(trained, elastic.parameters)
    details, notes = Card(history=model.history_kind), []
    if model.viscosity is not None:
        determined = determines_long_term(selection, trained)
        details = details.joined(Card(time_window=record.window, long_term_determined=determined))
        notes += [*findings.time_notes(record, determined), *findings.one_amplitude(model, record)]
    notes += [*findings.ambiguity(selection), *findings.untried(record)]
    notes += [*findings.slack(record), *findings.recovery(record)]
    # These speak of the fit to the relaxed curves, and are said again of the whole model.
    stale = [*unidentified(elastic.parameters), *(one for one in elastic.notes if "The fit is poor" in one)]
    notes += [*poor_fit(trained.error), *(note for note in elastic.notes if note not in stale)]
    notes += unidentified([one for one in parameters if one.name in model.elastic.parameters()])
    band = elastic.band.of_mean if isinstance(elastic.band, PopulationBand) else elastic.band
    formula, latex = findings.formulas(model)
    return replace(
        elastic,
        model=model,
        data=record.data,
        scores=scores(model, record.data, known=trained.predicted[: len(record.rows)]),
        tested_range=TestedRange.of(model, record.data),
        weighting=job.weighting,
        losses=trained.losses,
        formula=formula,
        latex=latex,
        parameters=parameters,
        ranking=list(ranking),
        reason=reason,
        band=findings.history_band(band, trained, selection),
        notes=notes,
        details=elastic.details.joined(details),
    )
