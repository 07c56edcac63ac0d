"""The daemon's end of Dask, on a thread of its own: the scheduler, unless one runs elsewhere, and a client."""

import asyncio
import itertools
import logging
import pickle
import queue
import secrets
import threading
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client

from crucible.cluster import agent
from crucible.cluster.nodes import SealedScheduler, configure_dask, security
from crucible.config.services import ClusterTable, split_address
from crucible.errors import CrucibleError, MachineError
from crucible.workers.wakeup import Wakeup

log = logging.getLogger(__name__)

_ROLL_CALL_SECONDS = 0.5
_PATIENCE_SECONDS = 15.0
_RETRY_SECONDS = 2.0


@dataclass(frozen=True)
class Present:
    addresses: frozenset[str]


@dataclass(frozen=True)
class Reply:
    number: int
    value: Any
    error: CrucibleError | None


class Link:
    """Raises CrucibleError if the scheduler cannot listen."""

    def __init__(self, settings: ClusterTable, credentials: Path, wakeup: Wakeup) -> None:
        configure_dask()
        self._settings, self._credentials, self._wakeup = settings, credentials, wakeup
        self.news: queue.SimpleQueue[Present | Reply] = queue.SimpleQueue()
        self._numbers, self._session = itertools.count(1), secrets.token_hex(8)
        self._client: Any = None
        self._calls: set[asyncio.Task[None]] = set()
        self._started: Future[None] = Future()
        self._thread = threading.Thread(target=self._run, name="cluster", daemon=True)
        self._thread.start()
        self._started.result()

    def next_number(self) -> int:
        return next(self._numbers)

    def call(self, address: str, number: int, method: str, *arguments: object) -> None:
        """Its Reply comes once, twice or never."""
        self._loop.call_soon_threadsafe(self._submit, address, number, method, pickle.dumps(arguments))

    def tell(self, news: Present | Reply) -> None:
        self.news.put(news)
        self._wakeup.set()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._main.cancel)
        self._thread.join(_RETRY_SECONDS)

    def _run(self) -> None:
        with suppress(asyncio.CancelledError):
            asyncio.run(self._stay_connected())

    async def _stay_connected(self) -> None:
        self._loop, self._main = asyncio.get_running_loop(), asyncio.create_task(self._reconnect())
        await self._main

    async def _reconnect(self) -> None:
        said = None
        if self._settings.scheduler:
            self._started.set_result(None)
        while True:
            try:
                await self._serve()
                said = None
            except Exception as error:  # Dask's errors have no common base.
                where = self._settings.scheduler or self._settings.listen
                if not self._started.done():
                    self._started.set_exception(CrucibleError(f"Cannot listen on {where} (cluster.listen): {error}"))
                    return
                if said is not type(error):
                    said = type(error)
                    log.warning("No Dask scheduler at %s, and will keep trying: %s", where, error)
                await asyncio.sleep(_RETRY_SECONDS)
            finally:
                self._client = None
                self.tell(Present(frozenset()))

    async def _serve(self) -> None:
        """Returns when the invites are revoked."""
        issued, tls = self._credentials.read_bytes(), security(self._credentials)
        async with AsyncExitStack() as stack:
            address = self._settings.scheduler
            if self._settings.listen:
                host, port = split_address(self._settings.listen)
                node = SealedScheduler(protocol="tls", host=host, port=port, security=tls, dashboard=False)
                await stack.enter_async_context(node)
                address = f"tls://127.0.0.1:{port}" if host == "0.0.0.0" else f"tls://{self._settings.listen}"
            client = Client(address, security=tls, asynchronous=True, set_as_default=False)
            self._client = await stack.enter_async_context(client)
            client.subscribe_topic(self._session, self._on_event)
            if not self._started.done():
                self._started.set_result(None)
            known: frozenset[str] = frozenset()
            while self._credentials.exists() and self._credentials.read_bytes() == issued:
                if client.status != "running":
                    raise ConnectionError("the connection was lost")
                present = frozenset(await asyncio.wait_for(client.nthreads(), _PATIENCE_SECONDS))
                if present != known:
                    self.tell(Present(known := present))
                await asyncio.sleep(_ROLL_CALL_SECONDS)
            log.warning("Every invite has been revoked, so all workers are cut off.")

    def _submit(self, address: str, number: int, method: str, arguments: bytes) -> None:
        if self._client and self._client.status == "running":
            key = f"crucible-{self._session}{number:08x}"
            future = self._client.submit(
                agent.call, self._session, number, method, arguments, key=key, workers=[address]
            )
            self._calls.add(watch := asyncio.create_task(self._watch(future, number)))
            watch.add_done_callback(self._calls.discard)

    async def _watch(self, future: Any, number: int) -> None:
        """Dask forgets a task that nobody holds, and would keep for ever one whose worker has left."""
        try:
            with suppress(TimeoutError, asyncio.CancelledError):
                if error := await asyncio.wait_for(future.exception(), 40 * _PATIENCE_SECONDS):
                    self.tell(Reply(number, None, MachineError(f"Crucible does not run there: {error!r}")))
        finally:
            future.release()

    def _on_event(self, event: tuple[float, tuple[int, bytes]]) -> None:
        number, answer = event[1]
        self.tell(Reply(number, *pickle.loads(answer)))
