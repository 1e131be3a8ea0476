"""The base of every three-dimensional material."""

import functools
from collections.abc import Mapping
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from cannzoo.errors import InputError
from cannzoo.layers.nesting import nested
from cannzoo.layers.parameters import Extent, Parametric, Shape
from cannzoo.layers.structure_tensor import StructureTensor
from cannzoo.mechanics import Features, FeatureSet, differentiable
from cannzoo.mechanics.principal import PrincipalLaw
from cannzoo.mechanics.rest import relative_to_rest

Symmetry = Literal["isotropic", "transverse", "orthotropic"]
SYMMETRIES: tuple[Symmetry, ...] = ("isotropic", "transverse", "orthotropic")


class Energy(Parametric):
    """A strain energy: `call` maps `Features` at n states to ψ [n], in units of the model's stress scale.

    The model around it subtracts the energy and the stress at rest, and derives stress and tangent.
    Set `uses_stretches` to be given the principal stretches, and `symmetry` to be given C̄, which a
    `StructureTensor` turns into fibre invariants. Set `uses_volume` to be given J: the material is then
    compressible, and ψ is its whole energy.

    Any energy may also be called on F [n, 3, 3], as a layer of a Keras model of your own. It then gives
    Ψ [n], zero and free of stress at rest, and a tape's derivatives of that are right at equal stretches too.
    """

    uses_stretches: bool = False
    uses_volume: bool = False
    # A sum of functions of one feature each has a diagonal Hessian, which takes one backward pass and not K.
    separable: bool = False
    symmetry: Symmetry = "isotropic"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not args or not hasattr(args[0], "shape"):
            return super().__call__(*args, **kwargs)
        F, *others = args
        if tuple(F.shape[1:]) != (3, 3):
            raise InputError(f"{self.name} takes F [n, 3, 3] or `Features`, not the shape {list(F.shape)}.")
        on_features, feature_set = super().__call__, self.feature_set

        def raw(vectors: tf.Tensor) -> tf.Tensor:
            return on_features(feature_set.unpack(vectors), *others, **kwargs)

        if keras.backend.is_keras_tensor(F):
            # `build` is to see the shapes of the features, and the layers inside are built by a call.
            raw(tf.constant(feature_set.rest[None], self.compute_dtype))
            return super().__call__(*args, **kwargs)
        F = tf.cast(tf.convert_to_tensor(F), self.compute_dtype)
        return differentiable.energy(functools.partial(relative_to_rest, raw, feature_set), feature_set, F)

    def compute_output_spec(self, inputs: Any, *args: Any, **kwargs: Any) -> keras.KerasTensor:
        if keras.backend.is_keras_tensor(inputs):
            return keras.KerasTensor(inputs.shape[:1], self.compute_dtype)
        # By tracing `call`, which builds the layers inside.
        return keras.Operation.compute_output_spec(self, inputs, *args, **kwargs)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return tuple(shape.I1 if isinstance(shape, Features) else shape[:1])

    def build(self, shape: Shape) -> None:
        pass

    def call(self, features: Features) -> tf.Tensor:
        raise NotImplementedError

    @property
    def feature_set(self) -> FeatureSet:
        return FeatureSet(self.uses_stretches, self.symmetry != "isotropic", self.uses_volume)

    def adapt(self, features: Features) -> None:
        """Set every `Scaling` inside this energy from the measured states."""
        scalings = nested(self, Scaling)
        for scaling in scalings:
            scaling.adapting = True
        if scalings:
            self(features)
        for scaling in scalings:
            scaling.adapting = False

    def constrain(self, stress_scale: float) -> None:
        """Bring bounds that the user gave in units of stress into the stored units."""

    def bound_growth(self, extent: Extent) -> None:
        """Set the bounds that depend on how far the data reach."""

    def describe(self, values: Mapping[str, float]) -> tuple[str, str]:
        """The formula, as text and as LaTeX, given the named parameters. A network has none."""
        return "", ""

    def locking(self, extent: Extent) -> float:
        """The share of the way to locking that data of this extent reach; 0 for a law that never locks."""
        return 0.0

    def principal_law(self) -> PrincipalLaw | None:
        """A compressible energy's stresses in NumPy, with which its tests are solved many times faster."""
        return None

    def derivatives(self, vectors: tf.Tensor, order: int) -> list[tf.Tensor] | None:
        """ψ [n], its gradient [n, K] and for order 2 its Hessian [n, K, K], if there is a shorter way to them
        than a tape over `call`."""
        return None

    def host(self) -> "type[Energy] | None":
        """A larger energy that holds this one under the same names, and whose compiled descent serves it."""
        return None


class Oriented(Energy):
    """An energy that is given its symmetry. Unless that is isotropic, `fibres` holds its axes."""

    def __init__(
        self, symmetry: Symmetry = "isotropic", fibre_angle: float | str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if symmetry not in SYMMETRIES:
            raise ValueError(f"`symmetry` must be one of {', '.join(SYMMETRIES)}. Received: {symmetry!r}")
        self.symmetry, self.fibre_angle = symmetry, fibre_angle
        if symmetry != "isotropic":
            self.fibres = StructureTensor.of(symmetry, fibre_angle, dtype=self.dtype_policy)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "symmetry": self.symmetry, "fibre_angle": self.fibre_angle}


class Scaling(Parametric):
    """Divides each column of [..., k] by its largest size in the data.

    A column that the data never move becomes zero, so that the model depends on nothing unmeasured.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.adapting = False

    def build(self, shape: Shape) -> None:
        self.factor = self.add_constant("factor", np.ones(shape[-1]))

    def call(self, columns: tf.Tensor) -> tf.Tensor:
        if self.adapting:
            size = np.abs(columns.numpy()).reshape(-1, columns.shape[-1]).max(axis=0)
            self.factor.assign(np.where(size > 1e-12, 1 / np.maximum(size, 1e-12), 0.0))
        return columns * self.factor
