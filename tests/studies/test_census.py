import subprocess
from datetime import datetime
from zoneinfo import ZoneInfo

import chess
import numpy as np
import pytest

from crucible.books.suite import BUILT_IN_SUITE
from crucible.daemon import poller
from crucible.stats.speed import speed_ratio
from tests.support.world import FEW_POSITIONS, QUICK, eventually


def census(world, *arguments, status=0, positions=FEW_POSITIONS):
    (world.folder / "suite.epd").write_text(positions)
    return world.json("census", *arguments, "--positions", "suite.epd", "--depth", 2, "--wait", status=status)


def test_every_position_is_accounted_for_and_a_mismatch_can_be_reproduced(world):
    world.repo.commit(on="exp/x", skill=0, salt=1)
    mated = "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - 1 3"
    found = census(world, "exp/x", positions=f"{FEW_POSITIONS}{mated}\nnot a position\n")
    assert (found["search"], found["scanned"], found["compared"]) == ("changed", 6, 4)
    assert found["skipped"] == {"finished": 1, "unreadable": 1}
    assert found["mismatched"] == found["differing"]["move"] > 0
    assert found["speed_ratio"] is None
    example = found["examples"][0]
    said = subprocess.check_output(found["binaries"][0], input="\n".join([*example["commands"], ""]), text=True)
    assert example["detail"].startswith(f"dev {said.split()[-1]},")
    assert "time management" in world.cli("experiments", found["id"]).stdout


@pytest.mark.parametrize("positions", ["", "junk\n"])
def test_a_census_that_compared_nothing_fails(world, positions):
    found = census(world, "main", status=1, positions=positions)
    assert (found["state"], found["compared"]) == ("failed", 0)


@pytest.mark.parametrize(
    ("traits", "search", "skipped"),
    [
        ({"nodes": "random"}, "non_deterministic", {"non_deterministic": 4}),
        ({"fault": "crash", "fault_ply": 0}, "incomplete", {"crash": 4}),
        ({"fault": "hang", "fault_ply": 0}, "incomplete", {"timeout": 2, "not_reached": 2}),
    ],
)
def test_an_unsound_engine_is_not_called_changed(world, traits, search, skipped):
    world.configure("hang_seconds = 0.5")
    world.repo.commit(on="exp/x", skill=0, **traits)
    found = census(world, "exp/x", status=1)
    assert (found["search"], found["mismatched"], found["skipped"]) == (search, 0, skipped)


def test_an_engine_that_keeps_state_across_games_is_still_compared(world):
    world.repo.commit(skill=0, nodes="leaky")
    world.repo.commit(on="exp/x", skill=0, nodes="leaky", salt=1)
    found = census(world, "exp/x")
    assert (found["search"], found["compared"], found["differing"]["nodes"]) == ("changed", 4, 0)


def test_a_branch_behind_main_is_not_charged_with_mains_changes(world):
    world.repo.commit(on="exp/x", files={"note.c": "// hi"})
    world.repo.commit(skill=1)
    assert census(world, "exp/x", "--no-speed")["search"] == "same"
    assert census(world, "exp/x", "--base", "main")["search"] == "changed"


def test_arms_that_search_alike_are_timed(world):
    # It is started hundreds of times.
    answers = "uci) echo uciok;; isready) echo readyok;; go) echo info nodes 1; echo bestmove e2e4;;"
    world.repo.commit(files={"launcher": f"#!/bin/sh\nwhile read -r word _; do case $word in {answers} esac; done"})
    world.repo.commit(on="exp/slow", files={"note.c": ""})
    found = census(world, "exp/slow")
    low, high = found["speed_interval"]
    assert found["search"] == "same"
    assert 0 < low <= found["speed_ratio"] <= high


def test_positions_can_come_from_stored_games(world):
    world.repo.commit(on="exp/x", skill=1)
    world.run()
    found = world.json("census", "exp/x", "--from-games", "exp/x", "--depth", 1, "--wait")
    assert found["suite"] == "stored games"
    assert found["compared"] == found["scanned"] > 5


def test_the_built_in_suite_has_every_phase():
    boards = [chess.Board(line) for line in BUILT_IN_SUITE.read_text().splitlines()]
    assert len({board.epd() for board in boards if board.is_valid() and not board.is_game_over()}) == 300
    assert sum(board.fullmove_number <= 12 for board in boards) >= 90
    assert sum(board.occupied.bit_count() <= 14 for board in boards) >= 50


def test_the_speed_interval_covers_the_truth_though_some_samples_are_spoiled():
    random = np.random.default_rng(1)
    noise = random.normal(0, 0.02, (1000, 24)) + random.normal(0, 0.3, (1000, 24)) * (random.random((1000, 24)) < 0.1)
    covered = [low <= 1.02 <= high for _, low, high in map(speed_ratio, 1.02 * np.exp(noise))]
    assert 0.93 <= np.mean(covered) <= 0.975


@pytest.mark.parametrize(
    ("line", "days"), [("0 3 * * 0", [3, 10]), ("0 3 * * 7", [3, 10]), ("0 3 5 * 1", [4, 5]), ("0 3 * * *", [2, 3])]
)
def test_a_schedule_means_what_it_does_to_cron(monkeypatch, line, days):
    zone = ZoneInfo("Europe/Oslo")
    monkeypatch.setattr(poller, "get_localzone", lambda: zone)
    trigger, friday = poller.CronTrigger(line), datetime(2027, 1, 1, 12, tzinfo=zone)
    first = trigger.get_next_fire_time(None, friday)
    assert [(each.day, each.hour) for each in (first, trigger.get_next_fire_time(first, first))] == [
        (d, 3) for d in days
    ]


def test_a_scheduled_census_covers_the_live_branches(world):
    (world.folder / "suite.epd").write_text(FEW_POSITIONS)
    world.configure(
        QUICK.replace("= 0.1", "= 60"), rest='[census]\nschedule = "* * * * *"\npositions = "suite.epd"\ndepth = 1'
    )
    world.repo.commit(on="exp/x", skill=1)
    with world.daemon():
        eventually(lambda: any("search changed" in line for line in world.log()), seconds=100)
    assert world.show("exp/x")["census"]["mismatched"] > 0
