"""The card of a foam that was only pressed."""

from dataclasses import replace

import numpy as np
import pytest

import cannzoo
from cannzoo.cards import best_card
from cannzoo.cards.recognition import law_of
from cannzoo.data import Curve, Experiment
from cannzoo.export import export
from cannzoo.folder import Card
from cannzoo.result import Rival


@pytest.fixture(scope="module")
def result():
    strain = np.linspace(0, 0.7, 30)
    curve = Curve(
        "pressed", "uniaxial", 1 - strain, -90 * np.tanh(strain / 0.04) - 70 * strain / (0.9 - strain)
    )
    return cannzoo.fit(Experiment((curve,), "kPa", compressible=True))


def test_the_card_stays_near_the_model_in_tension_and_shear(result):
    card = best_card(result.model, result.tested_range)
    for curve in (Curve("pulled", "uniaxial", [1.1, 1.3]), Curve("sheared", "simple_shear", [0.1, 0.3])):
        ratio = card.model.curve_stress(curve) / result.model.curve_stress(curve)
        assert ratio.min() > 0.2 and ratio.max() < 6


@pytest.mark.slow
def test_the_export_states_that_difference_and_names_only_a_nearer_rival(result, tmp_path):
    # The hyperfoam that follows this knee is far too stiff in tension, so the fit did not keep it.
    assert not result.rivals
    near = cannzoo.fit(result.data, model="hyperfoam", prior="none").model
    for name, model in (("near", near), ("far", law_of(near).times(2).model(near.unit))):
        rival = Rival(model, Card(family="hyperfoam"))
        replace(result, rivals={"hyperfoam": rival}).save(tmp_path / name, report=False)
        with pytest.raises(cannzoo.InputError, match="differs from this") as refusal:
            export(tmp_path / name, "card", tmp_path / "refused")
        assert ("rivals" in str(refusal.value)) == (name == "near")
    written = export(result, "card", tmp_path / "card", max_difference=0.5)
    assert "In tension and shear to a strain of 0.3" in written.material.facts["Difference"]
