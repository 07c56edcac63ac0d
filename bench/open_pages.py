"""What ten open pages cost the games, on a grown project. Threads poll as the pages' script does."""

import argparse
import shlex
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import httpx
import psutil

from bench.grown import grow
from bench.watch import CRUCIBLE
from tests.support.world import free_port

_RUNNING = "/experiments/5002"
_PAGES = "/", "/", "/", _RUNNING, _RUNNING, _RUNNING, "/experiments/5001", "/timeline", "/jobs", "/workers"


def stay_live(http: httpx.Client, path: str, is_open: threading.Event) -> None:
    shown, rest_until = {}, 0.0
    while not time.sleep(2) and is_open.wait():
        pulse = http.get("/api/pulse").json()
        if pulse["studies"] != shown.get("studies") or (pulse != shown and time.monotonic() > rest_until):
            took = http.get(path).raise_for_status().elapsed.total_seconds()
            shown, rest_until = pulse, time.monotonic() + min(30, 600 * took)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, required=True)
    parser.add_argument("--dev-option", default="Use NNUE=false", help="one that makes the arms play differently")
    parser.add_argument("--rounds", type=int, default=4)
    options, port, is_open = parser.parse_args(), free_port(), threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        settings = "[testing]\ntime_control.nodes = 200\nsprt.elo1 = 0.002\nadjudication = false\n"
        settings += f"[server]\nweb_port = {port}\n"
        grow(Path(folder), 1, shlex.join(["cp", str(options.engine.absolute()), "engine"]), settings)
        subprocess.run([*CRUCIBLE, "experiment", "main", "--dev-option", options.dev_option], cwd=folder, check=True)
        with psutil.Popen([*CRUCIBLE, "run", "--no-timeline"], cwd=folder, stdout=subprocess.DEVNULL) as daemon:
            time.sleep(10)
            http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
            server = next(each for each in daemon.children() if "crucible.web" in each.cmdline())
            for path in _PAGES:
                threading.Thread(target=stay_live, args=(http, path, is_open), daemon=True).start()
            games, cpu, spent = [0, 0], [0.0, 0.0], [0.0, 0.0]
            for turn in [0, 1] * options.rounds:
                is_open.set() if turn else is_open.clear()
                for sign, pause in ((-1, 30), (1, 0)):
                    games[turn] += sign * http.get(f"/api{_RUNNING}").json()["games"]
                    cpu[turn] += sign * sum(server.cpu_times()[:2])
                    spent[turn] += sign * time.monotonic()
                    time.sleep(pause)
            is_open.clear()
            daemon.terminate()
    for turn, label in enumerate(("No page", "Ten pages")):
        share = cpu[turn] / spent[turn] / psutil.cpu_count()
        print(f"{label}: {games[turn] / spent[turn]:.1f} games/s; the server used {share:.2%} of the machine")


if __name__ == "__main__":
    main()
