"""How near each solver's built-in card comes to the default fit, which is the zoo's entry."""

import cannzoo
from benchmarks.common import percent, table
from cannzoo.cards import BuiltInCard, best_card, best_history_card
from cannzoo.checks import TestedRange
from cannzoo.export.targets.ansys import Ansys
from cannzoo.export.targets.card import Card
from cannzoo.export.targets.febio_card import FebioCard
from cannzoo.export.targets.ls_dyna import LsDyna

ELASTIC = (
    *("treloar", "kawabata", "meunier"),
    *("brain-cortex", "meat-tofurky", "meat-spam", "skin", "heart"),
    *("foam-new-toe", "foam-worn-heel", "racing-foam-leap", "racing-foam-turbo"),
)
WITH_HISTORY = ("vhb4910", "vhb4905", "muscle", "subcutis", "dermis", "adhesive")
OTHER_SOLVERS = {"Ansys": Ansys, "LS-DYNA": LsDyna, "FEBio": FebioCard}


def elastic() -> str:
    rows = []
    for name in ELASTIC:
        model = cannzoo.load(name)
        checked = TestedRange.required(model)
        others = [_difference(best_card(model, checked, solver.forms)) for solver in OTHER_SOLVERS.values()]
        rows.append([f"`{name}`", *_described(best_card(model, checked, Card.forms)), *others])
    return table(["Model", "Card of Abaqus and CalculiX", "Difference", "At worst", *OTHER_SOLVERS], rows)


def histories() -> str:
    rows = []
    for name in WITH_HISTORY:
        model = cannzoo.load(name)
        card = best_history_card(model, TestedRange.required(model), Card.forms)
        rows.append([f"`{name}`", *_described(card)])
    return table(["Model", "Card of Abaqus", "Difference", "At worst"], rows)


def _described(card: BuiltInCard | None) -> list[str]:
    """The law, the difference that an export states, and that of the worst state or history."""
    if card is None:
        return ["none", "", ""]
    law = " with ".join(part.name for part in (card.law, card.memory) if part)
    return [law, _difference(card), percent(card.worst)]


def _difference(card: BuiltInCard | None) -> str:
    if card is None:
        return "none"
    if card.exact:
        return "exact"
    return percent(card.difference, 1) + ("" if card.acceptable else ", refused")
