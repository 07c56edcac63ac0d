"""Turn a book entry into an opening that can be played."""

import hashlib
import re

import chess

from crucible.books.entries import MOVES_MARK, START
from crucible.play.arbiter import engine_fen
from crucible.play.record import Opening

CHESS960_ONLY = "its castling rights need Chess960"
FINISHED = "the game is already over"

_FEN_COUNTERS = re.compile(r"(?: ([0-9]{1,4})(?: ([0-9]{1,4}))?)?(?=[ ;#]|$)")
_FIELDS = re.compile(r"[^ ;]+ [^ ;]+ [^ ;]+ [^ ;]+")
_QUOTED = re.compile(r'"[^"]*"')
_COUNTER_OPERATION = re.compile(r"\b(hmvc|fmvn) ([0-9]{1,4})\b")


def parse_entry(entry: str, chess960: bool) -> tuple[Opening, int]:
    """Return the opening, and a key that is equal for equal positions. Raises ValueError with the reason."""
    position, _, line = entry.partition(MOVES_MARK)
    board = _board(position, chess960)
    fen = engine_fen(board)
    moves = []
    for san in line.split():
        try:
            move = board.parse_san(san)
        except ValueError:
            move = chess.Move.null()
        if not move:
            raise ValueError(f"{san[:20]!r} is not a legal move there")
        moves.append(board.uci(move))
        board.push(move)
    if board.is_game_over() or board.halfmove_clock >= 100 or board.is_repetition(3):
        raise ValueError(FINISHED)
    key = hashlib.blake2b(board.pack(ignore_counters=True), digest_size=8).digest()
    return Opening(fen, tuple(moves)), int.from_bytes(key, signed=True)


def _board(position: str, chess960: bool) -> chess.Board:
    if position == START:
        return chess.Board(chess960=chess960)
    fields = _FIELDS.match(position)
    counters = fields and _FEN_COUNTERS.match(position, fields.end())
    if not fields or not counters:
        raise ValueError("not a FEN or EPD position")
    operations = dict(_COUNTER_OPERATION.findall(_QUOTED.sub("", position[counters.end() :])))
    fen = f"{fields[0]} {counters[1] or operations.get('hmvc', 0)} {counters[2] or operations.get('fmvn', 1)}"
    try:
        board = chess.Board(fen, chess960=chess960)
    except ValueError as error:
        raise ValueError(f"not a FEN or EPD position ({str(error).partition(':')[0]})") from None
    if status := board.status():
        if status == chess.STATUS_INVALID_CASTLING_RIGHTS and chess.Board(fen, chess960=True).is_valid():
            raise ValueError(CHESS960_ONLY)
        raise ValueError(f"illegal position ({(status.name or '').lower().replace('_', ' ').replace('|', ', ')})")
    return board
