"""The wait for verdicts when experiments are pushed together: the real scheduler against two yardsticks."""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench.simulated import PAIRS, chances
from crucible import scheduler
from crucible.matches.referee import admit
from crucible.matches.tally import Tally
from crucible.report.words import table
from crucible.scheduler import Claim, Lane, Seat
from crucible.stats.forecast import remaining_pairs
from crucible.stats.sprt import Sprt

SPRT = Sprt(0, 5)
BUDGET_PAIRS = 50_000
# The scheduler is asked after this many pairs, which take a second each on all the cores together.
STEP_PAIRS = 50


def forecasts(nelo: float, random: np.random.Generator) -> tuple[list[float], int]:
    """One experiment's forecast of its remaining pairs after each step, and the pairs that it took."""
    points = random.choice(5, BUDGET_PAIRS, p=chances(nelo)).tolist()
    tally, expected = Tally(), []
    while not tally.conclusion and tally.pairs < BUDGET_PAIRS:
        forecast = remaining_pairs(SPRT, tally.pentanomial, tally.llr or 0.0)
        expected.append(min(forecast, BUDGET_PAIRS - tally.pairs))
        admit(tally, [PAIRS[each] for each in points[tally.pairs : tally.pairs + STEP_PAIRS]], SPRT)
    return expected, tally.pairs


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials = parser.parse_args().trials
    with ProcessPoolExecutor() as pool:
        waits, left = zip(*pool.map(trial, range(trials), [8] * trials), strict=True)
    mean = np.mean(waits, axis=0)
    rows = [
        [name, f"{2 * row.mean():,.0f}", f"{mean[0].mean() / row.mean():.2f}x", f"{mean[0][3] / row[3]:.2f}x"]
        for name, row in zip(("first come, first served", "Crucible", "knowing the future"), mean, strict=True)
    ]
    print(table(["Rule", "Mean wait (games)", "Mean wait cut", "Fourth verdict's wait cut"], rows))
    forecast, actual = np.concatenate([each for each in left if each]).mean(axis=0)
    print(f"After {40 * STEP_PAIRS} games, the rest was forecast at {2 * forecast:,.0f} and was {2 * actual:,.0f}.")


if __name__ == "__main__":
    main()
