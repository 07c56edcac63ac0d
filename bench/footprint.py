"""Memory over a long match, the time to a first game with large books, and how quickly commands answer."""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.watch import CRUCIBLE, make_project, run_daemon, watch
from crucible.books.entries import read_entries
from crucible.books.shelf import BUILT_IN
from crucible.report.words import table


def seconds(arguments: list[object], cwd: Path, repeats: int = 5) -> float:
    def once() -> float:
        started = time.monotonic()
        done = subprocess.run([*CRUCIBLE, *map(str, arguments)], cwd=cwd, check=False, capture_output=True)
        assert b"Error" not in done.stderr, done.stderr
        return time.monotonic() - started

    return statistics.median(once() for _ in range(repeats))


def books(options: argparse.Namespace, folder: Path) -> None:
    huge = folder / "2.6-million-lines.epd"
    lines = itertools.cycle(entry for _, entry in read_entries(BUILT_IN))
    with huge.open("w") as file:
        file.writelines(f"{line} 0 {n % 9000 + 1}\n" for n, line in zip(range(2_600_000), lines, strict=False))
    rows = []
    for book in (*options.book, huge):
        command = [
            *CRUCIBLE,
            "match",
            options.engine,
            options.engine,
            "--nodes",
            1,
            "--games",
            2,
            "--book",
            book.absolute(),
        ]
        run = watch(command + ["--chess960"] * ("FRC" in book.name), {options.engine.name}, folder)
        rows.append([book.name, f"{run.seconds:.1f} s", f"{max(run.main_megabytes):.0f} MB"])
    print(table(["Book", "Start to end of the first pair", "Main process"], rows), end="\n\n")


def daemon(options: argparse.Namespace, folder: Path) -> None:
    """Openings near the fifty-move rule keep most games short, so that 100,000 of them take minutes."""
    (folder / "short.epd").write_text("".join(f"{entry} 99 60\n" for _, entry in read_entries(BUILT_IN)))
    testing = f'time_control.nodes = 1\nmax_games = {options.games}\nhash_mb = 1\nopening_book = "short.epd"'
    testing += "\nadjudication = false"
    make_project(folder, options.engine, testing, "--dev-option", options.dev_option)
    run = run_daemon(folder)
    print(json.loads(run.output)["games"], "games:")
    rows = [
        [
            name,
            *(f"{samples[int(len(samples) * share)]:.0f} MB" for share in (0.1, 0.5, 0.95)),
            f"{max(samples):.0f} MB",
        ]
        for name, samples in (("daemon", run.main_megabytes), ("largest worker", run.worker_megabytes))
    ]
    print(table(["Resident memory", "At 10% of the time", "50%", "95%", "Peak"], rows), end="\n\n")
    commands = ["--help"], ["status"], ["experiments"], ["experiments", "1"], ["log"], ["estimate"]
    print(table(["Command", "Median"], [[" ".join(each), f"{seconds(each, folder):.2f} s"] for each in commands]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--dev-option", default="Use NNUE=false", help="one that makes the arms play differently")
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--book", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        books(options, Path(folder))
        daemon(options, Path(folder))


if __name__ == "__main__":
    main()
