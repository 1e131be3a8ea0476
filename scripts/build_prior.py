"""Learn the prior of `ckan` from synthetic materials and the registry's isotropic datasets.

    python scripts/build_prior.py                               rewrites models/prior.json
    python scripts/build_prior.py --without treloar --out FILE  leaves out a material and its siblings

Each kind of material is learned by expectation-maximisation: fit its examples under the present prior, then
take the mean and covariance of their posteriors. The synthetic examples come first, and the measured ones
then move the result.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from benchmarks.materials.isotropic import TRAINING, draw

from cannzoo.data import Curve, Experiment, datasets, load_data
from cannzoo.layers.ckan_basis import TERMS
from cannzoo.prior import Measurements, Prior, Tuning, fit_posterior
from cannzoo.prior.likelihood import Likelihood, Squares
from cannzoo.prior.mixture import PRIOR_FILE, Kind, estimate


@dataclass(frozen=True)
class Recipe:
    """How the prior is learned. scripts/sensitivity.py varies these."""

    seed: int = 0
    examples_per_law: int = 40
    rounds: int = 12
    # In place of `Tuning.specimen_error`: many examples average out what one curve must not decide.
    example_error: float = 0.04
    # A kind's synthetic examples together count as this many unrelated measured materials.
    synthetic_votes: int = 4


RECIPE = Recipe()
# Two specimens of one material differ by at least this share, whatever the few examples say.
LEAST_DISAGREEMENT = 0.04
# How often each kind is presumed to be tested.
SHARES = {
    "rubber": 0.4,
    "filled rubber": 0.15,
    "toe": 0.2,
    "fibrous toe": 0.05,
    "brain-like": 0.1,
    "food-like": 0.1,
}
# Each group of siblings, and its kind. Skin and heart have fibres, so they are no examples.
KINDS = {
    "treloar": "rubber",
    "kawabata": "rubber",
    "james": "rubber",
    "katashima": "rubber",
    "silicone": "rubber",
    "brain": "brain-like",
    "meat": "food-like",
}


def siblings(name: str) -> str:
    """The group that a dataset is left out with."""
    return "silicone" if name in ("meunier", "med4930") else name.partition("-")[0]


def votes(datasets: Sequence[str]) -> list[float]:
    """Siblings share one vote."""
    sizes = Counter(map(siblings, datasets))
    return [1 / sizes[siblings(dataset)] for dataset in datasets]


class Case(NamedTuple):
    """The curves that a fit sees, and the tests that it must predict."""

    name: str
    seen: Experiment
    unseen: list[Experiment]


def cases(data: Experiment) -> Iterator[Case]:
    """From the first test alone and, of three tests, without each. All biaxial curves are one test."""
    tests: dict[str, list[Curve]] = {}
    for curve in data.curves:
        tests.setdefault("biaxial" if curve.mode == "biaxial" else curve.name, []).append(curve)

    def only(names: Sequence[str]) -> Experiment:
        return replace(data, curves=tuple(curve for name in names for curve in tests[name]))

    first, *rest = tests
    yield Case(f"{data.name} from {first}", only([first]), [only([name]) for name in rest])
    for left in tests if len(tests) > 2 else ():
        yield Case(f"{data.name} without {left}", only([n for n in tests if n != left]), [only([left])])


class Example(NamedTuple):
    squares: Squares
    reach: float


class Fitted(NamedTuple):
    """An example's posterior of its logarithmic weights, less their common shift."""

    log_reach: float
    mean: np.ndarray
    covariance: np.ndarray


def example(data: Experiment, recipe: Recipe) -> Example:
    likelihood = Likelihood(Measurements.of(data), Tuning(specimen_error=recipe.example_error))
    scatter = likelihood.scatter(np.ones(len(likelihood.stress), bool))
    return Example(likelihood.cautious(scatter), likelihood.basis.strain)


@cache
def measured(recipe: Recipe) -> dict[str, Example]:
    return {
        one.name: example(load_data(one.name), recipe) for one in datasets() if siblings(one.name) in KINDS
    }


def fitted(kind: Kind, one: Example) -> Fitted:
    found, centring = estimate(kind, one.squares, one.reach, 0.0), np.eye(TERMS) - 1 / TERMS
    return Fitted(np.log(one.reach), centring @ np.log(found.weights), centring @ found.covariance @ centring)


