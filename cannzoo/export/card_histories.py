"""What a solver must find in the one-element tests of a card that softens or relaxes."""

from dataclasses import replace

import numpy as np
from scipy.optimize import root

from cannzoo.cards.laws import Law
from cannzoo.cards.memory import Memory
from cannzoo.cards.states import States
from cannzoo.export.element_tests import ElementTest, element_tests, table_of
from cannzoo.export.equilibrium import Balance
from cannzoo.export.material import Material
from cannzoo.mechanics.volumetric import Volumetric

# This many times the default bulk modulus stands for no change of volume.
_RIGID_MULTIPLE = 1000
# A face is free once its stress is under this share of the bulk modulus.
_TOLERANCE = 1e-10


def expected_with_memory(material: Material, law: Law, memory: Memory) -> str:
    """The text of `expected.csv`, in the card's own law. The law and the memory are in the solver's unit."""
    if material.incompressible:
        material = replace(material, volumetric=Volumetric(_RIGID_MULTIPLE * material.bulk))
    tests = element_tests(material)
    return table_of(material, tests, Balance.joined(_solved(material, law, memory, test) for test in tests))


def _solved(material: Material, law: Law, memory: Memory, test: ElementTest) -> Balance:
    """F and P [n, 3, 3] after each increment, and whether the free faces have found a balance so far."""
    given, free, bulk = test.states(material.compressible), np.flatnonzero(test.free), material.bulk
    F, elastic, cauchy = given.copy(), np.zeros_like(given), np.zeros_like(given)
    W, converged = np.zeros(len(F)), np.zeros(len(F), bool)
    relaxation = memory.relaxation(test.times[None])

    def on_free_faces(ratios: np.ndarray, step: int) -> np.ndarray:
        """Take the step with its free stretches at these `ratios` to the given ones."""
        F[step, free, free] = given[step, free, free] * np.abs(ratios)
        so_far = slice(step + 1)
        J = np.linalg.det(F[so_far])
        shapes = F[so_far] if material.compressible else F[so_far] / np.cbrt(J)[:, None, None]
        now = States(shapes[-1:])
        elastic[step], W[step] = now.as_tensors(law.stress(now))[0], law.energy(now)[0]
        eta = memory.softening(W[None, so_far])
        kirchhoff = memory.stress(States(shapes), elastic[None, so_far], eta, relaxation[:, so_far, so_far])
        cauchy[step] = kirchhoff[0, 0, -1] / J[-1] + material.volumetric.derivatives(J[-1])[1] * np.eye(3)
        return cauchy[step, free, free] / bulk

    ratios = np.ones(len(free))
    for step in range(len(F)):
        ratios = root(on_free_faces, ratios, (step,), tol=1e-13).x
        converged[step] = np.abs(on_free_faces(ratios, step)).max() < _TOLERANCE
        if not converged[step]:
            break
    P = np.linalg.det(F)[:, None, None] * cauchy @ np.linalg.inv(F).mT
    return Balance(F, P, converged, state=np.zeros((len(F), 0)))
