"""From an energy graph to expressions: short axes are unrolled, and long ones stay loops."""

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from cannzoo.codegen import expressions as ex
from cannzoo.codegen.tracing import Traced
from cannzoo.layers.graph import EnergyGraph, Node
from cannzoo.layers.graph_energy import apply_node

# An axis shorter than this is always unrolled.
_SHORTEST_LOOP = 4
# Up to this many unrelated scalars stay apart, which keeps the zeros of their derivatives.
_MOST_SCALARS = 32


def lower(graph: EnergyGraph | Traced, features: np.ndarray) -> np.ndarray:
    """The graph's result as expressions of `features` [K]. What does not depend on them is computed here."""
    values: list[np.ndarray] = []
    names: list[str] = []
    for node, varies in zip(graph.nodes, graph.varies, strict=True):
        args = [values[arg] for arg in node.args]
        name = next((names[arg] for arg in node.args if names[arg] and not graph.varies[arg]), "")
        if node.op == "features":
            value: Any = features
        elif node.op == "constant":
            value = np.array(node.values)
        elif node.op == "weight":
            value, name = graph.weights[node.indices[0]].array, graph.weights[node.indices[0]].name
        elif not varies:
            value = apply_node(
                node, [(tf.constant(values[arg]), graph.nodes[arg], False) for arg in node.args]
            )
        else:
            value = _lower_node(node, args, name or "table")
        values.append(np.reshape(value, node.shape))
        names.append(name)
    return np.reshape([ex.lift(value) for value in values[-1].ravel()], values[-1].shape)


def _lower_node(node: Node, args: list[np.ndarray], name: str) -> Any:
    if node.op == "take":
        joined = np.concatenate([arg.ravel() for arg in args])
        return joined[list(node.indices)] if node.indices else joined
    if node.op == "stop_gradient":
        return args[0]
    if node.op == "sum":
        return [_sum(row) for row in args[0].reshape(-1, args[0].shape[-1])]
    if node.op == "matmul":
        return [_matmul(row, args[1], name) for row in args[0]]
    shape = node.shape or (1,)
    axis = int(np.argmax(shape))
    moved = [np.moveaxis(np.broadcast_to(arg, shape), axis, -1) for arg in args]
    rows = zip(*(arg.reshape(-1, shape[axis]) for arg in moved), strict=True)
    result = np.array([_elementwise(node.op, row, name) for row in rows])
    return np.moveaxis(result.reshape(moved[0].shape), -1, axis)


def _is_vector(row: np.ndarray) -> bool:
    return len(row) > _MOST_SCALARS or (len(row) >= _SHORTEST_LOOP and ex.whole(list(row)) is not None)


def _entries(vector: ex.Expression, size: int) -> list[ex.Expression]:
    return [ex.element(vector, position) for position in range(size)]


def _elementwise(op: str, rows: tuple[np.ndarray, ...], name: str) -> list[ex.Expression]:
    if all(map(_is_vector, rows)):
        return _entries(ex.apply(op, *(ex.pack(list(row), name) for row in rows)), len(rows[0]))
    return list(map(partial(ex.apply, op), *rows))


def _sum(row: Any) -> ex.Expression:
    return ex.total(ex.pack(list(row)), len(row)) if _is_vector(row) else sum(row, ex.ZERO)


def _matmul(row: np.ndarray, matrix: np.ndarray, name: str) -> list[ex.Expression]:
    size = matrix.shape[1]
    # The columns of a small, sparse matrix stay apart too, each a function of its own few entries.
    is_sparse = max(matrix.shape) <= _MOST_SCALARS and np.count_nonzero(matrix) <= matrix.size / 2
    if size < _SHORTEST_LOOP or is_sparse:
        return [_sum(_elementwise("multiply", (row, column), name)) for column in matrix.T]
    if _is_vector(row):
        return _entries(ex.product(ex.pack(list(row)), ex.table(matrix, name), size), size)
    terms = (entry * ex.pack(list(weights), name) for entry, weights in zip(row, matrix, strict=True))
    return _entries(sum(terms, ex.ZERO), size)
