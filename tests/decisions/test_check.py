import shutil

import pytest

from tests.support.world import FEW_POSITIONS, NATIVE


@pytest.fixture
def world(world):
    (world.folder / "suite.epd").write_text(FEW_POSITIONS)
    world.configure(rest='[census]\npositions = "suite.epd"\ndepth = 1')
    return world


@pytest.mark.parametrize(
    ("files", "needs"),
    [
        ({"README.md": "More\n", "docs/a.txt": "x"}, None),
        ({"search.c": "int x;"}, "census"),
        ({"src/Makefile": "all:"}, "person"),
        ({"net.bin": "\0\1\2"}, "person"),
        ({".gitmodules": ""}, "person"),
    ],
)
def test_the_shape_of_the_diff(world, files, needs):
    world.repo.commit(on="exp/x", files=files)
    found = world.json("check", "exp/x", "--no-wait", status=int(bool(needs)))
    assert (found["safe"], found["needs"]) == (needs is None, needs)


def test_a_conflict_needs_a_person(world):
    world.repo.commit(on="exp/x", files={"README.md": "One\n"})
    world.repo.commit(files={"README.md": "Two\n"})
    assert "conflicts" in world.cli("check", "exp/x", status=1).stdout


def test_a_false_claim_is_caught_and_a_commit_on_main_is_held_to_its_parent(world):
    commit = world.repo.commit("Tidy\n\nNo functional change", skill=1)
    world.repo.commit(files={"README.md": "Later\n"})
    found = world.json("check", commit, status=1)
    assert (found["needs"], found["no_functional_change"]) == ("games", "false")


def test_the_same_search_alone_is_not_safe(world):
    world.repo.commit(on="exp/clock", skill=0, spends_more_time=True)
    found = world.json("check", "exp/clock", status=1)
    assert (found["census"]["search"], found["needs"]) == ("same", "games")
    assert "time management" in found["not_examined"]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_identical_executables_are_safe_and_are_promoted(world):
    world.repo.commit(files=NATIVE)
    world.repo.commit(on="exp/x", files={"main.c": f"/* A comment. */ \n{NATIVE['main.c']}"})
    assert world.json("judge", "exp/x")["decision"] == "wait"
    assert world.json("check", "exp/x")["safe"]
    assert world.json("judge", "exp/x")["decision"] == "promote"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_what_was_identical_is_not_promoted_once_main_has_moved(world):
    world.repo.commit(files=NATIVE)
    world.repo.commit(on="exp/x", files={"unused.h": "#define SKILL 0"})
    assert world.run()["exp/x"]["state"] == "identical"
    assert world.json("judge", "exp/x")["decision"] == "promote"
    world.repo.commit(files={"main.c": f'#include "unused.h"\n{NATIVE["main.c"]}'})
    assert world.json("judge", "exp/x")["decision"] == "wait"


def test_a_small_or_paused_census_does_not_stand_in_for_the_usual_one(world):
    world.repo.commit(on="exp/x", skill=0, salt=1, salt_from=10)
    (world.folder / "one.epd").write_text(FEW_POSITIONS.splitlines()[0])
    assert world.json("census", "exp/x", "--positions", "one.epd", "--no-speed", "--wait")["search"] == "same"
    world.cli("pause", world.json("census", "exp/x")["id"])
    assert world.json("check", "exp/x", status=1)["census"]["search"] == "changed"
