import json

import chess

from crucible.play.record import MATE, Ending, Game, Opening, Trace
from crucible.play.rules import Filters
from crucible.play.training import Player, training_rows
from tests.support.world import ENDLESS, NEARLY_OVER, QUICK, eventually


def rows(folder, suffix="jsonl"):
    lines = [line for path in sorted(folder.glob(f"*.{suffix}")) for line in path.read_text().splitlines()]
    return [json.loads(line) for line in lines] if suffix == "jsonl" else lines


def fools_mate(filters):
    moves = b"".join(chess.Move.from_uci(move).pack() for move in ("e7e5", "g2g4", "d8h4"))
    game = Game(0, Ending.CHECKMATE, 3, Trace(moves, [40, -90, MATE - 1], [5, 6, 7], [0, 0, 0]).pack())
    players = Player('wh"ite', "a"), Player("black", "b")
    return list(training_rows(Opening(chess.STARTING_FEN, ("f2f3",)), game, False, players, filters))


def test_scores_and_results_are_whites_in_both_formats():
    found = fools_mate(Filters())
    fen = "rnbqkbnr/pppppppp/8/8/8/5P2/PPPPP1PP/RNBQKBNR b KQkq - 0 1"
    expected = {"fen": fen, "side": "b", "depth": 5, "score": -40, "move": "e7e5", "result": 0.0}
    assert json.loads(found[0][0]) == expected | {"engine": "black", "revision": "b"}
    assert json.loads(found[1][0])["engine"] == 'wh"ite'
    assert [text.partition(" | ")[2] for _, text in found] == ["-40 | 0.0\n", "-90 | 0.0\n", "-31999 | 0.0\n"]
    assert len(fools_mate(Filters(skip_mates=True))) == 2


def test_no_game_repeats_even_from_one_opening_and_over_two_runs(world):
    (world.folder / "one.epd").write_text(chess.STARTING_FEN)
    world.configure(f'{QUICK}opening_book = "one.epd"\nadjudication = false')
    first = world.json("selfplay-data", "--games", 7, "--depth", 1, "--output-dir", "data", "--wait")
    second = world.json("selfplay-data", "--games", 6, "--depth", 1, "--output-dir", "data", "--wait")
    assert world.json("selfplay-data", "--from-games", second["id"], "--wait")["rows"] == second["rows"]
    found = rows(world.folder / "data")
    assert len({row["fen"] for row in found if row["fen"].endswith(" 2") and row["side"] == "w"}) == 13
    assert len(found) == first["rows"] + second["rows"] == len(rows(world.folder / "data", "txt"))
    assert {row["revision"] for row in found} == {world.repo.head()}
    assert all(chess.Board(row["fen"]).is_legal(chess.Move.from_uci(row["move"])) for row in found)


def test_a_stored_match_is_exported_with_filters(world):
    head = world.repo.commit(on="exp/x", skill=1)
    games = world.run()["exp/x"]["games"]
    done = world.json("selfplay-data", "--from-games", "exp/x", "--skip-checks", "--skip-captures", "--wait")
    found = rows(world.data_dir / "training")
    assert (done["games"], {row["revision"] for row in found}) == (games, {head, world.repo.head()})
    boards = [(chess.Board(row["fen"]), chess.Move.from_uci(row["move"])) for row in found]
    assert not any(board.is_check() or board.is_capture(move) for board, move in boards)


def test_a_kill_leaves_no_torn_or_repeated_row(world):
    (world.folder / "late.epd").write_text(NEARLY_OVER.format(94))
    world.configure(f'{QUICK}opening_book = "late.epd"\nadjudication = false')
    number = world.json("selfplay-data", "--games", 600, "--depth", 1)["id"]
    with world.daemon() as daemon:
        world.until(number, lambda each: each["rows"])
        daemon.kill()
    world.run()
    done, found = world.show(number), rows(world.data_dir / "training")
    assert (done["games"], len(done["files"]), done["rows"]) == (600, 4, len(found))


def test_a_run_neither_waits_for_nor_repeats_one_that_was_stopped(world):
    (world.folder / "late.epd").write_text(NEARLY_OVER.format(90))
    world.configure(f'{QUICK}opening_book = "late.epd"\nadjudication = false')
    world.repo.commit(skill=0, think=0.005)
    world.json("selfplay-data", "--games", 40, "--depth", 1)
    with world.daemon():
        world.until(1, lambda each: each["state"] == "running")
        world.cli("cancel", 1)
    assert world.json("selfplay-data", "--games", 2, "--depth", 1, "--wait")["games"] == 2
    assert world.json("requeue", 1, "--wait")["games"] == 40
    starts = [
        row["fen"] for row in rows(world.data_dir / "training") if row["fen"].endswith(" 81") and row["side"] == "w"
    ]
    assert len(starts) == len(set(starts)) == 42


def test_idle_cores_make_data_up_to_the_cap_and_give_way(world):
    world.configure(
        ENDLESS, rest="[training]\nidle_selfplay = true\nselfplay_games = 10\nselfplay_depth = 1\nmax_gb = 0.00025"
    )
    world.run()
    assert not (world.data_dir / "training").exists()
    with world.daemon():
        eventually(lambda: rows(world.data_dir / "training"))
        world.configure(ENDLESS, rest="[training]\nidle_selfplay = true\nselfplay_games = 100000")
        eventually(lambda: [job for job in world.peek()["jobs"] if job["lane"] == "idle" and job["cores"]])
        assert 0 < sum(path.stat().st_size for path in (world.data_dir / "training").iterdir()) <= 250_000
        world.repo.commit(on="exp/x", skill=0, salt=1)
        world.until("exp/x", lambda each: each["games"])
        eventually(lambda: [job["cores"] for job in world.peek()["jobs"] if job["lane"] == "idle"] == [0])


def test_a_failed_audit_is_carried_to_earlier_data_and_to_a_repeated_tuning_run(world):
    # Every game is adjudicated a win, and would be drawn by the fifty-move rule.
    (world.folder / "late.epd").write_text(NEARLY_OVER.format(90))
    world.configure(f'{QUICK}opening_book = "late.epd"')
    assert world.json("selfplay-data", "--games", 4, "--depth", 1, "--wait")["doubts"] == []
    world.json("selfplay-data", "--games", 200, "--depth", 1, "--output-dir", "later", "--wait")
    assert {row["result"] for row in rows(world.folder / "later")} == {0.5}
    assert "failed its audit" in world.show(1)["doubts"][0]
    assert "failed its audit" in world.cli("selfplay-data", "--from-games", 1, status=2).stderr
    (world.folder / "params.txt").write_text("Move Overhead, int, 50, 0, 100, 5, 0.002")
    assert [world.json("tune", "--params", "params.txt", "--games", 200, "--wait")["games"] for _ in range(2)] == [
        200
    ] * 2
