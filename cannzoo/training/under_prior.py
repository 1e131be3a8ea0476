"""Any isotropic fit, weakly tied to the prior where nothing was measured."""

from collections.abc import Callable
from dataclasses import replace

from cannzoo.errors import InputError, option
from cannzoo.training.expectations import Expectations
from cannzoo.training.guard import in_other_modes, past_the_data
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained

_REFITS = 3
# A fit that still explodes gets the prior as if the data were this much less exact.
_TAMING = 10.0

Train = Callable[[Rows], Trained]


def under_prior(train: Train, rows: Rows, job: Job) -> Trained:
    """Train on the sound rows and the expected ones. The more exact the data, the less the prior counts."""
    expected = Expectations.of(rows, job)
    trained, error = _with_error_of_data(train, expected)
    notes = expected.bad_points()
    if fault := _explosion(trained, expected):
        notes.append(f"This fit is held back by the prior, since the closest one explodes. {fault}")
        trained = _held_back(train, expected, error)
    return replace(trained, notes=[*notes, *trained.notes])


def _with_error_of_data(train: Train, expected: Expectations) -> tuple[Trained, float]:
    """The fit under the prior within the data's reach, and the error of the data that weighs the two."""
    error = expected.rows.error(expected.at_data.stress)
    trained = train(expected.added_to(expected.rows, error))
    for _ in range(_REFITS):
        # A law that is closer than the flexible fit shows that the data are more exact than that fit told.
        closer = 0 < trained.error < error / 2
        # One that cannot follow the data may not buy a slightly better fit with absurd other modes.
        astray = trained.error > 2 * error and expected.contradicts(trained.model)
        if not (closer or astray):
            break
        error = trained.error
        trained = train(expected.added_to(expected.rows, error))
    return trained, error


def _held_back(train: Train, expected: Expectations, error: float) -> Trained:
    """The fit under the prior past the data too. A law may know better there, so this is a last resort."""
    trained = train(expected.added_to(expected.rows, error, past_the_reach=True))
    if _explosion(trained, expected):
        trained = train(expected.added_to(expected.rows, _TAMING * error, past_the_reach=True))
    if fault := in_other_modes(trained.model, expected.rows):
        raise InputError(
            f"This model cannot follow the data without exploding beside them. {fault} Choose another "
            f"{option('model')}, add a load mode, or take the plain fit by {option('prior', 'none')}."
        )
    return trained


def _explosion(trained: Trained, expected: Expectations) -> str:
    return in_other_modes(trained.model, expected.rows) or past_the_data(trained.model, expected.rows)
