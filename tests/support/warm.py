"""Run `crucible` in a fork of a Python that has already imported it. Imports would be most of the tests' time."""

import functools
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_SECONDS = 240
_PRELOADED = "cli", "config", "checkup", "daemon", "decisions", "report", "studies"


@functools.cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        return ours, subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env=env)


def run(arguments, cwd):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "request").write_text(json.dumps([arguments, str(cwd or Path.cwd()), dict(os.environ)]))
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(os.fsencode(folder))
            socket.send_fds(_server()[0], [b"."], [theirs.fileno()])
            ours.settimeout(_SECONDS + 30)
            status = int(ours.recv(10))
        outputs = ((folder / name).read_text() for name in ("stdout", "stderr"))
        return subprocess.CompletedProcess(arguments, status, *outputs)


def _fork_for_each_request():
    """Returns in a child, with its connection."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=os.dup(0))
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        caller = socket.socket(fileno=descriptors[0])
        if not os.fork():
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return caller
        caller.close()
    sys.exit()


def _serve():
    import crucible.__main__

    for name in _PRELOADED:
        for module in pkgutil.iter_modules(getattr(importlib.import_module(f"crucible.{name}"), "__path__", [])):
            importlib.import_module(f"crucible.{name}.{module.name}")
    gc.freeze()
    with _fork_for_each_request() as caller:
        folder = Path(os.fsdecode(caller.recv(4096)))
        if command := os.fork():
            caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
            os._exit(0)
    sys.argv[1:], cwd, env = json.loads((folder / "request").read_text())
    for number, path in enumerate((os.devnull, folder / "stdout", folder / "stderr")):
        with Path(path).open("w" if number else "r") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    signal.alarm(_SECONDS)
    # Workers import whatever is main.
    sys.modules["__main__"] = crucible.__main__
    crucible.__main__.main()


if __name__ == "__main__":
    _serve()
