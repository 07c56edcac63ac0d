import io
import subprocess

import chess.engine
import chess.pgn
import pytest

from crucible.errors import MachineError
from crucible.play.pgn import game_pgn
from crucible.play.record import BLACK_WINS, NO_SCORE, RESULT_TEXT, WHITE_WINS, Ending, Opening, Trace
from crucible.play.rules import Adjudication, Limit, Rules
from crucible.play.table import Table
from tests.support.world import eventually, launch, processes_naming

OPENING = Opening("rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2")
NODES = Rules(Limit(nodes=10))


@pytest.fixture
def table():
    yield (table := Table())
    table.clear()


@pytest.fixture
def play(table, engine):
    def play(rules=NODES, opening=OPENING, name="dev", how=None, **traits):
        launches = launch(engine(name, **traits)), launch(engine("base", skill=0))
        return table.play_pair(launches, opening, rules, **how or {})

    return play


def moves_and_scores(pair):
    return [(game.result, (trace := Trace.unpack(game.trace)).moves, trace.scores) for game in pair.games]


@pytest.mark.parametrize(
    "quirk", ["crlf", "pieces", "bytes", "stderr", "decoys", "chatter", "upper", "ponder", "after"]
)
def test_a_harmless_quirk_changes_no_game(play, quirk):
    assert moves_and_scores(play(name="quirky", quirk=quirk)) == moves_and_scores(play())


def test_moves_without_scores_are_never_adjudicated(play):
    pair = play(Rules(Limit(nodes=10), Adjudication()), quirk="no_score")
    assert [game.ending for game in pair.games] == [game.ending for game in play(name="plain").games]
    assert set(Trace.unpack(pair.games[0].trace).scores[::2]) == {NO_SCORE}


@pytest.mark.parametrize(
    ("fault", "ending", "status"),
    [
        ("crash", Ending.CRASH, 3),
        ("segfault", Ending.CRASH, -11),
        ("hang", Ending.HANG, None),
        ("flood", Ending.HANG, None),
        *((f"bestmove {move}", Ending.ILLEGAL_MOVE, None) for move in ("0000", "a1a1", "(none)", "", "e1e8")),
    ],
)
def test_a_fault_loses_the_game_and_leaves_evidence(play, fault, ending, status):
    first, second = play(Rules(Limit(nodes=10), hang_seconds=1), fault=fault, fault_ply=4).games
    assert (first.result, first.plies, second.result, second.plies) == (BLACK_WINS, 4, WHITE_WINS, 5)
    assert (first.ending, first.fault.exit_status, first.fault.stderr) == (ending, status, f"about to {fault}".strip())


def test_the_evidence_replays_the_crash(play, tmp_path):
    fault = play(fault="crash").games[0].fault
    commands = "\n".join([*fault.setup, *fault.searches[-2:], ""])
    assert (
        subprocess.run([tmp_path / "dev"], input=commands, text=True, capture_output=True, check=False).returncode == 3
    )


def test_a_crash_is_seen_though_a_child_holds_the_pipe_and_no_child_survives(play, table, tmp_path):
    assert play(fault="crash", children=True).games[0].ending == Ending.CRASH
    table.clear()
    assert eventually(lambda: not processes_naming(tmp_path))


@pytest.mark.parametrize("limit", [Limit(200, 20), Limit(movetime_ms=20)])
def test_a_late_move_is_a_time_loss_and_does_not_leak_into_the_next_game(play, limit):
    first, second = play(Rules(limit), fault="late").games
    assert (first.ending, first.plies, second.ending, second.plies) == (Ending.FLAG, 2, Ending.FLAG, 3)


def test_the_margin_is_not_free_time_on_every_move(play):
    game = play(Rules(Limit(100, 0), time_margin_ms=200), think=0.05).games[0]
    assert (game.ending, game.result, game.plies <= 12) == (Ending.FLAG, BLACK_WINS, True)


def test_starting_a_game_is_off_the_clock(play):
    rules = Rules(Limit(700, 50), Adjudication(max_moves=3))
    assert [game.ending for game in play(rules, slow_start=1).games] == [Ending.MOVE_CAP] * 2


def test_a_kill_from_outside_does_not_score_unless_it_recurs(play, tmp_path):
    traits = {"fault": "kill", "mark": str(tmp_path / "mark")}
    with pytest.raises(MachineError, match="stopped from outside"):
        play(**traits)
    assert play(how={"excuse_bad_luck": False}, **traits).games[0].ending == Ending.CRASH


def test_an_engine_that_never_starts_does_not_score(play):
    with pytest.raises(MachineError, match=r"cannot load net\.bin"):
        play(needs_file="net.bin")


def test_a_pair_that_is_played_out_is_scored_like_any_other(play):
    rules = Rules(Limit(nodes=10), Adjudication())
    cut, audited, full = play(rules), play(rules, how={"play_out": True}), play()
    for short, checked, whole in zip(cut.games, audited.games, full.games, strict=True):
        assert (checked.result, checked.ending, checked.plies) == (short.result, Ending.AGREED_WIN, short.plies)
        assert (checked.played_out, short.played_out) == (whole.result, None)


def test_mirrored_pairs(play):
    assert play(name="same", skill=0).mirrored_to_end
    assert not play(name="other", skill=0, salt=1).mirrored
    late = play(
        Rules(Limit(nodes=10), Adjudication(max_moves=5)), how={"play_out": True}, skill=0, salt=1, salt_from=20
    )
    assert (late.mirrored, late.mirrored_to_end) == (True, False)


@pytest.mark.parametrize("short", [False, True])
def test_the_loop_plays_the_same_games_as_chess_engine(table, engine, short):
    paths = engine("dev", options=0), engine("base", salt=1, options=0)
    pair = table.play_pair(tuple(launch(path, short_positions=short) for path in paths), OPENING, NODES)
    with (
        chess.engine.SimpleEngine.popen_uci(str(paths[0])) as dev,
        chess.engine.SimpleEngine.popen_uci(str(paths[1])) as base,
    ):
        for game, players in zip(pair.games, ((base, dev), (dev, base)), strict=True):
            board = chess.Board(OPENING.fen)
            while not (board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves()):
                board.push(players[board.turn].play(board, chess.engine.Limit(nodes=10)).move)
            assert Trace.unpack(game.trace).moves == b"".join(move.pack() for move in board.move_stack)
            assert RESULT_TEXT[game.result] == board.result(claim_draw=True)


@pytest.mark.parametrize("traits", [{}, {"fault": "bestmove 0000", "fault_ply": 6}])
@pytest.mark.parametrize(
    "opening", [Opening(chess.STARTING_FEN, ("e2e4",)), Opening(OPENING.fen.replace(" w ", " b "))]
)
def test_pgn_reads_back(play, opening, traits):
    rules = Rules(Limit(nodes=10), Adjudication())
    game = play(rules, opening, how={"play_out": True}, **traits).games[0]
    name = 'a "quoted" \\ name\n[Result "0-1"]'
    read = chess.pgn.read_game(io.StringIO(game_pgn(game, opening, rules, {"White": name})))
    nodes = list(read.mainline())[len(opening.moves) :]
    assert not read.errors
    assert (read.headers["White"], read.headers["Result"]) == (name.replace("\n", " "), RESULT_TEXT[game.result])
    assert read.headers["Termination"] == ("illegal move" if traits else "adjudication")
    assert b"".join(node.move.pack() for node in nodes) == Trace.unpack(game.trace).moves[: 2 * game.plies]
    assert nodes[0].comments[0].startswith("+0.01/3 0.")
