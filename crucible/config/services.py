"""The tables of crucible.toml for what runs beside the games."""

import ipaddress
import re
from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from crucible.config.fields import Count, Gigabytes, LocalPath, Table, Text
from crucible.play.rules import MAX_DEPTH

Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]

_SHORTEST_TOKEN = 16
_PLACEHOLDER = re.compile(
    r"(?i)change.?(me|this)|replace|placeholder|example|your.?(admin.?)?(secret|token)|password|123456|\.\.\."
)
_CRON_WORDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def _cron(line: str) -> str:
    from cronsim import CronSim, CronSimError

    line = _CRON_WORDS.get(line.strip(), line)
    try:
        if len(line.split()) != 5:
            raise CronSimError("Wrong number of fields")
        CronSim(line, datetime.now())
    except CronSimError as error:
        raise ValueError(f'must be a cron line of five fields, such as "0 3 * * *" ({str(error).lower()})') from error
    return line


class Notify(Table):
    command: Text | None = None
    urls: list[Text] = Field(default=[], repr=False)
    working_dir: LocalPath = Field(default=".", validate_default=True)


class CensusTable(Table):
    schedule: Annotated[Text, AfterValidator(_cron)] | None = None
    depth: Depth | None = None
    positions: LocalPath | None = None


class Training(Table):
    output_dir: LocalPath | None = None
    selfplay_games: Count = 1000
    selfplay_depth: Depth = 8
    idle_selfplay: bool = False
    max_gb: Gigabytes = 10
    skip_checks: bool = False
    skip_captures: bool = False
    skip_mates: bool = False

    @property
    def max_bytes(self) -> float:
        return self.max_gb * 1e9


def split_address(address: str) -> tuple[str, int]:
    """Raises ValueError."""
    found = re.fullmatch(r"(?:tls://)?(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]+)):([0-9]{1,5})", address)
    if not found or not 0 < int(found[3]) < 1 << 16:
        raise ValueError('must be a host and a port, such as "0.0.0.0:8786". Only TLS is spoken')
    return found[1] or found[2], int(found[3])


def _host_and_port(address: str) -> str:
    split_address(address)
    return address.removeprefix("tls://")


class ClusterTable(Table):
    listen: Annotated[str, AfterValidator(_host_and_port)] | None = None
    scheduler: Annotated[str, AfterValidator(lambda address: f"tls://{_host_and_port(address)}")] | None = None

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.listen is None) == (self.scheduler is None):
            raise ValueError("give listen, to start a scheduler here, or scheduler, to use one that runs elsewhere")
        return self


def token_problem(token: str, is_loopback: bool) -> str:
    """What unfits a token for its server, or ""."""
    if not re.fullmatch(r"[!-~]+", token):
        return "must be ASCII, with no spaces"
    is_weak = len(token) < _SHORTEST_TOKEN or len(set(token)) < _SHORTEST_TOKEN // 2 or _PLACEHOLDER.search(token)
    if is_weak and not is_loopback:
        return f"is short or a placeholder: off loopback it must be {_SHORTEST_TOKEN} random characters or more"
    return ""


class Server(Table, home="under [server]"):
    web_host: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,253}$")] = "127.0.0.1"
    web_port: Annotated[int, Field(ge=1, le=65_535)] = 8877
    admin_token: str | None = Field(default=None, repr=False)
    allowed_hosts: list[Text] = []

    @model_validator(mode="after")
    def _has_a_fit_token(self) -> Self:
        if self.admin_token is not None and (problem := token_problem(self.admin_token, self.is_loopback)):
            raise ValueError(f"admin_token {problem}. Remove it to have one made")
        return self

    @property
    def is_loopback(self) -> bool:
        """Only this machine can reach it: no proxy stands in front under another name."""
        try:
            return ipaddress.ip_address(self.web_host).is_loopback and not self.allowed_hosts
        except ValueError:
            return self.web_host == "localhost" and not self.allowed_hosts
