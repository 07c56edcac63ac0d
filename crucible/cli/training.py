"""tune and selfplay-data."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    ConfigPath,
    Depth,
    EngineName,
    JobName,
    ProfileName,
    Wait,
    open_project,
)
from crucible.cli.jobs import played_spans, submit
from crucible.errors import InputError

Revision = Annotated[str | None, typer.Option(metavar="REF", help="A branch, tag or commit. Default: main.")]


def tune(
    params: Annotated[Path, typer.Option(metavar="FILE", help="OpenBench's lines, one for each parameter.")],
    games: Annotated[int, typer.Option(min=2, max=10**9, metavar="N", help="How many to play.")],
    revision: Revision = None,
    profile: ProfileName = None,
    name: JobName = "",
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Tune UCI options by SPSA, then queue an SPRT of the result."""
    from crucible.config.parameters import read_parameters
    from crucible.studies.tune import prepare_tune

    parameters = read_parameters(params)
    submit(
        lambda settings, mirror: prepare_tune(settings, mirror, parameters, games, revision, profile, name),
        config,
        engine,
        wait,
        as_json,
    )


def selfplay_data(
    games: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="Default: training.selfplay_games.")
    ] = None,
    revision: Revision = None,
    depth: Depth = None,
    nodes: Annotated[int | None, typer.Option(min=1, max=10**12, metavar="N", help="Instead of a depth.")] = None,
    from_games: Annotated[str | None, typer.Option(metavar="ID", help="Export its games, and play none.")] = None,
    output_dir: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: training.output_dir.")] = None,
    skip_checks: Annotated[bool, typer.Option("--skip-checks", help="Leave out positions in check.")] = False,
    skip_captures: Annotated[bool, typer.Option("--skip-captures", help="And those where it captured.")] = False,
    skip_mates: Annotated[bool, typer.Option("--skip-mates", help="And those with a mate score.")] = False,
    profile: ProfileName = None,
    name: JobName = "",
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Write training data from self-play, or from stored games."""
    from crucible.matches.tally import UNSOUND_ADJUDICATION
    from crucible.play.rules import Filters, Limit
    from crucible.studies.selfplay_requests import default_request, prepare_selfplay

    if depth and nodes:
        raise InputError("Give --depth or --nodes, not both.")
    if from_games and (revision or depth or nodes or profile):
        raise InputError("--from-games plays nothing, so it takes no --revision, --depth, --nodes or --profile.")
    with open_project(config) as project:
        usual = default_request(project.config)
        request = replace(
            usual,
            ref=revision or "",
            games=games or usual.games,
            output_dir=str(output_dir.expanduser().absolute()) if output_dir else usual.output_dir,
            limit=Limit(nodes=nodes, depth=depth) if nodes or depth else usual.limit,
            filters=Filters(
                skip_checks or usual.filters.skip_checks,
                skip_captures or usual.filters.skip_captures,
                skip_mates or usual.filters.skip_mates,
            ),
            profile=profile,
        )
        if from_games:
            spans = tuple(played_spans(project, from_games, engine))
            matches = map(project.store.matches.get, {span.match_id for span in spans})
            if any(match.tally.conclusion in UNSOUND_ADJUDICATION for match in matches):
                raise InputError(f"The results of {from_games} cannot be trusted: adjudication failed its audit.")
            stored = sum(2 * len(span.pairs) for span in spans)
            request = replace(request, ref=from_games, games=min(stored, games or stored), limit=None, sources=spans)
    submit(lambda settings, mirror: prepare_selfplay(settings, mirror, request, name), config, engine, wait, as_json)
