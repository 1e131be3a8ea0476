"""What a foam's fit does at small strains, between its points and past them, and what it says of that."""

import numpy as np
import pytest

import cannzoo
from cannzoo.data import Curve, Experiment
from cannzoo.training.foams.misfits import misfit_notes
from cannzoo.training.rows import Rows

PRESSED = np.linspace(1, 0.25, 60)
SMALL = np.array([0.01, 0.025, 0.04, 0.06, 0.08, 0.1, 0.125, 0.15, 0.2])


def cushion(stretch):
    """Young's modulus is 25 kPa, and the cells are closed at a stretch of 0.08."""
    strain = 1 - stretch
    return -(np.tanh(strain / 0.04) * (1 + 0.8 * strain) + 0.4 * (strain / (stretch - 0.08)) ** 2)


def uniaxial(stretch, stress=None, lateral=None):
    name = "pressed" if stretch[-1] < 1 else "pulled"
    return Curve(name, "uniaxial", stretch, stress, lateral_stretch=lateral)


def foam(*curves):
    return Experiment(curves, "kPa", compressible=True)


def noisy(stress):
    return stress * np.random.default_rng(0).normal(1, 0.01, len(stress))


@pytest.fixture(scope="module")
def pressed():
    return cannzoo.fit(foam(uniaxial(PRESSED, noisy(cushion(PRESSED)))), "foam-network")


def test_tension_that_was_not_measured_is_linear(pressed):
    np.testing.assert_allclose(pressed.model.curve_stress(uniaxial(1 + SMALL)), 25 * SMALL, rtol=0.15)
    assert not any("errs by" in note or "Do not rely" in note for note in pressed.notes)


def test_a_soft_start_does_not_set_the_modulus_in_tension():
    settled = 1 - 0.006 * np.logaddexp(0, (0.98 - PRESSED) / 0.006)
    model = cannzoo.fit(foam(uniaxial(PRESSED, cushion(settled))), "foam-network").model
    largest_secant = np.max(cushion(settled)[1:] / (PRESSED[1:] - 1))
    assert model.curve_stress(uniaxial(np.array([1.3]))) == pytest.approx(0.3 * largest_secant, rel=0.2)


def test_the_points_of_a_data_sheet_give_no_steps():
    stretch = np.array([1, 0.9, 0.7, 0.5, 0.3])
    model = cannzoo.fit(foam(uniaxial(stretch, cushion(stretch))), "foam-network").model
    secants = model.curve_stress(uniaxial(1 + SMALL)) / SMALL
    assert secants.max() < 1.15 * secants.min()
    assert (np.diff(model.curve_stress(uniaxial(1 - SMALL)) / -SMALL) < 0).all()


def test_measured_tension_is_followed_from_rest_and_goes_on_narrowing():
    pulled = np.linspace(1, 1.5, 40)
    curves = (
        uniaxial(PRESSED, noisy(cushion(PRESSED)), 1 + 0.015 * np.tanh((1 - PRESSED) / 0.05)),
        uniaxial(pulled, noisy(25 * (pulled - 1)), pulled**-0.3),
    )
    model = cannzoo.fit(foam(*curves), "foam-network").model
    np.testing.assert_allclose(model.curve_stress(uniaxial(1 + SMALL)), 25 * SMALL, rtol=0.08)
    assert (np.diff(model.deformation(uniaxial(np.linspace(1, 2, 30)))[:, 2, 2]) < 0).all()


def test_the_band_allows_for_cells_that_close_just_past_the_data(pressed):
    stretch = np.array([0.2, 0.15, 0.125])
    low, high = pressed.bands(uniaxial(stretch))
    assert ((low < cushion(stretch)) & (cushion(stretch) < high)).all()


def test_a_hyperfoam_does_not_explode_in_tension_that_was_not_measured():
    result = cannzoo.fit(foam(uniaxial(PRESSED, noisy(cushion(PRESSED)))), "hyperfoam")
    stretch = np.array([1.1, 1.3, 1.5])
    linear = 25 * (stretch - 1)
    assert (np.abs(np.log(result.model.curve_stress(uniaxial(stretch)) / linear)) < np.log(5)).all()
    assert result.scores["pressed"].r2 > 0.98
    assert any("exponents were held back" in note for note in result.notes)


@pytest.mark.parametrize("cause", ["exact", "fixed", "pulled"])
def test_a_steep_hyperfoam_is_not_held_back_against_what_is_known(cause):
    stretches = [PRESSED, np.linspace(1, 1.3, 20)] if cause == "pulled" else [PRESSED]
    measure = np.asarray if cause == "exact" else noisy
    data = foam(*(uniaxial(stretch, measure((stretch**20 - 1) / stretch)) for stretch in stretches))
    result = cannzoo.fit(data, "hyperfoam", terms=1, fix={"alpha1": 20} if cause == "fixed" else {})
    assert result.model.parameters() == pytest.approx({"mu1": 10, "alpha1": 20, "nu1": 0}, rel=0.03)


def test_without_a_prior_a_hyperfoam_follows_the_knee_and_says_what_that_costs_in_tension():
    result = cannzoo.fit(foam(uniaxial(PRESSED, noisy(cushion(PRESSED)))), "hyperfoam", prior="none")
    stretch = np.array([0.975, 0.95, 0.9, 0.8, 0.5, 0.25])
    np.testing.assert_allclose(result.model.curve_stress(uniaxial(stretch)), cushion(stretch), rtol=0.2)
    assert any("Do not rely on this model in tension" in note for note in result.notes)


def test_a_range_that_is_missed_is_given_in_numbers():
    stretch = np.linspace(1, 0.5, 21)
    rows = Rows.of(foam(uniaxial(stretch, 100 * (stretch - 1))))
    share = np.where((stretch < 0.91) & (stretch > 0.79), stretch - 0.3, 1.1)
    assert misfit_notes(rows, share * rows.stress) == [
        "The fit of 'pressed' errs by over 15 % from a stretch of 0.8 to 0.9. "
        "At a stretch of 0.8 it gives -10 against the measured -20 kPa."
    ]
    assert not misfit_notes(rows, 1.1 * rows.stress)


def test_a_rubber_is_not_asked_for_its_densification():
    stretch, J = np.linspace(1, 2, 12), np.linspace(1, 0.98, 8)
    data = foam(uniaxial(stretch, stretch - stretch**-2), Curve("die", "volumetric", J, 1500 * (J - 1)))
    result = cannzoo.fit(data, "hyperfoam", terms=1)
    assert "densification" not in " ".join([*result.notes, result.advice]).lower()


@pytest.mark.slow
def test_auto_takes_an_exact_law_and_says_where_it_is_unstable():
    stretch = np.linspace(0.55, 1.7, 40)
    result = cannzoo.fit(foam(uniaxial(stretch, 30 * (stretch**-0.5 - stretch**-3), stretch**-0.25)))
    assert result.model.parameters() == pytest.approx({"mu1": 30, "alpha1": -2, "nu1": 0.25}, rel=1e-3)
    assert result.stable
    assert any("It is unstable in uniaxial below 0.3" in note for note in result.notes)
