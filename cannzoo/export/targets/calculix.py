"""CalculiX's native user material, which takes Green strain and returns second Piola–Kirchhoff stress."""

import ctypes

import numpy as np

from cannzoo.codegen import routines
from cannzoo.codegen.routines import COLUMNS, PLACES, ROWS, Routine
from cannzoo.export import entry_points
from cannzoo.export.drivers import Argument, Returned, call, from_second_piola, unfolded
from cannzoo.export.material import Material
from cannzoo.export.user_materials import UserMaterial, returned, with_range


class CalculiX(UserMaterial):
    title = "CalculiX"
    entry, interface = entry_points.UMAT_USER, "export/targets/calculix.f.jinja"
    element = "C3D8"
    why_not_incompressible = "CalculiX has no hybrid elements"

    def material_name(self, material: Material) -> str:
        return f"@CANNZOO_{self.symbol}"

    def parts(self, material: Material) -> list[Routine]:
        parts = material.program.response()
        return (
            [*parts, routines.localise(), routines.push()] if material.elastic.feature_set.tensor else parts
        )

    def ending(self, material: Material) -> str:
        """A named material is loaded by its own symbol. It has no `umat_user`, and so links with others."""
        return (
            "\n" + entry_points.CHOICE + entry_points.served(self.entry, [material.name])
            if material.name
            else ""
        )

    def keywords(self, material: Material) -> list[str]:
        return [
            "** The constant is not used: the weights and the bulk modulus are in material.f.",
            "*USER MATERIAL, CONSTANTS=1",
            "0.",
            *self.state_keywords(material),
        ]

    def instructions(self, material: Material) -> str:
        return self.render("calculix.md", material)

    def drive_step(
        self, library: ctypes.CDLL, F: np.ndarray, R: np.ndarray, state: np.ndarray, dt: float
    ) -> Returned:
        strain, variables = (F.T @ F - np.eye(3))[ROWS, COLUMNS] / 2, with_range(state)
        given: dict[str, Argument] = {"iel": 1, "iint": 1, "mi": 1, "emec": strain, "dtime": float(dt)}
        given |= {"iorien": 1, "orab": [*R[:, 0], *R[:, 1], 1]}
        given |= {"nstate": len(variables), "xstateini": variables, "xstate": variables}
        out = call(library[self.symbol], self.entry.arguments, given)
        S, D = out["stre"][PLACES], unfolded(out["stiff"], 6)[PLACES][:, :, PLACES]
        P, A = from_second_piola(F, S, D)
        return returned(P, None, A, out["xstate"])


TARGET = CalculiX
