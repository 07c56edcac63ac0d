"""Studies of every kind. What a study asks and how far it has got are JSON that its own module reads."""

import time
from collections.abc import Sized
from dataclasses import astuple, dataclass, field, fields, replace
from enum import StrEnum

from crucible.store.codec import encode
from crucible.store.database import Database


class State(StrEnum):
    QUEUED = "queued"
    BUILDING = "building"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    MERGED = "merged"
    IDENTICAL = "identical"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"
    FAILED = "failed"


ACTIVE = (State.QUEUED, State.BUILDING, State.RUNNING)
OPEN = (*ACTIVE, State.PAUSED)


@dataclass(frozen=True, kw_only=True)
class Study:
    id: int = 0
    kind: str
    engine: str
    branch: str | None = None
    subject: str = ""
    """The commit that it is about, if any."""
    request: str
    progress: str = "{}"
    state: State = State.QUEUED
    reason: str = ""
    """Why it ended, where a result does not say so."""
    is_current: bool = True
    name: str | None = None
    revision: int = 0
    created_at: float = field(default_factory=time.time)
    ended_at: float | None = None


_FIELDS = [each.name for each in fields(Study)]
_SELECT = f"SELECT {', '.join(_FIELDS)} FROM studies"


class Studies:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, study: Study) -> Study:
        sql = f"INSERT INTO studies ({', '.join(_FIELDS[1:])}) VALUES ({_marks(_FIELDS[1:])})"
        return replace(study, id=self._db.run(sql, *astuple(study)[1:]).lastrowid or 0)

    def update(self, before: Study, after: Study) -> Study | None:
        """Write `after`, unless the study has changed since `before` was read: then return None.

        A study that ends leaves an outcome in the same transaction. The name is not written.
        """
        ends = before.state in OPEN and after.state not in OPEN
        ended_at = time.time() if ends else None if after.state in OPEN else before.ended_at
        after = replace(after, revision=before.revision + 1, ended_at=ended_at)
        columns = "progress", "state", "reason", "is_current", "revision", "ended_at"
        sql = f"UPDATE studies SET ({', '.join(columns)}) = ({_marks(columns)}) WHERE id = ? AND revision = ?"
        with self._db.transaction():
            values = [getattr(after, column) for column in columns]
            if not self._db.run(sql, *values, before.id, before.revision).rowcount:
                return None
            stored = self.get(before.id)
            if ends:
                self._db.run("INSERT INTO outcomes (study) VALUES (?)", encode(stored))
        return stored

    def rename(self, study_id: int, name: str | None) -> None:
        self._db.run("UPDATE studies SET name = ? WHERE id = ?", name, study_id)

    def get(self, study_id: int) -> Study | None:
        return next(iter(self._select("id = ?", study_id)), None)

    def active_revisions(self) -> dict[int, tuple[str, int]]:
        """The kind and revision of each study that has work to do."""
        rows = self._db.run(f"SELECT id, kind, revision FROM studies WHERE state IN ({_marks(ACTIVE)})", *ACTIVE)
        return {study_id: (kind, revision) for study_id, kind, revision in rows}

    def open(self) -> list[Study]:
        return self._select(f"state IN ({_marks(OPEN)})", *OPEN)

    def of_kind(self, kind: str, engine: str | None = None, *, history: bool = False) -> list[Study]:
        where = "kind = ? AND engine = coalesce(?, engine)"
        return self._select(where if history else f"is_current AND {where}", kind, engine)

    def of_branch(self, branch: str, engine: str | None = None) -> list[Study]:
        return self._select("branch = ? AND engine = coalesce(?, engine)", branch, engine)

    def about(self, subject: str, engine: str) -> list[Study]:
        return self._select("subject = ? AND engine = ?", subject, engine)

    def of_feature(self, kind: str, engine: str, feature: str) -> list[Study]:
        """Newest first."""
        where = "is_current AND kind = ? AND engine = ? AND json_extract(request, '$.feature') = ?"
        return self._select(where, kind, engine, feature)[::-1]

    def _select(self, where: str, *parameters: object) -> list[Study]:
        studies = []
        for row in self._db.run(f"{_SELECT} WHERE {where} ORDER BY id", *parameters).fetchall():
            values = dict(zip(_FIELDS, row, strict=True))
            values.update(state=State(values["state"]), is_current=bool(values["is_current"]))
            studies.append(Study(**values))
        return studies


def _marks(values: Sized) -> str:
    return ", ".join("?" * len(values))
