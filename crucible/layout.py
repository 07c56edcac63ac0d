"""Where things are inside a data_dir."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crucible.errors import CrucibleError, DiskFull

_FULL_DISK_BYTES = 4 << 20


class DataDirBusy(CrucibleError):
    """Another process is playing this data_dir's games."""


@dataclass(frozen=True)
class DataDir:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "crucible.db"

    @property
    def verdict_log(self) -> Path:
        return self.root / "verdicts.log"

    @property
    def daemon_log(self) -> Path:
        return self.root / "daemon.log"

    @property
    def books(self) -> Path:
        return self.root / "books"

    @property
    def builds(self) -> Path:
        return self.root / "builds"

    @property
    def depot(self) -> Path:
        return self.root / "depot"

    @property
    def admin_token(self) -> Path:
        return self.root / "admin_token"

    def mirror(self, engine: str) -> Path:
        return self.root / "mirrors" / f"{engine}.git"

    def check_room(self) -> None:
        """Raises DiskFull."""
        if shutil.disk_usage(self.root).free < _FULL_DISK_BYTES:
            raise DiskFull(f"The disk that holds {self.root} is full.")

    def create(self) -> None:
        if not self.root.exists():
            self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
            # The config often lives in the engine's own repository.
            (self.root / ".gitignore").write_text("*\n")

    @contextmanager
    def sole_runner(self) -> Iterator[None]:
        """Hold the right to play this data_dir's games. Raises DataDirBusy."""
        from filelock import FileLock, Timeout

        self.create()
        try:
            # `has_runner` holds the lock for an instant, so a short wait is no sign of a second daemon.
            held = FileLock(self._runner_lock).acquire(timeout=0.2)
        except Timeout:
            raise DataDirBusy(f"Crucible is already running on {self.root}. See `crucible status`.") from None
        with held:
            yield

    def has_runner(self) -> bool:
        # A shared lock, which filelock lacks, so that two readers do not take each other for a daemon.
        try:
            with self._runner_lock.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    @property
    def _runner_lock(self) -> Path:
        return self.root / "runner.lock"
