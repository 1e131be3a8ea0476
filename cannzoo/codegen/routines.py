"""The routines of generated code, as expressions. They are the same in C and in Fortran.

Symmetric tensors are ordered 11, 22, 33, 12, 13, 23, with tensor shear. S is the second Piola–Kirchhoff
stress and D [6, 6] = 2 ∂S/∂C. Matrices are stored by rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from cannzoo.codegen import expressions as ex
from cannzoo.codegen.derivatives import gradient, jacobian
from cannzoo.codegen.lowering import lower
from cannzoo.codegen.spectral import decompose, determinant
from cannzoo.codegen.tracing import trace, value_and_gradient
from cannzoo.layers import GraphEnergy
from cannzoo.mechanics import FeatureSet
from cannzoo.mechanics.chain_rule import EQUAL_EIGENVALUES
from cannzoo.mechanics.features import PAIRS
from cannzoo.mechanics.volumetric import Volumetric
from cannzoo.models import Hyperelastic

ROWS, COLUMNS = np.transpose(PAIRS)
# Where each entry of a symmetric tensor is among its six components.
PLACES = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])
# A shear component stands for two entries of its tensor.
SHARES = np.array([1, 1, 1, 0.5, 0.5, 0.5])


@dataclass(frozen=True)
class Routine:
    """A subroutine without loops or branches of its own. `summary` is its comment.

    An output is an array of scalar expressions, or one vector. In C, a null pointer for the output
    `optional` saves the work that only it needs.
    """

    name: str
    summary: str
    inputs: dict[str, int]
    outputs: dict[str, Any]
    optional: str = ""


def energy(model: Hyperelastic, factor: float, tangent: bool = True) -> Routine:
    """The model's energy times `factor`, less what it has at rest, as `Hyperelastic` defines it."""
    features = model.feature_set
    x = ex.inputs("x", features.size)
    graph = trace(model.psi)
    offset, slopes = value_and_gradient(GraphEnergy(graph), tf.constant(features.rest[None]))
    psi = lower(graph, x).item() - offset[0] - (x - features.rest) @ (slopes[0] @ features.deviator)
    W = factor * model.output_scale * psi
    g = gradient(W, list(x))
    names = ["I1, I2", *["the eigenvalues"] * features.stretches, *["the six components"] * features.tensor]
    summary = f"The energy W, its gradient g and its Hessian H. x holds {', '.join(names)} of J^(-2/3) C"
    summary += ", and J." if features.volume else "."
    curvature = {"H": ex.symmetric(jacobian(list(g), list(x)))} if tangent else {}
    return Routine("energy_of", summary, {"x": features.size}, {"W": [W], "g": g, **curvature}, optional="W")


def volumetric(energy: Volumetric) -> Routine:
    summary = f"The volumetric energy U = {energy.formula}, and its first three derivatives."
    return Routine("volumetric", summary, {"J": 1}, {"U": energy.derivatives(ex.inputs("J", 1)[0])})


def features_of(features: FeatureSet) -> Routine:
    C = ex.inputs("C", 6)
    eigenvalues, projections = decompose(C[PLACES])
    squared_volume = _eliminated_determinant(C[PLACES])
    raw = np.array([*_invariants(C[PLACES]), *_selected(features, eigenvalues, C)])
    shape = _isochoric(features, raw, ex.apply("pow", squared_volume, -1 / 3))
    J = ex.apply("sqrt", squared_volume)
    outputs = {
        **({"M": projections[:, ROWS, COLUMNS]} if features.stretches else {}),
        "x": np.append(shape, J) if features.volume else shape,
        "J": [J],
    }
    summary = "The arguments x and J of the energies" + (
        ", and the three eigenprojections M of C." if features.stretches else "."
    )
    return Routine("features_of", summary, {"C": 6}, outputs)


