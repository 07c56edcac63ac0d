"""What adjudication saves: information per core-second on a known handicap, against playing every game out.

Each game is played to its end once, and scored both ways, so the two estimates share their noise.
Information is t² of the pair scores. The adjudicated cost includes the audited pairs in full.
"""

import argparse
import multiprocessing
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from crucible.books.deck import Deck
from crucible.books.shelf import Shelf
from crucible.matches.tally import is_audited
from crucible.play import probe
from crucible.play.engine import Engine
from crucible.play.game import play_game
from crucible.play.record import Ending, Opening
from crucible.play.rules import Adjudication, Limit, Rules
from crucible.report.words import table
from crucible.stats.elo import elo_of
from crucible.workers.cores import allowed_cpus


class Handicapped(Engine):
    """Gets `odds` times the nodes, or a clock that runs that much slower. Notes when each move came."""

    def __init__(self, launch, odds: float, moments: list[float]) -> None:
        super().__init__(launch)
        self._odds, self._moments = odds, moments

    def search(self, command: bytes, seconds: float):
        position, _, go = command.rpartition(b"go ")
        words = [b"%d" % (int(word) * self._odds) if word.isdigit() else word for word in go.split()]
        move, score, depth, took = super().search(b"%bgo %b\n" % (position, b" ".join(words)), seconds * self._odds)
        self._moments.append(time.monotonic())
        return move, score, depth, took / self._odds


def play(cpu: int, options: argparse.Namespace, openings: list[Opening]) -> list[np.ndarray]:
    """For each pair: dev's points and the seconds, adjudicated and played out; games cut, wrong, and flagged."""
    os.sched_setaffinity(0, {cpu})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    rules = Rules(Limit.parse_clock(options.tc) if options.tc else Limit(nodes=options.nodes), Adjudication())
    binary, moments, rows = options.engine.absolute(), [], []
    launch = probe.inspect(binary, binary.parent, tuple(o.split("=") for o in options.option), (("Hash", "16"),), rules)
    engines = [Handicapped(launch, odds, moments) for odds in (options.odds, 1)]
    for opening in openings:
        row = np.zeros(7)
        for white in (0, 1):
            moments[:] = [time.monotonic()]
            for engine in engines:
                engine.new_game()
            game = play_game(engines[white], engines[1 - white], opening, rules, play_out=True)
            true = game.result if game.played_out is None else game.played_out
            points = [2 - result if white else result for result in (game.result, true)]
            cut, flagged = game.played_out is not None, bool(game.fault and game.fault.kind == Ending.FLAG)
            row += [
                *points,
                moments[game.plies] - moments[0],
                moments[-1] - moments[0],
                cut,
                true != game.result,
                flagged,
            ]
            if game.fault:
                for engine in engines:
                    engine.close()
                engines = [Handicapped(launch, odds, moments) for odds in (options.odds, 1)]
        rows.append(row)
    return rows


def figures(rows: np.ndarray) -> list[float]:
    scores, seconds = rows[:, :2] / 4, rows[:, 2:4].sum(axis=0)
    elo = [elo_of(mean) for mean in scores.mean(axis=0)]
    information = (scores.mean(axis=0) - 0.5) ** 2 / scores.var(axis=0)
    return [*elo, elo[0] / elo[1], seconds[1] / seconds[0], information[0] / seconds[0] / (information[1] / seconds[1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, required=True)
    parser.add_argument("--nodes", type=int, default=2000)
    parser.add_argument("--tc", help="a clock instead of a node limit")
    parser.add_argument("--odds", type=float, default=1.2)
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--option", action="append", default=[], metavar="K=V")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        shelf = Shelf(Path(folder))
        deck = Deck(shelf.open(shelf.add(None, False).digest), "built-in", "bench", chess960=False, laps=False)
        openings = [deck.draw().opening for _ in range(options.pairs)]
    cpus = allowed_cpus()
    with multiprocessing.Pool(len(cpus)) as pool:
        shares = pool.starmap(play, [(cpu, options, openings[n :: len(cpus)]) for n, cpu in enumerate(cpus)])
    rows = np.concatenate(shares)
    audited = [is_audited(number) for number in range(len(rows))]
    rows[audited, 2] = rows[audited, 3]
    random = np.random.default_rng(1)
    low, high = np.percentile([figures(random.choice(rows, len(rows))) for _ in range(1000)], [2.5, 97.5], axis=0)
    names = (
        "Elo, adjudicated",
        "Elo, played out",
        "Ratio of the two",
        "Games per core-second",
        "Information per core-second",
    )
    body = [
        [name, f"{x:.2f}", f"{a:.2f} to {b:.2f}"] for name, x, a, b in zip(names, figures(rows), low, high, strict=True)
    ]
    print(table(["Figure", "Value", "95% interval"], body))
    cut, wrong, flagged = rows[:, 4:].sum(axis=0)
    print(
        f"{2 * len(rows)} games, {cut:.0f} adjudicated, {wrong / cut:.1%} of those wrongly; {flagged:.0f} time losses."
    )


if __name__ == "__main__":
    main()
