"""What a solver's module provides."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from cannzoo.codegen.listing import template
from cannzoo.export.compressibility import BULK_MULTIPLE, Accuracy, MeasuredTests
from cannzoo.export.drivers import Returned
from cannzoo.export.element_tests import element_tests, expected_csv
from cannzoo.export.material import Material, Model
from cannzoo.mechanics.volumetric import Volumetric


class Target(ABC):
    """One way into one solver. A subclass may refuse the model, with an `InputError`, in any method.

    The self-check compiles the file `source`, if there is one, together with the `stand_ins` for files
    that the solver would supply, and calls it through `drive`, or `drive_step` if the model has a history.

    Each of the three `why_` attributes is the reason for refusing a kind of material, and empty in a target
    that takes that kind.
    """

    title: str
    source = ""
    stand_ins: Mapping[str, str] = MappingProxyType({})
    why_no_foam = "it has no energy that couples shape and volume"
    why_no_history = "it keeps no state between time steps"
    why_not_incompressible = "it needs a finite bulk modulus"

    def __init__(self, model: Model) -> None:
        self.model = model
        # What the names in the compiled `source` start with. `export` sets it.
        self.prefix = "cannzoo"

    @abstractmethod
    def files(self, material: Material) -> dict[str, str]:
        """The names and ASCII texts of the export's files, but for `README.md` and `expected.csv`."""

    @abstractmethod
    def instructions(self, material: Material) -> str:
        """This solver's part of the README."""

    def drive(self, library: ctypes.CDLL, F: np.ndarray, R: np.ndarray) -> Returned:
        """Call the compiled `source` as the solver would, at one F [3, 3] with the material's axes R.

        By default, that is a time step with no state.
        """
        return self.drive_step(library, F, R, np.zeros(0), 0.0)

    def drive_step(
        self, library: ctypes.CDLL, F: np.ndarray, R: np.ndarray, state: np.ndarray, dt: float
    ) -> Returned:
        """The same for a model with a history, in a time step of `dt` from the old `state`."""
        raise NotImplementedError

    def substitute(self, material: Material) -> Material:
        """The material to write. A solver that lacks its law returns `material.standing_in(...)`."""
        return material

    def facts(self, material: Material) -> dict[str, str]:
        """Further lines of the header, by name. One replaces a line of the same name."""
        return {}

    def expected(self, material: Material) -> str:
        """The text of `expected.csv`."""
        return expected_csv(material)

    def shear_modulus(self, material: Material) -> float:
        """The modulus by which a Poisson's ratio stands for a bulk modulus."""
        return material.shear

    def volumetric(self, tests: MeasuredTests, bulk: float | None) -> Volumetric:
        """The volumetric energy for the user's `bulk` modulus, or the default."""
        return Volumetric(bulk or tests.sufficient_bulk(BULK_MULTIPLE))

    def notes(self, material: Material, accuracy: Accuracy | None) -> list[str]:
        """What the user must know of this export, beyond its header."""
        return []

    def render(self, name: str, material: Material) -> str:
        """A template that lies beside the solvers' modules."""
        page = template(f"export/targets/{name}.jinja")
        return page.render(target=self, material=material, tests=element_tests(material))
