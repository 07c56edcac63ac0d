"""How long a census takes to time two executables, and how often its interval covers 1 for two copies of one."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from bench.watch import CRUCIBLE, GIT
from crucible.books.suite import BUILT_IN_SUITE
from crucible.starter import engine_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, required=True)
    parser.add_argument("--dev", type=Path, help="default: a second copy of the engine")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--positions", type=int, default=300)
    parser.add_argument("--depth")
    options, covered = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([*GIT, "init", "-q", "-b", "main"], cwd=folder, check=True)
        for branch, binary in (("main", options.engine), ("dev", options.dev or options.engine)):
            (folder / "which").write_text(f"{binary.absolute()}\n{branch}\n")
            for command in (["checkout", "-qB", branch], ["add", "which"], ["commit", "-qm", branch]):
                subprocess.run([*GIT, *command], cwd=folder, check=True)
        entry = {"name": "bench", "repo": ".", "build_cmd": 'cp "$(head -1 which)" engine', "binary_path": "engine"}
        (folder / "crucible.toml").write_text(engine_table(entry))
        (folder / "suite.epd").write_text("\n".join(BUILT_IN_SUITE.read_text().splitlines()[: options.positions]))
        command = [*CRUCIBLE, "census", "dev", "--positions", "suite.epd", "--wait", "--json"]
        for _ in range(options.repeats):
            started = time.monotonic()
            depth = ["--depth", options.depth] * bool(options.depth)
            found = json.loads(subprocess.check_output(command + depth, cwd=folder, stderr=subprocess.DEVNULL))
            low, high = found["speed_interval"] or (0, 0)
            covered += low <= 1 <= high
            print(f"{time.monotonic() - started:.0f} s: {found['summary']}", flush=True)
    print(f"The interval covered 1 in {covered} of {options.repeats}.")


if __name__ == "__main__":
    main()
