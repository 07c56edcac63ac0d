"""How often the SPRT is wrong, and how well its length is forecast, in seeded simulation."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench.simulated import chances, play_to_verdict
from crucible.report.words import table
from crucible.stats.forecast import expected_pairs
from crucible.stats.sprt import Sprt, Verdict

CASES = [
    (Sprt(0, 5), "typical"),
    (Sprt(0, 5, model="logistic"), "typical"),
    (Sprt(-10, 10), "drawish"),
    (Sprt(0, 30), "typical"),
    (Sprt(0, 100), "wild"),
    (Sprt(0, 100), "drawish"),
    (Sprt(0, 300), "typical"),
    (Sprt(0, 20, model="logistic"), "drawish"),
    (Sprt(0, 100, model="logistic"), "wild"),
]


def measure(sprt: Sprt, shape: str, runs: int) -> list[str]:
    random = np.random.default_rng(1)
    row = [str(sprt), shape]
    for elo, wrong in ((sprt.elo0, Verdict.H1), (sprt.elo1, Verdict.H0)):
        odds = chances(elo, sprt.model, shape)
        tallies = [play_to_verdict(sprt, odds, random) for _ in range(runs)]
        row.append(f"{np.mean([tally.verdict == wrong for tally in tallies]):.1%}")
    return [*row, f"{np.mean([tally.games for tally in tallies]):.0f}", f"{2 * expected_pairs(sprt, elo):.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="tests under each hypothesis")
    runs = parser.parse_args().runs
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(measure, *zip(*CASES, strict=True), [runs] * len(CASES)))
    print(table(["Bounds", "Results", "False H1", "False H0", "Mean games at elo1", "Forecast"], rows))
    print(f"alpha = beta = 5%; 95% sampling error ±{1.96 * math.sqrt(0.05 * 0.95 / runs):.1%}")


if __name__ == "__main__":
    main()
