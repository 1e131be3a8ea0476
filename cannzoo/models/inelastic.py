"""A material with a history: any elastic energy, with softening, viscous branches, or both."""

from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Literal, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from cannzoo import devices
from cannzoo.data import Curve, Experiment
from cannzoo.errors import InputError, option
from cannzoo.layers import StructureTensor
from cannzoo.layers.history import Branches, HistoryLayer, OgdenRoxburgh, ScaledBranches
from cannzoo.layers.parameters import Extent
from cannzoo.layers.starts import is_at_start
from cannzoo.mechanics import Loads
from cannzoo.models.batches import Arrays
from cannzoo.models.evaluation import checked_deformations
from cannzoo.models.history import chain_rule
from cannzoo.models.history.least_squares import FLOOR_ROWS, HistoryProblem, Response, differentiable_stress
from cannzoo.models.history.path import packed, time_window, unpacked
from cannzoo.models.history.simulation import Simulation
from cannzoo.models.history.update import StepInputs, Stepper
from cannzoo.models.hyperelastic import Hyperelastic
from cannzoo.models.keras_fit import KerasTrainable
from cannzoo.models.weighting import sample_weights


class Prony(NamedTuple):
    """The shear relaxation modulus at small strains, G(t) = `long_term` + Σ `moduli` exp(−t/`times`)."""

    times: np.ndarray
    moduli: np.ndarray
    long_term: float


@dataclass
class _Kept:
    """What a model keeps from call to call, out of reach of Keras's tracking so that it is never saved."""

    # The weights that the scaled branches last followed.
    followed: bytes = b""
    stepper: Stepper = field(default_factory=Stepper)
    # The last rows of `call`, and the response to them.
    response: tuple[np.ndarray, Response] | None = None


