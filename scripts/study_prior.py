"""How well `ckan` predicts, always with a prior that has seen neither the material nor its siblings.

rubbers      left-out curves of six rubbers: error and bands
tissues      left-out curves of brain and foods, against every classical law
fitted       fits to all curves: R², and the silicones' errors by band of strain
explosions   invented files on which flexible laws explode
fresh        synthetic materials of laws that the prior has not seen
tuning       each tuned constant, varied
recipe       each constant of the learning, varied
time         the time of one fit with its bands

The error of a curve is the root mean square of (predicted − measured) over that of the measured stress.
"""

import time
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from benchmarks.materials.isotropic import FRESH, draw
from build_prior import RECIPE, Case, Recipe, cases, learn, learn_weights, siblings
from common import run_parts, show
from prior_baselines import LAWS, classical_fit

from cannzoo.data import Curve, Experiment, datasets, load_data
from cannzoo.folder import Score
from cannzoo.mechanics import Loads
from cannzoo.prior import Measurements, Posterior, Tuning, fit_posterior
from cannzoo.training.scores import score

RUBBERS = ("treloar", "kawabata", "meunier", "james", "katashima", "med4930")
TISSUES = tuple(one.name for one in datasets() if siblings(one.name) in ("brain", "meat"))
SILICONES = tuple(one.name for one in datasets() if one.name.startswith("silicone"))
INPUTS = Path(__file__).parent.parent / "tests" / "prior" / "inputs"
DEFAULT = Tuning()


class Outcome(NamedTuple):
    """The mean error of the unseen tests; and for their points, which the band holds and its half-width."""

    error: float
    held: np.ndarray
    half_width: np.ndarray


@cache
def measured_cases(names: tuple[str, ...]) -> list[Case]:
    return [case for name in names for case in cases(load_data(name))]


@cache
def fresh_materials(family: str, noise: float = 0.01) -> list[Experiment]:
    rng = np.random.default_rng(1)
    return [draw(FRESH[family], number, rng, noise) for number in range(12 * len(FRESH[family].laws))]


def fresh_cases(family: str) -> list[Case]:
    return [next(cases(data)) for data in fresh_materials(family)]


def fit(data: Experiment, tuning: Tuning = DEFAULT, recipe: Recipe | None = None) -> Posterior:
    """Under a prior without the material's siblings. Another `recipe` leaves the bands uncalibrated."""
    without = siblings(data.name) if data.name in {one.name for one in datasets()} else ""
    prior = learn_weights(without, recipe) if recipe else learn(without)
    return fit_posterior(Measurements.of(data), prior, tuning)


def error(predicted: np.ndarray, measured: np.ndarray) -> float:
    return float(np.linalg.norm(predicted - measured) / np.linalg.norm(measured))


def outcome(case: Case, tuning: Tuning = DEFAULT, recipe: Recipe | None = None) -> Outcome:
    posterior = fit(case.seen, tuning, recipe)
    errors, held, widths = [], [], []
    for test in case.unseen:
        _, moved = Measurements.of(test).informative()
        band = posterior.band(moved.loads)
        errors.append(error(band.stress, moved.stress))
        held.append((band.low <= moved.stress) & (moved.stress <= band.high))
        widths.append((band.high - band.low) / (2 * np.abs(band.stress)))
    return Outcome(float(np.mean(errors)), np.concatenate(held), np.concatenate(widths))


def classical_error(law: str, case: Case) -> float:
    predict = classical_fit(law, case.seen)
    tests = [
        (Loads.measured(test).packed(), np.concatenate([one.stress for one in test.series]))
        for test in case.unseen
    ]
    return float(np.mean([error(predict(loads), stress) for loads, stress in tests]))


def percent(value: float) -> str:
    return f"{100 * value:.1f} %" if value < 10 else "over 1000 %"


SUMMARY = ("Median", "Mean", "Worst", "Held by the band", "Median half-width")


def spread(errors: Sequence[float]) -> list[str]:
    return [percent(statistic(errors)) for statistic in (np.median, np.mean, np.max)]


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    held = np.concatenate([one.held for one in outcomes]).mean()
    width = np.median(np.concatenate([one.half_width for one in outcomes]))
    return [*spread([one.error for one in outcomes]), percent(held), percent(width)]


def compare(title: str, chosen: Sequence[Case], laws: Sequence[str] = tuple(LAWS)) -> None:
    rows = [["`ckan`", *summary([outcome(case) for case in chosen])]]
    rows += [[law, *spread([classical_error(law, case) for case in chosen]), "", ""] for law in laws]
    show(f"{title}: {len(chosen)} cases", ["", *SUMMARY], rows)


