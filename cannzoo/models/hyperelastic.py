"""An elastic material, defined by its energy."""

from functools import cache
from typing import Any, Self, overload

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from cannzoo import devices, mechanics
from cannzoo.data import Curve, Experiment
from cannzoo.errors import InputError
from cannzoo.layers import ClosedForm, Energy, StructureTensor
from cannzoo.layers.nesting import nested
from cannzoo.layers.parameters import Extent
from cannzoo.mechanics import Loads, differentiable, equilibrate
from cannzoo.mechanics.loads import stress_basis, stress_components
from cannzoo.mechanics.principal import PrincipalLoads
from cannzoo.mechanics.rest import derivatives_relative_to_rest, feature_gradient, relative_to_rest
from cannzoo.models.batches import Arrays
from cannzoo.models.evaluation import Evaluator, checked_deformations, checked_tensor, is_tensor
from cannzoo.models.keras_fit import KerasTrainable
from cannzoo.models.weighting import sample_weights
from cannzoo.optimizers import Problem
from cannzoo.optimizers.protocol import Inputs, PerRow

MEASURES = {
    "nominal": lambda F, P: P,
    "second_piola": mechanics.second_piola_stress,
    "cauchy": mechanics.cauchy_stress,
}


class Hyperelastic(KerasTrainable):
    """Ψ(F) = scale × [ψ(f) − ψ(f₀) − g₀·(f − f₀)], for an `Energy` ψ of features f of J^(-1/3) F.

    The material is incompressible, and its stresses lack the pressure, unless J is a feature too.

    f₀ are the features at rest, and g₀ is the part of ∂ψ/∂f there that would be a stress, so Ψ and its
    stress vanish at rest for any weights. Called on loads [n, 3, 3, 3], as `Loads.packed` gives, the
    model gives the measured stresses [n]; called on F [n, 3, 3], it gives P.

    `energy`, `stress` and `tangent` give arrays for arrays. For tensors they give tensors, which a tape can
    differentiate by F and by the weights.
    """

    # An elastic material remembers nothing.
    state_size = 0

    def __init__(self, psi: Energy, seed: int = 0, **kwargs: Any) -> None:
        if psi.uses_volume and psi.symmetry != "isotropic":
            raise InputError(f"A compressible material must be isotropic, and this energy is {psi.symmetry}.")
        super().__init__(**{"dtype": psi.dtype_policy.name, **kwargs})
        self.psi = psi
        self.feature_set = psi.feature_set
        fresh = not psi.built
        self._raw(self._rest())
        self.built = True
        if fresh:
            self.initialise(seed)
        else:
            self.remember_seed(seed)
        self._seed = seed
        self._evaluator = Evaluator(self)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        if x.shape.rank != 3:
            return super().call(x)
        if not self.feature_set.stretches:
            return self.response(x, ("P",))["P"]
        P = self.response(tf.stop_gradient(x), ("P",))["P"]
        return P + differentiable.stress_slope(self.feature_energy, self.feature_set, x)

    def input_signature(self) -> list[tf.TensorSpec]:
        return [tf.TensorSpec((None, 3, 3), self.compute_dtype, name="F")]

    def get_config(self) -> dict[str, Any]:
        config = {**super().get_config(), "psi": keras.saving.serialize_keras_object(self.psi)}
        # Before the first fit, the seed is what tells starting weights from trained ones.
        return {**config, "seed": self._seed} if self._seed and not self.adapted.numpy() else config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "psi": keras.saving.deserialize_keras_object(config["psi"])})

    @property
    def symmetry(self) -> str:
        return self.psi.symmetry

    @property
    def compressible(self) -> bool:
        """Whether the energy depends on the volume, so that the stresses are whole."""
        return self.feature_set.volume

    @property
    def fibres(self) -> StructureTensor | None:
        """The layer that holds the material's axes, if it has any."""
        return next(iter(nested(self, StructureTensor)), None)

    @property
    def fibre_angle(self) -> float | None:
        """Degrees from axis 1 to the fibre, or to each of two families that lie at ±theta."""
        return None if self.fibres is None else self.parameters().get("theta", self.fibres.degrees)

    @property
    def named_weights(self) -> dict[str, keras.Variable]:
        """The weights of the closed forms in the energy, by name. A network has none."""
        return {name: weight for law in nested(self, ClosedForm) for name, weight in law.named.items()}

    def parameters(self) -> dict[str, float]:
        """The named parameters of a closed form, moduli in the model's unit. A network has none."""
        return {
            name: float(weight.numpy()) * (self.output_scale if weight.constraint.modulus else 1.0)
            for name, weight in self.named_weights.items()
        }

    def initial_shear_modulus(self) -> float:
        """The shear modulus at rest; with fibres, its mean over all isochoric strains (Voigt's average)."""
        A = self.tangent(np.eye(3))
        volumetric = 6 * self.initial_bulk_modulus() if self.compressible else 0.0
        return float(np.einsum("ijij", A) + np.einsum("ijji", A) - volumetric) / 20

    def initial_bulk_modulus(self) -> float:
        """The bulk modulus at rest of a compressible material. An isochoric energy has none, and gives 0."""
        return float(np.einsum("iijj", self.tangent(np.eye(3)))) / 9 if self.compressible else 0.0

    @overload
    def energy(self, F: ArrayLike) -> np.ndarray: ...
    @overload
    def energy(self, F: tf.Tensor) -> tf.Tensor: ...
    def energy(self, F: ArrayLike | tf.Tensor) -> np.ndarray | tf.Tensor:
        """Ψ [...] at deformation gradients F [..., 3, 3], in the model's unit."""
        return self._evaluator(F, "energy")

    @overload
    def stress(self, F: ArrayLike, measure: str = "nominal") -> np.ndarray: ...
    @overload
    def stress(self, F: tf.Tensor, measure: str = "nominal") -> tf.Tensor: ...
    def stress(self, F: ArrayLike | tf.Tensor, measure: str = "nominal") -> np.ndarray | tf.Tensor:
        """P = ∂Ψ/∂F [..., 3, 3], or with `measure` "second_piola" or "cauchy" those.

        They lack the pressure, unless the material is compressible.
        """
        if measure not in MEASURES:
            raise InputError(f"`measure` must be one of {', '.join(MEASURES)}, not {measure!r}.")
        F = checked_tensor(F, self.compute_dtype) if is_tensor(F) else np.asarray(F, float)
        return MEASURES[measure](F, self._evaluator(F, "P"))

    @overload
    def tangent(self, F: ArrayLike) -> np.ndarray: ...
    @overload
    def tangent(self, F: tf.Tensor) -> tf.Tensor: ...
    def tangent(self, F: ArrayLike | tf.Tensor) -> np.ndarray | tf.Tensor:
        """A = ∂P/∂F [..., 3, 3, 3, 3]."""
        return self._evaluator(F, "A")

    def curve_stress(self, curve: Curve, axis: int = 1) -> np.ndarray:
        """The stress [n] that a test along this curve would measure, in the curve's measure."""
        return self.predict_stress(Loads.along(curve, axis, compressible=self.compressible))

    def predict_stress(self, loads: Loads) -> np.ndarray:
        """The stresses [n] that these loads read, without the set-up that Keras's `predict` costs."""
        if law := self.psi.principal_law():
            return self.output_scale * PrincipalLoads.of(loads).response(law).stress
        parts = np.array_split(loads.packed(), 1 + len(loads) // 50_000)
        with devices.for_rows(len(loads)):
            stresses = [self.call(tf.constant(part, self.compute_dtype)).numpy() for part in parts]
        stress = np.concatenate(stresses)
        if loads.on_own_area.any():
            own = loads[loads.on_own_area]
            stress[loads.on_own_area] *= np.linalg.det(own.F) / np.linalg.det(self.balanced(own))
        return stress

    def deformation(self, curve: Curve) -> np.ndarray:
        """F [n, 3, 3] along a curve, with the lateral stretches and the shear that this material takes.

        It maps the material's frame to the test's, so `stress` of it is along the test's axes.
        """
        return self.balanced(Loads.along(curve, compressible=self.compressible))

    @devices.on_cpu
    def balanced(self, loads: Loads) -> np.ndarray:
        """F [n, 3, 3] under these loads, in the material's frame, once the free directions carry nothing."""
        if not (self._finds_own_shape and loads.is_free.any()):
            return loads.material_F
        if law := self.psi.principal_law():
            shift = PrincipalLoads.of(loads).response(law).shift
            return np.exp(shift[:, None] * loads.free[:, 0])[..., None] * loads.material_F
        packed = tf.constant(loads.packed(), self.compute_dtype)
        return equilibrate(packed, self.feature_set, self._gradient, self._strips(packed)).F.numpy()

    def response(self, F: tf.Tensor, outputs: tuple[str, ...]) -> dict[str, tf.Tensor]:
        """Any of "energy", "P" and "A" at F [n, 3, 3], as TensorFlow operations that XLA can compile.

        With principal stretches, a tape may differentiate these by the weights alone.
        """
        state = mechanics.Kinematics(F, self.feature_set)
        order = 2 if "A" in outputs else 1 if "P" in outputs else 0
        energy, *derivatives = self.derivatives(state.vectors, order)
        results = {"energy": energy} if "energy" in outputs else {}
        if "P" in outputs:
            results["P"] = mechanics.nominal_stress(state, derivatives[0])
        if "A" in outputs:
            results["A"] = mechanics.tangent(state, *derivatives)
        return results

    def feature_energy(self, features: tf.Tensor) -> tf.Tensor:
        """Ψ [n] as a function of the feature vectors [n, K], in the model's unit."""
        return self.scale * relative_to_rest(self._raw, self.feature_set, features)

    def derivatives(self, features: tf.Tensor, order: int = 2) -> list[tf.Tensor]:
        """Ψ [n], then up to `order` its gradient [n, K] and Hessian [n, K, K], at features [n, K]."""
        if order == 0:
            return [self.feature_energy(features)]
        if own := self.psi.derivatives(tf.concat([self._rest(), features], 0), order):
            return [self.scale * one for one in derivatives_relative_to_rest(own, self.feature_set, features)]
        count, size = features.shape
        # Eagerly, the cost is per operation: K copies of a few states need one backward pass, not K.
        separable = self.psi.separable and not self.feature_set.can_stress_rest
        copied = order == 2 and not separable and tf.executing_eagerly() and count <= 1024
        features = tf.repeat(features, size, 0) if copied else features
        with tf.GradientTape(persistent=True, watch_accessed_variables=False) as outer:
            if order == 2:
                outer.watch(features)
            with tf.GradientTape(watch_accessed_variables=False) as inner:
                inner.watch(features)
                energy = self.feature_energy(features)
            gradient = inner.gradient(energy, features, unconnected_gradients="zero")
            slopes = tf.unstack(gradient, axis=1)
        if order == 1:
            return [energy, gradient]
        if separable:
            diagonal = outer.gradient(gradient, features, unconnected_gradients="zero")
            return [energy, gradient, tf.linalg.diag(diagonal)]
        if copied:
            seeds = tf.tile(tf.eye(size, dtype=features.dtype), (count, 1))
            H = outer.gradient(gradient, features, seeds, unconnected_gradients="zero")
            return [energy[::size], gradient[::size], tf.reshape(H, (count, size, size))]
        rows = [outer.gradient(slope, features, unconnected_gradients="zero") for slope in slopes]
        return [energy, gradient, tf.stack(rows, axis=1)]

    def arrays(self, data: Experiment, error: str = "absolute") -> Arrays:
        if not data.series:
            raise InputError(f"{data.name} holds no stresses. `curve_stress` predicts along a bare curve.")
        stress = np.concatenate([series.stress for series in data.series])
        return Loads.measured(data, self.compressible).packed(), stress, sample_weights(data, error)

    def problem(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Problem:
        x, y, weight = self._as_loads(x, y, weight)
        return super().problem(x, y, weight)

    def squared_errors(self, x: tf.Tensor, y: tf.Tensor, prediction: tf.Tensor) -> tf.Tensor:
        """For pairs (F, P), the mean over the components of P Fᵀ that the material determines."""
        if x.shape.rank != 3:
            return super().squared_errors(x, y, prediction)
        kirchhoff = tf.reshape(tf.matmul(prediction - y, tf.cast(x, y.dtype), transpose_b=True), (-1, 9))
        basis = stress_basis(self.compressible).reshape(-1, 9)
        return tf.reduce_mean(tf.square(kirchhoff @ tf.constant(basis.T, y.dtype)), 1)

    def check_rows(self, x: np.ndarray) -> None:
        if x.ndim not in (3, 4) or x.shape[-2:] != (3, 3) or x.shape[1] < 3:
            raise InputError(f"Rows must be loads [n, 3, 3, 3] or F [n, 3, 3], not of shape {x.shape}.")
        checked_deformations(_deformations(x))

    def adapt(self, x: np.ndarray, y: np.ndarray) -> None:
        super().adapt(x, self._as_loads(x, y, np.ones(len(x)))[1])
        self.psi.adapt(self.feature_set.unpack(self._features(x)))

    def adapt_unused(self, x: np.ndarray) -> None:
        """The inputs of a correction that is still zero, such as a hybrid's, may be scaled freely."""
        features, weights = self._features(x), self.get_weights()
        before = self.feature_energy(features)
        self.psi.adapt(self.feature_set.unpack(features))
        if not np.array_equal(before, self.feature_energy(features)):
            self.set_weights(weights)

    def begin(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = super().begin(x, y, weight)
        self.psi.constrain(self.output_scale)
        self.psi.bound_growth(self.extent(x[weight > 0]))
        return arrays

    def multiply(self, factor: float) -> None:
        super().multiply(factor)
        for law in nested(self, ClosedForm):
            law.multiply_limits(factor)

    def host(self) -> "Hyperelastic | None":
        # A subclass may redefine the response, and a frozen weight would be no argument of the host.
        energy: Any = self.psi.host()
        if energy is None or type(self) is not Hyperelastic or self.psi.non_trainable_weights:
            return None
        return _host(energy, self.dtype_policy.name)

    def architecture(self) -> dict[str, Any]:
        config = super().architecture()
        config["psi"]["config"].pop("limits", None)
        config.pop("seed", None)
        return config

    def extent(self, x: np.ndarray) -> Extent:
        return Extent.of(_deformations(x))

    def prepare(self, x: tf.Tensor) -> Inputs:
        """Features and their rates along D, and the loads too if lateral stretches must be solved for."""
        state = mechanics.Kinematics(x[:, 0], self.feature_set)
        rows = state.vectors, state.rates(x[:, 1])
        rigid = not self._finds_own_shape or (tf.executing_eagerly() and not np.any(x[:, 2:]))
        if rigid:
            return rows
        strips = self._strips(x)
        return (*rows, x) if strips is None else (*rows, x, strips)

    def respond(self, *rows: tf.Tensor) -> tf.Tensor:
        features, rates = self.equilibrated(rows)
        return tf.reduce_sum(self._gradient(features) * rates, 1)

    def linearise(self, rows: Inputs, per_row: PerRow) -> tuple[tf.Tensor, tf.Tensor]:
        features, rates = self.equilibrated(rows)
        if not self.feature_set.can_stress_rest:
            return per_row(self._power, features, rates)
        # One more row for J, or each component of C̄, reads the stress at rest, which every row then sheds.
        stressed = self.feature_set.stressed
        at_rest = tf.constant(self.feature_set.deviator[stressed], features.dtype)
        extra = at_rest.shape[0]
        padded = tf.concat([features, tf.tile(self._rest(), (extra, 1))], 0), tf.concat([rates, at_rest], 0)
        power, J = per_row(self._power, *padded)
        shed = tf.reduce_sum(rates[:, stressed] * power[-extra:], 1)
        return power[:-extra] - shed, J[:-extra] - rates[:, stressed] @ J[-extra:]

    def equilibrated(self, rows: Inputs) -> tuple[tf.Tensor, tf.Tensor]:
        """The features and rates of prepared rows, once the free stretches have found their balance."""
        features, rates, *loads = rows
        if not loads:
            return features, rates
        balanced = equilibrate(loads[0], self.feature_set, self._gradient, *loads[1:])
        free = tf.reduce_any(loads[0][:, 2:] != 0, (1, 2, 3))[:, None]
        return tf.where(free, balanced.features, features), tf.where(free, balanced.rates, rates)

    @property
    def _finds_own_shape(self) -> bool:
        """Whether the free stretches depend on the weights. Otherwise symmetry and volume fix them."""
        return self.feature_set.tensor or self.compressible

    def _as_loads(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
        """Rows as packed loads. A pair (F, P) becomes one for each component of its stress."""
        if x.ndim == 4:
            return x, y, weight
        stress = stress_components(x, y, self.compressible)
        loads = Loads.of_states(x, self.compressible)
        return loads.packed(), stress.ravel(), np.repeat(weight, stress.shape[1])

    def _strips(self, loads: tf.Tensor) -> tf.Tensor | None:
        if not self.feature_set.tensor:
            return None
        return mechanics.oblique_strips(loads, (fibres.angle for fibres in nested(self, StructureTensor)))

    def _rest(self) -> tf.Tensor:
        return tf.constant(self.feature_set.rest[None], self.compute_dtype)

    def _features(self, x: np.ndarray) -> tf.Tensor:
        F = tf.constant(_deformations(x), self.compute_dtype)
        return mechanics.Kinematics(F, self.feature_set).vectors

    def _raw(self, features: tf.Tensor) -> tf.Tensor:
        return self.psi(self.feature_set.unpack(features))

    def _raw_gradient(self, features: tf.Tensor) -> tf.Tensor:
        return feature_gradient(self._raw, features)

    def _gradient(self, features: tf.Tensor) -> tf.Tensor:
        if not self.feature_set.can_stress_rest:
            return self._raw_gradient(features)
        slopes = self._raw_gradient(tf.concat([self._rest(), features], 0))
        return slopes[1:] - slopes[:1] @ tf.constant(self.feature_set.deviator, features.dtype)

    def _power(self, features: tf.Tensor, rates: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(self._raw_gradient(features) * rates, 1)


def _deformations(x: np.ndarray) -> np.ndarray:
    """F [n, 3, 3] of rows that are packed loads, or F already."""
    return x[:, 0] if x.ndim == 4 else x


@cache
def _host(law: type[Energy], dtype: str) -> Hyperelastic:
    return Hyperelastic(law(dtype=dtype))
