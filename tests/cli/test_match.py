import chess
import chess.pgn
import pytest

from tests.support.world import crucible, crucible_json


def read_games(path):
    with path.open() as file:
        return list(iter(lambda: chess.pgn.read_game(file), None))


def small_book(folder, size):
    board, lines = chess.Board(), []
    for move in list(board.legal_moves)[:size]:
        board.push(move)
        lines.append(board.epd())
        board.pop()
    (folder / "book.epd").write_text("\n".join([*lines, lines[0], "nonsense"]))
    return folder / "book.epd"


def test_an_sprt_and_its_pgn(engine, tmp_path):
    arms = engine("dev"), engine("base", skill=0)
    result = crucible_json("match", *arms, "--depth", 1, "--elo1", 200, "--pgn", tmp_path / "a.pgn")
    assert (result["verdict"], result["llr"] > result["llr_bounds"][1]) == ("H1Accepted", True)
    games = read_games(tmp_path / "a.pgn")
    wins = [game for game in games if game.headers["Result"] == ("1-0" if game.headers["White"] == "dev" else "0-1")]
    assert (len(games), len(wins)) == (result["games"], result["wins"])


@pytest.mark.parametrize("limit", [("--tc", "5+0.1"), ("--movetime", 500)])
def test_a_timed_match_plays_exactly_its_games_and_may_reuse_openings(engine, tmp_path, limit):
    done = crucible(
        "match", engine("a"), engine("b", skill=0), *limit, "--games", 10, "--book", small_book(tmp_path, 2)
    )
    assert "Games         10," in done.stdout
    assert "line 3: repeats line 1" in done.stderr
    assert "line 4: not a FEN" in done.stderr


def test_a_node_limit_ends_with_the_book(engine, tmp_path):
    result = crucible_json("match", engine("a"), engine("b", skill=0), "--nodes", 1, "--book", small_book(tmp_path, 5))
    assert (result["games"], result["verdict"]) == (10, "Inconclusive")
    assert "book ran out" in result["reason"]


def test_equal_play_ends_early(engine, tmp_path):
    # Rook endings one ply from the fifty-move rule, so that a thousand games take no time.
    rooks = [f"{n or ''}R{7 - n or ''}" for n in range(1, 8)]
    lines = [
        f"k7/8/8/{a.lower()}/{b}/{c}/8/K7 w - - 99 80"
        for a in rooks
        for b in rooks
        for c in [*rooks, *(r.replace("R", "N") for r in rooks)]
    ]
    (tmp_path / "book.epd").write_text("\n".join(lines))
    result = crucible_json("match", engine(skill=0), engine(skill=0), "--nodes", 1, "--book", tmp_path / "book.epd")
    assert (result["pentanomial"], result["verdict"]) == ([0, 0, 500, 0, 0], "Inconclusive")
    assert "never exercised" in result["reason"]


def test_adjudication_that_fails_its_audit_is_dropped(engine, tmp_path):
    """Both engines read their scores backwards, so adjudication would crown the weaker."""
    arms = engine("a", scale=-1), engine("b", skill=0, scale=-1)
    result = crucible_json("match", *arms, "--nodes", 1, "--elo1", 100, "--pgn", tmp_path / "a.pgn")
    assert (result["verdict"], result["adjudication"]["enabled"]) == ("H1Accepted", False)
    assert len(read_games(tmp_path / "a.pgn")) == result["games"]


def test_chess960(engine, tmp_path):
    crucible("match", engine(), engine(), "--nodes", 1, "--games", 4, "--chess960", "--pgn", tmp_path / "a.pgn")
    games = read_games(tmp_path / "a.pgn")
    assert [(game.headers["Variant"], game.errors) for game in games] == [("Chess960", [])] * 4
    assert games[0].headers["White"] != games[0].headers["Black"]


def test_rare_faults_are_counted_and_a_kill_from_outside_is_not(engine, tmp_path):
    arms = (
        engine("a", fault="crash", fault_one_in=5, uses_history=True),
        engine("b", fault="kill_once", mark=str(tmp_path / "m")),
    )
    result = crucible_json("match", *arms, "--tc", "9+1", "--games", 40)
    assert (result["games"], result["faults"]["dev"] > 0, result["faults"]["base"]) == (40, True, 0)


def test_two_engines_that_always_crash_are_not_taken_for_equals(engine):
    broken = engine(fault="crash", fault_ply=0)
    assert "Both arms are at fault" in crucible("match", broken, broken, "--nodes", 1, status=1).stdout


def test_an_engine_that_ignores_go_nodes_plays_nothing(engine):
    done = crucible("match", engine("a"), engine("old", ignores="nodes"), "--nodes", 1000, status=1)
    assert "base arm (old) cannot play. The engine ignores `go nodes`" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "exactly one of"),
        (("--nodes", 1, "--depth", 1), "exactly one of"),
        (("--nodes", 1, "--games", 3), "must be even"),
        (("--tc", "fast"), "not a time control"),
        (("--nodes", 1, "--option", "Nonsense=1"), 'no option "Nonsense"'),
        (("--nodes", 1, "--book", "missing.epd"), "Cannot read"),
        (("--nodes", 1, "--pgn", "missing/a.pgn"), "Cannot write"),
        (("--nodes", 1, "--syzygy", "missing"), "Syzygy"),
    ],
)
def test_bad_usage(engine, arguments, message):
    assert message in crucible("match", engine(), engine(), *arguments, status=2).stderr