def rubbers(out: Path) -> None:
    rows = [[case.name, *summary([outcome(case)])[2:]] for case in measured_cases(RUBBERS)]
    show("Rubbers, case by case", ["", "Error", *SUMMARY[3:]], rows)
    compare("Rubbers", measured_cases(RUBBERS), ("yeoh", "extended-tube"))


def tissues(out: Path) -> None:
    compare("Brain and foods", measured_cases(TISSUES))
    two_curves = [case for case in measured_cases(TISSUES) if len(case.seen.curves) == 2]
    compare(
        "Of these, without each curve in turn", two_curves, ("demiray", "ogden, one term", "ogden, two terms")
    )


def axial(posterior: Posterior, mode: str, stretch: float) -> float:
    return float(posterior.band(Loads.along(Curve(mode, mode, np.array([stretch]))).packed()).stress[0])


def scores(data: Experiment, tuning: Tuning = DEFAULT) -> list[Score]:
    posterior = fit(data, tuning)
    return [
        score(one, posterior.band(Loads.along(one.curve, one.axis).packed()).stress) for one in data.series
    ]


def fitted(out: Path) -> None:
    rows, silicones = [], []
    for name in RUBBERS + SILICONES:
        data = load_data(name)
        posterior, found = fit(data), scores(data)
        if name in RUBBERS:
            r2 = [one.r2 for one in found]
            rows.append([name, f"{np.mean(r2):.4f}", f"{min(r2):.4f}", posterior.outliers])
        else:
            ratio = axial(posterior, "equibiaxial", 1.5) / axial(posterior, "uniaxial", 1.5)
            bands = ", ".join(f"{band}: {percent(value)}" for band, value in found[0].bands.items())
            silicones.append([name, bands, f"{ratio:.2f}", posterior.outliers])
    show("Fitted to all curves", ["", "Mean R²", "Least R²", "Bad rows"], rows)
    show(
        "Silicones",
        ["", "Relative error by strain", "Equibiaxial over uniaxial at 1.5", "Bad rows"],
        silicones,
    )


def explosions(out: Path) -> None:
    rows = []
    for name, mode, stretch, right in (
        ("toe.csv", "uniaxial", 0.76, "−0.055"),
        ("toe.csv", "uniaxial", 1.75, "11.9"),
        ("last-point-doubled.csv", "uniaxial", 3.1, "1.4"),
        ("last-point-doubled.csv", "uniaxial", 3.3, "1.6"),
        ("last-point-high.csv", "uniaxial", 3.3, "1.6"),
        ("one-tension-curve.csv", "uniaxial", 0.6, "about −1"),
        ("one-tension-curve.csv", "equibiaxial", 1.5, "at most a few"),
        ("three-repeats.csv", "uniaxial", 2.0, "0.689"),
        ("brain-cortex", "uniaxial", 1.3, "a few"),
    ):
        data = load_data(INPUTS / name if name.endswith(".csv") else name)
        posterior = fit(data)
        found = f"{axial(posterior, mode, stretch):.3g} {data.unit}"
        rows.append([name, f"{mode} {stretch}", found, right, posterior.outliers])
    show("Explosions", ["", "State", "Stress", "Right", "Bad rows"], rows)


def fresh(out: Path) -> None:
    rows = []
    for family in FRESH:
        compare(
            f"Fresh {family}, from uniaxial tension",
            fresh_cases(family),
            ("yeoh", "extended-tube", "demiray"),
        )
        for law in FRESH[family].laws:
            exact = [data for data in fresh_materials(family, 0.0) if data.name == law.__name__]
            alone = [next(cases(data)).seen for data in exact]
            one, three = ([outcome(Case("", d, [d])).error for d in group] for group in (alone, exact))
            rows.append([law.__name__, *spread(one)[::2], *spread(three)[::2]])
    show("Noise-free data, as fitted", ["", "One curve: median", "Worst", "Three: median", "Worst"], rows)


def groups() -> dict[str, list[Case]]:
    return {
        "Rubbers": measured_cases(RUBBERS),
        "Brain and foods": measured_cases(TISSUES),
        "Fresh rubber": fresh_cases("rubber"),
        "Fresh tissue": fresh_cases("tissue"),
    }


