"""The wait for verdicts when experiments are pushed together: the real scheduler against two yardsticks."""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench.simulated import chances
from crucible import scheduler
from crucible.report.words import table
from crucible.scheduler import Claim, Lane, Seat
from crucible.stats.forecast import remaining_pairs
from crucible.stats.llr import llr
from crucible.stats.sprt import Sprt

SPRT = Sprt(0, 5)
BUDGET_PAIRS = 50_000
# The test and the scheduler are asked after this many pairs, which take a second each on all the cores together.
STEP_PAIRS = 50


def forecasts(nelo: float, random: np.random.Generator) -> tuple[list[float], int]:
    """One experiment's forecast of its remaining pairs after each step, and the pairs that it took."""
    counts = random.multinomial(STEP_PAIRS, chances(nelo), BUDGET_PAIRS // STEP_PAIRS).cumsum(axis=0)
    expected = []
    for before, ratio in zip([[0] * 5, *counts[:-1].tolist()], [0.0, *llr(counts[:-1], SPRT)], strict=True):
        if SPRT.verdict(ratio, 2 * sum(before)):
            break
        expected.append(min(remaining_pairs(SPRT, before, ratio), BUDGET_PAIRS - sum(before)))
    return expected, STEP_PAIRS * len(expected)


def trial(seed: int, experiments: int) -> tuple[np.ndarray, list[tuple[float, int]]]:
    """Times of the verdicts in order, under each rule, then the forecast and true pairs left after 20 steps."""
    random = np.random.default_rng(seed)
    expected, lengths = zip(*(forecasts(nelo, random) for nelo in random.normal(-3, 10, experiments)), strict=True)
    played = dict.fromkeys(range(experiments), 0)
    now, seat, verdicts = 0.0, None, []
    while played:
        claims = [
            Claim(key, Lane.EXPERIMENT, key, expected[key][pairs // STEP_PAIRS] if pairs else None)
            for key, pairs in played.items()
        ]
        key = scheduler.choose(claims, seat).key
        pairs = min(STEP_PAIRS, lengths[key] - played[key])
        seat = Seat(key, pairs + (seat.seconds if seat and seat.key == key else 0))
        now, played[key] = now + pairs, played[key] + pairs
        if played[key] == lengths[key]:
            del played[key]
            verdicts.append(now)
    waits = np.array([np.cumsum(lengths), verdicts, np.cumsum(sorted(lengths))])
    left = [
        (each[20], length - 20 * STEP_PAIRS) for each, length in zip(expected, lengths, strict=True) if len(each) > 20
    ]
    return waits, left


def cuts(waits: np.ndarray) -> np.ndarray:
    """For each rule, how much shorter the mean wait and the fourth verdict's are than under the first."""
    mean = np.stack([waits.mean(axis=(0, 2)), waits[:, :, 3].mean(axis=0)], axis=1)
    return mean[0] / mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    with ProcessPoolExecutor() as pool:
        waits, left = zip(*pool.map(trial, range(trials), [8] * trials), strict=True)
    waits, random = np.array(waits), np.random.default_rng(1)
    low, high = np.percentile([cuts(random.choice(waits, trials)) for _ in range(1000)], [2.5, 97.5], axis=0)
    rows = [
        [name, f"{2 * waits[:, n].mean():,.0f}"]
        + [f"{x:.2f}x ({a:.2f} to {b:.2f})" for x, a, b in zip(cuts(waits)[n], low[n], high[n], strict=True)]
        for n, name in enumerate(("first come, first served", "Crucible", "knowing the future"))
    ]
    print(table(["Rule", "Mean wait (games)", "Mean wait cut", "Fourth verdict's wait cut"], rows))
    forecast, actual = np.concatenate([each for each in left if each]).mean(axis=0)
    print(f"After {40 * STEP_PAIRS} games, the rest was forecast at {2 * forecast:,.0f} and was {2 * actual:,.0f}.")


if __name__ == "__main__":
    main()
