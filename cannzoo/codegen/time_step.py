"""The time step of a material with a history, as a routine that follows the elastic one."""

import numpy as np
import tensorflow as tf

from cannzoo.codegen import expressions as ex
from cannzoo.codegen.derivatives import gradient, jacobian
from cannzoo.codegen.lowering import lower
from cannzoo.codegen.routines import PLACES, SHARES, Routine, chained
from cannzoo.codegen.spectral import determinant
from cannzoo.codegen.tracing import trace_function
from cannzoo.models import Inelastic


def time_step(model: Inelastic, factor: float, tangent: bool = True) -> Routine:
    """`Inelastic.step`, whose energy Ψ(W, C) is differentiated through the elastic energy W(C).

    W, its stress SE and its stiffness DE come in the solver's unit, which is `factor` times the model's. The
    state stays in the model's unit. The volumetric energy U is added to Ψ, and neither softens nor relaxes.
    """
    W, C, old, dt = (
        ex.inputs("W", 1),
        ex.inputs("C", 6),
        ex.inputs("old", model.state_size),
        ex.inputs("dt", 1),
    )
    step_energy, stored, *new = _traced(model, np.concatenate([W / factor, C, dt, old]))
    variables = [*W, *C]
    g = gradient(factor * step_energy, variables)
    H = ex.symmetric(jacobian(list(g), variables))

    U, slope, curvature, _ = ex.inputs("U", 4)
    J = np.array([ex.apply("sqrt", determinant(C[PLACES]))])
    by_volume, volume_bending = chained(J, np.array([slope]), np.array([[curvature]]), list(C))
    # As a stress, the derivative by a component of C is 2 × its share.
    rates = np.vstack([ex.inputs("SE", 6), np.diag(2 * SHARES)])
    S = g @ rates + 2 * SHARES * by_volume
    D = g[0] * ex.inputs("DE", 36).reshape(6, 6) + rates.T @ (H @ rates)
    D = ex.symmetric(D + 4 * np.outer(SHARES, SHARES) * volume_bending)

    sizes = {"W": 1, "SE": 6, "DE": 36, "C": 6, "U": 4, "old": model.state_size, "dt": 1}
    outputs = {"stored": [factor * stored + U], "S": S, "D": D, "next": new}
    if not tangent:
        del sizes["DE"], outputs["D"]
    summary = (
        "One time step dt from the state old: the stored energy, the stress and the next state. W and SE are "
        "the elastic energy and its stress."
    )
    return Routine("time_step", summary, sizes, outputs, optional="stored")


def _traced(model: Inelastic, arguments: np.ndarray) -> np.ndarray:
    """The step's energy, the energy stored after it, and the new state, from W, C, dt and the old one."""
    model.follow_elastic()

    def step(rows: tf.Tensor) -> tf.Tensor:
        W, C, dt, old = rows[:, 0], rows[:, 1:7], rows[:, 7], rows[:, 8:]
        energy, new = model.step(W, C, old, dt)
        return tf.concat([energy, model.stored_energy(W, C, new), new[0]], 0)

    return lower(trace_function(step, len(arguments), model), arguments)
