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

_SWEEPS = {True: 5, False: 2}
_SEARCH_SECONDS = 20.0


@dataclass(frozen=True)
class Fingerprint:
    depth: int
    answers: tuple[Answer | None, ...] | None
    """None if the engine does not repeat itself."""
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
        options = tuple((name, "1" if name.casefold() == "threads" else value) for name, value in self.launch.options)
        launch, rules = replace(self.launch, options=options), replace(self.rules, hang_seconds=_SEARCH_SECONDS)
        depth = self.depth or searches.choose_depth(launch, SAMPLE_OPENINGS, rules)
        sweeps, paces = set(), []
        for _ in range(_SWEEPS[rules.limit.is_timed]):
            found = searches.sweep(launch, SAMPLE_OPENINGS, searches.at_depth(rules, depth))
            sweeps.add(tuple(each if isinstance(each, Answer) else None for each in found))
            if not (answers := [each for each in found if isinstance(each, Answer)]):
                break
            paces.append(sum(each.seconds for each in answers) / sum(each.nodes or 1 for each in answers))
        return Fingerprint(
            depth, sweeps.pop() if len(sweeps) == 1 else None, statistics.median(paces) if paces else None
        )
