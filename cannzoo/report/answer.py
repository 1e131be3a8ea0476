"""What a user asks first of a fit: how good it is, what it rests on, and whether to trust it."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from cannzoo.checks.audit import span
from cannzoo.checks.stability import margins
from cannzoo.folder import Score
from cannzoo.models import Inelastic, elastic_part
from cannzoo.report.similar import similar_entries
from cannzoo.report.traces import Material, Panel, unmeasured_panels, ways_of
from cannzoo.result import FitResult
from cannzoo.text import Caution, listed, percent

Trust = Literal["trusted", "limited", "distrusted"]

# The R² of a curve below which the model does not follow it well, and below which it does not follow it.
GOOD_FIT, POOR_FIT = 0.95, 0.8
# The error on left-out data, and the half-width of an unmeasured mode's band, up to which a model is trusted.
GOOD_PREDICTION = 0.2
# The most measured modes that the answer lists.
_MODES = 6
_HEADLINES: dict[Trust, str] = {
    "trusted": "You can trust this model in its checked range.",
    "limited": "Use this model with care.",
    "distrusted": "Do not rely on this model.",
}
_HISTORIES = {"softening": "with softening", "viscous": "viscous", "both": "viscous with softening"}


@dataclass(frozen=True)
class Answer:
    """`doubts` are the sentences that keep a model from being trusted, and `facts` have a label each."""

    model: str
    trust: Trust
    doubts: list[str]
    facts: dict[str, str]

    @classmethod
    def of(cls, result: Material) -> Self:
        # General (F, P) pairs follow no modes, and a law that was given has no bands.
        panels = unmeasured_panels(result) if result.experiment.series else []
        unmeasured = [_Unmeasured.of(panel, result) for panel in panels]
        faults, cautions = _faults(result), _cautions(result, unmeasured)
        facts = {
            "Error": _error(result),
            "Measured": _measured(result),
            "Not measured": ", ".join(map(str, unmeasured)),
            "Checks": result.checks.verdict,
            "In the zoo": _similar(result),
            "Next": "Repeat the test that is in doubt." if _cautioning_notes(result) else result.advice,
        }
        trust: Trust = "distrusted" if faults else "limited" if cautions else "trusted"
        given = {label: text for label, text in facts.items() if text}
        return cls(_model(result), trust, faults + cautions, given)

    @property
    def headline(self) -> str:
        return _HEADLINES[self.trust]


def _cautioning_notes(result: FitResult) -> list[str]:
    return [note for note in result.notes if isinstance(note, Caution)]


def other_notes(result: FitResult) -> list[str]:
    """The notes that the verdict does not hold."""
    return [note for note in result.notes if not isinstance(note, Caution)]


@dataclass(frozen=True)
class _Unmeasured:
    """A mode, and the half-width of its widest band as a share of the stress, in root mean square.

    That is taken up to the `end` of the checked range, unless the mode hardly enters that.
    """

    name: str
    width: float | None = None
    end: float | None = None

    @classmethod
    def of(cls, panel: Panel, result: Material) -> Self:
        assert result.tested_range is not None
        name, angles = panel.title, [trace.path.angle for trace in panel.traces]
        if any(angles):
            name += f" at {' or '.join(f'{angle:g}°' for angle in angles)}"
        found = []
        for trace in panel.traces:
            if trace.band is not None:
                (low, high), x = result.tested_range.modes[trace.label], trace.x(trace.path)
                inside = (low <= x) & (x <= high)
                enters = inside.mean() > 0.1
                rows = inside if enters else slice(None)
                half = (trace.band[1] - trace.band[0])[rows] / 2
                width = float(np.linalg.norm(half) / (np.linalg.norm(trace.stress[rows]) + 1e-300))
                found.append(cls(name, width, float(np.clip(x[-1], low, high)) if enters else None))
        return max(found, key=lambda one: one.width or 0.0, default=cls(name))

    def __str__(self) -> str:
        if self.width is None:
            return self.name
        if self.width >= 1:
            return f"{self.name} (unknown)"
        return f"{self.name} (±{100 * self.width:.0f} %{'' if self.end is None else f' to {self.end:.3g}'})"


def worst_first(result: Material) -> list[tuple[str, Score]]:
    """The scores that have an R², lowest first."""
    rated = [(name, score) for name, score in result.scores.items() if score.r2 is not None]
    return sorted(rated, key=lambda item: item[1].own_r2 or 0.0)


def _model(result: Material) -> str:
    model, unit = result.model, result.model.unit
    kind = [result.family, "compressible" if model.compressible else model.symmetry]
    moduli = f"Initial shear modulus {result.modulus:.4g} {unit}"
    if model.fibres is not None:
        moduli += " (the mean of all directions)"
    if isinstance(model, Inelastic):
        kind.append(_HISTORIES[model.history_kind])
        if model.viscosity is not None:
            moduli += f", relaxing to {model.prony().long_term:.4g} {unit}"
    elif model.compressible:
        shear, bulk = result.modulus, model.initial_bulk_modulus()
        assert shear is not None
        moduli += f", bulk modulus {bulk:.4g} {unit}"
        moduli += f", Young's modulus {9 * bulk * shear / (3 * bulk + shear):.4g} {unit}"
    if result.details.bulk_modulus:
        moduli += f", measured bulk modulus {result.details.bulk_modulus:.4g} {unit}"
    return f"{', '.join(kind)}, {'fitted to' if result.scores else 'from'} {result.data.name}. {moduli}."


def _left_out_error(result: Material) -> float | None:
    return next((one.validated_error for one in result.ranking if one.verdict == "chosen"), None)


def _left_out_part(result: Material) -> str:
    if not isinstance(result.model, Inelastic):
        if len(result.experiment.curves) == 1:
            return "the left-out end of its curve"
        # A foam's folds leave out no whole test, since the others say too little of it.
        if result.model.compressible:
            return "the left-out ends of its curves"
    return "left-out data"


def _is_one_test(result: Material) -> bool:
    """Whether all curves follow one mode, on one side of rest. Biaxial curves may follow many paths."""
    curves = [curve for curve in result.experiment.curves if curve.series]
    ways = {way for curve in curves for way in ways_of(curve, result.model.symmetry)}
    return len(ways) == 1 and curves[0].mode != "biaxial"


def _error(result: Material) -> str:
    if not (rated := worst_first(result)):
        return ""
    (name, worst), best = rated[0], rated[-1][1]
    least, most = f"{worst.own_r2:.4f}", f"{best.own_r2:.4f}"
    parts = [f"R² {least}" if least == most else f"R² {least} ({name}) to {most}"]
    if result.population:
        scatter = percent(result.population.typical_deviation)
        parts[0] += f", apart from the scatter of {scatter} between {result.population.specimens} specimens"
    if lateral := [one.lateral_error for one in result.scores.values() if one.lateral_error is not None]:
        parts.append(f"lateral stretch within {max(lateral):.2g}")
    if (left_out := _left_out_error(result)) is not None:
        parts.append(f"{percent(left_out)} on {_left_out_part(result)}")
    return "; ".join(parts)


def _measured(result: Material) -> str:
    if not result.scores:
        return "nothing"
    assert result.tested_range is not None
    if not result.experiment.series:
        return f"{sum(score.points for score in result.scores.values()):,} general states"
    modes = [f"{name} ({span(interval)})" for name, interval in result.tested_range.measured.items()]
    if len(modes) > _MODES:
        modes[_MODES - 1 :] = [f"and {len(modes) - _MODES + 1} more"]
    return ", ".join(modes)


def _similar(result: Material) -> str:
    return ", ".join(
        f"{one.name} ({one.material}, {one.factor:.2f} times as stiff as this)"
        for one in similar_entries(result)
    )


def _faults(result: Material) -> list[str]:
    """What makes a simulation with this model wrong even where it was measured."""
    faults = []
    if not result.checks.consistent:
        faults.append("It breaks a law of physics, and cannot be exported.")
    elif not result.checks.stable:
        faults.append("It is unstable: past its stable range a solver may diverge, or give a wrong answer.")
    elif not result.checks.passed:
        faults.append(f"It fails on {listed([check.name for check in result.checks.failures])}.")
    return faults + _unfollowed(result, -np.inf, POOR_FIT)


def _cautions(result: Material, unmeasured: list[_Unmeasured]) -> list[str]:
    cautions = _unfollowed(result, POOR_FIT, GOOD_FIT)
    cautions += _cautioning_notes(result)
    if not result.scores:
        cautions.append("It is only as good as the parameters that were given.")
    elif wide := [one.name for one in unmeasured if one.width is None or one.width > GOOD_PREDICTION]:
        cautions.append(f"The data leave {listed(wide)} uncertain.")
    elif unmeasured and _is_one_test(result):
        cautions.append("One kind of test was measured, so the other modes are taken from other materials.")
    if (left_out := _left_out_error(result)) is not None and left_out > GOOD_PREDICTION:
        cautions.append(f"It errs by {percent(left_out)} on {_left_out_part(result)}.")
    if result.details.long_term_determined is False:
        cautions.append("The tests were too short to tell how far it relaxes.")
    if abs(margins(elastic_part(result.model), np.eye(3)[None]).drucker[0]) < 1e-5:
        cautions.append("At rest it has next to no stiffness in some direction, which may stop a solver.")
    return cautions


def _unfollowed(result: Material, low: float, high: float) -> list[str]:
    """A sentence on the worst curve, if its R² lies between these."""
    return [
        f"It does not follow all the data: {name} has an R² of {score.own_r2:.3f}."
        for name, score in worst_first(result)[:1]
        if low <= (score.own_r2 or 0.0) < high
    ]
