"""Elo, normalized Elo and likelihood of superiority from pentanomial counts.

The formulas are those of Van den Bergh's "Comments on normalized Elo", as Fishtest and fastchess use them.
This module needs no numpy, so that reports start quickly.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
TYPICAL_PAIR_DEVIATION = 0.2
_IMAGINED_PAIRS = 10
Z_95 = 1.959963984540054
NELO_PER_PAIR_T = 800 / math.log(10) / math.sqrt(2)
"""Normalized Elo for a pair score that is one standard deviation above a half."""


def score_of(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def elo_of(score: float) -> float | None:
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else None


def moments(pentanomial: Sequence[float]) -> tuple[float, float]:
    """The mean and standard deviation of the pair scores. There must be at least one pair."""
    pairs = sum(pentanomial)
    weighted = list(zip(pentanomial, PAIR_SCORES, strict=True))
    mean = sum(count * score for count, score in weighted) / pairs
    return mean, math.sqrt(sum(count * (score - mean) ** 2 for count, score in weighted) / pairs)


def steadied(pentanomial: Sequence[int]) -> tuple[float, float]:
    """The mean pair score, and a variance drawn towards a typical one, which a few alike pairs cannot zero."""
    pairs = sum(pentanomial)
    mean, deviation = moments(pentanomial) if pairs else (0.5, 0.0)
    return mean, (pairs * deviation**2 + _IMAGINED_PAIRS * TYPICAL_PAIR_DEVIATION**2) / (pairs + _IMAGINED_PAIRS)


def differs_from_level(pentanomial: Sequence[int]) -> bool:
    mean, variance = steadied(pentanomial)
    return (mean - 0.5) ** 2 * sum(pentanomial) > Z_95**2 * variance


@dataclass(frozen=True)
class Estimate:
    """A figure that the counts do not determine is None."""

    elo: float | None = None
    elo_error: float | None = None
    nelo: float | None = None
    los: float | None = None

    @classmethod
    def of(cls, pentanomial: Sequence[int]) -> "Estimate":
        pairs = sum(pentanomial)
        if not pairs:
            return cls()
        mean, deviation = moments(pentanomial)
        if not deviation:
            # Pairs that all scored alike do not show how much they could vary.
            return cls(elo=elo_of(mean))
        standard_error = deviation / math.sqrt(pairs)
        low, high = (elo_of(mean + side * Z_95 * standard_error) for side in (-1, 1))
        return cls(
            elo=elo_of(mean),
            elo_error=None if low is None or high is None else (high - low) / 2,
            nelo=(mean - 0.5) / deviation * NELO_PER_PAIR_T,
            los=0.5 * math.erfc((0.5 - mean) / standard_error / math.sqrt(2)),
        )
