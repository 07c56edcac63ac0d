"""Child processes that cannot outlive us, run for ever, or fill memory with their output."""

import os
import re
import secrets
import select
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

OUTPUT_KEPT_BYTES = 1 << 20
_MARK = "CRUCIBLE_GROUP"

# `read` returns when our end of the pipe closes, which the kernel does even after SIGKILL. Children
# that left the group (setsid, GNU timeout) are found by the mark that they inherited.
_GUARD = f"""
trap '' HUP INT TERM TTIN TTOU
read -r _
for file in $(grep -lszx "{_MARK}=$1" /proc/[0-9]*/environ); do
    file=${{file#/proc/}}
    kill -KILL "${{file%/environ}}"
done
kill -KILL 0
"""

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(output: bytes) -> str:
    """Decode a program's output, without the control codes that would steer a terminal."""
    return _CONTROL.sub("", output.decode(errors="replace"))


class ProcessGroup:
    """A process group that is killed on `close`, or as soon as this process dies in any way."""

    def __init__(self) -> None:
        self._mark = secrets.token_hex(8)
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "crucible-guard", self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def membership(self, env: Mapping[str, str] | None = None) -> dict[str, Any]:
        """The `Popen` arguments that start a child inside the group, with `env` added to ours."""
        return {"process_group": self._guard.pid, "env": {**os.environ, **(env or {}), _MARK: self._mark}}

    def close(self) -> None:
        # A child that reads the terminal stops its whole group, and a stopped guard would never finish.
        if self._guard.returncode is None:
            self._guard.send_signal(signal.SIGCONT)
            self._guard.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Finished:
    """How a command ended. `status` is None if it ran past its deadline."""

    status: int | None
    output: str

    def tail(self, lines: int = 15) -> str:
        return "\n".join(line[:300] for line in self.output.strip().splitlines()[-lines:])


def run(
    command: Sequence[str],
    *,
    seconds: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stop: threading.Event | None = None,
) -> Finished:
    """Run a command, keep the end of its output, and kill whatever it leaves behind.

    Setting `stop` from another thread brings the deadline forward to now.
    """
    output = bytearray()
    with ProcessGroup() as group:
        child = subprocess.Popen(
            command,
            cwd=cwd,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            **group.membership(env),
        )
        status = _collect(child, output, time.monotonic() + seconds, stop or threading.Event())
    child.kill()
    child.wait()
    assert child.stdout is not None
    child.stdout.close()
    return Finished(status, printable(bytes(output[-OUTPUT_KEPT_BYTES:])))


def _collect(child: subprocess.Popen[bytes], output: bytearray, deadline: float, stop: threading.Event) -> int | None:
    assert child.stdout is not None
    pipe = select.poll()
    pipe.register(child.stdout, select.POLLIN)
    while time.monotonic() < deadline and not stop.is_set():
        # The exit ends the wait, not the end of the output: a daemon may hold the pipe open.
        status = child.poll()
        ready = pipe.poll(100 if status is None else 0)
        chunk = child.stdout.read(OUTPUT_KEPT_BYTES) if ready else b""
        output += chunk
        if status is not None:
            return status
        if len(output) > 2 * OUTPUT_KEPT_BYTES:
            del output[:-OUTPUT_KEPT_BYTES]
        if ready and not chunk:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.1)
    return child.poll()
