"""Studies of every kind. What a study asks and how far it has got are JSON that its own module reads."""

import json
import time
from collections.abc import Sequence, Sized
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


@dataclass(frozen=True)
class Search:
    kinds: tuple[str, ...]
    limit: int
    offset: int = 0
    history: bool = False
    text: str = ""
    states: tuple[State, ...] = tuple(State)
    engine: str = ""
    open_first: bool = False


_CHANGES = "study changes"
_SEARCHED = (
    "'#' || id || ' ' || coalesce(name, '') || ' ' || subject || ' ' || "
    "json_extract(request, '$.dev_ref', '$.base_ref', '$.title', '$.feature', '$.dev_options')"
)
_FIELDS = [each.name for each in fields(Study)]
_SELECT = f"SELECT {', '.join(_FIELDS)} FROM studies"


class Studies:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, study: Study) -> Study:
        sql = f"INSERT INTO studies ({', '.join(_FIELDS[1:])}) VALUES ({_marks(_FIELDS[1:])})"
        self._count_change()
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
            if (before.state, before.is_current) != (after.state, after.is_current):
                self._count_change()
            if ends:
                self._db.run("INSERT INTO outcomes (study) VALUES (?)", encode(stored))
        return stored

    def rename(self, study_id: int, name: str | None) -> None:
        self._db.run("UPDATE studies SET name = ? WHERE id = ?", name, study_id)
        self._count_change()

    def changes(self) -> int:
        """Goes up when a study is added, renamed or changes state."""
        return int(self._db.note(_CHANGES) or 0)

    def counts(self) -> list[tuple[str, str, int]]:
        return self._db.run("SELECT kind, state, count(*) FROM studies GROUP BY kind, state").fetchall()

    def search(self, search: Search) -> tuple[list[Study], int]:
        """One page, newest first, and how many match in all."""
        words = search.text.split()[:10]
        conditions = [f"kind IN ({_marks(search.kinds)})", f"state IN ({_marks(search.states)})", "? IN ('', engine)"]
        conditions += ["is_current"] * (not search.history) + [f"instr(lower({_SEARCHED}), lower(?))"] * len(words)
        where, values = " AND ".join(conditions), (*search.kinds, *search.states, search.engine, *words)
        rank = {State.RUNNING: 0, State.BUILDING: 0, State.QUEUED: 1, State.PAUSED: 1}
        first = "CASE state " + " ".join(f"WHEN '{state}' THEN {n}" for state, n in rank.items()) + " ELSE 2 END, "
        order = f"{first * search.open_first}id DESC LIMIT {search.limit:d} OFFSET {search.offset:d}"
        total = self._db.value(f"SELECT count(*) FROM studies WHERE {where}", *values)
        return self._select(where, *values, order=order), total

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

    def using(self, match_ids: Sequence[int]) -> list[Study]:
        named = "SELECT 1 FROM json_tree(progress) WHERE key = 'match_id' AND atom IN (SELECT value FROM json_each(?))"
        return self._select(f"EXISTS ({named})", json.dumps(list(match_ids)))

    def first_unclaimed_pair(self, kinds: Sequence[str], match_id: int) -> int:
        """For studies that take a match's pairs in turn."""
        where = f"kind IN ({_marks(kinds)}) AND json_extract(progress, '$.stage.match_id') = ?"
        sql = f"SELECT max(json_extract(progress, '$.first_unclaimed')) FROM studies WHERE {where}"
        return int(self._db.value(sql, *kinds, match_id) or 0)

    def tries_of(self, study: Study) -> list[Study]:
        """The others that ask about its commit with its options."""
        options = "json_extract({}, '$.dev_options', '$.base_options')"
        same_options = f"{options.format('request')} = {options.format('?')}"
        where = f"subject = ? AND engine = ? AND kind = ? AND id != ? AND {same_options}"
        return self._select(where, study.subject, study.engine, study.kind, study.id, study.request)

    def of_feature(self, kind: str, engine: str, feature: str) -> list[Study]:
        """Newest first."""
        where = "is_current AND kind = ? AND engine = ? AND json_extract(request, '$.feature') = ?"
        return self._select(where, kind, engine, feature)[::-1]

    def _count_change(self) -> None:
        self._db.run("INSERT INTO notes VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", _CHANGES)

    def _select(self, where: str, *parameters: object, order: str = "id") -> list[Study]:
        studies = []
        for row in self._db.run(f"{_SELECT} WHERE {where} ORDER BY {order}", *parameters).fetchall():
            values = dict(zip(_FIELDS, row, strict=True))
            values.update(state=State(values["state"]), is_current=bool(values["is_current"]))
            studies.append(Study(**values))
        return studies


def _marks(values: Sized) -> str:
    return ", ".join("?" * len(values))
