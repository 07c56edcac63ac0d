"""The conditions that a game is played under."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from crucible.errors import InputError

MAX_MILLISECONDS = 86_400_000
MAX_NODES = 10**12
MAX_DEPTH = 100

_SECONDS = r"([0-9]{1,9}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})\s*s?"
_CLOCK = re.compile(rf"\s*{_SECONDS}\s*(?:\+\s*{_SECONDS}\s*)?")


@dataclass(frozen=True)
class Limit:
    """How much an engine may search: a clock, or nodes, depth or time for each move."""

    base_ms: int | None = None
    increment_ms: int = 0
    nodes: int | None = None
    depth: int | None = None
    movetime_ms: int | None = None

    @classmethod
    def parse_clock(cls, text: str) -> "Limit":
        """Read "10+0.1": seconds for the game, plus seconds a move. Raises InputError."""
        if found := _CLOCK.fullmatch(text):
            base, increment = (Decimal(part or 0) * 1000 for part in found.groups())
            if base % 1 == increment % 1 == 0 and 0 < base <= MAX_MILLISECONDS >= increment:
                return cls(base_ms=int(base), increment_ms=int(increment))
        raise InputError(
            f"{text[:40]!r} is not a time control. Write seconds plus increment, as in 10+0.1, "
            "between a millisecond and a day."
        )

    @property
    def is_timed(self) -> bool:
        """Whether games depend on the machine's speed, so that a replayed opening is a new sample."""
        return self.nodes is None and self.depth is None

    @property
    def go(self) -> bytes:
        """The `go` command for a game's first move."""
        if self.base_ms is not None:
            return self.go_with_clocks(self.base_ms, self.base_ms)
        if self.nodes is not None:
            return b"go nodes %d\n" % self.nodes
        if self.depth is not None:
            return b"go depth %d\n" % self.depth
        return b"go movetime %d\n" % (self.movetime_ms or 0)

    def go_with_clocks(self, white_ms: float, black_ms: float) -> bytes:
        # Many engines read a time of zero as no limit at all.
        times = max(1, white_ms), max(1, black_ms), self.increment_ms, self.increment_ms
        return b"go wtime %d btime %d winc %d binc %d\n" % times

    def scaled(self, factor: float) -> "Limit":
        """The same thinking on a machine that takes `factor` times as long."""
        base, movetime = (ms and max(1, round(ms * factor)) for ms in (self.base_ms, self.movetime_ms))
        return replace(self, base_ms=base, increment_ms=round(self.increment_ms * factor), movetime_ms=movetime)

    def __str__(self) -> str:
        if self.base_ms is not None:
            return f"{self.base_ms / 1000:.10g}+{self.increment_ms / 1000:.10g}"
        if self.nodes is not None:
            return f"{self.nodes} node{'s' * (self.nodes != 1)}"
        if self.depth is not None:
            return f"depth {self.depth}"
        return f"{self.movetime_ms} ms a move"


@dataclass(frozen=True)
class Adjudication:
    """When a game may stop early. Move counts are for each side, from the end of the opening."""

    win_cp: int = 400
    win_moves: int = 3
    draw_cp: int = 10
    draw_moves: int = 6
    draw_after: int = 30
    max_moves: int = 250
    syzygy_path: str | None = None


@dataclass(frozen=True)
class Rules:
    limit: Limit
    adjudication: Adjudication | None = None
    chess960: bool = False
    time_margin_ms: int = 50
    hang_seconds: float | None = None
    fresh_state: bool = False
    """No game may be swayed by an earlier one, even if `ucinewgame` does not see to that."""
    random_plies: int = 0
    """Moves chosen by lot after the opening, which differ in each game that starts from it."""

    @property
    def move_seconds(self) -> float:
        """How long one move may take when there is no clock. Sized for engines written in Python."""
        limit = self.limit
        if limit.movetime_ms is not None:
            # Engines aim to stop at the move time, not before it, and look at their watch only now and then.
            return (limit.movetime_ms * 1.1 + 200 + self.time_margin_ms) / 1000
        if self.hang_seconds is not None:
            return self.hang_seconds
        if limit.nodes is not None:
            return min(3600.0, 10 + limit.nodes / 2000)
        return min(3600.0, 10 * 1.6 ** ((limit.depth or 1) - 1))


@dataclass(frozen=True)
class Filters:
    """The positions that training data leaves out."""

    skip_checks: bool = False
    skip_captures: bool = False
    skip_mates: bool = False
