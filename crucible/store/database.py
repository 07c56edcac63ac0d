"""The connection: opening, migrating and transactions."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from crucible.errors import CrucibleError
from crucible.store.schema import MIGRATIONS

StoreError = sqlite3.Error
_BUSY_SECONDS = 30


class Database:
    def __init__(self, path: Path, *, create: bool) -> None:
        self._path = path
        target = path if create or path.exists() else ":memory:"
        try:
            self._connection = sqlite3.connect(target, timeout=_BUSY_SECONDS, isolation_level=None)
            self._migrate()
            self.run("PRAGMA foreign_keys = ON")
            # A power cut may lose the last pairs, which are played again. It cannot damage the database.
            self.run("PRAGMA synchronous = NORMAL")
        except sqlite3.Error as error:
            raise CrucibleError(f"Cannot open the database {path}: {error}.") from error

    def run(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.run(sql, *parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One inside another joins it."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def make_durable(self) -> None:
        """Bring what is committed to the disk, before the outside world is told of it."""
        self.run("PRAGMA wal_checkpoint(FULL)")

    def outside_changes(self) -> int:
        """A number that changes whenever another connection commits."""
        return int(self.value("PRAGMA data_version"))

    def note(self, key: str) -> str | None:
        """Notes are what the daemon last knew, for other processes to show. No result depends on one."""
        text: str | None = self.value("SELECT value FROM notes WHERE key = ?", key)
        return text

    def set_note(self, key: str, value: str) -> None:
        self.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", key, value)

    def close(self) -> None:
        self._connection.close()

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise CrucibleError(
                f"{self._path} was written by a newer Crucible (schema {version}; this one knows "
                f"{len(MIGRATIONS)}). It is untouched. Upgrade Crucible to open it."
            )
        if version == len(MIGRATIONS):
            return
        self._use_wal()
        with self.transaction():
            version = self.value("PRAGMA user_version")
            if 0 < version < len(MIGRATIONS):
                self._back_up(version)
            for step in MIGRATIONS[version:]:
                for statement in step:
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _back_up(self, version: int) -> None:
        copy = self._path.with_suffix(f".v{version}.db")
        with closing(sqlite3.connect(self._path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)

    def _use_wal(self) -> None:
        # Unlike other statements, this one fails at once if another process is making the database too.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self.run("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
