"""What the default gives on materials with fibres.

fitted     the default on skin, heart and adventitia: R², stability, and the time of the command
skin       the GenCANN paper's leave-one-path-out study (its Figure 8)
synthetic  tests that the fit did not see, on synthetic tissues
symmetry   whether a preferred direction is found, and only where there is one
tuning     the constants of the fit with fibres, halved and doubled

The error of a curve is the root mean square of (predicted − measured) over that of the measured stress.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from benchmarks.materials.tissues import biaxial_paths, measured, rubber_with_a_curve_off, strips, tissue
from common import digits, r2, run_parts, show, timed
from matplotlib.figure import Figure

import cannzoo
from cannzoo.prior import Measurements, Tuning
from cannzoo.prior.tissue import Frame, fit_tissue
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.scores import by_series, r_squared
from cannzoo.training.symmetry import find_symmetry, symmetry_notes

TISSUES = ("skin", "heart", "adventitia")
# What a fit sees, and what it is judged on.
Split = tuple[cannzoo.Experiment, cannzoo.Experiment]


def fitted(_: Path) -> None:
    rows = []
    for name in TISSUES:
        result = cannzoo.fit(name)
        scores = digits([np.mean(r2(result)), min(r2(result))])
        rows.append([name, f"{result.family}, {result.model.symmetry}", scores, result.checks.verdict])
    show("Fitted to all curves", ["", "Chosen", "R²: mean, worst", "Checks"], rows)
    with TemporaryDirectory() as folder:
        loading, fitting = (
            timed("-c", "import tensorflow")[0],
            timed("-m", "cannzoo", "fit", "skin", "--out", f"{folder}/skin")[0],
        )
    print(f"\n`cannzoo fit skin` takes {fitting:.1f} s, {fitting / loading:.1f} times TensorFlow's import.")


def each_left_out(data: cannzoo.Experiment) -> Iterator[Split]:
    for curve in data.curves:
        yield data.with_curves(one for one in data.curves if one is not curve), data.with_curves([curve])


def skin(out: Path) -> None:
    figure, rows, scores, held = Figure(figsize=(15, 3.2), layout="constrained"), [], [], []
    for (seen, unseen), axes in zip(
        each_left_out(cannzoo.load_data("skin")), figure.subplots(1, 5), strict=True
    ):
        result, (curve,) = cannzoo.fit(seen), unseen.curves
        scores.append(list(cannzoo.predict(result, unseen).r2.values()))
        stretch, inside = np.maximum(curve.amount, curve.stretch_2), []
        for series, colour in zip(curve.series, ("C0", "C1"), strict=True):
            low, high = result.bands(curve, series.axis)
            inside += list((low <= series.stress) & (series.stress <= high))
            axes.plot(stretch, series.stress, ".", color=colour, markersize=3, label=f"axis {series.axis}")
            axes.plot(stretch, result.model.curve_stress(curve, series.axis), color=colour)
            axes.fill_between(stretch, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set(title=f"left out: {curve.name}", xlabel="larger stretch", ylabel="Cauchy stress [MPa]")
        axes.legend()
        held += inside
        chosen = f"{result.family}, {result.model.symmetry}"
        rows.append([curve.name, chosen, digits(scores[-1], 3), f"{np.mean(inside):.0%}"])
    rows.append(["all", "", f"{np.mean(scores):.3f}", f"{np.mean(held):.0%}"])
    show("Skin, one path left out", ["Path", "Chosen", "R², axes 1 and 2", "In the band"], rows)
    figure.savefig(out / "skin-left-out.png", dpi=110)


@cache
def synthetic_splits(seeds: range) -> dict[str, list[Split]]:
    splits: dict[str, list[Split]] = {}
    for seed in seeds:
        (model, strain), rng = tissue(seed), np.random.default_rng(seed)
        paths, along_and_across = biaxial_paths(strain), strips(strain, 0, 90)
        designs = {
            "A fifth biaxial path from four": (paths[: seed % 5] + paths[seed % 5 + 1 :], [paths[seed % 5]]),
            "Strips from biaxial paths": (paths, strips(strain, 0, 45, 90)),
            "Equibiaxial from two strips": (along_and_across, biaxial_paths(strain / 2)[:1]),
            "A strip at 45° from two": (along_and_across, strips(strain, 45)),
        }
        for name, both in designs.items():
            seen, unseen = (measured(model, one, rng, noise=0.02, scatter=0.03) for one in both)
            splits.setdefault(name, []).append((seen, unseen))
    return splits


def judged(splits: list[Split], tuning: Tuning) -> tuple[float, float, float, float]:
    """The median and largest error, the mean R², and the share of the points in the band."""
    errors, scores, held = [], [], []
    for seen, unseen in splits:
        test = Measurements.of(unseen)
        band = fit_tissue(Measurements.of(seen), Frame("orthotropic"), tuning).posterior.band(test.loads)
        errors.append(np.linalg.norm(band.stress - test.stress) / np.linalg.norm(test.stress))
        pairs = zip(unseen.series, by_series(unseen, band.stress), strict=True)
        scores += [r_squared(one.stress, stress) for one, stress in pairs]
        held += list((band.low <= test.stress) & (test.stress <= band.high))
    return np.median(errors), max(errors), np.mean(scores), np.mean(held)


def synthetic(_: Path) -> None:
    rows = []
    for name, splits in synthetic_splits(range(100, 109)).items():
        median, worst, _, held = judged(splits, Tuning())
        rows.append([name, f"{median:.0%}", f"{worst:.0%}", f"{held:.0%}"])
    show("Nine tissues that no tuning saw", ["", "Median error", "Worst", "In the band"], rows)


def symmetry(_: Path) -> None:
    def found(data: cannzoo.Experiment) -> str:
        return find_symmetry(Rows.of(data), None, Job())[0]

    rubbers = [rubber_with_a_curve_off(seed) for seed in range(50)]
    notes = [(" ".join(symmetry_notes(Rows.of(data), "isotropic", Job())), off) for data, off in rubbers]
    right, any_named = sum(repr(off) in note for note, off in notes), sum(bool(note) for note, _ in notes)
    groups = {
        f"Rubbers with a curve 20 % off (named: {right} rightly, {any_named - right} wrongly)": [
            data for data, _ in rubbers
        ]
    }
    for name in ("kawabata", "james", "katashima", *TISSUES):
        data = cannzoo.load_data(name)
        thinned = (
            data.with_curves(
                one.select(slice(None, None, -min(step, 1 + len(one) // 6))) for one in data.curves
            )
            for step in (2, 5, 15)
        )
        groups[f"`{name}`, whole and thinned"] = [data, *thinned]
    for remainder, kind in enumerate(("two families", "one family", "fibres and sheets")):
        for name in ("Strips from biaxial paths", "A strip at 45° from two"):
            splits = synthetic_splits(range(100, 109))[name][(remainder - 100) % 3 :: 3]
            groups[f"Synthetic, {kind}, {splits[0][0].curves[0].mode}"] = [seen for seen, _ in splits]
    counts = {name: Counter(map(found, group)) for name, group in groups.items()}
    kinds = cannzoo.layers.SYMMETRIES
    show(
        "The symmetry that is found",
        ["", *kinds],
        [[name, *(one[kind] for kind in kinds)] for name, one in counts.items()],
    )


def tuning_row(change: dict[str, float]) -> list[str]:
    varied, row = (
        replace(Tuning(), **change),
        [", ".join(f"{k} = {v:g}" for k, v in change.items()) or "as shipped"],
    )
    row.append(digits([judged([(data, data)], varied)[2] for data in map(cannzoo.load_data, TISSUES[:2])]))
    _, _, score, held = judged(list(each_left_out(cannzoo.load_data("skin"))), varied)
    row.append(f"{score:.3f}, {held:.0%}")
    for splits in synthetic_splits(range(9)).values():
        median, _, _, held = judged(splits, varied)
        row.append(f"{median:.0%}, {held:.0%}")
    return row


def tuning(_: Path) -> None:
    names = (
        "matrix_share across_share tissue_spread fibre_mean tissue_error tissue_flexibility near toe_weight"
    )
    names += " search_rounds close_enough ramp_length room pruning curve_scale tissue_disagreement"
    shipped = {name: getattr(Tuning(), name) for name in names.split()}
    changes = [{name: type(value)(factor * value)} for name, value in shipped.items() for factor in (0.5, 2)]
    header = ["", "R² of skin, heart", "Skin left out: R², in the band", *synthetic_splits(range(9))]
    show("Median error, and the share in the band", header, [tuning_row(change) for change in [{}, *changes]])


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (fitted, skin, synthetic, symmetry, tuning)}, __doc__)
