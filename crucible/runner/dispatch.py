"""Keeps the workers busy with the tasks and matches that are wanted, in the scheduler's order."""

import logging
import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import cast

from crucible import scheduler
from crucible.errors import CrucibleError, DiskFull, MachineError, attempts_for
from crucible.runner.match_run import MatchRun
from crucible.scheduler import Claim, Lane, Seat
from crucible.store.activity import MachineActivity
from crucible.workers.fixture import Fixture
from crucible.workers.interface import Done, Machine, Task, Workers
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
    fixture: Fixture | None = None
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


@dataclass
class _Floor:
    """One machine's jobs, and the match whose engines each slot has had running since when."""

    jobs: dict[int, _Job] = field(default_factory=dict)
    seats: dict[int, tuple[Key, float]] = field(default_factory=dict)


class Dispatcher:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.demands: dict[Key, Demand] = {}
        self._floors: dict[Machine, _Floor] = {}
        self._cores_on: Counter[Key] = Counter()
        self._recent: dict[Hashable, tuple[float, float]] = {}
        self._troubles: Counter[Key] = Counter()

    def set_demands(self, demands: dict[Key, Demand]) -> None:
        """Whatever is running and no longer wanted stops at once."""
        self.demands = demands
        self.interrupt(self._cores_on.keys() - demands.keys())
        accounts = {demand.account(key) for key, demand in demands.items()}
        self._recent = {account: value for account, value in self._recent.items() if account in accounts}
        self._troubles = Counter({key: count for key, count in self._troubles.items() if key in demands})
        if not demands:
            self._workers.rest()
            self._floors.clear()

    def cores_on(self, key: Key) -> int:
        return self._cores_on[key]

    def machines(self) -> list[MachineActivity]:
        return [
            MachineActivity(m.name, m.slots, m.slots - len(m.free_slots()), m.remark) for m in self._workers.machines()
        ]

    def interrupt(self, keys: set[Key] | None = None) -> None:
        """Stop these jobs, or all. What is still wanted is started again later."""
        for machine, floor in self._floors.items():
            for slot in [slot for slot, job in floor.jobs.items() if keys is None or job.key in keys]:
                self._cancel(machine, slot)

    def fill(self) -> set[Key]:
        """Start work on the free slots. Return the tasks and matches that have just begun."""
        begun: set[Key] = set()
        self._floors = {machine: self._floors.get(machine) or _Floor() for machine in self._workers.machines()}
        for machine in self._floors:
            while self._fill_one(machine, begun):
                pass
        return begun

    def collect(self, seconds: float) -> list[tuple[Key, Done]]:
        """Wait for workers. Return the tasks that have ended, and the matches that cannot go on.

        Raises DiskFull, after which this dispatcher must not be used again.
        """
        ended = []
        for done in self._workers.collect(seconds):
            job = self._take_off(done.machine, done.slot)
            now, account = monotonic(), self.demands[job.key].account(job.key)
            self._recent[account] = self._recent_seconds(account, now) + len(job.slots) * (now - job.started_at), now
            if run := self.demands[job.key].run:
                trouble = done.error if isinstance(done.error, MachineError) else MachineError(done.error)
                played = done.value if isinstance(done.value, Played) else Played([], trouble)
                was_untimed = run.pair_seconds is None
                try:
                    run.receive(job.numbers, played)
                except CrucibleError as error:
                    ended.append((job.key, replace(done, error=error)))
                if was_untimed and run.pair_seconds:
                    self._set_deadlines(job.key, run.pair_seconds)
                continue
            if isinstance(done.error, DiskFull):
                raise done.error
            self._troubles[job.key] += 1
            if not isinstance(done.error, MachineError) or self._troubles[job.key] >= attempts_for(done.error):
                ended.append((job.key, done))
            else:
                log.warning("A build or check will be tried again. %s", done.error)
        return ended

    def forecasts(self) -> dict[int, float]:
        """The seconds until each match is expected to end, allowing for those ahead of it."""
        now = monotonic()
        claims = [self._match_claim(demand, demand.run, now) for demand in self.demands.values() if demand.run]
        total, forecasts = 0.0, {}
        for claim in scheduler.finishing_order(claims) if self._workers.cores else ():
            total += claim.seconds_left or 0.0
            run = self.demands[cast(int, claim.key)].run
            if run and claim.seconds_left is not None and run.pair_seconds:
                forecasts[run.id] = total
        return forecasts

    def obstacle(self, key: Key) -> str:
        """Why no machine will play a match, if none will."""
        if (fixture := self.demands[key].fixture) is None:
            return ""
        reasons = {machine.name: machine.refusal(fixture) for machine in self._workers.machines()}
        return " ".join(f"{name}: {why}" for name, why in reasons.items()) if all(reasons.values()) else ""

    def _set_deadlines(self, key: Key, pair_seconds: float) -> None:
        for machine, floor in self._floors.items():
            for slot, job in floor.jobs.items():
                if job.key == key:
                    machine.expect(slot, len(job.numbers) * pair_seconds)

    def _fill_one(self, machine: Machine, begun: set[Key]) -> bool:
        """Start one job, or make room for one. Return whether it did."""
        floor, free = self._floors[machine], machine.free_slots()
        yielding = [slot for slot, job in floor.jobs.items() if self.demands[job.key].lane.is_background]
        seat = floor.seats.get(free[0]) if free else None
        claims = self._claims() if free or yielding else []
        while claims:
            claim = scheduler.choose(claims, Seat(seat[0], monotonic() - seat[1]) if seat else None)
            key, width = cast(Key, claim.key), min(claim.width, machine.slots)
            if not machine.takes(self.demands[key].fixture):
                claims.remove(claim)
            elif len(free := machine.free_slots()) >= width:
                if claim.seconds_left is None or self.demands[key].is_batch:
                    begun.add(key)
                self._start(machine, key, free[:width])
                return True
            elif yielding and not claim.lane.is_background:
                self._cancel(machine, max(yielding, key=lambda slot: floor.jobs[slot].started_at))
                return True
            else:
                break
        return False

    def _claims(self) -> list[Claim]:
        now = monotonic()
        claims: dict[Hashable, Claim] = {}
        for key, demand in self.demands.items():
            if demand.run and demand.run.can_deal:
                claims[key] = self._match_claim(demand, demand.run, now)
            elif demand.run is None and key not in self._cores_on and (account := demand.account(key)) not in claims:
                left = 0.0 if demand.is_batch else None
                claims[account] = Claim(key, demand.lane, demand.asked_at, left, self._recent_seconds(account, now))
        return list(claims.values())

    def _match_claim(self, demand: Demand, run: MatchRun, now: float) -> Claim:
        width, pair_seconds = run.spec.threads, run.pair_seconds or 1.0
        at_once = max(1, self._workers.cores // width)
        seconds_left = run.pairs_left() * pair_seconds / at_once if run.has_begun else None
        # Pairs in flight count too, or all cores would flock to a match before any had reported.
        recent = self._recent_seconds(run.id, now) + self.cores_on(run.id) * pair_seconds
        return Claim(run.id, demand.lane, demand.asked_at, seconds_left, recent, width)

    def _recent_seconds(self, account: Hashable, now: float) -> float:
        seconds, then = self._recent.get(account, (0.0, now))
        return seconds * math.exp((then - now) / _RECENT_SECONDS)

    def _start(self, machine: Machine, key: Key, slots: list[int]) -> None:
        demand, floor, now = self.demands[key], self._floors[machine], monotonic()
        numbers: list[int] = []
        task: Task[object]
        if demand.run and demand.fixture:
            task, numbers = demand.run.deal(demand.fixture.launches, self._workers.cores, machine.batch_seconds)
            if not numbers:
                return
        else:
            task = cast(Task[object], key)
        if slots[0] not in floor.seats or floor.seats[slots[0]][0] != key:
            floor.seats[slots[0]] = key, now
        machine.start(task, slots)
        floor.jobs[slots[0]] = _Job(key, slots, now, numbers)
        self._cores_on[key] += len(slots)

    def _take_off(self, machine: Machine, slot: int) -> _Job:
        job = self._floors[machine].jobs.pop(slot)
        self._cores_on -= Counter({job.key: len(job.slots)})
        return job

    def _cancel(self, machine: Machine, slot: int) -> None:
        job = self._take_off(machine, slot)
        self._floors[machine].seats.pop(slot, None)
        machine.cancel(slot)
        if (demand := self.demands.get(job.key)) and demand.run:
            demand.run.give_back(job.numbers)
