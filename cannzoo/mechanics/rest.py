"""Making any energy of feature vectors [n, K] vanish at rest, and its stress too."""

from collections.abc import Callable

import tensorflow as tf

from cannzoo.mechanics.features import FeatureSet

FeatureEnergy = Callable[[tf.Tensor], tf.Tensor]


def relative_to_rest(psi: FeatureEnergy, feature_set: FeatureSet, features: tf.Tensor) -> tf.Tensor:
    """ψ(f) − ψ(f₀) − g₀·(f − f₀) [n]: f₀ is rest, and g₀ the part of ∂ψ/∂f there that would be a stress."""
    rest = tf.constant(feature_set.rest[None], features.dtype)
    energy = psi(features) - psi(rest)
    if feature_set.can_stress_rest:
        stress = feature_gradient(psi, rest) @ tf.constant(feature_set.deviator, features.dtype)
        energy -= tf.reduce_sum((features - rest) * stress, 1)
    return energy


def derivatives_relative_to_rest(
    derivatives: list[tf.Tensor], feature_set: FeatureSet, features: tf.Tensor
) -> list[tf.Tensor]:
    """The same energy with its derivatives, from those of ψ at rest, in row 0, and then at the `features`."""
    energy, gradient, *higher = derivatives
    stress = gradient[:1] @ tf.constant(feature_set.deviator, features.dtype)
    work = tf.reduce_sum((features - tf.constant(feature_set.rest, features.dtype)) * stress, 1)
    return [energy[1:] - energy[0] - work, gradient[1:] - stress, *(one[1:] for one in higher)]


def feature_gradient(psi: FeatureEnergy, features: tf.Tensor) -> tf.Tensor:
    """∂ψ/∂f [n, K]."""
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(features)
        energy = psi(features)
    return tape.gradient(energy, features, unconnected_gradients="zero")
