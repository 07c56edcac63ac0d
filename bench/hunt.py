"""Regression hunts on made-up histories, through the real planner, against bisection by an SPRT per probe."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache

import numpy as np

from bench.simulated import chances, play_to_verdict
from crucible.report.words import table
from crucible.stats.changepoint import Probe, believe
from crucible.stats.elo import PAIR_SCORES
from crucible.stats.sprt import Sprt, Verdict
from crucible.studies.hunt import drops_for

COMMITS = 128
CONFIDENCE = 0.95
MAX_PAIRS = 50_000 * 7
odds = lru_cache(chances)


def hunt(strength: np.ndarray, random: np.random.Generator, known_drop: float | None) -> tuple[int | None, float, int]:
    """The step blamed, the confidence claimed and the games. A known drop needs no confirming."""
    test, counts, games = Sprt().non_regression(), {}, 0
    if known_drop:
        drops, no_drop = np.array([0.5 - odds(-known_drop) @ PAIR_SCORES]), 0.0
        counts[0, COMMITS] = random.multinomial(1, odds(strength[-1]))
    else:
        drops, no_drop = drops_for(test), 0.5
        tally = play_to_verdict(test, odds(strength[-1]), random)
        counts[0, COMMITS] = np.array(tally.pentanomial)
        if tally.verdict == Verdict.H1:
            return None, 0.0, tally.games
    while True:
        games = 2 * sum(each.sum() for each in counts.values())
        belief = believe([1] * COMMITS, [Probe(*ends, each.tolist()) for ends, each in counts.items()], drops, no_drop)
        culprit = belief.culprit(CONFIDENCE)
        if culprit is not None or belief.no_drop >= CONFIDENCE or games > 2 * MAX_PAIRS:
            return culprit, float(belief.steps.max()), games
        older, newer, pairs = belief.next_probe({point for ends in counts for point in ends})
        played = random.multinomial(pairs, odds(round(strength[newer] - strength[older], 1)))
        counts[older, newer] = counts.get((older, newer), 0) + played


def bisection(strength: np.ndarray, random: np.random.Generator, drop: float) -> tuple[int, float, int]:
    error = 1 - CONFIDENCE ** (1 / math.log2(COMMITS))
    good, bad, games = 0, COMMITS, 0
    while bad - good > 1:
        middle = (good + bad) // 2
        tally = play_to_verdict(Sprt(-drop, 0, error, error), odds(strength[middle] - strength[good]), random)
        good, bad = (good, middle) if tally.verdict == Verdict.H0 else (middle, bad)
        games += tally.games
    return good, CONFIDENCE, games


def trial(case: str, seed: int) -> tuple[bool, bool, float, int]:
    random = np.random.default_rng(seed)
    steps = random.normal(0, 1, COMMITS) if "drift" in case else np.zeros(COMMITS)
    drop = round(math.exp(random.uniform(math.log(10), math.log(100)))) if "10 to 100" in case else 15 * ("15" in case)
    culprit = random.integers(COMMITS)
    steps[culprit] = -drop
    strength = np.append(0.0, steps.cumsum()).round(1)
    if case.startswith("SPRT"):
        blamed, claimed, games = bisection(strength, random, drop)
    else:
        blamed, claimed, games = hunt(strength, random, drop if " known" in case else None)
    return blamed is not None, bool(drop) and blamed == culprit, claimed, games


CASES = (
    "SPRT bisection, 15 nElo known",
    "Crucible, 15 nElo known",
    "Crucible, 15 nElo unknown",
    "Crucible, 10 to 100 nElo unknown",
    "Crucible, 10 to 100 nElo unknown, others drift by 1",
    "Crucible, no drop",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials, rows = parser.parse_args().trials, []
    with ProcessPoolExecutor() as pool:
        for case in CASES:
            named, right, claimed, games = np.array(list(pool.map(trial, [case] * trials, range(trials)))).T
            accuracy = [f"{share.sum() / named.sum():.1%}" if named.any() else "" for share in (right, claimed * named)]
            rows.append([case, f"{named.mean():.1%}", *accuracy, f"{games.mean():,.0f}"])
    print(table(["Method and drop", "Names a commit", "Right", "Claimed", "Mean games"], rows))


if __name__ == "__main__":
    main()
