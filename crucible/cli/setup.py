"""demo, init and doctor."""

import select
import sys
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    ConfigPath,
    EngineName,
    NoWeb,
    UnusedConfig,
    open_project,
    print_json,
)
from crucible.errors import InputError

_LINGER_SECONDS = 300


def demo(
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Work in this new folder, and keep it.")] = None,
    no_web: NoWeb = False,
    as_json: AsJson = False,
    config: UnusedConfig = None,
) -> None:
    """Show the whole loop on a sample engine: one good idea and one bad."""
    import tempfile

    from crucible.cli.waiting import run_daemon
    from crucible.daemon.dashboard import Dashboard
    from crucible.demo import BAD_BRANCH, GOOD_BRANCH, set_up_demo
    from crucible.report.experiment import ExperimentView
    from crucible.report.experiment_page import experiments_table
    from crucible.studies.records import EXPERIMENT

    if keep and keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        raise InputError(f"{keep} is in use. Give --keep a new or empty folder.")
    stream = sys.stderr if as_json else sys.stdout
    with tempfile.TemporaryDirectory(prefix="crucible-demo-") as scratch:
        config_path = set_up_demo((keep or Path(scratch)).absolute())
        print(
            "Made a git repository of a small chess engine, and pushed two ideas:\n"
            f"  {GOOD_BRANCH}    values the queen at nine pawns instead of two, which should help\n"
            f"  {BAD_BRANCH}  ignores where the pieces stand, which should not\n"
            "Now `crucible run` builds each, and plays it against main until the SPRT decides.\n",
            file=stream,
        )
        with open_project(config_path, create=True) as project, closing(Dashboard(config_path, stream)) as pages:
            run_daemon(project, until_idle=True, timeline=False, dashboard=None if no_web else pages, stream=stream)
            studies = project.store.studies.of_kind(EXPERIMENT)
            views = [ExperimentView.of(project.store, study) for study in studies]
            if as_json:
                print_json([view.as_json() for view in views])
            else:
                print(f"\n{experiments_table(views)}\n\nFor your own engine, run `crucible init` in its repository.")
            if pages.url and sys.stdin.isatty() and sys.stdout.isatty():
                print(f"The dashboard stays at {pages.url} for {_LINGER_SECONDS // 60} minutes. Press Enter to finish.")
                with suppress(KeyboardInterrupt):
                    if select.select([sys.stdin], [], [], _LINGER_SECONDS)[0]:
                        sys.stdin.readline()
            raise typer.Exit(not views or any(view.verdict is None for view in views))


def init(
    repo: Annotated[
        str | None, typer.Option(metavar="URL", help="Default: the git repository that you are in.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What to call the engine.")] = None,
    build_cmd: Annotated[str | None, typer.Option(metavar="COMMAND", help="Default: guessed from its files.")] = None,
    binary_path: Annotated[str | None, typer.Option(metavar="PATH", help="What the build makes.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Write a crucible.toml for your engine."""
    from crucible.checkup import forecast
    from crucible.cli.common import given
    from crucible.report.words import rows
    from crucible.starter import write_starter

    entry = write_starter(config, given(name=name, repo=repo, build_cmd=build_cmd, binary_path=binary_path))
    with open_project(config) as project:
        expected = forecast(project.config, project.config.engines[0], project.store, None)
    if as_json:
        return print_json({"config": str(config), "engine": entry, "estimate": expected.as_json()})
    print(f"Wrote {config}:\n{rows([(f'  {key}', value) for key, value in entry.items()])}\n")
    return print(f"{expected.advice()}\n\nNext: look it over, run `crucible doctor`, then `crucible run`.")


def doctor(engine: EngineName = None, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Check the config, repository, build, engine and book."""
    from crucible.checkup import Check, Checkup, check_config, forecast
    from crucible.report.words import rows

    report: list[dict[str, object]] = []
    estimates = {}

    def show(check: Check, engine_name: str | None) -> bool:
        report.append({"engine": engine_name, **asdict(check)})
        if not as_json:
            print(rows([(f"{'ok' if check.ok else 'FAILED':7}{check.name:6}", check.detail)]))
        return check.ok

    with open_project(config) as project:
        settings = project.config
        show(check_config(settings), None)
        for each in [settings.engine(engine)] if engine else settings.engines:
            if not as_json:
                print(f"\n{each.name}")
            checkup = Checkup(settings, each, settings.testing)
            if all([show(check, each.name) for check in checkup.checks()]):  # noqa: C419
                estimates[each.name] = forecast(settings, each, project.store, None, checkup.pair_seconds)
                if not as_json:
                    print(f"\n{estimates[each.name].advice()}")
    healthy = all(check["ok"] for check in report)
    if as_json:
        print_json(
            {
                "ok": healthy,
                "checks": report,
                "estimates": {name: e.as_json() for name, e in estimates.items()},
            }
        )
    raise typer.Exit(not healthy)
