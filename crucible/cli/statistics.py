"""sprt and estimate."""

import re
from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    Alpha,
    AsJson,
    Beta,
    ConfigPath,
    Elo0,
    Elo1,
    EngineName,
    ProfileName,
    SprtModel,
    UnusedConfig,
    given,
    open_project,
    print_json,
)
from crucible.errors import InputError


def sprt(
    penta: Annotated[str, typer.Option(metavar="LL,LD,DD,DW,WW", help="The five pair counts.")],
    elo0: Elo0 = None,
    elo1: Elo1 = None,
    alpha: Alpha = None,
    beta: Beta = None,
    model: SprtModel = None,
    as_json: AsJson = False,
    config: UnusedConfig = None,
) -> None:
    """Give Elo, LOS and the LLR for pair counts. Default bounds: [0, 5]."""
    from crucible.config.load import validate
    from crucible.config.settings import SprtTable
    from crucible.report.result import Figures
    from crucible.report.words import rows
    from crucible.stats.llr import llr

    words = re.split(r"\s*,\s*|\s+", penta.strip().strip("[]").strip())
    if len(words) != 5 or not all(re.fullmatch(r"[0-9]{1,12}", word) for word in words):
        raise InputError("--penta takes five whole numbers of pairs, LL,LD,DD,DW,WW, such as 30,260,563,340,40.")
    counts = [int(word) for word in words]
    bounds = given(elo0=elo0, elo1=elo1, alpha=alpha, beta=beta, model=model)
    test = validate(SprtTable, bounds, Path.cwd(), "The options have a mistake").test()
    ratio = float(llr(counts, test)[0])
    figures = Figures(counts, ratio if any(counts) else None, test)
    # Pairs that all split 1-1 may be mirrored, and counts cannot show that they are not.
    all_level = counts[2] == sum(counts)
    verdict = None if all_level else test.verdict(ratio, 2 * sum(counts))
    if as_json:
        return print_json({**figures.as_json(), "verdict": verdict})
    undecided = "none: every pair split 1-1, which shows only equal play" if all_level and any(counts) else "none yet"
    return print(rows([("Verdict", verdict or undecided), ("Games", str(2 * sum(counts))), *figures.rows()]))


def estimate(
    profile: ProfileName = None,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Give the expected games and time to a verdict, at several true strengths."""
    from crucible.checkup import forecast

    with open_project(config) as project:
        found = forecast(project.config, project.config.engine(engine), project.store, profile)
    print_json(found.as_json()) if as_json else print(found.text())
