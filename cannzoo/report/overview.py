"""Plots that hold several modes or several models: the one picture, its zoom, and the rival laws."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cannzoo.checks.paths import mode_name
from cannzoo.data import Curve
from cannzoo.data.modes import LOAD_MODES
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.report import style
from cannzoo.report.plots import draw_bands
from cannzoo.report.traces import (
    Material,
    Trace,
    fit_panels,
    stress_label,
    stresses,
    unmeasured_panels,
)

_LABEL = 32
_SIZE = (5.3, 3.5)
# The zoom shows strains up to this, or a quarter of the measured ones if that is less.
_SMALL_STRAIN = 0.25
_LEAST_POINTS, _MOST_TRACES, _RIVAL_PANELS = 3, 25, 3
# The modes that tell laws apart best come first.
_TELLING = ("equibiaxial", "uniaxial compression", "confined", "uniaxial tension")


def overview_figure(result: Material, up_to: float = np.inf) -> Figure:
    """All curves in one plot, coloured by mode, with the modes that an isotropic model predicts dashed.

    It shows strains of at most `up_to`, and the curves that have the first one's measure of stress: of
    many, an even choice.
    """
    measured = [trace for panel in fit_panels(result) for trace in panel.traces]
    measured = [trace for trace in measured if trace.path.measure == measured[0].path.measure]
    measured = measured[:: 1 + len(measured) // _MOST_TRACES]
    figure, axes = style.panel(
        "strain or shear [%]", stress_label(measured[0].path, result.model.unit), _SIZE
    )
    axes.locator_params(nbins=8)
    colours: dict[str, str] = {}
    # The tests of a history differ by more than their mode.
    by_curve = isinstance(result.model, Inelastic)

    def draw(trace: Trace, look: str) -> str:
        name = trace.path.name if by_curve and trace.measured else _name(trace, result.model.symmetry)
        label = "_" if name in colours else shorten(name, _LABEL, placeholder="…")
        colour = colours.setdefault(name, style.COLOURS[len(colours) % len(style.COLOURS)])
        x = _strain(trace, trace.path)
        shown = np.where(np.abs(x) <= 130 * up_to, trace.stress, np.nan)
        axes.plot(x, shown, look, color=colour, lw=1.3, ms=3, label=label)
        return colour

    for trace in measured:
        assert trace.measured is not None
        colour, x = draw(trace, "-" if trace.joined else "+"), _strain(trace, trace.measured.curve)
        near = np.abs(x) <= 100 * up_to
        size = 2.5 if len(measured) > 4 or near.sum() > 80 else 4
        axes.plot(x[near], trace.measured.stress[near], "o", color=colour, mfc="none", mew=0.7, ms=size)
    if up_to == np.inf and shows_predictions(result):
        _draw_predicted(axes, result, draw)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.06 * (high - low) * min(len(colours), 4))
    if 1 < len(colours) <= len(style.COLOURS):
        style.legend(axes, columns=2)
    return figure


def shows_predictions(result: Material) -> bool:
    """With fibres or a history, the unmeasured modes would crowd the picture."""
    is_simple = result.model.symmetry == "isotropic" and not isinstance(result.model, Inelastic)
    return is_simple and bool(unmeasured_panels(result))


def _draw_predicted(axes: Axes, result: Material, draw: Callable[[Trace, str], str]) -> None:
    assert result.tested_range is not None
    (low, high), (left, right) = axes.get_ylim(), axes.get_xlim()
    traces = [trace for panel in unmeasured_panels(result) for trace in panel.traces]
    for trace in (one for one in traces if one.path.measure == result.experiment.curves[0].measure):
        start, end = result.tested_range.modes[trace.label]
        checked = (start <= trace.path.amount) & (trace.path.amount <= end)
        colour = draw(replace(trace, stress=np.where(checked, trace.stress, np.nan)), "--")
        beyond = np.where(checked, np.nan, trace.stress)
        axes.plot(_strain(trace, trace.path), beyond, ":", color=colour, lw=1)
        if trace.band is not None:
            axes.fill_between(_strain(trace, trace.path), *trace.band, color=colour, alpha=0.13, lw=0)
    margin, reach = 0.3 * (high - low), max(-left, right)
    axes.set_xlim(*np.clip(axes.get_xlim(), -reach, reach))
    axes.set_ylim(*np.clip(axes.get_ylim(), low - margin, high + margin))


def zoom_limit(result: Material) -> float | None:
    """The strain up to which a zoom is worth showing, or None if the curves are too short or too sparse."""
    strains = np.sort(np.abs(np.concatenate([curve.strain for curve in result.experiment.curves])))
    strains = strains[strains > 1e-9]
    if len(strains) <= _LEAST_POINTS:
        return None
    limit = max(min(_SMALL_STRAIN, strains[-1] / 4), strains[_LEAST_POINTS - 1] * (1 + 1e-9))
    return float(limit) if limit < strains[-1] / 2 else None


def rival_figures(
    result: Material, rivals: Mapping[str, Hyperelastic | Inelastic], card: Hyperelastic | None
) -> dict[str, Figure]:
    """The model with its band, its `rivals` and its `card`, in one measured mode and two telling ones."""
    order = {title: place for place, title in enumerate(_TELLING)}
    unmeasured = sorted(unmeasured_panels(result), key=lambda panel: order.get(panel.title, len(order)))
    first, *others = fit_panels(result)
    panels = [first, *unmeasured[:2], *others][:_RIVAL_PANELS]
    traces = [panel.traces[0] for panel in panels]
    lines = {name: stresses(model, traces) for name, model in rivals.items()}
    of_card = None if card is None else stresses(card, traces)
    figures = {}
    for index, (panel, trace) in enumerate(zip(panels, traces, strict=True)):
        figure, axes = style.panel(*panel.labels)
        x = trace.x(trace.path)
        look = "-" if trace.joined else "+"
        if trace.measured is not None:
            points = trace.x(trace.measured.curve), trace.measured.stress
            axes.plot(*points, "o", color=style.GREY, mfc="none", mew=0.7, ms=3)
        axes.plot(x, trace.stress, look, color=style.COLOURS[0], lw=2.2, label=result.family)
        draw_bands(axes, [trace], style.COLOURS)
        for (name, parts), colour in zip(lines.items(), style.COLOURS[1:], strict=False):
            axes.plot(x, parts[index], look, color=colour, lw=1, label=name)
        if of_card is not None:
            axes.plot(x, of_card[index], "--" if trace.joined else "x", color=style.INK, lw=1, label="card")
        if index == 0:
            style.legend(axes)
        figures[panel.title + ("" if trace.measured else ", not measured")] = figure
    return figures


def _name(trace: Trace, symmetry: str) -> str:
    name = mode_name(trace.path, symmetry)
    return name if trace.axis == 1 else f"{name}, axis {trace.axis}"


def _strain(trace: Trace, curve: Curve) -> np.ndarray:
    return 100 * (trace.x(curve) - LOAD_MODES[curve.mode].rest)
