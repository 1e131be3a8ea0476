"""FEBio 4: XML for a model that is one of its laws, and a plugin around the generated C for any other."""

import ctypes
from dataclasses import replace

import numpy as np

from cannzoo.cards.best import is_exact
from cannzoo.checks import TestedRange
from cannzoo.codegen.listing import template
from cannzoo.export.drivers import CYCLIC_PLACES, Returned
from cannzoo.export.febio_xml import QUADRATIC_PRESSURE, FebioMaterial, febio_files
from cannzoo.export.material import Material, Model
from cannzoo.export.target import Target
from cannzoo.export.targets.febio_card import FebioCard
from cannzoo.mechanics.volumetric import Volumetric
from cannzoo.models import Hyperelastic

_HEADERS = (
    "FEBioMech/FEElasticMaterial.h",
    "FEBioMech/FEUncoupledMaterial.h",
    "FECore/DumpStream.h",
    "FECore/FECoreKernel.h",
    "FECore/FEDomain.h",
    "FECore/FEPlotData.h",
    "FECore/sdk.h",
)


class Plugin(Target):
    title = "FEBio"
    source = "plugin.cpp"
    why_no_foam = why_no_history = ""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.stand_ins = dict.fromkeys(_HEADERS, '#include "febio_stand_in.h"\n') | {
            name: template(f"export/targets/{name}.jinja").render()
            for name in ("febio_stand_in.h", "febio_stand_in.cpp")
        }

    def files(self, material: Material) -> dict[str, str]:
        # FEBio adds the volumetric energy itself, in its three-field elements.
        generated = replace(material, volumetric=Volumetric(0.0)).program.c()
        plugin = template("export/targets/febio.cpp.jinja").render(
            material=material, generated=generated, pressure_model=QUADRATIC_PRESSURE
        )
        axes = (np.eye(3)[0], np.eye(3)[1]) if material.elastic.feature_set.tensor else None
        return {self.source: plugin} | febio_files(self, material, FebioMaterial(material.prefix, {}, axes))

    def instructions(self, material: Material) -> str:
        return self.render("febio.md", material)

    def drive_step(
        self, library: ctypes.CDLL, F: np.ndarray, R: np.ndarray, state: np.ndarray, dt: float
    ) -> Returned:
        inputs = [np.array(values, float, order="C") for values in (F, R, [dt], state)]
        energy, stress, tangent = outputs = [np.zeros(shape) for shape in (1, 6, (6, 6))]
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (*inputs, *outputs))
        library.febio_step(len(state), *pointers)
        sigma, c = stress[CYCLIC_PLACES], tangent[CYCLIC_PLACES][:, :, CYCLIC_PLACES]
        J, inverse = np.linalg.det(F), np.linalg.inv(F)
        spatial = c + np.einsum("ik,jl->ijkl", np.eye(3), sigma)
        A = J * np.einsum("ijkl,aj,bl->iakb", spatial, inverse, inverse)
        return Returned(J * sigma @ inverse.T, energy[0], A, inputs[-1])


def for_model(model: Model) -> Target:
    """The built-in law, if the model is one."""
    if isinstance(model, Hyperelastic) and is_exact(model, TestedRange.stored(model), FebioCard.forms):
        return FebioCard(model)
    return Plugin(model)


TARGET = for_model
