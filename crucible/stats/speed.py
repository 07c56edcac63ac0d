"""A ratio of speeds from noisy samples of it."""

import math
from collections.abc import Sequence

import numpy as np

_TRIMMED = 0.2


def speed_ratio(samples: Sequence[float]) -> tuple[float, float, float]:
    """The estimate and its 95% interval, from at least five samples.

    A trimmed mean of logarithms with Tukey and McLaughlin's interval, since a busy moment spoils a whole sample.
    """
    from scipy.special import stdtrit

    logs, cut = np.sort(np.log(samples)), int(_TRIMMED * len(samples))
    kept = logs[cut : len(logs) - cut]
    winsorized = logs.clip(kept[0], kept[-1])
    error = math.sqrt(winsorized.var() * len(logs) / (len(kept) * (len(kept) - 1)))
    middle, half = float(kept.mean()), float(stdtrit(len(kept) - 1, 0.975)) * error
    return math.exp(middle), math.exp(middle - half), math.exp(middle + half)
