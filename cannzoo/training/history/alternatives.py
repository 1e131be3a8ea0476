"""What the record leaves open: other kinds of history, and relaxation outside its window of times.

Each alternative is fitted to the record around the model's energy. The band then holds the one that fits
best, and reaches from it towards each other one, for as far as a blend of the two fits nearly as well.
"""

from copy import copy
from dataclasses import replace
from typing import get_args

import numpy as np

from cannzoo.folder.alternatives import Alternative
from cannzoo.models import Inelastic
from cannzoo.models.history.effects import Branch
from cannzoo.models.history.least_squares import LEAST_LONG_TERM
from cannzoo.training.history.assembly import unwrapped
from cannzoo.training.history.guess import Guess
from cannzoo.training.history.selection import Selection
from cannzoo.training.history.surrogate import SEARCH, SLOWER, Surrogate

# Further branches lie at these multiples of the longest test, or at these fractions of the shortest step.
_BEYOND = SLOWER * 10.0 ** np.arange(4)
# Each decade out there may relax this many times as much as the mean one inside the window.
_STEEPER = 2.0
# But no faster one adds more than this share of the stress, and the slower ones together leave this share.
_MOST_ADDED, _LEAST_LEFT = 0.4, 0.1
# A narrower spectrum ends this many times short of the window's end.
_NARROWER = 5.0
# A blend may raise the misfit by so many variances, and by the square of the error that any law's form has.
_VARIANCES, _FORM_ERROR = 4.0, 0.01
# An alternative is kept from the first share on. From the second, the record hardly speaks against it.
_LEAST_SHARE, _PLAUSIBLE = 0.05, 0.5
_FACTORS = 24


def alternatives(model: Inelastic, selection: Selection) -> list[Alternative]:
    """The one that fits best, and then those that the record allows some way towards."""
    surrogate = selection.thinned.around(model, pooled=True)
    surrogate.sizes = surrogate.secants(surrogate.target)
    if surrogate.window:
        surrogate.times = surrogate.window[0] / _BEYOND[-1], surrogate.window[1] * _BEYOND[-1]
    chosen = selection.chosen.guess
    start = unwrapped(model, 1 / surrogate.sizes, surrogate.scale)
    own = surrogate.fitted(replace(start, misfit=chosen.misfit, noise=chosen.noise), SEARCH)
    guesses = sorted([own, *_other_kinds(surrogate, selection, own)], key=lambda guess: guess.misfit)
    best = guesses[0]
    for branch in get_args(Branch):
        guess = next((one for one in guesses if one.branch == branch), None)
        if guess and (branch == own.branch or _share(surrogate, best, guess) > _PLAUSIBLE):
            guesses += _other_times(surrogate, guess, best)
    shares = [1.0, *(_share(surrogate, best, other) for other in guesses[1:])]
    return [
        _stored(surrogate, guess, share, surrogate.scale / model.output_scale)
        for guess, share in zip(guesses, shares, strict=True)
        if share > _LEAST_SHARE
    ]


def _other_kinds(surrogate: Surrogate, selection: Selection, own: Guess) -> list[Guess]:
    """The candidates with another history than the model's `own`, and the quasi-linear material."""
    free = selection.thinned
    guesses = [one.guess for one in selection.trials if one.effects and one.guess.kind != own.kind]
    if selection.quasi_linear:
        guesses.append(selection.quasi_linear)
    shapes = [surrogate.secants(free.elastic(guess.shape).stress[free.path.rows]) for guess in guesses]
    return [
        surrogate.fitted(replace(guess, shape=shape / surrogate.sizes), SEARCH)
        for guess, shape in zip(guesses, shapes, strict=True)
    ]


def _other_times(surrogate: Surrogate, guess: Guess, best: Guess) -> list[Guess]:
    """Relaxation that goes on past either end of the window, or that ends well short of it."""
    assert surrogate.window is not None
    shortest, longest = surrogate.window
    long_term = surrogate.long_term_strength(guess)
    instantaneous = long_term + guess.strengths.sum()
    per_decade = (instantaneous / long_term) ** (_STEEPER / np.log10(longest / shortest))
    faster = np.full(len(_BEYOND), instantaneous * min(per_decade - 1, _MOST_ADDED))
    found = [_fitted_beside(surrogate, guess.with_branches(faster, np.log(shortest / _BEYOND)))]

    left = np.clip(per_decade ** -len(_BEYOND), max(LEAST_LONG_TERM / np.median(guess.shape), _LEAST_LEFT), 1)
    found.append(_with_slower(surrogate, guess, left))
    # The other weights may make up for weaker branches, though they cannot for these.
    if _share(surrogate, best, found[-1]) < _PLAUSIBLE:
        found.append(_with_slower(surrogate, guess, left ** (1 / 3)))

    for window in ((shortest, longest / _NARROWER), (shortest * _NARROWER, longest)):
        if np.any(np.clip(guess.log_tau, *np.log(window)) != guess.log_tau):
            narrower = copy(surrogate)
            narrower.window = window
            found.append(narrower.fitted(guess, SEARCH))
    return found


def _with_slower(surrogate: Surrogate, guess: Guess, left: float) -> Guess:
    """With all but the share `left` of the long-term stress relaxing after the tests have ended."""
    assert surrogate.window is not None
    strengths = -surrogate.long_term_strength(guess) * np.diff(np.geomspace(1, left, len(_BEYOND) + 1))
    slower = guess.with_branches(strengths, np.log(surrogate.window[1] * _BEYOND))
    # Any but a Maxwell branch is as strong as the elastic curve makes it.
    kept = slower.strengths if guess.branch == "maxwell" else slower.strengths / left
    return _fitted_beside(surrogate, replace(slower, shape=left * guess.shape, strengths=kept))


def _fitted_beside(surrogate: Surrogate, guess: Guess) -> Guess:
    """With its last branches, those beyond the window, held."""
    return surrogate.fitted(guess, SEARCH, held=guess.last_branches(len(_BEYOND)))


def _share(surrogate: Surrogate, best: Guess, other: Guess) -> float:
    """How far the stresses can go from `best` towards `other` before they fit the record clearly worse."""
    roots, stress = surrogate.roots(), surrogate.linearised(best)[0]
    allowed = _VARIANCES * best.doubt(roots) ** 2 + _FORM_ERROR**2
    misses, way = roots * (stress - surrogate.target), roots * (surrogate.linearised(other)[0] - stress)
    along, square = misses @ way, way @ way + 1e-300
    return float(min((np.sqrt(along**2 + square * allowed) - along) / square, 1.0))


def _stored(surrogate: Surrogate, guess: Guess, share: float, ratio: float) -> Alternative:
    """In the model's stress scale, which is `ratio` times smaller than the surrogate's."""
    energies, factors = surrogate.factors(guess.shape)
    order = np.argsort(energies)
    grid = np.expm1(np.log1p(energies.max()) * np.linspace(0, 1, _FACTORS) ** 2)
    guess = guess.rescaled(ratio)
    return Alternative(
        factors=np.column_stack([ratio * grid, np.interp(grid, energies[order], factors[order])]).tolist(),
        softening=guess.softening.tolist() or None,
        branch=guess.branch,
        branches=np.column_stack([guess.strengths, np.exp(guess.log_tau)]).tolist(),
        share=share,
    )
