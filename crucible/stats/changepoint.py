"""Where in a line of commits the strength dropped: a posterior, and the match that would teach it most.

Points 0 to n are commits that can play, and step k leads from point k to point k + 1. The model is one drop
of unknown size at one step, or none, while every other step may drift a little.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from crucible.stats.elo import steadied
from crucible.stats.llr import Floats

_LARGEST_DROP = 0.48
_SIZES = 40
# The deviation of an innocent step, as a share of the drop, and how likely each is.
_DRIFTS, _DRIFT_PRIOR = np.array([0.0, 0.05, 0.25]), np.array([0.6, 0.25, 0.15])
# A drop measures a little differently between different commits.
_SIZE_TOLERANCE = 0.1
# In nats, against the ln 2 that an even split can teach.
_COST_OF_A_BUILD, _COST_OF_LENGTH = 0.01, 0.01
_MIN_PAIRS = 8


@dataclass(frozen=True)
class Probe:
    """The pairs played between two points, from the newer one's side."""

    older: int
    newer: int
    pentanomial: Sequence[int]


@dataclass(frozen=True)
class Belief:
    steps: Floats
    """The chance that the drop is at each step. What is left over is the chance of no drop."""
    drop: float
    """Its likely size, as a pair score."""
    variance: float
    confirmed: frozenset[int]
    """Steps whose own two commits have shown a loss against each other."""

    @property
    def no_drop(self) -> float:
        return max(0.0, 1 - float(self.steps.sum()))

    def culprit(self, confidence: float) -> int | None:
        """A step is never blamed on the word of longer matches alone, which other changes can mislead."""
        best = int(self.steps.argmax())
        return best if self.steps[best] >= confidence and best in self.confirmed else None

    def narrowest_range(self, confidence: float) -> range:
        """The fewest steps in a row that hold this share of the chance of a drop."""
        total = np.append(0.0, self.steps.cumsum())
        ends = np.searchsorted(total, total[:-1] + confidence * total[-1])
        start = int(np.where(ends < len(total), ends - np.arange(len(ends)), np.inf).argmin())
        return range(start, min(max(int(ends[start]), start + 1), len(self.steps)))

    def next_probe(self, built: Collection[int]) -> tuple[int, int, int]:
        """Two points with half the chance between them, and how many more pairs they should play."""
        total = np.append(0.0, self.steps.cumsum()) / max(self.steps.sum(), 1e-300)
        older = np.repeat(np.arange(len(self.steps)), 2)
        half_way = np.searchsorted(total, total[:-1] + 0.5)
        newer = np.clip(np.stack([half_way - 1, half_way], axis=1).ravel(), older + 1, len(self.steps))
        inside = np.clip(total[newer] - total[older], 1e-12, 1 - 1e-12)
        unbuilt = ~np.isin(np.arange(len(total)), list(built))
        worth = -inside * np.log(inside) - (1 - inside) * np.log(1 - inside)
        worth -= _COST_OF_A_BUILD * (1.0 * unbuilt[older] + unbuilt[newer])
        worth -= _COST_OF_LENGTH * (newer - older) / len(self.steps)
        best = int(worth.argmax())
        # Enough to show the drop at one standard error.
        pairs = max(_MIN_PAIRS, round(self.variance / self.drop**2))
        leader = int(self.steps.argmax())
        if total[leader + 1] - total[leader] >= 0.5:
            # These steps need no new builds, so they can be short, and overshoot the confidence by less.
            return leader, leader + 1, max(_MIN_PAIRS, pairs // 4)
        return int(older[best]), int(newer[best]), pairs


def plausible_drops(smallest: float) -> Floats:
    """Every scale of drop is taken to be as likely as any other."""
    return np.geomspace(min(smallest, _LARGEST_DROP / 2), _LARGEST_DROP, _SIZES)


def believe(commits: Sequence[int], probes: Sequence[Probe], drops: Floats, no_drop_prior: float = 0.5) -> Belief:
    """`commits` counts the suspects in each step. There must be a probe, and each must have pairs."""
    size = np.tile(drops, len(_DRIFTS))
    drift = (np.repeat(_DRIFTS, len(drops)) * size) ** 2
    suspects = np.append(0, np.cumsum(commits))
    # Each probe adds one term to the steps inside it and another to the rest, so keep running differences.
    changes = np.zeros((len(commits) + 1, len(size)))
    changes[0] = np.log(np.repeat(_DRIFT_PRIOR, len(drops)) / len(drops) * (1 - no_drop_prior))
    nothing = math.log(max(no_drop_prior, 1e-300))
    confirmed, variances = set(), []
    for probe in probes:
        mean, variance = steadied(probe.pentanomial)
        variances.append(variance)
        gain, noise = mean - 0.5, variance / sum(probe.pentanomial)
        span = suspects[probe.newer] - suspects[probe.older]
        outside = _log_normal(gain, noise + drift * span)
        inside = _log_normal(gain + size, noise + drift * (span - 1) + (_SIZE_TOLERANCE * size) ** 2)
        changes[0] += outside
        changes[probe.older] += inside - outside
        changes[probe.newer] -= inside - outside
        nothing += float(_log_normal(gain, noise))
        if probe.newer == probe.older + 1 and gain < -math.sqrt(noise):
            confirmed.add(probe.older)
    logs = changes.cumsum(axis=0)[:-1] + np.log(np.array(commits) / suspects[-1])[:, None]
    top = logs.max()
    weights = np.exp(logs - top)
    drop = float(np.exp(weights.sum(axis=0) @ np.log(size) / weights.sum()))
    steps = weights.sum(axis=1) / (weights.sum() + math.exp(min(nothing - top, 700)))
    return Belief(steps, drop, max(variances), frozenset(confirmed))


def _log_normal(miss: Floats | float, variance: Floats | float) -> Floats:
    return np.asarray(-(miss**2 / variance + np.log(variance)) / 2)
