import shlex
import subprocess

import pytest

from tests.support.world import BUILD_SCRIPT


def test_every_live_branch_gets_a_decision_and_the_remote_is_untouched(world):
    repo = world.repo
    repo.commit(skill=1)
    repo.commit(on="exp/bad;$(id)", skill=0)
    repo.commit(on="exp/docs", files={"README.md": "More\n"})
    repo.commit(on="exp/broken", files={"build.sh": "exit 1"})
    repo.git("branch", "exp/merged", "main~1")
    world.run()
    refs = repo.git("for-each-ref")
    found = {each["branch"]: each for each in world.json("judge")}
    decisions = {"exp/bad;$(id)": "retire", "exp/docs": "promote", "exp/broken": "wait", "exp/merged": "retire"}
    assert {branch: each["decision"] for branch, each in found.items()} == decisions
    assert repo.git("for-each-ref") == refs
    subprocess.run(shlex.split(found["exp/bad;$(id)"]["command"]), check=True)
    assert "exp/bad" not in repo.git("branch")


@pytest.mark.parametrize("text", [b"caf\xe9\r\nline\r\n", b"plain\nFrom here\n"])
def test_a_promotion_applies_to_todays_main(world, text):
    repo = world.repo
    repo.git("checkout", "-q", "-b", "exp/x")
    (repo.path / "net.bin").write_bytes(bytes(range(256)))
    (repo.path / "é old.c").write_bytes(text)
    repo.commit("Take things, déjà\n\n---\nFrom me\ndiff - none", skill=1)
    repo.commit("Bench positions: fix a typo", on="exp/x")
    experiment = world.run()["exp/x"]
    repo.commit(files={"other.c": "later"})
    found = world.json("judge", experiment["id"], "--patch", "x.patch")
    assert (found["decision"], found["reason"].endswith("main has moved 1 commit since.")) == ("promote", True)
    repo.git("am", "--whitespace=nowarn", world.folder / "x.patch")
    assert repo.git("diff", "--name-only", "main", "exp/x") == "other.c"
    message = repo.git("log", "-1", "--format=%B")
    assert message.startswith("Take things, déjà")
    assert "Bench positions: fix a typo" in message
    assert f"Penta | {experiment['pentanomial']}" in message
    assert world.json("judge", "exp/x")["decision"] == "retire"


def test_a_verdict_is_for_one_head_and_a_patch_that_would_not_apply_is_not_written(world):
    world.repo.commit(on="exp/x", skill=1)
    number = world.run()["exp/x"]["id"]
    world.repo.commit(skill=0, salt=5)
    assert "conflicts" in world.cli("judge", number, "--patch", "x.patch", status=1).stderr
    assert not (world.folder / "x.patch").exists()
    world.repo.commit(on="exp/x", skill=1, salt=2)
    for which in (number, "exp/x"):
        found = world.json("judge", which)
        assert found["decision"] == "wait"
        assert "HEAD" in found["reason"]


def test_a_culprit_is_reverted_only_after_fresh_games(world):
    repo = world.repo
    good = repo.commit(skill=1)
    culprit = repo.commit("Simplify", skill=0)
    head = repo.commit(files={"README.md": "Later\n"})
    assert "neither" in world.json("judge", culprit)["reason"]
    hunt = world.json("bisect", "--good", good, "--bad", head, "--wait")
    assert world.json("judge", hunt["id"])["decision"] == "wait"
    assert world.json("judge", culprit[:12], "--wait", "--patch", "r.patch")["decision"] == "revert"
    [confirmation] = world.json("experiments")
    assert (confirmation["base_commit"], confirmation["sprt"]["elo1"]) == (good, 0)
    repo.git("am", world.folder / "r.patch")
    assert repo.git("diff", "--name-only", good, "main") == "README.md"
    assert world.json("judge", culprit)["decision"] == "retire"


def test_an_unknown_id_is_refused(world):
    assert "nothing" in world.cli("judge", "nothing", status=2).stderr


def test_a_pass_at_other_bounds_or_of_what_no_longer_builds_is_not_promoted(world):
    world.configure(rest="[profiles.smoke]\nsprt = { elo0 = -600, elo1 = -300 }")
    world.repo.commit(on="exp/x", files={"new.c": ""}, skill=1)
    assert world.json("experiment", "exp/x", "--profile", "smoke", "--wait")["verdict"] == "H1Accepted"
    assert {world.json("judge", ref)["decision"] for ref in ("exp/x", world.repo.head("exp/x"))} == {"wait"}
    world.run()
    assert world.json("judge", "exp/x")["decision"] == "promote"
    world.repo.commit(files={"build.sh": BUILD_SCRIPT + "test ! -e new.c"})
    world.cli("check", "exp/x", status=1)
    found = world.json("judge", "exp/x")
    assert (found["decision"], "does not build" in found["reason"]) == ("wait", True)


def test_a_pass_does_not_cover_commits_that_main_has_dropped(world):
    start = world.repo.head()
    world.repo.commit(files={"risky.c": "x"})
    world.repo.commit(on="exp/x", skill=1)
    world.run()
    world.repo.git("commit", "--amend", "-m", "The same change, in other words")
    assert world.json("judge", "exp/x")["decision"] == "promote"
    world.repo.git("reset", "--hard", start)
    assert world.json("judge", "exp/x")["decision"] == "wait"
    assert world.run()["exp/x"]["next_step"].startswith("rebase")
