"""The rules of chess for one game, decided by python-chess, and the position as engines are told it."""

import chess

from crucible.play.board import Board
from crucible.play.record import BLACK_WINS, DRAW, WHITE_WINS, Ending, Opening

# Writing a FEN costs us about as much as reading this many moves costs an engine.
_MOVES_WORTH_A_FEN = 6
_LINES_THROUGH = [
    chess.BB_RANK_ATTACKS[s][0] | chess.BB_FILE_ATTACKS[s][0] | chess.BB_DIAG_ATTACKS[s][0] for s in chess.SQUARES
]

_known_moves: dict[bytes, tuple[chess.Move, bytes, bytes]] = {}


def loss_for(side: chess.Color) -> int:
    return BLACK_WINS if side == chess.WHITE else WHITE_WINS


class Arbiter:
    """Checks each move, and says when the game is over. The opening must be legal and unfinished."""

    def __init__(self, opening: Opening, chess960: bool, *, short_positions: bool = False) -> None:
        self.board = Board(opening.fen, chess960=chess960)
        self.moves = bytearray()
        """The moves since the opening, packed."""
        self._tracks_short = short_positions
        self._visits = {self.board.occupied: 1}
        standard_start = opening.fen == chess.STARTING_FEN and not chess960
        self._start = b"position startpos" if standard_start else b"position fen " + opening.fen.encode()
        self._short_start = self._start
        self._played = self._recent = b""
        for move in opening.moves:
            self.push(move.encode())
        self.moves.clear()

    def position(self, short: bool) -> bytes:
        """The `position` command. The short form may leave out moves that can no longer be repeated."""
        start, moves = (self._short_start, self._recent) if short else (self._start, self._played)
        return b"%b moves%b\n" % (start, moves) if moves else start + b"\n"

    def push(self, text: bytes) -> bool:
        """Play a move given in UCI form, if it is legal."""
        known = _known_moves.get(text) or _learn_move(text)
        board = self.board
        if known is None or not board.is_pseudo_legal(known[0]):
            return False
        kings = board.kings
        board.push(known[0])
        # This is `is_legal` at half the price.
        if board.attackers_mask(board.turn, (board.kings & board.occupied_co[not board.turn]).bit_length() - 1):
            board.pop()
            return False
        if kings != board.kings and board.move_stack[-1] != known[0]:
            # Castling in the other notation: the opponent is told it in the one that it expects.
            known = _describe(board.move_stack[-1])
        self.moves += known[2]
        self._played += known[1]
        self._recent += known[1]
        if not board.halfmove_clock:
            self._visits.clear()
            # Engines differ on when a FEN's en passant square counts, so they are left to derive it.
            if self._tracks_short and len(self._recent) >= 5 * _MOVES_WORTH_A_FEN and board.ep_square is None:
                self._short_start = b"position fen " + engine_fen(board).encode()
                self._recent = b""
        self._visits[board.occupied] = self._visits.get(board.occupied, 0) + 1
        return True

    def outcome(self) -> tuple[int, Ending] | None:
        """The result and its cause, if the last move ended the game."""
        board = self.board
        if not (_has_a_free_move(board) or any(board.generate_legal_moves())):
            return (loss_for(board.turn), Ending.CHECKMATE) if board.is_check() else (DRAW, Ending.STALEMATE)
        if not (board.pawns or board.rooks or board.queens) and board.is_insufficient_material():
            return DRAW, Ending.MATERIAL
        if board.halfmove_clock >= 100:
            return DRAW, Ending.FIFTY_MOVES
        # Counting occupancies is only a cheap filter before the exact test.
        if self._visits[board.occupied] >= 3 and board.is_repetition(3):
            return DRAW, Ending.REPETITION
        return None

    def forfeit(self) -> int:
        """The result when the side to move is at fault."""
        side = self.board.turn
        return DRAW if self.board.has_insufficient_material(not side) else loss_for(side)


def engine_fen(board: chess.Board) -> str:
    """Chess960 castling is written with file letters, which engines cannot misread."""
    return board.fen(shredder=board.chess960)


def _has_a_free_move(board: chess.Board) -> bool:
    """Whether a piece that cannot be pinned can step to an empty square, with no check to answer.

    Most positions pass, and then need no move generation to show that the game goes on.
    """
    side, empty = board.turn, ~board.occupied
    own = board.occupied_co[side]
    king = (board.kings & own).bit_length() - 1
    if board.attackers_mask(not side, king):
        return False
    pawns = own & ~_LINES_THROUGH[king] & board.pawns
    if (pawns << 8 if side else pawns >> 8) & empty:
        return True
    others = own & ~_LINES_THROUGH[king] & ~board.pawns & ~board.kings
    return bool(others and board.attacks_mask(others.bit_length() - 1) & empty)


def _learn_move(text: bytes) -> tuple[chess.Move, bytes, bytes] | None:
    try:
        move = chess.Move.from_uci(text.decode("ascii").lower())
    except ValueError:
        return None
    _known_moves[text] = _describe(move)
    return _known_moves[text]


def _describe(move: chess.Move) -> tuple[chess.Move, bytes, bytes]:
    return move, b" " + move.uci().encode(), move.pack()
