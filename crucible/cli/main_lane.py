"""timeline, bisect, gate and export."""

from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    ConfigPath,
    EngineName,
    JobName,
    ProfileName,
    Wait,
    check_output,
    open_project,
    print_json,
)
from crucible.cli.jobs import submit
from crucible.errors import CrucibleError, InputError


def timeline(
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="One of `branches`. Default: main.")] = None,
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Show the engine's strength over the history of main."""
    from crucible.report.timeline import TimelineView
    from crucible.store.studies import State
    from crucible.studies.records import TIMELINE

    with open_project(config, create=wait) as project:
        settings, store = project.config.engine(engine), project.store
        if wait:
            from crucible.source.mirror import Mirror
            from crucible.studies.timeline import follow_timelines

            mirror = Mirror(project.data_dir, settings)
            follow_timelines(store, project.config, mirror, mirror.fetch())
        wanted = branch or next(iter(settings.branches), None)
        study = next((s for s in store.studies.of_kind(TIMELINE, settings.name) if wanted in (None, s.branch)), None)
        if study is None:
            if branch and branch not in settings.branches:
                raise InputError(f"There is no timeline of {branch!r}. Add it to `branches` in the config.")
            if wait:
                raise InputError(f"The repository has no branch {wanted!r}.")
            return print_json([]) if as_json else print("No timeline yet. Start `crucible run`, or give --wait.")
        if wait:
            from crucible.cli.waiting import wait_for

            [study] = wait_for(project, study)
        view = TimelineView.of(store, study)
        if study.state == State.FAILED:
            raise CrucibleError(f"The timeline (#{study.id}) failed. {study.reason}")
        return print_json([entry.as_json() for entry in view.entries]) if as_json else print(view.page())


def bisect(
    good: Annotated[str, typer.Option(metavar="REF", help="A commit from before the drop.")],
    bad: Annotated[str, typer.Option(metavar="REF", help="A later one that is weaker.")],
    profile: ProfileName = None,
    name: JobName = "",
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Find the commit that made the engine weaker."""
    from crucible.studies.hunt import prepare_hunt

    submit(
        lambda settings, mirror: prepare_hunt(settings, mirror, good, bad, profile, name), config, engine, wait, as_json
    )


def gate(
    candidate: Annotated[str, typer.Option(metavar="REF", help="What you would release.")],
    baseline: Annotated[str, typer.Option(metavar="REF", help="The last release.")],
    profile: Annotated[str, typer.Option(metavar="NAME", help="One of [[gate.profiles]].")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --wait, write the summary here too.")
    ] = None,
    name: JobName = "",
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Compare two refs against outside engines. With --wait, exit 0 only on Pass."""
    from crucible.studies.gate import prepare_gate

    if output and not wait:
        raise InputError("--output needs --wait. Without it, the summary goes to the data_dir's gates folder.")
    check_output(output)
    submit(
        lambda settings, mirror: prepare_gate(settings, mirror, candidate, baseline, profile, name),
        config,
        engine,
        wait,
        as_json,
        output,
    )


def export(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Write every result as one JSON document."""
    from crucible.report.kinds import everything
    from crucible.report.view import write_json

    check_output(output)
    with open_project(config) as project:
        results = everything(project.store, engine and project.config.engine(engine).name)
    write_json(output, results) if output else print_json(results)
