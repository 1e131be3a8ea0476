"""What the user should know of a fitted history: its parameters' intervals, its band, and its times."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from cannzoo.errors import option
from cannzoo.folder import Candidate, Estimate
from cannzoo.folder.band import HistoryBand, MeanBand
from cannzoo.layers import MaxwellBranches, OgdenRoxburgh
from cannzoo.models import Inelastic
from cannzoo.prior.posterior import NORMAL_95
from cannzoo.text import percent
from cannzoo.training.estimates import covariance, estimates
from cannzoo.training.history.alternatives import alternatives
from cannzoo.training.history.assembly import TrainedHistory
from cannzoo.training.history.record import Record
from cannzoo.training.history.search import WITHIN_SCATTER, Trial
from cannzoo.training.history.selection import Selection

# Below this share of the largest stress, a measurement's error is absolute.
_FLOOR = 0.2
# The two single effects are hard to tell apart if the other errs by less than this many times as much.
_CLOSE = 1.25
# An energy follows the free elastic curve if it errs by no more than this many times as much, and this much.
_AS_WELL, _SAME_ERROR = 1.15, 0.002

_FORMULAS = {
    "softening": (
        "Softening: P = η ∂Ψ/∂F,  η = 1 − erf[(Ψmax − Ψ)/(mullins_m + mullins_beta Ψmax)]/mullins_r",
        r"\eta = 1 - \frac{1}{r} \operatorname{erf} \frac{\Psi_{\max} - \Psi}{m + \beta \Psi_{\max}}",
    ),
    "maxwell": (
        "Branches: Σ branch_mu_i/2 [tr(C̄ Cv_i⁻¹) − 3], where Cv_i follows C̄ in the time tau_i",
        r"\Psi_v = \sum_i \frac{\mu_i}{2} \left[\operatorname{tr}(\bar C C_{v,i}^{-1}) - 3\right]",
    ),
    "scaled": (
        "Branches: a time t after a step, P = ∂Ψ/∂F [1 + Σ branch_beta_i exp(−t/tau_i)]",
        r"P(t) = \frac{\partial \Psi}{\partial F} \left[1 + \sum_i \beta_i e^{-t/\tau_i}\right]",
    ),
}


def formulas(model: Inelastic) -> tuple[str, str]:
    """The elastic energy's formula, if it has one, and those of its history, as text and as LaTeX."""
    parts = [model.elastic.psi.describe(model.elastic.parameters())]
    if model.softening is not None:
        parts.append(_FORMULAS["softening"])
    if model.viscosity is not None:
        parts.append(_FORMULAS["maxwell" if isinstance(model.viscosity, MaxwellBranches) else "scaled"])
    text, latex = (list(filter(None, forms)) for forms in zip(*parts, strict=True))
    return "\n".join(text), r", \quad ".join(latex)


def history_estimates(trained: TrainedHistory, elastic: list[Estimate]) -> list[Estimate]:
    """Every named parameter with its 95 % interval. `elastic` are those of a fit to the relaxed curves."""
    model = trained.model
    if trained.stand_in:
        # Their intervals there know nothing of the doubt in the history.
        found = [one if one.interval is None else Estimate(one.name, one.value, one.unit) for one in elastic]
    else:
        found = estimates(trained, model.elastic)
    spare = max(int(trained.rows.informative.sum()) - trained.freedom, 1)
    halves = stdtrit(spare, 0.975) * np.sqrt(np.diag(covariance(trained)))
    trainable = {id(weight) for weight in model.trainable_weights}
    weights = [weight for layer in model.effects for weight in layer.fitted]
    place = len(halves) - sum(math.prod(weight.shape) for weight in weights if id(weight) in trainable)
    values, own = model.parameters(), {}
    for weight in weights:
        for name, unit, convert in _named(model, weight.name):
            if id(weight) in trainable:
                own[name] = _estimate(
                    trained, place, halves[place], Estimate(name, values[name], unit), convert
                )
                place += 1
            else:
                own[name] = Estimate(name, values[name], unit, None, "fixed")
    return [*found, *(own[name] for name in values if name in own)]


