"""Solvers that read Abaqus's keywords: the material's keywords, and a deck for each one-element test."""

from abc import abstractmethod

from cannzoo.codegen.listing import template
from cannzoo.export.cube import Cube
from cannzoo.export.element_tests import element_tests
from cannzoo.export.material import Material
from cannzoo.export.target import Target


class KeywordTarget(Target):
    """`deck` is the template of the tests, in which the material fills one `element`."""

    element: str
    deck = "export/templates/deck.inp.jinja"

    @abstractmethod
    def keywords(self, material: Material) -> list[str]:
        """The lines that follow `*MATERIAL`."""

    def material_name(self, material: Material) -> str:
        """What a section calls the material. Solvers read keywords in upper case."""
        return (material.name or "cannzoo").upper()

    def files(self, material: Material) -> dict[str, str]:
        comments = [f"** {line}" for line in material.header]
        lines = [*comments, f"*MATERIAL, NAME={self.material_name(material)}", *self.keywords(material)]
        if material.density:
            lines += ["*DENSITY", self.field(material.density)]
        files = {"material.inp": "\n".join(lines) + "\n"}
        deck = template(self.deck)
        for test in element_tests(material):
            files[f"{test.name}.inp"] = deck.render(
                target=self, material=material, test=test, cube=Cube(test)
            )
        return files

    @staticmethod
    def field(value: float) -> str:
        """A number within 20 characters: CalculiX cuts a longer field, and would lose its exponent."""
        return f"{value:.12e}"
