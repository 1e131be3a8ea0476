"""The ways in which a solver can call a material, and what each costs for a stress and a tangent."""

import ctypes
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import felupe as fem
import numpy as np
import tensorflow as tf

from cannzoo.codegen import compiling
from cannzoo.export import export, felupe_material
from cannzoo.folder.saved_model import write_saved_model
from cannzoo.models import Hyperelastic, Inelastic

Model = Hyperelastic | Inelastic
# A route lays out F [n, 3, 3] as its caller would have it, and returns the call that is timed.
Route = Callable[[np.ndarray], Callable[[], object]]

# In seconds. A material with a history takes one such step from its virgin state.
TIME_STEP = 0.1
TURNS = 3
LOOP = """#include "material.c"
void many(long n, const double *F, const double *old_state, double *P, double *A, double *new_state)
{{ for (long i = 0; i < n; i++) {statement}; }}
"""


def states(count: int) -> np.ndarray:
    """F [count, 3, 3], each component up to 0.2 from rest."""
    return np.eye(3) + np.random.default_rng(0).uniform(-0.2, 0.2, (count, 3, 3))


def microseconds(routes: Mapping[str, Route], count: int) -> dict[str, float]:
    """Each route's least processor time per point. They take turns, so that all meet the same load."""
    F = states(count)
    calls = {name: route(F) for name, route in routes.items()}
    least = dict.fromkeys(routes, np.inf)
    for _ in range(TURNS):
        for name, call in calls.items():
            start = time.process_time()
            call()
            least[name] = min(least[name], time.process_time() - start)
    return {name: 1e6 * seconds / count for name, seconds in least.items()}


def python(model: Model) -> Route:
    if isinstance(model, Inelastic):
        # `update` turns into a graph after its first dozen calls.
        for _ in range(20):
            model.update(np.eye(3))
        return lambda F: lambda: model.update(F, dt=TIME_STEP)
    return lambda F: lambda: (model.stress(F), model.tangent(F))


def saved_model(model: Model) -> Route:
    with tempfile.TemporaryDirectory() as folder:
        write_saved_model(model, Path(folder))
        loaded = tf.saved_model.load(folder)

    def route(F: np.ndarray) -> Callable[[], object]:
        tensor = tf.constant(F)
        if not model.state_size:
            return lambda: loaded.signatures["tangent"](F=tensor)
        state, dt = tf.zeros((len(F), model.state_size), tf.float64), tf.constant(np.full(len(F), TIME_STEP))
        return lambda: loaded.signatures["update"](F=tensor, state=state, dt=dt)

    return route


def generated_c(model: Model) -> Route:
    if size := model.state_size:
        old, new = f"old_state + {size}*i", f"new_state + {size}*i"
        return _c_loop(model, f"cannzoo_update(F + 9*i, {old}, {TIME_STEP}, P + 9*i, A + 81*i, {new})")
    return _c_loop(model, "cannzoo_material(F + 9*i, 0, P + 9*i, A + 81*i)")


def range_factor(model: Model) -> Route:
    """The range output of the generated C, without the stress."""
    return _c_loop(model, "P[i] = cannzoo_range_factor(F + 9*i, 0)")


def felupe_adapter(model: Model) -> Route:
    material = felupe_material(model)
    material.update(TIME_STEP)
    return in_felupe(material)


def in_felupe(material: fem.ConstitutiveMaterial) -> Route:
    def route(F: np.ndarray) -> Callable[[], object]:
        # As a mesh of bricks gives them: eight points in each cell.
        points = np.ascontiguousarray(F.transpose(1, 2, 0)).reshape(3, 3, 8, -1)
        given = [points, np.zeros((material.x[-1].size, *points.shape[2:]))]
        return lambda: (material.gradient(given), material.hessian(given))

    return route


def _c_loop(model: Model, statement: str) -> Route:
    with tempfile.TemporaryDirectory() as work:
        folder = export(model, "c", Path(work, "c"), allow_unstable=True, self_check=False).folder
        (folder / "loop.c").write_text(LOOP.format(statement=statement))
        many = compiling.load(folder / "loop.c", ("-O3", "-march=native")).many
    many.argtypes = [ctypes.c_long, *[np.ctypeslib.ndpointer(float, flags="C")] * 5]

    def route(F: np.ndarray) -> Callable[[], object]:
        count, old = len(F), np.zeros((len(F), model.state_size))
        # The other routes allocate their results in the call, so this one does too.
        return lambda: many(count, F, old, np.empty((count, 9)), np.empty((count, 81)), np.empty(old.shape))

    return route
