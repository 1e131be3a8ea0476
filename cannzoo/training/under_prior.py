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


def under_prior(train: Callable[[Rows], Trained], rows: Rows, job: Job) -> Trained:
    """Train on the sound rows and the expected ones. The more exact the data, the less the prior counts."""
    expected = Expectations.of(rows, job)
    rows = expected.rows
    error = rows.error(expected.at_data.stress)
    trained = train(expected.added_to(rows, error))
    for _ in range(_REFITS):
        # A law that is closer than the flexible fit shows that the data are more exact than that fit told.
        closer = 0 < trained.error < error / 2
        # One that cannot follow the data may not buy a slightly better fit with absurd other modes.
        astray = trained.error > 2 * error and expected.contradicts(trained.model)
        if not (closer or astray):
            break
        error = trained.error
        trained = train(expected.added_to(rows, error))
    # A law may know better than the prior what lies past the data. So that counts only against an explosion.
    notes = expected.bad_points()
    for strength in (1, _TAMING):
        if fault := in_other_modes(trained.model, rows) or past_the_data(trained.model, rows):
            if strength == 1:
                notes.append(f"This fit is held back by the prior, since the closest one explodes. {fault}")
            trained = train(expected.added_to(rows, strength * error, past_the_reach=True))
    if fault := in_other_modes(trained.model, rows):
        raise InputError(
            f"This model cannot follow the data without exploding beside them. {fault} Choose another "
            f"{option('model')}, add a load mode, or take the plain fit by {option('prior', 'none')}."
        )
    return replace(trained, notes=[*notes, *trained.notes])
