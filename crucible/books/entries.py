"""Split a book file into entries, without yet asking whether they are legal chess.

An entry is one line of text: a position, then optionally " | " and moves in SAN. Books that differ only
in comments, tags, line ends or spacing give the same entries.
"""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO

from crucible.errors import InputError

MAX_LINE_CHARACTERS = 1 << 16
MAX_BOOK_CHARACTERS = 1 << 31
MOVES_MARK = " | "
START = "startpos"

_BOOK_SUFFIXES = (".epd", ".fen", ".pgn")
_FEN_TAG = re.compile(r'(?i)\[\s*FEN\b\s*"?([^"\]]*)')
_SET_UP_TAG = re.compile(r'(?i)\[\s*SetUp\s+"?1')
_NO_FEN = "(SetUp without a FEN)"
_TAGS = re.compile(r'(?:\[\s*\w+\s+"(?:[^"\\]|\\.)*"\s*\]\s*)+')
_IDLE_TAG = re.compile(r'\[(?!Event |(?i:FEN|SetUp))\w+ "[^"\\]*"\]')
_ASIDE = re.compile(r"([{}();])")
_GLYPHS = r"[=±∓∞⩲⩱]|\+/?[-=]|[-=]/?\+"
_NOT_A_MOVE = re.compile(rf"\d+\s*(?:\.+|…)|\$\d+|[!?]+|\be\.p\.|(?<!\S)(?:\.+|…|(?:\d+|{_GLYPHS})(?!\S))")
_FIRST_MOVE = re.compile(r"\s*1\s*\.(?!\.)")
_RESULT = re.compile(r"1-0|0-1|1/2-1/2|½-½|\*")


def read_entries(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each entry with its line number. Raises InputError if the file cannot be read."""
    try:
        with _open(path) as (name, data):
            lines = _lines(path, io.TextIOWrapper(data, encoding="utf-8-sig", errors="replace"))
            yield from _games(lines) if name.lower().endswith(".pgn") else _positions(lines)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


@contextmanager
def _open(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [
                name
                for name in archive.namelist()
                if name.lower().endswith(_BOOK_SUFFIXES) and not PurePath(name).name.startswith(".")
            ]
            if len(names) != 1:
                found = ", ".join(names[:5]) or "none"
                raise InputError(f"{path} must hold exactly one .epd, .fen or .pgn file, but has: {found}.")
            with archive.open(names[0]) as data:
                yield names[0], data
    elif path.suffix.lower() == ".gz":
        with io.BufferedReader(gzip.open(path)) as data:
            yield path.stem, data
    else:
        with path.open("rb") as data:
            yield path.name, data


def _lines(path: Path, text: IO[str]) -> Iterator[tuple[int, str]]:
    size = number = 0
    while line := text.readline(MAX_LINE_CHARACTERS):
        number += 1
        size += len(line)
        if "\0" in line:
            raise InputError(f"{path} is not UTF-8 text (line {number} has a zero byte). Save it as UTF-8.")
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"{path}, line {number}: a line must be under {MAX_LINE_CHARACTERS:,} characters.")
        if size > MAX_BOOK_CHARACTERS:
            raise InputError(f"{path} is too large: a book may unpack to {MAX_BOOK_CHARACTERS >> 30} GiB.")
        # Joining files leaves byte order marks in the middle.
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def _positions(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        if not line.startswith(("#", ";", "//", "%")):
            yield number, " ".join(line.replace("|", ";").split())


def _games(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """chess.pgn would pass over a mistyped move, and join games that no blank line parts."""
    start, position, moves = 0, START, []  # type: int, str, list[str]
    asides, has_event = _Asides(), False
    for number, line in lines:
        # Most lines of a large book are tags that change nothing.
        if start and not moves and _IDLE_TAG.fullmatch(line) and not asides.open:
            continue
        is_tag = line[0] == "[" and (not asides.open or line.startswith("[Event "))
        was_only_a_position = position != START and has_event and line.startswith("[Event ")
        if was_only_a_position or (moves and (is_tag or (not asides.open and _FIRST_MOVE.match(line)))):
            yield start, _entry(position, moves, asides)
            start, position, moves, asides = 0, START, [], _Asides()
        if line[0] in "%#" and not asides.open:
            continue
        if is_tag:
            has_event = line.startswith("[Event ") or (has_event and bool(start))
            start = start or number
            if position == START and _SET_UP_TAG.search(line):
                position = _NO_FEN
            if fen := _FEN_TAG.search(line):
                if position not in (START, _NO_FEN):
                    yield start, position
                    start = number
                position = " ".join(fen[1].split())
            line = line[tags.end() :] if (tags := _TAGS.match(line)) else ""
            if not line:
                continue
        *finished, unfinished = _RESULT.split(_NOT_A_MOVE.sub(" ", asides.remove(line)))
        for text in finished:
            # A result by itself is no game.
            if start or text.strip():
                yield start or number, _entry(position, moves + text.split(), _Asides())
            start, position, moves = 0, START, []
        moves += unfinished.split()
        start = start or (number if moves else 0)
        if len(moves) > MAX_LINE_CHARACTERS:
            raise InputError(f"The game at line {start} of the book has no end.")
    if start:
        yield start, _entry(position, moves, asides)


def _entry(position: str, moves: list[str], asides: "_Asides") -> str:
    if asides.open:
        # Marks the entry as unreadable: the moves that the comment swallowed are missing.
        moves = [*moves, "(unclosed-bracket)"]
    return position + MOVES_MARK + " ".join(moves) if moves else position


class _Asides:
    """Removes comments and variations, which may span lines."""

    def __init__(self) -> None:
        self._in_comment = False
        self._depth = 0

    @property
    def open(self) -> bool:
        return self._in_comment or self._depth > 0

    def remove(self, line: str) -> str:
        kept = []
        for part in _ASIDE.split(line):
            if self._in_comment:
                self._in_comment = part != "}"
            elif part == ";":
                break
            elif part == "{":
                self._in_comment = True
            elif part == "(":
                self._depth += 1
            elif self._depth:
                self._depth -= part == ")"
            else:
                kept.append(part)
        return " ".join(kept)
