"""The constitutive KAN of a material with fibres."""

from typing import Any

import numpy as np
import tensorflow as tf

from cannzoo.layers.ckan import LearnedFunction, OnBasis, invariant_functions
from cannzoo.layers.ckan_basis import TENSORFLOW, Basis
from cannzoo.layers.ckan_fibre_basis import (
    FAMILIES,
    MATRIX,
    MATRIX_TERMS,
    STRETCHES,
    FibreTerms,
    eighth_norm,
    family_ends,
    fibre_stretches,
    ramp,
)
from cannzoo.layers.ckan_fibre_derivatives import WeightedTerms, fibre_derivatives
from cannzoo.layers.energy import Oriented, Symmetry
from cannzoo.layers.parameters import Shape, log_uniform
from cannzoo.layers.structure_tensor import FibreInvariants
from cannzoo.mechanics import Features
from cannzoo.mechanics.features import PAIRS


class FibreKAN(OnBasis, Oriented):
    """Ψ = f₁(Ī₁) + f₂(Ī₂) as in `ConstitutiveKAN`, plus fixed functions of fibre stretches, with weights ≥ 0.

    It is Drucker-stable and elliptic for any weights, at any strain. By default it holds every family of
    fibres, which `adapt` scales to the data. With a `size` it holds that many `terms`, which a fit then sets.
    The `kernel` holds the weights of the matrix first.
    """

    def __init__(self, symmetry: Symmetry = "orthotropic", size: int | None = None, **kwargs: Any) -> None:
        if symmetry == "isotropic":
            raise ValueError("An isotropic material has no fibres. Use `ConstitutiveKAN`.")
        super().__init__(symmetry=symmetry, **kwargs)
        self.size = size

    def build(self, shape: Shape) -> None:
        basis, terms = Basis.reaching(5.0), FibreTerms.of_families(np.full(len(FAMILIES), 0.5))
        terms = terms.take(np.arange(self.size or terms.size) % terms.size)
        start = log_uniform(1e-4, 0.01)
        self.kernel = self.add_parameter("kernel", start, (MATRIX_TERMS + terms.size,), low=0.0, decays=1.0)
        self.ends = self.add_constant("ends", basis.ends)
        self.factors = self.add_constant("factors", basis.factors)
        self.mix = self.add_constant("mix", terms.mix)
        self.knots = self.add_constant("knots", terms.knots)
        self.gains = self.add_constant("gains", terms.gains)

    def call(self, features: Features) -> tf.Tensor:
        return self._matrix_energy(features.I1, features.I2) + self._fibre_energy(self.fibres(features.C))

    def derivatives(self, vectors: tf.Tensor, order: int) -> list[tf.Tensor]:
        features = self.feature_set.unpack(vectors)
        matrix = self._matrix_derivatives([features.I1, features.I2], order)
        # The invariants are linear in C̄: they are C̄ @ `turn`.
        turn = tf.stack(list(self.fibres(tf.eye(len(PAIRS), dtype=vectors.dtype))), 1)
        terms = WeightedTerms(self.mix, self.knots, self.gains, self.kernel[MATRIX_TERMS:])
        fibres = fibre_derivatives(terms, features.C, turn, self.symmetry, order)
        results = [matrix[0] + fibres[0], tf.concat([matrix[1], fibres[1]], 1)]
        if order == 2:
            diagonal = tf.linalg.diag(tf.pad(matrix[2], [(0, 0), (0, len(PAIRS))]))
            results.append(diagonal + tf.pad(fibres[2], [(0, 0), (2, 0), (2, 0)]))
        return results

    def _matrix_derivatives(self, invariants: list[tf.Tensor], order: int) -> list[tf.Tensor]:
        """The energy [n], its slopes [n, 2], and for order 2 its curvatures [n, 2]. It has no mixed one."""
        with tf.GradientTape(watch_accessed_variables=False) as outer:
            if order == 2:
                outer.watch(invariants)
            with tf.GradientTape(watch_accessed_variables=False) as inner:
                inner.watch(invariants)
                energy = self._matrix_energy(*invariants)
            slopes = inner.gradient(energy, invariants)
        results = [energy, tf.stack(slopes, 1)]
        return results if order == 1 else [*results, tf.stack(outer.gradient(slopes, invariants), 1)]

    def _matrix_energy(self, I1: tf.Tensor, I2: tf.Tensor) -> tf.Tensor:
        weights = (self.kernel[:MATRIX_TERMS] * self.factors[:MATRIX_TERMS])[:, None]
        first, second = (
            branch.function(TENSORFLOW, invariant, self.ends[index], weights[branch.terms])
            for index, (branch, invariant) in enumerate(zip(MATRIX, (I1, I2), strict=True))
        )
        return tf.reshape(first + second, (-1,))

    def _fibre_energy(self, C: FibreInvariants) -> tf.Tensor:
        stretches, size = fibre_stretches(TENSORFLOW, C, self.symmetry), self.knots.shape[1]
        images = stretches.shape[1] // STRETCHES
        mix = tf.reshape(tf.transpose(self.mix, (1, 0, 2)), (STRETCHES, 2 * size))
        z = tf.reshape(tf.reshape(stretches - 1, (-1, STRETCHES)) @ mix, (-1, 2, size)) - self.knots
        # Eighth powers would underflow in float32.
        ramps = tf.cast(ramp(z, tf.nn.relu) * self.gains, tf.float64)
        energies = tf.reshape(
            tf.cast(eighth_norm(TENSORFLOW, ramps, tf.square), z.dtype), (-1, images * size)
        )
        return tf.reshape(energies @ tf.tile(self.kernel[MATRIX_TERMS:, None] / images, (images, 1)), (-1,))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "size": self.size}

    def adapt(self, features: Features) -> None:
        self.basis = Basis.reaching(float(np.max(features.I1)))
        if self.size is None:
            stretches = fibre_stretches(TENSORFLOW, self.fibres(features.C), self.symmetry)
            self.terms = FibreTerms.of_families(family_ends(np.asarray(stretches)))

    @property
    def terms(self) -> FibreTerms:
        """The fibre terms, for NumPy."""
        return FibreTerms(*(one.numpy().astype(float) for one in (self.mix, self.knots, self.gains)))

    @terms.setter
    def terms(self, terms: FibreTerms) -> None:
        for constant, value in zip((self.mix, self.knots, self.gains), terms, strict=True):
            constant.assign(value)

    def functions(self, points: int = 100) -> list[LearnedFunction]:
        """Those of Ī₁ and Ī₂, and the fibres' energy in planar tension in three directions from f."""
        functions = invariant_functions(self.basis, self.kernel.numpy(), points)
        squares = self.basis.ends[0] - 1
        stretch = np.linspace(1, np.sqrt((squares + np.sqrt(squares**2 - 4)) / 2), points)
        change, zero = stretch**2 - 1, np.zeros(points)
        for degrees in (0, 45, 90):
            cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
            C = 1 + cos * cos * change, 1 + sin * sin * change, stretch**-2, cos * sin * change, zero, zero
            energy = self._fibre_energy(
                FibreInvariants(*tf.constant(np.array(C), self.compute_dtype))
            ).numpy()
            name = f"stretch at {degrees}°"
            functions.append(LearnedFunction(name, stretch, energy - energy[0], np.gradient(energy, stretch)))
        return functions
