"""Repeats of one test give their mean."""

import numpy as np
import pytest

import cannzoo
from cannzoo import Curve, Experiment
from cannzoo.data.cohort import ratios_to_mean
from cannzoo.data.repeats import repeats


def pull(name, factor, end=3.0, measure="nominal"):
    """Yeoh's law with a shear modulus of 0.4, times a factor."""
    stretch = np.linspace(1, end, 12)
    x = stretch**2 + 2 / stretch - 3
    stress = 2 * factor * (0.2 - 0.004 * x + 0.0012 * x**2) * (stretch - stretch**-2)
    return Curve(name, "uniaxial", stretch, stress * stretch if measure == "cauchy" else stress, measure)


@pytest.mark.parametrize("error", ["absolute", "relative"])
def test_three_repeats_give_their_mean_and_their_scatter(error):
    data = Experiment([pull(str(factor), factor) for factor in (0.7, 1.0, 1.3)], "MPa")
    result = cannzoo.fit(data, "yeoh", error=error)
    assert result.model.initial_shear_modulus() == pytest.approx(0.4, rel=1e-4)
    assert "standard deviation of 30.0 %" in result.notes[-1]
    assert not any("poor" in note for note in result.notes)


def test_repeats_may_differ_in_length_and_measure_and_compression_is_none():
    curves = [pull("a", 0.8), pull("b", 1.2, end=2.5, measure="cauchy"), pull("squeeze", 2.0, end=0.6)]
    assert (
        pytest.approx(np.tile([0.8, 1.2, 1], (12, 1)), abs=0.005)
        == np.array(ratios_to_mean(Experiment(curves, "MPa"))).T
    )


def test_biaxial_curves_repeat_only_along_one_path():
    x = np.linspace(1, 1.3, 8)
    paths = {"a": (x, x**0.5), "b": (x**0.5, x), "again": (x, x**0.51)}
    curves = [
        Curve(name, "biaxial", first, first - 1, stretch_2=second) for name, (first, second) in paths.items()
    ]
    assert repeats(Experiment(curves, "kPa")) == [[0, 2]]
