"""Showing a study of any kind, and what follows queueing one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from crucible.cli.common import Project, open_project, print_json
from crucible.errors import InputError

if TYPE_CHECKING:
    from crucible.config import Config
    from crucible.report.view import View
    from crucible.source.mirror import Mirror
    from crucible.store.studies import Study
    from crucible.studies.records import Span


def live_view(project: Project, study: "Study") -> "View":
    from crucible.report.kinds import view_of
    from crucible.report.status import live_activity

    return view_of(project.store, study, live_activity(project.data_dir, project.store))


def played_spans(project: Project, which: str, engine: str | None) -> list["Span"]:
    """A study's stored pairs. Raises InputError if it has none."""
    from crucible.studies.steering import find_study

    view = live_view(project, find_study(project.store, which, engine))
    if not (spans := view.spans):
        raise InputError(f"#{view.study.id} has no games.")
    return spans


def show(project: Project, study: "Study", as_json: bool) -> "View":
    view = live_view(project, study)
    print_json(view.full_json()) if as_json else print(view.page())
    return view


def queued_then_wait(project: Project, study: "Study", wait: bool, as_json: bool, output: Path | None = None) -> None:
    if wait:
        from crucible.cli.waiting import wait_for
        from crucible.report.view import write_json

        view = show(project, wait_for(project, study)[0], as_json)
        if output:
            write_json(output, view.full_json())
        raise typer.Exit(not view.succeeded)
    from crucible.store.studies import ACTIVE

    view = live_view(project, study)
    hint = (
        ""
        if project.data_dir.has_runner() or study.state not in ACTIVE
        else ". It will be played when you start `crucible run`."
    )
    print_json(view.as_json()) if as_json else print(f"#{study.id} {study.state}: {view.name}{hint}")


def submit(
    prepare: Callable[["Config", "Mirror"], "Study"],
    config: Path,
    engine: str | None,
    wait: bool,
    as_json: bool,
    output: Path | None = None,
) -> None:
    """The database is not even made until the request has proved sound."""
    from crucible.source.mirror import Mirror

    with open_project(config) as project:
        study = prepare(project.config, Mirror(project.data_dir, project.config.engine(engine)))
    with open_project(config, create=True) as project:
        queued_then_wait(project, project.store.studies.add(study), wait, as_json, output)
