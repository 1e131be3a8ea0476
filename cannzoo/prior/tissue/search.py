"""Adding the fibre terms that the fixed families lack, by column generation.

Each round draws terms, at random and near those in use, keeps the ones that would cut the residual most, and
solves for the weights again. The draws are the same in every fit, so no seed changes the result.
"""

from typing import NamedTuple

import numpy as np

from cannzoo.layers.ckan_fibre_basis import OBLIQUE, STRETCHES, FibreTerms, strain_ends
from cannzoo.prior.likelihood import Squares
from cannzoo.prior.tuning import Tuning

_FRESH, _VARIED, _KEPT = 60, 180, 24
# A draw holds, for each of two ramps, the shares of the stretches, the start and the logarithm of the gain.
_START, _GAIN = STRETCHES, STRETCHES + 1
_LATEST_START = 0.9


class Target(NamedTuple):
    """Weighted rows: their `stretches` and `rates` [images, n, 10], and the `values` [n] to be met.

    The first `measured` rows are data. The search ends once their sum of squares is down to `enough`.
    """

    stretches: np.ndarray
    rates: np.ndarray
    values: np.ndarray
    measured: int
    enough: float


def further_terms(fixed: np.ndarray, target: Target, tuning: Tuning) -> FibreTerms:
    """The terms that are worth adding to those with the weighted readings `fixed` [n, k]."""
    rng, measured = np.random.default_rng(0), target.stretches[:, : target.measured]
    # Oblique fibres add nothing to tests along the axes but a guess about shear.
    allowed = np.ones(_GAIN + 1)
    allowed[OBLIQUE] = 0 if np.allclose(measured[..., 1], measured[..., 5]) else 1

    def terms(draws: np.ndarray) -> FibreTerms:
        shares = draws[:, :, :STRETCHES].transpose(1, 2, 0) + 1e-12
        shares /= shares.sum(1, keepdims=True)
        ends = np.array([strain_ends(measured, one) for one in shares])[:, None]
        length = tuning.ramp_length
        return FibreTerms(
            shares / (ends * length), draws[..., _START].T / length, np.exp(draws[..., _GAIN].T)
        )

    weights = Squares(fixed, target.values).non_negative()
    columns, residual = fixed[:, weights > 0], target.values - fixed @ weights
    # Columns are those of `fixed` first, and then one for each draw.
    draws = np.zeros((0, 2, _GAIN + 1))
    for _ in range(tuning.search_rounds):
        if np.sum(residual[: target.measured] ** 2) <= target.enough:
            break
        new = allowed * _drawn(rng, draws)
        trials = terms(new).stresses(target.stretches, target.rates)
        in_use = np.linalg.qr(columns).Q
        again, best = (_most_useful(one, in_use, residual) for one in (fixed, trials))
        columns, draws = np.hstack([fixed[:, again], columns, trials[:, best]]), np.vstack([draws, new[best]])
        weights = Squares(columns, target.values).non_negative()
        residual = target.values - columns @ weights
        columns, draws = columns[:, weights > 0], draws[weights[len(weights) - len(draws) :] > 0]
    return terms(draws)


def sparse_weights(squares: Squares, loss: float) -> np.ndarray:
    """The weights [k] without the least needed terms, at the cost of this share more in the squares."""
    squares = Squares.of(squares.matrix, squares.target, np.ones(len(squares.target)))
    sizes = np.linalg.norm(squares.matrix, axis=0) + 1e-300
    matrix, trial, best, most = squares.matrix / sizes, np.ones(len(sizes), bool), 0 * sizes, np.inf
    while trial.any():
        weights = np.zeros(len(trial))
        weights[trial] = Squares(matrix[:, trial], squares.target).non_negative()
        cost = np.sum((matrix @ weights - squares.target) ** 2)
        most = min(most, (1 + loss) * cost)
        if cost > most:
            break
        best, kept, used = weights, weights > 0, matrix[:, weights > 0]
        price = weights[kept] ** 2 / np.diag(np.linalg.inv(used.T @ used + 1e-12 * np.eye(kept.sum())))
        trial = kept.copy()
        trial[np.flatnonzero(kept)[price.argmin()]] = False
    return best / sizes


def _drawn(rng: np.random.Generator, used: np.ndarray) -> np.ndarray:
    shape = (_FRESH if len(used) else _FRESH + _VARIED, 2, _GAIN + 1)
    draws = rng.random(shape) * (rng.random(shape) < 0.4)
    draws[..., _START], draws[..., _GAIN] = rng.uniform(0, _LATEST_START, shape[:2]), rng.random(shape[:2])
    if len(used):
        varied = used[rng.integers(len(used), size=_VARIED)]
        varied += rng.normal(0, 0.08, varied.shape) * (rng.random(varied.shape) < 0.3)
        # Some also take the second ramp of another.
        varied[::6, 1] = used[rng.integers(len(used), size=len(varied[::6])), 0]
        draws = np.vstack([draws, np.maximum(varied, 0)])
    draws[..., _START] = np.minimum(draws[..., _START], _LATEST_START)
    return draws


def _most_useful(trials: np.ndarray, in_use: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The trials [n, k] that would cut the residual most, were the columns in use free to adapt.

    `in_use` is an orthonormal basis of those.
    """
    squares = np.sum(trials**2, 0)
    new = squares - np.sum((in_use.T @ trials) ** 2, 0)
    gain = residual @ trials / np.sqrt(np.maximum(new, 1e-3 * squares) + 1e-300)
    best = np.argsort(-gain)[:_KEPT]
    return best[gain[best] > 0]
