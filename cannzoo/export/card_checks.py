"""`check_cards`: how far the solvers' built-in cards are from their model, at the strains of a run."""

from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any

from cannzoo import devices
from cannzoo.cards import LARGEST_DIFFERENCE
from cannzoo.cards.in_run import CardInRun, card_in_run, compared_states
from cannzoo.checks import TestedRange
from cannzoo.data.strain_field import FieldSource, StrainField, load_strain_field
from cannzoo.errors import option
from cannzoo.export.built_in import BuiltInTarget
from cannzoo.export.exporting import three_dimensional
from cannzoo.export.targets import module_of
from cannzoo.folder import ModelLike
from cannzoo.text import percent, table

_CARD_FORMATS = ("card", "calculix-card", "ansys", "ls-dyna", "febio-card")


@dataclass(frozen=True)
class CheckedCard:
    """The `law` that these `formats` write, and how it does in the `run`."""

    formats: list[str]
    law: str
    exact: bool
    run: CardInRun

    @property
    def cells(self) -> list[str]:
        run = self.run
        stable = f"NO, at {percent(max(run.unstable, 0.001))} of the states" if run.unstable else "yes"
        name = f"{self.law} ({', '.join(self.formats)})"
        if self.exact and run.worst < 5e-4:
            return [name, "exact", "exact", stable]
        return [name, percent(run.typical), f"{percent(run.worst)}, at {run.worst_at}", stable]


@dataclass(frozen=True)
class CardCheck:
    """One entry for each different card. There is none for a run at rest, or if no solver has a card."""

    cards: list[CheckedCard]

    def to_list(self) -> list[dict[str, Any]]:
        """Plain JSON."""
        return [
            {"formats": card.formats, "law": card.law, "exact": card.exact, **asdict(card.run)}
            for card in self.cards
        ]

    def __str__(self) -> str:
        if not self.cards:
            return ""
        parts = [
            "If the run used a built-in card, the card's difference from the model comes on top of any band.",
            table(("Card", "Typically", "At worst", "Stable"), [card.cells for card in self.cards]),
        ]
        poor = [card for card in self.cards if card.run.typical > LARGEST_DIFFERENCE or card.run.unstable]
        if poor:
            formats = ", ".join(name for card in poor for name in card.formats)
            parts.append(
                f"At these strains, do not rely on the card of: {formats}.\nIt is unstable, or typically "
                f"over {100 * LARGEST_DIFFERENCE:g} % off. A user material, as from an export with "
                f"{option('to', 'calculix')}, is the model itself."
            )
        return "\n\n".join(parts)


@devices.on_cpu
def check_cards(model: ModelLike, strains: FieldSource | StrainField) -> CardCheck:
    """Compare each solver's card with the model, at a run's `strains`, which `check_strains` takes too.

    The cards are fitted again, and are those that `export` writes, or would with a wider `max_difference`.
    """
    model = three_dimensional(model)
    field = strains if isinstance(strains, StrainField) else load_strain_field(strains)
    U = compared_states(model, field.F)
    if not len(U):
        return CardCheck([])
    found: dict[object, CheckedCard] = {}
    checked = TestedRange.stored(model)
    for name in _CARD_FORMATS:
        target: BuiltInTarget = import_module(module_of(name)).TARGET(model)
        if card := target.nearest_card(checked):
            # Solvers with the same law find the same constants.
            key = card.law, card.memory
            if key not in found:
                law = " with ".join(part.name for part in (card.law, card.memory) if part)
                found[key] = CheckedCard([], law, card.exact, card_in_run(model, card, U))
            found[key].formats.append(name)
    return CardCheck(list(found.values()))
