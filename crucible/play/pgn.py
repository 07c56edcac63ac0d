"""Stored games as PGN, with the tags and comments that cutechess and fastchess write."""

from collections.abc import Iterator, Mapping

import chess

from crucible.play.record import (
    ADJUDICATIONS,
    MATE,
    MAX_CP,
    NO_SCORE,
    RESULT_TEXT,
    Ending,
    Game,
    Opening,
)
from crucible.play.replay import plies
from crucible.play.rules import Limit, Rules

_LINE_LENGTH = 79
_TERMINATION = {
    **dict.fromkeys(ADJUDICATIONS, "adjudication"),
    Ending.FLAG: "time forfeit",
    Ending.CRASH: "abandoned",
    Ending.HANG: "stalled connection",
    Ending.ILLEGAL_MOVE: "illegal move",
}


def game_pgn(game: Game, opening: Opening, rules: Rules, roster: Mapping[str, str]) -> str:
    """One game, up to where it was scored. `roster` gives the tags from Event to Black."""
    board = chess.Board(opening.fen, chess960=rules.chess960)
    tags = {**roster, "Result": RESULT_TEXT[game.result]}
    if rules.chess960:
        tags["Variant"] = "Chess960"
    if rules.chess960 or opening.fen != chess.STARTING_FEN:
        tags |= {"SetUp": "1", "FEN": opening.fen}
    tags |= {
        "PlyCount": str(len(opening.moves) + game.plies),
        "Termination": _TERMINATION.get(game.ending, "normal"),
        "TimeControl": _time_control(rules.limit),
    }
    header = "".join(f'[{name} "{_escape(value)}"]\n' for name, value in tags.items())
    # chess.pgn's exporter builds a node for each move and replays the game again, at several times the cost.
    words = [*_moves(board, opening, game), f"{{{game.ending}}}", tags["Result"]]
    return f"{header}\n{_wrap(words)}\n\n"


def _moves(board: chess.Board, opening: Opening, game: Game) -> Iterator[str]:
    number = f"{board.fullmove_number}... "
    for move, score, depth, milliseconds in plies(opening, game):
        if board.turn:
            number = f"{board.fullmove_number}. "
        comment = "book" if milliseconds is None else f"{score_text(score, depth)}{milliseconds / 1000:.3f}s"
        yield f"{number}{board.san_and_push(move)} {{{comment}}}"
        number = ""


def score_text(score: int, depth: int) -> str:
    if score == NO_SCORE:
        return ""
    if abs(score) <= MAX_CP:
        return f"{score / 100:+.2f}/{depth} " if score else f"0.00/{depth} "
    # These tools count mates in plies.
    moves = MATE - abs(score)
    return f"+M{2 * moves - 1}/{depth} " if score > 0 else f"-M{2 * moves}/{depth} "


def _time_control(limit: Limit) -> str:
    if limit.movetime_ms is not None:
        return f"{limit.movetime_ms / 1000:g}/move"
    return str(limit) if limit.is_timed else "-"


def _escape(value: str) -> str:
    return " ".join(value.split()).replace("\\", "\\\\").replace('"', '\\"')


def _wrap(words: list[str]) -> str:
    lines, line = [], words[0]
    for word in words[1:]:
        if len(line) + len(word) < _LINE_LENGTH:
            line += " " + word
        else:
            lines.append(line)
            line = word
    return "\n".join([*lines, line])
