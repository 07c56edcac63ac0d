"""Two workers in network namespaces of their own: one is killed, a link is cut and the daemon restarts.

The result must be the one-machine result. It needs root and iproute2.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench.watch import CRUCIBLE, make_project
from tests.support.world import eventually

_HOSTS = "daemon", "a", "b"
_COUNTS = "games", "wins", "draws", "losses", "pentanomial", "llr", "verdict"


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


def wire(stack: ExitStack) -> None:
    for host in _HOSTS:
        ip(f"netns add crucible-{host}")
        stack.callback(ip, f"netns delete crucible-{host}")
        ip(f"-n crucible-{host} link set lo up")
    ip("-n crucible-daemon link add hub up type bridge")
    ip("-n crucible-daemon address add 10.77.0.1/24 dev hub")
    for n, host in enumerate(_HOSTS[1:], 2):
        ip(f"-n crucible-daemon link add to-{host} type veth peer name wire netns crucible-{host}")
        ip(f"-n crucible-daemon link set to-{host} master hub up")
        ip(f"-n crucible-{host} address add 10.77.0.{n}/24 dev wire")
        ip(f"-n crucible-{host} link set wire up")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--dev-option", default="Use NNUE=false", help="one that makes the arms play differently")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, started = Path(stack.enter_context(tempfile.TemporaryDirectory())), time.monotonic()

        def ask(*arguments: str):
            return json.loads(subprocess.check_output([*CRUCIBLE, *arguments, "--json"], cwd=folder))

        def start(host: str) -> subprocess.Popen:
            worker = "worker", "invite.pem", "--concurrency", "1", "--name", host, "--data-dir", host
            role = ("run", "--no-web", "--no-timeline") if host == "daemon" else worker
            command = ["ip", "netns", "exec", f"crucible-{host}", *CRUCIBLE, *role]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        def shares() -> dict[str, int]:
            return {each["name"]: each["games"] for each in ask("experiments", "1")["workers"]}

        def until_games_from(hosts: str, event: str) -> None:
            print(f"{time.monotonic() - started:4.0f} s  {event}", flush=True)
            before = shares()
            eventually(lambda: time.sleep(1) or all(shares().get(h, 0) > before.get(h, 0) + 50 for h in hosts), 120)

        testing = "time_control.nodes = 200\nmax_games = 5000\nadjudication = false\n"
        make_project(folder, options.engine, testing, "--dev-option", options.dev_option)
        alone = ask("resume", "1", "--wait")
        shutil.rmtree(folder / ".crucible")
        with (folder / "crucible.toml").open("a") as config:
            config.write('concurrency = 0\n[cluster]\nlisten = "10.77.0.1:8786"\n')
        ask("experiment", "main", "--dev-option", options.dev_option)
        ask("invite", "--output", "invite.pem")
        wire(stack)
        running = {host: start(host) for host in _HOSTS}
        until_games_from("ab", "started")
        running["a"].kill()
        until_games_from("b", "killed a")
        start("a")
        ip("-n crucible-daemon link set to-b down")
        until_games_from("a", "started a, and cut b's link")
        running["daemon"].kill()
        start("daemon")
        ip("-n crucible-daemon link set to-b up")
        until_games_from("ab", "killed and started the daemon, and mended the link")
        together = ask("resume", "1", "--wait")
        print(shares())
    for label, result in (("One machine", alone), ("Cluster", together)):
        print(label, [result[key] for key in _COUNTS])
    raise SystemExit(any(alone[key] != together[key] for key in _COUNTS))


if __name__ == "__main__":
    main()
