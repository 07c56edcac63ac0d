"""The command line. Commands import what they need when they run, so that the others start quickly."""

import io
import os
import sqlite3
import sys
from typing import Annotated

import typer

from crucible import __version__
from crucible.cli import (
    book,
    cluster,
    daemon,
    decisions,
    evidence,
    experiments,
    main_lane,
    match,
    setup,
    statistics,
    training,
)
from crucible.errors import CrucibleError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

for command in (
    setup.demo,
    setup.init,
    setup.doctor,
    daemon.run,
    daemon.status,
    daemon.log,
    daemon.dashboard,
    daemon.monitor,
    experiments.experiments,
    experiments.experiment,
    experiments.pause,
    experiments.resume,
    experiments.cancel,
    experiments.requeue,
    experiments.pgn,
    main_lane.timeline,
    main_lane.bisect,
    main_lane.gate,
    main_lane.export,
    evidence.census,
    decisions.check,
    decisions.judge,
    evidence.features,
    evidence.ablate,
    training.tune,
    training.selfplay_data,
    cluster.invite,
    cluster.worker,
    cluster.workers,
    cluster.purge,
    match.match,
    statistics.sprt,
    statistics.estimate,
    book.book,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"crucible {__version__}")
        raise typer.Exit


@app.callback()
def _crucible(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Push an exp/* branch of your chess engine, and get an SPRT verdict.

    New here? Try `crucible demo`, then `crucible init`.
    """


def main() -> None:
    # The statistics use tiny arrays, and idle BLAS threads would spin on cores that games need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="replace")
    try:
        app(prog_name="crucible")
    except (CrucibleError, OSError, sqlite3.Error) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, CrucibleError) else 1)
