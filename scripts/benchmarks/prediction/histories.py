"""The default on materials that soften or relax."""

import numpy as np

import cannzoo
from benchmarks.common import percent, r2, table
from benchmarks.materials.histories import KINDS, driven, protocol, random_energy, recorded, wrapped
from benchmarks.prediction.scoring import error
from cannzoo import Curve, Experiment, FitResult, layers
from cannzoo.models import Inelastic
from cannzoo.training.scores import r_squared

PROTOCOLS = {
    "loop": "One loop",
    "relaxation": "One relaxation",
    "cycles": "Cycles at three levels",
    "rates": "Loops at three rates",
}
MATERIALS_PER_CELL = 8


def predicted_r2(result: FitResult, curve: Curve, rows: np.ndarray | slice = slice(None)) -> float:
    return r_squared(curve.stress[rows], result.model.curve_stress(curve)[rows])


def measured_row(data: Experiment, split: str, results: list[FitResult], left_out: list[float]) -> list[str]:
    chosen = "; ".join(dict.fromkeys(result.ranking[0].family for result in results))
    fitted = np.mean([score for result in results for score in r2(result)])
    unseen = [f"{np.mean(left_out):.3f}", f"{min(left_out):.3f}"] if left_out else ["", ""]
    return [f"`{data.name}`", split, chosen, f"{fitted:.3f}", *unseen]


def from_two_loops(name: str, *loops: str) -> list[str]:
    data = cannzoo.load_data(name)
    result = cannzoo.fit(data.with_curves(curve for curve in data.curves if curve.name in loops))
    others = [predicted_r2(result, curve) for curve in data.curves if curve.name not in loops]
    return measured_row(data, f"All but the loops {' and '.join(loops)}", [result], others)


def each_curve_left_out(name: str) -> list[str]:
    data = cannzoo.load_data(name)
    results = [
        cannzoo.fit(data.with_curves(one for one in data.curves if one is not left)) for left in data.curves
    ]
    return measured_row(data, "Each curve in turn", results, list(map(predicted_r2, results, data.curves)))


def last_level_left_out(name: str) -> list[str]:
    data = cannzoo.load_data(name)
    cycles = data.curves[0]
    last = cycles.levels == cycles.levels[-1]
    result = cannzoo.fit(data.with_curves([cycles.select(~last)]))
    return measured_row(data, "The last level of cycles", [result], [predicted_r2(result, cycles, last)])


def measured() -> str:
    adhesive = cannzoo.load_data("adhesive")
    rows = [
        from_two_loops("vhb4910", "to 3 at 0.01/s", "to 3 at 0.05/s"),
        from_two_loops("vhb4905", "to 4 at 0.03/s", "to 4 at 0.1/s"),
        each_curve_left_out("vhb4905"),
        each_curve_left_out("muscle"),
        last_level_left_out("subcutis"),
        last_level_left_out("dermis"),
        measured_row(adhesive, "Nothing", [cannzoo.fit(adhesive)], []),
    ]
    return table(["", "Left out", "Chosen", "Mean R², fitted", "Mean R², left out", "Least"], rows)


def kind_of(result: FitResult) -> str:
    """One of `KINDS`."""
    model = result.model
    if not isinstance(model, Inelastic):
        return "elastic"
    branches = {layers.MaxwellBranches: "maxwell", layers.ScaledBranches: "scaled"}.get(type(model.viscosity))
    return "+".join(filter(None, ["softening" if model.softening else "", branches]))


def trial(kind: str, test: str, seed: int) -> tuple[bool, float]:
    """Whether a random material gets its own kind from this test, and the error along another history."""
    rng = np.random.default_rng([seed, KINDS.index(kind), list(PROTOCOLS).index(test)])
    elastic, peak = random_energy(rng)
    truth = wrapped(elastic, kind, peak, rng)
    result = cannzoo.fit(recorded(truth, protocol(test, peak), 0.01, rng))
    ends = 1 + (peak - 1) * np.array([0.6, 0.6, 0.3, 0.9, 0.9, 0.2])
    unseen = driven(list(zip([3, 10, 4, 5, 10, 8], ends, strict=True)), 15)
    return kind_of(result) == kind, error(result.model.curve_stress(unseen), truth.curve_stress(unseen))


def which_test() -> str:
    rows = []
    for kind in KINDS:
        row = [kind.replace("+", " and ").capitalize().replace("maxwell", "Maxwell")]
        for test in PROTOCOLS:
            right, errors = zip(*(trial(kind, test, seed) for seed in range(MATERIALS_PER_CELL)), strict=True)
            row.append(f"{sum(right)} of {len(right)}; {percent(np.median(errors), 1)}")
        rows.append(row)
    return table(["Material", *PROTOCOLS.values()], rows)
