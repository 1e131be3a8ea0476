"""The GenCANN paper's results, with the families of cannzoo and no LLM. As in the paper, there is no prior.

table       its Table 1, with networks of the default size and of the baseline sizes of its Table 2
plane       its Figure 6, from the 36 published training points of synthetic rubber
"""

from pathlib import Path

from benchmarks.papers.published_points import published_points, training_part
from common import r2, run_parts, show
from invariant_plane import invariant_plane

import cannzoo

# Data: its symmetry, the paper's baseline size, and per curve in our order the R² of its CANN and GenCANN.
PUBLISHED = {
    "brain-cortex": ("isotropic", (100,), [0.96, 0.99, 1.0], [0.97, 1.0, 0.98]),
    "treloar": ("isotropic", (16, 16), [1.0] * 3, [1.0] * 3),
    "synthetic-rubber": ("isotropic", (16, 16), [1.0] * 3, [1.0] * 3),
    "skin": ("transverse", (8, 16), [0.89, 0.90, 0.97, 0.95, 0.92, 0.93, 0.96, 0.98, 0.26, 0.81], [1.0] * 10),
}


def table(_: Path) -> None:
    rows = []
    for name, (symmetry, size, *published) in PUBLISHED.items():
        settings = [
            ("cann", {}),
            ("cann", {"units": size, "separate": 0}),
            ("polyconvex", {}),
            ("sparse", {}),
        ]
        fits = [
            cannzoo.fit(name, family, symmetry=symmetry, prior="none", **options)
            for family, options in settings
        ]
        for index, curve in enumerate(fits[0].scores):
            theirs, ours = (f"{column[index]:.2f}" for column in published), (r2(fit)[index] for fit in fits)
            rows.append([name, curve, *theirs, *(f"{value:.4f}" for value in ours)])
    header = [
        "Data",
        "Curve",
        "CANN",
        "GenCANN",
        "`cann`",
        "`cann`, baseline size",
        "`polyconvex`",
        "`sparse`",
    ]
    show("R², published and ours", header, rows)


def plane(out: Path) -> None:
    held = published_points("GeneralizedMooneyRivlin")[1]
    model = cannzoo.fit(
        training_part(cannzoo.load_data("synthetic-rubber"), held), "cann", prior="none"
    ).model
    invariant_plane(model, out / "invariant-plane.png")


if __name__ == "__main__":
    run_parts({"table": table, "plane": plane}, __doc__)
