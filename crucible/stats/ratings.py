"""One rating for each player from all the matches between them, by weighted least squares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crucible.stats.elo import NELO_PER_PAIR_T, Z_95, score_of, steadied
from crucible.stats.sprt import Sprt, Verdict

_ELO_PER_LOGIT = 400 / math.log(10)


@dataclass(frozen=True)
class Edge:
    """A match's estimate of how much stronger `dev` is than `base`, in Elo."""

    base: int
    dev: int
    elo: float
    variance: float

    @classmethod
    def of(
        cls, base: int, dev: int, pentanomial: Sequence[int], sprt: Sprt | None = None, verdict: Verdict | None = None
    ) -> "Edge":
        """There must be at least one pair."""
        pairs = sum(pentanomial)
        mean, variance = steadied(pentanomial)
        if sprt and verdict in (Verdict.H0, Verdict.H1):
            mean -= _stopping_bias(sprt, verdict == Verdict.H1, math.sqrt(variance))
        margin = 0.25 / (pairs + 1)
        mean = min(max(mean, margin), 1 - margin)
        slope = _ELO_PER_LOGIT / (mean * (1 - mean))
        return cls(base, dev, _ELO_PER_LOGIT * math.log(mean / (1 - mean)), slope**2 * variance / pairs)


def _stopping_bias(sprt: Sprt, passed: bool, deviation: float) -> float:
    """A test stops on a streak, so its score overstates the truth in the direction that it went.

    For a Brownian motion stopped at a level a, the drift's estimate is too large by variance / a.
    """
    if sprt.model == "normalized":
        gap = (sprt.elo1 - sprt.elo0) / NELO_PER_PAIR_T * deviation
    else:
        gap = score_of(sprt.elo1) - score_of(sprt.elo0)
    return gap / sprt.bounds[passed]


def fit(edges: Sequence[Edge], origin: int) -> dict[int, tuple[float, float]]:
    """The Elo above `origin`, and its 95% half-width, of each player that matches connect to it."""
    index = {player: n for n, player in enumerate(_connected(edges, origin))}
    used = [edge for edge in edges if edge.base in index]
    if not used:
        return {origin: (0.0, 0.0)}
    base, dev = np.array([(index[edge.base], index[edge.dev]) for edge in used]).T
    elo, weight = np.array([(edge.elo, 1 / edge.variance) for edge in used]).T
    laplacian, pull = np.zeros((len(index), len(index))), np.zeros(len(index))
    for near, far, sign in ((dev, base, 1), (base, dev, -1)):
        np.add.at(laplacian, (near, near), weight)
        np.add.at(laplacian, (near, far), -weight)
        np.add.at(pull, near, sign * weight * elo)
    covariance = np.linalg.inv(laplacian[1:, 1:])
    ratings = np.append(0.0, covariance @ pull[1:])
    # Elo is not quite transitive. If the matches disagree by more than chance, the intervals widen to suit.
    spare = len(used) - len(index) + 1
    misfit = float(weight @ (ratings[dev] - ratings[base] - elo) ** 2)
    errors = Z_95 * np.sqrt(np.append(0.0, covariance.diagonal()) * max(1.0, misfit / spare if spare else 1.0))
    return {player: (float(ratings[n]), float(errors[n])) for player, n in index.items()}


def _connected(edges: Sequence[Edge], origin: int) -> list[int]:
    neighbours: dict[int, list[int]] = {}
    for edge in edges:
        neighbours.setdefault(edge.base, []).append(edge.dev)
        neighbours.setdefault(edge.dev, []).append(edge.base)
    found, seen = [origin], {origin}
    for player in found:
        fresh = set(neighbours.get(player, ())) - seen
        seen |= fresh
        found.extend(sorted(fresh))
    return found
