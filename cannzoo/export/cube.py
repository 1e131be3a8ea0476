"""The unit cube of the one-element tests, as every solver's decks describe it."""

from dataclasses import dataclass

import numpy as np

from cannzoo.codegen.listing import template
from cannzoo.export.element_tests import ElementTest, element_tests
from cannzoo.export.material import Material
from cannzoo.export.target import Target

NODES = ((0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1))


@dataclass(frozen=True)
class Cube:
    """The boundary conditions of one `test`. Nodes and axes are numbered from 1."""

    test: ElementTest

    nodes = NODES

    @property
    def title(self) -> str:
        return f"A unit cube in {self.test.description}. Compare with expected.csv."

    @property
    def moved(self) -> list[int]:
        """The nodes that move along axis 1."""
        return _face(2 if self.test.shear else 1, 1)

    @property
    def held(self) -> dict[int, list[int]]:
        """For each axis, the nodes that stay in place along it."""
        if self.test.shear:
            return {1: _face(2, 0), 2: _face(2, 0) + _face(2, 1), 3: _face(3, 0)}
        return {axis: _face(axis, 0) for axis in (1, 2, 3)}

    @property
    def free_faces(self) -> dict[int, list[int]]:
        """The nodes of each free face, by its normal. With fibres, they must be tied to stay parallel."""
        return {axis: _face(axis, 1) for axis, free in enumerate(self.test.free, 1) if free}

    @property
    def motion(self) -> list[tuple[float, float]]:
        """The time and the displacement of the `moved` nodes after each increment."""
        displacements = self.test.amounts - (0 if self.test.shear else 1)
        return list(zip(self.test.times.tolist(), np.round(displacements, 12).tolist(), strict=True))


def decks(target: Target, material: Material, form: str, suffix: str, **texts: str) -> dict[str, str]:
    """A deck for each one-element test, from the template `form` beside the solvers' modules."""
    deck, fibres = template(f"export/targets/{form}.jinja"), material.elastic.feature_set.tensor
    return {
        test.name + suffix: deck.render(
            texts, target=target, material=material, cube=Cube(test), fibres=fibres
        )
        for test in element_tests(material)
    }


def _face(axis: int, position: int) -> list[int]:
    return [number for number, node in enumerate(NODES, 1) if node[axis - 1] == position]
