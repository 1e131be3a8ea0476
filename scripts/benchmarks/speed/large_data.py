"""(F, P) pairs, streamed into `cann` as they are made."""

import resource
import time

import numpy as np
import tensorflow as tf

import cannzoo
from benchmarks.common import in_new_process, percent, table
from cannzoo.mechanics import deviatoric_stress

BATCH = 50_000


def _batch(seed: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Carroll's law under a random pressure, with this share of noise."""
    rng = np.random.default_rng(seed)
    F = np.eye(3) + 0.25 * rng.uniform(-1, 1, (BATCH, 3, 3))
    cofactor = np.cross(F[:, [1, 2, 0]], F[:, [2, 0, 1]])
    shrink = np.sum(F[:, :1] * cofactor[:, :1], axis=2, keepdims=True) ** (-1 / 3)
    F, G = F * shrink, cofactor * shrink**2
    I1, I2 = (np.sum(A * A, axis=(1, 2), keepdims=True) for A in (F, G))
    P = (0.3 + 0.004 * I1**3) * F - 0.1 / np.sqrt(I2) * G @ G.mT @ G
    return F, P + rng.normal(size=I1.shape) * G + noise * 0.2 * rng.normal(size=F.shape)


def _row(count: int) -> list[str]:
    pairs = tf.data.Dataset.from_generator(
        lambda: (_batch(seed, 0.02) for seed in range(1, 1 + count // BATCH)),
        output_signature=(tf.TensorSpec((None, 3, 3), tf.float64),) * 2,
    )
    fit, start = cannzoo.fit, time.perf_counter()
    model = fit(pairs, "cann", unit="MPa").model
    seconds = time.perf_counter() - start
    F, P = _batch(0, 0.0)
    miss, size = (np.linalg.norm(deviatoric_stress(F, one)) for one in (model.stress(F) - P, P))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return [f"{count:,}", f"{seconds:.1f} s", f"{memory:.1f} GB", percent(miss / size, 2)]


def pairs() -> str:
    rows = [in_new_process(_row, count) for count in (100_000, 1_000_000)]
    return table(["Pairs", "Time", "Peak memory", "Error on other states"], rows)
