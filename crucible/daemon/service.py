"""`crucible run`."""

import logging
import math
import threading
import time
from collections.abc import Callable

from pygit2 import GitError

from crucible.daemon.poller import Poll, Poller
from crucible.daemon.session import Session
from crucible.errors import CrucibleError, DiskFull
from crucible.report.words import count
from crucible.source.mirror import Heads, Mirror
from crucible.store.database import StoreError
from crucible.studies.branches import follow_branches
from crucible.studies.census_requests import census_live_branches
from crucible.studies.selfplay_requests import follow_idle_selfplay
from crucible.studies.timeline import follow_timelines

log = logging.getLogger(__name__)

# Stored work waits this long for the first fetch, which may show that its branch has moved on.
_FIRST_POLL_SECONDS = 10.0
_RETRY_SECONDS = 5.0
_IDLE_WORK_SECONDS = 5.0


class Daemon:
    def __init__(self, session: Session, stop: threading.Event, *, timeline: bool, idle_work: bool) -> None:
        self._session, self._stop, self._timeline = session, stop, timeline
        self._idle_work = idle_work
        self._heads: dict[str, Heads] = {}
        self._poller = Poller(session.data_dir)
        self._idle_work_due, self._trouble = 0.0, ""
        self._unpolled: set[str] = set()
        self._never_reached: dict[str, str] = {}

    def run(self, *, until_idle: bool, after_step: Callable[[], None]) -> None:
        """Work until stopped. With `until_idle`, raises CrucibleError if a repository was never reached."""
        session = self._session
        engines = ", ".join(engine.name for engine in session.config.engines)
        log.info(
            "Watching %s, with %s. Verdicts go to %s",
            engines,
            count(session.cores, "core"),
            session.data_dir.verdict_log,
        )
        try:
            self._watch()
            deadline = time.monotonic() + _FIRST_POLL_SECONDS
            while self._unpolled and time.monotonic() < deadline and not self._stop.wait(0.01):
                self._take_polls()
            while not self._stop.is_set():
                self._step(after_step, survive=not until_idle)
                if until_idle and not self._unpolled and session.runner.is_idle:
                    break
        finally:
            self._poller.close()
        if self._stop.is_set():
            log.info("Stopped. The next start goes on from the stored games.")
        elif self._never_reached:
            raise CrucibleError("\n".join(self._never_reached.values()))

    def _step(self, after_step: Callable[[], None], *, survive: bool) -> None:
        try:
            if self._session.reload_config() or self._poller.has_fallen_behind:
                self._watch()
            self._take_polls()
            if self._poller.census_is_due.is_set():
                self._queue_censuses()
            self._session.step()
            self._queue_idle_work()
            after_step()
        except (StoreError, OSError, DiskFull) as error:
            self._session.start_over()
            if not survive:
                raise
            if str(error) != self._trouble:
                self._trouble = str(error)
                log.error("Cannot use %s, and will keep trying: %s", self._session.data_dir.root, error)
            self._stop.wait(_RETRY_SECONDS)

    def _watch(self) -> None:
        self._unpolled = {engine.name for engine in self._session.config.engines}
        self._never_reached.clear()
        self._heads.clear()
        self._poller.watch(self._session.config)

    def _queue_censuses(self) -> None:
        session = self._session
        self._poller.census_is_due.clear()
        for engine in session.config.engines:
            if (mirror := Mirror(session.data_dir, engine)).has_main():
                for problem in census_live_branches(session.config, session.store, mirror):
                    log.warning("No census of %s", problem)
        session.runner.reread()

    def _queue_idle_work(self) -> None:
        session = self._session
        if self._idle_work and time.monotonic() >= self._idle_work_due:
            wants_more = session.config.training.idle_selfplay
            self._idle_work_due = time.monotonic() + (_IDLE_WORK_SECONDS if wants_more else math.inf)
            for engine, heads in self._heads.items():
                follow_idle_selfplay(session.store, session.config, engine, heads)
            session.runner.reread()

    def _take_polls(self) -> None:
        latest: dict[str, Poll] = {}
        while not self._poller.polls.empty():
            poll = self._poller.polls.get()
            if poll.engine in self._session.config.engines:
                latest[poll.engine.name] = poll
        for poll in latest.values():
            self._take(poll)

    def _take(self, poll: Poll) -> None:
        session, name = self._session, poll.engine.name
        mirror = Mirror(session.data_dir, poll.engine)
        self._unpolled.discard(name)
        self._never_reached.pop(name, None)
        problem = poll.problem
        if poll.heads:
            self._heads[name], self._idle_work_due = poll.heads, 0.0
            try:
                follow_branches(session.store, session.config, mirror, poll.heads)
                if self._timeline:
                    follow_timelines(session.store, session.config, mirror, poll.heads)
            except (CrucibleError, GitError, KeyError) as error:
                self._poller.suspects.add(name)
                problem = str(error)
            session.runner.reread()
        elif not mirror.has_main():
            self._never_reached[name] = problem
        session.report(f"remote {name}", problem and f"Cannot update {name}, and will keep trying. {problem}")
