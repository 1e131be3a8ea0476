"""Whole source files: the routines of one material, in a template."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache

import jinja2

from cannzoo.checks.range_factor import RangeFactor
from cannzoo.codegen import routines, source
from cannzoo.codegen.range_factor import range_ratios
from cannzoo.codegen.routines import Routine
from cannzoo.codegen.time_step import time_step
from cannzoo.mechanics.volumetric import Volumetric
from cannzoo.models import Hyperelastic, Inelastic


@dataclass(frozen=True)
class Program:
    """The code of `factor` × the model's energy + `volumetric`, under the comment lines `header`.

    The names that a caller sees start with `prefix`. With a `range_factor`, the code can also tell how
    far a state is past the checked range. Programs that share `made` trace and differentiate a model once,
    so its weights must not change between them.
    """

    model: Hyperelastic | Inelastic
    factor: float
    volumetric: Volumetric
    header: Sequence[str] = ()
    prefix: str = "cannzoo"
    range_factor: RangeFactor | None = None
    made: dict[Hashable, list[Routine]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def elastic(self) -> Hyperelastic:
        return self.model.elastic if isinstance(self.model, Inelastic) else self.model

    def energies(self, tangent: bool = True) -> list[Routine]:
        """`energy_of` and `volumetric`: all that a solver needs which takes an energy's derivatives."""
        return self.response(tangent)[:2]

    def response(self, tangent: bool = True) -> list[Routine]:
        """The routines behind `respond`, which takes C to the stress and, with `tangent`, the stiffness."""
        if (key := (self.model, self.factor, tangent)) not in self.made:
            self.made[key] = self._of_model(tangent)
        energy_of, *others = self.made[key]
        return [energy_of, routines.volumetric(self.volumetric), *others]

    def _of_model(self, tangent: bool) -> list[Routine]:
        features, energy_of = self.elastic.feature_set, routines.energy(self.elastic, self.factor, tangent)
        parts = [energy_of, routines.features_of(features), routines.chain_rule(features, energy_of)]
        if isinstance(self.model, Inelastic):
            parts.append(time_step(self.model, self.factor, tangent))
        return parts

    def c(self) -> str:
        """C99, and C++ too, that defines `cannzoo_material` and `cannzoo_solid`, or their updates."""
        listing = Listing(self, source.C, [*self.response(), *routines.at_gradient()])
        return template("codegen/templates/material.c.jinja").render(code=listing)

    def fortran(self, interface: str, parts: Sequence[Routine], solver: object = None) -> str:
        """A module of `parts` in fixed form. The template `interface` adds what the `solver` calls."""
        listing = Listing(self, source.FORTRAN, parts)
        return source.fixed_form(template(interface).render(code=listing, solver=solver))


class Listing:
    """What a source template is shown: routines as statements of one language."""

    def __init__(self, program: Program, language: source.Language, parts: Sequence[Routine]) -> None:
        self.program, self.number = program, language.number
        self.features = program.elastic.feature_set
        self.prefix, self.state_size = program.prefix, program.model.state_size
        if program.range_factor:
            parts = [*parts, range_ratios(program.range_factor)]
        self.bodies = {part.name: source.Body(part, language) for part in parts}
        self.operations = set().union(*(body.operations for body in self.bodies.values()))
        self.has_long_vectors = any(body.has_long_vectors for body in self.bodies.values())
        self.tangent = "H" in self.bodies["energy_of"].outputs
        # The number of planes of the checked range; 0 if that is not known.
        self.planes = len(program.range_factor.planes) if program.range_factor else 0


def template(path: str) -> jinja2.Template:
    """A template of source, keywords or Markdown, by its path in this package."""
    return _environment().get_template(path)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cannzoo", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
