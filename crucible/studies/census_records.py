"""What a census stores."""

from dataclasses import dataclass, field
from enum import StrEnum

from crucible.matches.spec import Arm
from crucible.play.options import Options
from crucible.play.rules import Rules


@dataclass(frozen=True)
class CensusRequest:
    """The candidate's commit is the study's subject."""

    dev_ref: str
    base_ref: str
    played_commit: str
    base_commit: str
    arms: tuple[Arm, Arm]
    rules: Rules
    """Its limit is a placeholder until a depth is chosen."""
    depth: int | None
    suite: str
    suite_name: str
    size: int
    note: str = ""
    feature: str | None = None
    measures_speed: bool = True
    is_scheduled: bool = False
    is_custom: bool = False
    """Its positions or depth were chosen by hand, and may be too few or shallow to show anything."""


class Search(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    NON_DETERMINISTIC = "non_deterministic"
    INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Example:
    line: int
    what: str
    detail: str
    commands: tuple[str, ...]


@dataclass
class CensusProgress:
    depth: int | None = None
    binaries: tuple[str, ...] = ()
    options: tuple[Options, ...] = ()
    chunk: int = 0
    scanned: int = 0
    compared: int = 0
    mismatched: int = 0
    differing: dict[str, int] = field(default_factory=lambda: {"move": 0, "score": 0, "nodes": 0})
    skipped: dict[str, int] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)
    lacks_nodes: bool = False
    timed: list[tuple[int, float]] = field(default_factory=list)
    """Places in the suite that suit timing, with the seconds that each took."""
    speed_samples: list[float] = field(default_factory=list)
    speed: tuple[float, float, float] | None = None
    search: Search | None = None
    is_identical: bool = False
