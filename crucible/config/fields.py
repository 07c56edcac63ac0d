"""The kinds of value that crucible.toml holds."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from crucible.errors import InputError, suggest
from crucible.play.options import Options, merge_options

_HEADINGS: dict[type[BaseModel], str] = {}


class Table(BaseModel):
    """A TOML table. Validation needs the config file's folder as its context."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    def __init_subclass__(cls, home: str = "", **settings: Any) -> None:
        super().__init_subclass__(**settings)
        if home:
            _HEADINGS[cls] = home

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                hint = (
                    _home_of(key)
                    or suggest(key, cls.model_fields)
                    or f" The keys here are: {', '.join(cls.model_fields)}."
                )
                raise ValueError(f"unknown key {key[:60]!r}.{hint}")
        return table


def _home_of(key: str) -> str:
    """A key that is known elsewhere was most likely typed under the wrong heading."""
    for table in _HEADINGS:
        if key in table.model_fields:
            return f" It belongs {_HEADINGS[table]}."
    return ""


def _text(value: str) -> str:
    if not value.strip() or "\0" in value:
        raise ValueError("must not be empty, nor hold a zero byte")
    return value


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str):
        raise ValueError("must be a path in quotes")
    # Not resolve(): a link may be where an engine expects to be started from.
    return Path(os.path.normpath(Path(str(info.context), os.path.expanduser(_text(value)))))  # noqa: PTH111


def _repo(value: str, info: ValidationInfo) -> str:
    # git's own rule: a colon before the first slash makes it a URL or host:path.
    is_remote = re.match(r"[^/]+:", value.strip())
    return value.strip() if is_remote else str(_path(value, info))


def _inside_checkout(value: str) -> str:
    path = PurePosixPath(os.path.normpath(value))
    if path.is_absolute() or ".." in path.parts or value.startswith("~"):
        raise ValueError("must be a path inside the checkout, such as src/my-engine")
    return str(path)


def _component(value: str) -> str:
    if value in (".", "..") or re.search(r"[/\\]", value) or not value.isprintable() or len(value) > 60:
        raise ValueError(
            "must be usable as a folder's name: at most 60 characters, with no slash and none that is invisible"
        )
    return value


def _options(value: Any) -> Options:
    if not isinstance(value, dict) or not all(isinstance(v, str | int | float) for v in value.values()):
        raise ValueError('must be a table of UCI options, such as { "Move Overhead" = 20 }')
    if len({name.casefold() for name in value}) < len(value):
        raise ValueError("sets one option twice (names match without regard to case)")
    try:
        return merge_options(value)
    except InputError as error:
        raise ValueError(str(error)) from error


Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[Text, AfterValidator(_component)]
Repo = Annotated[Text, AfterValidator(_repo)]
CheckoutPath = Annotated[Text, AfterValidator(_inside_checkout)]
LocalPath = Annotated[Path, BeforeValidator(_path)]
UciOptions = Annotated[Options, BeforeValidator(_options)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Seconds = Annotated[float, Field(gt=0, le=10**7)]
Gigabytes = Annotated[float, Field(gt=0, le=10**6)]
