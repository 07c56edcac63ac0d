"""Tuning, self-play and remote workers beside `crucible match`, and the memory that an export takes.

Rates are in plies a second too, since each kind of run plays games of its own length.
"""

import argparse
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from bench.watch import CRUCIBLE, make_repository, watch
from crucible.report.words import table
from tests.support.world import eventually, free_port

_KINDS = "match", "experiment", "tune", "selfplay", "cluster"


def play(kind: str, options: argparse.Namespace, folder: Path) -> tuple[float, float | None]:
    """Games and plies a second."""
    testing = f"time_control.nodes = {options.nodes}\nmax_games = {options.games}\nadjudication = false\n"
    testing += f'concurrency = 0\n[cluster]\nlisten = "127.0.0.1:{free_port()}"' * (kind == "cluster")
    make_repository(folder, options.engine, testing)
    (folder / "params.txt").write_text(options.parameter)
    limit = "--games", options.games, "--nodes", options.nodes
    command = {
        "match": ["match", options.engine, options.engine, *limit, "--no-adjudication"],
        "tune": ["tune", "--params", "params.txt", "--games", options.games, "--wait"],
        "selfplay": ["selfplay-data", *limit, "--wait"],
    }.get(kind, ["experiment", "main", "--wait"])
    with ExitStack() as stack:
        if kind == "cluster":
            start_workers(stack, folder, [CRUCIBLE] * 2, 1)
        seconds = watch([*CRUCIBLE, *command], set(), folder).seconds
    if kind == "match":
        return options.games / seconds, None
    with closing(sqlite3.connect(folder / ".crucible/crucible.db")) as db:
        games, plies = db.execute("SELECT count(*), sum(plies) FROM game_results").fetchone()
        if options.from_first_game:
            seconds = db.execute("SELECT max(played_at) - started_at FROM pairs, matches").fetchone()[0]
    return games / seconds, plies / seconds


def start_workers(stack: ExitStack, folder: Path, programs: list[list[str]], cores: int) -> None:
    subprocess.run([*CRUCIBLE, "invite", "--output", "invite.pem"], cwd=folder, check=True, capture_output=True)
    for n, program in enumerate(programs):
        command = [*program, "worker", "invite.pem", "--concurrency", str(cores), "--data-dir", f"worker-{n}"]
        stack.callback(stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)).kill)
        eventually((folder / f"worker-{n}/name").exists)


def intake(options: argparse.Namespace, folder: Path) -> None:
    """The daemon's own limit, with workers that play nothing."""
    testing = (
        f'time_control = "10+0.1"\nmax_games = 100000\nconcurrency = 0\n[cluster]\nlisten = "127.0.0.1:{free_port()}"'
    )
    make_repository(folder, options.engine, testing)
    with ExitStack() as stack:
        start_workers(stack, folder, [[sys.executable, str(Path(__file__).with_name("stand_in.py"))]] * 2, 4)
        run = watch([*CRUCIBLE, "experiment", "main", "--wait"], set(), folder)
    with closing(sqlite3.connect(folder / ".crucible/crucible.db")) as db:
        pairs, seconds = db.execute("SELECT count(*), max(played_at) - min(played_at) FROM pairs").fetchone()
    print(f"{pairs} pairs at {pairs / seconds:.0f} a second; the daemon peaked at {max(run.main_megabytes):.0f} MB")


def export(options: argparse.Namespace, folder: Path) -> None:
    make_repository(folder, options.engine, "adjudication = false")
    watch([*CRUCIBLE, "selfplay-data", "--games", 10_500, "--nodes", 1, "--wait"], set(), folder)
    started = time.monotonic()
    run = watch([*CRUCIBLE, "selfplay-data", "--from-games", 1, "--output-dir", "again", "--wait"], set(), folder)
    print(f"{run.output.splitlines()[1]}, in {time.monotonic() - started:.0f} s")
    for name, samples in (("main process", run.main_megabytes), ("largest worker", run.worker_megabytes)):
        print(f"{name}:", *(f"{samples[int(len(samples) * share)]:.0f} MB" for share in (0.2, 0.5, 0.9)))
    print(f"The database has {(folder / '.crucible/crucible.db').stat().st_size / 10_500:.0f} bytes a game.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--parameter", default="Move Overhead, int, 50, 0, 100, 5, 0.002", help="a line to tune")
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--games", type=int, default=600)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=_KINDS, default=_KINDS)
    parser.add_argument("--from-first-game", action="store_true", help="leave out start-up, joining and building")
    parser.add_argument("--instead", choices=("intake", "export"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.instead:
            return {"intake": intake, "export": export}[options.instead](options, Path(scratch))
        rounds = [
            [play(kind, options, Path(tempfile.mkdtemp(dir=scratch))) for kind in options.only]
            for _ in range(options.repeats)
        ]
    rates = [[statistics.median(run[n] or 0 for run in runs) for n in (0, 1)] for runs in zip(*rounds, strict=True)]
    rows = [
        [kind, f"{games:.1f}", f"{games / rates[0][0]:.0%}", f"{plies:.0f}" * bool(plies)]
        for kind, (games, plies) in zip(options.only, rates, strict=True)
    ]
    return print(table(["Run", "Games/s", f"Of {options.only[0]}", "Plies/s"], rows))


if __name__ == "__main__":
    main()
