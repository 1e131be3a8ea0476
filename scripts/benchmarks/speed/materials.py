"""What a material costs a solver: the processor time of a stress and a tangent at one point."""

from collections.abc import Mapping

import felupe as fem
import numpy as np

import cannzoo
from benchmarks.common import table
from benchmarks.speed import routes
from cannzoo.export.exporting import three_dimensional
from cannzoo.models import Hyperelastic

COUNTS = (10_000, 100_000)
ROUTES = {
    "Generated C": routes.generated_c,
    "felupe": routes.felupe_adapter,
    "SavedModel": routes.saved_model,
    "Python": routes.python,
}
ZOO_ENTRIES = {
    "Rubber": "treloar",
    "Tissue with fibres": "skin",
    "Foam": "foam-new-toe",
    "Softening": "dermis",
    "Viscosity": "vhb4910",
    "Strain-limiting law": "treloar-sle-kan-uniaxial",
}
# Classical laws, and the data to which they are fitted.
CLASSICAL = {"neo-hookean": "treloar", "ogden": "treloar", "hyperfoam": "foam-new-toe"}


def points() -> str:
    """The default model of each kind of material through each route, beside classical laws."""
    rows = [_row("felupe's hand-coded `NeoHooke`", {"felupe": routes.in_felupe(fem.NeoHooke(mu=1.0))})]
    for family, data in CLASSICAL.items():
        model = cannzoo.fit(data, family).model
        rows.append(_row(f"`{family}`", {"Generated C": routes.generated_c(model)}))
    for kind, name in ZOO_ENTRIES.items():
        model = three_dimensional(name)
        rows.append(_row(f"{kind}: `{name}`", {label: route(model) for label, route in ROUTES.items()}))
    range_output = routes.range_factor(cannzoo.load("treloar"))
    rows.append(_row("The range output of `treloar`", {"Generated C": range_output}))
    return table([f"µs per point, at {COUNTS[0]:,} / {COUNTS[1]:,} points", *ROUTES], rows)


def against_jax() -> str:
    """One network through cannzoo's adapter, and written for felupe's own JAX back end."""
    model = cannzoo.fit("treloar", "cann").model
    compared = {"ours": routes.felupe_adapter(model), "jax": routes.in_felupe(_same_network_in_jax(model))}
    cost = routes.microseconds(compared, COUNTS[-1])
    return (
        f"At {COUNTS[-1]:,} points in felupe, a `cann` network costs {cost['ours']:.2f} µs per point. "
        f"The same network on felupe's JAX back end costs {cost['jax']:.2f} µs, which is "
        f"{cost['jax'] / cost['ours']:.0f} times as much."
    )


def _row(label: str, timed: Mapping[str, routes.Route]) -> list[str]:
    # The large count goes first: a model in Python compiles once it has seen that many points.
    large, small = (routes.microseconds(timed, count) for count in reversed(COUNTS))
    return [label, *(f"{small[name]:.2f} / {large[name]:.2f}" if name in timed else "" for name in ROUTES)]


def _same_network_in_jax(model: Hyperelastic) -> fem.ConstitutiveMaterial:
    """An isotropic `cann` with its weights, in float64."""
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from felupe.constitution import jax as felupe_jax

    def network(layer, x):
        hidden = scaled = x * layer.scaling.factor.numpy()
        for kernel, bias in zip(layer.kernels, layer.biases, strict=True):
            hidden = jax.nn.softplus(hidden @ kernel.numpy() + bias.numpy())
        return hidden @ layer.readout.numpy() + scaled @ layer.direct.numpy()

    (first, second), joint = model.psi.on_each, model.psi.on_all

    def energy(C):
        shrink = jnp.linalg.det(C) ** (-1 / 3)
        I1 = shrink * jnp.trace(C)
        x = jnp.array([I1, (I1**2 - shrink**2 * jnp.sum(C * C)) / 2]) - 3
        return model.output_scale * (network(first, x[:1]) + network(second, x[1:]) + network(joint, x))

    material = felupe_jax.Hyperelastic(energy)
    F = routes.states(8)
    P = material.gradient([F.transpose(1, 2, 0)[..., None], None])[0]
    np.testing.assert_allclose(P[..., 0].transpose(2, 0, 1), model.stress(F), atol=1e-8)
    return material
