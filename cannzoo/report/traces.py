"""What the plots of a fit show: panels of measured and predicted stress, thinned to what the eye can use."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from cannzoo.checks.paths import direction, mode_name
from cannzoo.data import Curve, Series
from cannzoo.data.modes import LOAD_MODES, LoadMode
from cannzoo.data.repeats import same_tests
from cannzoo.folder.band import band_edges
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.models.many_curves import by_reading, curve_stresses, joined_loads
from cannzoo.result import FitResult

Material = FitResult[Hyperelastic | Inelastic]
Found = TypeVar("Found")

# More curves than this share one panel for each mode.
MAX_PANELS = 12
# Points drawn: of one series, of one with cycles, of all together, and along a predicted line.
_SERIES_POINTS, _HISTORY_POINTS, _ALL_POINTS, _LINE_POINTS = 150, 900, 2400, 60
_FOAM_TENSION = 0.3
_VARIABLES = {"simple_shear": "shear γ", "volumetric": "volume ratio J"}


@dataclass
class Trace:
    """One stress component along `path`, against `x`; `measured` holds the points to draw, if any.

    States that form no line, such as a grid of biaxial stretches, are not `joined`.
    """

    label: str
    path: Curve
    axis: int = 1
    measured: Series | None = None
    second: bool = False
    joined: bool = True
    stress: np.ndarray = None  # type: ignore[assignment]
    band: np.ndarray | None = None

    def x(self, curve: Curve) -> np.ndarray:
        return curve.stretch_2 if self.second and curve.stretch_2 is not None else curve.amount


@dataclass
class Panel:
    title: str
    detail: str
    traces: list[Trace]
    unit: str
    crowded: bool = False

    @property
    def labels(self) -> tuple[str, str]:
        """Those of the horizontal and the vertical axis."""
        curve, seconds = self.traces[0].path, {trace.second for trace in self.traces}
        index = "" if curve.mode != "biaxial" or len(seconds) > 1 else "₂" if True in seconds else "₁"
        across = _VARIABLES.get(curve.mode, f"stretch λ{index}")
        return across, stress_label(curve, self.unit)


def stress_label(curve: Curve, unit: str) -> str:
    return f"{'Cauchy' if curve.measure == 'cauchy' else 'nominal'} stress [{unit}]"


def thinned(count: int, series: int, most: int = _SERIES_POINTS) -> np.ndarray:
    """The rows to draw of `count`, for one of this many series."""
    limit = max(2, min(most, _ALL_POINTS // series))
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)


def found_once(find: Callable[[Material], Found]) -> Callable[[Material], Found]:
    """What several sections show is found once for each state of a result's model."""
    known = WeakKeyDictionary[Material, tuple[object, Found]]()

    @wraps(find)
    def kept(result: Material) -> Found:
        state = result.model_state()
        if result not in known or known[result][0] != state:
            known[result] = state, find(result)
        return known[result][1]

    return kept


