"""Running CalculiX on an export, and a block of bricks between two plates to run it on."""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

import felupe as fem
import numpy as np

from cannzoo.codegen.compiling import build_library
from cannzoo.export import Export

# CalculiX reads at most this many numbers from a line.
LINE = 16


class Solved(NamedTuple):
    """The last total `force` [3] on the printed nodes, Newton's `iterations`, and the processor `seconds`."""

    force: np.ndarray
    iterations: int
    seconds: float


def solve(written: Export, deck: str) -> Solved | None:
    """None if the deck's step was not completed. CalculiX then mostly exits with 0 all the same."""
    folder = written.folder
    if (folder / "material.f").exists():
        build_library([folder / "material.f"], folder / "libCANNZOO.so", ["-O2"])
    (folder / "job.inp").write_text(deck)
    environment = {**os.environ, "LD_LIBRARY_PATH": ".", "OMP_NUM_THREADS": "1"}
    before = os.times()
    subprocess.run(["ccx_user", "job"], cwd=folder, env=environment, capture_output=True)
    after = os.times()
    totals = re.findall(r"total force.* (\S+)\s+(.*)", (folder / "job.dat").read_text())
    if not totals or float(totals[-1][0]) < 1:
        return None
    attempts = (folder / "job.sta").read_text().splitlines()[2:]
    return Solved(
        force=np.array(totals[-1][1].split(), float),
        iterations=sum(int(attempt.split()[3]) for attempt in attempts),
        seconds=after.children_user + after.children_system - before.children_user - before.children_system,
    )


def bonded_block(written: Export, mesh: fem.Mesh, element: str, step: Sequence[str]) -> str:
    """The deck of a box whose face HELD, at x = 0, is fixed. It prints the force on the opposite face, MOVED.

    `step` holds the procedure and its boundary conditions, which may use the faces FRONT and BOTTOM too.
    """
    material = re.search(r"^\*MATERIAL, NAME=(.*)", (written.folder / "material.inp").read_text(), re.M)[1]
    lines = ["*NODE", *(f"{n},{x:.9g},{y:.9g},{z:.9g}" for n, (x, y, z) in enumerate(mesh.points, 1))]
    lines += [f"*ELEMENT,TYPE={element},ELSET=EALL"]
    for number, cell in enumerate(mesh.cells + 1, 1):
        entries = [str(entry) for entry in (number, *cell)]
        lines.append(",\n".join(",".join(entries[k : k + LINE]) for k in range(0, len(entries), LINE)))
    x, y, z = mesh.points.T
    for name, distance in {"HELD": x, "MOVED": x.max() - x, "FRONT": y, "BOTTOM": z}.items():
        lines += [f"*NSET,NSET={name}", *map(str, 1 + np.flatnonzero(np.isclose(distance, 0)))]
    lines += [f"*SOLID SECTION,ELSET=EALL,MATERIAL={material}", "*INCLUDE,INPUT=material.inp"]
    lines += ["*BOUNDARY", "HELD,1,3", "*STEP,NLGEOM,INC=1000", *step]
    return "\n".join([*lines, "*NODE PRINT,NSET=MOVED,TOTALS=ONLY", "RF", "*END STEP", ""])
