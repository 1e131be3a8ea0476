"""Export the compiled steps as StableHLO, with their inputs and TensorFlow's results on the CPU.

    python scripts/gpu_export.py FOLDER

gpu_run.py runs them on a GPU machine, which needs JAX but no TensorFlow.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import cannzoo

# isort: split
import keras
import tensorflow as tf

from cannzoo.folder.saved_model import CHUNK, frozen
from cannzoo.models import CANN
from cannzoo.models.base import LeastSquaresModel
from cannzoo.optimizers import LevenbergMarquardt
from cannzoo.optimizers.compiled import flatten, unflatten
from cannzoo.optimizers.iteration import Iterate, Objective


class Step(NamedTuple):
    """A function of tensors, which returns them by name."""

    title: str
    function: Callable[..., dict[str, tf.Tensor]]
    arguments: list[Any]


def pairs(count: int) -> tuple[np.ndarray, np.ndarray]:
    """(F, P) of the zoo's rubber at random states."""
    F = np.eye(3) + 0.15 * np.random.default_rng(0).uniform(-1, 1, (count, 3, 3))
    F /= np.linalg.det(F)[:, None, None] ** (1 / 3)
    return F, cannzoo.load("treloar").stress(F)


def descent(title: str, model: LeastSquaresModel, *data: Any) -> Step:
    """One round of Levenberg–Marquardt from the model's starting weights."""
    model.compile(LevenbergMarquardt())
    problem = model.problem(*model.begin(*model.checked(*data)))
    start = Iterate(problem.current(), decay=1e-5, damping=1e-2, freedom=1.0)
    nested = [problem.constants, problem.inputs, Objective(*map(_tensor, problem.goal))]
    nested.append(Iterate(*map(_tensor, start)))

    def descend(*flat: tf.Tensor) -> dict[str, tf.Tensor]:
        found = problem.compiled.descend_graph(*tf.nest.pack_sequence_as(nested, list(flat)))
        return {"misfits": found.misfits, "weights": found.end.weights}

    size = f"{len(problem.goal.root):,} rows, {len(start.weights)} weights"
    return Step(f"Levenberg–Marquardt, {title}: {size}", descend, tf.nest.flatten(nested))


def gradient(count: int, dtype: str) -> Step:
    """The loss and its gradient, which is the work of a Keras optimiser's step."""
    model, (F, P) = CANN(dtype=dtype), pairs(count)
    model.begin(*model.checked(F, P))
    variables = model.trainable_weights

    def step(weights: tf.Tensor, F: tf.Tensor, P: tf.Tensor) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            mapping = list(zip(variables, unflatten(weights, variables), strict=True))
            mapping += [(weight, tf.constant(value)) for weight, value in constants]
            with keras.StatelessScope(mapping, initialize_variables=False):
                loss = tf.reduce_mean(model.squared_errors(F, P, model.call(F)))
        return {"loss": loss, "gradient": tape.gradient(loss, weights)}

    constants = [(weight, weight.numpy()) for weight in model.non_trainable_weights]
    arguments = [_tensor(one, dtype) for one in (flatten([w.numpy() for w in variables]), F, P)]
    return Step(f"Gradient of cann, {count:,} states, {dtype}", step, arguments)


def tangent(count: int) -> Step:
    model = cannzoo.fit("treloar", "ckan").model
    respond = frozen(lambda F: model.response(F, ("P", "A")), model.weights)
    return Step(f"Stress and tangent of ckan, {count:,} states", respond, [_tensor(pairs(count)[0])])


def steps() -> Iterator[Step]:
    yield descent("cann on treloar", CANN(), cannzoo.load_data("treloar"))
    yield descent("cann", CANN(), *pairs(800))
    yield descent("cann", CANN(), *pairs(4_800))
    yield gradient(32_768, "float64")
    yield gradient(32_768, "float32")
    yield tangent(CHUNK)
    yield tangent(32_768)


def export(step: Step, stem: Path) -> None:
    compiled = tf.function(step.function, jit_compile=True, autograph=False)
    program = compiled.experimental_get_compiler_ir(*step.arguments)(stage="stablehlo")
    # The first rows of a large result are enough to compare. The program returns them in the names' order.
    results = {name: np.atleast_1d(value)[:CHUNK] for name, value in compiled(*step.arguments).items()}
    named = {f"result_{name}": results[name] for name in sorted(results)}
    np.savez_compressed(stem, *step.arguments, title=step.title, program=program.encode(), **named)


def _tensor(values: Any, dtype: str = "float64") -> tf.Tensor:
    return tf.constant(np.asarray(values, dtype))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (folder := Path(sys.argv[1])).mkdir(parents=True)
    for number, one in enumerate(steps()):
        export(one, folder / f"{number:02}")
        print(one.title, flush=True)
