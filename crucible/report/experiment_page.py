"""Experiments as a table, and one experiment in full."""

from functools import cached_property

from crucible.report.census import CensusView
from crucible.report.experiment import ExperimentView
from crucible.report.faults import evidence
from crucible.report.result import Json
from crucible.report.words import Table, duration, fitted_table, rows
from crucible.studies.records import CENSUS, EXPERIMENT

_NAME_COLUMN = 48


class ExperimentReport(ExperimentView):
    @cached_property
    def census(self) -> CensusView | None:
        """The latest of this commit, with this experiment's options."""
        studies = reversed(self.store.studies.about(self.study.subject, self.study.engine))
        views = (CensusView.of(self.store, study) for study in studies if study.kind == CENSUS)
        return next((view for view in views if view.request.feature == self.request.feature), None)

    def full_json(self) -> Json:
        return {
            **self.as_json(),
            "history": [each.as_json() for each in history(self)],
            "evidence": [each.as_json() for each in evidence(self.store, self.result)],
            "census": self.census and self.census.as_json(),
            "commit_block": self.commit_block,
        }

    def subject_rows(self) -> list[tuple[str, str]]:
        progress = self.progress
        return [
            ("Tests", self.tests),
            ("Dev", f"{self.study.subject[:12]} {self.request.title}"),
            ("Base", f"{progress.base_commit[:12]} {self.main_moved_text}".strip()),
            ("Profile", (self.result.stage and self.result.stage.profile) or ""),
            ("Bench", f"{progress.checked_bench}, as the commit says" if progress.checked_bench else ""),
            (
                "Other tries",
                ", ".join(f"#{v.study.id} (try {v.request.attempt}) {v.verdict}" for v in self.other_tries),
            ),
        ]

    @staticmethod
    def history_table(views: list[ExperimentView]) -> Table:
        body = [
            [
                str(view.study.id),
                view.study.subject[:8],
                str(view.request.attempt),
                view.status,
                str(view.result.tally.games),
                view.result.figures.elo_text,
                view.request.title[:50],
            ]
            for view in views
        ]
        return Table("History", ["ID", "Commit", "Try", "Status", "Games", "Elo", "Title"], body)

    def page(self) -> str:
        left = self.activity.seconds_left
        facts = [
            ("Status", self.status + ("" if left is None else f", about {duration(left)} left")),
            ("Why", self.reason),
            ("Next", self.next_step),
            *self.subject_rows(),
            ("Notes", "\n".join(self.notes)),
            ("Census", f"#{self.census.study.id} {self.census.status}: {self.census.headline}" if self.census else ""),
            *((f"Stage {n}", f"{stage.verdict}: {stage.summary}") for n, stage in enumerate(self.stages[:-1], 1)),
            *(self.result.rows() if self.stages else []),
        ]
        sections = [f"#{self.study.id} {self.name} ({self.study.engine})\n{rows(facts)}"]
        sections += [self.result.workers_table.text()] * bool(self.result.workers)
        sections += [each.text() for each in evidence(self.store, self.result)]
        if len(related := history(self)) > 1:
            sections.append(f"History\n{self.history_table(related).text()}")
        if block := self.commit_block:
            sections.append(f"For the commit message:\n\n{block}")
        return "\n\n".join(sections)


def experiment_rows(views: list[ExperimentView], *, with_bounds: bool = True) -> Table:
    several_engines = len({view.study.engine for view in views}) > 1
    body = []
    for view in views:
        figures, played = view.result.figures, view.result.tally.pairs
        name = view.name if len(view.name) <= _NAME_COLUMN else view.name[: _NAME_COLUMN - 1] + "…"
        llr = figures.llr_text if with_bounds else figures.llr_text.partition(" ")[0]
        body.append(
            [
                str(view.study.id),
                f"{view.study.engine}: {name}" if several_engines else name,
                view.status,
                *([view.result.wdl_text, figures.elo_text, figures.los_text, llr] if played else [""] * 4),
                view.step_text,
            ]
        )
    return Table("Experiments", ["ID", "Name", "Status", "W/D/L", "Elo", "LOS", "LLR", "Next"], body)


def experiments_table(views: list[ExperimentView]) -> str:
    table = experiment_rows(views)
    return fitted_table(table.header, table.body, leading=3)


def history(view: ExperimentView) -> list[ExperimentView]:
    """Each commit and try of the experiment's branch, oldest first."""
    study = view.study
    related = view.store.studies.of_branch(study.branch, study.engine) if study.branch else []
    views = [ExperimentView.of(view.store, each) for each in related if each.kind == EXPERIMENT]
    return views or sorted([view, *view.other_tries], key=lambda each: each.study.id)
