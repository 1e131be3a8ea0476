"""Compression that stiffens less than a solid's can, which shows a foam where no lateral stretch does.

The measure is the share of the secant shear modulus G that is kept from one strain to a later one. G is
constant for a neo-Hookean solid, and rises for gels and tissues. A filled rubber's falls from the smallest
strains on, and then recovers. A foam's holds until its cells buckle, and then falls, since the specimen does
not spread: at once if it has a plateau, and otherwise slowly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cannzoo.data.curve import Curve
from cannzoo.data.first_loading import COMPRESSION, HALF_WIDTH, TENSION, FirstLoading

# Up to this stretch, it matters little to a fit whether the specimen spreads.
_SQUEEZED = 0.85

# A plateau shows over this much strain, from one of these starts. What levels off later is damage.
_WINDOW, _STARTS = 0.12, (0.09, 0.12, 0.15, 0.18)
# The share of G that it keeps there. A constant force keeps under half, and a filled rubber over 0.7.
_PLATEAU = 0.68
# A viscous overstress levels off too,
_PLATEAU_WITH_HISTORY = 0.56
# and a filled rubber is hardly stiffer in tension than in compression.
_PLATEAU_IF_STIFF_IN_TENSION, _STIFF = 0.85, 1.3

# A slow fall shows between this strain and the curve's end, which counts between these two.
_EARLY, _LEAST_END, _MOST_END = 0.12, 0.35, 0.6
# The share of G that is kept there: by a solid without doubt, and by a filled rubber at least.
_SOLID, _FILLED = 0.9, 0.78
# A foam's G falls to under this share over the last third of the strain.
_STILL_FALLING = 0.94
# Fillers make G fall as a power of I₁ − 3, which shows between this strain and the early one.
_SMALL, _STEEPEST_POWER = 0.03, 0.15
# No filler explains a fall in compression if G rises by this factor in tension.
_STIFFENS = 1.05

# A fall of the load by this share is a crack. On a plateau, the load may also dip as cells buckle.
_CRACK, _CRACK_ON_PLATEAU = 0.05, 0.15


class Plateau(NamedTuple):
    """A curve that levels off past `stretch`, or if it is `mild`, rises far less than a solid's."""

    curve: str
    stretch: float
    mild: bool = False

    def __str__(self) -> str:
        shape = "stiffens far less than a rubber" if self.mild else "levels off"
        return f"{self.curve!r} {shape} in compression past a stretch of {self.stretch:.2f}, as a foam does"


def find_plateau(curves: Sequence[Curve], with_history: bool) -> Plateau | None:
    """The first plateau of a uniaxial curve. One with a lateral stretch is judged by that instead."""
    for curve in _squeezed(curves, to=0.8):
        squeezed = FirstLoading.of(curve, COMPRESSION)
        pulled = [FirstLoading.of(one, TENSION) for one in _uniaxial(curves) if one.angle == curve.angle]
        for start in _STARTS:
            if _levels_off(squeezed, start, pulled, with_history):
                return Plateau(curve.name, round(1 - start, 2))
        if not with_history and _falls_more_than_fillers_explain(squeezed, pulled):
            return Plateau(curve.name, round(1 - _EARLY, 2), mild=True)
    return None


def may_be_a_foam(curves: Sequence[Curve], poorly_fitted: bool) -> str:
    """Why these curves leave open whether the volume is kept, as a clause. "" if they do not."""
    if any(curve.lateral_stretch is not None for curve in curves):
        return ""
    squeezed = _squeezed(curves, to=_SQUEEZED)
    loadings = [FirstLoading.of(curve, COMPRESSION) for curve in squeezed]
    for curve, loading in zip(squeezed, loadings, strict=True):
        if loading.spans(_EARLY, 2 * _EARLY) and _kept_to_the_end(loading) < _SOLID:
            return f"{curve.name!r} stiffens less in compression than a neo-Hookean solid"
    if squeezed and poorly_fitted:
        return "the poor fit includes compression"
    only_squeezed = all(curve.mode == "uniaxial" and curve.amount.max() < 1.01 for curve in curves)
    if squeezed and only_squeezed and not any(map(_stiffens_as_a_solid, loadings)):
        return "so short a test of compression cannot show that"
    return ""


def _uniaxial(curves: Sequence[Curve]) -> list[Curve]:
    return [curve for curve in curves if curve.mode == "uniaxial" and curve.series and len(curve)]


def _squeezed(curves: Sequence[Curve], to: float) -> list[Curve]:
    """The curves of compression past this stretch that have no lateral stretch to show their volume."""
    return [curve for curve in _uniaxial(curves) if curve.lateral_stretch is None and curve.amount.min() < to]


def _levels_off(squeezed: FirstLoading, start: float, pulled: list[FirstLoading], with_history: bool) -> bool:
    """Whether G falls as on a plateau, just after `start`. `pulled` are the same material's tension."""
    end = start + _WINDOW
    if not squeezed.spans(start, end) or squeezed.drops(_CRACK_ON_PLATEAU, _EARLY, end + _WINDOW / 2):
        return False
    in_a_toe = squeezed.stress_at(start) <= 0.2 * squeezed.stress[squeezed.strain <= 0.4].max()
    tension = min((one.stress_at(end) for one in pulled if one.reach >= end), default=0)
    limit = _PLATEAU_IF_STIFF_IN_TENSION if tension > _STIFF * squeezed.stress_at(end) else _PLATEAU
    return not in_a_toe and squeezed.kept(start, end) < (_PLATEAU_WITH_HISTORY if with_history else limit)


def _falls_more_than_fillers_explain(squeezed: FirstLoading, pulled: list[FirstLoading]) -> bool:
    if not squeezed.spans(_EARLY, _LEAST_END) or squeezed.drops(_CRACK, _EARLY, _MOST_END):
        return False
    end = _end(squeezed)
    if squeezed.modulus(end) >= _STILL_FALLING * squeezed.modulus(end * 2 / 3):
        return False
    limit = _SOLID if any(map(_stiffens, pulled)) else min(_FILLED, _SOLID * _kept_by_fillers(squeezed))
    return _kept_to_the_end(squeezed) < limit


def _end(loading: FirstLoading) -> float:
    """The middle of the last range of strain in which G is taken."""
    return min(loading.reach, _MOST_END) - HALF_WIDTH


def _kept_to_the_end(loading: FirstLoading) -> float:
    return loading.kept(_EARLY, _end(loading))


def _stiffens_as_a_solid(squeezed: FirstLoading) -> bool:
    """Whether G hardly falls in a long test, or does not fall at all in a short one."""
    least = _SOLID if squeezed.reach >= _LEAST_END else 1.0
    return squeezed.spans(_EARLY, 2 * _EARLY) and _kept_to_the_end(squeezed) >= least


def _stiffens(pulled: FirstLoading) -> bool:
    if not pulled.spans(_EARLY, 2 * _EARLY):
        return False
    return pulled.modulus(_end(pulled), -2) > _STIFFENS * pulled.modulus(_EARLY, 2)


def _kept_by_fillers(squeezed: FirstLoading) -> float:
    """The share of G at the end, if it goes on falling as it does at small strains."""
    stretch = 1 - np.array([_SMALL, _EARLY, _end(squeezed)])
    early, late = np.diff(np.log(stretch**2 + 2 / stretch - 3))
    power = _STEEPEST_POWER
    if squeezed.strain[squeezed.strain > 0][0] <= 1.1 * _SMALL:
        fall = max(squeezed.modulus(_SMALL, 2) / squeezed.modulus(_EARLY), 1)
        power = min(np.log(fall) / early, power)
    return float(np.exp(-power * late))
