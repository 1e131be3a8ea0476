"""Which effects a record shows: each candidate must earn its place on rows that it did not see."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cannzoo.folder import Candidate
from cannzoo.models.history.effects import Branch
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.surrogate import FOLD, SEARCH, Surrogate

MAX_BRANCHES = 6
BRANCH_NAMES: dict[Branch, str] = {"maxwell": "Maxwell", "scaled": "scaled"}
# The search's steps are this many times as long as a prediction's.
COARSENESS = 4.0
# An effect is taken if it leaves at most this share of the left-out error that is no noise: the first, and a
# second. Any real material has a little of both, and a second effect can also mend the first one's form.
_FIRST_EFFECT, _SECOND_EFFECT = 0.8, 0.67
# Nor may its gain be below this share of the curves' spread, or this share of the noise.
_LEAST_GAIN, _GAIN_IN_NOISE = 0.002, 0.25
# A further branch must leave at most this share of the squared error, and a misfit this small needs none.
_FURTHER_BRANCH, EXACT = 0.93, 2e-7
# The fall of χ² that two parameters exceed on noise alone once in a thousand fits.
_CHANCE = 13.8
# A candidate that errs this many times as much as its rival on the fitted rows is not validated.
_OUTCLASSED = 1.5
# Specimens of one batch commonly differ by this share in stiffness. An effect that only scales whole curves
# must explain this many variances of that.
_USUAL_SCATTER, _BEYOND_SCATTER = 0.05, 4.0
WITHIN_SCATTER = "within the scatter of specimens"
MIMICS_VISCOSITY = "no better than viscosity alone"


@dataclass(eq=False)
class Trial:
    """A candidate's fit. `predicted` [n] has each row's stress when it was left out, and elsewhere NaN."""

    guess: Guess
    validated: float | None = None
    predicted: np.ndarray | None = None
    verdict: str = ""

    @property
    def error(self) -> float:
        return float(np.sqrt(self.guess.misfit))

    @property
    def effects(self) -> int:
        return sum(1 for part in (self.guess.softening, self.guess.strengths) if len(part))

    @property
    def label(self) -> str:
        guess, parts = self.guess, ["softening"] if len(self.guess.softening) else []
        if guess.branch and (count := len(guess.strengths)):
            parts.append(f"{count} {BRANCH_NAMES[guess.branch]} branch{'es' if count > 1 else ''}")
        return " + ".join(parts) or "elastic"

    def line(self, symmetry: str) -> Candidate:
        """Its parameters are those of the history alone."""
        count = len(self.guess.weights) - len(self.guess.shape)
        return Candidate(self.label, symmetry, count, self.error, self.validated, None, self.verdict)


class Search(NamedTuple):
    """The `trials`, chosen one first. The `quasi_linear` fit is no layer, so it is none of them."""

    trials: list[Trial]
    quasi_linear: Guess | None


def searched(surrogate: Surrogate, history: str) -> Search:
    """The candidates that the option `history` and the data allow."""
    softens = surrogate.record.unloads and history != "viscous"
    if history == "auto" and surrogate.record.only_recovers:
        softens = False
    relaxes = surrogate.window is not None and history != "softening"
    branches = [*BRANCH_NAMES] if relaxes else []
    elastic = _converged(surrogate, Guess(np.ones(len(surrogate.sizes))))
    softened = [_softened(surrogate, elastic)] if softens else []
    viscous = [_grown(surrogate, elastic, branch) for branch in branches]
    trials = [Trial(elastic)] if history == "auto" else []
    if history != "both":
        trials += map(Trial, [*softened, *viscous])
    noise = min(guess.noise for guess in [elastic, *softened, *viscous])
    room = history == "both" or _gains(min(one.error for one in trials), noise, noise, 1.0)
    if softens and history in ("auto", "both") and room:
        trials += [Trial(_combined(surrogate, softened[0], one)) for one in viscous]
    quasi_linear = _grown(surrogate, elastic, "quasi-linear") if relaxes else None
    return Search(
        _ranked(surrogate, trials, noise, quasi_linear if history == "auto" else None), quasi_linear
    )


def fits_clearly_better(guess: Guess, other: Guess) -> bool:
    """Whether it gains as much over the other as an effect must."""
    noise = min(guess.noise, other.noise)
    return _gains(other.misfit**0.5, guess.misfit**0.5, noise, _FIRST_EFFECT)


def _mimics_viscosity(trial: Trial, quasi_linear: Guess | None) -> bool:
    """Whether a trial's softening only makes up for the way in which no branch unloads as Fung's law does."""
    if quasi_linear is None or not len(trial.guess.softening):
        return False
    if trial.guess.branch:
        return not fits_clearly_better(trial.guess, quasi_linear)
    return fits_clearly_better(quasi_linear, trial.guess)


def _ranked(
    surrogate: Surrogate, trials: list[Trial], noise: float, quasi_linear: Guess | None
) -> list[Trial]:
    chosen, mimics = None, [one for one in trials if _mimics_viscosity(one, quasi_linear)]
    for trial in mimics:
        trial.verdict = MIMICS_VISCOSITY
    for effects in sorted({trial.effects for trial in trials}):
        rivals = [one for one in trials if one.effects == effects and one not in mimics]
        rivals.sort(key=lambda one: one.error)
        share = _SECOND_EFFECT if chosen and chosen.effects else _FIRST_EFFECT
        for trial in rivals:
            if trial.error > _OUTCLASSED * rivals[0].error + _LEAST_GAIN:
                trial.verdict = "fits less well"
            elif chosen and not _gains(chosen.error, trial.error, noise, (1 + share) / 2):
                trial.verdict = "gains too little"
            elif chosen and not chosen.effects and _within_scatter(surrogate, chosen, trial, noise):
                trial.verdict = WITHIN_SCATTER
            else:
                validate(surrogate, trial)
                trial.verdict = "predicts less well"
        if validated := [one for one in rivals if one.validated is not None]:
            best = _best(surrogate, validated, noise)
            if chosen is None or _gains(chosen.validated or 0.0, best.validated or 0.0, noise, share):
                chosen = best
            else:
                best.verdict = "gains too little"
    assert chosen is not None
    chosen.verdict = "chosen"
    return sorted(trials, key=lambda one: (one is not chosen, one.error))


def _best(surrogate: Surrogate, rivals: list[Trial], noise: float) -> Trial:
    """One amplitude leaves out no other to predict. Scaled branches then win unless they fit clearly worse.

    They relax by the same share at every amplitude, which assumes least of those that were not measured.
    """
    kinds = {one.guess.branch: one for one in rivals}
    if set(kinds) != set(BRANCH_NAMES) or not surrogate.record.holds_one_amplitude:
        return min(rivals, key=lambda one: _score(one, surrogate))
    maxwell, scaled = kinds["maxwell"], kinds["scaled"]
    if maxwell.guess.on_floor != scaled.guess.on_floor:
        best, other = (scaled, maxwell) if maxwell.guess.on_floor else (maxwell, scaled)
        other.verdict = "leaves no elastic energy"
        return best
    if _gains(scaled.error, maxwell.error, noise, _FIRST_EFFECT) and _pays(
        surrogate, scaled.guess, maxwell.guess
    ):
        scaled.verdict = "fits less well"
        return maxwell
    maxwell.verdict = "gains too little"
    return scaled


def _within_scatter(surrogate: Surrogate, elastic: Trial, trial: Trial, noise: float) -> bool:
    """Whether specimens that differ as usual explain the record as well as the trial's effect does."""
    (before, spread), (after, spread_left) = (surrogate.by_specimen(one.guess) for one in (elastic, trial))
    beyond = spread - spread_left > _BEYOND_SCATTER * _USUAL_SCATTER**2
    several = len(surrogate.record.data.curves) > 1
    return several and not beyond and not _gains(before, after, noise, (1 + _FIRST_EFFECT) / 2)


