"""Whether adjudication can be trusted, from pairs that were adjudicated and then played out.

Both tests are looked at after every pair, so each is a likelihood ratio mixed over alternatives: by
Ville's inequality, a sound match ever reaches 1 / p with probability p at most.
"""

import math
from collections.abc import Iterable

_TOLERATED_WRONG_SHARE = 0.1
_WRONG_SHARES = (0.15, 0.2, 0.3, 0.5, 0.9)
_LOPSIDED_SHARES = (0.65, 0.8, 0.95, 0.35, 0.2, 0.05)

# The two tests together condemn a sound match less than once in a hundred.
CONDEMNING = math.log(1 / 0.004)
SUSPICIOUS = math.log(3)


def evidence_of_bias(favouring_dev: int, favouring_base: int) -> float:
    """Log evidence that the errors favour one arm, from counts of pairs."""
    return _mixture(favouring_dev, favouring_base, 0.5, _LOPSIDED_SHARES)


def evidence_of_errors(wrong: int, adjudicated: int) -> float:
    """Log evidence that more than a tenth of adjudications are wrong, from counts of games."""
    # Each game counts half, which holds even if a pair's two games always fail together.
    return _mixture(wrong / 2, (adjudicated - wrong) / 2, _TOLERATED_WRONG_SHARE, _WRONG_SHARES)


def _mixture(hits: float, misses: float, null: float, alternatives: Iterable[float]) -> float:
    ratios = [hits * math.log(p / null) + misses * math.log((1 - p) / (1 - null)) for p in alternatives]
    top = max(ratios)
    return top + math.log(sum(math.exp(ratio - top) for ratio in ratios) / len(ratios))
