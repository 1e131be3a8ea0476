"""Materials with a history: the figures of docs/history.md.

python scripts/study_history.py [--only measured parameters choice noise speed]
"""

import resource
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from benchmarks.materials.histories import KINDS, driven, law, protocol, random_energy, recorded, wrapped
from common import run_parts, show, timed

import cannzoo
from cannzoo import Curve, Experiment, layers
from cannzoo.data.write import write_table
from cannzoo.models import Inelastic
from cannzoo.result import FitResult
from cannzoo.training.scores import r_squared

PROTOCOLS = ("loop", "relaxation", "cycles", "rates")
SEEDS = 4


def kind_of(result: FitResult) -> str:
    model = result.model
    if not isinstance(model, Inelastic):
        return "elastic"
    branches = {layers.MaxwellBranches: "maxwell", layers.ScaledBranches: "scaled"}.get(type(model.viscosity))
    return "+".join(filter(None, ["softening" if model.softening else "", branches]))


def predicted_r2(result: FitResult, curve: Curve, rows: np.ndarray | slice = slice(None)) -> float:
    return r_squared(curve.stress[rows], result.model.curve_stress(curve)[rows])


def measured(out: Path) -> None:
    table = []

    def add(name: str, split: str, results: list[FitResult], left_out: list[float]) -> None:
        fitted = np.mean([score.r2 for result in results for score in result.scores.values()])
        chosen = ", ".join(dict.fromkeys(result.ranking[0].family for result in results))
        unseen = f"{np.mean(left_out):.4f} (worst {min(left_out):.3f})" if left_out else ""
        table.append([f"`{name}`", split, chosen, f"{fitted:.4f}", unseen])

    splits = {"vhb4910": ("to 3 at 0.01/s", "to 3 at 0.05/s"), "vhb4905": ("to 4 at 0.03/s", "to 4 at 0.1/s")}
    for name, kept in splits.items():
        data = cannzoo.load_data(name)
        result = cannzoo.fit(data.with_curves(curve for curve in data.curves if curve.name in kept))
        others = [predicted_r2(result, curve) for curve in data.curves if curve.name not in kept]
        add(name, f"Two loops, then the other {len(others)}", [result], others)
    for name in ("vhb4905", "muscle"):
        data = cannzoo.load_data(name)
        results = [
            cannzoo.fit(data.with_curves(one for one in data.curves if one is not c)) for c in data.curves
        ]
        add(name, "Each curve left out", results, list(map(predicted_r2, results, data.curves)))
    for name in ("subcutis", "dermis"):
        data = cannzoo.load_data(name)
        last = data.curves[0].levels == data.curves[0].levels[-1]
        result = cannzoo.fit(data.with_curves([data.curves[0].select(~last)]))
        add(name, "The last level left out", [result], [predicted_r2(result, data.curves[0], last)])
    add("adhesive", "All fitted", [cannzoo.fit("adhesive")], [])
    show("Measured materials", ["Data", "Split", "Choice", "Mean R², fitted", "Left out"], table)


def parameters(out: Path) -> None:
    """The worst relative error of any parameter, when the energy's family is named, and when it is not."""
    table = []
    for kind in KINDS[1:]:
        softening = layers.OgdenRoxburgh(2.0, 0.1, 0.3) if "softening" in kind else None
        branches = {"maxwell": layers.MaxwellBranches, "scaled": layers.ScaledBranches}.get(
            kind.split("+")[-1]
        )
        elastic = law(layers.Yeoh(), C10=0.5, C20=0.02, C30=0.002)
        truth = Inelastic(elastic, softening, branches and branches([0.8, 0.5], [1.5, 25.0]))
        row = [kind]
        for model, noise in (("yeoh", 0.0), ("yeoh", 0.005), ("auto", 0.0), ("auto", 0.005)):
            result = cannzoo.fit(
                recorded(truth, protocol("all", 2.5), noise, np.random.default_rng(0)), model
            )
            found, wanted = result.model.parameters(), truth.parameters()
            own = [name for name in wanted if model == "yeoh" or name not in elastic.parameters()]
            right = kind_of(result) == kind and "tau3" not in found and set(own) <= set(found)
            worst = max(abs(found[name] / wanted[name] - 1) for name in own) if right else None
            row.append(f"{100 * worst:.2g} %" if right else result.ranking[0].family)
        table.append(row)
    show("Parameters", ["Material", "`yeoh`, exact", "0.5 % noise", "`auto`, exact", "0.5 % noise"], table)


