"""Commands, pages, the monitor, a poll and an idle daemon, on a project of the usual size and ten times that."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import psutil

from bench.footprint import seconds
from bench.grown import grow
from bench.watch import CRUCIBLE
from crucible.config import load_config
from crucible.layout import DataDir
from crucible.report.words import table
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.studies.branches import follow_branches
from crucible.tui.source import Source
from tests.support.world import eventually, free_port

_COMMANDS = "status", "experiments", "experiments --all", "experiments {}", "timeline", "judge", "judge {}"
_MORE_COMMANDS = "check exp/idea-1 --no-wait", "features", "workers", "log", "export", "pgn 2"
PAGES = "/", "/?scope=all&q=idea-7", "/experiments/{}", "/experiments/{}/games/999", "/timeline", "/jobs", "/workers"
_MORE_PAGES = "/hunts", "/gates", "/features", "/metrics", "/api/status", "/api/experiments?all=true"
_API = "/api/experiments/{}", "/api/timeline", "/api/jobs"


def timed(action: Callable[[], object]) -> str:
    """The first time, and the median of the next five."""
    times = []
    for _ in range(6):
        started = time.monotonic()
        action()
        times.append(1000 * (time.monotonic() - started))
    return f"{times[0]:.0f}, then {statistics.median(times[1:]):.0f} ms"


def family_cpu(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def measure(folder: Path, scale: float, idle_seconds: float) -> dict[str, str]:
    grow(folder, scale, "false", f"[server]\nweb_port = {(port := free_port())}\n")
    longest, config = int(5000 * scale) + 1, load_config(folder / "crucible.toml")
    commands = (*_COMMANDS, *_MORE_COMMANDS)
    found = {each: f"{seconds(each.format(longest).split(), folder, 2):.2f} s" for each in commands}
    with Store((data_dir := DataDir(config.data_dir)).database) as store:
        mirror, source = Mirror(data_dir, config.engines[0]), Source(data_dir, store)
        found["a poll that finds nothing"] = timed(lambda: follow_branches(store, config, mirror, mirror.fetch()))
        found["monitor: experiments"], found["monitor: timeline"] = timed(source.experiments), timed(source.timeline)
    with psutil.Popen([*CRUCIBLE, "run", "--no-timeline"], cwd=folder, stdout=subprocess.DEVNULL) as daemon:
        try:
            eventually(data_dir.has_runner)
            time.sleep(5)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
                for path in (*PAGES, *_MORE_PAGES, *_API):
                    found[path] = timed(partial(lambda url: http.get(url).raise_for_status(), path.format(longest)))
            before = family_cpu(daemon)
            time.sleep(idle_seconds)
            found["idle, with its dashboard"] = f"{(family_cpu(daemon) - before) / idle_seconds:.2%} of a core"
        finally:
            daemon.terminate()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", type=float, nargs="+", default=[0.1, 1])
    parser.add_argument("--idle-seconds", type=float, default=60)
    options, columns = parser.parse_args(), []
    for scale in options.scales:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), scale, options.idle_seconds))
    header = ["", *(f"{5000 * scale:.0f} experiments" for scale in options.scales)]
    print(table(header, [[name.format("ID"), *(column[name] for column in columns)] for name in columns[0]]))


if __name__ == "__main__":
    main()
