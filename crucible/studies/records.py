"""What studies store. Light to import, since every report reads these."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from crucible.matches.spec import Arm, Bar, Build, MatchSpec
from crucible.matches.tally import Tally
from crucible.play.options import Options
from crucible.play.rules import Filters, Limit
from crucible.source.revision import Revision
from crucible.stats.spsa import Parameter
from crucible.store.studies import State

EXPERIMENT = "experiment"
DUEL = "duel"
TIMELINE = "timeline"
HUNT = "hunt"
GATE = "gate"
CENSUS = "census"
TUNE = "tune"
SELFPLAY = "selfplay"
IDLE_SELFPLAY = "idle_selfplay"
DATA_KINDS = SELFPLAY, IDLE_SELFPLAY
JOB_KINDS = TIMELINE, HUNT, GATE, CENSUS, TUNE, *DATA_KINDS

SAME_EXECUTABLES = "The two executables are byte for byte the same, and search alike."


@dataclass
class Stage:
    """A study's hold on one match. Its result is fixed here, since another study may play the match on."""

    match_id: int
    max_games: int
    profile: str | None = None
    result: Tally | None = None
    abandoned_match_id: int | None = None
    """The same match with adjudication, which failed its audit."""


@dataclass(frozen=True)
class Span:
    """Consecutive pairs of one match."""

    match_id: int
    start: int
    stop: int

    @property
    def pairs(self) -> range:
        return range(self.start, self.stop)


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
    feature: str | None = None
    """Set for an ablation."""
    is_confirmation: bool = False
    """Fresh games at non-regression bounds, for a commit that is suspected of a drop."""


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
    switch_did_nothing: bool = False
    """An ablation passed, with no sign but chance that its arms differ."""
    earned_by: str | None = None
    """The earlier head that played these games, if the branch has been rebased or reset since its merge."""
    before_merge: State | None = None
    base_was_dropped: bool = False
    """Main has been rewritten, and the branch carries commits that it has lost."""


@dataclass(frozen=True)
class Setup:
    """What every match of a timeline or hunt shares. The arm is a model, to be given other commits."""

    arm: Arm
    bar: Bar

    @property
    def identity(self) -> str:
        assert isinstance(self.arm.program, Build)
        blank = replace(self.arm, program=replace(self.arm.program, tree=""))
        return MatchSpec(blank, blank, self.bar).identity


@dataclass
class Link:
    """A match between two commits, as of the last time that its study looked."""

    base: str
    dev: str
    match_id: int | None = None
    pairs: int = 0
    is_over: bool = False
    is_identical: bool = False
    has_failed: bool = False
    shows_a_difference: bool = False


@dataclass
class LineProgress:
    line: list[Revision] = field(default_factory=list)
    setup: Setup | None = None
    links: list[Link] = field(default_factory=list)
    unplayable: dict[str, str] = field(default_factory=dict)
    """Why, for each commit that is bridged."""

    def playable(self) -> list[tuple[Revision, bool]]:
        """Each commit not known to be unplayable, and whether it is identical to the one before it here."""
        same = {(link.base, link.dev) for link in self.links if link.is_identical}
        found: list[tuple[Revision, bool]] = []
        unchanged = False
        for revision in self.line:
            unchanged = unchanged and revision.only_ignored
            if revision.commit not in self.unplayable:
                found.append((revision, unchanged or bool(found and (found[-1][0].commit, revision.commit) in same)))
                unchanged = True
        return found


@dataclass
class TimelineProgress(LineProgress):
    wanted: str = ""
    """A digest of the branch, tags and config at the last poll."""
    planned_for: str = ""
    settings: str = ""
    neighbour_pairs: int = 0
    build_seconds: float = 0.0


@dataclass(frozen=True)
class HuntRequest:
    good_ref: str
    bad_ref: str
    profile: str | None = None


class Finding(StrEnum):
    CULPRIT = "culprit"
    RANGE = "range"
    NO_DROP = "no_drop"
    UNCONFIRMED = "unconfirmed"
    OUT_OF_GAMES = "out_of_games"


@dataclass
class HuntProgress(LineProgress):
    max_pairs: int = 0
    confirmation: Link | None = None
    step: tuple[str, str, int] | None = None
    """The two commits now playing, and the pairs that they are to reach."""
    evidence: list[Span] = field(default_factory=list)
    """What the posterior rests on, whichever study played it."""
    posterior: dict[str, float] = field(default_factory=dict)
    suspects: list[str] = field(default_factory=list)
    confidence: float | None = None
    drop_elo: float | None = None
    finding: Finding | None = None

    def steps(self) -> tuple[list[list[str]], list[list[str]]]:
        """The groups of commits that play alike, and the suspects between each group and the next."""
        place = {revision.commit: n for n, revision in enumerate(self.line)}
        same = [(place[link.base], place[link.dev]) for link in self.links if link.is_identical]
        points: list[list[str]] = [[self.line[0].commit]]
        suspects: list[list[str]] = []
        since: list[str] = []
        for n, revision in enumerate(self.line[1:], 1):
            # Between two identical builds, whatever was lost was won back.
            is_cleared = any(base < n <= dev for base, dev in same)
            since += [revision.commit] * (not revision.only_ignored and not is_cleared)
            if revision.commit in self.unplayable or any(base < n < dev for base, dev in same):
                continue
            if since:
                points.append([])
                suspects.append(since)
                since = []
            points[-1].append(revision.commit)
        return points, suspects


@dataclass(frozen=True)
class GateRequest:
    candidate_ref: str
    baseline_ref: str
    baseline_commit: str
    profile: str


@dataclass
class Bout:
    """Candidate and baseline against one opponent, from the same openings."""

    opponent: str
    candidate: Stage
    baseline: Stage


@dataclass
class GateProgress:
    min_score_delta: float = 0.0
    bouts: list[Bout] = field(default_factory=list)
    head_to_head: Stage | None = None
    differences: list[tuple[float, float]] = field(default_factory=list)
    """With their 95% half-widths: over all opponents, and then for each."""
    verdict: str | None = None


@dataclass(frozen=True)
class TuneRequest:
    ref: str
    parameters: tuple[Parameter, ...]
    pairs: int
    profile: str | None = None


@dataclass
class TuneProgress:
    stage: Stage | None = None
    history: list[tuple[int, list[float]]] = field(default_factory=list)
    test_id: int | None = None


@dataclass(frozen=True)
class DataRequest:
    ref: str
    games: int
    output_dir: str
    filters: Filters
    limit: Limit | None = None
    profile: str | None = None
    sources: tuple[Span, ...] = ()
    """Stored pairs to export, instead of playing."""


@dataclass
class DataProgress:
    stage: Stage | None = None
    shards: list[Span] = field(default_factory=list)
    """The pairs that it has claimed, in the order of its files."""
    shards_written: int = 0
    first_unclaimed: int = 0
    """Of the match, by any run, when this one last looked."""
    games: int = 0
    """Those whose rows are written."""
    rows: int = 0
    files: list[str] = field(default_factory=list)

    @property
    def claimed_pairs(self) -> int:
        return sum(len(shard.pairs) for shard in self.shards)
