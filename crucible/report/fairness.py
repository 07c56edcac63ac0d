"""What an A/A run says of the set-up."""

from dataclasses import asdict, dataclass

from crucible.matches.tally import ARMS, Tally
from crucible.play.record import BREAKDOWNS, Ending
from crucible.report.result import Json
from crucible.stats.elo import Estimate

# Wider than 95%, because an SPRT stops on a streak and so exaggerates.
_UNLIKELY_LOS = 0.002
_TOLERATED_TIME_LOSSES = 0.005
_LOPSIDED_SCORE = 0.9


@dataclass(frozen=True)
class Fairness:
    elo_consistent_with_zero: bool
    time_losses: int
    few_time_losses: bool
    white_score: float
    colours_balanced: bool
    breakdowns: int

    @classmethod
    def of(cls, tally: Tally) -> "Fairness":
        """The tally must have games."""
        estimate = Estimate.of(tally.pentanomial)
        near_zero = estimate.elo == 0 if estimate.los is None else _UNLIKELY_LOS < estimate.los < 1 - _UNLIKELY_LOS
        flags = sum(tally.faults[arm].get(Ending.FLAG, 0) for arm in ARMS)
        white = (tally.white_wins + tally.draws / 2) / tally.games
        balanced = 1 - _LOPSIDED_SCORE <= white <= _LOPSIDED_SCORE
        breakdowns = sum(tally.faults_seen(arm, BREAKDOWNS) for arm in ARMS)
        return cls(near_zero, flags, flags <= _TOLERATED_TIME_LOSSES * tally.games, white, balanced, breakdowns)

    @property
    def looks_fair(self) -> bool:
        return self.elo_consistent_with_zero and self.few_time_losses and self.colours_balanced and not self.breakdowns

    def as_json(self) -> Json:
        return {"looks_fair": self.looks_fair, **asdict(self)}

    def text(self) -> str:
        elo = "consistent with zero" if self.elo_consistent_with_zero else "not consistent with zero"
        flags = "" if self.few_time_losses else " (lower concurrency, or lengthen the clock)"
        colours = "" if self.colours_balanced else " (the book is too one-sided for this engine)"
        broken = f"; crashes, hangs or illegal moves: {self.breakdowns}" * bool(self.breakdowns)
        return (
            f"The set-up {'looks' if self.looks_fair else 'does not look'} fair: Elo is {elo}; "
            f"time losses: {self.time_losses}{flags}{broken}; "
            f"colour balance: White scored {self.white_score:.0%}{colours}."
        )