def _score(trial: Trial, surrogate: Surrogate) -> float:
    """Among rivals the left-out error decides. Where it differs by noise alone, the fit and its price do."""
    rows = np.count_nonzero(surrogate.record.rows.counted)
    return float(
        np.log((trial.validated or 0.0) * trial.error + EXACT)
        + len(trial.guess.weights) * np.log(rows) / rows
    )


def _gains(before: float, after: float, noise: float, share: float) -> bool:
    """Whether an error falls by enough to be worth an effect, once the noise is taken out of it."""
    gain = before**2 - after**2
    enough = max((1 - share**2) * (before**2 - noise**2), _LEAST_GAIN**2, (_GAIN_IN_NOISE * noise) ** 2)
    return gain > enough


def validate(surrogate: Surrogate, trial: Trial) -> None:
    """Other rates and amplitudes count as much as stretches of each curve, where the record has them."""
    record, errors = surrogate.record, []
    trial.predicted = np.full(len(record.rows), np.nan)
    for masks in (record.left_out_stretches(), record.left_out_tests()):
        for mask in masks:
            refit = surrogate.fitted(trial.guess, FOLD, mask)
            trial.predicted[mask] = surrogate.scale * surrogate.linearised(refit)[0][mask]
        if masks:
            errors.append(record.rows.only(np.any(masks, 0)).error(np.nan_to_num(trial.predicted)))
    trial.validated = fmean(errors or [trial.error])


