"""The choice for a material with fibres: `ckan`, unless a classical law explains the data as well."""

from dataclasses import replace
from functools import partial

import numpy as np

from cannzoo.families.auto.contest import Entry, fit_all
from cannzoo.families.energy import NamedFamily
from cannzoo.training.guard import explosion
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.tissue import frame_of, tissue_fit
from cannzoo.training.trained import Trained

# Residuals that correlate with their neighbours by more than this are misfit, and not noise.
_SYSTEMATIC = 0.5


def ranked(flexible: NamedFamily, laws: list[NamedFamily], rows: Rows, job: Job) -> list[Entry]:
    """The entries, best first. A law takes seconds to compile, so it is tried only where it has a chance."""
    close = flexible.trained(rows, job)
    reference = Entry(flexible, partial(flexible.trained, job=job), close)
    if close.persistence > _SYSTEMATIC and close.error > job.tuning.law_error:
        return [reference]
    noise = tissue_fit(rows, frame_of(close.model), job).posterior.doubt(rows.loads.packed()).noise

    def variance(trained: Trained) -> float:
        squares = (((trained.predicted - rows.stress) / noise)[rows.informative]) ** 2
        return float(squares.sum() / max(len(squares) - trained.freedom, 1))

    def in_own_errors(law: NamedFamily, some: Rows) -> Trained:
        own = replace(some, weight=np.where(some.informative, noise[: len(some)] ** -2, 0))
        return law.trained(own, job).judged_by(some.weight, [])

    entries = [Entry(law, partial(in_own_errors, law)) for law in laws]
    fit_all(entries, rows, job)
    for entry in entries:
        if entry.trained and not entry.fault:
            entry.score = variance(entry.trained)
            if np.count_nonzero(rows.informative) - entry.trained.freedom < 1:
                entry.fault = "has too many parameters"
            elif not entry.score <= job.tuning.as_well * variance(close):
                entry.fault = "fits less well"
            elif cause := explosion(entry.trained.model, rows):
                entry.fault, entry.cause = "explodes", cause
    entries.sort(key=lambda entry: entry.score)
    return [*(one for one in entries if not one.fault), reference, *(one for one in entries if one.fault)]
