"""The UCI options that users set."""

from collections.abc import Mapping

from crucible.errors import InputError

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
