import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crucible.books.shelf import survey_book
from crucible.cli.progress import Row
from crucible.matches.spec import Arm, Bar, Binary, MatchSpec
from crucible.matches.tally import Tally
from crucible.play.rules import Limit, Rules
from crucible.report.result import Result
from crucible.stats.sprt import Sprt
from tests.support.world import crucible, crucible_json, eventually

STOCKFISH = shutil.which("stockfish") or shutil.which("stockfish", path="/usr/games")


def test_the_demo_gives_both_verdicts():
    assert {each["branch"]: each["verdict"] for each in crucible_json("demo", "--no-web")} == {
        "exp/queen-value": "H1Accepted",
        "exp/material-only": "H0Accepted",
    }


def test_sprt():
    result = crucible_json("sprt", "--penta", "30,260,563,340,40")
    figures = [round(result[key], digits) for key, digits in (("elo", 1), ("elo_error", 1), ("llr", 2))]
    assert (result["games"], figures, result["verdict"]) == (2466, [14.1, 8.2, 2.15], None)
    assert "H1Accepted" in crucible("sprt", "--penta", "[30, 260, 563, 340, 40]", "--model", "logistic").stdout
    assert crucible_json("sprt", "--penta", "0,0,0,0,0")["elo"] is None
    assert crucible_json("sprt", "--penta", "0,0,90000,0,0")["verdict"] is None
    assert "five whole numbers" in crucible("sprt", "--penta", "1,2,-3,4,5", status=2).stderr
    assert "less than elo1" in crucible("sprt", "--penta", "1,2,3,4,5", "--elo0", 9, status=2).stderr


def test_init_guesses_from_the_repository_and_overwrites_nothing(world):
    world.repo.commit(files={"src/Makefile": "ifdef OS\n\tEXE = fast.exe\nelse\n\tEXE = fast\nendif\n"})
    said = crucible("init", cwd=world.repo.path).stdout
    config = (world.repo.path / "crucible.toml").read_text()
    assert 'build_cmd = "make -C src"\nbinary_path = "src/fast"' in config
    assert "A typical verdict" in said
    assert 'time_control = "1+0.01"' in said
    assert "exists already" in crucible("init", cwd=world.repo.path, status=2).stderr


def test_init_keeps_a_token_out_of_git(world):
    world.repo.git("remote", "add", "origin", "https://me:hunter2@localhost/engine.git")
    assert "hunter2" not in crucible("init", cwd=world.repo.path).stdout
    assert (world.repo.path / "crucible.toml").stat().st_mode & 0o777 == 0o600
    assert world.repo.git("status", "--porcelain") == ""


def test_doctor_passes_a_sound_set_up_and_names_the_broken_link(world):
    report = world.json("doctor")
    assert [check["name"] for check in report["checks"]] == ["config", "book", "repo", "build", "engine", "games"]
    assert report["estimates"]["fake"]["typical"]["hours"] > 0
    world.configure(binary_path="wrong")
    assert "made no file wrong" in world.cli("doctor", status=1).stdout
    world.configure(rest='[profiles.long]\nopening_book = "nope.epd"')
    assert "nope.epd" in world.cli("doctor", status=1).stdout


def test_estimate(world):
    world.configure("concurrency = 8")
    rows = {row["elo"]: row for row in world.json("estimate")["strengths"]}
    assert rows[0]["chance_to_pass"] == pytest.approx(0.05, abs=0.002)
    assert rows[2.5]["games"] == pytest.approx(42_000, rel=0.02)
    assert rows[2.5]["hours"] > rows[0]["hours"] > rows[20]["hours"] > 0


def test_reports_on_nothing_leave_nothing_behind(world):
    assert world.json("experiments") == world.json("log") == world.json("status")["jobs"] == []
    assert not world.data_dir.exists()
    assert "crucible init" in crucible("status", cwd=world.repo.path, status=2).stderr


def test_log_follow(world):
    world.repo.commit(on="exp/docs", files={"README.md": "x"})
    output = world.folder / "followed"
    command = [sys.executable, "-m", "crucible", "log", "--follow"]
    with output.open("w") as file, subprocess.Popen(command, cwd=world.folder, stdout=file) as follower:
        world.run()
        eventually(output.read_text)
        follower.terminate()
    assert output.read_text().splitlines() == world.log()


def test_book_check(tmp_path):
    (tmp_path / "b.pgn").write_text("1. e4 e5 2. Nf3 *\n1. Nf3 e5 2. e4 *\n1. e5 *\n")
    report = crucible_json("book", tmp_path / "b.pgn")
    assert (report["openings"], report["duplicates"]) == (1, [{"line": 2, "repeats_line": 1}])
    assert report["bad_lines"] == [{"line": 3, "reason": "'e5' is not a legal move there"}]


@pytest.mark.skipif(not STOCKFISH, reason="needs stockfish")
def test_book_generation(tmp_path):
    crucible(
        "book",
        "--generate",
        10,
        "--output",
        tmp_path / "b.epd.gz",
        "--plies",
        3,
        "--depth",
        4,
        "--min-cp",
        0,
        "--concurrency",
        1,
    )
    survey, _ = survey_book(Path(tmp_path / "b.epd.gz"), False)
    assert (survey.usable, survey.skipped()) == (10, [])


def test_live_progress_shows_the_llr_between_its_bounds():
    arm = Arm(Binary("e", ".", ""))
    spec = MatchSpec(arm, arm, Bar(Rules(Limit(nodes=1)), Sprt(), "", ""))
    row = Row("#1", "", Result(Tally(pairs=9, pentanomial=[1, 2, 3, 2, 1], llr=1.47), spec), 600)
    assert row.live().endswith("H0 -2.94 ├───────────────●─────┤ 2.94 H1  LLR +1.47  about 10 min left")
