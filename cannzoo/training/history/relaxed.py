"""The elastic curves beneath a history, as data that any family can be fitted to."""

from dataclasses import replace

import numpy as np

from cannzoo.data import Curve, Experiment
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.record import Record
from cannzoo.training.history.surrogate import Surrogate

_POINTS = 40
# In medians of the noise's size, which is 2.7 standard deviations.
_NOISE_LIMIT = 4.0


def relaxed_curves(surrogate: Surrogate, guess: Guess) -> Experiment:
    """For each kind of test, the states of first loading, with their long-term stresses.

    They carry the record's noise, so that a family follows them no closer than it would follow measurements.
    """
    record = surrogate.record
    rows, elastic = record.rows, surrogate.elastic(guess.shape).stress[surrogate.path.rows]
    whole = surrogate.linearised(guess)[0]
    share = np.minimum(np.abs(elastic) / (np.abs(whole) + 1e-12), 1)
    # A bad point, or a corner of the path, would look like noise of far more than the usual size.
    noise = record.noise(surrogate.target - whole) * np.sqrt(rows.weight)
    most = _NOISE_LIMIT * np.median(np.abs(noise[rows.counted]))
    noise = np.clip(noise, -most, most) / np.sqrt(np.where(rows.counted, rows.weight, 1.0))
    stress = surrogate.scale * (elastic + share * noise)

    every = record.data.series
    curves: dict[str, Curve] = {}
    for kind in np.unique(record.kind[rows.informative]):
        own = record.kind == kind
        furthest = np.argmax(record.reach * (own & rows.informative))
        series = every[rows.series[furthest]]
        points = np.flatnonzero(own & record.first_loading & (record.reach <= record.reach[furthest]))
        alike = np.array([_can_join(one.curve, series.curve) for one in every])
        if not len(points := _spread(points[alike[rows.series[points]]], record.reach)):
            continue
        name = series.curve.name + (", the other way" if kind % 2 else "")
        curve = _through(record, points, replace(series.curve, name=name))
        # Both stresses of a biaxial curve stay together, as those of one specimen.
        if name in curves and np.array_equal(curves[name].amount, curve.amount):
            curve = curves[name]
        elif name in curves:
            curve = replace(curve, name=(name := f"{name}, axis {series.axis}"))
        own_stress = stress[points]
        curves[name] = (
            replace(curve, stress=own_stress) if series.axis == 1 else replace(curve, stress_2=own_stress)
        )
    return replace(record.data, curves=tuple(curves.values()), history="none")


def _can_join(curve: Curve, other: Curve) -> bool:
    """Whether the states of two tests of one kind form one curve. Biaxial paths differ a little."""
    same_columns = curve.measure == other.measure and (curve.lateral_stretch is None) == (
        other.lateral_stretch is None
    )
    return curve is other or (same_columns and curve.stretch_2 is None)


def _spread(points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Some of these rows, from rest outwards and at about even steps of strain."""
    distance, first = np.unique(np.sqrt(reach[points]), return_index=True)
    wanted = np.linspace(0, distance.max(initial=0), _POINTS + 1)[1:]
    return points[first[np.unique(np.searchsorted(distance, wanted))]] if len(points) else points


def _through(record: Record, points: np.ndarray, like: Curve) -> Curve:
    """A curve of that kind through the states of these rows, with no stress and no time."""
    every = record.data.series
    parts = [every[record.rows.series[row]].curve.select(record.index[[row]]) for row in points]

    def joined(key: str) -> np.ndarray | None:
        return None if getattr(like, key) is None else np.concatenate([getattr(part, key) for part in parts])

    return Curve(
        like.name,
        like.mode,
        np.concatenate([part.amount for part in parts]),
        measure=like.measure,
        stretch_2=joined("stretch_2"),
        plane=like.plane,
        angle=like.angle,
        lateral_stretch=joined("lateral_stretch"),
        pre_stretch=like.pre_stretch,
    )
