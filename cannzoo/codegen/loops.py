"""Arranging expressions as loops that a compiler turns into vector instructions, under its usual options.

Three things stop it: a length that leaves a remainder, a sum whose order it must keep, and a branch or a
library call among other work. So long vectors are padded, they are summed by `dot`, and only their
arithmetic shares a loop.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from cannzoo.codegen import expressions as ex
from cannzoo.layers.graph_operations import OPERATIONS

# The doubles in a vector register. The templates' `sum_of_products` keeps as many partial sums.
LANES = 4
_ARITHMETIC = ("add", "subtract", "multiply", "divide", "negative")
COMPARISONS = {name for name, row in OPERATIONS.items() if row.infix and name not in _ARITHMETIC}
_LIBRARY_CALLS = ("exp", "expm1", "log", "log1p", "pow")

Users = Mapping[ex.Expression, Sequence[ex.Expression]]


def evaluated(results: Sequence[ex.Expression]) -> list[ex.Expression]:
    """The same values without what only differentiation needed, and with long vectors padded.

    The padding repeats a vector's last entry, so it is finite wherever that is. Sums give it no weight.
    """
    new: dict[ex.Expression, ex.Expression] = {}
    for node in ex.ordered(results, lambda node: node.args[-1:] if node.op in ex.KNOWN else node.args):
        if node.op in ex.KNOWN:
            new[node] = new[node.args[-1]]
        elif node.op == "sum" and node.args[0].is_long:
            new[node] = _dot(new[node.args[0]], node.args[0].size)
        else:
            new[node] = _padded(node, tuple(new[arg] for arg in node.args))
    return [new[result] for result in results]


def _padded(node: ex.Expression, args: tuple[ex.Expression, ...]) -> ex.Expression:
    added = -node.size % LANES if node.is_long else 0
    if node.op == "table":
        name, values = node.data
        return ex.table(values + values[-1:] * added, name)
    if node.op == "product":
        product = ex.make("product", (args[0], node.args[1]), node.size, node.data)
        if not added:
            return product
        args = tuple(ex.element(product, position) for position in range(node.size))
    if node.op in ("pack", "product"):
        return ex.make("pack", args + args[-1:] * added, node.size + added)
    return ex.make(node.op, args, node.size + added, node.data)


def _dot(vector: ex.Expression, size: int) -> ex.Expression:
    """The sum of the first `size` entries, as a product with a table that is zero past them."""
    name, weights = "ones", (1.0,) * size
    if vector.op == "multiply":
        for factor, rest in (vector.args, vector.args[::-1]):
            if factor.op == "table" and rest.size:
                (name, weights), vector = factor.data, rest
                break
    return ex.make("dot", (ex.table(np.pad(weights[:size], (0, vector.size - size)), name), vector))


def needs(node: ex.Expression) -> tuple[ex.Expression, ...]:
    """What a node's statement reads. A condition is compared in place, which costs less than storing it."""
    if node.op == "where" and node.args[0].op in COMPARISONS:
        return (*node.args[0].args, *node.args[1:])
    return node.args


def users_in(results: Sequence[ex.Expression]) -> Users:
    """The nodes that read each node, once for every reading."""
    users = defaultdict(list)
    for node in ex.ordered(results, needs):
        for arg in needs(node):
            users[arg].append(node)
    return users


def scheduled(results: Sequence[ex.Expression]) -> list[ex.Expression]:
    """Library calls first, and those that do not wait for each other in a row, so that they overlap."""
    order = ex.ordered(results, needs)
    depth: dict[ex.Expression, int] = {}
    for node in order:
        depth[node] = 1 + max((depth[arg] for arg in needs(node)), default=0)
    early = ex.ordered((node for node in order if node.op in _LIBRARY_CALLS), needs)
    return ex.ordered([*sorted(early, key=depth.__getitem__), *results], needs)


def fused(nodes: Sequence[ex.Expression], users: Users) -> list[list[ex.Expression]]:
    """The nodes in steps, each after what it needs. The nodes of one step share a loop."""
    stage: dict[ex.Expression, int] = {}
    for node in nodes:
        waits = (stage[arg] + int(_must_finish(arg, node)) for arg in needs(node) if arg in stage)
        stage[node] = max(waits, default=0)
    for node in reversed(nodes):
        # What is only read in later loops waits for the first of them, which may save storing it.
        readers = [user for user in users[node] if user in stage]
        if _loop_size(node) and readers:
            stage[node] = min(stage[user] - int(_must_finish(node, user)) for user in readers)

    def place(node: ex.Expression) -> tuple[int, int]:
        return stage[node], _loop_size(node)

    steps = []
    for (_, size), group in groupby(sorted(nodes, key=place), key=place):
        members = list(group)
        steps += [members] if size else [[node] for node in members]
    return steps


def _loop_size(node: ex.Expression) -> int:
    """The size of the loop that a node may share with others; 0 if it shares none."""
    return node.size if node.is_long and node.op in _ARITHMETIC else 0


def _must_finish(arg: ex.Expression, node: ex.Expression) -> bool:
    """Whether `arg` is part of a shared loop that `node` is not. Those come last in their stage."""
    return _loop_size(arg) not in (0, _loop_size(node))
