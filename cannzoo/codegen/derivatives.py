"""The exact derivatives of expressions, as expressions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from cannzoo.codegen.expressions import (
    ONE,
    ZERO,
    Expression,
    apply,
    element,
    lift,
    ordered,
    pack,
    product,
    total,
)
from cannzoo.layers.graph_operations import OPERATIONS

# The derivatives of a long vector are kept by at most this many sources.
_MOST_SOURCES = 4

# The derivatives of a vector by other vectors, entry by entry.
Slopes = dict[Expression, Expression]


def gradient(result: Expression, variables: Sequence[Expression]) -> np.ndarray:
    """∂result/∂variables, in one pass backwards."""
    order = ordered([result])
    active = _moved_by(variables, order)
    adjoints: dict[Expression, Expression] = defaultdict(lambda: ZERO, {result: ONE})
    by_entry: dict[Expression, list[Expression]] = {}
    for node in reversed(order):
        if node not in active:
            continue
        adjoint = adjoints[node] + (pack(by_entry[node]) if node in by_entry else ZERO)
        for number, arg in enumerate(node.args):
            if arg not in active:
                continue
            if node.op == "element":
                by_entry.setdefault(arg, [ZERO] * arg.size)[node.data] += adjoint
            elif node.op == "pack":
                adjoints[arg] += element(adjoint, number)
            elif node.op == "sum":
                adjoints[arg] += adjoint
            elif node.op == "product":
                adjoints[arg] += product(adjoint, node.args[1], arg.size, transposed=node.data[1] == 1)
            else:
                share = _passed(node, number, adjoint)
                adjoints[arg] += total(share, node.size) if node.size > arg.size else share
    return np.array([adjoints[variable] for variable in variables])


def jacobian(results: Sequence[Expression], variables: Sequence[Expression]) -> np.ndarray:
    """∂results/∂variables [m, n], in one pass forwards for each variable."""
    order = ordered(results)
    shortcuts = _shortcuts(order, _moved_by(variables, order))
    columns = []
    for variable in variables:
        rates: dict[Expression, Expression] = {}
        for node in order:
            if node is variable:
                rates[node] = ONE
            elif node in shortcuts:
                rates[node] = sum((slope * rates[source] for source, slope in shortcuts[node].items()), ZERO)
            else:
                rates[node] = _rate(node, [rates[arg] for arg in node.args])
        columns.append([rates[result] for result in results])
    return np.array(columns).T


def _moved_by(variables: Sequence[Expression], order: Sequence[Expression]) -> set[Expression]:
    moved = set(variables)
    moved.update(node for node in order if not moved.isdisjoint(node.args))
    return moved


def _shortcuts(order: Sequence[Expression], active: set[Expression]) -> Mapping[Expression, Slopes]:
    """For long vectors that follow entry by entry from a few others, their derivatives by those sources.

    A layer's activation is such a function of its inputs. So it is differentiated once, and the pass of each
    variable only multiplies by the result.
    """
    found: dict[Expression, Slopes] = {}
    for node in order:
        moving = [arg for arg in node.args if arg in active]
        if not (node.is_long and node.op in OPERATIONS and moving and all(arg.size for arg in moving)):
            continue
        # A weighted sum of inputs becomes a source itself.
        if node.op in ("add", "subtract") and not any(arg in found for arg in moving):
            continue
        of_args = [found.get(arg, {arg: ONE}) if arg in active else {} for arg in node.args]
        sources = dict.fromkeys(source for slopes in of_args for source in slopes)
        if len(sources) <= _MOST_SOURCES:
            found[node] = {one: _rate(node, [slopes.get(one, ZERO) for slopes in of_args]) for one in sources}
    return found


def _rate(node: Expression, changes: Sequence[Expression]) -> Expression:
    """The change of a node, from those of its arguments."""
    if all(change is ZERO for change in changes):
        return ZERO
    match node.op:
        case "element":
            return element(changes[0], node.data)
        case "pack":
            return pack(changes)
        case "sum":
            return total(changes[0], node.args[0].size)
        case "product":
            return product(changes[0], node.args[1], node.size, transposed=node.data[1] != 1)
        case "where":
            return apply("where", node.args[0], *changes[1:])
    return sum((_passed(node, number, change) for number, change in enumerate(changes)), ZERO)


def _passed(node: Expression, number: int, change: Expression) -> Expression:
    """`change` times the derivative of an elementwise node with respect to its argument `number`."""
    if node.op == "where" and number:
        return apply("where", node.args[0], *((change, 0) if number == 1 else (0, change)))
    slopes = OPERATIONS[node.op].slopes
    if change is ZERO or number >= len(slopes):
        return ZERO
    return lift(slopes[number](apply, node, *node.args)) * change
