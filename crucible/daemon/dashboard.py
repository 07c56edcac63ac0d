"""Runs the dashboard in a process of its own, where no page can hold up the games."""

import logging
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from crucible.access import LINK_SECONDS, Access
from crucible.config import Config
from crucible.config.services import Server
from crucible.errors import CrucibleError
from crucible.process import ProcessGroup

log = logging.getLogger(__name__)

_RETRY_SECONDS = 10.0
# Python imports from its working folder first, and the user's may have a module named like one of ours.
_PACKAGES = Path(__file__).parents[2]


class Dashboard:
    def __init__(self, config_path: Path, terminal: TextIO) -> None:
        self._config_path, self._terminal = config_path.absolute(), terminal
        self._process: subprocess.Popen[bytes] | None = None
        self._running = ExitStack()
        self._settings: Server | None = None
        self._tried_at = 0.0
        self.problem = ""
        self.url = ""

    def keep_up(self, config: Config) -> None:
        """Start it, or start it again if it has died or its settings have changed. Sets `problem`."""
        is_up = self._process is not None and self._process.poll() is None
        if config.server == self._settings and (is_up or time.monotonic() - self._tried_at < _RETRY_SECONDS):
            return
        self.close()
        self._settings, self._tried_at, self.problem = config.server, time.monotonic(), ""
        where = f"{config.server.web_host}:{config.server.web_port}"
        try:
            self._start(Access.of(config))
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (")[0].lower()
            self.problem = f"No dashboard at {where}: {cause}. The testing goes on. Set another server.web_port."
        except CrucibleError as error:
            self.problem = f"No dashboard. The testing goes on. {error}"

    def close(self) -> None:
        self._running.close()
        self._process, self.url = None, ""

    def _start(self, access: Access) -> None:
        host, port = access.server.web_host, access.server.web_port
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
            group = self._running.enter_context(ProcessGroup())
            command = [sys.executable, "-m", "crucible.web", str(self._config_path), str(listener.fileno()), host]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[listener.fileno()], cwd=_PACKAGES, **group.membership()
            )
        self._running.callback(self._process.wait)
        self._running.callback(self._process.kill)
        self.url = access.url
        log.info("The dashboard is at %s", access.url)
        # Anything but a terminal may be a log.
        if self._terminal.isatty():
            print(
                f"\rTo sign in, open this within {LINK_SECONDS // 60} minutes: {access.sign_in_link()}",
                file=self._terminal,
            )
