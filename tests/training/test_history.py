"""The search for a history, on quasi-linear materials whose stresses are worked out here."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import brentq

import cannzoo
from cannzoo.data import Curve, Experiment
from cannzoo.report.history_plots import time_figure
from cannzoo.training.cross_validation import folds
from cannzoo.training.history import findings
from cannzoo.training.history.long_term import longest_settled_hold
from cannzoo.training.history.record import Record, history_rows
from cannzoo.training.history.selection import Selection

SHARES, TIMES = np.array([0.3, 0.15, 0.2]), np.array([0.5, 6.0, 60.0])


def tissue(stretch):
    return 0.2 * (stretch - stretch**-2) * np.exp(6 * (stretch**2 + 2 / stretch - 3))


def foam(stretch):
    return -0.1 * np.tanh((1 - stretch) / 0.05) - 0.1 * (1 - stretch) - (1 - stretch) ** 5


def fading(step):
    """What each term of the Prony series keeps in a step, and what it takes of a steady change."""
    return np.exp(-step / TIMES), -np.expm1(-step / TIMES) * TIMES / step


def relaxed(time, instant):
    stress, terms = [0.0], np.zeros(3)
    for step, change, now in zip(np.diff(time), np.diff(instant), instant[1:], strict=True):
        kept, taken = fading(step)
        terms = kept * terms + taken * change
        stress.append((1 - SHARES.sum()) * now + SHARES @ terms)
    return np.array(stress)


def crept(time, stress):
    instant, terms = [0.0], np.zeros(3)
    for step, now in zip(np.diff(time), stress[1:], strict=True):
        kept, taken = fading(step)
        new = (now - SHARES @ (kept * terms - taken * instant[-1])) / (1 - SHARES.sum() + SHARES @ taken)
        terms = kept * terms + taken * (new - instant[-1])
        instant.append(new)
    return np.array([brentq(lambda x, y: tissue(x) - y, 0.8, 2, args=(one,)) for one in instant])


def ramp_and_hold(seconds):
    return np.r_[np.linspace(0, 2, 30), 2 + np.geomspace(0.05, seconds, 150)]


def noisy(time, stretch, stress, noise=0.003, seed=0, name="test"):
    errors = np.random.default_rng(seed).normal(0, noise * np.abs(stress).max(), len(time))
    return Curve(name, "uniaxial", stretch, stress=stress + errors, time=time)


def relaxation(seconds, noise=0.003, seed=0):
    time = ramp_and_hold(seconds)
    stretch = np.interp(time, [0, 2], [1, 1.25])
    return noisy(time, stretch, relaxed(time, tissue(stretch)), noise, seed)


def creep(seconds, recovery=False):
    time = ramp_and_hold(seconds)
    if recovery:
        time = np.r_[time, time[-1] + time[1:]]
    stress = np.interp(time, [0, 2, seconds + 2, seconds + 4], [0, 0.15, 0.15, 0])
    return noisy(time, crept(time, stress), stress)


def experiment(*curves):
    return Experiment(curves, "MPa", "synthetic")


def selected(*curves, compressible=False):
    data = replace(experiment(*curves), compressible=compressible)
    return Selection.of(Record.of(data, history_rows(data, "absolute")), SimpleNamespace(progress=len))


@pytest.mark.parametrize("test", [relaxation, creep])
def test_a_hold_has_settled_only_long_after_the_slowest_time(test):
    assert longest_settled_hold(test(1000).series[0]) > 500
    assert longest_settled_hold(test(60).series[0]) < 3 * TIMES[-1] / 10


@pytest.mark.parametrize("seed", range(6))
def test_one_amplitude_of_tissue_gets_scaled_branches_whatever_the_noise(seed):
    guess = selected(relaxation(100, 0.01, seed)).guess
    assert guess.branch == "scaled" and not guess.on_floor


def test_creep_gives_its_slowest_time_and_the_long_term_modulus():
    result = cannzoo.fit(experiment(creep(1000)), "ckan")
    series = result.model.prony()
    assert series.times.max() == pytest.approx(TIMES[-1], rel=0.25)
    assert series.long_term == pytest.approx(0.2 * (1 - SHARES.sum()), rel=0.15)
    assert result.model.card["long_term_determined"]
    assert any("one amplitude" in note for note in result.notes)
    assert time_figure(result).axes[1].get_ylabel() == "measured strain"


def test_a_recovery_after_creep_is_not_taken_for_softening():
    selection = selected(creep(200, recovery=True))
    assert not len(selection.guess.softening)
    assert "recovery after creep" in findings.untried(selection.whole.record)[0]


def test_creep_with_recovery_predicts_a_hold():
    result = cannzoo.fit(experiment(creep(300, recovery=True)), "ckan")
    time = ramp_and_hold(200)
    hold = Curve("hold", "uniaxial", np.interp(time, [0, 2], [1, 1.15]), time=time)
    truth = relaxed(time, tissue(hold.amount))
    assert result.model.curve_stress(hold)[30:] == pytest.approx(truth[30:], rel=0.05)
    assert any("recovery were not fitted" in note for note in result.notes)


@pytest.mark.parametrize("glued", [True, False])
def test_one_loop_of_a_viscous_foam_shows_no_softening(glued):
    time = np.linspace(0, 30, 81)
    stretch = np.interp(time, [0, 15, 30], [1, 0.35, 1])
    stress = relaxed(time, foam(stretch))
    selection = selected(noisy(time, stretch, stress if glued else np.minimum(stress, 0)), compressible=True)
    assert selection.guess.branch and not len(selection.guess.softening)


def test_the_band_holds_a_hold_and_a_rate_that_a_short_test_cannot_tell():
    def ramp(seconds, hold):
        time = np.r_[np.linspace(0, seconds, 11), seconds + np.geomspace(hold / 30, hold, 30)]
        stretch = np.interp(time, [0, seconds], [1, 1.25])
        return Curve("ramp", "uniaxial", stretch, time=time), relaxed(time, tissue(stretch))

    # Of the material's three times, this test shows only the middle one well.
    seen, truth = ramp(10, 20)
    result = cannzoo.fit(experiment(noisy(seen.time, seen.amount, truth)), "ckan")
    low, high = result.bands(seen)
    assert np.max(high - low) < 0.15 * truth.max()
    for (curve, truth), row in ((ramp(10, 3000), -1), (ramp(0.01, 1), 10)):
        table = cannzoo.predict(result, experiment(curve)).table
        low, high = (table[f"{edge}_nominal_stress [MPa]"].to_numpy() for edge in ("low", "high"))
        assert low[row] < truth[row] < high[row] and 0.2 < (high - low)[row] / truth[row] < 1.5


@pytest.mark.parametrize(("factors", "effects"), [((0.97, 1.01, 1.03), 0), ((0.8, 1.0, 1.2), 1)])
def test_a_rate_must_matter_more_than_specimens_scatter(factors, effects):
    stretch = np.linspace(1, 1.3, 100)
    curves = [
        noisy((stretch - 1) / rate, stretch, factor * tissue(stretch), name=str(rate))
        for rate, factor in zip((0.01, 0.1, 1), factors, strict=True)
    ]
    assert selected(*curves).chosen.effects == effects


def test_the_tail_of_elastic_cycles_is_the_last_fifth_of_their_strain():
    time = np.linspace(0, 10, 301)
    stretch = np.interp(time, [0, 1, 2, 3, 4, 7, 10], [1, 1.1, 1, 1.1, 1, 1.3, 1])
    rows = history_rows(experiment(noisy(time, stretch, tissue(stretch))), "absolute")
    (fold,) = folds(rows, "tail")
    assert stretch[fold.kept.counted].max() == pytest.approx(1.24, abs=0.015)


def test_a_specimen_that_goes_slack_gets_a_note():
    time = np.linspace(0, 8, 300)
    stretch = np.interp(time, [0, 2, 4, 6, 8], [1, 1.25, 1, 1.25, 1])
    stress = relaxed(time, tissue(stretch))
    for load, notes in ((np.maximum(stress, 0), 1), (stress, 0), (tissue(stretch), 0)):
        data = experiment(noisy(time, stretch, load, 0.001))
        assert len(findings.slack(Record.of(data, history_rows(data, "absolute")))) == notes


def test_slack_rows_do_not_soften_the_small_strains():
    time = np.linspace(0, 12, 450)
    stretch = np.interp(time, range(0, 13, 2), [1, 1.25] * 3 + [1])
    selection = selected(noisy(time, stretch, np.maximum(relaxed(time, tissue(stretch)), 0), 0.001))
    stress = selection.whole.scale * selection.whole.linearised(selection.guess)[0]
    assert stress[5:20] == pytest.approx(relaxed(time, tissue(stretch))[5:20], rel=0.1)
    assert "not fitted" in findings.slack(selection.whole.record)[0]


@pytest.mark.slow
def test_a_history_that_fails_around_the_energy_gives_way_to_the_next():
    time = np.linspace(0, 24, 300)
    stretch = np.interp(time, [0, 12, 24], [1, 0.3, 1])
    loop = noisy(time, stretch, np.minimum(relaxed(time, foam(stretch)), 0))
    result = cannzoo.fit(replace(experiment(loop), compressible=True), history="viscous")
    assert result.scores["test"].r2 > 0.97 and not result.model.card["long_term_determined"]
