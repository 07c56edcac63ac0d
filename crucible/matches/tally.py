"""The running totals of a match, from the dev arm's side."""

from dataclasses import dataclass, field
from enum import StrEnum

from crucible.play.record import ADJUDICATIONS, BREAKDOWNS, DRAW, Ending, Pair
from crucible.stats.sprt import Verdict

AUDIT_EVERY = 20
ARMS = ("dev", "base")


class Conclusion(StrEnum):
    H1 = "h1"
    H0 = "h0"
    BUDGET = "budget"
    END_OF_BOOK = "end_of_book"
    EQUAL_PLAY = "equal_play"
    MOSTLY_FAULTS = "mostly_faults"
    DECIDED_BY_FAULTS = "decided_by_faults"
    BIASED_ADJUDICATION = "biased_adjudication"
    WRONG_ADJUDICATION = "wrong_adjudication"
    HIDDEN_BY_ADJUDICATION = "hidden_by_adjudication"


FAILURES = frozenset({Conclusion.MOSTLY_FAULTS, Conclusion.DECIDED_BY_FAULTS})
UNSOUND_ADJUDICATION = frozenset(
    {Conclusion.BIASED_ADJUDICATION, Conclusion.WRONG_ADJUDICATION, Conclusion.HIDDEN_BY_ADJUDICATION}
)
_VERDICTS = {
    Conclusion.H1: Verdict.H1,
    Conclusion.H0: Verdict.H0,
    Conclusion.BUDGET: Verdict.INCONCLUSIVE,
    Conclusion.END_OF_BOOK: Verdict.INCONCLUSIVE,
    Conclusion.EQUAL_PLAY: Verdict.INCONCLUSIVE,
}


def is_audited(number: int) -> bool:
    return number % AUDIT_EVERY == 0


def dev_points(pair: Pair) -> int:
    """Dev's half points from a pair, 0 to 4."""
    return pair.games[0].result + 2 - pair.games[1].result


@dataclass
class Audit:
    """Adjudicated games that were played out. An error is "for" the arm that gained by it."""

    games: int = 0
    wrong_for_dev: int = 0
    wrong_for_base: int = 0
    pairs_for_dev: int = 0
    pairs_for_base: int = 0

    @property
    def wrong(self) -> int:
        return self.wrong_for_dev + self.wrong_for_base

    def add(self, pair: Pair) -> None:
        gains = [
            sign * (game.result - game.played_out)
            for sign, game in zip((1, -1), pair.games, strict=True)
            if game.played_out is not None
        ]
        self.games += len(gains)
        self.wrong_for_dev += sum(gain > 0 for gain in gains)
        self.wrong_for_base += sum(gain < 0 for gain in gains)
        self.pairs_for_dev += sum(gains) > 0
        self.pairs_for_base += sum(gains) < 0


@dataclass
class WorkerTally:
    pentanomial: list[int] = field(default_factory=lambda: [0] * 5)
    time_losses: int = 0
    clock_factor: float = 1.0
    """Its latest."""

    @property
    def pairs(self) -> int:
        return sum(self.pentanomial)


@dataclass
class Tally:
    pairs: int = 0
    pentanomial: list[int] = field(default_factory=lambda: [0] * 5)
    sound_pentanomial: list[int] = field(default_factory=lambda: [0] * 5)
    """Without the pairs that had a crash, a hang or an illegal move."""
    wins: int = 0
    losses: int = 0
    white_wins: int = 0
    adjudicated: int = 0
    faults: dict[str, dict[Ending, int]] = field(default_factory=lambda: {arm: {} for arm in ARMS})
    late_faults: dict[str, dict[Ending, int]] = field(default_factory=lambda: {arm: {} for arm in ARMS})
    """In games that were played on after adjudication. They decided no result."""
    laps: int = 0
    """How many times the book has run out and been dealt again."""
    audit: Audit = field(default_factory=Audit)
    by_worker: dict[str, WorkerTally] = field(default_factory=dict)
    all_mirrored: bool = True
    all_mirrored_to_end: bool = True
    seconds: float = 0.0
    llr: float | None = None
    conclusion: Conclusion | None = None

    @property
    def games(self) -> int:
        return 2 * self.pairs

    @property
    def draws(self) -> int:
        return self.games - self.wins - self.losses

    @property
    def verdict(self) -> Verdict | None:
        return _VERDICTS.get(self.conclusion) if self.conclusion else None

    def fault_count(self, arm: str, kinds: frozenset[Ending] = frozenset(Ending)) -> int:
        return sum(count for kind, count in self.faults[arm].items() if kind in kinds)

    @property
    def faults_text(self) -> str:
        return "; ".join(
            f"{arm} " + ", ".join(f"{number} × {kind}" for kind, number in sorted(kinds.items())) + when
            for faults, when in ((self.faults, ""), (self.late_faults, " after adjudication"))
            for arm, kinds in faults.items()
            if kinds
        )

    def faults_seen(self, arm: str, kinds: frozenset[Ending] = frozenset(Ending)) -> int:
        """Whether they were scored or not."""
        return self.fault_count(arm, kinds) + sum(n for kind, n in self.late_faults[arm].items() if kind in kinds)

    @property
    def arm_at_fault(self) -> str | None:
        """Which of dev, base or both, if faults made the match fail."""
        if self.conclusion not in FAILURES:
            return None
        kinds = BREAKDOWNS if self.conclusion == Conclusion.DECIDED_BY_FAULTS else frozenset(Ending)
        dev, base = (self.fault_count(arm, kinds) for arm in ARMS)
        return "dev" if dev > 1.5 * base else "base" if base > 1.5 * dev else "both"

    def add(self, pair: Pair) -> None:
        sound = True
        worker = self.by_worker.get(pair.worker) or self.by_worker.setdefault(pair.worker, WorkerTally())
        for dev_is_white, game in zip((True, False), pair.games, strict=True):
            if game.result != DRAW:
                white_won = game.result > DRAW
                self.white_wins += white_won
                self.wins += white_won == dev_is_white
                self.losses += white_won != dev_is_white
            was_adjudicated = game.ending in ADJUDICATIONS
            self.adjudicated += was_adjudicated
            if fault := game.fault:
                counts = (self.late_faults if was_adjudicated else self.faults)[ARMS[fault.by_white != dev_is_white]]
                counts[fault.kind] = counts.get(fault.kind, 0) + 1
                worker.time_losses += game.ending == Ending.FLAG
                sound = sound and game.ending not in BREAKDOWNS
        points = dev_points(pair)
        self.pentanomial[points] += 1
        worker.pentanomial[points] += 1
        worker.clock_factor = pair.clock_factor
        self.sound_pentanomial[points] += sound
        if is_audited(self.pairs):
            self.audit.add(pair)
        self.all_mirrored = self.all_mirrored and pair.mirrored
        self.all_mirrored_to_end = self.all_mirrored_to_end and pair.mirrored_to_end
        self.seconds += pair.seconds
        self.pairs += 1