def tuning(out: Path) -> None:
    variants = {"as shipped": DEFAULT}
    # The later constants are those of the choice and of fibres, which have their own studies.
    for field in takewhile(lambda field: field.name != "law_extrapolation", fields(Tuning)):
        for factor in (0.5, 2):
            value = field.type(factor * field.default)
            variants[f"{field.name} = {value:g}"] = replace(DEFAULT, **{field.name: value})
    rows = []
    for label, variant in variants.items():
        summaries = [summary([outcome(case, variant) for case in group]) for group in groups().values()]
        cells = [f"{one[1]}, {one[3]}" for one in summaries]
        rows.append([label, summaries[0][2], *cells, *followed(variant), past(variant), *bad_points(variant)])
    header = ["", "Worst rubber", *groups(), "Meunier's R²", "Silicones at 5–25 %", "Held past the data"]
    show("Mean error, and the share that the bands hold", [*header, "Bad points found", "False"], rows)


def recipe(out: Path) -> None:
    variants = {
        "as shipped": RECIPE,
        "seed = 1": replace(RECIPE, seed=1),
        "seed = 2": replace(RECIPE, seed=2),
        "rounds = 6": replace(RECIPE, rounds=6),
        "example_error = 0.08": replace(RECIPE, example_error=0.08),
        "synthetic_votes = 1": replace(RECIPE, synthetic_votes=1),
        "synthetic_votes = 16": replace(RECIPE, synthetic_votes=16),
    }
    rows = []
    for label, variant in variants.items():
        errors = [[outcome(case, recipe=variant).error for case in group] for group in groups().values()]
        rows.append([label, percent(max(errors[0])), *(percent(np.mean(one)) for one in errors)])
    show("Mean error under other priors", ["", "Worst rubber", *groups()], rows)


def followed(variant: Tuning) -> list[str]:
    """Meunier's mean R², and the silicones' worst relative error at small strain."""
    r2 = np.mean([one.r2 for one in scores(load_data("meunier"), variant)])
    small = max(scores(load_data(name), variant)[0].bands["5–25 %"] for name in SILICONES)
    return [f"{r2:.4f}", percent(small)]


def past(variant: Tuning) -> str:
    """The share of the second half of each first curve that the band from its first half holds."""
    held = []
    for data in map(load_data, RUBBERS + SILICONES + TISSUES):
        curve = data.curves[0]
        near = curve.amount - 1 <= (curve.amount.max() - 1) / 2
        seen, unseen = (replace(data, curves=(curve.select(rows),)) for rows in (near, ~near))
        held.append(outcome(Case("", seen, [unseen]), variant).held.mean())
    return percent(np.mean(held))


def bad_points(variant: Tuning) -> list[str]:
    """How often one point that is 15 % off is named, and how often a point of a clean curve is."""
    rng, found, accused = np.random.default_rng(2), [], []
    for case in fresh_cases("rubber")[:20] + fresh_cases("tissue")[:10]:
        (curve,) = case.seen.curves
        row = rng.choice([len(curve) - 1, rng.integers(3, len(curve))])
        stress = curve.stress * np.where(np.arange(len(curve)) == row, rng.choice([0.85, 1.15]), 1)
        found.append(
            fit(replace(case.seen, curves=(replace(curve, stress=stress),)), variant).outliers == [row]
        )
        accused.append(bool(fit(case.seen, variant).outliers))
    return [f"{sum(found)} of {len(found)}", f"{sum(accused)} of {len(accused)}"]


def timing(out: Path) -> None:
    prior, rng = learn(), np.random.default_rng(0)
    inputs = [load_data(name) for name in ("treloar", "brain-cortex", "silicone-ecoflex-00-30")]
    for count in (3_000, 30_000):
        stretch = np.linspace(1, 4, count)
        curve = Curve("tension", "uniaxial", stretch, (stretch - stretch**-2) * rng.normal(1, 0.01, count))
        inputs.append(Experiment((curve,), "MPa", "neo-Hookean"))
    rows = []
    for data in inputs:
        measurements, times = Measurements.of(data), []
        for _ in range(3):
            start = time.process_time()
            fit_posterior(measurements, prior).band(measurements.loads)
            times.append(time.process_time() - start)
        rows.append([data.name, len(measurements.stress), f"{1000 * min(times):.0f}"])
    show("One fit, and its band at every row", ["", "Rows", "CPU ms"], rows)


if __name__ == "__main__":
    parts = (rubbers, tissues, fitted, explosions, fresh, tuning, recipe)
    run_parts({part.__name__: part for part in parts} | {"time": timing}, __doc__)
