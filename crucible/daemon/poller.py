"""Fetch each engine's repository on a schedule, away from the main loop."""

import logging
import queue
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim
from pygit2 import GitError
from tzlocal import get_localzone

from crucible.config import Config, EngineConfig
from crucible.errors import CrucibleError
from crucible.layout import DataDir
from crucible.source.mirror import Heads, Mirror

# It warns whenever a fetch outlasts the poll interval, which does no harm.
logging.getLogger("apscheduler").setLevel(logging.ERROR)

_MAX_FETCHES_AT_ONCE = 32


@dataclass(frozen=True)
class Poll:
    engine: EngineConfig
    heads: Heads | None
    problem: str = ""


class CronTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own counts weekdays from Monday, and wants both of the day fields to match. Cron does neither."""

    def __init__(self, line: str) -> None:
        self._line = line

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        return next(CronSim(self._line, (previous_fire_time or now).astimezone(get_localzone())), None)


class Poller:
    def __init__(self, data_dir: DataDir) -> None:
        self._data_dir = data_dir
        self._stop = threading.Event()
        self.polls: queue.SimpleQueue[Poll] = queue.SimpleQueue()
        self.suspects: set[str] = set()
        """Engines whose mirrors are to be checked at the next poll."""
        self._clock_offset = time.time() - time.monotonic()
        self.census_is_due = threading.Event()
        self._jobs = BackgroundScheduler(executors={"default": ThreadPoolExecutor(_MAX_FETCHES_AT_ONCE)}, timezone=UTC)
        self._jobs.start()

    @property
    def has_fallen_behind(self) -> bool:
        """APScheduler goes by the wall clock. If that is set back, polls stop until `watch` is called again."""
        offset, before = time.time() - time.monotonic(), self._clock_offset
        self._clock_offset = offset
        return offset < before - 1

    def watch(self, config: Config) -> None:
        """Poll these engines from now on, starting at once."""
        self._jobs.remove_all_jobs()
        if line := config.census.schedule:
            self._jobs.add_job(self.census_is_due.set, CronTrigger(line), misfire_grace_time=None, coalesce=True)
        for engine in config.engines:
            self._jobs.add_job(
                self._poll,
                "interval",
                args=[engine],
                seconds=config.testing.poll_interval_seconds,
                next_run_time=datetime.now(UTC),
                misfire_grace_time=None,
                coalesce=True,
            )

    def close(self) -> None:
        self._stop.set()
        self._jobs.shutdown()

    def _poll(self, engine: EngineConfig) -> None:
        is_suspect = engine.name in self.suspects
        self.suspects.discard(engine.name)
        try:
            self.polls.put(Poll(engine, Mirror(self._data_dir, engine).fetch(self._stop, is_suspect=is_suspect)))
        except (CrucibleError, OSError, GitError) as error:
            self.polls.put(Poll(engine, None, str(error)))
