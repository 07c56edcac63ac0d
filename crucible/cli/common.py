"""Options and habits that commands share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crucible.errors import InputError
from crucible.layout import DataDir
from crucible.play.options import Options, merge_options

if TYPE_CHECKING:
    from crucible.config import Config
    from crucible.store import Store

DEFAULT_CONFIG = Path("crucible.toml")
INTERRUPTED = 130

ConfigPath = Annotated[Path, typer.Option("--config", metavar="PATH", help="The config file.")]
UnusedConfig = Annotated[Path | None, typer.Option("--config", hidden=True)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
EngineName = Annotated[str | None, typer.Option("--engine", metavar="NAME", help="Which engine, if there are several.")]
ProfileName = Annotated[str | None, typer.Option("--profile", metavar="NAME", help="A profile from the config.")]
JobName = Annotated[str, typer.Option("--name", metavar="TEXT", help="What to call it.")]
Wait = Annotated[bool, typer.Option("--wait", help="Show progress and the result, playing the games if no daemon is.")]
StudyId = Annotated[str, typer.Argument(metavar="ID", help="An experiment's number, or a branch's name.")]
DevOptions = Annotated[list[str] | None, typer.Option("--dev-option", metavar="K=V", help="A UCI option for dev.")]
BaseOptions = Annotated[list[str] | None, typer.Option("--base-option", metavar="K=V", help="A UCI option for base.")]
Candidate = Annotated[str, typer.Argument(help="A branch, tag or commit.")]
Depth = Annotated[int | None, typer.Option(min=1, max=100, metavar="N", help="The depth of each search.")]
NoWeb = Annotated[bool, typer.Option("--no-web", help="Serve no dashboard.")]
Chess960 = Annotated[bool, typer.Option("--chess960", help="Chess960 positions and castling.")]
Concurrency = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="Default: every usable core.")]
Elo0 = Annotated[float | None, typer.Option(metavar="X", help="The strength under H0.")]
Elo1 = Annotated[float | None, typer.Option(metavar="X", help="The strength under H1.")]
Alpha = Annotated[float | None, typer.Option(metavar="P", help="The chance of passing a change worth elo0.")]
Beta = Annotated[float | None, typer.Option(metavar="P", help="The chance of failing a change worth elo1.")]
SprtModel = Annotated[str | None, typer.Option("--model", metavar="M", help="normalized (default) or logistic.")]


@dataclass(frozen=True)
class Project:
    config_path: Path
    config: "Config"
    data_dir: DataDir
    store: "Store"


@contextmanager
def open_project(config_path: Path, *, create: bool = False) -> Iterator[Project]:
    """Without `create`, a data_dir that is not there yet is left that way."""
    from crucible.config import load_config
    from crucible.store import Store

    config = load_config(config_path)
    data_dir = DataDir(config.data_dir)
    if create:
        data_dir.create()
    with Store(data_dir.database, create=create) as store:
        yield Project(config_path, config, data_dir, store)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def parse_options(settings: list[str] | None) -> Options:
    for setting in settings or ():
        if "=" not in setting:
            raise InputError(f"Write the option {setting!r} as NAME=VALUE, such as Hash=64.")
    return merge_options(*({name: value} for name, _, value in (each.partition("=") for each in settings or ())))


def check_output(path: Path | None) -> None:
    """Refuse a place that cannot be written before the work, and not after it."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'no such folder'}.")


def given(**values: object) -> dict[str, object]:
    """The options that the user gave."""
    return {key: value for key, value in values.items() if value is not None}
