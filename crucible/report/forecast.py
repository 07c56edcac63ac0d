"""How long a verdict will take with given settings."""

import math
from dataclasses import dataclass, replace

from crucible.config.settings import Conditions, Profile
from crucible.matches.pace import guess_pair_seconds
from crucible.matches.spec import Build
from crucible.play.rules import Limit, Rules
from crucible.report.result import Json
from crucible.report.words import count, duration, roughly, table
from crucible.stats.forecast import chance_to_pass, expected_pairs, remaining_pairs
from crucible.stats.sprt import MAX_ELO_BOUND
from crucible.store import Store

# True strengths, as steps from elo0 towards elo1.
_STRENGTHS = (-2, -1, 0, 0.5, 1, 2, 4)
_ROUGH_CLOCK = Limit(1000, 10)
_ROUGH_SECONDS = 600
_MATCHES_SEARCHED = 50


@dataclass(frozen=True)
class Forecast:
    conditions: Conditions
    games_at_once: int
    pair_seconds: float | None

    def seconds(self, pairs: float) -> float | None:
        return None if self.pair_seconds is None else pairs * self.pair_seconds / self.games_at_once

    @property
    def typical_pairs(self) -> float:
        return remaining_pairs(self.conditions.sprt.test(), [0] * 5, 0.0)

    def as_json(self) -> Json:
        sprt = self.conditions.sprt.test()
        strengths = [sprt.elo0 + steps * (sprt.elo1 - sprt.elo0) for steps in _STRENGTHS]
        return {
            "sprt": dict(self.conditions.sprt),
            "limit": str(self.conditions.rules.limit),
            "concurrency": self.games_at_once,
            "max_games": self.conditions.max_games,
            "pair_seconds": self.pair_seconds,
            "typical": self._cost(self.typical_pairs),
            "strengths": [
                {
                    "elo": elo,
                    "chance_to_pass": chance_to_pass(sprt, elo),
                    **self._cost(expected_pairs(sprt, elo)),
                }
                for elo in strengths
            ],
        }

    def text(self) -> str:
        unit = "nElo" if self.conditions.sprt.model == "normalized" else "Elo"
        body = [
            [
                f"{row['elo']:+g}",
                f"{row['chance_to_pass']:.0%}",
                roughly(row["games"]) + " (over max_games)" * (row["games"] > self.conditions.max_games),
                "n/a" if row["hours"] is None else duration(3600 * row["hours"]),
            ]
            for row in self.as_json()["strengths"]
        ]
        then = self.conditions.then if isinstance(self.conditions, Profile) else None
        more = f"\nA pass goes on to another stage. For that one, give --profile {then}." * bool(then)
        return f"{table([f'True {unit}', 'Passes', 'Mean games', 'Time'], body)}\n\n{self.advice()}{more}"

    def advice(self) -> str:
        """How long a typical verdict takes, and how to get a rougher one in minutes."""
        sprt, limit = self.conditions.sprt.test(), self.conditions.rules.limit
        seconds = self.seconds(self.typical_pairs)
        games = f"A typical verdict at {sprt} takes about {roughly(2 * self.typical_pairs)} games"
        if seconds is None:
            return f"{games}. How long they take at {limit} depends on the engine: `crucible doctor` measures it."
        typical = f"{games}: about {duration(seconds)} at {limit}, with {count(self.games_at_once, 'game')} at once."
        if seconds <= _ROUGH_SECONDS:
            return typical
        rough_pair = guess_pair_seconds(replace(self.conditions.rules, limit=_ROUGH_CLOCK)) or 0.0
        change_clock = rough_pair < (self.pair_seconds or 0.0)
        rough = replace(self, pair_seconds=rough_pair) if change_clock else self
        # A test's length goes as the inverse square of the gap between its bounds.
        widening = math.sqrt((rough.seconds(self.typical_pairs) or 0.0) / _ROUGH_SECONDS)
        elo1 = math.ceil((sprt.elo0 + (sprt.elo1 - sprt.elo0) * max(1.0, min(widening, 40.0))) / 5) * 5
        wide = replace(sprt, elo1=min(elo1, MAX_ELO_BOUND))
        keys = [f'time_control = "{_ROUGH_CLOCK}"'] * change_clock + [
            f"sprt = {{ elo0 = {wide.elo0:g}, elo1 = {wide.elo1:g} }}"
        ]
        takes = duration(rough.seconds(remaining_pairs(wide, [0] * 5, 0.0)) or 0.0)
        return (
            f"{typical}\nFor a rougher one in about {takes}, which passes only large gains, put this under [testing]:"
            + "".join(f"\n    {key}" for key in keys)
        )

    def _cost(self, pairs: float) -> Json:
        seconds = self.seconds(pairs)
        return {"games": round(2 * pairs), "hours": None if seconds is None else seconds / 3600}


def known_pair_seconds(store: Store, engine: str, rules: Rules) -> float | None:
    """From the engine's latest match under these rules, or else from the clock."""
    for match in store.matches.latest(_MATCHES_SEARCHED):
        program = match.spec.dev.program
        if (
            isinstance(program, Build)
            and program.engine == engine
            and match.spec.bar.rules == rules
            and match.tally.pairs
        ):
            return match.tally.seconds / match.tally.pairs
    return guess_pair_seconds(rules)
