"""A release gate: each side's results, their difference and the verdict."""

from functools import cached_property
from pathlib import Path

from crucible.layout import DataDir
from crucible.report.result import Json, Result
from crucible.report.view import View
from crucible.report.words import Table, count
from crucible.stats.elo import moments
from crucible.store.codec import decode
from crucible.studies.records import GateProgress, GateRequest


class GateView(View):
    @cached_property
    def request(self) -> GateRequest:
        return decode(GateRequest, self.study.request)

    @cached_property
    def progress(self) -> GateProgress:
        return decode(GateProgress, self.study.progress)

    @property
    def default_name(self) -> str:
        return f"Gate {self.request.baseline_ref} → {self.request.candidate_ref}"

    @cached_property
    def results(self) -> list[tuple[str, str, Result]]:
        """Who played whom, and the result from the first one's side."""
        rows = [
            (side, bout.opponent, Result.of(self.store, stage))
            for bout in self.progress.bouts
            for side, stage in (("candidate", bout.candidate), ("baseline", bout.baseline))
        ]
        duel = self.progress.head_to_head
        return [*rows, ("candidate", "baseline", Result.of(self.store, duel))] if duel else rows

    @property
    def status(self) -> str:
        return self.progress.verdict or self.study.state

    @property
    def seconds_left(self) -> float | None:
        return self.activity.seconds_left

    @property
    def succeeded(self) -> bool:
        return self.progress.verdict == "Pass" and not self.doubts

    @property
    def headline(self) -> str:
        progress, games = self.progress, count(sum(result.tally.games for *_, result in self.results), "game")
        if not progress.differences:
            return games if self.results else self.study.state
        difference, error = progress.differences[0]
        return (
            f"The candidate scored {difference:+z.2f} ± {error:.2f} percentage points against the baseline's, "
            f"and needed more than {progress.min_score_delta:+g} ({games})."
        )

    def summary_file(self, data_dir: DataDir) -> Path:
        return data_dir.root / "gates" / f"{self.study.id}.json"

    def as_json(self) -> Json:
        progress = self.progress
        differences = [*progress.differences, *[(None, None)] * (len(progress.bouts) + 1)]
        results = [{"score": _score(result), **result.as_json()} for *_, result in self.results]
        return {
            **super().as_json(),
            "candidate_commit": self.study.subject,
            "baseline_commit": self.request.baseline_commit,
            "profile": self.request.profile,
            "verdict": progress.verdict,
            "score_delta": differences[0][0],
            "score_delta_error": differences[0][1],
            "min_score_delta": progress.min_score_delta,
            "opponents": [
                {
                    "name": bout.opponent,
                    "candidate": results[2 * n],
                    "baseline": results[2 * n + 1],
                    "score_delta": differences[n + 1][0],
                    "score_delta_error": differences[n + 1][1],
                }
                for n, bout in enumerate(progress.bouts)
            ],
            "head_to_head": results[-1] if results else None,
            "summary": self.headline,
        }

    @property
    def match_ids(self) -> list[int]:
        return [result.stage.match_id for *_, result in self.results if result.stage]

    def facts(self) -> list[tuple[str, str]]:
        return [("Note", reason) for reason in sorted({result.reason for *_, result in self.results} - {""})]

    def tables(self) -> list[Table]:
        gaps = {2 * n: f"{d:+z.2f} ± {error:.2f}" for n, (d, error) in enumerate(self.progress.differences[1:])}
        body = [
            [
                side,
                other,
                r.wdl_text,
                "" if (s := _score(r)) is None else f"{s:.1f}%",
                r.figures.elo_text,
                r.figures.los_text,
                gaps.get(n, ""),
                r.tally.faults_text,
            ]
            for n, (side, other, r) in enumerate(self.results)
        ]
        header = ["Side", "Against", "W/D/L", "Score", "Elo", "LOS", "Difference", "Faults"]
        return [Table("Matches", header, body)]


def _score(result: Result) -> float | None:
    return 100 * moments(result.tally.pentanomial)[0] if result.tally.pairs else None
