"""`crucible match`: the same runner as the daemon's, on a store that lasts for this one match."""

import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

import typer

from crucible.books.shelf import Shelf
from crucible.cli.common import INTERRUPTED, print_json
from crucible.cli.progress import Progress, Row
from crucible.config.settings import Conditions
from crucible.daemon.signals import stop_on_signals
from crucible.errors import CrucibleError, InputError
from crucible.layout import DataDir
from crucible.matches.spec import Arm, Binary, MatchSpec, option_differences
from crucible.report.faults import evidence
from crucible.report.games import match_pgn
from crucible.report.result import Result
from crucible.report.words import rows
from crucible.runner.runner import Runner
from crucible.store import Store
from crucible.store.activity import StudyActivity, load_activity
from crucible.store.codec import decode
from crucible.store.studies import OPEN, State, Study
from crucible.studies.duel import add_duel
from crucible.studies.lab import Site, make_bar
from crucible.studies.records import Stage
from crucible.workers.cores import slot_count, warn_if_crowded
from crucible.workers.local import LocalWorkers


def play_duel(
    arms: tuple[Arm, Arm],
    conditions: Conditions,
    *,
    sequential: bool,
    seed: int,
    concurrency: int | None,
    pgn: Path | None,
    as_json: bool,
) -> None:
    with ExitStack() as stack:
        stop = stack.enter_context(stop_on_signals())
        data_dir = DataDir(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crucible-"))))
        site = Site(data_dir, stack.enter_context(Store(data_dir.database)), Shelf(data_dir.books))
        with Progress(sys.stderr) as progress:
            spec = MatchSpec(*arms, make_bar(site.shelf, conditions, sequential=sequential), seed=str(seed))
            duel = _Duel(site.store, add_duel(site.store, spec, conditions.max_games), arms)
            export = _Export(duel, stack.enter_context(_open_pgn(pgn))) if pgn else None
            slots = slot_count(concurrency, spec.threads)
            warn_if_crowded(slots, spec.bar.rules.limit.is_timed)
            with closing(Runner(site, LocalWorkers(slots))) as runner:
                while not (runner.is_idle or stop.is_set()):
                    runner.step()
                    progress.update(duel.rows)
                    if export:
                        export.catch_up()
        if export:
            export.catch_up()
        study = duel.study()
        if study.reason:
            raise runner.last_error or CrucibleError(study.reason)
        duel.show(as_json)
    raise typer.Exit(INTERRUPTED if study.state in OPEN else study.state == State.FAILED)


class _Duel:
    def __init__(self, store: Store, study: Study, arms: tuple[Arm, Arm]) -> None:
        self.store, self.id, self._added = store, study.id, study
        self.dev, self.base = (Path(arm.program.path).name for arm in arms if isinstance(arm.program, Binary))
        self.label = ", ".join([f"{self.dev} vs {self.base}", *option_differences(*(arm.all_options for arm in arms))])

    def study(self) -> Study:
        return self.store.studies.get(self.id) or self._added

    def stage(self) -> Stage:
        return decode(Stage, self.study().progress)

    def rows(self) -> list[Row]:
        activity = load_activity(self.store.database).studies.get(self.id, StudyActivity())
        result = Result.of(self.store, self.stage())
        return [Row(self.label, result.summary, result, activity.seconds_left)]

    def show(self, as_json: bool) -> None:
        result, state = Result.of(self.store, self.stage()), self.study().state
        faults = evidence(self.store, result)
        if as_json:
            print_json({**result.as_json(), "state": state, "evidence": [each.as_json() for each in faults]})
            if state == State.FAILED:
                typer.echo(f"Error: {result.reason}", err=True)
            return
        status = result.verdict or ("interrupted" if state in OPEN else state)
        summary = rows([("Match", self.label), ("Result", status), ("Why", result.reason), *result.rows()])
        print("\n\n".join([summary, *(each.text() for each in faults)]))


class _Export:
    """Appends games to the user's file as they are stored."""

    def __init__(self, duel: _Duel, file: TextIO) -> None:
        self._duel, self._file = duel, file
        self._start = file.tell() if file.seekable() else None
        self._match_id, self._pairs = duel.stage().match_id, 0

    def catch_up(self) -> None:
        duel = self._duel
        match = duel.store.matches.get(duel.stage().match_id)
        if match.id != self._match_id:
            # The match started again without adjudication, and the games so far no longer count.
            self._match_id, self._pairs = match.id, 0
            if self._start is not None:
                self._file.truncate(self._start)
        new, self._pairs = range(self._pairs, match.tally.pairs), match.tally.pairs
        self._file.writelines(match_pgn(duel.store, match.id, new, duel.label, duel.dev, duel.base))
        self._file.flush()


def _open_pgn(path: Path) -> TextIO:
    try:
        return path.open("a", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
