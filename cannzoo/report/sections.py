"""The sections of a material's page, for someone who must sign off a simulation. Each has its template."""

from markupsafe import Markup

from cannzoo.cards import best_card
from cannzoo.checks.physics import BEYOND
from cannzoo.data.modes import LATERAL
from cannzoo.layers import ConstitutiveKAN, FibreKAN
from cannzoo.layers.nesting import nested
from cannzoo.models import Hyperelastic, Inelastic, elastic_part
from cannzoo.report import history_plots, plots
from cannzoo.report.answer import Answer, other_notes, worst_first
from cannzoo.report.overview import overview_figure, rival_figures, shows_predictions, zoom_limit
from cannzoo.report.page import render
from cannzoo.report.stability_map import REGIONS, stability_figure
from cannzoo.report.traces import Material, fit_panels, unmeasured_panels
from cannzoo.result import FitResult
from cannzoo.training.rows import Rows
from cannzoo.training.scores import band_names

# The most series that the table of scores lists. Of more, it lists the worst.
MAX_ROWS = 30


def head(result: Material) -> Markup:
    picture = overview_figure(result) if result.experiment.series else None
    return render(
        "sections/head",
        result=result,
        answer=Answer.of(result),
        notes=other_notes(result),
        picture=picture,
        predicted=picture and shows_predictions(result),
    )


def valid_range(result: Material) -> Markup:
    return render("sections/valid_range", result=result)


def curves(result: Material) -> Markup:
    listed = list(result.scores.items())
    if len(listed) > MAX_ROWS:
        listed = (worst_first(result) or listed)[:MAX_ROWS]
    closer = {"Residuals": plots.residual_figure(result)}
    if (limit := zoom_limit(result)) is not None:
        closer["Small strains"] = overview_figure(result, limit)
    if result.model.compressible and any(curve.mode in LATERAL for curve in result.experiment.curves):
        closer["Lateral stretch"] = plots.lateral_figure(result)
    return render(
        "sections/curves",
        result=result,
        fits=[(panel, plots.fit_figure(panel)) for panel in fit_panels(result)],
        closer=closer,
        scores=listed,
        strains=[name for name in band_names() if any(name in score.bands for _, score in listed)],
    )


def parity(sample: Rows, result: Material) -> Markup:
    figures = {
        "Model against data": plots.parity_figure(sample, result),
        "Residuals": plots.sample_residual_figure(sample, result),
    }
    return render("sections/parity", score=next(iter(result.scores.values())), figures=figures)


def predictions(result: Material) -> Markup:
    modes = {mode.name: mode for mode in result.checks.modes}
    panels = [(panel, plots.prediction_figure(panel, modes)) for panel in unmeasured_panels(result)]
    return render("sections/predictions", result=result, panels=panels)


def history(result: Material) -> Markup:
    model, window, spectra = result.model, result.details.time_window, {}
    if not isinstance(model, Inelastic):
        return Markup()
    if len((series := model.prony()).times):
        spectra["Relaxation"] = history_plots.relaxation_figure(series, model.unit, window)
        spectra["Storage and loss moduli"] = history_plots.dynamic_figure(series, model.unit, window)
    against_time = history_plots.time_figure(result)
    return render("sections/history", against_time=against_time, spectra=spectra, window=window)


def rivals(result: Material) -> Markup:
    card = best_card(result.model, result.tested_range) if isinstance(result.model, Hyperelastic) else None
    card = None if card is None or card.exact else card
    others = {name: rival.model for name, rival in result.rivals.items()}
    figures = rival_figures(result, others, card.model if card else None) if card or others else {}
    return render("sections/rivals", figures=figures, card=card, rivals=others)


def stability(result: Material) -> Markup:
    return render(
        "sections/stability", result=result, drawing=stability_figure(result), regions=REGIONS, beyond=BEYOND
    )


def choice(result: Material) -> Markup:
    return render("sections/choice", result=result)


def formula(result: Material) -> Markup:
    return render("sections/formula", result=result)


def functions(result: Material) -> Markup:
    model = elastic_part(result.model)
    layers = [*nested(model, ConstitutiveKAN), *nested(model, FibreKAN)]
    learned = [one for layer in layers for one in layer.functions()]
    figures = {f"Function of {one.name}": plots.function_figure(one, model) for one in learned}
    return render("sections/functions", figures=figures, fibres=model.fibres is not None)


def training(result: Material) -> Markup:
    return render(
        "sections/training",
        sparsity=plots.sparsity_figure(result.sparsity) if result.sparsity else None,
        losses=plots.loss_figure(result.losses) if len(result.losses) > 1 else None,
    )


def source(result: FitResult) -> Markup:
    return render("sections/source", result=result, data=result.data)
