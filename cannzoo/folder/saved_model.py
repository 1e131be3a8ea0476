"""The SavedModel of a model folder: compiled once for any number of points, in bounded memory."""

from collections.abc import Callable, Iterable
from functools import partial, singledispatch
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from cannzoo.models import CurveLaw, Hyperelastic, Inelastic

SIGNATURES = {"energy": ("energy",), "stress": ("P",), "tangent": ("P", "A")}
# What a law of one load mode adds to those names, since its own `stress` takes a strain.
OF_LAW = "_3d"
# Small enough for a chunk's work to stay in the processor's cache, and for one point to cost little.
CHUNK = 1024
# Copying single numbers in and out of chunks would cost more than the law, so they travel in blocks.
BLOCK, BLOCKS_PER_CHUNK = 1024, 16
_F = tf.TensorSpec((None, 3, 3), tf.float64, name="F")

# A function of one or more tensors of n rows each.
Batched = Callable[..., dict[str, tf.Tensor]]


def frozen(function: Batched, weights: Iterable[keras.Variable]) -> Batched:
    """The function with the present values of these weights as constants."""
    values = [(weight, weight.numpy()) for weight in weights]

    def with_constants(*rows: tf.Tensor) -> dict[str, tf.Tensor]:
        constants = [(weight, tf.constant(value)) for weight, value in values]
        with keras.StatelessScope(constants, initialize_variables=False):
            return function(*rows)

    return with_constants


def chunked(function: Batched, *specs: tf.TensorSpec, chunk: int = CHUNK) -> Any:
    """`function` of rows [n, ...], one tensor for each of the `specs`, as a `tf.function` for any n.

    XLA compiles anew for each shape, so it is only ever shown `chunk` rows, the last row repeated to
    fill them. Each chunk's results are written into the outputs in place.
    """
    compiled = tf.function(function, jit_compile=True, autograph=False)
    kernel = compiled.get_concrete_function(
        *(tf.TensorSpec((chunk, *one.shape[1:]), one.dtype) for one in specs)
    )

    def whole(*rows: tf.Tensor) -> dict[str, tf.Tensor]:
        count = tf.shape(rows[0])[0]
        for spec, others in zip(specs[1:], rows[1:], strict=True):
            tf.debugging.assert_equal(tf.shape(others)[0], count, f"{spec.name} needs a row for each point.")

        def step(start: tf.Tensor, outputs: dict[str, tf.Tensor]) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
            places = tf.minimum(start + tf.range(chunk), count - 1)
            parts = kernel(*(tf.gather(one, places) for one in rows))
            # A scatter would copy the whole output for every chunk, and a TensorArray would hold it twice.
            filled = {k: tf.raw_ops.InplaceUpdate(x=outputs[k], i=places, v=parts[k]) for k in parts}
            return start + chunk, filled

        blank = {
            name: tf.raw_ops.Empty(shape=[count, *part.shape[1:]], dtype=part.dtype)
            for name, part in kernel.structured_outputs.items()
        }
        return tf.while_loop(lambda start, _: start < count, step, (0, blank))[1]

    return tf.function(whole, input_signature=specs, autograph=False)


@singledispatch
def signatures(model: Hyperelastic) -> dict[str, Any]:
    """The functions `energy`, `stress` and `tangent` of F [n, 3, 3], for a three-dimensional model."""

    def response(F: tf.Tensor) -> dict[str, tf.Tensor]:
        results = model.response(tf.cast(F, model.compute_dtype), ("energy", "P", "A"))
        return {name: tf.cast(result, tf.float64) for name, result in results.items()}

    # Tracing is most of the time that a folder takes, so all three share one graph. XLA prunes it for each.
    shared = tf.function(frozen(response, model.weights), autograph=False)

    def respond(outputs: tuple[str, ...], F: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: result for name, result in shared(F).items() if name in outputs}

    return {name: chunked(partial(respond, keys), _F) for name, keys in SIGNATURES.items()}


