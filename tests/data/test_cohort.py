"""Specimens are brought to the mean of all, whichever tests they had and however far they went."""

from dataclasses import replace

import numpy as np
import pytest

from cannzoo import Curve, Experiment
from cannzoo.data.cohort import Cohort
from cannzoo.data.repeats import repeats
from tests.populations import curve, draw, population, stress


def at_mean(curves):
    cohort = Cohort.of(Experiment(curves, "kPa"))
    return [one.stress / ratio for one, ratio in zip(curves, cohort.ratios, strict=True)]


@pytest.mark.parametrize("seed", range(3))
def test_the_mean_does_not_jump_where_the_stiff_specimens_end(seed):
    specimens = sorted(draw(seed), key=lambda one: -stress(*one)[-1])
    curves = [curve(k, a, b, points=min(12 + 2 * k, 20)) for k, (a, b) in enumerate(specimens)]
    mean = np.mean([stress(a, b) for a, b in specimens], axis=0)
    assert np.mean([one.stress[-1] for one in curves[4:]]) < 0.8 * mean[-1]
    for found in at_mean(curves):
        assert found == pytest.approx(mean[: len(found)], rel=0.03)


@pytest.mark.parametrize("count", [1, 3])
def test_stiff_specimens_do_not_make_the_test_that_only_they_had_look_stiff(count):
    specimens = sorted(draw(0), key=lambda one: -stress(*one)[-1])
    extra = [curve(k, a, b, "equibiaxial") for k, (a, b) in enumerate(specimens[:count])]
    mean = np.mean([stress(a, b, "equibiaxial") for a, b in specimens], axis=0)
    assert at_mean([*population(specimens).curves, *extra])[-1] == pytest.approx(mean, rel=0.04)


def test_strips_at_other_angles_are_other_tests():
    strips = [replace(curve(k, 1 + k, 6), angle=angle) for k, angle in enumerate([0, 90, 180, 90])]
    assert repeats(Experiment(strips, "kPa")) == [[0, 2], [1, 3]]
    assert Cohort.of(Experiment(strips[:2], "kPa")) is None


def test_a_biaxial_curve_that_ends_early_is_still_a_repeat():
    x = np.linspace(1, 1.3, 12)
    whole = Curve("whole", "biaxial", x, x - 1, stretch_2=x**0.5)
    assert repeats(Experiment([whole, replace(whole.select(slice(7)), name="short")], "kPa")) == [[0, 1]]


def test_pieces_of_one_test_that_do_not_overlap_form_no_cohort():
    pieces = [curve(0, 1, 6, points=8), curve(1, 1, 6).select(slice(10, None))]
    assert Cohort.of(Experiment(pieces, "kPa")) is None


def test_a_curve_of_noise_or_of_one_point_leaves_every_level_finite():
    noise = replace(curve("noise", 1, 6), stress=np.random.default_rng(0).normal(0, 0.1, 20))
    point = curve("point", 1, 6).select(slice(5, 6))
    assert all(np.isfinite(one).all() for one in at_mean([*population(draw(0, 3)).curves, noise, point]))


def test_curves_that_go_both_ways_give_their_mean():
    shear = np.linspace(-0.2, 0.2, 21)
    curves = [Curve(str(k), "simple_shear", shear, (1 + k) * shear + 9 * k * shear**3) for k in range(3)]
    for found in at_mean(curves):
        assert found == pytest.approx(curves[1].stress, rel=0.02)
