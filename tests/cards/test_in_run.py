"""What a card's user is told of its difference: in the header, in a refusal, and after a run."""

import re

import numpy as np
import pytest

from cannzoo import layers
from cannzoo.cards import best_card
from cannzoo.cards.forms import Rivlin
from cannzoo.cards.in_run import card_in_run, compared_states
from cannzoo.checks import TestedRange
from cannzoo.errors import InputError
from cannzoo.export import check_cards, export
from cannzoo.export.targets.card import Card
from tests.checks.materials import stretched
from tests.export.materials import fitted_to, foam
from tests.histories import law, material


def pulled(*stretches):
    return stretched(np.array(stretches), np.array(stretches) ** -0.5)


def locking(stretch):
    """Gent's law, which Abaqus lacks, as if it had been measured in tension to this stretch."""
    return fitted_to(law(layers.Gent(), mu=0.4, Jm=9.0), uniaxial=stretch)


def card_of(model):
    return best_card(model, None)


def test_the_difference_in_a_run_is_that_of_the_two_formulas():
    model, stretches = locking(2), np.array([1, 1.2, 2, 2.5])
    neo_hookean = card_of(law(layers.NeoHookean(), mu=0.4))
    # The volume changes in a run, and only the shape counts.
    run = card_in_run(model, neo_hookean, compared_states(model, 1.01 * pulled(*stretches)))
    shortfall = (stretches**2 + 2 / stretches - 3) / 9
    stress = (stretches**2 - 1 / stretches) / (1 - shortfall)
    assert run.worst == pytest.approx(shortfall[-1], rel=1e-4)
    assert run.typical == pytest.approx(np.linalg.norm(shortfall * stress) / np.linalg.norm(stress), rel=1e-3)
    assert "(2.5, 0.6325, 0.6325)" in run.worst_at and not run.unstable


def test_a_foam_is_compared_at_the_volumes_of_its_run():
    model, heights = foam(), np.array([0.8, 0.5])
    F = np.array([np.diag([height, 1, 1]) for height in heights])
    one_term = card_of(law(layers.Hyperfoam(1), mu1=0.5, alpha1=8.0, nu1=0.1))
    run = card_in_run(model, one_term, compared_states(model, F))
    ours, theirs = (one.stress(F) @ F.mT for one in (one_term.model, model))
    assert run.typical == pytest.approx(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs), rel=1e-3)
    assert "(0.5, 1, 1)" in run.worst_at


def test_one_unstable_state_of_a_large_run_shows():
    model = law(layers.Yeoh(), C10=0.3, C20=-0.02, C30=0.0)
    card = card_of(model)
    U = compared_states(model, pulled(*np.linspace(1, 1.2, 5000), 3))
    assert 0 < card_in_run(model, card, U).unstable < 0.001
    assert not card_in_run(model, card, U[:-1]).unstable


def test_each_solver_s_card_is_judged_and_only_a_poor_one_is_warned_of():
    model = locking(2)
    assert "do not rely" not in str(check_cards(model, pulled(1.2, 1.8)))
    found = check_cards(model, pulled(1.5, 3.2))
    assert [card.formats for card in found.cards if card.exact] == [["ansys", "febio-card"]]
    assert "do not rely on the card of: card, calculix-card, ls-dyna." in str(found)
    assert not str(check_cards(model, np.eye(3)))


@pytest.mark.slow
def test_a_card_with_a_history_is_compared_over_cycles():
    model = fitted_to(material("rubber", "softening"), uniaxial=2)
    cards = check_cards(model, pulled(1.2, 1.6, 1.9)).cards
    assert [name for card in cards for name in card.formats] == ["card", "ansys"]
    assert all("Mullins" in card.law and card.run.typical <= card.run.worst < 0.1 for card in cards)


def test_the_header_names_the_worst_state_and_both_initial_moduli(tmp_path):
    class NeoHookeanOnly(Card):
        forms = (Rivlin(("neo-Hookean",)),)

    model = locking(2.5)
    written = export(model, NeoHookeanOnly, tmp_path / "out", unit="kPa", max_difference=1).material
    header = " ".join(" ".join(written.header).split())
    stretches = re.search(r"Worst state: [a-z ]*\((.*?)\)", header)[1].split(",")
    F = np.diag(np.array(stretches, float))[None]
    ours, theirs = (one.stress(F, "cauchy") for one in (written.model, model))
    worst = best_card(model, TestedRange.stored(model), NeoHookeanOnly.forms).worst
    assert np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) == pytest.approx(worst, rel=0.02)
    assert (
        f"too stiff. Its initial shear modulus is {written.shear:.4g}, and the model's is 400 kPa" in header
    )


def test_a_refused_rubber_is_told_to_narrow_its_range_which_works(tmp_path):
    with pytest.raises(InputError, match=r"`export`, to=.*max_difference=.*`fit`, `max_stretch") as refusal:
        export(locking(3.2), "card", tmp_path / "out", max_difference=0.01)
    assert "among" not in str(refusal.value)
    assert "Small strains" not in str(export(locking(1.5), "card", tmp_path / "out", max_difference=0.01))
