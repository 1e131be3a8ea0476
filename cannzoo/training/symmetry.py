"""What the rows show of a material's symmetry, and what they cannot."""

from dataclasses import replace

import numpy as np

from cannzoo.errors import InputError, option
from cannzoo.layers.energy import Symmetry
from cannzoo.mechanics import strain
from cannzoo.prior.symmetry import direction_evidence, disagreement
from cannzoo.text import Caution, percent
from cannzoo.training.directions import unseen_directions
from cannzoo.training.expectations import measurements
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.tissue import frame_for, tissue_fit

# A direction counts as loaded from this share of the largest strain on.
_LOADED = 0.2


def find_symmetry(rows: Rows, fibre_angle: float | None, job: Job) -> tuple[Symmetry, str]:
    """The highest symmetry that the data do not rule out, and a sentence on it."""
    kinds = _comparisons(rows)
    if fibre_angle is not None:
        return (_with_fibres(rows, fibre_angle, job) if kinds else "transverse"), ""
    if not kinds:
        return "isotropic", "No kind of test was run in two directions, so isotropy is assumed."
    job.progress("Looking for a preferred direction")
    scatter = [float(np.median(test.deviation)) for test in rows.cohort.tests] if rows.cohort else []
    scale, data = max([job.tuning.specimen_scale, *scatter]), measurements(rows)
    curves = rows.loads.curve if rows.names else np.zeros(len(rows), int)
    found = [direction_evidence(replace(data, used=kind), curves, scale, job.tuning) for kind in kinds]
    strongest = max((one for one in found if one.shows_fibres(job.tuning)), default=None)
    if strongest is None:
        return "isotropic", (
            "The data show no preferred direction: directions differ no more than noise and specimens do. "
            f"If you know of fibres, give {option('symmetry')}."
        )
    symmetry = _with_fibres(rows, None, job)
    return symmetry, (
        f"The data show a preferred direction: where tests compare directions, an isotropic energy errs by "
        f"{percent(strongest.isotropic_error)} of the stress, and one with fibres by "
        f"{percent(strongest.directional_error)}. The symmetry is {symmetry}."
    )


def _comparisons(rows: Rows) -> list[np.ndarray]:
    """The rows [n] of each kind of test that was run in more than one direction."""
    loads, kinds = rows.loads, []
    F, D = loads.F, loads.reading
    sheared = (F * (1 - np.eye(3))).any((1, 2))
    pulled = F[:, 0, 0] > 1
    sheet = ~sheared & ~loads.is_free
    crosswise = sheet & (F[:, 1, 1] > F[:, 0, 0]) & (F[:, 1, 1] > 1) & ((F[:, 0, 0] >= 1) | (F[:, 2, 2] < 1))
    for kind in (loads.is_free & pulled, loads.is_free & ~pulled, sheet, sheared):
        own = kind & rows.informative
        planes = np.unique((F[own] * (1 - np.eye(3))) != 0, axis=0)
        turned = len(np.unique((loads.axes[own, 0, :, None] * loads.axes[own, :1]).round(3), axis=0)) > 1
        if rows.stress[own].any() and (
            turned or len(planes) > 1 or D[own, 1, 1].any() or crosswise[own].any()
        ):
            kinds.append(own)
    return kinds


def _with_fibres(rows: Rows, angle: float | None, job: Job) -> Symmetry:
    """One family, if it explains the data as well. Tests along the axes cannot tell, so they get two."""
    if angle is None and not rows.shears_fibres:
        return "orthotropic"
    one, two = (frame_for(rows, symmetry, angle, job) for symmetry in ("transverse", "orthotropic"))
    if one.cost < two.cost + job.tuning.evidence:
        return "transverse"
    if angle is None and two.frame.angle:
        # Two families about axes that are free to turn follow any few directions, so only the fit decides.
        single, double = (tissue_fit(rows, rated.frame, job).posterior.scatter for rated in (one, two))
        if single <= np.hypot(double, job.tuning.direction_error):
            return "transverse"
    return "orthotropic"


def symmetry_notes(rows: Rows, symmetry: str, job: Job) -> list[str]:
    """For an isotropic fit, a curve that disagrees with the others. With fibres, what was never loaded."""
    if symmetry == "isotropic":
        return [*_disagreeing(rows, job), *unseen_directions(rows)]
    return _never_loaded(rows)


def _disagreeing(rows: Rows, job: Job) -> list[str]:
    if rows.cohort or not rows.names:
        return []
    try:
        found = disagreement(measurements(rows), rows.loads.curve, job.tuning)
    except InputError:
        return []  # No stable material follows these data, so no curve can be set against one.
    if found is None:
        return []
    name, *others = (rows.names[one].removesuffix(", axis 1") for one in (found.series, *found.alternatives))
    instead = f" The fault may instead lie with {' or '.join(map(repr, others))}." if others else ""
    difference = f"{100 * abs(found.factor - 1):.0f} % {'stiffer' if found.factor > 1 else 'softer'}"
    return [
        Caution(
            f"The curve {name!r} disagrees with the others: it is {difference} than they imply for an "
            "isotropic material, and the fit is a compromise. Check its specimen, its area and any friction."
            + instead
        )
    ]


def _never_loaded(rows: Rows) -> list[str]:
    E = strain.log_strain(rows.loads[rows.informative].material_F)
    least = _LOADED * np.abs(E).max()
    axes = [f"axis {i + 1}" for i in range(3) if E[:, i, i].max() < least]
    planes = [f"{i + 1}{j + 1}" for i, j in ((0, 1), (0, 2), (1, 2)) if np.abs(E[:, i, j]).max() < least]
    ways = {"stretched along": axes, "sheared in the plane": planes}
    never = [f"{way} {' or '.join(where)}" for way, where in ways.items() if where]
    if not never:
        return []
    return [f"The material was never {', nor '.join(never)}. There the stresses are the model's assumption."]
