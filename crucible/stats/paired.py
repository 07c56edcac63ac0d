"""The difference between two players' scores against the same opponents, from the same openings."""

import math
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

# One unseen difference of half a game keeps a few equal pairs from claiming an interval of no width.
_UNSEEN_SQUARE = 25.0**2


class GateVerdict(StrEnum):
    PASS = "Pass"
    FAIL = "Fail"
    TIE = "Tie"


def paired_difference(candidate: Sequence[int], baseline: Sequence[int]) -> tuple[float, float]:
    """The mean difference and its 95% half-width, in percentage points, from each pair's half points."""
    from scipy.special import stdtrit

    differences = 25.0 * (np.array(candidate) - np.array(baseline))
    spare = max(1, len(differences) - 1)
    variance = (((differences - differences.mean()) ** 2).sum() + _UNSEEN_SQUARE) / spare
    return float(differences.mean()), float(stdtrit(spare, 0.975)) * math.sqrt(variance / len(differences))


def gate_verdict(difference: float, error: float, needed: float) -> GateVerdict:
    """A difference that noise alone explains never fails, and passes only a bar that is below zero."""
    if difference - error > needed:
        return GateVerdict.PASS
    return GateVerdict.FAIL if difference + error < needed and abs(difference) > error else GateVerdict.TIE
