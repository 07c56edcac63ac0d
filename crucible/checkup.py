"""Try each link from the config to a played game, in this process: what `doctor` and `estimate` report."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from crucible.books.deck import Deck
from crucible.books.shelf import Shelf
from crucible.config import Config, EngineConfig
from crucible.config.settings import Conditions, matches_any
from crucible.daemon.notifier import check_notify
from crucible.errors import CrucibleError
from crucible.layout import DataDir
from crucible.play.engine import Launch
from crucible.play.rules import Limit
from crucible.play.table import Table
from crucible.report.forecast import Forecast, known_pair_seconds
from crucible.report.words import count
from crucible.source.builds import BuildFolder, forget_failures
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.studies.lab import default_options
from crucible.workers.cores import slot_count
from crucible.workers.tasks import Bench, Inspect

_TRIAL_SECONDS = 2.0
_TRIAL_PAIRS = 20
_TRIAL_CLOCK = Limit(500, 10)


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


class Checkup:
    """One engine's main branch, under one profile."""

    def __init__(self, config: Config, engine: EngineConfig, conditions: Conditions) -> None:
        self._config, self._engine, self._conditions = config, engine, conditions
        self._data_dir = DataDir(config.data_dir)
        self.pair_seconds: float | None = None
        """Measured under a node or depth limit, where nothing else can tell it."""

    def checks(self) -> Iterator[Check]:
        """Stops at the first that fails."""
        self._data_dir.create()
        steps = {
            "book": self._book,
            "repo": self._repo,
            "build": self._build,
            "engine": self._start,
            "games": self._play,
        }
        for name, step in steps.items():
            try:
                yield Check(name, True, step())
            except CrucibleError as error:
                yield Check(name, False, str(error))
                return

    def _book(self) -> str:
        shelf, conditions = Shelf(self._data_dir.books), self._conditions
        book = shelf.add(conditions.opening_book, conditions.chess960)
        self._deck = Deck(shelf.open(book.digest), book.name, "checkup", chess960=conditions.chess960, laps=True)
        detail = f"{book.name}, {count(book.size, 'line')}"
        if not conditions.rules.limit.is_timed and 2 * book.size < conditions.max_games:
            detail += f"; under a node or depth limit, a match ends after {2 * book.size:,} games"
        return detail

    def _repo(self) -> str:
        self._mirror = Mirror(self._data_dir, self._engine)
        heads = self._mirror.fetch()
        self._folder = BuildFolder(self._data_dir, self._mirror.build(heads.main_commit))
        globs = self._engine.experimental_branches
        watched = sum(matches_any(branch, globs) for branch in heads.commits)
        return (
            f"{self._mirror.remote.url}, {heads.main} at {heads.main_commit[:8]}, {watched} matching {', '.join(globs)}"
        )

    def _build(self) -> str:
        forget_failures(self._data_dir)
        if problem := self._folder.make(self._mirror.remote, self._engine.build_timeout_seconds):
            raise CrucibleError(problem)
        return str(self._folder.binary)

    def _start(self) -> str:
        folder, conditions = self._folder, self._conditions
        inspect = Inspect(
            folder.binary, folder.cwd, self._engine.options, default_options(conditions), conditions.rules
        )
        self._launch: Launch = inspect.run(Table())
        detail = "speaks UCI; " + (", ".join(f"{name}={value}" for name, value in self._launch.options) or "no options")
        if self._engine.bench_args is not None:
            detail += f"; bench {Bench(folder, tuple(self._engine.bench_args)).run(Table())}"
        return detail

    def _play(self) -> str:
        rules = self._conditions.rules
        if rules.limit.base_ms is not None and rules.limit.base_ms > 2 * (_TRIAL_CLOCK.base_ms or 0):
            # A short clock keeps the check short. It is not the user's clock, so flags do not count.
            rules = replace(rules, limit=_TRIAL_CLOCK, time_margin_ms=5000)
        seconds: list[float] = []
        deadline = time.monotonic() + _TRIAL_SECONDS
        table = Table()
        try:
            while len(seconds) < _TRIAL_PAIRS and time.monotonic() < deadline and (draw := self._deck.draw()):
                pair = table.play_pair((self._launch, self._launch), draw.opening, rules)
                if fault := pair.games[0].fault or pair.games[1].fault:
                    raise CrucibleError(f"{fault.kind}: {fault.detail}\n{fault.stderr}\n{fault.searches[-2]}".strip())
                seconds.append(pair.seconds)
        finally:
            table.clear()
        if not rules.limit.is_timed:
            self.pair_seconds = sum(seconds) / len(seconds)
        return f"{count(2 * len(seconds), 'game')} against itself at {rules.limit}, with no fault"


def check_config(config: Config) -> Check:
    """What the daemon would refuse beyond the file's own form."""
    try:
        check_notify(config.notify)
        (data_dir := DataDir(config.data_dir)).create()
        shelf, usual = Shelf(data_dir.books), (config.testing.opening_book, config.testing.chess960)
        for profile in config.profiles.values():
            if (book := (profile.opening_book, profile.chess960)) != usual:
                shelf.add(*book)
    except CrucibleError as error:
        return Check("config", False, str(error))
    return Check("config", True, f"{count(len(config.engines), 'engine')}; profiles: {', '.join(config.profiles)}")


def forecast(
    config: Config, engine: EngineConfig, store: Store, profile: str | None, measured: float | None = None
) -> Forecast:
    """Under a node or depth limit with no games stored yet, this builds main and times a few."""
    conditions = config.conditions(profile)
    pair_seconds = known_pair_seconds(store, engine.name, conditions.rules) or measured
    # Beside a daemon, a build here would take time from its games.
    if pair_seconds is None and not DataDir(config.data_dir).has_runner():
        checkup = Checkup(config, engine, conditions)
        for _ in checkup.checks():
            pair_seconds = checkup.pair_seconds
    slots = slot_count(config.testing.concurrency, config.testing.engine_threads)
    return Forecast(conditions, max(1, slots // conditions.engine_threads), pair_seconds)
