"""The timeline's error on made-up histories, through the real planner, referee and fit."""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench.simulated import chances, play
from crucible.matches.tally import Tally
from crucible.report.words import table
from crucible.stats.elo import differs_from_level
from crucible.stats.forecast import expected_pairs
from crucible.stats.ratings import Edge, fit
from crucible.stats.sprt import Sprt
from crucible.studies.timeline_plan import Played, Point, next_round

SHAPE = "fast clock"


def history(commits: int, random: np.random.Generator) -> tuple[list[Point], np.ndarray]:
    """43% keep their bench, and one in ten of those changes the strength all the same."""
    keeps = random.random(commits) < 0.43
    steps = random.normal(2, 4, commits) * (~keeps | (random.random(commits) < 0.1))
    start = random.integers(1000)
    return [Point(start + n, n % 50 == 20, bool(keeps[n])) for n in range(commits)], steps.cumsum() - steps[0]


def planned(points: list[Point], truth: np.ndarray, games: int, sprt: Sprt, random: np.random.Generator) -> list[Edge]:
    tallies, odds, played, left = {}, {}, {}, games // 2
    long_pairs = round(expected_pairs(sprt, (sprt.elo0 + sprt.elo1) / 2))
    while left and (steps := next_round(points, played, 50_000, long_pairs)):
        for step in steps:
            key = step.base, step.dev
            if key not in tallies:
                tallies[key], odds[key] = Tally(), chances(truth[step.dev] - truth[step.base], "logistic", SHAPE)
            tally, test = tallies[key], sprt if step.is_between_neighbours else None
            left -= play(tally, test, odds[key], min(left, step.pairs - tally.pairs), random)
            played[key] = Played(tally.pairs, bool(tally.conclusion), differs_from_level(tally.pentanomial))
    return [Edge.of(*key, tally.pentanomial, sprt, tally.verdict) for key, tally in tallies.items() if tally.pairs]


def chain(truth: np.ndarray, games: int, random: np.random.Generator) -> list[Edge]:
    pairs = games // 2 // (len(truth) - 1)
    return [
        Edge.of(n, n + 1, random.multinomial(pairs, chances(step, "logistic", SHAPE)).tolist())
        for n, step in enumerate(np.diff(truth))
    ]


def trial(seed: int, commits: int, games: int, sprt: Sprt) -> list[list[float]]:
    """The mean squared error, the coverage and the mean error, for the chain and for the planner."""
    random = np.random.default_rng(seed)
    points, truth = history(commits, random)
    figures = []
    for edges in (chain(truth, games, random), planned(points, truth, games, sprt, random)):
        ratings = fit(edges, 0)
        elo, error = np.array([ratings[n] for n in range(1, commits)]).T
        miss = elo - truth[1:]
        figures.append([np.mean(miss**2), np.mean(np.abs(miss) <= error), np.mean(miss)])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--commits", type=int, default=128)
    parser.add_argument("--games", type=int, default=200_000)
    parser.add_argument("--elo1", type=float, default=5, help="wider bounds let more SPRTs stop")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        futures = [
            pool.submit(trial, n, options.commits, options.games, Sprt(0, options.elo1)) for n in range(options.trials)
        ]
        means = np.mean([future.result() for future in futures], axis=0)
    rows = [
        [name, f"{squared**0.5:.1f}", f"{covered:.1%}", f"{bias:+.1f}"]
        for name, (squared, covered, bias) in zip(("neighbours only", "Crucible"), means, strict=True)
    ]
    print(table(["Plan", "RMS error (Elo)", "95% intervals cover", "Mean error"], rows))


if __name__ == "__main__":
    main()
