"""One Dask worker, as the runner sees it."""

import logging
import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

from crucible import __version__
from crucible.cluster.depot import Depot, Manifest, digests
from crucible.cluster.link import Link, Reply
from crucible.cluster.prepare import Prepare, Ready
from crucible.errors import CrucibleError, MachineError
from crucible.layout import DataDir
from crucible.matches.spec import Binary, Build
from crucible.play.record import LOCAL
from crucible.process import printable
from crucible.workers.fixture import Fixture
from crucible.workers.interface import Done, Lost, Task, TroubleElsewhere
from crucible.workers.tasks import Played, PlayPairs

log = logging.getLogger(__name__)

_BENCHED_SECONDS = 30.0
_ANSWER_SECONDS = 600.0
_HELLO_SECONDS = 20.0
_GRACE_SECONDS = 10.0
_REFUSED_SECONDS = 600.0
_TROUBLES_IN_A_ROW = 3
_FIXTURES_REMEMBERED = 200

Errand = Generator[tuple[int, float], Any, None]
"""Yields the number of each call that it has made, with the seconds to allow, and is sent the answer."""


@dataclass(frozen=True)
class Supplies:
    depot: Depot
    pack: Callable[[Build | Binary], int]
    """Starts packing a program. Returns the number of the Reply that will hold its manifest."""
    build_seconds: Callable[[], float]


@dataclass(frozen=True)
class _Job:
    slots: Sequence[int]
    clock_factor: float
    started_at: float
    patience: float
    expected_seconds: float

    @property
    def deadline(self) -> float:
        return self.started_at + self.patience * (_GRACE_SECONDS + 4 * self.expected_seconds * self.clock_factor)