def _named(model: Inelastic, weight: str) -> list[tuple[str, str, Callable[[np.ndarray], np.ndarray]]]:
    """For each entry of a weight: its parameter's name and unit, and the way from the one to the other."""

    def as_stress(value: np.ndarray) -> np.ndarray:
        return value * model.output_scale

    if weight in OgdenRoxburgh.WEIGHTS:
        name = OgdenRoxburgh.WEIGHTS[weight]
        if weight == "m":
            return [(name, model.unit, as_stress)]
        return [(name, "", np.reciprocal if weight == "loss" else np.asarray)]
    assert model.viscosity is not None
    layer, numbers = model.viscosity, range(1, model.viscosity.count + 1)
    if weight == "log_tau":
        return [(f"tau{number}", "s", np.exp) for number in numbers]
    unit, convert = (model.unit, as_stress) if layer.is_modulus else ("", np.asarray)
    return [(f"branch_{layer.symbol}{number}", unit, convert) for number in numbers]


def _estimate(
    trained: TrainedHistory,
    place: int,
    half: float,
    bare: Estimate,
    convert: Callable[[np.ndarray], np.ndarray],
) -> Estimate:
    assert trained.low is not None and trained.high is not None
    if trained.at_bound[place]:
        return Estimate(bare.name, bare.value, bare.unit, None, "at bound")
    ends = trained.solution.weights[place] + np.array([-half, half])
    low, high = sorted(convert(np.clip(ends, trained.low[place], trained.high[place])).tolist())
    # A time is known if it is so within a factor of 3, and anything else if its sign is.
    known = half < (math.log(3) if bare.unit == "s" else abs(trained.solution.weights[place]))
    return Estimate(bare.name, bare.value, bare.unit, (low, high), "identified" if known else "unidentified")


def history_band(elastic: MeanBand, trained: TrainedHistory, selection: Selection) -> HistoryBand:
    """A band that holds 90 % of the fitted rows, and of those that the search predicted."""
    assert isinstance(trained.model, Inelastic)
    rows, searched, chosen = trained.rows, selection.thinned.record, selection.chosen
    floor = _FLOOR * float(np.abs(rows.stress[rows.counted]).max())

    def spread(own: Record | TrainedHistory, predicted: np.ndarray) -> float:
        kept = own.rows.counted & np.isfinite(predicted)
        misses = np.abs(predicted - own.rows.stress) / np.hypot(predicted, floor)
        return float(np.quantile(misses[kept], 0.9)) / NORMAL_95 if kept.any() else 0.0

    left_out = 0.0 if chosen.predicted is None else spread(searched, chosen.predicted)
    return HistoryBand(
        of_elastic=elastic,
        scatter=max(spread(trained, trained.predicted), left_out),
        floor=floor,
        alternatives=alternatives(trained.model, selection),
    )


def ranking(selection: Selection, trained: TrainedHistory, family: str) -> list[Candidate]:
    """The candidates' errors around a free elastic curve. An energy that errs more gets its own line."""
    lines = [trial.line(trained.model.symmetry) for trial in selection.trials]
    if trained.error <= _AS_WELL * selection.chosen.error + _SAME_ERROR:
        return lines
    model = trained.model
    assert isinstance(model, Inelastic)
    guess, count = selection.chosen.guess, model.viscosity.count if model.viscosity else 0
    own = Trial(
        replace(guess, strengths=guess.strengths[:count], log_tau=guess.log_tau[:count]), verdict="chosen"
    )
    whole = replace(own.line(model.symmetry), family=f"{family} + {own.label}", fitted_error=trained.error)
    return [whole, replace(lines[0], verdict="chosen, with a free elastic curve"), *lines[1:]]


def reason(selection: Selection) -> str:
    """Why this history was chosen."""
    (chosen, *others), record = selection.trials, selection.thinned.record
    unseen = "rates and amplitudes" if record.left_out_tests() else "stretches of the curves"
    said = f"The choice is {chosen.label}. Around a free elastic curve, it errs by "
    said += f"{percent(chosen.validated)} on left-out {unseen}"
    if elastic := next((one for one in others if not one.effects), None):
        said += f", and an elastic material by {percent(elastic.validated)}"
    return f"{said}."


