"""Listing, asking for, steering and exporting experiments."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    BaseOptions,
    Candidate,
    ConfigPath,
    DevOptions,
    EngineName,
    JobName,
    ProfileName,
    StudyId,
    Wait,
    check_output,
    open_project,
    parse_options,
    print_json,
)
from crucible.cli.jobs import live_view, queued_then_wait, show, submit
from crucible.errors import InputError

if TYPE_CHECKING:
    from crucible.store import Store
    from crucible.store.studies import Study


def experiments(
    which: Annotated[str | None, typer.Argument(metavar="[ID]", help="A number, or a branch's name.")] = None,
    show_all: Annotated[bool, typer.Option("--all", help="Include earlier pushes and deleted branches.")] = False,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help='Rename ID. "" brings back the default.')] = None,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """List the experiments, or show or rename one."""
    from crucible.report.experiment import ExperimentView
    from crucible.report.experiment_page import experiments_table
    from crucible.report.status import live_activity
    from crucible.studies.records import EXPERIMENT
    from crucible.studies.steering import clean_name, find_study

    with open_project(config) as project:
        store = project.store
        if which is not None:
            study = find_study(store, which, engine)
            if name is None:
                show(project, study, as_json)
                return None
            store.studies.rename(study.id, clean_name(name))
            view = live_view(project, find_study(store, str(study.id)))
            return print_json(view.as_json()) if as_json else print(f"#{study.id} is now called {view.name}")
        if name is not None:
            raise InputError("Say which experiment to rename: crucible experiments ID --name TEXT")
        studies = store.studies.of_kind(EXPERIMENT, engine, history=show_all)
        if engine and not studies:
            project.config.engine(engine)
        activity = live_activity(project.data_dir, store)
        views = [ExperimentView.of(store, study, activity) for study in studies]
        if as_json:
            return print_json([view.as_json() for view in views])
        return print(
            experiments_table(views) if views else "No experiments. Start `crucible run`, and push an exp/* branch."
        )


def experiment(
    candidate: Candidate,
    base: Annotated[str | None, typer.Option(metavar="REF", help="What it plays against. Default: main.")] = None,
    release: Annotated[bool, typer.Option("--release", help="Play against the last tag before it.")] = False,
    profile: ProfileName = None,
    name: JobName = "",
    dev_option: DevOptions = None,
    base_option: BaseOptions = None,
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Test any branch, tag or commit, exactly as named."""
    from crucible.studies.requests import ManualTest, prepare_experiment

    test = ManualTest(candidate, base, release, profile, name, parse_options(dev_option), parse_options(base_option))
    submit(lambda settings, mirror: prepare_experiment(settings, mirror, test), config, engine, wait, as_json)


def pause(
    which: StudyId, engine: EngineName = None, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Stop playing an experiment, and keep its games."""
    from crucible.studies import steering

    _steer(steering.pause, which, engine, config, as_json)


def resume(
    which: StudyId,
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Go on with a paused experiment."""
    from crucible.studies import steering

    with open_project(config) as project:
        study = steering.find_study(project.store, which, engine)
        queued_then_wait(project, steering.resume(project.store, study), wait, as_json)


def cancel(
    which: StudyId, engine: EngineName = None, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """End an experiment with no verdict. Its games are kept."""
    from crucible.studies import steering

    _steer(steering.cancel, which, engine, config, as_json)


def requeue(
    which: StudyId,
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Go on with an experiment that was cut short, or start a new try."""
    from crucible.studies import requests, steering

    with open_project(config) as project:
        with project.store.database.transaction():
            study = steering.find_study(project.store, which, engine)
            queued = requests.requeue(project.config, project.store, study)
        if queued.id != study.id:
            typer.echo(f"This is a new try, with fresh games. #{study.id} keeps its result.", err=True)
        queued_then_wait(project, queued, wait, as_json)


def pgn(
    which: StudyId,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    stage: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: the latest stage.")] = None,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
) -> None:
    """Export an experiment's games as PGN."""
    from crucible.report.experiment import ExperimentView
    from crucible.report.games import experiment_pgn
    from crucible.studies.steering import find_study

    check_output(output)
    with open_project(config) as project:
        study = find_study(project.store, which, engine)
        if not isinstance(view := live_view(project, study), ExperimentView):
            raise InputError(f"#{study.id} is a {study.kind}, with many matches. `crucible pgn` takes an experiment.")
        result = view.stage(stage)
        if not result.tally.pairs:
            typer.echo(f"#{view.study.id} has no games: it is {view.study.state}.", err=True)
            return
        games = experiment_pgn(project.store, view, result, range(result.tally.pairs))
        with output.open("w", encoding="utf-8") if output else nullcontext(sys.stdout) as file:
            file.writelines(games)


def _steer(
    action: Callable[["Store", "Study"], "Study"], which: str, engine: str | None, config: Path, as_json: bool
) -> None:
    from crucible.daemon.announcer import Announcer
    from crucible.studies.steering import find_study

    with open_project(config) as project:
        view = live_view(project, action(project.store, find_study(project.store, which, engine)))
        if not project.data_dir.has_runner():
            announcer = Announcer(project.data_dir, project.store)
            announcer.announce(project.config.notify)
            announcer.notifier.finish()
        print_json(view.as_json()) if as_json else print(f"#{view.study.id} {view.study.state}: {view.name}")
