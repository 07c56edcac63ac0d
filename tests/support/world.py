"""Real engines, repositories and Crucible processes for tests to use."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from crucible.layout import DataDir
from crucible.play.engine import Launch
from crucible.report.kinds import view_of
from crucible.report.status import Status
from crucible.store import Store
from tests.support import warm

FAKE_ENGINE = Path(__file__).with_name("fake_engine.py")
# A match's openings follow from its trees. With no path in those, every machine plays the same games.
LAUNCHER_ENV = {"FAKE_PYTHON": sys.executable, "FAKE_ENGINE": str(FAKE_ENGINE)}
LAUNCHER = '#!/bin/sh\nexec "$FAKE_PYTHON" "$FAKE_ENGINE" "$0.json" "$@"\n'
os.environ.update(LAUNCHER_ENV)
NEARLY_OVER = "4k3/8/8/8/8/8/8/RN2K1NR w - - {} 80"
"""With that many plies on the fifty-move clock, its games are short even when played out."""
SHORT_BOOK = "\n".join(f"{n}k{7 - n}/8/8/8/8/8/8/RN2K1NR w - - 90 80" for n in range(2, 6))
SHORT_BOOK += "\n" + SHORT_BOOK.replace(" w ", " b ")
BUILD_SCRIPT = "set -e\ncp launcher engine\ncp traits.json engine.json\nchmod +x engine\n"
NATIVE = {
    "main.c": '#include <unistd.h>\nint main(void) { return execl("./script", "./script", (char *)0); }\n',
    "build.sh": "cp launcher script; cp traits.json script.json; chmod +x script; cc main.c -o engine\n",
}
"""Files that put the engine behind a compiled executable."""
AUTHOR = "-c", "user.name=Test", "-c", "user.email=test@localhost"
QUICK = "time_control = { nodes = 10 }\nsprt = { elo0 = 0, elo1 = 200 }\npoll_interval_seconds = 0.1\n"
# Narrow bounds between equals: a match that goes on for as long as a test needs it to.
ENDLESS = QUICK.replace("elo1 = 200", "elo1 = 1")


FEW_POSITIONS = """rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -
r1bqkbnr/pppp1ppp/2n5/4p2Q/4P3/8/PPPP1PPP/RNB1KBNR w KQkq -
rnbqkbnr/ppp1pppp/8/3p4/4P3/8/PPPP1PPP/RNBQKBNR w KQkq -
8/5pk1/6p1/R6p/P6P/6P1/r4PK1/8 w - - 3 41
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fake_engine(folder, name="engine", **traits):
    path = folder / name
    path.write_text(LAUNCHER)
    path.chmod(0o755)
    Path(f"{path}.json").write_text(json.dumps(traits))
    return path


def launch(path, **settings):
    return Launch(str(path), str(path.parent), **settings)


def crucible(*arguments, cwd=None, status=0):
    done = warm.run(list(map(str, arguments)), cwd)
    assert "Traceback" not in done.stderr + done.stdout, done.stderr + done.stdout
    assert done.returncode == status, done.stderr + done.stdout
    return done


def crucible_json(*arguments, **how):
    return json.loads(crucible(*arguments, "--json", **how).stdout)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return found


def processes_naming(text):
    running = psutil.process_iter(["cmdline", "status", "ppid"])
    return [p for p in running if str(text) in " ".join(p.info["cmdline"] or ()) and p.info["status"] != "zombie"]


class Repo:
    """A working copy of the fake engine, whose main plays at random."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit("Start", {"launcher": LAUNCHER, "build.sh": BUILD_SCRIPT, "README.md": "Hi\n"}, skill=0)

    def git(self, *arguments):
        command = ["git", "-c", "protocol.file.allow=always", *AUTHOR, *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, message="Change", files=None, on=None, **traits):
        """Commit on a branch, which starts from main if it is new, and then go back to main."""
        # A new branch appears only with its commit, or a poll could catch it empty.
        is_new = on and not self.git("branch", "--list", on)
        if on and on != "main":
            self.git("checkout", "-q", "--detach" if is_new else on)
        for name, text in ((files or {}) | ({"traits.json": json.dumps(traits)} if traits else {})).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        commit = self.head("HEAD")
        if is_new:
            self.git("branch", on)
        self.git("checkout", "-q", "main")
        return commit

    def head(self, ref="main"):
        return self.git("rev-parse", ref)


class World:
    """A repository, a config that watches it, and ways to run Crucible there."""

    def __init__(self, folder):
        self.folder = folder
        self.repo = Repo(folder / "repo")
        self.data_dir = folder / ".crucible"
        self.configure()

    def configure(self, testing=QUICK, engine="", rest="", build_cmd="sh build.sh", binary_path="engine", repo="repo"):
        entry = f'name = "fake"\nrepo = "{repo}"\nbuild_cmd = {json.dumps(build_cmd)}\nbinary_path = "{binary_path}"'
        # Each core starts two more engines, and tests run side by side.
        testing = testing if "concurrency" in testing else f"concurrency = 1\n{testing}"
        (self.folder / "crucible.toml").write_text(f"[[engines]]\n{entry}\n{engine}\n[testing]\n{testing}\n{rest}\n")

    def cli(self, *arguments, status=0):
        return crucible(*arguments, cwd=self.folder, status=status)

    def json(self, *arguments, status=0):
        return crucible_json(*arguments, cwd=self.folder, status=status)

    def run(self):
        """Run the daemon until it is idle, and return the current experiments by branch or name."""
        self.output = self.cli("run", "--until-idle", "--no-web", "--no-timeline").stdout
        return {each["branch"] or each["name"]: each for each in self.json("experiments")}

    def show(self, which):
        return self.json("experiments", which)

    def peek(self, which=None):
        """The status, or the latest study with that number or branch. Polling a command would take a core."""
        with Store(self.data_dir / "crucible.db", create=False) as store:
            status = Status.of(DataDir(self.data_dir), store)
            if which is None:
                return json.loads(json.dumps(status.as_json()))
            found = [store.studies.get(which)] if isinstance(which, int) else store.studies.of_branch(which)
            return json.loads(json.dumps(view_of(store, found[-1], status.activity).as_json())) if any(found) else None

    def until(self, which, condition):
        return eventually(lambda: (found := self.peek(which)) and condition(found) and found)

    def log(self):
        path = self.data_dir / "verdicts.log"
        return path.read_text().splitlines() if path.exists() else []

    def daemon_log(self):
        path = self.data_dir / "daemon.log"
        return path.read_text() if path.exists() else ""

    @contextmanager
    def daemon(self, *arguments):
        command = [sys.executable, "-m", "crucible", "run", *(arguments or ("--no-web", "--no-timeline"))]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                eventually(lambda: self.peek()["running"])
                yield process
            finally:
                process.terminate()
