"""The candidates that came next, which a user may prefer to the winner."""

import numpy as np

from cannzoo.families.auto.contest import STIFFENS, UNSTABLE, Entry
from cannzoo.folder import Card, Score
from cannzoo.folder.card import StoredEstimate
from cannzoo.result import Rival
from cannzoo.text import percent
from cannzoo.training.scores import r_squared
from cannzoo.training.trained import Trained

_COUNT = 3
_UNUSABLE = (*UNSTABLE, STIFFENS, "explodes", "fails the checks")


def runners_up(entries: list[Entry]) -> dict[str, Rival]:
    """The best of each of the next few families. `entries` are ranked, with the winner first."""
    winner, *others = entries
    best: dict[str, Entry] = {}
    for entry in others:
        if entry.trained and entry.fault not in _UNUSABLE and entry.family.name != winner.family.name:
            best.setdefault(entry.family.name, entry)
    return {name: _rival(entry, winner) for name, entry in list(best.items())[:_COUNT]}


def _rival(entry: Entry, winner: Entry) -> Rival:
    assert entry.trained is not None and winner.trained is not None
    model = entry.trained.model
    card = Card(
        family=entry.family.name,
        stress_unit=model.unit,
        symmetry=model.symmetry,
        fibre_angle=model.fibre_angle,
        parameters={name: StoredEstimate(value=value) for name, value in model.parameters().items()},
        tested_range=entry.trained.rows.checked_range(model).to_dict(),
        reason=f"{entry.family.label} lost to {winner.family.label} ({entry.fault or 'ranks lower'}). "
        f"It errs by {percent(entry.trained.error)} on the fitted data, and the winner by "
        f"{percent(winner.trained.error)}.",
        runner_up=True,
        scores=_scores(entry.trained),
    )
    model.card = card.to_dict()
    return Rival(model, card)


def _scores(trained: Trained) -> dict[str, Score]:
    """The fit of each series, from the stresses that the contest has already. Specimens are at their mean."""
    rows, scores = trained.rows, {}
    for index, name in enumerate(rows.names):
        if (own := rows.counted & (rows.series == index)).any():
            measured, predicted = rows.stress[own], trained.predicted[own]
            rmse = float(np.sqrt(np.mean((predicted - measured) ** 2)))
            scores[name] = Score(r_squared(measured, predicted), rmse, len(measured), bands={})
    return scores
