"""The whole audit: every check, inside the checked range and beyond it."""

import math
from dataclasses import replace

import numpy as np

from cannzoo import devices
from cannzoo.checks.audit import Audit, Check, Kind, ModeRange
from cannzoo.checks.consistency import Probe, cycle_errors
from cannzoo.checks.curve_laws import audit_laws
from cannzoo.checks.history import CORNERS, Cycles, convergence
from cannzoo.checks.stability import Margins, margins
from cannzoo.checks.tested_range import TestedRange
from cannzoo.folder import ModelLike, resolve
from cannzoo.mechanics import strain
from cannzoo.models import Hyperelastic, Inelastic, elastic_part

# "Beyond" reaches this multiple of the checked logarithmic strains.
BEYOND = 1.5
# The relative error that a consistency check forgives, by the model's precision.
_TOLERANCE = {"float64": 1e-4, "float32": 1e-2}
_PROBES, _CYCLES = 48, 4
# With a history, this many cycles run inside the range and as many beyond it, and this many ramps.
_CYCLES_WITH_STATE, _RAMPS = 10, 8


@devices.on_cpu
def check(model: ModelLike, tested_range: TestedRange | None = None) -> Audit:
    """Audit a model, a result, a zoo name or a model folder, by default over the range in its card.

    Of a model with a history, the elastic energy is audited, and then its cycles and time steps.
    """
    model = resolve(model)
    if not isinstance(model, Hyperelastic | Inelastic):
        return audit_laws(model, check)
    tested_range = tested_range or TestedRange.required(model)
    checks, found = _checks(model, tested_range)
    with np.errstate(all="ignore"):
        return Audit(checks, _modes(elastic_part(model), tested_range, stable_at_rest=found.stable[0]))


def check_without_modes(model: Hyperelastic | Inelastic, tested_range: TestedRange) -> Audit:
    """The audit without its scan of the load modes, which takes longest and decides no check."""
    return Audit(_checks(model, tested_range)[0])


def _checks(model: Hyperelastic | Inelastic, tested_range: TestedRange) -> tuple[list[Check], Margins]:
    """Every check, and the margins of stability at the states that were looked at. Rest is the first."""
    elastic = elastic_part(model)
    with np.errstate(all="ignore"):
        beyond = _beyond(tested_range)
        F = np.concatenate([tested_range.samples(), strain.stretch_tensor(beyond)])
        strains = _probe_strains(tested_range, beyond)
        probe = Probe(elastic, strain.stretch_tensor(strains.reshape(-1, 3, 3)), tested_range.size)
        A, probe_A = np.split(elastic.tangent(np.concatenate([F, probe.F])), [len(F)])
        found = margins(elastic, F, A)
        checks, errors = _pointwise(elastic, tested_range, F, found), _errors(probe, strains, probe_A)
        if isinstance(model, Inelastic):
            errors = _with_history(errors, model, strains, tested_range.size)
            checks += [convergence(model, strains[0, -_RAMPS:])] if model.viscosity else []
        checks += [_small(name, _TOLERANCE[model.compute_dtype], *parts) for name, parts in errors.items()]
    return sorted(checks, key=lambda check: check.kind), found


def scan_limit(tested: TestedRange) -> float:
    """The stretch up to which modes are scanned: twice the checked logarithmic strain, within 2 to 10."""
    round_numbers = (limit for limit in (2.0, 5.0) if limit >= tested.largest_stretch**2)
    return next(round_numbers, 10.0 * math.ceil(tested.largest_stretch / 10))


def _beyond(tested: TestedRange) -> np.ndarray:
    """Strains [n, 3, 3] outside the range: further along its own directions, and in any direction."""
    rng = np.random.default_rng(0)
    anywhere = rng.normal(size=(150, tested.space.dimensions))
    anywhere *= tested.size * rng.uniform(size=(150, 1)) / np.linalg.norm(anywhere, axis=1, keepdims=True)
    E = BEYOND * np.concatenate([tested.strains()[1::5], tested.space.tensors(anywhere)])
    return E[~tested.contains(strain.stretch_tensor(E))]


def _probe_strains(tested: TestedRange, beyond: np.ndarray) -> np.ndarray:
    """Strains [2 (inside, beyond), n, 3, 3] in general position."""
    rng = np.random.default_rng(0)
    chosen = np.stack([0.9 * rng.choice(tested.strains(), _PROBES), rng.choice(beyond, _PROBES)])
    # Tested states often have no shear, where a term of the wrong symmetry would lie unseen.
    noise = tested.space.tensors(rng.normal(size=(2, _PROBES, tested.space.dimensions)))
    return chosen + 0.02 * tested.size * noise


