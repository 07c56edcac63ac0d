"""The SQLite database. This package holds all the SQL."""

from pathlib import Path
from typing import Self

from crucible.store.database import Database
from crucible.store.matches import Matches
from crucible.store.outcomes import Outcomes
from crucible.store.spares import Spares
from crucible.store.studies import Studies


class Store:
    """One connection, for one thread. With `create` off, a missing database reads as an empty one."""

    def __init__(self, path: Path, *, create: bool = True) -> None:
        self.database = Database(path, create=create)
        self.matches = Matches(self.database)
        self.spares = Spares(self.database)
        self.studies = Studies(self.database)
        self.outcomes = Outcomes(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
