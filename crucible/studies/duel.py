"""One match between two executables."""

import hashlib
import os
import shutil
from pathlib import Path

from crucible.errors import InputError
from crucible.matches.spec import Binary, MatchSpec
from crucible.matches.tally import FAILURES
from crucible.store import Store
from crucible.store.codec import decode, encode
from crucible.store.studies import State, Study
from crucible.studies.lab import Lab
from crucible.studies.records import DUEL, Stage


class Duel:
    def __init__(self, study: Study) -> None:
        self.progress = decode(Stage, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        result = lab.play(self.progress, self.progress.max_games)
        return State.FAILED if result.conclusion in FAILURES else State.FINISHED, ""


def add_duel(store: Store, spec: MatchSpec, max_games: int) -> Study:
    stage = Stage(store.matches.find_or_add(spec).id, max_games)
    return store.studies.add(Study(kind=DUEL, engine="", request="{}", progress=encode(stage)))


def find_binary(name: str, cwd: Path | None = None) -> Binary:
    """An executable, by its path or else on PATH. It runs in its own folder by default. Raises InputError."""
    given = Path(os.path.expanduser(name))  # noqa: PTH111
    path = (given if given.is_file() else Path(shutil.which(name) or given)).absolute()
    if not path.is_file():
        raise InputError(f"There is no file {name}, and no such program on PATH.")
    if not os.access(path, os.X_OK | os.R_OK):
        raise InputError(f"{name} is not executable. Try: chmod +x {name}")
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return Binary(str(path), str(cwd.absolute() if cwd else path.parent), content)
