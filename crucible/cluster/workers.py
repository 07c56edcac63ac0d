"""This machine's workers and the cluster's, behind the one interface."""

import logging
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from crucible.cluster.credentials import Authority
from crucible.cluster.depot import Depot, Manifest
from crucible.cluster.link import Link, Present, Reply
from crucible.cluster.machine import RemoteMachine, Supplies
from crucible.config import Config
from crucible.errors import CrucibleError, MachineError
from crucible.layout import DataDir
from crucible.matches.spec import Binary, Build
from crucible.source.transport import Remote
from crucible.workers.interface import Done, Machine
from crucible.workers.local import LocalWorkers
from crucible.workers.wakeup import Wakeup

log = logging.getLogger(__name__)

_MANIFESTS_KEPT = 32


class Cluster:
    """Raises CrucibleError if the scheduler cannot listen."""

    def __init__(self, local: LocalWorkers, config: Callable[[], Config]) -> None:
        settings = config().cluster
        assert settings is not None
        self._local, self._config, self._data_dir = local, config, DataDir(config().data_dir)
        self._depot, self._wakeup = Depot(self._data_dir.depot), Wakeup()
        shutil.rmtree(self._depot.folder, ignore_errors=True)
        self._link = Link(settings, Authority(self._data_dir).daemon_file, self._wakeup)
        self._remote: dict[str, RemoteMachine] = {}
        self._packer = ThreadPoolExecutor(1)
        self._manifest = lru_cache(_MANIFESTS_KEPT)(self._make_manifest)
        log.info("Workers can join at %s. `crucible invite` admits one.", settings.scheduler or settings.listen)

    @property
    def cores(self) -> int:
        return self._local.cores + sum(machine.slots for machine in self._remote.values())

    def machines(self) -> Sequence[Machine]:
        return [self._local, *self._remote.values()]

    def collect(self, seconds: float) -> list[Done]:
        done = self._local.collect(seconds, self._wakeup)
        self._wakeup.clear()
        # Only what is here already, so that a flood of results cannot keep the runner from its other work.
        for _ in range(self._link.news.qsize()):
            news = self._link.news.get()
            done += self._roll_call(news) if isinstance(news, Present) else self._deliver(news)
        return done + [late for machine in self._remote.values() for late in machine.give_up(on_all=False)]

    def rest(self) -> None:
        self._local.rest()
        for machine in self._remote.values():
            machine.rest()

    def close(self) -> None:
        self._packer.shutdown(wait=False, cancel_futures=True)
        self._link.close()
        self._wakeup.close()

    def _deliver(self, reply: Reply) -> list[Done]:
        """A reply that nobody awaits is late, or a second copy."""
        for machine in self._remote.values():
            if reply.number in machine.jobs:
                return [machine.finish(reply)]
            if reply.number == machine.awaited:
                machine.resume(reply)
        return []

    def _roll_call(self, present: Present) -> list[Done]:
        lost = []
        for address in self._remote.keys() - present.addresses:
            machine = self._remote.pop(address)
            lost += machine.give_up(on_all=True)
            log.info("Worker %s left.", machine.name)
        for address in present.addresses - self._remote.keys():
            supplies = Supplies(self._depot, self._pack, self._build_seconds)
            self._remote[address] = RemoteMachine(self._link, address, supplies)
        return lost

    def _build_seconds(self) -> float:
        return max(engine.build_timeout_seconds for engine in self._config().engines)

    def _pack(self, program: Build | Binary) -> int:
        number = self._link.next_number()

        def pack() -> None:
            try:
                self._link.tell(Reply(number, self._manifest(program), None))
            except (CrucibleError, OSError) as error:
                self._link.tell(Reply(number, None, MachineError(f"The source cannot be packed for it: {error}")))

        self._packer.submit(pack)
        return number

    def _make_manifest(self, program: Build | Binary) -> Manifest:
        remote = Remote(self._config().engine(program.engine).repo) if isinstance(program, Build) else None
        if self._depot.empty_if_full():
            self._manifest.cache_clear()
        return self._depot.pack(self._data_dir, program, remote)
