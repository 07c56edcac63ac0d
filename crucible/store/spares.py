"""Pairs that were played, and wait for the gaps that a purge left before them to be filled."""

from collections.abc import Iterable

from pydantic import ConfigDict, TypeAdapter

from crucible.play.record import Pair
from crucible.store.database import Database

_PAIRS = TypeAdapter(list[Pair], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True))


class Spares:
    def __init__(self, database: Database) -> None:
        self._db = database

    def keep(self, match_id: int, pairs: Iterable[tuple[int, Pair]], *, without: str) -> None:
        self._db.run("DELETE FROM spare_pairs WHERE match_id = ? AND worker = ?", match_id, without)
        for number, pair in pairs:
            row = match_id, number, pair.worker, _PAIRS.dump_json([pair])
            self._db.run("INSERT OR REPLACE INTO spare_pairs VALUES (?, ?, ?, ?)", *row)

    def numbers(self, match_id: int) -> set[int]:
        return {number for (number,) in self._db.run("SELECT number FROM spare_pairs WHERE match_id = ?", match_id)}

    def get(self, match_id: int, number: int) -> Pair | None:
        found = self._db.value("SELECT pair FROM spare_pairs WHERE match_id = ? AND number = ?", match_id, number)
        return _PAIRS.validate_json(found)[0] if found else None
