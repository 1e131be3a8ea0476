"""The GenCANN paper's results, with the families of cannzoo and no LLM. As in the paper, no prior is used."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import cannzoo
from benchmarks.common import digits, picture, r2, table
from benchmarks.papers.invariant_plane import InvariantPlane
from benchmarks.papers.published_points import published_points, training_part


class Published(NamedTuple):
    """The `units` of the paper's baseline network (Table 2), and each curve's R² in our order (Table 1)."""

    symmetry: str
    units: tuple[int, ...]
    cann: list[float]
    gencann: list[float]


PUBLISHED = {
    "treloar": Published("isotropic", (16, 16), [1.0] * 3, [1.0] * 3),
    "synthetic-rubber": Published("isotropic", (16, 16), [1.0] * 3, [1.0] * 3),
    "brain-cortex": Published("isotropic", (100,), [0.96, 0.99, 1.0], [0.97, 1.0, 0.98]),
    "skin": Published(
        "transverse", (8, 16), [0.89, 0.90, 0.97, 0.95, 0.92, 0.93, 0.96, 0.98, 0.26, 0.81], [1.0] * 10
    ),
}


def mean_and_least(scores: Sequence[float], places: int = 4) -> str:
    return digits([np.mean(scores), min(scores)], places)


def table_1() -> str:
    """The mean and the least R² of each dataset's curves, published and ours."""
    columns = [_scores(name, paper) for name, paper in PUBLISHED.items()]
    rows = [[model, *(column[model] for column in columns)] for model in columns[0]]
    return table(["Mean R², least R²", *(f"`{name}`" for name in PUBLISHED)], rows)


def invariant_plane() -> str:
    """The error of `cann` away from the curves, when it is trained on the paper's 36 points."""
    _, held = published_points("GeneralizedMooneyRivlin")
    points = training_part(cannzoo.load_data("synthetic-rubber"), held)
    plane = InvariantPlane.of(cannzoo.fit(points, "cann", prior="none").model)
    plane.draw(picture("invariant-plane.png"))

    def percentiles(errors: np.ndarray) -> str:
        return ", ".join(f"{value:.2g}" for value in np.nanpercentile(errors, [50, 95, 100]))

    rows = [
        ["The whole plane", percentiles(plane.error), "0.245, 2.15, 3.73"],
        ["Within the curves' invariants", percentiles(plane.within_curves()), "0.186, 0.781, 0.905"],
    ]
    return table(["Median, 95th percentile and largest error [%]", "`cann`", "Published CANN"], rows)


def _scores(name: str, paper: Published) -> dict[str, str]:
    def fitted(family: str, **options: object) -> str:
        result = cannzoo.fit(name, family, symmetry=paper.symmetry, prior="none", **options)
        return mean_and_least(r2(result)) + ("" if result.checks.passed else " (unstable)")

    return {
        "The paper's CANN": mean_and_least(paper.cann, 2),
        "The paper's GenCANN": mean_and_least(paper.gencann, 2),
        "`cann`": fitted("cann"),
        "`cann`, of the paper's size": fitted("cann", units=paper.units, separate=0),
        "`polyconvex`": fitted("polyconvex"),
        "`sparse`": fitted("sparse"),
    }
