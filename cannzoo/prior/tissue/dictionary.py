"""The fixed terms at the reach of some data, and the prior of their weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cannzoo.layers.ckan_basis import Basis
from cannzoo.layers.ckan_fibre_basis import (
    ACROSS,
    FAMILIES,
    MATRIX_TERMS,
    SHAPES,
    FibreTerms,
    family_ends,
)
from cannzoo.prior.tissue.material import Frame, Material, States
from cannzoo.prior.tissue.probes import Probes
from cannzoo.prior.tuning import Tuning

SIZE = MATRIX_TERMS + len(FAMILIES) * len(SHAPES)


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The matrix to `largest_I1`, and every family of fibres to its strain in `ends`."""

    frame: Frame
    largest_I1: float
    ends: np.ndarray

    @classmethod
    def reaching(cls, states: States) -> "Dictionary":
        largest_I1 = max(float(states.I1.max()), 3 + 1e-9)
        return cls(states.frame, largest_I1, family_ends(states.fibres[0]))

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.largest_I1, self.frame)

    @cached_property
    def terms(self) -> FibreTerms:
        return FibreTerms.of_families(self.ends)

    @cached_property
    def material(self) -> Material:
        """All the terms, each with the weight at which its largest stress within the reach is 1."""
        basis, terms = Basis.reaching(self.largest_I1), self.terms
        strengths = self.probes.strengths(self.probes.states.matrix(basis, terms))
        # A family that no probe strains far enough to start its last ramps is scaled as if one did.
        by_family = strengths[MATRIX_TERMS:].reshape(len(FAMILIES), len(SHAPES))
        by_family[:] = np.maximum(by_family, np.median(by_family, 0) / 2)
        return Material(self.frame, basis, terms, 1 / (strengths + 1e-300))

    def prior(self, tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation [SIZE] of the weights, up to a factor. None goes below zero."""
        counts = MATRIX_TERMS, (len(FAMILIES) - ACROSS) * len(SHAPES), ACROSS * len(SHAPES)
        shares, among = np.repeat([(tuning.matrix_share, 1, tuning.across_share), counts], counts, axis=1)
        together = shares * self.material.weights
        mean = together / among * np.where(np.arange(SIZE) < MATRIX_TERMS, 1, tuning.fibre_mean)
        return mean, tuning.tissue_spread * together / np.sqrt(among)
