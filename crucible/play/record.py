"""What a game leaves behind."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

# Scores are centipawns for the side that moved. Mate in n moves is ±(MATE - n).
MATE = 32_000
MAX_CP = 30_000
NO_SCORE = -32_768

LOCAL = "local"
"""The name of the daemon's own machine, among workers."""

# A game's result is White's half points.
BLACK_WINS, DRAW, WHITE_WINS = 0, 1, 2
RESULT_TEXT = {BLACK_WINS: "0-1", DRAW: "1/2-1/2", WHITE_WINS: "1-0"}


class Ending(StrEnum):
    CHECKMATE = "checkmate"
    STALEMATE = "stalemate"
    REPETITION = "threefold repetition"
    FIFTY_MOVES = "fifty-move rule"
    MATERIAL = "insufficient material"
    AGREED_WIN = "adjudicated win"
    AGREED_DRAW = "adjudicated draw"
    TABLEBASE = "tablebase"
    MOVE_CAP = "move cap"
    FLAG = "time loss"
    CRASH = "crash"
    HANG = "hang"
    ILLEGAL_MOVE = "illegal move"


ADJUDICATIONS = frozenset({Ending.AGREED_WIN, Ending.AGREED_DRAW, Ending.TABLEBASE, Ending.MOVE_CAP})
BREAKDOWNS = frozenset({Ending.CRASH, Ending.HANG, Ending.ILLEGAL_MOVE})


@dataclass(frozen=True)
class Opening:
    """A position, and the book moves (UCI) played from it."""

    fen: str
    moves: tuple[str, ...] = ()


@dataclass(frozen=True)
class Draw:
    """An opening, its position's key, and how many book entries had been turned over when it came up."""

    opening: Opening
    key: int
    cursor: int


@dataclass(frozen=True)
class Fault:
    """An engine's fault, with what its author needs to see it again."""

    kind: Ending
    by_white: bool
    detail: str
    exit_status: int | None
    stderr: str
    setup: tuple[str, ...]
    searches: tuple[str, ...]
    """Every `position` and `go` of the game, in order. The last two led to the fault."""


@dataclass(frozen=True)
class Trace:
    """A game ply by ply. Moves are `chess.Move.pack()`, two bytes each."""

    moves: bytes
    scores: Sequence[int]
    depths: Sequence[int]
    milliseconds: Sequence[int]

    def pack(self) -> bytes:
        n = len(self.scores)
        columns = struct.pack(f"<{n}h{n}B{n}I", *self.scores, *self.depths, *self.milliseconds)
        return zlib.compress(self.moves + columns, 1)

    @classmethod
    def unpack(cls, packed: bytes) -> "Trace":
        raw = zlib.decompress(packed)
        n = len(raw) // 9
        values = struct.unpack_from(f"<{n}h{n}B{n}I", raw, 2 * n)
        return cls(raw[: 2 * n], values[:n], values[n : 2 * n], values[2 * n :])


@dataclass(frozen=True)
class Game:
    """A game as it is scored. If it was played on after adjudication, the trace is longer than `plies`."""

    result: int
    ending: Ending
    plies: int
    trace: bytes
    played_out: int | None = None
    fault: Fault | None = None


@dataclass(frozen=True)
class Pair:
    """One opening played with both colours. Dev has White in the first game."""

    games: tuple[Game, Game]
    mirrored: bool
    """The two games have the same moves, as far as they are scored."""
    mirrored_to_end: bool
    seconds: float
    worker: str = LOCAL
    clock_factor: float = 1.0
    """What the clock was multiplied by, to make up for the worker's speed."""
