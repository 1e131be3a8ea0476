"""The default on materials with fibres, and how it tells them from those without."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import cannzoo
from cannzoo import Curve, Experiment
from cannzoo.checks.stability import margins
from cannzoo.families import build
from cannzoo.layers import FibreKAN
from cannzoo.layers.ckan_fibre_basis import FibreTerms
from cannzoo.mechanics import Loads, differentiable, strain
from cannzoo.models import CANN
from cannzoo.prior import Measurements
from cannzoo.prior.tissue import Frame, fit_tissue
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.symmetry import find_symmetry, symmetry_notes

INPUTS = Path(__file__).parents[1] / "prior" / "inputs"
X = np.linspace(1.02, 1.3, 12)


def biaxial(first, second, fibres, noise=0.0, seed=0):
    """A neo-Hookean sheet with fibres of energy k (I4 − 1)² / 4 along each axis."""
    a, b, rng = X**first, X**second, np.random.default_rng(seed)
    one, two = (
        (own**2 - (a * b) ** -2 + k * own**2 * (own**2 - 1)) * rng.normal(1, noise, len(X))
        for own, k in zip((a, b), fibres, strict=True)
    )
    return Curve(f"{first}:{second}", "biaxial", a, one, "cauchy", b, two)


def sheet(fibres, noise=0.0):
    paths = enumerate([(1, 0.3), (1, 1), (0.3, 1)])
    return Experiment([biaxial(*path, fibres, noise, seed) for seed, path in paths], "kPa")


def strips(law, angles):
    paths = [Curve(f"{angle}°", "uniaxial", X, angle=angle) for angle in angles]
    return Experiment([replace(path, stress=law.curve_stress(path)) for path in paths], "kPa")


def symmetry(data):
    return find_symmetry(Rows.of(data), None, Job())[0]


@pytest.mark.parametrize("kind", ["transverse", "orthotropic"])
def test_every_term_is_stable_far_from_rest(kind):
    model, rng = build("ckan", kind, fibre_angle=20.0), np.random.default_rng(0)
    terms = model.psi.terms.take(rng.permutation(model.psi.terms.size))
    mix = rng.random(terms.mix.shape) * (rng.random(terms.mix.shape) < 0.3) * 10
    model.psi.terms = terms._replace(mix=mix, knots=rng.random(terms.knots.shape), gains=1 + terms.gains)
    F = strain.stretch_tensor(strain.tensors(rng.normal(size=(30, 5)) * rng.uniform(0, 0.5, (30, 1))))
    for term in (-1, -2, -3):
        model.psi.kernel.assign(np.eye(model.psi.kernel.shape[0])[[0, term]].T @ [1e-6, 1])
        assert margins(model, F).stable.all()


@pytest.mark.parametrize(
    ("kind", "angle"), [("transverse", "learn"), ("orthotropic", None), ("orthotropic", 20.0)]
)
def test_the_chain_rule_gives_what_a_tape_gives(kind, angle):
    model, rng = CANN(psi=FibreKAN(kind, size=12, fibre_angle=angle)), np.random.default_rng(0)
    model.psi.terms = FibreTerms(rng.random((2, 10, 12)) * 3, rng.random((2, 12)), rng.random((2, 12)))
    model.scale.assign(7.0)
    F = strain.stretch_tensor(strain.tensors(rng.normal(size=(8, 5)) * np.linspace(0, 0.5, 8)[:, None]))
    taped = (differentiable.energy, differentiable.stress, differentiable.tangent)
    for found, by_tape in zip(
        (model.response(tf.constant(F), ("energy", "P", "A")).values()), taped, strict=True
    ):
        expected = by_tape(model.feature_energy, model.feature_set, tf.constant(F))
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-10)


def test_the_default_follows_a_sheet_and_its_folder_keeps_the_band():
    result = cannzoo.fit(sheet((1, 4)), "ckan", symmetry="orthotropic")
    assert min(score.r2 for score in result.scores.values()) > 0.999
    unseen = biaxial(1, 0.65, (1, 4))
    low, high = result.bands(unseen)
    np.testing.assert_allclose(result.model.curve_stress(unseen)[3:], unseen.stress[3:], rtol=0.06)
    assert ((low < unseen.stress) & (unseen.stress < high)).all()
    stored = type(result.band).model_validate_json(result.band.model_dump_json())
    assert stored == result.band
    assert "never stretched along axis 3" in " ".join(result.notes)
    for turn in strain.rotations(np.random.default_rng(0), 2):
        pulled = result.model.predict_stress(
            Loads.along(Curve("", "uniaxial", [1.05, 1.3, 1.8])).turned(turn)
        )
        assert (np.diff(pulled, prepend=0) > 0).all() and pulled[-1] < 100


def test_the_unit_does_not_change_the_fit():
    data, unseen = sheet((1, 4)), Loads.along(Curve("", "uniaxial", X, angle=30)).packed()
    fits = (fit_tissue(Measurements.of(one), Frame("orthotropic")) for one in (data, data.to("Pa")))
    in_kilopascals, in_pascals = (fit.material.stress(unseen) for fit in fits)
    np.testing.assert_allclose(in_pascals, 1000 * in_kilopascals, rtol=1e-6)


@pytest.mark.slow
def test_strips_at_any_angle_are_followed_and_give_the_fibre():
    values = {"mu": 1, "k1": 5, "k2": 2, "kappa": 0.1}
    law = cannzoo.define("holzapfel", values, stress_unit="kPa", symmetry="transverse", fibre_angle=30).model
    result = cannzoo.fit(strips(law, (0, 45, 90, 135)), "ckan", symmetry="transverse")
    assert min(score.r2 for score in result.scores.values()) > 0.995
    assert result.model.fibre_angle == pytest.approx(30, abs=4)


@pytest.mark.slow
def test_a_classical_law_is_returned_where_it_explains_the_strips_as_well():
    values = {"mu": 7, "k1": 100, "k2": 20, "kappa": 0.2, "theta": 35}
    result = cannzoo.fit(strips(cannzoo.define("holzapfel", values, stress_unit="kPa").model, (0, 90)))
    assert result.family == "holzapfel"
    assert result.model.parameters() == pytest.approx(values, rel=0.01)


@pytest.mark.parametrize(("fibres", "expected"), [((0, 0), "isotropic"), ((0, 2), "orthotropic")])
def test_a_difference_between_directions_shows_a_fibre_however_the_curves_are_thinned(fibres, expected):
    data = sheet(fibres, noise=0.03)
    assert symmetry(data) == expected
    assert symmetry(data.with_curves(curve.select(slice(1, None, 2)) for curve in data.curves)) == expected


def test_strips_that_differ_as_specimens_do_show_no_fibre():
    def pair(factor):
        along = Curve("along", "uniaxial", X, X - X**-2)
        return Experiment([along, replace(along.scaled(factor), name="across", angle=90)], "kPa")

    assert (symmetry(pair(1.2)), symmetry(pair(2))) == ("isotropic", "orthotropic")


def test_a_curve_that_disagrees_is_named_and_is_no_fibre():
    data = cannzoo.load_data(INPUTS / "rubber-called-fibrous.csv")
    assert symmetry(data) == "isotropic"
    (note,) = symmetry_notes(Rows.of(data), "isotropic", Job())
    assert "'compression' disagrees with the others: it is 15 % stiffer" in note
    assert not symmetry_notes(Rows.of(cannzoo.load_data("treloar")), "isotropic", Job())


@pytest.mark.parametrize("name", ["james", "katashima", "brain-cortex"])
def test_measured_isotropic_materials_show_no_fibre(dataset, name):
    assert symmetry(dataset(name)) == "isotropic"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("skin", 0.98), ("heart", 0.975), ("adventitia", 0.98)])
def test_the_default_is_close_and_stable_on_measured_tissue(dataset, name, least):
    result = cannzoo.fit(dataset(name))
    assert result.model.symmetry != "isotropic" and result.checks.passed
    assert np.mean([score.r2 for score in result.scores.values()]) >= least
