"""The band of a fit, and the further test that would narrow it most."""

import numpy as np

from cannzoo.errors import InputError
from cannzoo.folder.band import (
    Band,
    FoamBand,
    MeanBand,
    PopulationBand,
    PosteriorBand,
    ResidualBand,
    coordinates,
)
from cannzoo.folder.population import Population
from cannzoo.mechanics import Loads
from cannzoo.models import Hyperelastic
from cannzoo.prior.tissue import Frame
from cannzoo.training.expectations import Expectations
from cannzoo.training.foams.unknowns import foam_tests
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.tissue import tissue_fit
from cannzoo.training.usual_tests import further_tests, usual_tests

_STRAINS = 200
# Below this share of the largest stress, errors are absolute.
_FLOOR = 0.1
# No test of a foam repeats more closely, however smooth its curve.
_LEAST_SCATTER = 0.005


def band_of(rows: Rows, predicted: np.ndarray, frame: Frame, job: Job) -> MeanBand:
    """The band of a model that gives the stresses `predicted` in these rows."""
    kept = rows.informative
    if rows.compressible:
        scatter, floor = _scatter(rows.stress[kept], predicted[kept])
        loads = rows.loads[kept]
        return FoamBand(
            scatter=max(scatter, _LEAST_SCATTER),
            floor=floor,
            states=_furthest(loads.typical_strains),
            sheared=bool(loads.is_sheared.any()),
        )
    try:
        if frame.symmetry == "isotropic":
            return PosteriorBand(posterior=Expectations.of(rows, job).posterior)
        return PosteriorBand(posterior=tissue_fit(rows, frame, job).posterior)
    except InputError:
        # No stable material follows these data, so only the model's own residuals are left.
        return residual_band(rows.loads[kept], rows.stress[kept], predicted[kept])


def with_scatter(band: MeanBand, rows: Rows) -> Band:
    """The band of a new specimen, if the rows are of several."""
    return PopulationBand(of_mean=band, population=Population.of(rows.cohort)) if rows.cohort else band


def residual_band(loads: Loads, stress: np.ndarray, predicted: np.ndarray) -> ResidualBand:
    scatter, floor = _scatter(stress, predicted)
    return ResidualBand(scatter=scatter, floor=floor, strains=_furthest(coordinates(loads)))


def _scatter(stress: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """The relative size of the residuals, and the stress below which it is an absolute one."""
    floor = _FLOOR * float(np.abs(stress).max())
    return float(np.sqrt(np.mean((predicted - stress) ** 2 / (predicted**2 + floor**2)))), floor


def _furthest(strains: np.ndarray) -> list:
    """Some of the strains [n, k], from the largest down. Those stand for the way to them."""
    strains = np.unique(strains.round(5), axis=0)
    return strains[np.argsort(-np.linalg.norm(strains, axis=1))][:: 1 + len(strains) // _STRAINS].tolist()


def advice(band: MeanBand, rows: Rows, model: Hyperelastic) -> str:
    """The test that a lab can run which would most narrow the bands of the usual tests."""
    if rows.compressible:
        unknown = foam_tests(rows, only_unknown=True)
        tests = unknown or foam_tests(rows)
        return _most_useful(band, foam_tests(rows), tests, always=bool(unknown))
    return _most_useful(
        band, usual_tests(rows, model.symmetry), further_tests(rows, model), always=rows.one_mode
    )


def _most_useful(band: MeanBand, usual: dict[str, Loads], tests: dict[str, Loads], always: bool) -> str:
    """Unless `always`, a test is advised only if it narrows the bands of the `usual` ones by a tenth."""
    everywhere = Loads.joined(usual.values())

    def width(after: Loads | None = None) -> float:
        return float(band.relative_deviation(everywhere, after).mean())

    before, widths = width(), {name: width(loads) for name, loads in tests.items()}
    best = min(widths, key=widths.__getitem__, default="")
    if not best or (widths[best] > 0.9 * before and not always):
        return "No further test in the usual load modes would narrow the bands much."
    gain = 5 * round(20 * (1 - widths[best] / before))
    by = f"by about {gain} % on average" if gain else "only a little"
    return f"The most useful further test is {best}. It should narrow the bands {by}."
