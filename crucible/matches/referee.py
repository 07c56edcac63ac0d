"""When a match ends. Pairs come in their scheduled order, and how they are batched changes nothing."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from crucible.matches.tally import ARMS, Conclusion, Tally, dev_points, is_audited
from crucible.play.record import Pair
from crucible.stats import audit
from crucible.stats.llr import llr
from crucible.stats.sprt import Sprt, Verdict

EQUAL_PLAY_PAIRS = 500
_PLAYED_OUT_FROM = 250


def plays_out(number: int, tally: Tally) -> bool:
    """Whether a pair goes on past adjudication. It is scored the same either way."""
    return is_audited(number) or (tally.all_mirrored and _PLAYED_OUT_FROM <= number < EQUAL_PLAY_PAIRS)


def admit(tally: Tally, pairs: Sequence[Pair], sprt: Sprt | None) -> int:
    """Add pairs to the tally, up to the one that concludes the match. Return how many were added."""
    ratios: list[float] | list[None] = [None] * len(pairs)
    if sprt and pairs:
        steps = np.eye(5)[[dev_points(pair) for pair in pairs]]
        ratios = llr(steps.cumsum(axis=0) + tally.pentanomial, sprt).tolist()
    before = tally.pairs
    for pair, ratio in zip(pairs, ratios, strict=True):
        if tally.conclusion:
            break
        tally.add(pair)
        tally.llr = ratio
        tally.conclusion = _conclusion(tally, pair, sprt)
    return tally.pairs - before


def closed(tally: Tally, reason: Conclusion) -> Tally:
    """A copy of the tally, concluded because there are no more pairs to play."""
    final = copy.deepcopy(tally)
    final.conclusion = Conclusion.MOSTLY_FAULTS if _faults(tally) > tally.pairs else reason
    return final


def _conclusion(tally: Tally, latest: Pair, sprt: Sprt | None) -> Conclusion | None:
    # Before the end, "most games" must be clear of chance by two standard deviations.
    if (latest.games[0].fault or latest.games[1].fault) and _faults(tally) > tally.pairs + math.sqrt(tally.games):
        return Conclusion.MOSTLY_FAULTS
    if is_audited(tally.pairs - 1):
        if audit.evidence_of_bias(tally.audit.pairs_for_dev, tally.audit.pairs_for_base) >= audit.CONDEMNING:
            return Conclusion.BIASED_ADJUDICATION
        if audit.evidence_of_errors(tally.audit.wrong, tally.audit.games) >= audit.CONDEMNING:
            return Conclusion.WRONG_ADJUDICATION
    if sprt is None or tally.llr is None:
        return None
    if tally.all_mirrored:
        if tally.pairs < EQUAL_PLAY_PAIRS:
            return None
        reason = Conclusion.EQUAL_PLAY if tally.all_mirrored_to_end else Conclusion.HIDDEN_BY_ADJUDICATION
        return closed(tally, reason).conclusion
    verdict = sprt.verdict(tally.llr, tally.games)
    # Wide bounds can be crossed before the audit has had time to condemn what it already suspects.
    if verdict is None or audit.evidence_of_errors(tally.audit.wrong, tally.audit.games) >= audit.SUSPICIOUS:
        return None
    bound = sprt.bounds[verdict == Verdict.H1]
    if llr(tally.sound_pentanomial, sprt)[0] / bound < 0.5:
        return closed(tally, Conclusion.DECIDED_BY_FAULTS).conclusion
    return closed(tally, Conclusion.H1 if verdict == Verdict.H1 else Conclusion.H0).conclusion


def _faults(tally: Tally) -> int:
    # Both arms together: two that always crash on their first move each lose only half the games.
    return sum(tally.fault_count(arm) for arm in ARMS)