def choice(out: Path) -> None:
    """What is chosen from each kind of test with 1 % noise, and how well it predicts an unseen history."""
    table = []
    for kind in KINDS:
        row = [kind]
        for name in PROTOCOLS:
            chosen, errors = Counter(), []
            for seed in range(SEEDS):
                rng = np.random.default_rng([seed, KINDS.index(kind), PROTOCOLS.index(name)])
                elastic, peak = random_energy(rng)
                truth = wrapped(elastic, kind, peak, rng)
                result = cannzoo.fit(recorded(truth, protocol(name, peak), 0.01, rng))
                chosen[kind_of(result)] += 1
                ends = 1 + (peak - 1) * np.array([0.6, 0.6, 0.3, 0.9, 0.9, 0.2])
                unseen = driven(list(zip([3, 10, 4, 5, 10, 8], ends, strict=True)), 15)
                stress = truth.curve_stress(unseen)
                errors.append(
                    np.linalg.norm(result.model.curve_stress(unseen) - stress) / np.linalg.norm(stress)
                )
            others = "".join(f", {count} {other}" for other, count in chosen.items() if other != kind)
            row.append(f"{chosen[kind]} right{others}; {100 * np.median(errors):.1f} %")
        table.append(row)
    show(
        f"The choice for {SEEDS} materials, and the median error of a new history",
        ["Material", *PROTOCOLS],
        table,
    )


def noise(out: Path) -> None:
    """Elastic materials, cycled with noise in the stress and a tenth of that share in the strain."""
    table = []
    for share in (0.002, 0.01, 0.05):
        chosen = Counter()
        for seed in range(12):
            rng = np.random.default_rng([seed, 99])
            elastic, peak = random_energy(rng)
            data = recorded(
                elastic,
                protocol(("loop", "cycles", "rates")[seed % 3], peak, 15 * (1 + seed % 4)),
                share,
                rng,
            )
            jitter = 0.1 * share * (peak - 1)
            curves = [
                replace(one, amount=one.amount + rng.normal(0, jitter, len(one))) for one in data.curves
            ]
            chosen[kind_of(cannzoo.fit(data.with_curves(curves)))] += 1
        table.append([f"{100 * share:g} %", f"{chosen['elastic']} of {chosen.total()}"])
    show("Noisy elastic cycles", ["Noise", "Called elastic"], table)


def long_record(rows: int, repeats: int = 1) -> Experiment:
    """Cycles of a rubber that softens and relaxes, sampled densely or repeated many times."""
    elastic = law(layers.Yeoh(), C10=0.5, C20=0.02, C30=0.002)
    truth = Inelastic(
        elastic, layers.OgdenRoxburgh(2.0, 0.1, 0.3), layers.MaxwellBranches([0.8, 0.5], [1.5, 25.0])
    )
    ends = np.linspace(1.3, 2.5, 10 * repeats)
    curve = driven(
        [leg for end in ends for leg in ((10 * (end - 1), end), (10 * (end - 1), 1))], rows // (2 * len(ends))
    )
    return recorded(truth, [curve.select(slice(1, None))], 0.005, np.random.default_rng(0))


def speed(out: Path) -> None:
    def seconds(*arguments: str | Path) -> tuple[float, float]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        wall = timed(*arguments)[0]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    base = np.min([seconds("-c", "import tensorflow") for _ in range(2)], 0)
    table = [["`import tensorflow`", *(f"{one:.1f} s" for one in base)]]
    with tempfile.TemporaryDirectory() as folder:
        for rows in (5_000, 50_000):
            write_table(long_record(rows).table(), path := Path(folder, f"{rows}.csv"))
            times = seconds("-m", "cannzoo", "fit", path, "--out", Path(folder, str(rows)))
            table.append(
                [
                    f"`cannzoo fit`, {rows:,} rows",
                    *(f"{t:.1f} s ({t / b:.1f} ×)" for t, b in zip(times, base, strict=True)),
                ]
            )
    for rows, repeats in ((5_000, 1), (50_000, 1), (50_000, 10)):
        data, wall, cpu = long_record(rows, repeats), time.perf_counter(), time.process_time()
        cannzoo.fit(data)
        times = time.perf_counter() - wall, time.process_time() - cpu
        table.append(
            [f"`fit` of all {rows:,} rows, {10 * repeats} cycles", *(f"{one:.1f} s" for one in times)]
        )
    show("Time", ["", "Wall", "CPU"], table)


if __name__ == "__main__":
    parts = {"measured": measured, "parameters": parameters, "choice": choice, "noise": noise, "speed": speed}
    run_parts(parts, __doc__)
