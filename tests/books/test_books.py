import gzip
import itertools
import zipfile

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crucible.books.deck import Deck, shuffled
from crucible.books.entries import MAX_LINE_CHARACTERS, read_entries
from crucible.books.parse import parse_entry
from crucible.books.shelf import BUILT_IN, Shelf, Survey, survey_book
from crucible.errors import InputError
from crucible.play.record import Opening

E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
FRC = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1"


def after(*sans):
    board = chess.Board()
    for san in sans:
        board.push_san(san)
    return board.epd()


LINES = [after(san) for san in ("e4", "d4", "c4", "Nf3", "g3", "b3", "f4")]


def write(folder, text, name="book.epd"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def openings(path):
    return [parse_entry(entry, False)[0] for _, entry in read_entries(path)]


@pytest.mark.parametrize(
    ("line", "counters"),
    [
        (E4, "0 1"),
        (f"{E4} 3 12", "3 12"),
        (f"{E4} 3 12;", "3 12"),
        (f'{E4}; c0 "hmvc 9";', "0 1"),
        (f'{E4} hmvc 4; fmvn 7; id "a | b";', "4 7"),
        (f"{E4} 3 12 bm e5; ce 20;", "3 12"),
        (f"\t{E4.replace(' ', '  ')}  # King's pawn", "0 1"),
    ],
)
def test_forms_of_a_position(tmp_path, line, counters):
    assert openings(write(tmp_path, f"\ufeff# comment\r\n\r\n{line}\r\n")) == [Opening(f"{E4} {counters}")]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff[Event "a"]\r\n\r\n1. e4 e5 2. Nf3 1/2-1/2\r\n\r\n[Event "b"]\r\n\r\n1. d4 d5 *\r\n',
        "1.e4 e5 2.Nf3 *\n1.d4 d5 *",
        "1. e4 e5 2. Nf3\n1. d4 d5\n",
        '[Event "a 1-0"]\n1. e4! {best\n\n[by] test 1-0} 1... e5 $1 '
        '(1... c5 {)} (1... e6)\n2. d4) ; (\n\n2. Nf3\n[Event "b"] 1. d4 d5',
    ],
)
def test_forms_of_pgn(tmp_path, text):
    assert [each.moves for each in openings(write(tmp_path, text, "book.PGN"))] == [
        ("e2e4", "e7e5", "g1f3"),
        ("d2d4", "d7d5"),
    ]


def test_pgn_with_fen_tags(tmp_path):
    text = f'[FEN "{E4} 0 1"]\n\n1... c5 *\n\n[FEN "{LINES[1]}"]\n*\n\n1. c4 *\n'
    assert openings(write(tmp_path, text, "b.pgn")) == [
        Opening(f"{E4} 0 1", ("c7c5",)),
        Opening(f"{LINES[1]} 0 1"),
        Opening(chess.STARTING_FEN, ("c2c4",)),
    ]


def test_skipped_lines_are_reported_by_number(tmp_path):
    lines = [E4, "", "nonsense", f"{E4} 0 9", "k7/8/8/8/8/8/8/8 w - -", "k7/8/8/8/8/8/8/7K w - -", LINES[1]]
    survey, _ = survey_book(write(tmp_path, "\n".join(lines)), False)
    assert survey.usable == 2
    assert survey.skipped() == [
        "line 3: not a FEN or EPD position",
        "line 4: repeats line 1",
        "line 5: illegal position (missing king)",
        "line 6: the game is already over",
    ]


def test_a_game_with_a_bad_move_is_skipped_and_not_cut_short(tmp_path):
    text = "1. e4 e5 2. Ke3 *\n1. d4 d5 2. Sf3 *\n1. f3 e5 2. g4 Qh4# 0-1\n1. c4 -- *\n1. b3 *\n1. g3 {open"
    survey, _ = survey_book(write(tmp_path, text, "b.pgn"), False)
    assert (survey.usable, [line for line, _ in survey.bad]) == (1, [1, 2, 3, 4, 6])


