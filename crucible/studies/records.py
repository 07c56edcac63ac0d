"""What studies store. Light to import, since every report reads these."""

from dataclasses import dataclass, field
from enum import StrEnum

from crucible.matches.spec import Arm
from crucible.matches.tally import Tally
from crucible.play.options import Options

EXPERIMENT = "experiment"
DUEL = "duel"


@dataclass
class Stage:
    """A study's hold on one match. Its result is fixed here, since another study may play the match on."""

    match_id: int
    max_games: int
    profile: str | None = None
    result: Tally | None = None
    abandoned_match_id: int | None = None
    """The same match with adjudication, which failed its audit."""


class Pairing(StrEnum):
    AS_NAMED = "as_named"
    HEADS = "heads"
    MERGED_ONTO_MAIN = "merged_onto_main"
    MERGE_CONFLICTS = "merge_conflicts"
    MERGE_DOES_NOT_BUILD = "merge_does_not_build"


@dataclass(frozen=True)
class ExperimentRequest:
    """The dev commit is the study's subject."""

    dev_ref: str
    base_ref: str
    title: str
    """The first line of the dev commit's message."""
    named_base: str | None = None
    """The base commit of a manual experiment. A branch's experiment follows main instead."""
    is_release: bool = False
    profile: str | None = None
    dev_options: Options = ()
    base_options: Options = ()
    attempt: int = 1


@dataclass(frozen=True)
class Cure:
    """What would have to change for a failure before any game to be worth another try."""

    needs_new_recipe: bool
    or_new_main: bool
    digest: str


@dataclass
class ExperimentProgress:
    base_commit: str
    main_commit: str | None = None
    """Main's head when the arms were chosen, if they were chosen from it."""
    main_seen: str | None = None
    main_moved: int = 0
    pairing: Pairing = Pairing.HEADS
    arms: tuple[Arm, Arm] | None = None
    profiles: list[str | None] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    checked_bench: int | None = None
    settings: str = ""
    """A digest of the config that the arms and bar came from."""
    cure: Cure | None = None
