"""One time step of many material points, from arrays to arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from cannzoo import devices
from cannzoo.errors import InputError
from cannzoo.models.evaluation import checked_deformations

# step_response(F, state, dt) gives "P", "A" and the new "state".
StepResponse = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], dict[str, tf.Tensor]]
# Tracing a step takes about as long as this many eager calls of it.
_TRACE_AFTER = 12
_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class StepInputs:
    """`F` [n, 3, 3], the old `state` [n, size] and `dt` [n] of points that came in the shape `batch`."""

    F: np.ndarray
    state: np.ndarray
    dt: np.ndarray
    batch: tuple[int, ...]

    @classmethod
    def checked(cls, F: ArrayLike, state: ArrayLike | None, dt: ArrayLike, size: int, dtype: str) -> Self:
        """One state or one step serves all points, and no state is the virgin one."""
        deformations, batch = checked_deformations(F), np.shape(F)[:-2]
        old = np.zeros(size) if state is None else np.asarray(state, float)
        if old.shape not in ((size,), (*batch, size)) or not np.isfinite(old).all():
            raise InputError(f"`state` must be finite, of shape {[*batch, size]}, not {list(old.shape)}.")
        steps = np.asarray(dt, float)
        if steps.shape not in ((), batch) or not (np.isfinite(steps) & (steps >= 0)).all():
            raise InputError(f"`dt` must be finite and not negative: one number, or of shape {list(batch)}.")
        return cls(
            deformations.astype(dtype),
            np.broadcast_to(old, (*batch, size)).reshape(-1, size).astype(dtype),
            np.broadcast_to(steps, batch).ravel().astype(dtype),
            batch,
        )


class Stepper:
    """Takes one model's steps: eagerly at first, and by a graph for any number of points once that pays."""

    def __init__(self) -> None:
        self._calls = 0
        self._traced: StepResponse | None = None

    def updated(
        self, step: StepResponse, signature: list[tf.TensorSpec], inputs: StepInputs
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """P, A and the new state, in the shape in which the points were given."""
        self._calls += 1
        if self._traced is None and self._calls > _TRACE_AFTER:
            self._traced = tf.function(step, signature, autograph=False)
        respond, arrays = self._traced or step, (inputs.F, inputs.state, inputs.dt)
        with devices.for_rows(len(inputs.F)):
            chunks = range(0, max(len(inputs.F), 1), _CHUNK)
            parts = [respond(*(tf.constant(one[k : k + _CHUNK]) for one in arrays)) for k in chunks]
        P, A, state = (np.concatenate([part[key] for part in parts]) for key in ("P", "A", "state"))
        return (
            P.reshape(*inputs.batch, 3, 3),
            A.reshape(*inputs.batch, 3, 3, 3, 3),
            state.reshape(*inputs.batch, inputs.state.shape[1]),
        )
