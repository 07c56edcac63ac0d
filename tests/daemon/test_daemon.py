import http.server
import json
import os
import shutil
import signal
import threading
import time

import pytest

from tests.support.world import ENDLESS, NEARLY_OVER, QUICK, eventually, processes_naming

COUNTS = "games", "wins", "draws", "losses", "pentanomial", "llr", "verdict", "faults"


def counts(experiment):
    return {key: experiment[key] for key in COUNTS}


def workers(daemon):
    """The fork server's children."""
    forked = processes_naming("forkserver")
    servers = {process.pid for process in forked if process.info["ppid"] == daemon.pid}
    return [process for process in forked if process.info["ppid"] in servers]


def test_interruptions_and_concurrency_do_not_change_the_result(world):
    world.repo.commit(on="exp/a", skill=0, salt=1, children=True)
    world.configure(ENDLESS + "max_games = 40\nadjudication = false\nconcurrency = 3")
    undisturbed = world.run()["exp/a"]
    shutil.rmtree(world.data_dir)
    world.configure(ENDLESS + "max_games = 40\nadjudication = false\nconcurrency = 1")
    games = 0
    for number in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        with world.daemon() as daemon:
            games = world.until(1, lambda e, before=games: e["games"] > before)["games"]
            for worker in workers(daemon)[: number == signal.SIGTERM]:
                worker.kill()
                eventually(lambda: "A worker process died" in world.daemon_log())
            os.killpg(daemon.pid, number)
            assert daemon.wait() == (-number if number == signal.SIGKILL else 0)
        eventually(lambda: not processes_naming(world.data_dir))
        games = world.peek(1)["games"]
        shutil.rmtree(world.data_dir / "builds")
    assert counts(world.run()["exp/a"]) == counts(undisturbed)
    assert len(world.log()) == 1


def test_one_daemon_for_each_data_dir(world):
    with world.daemon():
        assert "already running" in world.cli("run", status=1).stderr
    assert world.json("status")["running"] is False


def test_config_edits_take_effect_but_a_running_match_keeps_its_bar(world):
    world.configure(ENDLESS)
    world.repo.commit(on="exp/a", skill=0, salt=1)
    with world.daemon():
        world.until(1, lambda e: e["games"] > 0)
        world.configure(ENDLESS + "concurency = 1")
        eventually(lambda: "last good config stays" in world.daemon_log() and "concurency" in world.daemon_log())
        world.configure(QUICK.replace("10 }", "20 }") + "concurrency = 1")
        eventually(lambda: "#1 has begun, so it keeps its bar" in world.daemon_log())
        world.repo.commit(on="exp/b", skill=1)
        assert world.until(2, lambda e: e["verdict"])["limit"] == "20 nodes"
        status = world.json("status")
    assert (status["problems"], status["cores"]) == ([], 1)
    assert [(job["limit"], job["sprt"]["elo1"]) for job in status["jobs"]] == [("10 nodes", 1)]


def test_a_suspended_machine_scores_no_time_loss(world):
    (world.folder / "late.epd").write_text(NEARLY_OVER.format(70))
    world.configure(ENDLESS.replace("{ nodes = 10 }", '"0.5+0.1"') + 'max_games = 4\nopening_book = "late.epd"')
    world.repo.commit(on="exp/a", skill=0, salt=1, think=0.04)
    with world.daemon() as daemon:
        world.until(1, lambda e: e["state"] == "running")
        time.sleep(0.7)
        frozen = [*workers(daemon), *processes_naming(world.data_dir / "builds")]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for process in frozen:
                process.send_signal(number)
            time.sleep(5 if number == signal.SIGSTOP else 0)
        assert world.until(1, lambda e: e["verdict"])["faults"] == {"dev": 0, "base": 0}


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="pinning needs Linux")
def test_a_build_takes_a_slot_and_stays_inside_the_affinity_mask(world):
    alone = f"(cd '{world.folder}' && mkdir busy && sleep 0.3 && nproc >> cpus && rmdir busy)"
    world.configure(QUICK + "concurrency = 1", build_cmd=f"{alone} && sh build.sh")
    world.repo.commit(on="exp/a", skill=1)
    assert world.run()["exp/a"]["verdict"] == "H1Accepted"
    # Every core may be claimed by other tests, and then nothing is pinned.
    assert set((world.folder / "cpus").read_text().split()) <= {"1", str(len(os.sched_getaffinity(0)))}


class Inbox(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()


def test_notifiers_get_the_verdict_and_a_hanging_one_holds_up_nothing(world):
    world.repo.commit(on="exp/$(touch-me)", skill=1)
    world.repo.commit(on="exp/docs", files={"README.md": "x"})
    with http.server.HTTPServer(("127.0.0.1", 0), Inbox) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        world.configure(
            rest=f'[notify]\ncommand = "cat >> got; sleep 600"\nurls = ["json://127.0.0.1:{server.server_port}"]'
        )
        world.run()
        server.shutdown()
    got = [json.loads(line) for line in (world.folder / "got").read_text().splitlines()]
    assert [(each["branch"], each["verdict"]) for each in got] == [
        ("exp/docs", None),
        ("exp/$(touch-me)", "H1Accepted"),
    ]
    assert sorted(each["message"] for each in server.received) == sorted(world.log())
