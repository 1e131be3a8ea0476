"""The history of a record: searched for on some of its rows, and then fitted to them all."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cannzoo.errors import InputError, option
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.record import Record
from cannzoo.training.history.search import (
    COARSENESS,
    MIMICS_VISCOSITY,
    Trial,
    fits_clearly_better,
    searched,
    validate,
)
from cannzoo.training.history.surrogate import FINAL, Surrogate
from cannzoo.training.job import Job

# Each kind of test has an elastic curve of its own in the search.
MAX_KINDS = 40
_RUNNERS_UP = 2


@dataclass(frozen=True)
class Selection:
    """The `trials` on a `thinned` record, chosen one first, and that one's `guess` on the `whole` record.

    `quasi_linear` is the fit of Fung's law to the thinned record, if that has a time.
    """

    trials: list[Trial]
    thinned: Surrogate
    whole: Surrogate
    guess: Guess
    quasi_linear: Guess | None

    @classmethod
    def of(cls, record: Record, job: Job) -> Self:
        _require_evidence(record)
        if (kinds := len(np.unique(record.kind))) > MAX_KINDS:
            raise InputError(
                f"These data have {kinds} kinds of test, by mode, direction, axis and sign, and a history is "
                f"fitted to at most {MAX_KINDS}. Leave some out, or give {option('history', 'none')}."
            )
        job.progress("Looking for softening and viscosity")
        found = cls._searched(record)
        if found._recovers_otherwise:
            return found._without_recovery()
        loose = record.out_of_contact
        if not (found.chosen.effects and found.quasi_linear and loose.any()):
            return found
        # Branches would push a strip that has gone slack, so its zeros are no measurement of the material.
        taut = cls._searched(replace(record, rows=record.rows.only(~loose)))
        if not taut.guess.branch:
            return found
        pushed = taut.whole.linearised(taut.guess)[0] * np.sign(record.rows.stress.sum()) < 0
        least = 0.0 if record.rows.compressible else 0.5
        return taut if pushed[loose].mean() > least else found

    @classmethod
    def _searched(cls, record: Record) -> Self:
        thinned = Surrogate.free(record.thinned(), COARSENESS)
        thinned.window = record.window
        trials, quasi_linear = searched(thinned, record.data.history)
        if not trials[0].effects:
            return cls(trials, thinned, thinned, trials[0].guess, quasi_linear)
        whole = Surrogate.free(record)
        guess = whole.fitted(thinned.carried_over(trials[0].guess, whole), FINAL)
        return cls(trials, thinned, whole, guess, quasi_linear)

    @property
    def _recovers_otherwise(self) -> bool:
        """Whether the material recovers from creep as Fung's law does, and as no kind of branch can."""
        if not (self.quasi_linear and self.chosen.effects == 1 and self.guess.branch):
            return False
        return self.whole.record.only_recovers and fits_clearly_better(self.quasi_linear, self.chosen.guess)

    def _without_recovery(self) -> Self:
        """With the scaled branches of the quasi-linear material, for a fit to the creep alone.

        Branches that had to follow the recovery too would bend the elastic curve, and miss every hold.
        """
        assert self.quasi_linear is not None
        scaled = next(one for one in self.trials if one.guess.branch == "scaled" and one.effects == 1)
        found = self if scaled is self.chosen else self.preferring(scaled, "relaxes less like the material")
        fung = self.whole.fitted(self.thinned.carried_over(self.quasi_linear, self.whole), FINAL)
        record = self.whole.record
        whole = Surrogate.free(replace(record, rows=record.rows.only(~record.recovering)))
        guess = replace(self.whole.carried_over(fung, whole), branch="scaled")
        return replace(found, whole=whole, guess=guess)

    @property
    def chosen(self) -> Trial:
        return self.trials[0]

    @property
    def runners_up(self) -> list[Trial]:
        """The next best histories with no more effects than the chosen one, and no needless softening."""
        simple = [one for one in self.trials[1:] if 0 < one.effects <= self.chosen.effects]
        return [one for one in simple if one.verdict != MIMICS_VISCOSITY][:_RUNNERS_UP]

    def preferring(self, trial: Trial, verdict: str) -> Self:
        """With another trial as the choice, and this `verdict` on the one that was chosen."""
        chosen = replace(trial, verdict="chosen")
        if chosen.validated is None:
            validate(self.thinned, chosen)
        dropped = replace(self.chosen, verdict=verdict)
        others = [one for one in self.trials[1:] if one is not trial]
        guess = self.whole.fitted(self.thinned.carried_over(trial.guess, self.whole), FINAL)
        return replace(self, trials=[chosen, dropped, *others], guess=guess)


def _require_evidence(record: Record) -> None:
    """Refuse an effect that was asked for, if no such data could show it."""
    history = record.data.history
    asked = option("history", history)
    if history in ("softening", "both") and not record.unloads:
        raise InputError(
            f"{asked} needs a test that unloads, and these only load. Softening shows on the way back."
        )
    if history not in ("viscous", "both"):
        return
    if record.window is None:
        raise InputError(
            f"{asked} needs a time. Give the data a column `time [s]`, or give {option('rate')}."
        )
    if not record.data.has_history and np.count_nonzero(record.rows.informative & ~record.first_loading) < 3:
        raise InputError(
            f"{asked} needs a hold, an unloading, or one test at two rates. A single ramp cannot tell the "
            "viscous stress from the elastic one."
        )
