"""The training recipe for rubber that was published with the CANN (Linka et al. 2021), in plain Keras.

One 8-8 softplus network per invariant, joined by a linear layer; Adam at 1e-3; float32; 4,000 epochs at
batch 4. The weights with the lowest validation loss are kept.
"""

import keras
import numpy as np
import tensorflow as tf

EPOCHS, BATCH = 4000, 4


class PublishedCANN(keras.Model):
    """The nominal stress along axis 1 [n], from in-plane stretches [n, 2], with a stress-free third face."""

    def __init__(self) -> None:
        super().__init__()
        self.networks = [
            keras.Sequential([keras.layers.Dense(8, "softplus"), keras.layers.Dense(8, "softplus")])
            for _ in range(2)
        ]
        self.join = keras.layers.Dense(1, use_bias=False)

    def call(self, stretches: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(stretches)
            c1, c2 = stretches[:, :1] ** 2, stretches[:, 1:] ** 2
            invariants = [c1 + c2 + 1 / (c1 * c2) - 3, 1 / c1 + 1 / c2 + c1 * c2 - 3]
            parts = [network(I) for network, I in zip(self.networks, invariants, strict=True)]
            energy = self.join(tf.concat(parts, axis=1))
        return tape.gradient(energy, stretches)[:, 0]


def train(stretches: np.ndarray, stresses: np.ndarray, validation: np.ndarray) -> PublishedCANN:
    """Fit `stresses` [n], holding out the rows marked in `validation`."""
    keras.utils.set_random_seed(0)
    model = PublishedCANN()
    model.compile(keras.optimizers.Adam(1e-3), "mse")
    model.fit(
        stretches[~validation],
        stresses[~validation],
        batch_size=BATCH,
        epochs=EPOCHS,
        validation_data=(stretches[validation], stresses[validation]),
        callbacks=[keras.callbacks.EarlyStopping(patience=EPOCHS, restore_best_weights=True)],
        verbose=0,
    )
    return model
