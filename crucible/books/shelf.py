"""Our own copies of books, named by content, so that a match outlives any edit of the user's file."""

import hashlib
import itertools
import logging
import os
import struct
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import chess

from crucible.books.entries import read_entries
from crucible.books.parse import CHESS960_ONLY, parse_entry
from crucible.errors import CrucibleError, InputError

log = logging.getLogger(__name__)

BUILT_IN = Path(__file__).with_name("unbalanced.epd.gz")

# The rest of a long book is checked as its entries are drawn, so that the first game need not wait.
_CHECKED_AT_ONCE = 200
_BATCH = 10_000
_INDEX_ROW = struct.Struct("<QI")  # Where the entry ends, and its line in the user's file.


class Book:
    """Entries read from disk on demand: a book of any size costs no memory."""

    def __init__(self, folder: Path, digest: str) -> None:
        self._text = folder / f"{digest}.entries"
        self._index = folder / f"{digest}.index"
        if not (self._text.exists() and self._index.exists()):
            raise CrucibleError(f"The copy of this match's book is gone from {folder}. Put the book back.")
        self.size = self._index.stat().st_size // _INDEX_ROW.size - 1

    @property
    def is_checked_whole(self) -> bool:
        """Whether its bad lines were all reported when it was shelved."""
        return self.size < 2 * _CHECKED_AT_ONCE

    def entry(self, number: int) -> tuple[int, str]:
        """The line number and text of an entry."""
        rows = _read(self._index, number * _INDEX_ROW.size, 2 * _INDEX_ROW.size)
        (start, _), (end, line) = _INDEX_ROW.iter_unpack(rows)
        return line, _read(self._text, start, end - start - 1).decode()


@dataclass
class Survey:
    """What a book holds."""

    usable: int = 0
    duplicates: list[tuple[int, int]] = field(default_factory=list)
    """Each repeated line, with the line that it repeats."""
    bad: list[tuple[int, str]] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Iterable[tuple[int, str]], chess960: bool) -> "Survey":
        survey = cls()
        first_lines: dict[int, int] = {}
        for line, entry in entries:
            try:
                _, key = parse_entry(entry, chess960)
            except ValueError as error:
                survey.bad.append((line, str(error)))
                continue
            if key in first_lines:
                survey.duplicates.append((line, first_lines[key]))
            else:
                first_lines[key] = line
        survey.usable = len(first_lines)
        return survey

    @property
    def needs_chess960(self) -> bool:
        return sum(reason == CHESS960_ONLY for _, reason in self.bad) > self.usable

    def skipped(self) -> list[str]:
        repeats = [(line, f"repeats line {first}") for line, first in self.duplicates]
        return [f"line {line}: {reason}" for line, reason in sorted(self.bad + repeats)]


@dataclass(frozen=True)
class Shelved:
    digest: str
    name: str
    size: int


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[object, Shelved] = {}

    def open(self, digest: str) -> Book:
        return Book(self._folder, digest)

    def add(self, path: Path | None, chess960: bool) -> Shelved:
        """Copy a book in, or with no path the built-in one. Raises InputError if it cannot be played."""
        stamp = path, chess960, _modified(path)
        if stamp not in self._known:
            digest = self.copy(book_entries(path, chess960))
            self._known[stamp] = self._sample(digest, book_name(path, chess960), chess960)
        return self._known[stamp]

    def copy(self, entries: Iterator[tuple[int, str]]) -> str:
        """Keep entries unchecked, and return the digest that opens them."""
        self._folder.mkdir(parents=True, exist_ok=True)
        content = hashlib.sha256()
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            text_path, index_path = Path(scratch, "entries"), Path(scratch, "index")
            with text_path.open("wb") as text, index_path.open("wb") as index:
                index.write(_INDEX_ROW.pack(0, 0))
                end = 0
                while batch := list(itertools.islice(entries, _BATCH)):
                    rows = [entry.encode() + b"\n" for _, entry in batch]
                    ends = list(itertools.accumulate(map(len, rows), initial=end))[1:]
                    index.write(b"".join(map(_INDEX_ROW.pack, ends, (line for line, _ in batch))))
                    chunk = b"".join(rows)
                    text.write(chunk)
                    content.update(chunk)
                    end = ends[-1]
            digest = content.hexdigest()[:32]
            for path in (text_path, index_path):
                path.replace(self._folder / f"{digest}.{path.name}")
        return digest

    def _sample(self, digest: str, name: str, chess960: bool) -> Shelved:
        book = self.open(digest)
        spread = range(0, book.size, max(1, book.size // _CHECKED_AT_ONCE))
        sample = Survey.of(map(book.entry, spread), chess960)
        if sample.needs_chess960:
            raise InputError(f"{name} is a Chess960 book. Set chess960 = true in [testing], or give --chess960.")
        if not sample.usable:
            reasons = "".join(f"\n  {line}" for line in sample.skipped()[:5])
            raise InputError(f"The book {name} has no opening that can be played.{reasons}")
        if book.is_checked_whole:
            for line in sample.skipped():
                log.warning("Book %s: skipped %s", name, line)
        return Shelved(digest, name, book.size)


def survey_book(path: Path | None, chess960: bool) -> tuple[Survey, bool]:
    """Check every entry. Also return whether it is a Chess960 book, as which it is then checked."""
    first = itertools.islice(book_entries(path, chess960), _CHECKED_AT_ONCE)
    chess960 = chess960 or Survey.of(first, False).needs_chess960
    return Survey.of(book_entries(path, chess960), chess960), chess960


def book_entries(path: Path | None, chess960: bool) -> Iterator[tuple[int, str]]:
    if path is None and chess960:
        return ((n + 1, chess.Board.from_chess960_pos(n).epd(shredder=True)) for n in range(960))
    return read_entries(path or BUILT_IN)


def book_name(path: Path | None, chess960: bool) -> str:
    return path.name if path else "built-in Chess960" if chess960 else "built-in"


def _modified(path: Path | None) -> tuple[int, int] | None:
    if path is None or not path.is_file():
        return None
    return path.stat().st_mtime_ns, path.stat().st_size


def _read(path: Path, start: int, size: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.pread(descriptor, size, start)
    finally:
        os.close(descriptor)
