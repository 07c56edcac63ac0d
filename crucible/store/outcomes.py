"""Outcomes waiting to be announced. Each holds its study as it was when it ended."""

from dataclasses import dataclass

from crucible.store.codec import decode
from crucible.store.database import Database
from crucible.store.studies import Study


@dataclass(frozen=True)
class Outcome:
    id: int
    study: Study
    line: str | None
    """Its line in the verdict log, fixed before the first attempt to write it."""


class Outcomes:
    def __init__(self, database: Database) -> None:
        self._db = database

    def next_unannounced(self) -> Outcome | None:
        row = self._db.run("SELECT id, study, line FROM outcomes WHERE NOT announced ORDER BY id LIMIT 1").fetchone()
        return Outcome(row[0], decode(Study, row[1]), row[2]) if row else None

    def set_line(self, outcome_id: int, line: str) -> None:
        self._db.run("UPDATE outcomes SET line = ? WHERE id = ?", line, outcome_id)

    def mark_announced(self, outcome_id: int) -> None:
        self._db.run("UPDATE outcomes SET announced = 1 WHERE id = ?", outcome_id)
