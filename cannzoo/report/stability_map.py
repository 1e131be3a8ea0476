"""Where a model is stable in the plane of the stretches (λ1, λ2), with the measurements on it."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from cannzoo.checks.paths import deformations, direction
from cannzoo.checks.stability import margins
from cannzoo.mechanics import deformation
from cannzoo.mechanics.strain import principal
from cannzoo.models import elastic_part
from cannzoo.report import style
from cannzoo.report.traces import Material, thinned

REGIONS = {"stable": "#dcefe4", "not Drucker-stable": "#f7d58b", "not elliptic": "#e59a94"}
_GRID = 64
# A C₁₂ below this is too small to see.
_NO_SHEAR = 1e-3


def stability_figure(result: Material) -> Figure:
    tested = result.tested_range
    assert tested is not None
    model, foam = elastic_part(result.model), result.model.compressible
    figure, axes = style.panel("stretch λ₁", "stretch λ₂ = λ₃" if foam else "stretch λ₂", (4.5, 4.2))
    outline = tested.outline()
    measured, sheared = _measured(result)
    # Shear alone may leave the outline a speck.
    reach = 1.3 * max(
        np.abs(outline).max(), tested.size / 4, np.abs(np.log(measured[sheared])).max(initial=0)
    )
    stretches = np.exp(np.linspace(-reach, reach, _GRID))
    first, second = np.meshgrid(stretches, stretches)
    third = second if foam else 1 / (first * second)
    F = np.stack([first, second, third], axis=-1).reshape(-1, 1, 3) * np.eye(3)
    with np.errstate(all="ignore"):
        found = margins(model, F)
    stable, *unstable = REGIONS.values()
    axes.set_facecolor(stable)
    for margin, colour in zip((found.drucker, found.ellipticity), unstable, strict=True):
        # Only the sign is comparable from state to state; the cube root keeps the edge between them.
        signed = np.cbrt(np.nan_to_num(margin + found.tolerance, nan=-1.0)).reshape(first.shape)
        axes.contourf(first, second, signed, [-1e3, 0], colors=[colour])
    if foam:
        past = tested.factor(F).reshape(first.shape)
        axes.contour(first, second, past, [1], colors=[style.INK], linewidths=1.2)
    else:
        axes.fill(*np.exp(outline).T, fill=False, edgecolor=style.INK, lw=1.2)
    axes.plot(*measured[~sheared].T, "o", color=style.COLOURS[0], ms=3.2, mew=0)
    if sheared.any():
        axes.plot(*measured[sheared].T, "o", color=style.COLOURS[0], ms=3.2, mew=0.7, mfc="none")
    if reach > 0.9:
        ticks = np.outer(10.0 ** np.arange(-4, 5), (1, 2, 5) if reach < 2.5 else (1, 3)).ravel()
        for name in "xy":
            style.logarithmic(axes, name, FixedLocator(ticks.tolist()))
    else:
        axes.locator_params(nbins=7)
    axes.set(xlim=stretches[[0, -1]], ylim=stretches[[0, -1]])
    return figure


def _measured(result: Material) -> tuple[np.ndarray, np.ndarray]:
    """The stretches [n, 2] of the material's axes 1 and 2 at the measured states, and which also shear them.

    Simple shear lies in this plane only for an isotropic model that keeps its volume. Of a foam's tests,
    those with two equal stretches do.
    """
    model, whole = elastic_part(result.model), [curve for curve in result.experiment.curves if curve.series]
    if model.compressible:
        whole = [curve for curve in whole if curve.mode in ("uniaxial", "confined", "volumetric")]
    curves = [
        replace(curve.select(thinned(len(curve), len(whole))), angle=direction(curve, model.symmetry))
        for curve in whole
    ]
    states = [
        np.empty((0, 3, 3)),
        *deformations(model, [one for one in curves if one.mode != "simple_shear"]),
    ]
    if model.symmetry == "isotropic":
        sheared = [principal(deformation(one))[0] for one in curves if one.mode == "simple_shear"]
        states += [np.exp(strains[:, [0, 2, 1], None]) * np.eye(3) for strains in sheared]
    F = np.concatenate(states)
    C = F.mT @ F
    return np.sqrt(C[:, [0, 1], [0, 1]]), np.abs(C[:, 0, 1]) > _NO_SHEAR
