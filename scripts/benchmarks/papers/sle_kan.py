"""The studies of the SLE–KAN paper. Their plots go to results/."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure

import cannzoo
from benchmarks.common import percent, picture, table
from cannzoo.families.table import LAWS
from cannzoo.layers import SLELayer
from cannzoo.models import KANModel
from cannzoo.report.law_plots import plot_laws
from cannzoo.training import cross_validate
from cannzoo.training.job import Job
from cannzoo.training.scores import r_squared

# The RMSE in strain, by β.
PAPER_TABLE_2 = {0.5: 1.6e-3, 1: 1.7e-3, 5: 1.2e-2, 10: 2.1e-2}
# E in MPa, α and γ.
PAPER_TABLE_3 = {
    "uniaxial": (1.059, 1.538, 0.463),
    "equibiaxial": (3.120, 3.168, 0.713),
    "planar": (1.490, 2.480, 0.568),
}
TRAINING = np.linspace(-10, 10, 1000)
HELD_OUT = np.random.default_rng(0).uniform(-10, 10, 20_000)


def synthetic() -> str:
    """The paper's Table 2: `kan` on its Equation 1, at stresses that it was not trained on."""
    figure, rows = Figure(figsize=(11, 11), layout="constrained"), []
    for axes, (beta, published) in zip(figure.subplots(4, 3), PAPER_TABLE_2.items(), strict=True):
        laws = {grid: KANModel(grid=grid) for grid in ("uniform", "adaptive")}
        for law in laws.values():
            law.fit(TRAINING, _equation_1(TRAINING, beta), verbose=0)
        errors = [_rms(law.strain(HELD_OUT) - _equation_1(HELD_OUT, beta)) for law in laws.values()]
        limit = f"{laws['adaptive'].strain_limit * beta:.4f}"
        rows.append([beta, *(f"{error:.1e}" for error in (published, *errors)), limit])
        _draw_splines(axes, laws, beta)
    figure.savefig(picture("sle-kan-synthetic.png"), dpi=110)
    header = ["β", "RMSE in strain: the paper", "`kan`, uniform grid", "`kan`", "Learned over true limit"]
    return table(header, rows)


def treloar() -> str:
    """The laws of each of Treloar's modes, and what one material makes of all three."""
    data = cannzoo.load_data("treloar")
    laws = {family: cannzoo.fit(data, family) for family in ("sle", "sle-kan", "kan")}
    rows = [["R² of the paper's Table 3, at best", *(f"{_published_r2(one):.2f}" for one in data.curves)]]
    for family, result in laws.items():
        rows.append([f"R² of `{family}`", *_scores(score.r2 for score in result.scores.values())])
    for family in laws:
        errors = [f"{_left_out_error(curve, family):.3f}" for curve in data.curves]
        rows.append([f"RMSE of `{family}` at left-out points [MPa]", *errors])
    for mode, law in laws["sle-kan"].model.items():
        r2 = [r_squared(curve.stress, law.material().curve_stress(curve)) for curve in data.curves]
        rows.append([f"R² of the {mode} `sle-kan`'s energy", *_scores(r2)])
    solid = cannzoo.fit(data, "sle-3d")
    rows.append(["R² of one `sle-3d`", *_scores(score.r2 for score in solid.scores.values())])

    fits = _law_fits()
    for kind in ("fit", "correction", "compliance", "loss"):
        plot_laws(fits, kind).savefig(picture(f"sle-kan-treloar-{kind}.png"), dpi=110)
    return table(["Treloar's rubber", *(curve.name for curve in data.curves)], rows)


def prescribed_limits() -> str:
    """The size of the spline's correction under the paper's two prescribed values of γ."""
    corrections = []
    for gamma in (0.5, 0.8):
        fits = _law_fits(gamma)
        corrections += [fit.correction for fit in fits]
        for kind in ("fit", "loss"):
            plot_laws(fits, kind).savefig(picture(f"sle-kan-gamma-{gamma}-{kind}.png"), dpi=110)
    return (
        f"Under a prescribed γ of 0.5 or 0.8, the correction of `sle-kan` is {percent(min(corrections))} to "
        f"{percent(max(corrections))} of the stress."
    )


def _equation_1(stress: np.ndarray, beta: float) -> np.ndarray:
    """The strain, for α = 2."""
    return stress / np.sqrt(1 + (beta * stress) ** 2)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(values**2)))


def _scores(r2: Iterable[float]) -> list[str]:
    return [f"{value:.4f}" if value > 0 else "below 0" for value in r2]


def _draw_splines(axes: np.ndarray, laws: dict[str, KANModel], beta: float) -> None:
    strain, spline, compliance = axes
    strain.plot(TRAINING, _equation_1(TRAINING, beta), c="0.8", lw=5, label="Equation 1")
    strain.plot(TRAINING, laws["adaptive"].strain(TRAINING), label="KAN")
    for grid, law in laws.items():
        knots = law.table()
        spline.plot(knots["stress"], knots["strain"], ".-", ms=4, lw=0.6, label=grid)
        compliance.step(knots["stress"], knots["compliance"], where="post", label=grid)
    compliance.set_yscale("log")
    for one, label in zip(axes, ("strain", "spline g(|τ|)", "compliance dε/dτ"), strict=True):
        one.set(xlabel="stress", ylabel=label, title=f"β = {beta}")
        one.legend(frameon=False)


def _law_fits(gamma: float | None = None) -> list:
    """`sle-kan` on each of Treloar's curves, with what its plots need."""
    return LAWS["sle-kan"].with_options({"gamma": gamma}).train(cannzoo.load_data("treloar"), Job())[0]


def _published_r2(curve: cannzoo.Curve) -> float:
    """The better R² of the paper's law as nominal and as Cauchy stress, at the points within its limit."""
    published = SLELayer(*PAPER_TABLE_3[curve.name]).stress(np.log(curve.amount)).numpy()
    within = np.isfinite(published)
    return max(
        r_squared(one[within], published[within]) for one in (curve.stress, curve.stress * curve.amount)
    )


def _left_out_error(curve: cannzoo.Curve, family: str) -> float:
    """The RMSE at the curve's inner points, each predicted by a law that was fitted without it."""
    validation = cross_validate(family, cannzoo.Experiment((curve,), "MPa"), "point")
    return _rms(validation.predicted["point"] - curve.stress)
