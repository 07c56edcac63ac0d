"""The question that a sequential probability ratio test asks."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

Model = Literal["normalized", "logistic"]

MAX_ELO_BOUND = 2000


class Verdict(StrEnum):
    H1 = "H1Accepted"
    H0 = "H0Accepted"
    INCONCLUSIVE = "Inconclusive"


@dataclass(frozen=True)
class Sprt:
    """H0: dev is `elo0` stronger than base. H1: it is `elo1` stronger. Raises ValueError if unsound."""

    elo0: float = 0.0
    elo1: float = 5.0
    alpha: float = 0.05
    beta: float = 0.05
    min_games: int = 16
    model: Model = "normalized"

    def __post_init__(self) -> None:
        if not (abs(self.elo0) <= MAX_ELO_BOUND and abs(self.elo1) <= MAX_ELO_BOUND):
            raise ValueError(f"elo0 and elo1 must be between -{MAX_ELO_BOUND} and {MAX_ELO_BOUND}")
        if not self.elo1 - self.elo0 >= 0.001:
            raise ValueError(f"elo0 ({self.elo0:g}) must be less than elo1 ({self.elo1:g})")
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise ValueError("alpha and beta are error rates, above 0 and below 0.5")

    @property
    def bounds(self) -> tuple[float, float]:
        """Wald's bounds on the log-likelihood ratio."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def verdict(self, llr: float, games: int) -> Verdict | None:
        lower, upper = self.bounds
        if games < self.min_games or lower < llr < upper:
            return None
        return Verdict.H1 if llr >= upper else Verdict.H0

    def non_regression(self) -> "Sprt":
        """H0 is a drop as large as the gap between these bounds, and H1 is none."""
        return replace(self, elo0=-min(self.elo1 - self.elo0, MAX_ELO_BOUND), elo1=0.0)

    def __str__(self) -> str:
        return f"[{self.elo0:g}, {self.elo1:g}] {self.model}"
