"""What the targets share that write one of a solver's built-in laws."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cannzoo import devices
from cannzoo.cards import LARGEST_DIFFERENCE, BuiltInCard, best_card, best_history_card
from cannzoo.cards.forms import Form, Holzapfel
from cannzoo.cards.laws import Law
from cannzoo.cards.memory import Memory
from cannzoo.cards.recognition import law_of
from cannzoo.cards.states import MODERATE_STRAIN, Sample
from cannzoo.checks import TestedRange
from cannzoo.checks.physics import check_without_modes
from cannzoo.errors import InputError, option
from cannzoo.export.card_histories import expected_with_memory
from cannzoo.export.compressibility import Accuracy
from cannzoo.export.material import Material
from cannzoo.export.target import Target
from cannzoo.folder import load
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.text import percent

# The header gives both initial moduli if they differ by more than this share.
_NOTABLE_CHANGE = 0.03


class BuiltInTarget(Target):
    """A solver with laws of these `forms`. A model that is none of them gets the nearest, or a refusal.

    Once `substitute` has chosen the card, `memory` is what it remembers, if anything, in the solver's unit.
    """

    forms: Sequence[Form]
    memory: Memory | None = None
    _exact = True

    @abstractmethod
    def alternative(self) -> str:
        """A sentence that names the export which writes a model as it is."""

    def unconfirmed(self, material: Material) -> list[str]:
        """What this card assumes of the solver, and neither its documentation nor a run has confirmed."""
        return []

    def why_not(self, model: Inelastic) -> str:
        """Why a solver that takes some histories does not take this one; "" if it does."""
        return ""

    def nearest_card(self, checked: TestedRange | None) -> BuiltInCard | None:
        """The model as one of this solver's laws, however far off. None if the solver has none for it."""
        model = self.model
        if model.compressible and self.why_no_foam:
            return None
        if not isinstance(model, Inelastic):
            return best_card(model, checked, self.forms)
        return (
            None
            if self.why_no_history or self.why_not(model)
            else best_history_card(model, checked, self.forms)
        )

    def substitute(self, material: Material) -> Material:
        if isinstance(self.model, Inelastic) and (reason := self.why_not(self.model)):
            raise InputError(
                f"There is no card for this material in {self.title}: {reason}. {self.alternative()}"
            )
        card = self.nearest_card(material.checked)
        limit = material.max_difference or LARGEST_DIFFERENCE
        if not card or card.difference > limit:
            raise InputError(self._refusal(material, card, limit))
        self._exact, self.memory = card.exact, card.memory and card.memory.in_unit(material.factor)
        facts = {} if card.exact else _fitted_facts(card, material)
        if self.memory:
            values = ", ".join(f"{name} = {value:.6g}" for name, value in self.memory.parameters.items())
            facts["History"] = f"{self.memory.name}, with {values}"
        return material.standing_in(card.model, facts) if facts else material

    def expected(self, material: Material) -> str:
        if self.memory:
            return expected_with_memory(material, self.law(material), self.memory)
        return super().expected(material)

    def notes(self, material: Material, accuracy: Accuracy | None) -> list[str]:
        notes = []
        if not self._exact:
            notes.append(
                f"This card approximates the model, and expected.csv is the card's. {self.alternative()}"
            )
        if doubts := self.unconfirmed(material):
            notes.append(f"Run the decks before you rely on this card. Not confirmed: {'; '.join(doubts)}.")
        return notes

    @staticmethod
    def law(material: Material) -> Law:
        """The law to write, in the solver's unit."""
        law = law_of(material.elastic)
        assert law, "`substitute` leaves only built-in laws"
        return law.times(material.factor)

    def _refusal(self, material: Material, card: BuiltInCard | None, limit: float) -> str:
        model = material.model
        family = model.card.get("family", type(material.elastic.psi).__name__)
        relaxes = isinstance(model, Inelastic) and model.viscosity is not None
        sound = "is stable and creates no energy" if relaxes else "is stable"
        if card:
            cause = (
                f"The nearest card for {self.title} that {sound} ({card.law.name}) differs from this "
                f"{family} model by {percent(card.difference)} in root mean square, and the limit is "
                f"{100 * limit:g} %."
            )
        elif material.checked:
            cause = f"Of the cards for {self.title} that were fitted to this {family} model, none {sound}."
        else:
            cause = f"There is no card for {family}, and without a checked range none can be fitted."
        # A fit of a built-in law has the model's own branches again, which are no card's.
        refit = "" if relaxes else f" In `fit`, {_refit(material, self.forms, card)}."
        if refit and (rival := _nearer_rival(material, self.forms, card)):
            refit += f" Such a fit is already in {rival}, and follows the tests better than this card."
        wider = ""
        if card and card.difference < 1:
            wider = (
                f" {option('max_difference', math.ceil(100 * card.difference) / 100)} writes the card anyway."
            )
        return f"{cause} In `export`, {self.alternative()}{wider}{refit}"


