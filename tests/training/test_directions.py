"""Strips in several directions, from the fit to the export. The truth is `tests.strips`."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import root

import cannzoo
from cannzoo import Curve, Experiment
from cannzoo.checks import TestedRange, check
from cannzoo.design import prompts
from cannzoo.design.log import Brief, Log, fingerprint
from cannzoo.errors import InputError
from cannzoo.export import export
from cannzoo.layers.parameters import Extent
from cannzoo.mechanics import Loads
from cannzoo.report.traces import unmeasured_panels
from cannzoo.training.directions import what_directions_leave_open
from cannzoo.training.rows import Rows
from cannzoo.training.usual_tests import further_tests
from tests.strips import Tissue

ARTERY = Tissue((49.98, -49.98), mu=7.64, k1=996.6, k2=524.6, kappa=0.226)
STRETCH = np.linspace(1, 1.2, 8)


def cut_at(*angles):
    """Strips whose stresses do not matter, except that each direction is stiffer than the last."""
    curves = [
        Curve(f"cut at {angle}", "uniaxial", STRETCH, (1 + k) * np.sinh(9 * np.log(STRETCH)), angle=angle)
        for k, angle in enumerate(angles)
    ]
    return Experiment(tuple(curves), "kPa")


@pytest.mark.parametrize(
    ("angles", "mirror"),
    [((0, 90), 0), ((178, 91), 0), ((90,), 0), ((30, -60), 30), ((0, 45), None), ((0, 60, 120), None)],
)
def test_only_directions_without_a_mirror_tell_a_fibres_angle(angles, mirror):
    rows = Rows.of(cut_at(*angles))
    assert rows.mirror == mirror
    family = cannzoo.families.family("holzapfel").with_options({"symmetry": "transverse"})
    assert family.fibre_angle(rows) == ("learn" if mirror is None else None)


@pytest.mark.parametrize(
    ("angles", "further"), [((90,), 0), ((0, 90), 45), ((30, 120), 75), ((0, 40), 110), ((0, 45, 90), None)]
)
def test_the_notes_name_the_direction_that_would_tell_more(angles, further):
    notes = what_directions_leave_open(ARTERY.model(), Rows.of(cut_at(*angles)))
    assert notes == [] if further is None else f"A strip at {further}° would" in notes[0]


@pytest.mark.parametrize(
    ("fibre", "advice"),
    [(-15, ["A strip at 140° would tell it."]), (20, ["A strip at 20° would measure it."]), (40, [])],
)
def test_a_fibre_that_the_strips_hardly_stretch_is_doubted(fibre, advice):
    model = cannzoo.families.build("holzapfel", "transverse", fibre_angle="learn")
    model.fibres.theta.assign(np.radians(fibre))
    notes = what_directions_leave_open(model, Rows.of(cut_at(0, 45, 90)))
    assert [note.split(". ")[-1] for note in notes] == advice


@pytest.mark.parametrize(("angles", "offered"), [((0,), 90), ((90,), 0), ((0, 90), 45), ((0, 40, 90), 135)])
def test_a_lab_that_pulls_strips_is_offered_another(angles, offered):
    (loads,) = further_tests(Rows.of(cut_at(*angles)), ARTERY.model()).values()
    assert loads.is_free.all() and loads.angle[0] == offered


@pytest.mark.parametrize("fibre", [-15, 20])
@pytest.mark.parametrize("angles", [(30,), (30, 120), (0, 40), (0, 45, 90)])
def test_the_advice_and_the_notes_name_the_same_strip(angles, fibre):
    model = cannzoo.families.build("holzapfel", "transverse", fibre_angle="learn")
    model.fibres.theta.assign(np.radians(fibre))
    rows = Rows.of(cut_at(*angles))
    (loads,) = further_tests(rows, model).values()
    assert f"A strip at {loads.angle[0]:g}° would" in what_directions_leave_open(model, rows)[0]


def test_each_direction_has_its_own_range_which_a_card_keeps():
    model = ARTERY.model()
    curves = Curve("a", "uniaxial", [1.2], angle=180), Curve("b", "uniaxial", [1.1], angle=-60)
    tested = TestedRange.from_dict(TestedRange.of(model, Experiment(curves, "kPa")).to_dict())
    assert tested.measured == {"uniaxial": (1, 1.2), "uniaxial at 120°": (1, 1.1)}
    cos, sin = np.cos(np.radians(120)), np.sin(np.radians(120))
    axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    assert list(tested.contains([ARTERY.state(end, 120) @ axes for end in (1.05, 1.1, 1.13)])) == [1, 1, 0]
    modes = {mode.name: mode for mode in check(model, tested).modes}
    assert modes["uniaxial at 120°"].stable == (0.5, 2) and modes["uniaxial at 90°"].measured is None


def test_the_range_of_an_isotropic_model_ignores_angles():
    model = cannzoo.families.build("neo-hookean")
    assert TestedRange.of(model, cut_at(30, 90)).to_dict() == TestedRange.of(model, cut_at(0)).to_dict()


@pytest.mark.slow
def test_the_default_bulk_modulus_keeps_an_oblique_strip(tmp_path):
    tissue = replace(ARTERY, fibres=(25.0,))
    model, curve = tissue.model(), tissue.strip(35, [1.2])
    checked = TestedRange.of(model, Experiment((curve,), "kPa"))
    written = export(model, "c", tmp_path / "out", tested_range=checked, self_check=False)
    assert "uniaxial at 35 degrees 1 to 1.2" in " ".join(written.material.header)

    def nominal(x):
        F = np.array([[1.2, x[0], 0], [0, x[1], 0], [0, 0, x[2]]])
        J = np.linalg.det(F)
        kirchhoff = tissue.cauchy(F / np.cbrt(J), 35)
        pressure = written.material.bulk * J * (J - 1) - np.trace(kirchhoff) / 3
        return (kirchhoff + pressure * np.eye(3)) @ np.linalg.inv(F).T

    free = (0, 1, 2), (1, 1, 2)
    found = root(lambda x: nominal(x)[free], tissue.state(1.2, 35)[free], method="lm", tol=1e-14).x
    assert 0.005 < 1 - nominal(found)[0, 0] / curve.stress[0] < 0.01


def test_a_law_of_one_load_mode_belongs_to_its_direction():
    data = cut_at(0, 90)
    laws = cannzoo.fit(data, "sle").model
    across = data.curves[1]
    for curve in across, replace(across, name="new", angle=-90), replace(across, name="cut at 0"):
        np.testing.assert_allclose(laws.curve_stress(curve), across.stress, atol=0.03 * across.stress.max())
    law = laws["cut at 90"]
    assert type(law).from_config(law.get_config()).scope.angle == 90
    assert check(law).consistent
    for model, angle in (laws, 45), (laws, 0), (law, 0):
        with pytest.raises(InputError, match=r"only in the direction that it was fitted to: .*90°"):
            model.curve_stress(replace(across, angle=angle))


def test_a_design_knows_the_angles():
    data = cut_at(0, 90)
    log = Log(data="", brief=Brief(method="gencann", write="spec", symmetry="transverse", max_weights=100))
    assert '"cut at 90": uniaxial at 90 degrees, 8 points' in prompts.prompt(data, Extent(), log, 1)
    assert "degrees," not in prompts.prompt(cut_at(0), Extent(), log, 1)
    assert fingerprint(data) != fingerprint(cut_at(0, 45))


@pytest.mark.slow
def test_strips_along_and_across_give_the_angle_of_two_families():
    data = ARTERY.strips(0, 90, stretch=1.22, points=16)
    result = cannzoo.fit(data, "holzapfel", seed=3)
    truth = {"mu": 7.64, "k1": 996.6, "k2": 524.6, "kappa": 0.226, "theta": 49.98}
    assert result.model.parameters() == pytest.approx(truth, rel=0.01)
    assert "strip cut at 45°" in result.advice
    assert [trace.path.angle for trace in unmeasured_panels(result)[0].traces] == [45]
    unseen = Experiment((ARTERY.strip(30, STRETCH), data.curves[1]), "kPa")
    prediction = cannzoo.predict(result, unseen)
    assert min(prediction.r2.values()) > 0.9999
    assert len(prediction.notes) == 1 and "'cut at 30' lie outside" in prediction.notes[0]


@pytest.mark.slow
def test_oblique_strips_give_the_angle_of_one_family_through_noise():
    data, rng = Tissue((-35.0,)).strips(0, 45, 90, 135), np.random.default_rng(0)
    noisy = data.with_curves(replace(one, stress=one.stress * rng.normal(1, 0.02, 10)) for one in data.curves)
    result = cannzoo.fit(noisy, "holzapfel", symmetry="transverse")
    assert result.model.fibre_angle == pytest.approx(-35, abs=1.5)
    low, high = result.band.edges(Loads.along(data.curves[1]), data.curves[1].stress)
    assert (high - low).max() < 0.2 * data.curves[1].stress.max()


def test_strips_that_look_isotropic_are_told_where_a_fibre_could_hide():
    x = np.linspace(1.1, 2, 8)
    curves = [cannzoo.Curve(f"{at}", "uniaxial", x, x - x**-2, angle=at) for at in (0, 45, 90)]
    result = cannzoo.fit(cannzoo.Experiment(curves, "MPa"))
    assert result.model.symmetry == "isotropic" and "cut a strip at 135°" in " ".join(result.notes)