def _errors(probe: Probe, strains: np.ndarray, A: np.ndarray) -> dict[str, np.ndarray]:
    """Each check of consistency with its errors [2 (inside, beyond), n], or [1, n] inside alone."""
    triangles = strains[:, : 3 * _CYCLES].copy().reshape(-1, 3, 3, 3)
    triangles[::2, 0] = 0
    net_work, jumps = (errors.reshape(2, -1) for errors in cycle_errors(probe.model, triangles))
    return {
        "zero energy and stress at rest": probe.rest_error()[None],
        "energy–stress consistency": np.hstack([probe.stress_error().reshape(2, -1), jumps]),
        "stress–tangent consistency": probe.tangent_error(A).reshape(2, -1),
        "work around closed cycles": net_work,
        "objectivity": probe.objectivity_error().reshape(2, -1),
        "material symmetry": probe.symmetry_error().reshape(2, -1),
    }


def _with_history(
    errors: dict[str, np.ndarray], model: Inelastic, strains: np.ndarray, size: float
) -> dict[str, np.ndarray]:
    """The errors of the elastic energy joined by those with state. A cycle may now lose energy."""
    corners = strains[:, : CORNERS * _CYCLES_WITH_STATE].reshape(-1, CORNERS, 3, 3)
    renamed = {"work around closed cycles": "dissipation over closed cycles"}
    joined = {renamed.get(name, name): parts for name, parts in errors.items()}
    for name, values in Cycles(model, corners, size).errors().items():
        before = joined.get(name, np.zeros((2, 0)))
        joined[name] = np.hstack([before, values.reshape(len(before), -1)])
    return joined


def _small(name: str, tolerance: float, inside: np.ndarray, beyond: np.ndarray | None = None) -> Check:
    """Beyond the range, values that are not finite are left to the check of that name."""
    worst = float(inside.max())
    detail = f"relative error {worst:.0e}" if worst >= 1e-12 else "exact to rounding"
    holds = None if beyond is None else not (beyond > tolerance).any()
    return Check(name, "consistency", worst <= tolerance, holds, detail if np.isfinite(worst) else "no value")


def _pointwise(model: Hyperelastic, tested: TestedRange, F: np.ndarray, found: Margins) -> list[Check]:
    energy, least = model.energy(F), -found.tolerance
    # The Drucker margin has a value only where the stress and the tangent have.
    holds: list[tuple[str, Kind, np.ndarray]] = [
        ("finite values", "consistency", np.isfinite(energy) & np.isfinite(found.drucker)),
        ("non-negative energy", "other", ~(energy < least * tested.size * model.output_scale)),
        ("Drucker stability", "stability", found.drucker >= least),
        ("ellipticity", "stability", found.ellipticity >= least),
    ]
    count = len(tested.samples())
    checks = {name: _everywhere(name, kind, good, F, count) for name, kind, good in holds}
    drucker = checks["Drucker stability"]
    if drucker.inside and (plateau := found.kirchhoff[:count] < least).any():
        detail = f"{drucker.detail}; in the Cauchy stress alone from {_nearest(F[:count][plateau])}"
        checks[drucker.name] = replace(drucker, detail=detail)
    return list(checks.values())


def _everywhere(name: str, kind: Kind, good: np.ndarray, F: np.ndarray, count: int) -> Check:
    """The first `count` states lie inside the range. The detail names the failure nearest to rest."""
    inside, beyond = bool(good[:count].all()), bool(good[count:].all())
    if inside and beyond:
        return Check(name, kind, True, True, f"at all {len(F)} states")
    failed = F[~good] if inside else F[:count][~good[:count]]
    return Check(name, kind, inside, beyond, f"fails at {_nearest(failed)}")


def _nearest(F: np.ndarray) -> str:
    """That of the states [n, 3, 3] which is nearest to rest, in words."""
    return strain.describe(F[np.argmin(np.linalg.norm(np.log(np.linalg.svdvals(F)), axis=1))])


def _modes(model: Hyperelastic, tested: TestedRange, stable_at_rest: bool) -> list[ModeRange]:
    paths = tested.paths(scan_limit(tested), model)
    stable = paths.extents(lambda F: margins(model, F).stable) if stable_at_rest else {}
    return [
        ModeRange(
            name,
            paths.variable(name),
            interval,
            stable.get(name),
            paths.scanned(name),
            tested.measured.get(name),
        )
        for name, interval in tested.modes.items()
        if name in paths.curves
    ]
