"""census, features and ablate."""

from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    BaseOptions,
    Candidate,
    ConfigPath,
    Depth,
    DevOptions,
    EngineName,
    JobName,
    Wait,
    open_project,
    parse_options,
    print_json,
)
from crucible.cli.jobs import live_view, played_spans, queued_then_wait, submit
from crucible.errors import InputError


def census(
    candidate: Candidate,
    base: Annotated[str | None, typer.Option(metavar="REF", help="Compare with exactly this. Default: main.")] = None,
    positions: Annotated[Path | None, typer.Option(metavar="FILE", help="EPD, FEN or PGN. Default: built in.")] = None,
    from_games: Annotated[str | None, typer.Option(metavar="ID", help="Take positions from its games.")] = None,
    depth: Depth = None,
    dev_option: DevOptions = None,
    base_option: BaseOptions = None,
    no_speed: Annotated[bool, typer.Option("--no-speed", help="Do not time arms that search alike.")] = False,
    name: JobName = "",
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Compare two refs' searches over many positions, and their speed."""
    from crucible.studies.census_requests import CensusOrder, named_change, prepare_census

    if positions and from_games:
        raise InputError("Give --positions or --from-games, not both.")
    with open_project(config) as project:
        games = played_spans(project, from_games, engine)[-1].match_id if from_games else None
        options = parse_options(dev_option), parse_options(base_option)
        order = CensusOrder(depth, positions, games, *options, name, measures_speed=not no_speed)
        submit(
            lambda settings, mirror: prepare_census(
                settings, project.store, mirror, named_change(mirror, candidate, base), order
            ),
            config,
            engine,
            wait,
            as_json,
        )


def features(
    wait: Annotated[bool, typer.Option("--wait", help="First run a census for each that lacks one at main.")] = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """List the engine's features, the least evidenced first."""
    from crucible.report.features import feature_evidence, features_table

    with open_project(config, create=wait) as project:
        settings = project.config.engine(engine)
        if wait:
            from crucible.cli.waiting import wait_for
            from crucible.source.mirror import Mirror
            from crucible.studies.ablation import feature_census, switchable_features

            mirror = Mirror(project.data_dir, settings)
            found, main = switchable_features(mirror, None)
            wait_for(project, *(feature_census(project.config, project.store, mirror, each, main) for each in found))
        evidence = feature_evidence(project.store, settings)
        if as_json:
            return print_json([each.as_json() for each in evidence])
        if not evidence:
            return print("No features. Name each rule in an [[engines.features]] entry of the config.")
        lacks_census = any(each.feature.off and not each.census for each in evidence)
        return print(
            features_table(evidence).text() + "\n\n`crucible features --wait` runs the censuses." * lacks_census
        )


def ablate(
    feature: Annotated[str | None, typer.Argument(metavar="[FEATURE]", help="One of [[engines.features]].")] = None,
    every: Annotated[bool, typer.Option("--all", help="Queue one match for each feature.")] = False,
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Play main without one feature against main, to see if it earns its place."""
    from crucible.source.mirror import Mirror
    from crucible.studies.ablation import feature_census, prepare_ablation, switchable_features

    if every == (feature is not None):
        raise InputError("Name one feature, or give --all. `crucible features` lists them.")
    with open_project(config) as project:
        mirror = Mirror(project.data_dir, project.config.engine(engine))
        found, main = switchable_features(mirror, feature)
    with open_project(config, create=True) as project:
        settings, store = project.config, project.store
        with store.database.transaction():
            studies = [store.studies.add(prepare_ablation(settings, mirror, each, main)) for each in found]
            censuses = [feature_census(settings, store, mirror, each, main) for each in found]
        if wait:
            from crucible.cli.waiting import wait_for

            studies = wait_for(project, *studies, *censuses)[: len(studies)]
        if not every:
            return queued_then_wait(project, studies[0], wait, as_json)
        views = [live_view(project, study) for study in studies]
        if as_json:
            print_json([view.as_json() for view in views])
        else:
            print(
                "\n".join(
                    f"#{view.study.id} {view.name}: {view.status}" + f". {view.headline}" * wait for view in views
                )
            )
        raise typer.Exit(not all(view.succeeded for view in views))
