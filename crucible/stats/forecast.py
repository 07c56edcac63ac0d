"""How many pairs an SPRT will take, with its LLR taken for a Brownian motion (Wald's approximation)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from crucible.stats.elo import NELO_PER_PAIR_T, TYPICAL_PAIR_DEVIATION, score_of, steadied
from crucible.stats.llr import Floats
from crucible.stats.sprt import Sprt

# Most ideas are worth a little less than nothing. In normalized Elo, for bounds of [0, 5].
_PRIOR_OFFSET, _PRIOR_SPREAD = -1.1, 2.0
# A walk in steps overshoots its bound by this many of a step's deviations, on average (Siegmund).
_OVERSHOOT = 0.583
_QUANTILES = np.linspace(-3, 3, 25)
_WEIGHTS = np.exp(-(_QUANTILES**2) / 2) / np.exp(-(_QUANTILES**2) / 2).sum()


def t_of(elo: float, sprt: Sprt, deviation: float = TYPICAL_PAIR_DEVIATION) -> float:
    """A strength in the test's model, as deviations of the pair score above a half."""
    return elo / NELO_PER_PAIR_T if sprt.model == "normalized" else (score_of(elo) - 0.5) / deviation


def expected_pairs(sprt: Sprt, elo: float) -> float:
    """The mean length of a test whose true strength is `elo`."""
    pairs = _walk(sprt, t_of(sprt.elo0, sprt), t_of(sprt.elo1, sprt), t_of(elo, sprt), 0.0)[0]
    return max(float(pairs), sprt.min_games / 2)


def chance_to_pass(sprt: Sprt, elo: float) -> float:
    return float(_walk(sprt, t_of(sprt.elo0, sprt), t_of(sprt.elo1, sprt), t_of(elo, sprt), 0.0)[1])


def remaining_pairs(sprt: Sprt, pentanomial: Sequence[int], llr: float) -> float:
    """The mean number of pairs still to play, over the strengths that the pairs so far leave plausible."""
    pairs = sum(pentanomial)
    mean, variance = steadied(pentanomial)
    deviation = math.sqrt(variance)
    t0, t1 = t_of(sprt.elo0, sprt, deviation), t_of(sprt.elo1, sprt, deviation)
    prior_mean, prior_weight = (t0 + t1) / 2 + _PRIOR_OFFSET * (t1 - t0), (_PRIOR_SPREAD * (t1 - t0)) ** -2
    centre = (prior_mean * prior_weight + pairs * (mean - 0.5) / deviation) / (prior_weight + pairs)
    strengths = centre + _QUANTILES / math.sqrt(prior_weight + pairs)
    return max(1.0, float(_WEIGHTS @ _walk(sprt, t0, t1, strengths, llr)[0]), sprt.min_games / 2 - pairs)


def _walk(sprt: Sprt, t0: float, t1: float, t: ArrayLike, llr: float) -> tuple[Floats, Floats]:
    """The mean steps to either bound, and the chance that it is the upper one."""
    step = t1 - t0
    lower, upper = sprt.bounds
    above_lower = min(max(llr, lower), upper) - lower + _OVERSHOOT * step
    width = upper - lower + 2 * _OVERSHOOT * step
    # The formulas are 0 / 0 at no drift, and smooth around it.
    tilt = 2 * (np.asarray(t, dtype=float) - (t0 + t1) / 2) / step
    tilt = np.where(np.abs(tilt) < 1e-4, 1e-4, tilt)
    limited = np.clip(tilt, -300 / width, 300 / width)
    passes = np.expm1(-limited * above_lower) / np.expm1(-limited * width)
    return (passes * width - above_lower) / (tilt * step**2 / 2), passes
