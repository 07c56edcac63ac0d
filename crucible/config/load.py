"""Read crucible.toml, and say what is wrong with it in the user's terms."""

from pathlib import Path
from typing import Any, TypeVar

import tomli
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from crucible.config.fields import Table
from crucible.config.settings import Config
from crucible.errors import InputError

T = TypeVar("T", bound=Table)

MAX_CONFIG_BYTES = 1 << 20
_ERRORS_SHOWN = 8
_IN_TOML_TERMS = {
    "missing": "is required",
    "list_type": 'must be a list, such as ["a", "b"]',
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "string_type": "must be text in quotes",
}


def read_text(path: Path, if_missing: str = "") -> str:
    """A small file that a person wrote. Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over {MAX_CONFIG_BYTES >> 20} MiB, which is the limit for such a file.")
        return data.decode("utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"There is no {path}.{if_missing}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text (line {line}). Save it as UTF-8.") from error


def load_config(path: Path) -> Config:
    """Raises InputError, naming each wrong key."""
    text = read_text(path, " Write one with `crucible init`, or give --config.")
    try:
        document = tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_syntax_hint(error)}") from error
    return validate(Config, document, path.absolute().parent, f"{path} has a mistake")


def validate(table: type[T], document: dict[str, Any], folder: Path, heading: str) -> T:
    """Raises InputError. Relative paths start at `folder`."""
    try:
        return table.model_validate(document, context=folder)
    except ValidationError as error:
        problems = error.errors()
        # Profiles inherit from [testing], and would repeat its mistakes.
        if any(problem["loc"][:1] == ("testing",) for problem in problems):
            problems = [problem for problem in problems if "profiles" not in problem["loc"][:2]]
        lines = "".join(f"\n  {_describe(problem)}" for problem in problems[:_ERRORS_SHOWN])
        raise InputError(f"{heading}:{lines}") from None


def _describe(problem: ErrorDetails) -> str:
    # The value is left out, since it may be a secret.
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
    what = _IN_TOML_TERMS.get(problem["type"], problem["msg"])
    what = what.removeprefix("Value error, ").replace("Input should", "must")
    if where == "engines" and problem["type"] in ("list_type", "missing"):
        what = "each engine needs a table headed [[engines]], with double brackets"
    return f"{where}: {what}" if where else what


def _syntax_hint(error: Exception) -> str:
    if not isinstance(error, tomli.TOMLDecodeError):
        return ""
    line = error.doc.split("\n")[error.lineno - 1]
    if any(quote in line for quote in "“”‘’"):  # noqa: RUF001
        return ' Use straight quotes (").'
    if odd := next((c for c in line.rstrip("\r") if not c.isprintable() and c != "\t"), None):
        return f" That line has an invisible character, U+{ord(odd):04X}. Type it again, and save it with LF or CRLF."
    if line.lstrip().startswith("```"):
        return " Remove the lines of backticks."
    if "\\" in line:
        return " Write paths with / or in 'single quotes'."
    return " Text needs quotes, true and false are lower case, and decimals take a point."