def _converged(surrogate: Surrogate, guess: Guess) -> Guess:
    """A fit that is repeated while its misfit falls much, so that what was expected counts ever less."""
    for _ in range(4):
        before, guess = guess.misfit, surrogate.fitted(guess, SEARCH)
        if not EXACT / 10 < guess.misfit < before / 10:
            break
    return guess


def _softened(surrogate: Surrogate, start: Guess) -> Guess:
    softening = np.array([0.5 if start.branch is None else 0.3, 0.03 * surrogate.largest_energy, 0.3])
    return _converged(surrogate, replace(start, softening=softening))


def _combined(surrogate: Surrogate, softened: Guess, viscous: Guess) -> Guess:
    """Both effects, with the one that explains more as the start."""
    assert viscous.branch is not None
    if softened.misfit < viscous.misfit:
        return _grown(surrogate, softened, viscous.branch)
    return _grown(surrogate, _softened(surrogate, viscous), viscous.branch)


def _grown(surrogate: Surrogate, guess: Guess, branch: Branch) -> Guess:
    """With one branch after another, for as long as each one pays."""
    guess = replace(guess, branch=branch)
    while len(guess.strengths) < MAX_BRANCHES and (guess.misfit > EXACT or not len(guess.strengths)):
        grown = _converged(surrogate, _with_best_branch(surrogate, guess))
        if len(guess.strengths) and not _pays(surrogate, guess, grown):
            break
        guess = grown
    return _pruned(surrogate, guess)


def _pays(surrogate: Surrogate, fewer: Guess, more: Guess) -> bool:
    """Whether one more branch gains enough to matter, and more than it could on noise alone."""
    by_chance = np.exp(-_CHANCE / np.count_nonzero(surrogate.record.rows.counted))
    return bool(more.misfit + EXACT / 2 < min(_FURTHER_BRANCH, by_chance) * fewer.misfit)


def _pruned(surrogate: Surrogate, guess: Guess) -> Guess:
    """Without the branches that the others can stand in for, by the rule that lets one in."""
    while len(guess.strengths) > 1:
        J = surrogate.linearised(guess)[1] * np.sqrt(surrogate.record.rows.weight)[:, None]
        count, first = len(guess.strengths), len(guess.shape) + len(guess.softening)
        # The misfit that holding each strength at zero would add, if the stresses were linear in the weights.
        lengths = np.linalg.norm(J, axis=0) + 1e-300
        variances = np.diag(np.linalg.inv((J / lengths).T @ (J / lengths) + 1e-8 * np.eye(len(lengths))))
        weakest = np.argmin(((guess.weights * lengths) ** 2 / variances)[first : first + count])
        others = np.arange(count) != weakest
        fewer = surrogate.fitted(
            replace(guess, strengths=guess.strengths[others], log_tau=guess.log_tau[others]), SEARCH
        )
        if _pays(surrogate, fewer, guess):
            break
        guess = fewer
    return guess


def _with_best_branch(surrogate: Surrogate, guess: Guess) -> Guess:
    """With one more branch, at the time where it explains most of what the other weights cannot."""
    assert surrogate.window is not None
    shortest, longest = np.log(surrogate.window)
    log_tau = np.linspace(shortest, longest, 2 * int(longest - shortest) + 3)[1::2]
    stress, J = surrogate.linearised(guess.with_branches(np.zeros(len(log_tau)), log_tau))
    root = np.sqrt(surrogate.record.rows.weight)
    new = len(guess.weights) - len(guess.log_tau) + np.arange(len(log_tau))
    columns = root[:, None] * np.column_stack([J[:, new], surrogate.target - stress])
    others = root[:, None] * np.delete(J, new, axis=1)
    unexplained = columns - others @ np.linalg.lstsq(others, columns, rcond=1e-6)[0]
    lengths = (
        np.linalg.norm(unexplained[:, :-1], axis=0) + 0.01 * np.linalg.norm(columns[:, :-1], axis=0) + 1e-300
    )
    best = np.argmax(unexplained[:, -1] @ unexplained[:, :-1] / lengths)
    return guess.with_branches(np.array([0.03 * surrogate.typical_strength(guess.branch)]), log_tau[[best]])
