"""What the user should know of one fit."""

from cannzoo.data import Experiment
from cannzoo.data.plateau import may_be_a_foam
from cannzoo.errors import option
from cannzoo.folder import Estimate
from cannzoo.layers.functions import LOCKING
from cannzoo.layers.parameters import Extent
from cannzoo.text import percent
from cannzoo.training.directions import what_directions_leave_open
from cannzoo.training.trained import Trained

# An error of a fifth of the spread is an R² of 0.96.
POOR = 0.2


def findings(trained: Trained, parameters: list[Estimate]) -> list[str]:
    """The fit's own notes, and a sentence for each thing that is wrong with it or left open."""
    notes, model, rows = list(trained.notes), trained.model, trained.rows
    if rows.has_angles or (model.symmetry == "orthotropic" and not parameters):
        notes += what_directions_leave_open(model, rows)
    elif model.fibres is not None and model.fibres.angle == "axis":
        notes.append(
            "The fibre angle is not identified: tests along the axes cannot tell +θ from −θ. The fibre lies "
            f"along axis {1 + round(abs(model.fibres.degrees) / 90)}, which fits better than the other and "
            f"adds no shear coupling that was not measured. If you know it, give {option('fibre_angle')}."
        )
    if model.psi.locking(Extent.of(rows.loads.F[rows.counted])) > LOCKING:
        notes.append(
            "Some states lie past 99 % of the way to locking. There the law continues as a parabola, "
            "and the formula does not hold."
        )
    if trained.error > POOR:
        notes += poor_fit(trained.error)
        if model.symmetry == "isotropic" and len(rows.directions) > 1:
            notes.append(
                "An isotropic model is the same in every direction. If the curves differ by their angle, fit "
                f"one with fibres, such as {option('model', 'holzapfel')}."
            )
    return [*notes, *unidentified(parameters)]


def assumed_incompressible(data: Experiment, error: float) -> list[str]:
    """A sentence if the data may be a foam's, and the user has not said. `error` is that of the fit."""
    if data.compressible or data.incompressible or not (doubt := may_be_a_foam(data.curves, error > POOR)):
        return []
    return [
        f"The material is assumed to be incompressible, but {doubt}. For a foam or a sponge, add "
        f"{option('compressible', True)}. For a solid, {option('compressible', False)} drops this note."
    ]


def poor_fit(error: float) -> list[str]:
    return [f"The fit is poor: it errs by {percent(error)} of the curves' spread."] if error > POOR else []


def unidentified(parameters: list[Estimate]) -> list[str]:
    if not (unknown := [estimate.name for estimate in parameters if estimate.status == "unidentified"]):
        return []
    return [
        f"The data do not identify {', '.join(unknown)}. "
        "Fix or bound what you know, add another load mode, or choose a simpler law."
    ]
