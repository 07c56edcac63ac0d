"""`crucible match`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    Alpha,
    AsJson,
    BaseOptions,
    Beta,
    Chess960,
    Concurrency,
    DevOptions,
    Elo0,
    Elo1,
    SprtModel,
    UnusedConfig,
    given,
    parse_options,
)
from crucible.errors import InputError

_Folder = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, metavar="DIR", help="Its working folder. Default: its own."),
]


def match(
    dev: Annotated[str, typer.Argument(help="The executable under test.")],
    base: Annotated[str, typer.Argument(help="The executable that it plays against.")],
    tc: Annotated[str | None, typer.Option(metavar="10+0.1", help="A clock: seconds plus increment.")] = None,
    nodes: Annotated[int | None, typer.Option(min=1, metavar="N", help="Nodes a move.")] = None,
    depth: Annotated[int | None, typer.Option(min=1, metavar="N", help="Depth of each search.")] = None,
    movetime: Annotated[int | None, typer.Option(min=1, metavar="MS", help="Milliseconds a move.")] = None,
    games: Annotated[int | None, typer.Option(min=1, metavar="N", help="Play exactly N games, with no SPRT.")] = None,
    max_games: Annotated[int | None, typer.Option(min=2, metavar="N", help="Give the SPRT up after N games.")] = None,
    elo0: Elo0 = None,
    elo1: Elo1 = None,
    alpha: Alpha = None,
    beta: Beta = None,
    model: SprtModel = None,
    book: Annotated[str | None, typer.Option(metavar="FILE", help="EPD, FEN or PGN; may be .zip or .gz.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the order of the openings.")] = 1,
    concurrency: Concurrency = None,
    option: Annotated[list[str] | None, typer.Option(metavar="K=V", help="A UCI option for both.")] = None,
    dev_option: DevOptions = None,
    base_option: BaseOptions = None,
    dev_dir: _Folder = None,
    base_dir: _Folder = None,
    pgn: Annotated[Path | None, typer.Option(metavar="FILE", help="Append the games to this file.")] = None,
    no_adjudication: Annotated[bool, typer.Option("--no-adjudication", help="Play every game out.")] = False,
    syzygy: Annotated[str | None, typer.Option(metavar="DIR", help="Adjudicate by these tablebases too.")] = None,
    hang_seconds: Annotated[
        float | None, typer.Option(metavar="S", help="How long a move may take, with no clock.")
    ] = None,
    chess960: Chess960 = False,
    as_json: AsJson = False,
    config: UnusedConfig = None,
) -> None:
    """Play two executables against each other, with no config or git."""
    from crucible.workers.local import warm_up

    limit = given(nodes=nodes, depth=depth, movetime_ms=movetime)
    sprt = given(elo0=elo0, elo1=elo1, alpha=alpha, beta=beta, model=model)
    if len(limit) + (tc is not None) != 1:
        raise InputError("Give exactly one of --tc, --nodes, --depth and --movetime.")
    if games and games % 2:
        raise InputError(f"Games are played in pairs, so --games must be even: try {games + 1}.")
    if games and (sprt or max_games):
        raise InputError("--games plays a fixed number with no SPRT. To limit an SPRT, give --max-games.")
    if syzygy and no_adjudication:
        raise InputError("--syzygy is a kind of adjudication, so it cannot go with --no-adjudication.")
    warm_up()
    from crucible.cli.duel import play_duel
    from crucible.config.load import validate
    from crucible.config.settings import Conditions
    from crucible.studies.duel import find_binary
    from crucible.studies.lab import make_arm

    settings = given(
        time_control=limit or tc,
        max_games=games or max_games,
        sprt=sprt,
        opening_book=book,
        adjudication=not no_adjudication and given(syzygy_path=syzygy),
        hang_seconds=hang_seconds,
        chess960=chess960,
    )
    conditions = validate(Conditions, settings, Path.cwd(), "The options have a mistake")
    shared = parse_options(option)
    arms = (
        make_arm(find_binary(dev, dev_dir), conditions, shared, parse_options(dev_option)),
        make_arm(find_binary(base, base_dir), conditions, shared, parse_options(base_option)),
    )
    play_duel(arms, conditions, sequential=not games, seed=seed, concurrency=concurrency, pgn=pgn, as_json=as_json)
