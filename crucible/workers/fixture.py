"""What a machine needs to play a match, and the yardstick that another machine's builds are held to."""

import statistics
from dataclasses import dataclass, field, replace

from crucible.matches.spec import Arm
from crucible.play import searches
from crucible.play.engine import Launch
from crucible.play.probe import SAMPLE_OPENINGS
from crucible.play.rules import Rules
from crucible.play.searches import Answer
from crucible.play.table import Table

# More sweeps time an engine better, and tell what it repeats from what it got twice by luck.
_FEW_SWEEPS, _MANY_SWEEPS = 2, 5
_SEARCH_SECONDS = 20.0


@dataclass(frozen=True)
class Fingerprint:
    depth: int
    answers: tuple[tuple[str, tuple[object, ...]], ...]
    """Its moves, scores and node counts: those of the three that were the same each time."""
    pace: float | None
    """Seconds for a node. None if no search ended."""


@dataclass(frozen=True)
class Fixture:
    arms: tuple[Arm, Arm]
    launches: tuple[Launch, Launch]
    """On the daemon's machine."""
    rules: Rules
    references: tuple[Fingerprint, ...] = ()
    barred: tuple[str, ...] = field(default=(), compare=False)
    """Workers whose pairs were purged from the match."""


@dataclass(frozen=True)
class TakeFingerprint:
    launch: Launch
    rules: Rules
    depth: int | None = None

    def run(self, table: Table) -> Fingerprint:
        launch, rules = self.launch.on_one_thread(), replace(self.rules, hang_seconds=_SEARCH_SECONDS)
        depth = self.depth or searches.choose_depth(launch, SAMPLE_OPENINGS, rules)
        seen: dict[str, set[tuple[object, ...]]] = {"move": set(), "score": set(), "nodes": set()}
        paces = []
        for sweeps in range(1, _MANY_SWEEPS + 1):
            found = searches.sweep(launch, SAMPLE_OPENINGS, searches.at_depth(rules, depth))
            for part, values in seen.items():
                values.add(tuple(getattr(each, part, None) for each in found))
            if not (answers := [each for each in found if isinstance(each, Answer)]):
                break
            paces.append(sum(each.seconds for each in answers) / sum(each.nodes or 1 for each in answers))
            if sweeps >= _FEW_SWEEPS and not rules.limit.is_timed and all(len(each) == 1 for each in seen.values()):
                break
        repeated = tuple((part, values.pop()) for part, values in seen.items() if len(values) == 1)
        return Fingerprint(depth, repeated, statistics.median(paces) if paces else None)
