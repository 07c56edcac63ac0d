"""Walk through a stored game."""

from collections.abc import Iterator
from typing import NamedTuple

import chess

from crucible.play.board import Board
from crucible.play.record import NO_SCORE, Game, Opening, Trace


class Ply(NamedTuple):
    move: chess.Move
    score: int = NO_SCORE
    depth: int = 0
    milliseconds: int | None = None
    """None for a book move."""


def plies(opening: Opening, game: Game) -> list[Ply]:
    """The book moves and the played ones, up to where the game was scored."""
    trace = Trace.unpack(game.trace)
    moves = (chess.Move.from_packed(trace.moves[2 * ply : 2 * ply + 2]) for ply in range(game.plies))
    book = [Ply(chess.Move.from_uci(move)) for move in opening.moves]
    return [*book, *map(Ply, moves, trace.scores, trace.depths, trace.milliseconds)]


def replay(opening: Opening, game: Game, chess960: bool) -> Iterator[tuple[chess.Board, Ply]]:
    """Each ply with the position before it. There is one board, which moves on at the next step."""
    board = Board(opening.fen, chess960=chess960)
    for ply in plies(opening, game):
        yield board, ply
        board.push(ply.move)
