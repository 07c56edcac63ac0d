"""What a study can ask for.

A study is written as if everything were ready. When something is not, the lab notes the want and raises
Pending, and the runner advances the study again, from the top, once there is news.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from crucible.books.shelf import Shelf
from crucible.config import Config, EngineConfig
from crucible.config.settings import Conditions
from crucible.errors import CrucibleError
from crucible.layout import DataDir
from crucible.matches.referee import closed
from crucible.matches.spec import Arm, Bar, Binary, Build
from crucible.matches.tally import UNSOUND_ADJUDICATION, Conclusion, Tally
from crucible.play.engine import Launch
from crucible.play.options import Options, merge_options
from crucible.play.rules import Rules
from crucible.scheduler import Lane
from crucible.source.builds import BuildFolder
from crucible.source.transport import Remote
from crucible.store import Store
from crucible.studies.records import Stage
from crucible.workers.interface import Done, Task
from crucible.workers.tasks import Compile, Inspect

T = TypeVar("T")
log = logging.getLogger(__name__)


class Pending(Exception):
    """The study cannot go on until something that it asked for is done."""


class ArmError(CrucibleError):
    """One arm cannot play."""

    def __init__(self, message: str, *, is_base: bool, is_build: bool, exit_status: int = 1) -> None:
        super().__init__(message)
        self.is_base, self.is_build, self.exit_status = is_base, is_build, exit_status


@dataclass(frozen=True)
class MatchWant:
    match_id: int
    launches: tuple[Launch, Launch]
    pairs: int


@dataclass
class Site:
    """What all studies share. `crucible match` has no config."""

    data_dir: DataDir
    store: Store
    shelf: Shelf
    config: Config | None = None


class Lab:
    """One study's dealings with the runner."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.store = site.store
        self.lane = Lane.MANUAL
        """Where the wants that follow will queue."""
        self.finished: dict[Task[object], Done] = {}
        self.wanted_tasks: dict[Task[object], Lane] = {}
        self.wanted_matches: dict[MatchWant, Lane] = {}
        self._said: set[str] = set()

    @property
    def config(self) -> Config:
        assert self.site.config is not None
        return self.site.config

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

    def folder(self, build: Build) -> BuildFolder:
        return BuildFolder(self.site.data_dir, build)

    def build_problems(self, *builds: Build) -> list[str]:
        """For each build, "" or what went wrong. Raises Pending."""
        folders = [self.folder(build) for build in builds]
        known = [folder.known_problem() for folder in folders]
        engines = [self.engine(build.engine) for build in builds]
        tasks = [Compile(f, Remote(e.repo), e.build_timeout_seconds) for f, e in zip(folders, engines, strict=True)]
        self.want(*(task for task, problem in zip(tasks, known, strict=True) if problem is None))
        return [self.result(task) if problem is None else problem for task, problem in zip(tasks, known, strict=True)]

    def launches(self, arms: Sequence[Arm], rules: Rules) -> tuple[Launch, Launch]:
        """Build and inspect the dev and base arms. Raises Pending or ArmError."""
        builds = [arm.program for arm in arms if isinstance(arm.program, Build)]
        problems = dict(zip(builds, self.build_problems(*builds), strict=True))
        tasks = []
        for is_base, arm in enumerate(arms):
            if isinstance(arm.program, Build) and (problem := problems[arm.program]):
                message = f"The {_describe(arm, is_base)} does not build: {problem}"
                raise ArmError(message, is_base=bool(is_base), is_build=True)
            tasks.append(Inspect(*self._place(arm.program), arm.options, arm.defaults, rules))
        self.want(*tasks)
        for is_base, task in enumerate(tasks):
            if error := self.finished[task].error:
                message = f"The {_describe(arms[is_base], is_base)} cannot play. {error}"
                raise ArmError(message, is_base=bool(is_base), is_build=False, exit_status=error.exit_status)
        return self.result(tasks[0]), self.result(tasks[1])

    def bar(self, conditions: Conditions, *, sequential: bool = True) -> Bar:
        """Raises InputError if the book cannot be played."""
        return make_bar(self.site.shelf, conditions, sequential=sequential)

    def play(self, stage: Stage, max_games: int) -> Tally:
        """Play a stage to its end, and fix its result. Raises Pending until then."""
        stage.max_games = max_games
        match = self.store.matches.get(stage.match_id)
        if match.tally.conclusion in UNSOUND_ADJUDICATION:
            stage.abandoned_match_id = match.id
            match = self.store.matches.find_or_add(match.spec.without_adjudication())
            stage.match_id = match.id
            self.say_once("Adjudication failed its audit, so the match starts again without it.")
        if not match.tally.conclusion and match.tally.pairs < max_games // 2:
            launches = self.launches((match.spec.dev, match.spec.base), match.spec.bar.rules)
            self.wanted_matches[MatchWant(match.id, launches, max_games // 2)] = self.lane
            raise Pending
        stage.result = match.tally if match.tally.conclusion else closed(match.tally, Conclusion.BUDGET)
        return stage.result

    def _place(self, program: Build | Binary) -> tuple[Path, Path]:
        if isinstance(program, Binary):
            return Path(program.path), Path(program.cwd)
        return self.folder(program).binary, self.folder(program).cwd


def default_options(conditions: Conditions) -> Options:
    return merge_options({"Hash": conditions.hash_mb, "Threads": conditions.engine_threads})


def make_arm(program: Build | Binary, conditions: Conditions, *options: Options) -> Arm:
    return Arm(program, merge_options(*options), default_options(conditions))


def make_bar(shelf: Shelf, conditions: Conditions, *, sequential: bool = True) -> Bar:
    book = shelf.add(conditions.opening_book, conditions.chess960)
    return Bar(conditions.rules, conditions.sprt.test() if sequential else None, book.digest, book.name)


def _describe(arm: Arm, is_base: int) -> str:
    which = arm.program.commit[:8] if isinstance(arm.program, Build) else Path(arm.program.path).name
    return f"{'base' if is_base else 'dev'} arm ({which})"
