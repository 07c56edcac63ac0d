"""Keeps the workers busy with the tasks and matches that are wanted, in the scheduler's order."""

import logging
import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import cast

from crucible import scheduler
from crucible.errors import CrucibleError, MachineError
from crucible.matches.pace import guess_pair_seconds
from crucible.play.engine import Launch
from crucible.runner.match_run import ATTEMPTS, MatchRun
from crucible.scheduler import Claim, Lane, Seat
from crucible.workers.interface import Done, Task, Workers
from crucible.workers.tasks import Played

log = logging.getLogger(__name__)

Key = Task[object] | int
"""A task, or a match's id."""

_RECENT_SECONDS = 120.0


@dataclass
class Demand:
    """One task or match, and the studies that want it."""

    lane: Lane
    asked_at: float
    studies: set[int] = field(default_factory=set)
    run: MatchRun | None = None
    launches: tuple[Launch, Launch] | None = None
    is_batch: bool = False

    def account(self, key: Key) -> Hashable:
        """What its core time is charged to. A study's batches queue as one, like the pairs of a match."""
        return ("batches", min(self.studies)) if self.is_batch else key


@dataclass(frozen=True)
class _Job:
    key: Key
    slots: list[int]
    started_at: float
    numbers: list[int]


class Dispatcher:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.demands: dict[Key, Demand] = {}
        self._jobs: dict[int, _Job] = {}
        self._seats: dict[int, tuple[Key, float]] = {}
        self._recent: dict[Hashable, tuple[float, float]] = {}
        self._troubles: Counter[Key] = Counter()

    def set_demands(self, demands: dict[Key, Demand]) -> None:
        """Whatever is running and no longer wanted stops at once."""
        self.demands = demands
        for slot, job in list(self._jobs.items()):
            if job.key not in demands:
                self._cancel(slot)
        accounts = {demand.account(key) for key, demand in demands.items()}
        self._recent = {account: value for account, value in self._recent.items() if account in accounts}
        self._troubles = Counter({key: count for key, count in self._troubles.items() if key in demands})
        if not demands:
            self._workers.rest()
            self._seats.clear()

    def cores_on(self, key: Key) -> int:
        return sum(len(job.slots) for job in self._jobs.values() if job.key == key)

    def interrupt(self) -> None:
        """Stop every job. Each is started again later."""
        for slot in list(self._jobs):
            self._cancel(slot)

    def fill(self) -> set[Key]:
        """Start work on the free slots. Return the tasks and matches that have just begun."""
        begun = set()
        while True:
            free = self._workers.free_slots()
            yielding = [slot for slot, job in self._jobs.items() if self.demands[job.key].lane.is_background]
            if not free and not yielding:
                break
            claims = self._claims()
            if not claims:
                break
            claim = scheduler.choose(claims, self._seat(free[0]) if free else None)
            if len(free) >= claim.width:
                key = cast(Key, claim.key)
                if claim.seconds_left is None or self.demands[key].is_batch:
                    begun.add(key)
                self._start(key, free[: claim.width])
            elif yielding and not claim.lane.is_background:
                self._cancel(max(yielding, key=lambda slot: self._jobs[slot].started_at))
            else:
                break
        return begun

    def collect(self, seconds: float) -> list[tuple[Key, Done]]:
        """Wait for workers. Return the tasks that have ended, and the matches that cannot go on."""
        ended = []
        for done in self._workers.collect(seconds):
            job = self._jobs.pop(done.slot)
            now, account = monotonic(), self.demands[job.key].account(job.key)
            self._recent[account] = self._recent_seconds(account, now) + len(job.slots) * (now - job.started_at), now
            if run := self.demands[job.key].run:
                played = done.value if isinstance(done.value, Played) else Played([], MachineError(done.error))
                try:
                    run.receive(job.numbers, played)
                except CrucibleError as error:
                    ended.append((job.key, replace(done, error=error)))
                continue
            self._troubles[job.key] += 1
            if not isinstance(done.error, MachineError) or self._troubles[job.key] >= ATTEMPTS:
                ended.append((job.key, done))
            else:
                log.warning("A build or check will be tried again. %s", done.error)
        return ended

    def forecasts(self) -> dict[int, float]:
        """The seconds until each match is expected to end, allowing for those ahead of it."""
        now = monotonic()
        claims = [self._match_claim(demand, demand.run, now) for demand in self.demands.values() if demand.run]
        total, forecasts = 0.0, {}
        for claim in scheduler.finishing_order(claims):
            total += claim.seconds_left or 0.0
            run = self.demands[cast(int, claim.key)].run
            if run and claim.seconds_left is not None and (run.pair_seconds or run.spec.bar.rules.limit.is_timed):
                forecasts[run.id] = total
        return forecasts

    def _claims(self) -> list[Claim]:
        now = monotonic()
        running = {job.key for job in self._jobs.values()}
        claims: dict[Hashable, Claim] = {}
        for key, demand in self.demands.items():
            if demand.run and demand.run.can_deal:
                claims[key] = self._match_claim(demand, demand.run, now)
            elif demand.run is None and key not in running:
                account, left = demand.account(key), 0.0 if demand.is_batch else None
                claims.setdefault(
                    account, Claim(key, demand.lane, demand.asked_at, left, self._recent_seconds(account, now))
                )
        return list(claims.values())

    def _match_claim(self, demand: Demand, run: MatchRun, now: float) -> Claim:
        slots = self._workers.slots
        width = min(run.spec.threads, slots)
        pair_seconds = run.pair_seconds or guess_pair_seconds(run.spec.bar.rules) or 1.0
        seconds_left = run.pairs_left() * pair_seconds / (slots // width) if run.has_begun else None
        # Pairs in flight count too, or all cores would flock to a match before any had reported.
        recent = self._recent_seconds(run.id, now) + self.cores_on(run.id) * pair_seconds
        return Claim(run.id, demand.lane, demand.asked_at, seconds_left, recent, width)

    def _recent_seconds(self, account: Hashable, now: float) -> float:
        seconds, then = self._recent.get(account, (0.0, now))
        return seconds * math.exp((then - now) / _RECENT_SECONDS)

    def _seat(self, slot: int) -> Seat | None:
        seat = self._seats.get(slot)
        return Seat(seat[0], monotonic() - seat[1]) if seat else None

    def _start(self, key: Key, slots: list[int]) -> None:
        demand, now = self.demands[key], monotonic()
        numbers: list[int] = []
        task: Task[object]
        if demand.run and demand.launches:
            task, numbers = demand.run.deal(demand.launches, self._workers.slots)
        else:
            task = cast(Task[object], key)
        if slots[0] not in self._seats or self._seats[slots[0]][0] != key:
            self._seats[slots[0]] = key, now
        self._workers.start(task, slots)
        self._jobs[slots[0]] = _Job(key, slots, now, numbers)

    def _cancel(self, slot: int) -> None:
        job = self._jobs.pop(slot)
        self._seats.pop(slot, None)
        self._workers.cancel(slot)
        if (demand := self.demands.get(job.key)) and demand.run:
            demand.run.give_back(job.numbers)
