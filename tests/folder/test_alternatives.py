"""The stresses of a band's alternatives, against the layers of the same materials and a closed form."""

from dataclasses import replace

import numpy as np
import pytest

from cannzoo.data import Curve
from cannzoo.folder.alternatives import Alternative, allowed_stresses
from cannzoo.layers import Yeoh
from cannzoo.mechanics import Loads
from cannzoo.models import Inelastic
from tests.histories import BRANCHES, cycles, law, material

ELASTIC = Alternative(factors=[(0, 1)], softening=None, branch=None, branches=[], share=1)


def viscous(branch, branches, factor=1.0):
    return Alternative(factors=[(0, factor)], softening=None, branch=branch, branches=branches, share=1)


@pytest.mark.parametrize("branch", ["maxwell", "scaled"])
def test_an_alternative_has_the_stress_of_the_same_material_in_layers(branch):
    model, layer = material("rubber", "softening+maxwell"), BRANCHES[branch]()
    twice = Inelastic(law(Yeoh(), C10=0.4, C20=0.02, C30=0.002), viscosity=layer)
    other = viscous(branch, list(zip(layer.strength.numpy(), layer.times, strict=True)), factor=2.0)
    (found,) = allowed_stresses(model, [other], Loads.along(cycles()))
    np.testing.assert_allclose(found, twice.curve_stress(cycles()), atol=1e-6)


@pytest.mark.parametrize("measure", ["nominal", "cauchy"])
def test_a_quasi_linear_alternative_fades_the_nominal_stress_of_each_step(measure):
    model = material("rubber", "softening")
    steps = Curve("steps", "uniaxial", [1.5, 1.5, 2.0, 2.0], time=np.array([0, 3, 3, 7.0]))
    first, second = model.elastic.curve_stress(steps)[[0, -1]]
    truth = second + 0.5 * (first * np.exp(-7 / 4) + (second - first) * np.exp(-1))
    loads = Loads.along(replace(steps, measure=measure))
    found = allowed_stresses(model, [viscous("quasi-linear", [(0.5, 4.0)])], loads)[0, -1]
    assert found == pytest.approx(truth * (2.0 if measure == "cauchy" else 1.0))


def test_an_alternative_is_reached_by_its_share_from_the_first():
    model = material("rubber", "softening")
    stiffer = ELASTIC.model_copy(update={"factors": [(0, 3.0)], "share": 0.25})
    first, second = allowed_stresses(model, [ELASTIC, stiffer], Loads.along(cycles()))
    np.testing.assert_allclose([first, second / 1.5], [model.elastic.curve_stress(cycles())] * 2, atol=1e-12)
