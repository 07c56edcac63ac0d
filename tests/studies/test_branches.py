"""An experiment's life, through the real daemon."""

import os
import shutil

import pytest

from tests.support.world import BUILD_SCRIPT, ENDLESS, NATIVE, NEARLY_OVER, QUICK

BROKEN = {"build.sh": "echo 'search.c:9: error: oops'; exit 1"}


def test_each_kind_of_push_gets_its_outcome_once(world):
    repo = world.repo
    repo.commit(skill=1)
    same = repo.commit(on="exp/deep/same", files={"traits.json": '{"skill": 1, "salt": 1}'})
    repo.commit(on="exp/bad", skill=0)
    repo.commit(on="exp/docs", files={"README.md": "More", "docs/a/b.txt": "x"})
    repo.commit(on="exp/broken", files=BROKEN)
    repo.commit(on="feature/unwatched", skill=0)
    found = world.run()
    assert {branch: (each["state"], each["verdict"]) for branch, each in found.items()} == {
        "exp/deep/same": ("finished", "H0Accepted"),
        "exp/bad": ("finished", "H0Accepted"),
        "exp/docs": ("identical", None),
        "exp/broken": ("failed", None),
    }
    assert (found["exp/deep/same"]["dev_commit"], found["exp/deep/same"]["base_commit"]) == (same, repo.head())
    assert found["exp/bad"]["losses"] > 3 * found["exp/bad"]["wins"]
    assert "search.c:9: error: oops" in found["exp/broken"]["reason"]
    assert world.run() == found
    assert len(world.log()) == 4
    line = next(line for line in world.log() if "exp/bad" in line)
    assert all(
        word in line for word in ("H0Accepted", "W/D/L", "Elo", "LOS", "[0, 200] normalized", "delete the branch")
    )


def test_a_branch_is_not_credited_with_mains_gains_nor_charged_for_them(world):
    world.repo.commit(on="exp/old", files={"note.c": "x"})
    world.repo.commit(skill=1)
    world.configure(QUICK + "max_games = 20")
    old = world.run()["exp/old"]
    assert (old["pairing"], old["base_commit"]) == ("merged_onto_main", world.repo.head())
    assert (old["pentanomial"], old["verdict"]) == ([0, 0, 10, 0, 0], "Inconclusive")


@pytest.mark.parametrize("pairing", ["merge_conflicts", "merge_does_not_build"])
def test_a_branch_that_cannot_be_merged_plays_its_merge_base(world, pairing):
    fork = world.repo.head()
    world.repo.commit(on="exp/a", files={"new.c": "mine"}, skill=1)
    clash = {"new.c": "theirs"} if pairing == "merge_conflicts" else {"build.sh": BUILD_SCRIPT + "test ! -e new.c"}
    world.repo.commit(files=clash)
    found = world.run()["exp/a"]
    assert (found["pairing"], found["base_commit"], found["verdict"]) == (pairing, fork, "H1Accepted")
    assert "against its merge base" in world.log()[0]


def test_a_verdict_outlasts_main_moving_and_a_squash_merge(world):
    world.repo.commit(on="exp/a", skill=1)
    earned = world.run()["exp/a"]
    world.repo.commit(files={"other.c": "x"})
    assert world.run()["exp/a"]["main_moved"] == 1
    world.repo.git("merge", "--squash", "exp/a")
    world.repo.commit()
    for _ in range(2):
        merged = world.run()["exp/a"]
        assert (merged["state"], merged["verdict"], merged["games"]) == ("merged", "H1Accepted", earned["games"])
        world.repo.git("branch", "-f", "exp/a", "main")
    assert len(world.log()) == 1


def test_pushes_and_deletion_while_it_runs(world):
    world.configure(ENDLESS)
    base = world.repo.head()
    world.repo.commit(on="exp/a", skill=0, salt=1)
    with world.daemon():
        world.until(1, lambda e: e["games"] > 0)
        world.repo.commit(files={"other.c": "x"})
        assert world.until(1, lambda e: e["main_moved"] == 1)["base_commit"] == base
        world.repo.git("branch", "-f", "exp/a", world.repo.commit(on="side", skill=0, salt=2))
        assert world.until(2, lambda e: e["games"] > 0)["base_commit"] == world.repo.head()
        assert [each["id"] for each in world.json("experiments")] == [2]
        world.repo.git("branch", "-D", "exp/a")
        world.until(2, lambda e: e["state"] == "cancelled")
    assert world.json("experiments") == []
    assert [(e["state"], e["games"] > 0) for e in world.show("exp/a")["history"]] == [
        ("superseded", True),
        ("cancelled", True),
    ]


