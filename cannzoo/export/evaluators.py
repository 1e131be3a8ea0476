"""A model's stress and tangent at many points, for a solver in this process: by C, or else by XLA."""

import ctypes
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from cannzoo.codegen import compiling
from cannzoo.codegen.listing import Program, template
from cannzoo.errors import InputError
from cannzoo.files import CARD
from cannzoo.folder import Card
from cannzoo.folder.reading import read_card
from cannzoo.folder.saved_model import OF_LAW, Batched, signatures
from cannzoo.mechanics.volumetric import Volumetric
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.models.evaluation import Evaluator

_SHAPES = {"P": (3, 3), "A": (3, 3, 3, 3)}
_OPTIMISED = ("-O3", "-march=native")
_ARRAY = np.ctypeslib.ndpointer(float, flags="C")


class Points(NamedTuple):
    """F [n, 3, 3] at the end of a time step, the `state` [n, state_size] at its start, and dt [n] in s."""

    F: np.ndarray
    state: np.ndarray
    dt: np.ndarray


# The points and "P" or "A", to that output and the new states. An elastic material needs only F.
Respond = Callable[[Points, str], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class PointEvaluator:
    """`respond` takes up to a chunk of points, and gives stresses in `unit`, which is "" if not known."""

    respond: Respond
    unit: str
    compressible: bool
    state_size: int = 0
    viscous: bool = False


def of_model(model: Hyperelastic | Inelastic) -> PointEvaluator:
    """At the model's present weights. Generated C starts and runs faster than XLA."""
    respond = compiled(Program(model, 1.0, Volumetric(0.0)), _OPTIMISED)
    if isinstance(model, Inelastic):
        respond = respond or _of_update(signatures(model)["update"])
        viscous = model.viscosity is not None
        return PointEvaluator(respond, model.unit, model.compressible, model.state_size, viscous)
    return PointEvaluator(respond or _elastic(Evaluator(model).compiled), model.unit, model.compressible)


def compiled(program: Program, flags: Sequence[str] = ()) -> Respond | None:
    """The program's model as C, without the volumetric energy. None if that cannot be generated or built."""
    size = program.model.state_size
    loop = template(f"export/templates/{'batch_update' if size else 'batch'}.c.jinja").render(state_size=size)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "material.c")
        try:
            source.write_text(program.c() + loop, "ascii")
            library = compiling.load(source, flags)
        except (InputError, compiling.CompileError):
            return None
    return _batch_update(library) if size else _elastic(_batch(library))


def of_saved_model(source: object) -> PointEvaluator | None:
    """That of a SavedModel or its folder, with what the card beside it says; None for anything else."""
    card = Card()
    if (
        isinstance(source, str | Path)
        and ((folder := Path(source).expanduser()) / "saved_model.pb").is_file()
    ):
        if (folder.parent / CARD).is_file():
            card = read_card(folder.parent)[1]
        source = tf.saved_model.load(str(folder))

    def functions() -> Mapping[str, tf.types.experimental.ConcreteFunction]:
        """Looked up at each call, which keeps the loaded model alive."""
        return getattr(source, "signatures", {})

    if "update" in functions():
        size = functions()["update"].structured_input_signature[1]["state"].shape[1]
        respond = _of_update(lambda F, state, dt: functions()["update"](F=F, state=state, dt=dt))
        # Softening alone remembers one number.
        return PointEvaluator(respond, card.stress_unit, card.compressible, size, viscous=size > 1)
    suffix = OF_LAW if "strain" in functions() else ""
    names = {"P": "stress" + suffix, "A": "tangent" + suffix}
    if names["A"] not in functions():
        return None
    respond = _elastic(lambda F, output: functions()[names[output]](F=tf.constant(F))[output].numpy())
    return PointEvaluator(respond, card.stress_unit, card.compressible)


def _elastic(of_F: Callable[[np.ndarray, str], np.ndarray]) -> Respond:
    return lambda points, output: (of_F(points.F, output), points.state)


def _of_update(update: Batched) -> Respond:
    def respond(points: Points, output: str) -> tuple[np.ndarray, np.ndarray]:
        results = update(*map(tf.constant, points))
        return results[output].numpy(), results["state"].numpy()

    return respond


def _batch(library: ctypes.CDLL) -> Callable[[np.ndarray, str], np.ndarray]:
    batch = library.cannzoo_batch
    batch.argtypes = [ctypes.c_long] * 2 + [_ARRAY] * 2

    def respond(F: np.ndarray, output: str) -> np.ndarray:
        result = np.empty((*_SHAPES[output], len(F)))
        batch(len(F), result.size // len(F), np.ascontiguousarray(F), result)
        return np.moveaxis(result, -1, 0)

    return respond


def _batch_update(library: ctypes.CDLL) -> Respond:
    batch = library.cannzoo_batch_update
    batch.argtypes = [ctypes.c_long] * 2 + [_ARRAY] * 5

    def respond(points: Points, output: str) -> tuple[np.ndarray, np.ndarray]:
        count = len(points.F)
        result, state = np.empty((count, *_SHAPES[output])), np.empty(points.state.shape)
        batch(count, result.size // count, *map(np.ascontiguousarray, points), result, state)
        return result, state

    return respond
