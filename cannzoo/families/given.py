"""Models that the user brings: one of their own, or a fitted one to adapt to a similar material."""

from dataclasses import dataclass, field, replace

import numpy as np

from cannzoo.checks import TestedRange
from cannzoo.data import Experiment
from cannzoo.errors import InputError, option
from cannzoo.families.energy import EnergyFamily
from cannzoo.families.foams import network_fits
from cannzoo.layers import ClosedForm
from cannzoo.layers.nesting import nested
from cannzoo.models import Hyperelastic
from cannzoo.text import percent
from cannzoo.training.anchors import anchored
from cannzoo.training.findings import POOR
from cannzoo.training.foams.lateral import with_lateral_stress
from cannzoo.training.foams.tuning import trained_on
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained, copy, train

_RESTARTS = 4


@dataclass(frozen=True)
class OwnModel(EnergyFamily):
    """A model that the user built. A fit trains it in place, and a refit trains a fresh copy."""

    model: Hyperelastic = field(kw_only=True)
    afresh: bool = False

    @property
    def subject(self) -> str:
        return "a model that is already built"

    @property
    def takes_expectations(self) -> bool:
        return self.model.symmetry == "isotropic" and not self.model.compressible

    def fits_volume(self, compressible: bool) -> bool:
        return _fits_volume(self.model, compressible, "This model")

    def train(self, rows: Rows, job: Job) -> Trained:
        model = self.model
        if self.afresh:
            model = copy(model, rows.unit)
            model.adapted.assign(0.0)
            model.initialise(job.seed, model.extent(rows.loads.F[rows.counted]))
        model.convert(rows.unit)
        if rows.compressible:
            flexible = network_fits(rows, job)[0]
            rows = flexible.expected.added_to(rows, flexible.error) if self.options.prior == "auto" else rows
            rows = with_lateral_stress(rows)
        return train(model, rows, job.seed, _RESTARTS)

    def require_refittable(self) -> None:
        if any(not law.trainable for law in nested(self.model.psi, ClosedForm)):
            raise InputError(
                "This model's frozen law may have seen all the data. For a hybrid, give the family's name."
            )

    def refit(self, data: Experiment, rows: Rows, job: Job) -> np.ndarray:
        return EnergyFamily.refit(replace(self, afresh=True), data, rows, job)


@dataclass(frozen=True)
class FineTuning(EnergyFamily):
    """A copy of `parent`, scaled to the rows and trained on them while anchors keep its shape elsewhere.

    The anchors are the scaled parent's own stresses across its checked range, weighted lightly and by
    relative error: measured points overrule them, and where there are none they decide.
    """

    parent: Hyperelastic = field(kw_only=True)
    parent_range: TestedRange = field(kw_only=True)

    @property
    def subject(self) -> str:
        return f"{option('start_from')}, whose model is kept"

    @property
    def takes_expectations(self) -> bool:
        """The parent is the prior."""
        return False

    def fits_volume(self, compressible: bool) -> bool:
        return _fits_volume(self.parent, compressible, f"The model of {option('start_from')}")

    def train(self, rows: Rows, job: Job) -> Trained:
        model = copy(self.parent, rows.unit)
        model.multiply(_ratio(model, rows))
        held = anchored(rows, model, self.parent_range)
        trained = trained_on(model, held, job.seed, restarts=1)
        if trained.error > POOR:
            trained = trained_on(model, held, job.seed, restarts=2 * _RESTARTS)
        if trained.error > 2 * POOR:
            raise InputError(
                f"This material is too unlike that of {option('start_from')}: the fine-tuned model errs by "
                f"{percent(trained.error)} of the curves' spread. Leave the option out."
            )
        trained.status = "fine-tuned"
        trained.notes.append(
            "The model was fine-tuned: in modes and at strains that you did not measure, it keeps the shape "
            "of the model that it started from."
        )
        return trained


def _fits_volume(model: Hyperelastic, compressible: bool, subject: str) -> bool:
    if compressible and not model.compressible:
        raise InputError(
            f"{subject} is incompressible, and these data are of a material that changes its volume. "
            "Give a foam's model, or none."
        )
    return model.compressible


def _ratio(model: Hyperelastic, rows: Rows) -> float:
    """Measured over predicted stress, at the smaller strains: past its data a parent may be wild."""
    predicted, strain = model.predict_stress(rows.loads), rows.strain
    near = rows.informative & (strain <= np.median(strain[rows.informative])) & (predicted != 0)
    if not (ratio := float(np.median(rows.stress[near] / predicted[near]))) > 0:
        raise InputError(f"The stresses oppose those of the {option('start_from')} model. Check their sign.")
    return ratio
