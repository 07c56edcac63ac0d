"""Crucible beside fastchess: same engines, openings, hash and concurrency, with no adjudication.

Whole processes are timed, in turns, and medians are shown. Under a node limit the games are compared too.
"""

import argparse
import json
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import chess.pgn

from bench.watch import CRUCIBLE, Watched, make_project, run_daemon, watch
from crucible.books.deck import Deck
from crucible.books.shelf import Shelf
from crucible.matches.referee import EQUAL_PLAY_PAIRS
from crucible.play.arbiter import Arbiter, engine_fen
from crucible.report.words import table

CONTENDERS = ("fastchess", "match-pgn", "match", "daemon")


class Race:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.dev, self.base = options.engine.absolute(), (options.base or options.engine).absolute()
        shelf = Shelf(folder / "shelf")
        book = shelf.open(shelf.add(options.book, options.chess960).digest)
        deck = Deck(book, "book", "bench", chess960=options.chess960, laps=False)
        boards = (Arbiter(deck.draw().opening, options.chess960).board for _ in range(options.games // 2))
        (folder / "book.epd").write_text("".join(f"{engine_fen(board)}\n" for board in boards))

    def run(self, contender: str) -> Watched:
        pgn = self.folder / f"{contender}.pgn"
        pgn.unlink(missing_ok=True)
        if contender == "daemon":
            return self._daemon()
        command = self._fastchess(pgn) if contender == "fastchess" else self._match()
        command += ["--pgn", pgn] * (contender == "match-pgn")
        return watch(command, {self.dev.name[:15], self.base.name[:15]}, self.folder)

    def _fastchess(self, pgn: Path) -> list[object]:
        options = self.options
        limit = f"tc={options.tc}" if options.tc else f"nodes={options.nodes}"
        return [
            options.fastchess.absolute(),
            *("-engine", f"cmd={self.dev}", "name=dev", "-engine", f"cmd={self.base}", "name=base"),
            *("-each", limit, "option.Hash=16", "option.Threads=1", "-openings", "file=book.epd", "format=epd"),
            *("-rounds", options.games // 2, "-repeat", "-concurrency", options.concurrency, "-pgnout", f"file={pgn}"),
            *("-variant", "fischerandom") * options.chess960,
        ]

    def _match(self) -> list[object]:
        options = self.options
        return [
            *(*CRUCIBLE, "match", self.dev, self.base, "--games", options.games, "--book", "book.epd"),
            *(("--tc", options.tc) if options.tc else ("--nodes", options.nodes)),
            *("--concurrency", options.concurrency, "--no-adjudication", "--json"),
            *("--chess960",) * options.chess960,
        ]

    def _daemon(self) -> Watched:
        options, folder = self.options, Path(tempfile.mkdtemp(dir=self.folder))
        testing = f"""
            time_control = {json.dumps(options.tc) if options.tc else f"{{ nodes = {options.nodes} }}"}
            max_games = {options.games}
            concurrency = {options.concurrency}
            opening_book = "../book.epd"
            chess960 = {json.dumps(options.chess960)}
            adjudication = false
        """
        make_project(folder, self.dev, testing)
        return run_daemon(folder)

    def games(self, contender: str) -> list[tuple[str, str, str]]:
        with (self.folder / f"{contender}.pgn").open() as file:
            games = iter(lambda: chess.pgn.read_game(file), None)
            return [(g.board().epd(), " ".join(map(str, g.mainline_moves())), g.headers["Result"]) for g in games]

    def time_losses(self, contender: str, run: Watched) -> int:
        if contender == "fastchess":
            return (self.folder / "fastchess.pgn").read_text().count('"time forfeit"')
        return sum(kinds.get("time loss", 0) for kinds in json.loads(run.output)["faults_by_kind"].values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fastchess", type=Path, required=True, help="its executable")
    parser.add_argument("--engine", type=Path, required=True)
    parser.add_argument("--base", type=Path, help="default: the engine plays itself")
    parser.add_argument("--book", type=Path, help="default: the built-in book")
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--tc", help="a clock instead of a node limit")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--concurrency", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--chess960", action="store_true")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    options = parser.parse_args()
    contenders = list(options.only)
    if "daemon" in contenders and (options.base or (options.games > 2 * EQUAL_PLAY_PAIRS and not options.tc)):
        print(f"The daemon sits out: it plays one engine against itself, for at most {2 * EQUAL_PLAY_PAIRS} games.")
        contenders.remove("daemon")
    with tempfile.TemporaryDirectory() as folder:
        race = Race(options, Path(folder))
        rounds = [{contender: race.run(contender) for contender in contenders} for _ in range(options.repeats)]
        _report(race, {contender: [each[contender] for each in rounds] for contender in contenders})


def _report(race: Race, runs: dict[str, list[Watched]]) -> None:
    options = race.options
    rates = {name: statistics.median(options.games / run.seconds for run in each) for name, each in runs.items()}
    yardstick = next(iter(rates))
    rows = [
        [
            name,
            f"{rates[name]:.2f}",
            f"{rates[name] / rates[yardstick]:.2f}x",
            f"{statistics.median(options.games * options.concurrency / run.engine_cpu for run in each):.2f}",
            f"{statistics.median(run.engine_cpu / (run.engine_cpu + run.runner_cpu) for run in each):.1%}",
            str(race.time_losses(name, each[-1])),
            " ".join(f"{run.seconds:.1f}" for run in each),
        ]
        for name, each in runs.items()
    ]
    print(table(["Runner", "Games/s", f"vs {yardstick}", "Limit", "Engines' CPU", "Time losses", "Seconds"], rows))
    if not options.tc and {"fastchess", "match-pgn"} <= runs.keys():
        ours, theirs = Counter(race.games("match-pgn")), Counter(race.games("fastchess"))
        print(f"{(ours & theirs).total()} of {options.games} games have the same moves and result under both.")
        for runner, only in (("Crucible", ours - theirs), ("fastchess", theirs - ours)):
            for game in sorted(only)[:2]:
                print(f"Only under {runner}:", *game)


if __name__ == "__main__":
    main()
