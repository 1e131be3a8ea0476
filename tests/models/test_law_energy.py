"""The three-dimensional energy of a law of one load mode."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad

import cannzoo
from cannzoo import Curve, Experiment, InputError
from cannzoo.checks import check
from cannzoo.codegen.compiling import build_library
from cannzoo.export import export
from cannzoo.export.targets import FORMATS
from cannzoo.models import SLEModel
from tests.export import parts

ROOT = Path(__file__).parents[2]
E, ALPHA, LIMIT = 3.0, 1.5, 0.5
BRANCHES = {"tension": (0, 0.4), "compression": (-0.4, 0), "both": (-0.3, 0.4)}


def equation_1(strain):
    return E * strain / (1 - np.abs(strain / LIMIT) ** ALPHA) ** (1 / ALPHA)


def known_law(mode="uniaxial", measure="nominal", branch="tension"):
    low, high = BRANCHES[branch]
    law = SLEModel(unit="kPa", scope={"mode": mode, "measure": measure, "low": low, "high": high})
    law.backbone.set_weights([np.array(value) for value in (E, ALPHA, 1 / LIMIT)])
    return law


def uniaxial(strain):
    return np.exp(np.multiply.outer(strain, [1, -0.5, -0.5]))[..., None] * np.eye(3)


@pytest.mark.parametrize("branch", BRANCHES)
@pytest.mark.parametrize("measure", ["nominal", "cauchy"])
@pytest.mark.parametrize("mode", ["uniaxial", "equibiaxial", "planar"])
def test_the_energy_gives_the_law_from_rest_to_the_limit(mode, measure, branch):
    law = known_law(mode, measure, branch)
    signs = {"tension": [1], "compression": [-1], "both": [1, -1]}[branch]
    if (mode, measure, branch) == ("planar", "nominal", "both"):
        assert "follows the law in tension" in law.law_energy.note
        signs = [1]
    strain = np.outer(signs, LIMIT * np.r_[np.geomspace(1e-4, 0.9, 40), 0.99, 0.9998]).ravel()
    found = law.material().curve_stress(Curve("own", mode, np.exp(strain), measure=measure))
    np.testing.assert_allclose(found, equation_1(strain), rtol=1e-6)


@pytest.mark.parametrize("branch", ["tension", "both"])
def test_rest_is_linear_elastic_and_the_energy_is_the_work(branch):
    law, delta = known_law(branch=branch), np.eye(3)
    pairs = [np.einsum(f"{indices}->ijkl", delta, delta) for indices in ("ik,jl", "il,jk", "ij,kl")]
    np.testing.assert_allclose(
        law.tangent(delta), E / 3 * (pairs[0] + pairs[1] - 2 / 3 * pairs[2]), atol=1e-5
    )
    assert law.energy(delta) == 0 and np.abs(law.stress(delta)).max() < 1e-12
    work = quad(lambda strain: equation_1(strain) * np.exp(strain), 0, 0.45)[0]
    assert law.energy(uniaxial(0.45)) == pytest.approx(work, rel=1e-7)


@pytest.mark.parametrize("branch", ["tension", "both"])
def test_an_overshoot_meets_a_steep_but_finite_wall(branch):
    law = known_law(branch=branch)
    F = uniaxial(LIMIT * np.array([0.9, 1, 1.01, 2, 10]))
    stress = law.stress(F)[:, 0, 0]
    assert np.isfinite(law.tangent(F)).all() and (np.diff(law.energy(F)) > 0).all()
    assert (stress[2:] > 1000 * stress[0]).all()


def test_the_energy_follows_a_change_of_the_law():
    law = known_law()
    before = law.energy(uniaxial(0.3))
    law.convert("Pa")
    assert law.energy(uniaxial(0.3)) == pytest.approx(1000 * before)


@pytest.mark.parametrize("name", ["kan-prescribed", "sle-kan"])
def test_a_stored_spline_law_has_its_energy(name):
    law = cannzoo.load(ROOT / "tests/format1" / name)
    own = Curve("own", "uniaxial", np.exp(np.linspace(1e-3, 0.999 * law.strain_limit, 500)))
    np.testing.assert_allclose(law.material().curve_stress(own), law.curve_stress(own), rtol=1e-6)


def test_an_unstable_energy_fails_the_check_and_is_not_exported(tmp_path):
    # In compression past a log strain of 1, a linear nominal stress is a Cauchy stress that falls.
    law = SLEModel(gamma=0.01, unit="kPa", scope={"mode": "uniaxial", "measure": "nominal", "low": -1.5})
    assert "Drucker stability" in [failure.name for failure in check(law).failures]
    with pytest.raises(InputError, match="unstable"):
        export(law, "c", tmp_path / "out")


def test_a_set_names_the_subfolders_to_export(tmp_path):
    with pytest.raises(InputError, match=r"subfolder of one: .*law-set.uniaxial, .*law-set.equibiaxial"):
        export(ROOT / "tests/format1/law-set", "c", tmp_path / "out")


def test_a_law_of_both_branches_exports_as_far_as_a_prescribed_limit(compilers, tmp_path):
    strain = np.linspace(-0.4, 0.4, 17)
    data = Experiment([Curve("odd", "uniaxial", np.exp(strain), equation_1(strain), "cauchy")], "kPa")
    exported = export(cannzoo.fit(data, "sle-kan", gamma=2.7, refit=True), "c", tmp_path / "out")
    assert exported.error < 1e-9 and np.log(exported.material.reach) < 1 / 2.7
    assert "assumption" in (tmp_path / "out" / "material.c").read_text()


@pytest.mark.slow
def test_a_law_of_the_zoo_goes_to_every_target(compilers, tmp_path):
    assert "Difference" in export("treloar-sle-kan-planar", "card", tmp_path / "card").material.facts
    for target in ("abaqus", "abaqus-explicit", "c", "calculix", "fortran"):
        assert target in FORMATS
        assert export("treloar-sle-kan-planar", target, tmp_path / target).error < 1e-9


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["uniaxial", "equibiaxial", "planar"])
def test_calculix_gives_the_laws_own_curve(ccx, mode, tmp_path):
    law, increments = cannzoo.load(f"treloar-sle-kan-{mode}"), 100
    folder = export(law, "calculix", tmp_path / "out").folder
    build_library([folder / "material.f"], folder / "libCANNZOO.so")
    travel = np.expm1(law.scope.high)
    # Node 7 carries the face that is free in the exported deck.
    second = {"uniaxial": "", "planar": "\n7, 2, 2, 0.", "equibiaxial": f"\n7, 2, 2, {travel:.9f}"}[mode]
    deck = (folder / "uniaxial.inp").read_text().replace("0.05, 1.", f"{1 / increments}, 1.")
    _, results = parts.run(
        ccx, folder, re.sub(r"MOVED, 1, 1, .*", f"MOVED, 1, 1, {travel:.9f}{second}", deck)
    )
    own = Curve(mode, mode, np.linspace(1, 1 + travel, increments + 1)[1:])
    np.testing.assert_allclose(parts.forces(results)[:, 0], law.curve_stress(own), rtol=1e-3)
