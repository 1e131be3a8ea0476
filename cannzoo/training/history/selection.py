"""The history of a record: searched for on some of its rows, and then fitted to them all."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cannzoo.errors import InputError, option
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.record import Record
from cannzoo.training.history.search import COARSENESS, Trial, searched, validate
from cannzoo.training.history.surrogate import FINAL, Surrogate
from cannzoo.training.job import Job

# Each kind of test has an elastic curve of its own in the search.
MAX_KINDS = 40
_RUNNERS_UP = 2


@dataclass(frozen=True)
class Selection:
    """The `trials` on a `thinned` record, chosen one first, and that one's `guess` on the `whole` record."""

    trials: list[Trial]
    thinned: Surrogate
    whole: Surrogate
    guess: Guess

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
        if not (found.guess.branch and record.slack.any()):
            return found
        # Branches would push a strip that has gone slack, so its zeros are no measurement of the material.
        taut = cls._searched(replace(record, rows=record.rows.only(~record.slack)))
        if not taut.guess.branch:
            return found
        pushed = taut.whole.linearised(taut.guess)[0] * np.sign(record.rows.stress.sum()) < 0
        return taut if pushed[record.slack].mean() > 0.5 else found

    @classmethod
    def _searched(cls, record: Record) -> Self:
        thinned = Surrogate.free(record.thinned(), COARSENESS)
        thinned.window = record.window
        trials = searched(thinned, record.data.history)
        if not trials[0].effects:
            return cls(trials, thinned, thinned, trials[0].guess)
        whole = Surrogate.free(record)
        return cls(trials, thinned, whole, whole.fitted(thinned.carried_over(trials[0].guess, whole), FINAL))

    @property
    def chosen(self) -> Trial:
        return self.trials[0]

    @property
    def runners_up(self) -> list[Trial]:
        """The next best histories that have no more effects than the chosen one."""
        return [one for one in self.trials[1:] if 0 < one.effects <= self.chosen.effects][:_RUNNERS_UP]

    def preferring(self, trial: Trial) -> Self:
        """With another trial as the choice, since the family's energy does not suit the chosen one."""
        chosen = replace(trial, verdict="chosen")
        if chosen.validated is None:
            validate(self.thinned, chosen)
        dropped = replace(self.chosen, verdict="fits less well around the energy")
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
