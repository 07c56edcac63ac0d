"""What a month of running brings."""

import base64
import os
import random
import resource
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.kills import trial
from crucible.daemon.poller import Poller
from crucible.layout import DataDir
from tests.support.world import ENDLESS, FEW_POSITIONS, QUICK, eventually, free_port, processes_naming


def test_kills_at_random_moments_change_nothing(world):
    killed, wrongs = trial(world, 6, 1, random.Random(1))
    assert (killed.total(), wrongs) == (6, [])


def test_a_compiler_that_was_killed_is_not_a_failed_build(world):
    mark = world.folder / "killed"
    world.configure(
        build_cmd=f"set -e; [ -e '{mark}' ] || {{ touch '{mark}'; sh -c 'kill -9 $$' || exit 2; }}; sh build.sh"
    )
    world.repo.commit(on="exp/x", skill=1)
    assert world.run()["exp/x"]["verdict"] == "H1Accepted"


def test_a_full_disk_holds_the_work_until_there_is_room(world):
    world.data_dir.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=40m", "none", world.data_dir], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        world.configure(f"{ENDLESS}max_games = 40\nadjudication = false")
        world.repo.commit(on="exp/x", skill=0, salt=1)
        with world.daemon():
            world.until("exp/x", lambda each: each["games"])
            subprocess.run(["dd", "if=/dev/zero", "of=filler", "bs=64k"], cwd=world.data_dir, capture_output=True)
            world.repo.commit(on="exp/y", skill=0, salt=2)
            time.sleep(2)
            (world.data_dir / "filler").unlink()
            results = [world.until(branch, lambda each: each["verdict"]) for branch in ("exp/x", "exp/y")]
        assert [(each["games"], each["faults"]) for each in results] == [(40, {"dev": 0, "base": 0})] * 2
        assert len(world.log()) == 2
    finally:
        subprocess.run(["umount", "--lazy", world.data_dir], check=True)


def test_polling_starts_again_when_the_clock_is_set_back(tmp_path, monkeypatch):
    poller, now = Poller(DataDir(tmp_path)), time.time
    assert not poller.has_fallen_behind
    monkeypatch.setattr(time, "time", lambda: now() - 3600)
    assert [poller.has_fallen_behind, poller.has_fallen_behind] == [True, False]
    poller.close()


def test_a_remote_that_hangs_holds_up_neither_games_nor_stopping(world):
    world.configure(ENDLESS)
    world.repo.commit(on="exp/x", skill=0, salt=1)
    with world.daemon() as daemon, socket.create_server(("127.0.0.1", 0)) as silent:
        world.until("exp/x", lambda each: each["games"])
        url = f"git://127.0.0.1:{silent.getsockname()[1]}/hangs"
        world.configure(ENDLESS, repo=url)
        eventually(lambda: processes_naming(url))
        games = world.show("exp/x")["games"]
        world.until("exp/x", lambda each: each["games"] > games)
        daemon.terminate()
        assert daemon.wait(30) == 0
        eventually(lambda: not processes_naming(url))


def test_a_branch_that_is_rewritten_during_fetches_ends_with_its_last_head(world):
    with world.daemon():
        for salt in range(30):
            head = world.repo.commit(on="exp/x", skill=1, salt=salt)
            if salt < 29:
                world.repo.git("branch", "-f", "exp/x", "main")
                world.repo.git("gc", "-q", "--prune=now")
        found = world.until("exp/x", lambda each: each["dev_commit"] == head and each["verdict"])
    assert found["verdict"] == "H1Accepted"


def spoil_objects(mirror):
    for path in (mirror / "objects").rglob("*"):
        if path.is_file():
            path.unlink()
            path.write_bytes(b"rubbish")


def lose_a_blob(mirror):
    blob = subprocess.check_output(["git", "rev-parse", "main:launcher"], cwd=mirror, text=True).strip()
    (mirror / "objects" / blob[:2] / blob[2:]).unlink()


@pytest.mark.parametrize(
    "damage", [shutil.rmtree, spoil_objects, lose_a_blob, lambda mirror: (mirror / "HEAD").write_text("")]
)
def test_a_damaged_mirror_heals(world, damage):
    world.repo.commit(on="exp/x", skill=1)
    with world.daemon():
        world.until("exp/x", lambda each: each["verdict"])
        damage(world.data_dir / "mirrors/fake.git")
        world.repo.commit(on="exp/y", skill=1, salt=1)
        assert world.until("exp/y", lambda each: each["ended_at"])["verdict"] == "H1Accepted"
    assert len(world.log()) == 2


