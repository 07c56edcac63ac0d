"""How has the engine changed? Matches each commit of a branch against its predecessor, and further back."""

from dataclasses import replace

from crucible.config import Config
from crucible.config.settings import Conditions
from crucible.errors import InputError
from crucible.matches.spec import digest
from crucible.source.builds import TIMED_OUT, forget_failures
from crucible.source.history import line_of_commits
from crucible.source.mirror import Heads, Mirror
from crucible.stats.elo import differs_from_level
from crucible.stats.forecast import expected_pairs
from crucible.store import Store
from crucible.store.codec import decode, encode
from crucible.store.studies import State, Study
from crucible.studies.lab import Lab, Pending, make_arm, settings_digest
from crucible.studies.links import CannotPlay, Linker, find_link
from crucible.studies.records import TIMELINE, Setup, TimelineProgress
from crucible.studies.steering import retire
from crucible.studies.timeline_plan import Played, Point, Step, next_round

PROFILE = "timeline"
DEFAULT_COMMITS = 100
# A second match keeps the cores busy while the first waits for a build or for its last pair.
_STEPS_AT_ONCE = 2


class Timeline:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.progress = decode(TimelineProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        mirror, conditions = Mirror(lab.site.data_dir, lab.engine(self.study.engine)), _conditions(lab.config)
        linker = Linker(lab, mirror, self._catch_up(lab, mirror, conditions))
        sprt, fixed = conditions.sprt.test(), lab.config.testing.progression_games
        neighbour_pairs = (fixed or conditions.max_games) // 2
        # Long links need no verdict. They stop at about the length of the longest tests.
        long_pairs = (
            neighbour_pairs if fixed else min(neighbour_pairs, round(expected_pairs(sprt, (sprt.elo0 + sprt.elo1) / 2)))
        )
        self.progress.neighbour_pairs = neighbour_pairs
        while True:
            commits, steps = self._plan(neighbour_pairs, long_pairs)
            if not steps:
                return State.FINISHED, ""
            waiting = 0
            for step in steps:
                link, lab.lane = find_link(self.progress.links, commits[step.base], commits[step.dev]), step.lane
                try:
                    tally = linker.play(link, step.pairs, sprt if step.is_between_neighbours and not fixed else None)
                except Pending:
                    waiting += 1
                    if waiting == _STEPS_AT_ONCE:
                        break
                    continue
                except CannotPlay as error:
                    self.progress.unplayable[error.commit] = str(error)
                    waiting = 0
                    break
                link.shows_a_difference |= tally is not None and differs_from_level(tally.pentanomial)
            if waiting:
                raise Pending

    def _catch_up(self, lab: Lab, mirror: Mirror, conditions: Conditions) -> Setup:
        """Follow the branch and the config. Games are found again by identity, so nothing is lost by this."""
        progress, engine = self.progress, mirror.engine
        if progress.setup and progress.planned_for == progress.wanted:
            return progress.setup
        head = mirror.head_of(str(self.study.branch))
        try:
            start = mirror.resolve(engine.start_from) if engine.start_from else None
            progress.line = line_of_commits(mirror, head, start, DEFAULT_COMMITS)
        except InputError as error:
            raise InputError(f"start_from: {error}") from error
        setup = Setup(make_arm(mirror.build(head), conditions, engine.options), lab.bar(conditions))
        settings = digest(setup.identity, bool(lab.config.testing.progression_games))
        if settings != progress.settings:
            progress.links, progress.unplayable = [], {}
        if 0 < progress.build_seconds < engine.build_timeout_seconds:
            forget_failures(lab.site.data_dir)
            progress.unplayable = {commit: why for commit, why in progress.unplayable.items() if TIMED_OUT not in why}
        progress.build_seconds = engine.build_timeout_seconds
        commits = {revision.commit for revision in progress.line}
        progress.links = [link for link in progress.links if {link.base, link.dev} <= commits]
        progress.setup, progress.settings, progress.planned_for = setup, settings, progress.wanted
        return setup

    def _plan(self, neighbour_pairs: int, long_pairs: int) -> tuple[list[str], list[Step]]:
        playable = self.progress.playable()
        place = {revision.commit: n for n, (revision, _) in enumerate(playable)}
        played = {
            (place[link.base], place[link.dev]): Played(link.pairs, link.is_over, link.shows_a_difference)
            for link in self.progress.links
            if link.base in place and link.dev in place
        }
        points = [Point(r.depth, bool(r.tags), r.keeps_bench, is_identical) for r, is_identical in playable]
        return list(place), next_round(points, played, neighbour_pairs, long_pairs)


def follow_timelines(store: Store, config: Config, mirror: Mirror, heads: Heads) -> list[Study]:
    """Keep a timeline for each main branch, and wake it when the branch, the tags or the config change."""
    engine = mirror.engine
    branches = [branch for branch in engine.branches or [heads.main] if branch in heads.commits]
    settings = (
        settings_digest(engine, _conditions(config)),
        _conditions(config).max_games,
        config.testing.progression_games,
    )
    tags = mirror.refs("refs/tags/")
    timelines = []
    with store.database.transaction():
        known = {study.branch: study for study in store.studies.of_kind(TIMELINE, engine.name)}
        for branch in branches:
            study = known.pop(branch, None) or store.studies.add(
                Study(kind=TIMELINE, engine=engine.name, branch=branch, request="{}")
            )
            progress, wanted = decode(TimelineProgress, study.progress), digest(heads.commits[branch], tags, settings)
            if progress.wanted != wanted:
                after = replace(study, progress=encode(replace(progress, wanted=wanted)))
                if study.state in (State.FINISHED, State.FAILED):
                    after = replace(after, state=State.QUEUED, reason="")
                study = store.studies.update(study, after) or study
            timelines.append(study)
        for study in known.values():
            retire(store, study, State.CANCELLED, "The branch was deleted, or is no longer watched.")
    return timelines


def profile_name(config: Config) -> str | None:
    return PROFILE if PROFILE in config.profiles else None


def _conditions(config: Config) -> Conditions:
    return config.conditions(profile_name(config))
