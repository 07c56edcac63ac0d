"""Ends a game whose result is no longer in doubt."""

from functools import lru_cache
from typing import TYPE_CHECKING

import chess

from crucible.errors import InputError
from crucible.play.record import BLACK_WINS, DRAW, NO_SCORE, WHITE_WINS, Ending
from crucible.play.rules import Adjudication

if TYPE_CHECKING:
    from chess.syzygy import Tablebase

_MAX_TABLEBASE_PIECES = 7


class Adjudicator:
    """Follows one game. Streaks run over both engines' scores in turn, so both must agree."""

    def __init__(self, thresholds: Adjudication) -> None:
        self._thresholds = thresholds
        self._tablebase = open_tablebase(thresholds.syzygy_path) if thresholds.syzygy_path else None
        self._plies = 0
        self._winning = 0  # Above zero for White.
        self._level = 0
        # An engine that prints zero whatever the position has not said that the game is level.
        self._has_opinion = [False, False]

    def after_move(self, board: chess.Board, score: int) -> tuple[int, Ending] | None:
        """Take the position after a move, and the mover's score. Return a result once there is one."""
        rule = self._thresholds
        self._plies += 1
        if score == NO_SCORE:
            self._winning = self._level = 0
        else:
            if score:
                self._has_opinion[board.turn] = True
            for_white = -score if board.turn else score
            if for_white >= rule.win_cp:
                self._winning = max(self._winning, 0) + 1
            elif for_white <= -rule.win_cp:
                self._winning = min(self._winning, 0) - 1
            else:
                self._winning = 0
            self._level = self._level + 1 if abs(score) <= rule.draw_cp else 0

        if self._tablebase is not None and (result := _probe(self._tablebase, board)) is not None:
            return result, Ending.TABLEBASE
        if abs(self._winning) >= 2 * rule.win_moves:
            return (WHITE_WINS if self._winning > 0 else BLACK_WINS), Ending.AGREED_WIN
        if self._level >= 2 * rule.draw_moves and self._plies >= 2 * rule.draw_after and all(self._has_opinion):
            return DRAW, Ending.AGREED_DRAW
        if self._plies >= 2 * rule.max_moves:
            return DRAW, Ending.MOVE_CAP
        return None


@lru_cache(maxsize=1)
def open_tablebase(folder: str) -> "Tablebase":
    """Raises InputError if the folder has no tables."""
    from chess.syzygy import Tablebase

    tablebase = Tablebase()
    try:
        found = tablebase.add_directory(folder, load_dtz=False)
    except OSError as error:
        raise InputError(f"Cannot read the Syzygy folder {folder}: {error.strerror}.") from error
    if not found:
        raise InputError(f"There are no Syzygy tables (*.rtbw) in {folder}.")
    return tablebase


def _probe(tablebase: "Tablebase", board: chess.Board) -> int | None:
    # The tables assume a fifty-move counter of zero, so that is the only time that they are exact.
    if board.halfmove_clock or board.occupied.bit_count() > _MAX_TABLEBASE_PIECES:
        return None
    wdl = tablebase.get_wdl(board)
    if wdl is None:
        return None
    if abs(wdl) < 2:
        return DRAW
    return WHITE_WINS if (wdl > 0) == board.turn else BLACK_WINS
