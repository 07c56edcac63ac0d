import random

import chess
import pytest

from crucible.play.adjudicator import Adjudicator, open_tablebase
from crucible.play.arbiter import Arbiter
from crucible.play.board import Board
from crucible.play.record import BLACK_WINS, DRAW, NO_SCORE, WHITE_WINS, Ending, Opening
from crucible.play.rules import Adjudication


def outcomes(fen, moves, book=(), chess960=False):
    arbiter = Arbiter(Opening(fen, tuple(book)), chess960)
    seen = []
    for move in moves.split():
        assert arbiter.push(move.encode())
        seen.append(arbiter.outcome())
    return seen


def test_only_a_legal_en_passant_makes_positions_differ():
    fen = "6k1/1p2p1rp/rP1pR3/2pP1pP1/p1P2P1P/R5K1/8/8 b - - 0 1"
    seen = outcomes(fen, "h7h5 e6h6 g7h7 h6e6 h7g7 e6h6 g7h7 h6e6 h7g7")
    assert seen == [None] * 8 + [(DRAW, Ending.REPETITION)]


def test_book_moves_count_towards_repetition():
    shuffle = "g1f3 g8f6 f3g1 f6g8"
    assert outcomes(chess.STARTING_FEN, shuffle, shuffle.split()) == [None] * 3 + [(DRAW, Ending.REPETITION)]


def test_mate_beats_the_fifty_move_rule():
    fen = "4Q3/8/1p4pk/1PbB1p1p/7P/p3P1PK/P3qP2/8 w - - 99 88"
    assert outcomes(fen, "e8h8") == [(WHITE_WINS, Ending.CHECKMATE)]
    assert outcomes(fen, "e8a8") == [(DRAW, Ending.FIFTY_MOVES)]


def test_bishops_on_one_colour_are_a_draw():
    assert outcomes("k7/8/8/4b3/8/2n5/1B6/B6K w - - 0 1", "b2c3") == [(DRAW, Ending.MATERIAL)]


def test_a_forfeit_is_a_draw_if_the_other_side_cannot_mate():
    assert Arbiter(Opening("k7/8/8/8/8/8/8/Q6K w - - 0 1".replace("Q6K", "1Q5K")), False).forfeit() == DRAW
    assert Arbiter(Opening("k7/p7/8/8/8/8/8/1Q5K w - - 0 1"), False).forfeit() == BLACK_WINS


@pytest.mark.parametrize("castling", ["q", "a"])
def test_chess960_castling(castling):
    assert outcomes(f"r1k1N2R/pp1pbr2/3p4/P7/8/2P2n2/1PBP4/RK6 b {castling} - 4 28", "c8a8", chess960=True) == [None]


def test_moves_are_passed_on_in_their_standard_form():
    arbiter = Arbiter(Opening("4k3/8/8/8/8/8/1p6/4K2R w K - 0 1"), False)
    assert arbiter.push(b"e1h1")
    assert arbiter.push(b"b2b1Q")
    assert arbiter.position(False).endswith(b"moves e1g1 b2b1q\n")


@pytest.mark.parametrize("move", [b"0000", b"a1a1", b"(none)", b"", b"e2e5", b"e2e4q", b"Q@e4", b"\xff"])
def test_moves_that_are_refused(move):
    assert not Arbiter(Opening(chess.STARTING_FEN), False).push(move)


@pytest.mark.parametrize("seed", range(30))
def test_random_games_end_as_python_chess_says_and_the_short_form_is_the_same_position(seed):
    chance, chess960 = random.Random(seed), seed % 2 == 1
    board = chess.Board.from_chess960_pos(seed * 31) if chess960 else chess.Board()
    arbiter = Arbiter(Opening(board.fen()), chess960, short_positions=True)
    while not arbiter.outcome():
        assert not (board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves())
        board.push(move := chance.choice(list(board.legal_moves)))
        assert arbiter.push(move.uci().encode())
        start, _, moves = arbiter.position(True).decode().removeprefix("position ").partition("moves")
        told = chess.Board(start[4:] if start.startswith("fen") else chess.STARTING_FEN, chess960=chess960)
        for each in moves.split():
            told.push_uci(each)
        assert told.fen() == board.fen()
        assert len(told.move_stack) >= board.halfmove_clock
    assert board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves()


def adjudicate(scores, **thresholds):
    """Scores are from each mover's side, White first."""
    adjudicator, board = Adjudicator(Adjudication(**thresholds)), chess.Board()
    for ply, score in enumerate(scores, 1):
        board.turn = not board.turn
        if result := adjudicator.after_move(board, score):
            return ply, *result
    return None


def test_a_win_needs_both_engines_to_agree():
    assert adjudicate([-900, 900] * 9, win_moves=3) == (6, BLACK_WINS, Ending.AGREED_WIN)
    assert adjudicate([900, 900] * 9) is None
    assert adjudicate([900, -20] * 9) is None


def test_a_missing_score_is_not_zero_and_resets_streaks():
    assert adjudicate([900, -900, 900, NO_SCORE] * 9, win_moves=2) is None
    assert adjudicate([1, 1, 1, NO_SCORE] * 50, draw_moves=2) is None


def test_draws_and_the_move_cap():
    assert adjudicate([1, -1] * 50, draw_after=20, draw_moves=4) == (40, DRAW, Ending.AGREED_DRAW)
    assert adjudicate([0, 1] * 100, max_moves=80) == (160, DRAW, Ending.MOVE_CAP)


@pytest.mark.parametrize(
    ("wdl", "clock", "result"), [(-2, 0, WHITE_WINS), (2, 0, BLACK_WINS), (-1, 0, DRAW), (-2, 9, None)]
)
def test_tablebases_respect_the_fifty_move_rule(tmp_path, monkeypatch, wdl, clock, result):
    (tmp_path / "KQvK.rtbw").touch()
    monkeypatch.setattr(open_tablebase(str(tmp_path)), "probe_wdl", lambda board: wdl)
    adjudicator = Adjudicator(Adjudication(syzygy_path=str(tmp_path)))
    found = adjudicator.after_move(chess.Board(f"k7/8/8/8/8/8/8/1Q5K b - - {clock} 60"), NO_SCORE)
    assert found == (None if result is None else (result, Ending.TABLEBASE))


@pytest.mark.parametrize("seed", range(10))
def test_our_fen_is_python_chesss(seed):
    chance, plain = random.Random(seed), chess.Board.from_chess960_pos(seed * 90)
    ours = Board(plain.fen(), chess960=True)
    while not plain.is_game_over():
        plain.push(chance.choice(list(plain.legal_moves)))
        ours.push(plain.peek())
        assert ours.fen() == plain.fen()
