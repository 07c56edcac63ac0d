"""What runs inside a Dask worker: this machine's own slots, at the daemon's call.

A call is a Dask task that returns at once. Its answer goes back as an event, over the worker's own
connection, so that a worker needs no open port.
"""

import logging
import multiprocessing
import os
import pickle
import queue
import secrets
import socket
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from distributed import get_worker

from crucible import __version__
from crucible.cluster.depot import Depot, Piece
from crucible.errors import CrucibleError, MachineError
from crucible.layout import DataDir
from crucible.workers.interface import Task
from crucible.workers.local import LocalWorkers
from crucible.workers.wakeup import Wakeup

log = logging.getLogger(__name__)

Answer = Callable[[object, CrucibleError | None], None]
_REMEMBERED_CANCELS = 10_000


def default_data_dir() -> Path:
    # By host, since a cluster's nodes may share a home and not a processor.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CRUCIBLE_WORKER_DIR") or cache / "crucible" / socket.gethostname())


class Agent:
    """Each public method with an `answer` is a call. All but the loop's own state is safe for any thread."""

    current: "Agent | None" = None
    _making = threading.Lock()

    def __init__(self, data_dir: DataDir, slots: int, name: str | None = None) -> None:
        data_dir.create()
        self._data_dir, self._pool = data_dir, LocalWorkers(slots)
        self.name = name or _lasting_name(data_dir)
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._wakeup = Wakeup()
        self._waiting: deque[tuple[int, Task[object], int, Answer]] = deque()
        self._running: dict[int, tuple[int, Answer]] = {}
        self._cancelled: deque[int] = deque(maxlen=_REMEMBERED_CANCELS)
        threading.Thread(target=self._loop, daemon=True).start()

    @classmethod
    def of(cls, worker: Any) -> "Agent":
        """In a worker that Dask's own tools started, one is made on the first call."""
        with cls._making:
            if cls.current is None:
                # Dask's nanny makes its worker a daemonic process, which may have no children.
                multiprocessing.current_process().daemon = False
                cls.current = cls(DataDir(default_data_dir().absolute()), worker.state.nthreads)
            return cls.current

    def hello(self, answer: Answer) -> None:
        """Its answer is plain data, which any version can read."""
        about = {"version": __version__, "name": self.name, "slots": self._pool.slots, "root": str(self._data_dir.root)}
        self.stop_all()
        self._in_loop(self._cancelled.clear)
        self._in_loop(lambda: answer(about, None))

    def missing(self, answer: Answer, digests: list[str]) -> None:
        answer(Depot(self._data_dir.depot).missing(digests), None)

    def receive(self, answer: Answer, parcel: list[Piece]) -> None:
        Depot(self._data_dir.depot).receive(parcel)
        answer(None, None)

    def say(self, answer: Answer, text: str) -> None:
        log.warning("%s", text)

    def run(self, answer: Answer, job: int, task: Task[object], width: int) -> None:
        self._in_loop(lambda: self._waiting.append((job, task, width, answer)))

    def cancel(self, answer: Answer, job: int) -> None:
        self._in_loop(lambda: self._cancel(job))

    def rest(self, answer: Answer) -> None:
        self._in_loop(lambda: None if self._running or self._waiting else self._pool.rest())

    def stop_all(self) -> None:
        for step in (self._waiting.clear, self._running.clear, self._pool.rest):
            self._in_loop(step)

    def _in_loop(self, step: Callable[[], None]) -> None:
        self._inbox.put(step)
        self._wakeup.set()

    def _cancel(self, job: int) -> None:
        # Dask keeps no order, so the job may be yet to come.
        self._cancelled.append(job)
        for slot in [slot for slot, (running, _) in self._running.items() if running == job]:
            del self._running[slot]
            self._pool.cancel(slot)

    def _loop(self) -> None:
        while True:
            self._wakeup.clear()
            while not self._inbox.empty():
                self._inbox.get()()
            while self._waiting and len(free := self._pool.free_slots()) >= self._waiting[0][2]:
                job, task, width, answer = self._waiting.popleft()
                try:
                    if job not in self._cancelled:
                        self._pool.start(task, free[:width])
                        self._running[free[0]] = job, answer
                except OSError as error:
                    answer(None, MachineError(str(error)))
            for done in self._pool.collect(None, self._wakeup):
                self._running.pop(done.slot)[1](done.value, done.error)


def call(topic: str, number: int, method: str, arguments: bytes) -> None:
    """The one Dask task. Its name and form stay fixed, so that a worker of another version can say so."""
    worker = get_worker()

    def answer(value: object, error: CrucibleError | None) -> None:
        worker.log_event(topic, [number, pickle.dumps((value, error))])

    try:
        getattr(Agent.of(worker), method)(answer, *pickle.loads(arguments))
    except OSError as error:
        answer(None, MachineError(str(error)))


def _lasting_name(data_dir: DataDir) -> str:
    from filelock import FileLock

    path = data_dir.root / "name"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            path.write_text(f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(2)}")
        return path.read_text().strip()
