"""Whether SPSA converges, in seeded simulation, when results are noisy and arrive late."""

import argparse
import random
import statistics

from crucible.report.words import table
from crucible.stats.elo import score_of
from crucible.stats.spsa import Parameter, Spsa, Tuning

_DRAWS = 0.5
_ELO_LOST_BY_EACH = 5


def simulate(count: int, pairs: int, lag: int, chance: random.Random) -> tuple[float, float]:
    """The Elo below the optimum, before and after. Each parameter starts two steps off, on a parabola."""
    parameters = tuple(
        Parameter(f"P{n}", bool(n % 2), 20 * chance.choice((-1, 1)), -100, 100, 10, 0.002) for n in range(count)
    )
    spsa = Spsa(Tuning(parameters, pairs, lag), str(chance.random()))

    def loss(values: list[float]) -> float:
        return sum(_ELO_LOST_BY_EACH * (value / 20) ** 2 for value in values)

    def game(score: float) -> int:
        return chance.choices((2, 1, 0), (max(0, score - _DRAWS / 2), _DRAWS, max(0, 1 - score - _DRAWS / 2)))[0]

    before, results = loss(spsa.values), []
    for number in range(pairs + lag):
        if number >= lag:
            spsa.observe(results[number - lag])
        if number < pairs:
            dev, base = spsa.trial(number)
            score = score_of(loss(base) - loss(dev))
            results.append(game(score) + game(score))
    return before, loss(spsa.values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parameters", type=int, default=20)
    parser.add_argument("--games", type=int, default=60_000)
    parser.add_argument("--trials", type=int, default=5)
    options, rows = parser.parse_args(), []
    for lag in (1, 32, 300, 4096):
        runs = [simulate(options.parameters, options.games // 2, lag, random.Random(n)) for n in range(options.trials)]
        rows.append([str(lag), *(f"{statistics.fmean(column):.1f}" for column in zip(*runs, strict=True))])
    print(table(["Pairs in flight", "Elo below the optimum, before", "After"], rows))


if __name__ == "__main__":
    main()
