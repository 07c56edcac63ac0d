"""Playing a data_dir's games: as the daemon, or for one command that waits."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from crucible.books.shelf import Shelf
from crucible.config import Config, load_config
from crucible.daemon.announcer import Announcer
from crucible.daemon.notifier import check_notify
from crucible.errors import CrucibleError
from crucible.layout import DataDir
from crucible.runner.runner import Runner
from crucible.source.eviction import evict_builds
from crucible.store import Store
from crucible.store.activity import Problems, save_problems
from crucible.studies.lab import Site
from crucible.workers.cores import slot_count, warn_if_crowded
from crucible.workers.interface import Workers
from crucible.workers.local import LocalWorkers, allow_open_files

log = logging.getLogger(__name__)

_EVICTION_SECONDS = 10.0
_CONFIG = "config"
# An editor may save in several writes, and the first half of a config can be valid by itself.
_SETTLED_SECONDS = 0.15


class Session:
    """The runner, with a config that follows its file. The caller holds the data_dir's runner lock."""

    def __init__(self, config_path: Path, config: Config, store: Store, accepts: Callable[[int, str], bool]) -> None:
        self.config, self.store = config, store
        self.data_dir = DataDir(config.data_dir)
        self._config_path, self._accepts = config_path, accepts
        self._stamp: tuple[int, int] | None = None
        self._seen = self._file_stamp(), time.monotonic()
        self._eviction_due = 0.0
        self._problems: dict[str, str] = {}
        self._site = Site(self.data_dir, store, Shelf(self.data_dir.books), config)
        self._announcer = Announcer(self.data_dir, store)
        save_problems(store.database, Problems())
        try:
            self._check(config)
        except CrucibleError as error:
            # A match that has begun has its own copy of its book, and can go on.
            if not store.studies.open():
                raise
            self.report(_CONFIG, str(error))
        self._closing = ExitStack()
        self._hire(with_cluster=True)

    @property
    def cores(self) -> int:
        return self._workers.cores

    def step(self) -> None:
        """Raises DiskFull, StoreError or OSError, after which `start_over` must come next."""
        self.data_dir.check_room()
        self.runner.step()
        if not self.runner.is_idle:
            self._eviction_due = min(self._eviction_due, time.monotonic() + _EVICTION_SECONDS)
        if time.monotonic() >= self._eviction_due:
            self._eviction_due = math.inf
            evict_builds(self.data_dir, self.config.build_cache_gb * 1e9, self.runner.builds_in_use)
        self._announcer.announce(self.config.notify)

    def report(self, source: str, problem: str) -> None:
        """Log a lasting problem once, and keep it for `crucible status`. "" says that it is over."""
        if problem == self._problems.get(source, ""):
            return
        if problem:
            log.warning("%s", problem)
            self._problems[source] = problem
        else:
            del self._problems[source]
        save_problems(self.store.database, Problems(self._problems))

    def reload_config(self) -> bool:
        """Take up an edit of the config file, if there is one and it is sound. Return whether it was."""
        stamp = self._file_stamp()
        if stamp != self._seen[0]:
            self._seen = stamp, time.monotonic()
        if stamp == self._stamp or time.monotonic() - self._seen[1] < _SETTLED_SECONDS:
            return False
        self._stamp = stamp
        try:
            config = load_config(self._config_path)
            if config != self.config:
                self._check(config)
        except CrucibleError as error:
            self.report(_CONFIG, f"The last good config stays in force. {error}")
            return False
        self.report(_CONFIG, "")
        if config == self.config:
            return False
        log.info("Config reloaded.")
        needs_other_workers = (_slots(config), config.cluster) != (_slots(self.config), self.config.cluster)
        self.config = self._site.config = config
        self._eviction_due = 0.0
        if needs_other_workers:
            self.runner.close()
            self._closing.close()
            try:
                self._hire(with_cluster=True)
            except CrucibleError as error:
                self._hire(with_cluster=False)
                self.report(_CONFIG, f"There is no cluster. {error}")
        self.runner.reread(advance_all=True)
        return True

    def start_over(self) -> None:
        """Forget all that is not stored. For when a write has failed, and memory is ahead of the disk."""
        self._workers.rest()
        self.runner = Runner(self._site, self._workers, self._accepts)

    def close(self) -> None:
        self.runner.close()
        self._closing.close()
        self._announcer.announce(self.config.notify)
        self._announcer.notifier.finish()

    def _hire(self, *, with_cluster: bool) -> None:
        local = LocalWorkers(_slots(self.config))
        self._workers: Workers = local
        if with_cluster and self.config.cluster:
            from crucible.cluster.workers import Cluster

            self._workers = self._closing.enter_context(closing(Cluster(local, lambda: self.config)))
        self._site.cores = local.slots
        self.runner = Runner(self._site, self._workers, self._accepts)

    def _check(self, config: Config) -> None:
        if config.data_dir != self.data_dir.root:
            raise CrucibleError("data_dir cannot change while Crucible runs. Restart it.")
        check_notify(config.notify)
        allow_open_files(_slots(config))
        for conditions in (config.testing, *config.profiles.values()):
            self._site.shelf.add(conditions.opening_book, conditions.chess960)
        warn_if_crowded(_slots(config), config.testing.rules.limit.is_timed)

    def _file_stamp(self) -> tuple[int, int]:
        try:
            status = self._config_path.stat()
        except OSError:
            return 0, 0
        return status.st_mtime_ns, status.st_size


def _slots(config: Config) -> int:
    return slot_count(config.testing.concurrency, config.testing.engine_threads)
