"""Cards that soften and relax."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.special import erf

from cannzoo import layers
from cannzoo.cards import best_history_card
from cannzoo.cards.forms import Rivlin
from cannzoo.cards.histories import HistorySample
from cannzoo.cards.memory import dissipates
from cannzoo.checks import TestedRange
from cannzoo.data import Curve
from cannzoo.errors import InputError
from cannzoo.export import export
from tests.export.materials import HISTORIES, fitted_to, foam, history, with_history
from tests.histories import law

from .materials import LAWS
from .solver_readers import READERS, abaqus_keywords, ansys_tables, nominal_stress


def pulled(stretch):
    return np.diag([stretch, stretch**-0.5, stretch**-0.5])


def simo(energy, stretch_at, times, terms):
    """The nominal stress in incompressible tension, by integrating the Prony series in time."""
    shares, taus = np.transpose(terms)

    def second_piola(time):
        F = pulled(stretch_at(time))
        return np.diag(nominal_stress(energy, F, 1e-4) / np.diag(F))

    def rates(time, lagging):
        return ((second_piola(time) - lagging.reshape(-1, 3)) / taus[:, None]).ravel()

    lagging = solve_ivp(
        rates, (0, times[-1]), np.zeros(3 * len(taus)), t_eval=times, rtol=1e-4, atol=1e-7
    ).y.T
    forces = []
    for time, lag in zip(times, lagging, strict=True):
        stretches = np.diag(pulled(stretch_at(time)))
        kirchhoff = (second_piola(time) - shares @ lag.reshape(-1, 3)) * stretches**2
        forces.append((kirchhoff[0] - kirchhoff[1]) / stretches[0])
    return np.array(forces)


def history_of(folder):
    expected = pd.read_csv(folder / "expected.csv").set_index("deck").loc["history"]
    assert len(expected) == 60
    return expected


@pytest.mark.parametrize("to", ["card", "ansys"])
def test_softening_around_a_built_in_law_is_exact(to, tmp_path):
    model = with_history(fitted_to(LAWS["yeoh"](), uniaxial=2.5), branches=None)
    result = export(model, to, tmp_path / "out", unit="kPa", poisson=0.5)
    text = (result.folder / "material.inp").read_text()
    r, m, beta = abaqus_keywords(text)["*MULLINS EFFECT"] if to == "card" else ansys_tables(text)["PSE2"][1]
    assert "Difference" not in text

    expected, energy = history_of(result.folder), READERS[to](result.folder)
    W = np.array([energy(pulled(stretch)) for stretch in expected.F11])
    largest = np.maximum.accumulate(W)
    first_loading = [(energy(pulled(s + 1e-6)) - energy(pulled(s - 1e-6))) / 2e-6 for s in expected.F11]
    of_card = (1 - erf((largest - W) / (m + beta * largest)) / r) * first_loading
    of_model = 1000 * model.curve_stress(Curve("h", "uniaxial", expected.F11.to_numpy()))
    np.testing.assert_allclose(of_card, of_model, atol=1e-6 * of_model.max())
    np.testing.assert_allclose(expected.force, of_model, atol=1e-4 * of_model.max())
    assert to == "ansys" or "Stock CalculiX skips" in (result.folder / "README.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("kind", HISTORIES)
def test_the_histories_that_a_card_follows_are_the_model_s_time_steps(kind):
    model = history(kind)
    sample = HistorySample.along(model, TestedRange.stored(model).strains()[1:])
    # The last path, at the middle one of the rates, through its first half cycle.
    rate, steps = len(sample.clock) // 2, sample.clock.shape[1]
    F, followed = sample.states.F[-steps:][:12], sample.stress[rate, -steps:][:12]
    state = None
    for one, dt, found in zip(F, np.diff(sample.clock[rate], prepend=0), followed, strict=False):
        P, _, state = model.update(one, state, dt)
        stress = P @ one.T
        if found.ndim == 1:
            found, stress = np.sort(found), np.linalg.eigvalsh(stress)
        np.testing.assert_allclose(found, stress, atol=1e-9 * np.abs(followed).max())


@pytest.mark.slow
def test_a_foam_softens_as_a_whole(tmp_path):
    model = with_history(foam(), branches=None)
    expected = history_of(export(model, "card", tmp_path / "out").folder)
    np.testing.assert_allclose(
        expected.force, model.curve_stress(Curve("h", "uniaxial", expected.F11.to_numpy())), atol=1e-6
    )


@pytest.mark.slow
@pytest.mark.parametrize("to", ["card", "ansys"])
def test_a_prony_card_follows_its_model(to, tmp_path):
    model = with_history(fitted_to(LAWS["yeoh"](), uniaxial=2), softening=False)
    folder = export(model, to, tmp_path / "out", poisson=0.5).folder
    text = (folder / "material.inp").read_text()
    if to == "card":
        terms = np.reshape(abaqus_keywords(text)["*VISCOELASTIC, TIME=PRONY"], (-1, 3))[:, ::2]
        assert "MODULI=INSTANTANEOUS" in text and (folder / "history.inp").read_text().count("*VISCO\n") == 3
    else:
        terms = np.reshape(ansys_tables(text)["SHEAR"][1], (-1, 2))

    expected = history_of(folder)
    times, stretches = np.append(0, expected.time), np.append(1, expected.F11)
    of_card = simo(READERS[to](folder), lambda time: np.interp(time, times, stretches), times[1:], terms)
    of_model = model.curve_stress(Curve("h", "uniaxial", stretches, time=times))[1:]
    np.testing.assert_allclose(expected.force, of_card, atol=2e-3 * of_card.max())
    worst = float(re.search(r"([\d.]+) % at[\s*!]+worst", text)[1]) / 100
    assert np.linalg.norm(of_card - of_model) / np.linalg.norm(of_model) < worst < 0.15


def test_the_second_invariant_creates_energy_where_it_is_known_to():
    # Ī₂ is convex in C along isochoric directions down to a stretch of 0.62 in compression.
    model = law(layers.MooneyRivlin(), C10=0.0, C01=1.0)
    assert dissipates(model, pulled(0.64)[None]) and not dissipates(model, pulled(0.60)[None])
    assert dissipates(law(layers.NeoHookean(), mu=1.0), np.array([pulled(0.1), pulled(10)]))


@pytest.mark.slow
def test_a_card_that_would_create_energy_is_refused(tmp_path):
    elastic = law(layers.MooneyRivlin(), C10=0.02, C01=0.5)
    model = with_history(fitted_to(elastic, equibiaxial=2.2), softening=False, branches=layers.ScaledBranches)
    checked = TestedRange.stored(model)
    assert not dissipates(elastic, checked.samples())
    assert dissipates(best_history_card(model, checked, [Rivlin()]).model, checked.samples())
    with pytest.raises(InputError, match=r'creates no energy.*to="abaqus"'):
        export(model, "card", tmp_path / "out")


@pytest.mark.parametrize(
    ("to", "reason"),
    [
        ("ls-dyna", "linear in the rate"),
        ("febio-card", "plugin"),
        ("calculix-card", "exits with 0"),
        ("ansys", "combines"),
    ],
)
def test_a_solver_without_the_law_says_why(to, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        export(with_history(LAWS["yeoh"]()), to, tmp_path / "out", density="1100 kg/m^3", allow_unstable=True)
