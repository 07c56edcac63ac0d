"""Timelines, hunts and gates on real repositories."""

import json
import sqlite3
from contextlib import closing

import pytest

from crucible.store import Store
from tests.support.world import BUILD_SCRIPT, ENDLESS, QUICK, eventually, fake_engine

BROKEN = {"build.sh": "exit 1"}


def stored_pairs(world):
    with closing(sqlite3.connect(world.data_dir / "crucible.db")) as database:
        return database.execute("SELECT count(*) FROM pairs").fetchone()[0]


def test_a_timeline_bridges_marks_and_follows_a_rewrite(world):
    repo = world.repo
    first = repo.head()
    repo.commit(files=BROKEN)
    repo.commit(files={"build.sh": BUILD_SCRIPT}, skill=1)
    repo.git("tag", "v1")
    repo.commit(files={"README.md": "More"})
    repo.commit(on="exp/side", skill=0, salt=5)
    repo.commit(skill=0, salt=1)
    world.configure(QUICK + "max_games = 32", engine="experimental_branches = []")
    world.cli("run", "--until-idle", "--no-web")
    line = world.json("timeline")
    assert [each["commit"] for each in line] == repo.git("rev-list", "--reverse", "main").split()
    assert [(each["state"], each["verdict"], each["tags"]) for each in line] == [
        ("first", None, []),
        ("unplayable", None, []),
        ("finished", "H1Accepted", ["v1"]),
        ("identical", None, []),
        ("finished", "H0Accepted", []),
    ]
    elo = [each["elo"] for each in line]
    assert (elo[0], elo[1], elo[3]) == (0, None, elo[2])
    assert (elo[2] > 150, abs(elo[4]) < line[4]["elo_error"] * 2, line[4]["regression"]) == (True, True, True)
    assert all(text in world.cli("timeline").stdout for text in ("[v1]", "does not build", "●"))
    assert len(world.log()) == 1
    assert world.json("experiments") == []

    repo.git("reset", "--hard", first)
    head = repo.commit(skill=1)
    assert [each["commit"] for each in world.json("timeline", "--wait")] == [first, head]


def test_a_timeline_reuses_a_merged_experiments_games(world):
    world.repo.commit(on="exp/a", skill=1)
    games = world.run()["exp/a"]["games"]
    world.repo.git("merge", "--no-ff", "--no-edit", "exp/a")
    assert world.json("timeline", "--wait")[1]["result"]["games"] == games == 2 * stored_pairs(world)


def test_start_from_and_progression_games(world):
    start = world.repo.commit(skill=0, salt=1)
    world.repo.commit(skill=1)
    world.configure(QUICK + "progression_games = 36", engine=f'start_from = "{start}"')
    assert [(each["result"] or {}).get("games") for each in world.json("timeline", "--wait")] == [None, 36]
    world.configure(engine='start_from = "v9"')
    assert "start_from" in world.cli("timeline", "--wait", status=1).stderr


def test_a_timeline_gives_way_to_an_experiment_and_can_be_paused(world):
    world.repo.commit(skill=0, salt=1, think=30)
    world.configure(ENDLESS.replace("{ nodes = 10 }", '"600+60"') + "concurrency = 1")
    with world.daemon("--no-web"):
        eventually(lambda: [job for job in world.peek()["jobs"] if job["state"] == "running"])
        assert [(job["kind"], job["lane"]) for job in world.json("status")["jobs"]] == [("timeline", "main_head")]
        world.repo.commit(on="exp/a", files=BROKEN)
        world.until("exp/a", lambda e: e["state"] == "failed")
        assert world.json("pause", "main")["state"] == "paused"


