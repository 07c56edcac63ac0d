"""The order in which a match meets a book's openings: a seeded shuffle without replacement."""

import hashlib
import logging
from collections.abc import Iterable

from crucible.books.parse import parse_entry
from crucible.books.shelf import Book
from crucible.play.record import Draw

log = logging.getLogger(__name__)

_SKIPS_LOGGED = 20
_FEISTEL_ROUNDS = 4


class Deck:
    """Deals each distinct, playable opening once. With `laps`, it then shuffles and deals them again."""

    def __init__(self, book: Book, name: str, seed: str, *, chess960: bool, laps: bool) -> None:
        self._book, self._name, self._seed = book, name, seed
        self._chess960, self._laps = chess960, laps
        self._cursor = 0
        self._dealt: set[int] = set()
        self._skipped = 0

    def resume(self, dealt: Iterable[tuple[int, int]]) -> None:
        """Go on after earlier draws, each given as its key and cursor, in order."""
        for key, cursor in dealt:
            if (cursor - 1) // self._book.size != (self._cursor - 1) // self._book.size:
                self._dealt.clear()
            self._dealt.add(key)
            self._cursor = cursor

    def lap_of(self, draw: Draw) -> int:
        return (draw.cursor - 1) // self._book.size

    def draw(self) -> Draw | None:
        """The next opening, or None at the end of the book."""
        while True:
            lap, place = divmod(self._cursor, self._book.size)
            if lap and not place:
                if not self._laps or not self._dealt:
                    return None
                self._dealt.clear()
            self._cursor += 1
            line, entry = self._book.entry(shuffled(place, self._book.size, f"{self._seed}/{lap}"))
            try:
                opening, key = parse_entry(entry, self._chess960)
                if key in self._dealt:
                    raise ValueError("it repeats another line's position")
            except ValueError as error:
                self._skipped += 1
                if not lap and not self._book.is_checked_whole and self._skipped <= _SKIPS_LOGGED:
                    log.warning("Book %s: skipped line %d: %s", self._name, line, error)
                continue
            self._dealt.add(key)
            return Draw(opening, key, self._cursor)


def shuffled(place: int, size: int, seed: str) -> int:
    """Where a permutation of range(size) sends `place`.

    A Feistel network with cycle walking needs no table, and no library update can change its order
    under a stored match.
    """
    bits = max(4, ((size - 1).bit_length() + 1) // 2)
    mask = (1 << bits) - 1
    while True:
        left, right = place >> bits, place & mask
        for step in range(_FEISTEL_ROUNDS):
            mixed = hashlib.blake2b(f"{seed}/{step}/{right}".encode(), digest_size=4).digest()
            left, right = right, left ^ (int.from_bytes(mixed) & mask)
        place = left << bits | right
        if place < size:
            return place