@signatures.register
def _history_signatures(model: Inelastic) -> dict[str, Any]:
    """`update` maps F [n, 3, 3], the old `state` [n, state_size] and dt [n] to P, A and the new `state`."""

    def update(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        results = model.step_response(*(tf.cast(one, model.compute_dtype) for one in inputs))
        return {name: tf.cast(result, tf.float64) for name, result in results.items()}

    model.follow_elastic()
    state = tf.TensorSpec((None, model.state_size), tf.float64, name="state")
    dt = tf.TensorSpec((None,), tf.float64, name="dt")
    return {"update": chunked(frozen(update, model.weights), _F, state, dt)}


@signatures.register
def _law_signatures(model: CurveLaw) -> dict[str, Any]:
    """`stress` maps `strain` [n] to `stress` [n], with NaN at and beyond the limit; `strain` inverts it.

    `energy_3d`, `stress_3d` and `tangent_3d` are the functions of the law's material.
    """
    of_material = signatures(model.material()) if model.has_energy else {}
    return {
        "stress": _in_blocks(model, model.to_stress, "strain", "stress"),
        "strain": _in_blocks(model, model.to_strain, "stress", "strain"),
        **{name + OF_LAW: function for name, function in of_material.items()},
    }


def _in_blocks(model: CurveLaw, function: Callable[[tf.Tensor], tf.Tensor], takes: str, gives: str) -> Any:
    blocks = tf.TensorSpec((None, BLOCK), tf.float64)
    on_blocks = chunked(
        frozen(lambda rows: {gives: function(rows)}, model.weights), blocks, chunk=BLOCKS_PER_CHUNK
    )

    def whole(values: tf.Tensor) -> dict[str, tf.Tensor]:
        count = tf.shape(values)[0]
        padded = tf.reshape(tf.pad(values, [[0, -count % BLOCK]]), (-1, BLOCK))
        return {gives: tf.reshape(on_blocks(padded)[gives], (-1,))[:count]}

    return tf.function(whole, input_signature=[tf.TensorSpec((None,), tf.float64, takes)], autograph=False)


def write_saved_model(model: Hyperelastic | Inelastic | CurveLaw, path: Path) -> None:
    """Save the model's signatures. `tensors.txt` records the names by which the C API finds them."""
    functions, module = signatures(model), tf.Module()
    for name, function in functions.items():
        setattr(module, name, function)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(path), signatures=dict(functions), options=options)
    whole = SavedModel.FromString((path / "saved_model.pb").read_bytes())
    for definition in whole.meta_graphs[0].graph_def.library.function:
        _shorten_names(definition)
    (path / "saved_model.pb").write_bytes(whole.SerializeToString(deterministic=True))
    saved = whole.meta_graphs[0].signature_def
    lines = [
        f"{name} {key} {tensors[key].name}\n"
        for name in functions
        for tensors in (saved[name].inputs, saved[name].outputs)
        for key in sorted(tensors)
    ]
    (path / "tensors.txt").write_text("".join(lines), encoding="utf-8")


def _shorten_names(function: FunctionDef) -> None:
    """Number a function's operations. Their names, which nothing outside it sees, are half of the file."""
    # These two would hold names as well.
    if function.control_ret or any("_class" in node.attr for node in function.node_def):
        return
    short = {node.name: f"N{number:x}" for number, node in enumerate(function.node_def)}

    def renamed(tensor: str) -> str:
        """A tensor is "node:output:index" or the name of an argument; a dependency is "^node"."""
        if tensor.startswith("^"):
            return "^" + short.get(tensor[1:], tensor[1:])
        node, colon, output = tensor.partition(":")
        return f"{short[node]}:{output}" if colon else tensor

    for node in function.node_def:
        node.name, node.input[:] = short[node.name], [renamed(tensor) for tensor in node.input]
    function.ret.update({key: renamed(tensor) for key, tensor in function.ret.items()})
