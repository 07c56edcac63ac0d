"""Read what an engine printed during one search. Pure functions over bytes."""

import re

from crucible.play.record import MATE, MAX_CP, NO_SCORE

# A move ends at its line's end, since a line may arrive in pieces.
_BESTMOVE = re.compile(rb"bestmove(?:[ \t]+(\S*)[^\n]*|\r*)\n")


def find_bestmove(output: bytes) -> tuple[bytes, int] | None:
    """Return the first complete `bestmove` line's move (maybe empty), and where that line starts."""
    at = output.find(b"bestmove")
    while at >= 0:
        start = output.rfind(b"\n", 0, at) + 1
        if (start == at or output[start:at].isspace()) and (found := _BESTMOVE.match(output, at)):
            return found[1] or b"", start
        at = output.find(b"\n", at)
        if at >= 0:
            at = output.find(b"bestmove", at)
    return None


def last_score(output: bytes, end: int) -> tuple[int, int]:
    """Return the last exact score of the first line of play in `output[:end]`, and its depth.

    The score is NO_SCORE if there is none.
    """
    while (at := output.rfind(b"score", 0, end)) >= 0:
        start = output.rfind(b"\n", 0, at) + 1
        words = output[start : output.find(b"\n", at)].split()
        if found := _exact_score(words):
            return found
        end = start
    return NO_SCORE, 0


def _exact_score(words: list[bytes]) -> tuple[int, int] | None:
    if b"string" in words:
        words = words[: words.index(b"string")]
    if b"info" not in words or b"lowerbound" in words or b"upperbound" in words:
        return None
    try:
        if b"multipv" in words and int(words[words.index(b"multipv") + 1]) > 1:
            return None
        at = words.index(b"score")
        unit, value = words[at + 1], int(words[at + 2])
        depth = int(words[words.index(b"depth") + 1]) if b"depth" in words else 0
    except (ValueError, IndexError):
        return None
    depth = depth if 0 <= depth <= 255 else 255
    if unit == b"cp":
        return (value if -MAX_CP <= value <= MAX_CP else MAX_CP if value > 0 else -MAX_CP), depth
    if unit == b"mate" and value:
        score = MATE - min(abs(value), 1000)
        return (score if value > 0 else -score), depth
    return None


def last_nodes(output: bytes) -> int | None:
    """Return the last node count reported."""
    counts = re.findall(rb"(?m)^[ \t]*info\b(?:(?!\bstring\b).)*?\bnodes[ \t]+([0-9]{1,20})\b", output)
    return int(counts[-1]) if counts else None
