"""Dask's scheduler and worker, with mutual TLS and without their HTTP servers."""

import logging
from pathlib import Path
from typing import Any

import dask
from distributed import Scheduler, Security, Worker

_SETTINGS = {
    "comm.timeouts.connect": "5s",
    "comm.timeouts.tcp": "20s",
    "scheduler.worker-ttl": "30s",
    "scheduler.work-stealing": False,
    "scheduler.active-memory-manager.start": False,
    "scheduler.http.routes": [],
    "worker.http.routes": [],
    # Results travel as events, which the scheduler would otherwise keep by the thousand.
    "admin.low-level-log-length": 20,
    # Dask's watch on itself would take time from the games.
    "worker.profile.enabled": False,
    "admin.tick.interval": "2s",
    "admin.system-monitor.interval": "30s",
    "admin.system-monitor.gil.enabled": False,
    "diagnostics.computations.nframes": 0,
}


def configure_dask() -> None:
    dask.config.set({f"distributed.{key}": value for key, value in _SETTINGS.items()})
    # Machines come and go as a matter of course, and we say so in our own words.
    for name in ("distributed", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def security(credentials: Path) -> Security:
    file = str(credentials)
    roles = {f"tls_{role}_{part}": file for role in ("scheduler", "worker", "client") for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=file, **roles)


class _WithoutHttp:
    def start_http_server(self, *_: Any, **__: Any) -> None:
        """Dask serves HTTP outside its TLS, and has no setting to stop that."""


class SealedScheduler(_WithoutHttp, Scheduler):  # type: ignore[misc]
    pass


class SealedWorker(_WithoutHttp, Worker):  # type: ignore[misc]
    pass
