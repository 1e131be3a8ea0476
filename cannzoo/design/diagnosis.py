"""What went wrong with a trained design: its folds, the shape of its residuals, and its weights."""

import keras
import numpy as np

from cannzoo.data import Experiment
from cannzoo.design.log import Diagnosis, FittedWeight, FoldError, Misfit
from cannzoo.layers import Parameter
from cannzoo.models import Hyperelastic
from cannzoo.training.cross_validation import CEILING, Fold, Validation, folds
from cannzoo.training.rows import Rows

SPANS = 5
# A prompt must stay short, so it gets only the worst series, and only small arrays in full.
_SERIES, _ENTRIES = 3, 8


def diagnose(model: Hyperelastic, data: Experiment, validation: Validation | None) -> Diagnosis:
    rows = Rows.of(data)
    errors = [_fold_error(fold, data, validation) for fold in folds(rows)] if validation else []
    return Diagnosis(
        folds=sorted(errors, key=lambda fold: -fold.error),
        misfits=_misfits(rows, model.predict_stress(rows.loads) * rows.ratio_to_mean, data),
        weights=[_fitted(weight) for weight in model.trainable_weights],
        fibre_angle=model.fibre_angle,
    )


def _fold_error(fold: Fold, data: Experiment, validation: Validation) -> FoldError:
    rows, predicted = fold.left_out, validation.predicted[fold.kind]
    series = data.series
    names = dict.fromkeys(series[index].curve.name for index in np.unique(rows.series[rows.counted]))
    return FoldError(
        curves=list(names) if fold.kind == "curve" else [],
        error=float(np.fmin(rows.error(predicted), CEILING)),
        misfits=_misfits(rows, predicted, data),
    )


def _misfits(rows: Rows, predicted: np.ndarray, data: Experiment) -> list[Misfit]:
    """Those of the worst series among the rows that count. A refit that failed has none."""
    if not np.isfinite(predicted[rows.counted]).all():
        return []
    series, strain, residuals = data.series, rows.strain, predicted - rows.stress
    members = {index: rows.counted & (rows.series == index) for index in np.unique(rows.series[rows.counted])}
    loaded = [index for index in members if series[index].stress.any()]
    misfits = []
    for index in sorted(loaded, key=lambda index: -rows.only(members[index]).error(predicted))[:_SERIES]:
        own = members[index]
        span = np.digitize(strain[own], np.linspace(strain[own].min(), strain[own].max(), SPANS + 1)[1:-1])
        shares = residuals[own] / np.abs(series[index].stress).max()
        means = [float(shares[span == number].mean()) for number in np.unique(span)]
        misfits.append(Misfit(series=series[index].name, residuals=means))
    return misfits


def _fitted(weight: keras.Variable) -> FittedWeight:
    values, rules = weight.numpy(), Parameter.of(weight)
    return FittedWeight(
        name=weight.name,
        size=values.size,
        values=values.ravel().tolist() if values.size <= _ENTRIES else [values.min(), values.max()],
        at_bound=int(np.sum((values <= rules.low) | (values >= rules.high))),
    )
