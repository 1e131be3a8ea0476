"""Predicting what a fit has not seen: a left-out curve or specimen, every curve's tail, or single points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from cannzoo.data.cohort import Cohort, ratios_to_mean
from cannzoo.data.history import unloads
from cannzoo.errors import InputError, option
from cannzoo.training.rows import Rows

KINDS = ("curve", "tail", "both", "point")
MAX_CURVE_FOLDS, MAX_POINT_FOLDS = 6, 200
TAIL = 0.2
# A fold's errors above this are all equally bad, and so is a fold that cannot be fitted.
CEILING = 3.0


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows that one refit keeps, and those that it is judged on."""

    kind: str
    kept: Rows
    left_out: Rows


@dataclass(frozen=True)
class Validation:
    """Errors on left-out rows, as root mean squares relative to each curve's spread.

    `error` is the mean over all folds, and `by_curve` and `by_tail` that over the folds of a kind, or None
    where none was run. `r2` is the R² of each series when its curve is left out. `predicted` has, for each
    kind, the stress in every row when that row was left out, and NaN where it never was.
    """

    error: float
    by_curve: float | None
    by_tail: float | None
    r2: dict[str, float | None]
    predicted: dict[str, np.ndarray]


def folds(rows: Rows, by: str = "both") -> list[Fold]:
    """Each curve in turn, in a few groups; the last fifth of every curve's strain; or each inner point.

    Where the rows are of several specimens, "curve" leaves out all the curves of a specimen together.
    """
    if by not in KINDS:
        raise InputError(f"{option('by')} must be one of {', '.join(KINDS)}, not {by!r}.")
    masks = {"curve": _curves, "tail": _tails, "point": _points}
    kinds = ("curve", "tail") if by == "both" else (by,)
    found = []
    for kind in kinds:
        if kind == "curve" and rows.cohort:
            found += _specimen_folds(rows, rows.cohort)
        else:
            found += [Fold(kind, rows.only(~mask), rows.only(mask)) for mask in masks[kind](rows)]
    return found


def validate(refit: Callable[[Rows], np.ndarray], splits: list[Fold]) -> Validation:
    """`refit` fits the rows that count, and gives its stress in every row."""
    errors: dict[str, list[float]] = {fold.kind: [] for fold in splits}
    predicted = {fold.kind: np.full(len(fold.kept), np.nan) for fold in splits}
    for fold in splits:
        with np.errstate(all="ignore"):
            try:
                stress = refit(fold.kept)
            except InputError:
                stress = np.full(len(fold.kept), np.nan)
            errors[fold.kind].append(float(np.fmin(fold.left_out.error(stress), CEILING)))
        predicted[fold.kind][fold.left_out.counted] = stress[fold.left_out.counted]
    means = {kind: fmean(own) for kind, own in errors.items()}
    every = [error for own in errors.values() for error in own]
    return Validation(fmean(every or [CEILING]), means.get("curve"), means.get("tail"), {}, predicted)


def _specimen_folds(rows: Rows, cohort: Cohort) -> list[Fold]:
    """Each is fitted to the mean of the other specimens alone, and judged on what was measured."""
    data, everything, found = cohort.data, cohort.data.series, []
    specimens = np.unique(cohort.owners)
    stress = np.concatenate([series.stress for series in everything])
    measured = replace(
        rows, stress=np.r_[stress, rows.stress[len(stress) :]], ratio_to_mean=np.ones(len(rows))
    )
    for start in range(min(MAX_CURVE_FOLDS, len(specimens))):
        others = np.flatnonzero(~np.isin(cohort.owners, specimens[start::MAX_CURVE_FOLDS]))
        kept, at_mean = np.isin(rows.series, others), measured.stress.copy()
        curves = dict.fromkeys(everything[index].curve for index in others)
        at_mean[kept] /= np.concatenate(ratios_to_mean(data.with_curves(curves)))
        found.append(
            Fold("curve", replace(measured, stress=at_mean, cohort=None).only(kept), measured.only(~kept))
        )
    return found


def _curves(rows: Rows) -> list[np.ndarray]:
    curves = np.unique(rows.loads.curve[rows.informative])
    groups = (curves[start::MAX_CURVE_FOLDS] for start in range(min(MAX_CURVE_FOLDS, len(curves))))
    return [np.isin(rows.loads.curve, group) & rows.counted for group in groups] if len(curves) > 1 else []


def _tails(rows: Rows) -> list[np.ndarray]:
    strain, tail = rows.strain, np.zeros(len(rows), bool)
    for own in _each_curve(rows):
        passed = strain[own]
        # Cycles pass the small strains again and again, which would put much of their range in the tail.
        if unloads(passed, timed=False):
            passed = passed[passed >= np.maximum.accumulate(passed)]
        last = min(np.quantile(passed, 1 - TAIL), strain[own].max() * (1 - 1e-9))
        tail |= own & (strain > max(last, strain[own].min() * (1 + 1e-9)))
    return [tail] if tail.any() else []


def _points(rows: Rows) -> list[np.ndarray]:
    strain, inner = rows.strain, np.zeros(len(rows), bool)
    for own in _each_curve(rows):
        inner |= own & (strain < strain[own].max())
    turn = np.cumsum(inner) % MAX_POINT_FOLDS
    return [inner & (turn == number) for number in dict.fromkeys(turn[inner])]


def _each_curve(rows: Rows) -> list[np.ndarray]:
    informative = rows.informative
    return [informative & (rows.loads.curve == curve) for curve in np.unique(rows.loads.curve[informative])]
