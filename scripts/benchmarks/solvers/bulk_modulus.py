"""What the default volumetric energy gives in a real CalculiX, and what it costs."""

import math
import re
import tempfile
from pathlib import Path

import felupe as fem
import numpy as np

import cannzoo
from benchmarks.common import table
from benchmarks.solvers.calculix import Solved, bonded_block, solve
from cannzoo.data.modes import LATERAL
from cannzoo.export import Export, export
from cannzoo.export.compressibility import BULK_MULTIPLE, MeasuredTests
from cannzoo.export.targets.abaqus_explicit import USUAL_MULTIPLE

# The length and the half widths of two blocks.
STRIP, PAD = (4, 1, 0.5), (1, 2, 2)


def curves() -> str:
    """One element at the end of each measured curve, and the price of the default in an explicit solver."""
    tissue, ogden_tissue = _tissue("demiray"), _tissue("ogden", terms=1)
    rubber = cannzoo.fit("treloar")
    cases = [
        ("`treloar`, the default fit", rubber, "calculix"),
        ("Tissue, `demiray`", tissue, "calculix"),
        ("Tissue, `ogden` as a card", ogden_tissue, "card"),
    ]
    rows = []
    for label, result, to in cases:
        with tempfile.TemporaryDirectory() as work:
            written = export(result, to, Path(work, "out"), self_check=False)
            errors = [_error_at_end(written, result, curve) for curve in result.data.curves]
        worst = "diverged" if None in errors else f"{100 * max(errors, key=abs):+.2f} %"
        multiple = float(f"{written.material.bulk / written.material.shear:.2g}")
        rows.append([label, f"{multiple:,.0f}", worst, _explicit_steps(result) if to != "card" else ""])
    header = ["Material", "Default K/μ", "Largest error in CalculiX", "Explicit steps: near rest, at the end"]
    return table(header, rows)


def bonded_blocks() -> str:
    """Newton's iterations with the default bulk modulus, and with the least one that it may be."""
    tissue, rubber = _tissue("demiray").model, cannzoo.load("treloar")
    cases = [
        ("Tissue strip, pulled by 20 %", tissue, STRIP, 0.2),
        ("Tissue strip, pulled by 60 %", tissue, STRIP, 0.6),
        ("Tissue pad, pressed by 10 %", tissue, PAD, -0.1),
        ("`treloar` strip, pulled by 200 %", rubber, STRIP, 2.0),
        ("`treloar` pad, pressed by 10 %", rubber, PAD, -0.1),
    ]
    rows = []
    for label, model, size, strain in cases:
        least = BULK_MULTIPLE * model.initial_shear_modulus()
        default, lower = (_between_plates(model, size, strain, bulk) for bulk in (None, least))
        change = f"{100 * (lower.force[0] / default.force[0] - 1):+z.1f} %" if default and lower else ""
        rows.append([label, *(one.iterations if one else "diverged" for one in (default, lower)), change])
    header = ["Part", "Iterations, default K", f"With K = {BULK_MULTIPLE:,} μ", "Change of the force"]
    return table(header, rows)


def _tissue(family: str, **options: object) -> cannzoo.FitResult:
    """A fit to the tension of a tissue that follows Demiray's law with a = 0.02 MPa and b = 5."""
    stretch = np.linspace(1, 1.75, 21)
    stress = 0.02 * np.exp(5 * (stretch**2 + 2 / stretch - 3)) * (stretch - stretch**-2)
    data = cannzoo.Experiment((cannzoo.Curve("tension", "uniaxial", stretch, stress),), "MPa", name="tissue")
    return cannzoo.fit(data, family, **options)


def _error_at_end(written: Export, result: cannzoo.FitResult, curve: cannzoo.Curve) -> float | None:
    """The relative error of the export's own tension deck, once that is made to follow the curve."""
    end = curve.select(np.argmax(curve.amount, keepdims=True))
    moves = f"MOVED, 1, 1, {end.amount[0] - 1:.8f}"
    if curve.mode != "uniaxial":
        # Node 7 carries the face that is free in tension.
        moves += f"\n7, 2, 2, {end.amount[0] ** LATERAL[curve.mode] - 1:.8f}"
    deck = re.sub(r"MOVED, 1, 1, .*", moves, (written.folder / "uniaxial.inp").read_text())
    solved = solve(written, deck.replace("STATIC, DIRECT\n0.05, 1.", "STATIC\n0.02, 1., 1e-6, 0.02"))
    return solved.force[0] / result.model.curve_stress(end)[0] - 1 if solved else None


def _explicit_steps(result: cannzoo.FitResult) -> str:
    """As multiples of the steps with the usual bulk modulus. The stable time step falls with its root."""
    with tempfile.TemporaryDirectory() as work:
        material = export(result, "abaqus-explicit", Path(work, "out"), self_check=False).material
    moduli = material.bulk, MeasuredTests(material).accuracy(material.volumetric).largest_bulk
    return ", ".join(f"{math.sqrt(bulk / (USUAL_MULTIPLE * material.shear)):.3g}" for bulk in moduli)


def _between_plates(
    model: cannzoo.models.Hyperelastic, size: tuple[float, float, float], strain: float, bulk: float | None
) -> Solved | None:
    """A quarter of a block, one of whose plates moves along axis 1."""
    mesh = fem.Cube(b=size, n=(5, 4, 3)).add_midpoints_edges()
    step = ["*STATIC", "0.05,1.,1e-5,0.1", "*BOUNDARY", "FRONT,2,2", "BOTTOM,3,3", "MOVED,2,3"]
    step.append(f"MOVED,1,1,{strain * size[0]:.8f}")
    with tempfile.TemporaryDirectory() as work:
        written = export(model, "calculix", Path(work, "out"), bulk_modulus=bulk, self_check=False)
        return solve(written, bonded_block(written, mesh, "C3D20R", step))
