"""Position suites for a census."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import chess

from crucible.play.arbiter import engine_fen

BUILT_IN_SUITE = Path(__file__).with_name("suite.epd")
SUITE_SIZE = 300

_OPENING_MOVES = 12
_ENDGAME_PIECES = 6


def sample_positions(games: Iterable[Iterator[chess.Board]], size: int = SUITE_SIZE) -> list[str]:
    """Distinct FENs: from each game, an opening, a middlegame and an endgame if it has them."""
    chance = random.Random(1)
    phases: list[dict[str, None]] = [{}, {}, {}]
    for boards in games:
        found: list[list[str]] = [[], [], []]
        for board in boards:
            pieces = (board.occupied & ~board.pawns & ~board.kings).bit_count()
            found[2 if pieces <= _ENDGAME_PIECES else board.fullmove_number > _OPENING_MOVES].append(engine_fen(board))
        for phase, fens in zip(phases, found, strict=True):
            if fens and len(phase) < size // 3:
                phase[chance.choice(fens)] = None
        if sum(map(len, phases)) >= size:
            break
    positions = [fen for phase in phases for fen in phase]
    chance.shuffle(positions)
    return positions
