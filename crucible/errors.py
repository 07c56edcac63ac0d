"""Errors that reach the user as a message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class CrucibleError(Exception):
    """The work failed. The message names the cause and, where there is one, the fix."""

    exit_status = 1


class InputError(CrucibleError):
    """The user's command, config or file is wrong."""

    exit_status = 2


class MachineError(CrucibleError):
    """A fault of ours or of the machine. It never scores, and the work is tried again."""


class Killed(MachineError):
    """A worker or build was killed from outside, which says little of the work that it was doing."""


class DiskFull(MachineError):
    """The work waits for room, however long that takes."""


class SourceMissing(CrucibleError):
    """The mirror lacks something that it should have, and may be damaged."""


def attempts_for(error: MachineError) -> int:
    return 20 if isinstance(error, Killed) else 3


def suggest(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" for the nearest known word, or "" if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
