"""What a free core does next: a pure decision over the claims on it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum

EXPERIMENT_SHARE = 0.25
# Each second that one claim has waited longer than another counts as this much less work to do.
AGEING = 0.1
# Starting two engines takes up to a second or so. A core stays with a match for long enough to repay that,
# and then leaves only for one that is clearly nearer its end.
STINT_SECONDS = 5.0
STICKINESS = 0.9


class Lane(IntEnum):
    """Lower goes first."""

    HUNT = 0
    MANUAL = 1
    EXPERIMENT = 2
    MAIN_HEAD = 3
    TAGS = 4
    RECENT = 5
    BACKFILL = 6
    IDLE = 7

    @property
    def is_background(self) -> bool:
        """Nobody is waiting for it, so it gives way at once."""
        return self > Lane.EXPERIMENT


@dataclass(frozen=True)
class Claim:
    key: Hashable
    lane: Lane
    asked_at: float
    seconds_left: float | None = None
    """How long it is expected to take on all the cores. None for a build, or a match not yet begun."""
    recent_seconds: float = 0.0
    """The core time that it has had lately."""
    width: int = 1


@dataclass(frozen=True)
class Seat:
    """The match whose engines a core has running, and for how long it has had them."""

    key: Hashable
    seconds: float


def choose(claims: Sequence[Claim], seat: Seat | None = None) -> Claim:
    """Pick one of the claims, of which there must be at least one."""
    top = min(claim.lane for claim in claims)
    contenders = [claim for claim in claims if claim.lane <= max(top, Lane.EXPERIMENT)]
    # Whatever has not begun goes first, so that a push soon shows whether it builds and plays.
    if unbegun := [claim for claim in contenders if claim.seconds_left is None]:
        return min(unbegun, key=lambda claim: (claim.lane, claim.asked_at))
    seated = next((claim for claim in contenders if seat and claim.key == seat.key), None)
    if seated and seat and seat.seconds < STINT_SECONDS:
        return seated
    lane = Lane.EXPERIMENT if _experiments_are_owed(contenders) else top
    return min((claim for claim in contenders if claim.lane == lane), key=lambda c: _cost(c, c is seated))


def finishing_order(claims: Sequence[Claim]) -> list[Claim]:
    """The order in which the claims would be served, if their forecasts held."""
    return sorted(claims, key=lambda claim: (claim.lane, _cost(claim, False)))


def _cost(claim: Claim, is_seated: bool) -> float:
    return (claim.seconds_left or 0.0) * (STICKINESS if is_seated else 1.0) + AGEING * claim.asked_at


def _experiments_are_owed(claims: Sequence[Claim]) -> bool:
    theirs = [claim.recent_seconds for claim in claims if claim.lane == Lane.EXPERIMENT]
    return bool(theirs) and sum(theirs) < EXPERIMENT_SHARE * sum(claim.recent_seconds for claim in claims)
