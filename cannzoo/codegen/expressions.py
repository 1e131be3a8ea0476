"""Symbolic scalars and vectors.

Equal expressions are one object, so nothing is computed twice. A scalar broadcasts against a vector.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from cannzoo.layers.graph_operations import SATURATION

# These have the value of their last argument, and differ from it only in their derivative.
KNOWN = ("held", "inverse_cbrt", "known_exp", "sigmoid", "softplus")
_SHORTEST_LONG = 8


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """`op` applied to `args`: a vector of `size` numbers, or a scalar if `size` is 0.

    `data` is the value of a "number", the name and position of an "input", the name and values of a
    "table", the position of an "element", and the two strides of a "product".
    """

    op: str
    args: tuple["Expression", ...]
    size: int
    data: Any

    @property
    def is_long(self) -> bool:
        """Whether it is a vector for which vector instructions pay."""
        return self.size >= _SHORTEST_LONG

    def __add__(self, other: Any) -> Any:
        return apply("add", self, other)

    def __sub__(self, other: Any) -> Any:
        return apply("subtract", self, other)

    def __rsub__(self, other: Any) -> Any:
        return apply("subtract", other, self)

    def __mul__(self, other: Any) -> Any:
        return apply("multiply", self, other)

    def __rmul__(self, other: Any) -> Any:
        return apply("multiply", other, self)

    def __radd__(self, other: Any) -> Any:
        return apply("add", other, self)

    def __truediv__(self, other: Any) -> Any:
        return apply("divide", self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return apply("divide", other, self)

    def __neg__(self) -> Any:
        return apply("negative", self)


_made: WeakValueDictionary[tuple[Any, ...], Expression] = WeakValueDictionary()


def make(op: str, args: tuple[Expression, ...] = (), size: int = 0, data: Any = None) -> Expression:
    """The one node with these fields, as it stands and not simplified."""
    key = (op, args, size, data)
    return _made.get(key) or _made.setdefault(key, Expression(*key))


def lift(value: Any) -> Expression:
    return value if isinstance(value, Expression) else make("number", data=float(value) + 0.0)


ZERO, ONE = lift(0), lift(1)


def inputs(name: str, count: int) -> np.ndarray:
    """The entries of a routine's argument."""
    return np.array([make("input", data=(name, position)) for position in range(count)])


def table(values: Any, name: str = "table") -> Expression:
    """A constant vector."""
    values = tuple(np.ravel(values).astype(float).tolist())
    return make("table", (), len(values), (name, values))


def element(vector: Expression, position: int) -> Expression:
    if vector.op == "table":
        return lift(vector.data[1][position])
    if vector.op == "pack":
        return vector.args[position]
    return make("element", (vector,), 0, position) if vector.size else vector


def whole(entries: Sequence[Any], name: str = "table") -> Expression | None:
    """The entries as one expression, if that takes no copying."""
    scalars = [lift(entry) for entry in entries]
    first = scalars[0]
    if all(scalar is first for scalar in scalars):
        return first
    if all(scalar.op == "number" for scalar in scalars):
        return table([scalar.data for scalar in scalars], name)
    if first.op != "element" or first.data + len(scalars) > (vector := first.args[0]).size:
        return None
    if any(scalar is not element(vector, i) for i, scalar in enumerate(scalars, first.data)):
        return None
    return (
        vector if len(scalars) == vector.size else _part(vector, slice(first.data, first.data + len(scalars)))
    )


def _part(vector: Expression, span: slice) -> Expression | None:
    """Some entries of a weighted sum of tables, as that of parts of the tables. None for any other vector."""
    parts: dict[Expression, Expression | None] = {}
    for node in ordered([vector], lambda node: node.args if node.size and node.op in _FOLDED else ()):
        if not node.size:
            parts[node] = node
        elif node.op == "table":
            parts[node] = whole(node.data[1][span], node.data[0])
        elif node.op in _FOLDED:
            parts[node] = apply(node.op, *(parts[arg] for arg in node.args))
        else:
            return None
    return parts[vector]


def pack(entries: Sequence[Any], name: str = "table") -> Expression:
    return whole(entries, name) or make("pack", tuple(map(lift, entries)), len(entries))


def total(vector: Expression, size: int) -> Expression:
    """The sum of `size` entries."""
    return make("sum", (vector,)) if vector.size else size * vector


def product(vector: Expression, matrix: Expression, size: int, transposed: bool = False) -> Expression:
    """vector · matrix, of `size` entries, for a table that holds the matrix, or its transpose, by rows."""
    length = matrix.size // size
    if vector is ZERO:
        return ZERO
    if not vector.size:
        vector = make("pack", (vector,) * length, length)
    return make("product", (vector, matrix), size, (1, length) if transposed else (size, 1))


_FOLDED: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
}


def apply(op: str, *operands: Any) -> Any:
    """An elementwise operation, simplified where an operand is a known number."""
    if any(isinstance(operand, np.ndarray) for operand in operands):
        return np.frompyfunc(lambda *each: apply(op, *each), len(operands), 1)(*map(_boxed, operands))
    args = tuple(map(lift, operands))
    if op in _FOLDED and all(arg.op == "number" for arg in args):
        return lift(_FOLDED[op](*(arg.data for arg in args)))
    if op in ("softplus", "sigmoid"):
        args += (_logistic(op, args[0]),)
    return _simplified(op, *args) or _folded_tables(op, args) or make(op, args, max(arg.size for arg in args))