def test_an_amended_message_finds_the_same_games(world):
    world.repo.commit(on="exp/a", skill=1)
    first = world.run()["exp/a"]
    world.repo.commit("Same tree", on="exp/a")
    second = world.run()["exp/a"]
    assert (second["id"], second["pentanomial"]) == (2, first["pentanomial"])
    assert "running" not in world.output


def test_an_unreachable_remote_does_not_look_like_deleted_branches(world):
    world.repo.commit(on="exp/a", skill=1)
    before = world.run()
    world.repo.path.rename(world.folder / "away")
    assert world.run() == before
    assert "Cannot update fake" in world.output
    shutil.rmtree(world.data_dir)
    assert "git fetch failed" in world.cli("run", "--until-idle", "--no-web", status=1).stderr


def test_a_failure_is_retried_when_its_cause_changes_and_only_then(world):
    world.repo.commit(on="exp/a", skill=1)
    world.configure(build_cmd="exit 1")
    assert world.run()["exp/a"]["state"] == "failed"
    world.configure(QUICK + "hash_mb = 4", build_cmd="exit 1")
    world.run()
    world.configure(engine="options = { Nonsense = 1 }")
    assert 'no option "Nonsense"' in world.run()["exp/a"]["reason"]
    world.configure()
    assert world.run()["exp/a"]["verdict"] == "H1Accepted"
    assert len(world.log()) == 3


def test_a_broken_main_is_blamed_and_its_repair_is_noticed(world):
    world.repo.commit(files={"build.sh": BUILD_SCRIPT + "test -e fixed"})
    world.repo.commit(on="exp/a", files={"fixed": ""}, skill=1)
    assert world.run()["exp/a"]["reason"].startswith("The base arm")
    world.repo.commit(files={"fixed": ""})
    assert world.run()["exp/a"]["verdict"] == "H1Accepted"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_equal_executables_are_identical_only_if_they_search_alike(world):
    world.repo.commit(files=NATIVE)
    world.repo.commit(on="exp/comment", files={"main.c": "/* tidy */\n" + NATIVE["main.c"]})
    world.repo.commit(on="exp/network", skill=1)
    found = world.run()
    assert (found["exp/comment"]["state"], found["exp/comment"]["games"]) == ("identical", 0)
    assert found["exp/network"]["verdict"] == "H1Accepted"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_equal_executables_that_read_a_changed_file_are_not_identical(world):
    if os.statvfs(world.folder).f_flag & getattr(os, "ST_NOATIME", 0):
        pytest.skip("needs a disk that keeps access times")
    world.configure(QUICK + "max_games = 2")
    world.repo.commit(files=NATIVE)
    world.repo.commit(on="exp/endgame", skill=0, salt=1, salt_from=200)
    assert world.run()["exp/endgame"]["games"] == 2


def test_stages_yet_to_begin_follow_the_config_and_have_their_own_games(world):
    def configure(then, games):
        world.configure(
            f"{QUICK}max_games = {games}",
            rest=f'[profiles.short]\nbranches = ["exp/*"]\nthen = "{then}"\n[profiles.{then}]',
        )

    world.repo.commit(on="exp/a", skill=1)
    configure("long", 2)
    assert world.run()["exp/a"]["verdict"] == "Inconclusive"
    configure("renamed", 100)
    found = world.json("requeue", "exp/a", "--wait")
    assert [(stage["profile"], stage["verdict"]) for stage in found["stages"]] == [
        ("short", "H1Accepted"),
        ("renamed", "H1Accepted"),
    ]
    assert world.cli("pgn", 1, "--stage", 1).stdout != world.cli("pgn", 1).stdout


def test_a_branch_that_cures_a_crash_gets_evidence_and_not_a_verdict(world):
    world.repo.commit(skill=0, fault="crash")
    world.repo.commit(on="exp/cure", skill=0)
    world.run()
    found = world.show("exp/cure")
    assert (found["state"], found["verdict"], found["faults"]["dev"]) == ("failed", None, 0)
    assert "The base arm is at fault" in world.log()[0]
    assert (found["evidence"][0]["exit_status"], found["evidence"][0]["stderr"]) == (3, "about to crash")


