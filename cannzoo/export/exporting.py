"""`export`: a checked folder of source, cards and decks for one solver."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from os import PathLike
from pathlib import Path

from cannzoo import devices, members
from cannzoo.checks import TestedRange
from cannzoo.checks.curve_laws import checked_material
from cannzoo.checks.physics import check_without_modes
from cannzoo.codegen.listing import template
from cannzoo.errors import InputError, option
from cannzoo.export.compressibility import MeasuredTests, loss_note
from cannzoo.export.header import header
from cannzoo.export.material import Material, Model
from cannzoo.export.options import (
    bulk_of_poisson,
    checked_difference,
    checked_name,
    require_poisson,
    solver_density,
)
from cannzoo.export.self_check import check_source
from cannzoo.export.target import Target
from cannzoo.export.targets import module_of
from cannzoo.files import new_folder, require_free
from cannzoo.folder import ModelLike, resolve
from cannzoo.mechanics.volumetric import Volumetric
from cannzoo.models import CurveLawSet, Hyperelastic, Inelastic


@dataclass(frozen=True)
class Export:
    """What was written. `error` is the compiled code's largest relative error, or None if none was run."""

    folder: Path
    title: str
    material: Material
    error: float | None
    notes: list[str]

    def __str__(self) -> str:
        files = ", ".join(sorted(path.name for path in self.folder.iterdir()))
        wrote = f"Wrote {self.folder} for {self.title}: {files}. README.md says how to run it."
        return "\n\n".join(["\n".join(self.material.header), *self.notes, wrote])


def export(
    model: ModelLike,
    to: str | Callable[[Model], Target],
    out: str | Path,
    *,
    bulk_modulus: str | float | None = None,
    unit: str | None = None,
    allow_unstable: bool = False,
    tested_range: TestedRange | None = None,
    self_check: bool = True,
    member: str | None = None,
    name: str | None = None,
    density: str | float | None = None,
    poisson: float | None = None,
    max_difference: float | None = None,
) -> Export:
    """Write a model, a zoo name or a model folder into the new folder `out`.

    `to` is one of `FORMATS`, or a subclass of `Target`. `bulk_modulus` is a text such as "2 GPa", or a
    number in `unit`, which defaults to the model's. `tested_range` serves a model that has no card. With
    `self_check`, the source is compiled where there is a compiler, and nothing is written unless it agrees
    with the model. `member` is "soft" or "stiff", for that member of a population in place of its mean.

    `name` is the material's in decks and source. `density` is a text such as "1100 kg/m^3", or a number in
    the solver's units. `poisson` sets the bulk modulus by the initial shear modulus; 0.5 is incompressible.
    `max_difference` is the share by which a built-in card may differ from the model, in place of 0.1.
    """
    make_target = to if callable(to) else import_module(module_of(to)).TARGET
    out, name = require_free(out), checked_name(name)
    folder = Path(model) if isinstance(model, str | PathLike) else None
    model = three_dimensional(model) if member is None else members.member(model, member)
    target: Target = make_target(model)
    checked = tested_range or TestedRange.stored(model)
    material = replace(Material.of(model, unit, checked), name=name, incompressible=poisson == 0.5)
    material = replace(material, max_difference=checked_difference(max_difference), folder=folder)
    if density is not None:
        material = replace(material, density=solver_density(density, material.unit))
    _require_taken(target, material)
    target.prefix = material.prefix
    bulk = _bulk_modulus(material, bulk_modulus, poisson)
    verdict = _verdict(model, checked, allow_unstable)

    material = target.substitute(material)
    # Compiling pays where the code is generated anyway, and where stiff fibres take many iterations.
    if target.source or material.elastic.feature_set.tensor:
        material = material.with_compiled()
    if poisson is not None and not material.incompressible:
        # A fitted card has a shear modulus of its own.
        bulk = bulk_of_poisson(poisson, target.shear_modulus(material))
    tests = MeasuredTests(replace(material, incompressible=False))
    volumetric = Volumetric(0.0) if material.compressible else target.volumetric(tests, bulk)
    accuracy = None if material.incompressible else tests.accuracy(volumetric)
    material = replace(material, volumetric=volumetric)
    material = replace(material, facts={**material.facts, **target.facts(material)})
    material = replace(material, header=header(material, verdict, accuracy))

    files = target.files(material) | {"expected.csv": target.expected(material)}
    notes, error = loss_note(tests, accuracy) + target.notes(material, accuracy), None
    with new_folder(out) as draft:
        for file, text in files.items():
            (draft / file).write_text(text, encoding="ascii")
        if self_check and target.source:
            error, finding = check_source(draft, target, material)
            notes.append(finding)
        readme = template("export/templates/README.md.jinja")
        text = readme.render(target=target, material=material, notes=notes)
        (draft / "README.md").write_text(text, encoding="utf-8")
    return Export(out, target.title, material, error, notes)


def three_dimensional(model: ModelLike) -> Model:
    """The material that a model, a result, a name or a folder stands for."""
    found = resolve(model)
    if isinstance(found, CurveLawSet):
        raise InputError(found.choice(model if isinstance(model, str | PathLike) else None))
    return found if isinstance(found, Hyperelastic | Inelastic) else checked_material(found)


def _require_taken(target: Target, material: Material) -> None:
    """Refuse a kind of material that the target does not take, for the target's own reason."""
    code = f"{option('to', 'calculix')}, {option('to', 'abaqus')} and {option('to', 'c')} take one."
    if material.compressible and target.why_no_foam:
        raise InputError(f"The export for {target.title} takes no foam: {target.why_no_foam}. {code}")
    if material.state_size and target.why_no_history:
        raise InputError(
            f"The export for {target.title} takes no material with a history: {target.why_no_history}. {code}"
        )
    if material.incompressible and not material.compressible and target.why_not_incompressible:
        raise InputError(
            f"The export for {target.title} cannot be exactly incompressible: "
            f"{target.why_not_incompressible}. Leave out {option('poisson')}, or give less than 0.5."
        )


def _bulk_modulus(material: Material, given: str | float | None, poisson: float | None) -> float | None:
    """The `given` bulk modulus, or else the measured one. None leaves it to `poisson` or to the target."""
    either = f"{option('bulk_modulus')} or {option('poisson')}"
    if material.compressible and (given is not None or poisson is not None):
        raise InputError(f"A foam's change of volume is part of its model, so it takes no {either}.")
    if given is not None and poisson is not None:
        raise InputError(f"Give {either}, not both: each sets the other.")
    require_poisson(poisson)
    return material.measured_bulk if given is None else material.modulus(given)


@devices.on_cpu
def _verdict(model: Model, checked: TestedRange | None, allow_unstable: bool) -> str:
    """The verdict on the model, if it may be exported."""
    permission = option("allow_unstable", True)
    if not checked:
        if not allow_unstable:
            raise InputError(
                "The model has no card with a checked range, so its stability is not known. Pass "
                f"{permission}, or in Python tested_range=TestedRange.of(model, data)."
            )
        return "NOT CHECKED, since the measured states are not known."
    # The card's verdict may be that of other weights.
    audit = check_without_modes(model, checked)
    if not audit.consistent:
        raise InputError(f"{audit.verdict} An inconsistent model cannot be exported.")
    if not audit.stable and not allow_unstable:
        raise InputError(
            f"{audit.verdict} A solver may diverge on it, or find a wrong solution. Fit with "
            f"{option('model', 'auto')}, which returns only stable models, or pass {permission}."
        )
    return audit.verdict if audit.stable else f"UNSTABLE. {audit.verdict}"
