"""Training data: from one revision against itself, or from the games of a stored match."""

import itertools
import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from crucible.errors import CrucibleError
from crucible.matches.spec import Arm, Build, MatchSpec
from crucible.matches.tally import FAILURES
from crucible.play.training import FORMATS, Player
from crucible.scheduler import Lane
from crucible.source.mirror import Mirror
from crucible.store.codec import decode
from crucible.store.matches import Match
from crucible.store.studies import State, Study
from crucible.studies.lab import Lab, Pending, make_arm
from crucible.studies.records import IDLE_SELFPLAY, SELFPLAY, DataProgress, DataRequest, Stage
from crucible.workers.data_tasks import WriteShard

SHARD_PAIRS = 250
CAP_REACHED = "The output folder has reached training.max_gb."
# Random first moves part a pair's two games, and make a second lap of the book as new as the first.
_RANDOM_PLIES = 2


class Selfplay:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.request = decode(DataRequest, study.request)
        self.progress = decode(DataProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        lab.lane = Lane.IDLE if self.study.kind == IDLE_SELFPLAY else Lane.MANUAL
        request, progress = self.request, self.progress
        stage = progress.stage = progress.stage or self._plan(lab)
        if request.source_match is None:
            self._play(lab, stage)
        match = lab.store.matches.get(stage.match_id)
        # Only whole shards, until the last: each then has the same games, however often it is written.
        while ready := [pairs for pairs in self._shards(lab.site.cores) if pairs.stop <= match.tally.pairs]:
            tasks = [
                self._task(lab, match, pairs) for pairs in ready[: 1 if self.study.kind == IDLE_SELFPLAY else None]
            ]
            written = lab.first_of(tasks)
            progress.games, progress.rows = progress.games + written.games, progress.rows + written.rows
            progress.files += [f"{tasks[0].stem.name}.{suffix}" for suffix in FORMATS if written.games]
            if written.games < len(tasks[0].games):
                return State.FINISHED, CAP_REACHED
        if progress.games < request.games:
            if match.tally.conclusion:
                raise CrucibleError("The match ended before it had played all the games.")
            raise Pending
        return State.FINISHED, ""

    def _play(self, lab: Lab, stage: Stage) -> None:
        progress, before = self.progress, stage.match_id
        played = lab.store.matches.get(before).tally.pairs
        wake_at = played + SHARD_PAIRS - (played - progress.first_pair) % SHARD_PAIRS
        with suppress(Pending):
            result = lab.play(stage, 2 * progress.first_pair + self.request.games + 1, wake_at=wake_at)
            if result.conclusion in FAILURES:
                raise CrucibleError(f"Most games ended in a fault ({result.faults_text}).")
        if stage.match_id != before:
            # Adjudication failed its audit, so the results in these files cannot be trusted.
            for name in progress.files:
                Path(self.request.output_dir, name).unlink(missing_ok=True)
            self.progress = DataProgress(stage, self._first_free_pair(lab, stage.match_id))
            lab.wanted_matches.clear()
            self._play(lab, stage)
            raise Pending

    def _plan(self, lab: Lab) -> Stage:
        request = self.request
        if request.source_match is not None:
            return Stage(request.source_match, request.games)
        mirror = Mirror(lab.site.data_dir, lab.engine(self.study.engine))
        conditions = lab.config.conditions(request.profile)
        arm = make_arm(mirror.build(self.study.subject), conditions, mirror.engine.options)
        bar = lab.bar(conditions, sequential=False)
        rules = replace(bar.rules, limit=request.limit or bar.rules.limit, random_plies=_RANDOM_PLIES)
        match = lab.store.matches.find_or_add(MatchSpec(arm, arm, replace(bar, rules=rules)))
        self.progress.first_pair = self._first_free_pair(lab, match.id)
        return Stage(match.id, request.games)

    def _first_free_pair(self, lab: Lab, match_id: int) -> int:
        """Runs on one revision share a match and take its pairs in turn, so that none repeats another's games."""
        studies = (s for s in lab.store.studies.open() if s.kind in (SELFPLAY, IDLE_SELFPLAY) and s.id != self.study.id)
        others = [
            run for run in map(Selfplay, studies) if run.progress.stage and run.progress.stage.match_id == match_id
        ]
        ends = [run.progress.first_pair + (run.request.games + 1) // 2 for run in others]
        return max([lab.store.matches.get(match_id).tally.pairs, *ends])

    def _shards(self, most: int) -> list[range]:
        first = self.progress.first_pair
        end = first + (self.request.games + 1) // 2
        starts = range(first + (self.progress.games + 1) // 2, end, SHARD_PAIRS)
        return [range(start, min(start + SHARD_PAIRS, end)) for start in starts[: most + 1]]

    def _task(self, lab: Lab, match: Match, pairs: range) -> WriteShard:
        request, folder = self.request, Path(self.request.output_dir)
        players = self._player(match.spec.dev), self._player(match.spec.base)
        done = pairs.start - self.progress.first_pair
        stored = itertools.islice(lab.store.matches.games(match.id, pairs), request.games - 2 * done)
        games = tuple((g.opening, g.game, players if g.dev_is_white else (players[1], players[0])) for g in stored)
        name = f"{self.study.engine}-{match.identity[:8]}-{self.study.id}-{done // SHARD_PAIRS + 1:05}"
        room = math.inf
        if self.study.kind == IDLE_SELFPLAY:
            room = lab.config.training.max_bytes - folder_bytes(folder, but_for=name)
        return WriteShard(folder / name, match.id, games, match.spec.bar.rules.chess960, request.filters, room)

    def _player(self, arm: Arm) -> Player:
        program = arm.program
        if not isinstance(program, Build):
            return Player(Path(program.path).name, program.content)
        return Player(program.engine, program.commit if self.request.source_match else self.study.subject)


def folder_bytes(folder: Path, but_for: str = "") -> int:
    return sum(path.stat().st_size for suffix in FORMATS for path in folder.glob(f"*.{suffix}") if path.stem != but_for)