def chain_rule(features: FeatureSet, energy_of: Routine) -> Routine:
    """In two links, through the features y of C itself and det C, whose derivatives are simple."""
    K = features.size
    C, x, g = ex.inputs("C", 6), ex.inputs("x", K), ex.inputs("g", K)
    tangent = "H" in energy_of.outputs
    H = ex.symmetric(ex.inputs("H", K * K).reshape(K, K))
    if tangent:
        # A sum of one-variable functions has no mixed derivatives, which saves most of the work.
        H[energy_of.outputs["H"] == ex.ZERO] = ex.ZERO
    # J^(-2/3), which `features_of` has paid for already.
    known = x[0] / C[PLACES].trace()
    eigenvalues = ex.held(x[2:5] * (1 / known))
    # With eigenvalues, the invariants are functions of those three, and not of the six components.
    tensor = np.diag(eigenvalues) if features.stretches else C[PLACES]
    raw = np.array([*_invariants(tensor), *_selected(features, eigenvalues, C), determinant(tensor)])

    y = list(ex.held(np.append(raw[:-1], ex.apply("pow", known, -3))))
    shrink = ex.apply("inverse_cbrt", y[-1], known)
    _, slope, curvature, _ = ex.inputs("U", 4)
    # A foam's last feature is J itself.
    room = (0, 0 if features.volume else 1)
    g_with_J, H_with_J = np.pad(g, room), np.pad(H, room)
    g_with_J[-1] += slope
    H_with_J[-1, -1] += curvature
    arguments = np.append(_isochoric(features, y[:-1], shrink), ex.apply("sqrt", y[-1]))
    by_y, bending = chained(arguments, g_with_J, H_with_J, y)
    if features.stretches:
        by_variables, bending = chained(raw, by_y, bending, _selected(features, eigenvalues, C))
        # For each eigenvalue, (∂W/∂c_a − ∂W/∂c_b) / (c_a − c_b) of the other two. Through I2 and det C
        # that is exact, so the pressure never meets a difference quotient.
        spins = shrink * shrink * np.array([_spin(x, g, H, a, b) for a, b in ((3, 4), (2, 4), (2, 3))])
        S, D = _from_principal(by_variables, bending, spins - by_y[1] - by_y[-1] * eigenvalues)
    else:
        by_C, bending = chained(raw, by_y, bending, list(C))
        S, D = 2 * SHARES * by_C, 4 * np.outer(SHARES, SHARES) * bending

    sizes = {"C": 6, "M": 18, "x": K, "g": K, "H": K * K, "U": 4}
    outputs = {"S": S, "D": ex.symmetric(D)}
    if not features.stretches:
        del sizes["M"]
    if not tangent:
        del sizes["H"], outputs["D"]
    summary = "The stress and stiffness of W + U, from the derivatives of each."
    return Routine("chain_rule", summary, sizes, outputs)


