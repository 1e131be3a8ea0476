"""The candidates that came next, which a user may prefer to the winner."""

from cannzoo.families.auto.contest import STIFFENS, UNSTABLE, Entry
from cannzoo.folder import Card
from cannzoo.folder.card import StoredEstimate
from cannzoo.result import Rival
from cannzoo.text import percent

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
    assert entry.trained is not None
    model = entry.trained.model
    card = Card(
        family=entry.family.name,
        stress_unit=model.unit,
        symmetry=model.symmetry,
        fibre_angle=model.fibre_angle,
        parameters={name: StoredEstimate(value=value) for name, value in model.parameters().items()},
        tested_range=entry.trained.rows.checked_range(model).to_dict(),
        reason=f"{entry.family.label} lost to {winner.family.label} ({entry.fault or 'ranks lower'}). "
        f"It errs by {percent(entry.trained.error)} on the fitted data.",
    )
    model.card = card.to_dict()
    return Rival(model, card)
