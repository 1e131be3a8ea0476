"""The built-in cards of Abaqus. CalculiX shares those of isotropic rubbers and foams."""

from cannzoo.cards import ABAQUS_AND_CALCULIX
from cannzoo.cards.fibre_laws import DispersedFibres, direction
from cannzoo.cards.foam_law import HillFoam
from cannzoo.cards.laws import EightChain, Law, OgdenSeries, RivlinSeries, full_series, interleaved
from cannzoo.errors import InputError, option
from cannzoo.export.built_in import BuiltInTarget, chunks
from cannzoo.export.compressibility import TOLERATED_LOSS, Accuracy, MeasuredTests
from cannzoo.export.decks import KeywordTarget
from cannzoo.export.material import Material
from cannzoo.mechanics.volumetric import LogarithmicVolumetric, Volumetric
from cannzoo.models import Inelastic

# CalculiX replaces a D under 1e-10, even a zero, by a default of its own. A huge D switches a term off.
_LARGEST_BULK, _UNUSED_D = 2 / 1e-10, 1e30
_FIELDS_A_LINE = 8
_NAMED_SERIES = {"neo-Hookean": "NEO HOOKE", "Mooney-Rivlin": "MOONEY-RIVLIN", "Yeoh": "YEOH"}


class Card(BuiltInTarget, KeywordTarget):
    title = "Abaqus and CalculiX"
    element = "C3D8"
    deck = "export/targets/card.inp.jinja"
    forms = ABAQUS_AND_CALCULIX
    why_no_foam = why_no_history = why_not_incompressible = ""

    def alternative(self) -> str:
        return f"{option('to', 'calculix')} and {option('to', 'abaqus')} write the model as it is."

    def why_not(self, model: Inelastic) -> str:
        if model.compressible and model.viscosity is not None:
            return "how Abaqus relaxes a hyperfoam at large strains could not be confirmed"
        return ""

    def unconfirmed(self, material: Material) -> list[str]:
        if not (self.memory and self.memory.shares):
            return []
        doubts = ["that your version of Abaqus has Simo's form of the Prony series, as older ones do not"]
        if self.memory.mullins:
            doubts.append(
                "that the softening follows the long-term energy, and that the softened stress relaxes"
            )
        return doubts

    def substitute(self, material: Material) -> Material:
        material = super().substitute(material)
        if self.abaqus_only(material):
            self.title, self.element = "Abaqus", "C3D8" if material.compressible else "C3D8H"
        return material

    def abaqus_only(self, material: Material) -> bool:
        """Whether CalculiX cannot run the card: it lacks hybrid elements, histories and these fibres."""
        return material.incompressible or self.memory is not None or material.model.symmetry != "isotropic"

    def volumetric(self, tests: MeasuredTests, bulk: float | None) -> Volumetric:
        material, unit = tests.material, tests.material.unit
        form, wanted = self.volumetric_form(self.law(material)), super().volumetric(tests, bulk).bulk
        if wanted <= _LARGEST_BULK or self.abaqus_only(material):
            return form(wanted)
        accuracy = tests.accuracy(form(_LARGEST_BULK))
        if not bulk and (not accuracy or accuracy.loss <= TOLERATED_LOSS):
            return form(_LARGEST_BULK)
        largest = option("bulk_modulus", f"{_LARGEST_BULK:g} {unit}" if unit else _LARGEST_BULK)
        cost = f", which moves the model's curves by up to {100 * accuracy.loss:.2g} %" if accuracy else ""
        raise InputError(
            f"A bulk modulus of {wanted:g} {unit} gives D1 = {2 / wanted:.3g}, which CalculiX would silently "
            f"replace. {option('to', 'calculix')} or {option('to', 'abaqus')} has no such limit. For a card, "
            f"give {largest}{cost}, or work in a larger {option('unit')} of stress."
        )

    def volumetric_form(self, law: Law) -> type[Volumetric]:
        return LogarithmicVolumetric if isinstance(law, EightChain | DispersedFibres) else Volumetric

    def keywords(self, material: Material) -> list[str]:
        lines = self._elastic(material)
        if self.memory and self.memory.mullins:
            lines += self.block("*MULLINS EFFECT", list(self.memory.mullins))
        if self.memory and self.memory.shares:
            lines[0] += ", MODULI=INSTANTANEOUS"
            lines.append("*VISCOELASTIC, TIME=PRONY")
            # The volume does not relax.
            terms = zip(self.memory.shares, self.memory.times, strict=True)
            lines += [", ".join(map(self.field, (share, 0.0, time))) for share, time in terms]
        return lines

    def _elastic(self, material: Material) -> list[str]:
        def D(order: int) -> list[float]:
            if material.incompressible:
                return [0.0] * order
            return [2 / material.bulk, *[_UNUSED_D] * (order - 1)]

        match law := self.law(material):
            case RivlinSeries(C, kind) if kind in _NAMED_SERIES:
                return self.block(f"*HYPERELASTIC, {_NAMED_SERIES[kind]}", [*C, *D(law.order)])
            case RivlinSeries():
                constants = law.constants(full_series(law.order))
                return self.block(f"*HYPERELASTIC, POLYNOMIAL, N={law.order}", constants + D(law.order))
            case OgdenSeries(mu, alpha):
                return self.block(f"*HYPERELASTIC, OGDEN, N={len(mu)}", interleaved(mu, alpha) + D(len(mu)))
            case EightChain((mu,), locking_stretch):
                return self.block("*HYPERELASTIC, ARRUDA-BOYCE", [mu, locking_stretch, *D(1)])
            case DispersedFibres((mu, k1), k2, kappa):
                keyword = f"*ANISOTROPIC HYPERELASTIC, HOLZAPFEL, LOCAL DIRECTIONS={len(law.angles)}"
                return self.block(keyword, [mu / 2, *D(1), k1, k2, kappa])
            case HillFoam((mu,), (alpha,), (nu,)):
                # With N=1, CalculiX dies in its first factorisation.
                return self.block("*HYPERFOAM, N=2", [mu / 2, alpha, mu / 2, alpha, nu, nu])
            case HillFoam(mu, alpha, nu):
                return self.block(f"*HYPERFOAM, N={len(mu)}", [*interleaved(mu, alpha), *nu])
        raise AssertionError(f"{law.name} is none of the forms")

    def block(self, keyword: str, values: list[float]) -> list[str]:
        return [keyword, *(", ".join(map(self.field, row)) for row in chunks(values, _FIELDS_A_LINE))]

    def local_directions(self, material: Material) -> list[str]:
        """The fibres, as the last data lines of an `*ORIENTATION`."""
        law = self.law(material)
        angles = law.angles if isinstance(law, DispersedFibres) else []
        return [", ".join(map(self.field, direction(angle))) for angle in angles]

    def notes(self, material: Material, accuracy: Accuracy | None) -> list[str]:
        notes = super().notes(material, accuracy)
        if self.memory:
            notes.append(
                "Do not give this card to CalculiX, which skips *MULLINS EFFECT and *VISCOELASTIC, exits "
                f"with 0, and gives elastic results. {option('to', 'calculix')} writes a user material."
            )
        elif self.local_directions(material):
            notes.append(f"CalculiX does not know this law. {option('to', 'calculix-card')} writes its own.")
        elif material.incompressible:
            notes.append(
                "D = 0 needs Abaqus's hybrid elements. Do not give this card to CalculiX, which has none and "
                "silently takes a Poisson's ratio of its own."
            )
        return notes

    def instructions(self, material: Material) -> str:
        return self.render("card.md", material)


TARGET = Card
