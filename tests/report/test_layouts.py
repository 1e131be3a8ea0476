import base64
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

import cannzoo
from cannzoo import FitResult
from cannzoo.checks import TestedRange
from cannzoo.data import Curve, Experiment
from cannzoo.folder import Candidate, Estimate
from cannzoo.folder.band import ResidualBand
from cannzoo.layers import Holzapfel
from cannzoo.models import Hyperelastic
from cannzoo.report import OF_CURVES
from cannzoo.report.plots import plot_fit, residual_figure
from cannzoo.report.stability_map import REGIONS, stability_figure
from cannzoo.report.traces import fit_panels, unmeasured_panels
from cannzoo.text import not_modelled
from cannzoo.training.scores import scores

STRETCH = np.linspace(1, 3, 12)
# The nominal stress of a neo-Hookean material with μ = 1.
PULL = Curve("pull", "uniaxial", STRETCH, STRETCH - STRETCH**-2)


def mooney_rivlin(C10, C01):
    return cannzoo.define("mooney-rivlin", C10=C10, C01=C01, stress_unit="MPa").model


def result_of(*curves, model=None, name="rubber", **fields):
    model = model or mooney_rivlin(0.5, 0.0)
    model.convert("MPa")
    data = Experiment(curves, "MPa", name, fields.pop("credit", ""), fields.pop("data_notes", ()))
    return FitResult(
        model=model,
        data=data,
        family="neo-hookean",
        report=OF_CURVES,
        scores=scores(model, data),
        tested_range=TestedRange.of(model, data),
        **fields,
    )


def page_of(result):
    return result.report.html(result)


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def headings(page):
    return re.findall(r"<h2>(.*)</h2>", page)


def test_a_bare_fit_shows_only_what_it_has():
    page = page_of(result_of(PULL))
    assert headings(page) == [
        "Valid range",
        "Data and fit",
        "Predictions for unmeasured modes",
        "Stability and physics checks",
        "Data",
        "Limits",
    ]
    text = words(page)
    assert (
        text.index("consistent and stable")
        < text.index("uniaxial stretch 1 to 3 0.577 to 3")
        < text.index("RMSE")
    )
    assert "Initial shear modulus 1 MPa" in text
    assert not_modelled() in text
    assert "Do not rely" not in text
    assert "no stiffness" not in text
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    assert all(
        ElementTree.fromstring(base64.b64decode(source.partition(",")[2])) is not None for source in sources
    )


def test_a_full_result_shows_everything_and_keeps_text_as_text():
    odd = r"<script>$\oops$ {{ 7 }} 肌"
    model = mooney_rivlin(0.9, -0.3)
    result = result_of(
        replace(PULL, name=f"curve {odd}", stress_error=0.1 * STRETCH),
        model=model,
        name=f"file {odd}",
        credit=f"credit {odd}",
        data_notes=(f"reading {odd}",),
        notes=[f"note {odd}"],
        formula=f"formula {odd}",
        latex=r"\Psi",
        losses=[1.0, 0.01, 0.001],
        sparsity=[(1, 0.2), (2, 0.01)],
        parameters=[Estimate("mu", 1.25, "MPa", (1.0, np.inf), "unidentified")],
        ranking=[
            Candidate("gent", "isotropic", 2, 0.011, 0.022, True, "chosen"),
            Candidate("cann", "isotropic", 34, 0.001, None, False, "unstable"),
        ],
        reason=f"reason {odd}",
        advice=f"advice {odd}",
        band=ResidualBand(scatter=0.1, floor=0.1, strains=[(1, 0, 0, 0, 0)]),
    )
    page = page_of(result)
    text = words(page)
    assert "<script" not in page
    for part in ("curve", "file", "credit", "reading", "note", "formula", "reason", "advice"):
        assert f"{part} {odd}" in text
    for phrase in (
        "Do not rely on this model. It is unstable",
        "does not follow all the data",
        "2.2 % on the left-out end of its curve",
        "mu 1.25 MPa 1 to ∞ unidentified",
        "gent 2 1.1 % 2.2 % chosen",
        "cann 34 0.1 % – unstable",
        "Error against the number of terms",
        "Loss history",
        "90 % band",
        "standard errors",
    ):
        assert phrase in text


def test_a_hundred_long_curves_give_a_short_page():
    stretch = np.linspace(1, 3, 1000)
    exact = stretch - stretch**-2
    curves = [Curve(f"specimen {n}", "uniaxial", stretch, exact * (1 + n / 200)) for n in range(100)]
    page = page_of(result_of(*curves))
    assert len(page) < 1_500_000
    assert "specimen 99" in page
    assert "specimen 10<" not in page
    assert "the worst 30 of 100" in words(page)


