"""Real daemons and workers, on loopback."""

import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.world import ENDLESS, LAUNCHER_ENV, NEARLY_OVER, QUICK, SHORT_BOOK, Repo, eventually, free_port

COUNTS = "games", "wins", "draws", "losses", "pentanomial", "llr", "verdict"


@pytest.fixture
def cluster(world):
    def set_up(testing=QUICK, key="listen", **how):
        world.configure(f"{testing}concurrency = 0", rest=f'[cluster]\n{key} = "127.0.0.1:{world.cluster_port}"', **how)
        world.cli("invite", "--output", "invite.pem")
        return world

    world.cluster_port = free_port()
    return set_up


@contextmanager
def running(world, label, *command, env=None):
    with (
        (world.folder / f"{label}.log").open("w") as output,
        subprocess.Popen(command, cwd=world.folder, stdout=output, stderr=output, env=env) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def worker(world, name, python=("-m", "crucible")):
    options = "--concurrency", "1", "--name", name, "--data-dir", f"../{name}"
    return running(world, name, sys.executable, *python, "worker", "invite.pem", *options)


def said(world, name):
    return (world.folder / f"{name}.log").read_text()


def has_played(name, games=1):
    return lambda found: any(each["name"] == name and each["games"] >= games for each in found["workers"])


def test_the_result_is_the_one_machine_result_through_a_death_a_stall_and_a_restart(world, cluster):
    testing = f"{ENDLESS}max_games = 60\nadjudication = false\n"
    world.repo.commit(on="exp/x", skill=0, salt=1)
    world.configure(testing)
    alone = world.run()["exp/x"]
    shutil.rmtree(world.data_dir)
    cluster(testing)
    with worker(world, "a") as a, worker(world, "b") as b:
        with world.daemon() as daemon:
            world.until("exp/x", lambda each: each["games"])
            daemon.kill()
        with world.daemon():
            eventually(lambda: sum(each["busy"] for each in world.peek()["workers"] if each["name"] != "local") == 2)
            a.kill()
            b.send_signal(signal.SIGSTOP)
            with worker(world, "c"):
                found = world.until("exp/x", lambda each: each["verdict"])
    assert [found[key] for key in COUNTS] == [alone[key] for key in COUNTS]
    assert has_played("c")(found)
    assert not has_played("local")(found)


def test_a_worker_gets_a_real_checkout_and_builds_once(world, cluster, tmp_path):
    nets = Repo(tmp_path / "nets")
    world.repo.git("submodule", "add", nets.path, "nets")
    world.repo.commit(skill=0, needs_file="nets/README.md")
    world.repo.git("tag", "v1")
    world.repo.commit(on="exp/x", skill=1, needs_file="nets/README.md")
    record = tmp_path / "builds"
    cluster(build_cmd=f"set -e; git describe --tags; git -C nets log -1; sh build.sh; pwd >> {record}")
    with worker(world, "elsewhere"), world.daemon():
        assert world.until("exp/x", lambda each: each["verdict"])["verdict"] == "H1Accepted"
        assert world.json("requeue", "exp/x", "--wait")["try"] == 2
        (world.folder / "params.txt").write_text("Skill, int, 0, 0, 1, 0.5, 0.05")
        assert world.json("tune", "--params", "params.txt", "--games", 2, "--wait")["games"] == 2
        assert world.json("selfplay-data", "--games", 2, "--depth", 1, "--wait")["rows"] > 0
    assert ["/elsewhere/" in line for line in record.read_text().splitlines()] == [False, False, True, True]


def test_a_worker_that_differs_plays_nothing_and_says_why(world, cluster):
    cluster().repo.commit(on="exp/x", skill=0, nodes="random", differs_elsewhere=True)
    old = "-c", "import crucible; crucible.__version__ = '0.0.0'; from crucible.__main__ import main; main()"
    with worker(world, "elsewhere"), worker(world, "old", old), world.daemon():
        eventually(
            lambda: "searches differently" in said(world, "elsewhere") and "Crucible 0.0.0" in said(world, "old")
        )
        eventually(lambda: "searches differently" in world.cli("workers").stdout)
        eventually(lambda: any("No machine can play #1" in each for each in world.peek()["problems"]))
        assert world.show("exp/x")["games"] == 0


def test_a_slower_machine_gets_a_longer_clock(world, cluster):
    world.repo.commit(skill=1, think=0.004, think_elsewhere=0.016, transcript="transcript")
    (world.folder / "late.epd").write_text(NEARLY_OVER.format(96))
    cluster('time_control = "10+0.1"\nmax_games = 2\nopening_book = "late.epd"\n')
    with worker(world, "elsewhere"):
        [share] = world.json("experiment", "main", "--wait")["workers"]
    [transcript] = (world.folder / "../elsewhere/builds").glob("*/checkout/transcript")
    assert f"go wtime {round(10_000 * share['clock_factor'])} " in transcript.read_text()


def test_a_workers_pairs_are_purged_and_played_again_by_others(world, cluster):
    cluster(f"{ENDLESS}max_games = 30\n").repo.commit(on="exp/x", skill=0, salt=1)
    with worker(world, "a"), worker(world, "b"), world.daemon():
        eventually(lambda: len(world.peek()["workers"]) == 3)
        before = world.until("exp/x", lambda each: each["verdict"])
        doubted = before["workers"][0]["name"]
        assert "no pairs" in world.cli("purge", "exp/x", "--worker", "nobody", status=2).stderr
        twin = world.json("experiment", "exp/x", "--wait")["id"]
        after = world.json("purge", "exp/x", "--worker", doubted, "--wait")
        assert not has_played(doubted)(world.until(twin, lambda each: each["verdict"]))
        world.repo.git("branch", "-D", "exp/x")
        world.until(1, lambda each: not each["current"])
        history = world.json("purge", 1, "--worker", after["workers"][0]["name"])
    assert (history["state"], history["verdict"]) == ("superseded", None)
    assert not has_played(doubted)(after)
    assert [after[key] for key in COUNTS] == [before[key] for key in COUNTS]


def test_a_slow_worker_that_has_the_first_pair_does_not_hold_up_the_verdict(world, cluster):
    (world.folder / "short.epd").write_text(SHORT_BOOK)
    cluster(f'{QUICK}opening_book = "short.epd"\n').repo.commit(on="exp/x", skill=1, stalls_elsewhere_on="RN2K1NR")
    with worker(world, "elsewhere"), world.daemon():
        world.until("exp/x", lambda each: each["state"] == "running")
        with worker(world, "quick"):
            found = world.until("exp/x", lambda each: each["verdict"])
    assert [each["name"] for each in found["workers"]] == ["quick"]


def listening_ports(*processes):
    ports = set()
    for each in [each for p in processes for each in (psutil.Process(p.pid), *psutil.Process(p.pid).children(True))]:
        with suppress(psutil.NoSuchProcess):
            ports |= {c.laddr.port for c in each.net_connections() if c.status == "LISTEN"}
    return ports


def assert_shut_to_strangers(port):
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for wrap in (lambda plain: plain, context.wrap_socket):
        try:
            with wrap(socket.create_connection(("127.0.0.1", port), 10)) as stranger:
                stranger.sendall(b"GET /health HTTP/1.0\r\n\r\n")
                answer = stranger.recv(100)
        except (ssl.SSLError, ConnectionError):
            answer = b""
        assert len(answer) < 8  # At most a TLS alert.


def test_every_port_needs_an_invite_and_invites_can_be_revoked(world, cluster):
    cluster()
    assert (world.folder / "invite.pem").stat().st_mode & 0o777 == 0o600
    with worker(world, "a") as a, world.daemon() as daemon:
        eventually(lambda: "Worker a joined" in world.daemon_log())
        ports = listening_ports(a, daemon)
        assert world.cluster_port in ports
        for port in ports:
            assert_shut_to_strangers(port)
        world.cli("invite", "--revoke-all")
        eventually(lambda: "Worker a left" in world.daemon_log() and "revoked" in said(world, "a"))


def test_a_scheduler_and_worker_started_by_hand(world, cluster):
    cluster(key="scheduler").repo.commit(on="exp/x", skill=1)
    dask = str(Path(sys.executable).with_name("dask"))
    shared = [word for flag in ("--tls-ca-file", "--tls-cert", "--tls-key") for word in (flag, "invite.pem")]
    shared += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--protocol", "tls", "--preload", "crucible.cluster.preload"]
    env = {"CRUCIBLE_WORKER_DIR": str(world.folder / "node"), "PATH": "/usr/bin:/bin", **LAUNCHER_ENV}
    with ExitStack() as stack:
        port = str(world.cluster_port)
        scheduler = stack.enter_context(running(world, "scheduler", dask, "scheduler", "--port", port, *shared))
        node = stack.enter_context(
            running(world, "node", dask, "worker", f"tls://127.0.0.1:{port}", "--nthreads", "1", *shared, env=env)
        )
        assert world.run()["exp/x"]["verdict"] == "H1Accepted"
        for port in listening_ports(scheduler, node):
            assert_shut_to_strangers(port)


def test_without_a_cluster_dask_is_not_imported(world):
    world.repo.commit(on="exp/x", skill=1)
    command = [sys.executable, "-X", "importtime", "-m", "crucible", "run", "--until-idle", "--no-web", "--no-timeline"]
    done = subprocess.run(command, cwd=world.folder, capture_output=True, text=True, check=True)
    assert "H1Accepted" in done.stdout
    assert " dask" not in done.stderr
    assert "[cluster]" in world.cli("invite", "--output", "x", status=2).stderr
    assert "not a whole invite" in world.cli("worker", "crucible.toml", status=2).stderr
