"""How a match's LLR moved as its games came in."""

import numpy as np

from crucible.report.result import Result
from crucible.stats.llr import llr
from crucible.store import Store

_POINTS = 200


def llr_curve(store: Store, result: Result) -> tuple[list[int], list[float]]:
    """Games, and the LLR after that many. Empty without an SPRT."""
    sprt, pairs = result.figures.sprt, result.tally.pairs
    if not (sprt and result.stage and pairs):
        return [], []
    stride = -(-pairs // _POINTS)
    counts = np.zeros((-(-pairs // stride), 5))
    for group, points, number in store.matches.grouped_points(result.stage.match_id, pairs, stride):
        counts[group, points] = number
    totals = counts.cumsum(axis=0)
    totals = totals[totals.any(axis=1)]
    return [0, *(2 * totals.sum(axis=1)).astype(int).tolist()], [0.0, *llr(totals, sprt).round(3).tolist()]