def no_history(selection: Selection) -> str:
    """Why the result is an elastic one."""
    if any(one.verdict == WITHIN_SCATTER for one in selection.trials):
        return (
            "The data show no history: the curves differ by no more than specimens usually do. If they are "
            f"all of one specimen, give {option('history', 'viscous')}."
        )
    return "The data show no history: neither softening nor viscosity predicts them clearly better."


def one_amplitude(model: Inelastic, record: Record) -> list[str]:
    """A sentence if the kind of branch, and with it any other amplitude, rests on a ramp alone."""
    if not record.holds_one_amplitude:
        return []
    assumed = "Scaled branches relax by the same share at every strain, which is assumed"
    if isinstance(model.viscosity, MaxwellBranches):
        assumed = "With Maxwell branches, the share that relaxes depends on the strain"
    return [
        f"A hold at one amplitude hardly tells the kinds of branch apart. {assumed}. A hold at a second "
        "amplitude would test that."
    ]


def slack(record: Record) -> list[str]:
    """A sentence if a specimen comes back to no load well before it comes back to rest."""
    left_out = record.out_of_contact & ~record.rows.counted
    rows = left_out if left_out.any() else record.slack
    if not rows.any():
        return []
    strains = record.at_rows([series.curve.strain for series in record.data.series])
    said = (
        f"After unloading, the specimen carries no load up to a strain of {np.abs(strains[rows]).max():.2g}"
    )
    if not record.rows.counted[rows].any():
        return [f"{said}. It is slack there, so those rows were not fitted, though R² counts them."]
    return [f"{said}. Permanent set is not modelled, so the model may be too soft at small strains."]


def recovery(record: Record) -> list[str]:
    """A sentence if the recovery after creep was left out of the fit."""
    if not record.recovering.any() or record.rows.counted[record.recovering].any():
        return []
    return [
        "The specimen recovers as a quasi-linear material does, which no kind of branch can. The model "
        "follows that material's loading and holds. The rows of the recovery were not fitted, though R² "
        "counts them, and the model is less accurate on unloading."
    ]


def untried(record: Record) -> list[str]:
    """A sentence for each effect that the automatic choice could not look for."""
    notes = []
    if record.data.history == "auto" and record.window is None:
        notes.append(
            f"Viscosity was not tried, since the data have no time. Give one, or a {option('rate')}."
        )
    if record.data.history == "auto" and not (record.unloads or record.only_recovers):
        notes.append(
            "Softening was not tried, since no test unloads. If the material softens, a cycle would show it."
        )
    if record.data.history == "auto" and record.only_recovers:
        notes.append(
            "Softening was not tried, since a recovery after creep cannot tell it from viscosity. A second "
            "loading would."
        )
    return notes


def ambiguity(selection: Selection) -> list[str]:
    """A sentence if softening and viscosity explain the record about equally well."""
    trials, chosen, record = selection.trials, selection.chosen, selection.whole.record
    rivals = [
        one for one in trials if one.effects == 1 and bool(one.guess.branch) != bool(chosen.guess.branch)
    ]
    close = chosen.effects == 1 and any(one.error < _CLOSE * chosen.error for one in rivals)
    first, *others = record.data.curves
    one_loop = not others and record.unloads and len(first.turning_points) == 3 and not first.holds
    if not (close or one_loop) or record.data.history != "auto":
        return []
    return [
        "These data hardly tell softening from viscosity, since both open a loop. A second cycle, a hold or "
        f"a second rate would. If you know which it is, give {option('history', 'softening')} or "
        f"{option('history', 'viscous')}."
    ]


def time_notes(record: Record, long_term_determined: bool) -> list[str]:
    """The window of times that the data determine, and whether they determine how far it relaxes."""
    assert record.window is not None
    shortest, longest = record.window
    notes = [
        f"The data determine the response over times from {shortest:.3g} s to {longest:.3g} s. Anything "
        "faster or slower is extrapolation.",
        "How far the material relaxes is determined: the relaxation ends within the tests."
        if long_term_determined
        else f"How far the material relaxes is not determined: the stress may go on relaxing after "
        f"{longest:.3g} s. To find out, hold a strain until the stress has settled.",
    ]
    if untimed := [repr(curve.name) for curve in record.data.curves if curve.time is None]:
        notes.append(
            f"Without a time, {', '.join(untimed)} counted as so slow that every branch had relaxed."
        )
    return notes