def test_profiles_by_glob_and_trailer_and_their_stages(world):
    profiles = """
        [profiles.simplify]
        branches = ["exp/simplify-*"]
        sprt = { elo0 = -400, elo1 = 0 }
        then = "long"
        [profiles.long]
        time_control = { nodes = 20 }
        hash_mb = 32
        sprt = { elo1 = 400 }
    """
    world.configure(rest=profiles)
    world.repo.commit(on="exp/simplify-a", skill=0, salt=1)
    world.repo.commit("Better\n\nCrucible-Profile: simplify", on="exp/b", skill=1)
    world.repo.commit("Typo\n\nCrucible-Profile: simplfy", on="exp/c", skill=1)
    found = world.run()
    assert [(s["profile"], s["verdict"]) for s in found["exp/simplify-a"]["stages"]] == [
        ("simplify", "H1Accepted"),
        ("long", "H0Accepted"),
    ]
    assert (found["exp/simplify-a"]["verdict"], found["exp/b"]["verdict"]) == ("H0Accepted", "H1Accepted")
    assert (found["exp/b"]["limit"], found["exp/b"]["options"]["dev"]["Hash"]) == ("20 nodes", "32")
    assert 'Did you mean "simplify"' in found["exp/c"]["reason"]
    assert len(world.log()) == 3


def test_the_bench_is_checked_on_the_commit_itself_and_not_its_merge(world):
    world.repo.commit("Right\n\nBench: 1,234", on="exp/right", files={"idea.c": "x"})
    world.repo.commit("Wrong\n\nBench: 999", on="exp/wrong", files={"idea.c": "y"})
    world.repo.commit(skill=0, bench=999)
    world.configure(QUICK + "max_games = 2", engine='bench_args = ["bench"]')
    right, wrong = world.run().values()
    assert (right["bench"], right["games"]) == (1234, 2)
    assert (wrong["state"], wrong["games"]) == ("failed", 0)
    assert "says 999" in wrong["reason"]


@pytest.mark.parametrize("how", ["rebased", "tweaked"])
def test_a_merged_branch_keeps_its_verdict_only_for_the_change_that_earned_it(world, how):
    repo = world.repo
    tested = repo.commit(on="exp/a", skill=1)
    world.run()
    if how == "rebased":
        repo.commit(files={"other.c": "x"})
        repo.git("rebase", "main", "exp/a")
        repo.git("checkout", "main")
    else:
        repo.commit(on="exp/a", files={"untested.c": "x"})
    repo.git("merge", "--ff-only", "exp/a")
    found = world.run()["exp/a"]
    assert (found["state"], found["verdict"]) == ("merged", "H1Accepted" if how == "rebased" else None)
    assert (tested[:8] in "".join(found["notes"])) == (how == "rebased")


def test_a_merge_that_is_undone_brings_the_branch_back(world):
    start = world.repo.head()
    world.repo.commit(on="exp/a", skill=1)
    earned = world.run()["exp/a"]
    world.repo.git("merge", "--ff-only", "exp/a")
    world.repo.git("branch", "exp/untested")
    assert {each["state"] for each in world.run().values()} == {"merged"}
    world.repo.git("reset", "--hard", start)
    found = world.run()
    assert (found["exp/a"]["state"], found["exp/a"]["next_step"]) == ("finished", earned["next_step"])
    assert found["exp/untested"]["verdict"] == "H1Accepted"


def test_a_branch_of_a_broken_main_is_tried_again_once_that_is_mended(world):
    world.repo.commit(files=BROKEN)
    world.repo.commit(on="exp/a", skill=1)
    assert "like the base arm, does not build" in world.run()["exp/a"]["reason"]
    world.repo.commit(files={"build.sh": BUILD_SCRIPT})
    assert world.run()["exp/a"]["verdict"] == "H1Accepted"


def test_a_result_gives_the_options_that_were_sent_and_says_if_the_book_ran_out(world):
    (world.folder / "late.epd").write_text(NEARLY_OVER.format(96))
    world.configure('time_control = "10+1"\nhash_mb = 4096\nmax_games = 4\nopening_book = "late.epd"')
    world.repo.commit(on="exp/a", skill=1)
    assert world.run()["exp/a"]["options"]["dev"] == {"Hash": "1024", "Threads": "1"}
    assert "played up to 2 times" in world.log()[0]
