"""The daemon starts this with its config, a listening socket and the host that it is bound to."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import uvicorn

from crucible.errors import CrucibleError
from crucible.web.app import create_app
from crucible.web.backend import Backend
from crucible.web.guard import MAX_REQUEST_BYTES

_MAX_CONNECTIONS = 256


def main(config: str, descriptor: str, host: str) -> None:
    backend = Backend(Path(config))
    # The file may have been edited since the socket was bound, and the host decides who may read.
    if backend.access.server.web_host == host:
        settings = uvicorn.Config(
            create_app(backend),
            http="h11",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=_MAX_CONNECTIONS,
            h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
        )
        backend.warm_up()
        uvicorn.Server(settings).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    # The daemon reports a broken config, and starts us again.
    with suppress(CrucibleError):
        main(*sys.argv[1:])
