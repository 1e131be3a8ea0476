"""Abaqus/Explicit's VUMAT."""

import ctypes
import math
from types import MappingProxyType

import numpy as np
from scipy.linalg import polar

from cannzoo.codegen import routines
from cannzoo.codegen.routines import Routine
from cannzoo.errors import option
from cannzoo.export import entry_points
from cannzoo.export.compressibility import Accuracy, MeasuredTests
from cannzoo.export.drivers import CYCLIC_PLACES, Argument, Returned, call
from cannzoo.export.material import Material
from cannzoo.export.user_materials import RANGE_STATES, UserMaterial, returned, with_range
from cannzoo.mechanics.volumetric import Volumetric

# The bulk modulus that is usual in explicit analyses, as a multiple of the initial shear modulus.
USUAL_MULTIPLE = 100


class Vumat(UserMaterial):
    title = "Abaqus/Explicit (VUMAT)"
    entry, interface = entry_points.VUMAT, "export/targets/abaqus_explicit.f.jinja"
    why_not_incompressible = "its stable time step would be zero"
    switches = " double=both"
    element = "C3D8R"
    deck = "export/targets/abaqus_explicit.inp.jinja"
    stand_ins = MappingProxyType(
        {
            "vaba_param.inc": "      implicit double precision (a-h, o-z)\n",
            "xplb_exit.f": "      subroutine xplb_exit\n      stop 3\n      end\n",
        }
    )

    def volumetric(self, tests: MeasuredTests, bulk: float | None) -> Volumetric:
        """The time step falls with the root of the bulk modulus, so that rises only under pressure."""
        return Volumetric(bulk) if bulk else tests.sufficient_stiffening(USUAL_MULTIPLE)

    def parts(self, material: Material) -> list[Routine]:
        return [
            *material.program.response(tangent=False),
            routines.cauchy_green(),
            routines.push(tangent=False),
        ]

    def keywords(self, material: Material) -> list[str]:
        sheets = material.state_size + RANGE_STATES + 1
        return [
            "** For solid elements. For plane strain and axisymmetry, change the constant to 1.",
            f"** For plane stress, shells and membranes, change it to 2, and give a *DEPVAR of {sheets}.",
            "*USER MATERIAL, CONSTANTS=1",
            "0.",
            *self.state_keywords(material),
        ]

    def instructions(self, material: Material) -> str:
        return self.render("abaqus_explicit.md", material)

    def notes(self, material: Material, accuracy: Accuracy | None) -> list[str]:
        usual = USUAL_MULTIPLE * material.shear
        if not accuracy or not accuracy.largest_bulk > 1.1 * usual > 0:
            return []
        at_rest, at_end = (math.sqrt(bulk / usual) for bulk in (material.bulk, accuracy.largest_bulk))
        steps = f"{at_rest:.3g} times as many steps"
        if material.volumetric.stiffening:
            steps += f" near rest, and up to {at_end:.3g} times as many at the ends of the model's curves"
        return [
            f"The time step falls with the root of the bulk modulus. Against the usual {USUAL_MULTIPLE} "
            f"initial shear moduli, this material takes {steps}. A lower "
            f"{option('bulk_modulus')} trades stress for time."
        ]

    def drive_step(
        self, library: ctypes.CDLL, F: np.ndarray, R: np.ndarray, state: np.ndarray, dt: float
    ) -> Returned:
        (turn, U), J, variables = polar(F @ R), np.linalg.det(F), with_range(state)
        given: dict[str, Argument] = {"nblock": 1, "ndir": 3, "nshr": 3, "cmname": self.symbol.encode()}
        given |= {"totalTime": 1.0, "dt": float(dt), "density": 1 / J}
        given |= {"nstatev": len(variables), "stateOld": variables, "stateNew": variables}
        given["stretchNew"] = U[(0, 1, 2, 0, 1, 2), (0, 1, 2, 1, 2, 0)]
        out = call(library.vumat_, self.entry.arguments, given)
        cauchy = turn @ out["stressNew"][CYCLIC_PLACES] @ turn.T
        stored = out["enerInternNew"][0] - out["enerInelasNew"][0]
        return returned(J * cauchy @ np.linalg.inv(F).T, stored, None, out["stateNew"])


TARGET = Vumat