def _folded_tables(op: str, args: tuple[Expression, ...]) -> Expression | None:
    """The table that is the result, if the operands are tables and numbers."""
    if op not in _FOLDED or any(arg.op not in ("number", "table") for arg in args):
        return None
    name = next(arg.data[0] for arg in args if arg.size)
    return table(_FOLDED[op](*(np.array(arg.data[1]) if arg.size else arg.data for arg in args)), name)


def _logistic(op: str, x: Expression) -> Expression:
    """The value of softplus or of the sigmoid. One exponential serves both."""
    saturated = apply("less", SATURATION, x)
    power = apply("exp", apply("where", saturated, SATURATION, x))
    return power / (1 + power) if op == "sigmoid" else apply("where", saturated, x, apply("log", 1 + power))


def held(value: Any) -> Any:
    """The same value, but one that differentiation does not look into."""
    return apply("held", value)


def _boxed(operand: Any) -> np.ndarray:
    return np.asarray(operand, object)


def _simplified(op: str, a: Expression, b: Expression = ZERO, c: Expression = ZERO) -> Expression | None:
    match op:
        case "add" | "subtract" if b is ZERO:
            return a
        case "add" | "subtract" if a is ZERO:
            return b if op == "add" else -b
        case "add" if a is b:
            return 2 * a
        case "add" | "subtract" if b.op == "negative" or _coefficient(b) < 0:
            return a - -b if op == "add" else a + -b
        case "multiply" if b.op == "number":
            return b * a
        case "multiply" if a.op == "number" and a.data in (0, 1, -1):
            return {0: ZERO, 1: b, -1: -b}[a.data]
        case "multiply" if a.op == "number" and b.op == "multiply" and b.args[0].op == "number":
            return (a * b.args[0]) * b.args[1]
        case "multiply" if power := _joined_powers(a, b) or _joined_powers(b, a):
            return power
        case "divide" if a is ZERO:
            return ZERO
        case "divide" if b.op == "number" and b is not ZERO:
            return (1 / b.data) * a
        case "divide" if b.op == "table" and all(b.data[1]):
            return table(1 / np.array(b.data[1]), b.data[0]) * a
        case "negative" if a.op == "negative":
            return a.args[0]
        case "negative" if a.op == "multiply" and a.args[0].op == "number":
            return -a.args[0] * a.args[1]
        case "pow" if b.op == "number" and b.data in range(-8, 9):
            power = reduce(operator.mul, [a] * abs(int(b.data)), ONE)
            return power if b.data >= 0 else 1 / power
        case "held" if a.op == "number":
            return a
        case "where" if a.op == "number" or b is c:
            return c if a is ZERO else b
    return None


def _joined_powers(a: Expression, b: Expression) -> Expression | None:
    """exp(p ln u) times a power of the same u, as one exponential whose value is that product.

    A long chain of such products then has the derivatives of one power, and not those of each factor.
    """
    if a.op not in ("exp", "known_exp"):
        return None
    p, logarithm = _scaled(a.args[0])
    if logarithm.op != "log" or (q := _exponent(b, logarithm)) is None:
        return None
    size = max(a.size, b.size)
    return make("known_exp", ((p + q) * logarithm, make("multiply", (a, b), size)), size)


def _exponent(a: Expression, logarithm: Expression) -> float | None:
    """The q for which a = u^q, where `logarithm` is ln u; None if that cannot be seen."""
    base = logarithm.args[0]
    if a is base or (a.op == "multiply" and a.args == (base, base)):
        return 1.0 if a is base else 2.0
    if a.op in ("exp", "known_exp") and _scaled(a.args[0])[1] is logarithm:
        return _scaled(a.args[0])[0]
    return None


def _scaled(a: Expression) -> tuple[float, Expression]:
    """A number and the rest, whose product is `a`."""
    return (a.args[0].data, a.args[1]) if a.op == "multiply" and a.args[0].op == "number" else (1.0, a)


def _coefficient(a: Expression) -> float:
    leading = a.args[0] if a.op == "multiply" else a
    return leading.data if leading.op == "number" else 1.0


def ordered(
    results: Iterable[Expression],
    needs: Callable[[Expression], Sequence[Expression]] = operator.attrgetter("args"),
) -> list[Expression]:
    """Everything that the results need, each after what it `needs`."""
    done: dict[Expression, None] = {}
    stack = list(results)[::-1]
    while stack:
        if waiting := [arg for arg in needs(stack[-1]) if arg not in done]:
            stack += reversed(waiting)
        else:
            done[stack.pop()] = None
    return list(done)


def symmetric(matrix: np.ndarray) -> np.ndarray:
    """The upper triangle, mirrored, so that the lower one is never computed."""
    return np.where(np.triu(np.ones(matrix.shape, bool)), matrix, matrix.T)
