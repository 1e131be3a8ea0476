"""Lateral stretch, tests that impose the volume, and what makes a material compressible."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from cannzoo import Curve, Experiment, InputError, load_data
from cannzoo.data import datasets
from cannzoo.data.keywords import read
from cannzoo.data.states import load_states

pytestmark = pytest.mark.filterwarnings("error")
STRETCH = np.linspace(1, 1.8, 40)
J = np.linspace(1, 0.96, 12)
PRESSURE = 2000 * (1 - J)
PISTON = {"area": "30 mm^2", "length": "10 mm"}


def pulled(columns):
    return pd.DataFrame(
        {"Strain (%)": 100 * (STRETCH - 1), "Eng. stress (MPa)": STRETCH - STRETCH**-2} | columns
    )


LATERAL = {
    "stretch": lambda side: {"Lateral stretch": side},
    "strain": lambda side: {"Transverse strain (%)": 100 * (side - 1)},
    "log strain": lambda side: {"True lateral strain (mm/mm)": np.log(side)},
    "contraction": lambda side: {"Lateral contraction (%)": 100 * (1 - side)},
    "width": lambda side: {"Width (mm)": 6 * side},
    "both sides": lambda side: {"Width (mm)": 6 * side**1.4, "Thickness (mm)": 2 * side**0.6},
    "volume": lambda side: {"Volume ratio": STRETCH * side**2},
    "a few readings": lambda side: {"Lateral stretch": np.where(np.arange(40) % 10 == 9, side, np.nan)},
}


@pytest.mark.parametrize(("poisson", "compressible"), [(0.1, True), (0.44, True), (0.495, False)])
@pytest.mark.parametrize("form", LATERAL)
def test_a_lateral_stretch_tells_a_foam_from_a_rubber(form, poisson, compressible):
    data = load_data(pulled(LATERAL[form](STRETCH**-poisson)), mode="uniaxial")
    assert data.curves[0].lateral_stretch == approx(STRETCH**-poisson, rel=1e-4)
    assert data.compressible is compressible


def test_a_rubber_s_noisy_lateral_stretch_shows_no_change_of_volume():
    for seed in range(20):
        side = STRETCH**-0.5 + np.random.default_rng(seed).normal(0, 0.03, 40)
        assert not load_data(pulled({"Lateral stretch": side}), mode="uniaxial").compressible


@pytest.mark.parametrize(("mode", "power"), [("planar", 1), ("equibiaxial", 2)])
def test_a_sheet_s_free_side_is_its_thickness(mode, power):
    for share, compressible in ((1, False), (0.3, True)):
        table = pulled({"Thickness (mm)": 2 * STRETCH ** -(share * power)})
        assert load_data(table, mode=mode).compressible is compressible


def test_the_size_at_rest_is_no_measurement():
    data = load_data(pulled({"Width (mm)": 6, "Thickness (mm)": 2}), mode="uniaxial")
    assert (data.curves[0].lateral_stretch, data.compressible) == (None, False)


def test_a_lateral_strain_in_doubt(refusal):
    rubber, foam = (pulled({"Lateral strain (%)": 100 * (1 - STRETCH**-nu)}) for nu in (0.5, 0.2))
    assert load_data(rubber, mode="uniaxial").curves[0].lateral_stretch == approx(STRETCH**-0.5)
    assert "--column lateral_contraction=3" in refusal(foam, mode="uniaxial")
    assert load_data(foam, mode="uniaxial", columns={"lateral_strain": 3}).curves[0].lateral_stretch[-1] > 1
    assert "never changes" in refusal(pulled({"Lateral strain (%)": 0.0}), mode="uniaxial")


def test_the_user_overrules_the_lateral_stretch():
    table = pulled({"Lateral stretch": STRETCH**-0.2})
    assert not load_data(table, mode="uniaxial", compressible=False).compressible
    assert load_data(pulled({}), mode="uniaxial", compressible=True).compressible


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Volume ratio": J, "Pressure (MPa)": PRESSURE}, {}),
        ({"V/V0": J, "p [MPa]": PRESSURE}, {"mode": "volumetric"}),
        ({"J": J, "Stress [MPa]": -PRESSURE}, {"mode": "volumetric"}),
        ({"Volumetric strain (%)": 100 * (1 - J), "Pressure (MPa)": PRESSURE + 3}, {"mode": "hydrostatic"}),
        ({"volume_ratio": J, "nominal_stress [MPa]": -PRESSURE * J ** (2 / 3)}, {"mode": "volumetric"}),
        (
            {"Travel (mm)": 10 * (1 - J), "Force (N)": 30 * PRESSURE},
            {"mode": "confined compression"} | PISTON,
        ),
        ({"Gap (mm)": 10 * J, "Force (N)": 30 * PRESSURE}, {"mode": "confined"} | PISTON),
    ],
)
def test_pressure_is_a_negative_stress(columns, options):
    data = load_data(pd.DataFrame(columns), **options)
    assert data.curves[0].amount == approx(J)
    assert data.curves[0].stress == approx(-PRESSURE)
    assert not data.compressible


def test_a_volumetric_test_in_doubt(refusal):
    piston = pd.DataFrame({"Travel (mm)": 10 * (1 - J), "Force (N)": 30 * PRESSURE})
    assert "--compression" in refusal(piston, mode="confined", **PISTON)
    assert "--column volume_ratio=1" in refusal(
        pd.DataFrame({"stretch": J, "p [MPa]": PRESSURE}), mode="volumetric"
    )


def test_a_volumetric_test_beside_another(save):
    text = "Uniaxial,,Volumetric,\nStrain (%),Eng. stress (MPa),Volume ratio,Pressure (MPa)\n"
    data = load_data(save(f"{text}0,0,1,0\n10,1,0.99,20\n20,2,0.98,40\n30,3,,\n"))
    assert [list(curve.stress) for curve in data.curves] == [[0, 1, 2, 3], [0, -20, -40]]
    assert not data.compressible
    assert load_data(data.table()).table().equals(data.table())
    soft = load_data(save(f"{text}0,0,1,0\n10,1,0.95,0.6\n20,2,0.9,1.2\n", "foam.csv"))
    assert soft.compressible


def test_a_rheometer_s_confined_cycles(raw_file):
    options = {"mode": "confined", "area": "45.9 mm^2", "length": "8899.97 um"}
    data = load_data(raw_file("racing-foam/leap-confcomp-1.txt"), **options).to("kPa")
    assert (data.curves[0].amount.min(), data.curves[0].stress.min()) == approx((0.39, -210.6), rel=0.01)
    assert (data.compressible, data.has_history) == (True, True)


def test_shear_under_pre_compression(save, refusal):
    shear = pd.DataFrame({"Shear": [0, 0.1, 0.2], "Shear stress [kPa]": [0, 1, 2]})
    several = pd.concat(shear.assign(**{"Pre-compression (%)": percent}) for percent in (0, 20))
    assert [curve.pre_stretch for curve in load_data(several, mode="simple_shear").curves] == [1, 0.8]
    save(shear.to_csv(index=False), "a.csv")
    manifest = save('[[file]]\npath = "a.csv"\nmode = "simple_shear"\npre_stretch = 0.8\n', "a.toml")
    assert load_data(manifest).curves[0].pre_stretch == 0.8
    assert "--pre-stretch is for simple shear" in refusal(pulled({}), mode="uniaxial", pre_stretch=0.8)


def squeezed(strain, stress):
    return pd.DataFrame({"Strain (%)": -100 * strain, "Eng. stress (kPa)": -stress})


def dense(x):
    return 8 * np.maximum(x - 0.55, 0) ** 2 / (1 - x)


FOAMS = {
    "flat": lambda x: np.minimum(x / 0.05, 1),
    "smooth": lambda x: np.tanh(x / 0.04) + 0.3 * x + dense(x),
    "with a peak": lambda x: np.minimum(x / 0.05, 1) * np.where(x > 0.06, 0.78, 1) + dense(x),
}


@pytest.mark.parametrize("rows", [8, 15, 400])
@pytest.mark.parametrize("first", [0, 1], ids=["from rest", "from the next row"])
@pytest.mark.parametrize("foam", FOAMS)
def test_a_plateau_is_not_cleaned_and_leads_to_the_option(foam, first, rows):
    strain = np.linspace(0, 0.8, rows)[first:]
    table = squeezed(strain, FOAMS[foam](strain))
    with pytest.raises(InputError, match=r"levels off.*compressible=True"):
        read(table, {"mode": "uniaxial"})
    for compressible in (None, True):
        data = load_data(table, mode="uniaxial", compressible=compressible)
        assert data.curves[0].stress == approx(-FOAMS[foam](strain))
    assert "levels off" in load_data(table, mode="uniaxial").summary()
    assert not read(table, {"mode": "uniaxial", "compressible": False}).compressible


@pytest.mark.parametrize("rows", [8, 40, 400])
def test_no_plateau_in_rubbers_gels_and_tissues(rows):
    strain = np.linspace(0, 0.6, rows)
    stretch, rng = 1 - strain, np.random.default_rng(0)
    neo_hookean, I1 = stretch**-2 - stretch, stretch**2 + 2 / stretch - 3
    laws = [
        (stretch ** (-alpha / 2) - stretch**alpha) / stretch / alpha for alpha in (-20, -2, 0.5, 2, 6, 20)
    ]
    filled, cracked = neo_hookean * (I1 + 1e-4) ** -0.15, neo_hookean * np.where(strain > 0.3, 0.6, 1)
    for stress in (*laws, filled, cracked, neo_hookean * np.exp(3 * I1)):
        noisy = stress / stress.max() * (1 + 0.02 * rng.normal(size=rows))
        assert load_data(squeezed(strain, noisy), mode="uniaxial", start="toe").plateau is None


def test_the_foams_show_what_they_are_and_no_other_dataset_does(dataset):
    for entry in datasets():
        table = dataset(entry.name).table().drop(columns="compressible", errors="ignore")
        if len(table) < 500:
            data = load_data(table, keep="offset")
            assert (data.compressible or data.plateau is not None) is ("foam" in entry.name), entry.name


def test_published_foams(dataset):
    tension, compression, shear = dataset("foam-new-toe").curves
    assert (tension.stress[-1], compression.stress[-1]) == approx((257.69, -201.08), abs=0.01)
    assert (compression.lateral_stretch[-1], shear.pre_stretch) == approx((1.05, 0.8), abs=1e-3)
    turbo = dataset("racing-foam-turbo")
    assert [curve.stress[-1] for curve in turbo.curves] == approx([469.95, -305.43, 35.41], abs=0.01)


def test_pairs_change_their_volume_only_if_called_compressible():
    F = np.tile(np.diag([0.3, 1, 1]), (4, 1, 1))
    with pytest.raises(InputError, match="compressible=True"):
        list(load_states((F, F), "kPa").batches())
    assert len(next(load_states((F, F), "kPa", compressible=True).batches())[0]) == 4
    with pytest.raises(InputError, match="det F > 0"):
        list(load_states((-F, F), "kPa", compressible=True).batches())


def test_curves_made_in_python_are_judged_as_a_table_s_are():
    for poisson, compressible in ((0.1, True), (0.5, False)):
        curve = Curve("pull", "uniaxial", STRETCH, STRETCH - 1, lateral_stretch=STRETCH**-poisson)
        assert read(Experiment((curve,), "kPa"), {}).compressible is compressible