class Inelastic(KerasTrainable):
    """An `elastic` model, which is the long-term energy of first loading, and the layers that wrap it.

        Inelastic(elastic, OgdenRoxburgh(r=2, m=0.1, beta=0.2), MaxwellBranches(mu=[0.3], tau=[5]))

    Softening scales the elastic stress, and the branches add theirs. Moduli that the layers were given are
    in the elastic model's unit. A layer serves one model. The state is that of `softening` followed by that
    of `viscosity`. It has no unit, and zeros are the virgin material.

    A test without a time is taken as so slow that every branch has relaxed.
    """

    def __init__(
        self,
        elastic: Hyperelastic,
        softening: OgdenRoxburgh | None = None,
        viscosity: Branches | None = None,
        **kwargs: Any,
    ) -> None:
        for name, given, kind in (
            ("softening", softening, OgdenRoxburgh),
            ("viscosity", viscosity, Branches),
        ):
            if not isinstance(given, kind | None):
                raise InputError(f"`{name}` must be a layer of the kind {kind.__name__}, not {given!r}.")
        if softening is None and viscosity is None:
            raise InputError(
                "Give `softening`, `viscosity` or both. Without them, use the elastic model itself."
            )
        super().__init__(**{"dtype": elastic.dtype_policy.name, "unit": elastic.unit, **kwargs})
        self.elastic, self.softening, self.viscosity = elastic, softening, viscosity
        self.built = True
        if isinstance(viscosity, ScaledBranches):
            viscosity.compressible, viscosity.has_fibres = (
                elastic.compressible,
                elastic.symmetry != "isotropic",
            )
        self._kept = _Kept()
        # `call` follows the history in NumPy.
        self.supports_jit = False
        self._rescale(elastic.output_scale)

    def get_config(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("elastic", "softening", "viscosity")}
        config = {name: keras.saving.serialize_keras_object(part) for name, part in parts.items()}
        config["elastic"].pop("compile_config", None)
        return {**super().get_config(), **config}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        parts = ("elastic", "softening", "viscosity")
        return cls(**config | {name: keras.saving.deserialize_keras_object(config[name]) for name in parts})

    @property
    def effects(self) -> list[HistoryLayer]:
        """The layers that remember, in the order of their states."""
        return [layer for layer in (self.softening, self.viscosity) if layer is not None]

    @property
    def history_kind(self) -> Literal["softening", "viscous", "both"]:
        """The value of the option `history` that asks for these effects."""
        return "softening" if self.viscosity is None else "viscous" if self.softening is None else "both"

    @property
    def state_size(self) -> int:
        return sum(layer.state_size for layer in self.effects)

    @property
    def compressible(self) -> bool:
        return self.elastic.compressible

    @property
    def symmetry(self) -> str:
        return self.elastic.symmetry

    @property
    def fibres(self) -> StructureTensor | None:
        return self.elastic.fibres

    @property
    def fibre_angle(self) -> float | None:
        return self.elastic.fibre_angle

    def parameters(self) -> dict[str, float]:
        """The named parameters of the elastic energy, then those of the history. Times are in s."""
        named = self.elastic.parameters()
        for layer in self.effects:
            named |= layer.parameters(self.output_scale)
        return named

    def prony(self) -> Prony:
        """How the shear modulus at rest relaxes, in the model's unit."""
        long_term = self.elastic.initial_shear_modulus()
        if self.viscosity is None:
            return Prony(np.zeros(0), np.zeros(0), long_term)
        unit = self.output_scale if self.viscosity.is_modulus else long_term
        return Prony(self.viscosity.times, unit * self.viscosity.strength.numpy(), long_term)

    def initial_shear_modulus(self) -> float:
        """The instantaneous shear modulus at rest."""
        series = self.prony()
        return float(series.long_term + series.moduli.sum())

    def step(
        self, W: tf.Tensor, C: tf.Tensor, state: tf.Tensor, dt: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The energy [n] of one time step, and the new state [n, `state_size`].

        W [n] is the elastic energy and C [n, 6] is FᵀF, both at the step's end, and dt [n] is in s. With the
        old state held, the energy's gradient is the stress, and its Hessian the consistent tangent. It is
        at most the old `stored_energy` at the old F, and at least the new one at the new F: it dissipates.
        """
        scale = tf.convert_to_tensor(self.scale)
        energy, new_states, start = W, [], 0
        for layer in self.effects:
            added, new_state = layer.call(W / scale, C, state[:, start : start + layer.state_size], dt)
            energy, start = energy + scale * added, start + layer.state_size
            new_states.append(new_state)
        return energy, tf.concat(new_states, 1)

    def stored_energy(self, W: tf.Tensor, C: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        """The free energy [n] of a material that is brought from this state to W and C in no time."""
        if self.softening is not None:
            largest, reached = state[:, :1], (W / tf.convert_to_tensor(self.scale))[:, None]
            others = [] if self.viscosity is None else [state[:, 1:]]
            state = tf.concat([tf.where(reached < largest, largest, reached), *others], 1)
        return self.step(W, C, state, 0 * W)[0]

    def step_response(self, F: tf.Tensor, state: tf.Tensor, dt: tf.Tensor) -> dict[str, tf.Tensor]:
        """What `update` gives, as "P", "A" and "state", in TensorFlow operations that XLA can compile."""
        elastic = self.elastic.response(F, ("energy", "P", "A"))
        return chain_rule.step_response(self.step, elastic, F, state, dt)

    def update(
        self, F: ArrayLike, state: ArrayLike | None = None, dt: ArrayLike = 0.0
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """P [..., 3, 3], A = ∂P/∂F and the new state, after a step of dt [...] seconds to F [..., 3, 3].

        `state` [..., `state_size`] is the old one, by default the virgin material's. P and A lack the
        pressure, unless the material is compressible.
        """
        inputs = StepInputs.checked(F, state, dt, self.state_size, self.compute_dtype)
        self.follow_elastic()
        return self._kept.stepper.updated(self.step_response, self.input_signature(), inputs)

    @devices.on_cpu
    def free_energy(self, F: ArrayLike, state: ArrayLike | None = None) -> np.ndarray:
        """The energy [...] that is stored at F [..., 3, 3] in this state, in the model's unit."""
        inputs = StepInputs.checked(F, state, 0.0, self.state_size, self.compute_dtype)
        self.follow_elastic()
        W, C = (
            tf.constant(self.elastic.energy(inputs.F)),
            chain_rule.right_cauchy_green(tf.constant(inputs.F)),
        )
        return self.stored_energy(W, C, tf.constant(inputs.state)).numpy().reshape(inputs.batch)

    def curve_stress(self, curve: Curve, axis: int = 1) -> np.ndarray:
        """The stress [n] that a virgin specimen would show along this curve, in the curve's measure."""
        return self.predict_stress(Loads.along(curve, axis, compressible=self.compressible))

    @devices.on_cpu
    def predict_stress(self, loads: Loads) -> np.ndarray:
        """The stresses [n] that these loads read. The loads of a curve follow one another in time."""
        if not len(loads):
            return np.zeros(0)
        path, stress = self.simulation().followed(loads)
        return self.output_scale * stress[path.rows]

    def deformation(self, curve: Curve) -> np.ndarray:
        """F [n, 3, 3] along a curve, with the lateral stretches and the shear that this material takes."""
        return self.balanced(Loads.along(curve, compressible=self.compressible))

    @devices.on_cpu
    def balanced(self, loads: Loads) -> np.ndarray:
        """F [n, 3, 3] under these loads, in the material's frame, once the free directions carry nothing."""
        simulation = self.simulation()
        if not simulation.finds_own_shape(loads):
            return loads.material_F
        path = simulation.followed(loads).path
        return path.F[path.rows]

    def simulation(self) -> Simulation:
        """The model at its present weights, for following whole tests."""
        self.follow_elastic()
        return self._simulation()

    def follow_elastic(self) -> None:
        """Give scaled branches the elastic stiffness at rest, if the elastic weights have changed.

        Fits and all methods on arrays do so. Call it yourself between setting weights and tracing `step`.
        """
        if not isinstance(self.viscosity, ScaledBranches):
            return
        weights = b"".join(one.tobytes() for one in [self.scale.numpy(), *self.elastic.get_weights()])
        if weights != self._kept.followed:
            root, stored = self._simulation().strain_map().root, self.viscosity.root
            if np.abs(root - stored.numpy()).max() > 1e-9 * np.abs(root).max():
                stored.assign(root)
            self._kept.followed = weights

    def convert(self, unit: str) -> None:
        super().convert(unit)
        self.elastic.unit = unit

    def multiply(self, factor: float) -> None:
        super().multiply(factor)
        self.elastic.multiply(factor)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        """The stresses [n] of the rows that `arrays` gives. A tape can differentiate them by the weights."""
        return self.scale * differentiable_stress(x, self.trainable_weights, self._response_to)

    def arrays(self, data: Experiment, error: str = "absolute") -> Arrays:
        if not data.series:
            raise InputError(f"{data.name} holds no stresses. `curve_stress` predicts along a bare curve.")
        stresses = [series.stress for series in data.series]
        # Curves of one mode differ by their history, so they are not taken as repeats of one test.
        weight = sample_weights(data, error, [np.ones(len(stress)) for stress in stresses])
        return packed(Loads.measured(data, self.compressible)), np.concatenate(stresses), weight

    def check_rows(self, x: np.ndarray) -> None:
        checked_deformations(unpacked(x).F)

    def extent(self, x: np.ndarray) -> Extent:
        return self.elastic.extent(x[:, 0])

    def begin(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
        loads, self.card = unpacked(x), {}
        self.elastic.unit = self.elastic.unit or self.unit
        self.elastic.begin(loads.packed(), y, weight)
        if not self.adapted.numpy():
            self._rescale(float(np.abs(y[weight > 0]).max()) or 1.0)
            self.adapted.assign(1.0)
        if self.viscosity is not None:
            if (window := time_window(loads)) is None:
                raise InputError(f"Viscous branches need a time. Give the curves one, or a {option('rate')}.")
            if self.viscosity.log_tau.trainable:
                self.viscosity.keep_within(*window)
        self._kept.response = None
        return x, y, weight

    @property
    def penalty_count(self) -> int:
        return FLOOR_ROWS

    def problem(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> HistoryProblem:
        return HistoryProblem(self, x, y, weight)

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """As for an elastic model, but every step of an optimiser takes all the rows, in their order."""
        if kwargs.get("validation_split"):
            raise InputError(
                "`validation_split` would cut a history in two. Give whole curves as `validation_data`, "
                "or leave rows out by a `sample_weight` of 0."
            )
        if isinstance(x, tf.data.Dataset):
            x, y, kwargs["sample_weight"] = self._gather(x)
        found = super().fit(x, y, *args, **kwargs)
        self.follow_elastic()
        return found

    def predict(self, x: Any, batch_size: int | None = None, **kwargs: Any) -> np.ndarray:
        rows = self.arrays(x)[0] if isinstance(x, Experiment) else np.asarray(x, float)
        self.check_rows(rows)
        return self.predict_stress(unpacked(rows))

    def export(self, filepath: str | PathLike[str], *args: Any, **kwargs: Any) -> None:
        """A SavedModel whose `serve` is `step_response`, for any number of states."""
        self.follow_elastic()
        archive = keras.export.ExportArchive()
        archive.track(self)
        archive.add_endpoint("serve", self.step_response, self.input_signature())
        archive.write_out(fspath(filepath), verbose=False)

    def input_signature(self) -> list[tf.TensorSpec]:
        shapes = {"F": (None, 3, 3), "state": (None, self.state_size), "dt": (None,)}
        return [tf.TensorSpec(shape, self.compute_dtype, name) for name, shape in shapes.items()]

    def _batches(
        self, arrays: tuple[np.ndarray, ...], size: int | None, shuffle: bool = False
    ) -> tf.data.Dataset:
        return super()._batches(arrays, len(arrays[0]))

    def _simulation(self) -> Simulation:
        return Simulation(self.elastic, self.softening, self.viscosity, self.output_scale)

    def _response_to(self, x: np.ndarray) -> Response:
        """That of these rows, which is kept for the next step of an optimiser."""
        if self._kept.response is None or not np.array_equal(self._kept.response[0], x):
            self._kept.response = x.copy(), Response(self, unpacked(x))
        return self._kept.response[1]

    def _rescale(self, scale: float) -> None:
        """Take another stress scale. Moduli that were given or trained keep their meaning."""
        for layer in self.effects:
            for weight in layer.fitted:
                if weight.constraint.modulus and not is_at_start(weight):
                    weight.assign(weight.numpy() * self.output_scale / scale)
        self.scale.assign(scale)
        self.follow_elastic()


def elastic_part(model: Hyperelastic | Inelastic) -> Hyperelastic:
    """The model itself, or the long-term energy of first loading that its history wraps."""
    return model.elastic if isinstance(model, Inelastic) else model
