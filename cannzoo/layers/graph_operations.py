"""The one table of an energy graph's elementwise operations: meaning, derivative, and spelling in source.

Arguments broadcast as in NumPy. True is 1 and false is 0. The names are stored in graphs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import tensorflow as tf

# The derivative of y = op(a, b) by one argument, as a function of (f, y, a, b). Those are symbolic
# expressions, and f("sin", a) applies another operation.
Slope = Callable[..., object]
# Past this argument, softplus is x and the sigmoid is 1, to the last digit.
SATURATION = 40


@dataclass(frozen=True)
class Operation:
    """`evaluate` runs it in a graph; one without it occurs only in generated code.

    `traced` names the TensorFlow operations that are this one. An argument without a slope passes no
    derivative. In source it is an `infix` operator, or the pattern `c` or `fortran`.
    """

    arity: int
    evaluate: Callable[..., tf.Tensor] | None = None
    traced: tuple[str, ...] = ()
    slopes: tuple[Slope, ...] = ()
    infix: str = ""
    c: str = ""
    fortran: str = ""


def _function(name: str, slope: Slope, c: str = "", fortran: str = "") -> Operation:
    """A function of one argument, which has the same name everywhere unless a pattern is given."""
    call = name + "({0})"
    return Operation(
        1, getattr(tf.math, name), (name.capitalize(),), (slope,), c=c or call, fortran=fortran or call
    )


def _comparison(compare: Callable[..., tf.Tensor], traced: str, infix: str) -> Operation:
    return Operation(2, lambda a, b: tf.cast(compare(a, b), a.dtype), (traced,), infix=infix)


OPERATIONS: dict[str, Operation] = {
    "add": Operation(2, tf.add, ("Add", "AddV2", "BiasAdd"), (lambda *_: 1, lambda *_: 1), infix="+"),
    "subtract": Operation(2, tf.subtract, ("Sub",), (lambda *_: 1, lambda *_: -1), infix="-"),
    "multiply": Operation(
        2, tf.multiply, ("Mul", "LogicalAnd"), (lambda f, y, a, b: b, lambda f, y, a, b: a), infix="*"
    ),
    "divide": Operation(
        2,
        tf.divide,
        ("RealDiv", "Div"),
        (lambda f, y, a, b: 1 / b, lambda f, y, a, b: -(y * (1 / b))),
        infix="/",
    ),
    "pow": Operation(
        2,
        tf.pow,
        ("Pow",),
        (lambda f, y, a, b: b * f("pow", a, b - 1), lambda f, y, a, b: y * f("log", a)),
        c="pow({0}, {1})",
        fortran="(({0})**({1}))",
    ),
    "abs": _function("abs", lambda f, y, a: f("less", 0, a) - f("less", a, 0), c="fabs({0})"),
    "asinh": _function("asinh", lambda f, y, a: 1 / f("sqrt", 1 + a * a)),
    "atan": _function("atan", lambda f, y, a: 1 / (1 + a * a)),
    "cos": _function("cos", lambda f, y, a: -f("sin", a)),
    "cosh": _function("cosh", lambda f, y, a: f("sinh", a)),
    "erf": _function("erf", lambda f, y, a: 2 / math.sqrt(math.pi) * f("exp", -(a * a))),
    "exp": _function("exp", lambda f, y, a: y),
    "expm1": _function("expm1", lambda f, y, a: y + 1, fortran="(tanh(({0})/2)*(exp({0}) + 1))"),
    "log": _function("log", lambda f, y, a: 1 / a),
    "log1p": _function("log1p", lambda f, y, a: 1 / (1 + a)),
    "sin": _function("sin", lambda f, y, a: f("cos", a)),
    "sinh": _function("sinh", lambda f, y, a: f("cosh", a)),
    "sqrt": _function("sqrt", lambda f, y, a: 0.5 * (1 / y)),
    "tanh": _function("tanh", lambda f, y, a: 1 - y * y),
    # In generated code these two have their value as a second argument.
    "sigmoid": _function("sigmoid", lambda f, y, a, _: y * (1 - y)),
    "softplus": _function("softplus", lambda f, y, a, _: f("sigmoid", a)),
    "less": _comparison(tf.less, "Less", "<"),
    "less_equal": _comparison(tf.less_equal, "LessEqual", "<="),
    "equal": _comparison(tf.equal, "Equal", "=="),
    # Its derivative is that of the branch taken, even where the other branch is not finite.
    "where": Operation(
        3,
        lambda condition, a, b: tf.where(tf.not_equal(condition, 0), a, b),
        ("SelectV2",),
        c="({0} ? {1} : {2})",
        fortran="merge({1}, {2}, {0})",
    ),
    "stop_gradient": Operation(1, tf.stop_gradient),
    "negative": Operation(1, slopes=(lambda *_: -1,), infix="-"),
    # The value of its argument, which differentiation does not look into.
    "held": Operation(1),
    # a^(-1/3), whose value is already known as the second argument.
    "inverse_cbrt": Operation(2, slopes=(lambda f, y, a, _: y * (1 / a) / -3,)),
    # exp(a), whose value is already known as the second argument.
    "known_exp": Operation(2, slopes=(lambda f, y, a, _: y,)),
}
