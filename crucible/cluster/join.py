"""`crucible worker`: stay joined to a daemon's scheduler, through its restarts and the network's."""

import asyncio
import logging
import ssl
import threading
import warnings
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from crucible.cluster.agent import Agent
from crucible.cluster.credentials import read_invite
from crucible.cluster.nodes import SealedWorker, configure_dask, security
from crucible.config.services import split_address
from crucible.layout import DataDir

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_JOIN_SECONDS = 10.0


def join(invite: Path, data_dir: DataDir, slots: int, name: str | None, stop: threading.Event) -> None:
    """Work until stopped. Raises InputError."""
    address = read_invite(invite)
    configure_dask()
    warnings.filterwarnings("ignore", module="distributed")
    agent = Agent.current = Agent(data_dir, slots, name)
    log.info("This is worker %s. Cores: %d. It builds in %s", agent.name, slots, data_dir.root)
    asyncio.run(_until(stop, _stay_joined(address, invite, data_dir, agent)))


async def _until(stop: threading.Event, work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    while not (stop.is_set() or task.done()):
        await asyncio.sleep(0.2)
    task.cancel()
    await asyncio.wait([task], timeout=_JOIN_SECONDS)


async def _stay_joined(address: str, invite: Path, data_dir: DataDir, agent: Agent) -> None:
    said = None
    while True:
        try:
            await _knock(address, invite)
            async with SealedWorker(
                address,
                security=security(invite),
                nthreads=1,
                memory_limit=0,
                dashboard=False,
                death_timeout=_JOIN_SECONDS,
                local_directory=str(data_dir.root),
            ) as worker:
                log.info("Joined %s.", address)
                await worker.finished()
            problem = "The daemon has gone."
        except ssl.SSLCertVerificationError:
            problem = f"Cannot join {address}: the invite has been revoked, or is another daemon's."
        except OSError:
            problem = f"Cannot join {address}: no answer. Is `crucible run` running there, and the port open?"
        except Exception as error:  # Dask's errors have no common base.
            problem = f"Cannot join {address}: {error}."
        if problem != said:
            log.warning("%s Will keep trying.", said := problem)
        agent.stop_all()
        await asyncio.sleep(_RETRY_SECONDS)


async def _knock(address: str, invite: Path) -> None:
    """Dask would report a refused certificate as a time-out, and only after many seconds."""
    context = security(invite).get_connection_args("worker")["ssl_context"]
    _, writer = await asyncio.wait_for(asyncio.open_connection(*split_address(address), ssl=context), _JOIN_SECONDS)
    writer.close()
