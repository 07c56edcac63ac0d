"""What a study can ask for.

A study is written as if everything were ready. When something is not, the lab notes the want and raises
Pending, and the runner advances the study again, from the top, once there is news.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import TypeVar, cast

from crucible.books.shelf import Shelf
from crucible.config import Config, EngineConfig
from crucible.config.settings import Conditions
from crucible.errors import CrucibleError, SourceMissing
from crucible.layout import DataDir
from crucible.matches.referee import closed
from crucible.matches.spec import Arm, Bar, Binary, Build, digest
from crucible.matches.tally import UNSOUND_ADJUDICATION, Conclusion, Tally
from crucible.play.engine import Launch
from crucible.play.options import Options, merge_options
from crucible.play.rules import Rules
from crucible.scheduler import Lane
from crucible.source.builds import BuildFolder
from crucible.source.eviction import note_use
from crucible.source.transport import Remote
from crucible.store import Store
from crucible.store.matches import Match
from crucible.store.studies import Study
from crucible.studies.records import Stage
from crucible.workers.fixture import Fixture, TakeFingerprint
from crucible.workers.identity import AreIdentical
from crucible.workers.interface import Done, Task
from crucible.workers.tasks import Compile, Inspect, MendMirror

T = TypeVar("T")
log = logging.getLogger(__name__)

_MEND_SECONDS = 600.0


class Pending(Exception):
    """The study cannot go on until something that it asked for is done."""


class ArmError(CrucibleError):
    """One arm cannot play."""

    def __init__(self, arms: Sequence[Arm], causes: Sequence[str], *, is_build: bool, exit_status: int = 1) -> None:
        """`causes` are dev's and base's, with "" for one that is sound."""
        self.is_base, self.base_fails = not causes[0], bool(causes[1])
        self.cause, self.is_build, self.exit_status = causes[self.is_base], is_build, exit_status
        program = arms[self.is_base].program
        which = program.commit[:8] if isinstance(program, Build) else Path(program.path).name
        both = ", like the base arm," * all(causes)
        super().__init__(f"The {'base' if self.is_base else 'dev'} arm ({which}){both} {self.cause}")


@dataclass(frozen=True)
class MatchWant:
    match_id: int
    fixture: Fixture
    pairs: int
    wake_at: int


@dataclass
class Site:
    """What all studies share. `crucible match` has no config."""

    data_dir: DataDir
    store: Store
    shelf: Shelf
    config: Config | None = None
    cores: int = 1
    """On this machine."""


class Lab:
    """One study's dealings with the runner."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.store = site.store
        self.lane = Lane.MANUAL
        """Where the wants that follow will queue."""
        self.finished: dict[Task[object], Done] = {}
        self.wanted_tasks: dict[Task[object], Lane] = {}
        self.batches: set[Task[object]] = set()
        """Those of the wanted tasks that are parts of one long job."""
        self.wanted_matches: dict[MatchWant, Lane] = {}
        self.memory: dict[object, object] = {}
        """For what is slow to work out again. It lasts only while the study is active."""
        self.builds: set[str] = set()
        """The keys of the builds that it has asked for since it was last advanced."""
        self.has_queued = False
        self._mended_at = -math.inf
        self._said: set[str] = set()

    @property
    def config(self) -> Config:
        assert self.site.config is not None
        return self.site.config

    def forget_wants(self) -> None:
        for wants in (self.wanted_tasks, self.wanted_matches, self.batches, self.builds):
            wants.clear()

    def mend_mirror(self, name: str) -> bool:
        """Have an engine's mirror checked. Raises Pending. Returns whether the study should now try again."""
        if monotonic() - self._mended_at < _MEND_SECONDS:
            return False
        self.want(MendMirror(self.site.data_dir, name, self.engine(name)))
        self.finished.clear()
        self._mended_at = monotonic()
        return True

    def engine(self, name: str) -> EngineConfig:
        """An engine that has left the config leaves its studies waiting, in case it comes back."""
        for engine in self.config.engines:
            if engine.name == name:
                return engine
        raise Pending

    def say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.info("%s", message)

    def want(self, *tasks: Task[object]) -> None:
        """Have the tasks run side by side. Raises Pending until all have ended."""
        missing = [task for task in tasks if task not in self.finished]
        self.wanted_tasks.update(dict.fromkeys(missing, self.lane))
        if missing:
            raise Pending

    def result(self, task: Task[T]) -> T:
        """Raises Pending, or the task's CrucibleError."""
        self.want(task)
        done = self.finished[task]
        if done.error:
            raise done.error
        return cast(T, done.value)

    def first_of(self, batches: Sequence[Task[T]]) -> T:
        """Like `result` for the first, which is then forgotten. The others run meanwhile."""
        if batches[0] not in self.finished:
            self.batches.update(batches)
            self.want(*batches)
        result = self.result(batches[0])
        del self.finished[batches[0]]
        return result

    def folder(self, build: Build) -> BuildFolder:
        return BuildFolder(self.site.data_dir, build)

    def build_problems(self, *builds: Build) -> list[str]:
        """For each build, "" or what went wrong. Raises Pending, or CrucibleError if one could not be tried."""
        self._want_builds(builds)
        return [self._build_problem(build) for build in builds]

    def launches(self, arms: Sequence[Arm], rules: Rules) -> tuple[Launch, Launch]:
        """Build and inspect the dev and base arms. Raises Pending or ArmError."""
        self._want_builds([arm.program for arm in arms if isinstance(arm.program, Build)])
        if any(causes := [self._why_it_does_not_build(arm.program) for arm in arms]):
            raise ArmError(arms, causes, is_build=True)
        tasks = [Inspect(*self._place(arm.program), arm.options, arm.defaults, rules) for arm in arms]
        self.want(*tasks)
        errors = [self.finished[task].error for task in tasks]
        if first := errors[0] or errors[1]:
            causes = [f"cannot play. {error}" if error else "" for error in errors]
            raise ArmError(arms, causes, is_build=False, exit_status=first.exit_status)
        return self.result(tasks[0]), self.result(tasks[1])

    def are_identical(self, arms: tuple[Arm, Arm], rules: Rules) -> bool:
        """For two builds with the same options. Raises Pending or ArmError."""
        dev, base = (self.folder(arm.program) for arm in arms if isinstance(arm.program, Build))
        return self.result(AreIdentical((dev, base), self.launches(arms, rules), rules))

    def bar(self, conditions: Conditions, *, sequential: bool = True) -> Bar:
        """Raises InputError if the book cannot be played."""
        return make_bar(self.site.shelf, conditions, sequential=sequential)

    def queue(self, study: Study) -> Study:
        self.has_queued = True
        return self.store.studies.add(study)

    def play(self, stage: Stage, max_games: int, *, wake_at: int | None = None) -> Tally:
        """Play a stage to its end, and fix its result. Raises Pending until then.

        The study is also advanced when the match has `wake_at` pairs.
        """
        stage.max_games = max_games
        match = self.store.matches.get(stage.match_id)
        if match.tally.conclusion in UNSOUND_ADJUDICATION:
            stage.abandoned_match_id = match.id
            match = self.store.matches.find_or_add(match.spec.without_adjudication())
            stage.match_id = match.id
            self.say_once("Adjudication failed its audit, so the match starts again without it.")
        if not match.tally.conclusion and match.tally.pairs < max_games // 2:
            fixture = self._fixture(match)
            self.wanted_matches[MatchWant(match.id, fixture, max_games // 2, wake_at or max_games // 2)] = self.lane
            raise Pending
        stage.result = match.tally if match.tally.conclusion else closed(match.tally, Conclusion.BUDGET)
        return stage.result

    def _fixture(self, match: Match) -> Fixture:
        arms, rules = (match.spec.dev, match.spec.base), match.spec.bar.rules
        launches = self.launches(arms, rules)
        has_cluster = self.site.config and self.site.config.cluster
        references = [TakeFingerprint(launch, rules) for launch in launches if has_cluster]
        self.want(*references)
        return Fixture(arms, launches, rules, tuple(map(self.result, references)), match.barred)

    def _compile(self, build: Build) -> Compile:
        engine = self.engine(build.engine)
        return Compile(self.folder(build), Remote(engine.repo), engine.build_timeout_seconds)

    def _want_builds(self, builds: Sequence[Build]) -> None:
        self.builds.update(build.key for build in builds)
        missing = [self._compile(build) for build in builds if self.folder(build).known_problem() is None]
        for task in missing:
            # It was built once, and has been deleted since.
            if task in self.finished and not self.finished[task].error:
                del self.finished[task]
        self.want(*missing)

    def _build_problem(self, build: Build) -> str:
        known = self.folder(build).known_problem()
        if known is None:
            return self.result(self._compile(build))
        note_use(self.folder(build).root)
        return known

    def _why_it_does_not_build(self, program: Build | Binary) -> str:
        try:
            problem = self._build_problem(program) if isinstance(program, Build) else ""
        except SourceMissing:
            raise
        except CrucibleError as error:
            problem = str(error)
        return problem and f"does not build: {problem}"

    def _place(self, program: Build | Binary) -> tuple[Path, Path]:
        if isinstance(program, Binary):
            return Path(program.path), Path(program.cwd)
        return self.folder(program).binary, self.folder(program).cwd


def settings_digest(engine: EngineConfig, conditions: Conditions) -> str:
    """Changes when the config would give other arms or another bar."""
    book = conditions.opening_book
    return digest(
        engine.model_dump(exclude={"repo", "experimental_branches", "features"}),
        conditions.model_dump(include=set(Conditions.model_fields) - {"max_games"}),
        book and book.is_file() and book.stat().st_mtime_ns,
    )


def default_options(conditions: Conditions) -> Options:
    return merge_options({"Hash": conditions.hash_mb, "Threads": conditions.engine_threads})


def make_arm(program: Build | Binary, conditions: Conditions, *options: Options) -> Arm:
    return Arm(program, merge_options(*options), default_options(conditions))


def make_bar(shelf: Shelf, conditions: Conditions, *, sequential: bool = True) -> Bar:
    book = shelf.add(conditions.opening_book, conditions.chess960)
    return Bar(conditions.rules, conditions.sprt.test() if sequential else None, book.digest, book.name)
