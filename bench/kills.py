"""SIGKILL the daemon, its workers and its builds at random moments. The results must be an undisturbed run's."""

import argparse
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from bench.watch import CRUCIBLE
from tests.support.world import ENDLESS, World, eventually, processes_naming

_COUNTS = "state", "games", "wins", "draws", "losses", "pentanomial", "llr", "verdict"


def victims(daemon: psutil.Popen) -> dict[str, list[psutil.Process]]:
    found = {"daemon": [daemon], "worker": [], "build": []}
    for process in daemon.children(recursive=True):
        with suppress(psutil.Error):
            if process.name() == "sleep" or "build.sh" in " ".join(process.cmdline()):
                found["build"].append(process)
            elif "forkserver" in " ".join(process.cmdline()) and process.ppid() != daemon.pid:
                found["worker"].append(process)
    return {kind: processes for kind, processes in found.items() if processes}


def trial(world: World, kills: int, branches: int, chance: random.Random) -> tuple[Counter, list[str]]:
    """What was killed, and what went wrong. It starts from nothing again until it has had its kills."""
    testing = f"{ENDLESS}max_games = 40\nadjudication = false\nconcurrency = 2"
    world.configure(testing, build_cmd="set -e; sleep 0.4; sh build.sh")
    for n in range(branches):
        world.repo.commit(on=f"exp/{n}", skill=n % 2, salt=n + 1)
    world.repo.commit(on="exp/broken", files={"build.sh": "exit 1"})

    def outcome() -> object:
        counts = {branch: [each[key] for key in _COUNTS] for branch, each in world.run().items()}
        return counts, sorted(line.split()[3] for line in world.log())

    undisturbed, killed, wrongs = outcome(), Counter(), []
    while killed.total() < kills:
        shutil.rmtree(world.data_dir)
        _disturb(world, killed, kills, chance)
        if (found := outcome()) != undisturbed:
            wrongs.append(f"{found} is not {undisturbed}: {world.log()}")
        with closing(sqlite3.connect(world.data_dir / "crucible.db")) as db:
            stored = "SELECT (SELECT count(*) FROM games) = (SELECT total(games) FROM results)"
            if [db.execute(sql).fetchone() for sql in ("PRAGMA integrity_check", stored)] != [("ok",), (1,)]:
                wrongs.append("The database is unsound.")
        eventually(lambda: not processes_naming(world.data_dir))
    return killed, wrongs


def _disturb(world: World, killed: Counter, kills: int, chance: random.Random) -> None:
    command = [*CRUCIBLE, "run", "--until-idle", "--no-web", "--no-timeline"]
    while True:
        with psutil.Popen(command, cwd=world.folder, stdout=subprocess.DEVNULL) as daemon:
            while not time.sleep(chance.uniform(0, 0.8)) and daemon.poll() is None and killed.total() < kills:
                with suppress(psutil.Error):
                    # Builds are brief and the daemon is always there, so it would take nearly every kill.
                    alive = victims(daemon)
                    kind = min(alive, key=killed.__getitem__)
                    if killed[kind] <= killed.total() / 2:
                        chance.choice(alive[kind]).kill()
                        killed[kind] += 1
        if daemon.returncode >= 0:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        killed, wrongs = trial(World(Path(folder)), options.kills, 6, random.Random(options.seed))
    print(dict(killed), *wrongs or ["The counts, the verdict log and the database are right, with no orphans."])
    raise SystemExit(bool(wrongs))


if __name__ == "__main__":
    main()
