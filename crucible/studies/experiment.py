"""Is this commit better than that one? Chooses the arms, then plays each stage in turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from crucible.config import Config, EngineConfig
from crucible.config.settings import Conditions
from crucible.errors import CrucibleError
from crucible.matches.spec import Arm, MatchSpec, digest, option_differences
from crucible.matches.tally import FAILURES, Conclusion
from crucible.scheduler import Lane
from crucible.source import merges
from crucible.source.messages import claimed_bench, profile_trailer
from crucible.source.mirror import Mirror
from crucible.store.codec import decode
from crucible.store.studies import State, Study
from crucible.studies.exercise import was_exercised
from crucible.studies.lab import ArmError, Lab, default_options, make_arm, settings_digest
from crucible.studies.records import SAME_EXECUTABLES, Cure, ExperimentProgress, ExperimentRequest, Pairing, Stage
from crucible.workers.tasks import Bench

ALREADY_IN_MAIN = "Main already has this change."


class Experiment:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.request = decode(ExperimentRequest, study.request)
        self.progress = decode(ExperimentProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        lab.lane = Lane.EXPERIMENT if self.study.branch else Lane.MANUAL
        engine, progress = lab.engine(self.study.engine), self.progress
        if self._has_begun(lab):
            if progress.settings != self._settings(lab.config, engine):
                lab.say_once(f"#{self.study.id} has begun, so it keeps its bar and arms though the config changed.")
        elif ending := self._plan(lab, engine):
            return ending
        while True:
            stage = progress.stages[-1]
            if stage.profile in lab.config.profiles and not self.request.is_confirmation:
                # Stages that have yet to begin follow the config.
                progress.profiles[len(progress.stages) - 1 :] = lab.config.chain(stage.profile)
            result = lab.play(stage, budget(lab.config, stage))
            if result.conclusion != Conclusion.H1 or len(progress.stages) == len(progress.profiles):
                if self.request.feature and result.conclusion == Conclusion.H1:
                    progress.switch_did_nothing = not was_exercised(lab, stage.match_id)
                return State.FAILED if result.conclusion in FAILURES else State.FINISHED, ""
            with self._noting_the_cure(lab):
                self._add_stage(lab, progress.profiles[len(progress.stages)])
            lab.say_once(f"#{self.study.id} passed a stage, and goes on to {progress.stages[-1].profile}.")

    def cure_digest(self, config: Config, cure: Cure, main: str | None) -> str:
        engine = config.engine(self.study.engine)
        recipe = engine.build_cmd, engine.binary_path, engine.working_dir, engine.build_timeout_seconds
        settings: object = recipe
        if not cure.needs_new_recipe:
            named = [config.profiles.get(name) if name else config.testing for name in self.progress.profiles]
            settings = [each and settings_digest(engine, each) for each in named or [config.testing]]
            # An unknown profile is cured by adding it, or by mending the `then` that names it.
            if not (named and all(named)):
                settings = settings, {name: each.then for name, each in config.profiles.items()}
        return digest(settings, main if cure.or_new_main else None)

    def _has_begun(self, lab: Lab) -> bool:
        first = next(iter(self.progress.stages), None)
        return first is not None and (
            first.abandoned_match_id is not None or lab.store.matches.get(first.match_id).started
        )

    def _plan(self, lab: Lab, engine: EngineConfig) -> tuple[State, str] | None:
        """Choose the arms and the first match. Return an ending if no games are needed."""
        progress = self.progress
        progress.stages, progress.profiles, progress.cure = [], [], None
        with self._noting_the_cure(lab):
            return self._choose(lab, Mirror(lab.site.data_dir, engine))

    @contextmanager
    def _noting_the_cure(self, lab: Lab) -> Iterator[None]:
        progress = self.progress
        try:
            yield
        except CrucibleError as error:
            arm = error if isinstance(error, ArmError) else None
            cure = Cure(bool(arm and arm.is_build), bool(arm and arm.base_fails), "")
            progress.cure = replace(cure, digest=self.cure_digest(lab.config, cure, progress.main_commit))
            raise

    def _choose(self, lab: Lab, mirror: Mirror) -> tuple[State, str] | None:
        progress, request, head = self.progress, self.request, self.study.subject
        if request.named_base:
            dev, progress.base_commit, progress.pairing = head, request.named_base, Pairing.AS_NAMED
        elif found := self._pair_with_main(lab, mirror):
            dev = found
        else:
            return State.MERGED, ALREADY_IN_MAIN
        chain = lab.config.chain(choose_profile(lab.config, mirror, head, request))
        progress.profiles = chain[:1] if request.is_confirmation else chain
        progress.settings = self._settings(lab.config, mirror.engine)
        conditions = lab.config.conditions(progress.profiles[0])
        progress.arms = arms = make_arms(mirror, (dev, progress.base_commit), request, conditions)
        # An A/A run was asked for, so it plays.
        may_be_identical = dev != progress.base_commit and _same_options(*arms)
        if may_be_identical and merges.differ_only_in_ignored(mirror, progress.base_commit, dev):
            return State.IDENTICAL, "The two trees differ in nothing but ignore_paths."
        lab.bar(conditions)  # A bad book is better found before a long build than after it.
        lab.launches(arms, conditions.rules)
        self._check_bench(lab, mirror)
        if may_be_identical and lab.are_identical(arms, conditions.rules):
            return State.IDENTICAL, SAME_EXECUTABLES
        self._add_stage(lab, progress.profiles[0])
        return None

    def _pair_with_main(self, lab: Lab, mirror: Mirror) -> str | None:
        """Set the base, and return the commit that plays for the branch. None if main has its change."""
        progress, head = self.progress, self.study.subject
        main = mirror.head_of(mirror.main_branch)
        progress.base_commit = progress.main_commit = main
        progress.main_moved, progress.base_was_dropped = 0, False
        standing = merges.standing(mirror, head, main)
        if standing.in_main:
            return None
        if standing.on_main == head:
            progress.pairing = Pairing.HEADS
            return head
        if standing.on_main and (
            merges.differ_only_in_ignored(mirror, main, standing.on_main)
            or not lab.build_problems(mirror.build(standing.on_main), mirror.build(main))[0]
        ):
            progress.pairing = Pairing.MERGED_ONTO_MAIN
            return standing.on_main
        progress.pairing = Pairing.MERGE_DOES_NOT_BUILD if standing.on_main else Pairing.MERGE_CONFLICTS
        progress.base_commit = standing.fork
        return head

    def _check_bench(self, lab: Lab, mirror: Mirror) -> None:
        head, arguments = self.study.subject, mirror.engine.bench_args
        claim = claimed_bench(mirror.message(head))
        if claim is None or arguments is None:
            return
        build = mirror.build(head)
        if problem := lab.build_problems(build)[0]:
            raise CrucibleError(f"The bench cannot be checked, because {head[:8]} does not build: {problem}")
        nodes = lab.result(Bench(lab.folder(build), tuple(arguments)))
        if nodes != claim:
            raise CrucibleError(
                f"Bench mismatch: the commit message says {claim}, but {head[:8]} gives {nodes}. "
                "Correct the message, or look for a file that was not committed."
            )
        self.progress.checked_bench = nodes

    def _add_stage(self, lab: Lab, profile: str | None) -> None:
        conditions = lab.config.conditions(profile)
        assert self.progress.arms is not None
        dev, base = (replace(arm, defaults=default_options(conditions)) for arm in self.progress.arms)
        bar, seed = lab.bar(conditions), None
        if self.request.feature:
            bar = replace(bar, rules=replace(bar.rules, fresh_state=True))
        elif dev.key == base.key:
            # An A/A run tests the machine as it is today, so old games cannot stand in.
            seed = f"A/A {self.study.id}"
        if self.request.is_confirmation:
            bar, seed = replace(bar, sprt=conditions.sprt.test().non_regression()), f"confirm {self.request.attempt}"
        match = lab.store.matches.find_or_add(MatchSpec(dev, base, bar, self.request.attempt, seed))
        if any(stage.match_id == match.id for stage in self.progress.stages):
            # A stage that repeats an earlier one's conditions is there to confirm it, so it needs its own games.
            seed = f"{match.identity} stage {len(self.progress.stages)}"
            match = lab.store.matches.find_or_add(replace(match.spec, seed=seed))
        self.progress.stages.append(Stage(match.id, conditions.max_games, profile))

    def _settings(self, config: Config, engine: EngineConfig) -> str:
        profile = next(iter(self.progress.profiles), None)
        conditions = config.profiles.get(profile or "", config.testing)
        return settings_digest(engine, conditions)


def budget(config: Config, stage: Stage) -> int:
    """A stage's max_games follows the config, for as long as its profile is there."""
    if stage.profile is not None and stage.profile not in config.profiles:
        return stage.max_games
    return config.conditions(stage.profile).max_games


def choose_profile(config: Config, mirror: Mirror, commit: str, request: ExperimentRequest) -> str | None:
    if request.is_confirmation:
        return request.profile
    # A trailer speaks for its own patch, and not for a release or other test that happens to end with it.
    is_the_patch = request.named_base is None or not (
        request.is_release or request.named_base == commit or mirror.holds(mirror.head_of(mirror.main_branch), commit)
    )
    trailer = profile_trailer(mirror.message(commit)) if is_the_patch else None
    branch = request.dev_ref.removeprefix("refs/heads/").removeprefix("origin/")
    return request.profile or trailer or config.profile_for_branch(branch)


def make_arms(
    mirror: Mirror, commits: tuple[str, str], request: ExperimentRequest, conditions: Conditions
) -> tuple[Arm, Arm]:
    return (
        make_arm(mirror.build(commits[0]), conditions, mirror.engine.options, request.dev_options),
        make_arm(mirror.build(commits[1]), conditions, mirror.engine.options, request.base_options),
    )


def _same_options(dev: Arm, base: Arm) -> bool:
    return not option_differences(dev.all_options, base.all_options)