def test_packing_and_line_ends_do_not_change_a_books_identity(tmp_path):
    text, shelf = "\n".join(LINES), Shelf(tmp_path / "shelf")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("books/b.epd", text.replace("\n", "\r\n"))
        archive.writestr("__MACOSX/books/._b.epd", "junk")
    paths = write(tmp_path, text), write(tmp_path, gzip.compress(text.encode()), "b.epd.gz"), tmp_path / "b.zip"
    assert len({shelf.add(path, False).digest for path in paths}) == 1


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        ("", "b.epd", "no opening that can be played"),
        ("nonsense", "b.epd", "line 1: not a FEN"),
        (E4.encode("utf-16"), "b.epd", "Save it as UTF-8"),
        ("x" * MAX_LINE_CHARACTERS, "b.epd", "must be under"),
        (gzip.compress(E4.encode())[:-9], "b.epd.gz", "Cannot read"),
        (E4, "b.zip", "Cannot read"),
        (FRC, "b.epd", "is a Chess960 book"),
    ],
    ids=range(7),
)
def test_books_that_are_refused(tmp_path, data, name, message):
    with pytest.raises(InputError, match=message):
        Shelf(tmp_path / "shelf").add(write(tmp_path, data, name), False)


def test_both_styles_of_chess960_castling_are_one_position():
    assert parse_entry(FRC, True) == parse_entry(FRC.replace("KQkq", "HFhf"), True)


@given(st.text('rnbqkpRNBQKP12345678/ wb-ae36;|"', max_size=30), st.integers(0, len(E4)))
def test_any_entry_is_a_playable_opening_or_a_reason(noise, at):
    survey = Survey.of([(1, E4[:at] + noise + E4[at:])], False)
    assert survey.usable + len(survey.bad) == 1


@given(st.integers(1, 300), st.text(max_size=5))
def test_the_shuffle_is_a_permutation(size, seed):
    assert sorted(shuffled(place, size, seed) for place in range(size)) == list(range(size))


def test_the_shuffle_never_changes_under_stored_matches():
    assert [shuffled(place, 52_000, "seed") for place in range(3)] == [19570, 35417, 38095]


@pytest.fixture
def deck(tmp_path):
    shelf = Shelf(tmp_path / "shelf")
    book = shelf.open(shelf.add(write(tmp_path, "\n".join([*LINES, "bad", f"{LINES[0]} 0 5"])), False).digest)
    (tmp_path / "book.epd").unlink()
    return lambda seed="a", laps=False: Deck(book, "book", seed, chess960=False, laps=laps)


def draws(deck, most=99):
    return list(itertools.islice(iter(deck.draw, None), most))


def test_each_distinct_opening_is_dealt_once_in_a_seeded_order(deck):
    assert sorted(" ".join(draw.opening.fen.split()[:4]) for draw in draws(deck())) == sorted(LINES)
    assert draws(deck()) == draws(deck()) != draws(deck("b"))


@pytest.mark.parametrize("done", range(16))
def test_a_resumed_deck_goes_on_as_if_never_stopped(deck, done):
    whole, resumed = draws(deck(laps=True), 21), deck(laps=True)
    resumed.resume((draw.key, draw.cursor) for draw in whole[:done])
    assert draws(resumed, 21 - done) == whole[done:]
    assert len({draw.key for draw in whole[7:14]}) == 7


def test_the_built_in_book():
    entries = list(read_entries(BUILT_IN))
    assert len({entry for _, entry in entries}) == len(entries) >= 50_000
    assert BUILT_IN.stat().st_size <= 2_000_000
    assert Survey.of(entries[::20], False).skipped() == []


def test_a_pgn_game_never_falls_back_to_the_start_position(tmp_path):
    games = [
        f'[SetUp "1"]\n[FEN {E4}]\n1. ... c5 += *',
        f'[Fen "{E4}"]\n1... e5 2 Nf3 1-0 {{White wins}} 1-0',
        '[SetUp "1"]\n1. d4 *',
        f'[FEN "{LINES[1]}"]',
        "1. b3 *",
    ]
    path = write(tmp_path, "".join(f'[Event "?"]\n{game}\n' for game in games), "b.pgn")
    assert [entry for _, entry in read_entries(path)] == [
        f"{E4} | c5",
        f"{E4} | e5 Nf3",
        "(SetUp without a FEN) | d4",
        LINES[1],
        "startpos | b3",
    ]
    assert [line for line, _ in survey_book(path, False)[0].bad] == [8]
