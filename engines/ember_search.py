"""Ember's search: alpha-beta with a few features, each of which an option can switch off."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import chess

MATE = 30_000
SWITCHES = {
    "Quiescence": True,
    "MoveOrdering": True,
    "NullMove": True,
    "CheckExtension": True,
    "Positional": True,
}
VALUES = {"PawnValue": 100, "KnightValue": 320, "BishopValue": 330, "RookValue": 500, "QueenValue": 900}

_CENTRE = 0x00003C3C3C3C0000
_INNER = 0x007E7E7E7E7E7E00
_FAR_RANKS = {chess.WHITE: chess.BB_RANK_6 | chess.BB_RANK_7, chess.BLACK: chess.BB_RANK_3 | chess.BB_RANK_2}


class OutOfBudget(Exception):
    pass


@dataclass(frozen=True)
class Budget:
    depth: int = 64
    nodes: float = float("inf")
    seconds: float = float("inf")


class Search:
    def __init__(self, board: chess.Board, options: dict[str, int], budget: Budget) -> None:
        self.board = board.copy()
        self.options = options
        self.budget = budget
        self.nodes = 0
        self.values = [0, *(options[name] for name in VALUES), 0]
        self.deadline = time.monotonic() + budget.seconds
        self.must_finish = True

    def deepen(self) -> Iterator[tuple[int, int, chess.Move]]:
        """Yield the depth, score and best move of each finished iteration. The first always finishes."""
        moves = self.ordered(list(self.board.legal_moves))
        for depth in range(1, self.budget.depth + 1 if moves else 0):
            best, alpha = moves[0], -MATE
            try:
                for move in moves:
                    self.board.push(move)
                    is_repeat = self.board.halfmove_clock >= 4 and self.board.is_repetition(2)
                    score = 0 if is_repeat else -self.negamax(depth - 1, 1, -MATE, -alpha)
                    self.board.pop()
                    if score > alpha:
                        best, alpha = move, score
            except OutOfBudget:
                return
            yield depth, alpha, best
            moves.sort(key=lambda move: move != best)
            self.must_finish = False

    def negamax(self, depth: int, ply: int, alpha: int, beta: int) -> int:
        board = self.board
        in_check = board.is_check()
        if in_check and self.options["CheckExtension"] and ply < 8:
            depth += 1
        if depth <= 0:
            return self.quiesce(alpha, beta)
        self.count_node()
        has_pieces = board.occupied_co[board.turn] & ~board.pawns & ~board.kings
        may_pass = self.options["NullMove"] and depth >= 2 and not in_check and has_pieces and self.evaluate() >= beta
        if may_pass and self.score_of(chess.Move.null(), depth - 3, ply, beta - 1, beta) >= beta:
            return beta
        moves = self.ordered(list(board.legal_moves))
        if not moves:
            return ply - MATE if in_check else 0
        for move in moves:
            alpha = max(alpha, self.score_of(move, depth - 1, ply, alpha, beta))
            if alpha >= beta:
                break
        return alpha

    def score_of(self, move: chess.Move, depth: int, ply: int, alpha: int, beta: int) -> int:
        self.board.push(move)
        score = -self.negamax(depth, ply + 1, -beta, -alpha)
        self.board.pop()
        return score

    def quiesce(self, alpha: int, beta: int, captures_left: int = 4) -> int:
        """Play out the captures, so that a position is not judged in the middle of an exchange."""
        self.count_node()
        alpha = max(alpha, self.evaluate())
        if alpha >= beta or not captures_left or not self.options["Quiescence"]:
            return alpha
        for move in self.ordered(list(self.board.generate_legal_captures())):
            self.board.push(move)
            alpha = max(alpha, -self.quiesce(-beta, -alpha, captures_left - 1))
            self.board.pop()
            if alpha >= beta:
                break
        return alpha

    def ordered(self, moves: list[chess.Move]) -> list[chess.Move]:
        """The most valuable victim first, by the least valuable attacker."""
        if self.options["MoveOrdering"]:
            piece = self.board.piece_type_at
            moves.sort(
                key=lambda m: -10 * victim + (piece(m.from_square) or 0) if (victim := piece(m.to_square)) else 0
            )
        return moves

    def evaluate(self) -> int:
        return self.worth(self.board.turn) - self.worth(not self.board.turn)

    def worth(self, side: chess.Color) -> int:
        board, own = self.board, self.board.occupied_co[side]
        kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens
        total = sum(value * (pieces & own).bit_count() for value, pieces in zip(self.values[1:], kinds, strict=False))
        if self.options["Positional"]:
            # The king comes out once the queens are off.
            active = own & ~board.kings if board.queens else own
            total += 12 * (active & _CENTRE).bit_count() + 8 * (active & _INNER).bit_count()
            total += 40 * (own & board.pawns & _FAR_RANKS[side]).bit_count()
        return total

    def count_node(self) -> None:
        self.nodes += 1
        if not self.must_finish and (self.nodes >= self.budget.nodes or time.monotonic() >= self.deadline):
            raise OutOfBudget