def test_a_match_outlives_its_builds_its_book_and_its_engines_entry(world):
    (world.folder / "book.epd").write_text(FEW_POSITIONS)
    testing = ENDLESS.replace("{ nodes = 10 }", '"60+1"') + 'opening_book = "book.epd"\nadjudication = false\n'
    testing += "concurrency = 2"
    world.configure(testing)
    world.repo.commit(on="exp/x", skill=0, salt=1)

    def plays_on():
        games = world.show("exp/x")["games"]
        return world.until("exp/x", lambda each: each["games"] > games + 8)

    with world.daemon():
        world.until("exp/x", lambda each: each["games"])
        (world.folder / "book.epd").write_text("junk")
        shutil.rmtree(world.data_dir / "builds")
        for engine in processes_naming(world.data_dir):
            engine.kill()
        plays_on()
        config = world.folder / "crucible.toml"
        (world.folder / "book.epd").write_text(FEW_POSITIONS)
        config.write_text(
            config.read_text()
            .replace('"fake"', '"other"')
            .replace("[testing]", "experimental_branches = []\n[testing]")
        )
        waiting = world.until("exp/x", lambda each: each["state"] == "queued")
        world.configure(testing)
        plays_on()
    (world.folder / "book.epd").unlink()
    with world.daemon():
        found = plays_on()
    assert (found["id"], found["faults"]) == (waiting["id"], {"dev": 0, "base": 0})


def test_many_commands_at_once_beside_a_busy_daemon(world):
    world.configure(ENDLESS)
    world.repo.commit(on="exp/x", skill=0, salt=1)
    commands = [("experiment", "main"), ("status",), ("experiments", "exp/x", "--name", "n"), ("export",)] * 4
    with world.daemon(), ThreadPoolExecutor(len(commands)) as pool:
        world.until("exp/x", lambda each: each["games"])
        list(pool.map(lambda command: world.cli(*command), commands))
        assert len(world.json("experiments")) == 5


def limited(world, limit, value, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "crucible", *arguments],
        cwd=world.folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(limit, (value, value)),
    )


@pytest.mark.parametrize("files", [24, 60])
def test_a_low_limit_on_open_files_spoils_no_result(world, files):
    world.configure(f"{QUICK}concurrency = 2")
    world.repo.commit(on="exp/x", skill=1)
    done = limited(world, resource.RLIMIT_NOFILE, files, "run", "--until-idle", "--no-web", "--no-timeline")
    assert "Traceback" not in done.stderr
    assert done.returncode == 0 or (files < 60 and "open files" in done.stderr + done.stdout)
    assert world.run()["exp/x"]["verdict"] == "H1Accepted"


@pytest.mark.parametrize(
    ("size", "arguments", "said"),
    [
        ((1 << 20) + 1, ("status", "--config", "big"), "1 MiB"),
        ((1 << 20) + 1, ("tune", "--params", "big", "--games", "2"), "1 MiB"),
        (1 << 16, ("book", "big"), "65,536"),
        (1 << 16, ("census", "main", "--positions", "big"), "65,536"),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(world, size, arguments, said):
    (world.folder / "big").write_text("x" * size)
    for is_huge in (False, True):
        os.truncate(world.folder / "big", 1 << 34 if is_huge else size)
        done = limited(world, resource.RLIMIT_DATA, 500 << 20, *arguments)
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr


def test_old_builds_are_evicted_and_results_are_kept(world):
    config = world.folder / "crucible.toml"
    config.write_text(f"build_cache_gb = 0.000001\n{config.read_text()}")
    world.repo.commit(on="exp/x", skill=1)
    before = world.run()["exp/x"]
    assert world.run()["exp/x"] == before
    assert not list((world.data_dir / "builds").iterdir())
    assert world.json("requeue", "exp/x", "--wait")["verdict"] == "H1Accepted"


def test_no_secret_reaches_a_log_an_export_or_a_child(world):
    token, password = "k3Jx9QvB7mZp2LwT", "hunter-99"
    world.repo.commit(on="exp/x", skill=1)
    rest = f'[server]\nweb_port = {free_port()}\nadmin_token = "{token}"\n'
    rest += '[notify]\ncommand = "env > notified; cat >> notified"'
    world.configure(rest=rest, build_cmd="env; git remote -v; sh build.sh")
    output = world.cli("run", "--until-idle", "--no-timeline").stdout
    world.configure(QUICK, rest=rest, repo=f"http://me:{password}@127.0.0.1:{free_port()}/x.git")
    output += world.cli("run", "--until-idle", "--no-timeline").stdout + world.cli("export").stdout
    output += world.cli("doctor", status=1).stdout + world.cli("judge", status=1).stderr
    files = [path for path in (world.folder / "notified", *world.data_dir.rglob("*")) if path.is_file()]
    everything = output.encode() + b"".join(path.read_bytes() for path in files)
    assert b"Cannot update" in everything
    for secret in (token.encode(), password.encode(), base64.b64encode(f"me:{password}".encode())):
        assert secret not in everything
