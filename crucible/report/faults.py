"""The evidence of engines' faults."""

import itertools
from dataclasses import dataclass

from crucible.play.record import ADJUDICATIONS, Fault
from crucible.report.result import Json, Result
from crucible.report.words import rows
from crucible.store import Store

_FAULTS_READ = 200


@dataclass(frozen=True)
class Evidence:
    arm: str
    game: int
    fault: Fault
    was_scored: bool

    def as_json(self) -> Json:
        fault = self.fault
        return {
            "arm": self.arm,
            "game": self.game,
            "kind": fault.kind,
            "detail": fault.detail,
            "scored": self.was_scored,
            "exit_status": fault.exit_status,
            "stderr": fault.stderr,
            "replay": [*fault.setup, *fault.searches[-2:]],
            "whole_game": [*fault.setup, *fault.searches],
        }

    def text(self) -> str:
        fault = self.fault
        when = "" if self.was_scored else ", after adjudication (not scored)"
        details = [
            ("  stderr", "\n".join(fault.stderr.splitlines()[-8:])),
            ("  replay", "\n".join([*fault.setup, *fault.searches[-2:]])),
        ]
        return f"Game {self.game}, {self.arm} arm, {fault.kind}{when}: {fault.detail}\n{rows(details)}"


def evidence(store: Store, result: Result) -> list[Evidence]:
    """The first fault of each kind by each arm."""
    if result.stage is None:
        return []
    first: dict[object, Evidence] = {}
    for stored in itertools.islice(store.matches.faulty_games(result.stage.match_id), _FAULTS_READ):
        if (fault := stored.game.fault) and stored.number < result.tally.pairs:
            arm = "dev" if fault.by_white == stored.dev_is_white else "base"
            game = stored.game_number
            first.setdefault((arm, fault.kind), Evidence(arm, game, fault, stored.game.ending not in ADJUDICATIONS))
    return list(first.values())
