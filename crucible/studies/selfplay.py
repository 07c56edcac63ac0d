"""Training data: from one revision against itself, or from the games of a stored match."""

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
from crucible.store.studies import ACTIVE, State, Study
from crucible.studies.lab import Lab, Pending, make_arm
from crucible.studies.records import DATA_KINDS, IDLE_SELFPLAY, SELFPLAY, DataProgress, DataRequest, Span, Stage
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
        lab.lane, progress = Lane.IDLE if self.study.kind == IDLE_SELFPLAY else Lane.MANUAL, self.progress
        if self.request.sources:
            progress.shards = progress.shards or self._stored_shards()
        elif self._pairs_left:
            progress.stage = progress.stage or self._plan(lab)
            self._play(lab, progress.stage)
        return self._write(lab)

    def _write(self, lab: Lab) -> tuple[State, str]:
        progress, at_once = self.progress, 1 if self.study.kind == IDLE_SELFPLAY else lab.site.cores + 1
        while waiting := range(progress.shards_written, len(progress.shards))[:at_once]:
            tasks = [self._task(lab, number) for number in waiting]
            written = lab.first_of(tasks)
            progress.shards_written += 1
            progress.games, progress.rows = progress.games + written.games, progress.rows + written.rows
            progress.files += [f"{tasks[0].stem.name}.{suffix}" for suffix in FORMATS if written.games]
            if written.games < len(tasks[0].games):
                return State.FINISHED, CAP_REACHED
        if self._pairs_left:
            raise Pending
        return State.FINISHED, ""

    @property
    def _pairs_left(self) -> int:
        return (self.request.games + 1) // 2 - self.progress.claimed_pairs

    def _stored_shards(self) -> list[Span]:
        shards, left = [], self._pairs_left
        for source in self.request.sources:
            pairs = source.pairs[:left]
            shards += [Span(source.match_id, n, min(n + SHARD_PAIRS, pairs.stop)) for n in pairs[::SHARD_PAIRS]]
            left -= len(pairs)
        return shards

    def _play(self, lab: Lab, stage: Stage) -> None:
        """Runs on one revision share a match, and claim its pairs once they are played, so no two have the same."""
        progress, match = self.progress, lab.store.matches.get(stage.match_id)
        played, left = match.tally.pairs, self._pairs_left
        free = max(progress.first_unclaimed, lab.store.studies.first_unclaimed_pair(DATA_KINDS, match.id))
        gives_way = self.study.kind == IDLE_SELFPLAY and _is_played_by_request(lab, match.id)
        budget = max(free + left, (played + 1) * gives_way)
        with suppress(Pending):
            result = lab.play(stage, 2 * budget, wake_at=played + SHARD_PAIRS - (played - free) % SHARD_PAIRS)
            if result.conclusion in FAILURES:
                raise CrucibleError(f"Most games ended in a fault ({result.faults_text}).")
        if stage.match_id != match.id:
            # Adjudication failed its audit, so the results in these files cannot be trusted.
            for name in progress.files:
                Path(self.request.output_dir, name).unlink(missing_ok=True)
            lab.say_once("Earlier runs of self-play at this revision may have wrong results. Their pages say which.")
            self.progress = DataProgress(stage)
            lab.wanted_matches.clear()
            return self._play(lab, stage)
        # Only whole shards, until the last: each then has the same games, however the run was interrupted.
        while left and not gives_way and (stop := free + min(left, SHARD_PAIRS)) <= played:
            progress.shards.append(Span(match.id, free, stop))
            free, left = stop, left - (stop - free)
        progress.first_unclaimed = free
        return None

    def _plan(self, lab: Lab) -> Stage:
        request, mirror = self.request, Mirror(lab.site.data_dir, lab.engine(self.study.engine))
        conditions = lab.config.conditions(request.profile)
        arm = make_arm(mirror.build(self.study.subject), conditions, mirror.engine.options)
        bar = lab.bar(conditions, sequential=False)
        rules = replace(bar.rules, limit=request.limit or bar.rules.limit, random_plies=_RANDOM_PLIES)
        return Stage(lab.store.matches.find_or_add(MatchSpec(arm, arm, replace(bar, rules=rules))).id, request.games)

    def _task(self, lab: Lab, number: int) -> WriteShard:
        request, folder, shard = self.request, Path(self.request.output_dir), self.progress.shards[number]
        match = lab.store.matches.get(shard.match_id)
        players = self._player(match.spec.dev), self._player(match.spec.base)
        stored = list(lab.store.matches.games(match.id, shard.pairs))
        if request.games % 2 and number == len(self.progress.shards) - 1 and not self._pairs_left:
            del stored[-1:]
        games = tuple((g.opening, g.game, players if g.dev_is_white else (players[1], players[0])) for g in stored)
        name = f"{self.study.engine}-{match.identity[:8]}-{self.study.id}-{number + 1:05}"
        room = math.inf
        if self.study.kind == IDLE_SELFPLAY:
            room = lab.config.training.max_bytes - folder_bytes(folder, but_for=name)
        return WriteShard(folder / name, match.id, games, match.spec.bar.rules.chess960, request.filters, room)

    def _player(self, arm: Arm) -> Player:
        program = arm.program
        if not isinstance(program, Build):
            return Player(Path(program.path).name, program.content)
        return Player(program.engine, program.commit if self.request.sources else self.study.subject)


def _is_played_by_request(lab: Lab, match_id: int) -> bool:
    runs = (Selfplay(study) for study in lab.store.studies.open() if study.kind == SELFPLAY and study.state in ACTIVE)
    return any(run.progress.stage and run.progress.stage.match_id == match_id for run in runs)


def folder_bytes(folder: Path, but_for: str = "") -> int:
    return sum(path.stat().st_size for suffix in FORMATS for path in folder.glob(f"*.{suffix}") if path.stem != but_for)
