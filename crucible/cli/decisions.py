"""check and judge."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    Candidate,
    ConfigPath,
    EngineName,
    Project,
    check_output,
    open_project,
    print_json,
)
from crucible.errors import InputError

if TYPE_CHECKING:
    from crucible.decisions.judge import Judge
    from crucible.decisions.judgement import Judgement


def check(
    candidate: Candidate,
    base: Annotated[str | None, typer.Option(metavar="REF", help="What it would merge into. Default: main.")] = None,
    wait: Annotated[bool, typer.Option("--wait/--no-wait", help="Build it and run a census, if that helps.")] = True,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Say whether a ref is safe to merge without games. Exit 0 only if it is."""
    from crucible.cli.waiting import wait_for
    from crucible.decisions.check import Check
    from crucible.source.changes import change_of
    from crucible.source.mirror import Mirror
    from crucible.studies.census_requests import CensusOrder, ensure_census

    with open_project(config, create=True) as project:
        settings, store, mirror = project.config, project.store, Mirror(project.data_dir, project.config.engine(engine))
        heads = mirror.fetch()
        target = mirror.resolve(base) if base else heads.main_commit
        change = change_of(mirror, candidate, mirror.resolve(candidate), base or heads.main, target)
        found = Check.of(settings, store, mirror, change)
        if wait and found.could_use_a_census:
            queued = ensure_census(
                settings, store, mirror, change, CensusOrder(measures_speed=found.is_claimed_harmless)
            )
            found = Check.of(settings, store, mirror, change, *wait_for(project, queued))
        print_json(found.as_json()) if as_json else print(found.text())
    raise typer.Exit(found.need is not None)


def judge(
    which: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="An experiment, hunt, branch or commit on main.")
    ] = None,
    patch: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a patch for `git am`.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the games that would confirm a revert.")] = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Decide from the evidence: promote, revert, retire or wait."""
    if patch and which is None:
        raise InputError("--patch needs an ID: a patch is for one change.")
    check_output(patch)
    with open_project(config, create=True) as project:
        if which is None:
            return _judge_all(project, engine, as_json)
        found = _judge_one(project, which, engine)
        if study := found.confirmation:
            study = study if study.id else project.store.studies.add(study)
            if wait:
                from crucible.cli.waiting import wait_for

                wait_for(project, study)
            found = _judge_one(project, which, engine)
        print_json(found.as_json()) if as_json else print(found.text())
        if patch:
            patch.write_bytes(found.patch())
            typer.echo(f"Wrote {patch}. Apply it on main with `git am`.", err=True)
    return None


def _fetched_judge(project: Project, engine: str | None) -> "Judge":
    from crucible.decisions.judge import Judge
    from crucible.source.mirror import Mirror

    mirror = Mirror(project.data_dir, project.config.engine(engine))
    mirror.fetch()
    return Judge(project.config, project.store, mirror)


def _judge_one(project: Project, which: str, engine: str | None) -> "Judgement":
    from crucible.studies.steering import find_study

    study = None
    with suppress(InputError):
        study = find_study(project.store, which, engine)
    judge = _fetched_judge(project, study.engine if study else engine)
    if study is None or judge.is_live(which):
        return judge.ref(which)
    return judge.study(study)


def _judge_all(project: Project, engine: str | None, as_json: bool) -> None:
    from crucible.report.words import fitted_table

    names = [engine] if engine else [each.name for each in project.config.engines]
    found = [(name, each) for name in names for each in _fetched_judge(project, name).live_branches()]
    if as_json:
        return print_json([{"engine": name, **each.as_json()} for name, each in found])
    body = [
        [str(j.study_id or "-"), f"{name}: " * (len(names) > 1) + j.label, j.decision, j.why, j.command or ""]
        for name, j in found
    ]
    return print(
        fitted_table(["ID", "Branch", "Decision", "Why", "Run"], body, leading=3) if body else "No live branches."
    )
