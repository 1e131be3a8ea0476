"""MFront, which builds the material for code_aster, Cast3M and other solvers, and runs it in `mtest`."""

import ctypes
import io

import numpy as np
import pandas as pd

from cannzoo.codegen.listing import template
from cannzoo.codegen.routines import PLACES
from cannzoo.export.drivers import Returned, call, from_second_piola
from cannzoo.export.material import Material, turned
from cannzoo.export.target import Target

# What a component of a symmetric tensor is multiplied by in MFront's storage, which is Mandel's.
_MANDEL = np.sqrt([1, 1, 1, 2, 2, 2])
# How far a stress in `mtest` may be from the expected one, as a share of the test's largest.
_TOLERANCE = 1e-7


class MFront(Target):
    """`material.mfront` holds a copy of the C source, since solvers take that one file away to build it."""

    title = "MFront"
    source = "material.c"
    why_no_foam = why_no_history = ""
    why_not_incompressible = "a behaviour gives the whole stress from the deformation"
    _expected = ""

    def expected(self, material: Material) -> str:
        """The files for `mtest` hold it too, and a history takes a while to solve."""
        self._expected = self._expected or super().expected(material)
        return self._expected

    def behaviour(self, material: Material) -> str:
        """The name by which a solver finds the material in MFront's library."""
        return f"Cannzoo_{material.name}" if material.name else "Cannzoo"

    def files(self, material: Material) -> dict[str, str]:
        code = material.program.c() + self.render("mfront.c", material)
        behaviour = template("export/targets/mfront.mfront.jinja")
        files = {
            self.source: code,
            "material.mfront": behaviour.render(target=self, material=material, code=code),
        }
        for name, rows in pd.read_csv(io.StringIO(self.expected(material))).groupby("deck"):
            largest = rows[["S11", "S22", "S33", "S12"]].abs().to_numpy().max()
            files[f"{name}.mtest"] = template("export/targets/mfront.mtest.jinja").render(
                target=self, material=material, name=name, rows=rows, tolerance=_TOLERANCE * largest
            )
        return files

    def instructions(self, material: Material) -> str:
        return self.render("mfront.md", material)

    def drive_step(
        self, library: ctypes.CDLL, F: np.ndarray, R: np.ndarray, state: np.ndarray, dt: float
    ) -> Returned:
        local = F @ R
        out = call(
            library[f"{self.prefix}_green"], "F dt state W S D", {"F": local, "dt": dt, "state": state}
        )
        S = (out["S"][:6] / _MANDEL)[PLACES]
        D = (out["D"][:36].reshape(6, 6) / np.outer(_MANDEL, _MANDEL))[PLACES][:, :, PLACES]
        P, A = from_second_piola(local, S, D)
        return Returned(turned(P[None], R[None])[0], out["W"][0], turned(A[None], R[None])[0], out["state"])


TARGET = MFront
