"""A worker process for each slot on this machine."""

import multiprocessing
import resource
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from crucible.errors import CrucibleError, Killed
from crucible.play.record import LOCAL
from crucible.workers.cores import CoreClaims
from crucible.workers.interface import Done, Machine, Task
from crucible.workers.wakeup import Wakeup

# Forking from a small server keeps the daemon's threads, database and numpy out of the workers,
# and makes a worker so cheap to replace that killing it is the way to cancel its task.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "crucible.workers.worker", "crucible.workers.tasks"])
_FILES_OF_OUR_OWN, _FILES_FOR_A_SLOT = 50, 5


@dataclass(frozen=True)
class _Worker:
    process: BaseProcess
    connection: Connection


class LocalWorkers:
    """With no cores for games, it keeps one slot for builds and checks."""

    name, batch_seconds = LOCAL, 0.3

    def __init__(self, cores: int) -> None:
        self.cores, self.slots = cores, max(1, cores)
        allow_open_files(self.slots)
        self._claims = CoreClaims(self.slots)
        self._workers: dict[int, _Worker] = {}
        self._busy: dict[int, Sequence[int]] = {}

    @property
    def remark(self) -> str:
        return "" if self.cores else "builds, and plays no games"

    def machines(self) -> Sequence[Machine]:
        return [self]

    def takes(self, fixture: object) -> bool:
        return fixture is None or self.cores > 0

    def refusal(self, fixture: object) -> str:
        return "" if self.cores else "Its concurrency is 0."

    def expect(self, slot: int, seconds: float) -> None:
        """Here each search has its own deadline, which is enough."""

    def free_slots(self) -> list[int]:
        taken = {slot for slots in self._busy.values() for slot in slots}
        return [slot for slot in range(self.slots) if slot not in taken]

    def start(self, task: Task[object], slots: Sequence[int]) -> None:
        slot = slots[0]
        if slot not in self._workers:
            ours, theirs = _CONTEXT.Pipe()
            with theirs:
                process = _CONTEXT.Process(target=_serve, args=(theirs,), name=f"worker-{slot}", daemon=True)
                process.start()
            self._workers[slot] = _Worker(process, ours)
        self._busy[slot] = slots
        # If the worker has died, `collect` says so.
        with suppress(ConnectionError):
            self._workers[slot].connection.send((task, self._claims.cpus(list(slots))))

    def cancel(self, slot: int) -> None:
        self._busy.pop(slot, None)
        worker = self._workers.pop(slot)
        worker.process.kill()
        worker.process.join()
        worker.process.close()
        worker.connection.close()

    def collect(self, seconds: float | None, wakeup: Wakeup | None = None) -> list[Done]:
        slots = {self._workers[slot].connection: slot for slot in self._busy}
        ready = wait([*slots, *([wakeup.reader] if wakeup else [])], seconds)
        done = []
        for connection, slot in slots.items():
            if connection in ready:
                try:
                    done.append(Done(self, slot, *connection.recv()))
                    del self._busy[slot]
                except (EOFError, OSError):
                    self.cancel(slot)
                    done.append(Done(self, slot, error=Killed("A worker process died.")))
        return done

    def rest(self) -> None:
        for slot in list(self._workers):
            self.cancel(slot)
        self._claims.release()


def allow_open_files(slots: int) -> None:
    """Raises CrucibleError if the hard limit is too low."""
    needed = _FILES_OF_OUR_OWN + _FILES_FOR_A_SLOT * slots
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < needed:
        raise CrucibleError(f"Crucible needs {needed} open files here, and the limit is {hard}. Raise `ulimit -n`.")
    if soft != resource.RLIM_INFINITY and soft < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))


def _serve(connection: Connection) -> None:
    # Imported in the worker, so that `warm_up` can be called before anything slow is.
    from crucible.workers.worker import serve

    serve(connection)


def warm_up() -> None:
    """Let the workers' server import its modules on another core, while the caller imports its own."""
    forkserver.ensure_running()
