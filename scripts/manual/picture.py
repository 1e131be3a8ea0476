"""The README's picture: the default fit to two of Treloar's curves, and its prediction of the third.

The prior has not seen this rubber.
"""

import numpy as np
from benchmarks.common import ROOT
from benchmarks.prediction.cases import fair_fit
from matplotlib.figure import Figure

import cannzoo
from cannzoo.report.style import COLOURS


def write() -> None:
    data = cannzoo.load_data("treloar")
    result = fair_fit(data.with_curves(data.curves[:2]))
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Stretch", ylabel="Nominal stress [MPa]")
    for curve, colour, role in zip(data.curves, COLOURS, ("fitted", "fitted", "predicted"), strict=False):
        path = cannzoo.Curve(curve.name, curve.mode, np.linspace(1, curve.amount.max(), 200))
        line = "-" if role == "fitted" else "--"
        axes.plot(
            path.amount, result.model.curve_stress(path), line, color=colour, label=f"{curve.name}, {role}"
        )
        axes.fill_between(path.amount, *result.bands(path), color=colour, alpha=0.2, linewidth=0)
        axes.plot(curve.amount, curve.stress, "o", color=colour, markersize=4, markerfacecolor="white")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, title="Treloar's rubber, with 90 % bands", alignment="left")
    figure.savefig(ROOT / "docs" / "treloar.png", dpi=110)
