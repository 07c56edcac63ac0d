"""The generalized log-likelihood ratio of pentanomial counts, for many rows of counts at once.

Under each hypothesis the likelihood is maximized over every distribution of pair scores that fits it, as in
Van den Bergh's "Comments on normalized Elo", section 4.1, and in Fishtest. Arrays hold the five outcomes
along their first axis.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crucible.stats.elo import NELO_PER_PAIR_T, PAIR_SCORES, score_of
from crucible.stats.sprt import Sprt

Floats = NDArray[np.float64]

_SCORES = np.array(PAIR_SCORES)[:, None]
# An outcome not yet seen must remain possible. This is Fishtest's value.
_UNSEEN_COUNT = 1e-3
_SMALL_T = 0.15
_GRID = np.linspace(0, 1, 33)[:, None]
_ZOOMS = 5


def llr(counts: ArrayLike, sprt: Sprt) -> Floats:
    """The LLR for each row of five counts. Always finite."""
    observed = np.array(counts, dtype=float).reshape(-1, 5).T.copy()
    empty = ~observed.any(axis=0)
    observed[observed == 0] = _UNSEEN_COUNT
    pairs = observed.sum(axis=0)
    shares = observed / pairs
    if sprt.model == "logistic":
        to_h0, to_h1 = (_divergence(shares, _SCORES - score_of(elo))[0] for elo in (sprt.elo0, sprt.elo1))
    else:
        to_h0, to_h1 = (_divergence_to_t(shares, elo / NELO_PER_PAIR_T) for elo in (sprt.elo0, sprt.elo1))
    return np.where(empty, 0.0, pairs * (to_h0 - to_h1))


def _divergence(shares: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The least KL divergence from `shares` to a distribution under which `values` average zero.

    Also returns that distribution, shares / (1 + x * values). x is found by Newton's method in a bracket.
    """
    values = np.broadcast_to(values, shares.shape)
    low, high = -1 / values.max(axis=0), -1 / values.min(axis=0)
    x = np.zeros(shares.shape[1])
    for _ in range(100):
        ratios = values / (1 + x * values)
        slope = (shares * ratios).sum(axis=0)
        step = slope / (shares * ratios * ratios).sum(axis=0)
        # Each row stops by itself, so its result does not depend on the rows beside it.
        moving = (step * slope > 1e-20) & (high - low > 1e-13 * np.abs(x))
        if not moving.any():
            break
        low, high = np.where(slope > 0, x, low), np.where(slope < 0, x, high)
        inside = (low < x + step) & (x + step < high)
        x = np.where(moving, np.where(inside, x + step, (low + high) / 2), x)
    return (shares * np.log1p(x * values)).sum(axis=0), shares / (1 + x * values)


def _tangent(t: float, deviation: Floats) -> Floats:
    """The constraint mean - 1/2 = t * deviation, made linear where the deviation is the given one."""
    centre = 0.5 + t * deviation
    values: Floats = _SCORES - 0.5 - t * (deviation + (_SCORES - centre) ** 2 / deviation) / 2
    return values


def _deviation(shares: Floats) -> Floats:
    spread: Floats = np.sqrt((shares * (_SCORES - (shares * _SCORES).sum(axis=0)) ** 2).sum(axis=0))
    return spread


def _divergence_to_t(shares: Floats, t: float) -> Floats:
    """The least KL divergence to a distribution whose mean is t of its deviations above a half."""
    if t == 0:
        return _divergence(shares, _SCORES - 0.5)[0]
    result = np.empty(shares.shape[1])
    deviation = _deviation(shares)
    # Iterating on the deviation settles in a few rounds, unless the counts or the bounds are extreme.
    ordinary = (abs(t) < _SMALL_T) & (deviation > 0.12)
    rows, unsettled = np.flatnonzero(ordinary), ~ordinary
    for _ in range(12):
        if not rows.size:
            break
        values = _tangent(t, deviation[rows])
        feasible = _has_both_signs(values)
        unsettled[rows[~feasible]] = True
        rows = rows[feasible]
        result[rows], fitted = _divergence(shares[:, rows], values[:, feasible])
        previous, deviation[rows] = deviation[rows], _deviation(fitted)
        rows = rows[np.abs(deviation[rows] - previous) > 1e-7]
    unsettled[rows] = True
    if unsettled.any():
        result[unsettled] = _search_deviation(shares[:, unsettled], t)
    return result


def _search_deviation(shares: Floats, t: float) -> Floats:
    """The same by a search that cannot fail.

    The deviation is concave in the distribution, so the constraint bounds a convex set, and each tangent
    bounds a half space around that set. The signed divergence to the set is the largest to any of those.
    """
    columns = np.arange(shares.shape[1])
    spread = np.tile(shares, len(_GRID))
    # The widest distribution that fits has only the scores 0 and 1; the narrowest, two neighbouring ones.
    widest, narrowest = 0.5 / np.hypot(1, t), 0.25 * abs(t) / (1 + t * t)
    low, high = np.full(len(columns), narrowest), np.full(len(columns), widest)
    for _ in range(_ZOOMS):
        deviations = low + (high - low) * _GRID
        values = _tangent(t, deviations.ravel())
        feasible = _has_both_signs(values)
        signed = np.full(values.shape[1], -np.inf)
        side = np.sign(t * (spread * values).sum(axis=0))
        signed[feasible] = side[feasible] * _divergence(spread[:, feasible], values[:, feasible])[0]
        best = signed.reshape(deviations.shape).argmax(axis=0)
        low = deviations[np.maximum(best - 1, 0), columns]
        high = deviations[np.minimum(best + 1, len(_GRID) - 1), columns]
    largest: Floats = np.abs(signed.reshape(deviations.shape)[best, columns])
    return largest


def _has_both_signs(values: Floats) -> NDArray[np.bool_]:
    both: NDArray[np.bool_] = (values.min(axis=0) < -1e-12) & (values.max(axis=0) > 1e-12)
    return both
