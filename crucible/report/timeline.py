"""A timeline: each commit's rating and verdict, as data, a table and a plot."""

from dataclasses import dataclass
from functools import cached_property

from crucible.matches.tally import FAILURES, UNSOUND_ADJUDICATION
from crucible.report.plot import plot
from crucible.report.result import Json, Result
from crucible.report.view import View
from crucible.report.words import Table, count
from crucible.scheduler import Lane
from crucible.source.revision import Revision
from crucible.stats.sprt import Verdict
from crucible.store.codec import decode
from crucible.store.studies import State
from crucible.studies.records import Link, TimelineProgress


@dataclass(frozen=True)
class Entry:
    revision: Revision
    state: str
    """One of: first, pending, playing, finished, identical, unplayable."""
    rating: tuple[float, float] | None = None
    result: Result | None = None
    """Against the commit before it that can play."""
    verdict: Verdict | None = None
    problem: str | None = None

    @property
    def is_regression(self) -> bool:
        return self.result is not None and _is_clear_loss(self.result)

    @property
    def rating_text(self) -> str:
        return _rating_text(self.rating) if self.rating else ""

    @property
    def label(self) -> str:
        return "".join(f"[{tag}] " for tag in self.revision.tags) + self.revision.title[:70]

    def row(self) -> list[str]:
        revision, result = self.revision, self.result
        status = (self.problem or "").partition(":")[0].partition(".")[0] or self.verdict or self.state
        return [
            revision.commit[:8],
            self.rating_text,
            result.figures.elo_text if result else "",
            str(result.tally.games) if result else "",
            status + " ▼ regression" * self.is_regression,
            self.label,
        ]

    def as_json(self) -> Json:
        revision = self.revision
        return {
            "commit": revision.commit,
            "tags": list(revision.tags),
            "elo": self.rating and self.rating[0],
            "elo_error": self.rating and self.rating[1],
            "title": revision.title,
            "state": self.state,
            "verdict": self.verdict,
            "regression": self.is_regression,
            "problem": self.problem,
            "result": self.result and {**self.result.as_json(), "verdict": self.verdict},
        }


# Strict, since a hundred commits give chance a hundred tries.
_REGRESSION_LOS = 0.001


