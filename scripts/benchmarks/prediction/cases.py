"""The isotropic materials that are predicted, and fits under a prior that has not seen them."""

from dataclasses import replace
from functools import cache

import numpy as np
from build_prior import Case, cases, learn, siblings

from benchmarks.materials.isotropic import FRESH, draw
from cannzoo import Experiment, FitResult, load_data
from cannzoo.data import datasets
from cannzoo.families import family
from cannzoo.prior import Measurements, Posterior, Prior, Tuning, fit_posterior, shipped_prior
from cannzoo.training.job import Job
from cannzoo.training.working_range import working_range

RUBBERS = ("treloar", "kawabata", "meunier", "james", "katashima", "med4930")
BRAIN_AND_FOODS = tuple(one.name for one in datasets() if siblings(one.name) in ("brain", "meat"))
SILICONES = tuple(one.name for one in datasets() if one.name.startswith("silicone"))
SHIPPED = Tuning()


@cache
def measured_cases(*names: str) -> list[Case]:
    return [case for name in names for case in cases(load_data(name))]


@cache
def fresh_materials(kind: str, noise: float = 0.01) -> list[Experiment]:
    """Twelve materials of each law of "rubber" or "tissue" that the prior was not learned from."""
    rng = np.random.default_rng(1)
    return [draw(FRESH[kind], number, rng, noise) for number in range(12 * len(FRESH[kind].laws))]


def fresh_cases(kind: str) -> list[Case]:
    """From tension alone."""
    return [next(cases(data)) for data in fresh_materials(kind)]


def second_half(data: Experiment) -> Case:
    """The first curve's second half, from its first."""
    curve = data.curves[0]
    near = curve.amount - 1 <= (curve.amount.max() - 1) / 2
    seen, unseen = (replace(data, curves=(curve.select(rows),)) for rows in (near, ~near))
    return Case(f"{data.name} from half a curve", seen, [unseen])


def left_out_with(data: Experiment) -> str:
    """The group of datasets that a prior must not have seen, to be fair to these data. It may be empty."""
    return siblings(data.name) if data.name in shipped_prior().learned_from else ""


def fair_prior(data: Experiment) -> Prior:
    group = left_out_with(data)
    return learn(group) if group else shipped_prior()


def fair_fit(
    data: Experiment, model: str = "auto", tuning: Tuning = SHIPPED, prior: str = "auto"
) -> FitResult:
    """What `cannzoo.fit` gives under a prior that has seen neither this material nor its siblings."""
    job = Job(prior=fair_prior(data), tuning=tuning)
    return family(model).with_options({"prior": prior}).fit_curves(working_range(data), job)


def fair_posterior(data: Experiment, tuning: Tuning = SHIPPED) -> Posterior:
    """`ckan` alone under that prior, which is much quicker."""
    return fit_posterior(Measurements.of(data), fair_prior(data), tuning)
