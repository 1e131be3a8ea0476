"""The families of compressible materials."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic import Field

from cannzoo.checks import is_stable
from cannzoo.errors import InputError
from cannzoo.families.classical import Classical, ClassicalOptions
from cannzoo.families.energy import NamedFamily
from cannzoo.models import Hyperelastic
from cannzoo.training.foams.hyperfoam import fit_hyperfoam, shows_poisson_effect
from cannzoo.training.foams.network import NetworkFit, first_fits, stable_network
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained

# As many as solvers take.
MAX_TERMS = 6
# From this exponent up, a term is polyconvex.
_STABLE_EXPONENT = 1.0


def network_fits(rows: Rows, job: Job) -> list[NetworkFit]:
    """The network's first fits, which tell every family of foams the data's error and what to expect."""
    return job.once((first_fits, rows), lambda: first_fits(rows))


@dataclass(frozen=True)
class FoamNetwork(NamedFamily):
    @property
    def takes_expectations(self) -> bool:
        """A foam has its own."""
        return False

    def train(self, rows: Rows, job: Job) -> Trained:
        return stable_network(network_fits(rows, job), job.seed)


class HyperfoamOptions(ClassicalOptions):
    terms: int | None = Field(default=None, ge=1, le=MAX_TERMS, description=f"from 1 to {MAX_TERMS}")


@dataclass(frozen=True)
class Hyperfoam(Classical):
    options: HyperfoamOptions = field(default_factory=HyperfoamOptions)

    @property
    def takes_expectations(self) -> bool:
        """A foam has its own."""
        return False

    def variants(self) -> list[Self]:
        return [self.with_options({"terms": terms}) for terms in (1, 2, 3)]

    def with_known(self, parameters: Collection[str]) -> Self:
        return self.with_options({"terms": max(-(-len(parameters) // 3), 1)})

    def build(self, seed: int = 0, unit: str = "", fibre_angle: float | str | None = None) -> Hyperelastic:
        model = super().build(seed, unit, fibre_angle)
        for name, ends in model.psi.limits.items():
            if name.startswith("nu") and not all(end is None or -1 < end < 0.5 for end in ends):
                raise InputError(f"{name} is a Poisson's ratio, and must be above −1 and below 0.5.")
            if name.startswith("alpha") and ends == (0, 0):
                raise InputError(f"{name} must not be 0. The formula is {model.psi.formula}.")
        return model

    def train(self, rows: Rows, job: Job) -> Trained:
        trained = self._fitted(self.build(job.seed, rows.unit), rows, job)
        if not self.options.stabilise or is_stable(trained.model, rows.checked_range(trained.model)):
            return trained
        model = self.build(job.seed, rows.unit)
        for alpha in model.psi.alpha:
            model.psi.limits.setdefault(alpha.name, (_STABLE_EXPONENT, None))
        note = f"The closest fit was unstable, so the exponents were kept from {_STABLE_EXPONENT:g} up."
        stable = self._fitted(model, rows, job)
        return replace(stable, notes=[note, *stable.notes])

    def _fitted(self, model: Hyperelastic, rows: Rows, job: Job) -> Trained:
        if not shows_poisson_effect(rows):
            for nu in model.psi.nu:
                model.psi.limits.setdefault(nu.name, (0.0, 0.0))
        self.require_points(model, rows)
        flexible = network_fits(rows, job)[0]
        expected = flexible.expected if self.options.prior == "auto" else None
        return fit_hyperfoam(
            model, rows, expected, flexible.error, job.seed, self.restarts * (1 + model.psi.terms)
        )
