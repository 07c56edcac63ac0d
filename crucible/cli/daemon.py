"""run, and the ways to watch it."""

import sys
import time
from contextlib import closing
from typing import Annotated

import typer

from crucible.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, NoWeb, open_project, print_json
from crucible.errors import InputError

_FOLLOW_SECONDS = 0.2


def run(
    config: ConfigPath = DEFAULT_CONFIG,
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Exit when nothing is left to do.")] = False,
    no_web: NoWeb = False,
    no_timeline: Annotated[bool, typer.Option("--no-timeline", help="Leave main's history untested.")] = False,
) -> None:
    """Watch the repositories, and test each branch that is pushed."""
    from crucible.workers.local import warm_up

    warm_up()
    from crucible.cli.waiting import run_daemon
    from crucible.daemon.dashboard import Dashboard

    with open_project(config, create=True) as project, closing(Dashboard(config, sys.stdout)) as pages:
        web = None if no_web else pages
        run_daemon(project, until_idle=until_idle, timeline=not no_timeline, dashboard=web, stream=sys.stdout)


def dashboard(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Print a link that signs you in to the running daemon's dashboard."""
    from crucible.access import LINK_SECONDS, Access

    with open_project(config) as project:
        access, is_running = Access.of(project.config), project.data_dir.has_runner()
    if as_json:
        return print_json({"url": access.url, "sign_in": access.sign_in_link(), "running": is_running})
    first = "" if is_running else "Start `crucible run` first. "
    return print(f"{first}To sign in, open this within {LINK_SECONDS // 60} minutes:\n{access.sign_in_link()}")


def monitor(config: ConfigPath = DEFAULT_CONFIG) -> None:
    """Watch the experiments, jobs, timeline and log in this terminal."""
    from crucible.tui.monitor import Monitor
    from crucible.tui.source import Source

    with open_project(config, create=True) as project:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise InputError("The monitor needs a terminal. In a script, use `crucible status --json`.")
        Monitor(Source(project.data_dir, project.store)).run()


def status(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Show what is running and queued, with the time left."""
    from crucible.report.status import Status

    with open_project(config) as project:
        found = Status.of(project.data_dir, project.store)
        print_json(found.as_json()) if as_json else print(found.text())


def log(
    config: ConfigPath = DEFAULT_CONFIG,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the verdict log."""
    with open_project(config) as project:
        path = project.data_dir.verdict_log
    shown = 0
    while True:
        lines = []
        if path.exists():
            with path.open("rb") as file:
                file.seek(shown if shown <= path.stat().st_size else (shown := 0))
                lines = [line for line in file if line.endswith(b"\n")]
        shown += sum(map(len, lines))
        texts = [line.decode(errors="replace").rstrip("\n") for line in lines]
        if as_json and not follow:
            print_json(texts)
        else:
            for text in texts:
                print_json(text) if as_json else print(text)
        if not follow:
            if not texts and not as_json:
                typer.echo("No verdicts yet.", err=True)
            return
        time.sleep(_FOLLOW_SECONDS)