class RemoteMachine:
    batch_seconds = 1.0

    def __init__(self, link: Link, address: str, supplies: Supplies) -> None:
        self._link, self._address, self._supplies = link, address, supplies
        self.name, self.slots, self.remark = address, 0, "joining"
        self.jobs: dict[int, _Job] = {}
        self._ready: dict[Fixture, Ready] = {}
        self._refused: dict[Fixture, tuple[str, float]] = {}
        """Why it cannot play a match, and when to try again, since its owner may have mended it."""
        self._by_launches: dict[object, Ready] = {}
        self._benched_until, self._troubles = 0.0, 0
        self._errand: Errand | None = None
        self.awaited, self._errand_deadline = 0, math.inf
        self._is_greeted = False
        self._begin(self._greet())

    def free_slots(self) -> list[int]:
        taken = {slot for job in self.jobs.values() for slot in job.slots}
        free = [slot for slot in range(self.slots) if slot not in taken]
        # Getting ready for a match takes a slot too.
        return free[: -1 if self._errand else None]

    def refusal(self, fixture: Fixture) -> str:
        if self.name in fixture.barred:
            return "Its pairs were purged."
        if not self.slots:
            return self.remark
        why, until = self._refused.get(fixture, ("", 0.0))
        return why if monotonic() < until else ""

    def takes(self, fixture: Fixture | None) -> bool:
        if fixture is None or monotonic() < self._benched_until or self.refusal(fixture):
            return False
        if fixture.rules.limit.is_timed and self.slots < (threads := max(arm.threads for arm in fixture.arms)):
            self._refuse(fixture, why := f"It has too few cores for a timed match on {threads} threads.")
            self._say(why)
            return False
        if fixture not in self._ready and self._errand is None:
            self._begin(self._prepare(fixture))
        if ready := self._ready.get(fixture):
            self._by_launches[fixture.launches, fixture.rules] = ready
        return ready is not None

    def start(self, task: Task[object], slots: Sequence[int]) -> None:
        assert isinstance(task, PlayPairs)
        ready, number = self._by_launches[task.launches, task.rules], self._link.next_number()
        rules = replace(task.rules, limit=task.rules.limit.scaled(ready.clock_factor))
        self.jobs[number] = _Job(slots, ready.clock_factor, monotonic(), task.patience, task.expected_seconds)
        self._link.call(
            self._address, number, "run", number, replace(task, launches=ready.launches, rules=rules), len(slots)
        )

    def expect(self, slot: int, seconds: float) -> None:
        for number, job in self.jobs.items():
            if job.slots[0] == slot:
                self.jobs[number] = replace(job, expected_seconds=seconds)

    def cancel(self, slot: int) -> None:
        for number in [number for number, job in self.jobs.items() if job.slots[0] == slot]:
            del self.jobs[number]
            self._call("cancel", number)

    def rest(self) -> None:
        self._refused.clear()
        for job in list(self.jobs.values()):
            self.cancel(job.slots[0])
        if self._by_launches:
            self._by_launches.clear()
            self._call("rest")

    def finish(self, reply: Reply) -> Done:
        job = self.jobs.pop(reply.number)
        played = reply.value if isinstance(reply.value, Played) else Played([], MachineError(reply.error))
        self._troubles = 0 if played.pairs else self._troubles + 1
        if self._troubles >= _TROUBLES_IN_A_ROW:
            self._ready.clear()
            self._bench(f"It cannot play. {played.trouble}")
        pairs = [replace(pair, worker=self.name, clock_factor=job.clock_factor) for pair in played.pairs]
        return Done(
            self, job.slots[0], Played(pairs, played.trouble and TroubleElsewhere(f"On {self.name}: {played.trouble}"))
        )

    def give_up(self, *, on_all: bool) -> list[Done]:
        """End the jobs that are overdue, or all of them."""
        now = monotonic()
        late = [job.slots[0] for job in self.jobs.values() if on_all or job.deadline < now]
        for slot in late:
            self.cancel(slot)
        if late and not on_all:
            self._bench("It took too long over a pair, which is played again.")
        if self._errand and self._errand_deadline < now:
            self._call("cancel", self.awaited)
            self.resume(Reply(self.awaited, None, MachineError("It did not answer in time.")))
        if not (self._is_greeted or self._errand or on_all) and now >= self._benched_until:
            self._begin(self._greet())
        return [Done(self, slot, Played([], Lost(self.name))) for slot in late]

    def resume(self, reply: Reply) -> None:
        """Hand the errand the answer that it awaits."""
        assert self._errand is not None
        try:
            self.awaited, seconds = self._errand.throw(reply.error) if reply.error else self._errand.send(reply.value)
            self._errand_deadline = monotonic() + seconds
        except (StopIteration, CrucibleError, OSError) as end:
            self._errand, self.awaited = None, 0
            if not isinstance(end, StopIteration):
                self._bench(str(end))

    def _begin(self, errand: Errand) -> None:
        self._errand = errand
        self.resume(Reply(0, None, None))

    def _greet(self) -> Errand:
        about = yield self._call("hello"), _HELLO_SECONDS
        name = " ".join(printable(about["name"].encode()).split())[:100]
        self.name, self._is_greeted = f"{name}-worker" if name == LOCAL else name, True
        if about["version"] != __version__:
            return self._say(f"It plays nothing: it has Crucible {about['version']}, and the daemon {__version__}.")
        self.slots, self._data_dir, self.remark = about["slots"], DataDir(Path(about["root"])), ""
        return log.info("Worker %s joined. Cores: %d", self.name, self.slots)

    def _prepare(self, fixture: Fixture) -> Errand:
        self.remark = "building"
        manifests: list[Manifest] = []
        seconds = self._supplies.build_seconds()
        for arm in fixture.arms:
            manifests.append((yield self._supplies.pack(arm.program), math.inf))
            missing = yield self._call("missing", digests(manifests[-1])), _ANSWER_SECONDS
            for parcel in self._supplies.depot.parcels(missing):
                yield self._call("receive", parcel), _ANSWER_SECONDS
        if len(self._ready) >= _FIXTURES_REMEMBERED:
            del self._ready[next(iter(self._ready))]
        number, task = self._link.next_number(), Prepare(self._data_dir, fixture, tuple(manifests), seconds)
        self._link.call(self._address, number, "run", number, task, 1)
        try:
            self._ready[fixture] = yield number, 2 * seconds + _ANSWER_SECONDS
            self.remark = ""
            if not all(reference.answers for reference in fixture.references):
                self._say("Its builds cannot be checked, since the engine's searches never repeat themselves.")
        except MachineError:
            raise
        except CrucibleError as error:
            self._refuse(fixture, str(error).partition("\n")[0])
            self._say(f"It plays nothing for one match. {error}")

    def _refuse(self, fixture: Fixture, why: str) -> None:
        now = monotonic()
        self._refused = {each: refusal for each, refusal in self._refused.items() if now < refusal[1]}
        self._refused[fixture] = why, now + _REFUSED_SECONDS

    def _bench(self, why: str) -> None:
        self._benched_until, self._troubles = monotonic() + _BENCHED_SECONDS, 0
        self._say(f"It sits out for {_BENCHED_SECONDS:g} s. {why}")

    def _say(self, text: str) -> None:
        text = printable(text.encode(errors="replace"))
        if text != self.remark:
            log.warning("Worker %s: %s", self.name, text)
            self._call("say", f"The daemon says of this worker: {text}")
        self.remark = text

    def _call(self, method: str, *arguments: object) -> int:
        self._link.call(self._address, number := self._link.next_number(), method, *arguments)
        return number
