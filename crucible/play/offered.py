"""The UCI options that an engine offers, and whether it can take the ones that users set."""

import re
from collections.abc import Mapping

from chess.engine import EngineError, Option, UciOptionMap

from crucible.errors import InputError, suggest
from crucible.play.options import Options

_OPTION = re.compile(r"option name (.+?) type (check|spin|combo|button|string|file|path)\b(.*)")


def offered_options(introduction: bytes) -> Mapping[str, Option]:
    """Read the answer to `uci`. chess.engine gives up on an engine that has a spin option with no default."""
    offered: UciOptionMap[Option] = UciOptionMap()
    for line in introduction.decode(errors="replace").splitlines():
        if found := _OPTION.fullmatch(" ".join(line.split())):
            name, kind, rest = found.groups()
            low, high = (re.search(rf" {word} (-?[0-9]{{1,30}})(?!\S)", rest) for word in ("min", "max"))
            choices = [choice.partition(" default ")[0] for choice in rest.split(" var ")[1:]]
            offered[name] = Option(
                name, kind, None, int(low[1]) if low else None, int(high[1]) if high else None, choices
            )
    return offered


def check_options(
    offered: Mapping[str, Option], required: Options, optional: Options
) -> tuple[tuple[str, str | None], ...]:
    """Return what to send, in the engine's own spelling. Raises InputError if it cannot take one.

    An optional option is left out if the engine lacks it, and kept within the engine's range.
    """
    chosen: dict[str, str | None] = {}
    for name, value in optional:
        if (option := offered.get(name)) and option.type == "spin":
            wanted = int(value)
            low, high = option.min or 0, option.max or wanted
            chosen[option.name] = str(max(low, min(high, wanted)))
    for name, value in required:
        if name not in offered:
            known = suggest(name, offered) or f" It has: {', '.join(offered) or 'no options'}."
            raise InputError(f'The engine has no option "{name}".{known}')
        chosen[offered[name].name] = _checked(offered[name], value)
    # Engines clear the hash table with all their threads, so Threads goes first.
    return tuple(sorted(chosen.items(), key=lambda item: item[0].casefold() != "threads"))


def _checked(option: Option, value: str) -> str | None:
    # Option.parse would read "no" and "0" as true.
    if option.type == "check":
        if value not in ("true", "false"):
            raise InputError(f'The option "{option.name}" takes true or false, not "{value}".')
        return value
    if option.type == "combo":
        value = next((choice for choice in option.var or () if choice.casefold() == value.casefold()), value)

    try:
        parsed = option.parse(value)
    except EngineError as error:
        raise InputError(f"The engine cannot take this option: {error}.") from error
    return None if parsed is None else str(parsed)
