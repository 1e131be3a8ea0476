"""Fitting Treloar's rubber, beside the training recipe that was published with the CANN."""

import statistics
import time

import numpy as np

import cannzoo
from benchmarks.common import in_new_process, table
from benchmarks.papers.published_points import published_points, training_part
from benchmarks.speed import published_recipe
from cannzoo.mechanics import deformation
from cannzoo.training.scores import by_series, r_squared

OURS = {'`cann`, with `prior="none"`': {"model": "cann", "prior": "none"}, "The default": {}}


def _recipe() -> tuple[float, float]:
    """Its seconds, and its mean R² on all the points."""
    data, held = published_points()
    stretches = np.concatenate([deformation(curve)[:, [0, 1], [0, 1]] for curve in data.curves])
    stresses = np.concatenate([curve.stress for curve in data.curves])
    start = time.perf_counter()
    model = published_recipe.train(stretches, stresses, held)
    seconds = time.perf_counter() - start
    predicted = by_series(data, model(stretches.astype("float32")).numpy())
    scores = [r_squared(series.stress, part) for series, part in zip(data.series, predicted, strict=True)]
    return seconds, statistics.fmean(scores)


def _ours(name: str) -> tuple[float, float, float]:
    """The seconds of a first and a second fit, and the first's mean R² on all the points."""
    fit, (data, held) = cannzoo.fit, published_points()
    points, seconds, results = training_part(data, held), [], []
    for seed in (0, 1):
        start = time.perf_counter()
        results.append(fit(points, seed=seed, **OURS[name]))
        seconds.append(time.perf_counter() - start)
    return *seconds, statistics.fmean(cannzoo.predict(results[0].model, data).r2.values())


def treloar() -> str:
    theirs, r2 = in_new_process(_recipe)
    rows = [["The published recipe", f"{theirs:.0f} s", "1", "", f"{r2:.4f}"]]
    for name in OURS:
        first, second, r2 = np.median([in_new_process(_ours, name) for _ in range(3)], axis=0)
        rows.append([name, f"{first:.2f} s", f"{theirs / first:,.0f}", f"{second:.2f} s", f"{r2:.4f}"])
    return table(["Method", "First fit", "Times faster", "Second fit", "Mean R²"], rows)
