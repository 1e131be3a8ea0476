"""The half of `parts.fenicsx` that runs in FEniCSx's Python: python fenicsx_assembly.py EXPORT...

For each kind of element it prints a line of JSON, with the processor time in seconds of one residual and one
Jacobian: first of a neo-Hookean law in UFL, then of each export.
"""

import json
import runpy
import sys
import time

import basix.ufl
import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem.petsc import NonlinearProblem
from mpi4py import MPI

TURNS = 7
# The cell, the cells along an edge, the displacement's degree, and whether there is a pressure field.
ELEMENTS = {
    "Quadratic tetrahedra, with pressure": (mesh.CellType.tetrahedron, 8, 2, True),
    "Quadratic bricks, with pressure": (mesh.CellType.hexahedron, 5, 2, True),
    "Linear bricks": (mesh.CellType.hexahedron, 20, 1, False),
    "Linear tetrahedra": (mesh.CellType.tetrahedron, 20, 1, False),
}


def problems(exports, cell, count, degree, mixed):
    """The classical law and the exports, at one uneven deformation and with one rule of quadrature."""
    cube = mesh.create_unit_cube(MPI.COMM_WORLD, count, count, count, cell)
    element = basix.ufl.element("Lagrange", cube.basix_cell(), degree, shape=(3,))
    if mixed:
        element = basix.ufl.mixed_element([element, basix.ufl.element("Lagrange", cube.basix_cell(), 1)])
    unknown = fem.Function(fem.functionspace(cube, element))
    (unknown.sub(0) if mixed else unknown).interpolate(lambda x: 0.1 * np.sin(2 * x[[1, 2, 0]] + x))
    test = ufl.TestFunction(unknown.function_space)
    (u, p), (v, q) = (ufl.split(f) if mixed else (f, None) for f in (unknown, test))
    F = ufl.Identity(3) + ufl.grad(u)

    ours = []
    for module in exports:
        solid = module["Solid"](cube, F, pressure=p)
        integrand = ufl.inner(solid.P, ufl.grad(v)) + (solid.constraint * q if mixed else 0)
        ours.append(
            module["Problem"](integrand * solid.dx, unknown, [solid], petsc_options={"pc_type": "none"})
        )

    mu, K, J = fem.Constant(cube, 0.4), fem.Constant(cube, 2000.0), ufl.det(F)
    volumetric = p * (1 - J) - p**2 / (2 * K) if mixed else K / 2 * (J - 1) ** 2
    energy = (mu / 2 * (J ** (-2 / 3) * ufl.inner(F, F) - 3) + volumetric) * solid.dx
    return [NonlinearProblem(ufl.derivative(energy, unknown), unknown, petsc_options_prefix="ufl_"), *ours]


def assembly_time(problem):
    problem.u.x.petsc_vec.copy(problem.x)
    start = time.process_time()
    problem.solver.computeFunction(problem.x, problem.b)
    problem.solver.computeJacobian(problem.x, problem.A)
    seconds = time.process_time() - start
    assert np.isfinite(problem.A.norm())
    return seconds


if __name__ == "__main__":
    exports = [runpy.run_path(f"{folder}/cannzoo_material.py") for folder in sys.argv[1:]]
    for name, options in ELEMENTS.items():
        compared = problems(exports, *options)
        turns = [[assembly_time(problem) for problem in compared] for _ in range(TURNS)]
        unknowns = compared[0].x.getSize()
        print(
            json.dumps({"name": name, "unknowns": unknowns, "seconds": np.min(turns, 0).tolist()}), flush=True
        )