class TimelineView(View):
    @cached_property
    def progress(self) -> TimelineProgress:
        return decode(TimelineProgress, self.study.progress)

    @property
    def default_name(self) -> str:
        return f"Timeline of {self.study.branch}"

    @property
    def default_lane(self) -> Lane:
        return Lane.BACKFILL

    @property
    def is_news(self) -> bool:
        return self.study.state != State.FINISHED or bool(self.progress.links)

    @property
    def headline(self) -> str:
        """From the study's own notes, so that `status` need not fit the curve."""
        progress = self.progress
        if not progress.line:
            return self.study.state
        played = [link for link in progress.links if link.pairs]
        games = count(2 * sum(link.pairs for link in played), "game")
        return f"{count(len(progress.line), 'commit')}, {games} in {count(len(played), 'match')}"

    @property
    def outcome_text(self) -> str:
        rating = self.entries[-1].rating if self.study.state == State.FINISHED else None
        if rating is None:
            return super().outcome_text
        ends = self.entries[-1].revision.commit[:8], next(e for e in self.entries if e.rating).revision.commit[:8]
        worse = ", ".join(entry.revision.commit[:8] for entry in self.entries if entry.is_regression) or "none"
        return f"{super().outcome_text}. {ends[0]} is {_rating_text(rating)} Elo from {ends[1]}. Regressions: {worse}."

    @cached_property
    def matches(self) -> list[tuple[Link, Result]]:
        return self.played(self.progress.links)

    def played(self, links: list[Link]) -> list[tuple[Link, Result]]:
        found = [(link, self.store.matches.get(link.match_id)) for link in links if link.match_id]
        unsound = FAILURES | UNSOUND_ADJUDICATION
        return [
            (link, Result.of_match(match))
            for link, match in found
            if match.tally.pairs and not link.has_failed and match.tally.conclusion not in unsound
        ]

    @cached_property
    def entries(self) -> list[Entry]:
        from crucible.stats.ratings import Edge, fit

        progress, playable = self.progress, self.progress.playable()
        player: dict[str, int] = {}
        number = -1
        for revision, is_identical in playable:
            number += not is_identical
            player[revision.commit] = number
        edges = [
            Edge.of(player[link.base], player[link.dev], r.tally.pentanomial, r.figures.sprt, r.tally.verdict)
            for link, r in self.matches
            if link.base in player and link.dev in player and player[link.base] != player[link.dev]
        ]
        ratings = fit(edges, origin=0)
        results = {(link.base, link.dev): result for link, result in self.matches}
        entries, previous = {}, None
        for revision, is_identical in playable:
            rating, result = ratings.get(player[revision.commit]), results.get((previous or "", revision.commit))
            if previous is None or is_identical:
                entries[revision.commit] = Entry(revision, "identical" if previous else "first", rating)
            elif result:
                is_over = bool(result.tally.conclusion) or result.tally.pairs >= progress.neighbour_pairs
                verdict = result.tally.verdict or (Verdict.INCONCLUSIVE if is_over and result.figures.sprt else None)
                entries[revision.commit] = Entry(
                    revision, "finished" if is_over else "playing", rating, result, verdict
                )
            else:
                entries[revision.commit] = Entry(revision, "pending", rating)
            previous = revision.commit
        return [
            entries.get(r.commit) or Entry(r, "unplayable", problem=progress.unplayable[r.commit])
            for r in progress.line
        ]

    def as_json(self) -> Json:
        return {**super().as_json(), "summary": self.headline}

    def full_json(self) -> Json:
        return {
            **self.as_json(),
            "commits": [entry.as_json() for entry in self.entries],
            "matches": [{"base_commit": link.base, "dev_commit": link.dev, **r.as_json()} for link, r in self.matches],
        }

    @property
    def match_ids(self) -> list[int]:
        return [link.match_id for link in self.progress.links if link.match_id]

    def shows_a_regression_at(self, commit: str) -> bool:
        """Against its own parent, so that no bridged commit shares the blame."""
        line = [revision.commit for revision in self.progress.line]
        parent = line[line.index(commit) - 1] if commit in line[1:] else None
        links = [link for link in self.progress.links if (link.base, link.dev) == (parent, commit)]
        return any(_is_clear_loss(result) for _, result in self.played(links))

    def tables(self) -> list[Table]:
        return [commits_table(self.entries)]

    def listings(self) -> list[tuple[str, str]]:
        if sum(bool(entry.rating) for entry in self.entries) < 2:
            return []
        marks = [
            "▼" if e.is_regression else "T" if e.revision.tags else "x" if e.problem else " " for e in self.entries
        ]
        legend = "● Elo from the first commit, ░ 95% interval, T tag, ▼ regression, x cannot play"
        return [(legend, plot([entry.rating for entry in self.entries], marks))]


def commits_table(entries: list[Entry]) -> Table:
    return Table("Commits", ["Commit", "Elo", "vs previous", "Games", "Status", "Title"], [e.row() for e in entries])


def links_table(matches: list[tuple[Link, Result]]) -> Table:
    body = [[link.base[:8], link.dev[:8], str(r.tally.games), r.wdl_text, r.figures.elo_text] for link, r in matches]
    return Table("Matches", ["Older", "Newer", "Games", "W/D/L", "Elo of the newer"], body)


def _is_clear_loss(result: Result) -> bool:
    """H0Accepted alone says only that a commit is no gain."""
    los = result.figures.estimate.los
    return result.tally.losses - result.tally.wins >= 16 if los is None else los < _REGRESSION_LOS


def _rating_text(rating: tuple[float, float]) -> str:
    return f"{rating[0]:+z.1f} ± {rating[1]:.1f}"
