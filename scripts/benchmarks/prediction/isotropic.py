"""The default on isotropic materials, under a prior that has seen neither a material nor its siblings."""

from collections.abc import Sequence

import numpy as np
from build_prior import Case

from benchmarks.common import percent, r2, table
from benchmarks.materials.isotropic import FRESH
from benchmarks.prediction.baselines import LAWS, classical_fit
from benchmarks.prediction.cases import (
    BRAIN_AND_FOODS,
    RUBBERS,
    SILICONES,
    fair_fit,
    fair_posterior,
    fresh_cases,
    fresh_materials,
    measured_cases,
    second_half,
)
from benchmarks.prediction.scoring import SUMMARY, error, outcome, shown, strained_rows, summary
from cannzoo import load_data


def classical_error(law: str, case: Case) -> float:
    predict = classical_fit(law, case.seen)
    tests = map(strained_rows, case.unseen)
    return float(np.mean([error(predict(loads.packed()), measured) for loads, measured in tests]))


def against_the_laws(groups: dict[str, Sequence[Case]]) -> str:
    """A row for each group, with the classical law of least mean error on it. Groups may share cases."""
    distinct = {id(case): case for group in groups.values() for case in group}
    default = {key: outcome(fair_fit(case.seen), case.unseen) for key, case in distinct.items()}
    classical = {key: [classical_error(law, case) for law in LAWS] for key, case in distinct.items()}
    rows = []
    for label, group in groups.items():
        errors = np.array([classical[id(case)] for case in group]).T
        law, own = min(zip(LAWS, errors, strict=True), key=lambda pair: pair[1].mean())
        best = f"{law}: {shown(own.mean())}, {shown(own.max())}"
        rows.append([label, len(group), *summary([default[id(case)] for case in group]), best])
    return table(["", "Cases", *SUMMARY, "Best law in hindsight: mean, worst"], rows)


def rubbers() -> str:
    each = {f"`{name}`": measured_cases(name) for name in RUBBERS}
    return against_the_laws({"**Six rubbers**": [case for own in each.values() for case in own], **each})


def brain_and_foods() -> str:
    every = measured_cases(*BRAIN_AND_FOODS)
    return against_the_laws(
        {
            "**Brain and foods**": every,
            "From one curve": [case for case in every if len(case.seen.curves) == 1],
            "From two curves": [case for case in every if len(case.seen.curves) == 2],
        }
    )


def fresh() -> str:
    return against_the_laws({f"**Fresh {kind}s**": fresh_cases(kind) for kind in FRESH})


def past_the_data() -> str:
    rows = []
    for label, names in {
        "Rubbers and silicones": RUBBERS + SILICONES,
        "Brain and foods": BRAIN_AND_FOODS,
    }.items():
        halves = [second_half(load_data(name)) for name in names]
        rows.append(
            [label, len(names), *summary([outcome(fair_fit(one.seen), one.unseen) for one in halves])]
        )
    return table(["", "Cases", *SUMMARY], rows)


def fitted() -> str:
    rows = []
    for label, names in {**{f"`{name}`": [name] for name in RUBBERS}, "Five silicones": SILICONES}.items():
        results = [fair_fit(load_data(name)) for name in names]
        bands = [score.bands for result in results for score in result.scores.values()]
        worst = [
            percent(max(errors), 1) if (errors := [one[band] for one in bands if band in one]) else ""
            for band in ("5–25 %", "25–100 %", "100–300 %")
        ]
        chosen = ", ".join(sorted({f"`{result.family}`" for result in results}))
        rows.append([label, chosen, f"{min(min(r2(result)) for result in results):.4f}", *worst])
    return table(["", "Chosen", "Least R²", "Worst error at 5–25 % strain", "25–100 %", "100–300 %"], rows)


def exact_laws() -> str:
    """How closely `ckan` follows three noise-free curves of each fresh law."""
    rows = []
    for kind, family in FRESH.items():
        for law in family.laws:
            exact = [data for data in fresh_materials(kind, 0.0) if data.name == law.__name__]
            errors = [outcome(fair_posterior(data), [data]).error for data in exact]
            rows.append([f"`{law.__name__}`", shown(np.median(errors)), shown(max(errors))])
    return table(["Law", "Median error", "Worst"], rows)
