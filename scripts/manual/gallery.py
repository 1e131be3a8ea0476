"""Write the gallery, docs/gallery.md and its picture, from the zoo's entries.

The picture shows models and bands alone, since the zoo holds none of the measurements.
"""

import math

import numpy as np
from benchmarks.common import ROOT, table
from matplotlib.figure import Figure

import cannzoo
from cannzoo import zoo
from cannzoo.folder import Card
from cannzoo.mechanics import Loads
from cannzoo.report import style

DOCS = ROOT / "docs"
COLUMNS, WIDTH, HEIGHT = 5, 2.5, 2.0
HEAD = """# Gallery

Every entry of [the zoo](zoo.md). `python scripts/build_docs.py` writes this page.

![The uniaxial response of each entry](gallery.png)

Each plot is the nominal stress of a three-dimensional entry in a uniaxial test along axis 1, with its
90 % band. The line is solid where that test was measured, and dashed where it is predicted. A material
with a history is shown in a slow, first loading. The table gives the shear modulus at rest, in the entry's
own unit: with fibres the mean of all directions, and with viscosity the instantaneous one.
"""


def draw(figure: Figure, box: tuple[float, float, float, float], name: str, card: Card) -> None:
    axes = style.add_panel(figure, "stretch", card.stress_unit, box)
    axes.set_title(name, fontsize=9.5, y=0.97)
    model, modes = cannzoo.load(name), card.tested_range["modes"]
    reach = max(1.1, modes["uniaxial"][1], card.tested_range["measured"].get("biaxial", (1, 1))[1])
    low, high = card.tested_range["measured"].get("uniaxial", (1.0, 1.0))
    # Each way starts from rest, since a material may remember the other.
    ways = [np.linspace(1, end, 50) for end in (min(low, max(reach**-0.5, 0.6)), reach)]
    loads = [
        Loads.along(cannzoo.Curve(name, "uniaxial", way), compressible=card.compressible) for way in ways
    ]
    stresses = [model.predict_stress(one) for one in loads]
    for stretch, stress in zip(ways, stresses, strict=True):
        inside = (low <= stretch) & (stretch <= high)
        axes.plot(stretch, stress, "--", color=style.COLOURS[0], lw=1)
        axes.plot(stretch[inside], stress[inside], color=style.COLOURS[0], lw=1.8)
    limits = 1.4 * np.array(axes.get_ylim())
    for stretch, one, stress in zip(ways, loads, stresses, strict=True):
        axes.fill_between(stretch, *card.band.edges(one, stress), color=style.COLOURS[0], alpha=0.2, lw=0)
    axes.set_ylim(*np.clip(axes.get_ylim(), *limits))


def row(name: str, card: Card) -> list[str]:
    kind = ["compressible" if card.compressible else card.symmetry or f"{card.mode} law", card.history]
    r2 = min(score.r2 for score in card.scores.values() if score.r2 is not None)
    modulus = f"{card.initial_shear_modulus:.3g} {card.stress_unit}" if card.initial_shear_modulus else ""
    described = ", ".join(word for word in kind if word not in ("", "none", "isotropic"))
    return [f"`{name}`", card.material, card.family, described, modulus, card.range, f"{r2:.3f}"]


def write() -> None:
    cards = {name: Card.parse(stored) for name, stored in zoo.entries().items()}
    solids = {name: card for name, card in cards.items() if not card.mode}
    rows = math.ceil(len(solids) / COLUMNS)
    figure = Figure(figsize=(COLUMNS * WIDTH, rows * HEIGHT + 0.1))
    for index, (name, card) in enumerate(solids.items()):
        line, column = divmod(index, COLUMNS)
        draw(figure, (column * WIDTH, (rows - 1 - line) * HEIGHT, WIDTH, HEIGHT - 0.1), name, card)
    figure.savefig(DOCS / "gallery.png", dpi=80)
    header = ["Entry", "Material", "Family", "Kind", "Shear modulus", "Checked range", "Least R²"]
    listing = table(header, [row(name, card) for name, card in cards.items()])
    (DOCS / "gallery.md").write_text(f"{HEAD}\n{listing}\n", encoding="utf-8")
