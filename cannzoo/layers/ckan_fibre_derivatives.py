"""The first and second derivatives of the fibre terms' energy, by the chain rule.

A tape takes one backward pass through every term for each feature. Here the terms are passed once: each
depends on two numbers z, which are linear in the stretches, whose squares are quadratic in C̄.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from cannzoo.layers.ckan_basis import NUMPY, TENSORFLOW
from cannzoo.layers.ckan_fibre_basis import STRETCHES, eighth_norm, ramp, ramp_slope, squared_stretches
from cannzoo.layers.structure_tensor import FibreInvariants


class WeightedTerms(NamedTuple):
    """The parts of `FibreTerms` as tensors, and the `weights` [k] of the terms."""

    mix: tf.Tensor
    knots: tf.Tensor
    gains: tf.Tensor
    weights: tf.Tensor


def fibre_derivatives(
    terms: WeightedTerms, C: tf.Tensor, turn: tf.Tensor, symmetry: str, order: int
) -> list[tf.Tensor]:
    """The energy [n], its gradient [n, 6] and for order 2 its Hessian [n, 6, 6], by C̄ [n, 6].

    C̄ @ `turn` [6, 6] are the `FibreInvariants`.
    """
    dtype = C.dtype
    # Eighth powers would underflow in float32.
    C, turn = tf.cast(C, tf.float64), tf.cast(turn, tf.float64)
    mix, knots, gains, weights = (tf.cast(part, tf.float64) for part in terms)
    linear, quadratic = map(tf.constant, _coefficients(symmetry))
    linear, quadratic = linear @ tf.transpose(turn), turn @ quadratic @ tf.transpose(turn)
    count = linear.shape[0]
    images = count // STRETCHES

    stretches = tf.sqrt(
        squared_stretches(TENSORFLOW, FibreInvariants(*tf.unstack(C @ turn, axis=1)), symmetry)
    )
    bends = tf.reshape(tf.matmul(C, tf.reshape(quadratic, (-1, 6)), transpose_b=True), (-1, count, 6))
    slopes = (linear + bends) / (2 * stretches[..., None])
    of_image = WeightedTerms(mix, knots, gains, weights / images)
    energy, gradient, *hessian = _by_stretches(of_image, tf.reshape(stretches, (-1, STRETCHES)), order)
    gradient = tf.reshape(gradient, (-1, count))
    results = [
        tf.reduce_sum(tf.reshape(energy, (-1, images)), 1),
        tf.reduce_sum(gradient[..., None] * slopes, 1),
    ]
    if order == 2:
        # The Hessian of a stretch is (quadratic / 2 − slope ⊗ slope) / stretch.
        pull = gradient / stretches
        changes = tf.reshape(hessian[0] @ tf.reshape(slopes, (-1, STRETCHES, 6)), (-1, count, 6))
        H = tf.matmul(slopes, changes - pull[..., None] * slopes, transpose_a=True)
        results.append(H + tf.reshape(pull @ tf.reshape(quadratic / 2, (count, -1)), (-1, 6, 6)))
    return [tf.cast(result, dtype) for result in results]


def _by_stretches(terms: WeightedTerms, stretches: tf.Tensor, order: int) -> list[tf.Tensor]:
    """The energy [m], gradient [m, 10] and for order 2 the Hessian [m, 10, 10], at stretches [m, 10].

    With the ramps r, their norm N and the shares a = r / N, ∂N/∂rᵢ = aᵢ⁷ and
    ∂²N/∂rᵢ∂rⱼ = 7 (δᵢⱼ aᵢ⁶ − aᵢ⁷ aⱼ⁷) / N.
    """
    size, weights = terms.knots.shape[1], terms.weights
    # One row [2k, 10] for each ramp.
    mix = tf.reshape(tf.transpose(terms.mix, (0, 2, 1)), (2 * size, STRETCHES))
    z = tf.reshape(tf.matmul(stretches - 1, mix, transpose_b=True), (-1, 2, size)) - terms.knots
    inside = tf.nn.relu(z) - tf.nn.relu(z - 1)
    ramps, slopes = terms.gains * ramp(z, tf.nn.relu), terms.gains * ramp_slope(inside)
    norm = eighth_norm(TENSORFLOW, ramps, tf.square)
    shares = ramps / norm[:, None]
    sixth = tf.square(shares * shares * shares)
    by_z = sixth * shares * slopes
    results = [tf.reduce_sum(weights * norm, 1), tf.reshape(weights * by_z, (-1, 2 * size)) @ mix]
    if order == 2:
        curvatures, softness = 6 * terms.gains * inside * (1 - inside), 7 / norm
        own = sixth * shares * curvatures + softness[:, None] * (sixth * slopes * slopes - by_z * by_z)
        mixed = -softness * by_z[:, 0] * by_z[:, 1]
        first, second = mix[:size], mix[size:]
        H = tf.reshape(weights * own, (-1, 2 * size)) @ _dyads(mix, mix)
        H += (weights * mixed) @ (_dyads(first, second) + _dyads(second, first))
        results.append(tf.reshape(H, (-1, STRETCHES, STRETCHES)))
    return results


def _dyads(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """The outer products [k, 100] of rows [k, 10]."""
    return tf.reshape(left[:, :, None] * right[:, None], (-1, STRETCHES**2))


@cache
def _coefficients(symmetry: str) -> tuple[np.ndarray, np.ndarray]:
    """L [j, 6] and Q [j, 6, 6] of the squared stretches L · x + x · Q x / 2, in the `FibreInvariants` x."""

    def squares(x: np.ndarray) -> np.ndarray:
        return squared_stretches(NUMPY, FibreInvariants(*x.T), symmetry).T

    units = np.eye(6)
    alone, in_pairs = squares(units), squares((units[:, None] + units).reshape(-1, 6)).reshape(-1, 6, 6)
    return (alone - squares(-units)) / 2, in_pairs - alone[:, :, None] - alone[:, None]
