"""Drucker stability and ellipticity, from the tangent A = ∂P/∂F.

Drucker: the Kirchhoff stress does positive second-order work, dτ : dε > 0, on every increment dε of
logarithmic strain. The increment is laid on the current state without spin, so dτ is the Jaumann
increment and dτ : dε = d²/dt² Ψ(exp(t dε) F). On principal axes this asks that ∂τᵢ/∂ln λⱼ be positive
definite.

Where the volume changes, the work may be counted per reference volume, as here, or per present volume, as
dσ : dε with the Cauchy stress σ = τ/J. A state passes by either. On a foam's plateau the force is constant,
so τ falls with the height and fails the first, while a solver sees a stable material.

Ellipticity: (a ⊗ N) : A : (a ⊗ N) > 0 for every wave, so the acoustic tensor is positive definite.

An incompressible material has only the increments that keep its volume, and only shear waves, for which
a · F⁻ᵀN = 0. Its pressure drops out of both.
"""

from typing import NamedTuple

import numpy as np

from cannzoo.checks.strain_space import StrainSpace
from cannzoo.checks.tested_range import TestedRange
from cannzoo.checks.waves import softest_wave
from cannzoo.models import Hyperelastic, Inelastic, elastic_part


class Margins(NamedTuple):
    """The least stiffness [n] by each criterion, over the state's largest; NaN where A is not finite.

    Rounding alone can take a margin of zero down to −`tolerance`. `kirchhoff` is the Drucker margin of the
    Kirchhoff stress alone, which differs only for a compressible material.
    """

    drucker: np.ndarray
    ellipticity: np.ndarray
    tolerance: float
    kirchhoff: np.ndarray

    @property
    def stable(self) -> np.ndarray:
        return np.minimum(self.drucker, self.ellipticity) >= -self.tolerance


def margins(model: Hyperelastic | Inelastic, F: np.ndarray, A: np.ndarray | None = None) -> Margins:
    """Both criteria at states F [n, 3, 3], which have det F = 1 unless the model is compressible.

    Give the model's tangent A there if you have it. With a history, they are those of the elastic energy:
    softening scales its stiffness by a positive factor and adds to it, and a branch at rest only adds.
    """
    model = elastic_part(model)
    A = (model.tangent(F) if A is None else A).astype(float).reshape(-1, 9, 9)
    # Near overflow, a tangent has no usable value either.
    finite = np.abs(A).max((1, 2)) < 1e140
    A[~finite] = 0
    current, stretches, reference = np.linalg.svd(F)
    turn = (current.mT[:, :, None, :, None] * reference[:, None, :, None, :]).reshape(-1, 9, 9)
    A = turn @ A @ turn.mT

    # On principal axes F is diagonal.
    if model.compressible:
        P = current.mT @ model.stress(F) @ reference.mT
        finite &= np.abs(P).max((1, 2)) < 1e140
        P[~finite] = 0
    else:
        # An isochoric Ψ does not change with the size of F, so P = −A : F.
        P = -(A[:, :, ::4] @ stretches[:, :, None]).reshape(-1, 3, 3)
    basis = StrainSpace(model.compressible).basis
    increments = (basis * stretches[:, None, None]).reshape(-1, len(basis), 9)
    turning = (basis[:, None] @ basis).reshape(-1, 9)
    work = increments @ A @ increments.mT
    work += ((P * stretches[:, None]).reshape(-1, 9) @ turning.T).reshape(work.shape)
    stiffness = np.linalg.eigvalsh(work + work.mT) / 2

    # Writing dF = √F H √F spreads the critical waves of a large stretch evenly over the directions of H.
    root = np.sqrt(stretches[:, :, None] * stretches[:, None]).reshape(-1, 9)
    waves = A * root[:, :, None] * root[:, None]
    size, wave_size = np.abs(stiffness).max(1), np.abs(waves).max((1, 2))
    # Where a model has no stiffness, as some have at rest, only rounding is left: judge it by the scale.
    # A model with none anywhere is no material, and fails.
    floor = 1e-6 * model.output_scale
    tolerance = float(np.sqrt(np.finfo(model.compute_dtype).eps))
    drucker = kirchhoff = stiffness[:, 0] / (size + floor) if size.any() else np.full(len(F), -1.0)
    if model.compressible and size.any():
        drucker = np.maximum(
            kirchhoff, _least_cauchy_work(work, P * stretches[:, None], basis) / (size + floor)
        )
    ellipticity = softest_wave(waves / (wave_size + floor)[:, None, None], model.compressible)
    drucker, ellipticity, kirchhoff = np.where(finite, [drucker, ellipticity, kirchhoff], np.nan)
    return Margins(drucker, ellipticity, tolerance, kirchhoff)


def _least_cauchy_work(work: np.ndarray, tau: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The least J dσ : dε = dτ : dε − (τ : dε) tr dε [n], from the matrices [n, 6, 6] of dτ : dε."""
    work = work - np.einsum("nij,aij,bkk->nab", tau, basis, basis, optimize=True)
    return np.linalg.eigvalsh(work + work.mT)[:, 0] / 2


def is_stable(model: Hyperelastic | Inelastic, tested_range: TestedRange) -> bool:
    """Whether the model is Drucker-stable and elliptic over the range: `check(...).stable`, but quick."""
    return bool(margins(model, tested_range.samples()).stable.all())