def test_the_plot_draws_the_data_the_model_and_the_band(tmp_path):
    band = ResidualBand(scatter=0.1, floor=0.0, strains=[(2, 0, 0, 0, 0)])
    figure = plot_fit(result_of(replace(PULL, name=r"$\oops$", stress=1.1 * PULL.stress), band=band))
    figure.savefig(tmp_path / "plot.png")
    (axes,) = figure.axes
    (x, measured), (stretch, fitted) = (line.get_data() for line in axes.lines)
    assert np.allclose([x, measured], [STRETCH, 1.1 * PULL.stress])
    assert fitted == pytest.approx(stretch - stretch**-2)
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(1.1645 * PULL.stress[-1])


def test_every_trace_gets_the_band_of_its_own_states():
    model = mooney_rivlin(0.5, 0.1)
    curves = (
        PULL,
        Curve("sheet", "equibiaxial", STRETCH, STRETCH, "cauchy"),
        Curve("strip", "planar", STRETCH, STRETCH, stress_2=STRETCH),
        Curve("shear", "simple_shear", STRETCH - 1, STRETCH),
    )
    result = result_of(
        *curves, model=model, band=ResidualBand(scatter=0.1, floor=0.0, strains=[(1, 0, 0, 0, 0)])
    )
    for trace in (trace for panel in fit_panels(result) for trace in panel.traces):
        assert trace.band.mean(0) == pytest.approx(trace.stress)


def test_residuals_are_shares_of_the_peak():
    stress = PULL.stress.copy()
    stress[5] += 0.1 * stress[-1]
    strain, residual = residual_figure(result_of(replace(PULL, stress=stress))).axes[0].lines[1].get_data()
    assert strain == pytest.approx(100 * (STRETCH - 1))
    assert residual == pytest.approx(-10.0 * (np.arange(12) == 5), abs=1e-9)


def test_biaxial_curves_are_drawn_against_the_stretch_that_moves():
    held = Curve("held", "biaxial", np.ones(12), STRETCH, stretch_2=STRETCH, stress_2=STRETCH)
    first, second = (part.ravel() for part in np.meshgrid(STRETCH[:4], STRETCH[:4]))
    grid = Curve("grid", "biaxial", first, first, stretch_2=second)
    line, scatter = fit_panels(result_of(held, grid))
    assert line.labels[0] == "stretch λ₂"
    stretch = line.traces[1].path.stretch_2
    assert line.traces[1].stress == pytest.approx(stretch - stretch**-3)
    assert not scatter.traces[0].joined


def test_predictions_are_for_the_modes_that_no_curve_follows():
    both = Curve("both", "biaxial", STRETCH**0.3, STRETCH, stretch_2=STRETCH**0.3)
    result = result_of(PULL, both)
    compression, planar, shear = panels = unmeasured_panels(result)
    assert [panel.title for panel in panels] == ["uniaxial compression", "planar", "simple shear"]
    stretch = compression.traces[0].path.amount
    assert compression.traces[0].stress == pytest.approx(stretch - stretch**-2)
    assert stretch.min() < 0.5
    assert shear.traces[0].stress == pytest.approx(shear.traces[0].path.amount)
    assert np.abs(planar.traces[0].stress).max() <= 6


def test_the_map_colours_the_unstable_states():
    result = result_of(PULL, model=mooney_rivlin(1, -0.1))
    figure = stability_figure(result)
    canvas, (axes,) = FigureCanvasAgg(figure), figure.axes
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    # In equibiaxial tension this material is stable up to a stretch of 2.27.
    places = axes.transData.transform([(2.15, 2.15), (2.4, 2.4)]).astype(int)
    before, after = (to_hex(pixels[y, x] / 255) for x, y in places)
    assert before == REGIONS["stable"]
    assert after in (REGIONS["not Drucker-stable"], REGIONS["not elliptic"])
    assert np.allclose(axes.lines[0].get_data(), [STRETCH, STRETCH**-0.5])


def test_oblique_fibres_tested_in_shear_alone_have_a_report():
    gamma = np.linspace(-0.3, 0.3, 9)
    model = Hyperelastic(Holzapfel("transverse", fibre_angle=30.0))
    model.psi.named["mu"].assign(0.0)
    result = result_of(Curve("shear", "simple_shear", gamma, gamma), model=model)
    text = words(page_of(result))
    assert "fibre axis at 30°" in text
    assert "no stiffness" in text
    assert "simple shear 12 shear -0.3" in text


def test_pages_need_neither_tensorflow_nor_pyplot():
    code = (
        "import sys, cannzoo.report.page; assert not {'tensorflow', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
