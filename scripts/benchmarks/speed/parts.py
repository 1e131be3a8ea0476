"""What a material costs in a whole solver, beside that solver's own law."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import felupe as fem

import cannzoo
from benchmarks.common import table
from benchmarks.solvers.calculix import Solved, bonded_block, solve
from cannzoo.export import export
from cannzoo.models import Hyperelastic

ASSEMBLED = {"Rubber": "treloar", "Tissue with fibres": "skin"}


def calculix() -> str:
    """A block of rubber and one of foam: a built-in law, the same law as generated code, and the default."""
    rows = []
    for name, family, bulk in (("treloar", "ogden", "20 MPa"), ("foam-new-toe", "hyperfoam", None)):
        law = cannzoo.fit(name, family).model
        runs = {
            f"Built-in `{family}`": _block(law, "calculix-card", bulk),
            f"`{family}` as generated code": _block(law, "calculix", bulk),
            f"The default, `{name}`": _block(cannzoo.load(name), "calculix", bulk),
        }
        built_in = next(iter(runs.values()))
        rows += [
            [label, f"{run.seconds:.1f} s", f"{run.seconds / built_in.seconds:.2f}", run.iterations]
            for label, run in runs.items()
        ]
    return table(["Material", "Time", "Against the built-in law", "Iterations"], rows)


def fenicsx() -> str:
    """One assembly, material included, as a multiple of that of a neo-Hookean law written in UFL."""
    programs = Path(os.environ.get("CANNZOO_FENICSX", "/opt/fenicsx"), "bin")
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as work:
        folders = [export(name, "fenicsx", Path(work, name)).folder for name in ASSEMBLED.values()]
        command = [programs / "python", Path(__file__).with_name("fenicsx_assembly.py"), *folders]
        printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    rows = []
    for timed in map(json.loads, printed.splitlines()):
        classical, *ours = timed["seconds"]
        ratios = [f"{seconds / classical:.2f}" for seconds in ours]
        rows.append([timed["name"], f"{timed['unknowns']:,}", f"{1000 * classical:.0f} ms", *ratios])
    materials = [f"{kind}: `{name}`" for kind, name in ASSEMBLED.items()]
    return table(["Elements", "Unknowns", "Neo-Hookean in UFL", *materials], rows)


def _block(model: Hyperelastic, to: str, bulk: str | None) -> Solved:
    """8 × 32 × 16 bricks, pressed by 10 % and sheared by 40 % in four increments."""
    mesh = fem.Cube(b=(1, 4, 2), n=(9, 33, 17))
    step = ["*STATIC,DIRECT", "0.25,1.", "*BOUNDARY", "MOVED,1,1,-0.1", "MOVED,2,2,0.4", "MOVED,3,3"]
    with tempfile.TemporaryDirectory() as work:
        written = export(model, to, Path(work, "out"), bulk_modulus=bulk, self_check=False)
        solved = solve(written, bonded_block(written, mesh, "C3D8", step))
    if solved is None:
        raise RuntimeError(f"CalculiX did not solve the block of {model.name}, exported to {to}.")
    return solved
