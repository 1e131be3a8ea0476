"""Solvers that read Abaqus's keywords, and call a subroutine of ours in Fortran."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from cannzoo.codegen.routines import Routine
from cannzoo.export import entry_points
from cannzoo.export.decks import KeywordTarget
from cannzoo.export.drivers import Returned
from cannzoo.export.entry_points import EntryPoint
from cannzoo.export.material import Material

# After the material's own state, a deck may ask for the range factor and for its largest value so far.
RANGE_STATES = 2


class Interface(NamedTuple):
    """What a subroutine's template is shown: its `entry` point, the moduli at rest, and its `symbol`."""

    entry: EntryPoint
    shear: float
    bulk: float
    symbol: str


class UserMaterial(KeywordTarget):
    """The subroutine `entry`, whose source is the template `interface`. It takes foams and histories."""

    entry: EntryPoint
    interface: str
    source = "material.f"
    why_no_foam = why_no_history = ""

    @abstractmethod
    def parts(self, material: Material) -> list[Routine]:
        """What the subroutine calls."""

    def files(self, material: Material) -> dict[str, str]:
        shown = Interface(self.entry, material.shear, material.bulk, self.symbol)
        code = material.program.fortran(self.interface, self.parts(material), shown)
        return super().files(material) | {self.source: code + self.ending(material)}

    def ending(self, material: Material) -> str:
        """What follows the material's own source. A named one is chosen by its name."""
        return "\n" + entry_points.choice({self.entry: [material.name]}) if material.name else ""

    @property
    def symbol(self) -> str:
        """The material's name in upper case, as a solver passes it, or MATERIAL."""
        return self.prefix.partition("_")[2].upper() or "MATERIAL"

    @staticmethod
    def state_keywords(material: Material) -> list[str]:
        """`*DEPVAR` for the material's own state, and how to ask for the range factor too."""
        size, last = material.state_size, material.state_size + RANGE_STATES
        hint = f"** With a *DEPVAR of {last}, SDV{last - 1} is the range factor and SDV{last} its maximum."
        return [*([hint] if material.checked else []), *(["*DEPVAR", str(size)] if size else [])]


def with_range(state: np.ndarray) -> np.ndarray:
    """State variables as a deck has them that asks for the range factor."""
    return np.append(state, np.zeros(RANGE_STATES))


def returned(P: np.ndarray, W: float | None, A: np.ndarray | None, variables: np.ndarray) -> Returned:
    """A response, with the state `variables` split as `with_range` joined them."""
    return Returned(P, W, A, variables[:-RANGE_STATES], variables[-RANGE_STATES])
