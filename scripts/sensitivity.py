"""How the default's errors move when one of its constants is changed, for whoever retunes them.

    python scripts/sensitivity.py STUDY ...

isotropic   each constant of `Tuning` for the fit under the prior, halved and doubled
learning    the seed and the constants of `build_prior.Recipe`
choice      the constants by which a law takes the place of `ckan`
fibres      each constant of the fit with fibres, halved and doubled

These are slow, and no part of the benchmark. The constants were chosen with these same cases in view.
"""

import argparse
from collections.abc import Iterable
from dataclasses import fields, replace

import numpy as np
from benchmarks.common import digits, table
from benchmarks.materials.isotropic import FRESH
from benchmarks.prediction import fibres as with_fibres
from benchmarks.prediction.cases import (
    BRAIN_AND_FOODS,
    RUBBERS,
    SHIPPED,
    SILICONES,
    fair_fit,
    fair_posterior,
    fresh_cases,
    left_out_with,
    measured_cases,
    second_half,
)
from benchmarks.prediction.scoring import Outcome, mean_error, outcome, share_held, shown
from benchmarks.reading import outliers
from build_prior import RECIPE, Case, learn_weights

from cannzoo import Experiment, load_data
from cannzoo.folder import Score
from cannzoo.mechanics import Loads
from cannzoo.prior import Measurements, Posterior, Tuning, fit_posterior
from cannzoo.prior.tissue import TissuePosterior
from cannzoo.training.scores import score

# A new value for one constant, or none.
Change = dict[str, float]


def label(change: Change) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in change.items()) or "as shipped"


def halved_and_doubled(first: str, last: str, but: Iterable[str] = ()) -> list[Change]:
    """No change, and then two for each of the constants from `first` to `last`."""
    names = [field.name for field in fields(Tuning)]
    values = {
        name: getattr(SHIPPED, name)
        for name in names[names.index(first) : names.index(last) + 1]
        if name not in but
    }
    return [
        {},
        *({name: type(value)(factor * value)} for name, value in values.items() for factor in (0.5, 2)),
    ]


def groups() -> dict[str, list[Case]]:
    return {
        "Rubbers": measured_cases(*RUBBERS),
        "Brain and foods": measured_cases(*BRAIN_AND_FOODS),
        **{f"Fresh {kind}s": fresh_cases(kind) for kind in FRESH},
    }


def scores(posterior: Posterior | TissuePosterior, data: Experiment) -> list[Score]:
    return [
        score(one, posterior.band(Loads.along(one.curve, one.axis).packed()).stress) for one in data.series
    ]


def isotropic_row(tuning: Tuning) -> dict[str, str]:
    def outcomes(cases: Iterable[Case]) -> list[Outcome]:
        return [outcome(fair_posterior(case.seen, tuning), case.unseen) for case in cases]

    def fitted(name: str) -> list[Score]:
        data = load_data(name)
        return scores(fair_posterior(data, tuning), data)

    row = {}
    for name, cases in groups().items():
        own = outcomes(cases)
        row[f"{name}: mean error, in the band"] = f"{mean_error(own)}, {share_held(own)}"
    halves = [second_half(load_data(name)) for name in RUBBERS + SILICONES + BRAIN_AND_FOODS]
    bad_points = [outliers.counts(kind, tuning) for kind in FRESH]
    return row | {
        "In the band past the data": share_held(outcomes(halves)),
        "Mean R² of meunier": f"{np.mean([one.r2 for one in fitted('meunier')]):.4f}",
        "Worst silicone at 5–25 % strain": shown(max(fitted(name)[0].bands["5–25 %"] for name in SILICONES)),
        "Bad points found": str(sum(one.found for one in bad_points)),
        "False alarms": str(sum(one.false_alarms for one in bad_points)),
    }


def isotropic() -> dict[str, dict[str, str]]:
    changes = halved_and_doubled("segments", "slack")
    return {label(change): isotropic_row(replace(SHIPPED, **change)) for change in changes}


def learning_row(change: Change) -> dict[str, str]:
    """These priors' bands are not calibrated, so only the errors count."""

    def predicted(case: Case) -> Outcome:
        prior = learn_weights(left_out_with(case.seen), replace(RECIPE, **change))
        return outcome(fit_posterior(Measurements.of(case.seen), prior), case.unseen)

    return {
        f"{name}: mean error": mean_error(list(map(predicted, cases))) for name, cases in groups().items()
    }


def learning() -> dict[str, dict[str, str]]:
    values = {"seed": (1, 2), "rounds": (6,), "example_error": (0.08,), "synthetic_votes": (1, 16)}
    changes = [{}, *({name: value} for name, own in values.items() for value in own)]
    return {label(change): learning_row(change) for change in changes}


def choice_row(tuning: Tuning) -> dict[str, str]:
    row = {}
    for name, cases in {
        "Rubbers": measured_cases(*RUBBERS),
        "Fresh rubbers": fresh_cases("rubber")[::2],
    }.items():
        results = [fair_fit(case.seen, tuning=tuning) for case in cases]
        outcomes = [outcome(result, case.unseen) for result, case in zip(results, cases, strict=True)]
        row[f"{name}: mean error"] = mean_error(outcomes)
        row[f"{name}: a law is chosen"] = f"{sum(one.family != 'ckan' for one in results)} of {len(cases)}"
    return row


def choice() -> dict[str, dict[str, str]]:
    changes = [{}, {"as_well": 0.0}, {"as_well": 2.0}, {"stiffening": 1.2}, {"stiffening": 3.0}]
    return {label(change): choice_row(replace(SHIPPED, **change)) for change in changes}


def fibres_row(tuning: Tuning) -> dict[str, str]:
    def mean_r2(posterior: TissuePosterior, data: Experiment) -> float:
        return float(np.mean([one.r2 for one in scores(posterior, data)]))

    skin, heart = load_data("skin"), load_data("heart")
    fitted = [mean_r2(with_fibres.orthotropic_posterior(data, tuning), data) for data in (skin, heart)]
    r2, outcomes = [], []
    for case in with_fibres.each_left_out(skin):
        posterior = with_fibres.orthotropic_posterior(case.seen, tuning)
        r2.append(mean_r2(posterior, case.unseen[0]))
        outcomes.append(outcome(posterior, case.unseen))
    row = {
        "R² of skin, heart": digits(fitted),
        "Skin left out: R², in the band": f"{np.mean(r2):.3f}, {share_held(outcomes)}",
    }
    for question, cases in with_fibres.synthetic_cases(with_fibres.TUNED_ON).items():
        own = with_fibres.outcomes_of(cases, tuning)
        median = shown(np.median([one.error for one in own]))
        row[f"{question}: median error, in the band"] = f"{median}, {share_held(own)}"
    return row


def fibres() -> dict[str, dict[str, str]]:
    # These three decide the symmetry and the family, which are given here.
    changes = halved_and_doubled(
        "matrix_share", "curve_scale", but=("direction_error", "evidence", "law_error")
    )
    return {label(change): fibres_row(replace(SHIPPED, **change)) for change in changes}


def main() -> None:
    studies = {study.__name__: study for study in (isotropic, learning, choice, fibres)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="+", choices=studies, metavar="STUDY")
    for name in parser.parse_args().studies:
        rows = studies[name]()
        lines = [[change, *row.values()] for change, row in rows.items()]
        print(f"\n{table([name, *rows[label({})]], lines)}", flush=True)


if __name__ == "__main__":
    main()
