"""A run that makes training data."""

from functools import cached_property

from crucible.matches.tally import UNSOUND_ADJUDICATION
from crucible.report.result import Json
from crucible.report.view import View
from crucible.report.words import count
from crucible.scheduler import Lane
from crucible.store.codec import decode
from crucible.store.studies import OPEN, State
from crucible.studies.records import IDLE_SELFPLAY, DataProgress, DataRequest, Span


class SelfplayView(View):
    @cached_property
    def request(self) -> DataRequest:
        return decode(DataRequest, self.study.request)

    @cached_property
    def progress(self) -> DataProgress:
        return decode(DataProgress, self.study.progress)

    @property
    def default_name(self) -> str:
        request = self.request
        return f"Data from {request.ref}" if request.sources else f"Self-play of {request.ref} at {request.limit}"

    @property
    def default_lane(self) -> Lane:
        return Lane.IDLE if self.study.kind == IDLE_SELFPLAY else Lane.MANUAL

    @property
    def is_news(self) -> bool:
        return self.study.kind != IDLE_SELFPLAY or self.study.state == State.FAILED

    @property
    def match_ids(self) -> list[int]:
        return [self.progress.stage.match_id] if self.progress.stage else []

    @property
    def spans(self) -> list[Span]:
        return self.progress.shards

    @cached_property
    def doubts(self) -> list[str]:
        tallies = (self.store.matches.get(number).tally for number in {span.match_id for span in self.spans})
        if not any(tally.conclusion in UNSOUND_ADJUDICATION for tally in tallies):
            return []
        return ["Adjudication has since failed its audit, so these rows may have wrong results. Delete its files."]

    @property
    def seconds_left(self) -> float | None:
        return self.activity.seconds_left

    @property
    def headline(self) -> str:
        progress, wanted = self.progress, self.request.games
        if not (progress.stage or progress.shards):
            return self.study.state
        played = 2 * progress.claimed_pairs
        if progress.stage and self.study.state in OPEN:
            played += self.store.matches.get(progress.stage.match_id).tally.games - 2 * progress.first_unclaimed
        written = f"{count(progress.rows, 'row')} written from {progress.games:,}"
        return f"{min(wanted, max(0, played)):,} of {count(wanted, 'game')} played, {written}"

    def facts(self) -> list[tuple[str, str]]:
        files = self.progress.files
        named = ", ".join(files if len(files) <= 2 else [files[0], "…", files[-1]])
        return [("Folder", self.request.output_dir), ("Files", named)]

    def as_json(self) -> Json:
        return {
            **super().as_json(),
            "revision": self.study.subject or None,
            "games": self.progress.games,
            "max_games": self.request.games,
            "rows": self.progress.rows,
            "output_dir": self.request.output_dir,
            "summary": self.headline,
        }

    def full_json(self) -> Json:
        return {**self.as_json(), "files": [f"{self.request.output_dir}/{name}" for name in self.progress.files]}