def _from_principal(g: np.ndarray, H: np.ndarray, spins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """S and D from the derivatives by the eigenvalues of C, which those by its components may follow.

    The turning of the axes adds Σ θ_ab M_a ⊙ M_b over a ≠ b, for the `spins` θ. Written as θ_ab = u_a + u_b,
    that is V ⊙ I + I ⊙ V − 2 Σ u_a M_a ⊗ M_a with V = Σ u_a M_a, which needs no eigenvector.
    """
    M = ex.inputs("M", 18).reshape(3, 6)
    rates = np.vstack([M, np.diag(SHARES)])[: len(g)]
    u = 0.5 * spins.sum() - spins
    H = 4 * (H - np.diag(np.pad(2 * u, (0, len(g) - 3))))
    return 2 * g @ rates, rates.T @ (H @ rates) + _with_identity((4 * u @ M)[PLACES])


def _with_identity(T: np.ndarray) -> np.ndarray:
    """T ⊙ I + I ⊙ T [6, 6], which is ½ (δik Tjl + δil Tjk + Tik δjl + Til δjk)."""
    product = np.multiply.outer(np.eye(3), T).transpose(0, 2, 1, 3)
    product = product + product.transpose(1, 0, 3, 2)
    return 0.5 * (product + product.transpose(0, 1, 3, 2))[ROWS, COLUMNS][:, ROWS, COLUMNS]


def chained(inner: np.ndarray, g: np.ndarray, H: np.ndarray, variables: list[Any]) -> tuple[Any, Any]:
    """The gradient and Hessian by `variables` of a function whose own, by `inner`, are g and H."""
    rates = jacobian(list(inner), variables)
    bending = jacobian(list(ex.held(g) @ rates), variables)
    return g @ rates, ex.symmetric(bending + rates.T @ (H @ rates))


def at_gradient() -> list[Routine]:
    """What leads from F in global axes to C, and from S and D back to P and A."""
    return [cauchy_green(), localise(), push(), nominal()]


def cauchy_green() -> Routine:
    F = ex.inputs("F", 9).reshape(3, 3)
    outputs = {"C": (F.T @ F)[ROWS, COLUMNS], "J": [determinant(F)]}
    return Routine("cauchy_green", "C = F^T F, and J = det F.", {"F": 9}, outputs)


def push(tangent: bool = True) -> Routine:
    G, S, D = ex.inputs("G", 9).reshape(3, 3), ex.inputs("S", 6), ex.inputs("D", 36).reshape(6, 6)
    Q = _moving(G)
    outputs = {"GS": Q @ S, **({"GD": ex.symmetric(Q @ D @ Q.T)} if tangent else {})}
    summary = "Tensors carried forward by G: GS = G S G^T, and likewise for the stiffness."
    return Routine("push", summary, {"G": 9, "S": 6, **({"D": 36} if tangent else {})}, outputs)


def left_stretch() -> Routine:
    F = ex.inputs("F", 9).reshape(3, 3)
    squares, projections = decompose(ex.symmetric(F @ F.T))
    V = ex.symmetric(np.tensordot(ex.apply("sqrt", squares), projections, 1))
    return Routine("left_stretch", "V, the root of F F^T.", {"F": 9}, {"V": V})


def localise() -> Routine:
    R, C = ex.inputs("R", 9).reshape(3, 3), ex.inputs("C", 6)
    summary = "RC = R^T C R: the components of C along the columns of R."
    return Routine("localise", summary, {"R": 9, "C": 6}, {"RC": _moving(R.T) @ C})


def nominal() -> Routine:
    F, S, D = ex.inputs("F", 9).reshape(3, 3), ex.inputs("S", 6)[PLACES], ex.inputs("D", 36).reshape(6, 6)
    half = np.tensordot(F, D[PLACES], 1).reshape(9, 6)
    A = (F @ half[:, PLACES]).reshape(9, 9) + np.kron(np.eye(3), S)
    outputs = {"P": F @ S, "A": ex.symmetric(A)}
    return Routine("nominal", "P = F S, and A = dP/dF.", {"F": 9, "S": 6, "D": 36}, outputs)


def jaumann() -> Routine:
    stress, D = ex.inputs("T", 6)[PLACES], ex.inputs("D", 36).reshape(6, 6)
    summary = "The stiffness DJ for the Jaumann rate of the Kirchhoff stress T, from the spatial one."
    return Routine("jaumann", summary, {"T": 6, "D": 36}, {"DJ": D + _with_identity(stress)})


def _invariants(M: np.ndarray) -> list[ex.Expression]:
    return [M.trace(), sum((M[i, i] * M[j, j] - M[i, j] * M[i, j] for i, j in PAIRS[3:]), ex.ZERO)]


def _selected(features: FeatureSet, eigenvalues: np.ndarray, C: np.ndarray) -> list[ex.Expression]:
    """What follows the two invariants among an energy's features."""
    return [*(eigenvalues if features.stretches else ()), *(C if features.tensor else ())]


def _isochoric(features: FeatureSet, raw: Any, shrink: ex.Expression) -> np.ndarray:
    """The features of `shrink` × C, from those of C. J is not among them."""
    return ex.apply("pow", shrink, np.array(features.degrees[: len(raw)]) / 2) * raw


def _eliminated_determinant(M: np.ndarray) -> Any:
    """By elimination, which loses λ³ roundings at a stretch λ where an expansion loses λ⁶."""
    rest = M[0, 0] * M[1:, 1:] - ex.symmetric(np.outer(M[0, 1:], M[0, 1:]))
    return (rest[0, 0] * rest[1, 1] - rest[0, 1] * rest[0, 1]) / M[0, 0]


def _moving(G: np.ndarray) -> np.ndarray:
    """The matrix [6, 6] that takes the components of T to those of G T Gᵀ."""
    return np.array([[G[i, k] * G[j, l] + (k != l) * G[i, l] * G[j, k] for k, l in PAIRS] for i, j in PAIRS])


def _spin(x: np.ndarray, g: np.ndarray, H: np.ndarray, a: int, b: int) -> ex.Expression:
    """(gₐ − g_b) / (xₐ − x_b), or its limit where the two eigenvalues meet."""
    gap = x[a] - x[b]
    equal = ex.apply("less", ex.apply("abs", gap), EQUAL_EIGENVALUES[tf.float64] * x[a])
    quotient = (g[a] - g[b]) / ex.apply("where", equal, 1, gap)
    return ex.apply("where", equal, 0.5 * (H[a, a] + H[b, b]) - H[a, b], quotient)