def moments(kind: Kind, fits: Sequence[Fitted], shares: np.ndarray) -> Kind:
    """The kind that is most likely to give these examples, each of which counts by its share."""
    reaches, means = np.array([one.log_reach for one in fits]), np.array([one.mean for one in fits])
    centre = shares @ reaches
    spread = np.sqrt(shares @ (reaches - centre) ** 2)
    z = (reaches - centre) / spread
    mean, trend = shares @ means, (shares * z) @ means
    residuals = means - mean - np.outer(z, trend)
    within = np.tensordot(shares, np.array([one.covariance for one in fits]), 1)
    learned = {
        "log_reach": centre,
        "log_reach_spread": spread,
        "mean": mean,
        "trend": trend,
        "covariance": (residuals.T * shares) @ residuals + within,
    }
    return kind.model_copy(update={name: np.round(value, 3).tolist() for name, value in learned.items()})


@cache
def synthetic(name: str, recipe: Recipe) -> tuple[Kind, list[Fitted]]:
    """A kind as its synthetic examples alone give it, and their fits."""
    rng, family = np.random.default_rng([recipe.seed, list(TRAINING).index(name)]), TRAINING[name]
    count = recipe.examples_per_law * max(len(family.laws), 2)
    examples = [example(draw(family, number, rng), recipe) for number in range(count)]
    # The start is vague: a neo-Hookean solid with a little of every other term.
    kind = Kind(
        name=name,
        share=SHARES[name],
        log_reach=0,
        log_reach_spread=1,
        disagreement=0,
        mean=[0] + [-4] * (TERMS - 1),
        trend=[0] * TERMS,
        covariance=(2.0**2 * np.eye(TERMS)).tolist(),
    )
    for _ in range(recipe.rounds):
        fits = [fitted(kind, one) for one in examples]
        kind = moments(kind, fits, np.full(count, 1 / count))
    return kind, fits


def learn_kind(name: str, datasets: Sequence[str], recipe: Recipe) -> Kind:
    kind, fits = synthetic(name, recipe)
    own = [dataset for dataset in datasets if KINDS[siblings(dataset)] == name]
    shares = np.append(np.full(len(fits), recipe.synthetic_votes / len(fits)), votes(own))
    for _ in range(recipe.rounds if own else 0):
        examples = fits + [fitted(kind, measured(recipe)[dataset]) for dataset in own]
        kind = moments(kind, examples, shares / shares.sum())
    return kind


def disagreement(prior: Prior, datasets: Sequence[str]) -> float:
    """The least `disagreement` with which the bands hold 90 % of these datasets' left-out curves.

    It is widened for the next material, which is less like these than they are like each other.
    """
    trials, held = np.geomspace(LEAST_DISAGREEMENT, 1, 24), []
    owners = []
    for data in map(load_data, datasets):
        for case in cases(data):
            posterior = fit_posterior(Measurements.of(case.seen), prior)
            for test in case.unseen:
                _, rows = Measurements.of(test).informative()
                bands = [posterior.model_copy(update={"disagreement": d}).band(rows.loads) for d in trials]
                owners.append(data.name)
                held.append(
                    [np.mean((band.low <= rows.stress) & (rows.stress <= band.high)) for band in bands]
                )
    least = trials[np.searchsorted(np.average(held, 0, votes(owners))[:-1], 0.9)]
    return round(float(least * np.sqrt(1 + 1 / len(set(map(siblings, datasets))))), 3)


@cache
def learn_weights(without: str = "", recipe: Recipe = RECIPE) -> Prior:
    """The prior of the weights alone, with no allowance yet for disagreement between modes."""
    names = [name for name in measured(recipe) if siblings(name) != without]
    return Prior(kinds=[learn_kind(kind, names, recipe) for kind in TRAINING], learned_from=names)


@cache
def learn(without: str = "") -> Prior:
    """The prior that has seen no dataset of the group `without`."""
    prior = learn_weights(without)
    names = prior.learned_from
    rubbers = [name for name in names if KINDS[siblings(name)] == "rubber"]
    of_rubber, of_tissue = disagreement(prior, rubbers), disagreement(prior, sorted({*names} - {*rubbers}))
    kinds = [
        kind.model_copy(update={"disagreement": of_rubber if "rubber" in kind.name else of_tissue})
        for kind in prior.kinds
    ]
    return Prior(kinds=kinds, learned_from=names)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--without", choices=[one.name for one in datasets()], metavar="DATASET")
    parser.add_argument("--out", type=Path, default=PRIOR_FILE)
    arguments = parser.parse_args()
    if arguments.without and arguments.out == PRIOR_FILE:
        parser.error("--without needs --out, so that the shipped prior stays whole.")
    prior = learn(siblings(arguments.without or ""))
    arguments.out.write_text(prior.model_dump_json() + "\n", encoding="utf-8")