@found_once
def fit_panels(result: Material) -> list[Panel]:
    """Data against fit: a panel for each curve, or for each mode and direction when the curves are many."""
    curves = [curve for curve in result.experiment.curves if curve.series]
    crowded, count = len(curves) > MAX_PANELS, len(result.experiment.series)
    symmetry, has_angles = result.model.symmetry, any(curve.angle for curve in curves)
    by_direction = has_angles and symmetry != "isotropic"
    by_direction &= len({(curve.mode, direction(curve, symmetry)) for curve in curves}) <= MAX_PANELS
    groups = defaultdict(list)
    for curve in curves[:: 1 + len(curves) // _ALL_POINTS]:
        shared = LOAD_MODES[curve.mode].label + (
            f" at {direction(curve, symmetry):g}°" if by_direction else ""
        )
        groups[(shared, curve.measure) if crowded else (curve.name, "")].append(curve)
    panels = []
    by_test, in_order = _by_test(result), isinstance(result.model, Inelastic)
    for (title, _), members in (by_test or groups).items():
        traces = [trace for curve in members for trace in _traces(curve, count, in_order)]
        r2 = [
            r2
            for curve in members
            for one in curve.series
            if (r2 := result.scores[one.name].own_r2) is not None
        ]
        detail = "R² " + ", ".join(f"{value:.4f}" for value in r2) if r2 else ""
        if len(members) > 1:
            detail = f"{len(members)} curves" + (f", R² {min(r2):.4f} to {max(r2):.4f}" if r2 else "")
        if has_angles and (by_test or not crowded) and "°" not in title:
            detail = ", ".join(filter(None, [f"{members[0].angle:g}°", detail]))
        panels.append(Panel(title, detail, traces, result.experiment.unit, crowded=len(members) > 1))
    return _banded(result, _predict(result, panels))


@found_once
def unmeasured_panels(result: Material) -> list[Panel]:
    """The modes and directions that no curve follows, up to about the measured strains and stresses."""
    assert result.tested_range is not None
    model, data, size = result.model, result.experiment, result.tested_range.size
    paths = result.tested_range.paths(1.0)
    measured = [curve for curve in data.curves if curve.series]
    followed = {way for curve in measured for way in ways_of(_simplest(curve), model.symmetry)}
    groups = defaultdict(list)
    strips = [name for name, curve in paths.curves.items() if curve.mode == "uniaxial"]
    others = [name for name, curve in paths.curves.items() if name not in strips and not curve.angle]
    # A direction that was measured in compression alone is left out, to keep the lines few.
    strips = [name for name in strips if name == "uniaxial" or name not in result.tested_range.measured]
    ways = [*((name, 1) for name in strips), ("uniaxial", -1)]
    ways += [(name, -1 if LOAD_MODES[paths.curves[name].mode].imposes_volume else 1) for name in others]
    for name, sign in ways:
        if (name, sign) in followed:
            continue
        mode = paths.curves[name].mode
        title = ("uniaxial compression", "uniaxial tension")[sign > 0] if mode == "uniaxial" else mode
        end = sign * _reach(size, LOAD_MODES[mode], model.compressible, sign)
        curve = paths.curve(name, paths.amounts(name, np.linspace(0, end, _LINE_POINTS)))
        groups[title.replace("_", " ")].append(Trace(name, replace(curve, measure=data.curves[0].measure)))
    panels = _predict(result, [Panel(title, "", traces, data.unit) for title, traces in groups.items()])
    # Past that, a law that locks would flatten all that comes before.
    ceiling = 2 * max(np.abs(series.stress).max() for series in data.series) if measured else np.inf
    for trace in (trace for panel in panels for trace in panel.traces):
        shown = slice(max(2, np.logical_and.accumulate(np.abs(trace.stress) <= ceiling).sum()))
        trace.path, trace.stress = trace.path.select(shown), trace.stress[shown]
    return _banded(result, panels)


def _reach(size: float, mode: LoadMode, compressible: bool, sign: int) -> float:
    """The parameter of a mode's path at which its logarithmic strain has this size."""
    if compressible:
        # A foam tears long before it is stretched as far as it can be crushed.
        return size if sign < 0 else min(size, _FOAM_TENSION)
    lateral = mode.lateral or 0.0
    return size / float(np.linalg.norm([1, lateral, 1 + lateral]))


def ways_of(curve: Curve, symmetry: str) -> list[tuple[str, int]]:
    """The mode that a curve follows, with 1 for tension or shear, and −1 for compression."""
    name = mode_name(curve, symmetry)
    if curve.mode == "simple_shear":
        return [(name, 1), (mode_name(replace(curve, pre_stretch=1.0), symmetry), 1)]
    strain = np.log(curve.amount)
    return [(name, sign) for sign in (1, -1) if (sign * strain).max() > 0.1 * np.abs(strain).max()]


def _simplest(curve: Curve) -> Curve:
    """A biaxial curve as the equibiaxial or planar test that it may be."""
    if curve.stretch_2 is not None:
        for mode, second in (("equibiaxial", curve.amount), ("planar", 1.0)):
            if np.abs(curve.stretch_2 - second).max() < 0.05 * np.abs(curve.amount - 1).max():
                return Curve(curve.name, mode, curve.amount, angle=curve.angle)  # type: ignore[arg-type]
    return curve


def _by_test(result: Material) -> dict[tuple[str, str], list[Curve]]:
    """A population's curves under the title and measure of each test, if those are few enough to show."""
    if not result.population:
        return {}
    everything, groups = result.experiment.series, dict[tuple[str, str], list[Curve]]()
    for test in same_tests(result.experiment):
        curves = [one.curve for index in test if (one := everything[index]).axis == one.curve.series[0].axis]
        for curve in curves:
            title = curves[0].name + (" and its repeats" if len(curves) > 1 else "")
            groups.setdefault((title, curve.measure), []).append(curve)
    return groups if len(groups) <= MAX_PANELS else {}


def _traces(curve: Curve, count: int, in_order: bool) -> list[Trace]:
    """A model with a history must follow every row, `in_order`."""
    drawn = curve.select(thinned(len(curve), count, _HISTORY_POINTS if in_order else _SERIES_POINTS))
    second = curve.stretch_2 is not None and bool(np.ptp(curve.stretch_2) > 1.1 * np.ptp(curve.amount))
    points = min(_LINE_POINTS, max(12, _ALL_POINTS // count))
    path, joined = (_bare(curve), True) if in_order else _line(curve, drawn, second, points)
    return [Trace(f"axis {one.axis}", path, one.axis, one, second, joined) for one in drawn.series]


def _bare(curve: Curve) -> Curve:
    """What the test imposed, without what it measured."""
    return replace(curve, stress=None, stress_2=None, stress_error=None, lateral_stretch=None)


def _line(curve: Curve, drawn: Curve, second: bool, points: int) -> tuple[Curve, bool]:
    """Steps along the curve, or just the drawn states if they do not lie on a line."""
    bare = replace(_bare(drawn), time=None)
    if drawn.stretch_2 is None:
        # The steps are finest near rest, for the zoom on small strains.
        first, last = (np.sign(end) * np.sqrt(abs(end)) for end in (curve.strain.min(), curve.strain.max()))
        roots = np.linspace(first, last, points)
        return replace(bare, amount=LOAD_MODES[curve.mode].rest + roots * np.abs(roots)), True
    x, other = (drawn.stretch_2, drawn.amount) if second else (drawn.amount, drawn.stretch_2)
    order = np.argsort(x, kind="stable")
    if np.abs(np.diff(other[order])).sum() > 1.5 * np.ptp(x):
        return bare, False
    steps = np.linspace(x.min(), x.max(), points)
    beside = np.interp(steps, x[order], other[order])
    return replace(bare, amount=beside if second else steps, stretch_2=steps if second else beside), True


def stresses(model: Hyperelastic | Inelastic, traces: Sequence[Trace]) -> list[np.ndarray]:
    """The stress along each trace, in one call of the model."""
    return curve_stresses(model, [(trace.path, trace.axis) for trace in traces])


def _predict(result: Material, panels: list[Panel]) -> list[Panel]:
    traces = [trace for panel in panels for trace in panel.traces]
    for trace, part in zip(traces, stresses(result.model, traces), strict=True):
        trace.stress = part
    return panels


def _banded(result: Material, panels: list[Panel]) -> list[Panel]:
    """Fill in the bands, in one call."""
    traces = [trace for panel in panels if not panel.crowded for trace in panel.traces]
    if _by_test(result):
        # The specimens of one test share a band, which is drawn along the one that went farthest.
        by_length = (sorted(one.traces, key=lambda t: np.ptp(t.x(t.path))) for one in panels if one.crowded)
        traces += [trace for own in by_length for trace in {one.axis: one for one in own}.values()]
    if result.band and traces:
        readings = [(trace.path, trace.axis) for trace in traces]
        loads = joined_loads(readings, result.model.compressible)
        edges = band_edges(result.band, result.model, loads, np.concatenate([one.stress for one in traces]))
        for trace, own in zip(traces, by_reading(np.stack(edges), readings), strict=True):
            trace.band = own
    return panels
