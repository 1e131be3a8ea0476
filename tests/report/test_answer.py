import re
from dataclasses import replace

import numpy as np
import pytest

import cannzoo
from cannzoo.data import Curve
from cannzoo.folder import Candidate
from cannzoo.folder.band import ResidualBand
from cannzoo.report.answer import Answer
from cannzoo.report.overview import overview_figure, zoom_limit
from cannzoo.report.similar import similar_entries
from tests.report.test_layouts import PULL, STRETCH, mooney_rivlin, page_of, result_of, words


@pytest.fixture(scope="module")
def treloar():
    return cannzoo.fit("treloar")


def test_the_terminal_answers_first_and_leaves_the_ranking_to_the_page(treloar):
    lines = treloar.summary().splitlines()
    assert len(lines) <= 15
    assert "Initial shear modulus" in lines[0]
    assert lines[1] == "You can trust this model in its checked range."
    labels = ["Error", "Measured", "Not measured", "Checks", "In the zoo", "Next"]
    assert [line[:14].strip() for line in lines[3:] if line[:14].strip()][:6] == labels
    assert "treloar (vulcanised natural rubber, 1.00 times as stiff as this), " in treloar.summary()
    assert "mooney-rivlin" not in treloar.summary()
    page = page_of(treloar)
    assert "mooney-rivlin" in page
    assert 'class="verdict trusted"' in page
    assert "The nearest law that Abaqus and CalculiX have built in" in words(page)


def test_a_runner_up_is_exported_from_the_folder_as_it_was_fitted(treloar, tmp_path):
    folder = treloar.save(tmp_path / "model", report=False)
    assert {path.name for path in (folder / "rivals").iterdir()} == set(treloar.rivals)
    name, rival = next(iter(treloar.rivals.items()))
    assert cannzoo.load(folder / "rivals" / name).parameters() == rival.model.parameters()
    written = cannzoo.export.export(folder / "rivals" / name, "c", tmp_path / "c", self_check=False)
    assert name in written.material.header[0] + written.material.header[1]
    header = " ".join(" ".join(written.material.header).split())
    assert "mean R^2" in header and f"Runner-up: {name}" in header and "and the winner by" in header
    for series in treloar.data.series:
        error = rival.model.curve_stress(series.curve) - series.stress
        assert rival.card.scores[series.name].r2 == pytest.approx(1 - (error**2).mean() / series.stress.var())


def test_a_runner_up_keeps_the_measured_bulk_modulus(tmp_path):
    J = np.linspace(0.995, 0.96, 8)
    data = cannzoo.load_data("treloar")
    result = cannzoo.fit(data.with_curves([*data.curves, Curve("pressed", "volumetric", J, 2000 * (J - 1))]))
    rival = next((result.save(tmp_path / "model", report=False) / "rivals").iterdir())
    assert cannzoo.export.default_bulk_modulus(rival) == pytest.approx(2000, rel=0.02)


NARROW = ResidualBand(scatter=0.01, floor=0.0, strains=[(1, 0, 0, 0, 0)])
LEFT_OUT = Candidate("gent", "isotropic", 2, 0.01, 0.3, True, "chosen")


@pytest.mark.parametrize(
    ("factor", "fields", "trust", "doubt"),
    [
        (1.0, {"band": NARROW}, "limited", "The data leave uniaxial compression, equibiaxial"),
        (1.0, {"ranking": [LEFT_OUT]}, "limited", "errs by 30.0 % on the left-out end of its curve"),
        (1.2, {}, "limited", "pull has an R² of 0.8"),
        (2.0, {}, "distrusted", "does not follow all the data"),
    ],
)
def test_a_stable_model_is_not_green_for_that_alone(factor, fields, trust, doubt):
    result = result_of(replace(PULL, stress=factor * PULL.stress), **fields)
    answer = Answer.of(result)
    assert result.checks.passed
    assert answer.trust == trust
    assert doubt in " ".join(answer.doubts)


def test_an_unstable_model_is_distrusted_however_well_it_fits():
    model = mooney_rivlin(0.9, -0.3)
    answer = Answer.of(result_of(replace(PULL, stress=model.curve_stress(PULL)), model=model))
    assert (answer.trust, answer.facts["Error"]) == ("distrusted", "R² 1.0000")


def test_the_nearest_entry_is_found_in_any_unit():
    stretch = np.linspace(1, 2, 12)
    stress = 1100 * cannzoo.load("meunier").curve_stress(Curve("pull", "uniaxial", stretch))
    result = cannzoo.fit(cannzoo.Experiment((Curve("pull", "uniaxial", stretch, stress),), "kPa"), "ckan")
    assert {one.name: one.factor for one in similar_entries(result)}["meunier"] == pytest.approx(
        1 / 1.1, rel=0.05
    )
    assert not similar_entries(result_of(PULL, model=mooney_rivlin(500, 0)))


def test_an_entry_that_is_alike_only_near_rest_is_not_named():
    stretch = np.linspace(1, 3, 12)
    model = mooney_rivlin(0.55, 0)
    assert model.initial_shear_modulus() == pytest.approx(cannzoo.load("dermis").initial_shear_modulus(), 0.1)
    pull = Curve("pull", "uniaxial", stretch, 1.1 * (stretch - stretch**-2))
    assert "dermis" not in [one.name for one in similar_entries(result_of(pull, model=model))]


def test_one_curve_or_a_curve_that_disagrees_is_never_green():
    stretch = np.linspace(1, 3, 21)[1:]
    noise = np.random.default_rng(0).normal(1, 0.005, (3, 20))
    paths = [Curve(mode, mode, stretch) for mode in ("uniaxial", "equibiaxial", "planar")]
    truth = cannzoo.load("treloar")
    pull, both, planar = (
        replace(path, stress=truth.curve_stress(path) * own) for path, own in zip(paths, noise, strict=True)
    )

    def answer(*curves):
        return Answer.of(cannzoo.fit(cannzoo.Experiment(curves, "MPa"), "ckan"))

    assert answer(pull, both, planar).trust == "trusted"
    alone, at_odds = answer(pull), answer(pull, both, planar.scaled(0.8))
    assert (alone.trust, at_odds.trust) == ("limited", "limited")
    assert re.search(r"equibiaxial \(±\d+ % to 1.32\)", alone.facts["Not measured"])
    assert "'planar' disagrees with the others" in " ".join(at_odds.doubts)
    assert at_odds.facts["Next"] == "Repeat the test that is in doubt."
    assert "may instead lie with 'uniaxial'" in " ".join(answer(pull, planar.scaled(0.75)).doubts)


def test_the_zoom_shows_the_small_strains_alone():
    stretch = np.linspace(1, 5, 81)
    result = result_of(Curve("pull", "uniaxial", stretch, stretch - stretch**-2))
    line, points = overview_figure(result, zoom_limit(result)).axes[0].lines
    assert points.get_xdata() == pytest.approx([0, 5, 10, 15, 20, 25])
    x, y = (part[np.isfinite(line.get_ydata())] for part in line.get_data())
    assert len(x) > 10
    assert y == pytest.approx(1 + x / 100 - (1 + x / 100) ** -2)
    assert zoom_limit(result_of(Curve("few", "uniaxial", STRETCH[::4], STRETCH[::4] - 1))) is None
