import pytest
from hypothesis import given
from hypothesis import strategies as st

from crucible.errors import InputError
from crucible.play.record import MATE, MAX_CP, NO_SCORE, Trace
from crucible.play.rules import Limit
from crucible.play.uci import find_bestmove, last_nodes, last_score

WORDS = b"info string score cp mate depth multipv nodes lowerbound bestmove e2e4 1 2 -5 99999999999 \xff \n \r\n".split(
    b" "
)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (b"info depth 7 score cp -31 pv e2e4\n", (-31, 7)),
        (b"info\tscore  cp +31\tdepth 7\r\n", (31, 7)),
        (b"info score cp 5\ninfo string score cp 900\n", (5, 0)),
        (b"info depth 2 score cp 5 string lowerbound\n", (5, 2)),
        (b"info score cp 5\ninfo score cp 900 upperbound\ninfo multipv 2 score cp 1\n", (5, 0)),
        (b"info score mate 3\n", (MATE - 3, 0)),
        (b"info score mate -2\n", (2 - MATE, 0)),
        (b"info depth 99999 score cp -99999999999999999999\n", (-MAX_CP, 255)),
        (b"info score cp 5\ninfo score cp nan\ninfo score cp\ninfo score\n", (5, 0)),
        (b"my score cp 5\ninfo depth 3\n", (NO_SCORE, 0)),
    ],
)
def test_last_exact_first_line_score(output, expected):
    assert last_score(output, len(output)) == expected


@pytest.mark.parametrize(
    ("output", "move"),
    [
        (b"bestmove e2e4 ponder e7e5\n", b"e2e4"),
        (b"info string bestmove a1a1\n  bestmove\te2e4\r\n", b"e2e4"),
        (b"bestmove\r\n", b""),
        (b"bestmove e2e4\nbestmove d2d4\n", b"e2e4"),
        (b"bestmove e7e8", None),
        (b"bestmoves e2e4\n", None),
    ],
)
def test_bestmove(output, move):
    assert (find_bestmove(output) or [None])[0] == move


def test_nodes():
    assert last_nodes(b"info nodes 5\ninfo depth 2 nodes 70 nps 9\ninfo string nodes 1\n") == 70


@given(st.lists(st.sampled_from(WORDS)))
def test_any_output_gives_a_score_that_can_be_stored(words):
    output = b" ".join(words) + b"\nbestmove e2e4\n"
    score, depth = last_score(output, find_bestmove(output)[1])
    stored = Trace.unpack(Trace(b"ab", [score], [depth], [7]).pack())
    assert (stored.scores, stored.depths) == ((score,), (depth,))


@given(st.integers(1, 86_400_000), st.integers(0, 86_400_000))
def test_a_clock_reads_back(base, increment):
    assert Limit.parse_clock(str(Limit(base, increment))) == Limit(base, increment)


@pytest.mark.parametrize("text", ["10+0.1", "10.0+0.10s", " 10 + .1 ", "10s+0.1s"])
def test_clocks_as_people_type_them(text):
    assert Limit.parse_clock(text) == Limit(10_000, 100)


@pytest.mark.parametrize("text", ["", "0+1", "10+0,1", "-1+1", "inf", "1e3", "40/60", "1+0.0001", "10+", "999999"])
def test_bad_clocks(text):
    with pytest.raises(InputError, match="not a time control"):
        Limit.parse_clock(text)


def test_a_negative_or_zero_time_is_never_sent():
    assert Limit(100, 10).go_with_clocks(-30.5, 0.2) == b"go wtime 1 btime 1 winc 10 binc 10\n"
