"""The admin token, and what stands in for it in links and cookies so that it appears in neither."""

import hmac
import os
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field

from crucible.config import Config
from crucible.config.services import Server, token_problem
from crucible.errors import CrucibleError
from crucible.layout import DataDir

LINK_SECONDS = 15 * 60
SESSION_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Access:
    server: Server
    token: str = field(repr=False)

    @classmethod
    def of(cls, config: Config) -> "Access":
        """Makes a token if the config has none. Raises CrucibleError."""
        if config.server.admin_token:
            return cls(config.server, config.server.admin_token)
        data_dir = DataDir(config.data_dir)
        data_dir.create()
        path = data_dir.admin_token
        with (
            suppress(FileExistsError),
            os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file,
        ):
            file.write(f"{secrets.token_urlsafe(32)}\n")
        token = path.read_text(encoding="utf-8-sig").strip()
        if problem := token_problem(token, config.server.is_loopback):
            raise CrucibleError(f"The token in {path} {problem}. Delete the file to have a new one made.")
        return cls(config.server, token)

    @property
    def url(self) -> str:
        host = socket.gethostname() if self.server.web_host in ("0.0.0.0", "::") else self.server.web_host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.server.web_port}"

    def sign_in_link(self) -> str:
        return f"{self.url}/sign-in?code={self.ticket('link', LINK_SECONDS)}"

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(errors="replace"), self.token.encode())

    def ticket(self, purpose: str, seconds: int) -> str:
        return self._signed(purpose, str(int(time.time()) + seconds))

    def honours(self, purpose: str, ticket: str) -> bool:
        expiry = ticket.partition(".")[0]
        is_ours = hmac.compare_digest(
            ticket.encode(errors="replace"), self._signed(purpose, expiry).encode(errors="replace")
        )
        return is_ours and int(expiry) > time.time()

    def _signed(self, purpose: str, expiry: str) -> str:
        signature = hmac.new(self.token.encode(), f"{purpose} {expiry}".encode(errors="replace"), "sha256")
        return f"{expiry}.{signature.hexdigest()[:32]}"
