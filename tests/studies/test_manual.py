"""Experiments that people ask for, name and steer."""

import io
import re

import chess.pgn
import pytest

from crucible.config import load_config
from crucible.layout import DataDir
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.studies.experiment import Experiment, choose_profile
from crucible.studies.requests import ManualTest, prepare_experiment
from tests.support.world import ENDLESS, QUICK, eventually, processes_naming


def test_default_names_come_from_what_differs(world):
    world.repo.git("tag", "v1")
    head = world.repo.commit(skill=1)
    world.repo.git("tag", "v2")
    world.repo.commit(on="idea", skill=0)
    for arguments, name in [
        (["main"], "A/A at main"),
        ([head, "--base", "v2", "--dev-option", "hash=16"], f"A/A at {head[:8]}"),
        (["main", "--dev-option", "Hash=64"], "Hash: 16 → 64"),
        (["idea", "--base-option", "Skill=0"], "main → idea, Skill: 0 → default"),
        (["v2", "--release"], "Release v2"),
    ]:
        queued = world.json("experiment", *arguments)
        assert (queued["name"], queued["name_set"], queued["state"]) == (name, False, "queued")
        assert name.startswith("A/A") == (queued["differences"] == [])
    assert queued["base_commit"] == world.repo.head("v1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["main", "--name", "x" * 101], "100 characters"),
        (["main", "--name", "two\nlines"], "one line"),
        (["mian"], 'Did you mean "main"'),
        (["main", "--base", "nowhere"], "no branch, tag or commit"),
        (["main", "--profile", "none"], "no profile"),
        (["main", "--release"], "No tag comes before"),
        (["main", "--dev-option", "Hash"], "NAME=VALUE"),
        (["main", "--engine", "other"], "no engine"),
    ],
)
def test_a_bad_request_stores_nothing(world, arguments, message):
    assert message in world.cli("experiment", *arguments, status=2).stderr
    assert not (world.data_dir / "crucible.db").exists()


@pytest.mark.parametrize("command", ["experiments", "pause", "resume", "cancel", "requeue", "pgn"])
def test_an_unknown_id(world, command):
    assert "no experiment or branch" in world.cli(command, "9" * 30, status=2).stderr


def test_named_refs_play_as_named_and_wait_plays_without_a_daemon(world):
    world.repo.commit(on="exp/behind", files={"note.c": "x"})
    world.repo.commit(skill=1)
    result = world.json("experiment", "exp/behind", "--wait", "--name", "  [bold]Old[/] ")
    assert (result["verdict"], result["pairing"], result["name"]) == ("H0Accepted", "as_named", "[bold]Old[/]")
    assert len(world.log()) == len(world.json("experiments")) == 1

    page = world.cli("experiments", "1").stdout
    block = (
        r"Elo   \| \S+ \+- \S+ \(95%\)\nSPRT  \| N=10 Threads=1 Hash=16MB\n"
        r"LLR   \| -\d\.\d\d \(-2.94, 2.94\) \[0.00, 200.00\]\n"
        rf"Games \| N: {result['games']} W: {result['wins']} L: {result['losses']} D: {result['draws']}\nPenta \| \["
    )
    assert re.search(block, page)
    text = io.StringIO(world.cli("pgn", "1").stdout)
    games = list(iter(lambda: chess.pgn.read_game(text), None))
    won = [game for game in games if game.headers["Result"] == ("0-1" if "main" in game.headers["Black"] else "1-0")]
    assert (len(games), len(won)) == (result["games"], result["losses"])
    again = world.json("experiment", "exp/behind", "--wait")
    assert (again["other_tries"], "shares its games with #1" in again["notes"][0]) == ([], True)


def test_an_a_a_run_plays_and_judges_the_set_up(world):
    world.configure(QUICK + "max_games = 20")
    with world.daemon():
        result = world.json("experiment", "main", "--wait")
    assert (result["games"], result["fairness"]["looks_fair"]) == (20, True)
    assert "The set-up looks fair" in world.log()[0]
    world.cli("experiment", "main", "--wait")
    with Store(world.data_dir / "crucible.db") as store:
        assert store.matches.games_stored() == 40


def test_a_trailer_is_for_its_own_patch_and_a_glob_for_any_spelling_of_its_branch(world):
    world.configure(rest='[profiles.simplify]\nbranches = ["exp/s"]')
    world.repo.git("tag", "v1")
    world.repo.commit("Tidy\n\nCrucible-Profile: simplify", skill=1)
    world.repo.commit(on="exp/s", skill=0)
    world.repo.commit("Tidy\n\nCrucible-Profile: simplify", on="idea", skill=0)
    config = load_config(world.folder / "crucible.toml")
    mirror = Mirror(DataDir(config.data_dir), config.engines[0])
    for test, profile in [
        (ManualTest("main"), None),
        (ManualTest("main", is_release=True), None),
        (ManualTest("main", "v1"), None),
        (ManualTest("idea"), "simplify"),
        (ManualTest("origin/exp/s"), "simplify"),
    ]:
        study = prepare_experiment(config, mirror, test)
        assert choose_profile(config, mirror, study.subject, Experiment(study).request) == profile


def test_renaming_pausing_and_cancelling_last_and_lose_nothing(world):
    world.configure(ENDLESS)
    world.repo.commit(on="exp/a", skill=0, salt=1)
    with world.daemon():
        world.until(1, lambda e: e["games"] > 0 and e["seconds_left"])
        world.cli("experiments", "exp/a", "--name", "Salt")
        world.cli("pause", "exp/a")
        eventually(lambda: not processes_naming(world.data_dir / "builds"))
    paused = world.run()["exp/a"]
    assert (paused["state"], paused["name"], paused["name_set"]) == ("paused", "Salt", True)
    world.cli("resume", "1")
    with world.daemon():
        assert world.until(1, lambda e: e["games"] > paused["games"])["name"] == "Salt"
        world.cli("cancel", "1")
    cancelled = world.run()["exp/a"]
    assert (cancelled["state"], len(world.log())) == ("cancelled", 1)
    assert world.json("experiments", "1", "--name", " ")["name"] == "main → exp/a"
    requeued = world.json("requeue", "1")
    assert (requeued["id"], requeued["state"], requeued["games"]) == (1, "queued", cancelled["games"])


def test_requeue_continues_after_max_games_is_raised(world):
    world.repo.commit(on="exp/a", skill=0, salt=1)
    world.configure(ENDLESS + "max_games = 10")
    assert world.run()["exp/a"]["verdict"] == "Inconclusive"
    first_games = world.cli("pgn", "1").stdout
    world.configure(ENDLESS + "max_games = 24")
    assert world.run()["exp/a"]["games"] == 10
    result = world.json("requeue", "exp/a", "--wait")
    assert (result["id"], result["try"], result["games"]) == (1, 1, 24)
    assert world.cli("pgn", "1").stdout.startswith(first_games)


def test_a_new_try_never_hides_the_old_verdict(world):
    world.repo.commit(on="exp/a", skill=1)
    first = world.run()["exp/a"]
    world.cli("requeue", "1")
    assert "nothing to requeue" in world.cli("requeue", "2", status=2).stderr
    second = world.run()["exp/a"]
    assert (second["try"], second["other_tries"]) == (2, [{"id": 1, "try": 1, "verdict": "H1Accepted"}])
    assert world.show("1")["pentanomial"] == first["pentanomial"]
    assert world.cli("pgn", "1").stdout != world.cli("pgn", "2").stdout
    assert "try 2" in world.log()[1]
    assert "#1 was H1Accepted" in world.cli("experiments").stdout
