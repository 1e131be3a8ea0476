"""The best built-in card for a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cannzoo import devices
from cannzoo.cards.forms import ABAQUS_AND_CALCULIX, CLOSE_ENOUGH, Form
from cannzoo.cards.laws import Law
from cannzoo.cards.memory import Memory, dissipates
from cannzoo.cards.recognition import law_of
from cannzoo.cards.states import Sample
from cannzoo.checks import TestedRange, is_stable
from cannzoo.checks.physics import BEYOND
from cannzoo.checks.stability import margins
from cannzoo.mechanics import strain
from cannzoo.models import Hyperelastic

# A card that differs from its model by more than this is not written, unless the user allows it.
LARGEST_DIFFERENCE = 0.10
# A law must gain this share of the difference for each further constant.
_PRICE_OF_A_CONSTANT = 0.03
# A law that loses its stability soon past the checked range must be this many times nearer to the model.
_PRICE_OF_INSTABILITY = 2.0
# The relative error up to which a formula is its layer.
_SAME_STRESS = 1e-3
# The fit sees about so many of the range's states. The difference is stated over all of them.
_FITTED_STATES = 450
# The weight of a state of a foam's moderate tension and shear, beside one of the checked range.
_MODERATE_WEIGHT = 0.1


@dataclass(frozen=True)
class BuiltInCard:
    """A built-in `law` in the model's unit, and the same as a `model` that can predict and be checked.

    Its stress differs from that of the model that it stands for by the share `difference` in root mean square
    over the checked range, and by `worst` at one state. An `exact` card is that model itself. The card of a
    material with a history has a `memory`, and `worst` is then that of one history. A foam's card differs by
    `moderate` in root mean square over moderate tension and shear, measured or not.
    """

    law: Law
    model: Hyperelastic
    exact: bool
    difference: float = 0.0
    worst: float = 0.0
    # That state, in words.
    worst_at: str = ""
    memory: Memory | None = None
    moderate: float | None = None

    @classmethod
    def fitted(cls, law: Law, unit: str, sample: Sample, memory: Memory | None = None) -> Self:
        """The card of a law that stands for the model of this `sample`."""
        stress = law.stress(sample.states)
        worst, worst_at = sample.worst(sample.errors(stress))
        return cls(law, law.model(unit), False, sample.difference(stress), worst, worst_at, memory)

    @property
    def acceptable(self) -> bool:
        """Whether an export writes it by default."""
        return self.difference <= LARGEST_DIFFERENCE


@devices.on_cpu
def best_card(
    model: Hyperelastic, checked: TestedRange | None, forms: Sequence[Form] = ABAQUS_AND_CALCULIX
) -> BuiltInCard | None:
    """The model itself if it has one of a solver's `forms`, or else the nearest stable law that has.

    The fit is to the model's stress over the `checked` range, and so in all modes, and as much again along
    the measured tests. A foam's is also held to moderate tension and shear. None means that the
    solver has no stable law for this kind of material, or that there is no range to fit over.
    """
    if (own := law_of(model)) and is_exact(model, checked, forms):
        return BuiltInCard(own, model, exact=True)
    if not checked:
        return None
    with np.errstate(all="ignore"):
        whole = Sample.of(model, checked.samples())
        sample = whole.joined(Sample.along_tests(model, checked))
        # A range of compression alone leaves a foam's positive exponents free to grow without bound.
        moderate = Sample.moderate(model) if model.compressible else None
        if moderate:
            sample = sample.joined(moderate.weighted(_MODERATE_WEIGHT))
        if not (law := nearest_stable(model, checked, forms, sample, moderate)):
            return None
        card = BuiltInCard.fitted(law, model.unit, whole)
        return replace(card, moderate=moderate.difference(law.stress(moderate.states))) if moderate else card


def is_exact(model: Hyperelastic, checked: TestedRange | None, forms: Sequence[Form]) -> bool:
    """Whether the model has one of the forms. It caps its exponentials, which must not show in the range."""
    law = law_of(model)
    if not law or not any(form.holds(law) for form in forms):
        return False
    return not checked or _is_uncapped(law, model, checked)


def _is_uncapped(law: Law, model: Hyperelastic, checked: TestedRange) -> bool:
    with np.errstate(all="ignore"):
        sample = Sample.of(model, strain.stretch_tensor(law.reach * checked.strains()))
        return bool(sample.errors(law.stress(sample.states)).max() <= _SAME_STRESS)


def nearest_stable(
    model: Hyperelastic,
    checked: TestedRange,
    forms: Sequence[Form],
    sample: Sample,
    moderate: Sample | None = None,
) -> Law | None:
    """Of the laws that the forms fit to the model's `sample`, the best that is stable over the range.

    It must also be stable at the `moderate` states.
    """
    if not np.isfinite(sample.stress).all():
        return None
    fitted = sample.thinned(_FITTED_STATES)
    laws = dict.fromkeys(law for form in forms for law in form.fits(model, fitted) if any(law.moduli))
    differences = {law: sample.difference(law.stress(sample.states)) for law in laws}

    def cost(law: Law, penalty: float = 1.0) -> tuple[bool, float]:
        priced = max(differences[law], CLOSE_ENOUGH) * (1 + _PRICE_OF_A_CONSTANT) ** len(law.parameters)
        return differences[law] > LARGEST_DIFFERENCE, penalty * priced

    beyond = strain.stretch_tensor(BEYOND * checked.strains()[::4])
    best, least_cost = None, (True, np.inf)
    for law in sorted(laws, key=cost):
        if cost(law) >= least_cost:
            break
        twin = law.model(model.unit)
        if not (is_stable(twin, checked) and _is_uncapped(law, twin, checked)):
            continue
        if moderate and not margins(twin, moderate.states.F).stable.all():
            continue
        if sample.relaxes and not dissipates(twin, checked.samples()):
            continue
        final_cost = cost(law, 1.0 if margins(twin, beyond).stable.all() else _PRICE_OF_INSTABILITY)
        if final_cost < least_cost:
            best, least_cost = law, final_cost
    return best
