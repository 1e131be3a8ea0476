"""Training, scoring and checking a design. All of it runs on the graph, where generated code has no say."""

import math
from dataclasses import replace

import numpy as np
import tensorflow as tf

from cannzoo.data import Experiment
from cannzoo.design.diagnosis import diagnose
from cannzoo.design.graphs import graph_of
from cannzoo.design.log import Attempt, Baseline, Brief, Failure, Merit, Verdict
from cannzoo.design.replies import DesignError, extract
from cannzoo.design.sandbox import Limits
from cannzoo.fitting import cross_validate, fit
from cannzoo.layers import EnergyGraph, GraphEnergy
from cannzoo.layers.parameters import Extent
from cannzoo.models import CANN
from cannzoo.result import FitResult
from cannzoo.training.cross_validation import Validation, folds
from cannzoo.training.expectations import Expectations
from cannzoo.training.guard import explosion
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows

_MAX_ERROR = 1_500


class Judge:
    """Gives each attempt its `Verdict`, and keeps the `fits` of those that may win, by their number."""

    def __init__(self, data: Experiment, brief: Brief, limits: Limits) -> None:
        self.data, self.brief, self.limits = data, brief, limits
        self.rows = Rows.of(data)
        self.extent = Extent.of(self.rows.loads.F)
        self.prior = "auto" if brief.select == "left-out" else "none"
        self.fits: dict[int, FitResult] = {}

    def __call__(self, attempt: Attempt) -> Verdict:
        source = ""
        failure: Failure = "no design"
        try:
            if attempt.reply.problem:
                raise DesignError(attempt.reply.problem)
            source = extract(attempt.reply.text, self.brief.write)
            failure = "code error"
            graph = graph_of(source, self.brief, self.extent, self.limits)
            failure = "training error"
            result, merit = self.train(graph)
        except DesignError as error:
            return Verdict(source=source, failure=failure, error=_plain(str(error)))
        if merit.may_win(self.brief):
            note = f"The energy was written by the LLM {attempt.llm}, in reply to request {attempt.number}."
            self.fits[attempt.number] = replace(result, family=self.brief.method, notes=[*result.notes, note])
        return Verdict(source=source, merit=merit)

    def train(self, graph: EnergyGraph, validate: bool = True) -> tuple[FitResult, Merit]:
        """Fit an untrained graph to the data, check it and cross-validate it."""
        try:
            with np.errstate(all="ignore"):
                result, merit = self._checked(graph)
                validation = self._validation(graph, merit) if validate else None
                merit.validated_error = validation.error if validation else None
                merit.diagnosis = diagnose(result.model, self.data, validation)
                return result, merit
        except (ValueError, ArithmeticError, tf.errors.OpError) as error:
            raise DesignError(
                f"Training failed: {error}\nThe energy needs finite derivatives at rest and in all tests."
            ) from None

    def _checked(self, graph: EnergyGraph) -> tuple[FitResult, Merit]:
        """The fit and its merit, after an attempt to make it stable where it must be."""
        result = self._fit(graph, stabilise=False)
        merit = _merit(result)
        if not merit.mean_r2 >= 0:
            raise DesignError(f"Training ended at a mean R2 of {merit.mean_r2:.3g}, which is negative.")
        if merit.consistent and not result.checks.stable and not self.brief.allow_unstable:
            stabilised = self._fit(graph, stabilise=True)
            if stabilised.checks.stable:
                unstable_r2, result, merit = merit.mean_r2, stabilised, _merit(stabilised)
                merit.unstable_r2 = unstable_r2
        merit.explosion = explosion(result.model, self.rows)
        return result, merit

    def _fit(self, graph: EnergyGraph, stabilise: bool) -> FitResult:
        model = CANN(psi=GraphEnergy(graph))
        return fit(self.data, model, seed=self.brief.seed, stabilise=stabilise, prior=self.prior)

    def _validation(self, graph: EnergyGraph, merit: Merit) -> Validation | None:
        """Refits that are trained as the whole fit was; None where too little can be left out."""
        if not folds(self.rows):
            return None
        # Where the whole fit could not be made stable, the design has lost, and is not worth that time.
        stabilise = self.brief.select == "left-out" and merit.stable and not self.brief.allow_unstable
        model = CANN(psi=GraphEnergy(graph))
        return cross_validate(model, self.data, seed=self.brief.seed, stabilise=stabilise, prior=self.prior)


def baseline(data: Experiment, symmetry: str | None, fibre_angle: float | None, seed: int) -> Baseline:
    """What `fit` finds by default, without an LLM, and its error on the folds that judge the designs."""
    result = fit(data, symmetry=symmetry, fibre_angle=fibre_angle, seed=seed)
    merit = _merit(result)
    chosen = (line.validated_error for line in result.ranking if line.verdict == "chosen")
    merit.validated_error = next(chosen, None)
    symmetry, rows = result.model.symmetry, Rows.of(data).at_mean
    # With fibres the ranking has no folds. Without, it is not scored on bad points, and the designs are.
    if folds(rows) and (symmetry != "isotropic" or Expectations.of(rows, Job(seed)).bad_points()):
        merit.validated_error = cross_validate("auto", data, None, symmetry, fibre_angle, seed=seed).error
    return Baseline(family=result.family, symmetry=result.model.symmetry, merit=merit)


def _merit(result: FitResult) -> Merit:
    failures = result.checks.failures
    return Merit(
        r2={name: score.r2 for name, score in result.scores.items() if score.r2 is not None},
        validated_error=None,
        weights=sum(math.prod(weight.shape) for weight in result.model.trainable_weights),
        consistent=result.checks.consistent,
        # A negative energy counts as an instability.
        stable=all(check.kind == "consistency" for check in failures),
        findings=[f"{check.name}: {check.detail}" for check in failures],
    )


def _plain(text: str) -> str:
    """Text from the sandbox, short and without the control characters that a terminal would obey."""
    text = text.strip()
    text = text if len(text) <= _MAX_ERROR else f"{text[: _MAX_ERROR - 300]}\n[cut]\n{text[-300:]}"
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)
