"""Matches with made-up results, ended by the same referee as real ones."""

import numpy as np
from scipy.optimize import brentq

from crucible.matches.referee import admit
from crucible.matches.tally import Tally
from crucible.play.record import Ending, Game, Pair
from crucible.stats.elo import PAIR_SCORES, Estimate
from crucible.stats.sprt import Sprt

# Pair results between equal engines: typical of published tests, of a drawish book, and of very short games.
SHAPES = {
    "typical": [0.02, 0.23, 0.50, 0.23, 0.02],
    "fast clock": [0.055, 0.24, 0.41, 0.24, 0.055],
    "drawish": [0.001, 0.05, 0.898, 0.05, 0.001],
    "wild": [0.15, 0.20, 0.30, 0.20, 0.15],
}
PAIRS = [
    Pair((Game(first, Ending.CHECKMATE, 1, b""), Game(second, Ending.CHECKMATE, 1, b"")), False, False, 1.0)
    for first, second in ((0, 2), (0, 1), (1, 1), (2, 1), (2, 0))
]


def chances(elo: float, model: str = "normalized", shape: str = "typical") -> np.ndarray:
    """A shape, tilted until its strength is exactly `elo`."""

    def tilted(tilt: float) -> np.ndarray:
        weights = np.array(SHAPES[shape]) * np.exp(tilt * np.array(PAIR_SCORES))
        return weights / weights.sum()

    def miss(tilt: float) -> float:
        estimate = Estimate.of(tilted(tilt))
        return (estimate.nelo if model == "normalized" else estimate.elo) - elo

    return tilted(brentq(miss, -25, 25))


def play(tally: Tally, sprt: Sprt | None, odds: np.ndarray, pairs: int, random: np.random.Generator) -> int:
    """Add up to this many pairs to a tally, and return how many it took."""
    return admit(tally, [PAIRS[points] for points in random.choice(5, pairs, p=odds).tolist()], sprt)


def play_to_verdict(sprt: Sprt, odds: np.ndarray, random: np.random.Generator) -> Tally:
    tally = Tally()
    while not tally.conclusion:
        play(tally, sprt, odds, min(2000, 16 + tally.pairs // 2), random)
    return tally
