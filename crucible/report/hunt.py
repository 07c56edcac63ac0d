"""A regression hunt: what it found, how sure it is, and what it played."""

from functools import cached_property

from crucible.report.result import Json, Result
from crucible.report.timeline import links_table
from crucible.report.view import View
from crucible.report.words import Table, count
from crucible.scheduler import Lane
from crucible.store.codec import decode
from crucible.studies.records import Finding, HuntProgress, HuntRequest, Link

_SUSPECTS_SHOWN = 10


class HuntView(View):
    @cached_property
    def request(self) -> HuntRequest:
        return decode(HuntRequest, self.study.request)

    @cached_property
    def progress(self) -> HuntProgress:
        return decode(HuntProgress, self.study.progress)

    @property
    def default_name(self) -> str:
        return f"Hunt {self.request.good_ref} → {self.request.bad_ref}"

    @property
    def default_lane(self) -> Lane:
        return Lane.HUNT

    @cached_property
    def matches(self) -> list[tuple[Link, Result]]:
        links = filter(None, (self.progress.confirmation, *self.progress.links))
        found = [(link, self.store.matches.get(link.match_id)) for link in links if link.match_id]
        return [(link, Result.of_match(match)) for link, match in found if match.tally.pairs]

    @property
    def games(self) -> int:
        return sum(result.tally.games for _, result in self.matches)

    @property
    def culprit(self) -> str | None:
        return self.progress.suspects[0] if self.progress.finding == Finding.CULPRIT else None

    @property
    def suspects(self) -> list[str]:
        return [] if self.progress.finding in (Finding.NO_DROP, Finding.UNCONFIRMED) else self.progress.suspects

    @property
    def status(self) -> str:
        return self.progress.finding.replace("_", " ") if self.progress.finding else self.study.state

    @property
    def headline(self) -> str:
        progress, suspects, games = self.progress, self.suspects, count(self.games, "game")
        ends = self.matches[0][1].figures.elo_text if self.matches else "no different"
        if progress.finding == Finding.NO_DROP:
            return (
                f"There is no drop to find: {self.request.bad_ref} is {ends} against {self.request.good_ref} ({games})."
            )
        if progress.finding == Finding.UNCONFIRMED:
            return f"No drop could be confirmed ({ends} Elo in {games}). Raise max_games, or use a larger book."
        if not suspects:
            return f"confirming that there is a drop: {ends} Elo in {games}" if self.matches else self.study.state
        sure = f"confidence {progress.confidence:.1%}, a drop of about {-(progress.drop_elo or 0):.0f} Elo, {games}"
        if self.culprit:
            return f"The first bad commit is {self.culprit[:12]} {self._title(self.culprit)} ({sure})."
        where = f"{count(len(suspects), 'commit')} from {suspects[0][:8]} to {suspects[-1][:8]}"
        why = {Finding.RANGE: " Commits that cannot play hide which one.", Finding.OUT_OF_GAMES: " The games ran out."}
        return f"The drop is among {where} ({sure})." + (why[progress.finding] if progress.finding else "")

    def as_json(self) -> Json:
        progress, suspects = self.progress, self.suspects
        return {
            **super().as_json(),
            "good_commit": progress.line[0].commit,
            "bad_commit": self.study.subject,
            "finding": progress.finding,
            "culprit": self.culprit,
            "confidence": progress.confidence if suspects else None,
            "range": suspects,
            "drop_elo": progress.drop_elo if suspects else None,
            "games": self.games,
            "summary": self.headline,
        }

    def full_json(self) -> Json:
        progress = self.progress
        return {
            **self.as_json(),
            "commits": [
                {
                    "commit": revision.commit,
                    "title": revision.title,
                    "chance": progress.posterior.get(revision.commit, 0.0) if progress.posterior else None,
                    "problem": progress.unplayable.get(revision.commit),
                }
                for revision in progress.line[1:]
            ],
            "matches": [{"base_commit": link.base, "dev_commit": link.dev, **r.as_json()} for link, r in self.matches],
        }

    @property
    def match_ids(self) -> list[int]:
        own = [link.match_id for link, _ in self.matches if link.match_id]
        return list(dict.fromkeys([*own, *(span.match_id for span in self.progress.evidence)]))

    def tables(self) -> list[Table]:
        posterior = self.progress.posterior if self.suspects else {}
        likely = sorted((c for c in posterior if posterior[c] >= 0.005), key=lambda c: -posterior[c])[:_SUSPECTS_SHOWN]
        suspects = [
            [c[:8], f"{posterior[c]:.1%}", self._title(c) + " (cannot play)" * (c in self.progress.unplayable)]
            for c in likely
        ]
        return [Table("Suspects", ["Suspect", "Chance", "Title"], suspects), links_table(self.matches)]

    def _title(self, commit: str) -> str:
        return next(revision.title for revision in self.progress.line if revision.commit == commit)
