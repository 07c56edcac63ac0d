"""Running the daemon in this terminal, and waiting for one study."""

import sys
import time
from contextlib import closing, suppress
from typing import TextIO

import typer

from crucible.cli.common import INTERRUPTED, Project
from crucible.cli.progress import Progress, Row
from crucible.daemon.dashboard import Dashboard
from crucible.daemon.session import Session
from crucible.daemon.signals import stop_on_signals
from crucible.errors import CrucibleError
from crucible.layout import DataDirBusy
from crucible.report.kinds import view_of
from crucible.store.activity import load_activity
from crucible.store.studies import ACTIVE, OPEN, Study
from crucible.studies.records import IDLE_SELFPLAY, TIMELINE

_WATCH_SECONDS = 0.2
# By then a daemon that has just started has replaced what the last one published.
_PUBLISHED_SECONDS = 3.0
_DAEMON_PLAIN_SECONDS = 60.0


def run_daemon(
    project: Project, *, until_idle: bool, timeline: bool, dashboard: Dashboard | None, stream: TextIO
) -> None:
    from crucible.daemon.service import Daemon

    def accepts(_: int, kind: str) -> bool:
        return (timeline or kind != TIMELINE) and not (until_idle and kind == IDLE_SELFPLAY)

    def read_rows() -> list[Row]:
        return _rows(project, [s for s in project.store.studies.open() if s.state in ACTIVE and accepts(s.id, s.kind)])

    def after_step() -> None:
        progress.update(read_rows)
        if dashboard:
            dashboard.keep_up(session.config)
            session.report("dashboard", dashboard.problem)

    with (
        project.data_dir.sole_runner(),
        stop_on_signals() as stop,
        Progress(stream, plain_seconds=_DAEMON_PLAIN_SECONDS, log_file=project.data_dir.daemon_log) as progress,
        closing(Session(project.config_path, project.config, project.store, accepts)) as session,
    ):
        after_step()
        Daemon(session, stop, timeline=timeline, idle_work=not until_idle).run(
            until_idle=until_idle, after_step=after_step
        )


def wait_for(project: Project, *studies: Study) -> list[Study]:
    """Show progress until the studies end, playing their games whenever no daemon is there to."""
    ids, started = {study.id for study in studies}, time.monotonic()

    def latest() -> list[Study]:
        return [project.store.studies.get(study.id) or study for study in studies]

    def still_open() -> list[Study]:
        return [study for study in latest() if study.state in OPEN]

    def goes_on() -> bool:
        progress.update(lambda: _rows(project, still_open()))
        return bool(still_open()) and not stop.is_set()

    with stop_on_signals() as stop, Progress(sys.stderr) as progress:
        while goes_on():
            if project.data_dir.has_runner():
                stop.wait(_WATCH_SECONDS)
                _refuse_an_endless_wait(project, still_open(), time.monotonic() - started)
                continue
            with (
                suppress(DataDirBusy),
                project.data_dir.sole_runner(),
                closing(Session(project.config_path, project.config, project.store, lambda n, _: n in ids)) as session,
            ):
                while goes_on():
                    session.reload_config()
                    session.step()
    if stop.is_set() and (left := still_open()):
        print(f"Stopped waiting. #{left[0].id} stays in the queue: `crucible run` goes on with it.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED)
    return latest()


def _refuse_an_endless_wait(project: Project, studies: list[Study], waited: float) -> None:
    declined = load_activity(project.store.database).declined if waited > _PUBLISHED_SECONDS else []
    if any(study.kind == TIMELINE and study.id in declined for study in studies):
        raise CrucibleError("The Crucible that is running plays no timeline. Stop it, or run it without --no-timeline.")


def _rows(project: Project, studies: list[Study]) -> list[Row]:
    activity = load_activity(project.store.database)
    views = [view_of(project.store, study, activity) for study in studies]
    views.sort(key=lambda view: -view.activity.cores)
    return [Row(f"#{v.study.id} {v.name}", v.headline, v.gauge, v.seconds_left) for v in views]
