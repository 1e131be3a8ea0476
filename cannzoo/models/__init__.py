"""Keras models: three-dimensional materials, and laws of one load mode."""

from cannzoo import backend  # noqa: F401 (before Keras)
from cannzoo.models.base import LeastSquaresModel
from cannzoo.models.cann import CANN
from cannzoo.models.curve_law import CurveLaw
from cannzoo.models.curve_law_set import CurveLawSet
from cannzoo.models.hyperelastic import Hyperelastic
from cannzoo.models.inelastic import Inelastic, elastic_part
from cannzoo.models.kan import KANModel
from cannzoo.models.sle import HybridResidualModel, SLEModel

__all__ = [
    "CANN",
    "CurveLaw",
    "CurveLawSet",
    "HybridResidualModel",
    "Hyperelastic",
    "Inelastic",
    "KANModel",
    "LeastSquaresModel",
    "SLEModel",
    "elastic_part",
]
