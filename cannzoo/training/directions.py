"""What the directions of a set of tests can tell of the fibres, and which further one would tell more."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cannzoo.errors import option
from cannzoo.models import Hyperelastic
from cannzoo.text import listed
from cannzoo.training.rows import Rows, degrees_apart

# A strip shortens a fibre that lies more than 55° from it, and barely stretches one a little nearer.
_TAUT = 50.0
# A strip further than this from a single fibre shears, and spares the fibre most of its strain.
_ALONG = 15.0
# The usual angles of strips, the most telling first. A strip within `_NEAR` degrees stands for one.
STRIP_ANGLES, _NEAR = (0, 90, 45, 135), 20


class _Question(NamedTuple):
    """A `sentence` on what the tests leave open, and the angle of the `strip` that would answer it."""

    sentence: str
    strip: float


class _Gap(NamedTuple):
    """The `width` in degrees from the direction `start` to the next one."""

    width: float
    start: float

    @property
    def middle(self) -> int:
        return _to_cut(self.start + self.width / 2)


def one_strip_loads_fibre(model: Hyperelastic, rows: Rows) -> bool:
    """Whether a fibre's angle was learned from pulled strips, of which at most one direction stretches it.

    That strip cannot tell a stiff fibre far from its axis from a soft one near it, however small the noise.
    """
    if model.fibres is None or model.fibres.angle != "learn" or not rows.only_strips:
        return False
    return sum(degrees_apart(angle, model.fibres.degrees) < _TAUT for angle in rows.directions) < 2


def what_directions_leave_open(model: Hyperelastic, rows: Rows) -> list[str]:
    """A sentence for a model with fibres, unless the directions or a shear in their plane pin them down."""
    if not (question := _open_question(model, rows)):
        return []
    assert model.fibres is not None
    if rows.mirror is not None and model.symmetry == "transverse" and model.fibres.angle == "axis":
        return [question.sentence, chosen_angle(model.fibres.degrees)]
    return [question.sentence]


def next_strip(model: Hyperelastic, rows: Rows) -> float | None:
    """The angle at which to cut a further strip of a material with fibres; None if no direction lacks one.

    It is the one that `what_directions_leave_open` names, or else the first usual one that was not pulled.
    """
    question = _open_question(model, rows)
    return question.strip if question else _usual_strip(rows)


def _open_question(model: Hyperelastic, rows: Rows) -> _Question | None:
    if model.fibres is None or rows.shears_plane:
        return None
    if one_strip_loads_fibre(model, rows):
        return _slack_fibre(model.fibres.degrees, rows.directions)
    if rows.mirror is not None:
        return _along_and_across(rows, rows.mirror)
    return _two_directions(rows.directions) if len(rows.directions) == 2 else _oblique_axes(model, rows)


def _usual_strip(rows: Rows) -> float | None:
    measured = rows.loads[rows.informative]
    pulled = np.unique(measured.angle[measured.pulled])
    lacking = (one for one in STRIP_ANGLES if all(degrees_apart(one, other) > _NEAR for other in pulled))
    return next(lacking, None)


def unseen_directions(rows: Rows) -> list[str]:
    """For strips that look isotropic, the quarter turn or more in which a fibre would have gone unnoticed."""
    directions = rows.directions
    if len(directions) < 2 or not rows.only_strips:
        return []
    if (gap := _widest_gap(directions)).width < 90:
        return []
    return [
        f"No strip lies between {gap.start:g}° and {gap.start + gap.width:g}°, so a fibre there would hardly "
        f"show. If this is tissue, cut a strip at {gap.middle:g}°."
    ]


def chosen_angle(degrees: float) -> str:
    """The sentence for a fibre that was put along whichever of a few directions fitted best."""
    return (
        f"The fibre angle is not identified. The fibre lies at {degrees:g}°, which fits best among the axes "
        f"of the material and of the tests. If you know it, give {option('fibre_angle')}."
    )


def _to_cut(angle: float) -> int:
    """The nearest angle that one would cut a strip at."""
    return 5 * round(angle / 5) % 180


def _widest_gap(directions: list[float]) -> _Gap:
    gaps = (_Gap(end - start, start) for start, end in pairwise([*directions, directions[0] + 180]))
    return max(gaps)


def _tests_at(directions: list[float]) -> str:
    return f"Tests at {listed([f'{angle:g}°' for angle in directions])}"


def _along_and_across(rows: Rows, mirror: float) -> _Question:
    tests = _tests_at(rows.directions)
    if len(rows.directions) == 1 and rows.loads[rows.informative].is_free.all():
        across = (rows.directions[0] + 90) % 180
        return _Question(
            f"{tests} alone cannot show a preferred direction. A strip at {across:g}° would.", across
        )
    return _Question(
        f"{tests} cannot tell one fibre family from two, nor a fibre at +θ to them from one at −θ: "
        f"that is the model's assumption. A strip at {mirror + 45:g}° would tell. One at "
        f"{mirror + 135:g}° would confirm it, since two equal families respond alike at both, and one "
        "oblique family does not.",
        mirror + 45,
    )


def _slack_fibre(fibre: float, directions: list[float]) -> _Question:
    def distance_to_a_strip(angle: float) -> float:
        return min(degrees_apart(angle, other) for other in directions)

    further = max((_to_cut(fibre + turn) for turn in (-25, 25)), key=distance_to_a_strip)
    return _Question(
        "The fibre lies too far from all but one of the strips for them to stretch it, so its angle is "
        f"uncertain. A strip at {further:g}° would tell it.",
        further,
    )


def _two_directions(directions: list[float]) -> _Question:
    between = _widest_gap(directions).middle
    return _Question(
        f"{_tests_at(directions)} show only two directions, so the fibres' angle and their number of "
        f"families rest on the form of the model. A strip at {between:g}° would check them.",
        between,
    )


def _oblique_axes(model: Hyperelastic, rows: Rows) -> _Question | None:
    assert model.fibres is not None
    if not rows.only_strips:
        return None
    axis, turned = model.fibres.degrees % 180, degrees_apart(model.fibres.degrees, 0, period=90) > 0
    if model.symmetry == "transverse" and min(degrees_apart(axis, one) for one in rows.directions) > _ALONG:
        return _Question(
            "No strip lies along the fibres. An oblique one shears and hardly stretches them, so the stress "
            f"along them is an extrapolation. A strip at {_to_cut(axis):g}° would measure it.",
            _to_cut(axis),
        )
    if model.symmetry == "orthotropic" and turned and len(rows.directions) < 4:
        fourth = _widest_gap(rows.directions).middle
        return _Question(
            "Three directions cannot show where the axes of two families lie, so other directions may be far "
            f"outside their bands. A strip at {fourth:g}° would show it.",
            fourth,
        )
    return None
