"""Run a command whole, and see where its processes' CPU time and memory went."""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from crucible.starter import engine_table

CRUCIBLE = [sys.executable, "-m", "crucible"]
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost"]
_SAMPLE_SECONDS = 0.25


@dataclass
class Watched:
    seconds: float = 0.0
    output: str = ""
    engine_cpu: float = 0.0
    runner_cpu: float = 0.0
    main_megabytes: list[float] = field(default_factory=list)
    worker_megabytes: list[float] = field(default_factory=list)


def watch(command: list[object], engines: set[str], cwd: Path) -> Watched:
    """`engines` are process names. Sampling misses the last moments of each process, about 0.5% of a long run."""
    watched, cpu = Watched(), {}
    with tempfile.TemporaryFile("w+") as output:
        started = time.monotonic()
        main = psutil.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=subprocess.DEVNULL)
        with os.fdopen(os.pidfd_open(main.pid)) as exited:
            while not select.select([exited], [], [], max(_SAMPLE_SECONDS, (time.monotonic() - started) / 200))[0]:
                _sample(main, engines, cpu, watched)
        watched.seconds = time.monotonic() - started
        status = main.wait()
        output.seek(0)
        watched.output = output.read()
    if status:
        raise SystemExit(f"{command} exited with status {status}:\n{watched.output[-2000:]}")
    watched.engine_cpu = sum(seconds for is_engine, seconds in cpu.values() if is_engine)
    watched.runner_cpu = sum(seconds for is_engine, seconds in cpu.values() if not is_engine)
    return watched


def make_repository(folder: Path, engine: Path, testing: str) -> None:
    """One whose build only copies the engine, and a config with bounds that no SPRT will reach."""
    subprocess.run([*GIT, "init", "-q", "-b", "main", "repo"], cwd=folder, check=True)
    subprocess.run([*GIT, "commit", "-q", "--allow-empty", "-m", "Start"], cwd=folder / "repo", check=True)
    entry = {
        "name": "bench",
        "repo": "repo",
        "build_cmd": shlex.join(["cp", str(engine), "engine"]),
        "binary_path": "engine",
    }
    (folder / "crucible.toml").write_text(f"{engine_table(entry)}[testing]\nsprt.elo1 = 0.002\n{testing}\n")


def make_project(folder: Path, engine: Path, testing: str, *experiment: str) -> None:
    """With one experiment queued."""
    make_repository(folder, engine, testing)
    subprocess.run([*CRUCIBLE, "experiment", "main", *experiment], cwd=folder, check=True, capture_output=True)


def run_daemon(folder: Path) -> Watched:
    """Its output is the experiment's JSON."""
    watched = watch([*CRUCIBLE, "run", "--until-idle", "--no-web", "--no-timeline"], {"engine"}, folder)
    watched.output = subprocess.check_output([*CRUCIBLE, "experiments", "1", "--json"], cwd=folder, text=True)
    return watched


def _sample(main: psutil.Process, engines: set[str], cpu: dict[int, tuple[bool, float]], watched: Watched) -> None:
    helpers = [0.0]
    for process in (main, *main.children(recursive=True)):
        with suppress(psutil.Error), process.oneshot():
            is_engine, megabytes = process.name() in engines, process.memory_info().rss / 1e6
            cpu[process.pid] = is_engine, process.cpu_times().user + process.cpu_times().system
            if process is main:
                watched.main_megabytes.append(megabytes)
            elif not is_engine:
                helpers.append(megabytes)
    watched.worker_megabytes.append(max(helpers))
