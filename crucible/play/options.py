"""UCI options: merging the ones that users set, and checking them against an engine."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from crucible.errors import InputError, suggest

if TYPE_CHECKING:
    from chess.engine import Option

Options = tuple[tuple[str, str], ...]
"""Names and values as they are sent, sorted by name. Names match without regard to case."""


def merge_options(*layers: Mapping[str, str | int | float | bool] | Options) -> Options:
    """Later layers win. Raises InputError for text that would break out of its `setoption` line."""
    merged: dict[str, tuple[str, str]] = {}
    for layer in layers:
        for name, value in dict(layer).items():
            text = str(value).strip()
            text = text.lower() if text.lower() in ("true", "false") else text
            name = name.strip()
            if not name or not (name + text).isprintable():
                raise InputError(f"The option {name!r} = {text!r} must have a name, and be one line of text.")
            if name.casefold() == "uci_chess960":
                raise InputError("Crucible sets UCI_Chess960 itself. Use chess960 = true, or --chess960.")
            merged[name.casefold()] = name, text
    return tuple(merged[key] for key in sorted(merged))


def check_options(
    offered: Mapping[str, "Option"], required: Options, optional: Options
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


def _checked(option: "Option", value: str) -> str | None:
    # Option.parse would read "no" and "0" as true.
    if option.type == "check":
        if value not in ("true", "false"):
            raise InputError(f'The option "{option.name}" takes true or false, not "{value}".')
        return value
    if option.type == "combo":
        value = next((choice for choice in option.var or () if choice.casefold() == value.casefold()), value)
    from chess.engine import EngineError

    try:
        parsed = option.parse(value)
    except EngineError as error:
        raise InputError(f"The engine cannot take this option: {error}.") from error
    return None if parsed is None else str(parsed)
