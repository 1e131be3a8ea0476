"""Foams without a plateau are asked about, and the solids that resemble them are not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cannzoo import InputError, load_data
from cannzoo.data import Curve, Experiment, datasets
from cannzoo.data.keywords import read
from cannzoo.data.plateau import find_plateau, may_be_a_foam

pytestmark = pytest.mark.filterwarnings("error")
FILLED = {
    "Yeoh": lambda I: 1 - 0.3 * I + 0.1 * I**2,
    "Yeoh and Fleming": lambda I: 1 + 0.6 * np.exp(-10 * I) + 0.03 * I,
    "power law": lambda I: (I + 1e-4) ** -0.15,
}


def solid(modulus, end, rows=60):
    """A uniaxial curve with this secant shear modulus, a function of I₁ − 3."""
    stretch = np.linspace(1, end, rows)
    stress = (stretch - stretch**-2) * modulus(stretch**2 + 2 / stretch - 3)
    return Curve(f"to {end}", "uniaxial", stretch, stress)


def sponge(end=0.45):
    stretch = np.linspace(1, end, 60)
    return Curve("sponge", "uniaxial", stretch, -np.tanh((1 - stretch) / 0.1) - 5 * (1 - stretch) / stretch)


def test_a_sponge_is_asked_about():
    data = Experiment((sponge(),), "kPa")
    with pytest.raises(InputError, match=r"stiffens far less.*compressible=True.*compressible=False"):
        read(data, {})
    assert read(data, {"compressible": True}).compressible
    assert not read(data, {"compressible": False}).compressible


def test_a_shoe_foam_s_compression_alone_is_asked_about(dataset):
    for name in (entry.name for entry in datasets() if "foam" in entry.name):
        assert find_plateau([replace(dataset(name).curves[1], lateral_stretch=None)], False), name


@pytest.mark.parametrize("end", [0.7, 0.6, 0.5, 0.3])
@pytest.mark.parametrize("law", FILLED)
def test_a_filled_rubber_is_not(law, end):
    for rows in (10, 200):
        assert not find_plateau([solid(FILLED[law], end, rows), solid(FILLED[law], 1.6)], False)


def test_tension_that_stiffens_rules_out_fillers():
    squeezed = solid(FILLED["Yeoh"], 0.5)
    assert not find_plateau([squeezed], False)
    assert find_plateau([squeezed, solid(lambda I: 1 + I, 1.6)], False)


def test_what_stays_in_doubt():
    assert "stiffens less" in may_be_a_foam([sponge(end=0.7)], poorly_fitted=False)
    assert "so short" in may_be_a_foam([solid(np.ones_like, 0.8)], poorly_fitted=False)
    assert "poor fit" in may_be_a_foam([solid(np.exp, 0.5)], poorly_fitted=True)
    assert not may_be_a_foam([solid(np.exp, 0.5)], poorly_fitted=False)
    assert not may_be_a_foam([solid(np.exp, 2)], poorly_fitted=True)


def test_a_barrelled_rubber_is_no_foam():
    curve = solid(np.ones_like, 0.6)
    waist = 20 * (1 + 1.3 * (curve.amount**-0.5 - 1))
    table = pd.DataFrame({"Stretch": curve.amount, "Eng. stress (MPa)": curve.stress, "Diameter (mm)": waist})
    data = load_data(table, mode="uniaxial")
    assert not data.compressible and "barrels" in data.notes[-1]


def test_a_short_soft_volumetric_test_may_have_the_wrong_unit():
    J = np.linspace(1, 0.97, 10)
    curves = solid(np.ones_like, 2), Curve("pressed", "volumetric", J, 2 * (J - 1))
    assert "check the unit" in load_data(Experiment(curves, "MPa").table()).notes[-1]