@pytest.mark.parametrize("hidden", [False, True])
def test_a_hunt_finds_the_culprit_or_the_range_that_hides_it(world, hidden):
    repo = world.repo
    good = repo.commit(skill=1)
    repo.commit(skill=1, salt=1)
    repo.commit(files={"README.md": "More"})
    broken = [repo.commit(files=BROKEN)] if hidden else []
    culprit = repo.commit("Oops", files={"build.sh": BUILD_SCRIPT}, skill=0)
    repo.commit(skill=0, salt=2)
    found = world.json("bisect", "--good", good, "--bad", "main", "--wait")
    assert (found["culprit"], found["range"]) == (None if hidden else culprit, [*broken, culprit])
    assert found["confidence"] >= 0.95
    assert culprit[:8] in world.log()[0]
    before = stored_pairs(world)
    assert "Suspect" in world.cli("bisect", "--good", good, "--bad", "main", "--wait").stdout
    assert hidden or stored_pairs(world) == before
    with Store(world.data_dir / "crucible.db") as store:
        assert hidden or all(len(store.studies.using([match.id])) == 2 for match in store.matches.latest(50))


def test_a_hunt_says_when_there_is_no_drop(world):
    good = world.repo.head()
    world.repo.commit(skill=1)
    found = world.json("bisect", "--good", good, "--bad", "main", "--wait")
    assert (found["culprit"], found["finding"]) == (None, "no_drop")
    assert "ancestor" in world.cli("bisect", "--good", "main", "--bad", good, status=2).stderr


def test_a_gate(world):
    weak, strong = world.repo.head(), world.repo.commit(skill=1)
    fake_engine(world.folder, "rival", skill=0, salt=9)
    world.configure(
        rest="""
        [[gate.opponents]]
        name = "rival"
        binary_path = "rival"
        [[gate.profiles]]
        name = "release"
        opponents = ["rival"]
        games_per_opponent = 20
        """
    )

    def gate(candidate, baseline, status):
        return world.json(
            "gate", "--candidate", candidate, "--baseline", baseline, "--profile", "release", "--wait", status=status
        )

    passed = gate(strong, weak, 0)
    rival = passed["opponents"][0]
    assert (passed["verdict"], rival["candidate"]["games"], passed["head_to_head"]["games"]) == ("Pass", 20, 20)
    assert passed["score_delta"] == pytest.approx(rival["candidate"]["score"] - rival["baseline"]["score"])
    assert json.loads((world.data_dir / "gates/1.json").read_text())["verdict"] == "Pass"
    assert (gate(weak, strong, 1)["verdict"], gate(strong, strong, 1)["verdict"]) == ("Fail", "Tie")
    # The opponent may have changed, so no gate takes another's games against it.
    assert stored_pairs(world) == 80
    world.cli("selfplay-data", "--from-games", 1, "--wait")
    assert world.show(4)["games"] == 60

    with closing(sqlite3.connect(world.data_dir / "crucible.db")) as database, database:
        shares = {"local": {"pentanomial": [0, 0, 90, 0, 0]}, "odd": {"pentanomial": [0, 0, 0, 0, 90]}}
        database.execute("UPDATE matches SET tally = json_set(tally, '$.by_worker', json(?))", [json.dumps(shares)])
    assert "crucible purge 1 --worker odd" in world.show(1)["doubts"][0]
    assert [each["verdict"] for each in world.json("export")["gates"]] == ["Pass", "Fail", "Tie"]
    assert (
        "no gate profile"
        in world.cli("gate", "--candidate", "main", "--baseline", "main", "--profile", "x", status=2).stderr
    )


def test_waiting_for_a_timeline_that_the_daemon_will_not_play_is_refused(world):
    with world.daemon():
        assert "--no-timeline" in world.cli("timeline", "--wait", status=1).stderr


def test_a_bridge_gets_a_verdict_and_a_build_that_timed_out_another_chance(world):
    world.repo.commit(files={"build.sh": BUILD_SCRIPT + "sleep 4"}, skill=0, salt=1)
    world.repo.commit(files={"build.sh": BUILD_SCRIPT}, skill=1)
    world.configure(QUICK + "max_games = 16", engine="build_timeout_seconds = 3")
    assert [each["verdict"] or each["state"] for each in world.json("timeline", "--wait")][1:] == [
        "unplayable",
        "H1Accepted",
    ]
    world.configure(QUICK + "max_games = 16")
    assert world.json("timeline", "--wait")[1]["state"] == "finished"