@devices.on_cpu
def _fitted_facts(card: BuiltInCard, material: Material) -> dict[str, str]:
    over = "cycles through the checked range" if card.memory else "the checked range"
    whose = "the card's instantaneous ones" if card.memory and card.memory.shares else "the card's"
    moderate = ""
    if card.moderate is not None:
        tests = f"tension and shear to a strain of {MODERATE_STRAIN:g}"
        moderate = f". In {tests}, it differs by {percent(card.moderate)}"
    assert material.checked, "a card is fitted over the checked range"
    verdict = check_without_modes(card.model, material.checked).verdict
    poor = "" if card.acceptable else "POOR: "
    return {
        "Card": f"{card.law.name}, fitted to the model. The parameters are {whose}",
        "Difference": f"{poor}the card's stress is within {percent(card.difference)} of the model's in root "
        f"mean square over {over}, and {percent(card.worst)} at worst{moderate}",
        **_worst_facts(card, material),
        "Checks": verdict.replace("The model", "The card"),
    }


def _worst_facts(card: BuiltInCard, material: Material) -> dict[str, str]:
    facts = {"Worst state": f"a cycle to {card.worst_at}" if card.memory else card.worst_at}
    shear = material.factor * card.model.initial_shear_modulus()
    if material.shear > 0 and abs(change := shear / material.shear - 1) > _NOTABLE_CHANGE:
        facts["Small strains"] = (
            f"the card is {percent(abs(change))} too {'stiff' if change > 0 else 'soft'}. Its initial shear "
            f"modulus is {shear:.4g}, and the model's is {material.shear:.4g} {material.unit}"
        )
    return facts


def _refit(material: Material, forms: Sequence[Form], card: BuiltInCard | None) -> str:
    """What another fit can do for a refused card."""
    if material.compressible:
        law = option("model", "hyperfoam")
    elif material.model.symmetry != "isotropic":
        aligned = "" if Holzapfel() in forms else f" with {option('fix', {'kappa': 0})}"
        law = option("model", "holzapfel") + aligned
    elif card:
        # These laws have all been tried. Fitted to the data, they only hide their difference.
        return (
            f"{option('max_stretch')} narrows the range that a card must cover: give the largest stretch "
            "of your part"
        )
    else:
        law = option("among", "cards")
    return f"{law} fits a built-in law to the data"


def _nearer_rival(material: Material, forms: Sequence[Form], card: BuiltInCard | None) -> Path | None:
    """The folder of a runner-up that is one of the `forms`, and follows the tests better than the `card`.

    A model folder holds no data, so the model, which fits them best, stands for them.
    """
    model, checked = material.model, material.checked
    if not (card and checked and material.folder) or isinstance(model, Inelastic):
        return None
    if not (folder := material.folder / "rivals" / "hyperfoam").is_dir():
        return None
    rival = load(folder)
    law = law_of(rival) if isinstance(rival, Hyperelastic) else None
    if not law or not any(form.holds(law) for form in forms):
        return None
    with np.errstate(all="ignore"):
        tests = Sample.along_tests(model, checked)
        of_rival, of_card = (tests.difference(one.stress(tests.states)) for one in (law, card.law))
    return folder if of_rival < of_card else None


def chunks(values: Sequence[float], size: int) -> list[Sequence[float]]:
    """The values in lines of at most `size`."""
    return [values[start : start + size] for start in range(0, len(values), size)]
