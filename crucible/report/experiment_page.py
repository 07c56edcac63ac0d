"""Experiments as a table, and one experiment in full."""

from crucible.report.experiment import ExperimentView
from crucible.report.faults import evidence
from crucible.report.result import Json
from crucible.report.words import duration, fitted_table, rows, table
from crucible.studies.records import EXPERIMENT

_NAME_COLUMN = 48


class ExperimentReport(ExperimentView):
    def full_json(self) -> Json:
        return experiment_json(self)

    def page(self) -> str:
        return experiment_page(self)


def experiments_table(views: list[ExperimentView]) -> str:
    several_engines = len({view.study.engine for view in views}) > 1
    body = []
    for view in views:
        figures, played, left = view.result.figures, view.result.tally.pairs, view.activity.seconds_left
        name = view.name if len(view.name) <= _NAME_COLUMN else view.name[: _NAME_COLUMN - 1] + "…"
        remarks = [f"try {view.request.attempt}"] * (view.request.attempt > 1)
        remarks += [
            f"#{other.study.id} was {other.verdict}" for other in view.other_tries if other.study.id < view.study.id
        ]
        remarks += [view.main_moved_text] * bool(view.main_moved_text and view.study.state != "merged")
        step = view.next_step if left is None else f"wait about {duration(left)}"
        body.append(
            [
                str(view.study.id),
                f"{view.study.engine}: {name}" if several_engines else name,
                view.status,
                *([view.result.wdl_text, figures.elo_text, figures.los_text, figures.llr_text] if played else [""] * 4),
                step + (f" ({'; '.join(remarks)})" if remarks else ""),
            ]
        )
    return fitted_table(["ID", "Name", "Status", "W/D/L", "Elo", "LOS", "LLR", "Next"], body, leading=3)


def history(view: ExperimentView) -> list[ExperimentView]:
    """Each commit and try of the experiment's branch, oldest first."""
    study = view.study
    related = view.store.studies.of_branch(study.branch, study.engine) if study.branch else []
    views = [ExperimentView.of(view.store, each) for each in related if each.kind == EXPERIMENT]
    return views or sorted([view, *view.other_tries], key=lambda each: each.study.id)


def experiment_json(view: ExperimentView) -> Json:
    return {
        **view.as_json(),
        "history": [each.as_json() for each in history(view)],
        "evidence": [each.as_json() for each in evidence(view.store, view.result)],
        "commit_block": view.commit_block,
    }


def experiment_page(view: ExperimentView) -> str:
    study, left = view.study, view.activity.seconds_left
    facts = [
        ("Status", view.status + ("" if left is None else f", about {duration(left)} left")),
        ("Why", view.reason),
        ("Next", view.next_step),
        ("Tests", view.tests),
        ("Dev", f"{study.subject[:12]} {view.request.title}"),
        ("Base", f"{view.progress.base_commit[:12]} {view.main_moved_text}".strip()),
        ("Profile", (view.result.stage and view.result.stage.profile) or ""),
        (
            "Bench",
            f"{view.progress.checked_bench}, as the commit says" if view.progress.checked_bench else "",
        ),
        ("Notes", "\n".join(view.notes)),
        (
            "Other tries",
            ", ".join(f"#{v.study.id} (try {v.request.attempt}) {v.verdict}" for v in view.other_tries),
        ),
        *((f"Stage {n}", f"{stage.verdict}: {stage.summary}") for n, stage in enumerate(view.stages[:-1], 1)),
        *(view.result.rows() if view.stages else []),
    ]
    sections = [f"#{study.id} {view.name} ({study.engine})\n{rows(facts)}"]
    sections += [each.text() for each in evidence(view.store, view.result)]
    if len(related := history(view)) > 1:
        body = [
            [
                str(v.study.id),
                v.study.subject[:8],
                str(v.request.attempt),
                v.status,
                str(v.result.tally.games),
                v.result.figures.elo_text,
                v.request.title[:50],
            ]
            for v in related
        ]
        sections.append("History\n" + table(["ID", "Commit", "Try", "Status", "Games", "Elo", "Title"], body))
    if block := view.commit_block:
        sections.append(f"For the commit message:\n\n{block}")
    return "\n\n".join(sections)
