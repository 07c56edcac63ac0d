"""Mend a mirror that a crash, a disk or a person has damaged."""

import logging
import shutil
import threading
from pathlib import Path

import pygit2

from crucible.errors import MachineError
from crucible.source.transport import Remote

log = logging.getLogger(__name__)


def is_sound(path: Path, remote: Remote, stop: threading.Event | None) -> bool:
    try:
        remote.git("fsck", "--no-dangling", "--no-progress", git_dir=path, stop=stop)
    except MachineError:
        return bool(stop and stop.is_set())
    return True


def fetch_afresh(path: Path, remote: Remote, stop: threading.Event | None) -> None:
    """The old mirror stays until the new one is whole. Raises MachineError."""
    fresh = path.with_suffix(".new")
    shutil.rmtree(fresh, ignore_errors=True)
    pygit2.init_repository(fresh, bare=True)
    remote.fetch_into(fresh, stop)
    shutil.rmtree(path, ignore_errors=True)
    fresh.rename(path)
    log.warning("The mirror %s was missing or damaged, and has been fetched again.", path.name)
