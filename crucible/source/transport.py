"""The `git` program, for all that crosses a network: it honours the user's SSH config and credentials."""

import os
import re
import signal
import threading
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from crucible import process
from crucible.errors import Killed, MachineError

TRANSFER_SECONDS = 900

_CREDENTIALS = re.compile(r"^(https?://)([^/]*)@([^/]*)", re.IGNORECASE)
_PASSWORD = re.compile(r"^(\w[\w+]*://[^/:@]*):[^/]*@")
# The credentials travel in the environment of git alone: not on a command line, nor in a file.
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$CRUCIBLE_GIT_USER" "$CRUCIBLE_GIT_PASSWORD"; }; f'


@dataclass(frozen=True)
class Remote:
    secret_url: str = field(repr=False)

    @property
    def url(self) -> str:
        """The address without credentials, safe to show and to store."""
        return _PASSWORD.sub(r"\1@", _CREDENTIALS.sub(r"\1\3", self.secret_url))

    def fetch_into(self, mirror: Path, stop: threading.Event | None) -> None:
        """Every branch and tag, as they stand. Raises MachineError."""
        options = "--quiet", "--prune", "--no-tags", "--update-shallow", "--no-recurse-submodules"
        refspecs = (f"+refs/{kind}/*:refs/{kind}/*" for kind in ("heads", "tags"))
        self.git("fetch", *options, "--", self.url, *refspecs, git_dir=mirror, stop=stop)

    def git(self, *arguments: str, git_dir: Path, stop: threading.Event | None = None) -> str:
        """Run git on one of our repositories, with this remote's credentials.

        Return its output, or raise MachineError. The repository is named outright, so that git cannot
        wander up into the user's own.
        """
        settings = {
            # Commits that were force-pushed away are still needed, by builds and by history.
            "gc.pruneExpire": "never",
            "gc.autoDetach": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "60",
            "protocol.file.allow": "always",
        }
        options = [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]
        env = {"GIT_TERMINAL_PROMPT": "0", "GIT_DIR": str(git_dir)}
        if "SSH_ASKPASS" not in os.environ:
            # Nobody is there to answer a prompt, so ssh should fail at once and say why.
            env |= {"SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "force"}
        cwd = git_dir.parent if git_dir.name == ".git" else git_dir
        if found := _CREDENTIALS.match(self.secret_url):
            user, _, password = found[2].partition(":")
            env |= {"CRUCIBLE_GIT_USER": unquote(user), "CRUCIBLE_GIT_PASSWORD": unquote(password)}
            helper = f"credential.{found[1]}{found[3]}.helper"
            options += ["-c", f"{helper}=", "-c", f"{helper}={_HELPER}"]
        try:
            done = process.run(["git", *options, *arguments], seconds=TRANSFER_SECONDS, cwd=cwd, env=env, stop=stop)
        except OSError as error:
            raise MachineError(f"Cannot run git: {error}.") from error
        if done.status != 0:
            said = done.tail(6) if done.status is not None else f"no result in {TRANSFER_SECONDS} s"
            kind = Killed if done.status == -signal.SIGKILL else MachineError
            raise kind(f"git {arguments[0]} failed for {self.url}: {said}")
        return done.output
