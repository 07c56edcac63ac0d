"""Push, merge and delete branches without end, and watch the daemon's memory, descriptors, processes and disk."""

import argparse
import itertools
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from crucible.source.eviction import bytes_under
from tests.support.world import World, free_port

_PEAKS = "daemon and dashboard {:.0f} MB and {} descriptors; {} processes; builds {:.0f} MB"


def sample(daemon: psutil.Process, world: World) -> list[float]:
    family, megabytes, descriptors = daemon.children(recursive=True), 0.0, 0
    for each in (daemon, *(child for child in daemon.children() if "crucible.web" in child.cmdline())):
        megabytes, descriptors = megabytes + each.memory_info().rss / 1e6, descriptors + each.num_fds()
    return [megabytes, descriptors, len(family), bytes_under(world.data_dir / "builds") / 1e6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pause", type=float, default=4, help="seconds between pushes")
    options, port, samples = parser.parse_args(), free_port(), []
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        testing = "time_control.nodes = 1\nmax_games = 4\nconcurrency = 1\npoll_interval_seconds = 2"
        world.configure(testing, rest=f"[server]\nweb_port = {port}")
        config = world.folder / "crucible.toml"
        config.write_text(f"build_cache_gb = 0.005\n{config.read_text()}")
        with world.daemon("--no-timeline") as daemon:
            end, due = time.monotonic() + 60 * options.minutes, time.monotonic() + 10 * options.minutes
            for n in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
                world.repo.commit(on=f"exp/{n // 2}", skill=n % 2, salt=n)
                if n % 2 and n > 20:
                    world.repo.git("branch", "-D", f"exp/{n // 2 - 10}")
                if n % 50 == 49:
                    world.repo.commit(files={"main.c": str(n)})
                time.sleep(options.pause)
                httpx.get(
                    f"http://127.0.0.1:{port}/experiments/exp/{n // 2}",
                    trust_env=False,
                    follow_redirects=True,
                    timeout=60,
                )
                with suppress(psutil.Error, OSError):
                    samples.append(sample(psutil.Process(daemon.pid), world))
                if samples and time.monotonic() > due:
                    peaks = (max(column) for column in zip(*samples, strict=True))
                    print(f"{n + 1} pushes:", _PEAKS.format(*peaks), flush=True)
                    due, samples = due + 10 * options.minutes, []
        print(f"{len(world.log())} outcomes. Each line is the most seen in a sixth of the time.")


if __name__ == "__main__":
    main()
