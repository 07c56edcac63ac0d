"""Games as rows of training data. Scores and results are White's in both formats, as bullet reads them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import chess

from crucible.play.record import MAX_CP, NO_SCORE, Game, Opening
from crucible.play.replay import replay
from crucible.play.rules import Filters

FORMATS = ("jsonl", "txt")


@dataclass(frozen=True)
class Player:
    engine: str
    revision: str


def training_rows(
    opening: Opening, game: Game, chess960: bool, players: tuple[Player, Player], filters: Filters
) -> Iterator[tuple[str, str]]:
    """A line in each format for each scored move. `players` is White, then Black.

    A game that a fault ended has none, since its result says nothing of its positions.
    """
    if game.fault and game.fault.kind == game.ending:
        return
    result = game.result / 2
    tails = [json.dumps({"result": result, "engine": each.engine, "revision": each.revision})[1:] for each in players]
    for board, (move, score, depth, _) in replay(opening, game, chess960):
        if (
            score == NO_SCORE
            or (filters.skip_mates and abs(score) > MAX_CP)
            or (filters.skip_checks and board.is_check())
            or (filters.skip_captures and board.is_capture(move))
        ):
            continue
        fen = board.fen()
        side, score, tail = ("w", score, tails[0]) if board.turn == chess.WHITE else ("b", -score, tails[1])
        yield (
            f'{{"fen": "{fen}", "side": "{side}", "depth": {depth}, "score": {score}, "move": "{move}", {tail}\n',
            f"{fen} | {score} | {result}\n",
        )
