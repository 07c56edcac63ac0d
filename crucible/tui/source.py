"""What the monitor shows."""

import os
from time import monotonic

from crucible.layout import DataDir
from crucible.report.experiment import ExperimentView
from crucible.report.experiment_page import experiment_rows
from crucible.report.kinds import view_of
from crucible.report.status import Status, job_rows, live_activity
from crucible.report.words import Table
from crucible.store import Store
from crucible.store.studies import Search
from crucible.studies.records import EXPERIMENT, JOB_KINDS, TIMELINE
from crucible.studies.steering import find_study

_ROWS = 100
_LOG_BYTES = 64_000
_REST_FACTOR = 100


class Source:
    def __init__(self, data_dir: DataDir, store: Store) -> None:
        self._data_dir, self.store = data_dir, store
        self._timeline, self._timeline_due = "", 0.0

    def summary(self) -> str:
        return "\n".join(Status.of(self._data_dir, self.store).summary_lines())

    def experiments(self) -> tuple[Table, str]:
        """And a hint to go under it."""
        studies, total = self.store.studies.search(Search((EXPERIMENT,), _ROWS, open_first=True))
        activity = live_activity(self._data_dir, self.store)
        table = experiment_rows(
            [ExperimentView.of(self.store, study, activity) for study in studies], with_bounds=False
        )
        return table, _hint(total, "No experiments. Push an exp/* branch.")

    def jobs(self) -> tuple[Table, str]:
        studies, total = self.store.studies.search(Search(JOB_KINDS, _ROWS, open_first=True))
        activity = live_activity(self._data_dir, self.store)
        table = job_rows([view_of(self.store, study, activity) for study in studies])
        return table, _hint(total, "No jobs. Timelines, hunts, gates, censuses and tuning runs appear here.")

    def page(self, study_id: int) -> str:
        return view_of(
            self.store, find_study(self.store, str(study_id)), live_activity(self._data_dir, self.store)
        ).page()

    def timeline(self) -> str:
        """A long one is slow to fit, and is fitted less often."""
        if (started := monotonic()) >= self._timeline_due:
            views = [view_of(self.store, study) for study in self.store.studies.of_kind(TIMELINE)]
            parts = [
                part
                for view in views
                for part in (
                    f"{view.heading}\n{view.headline}",
                    *(f"{text}\n{caption}" for caption, text in view.listings()),
                    *(Table(t.title, t.header, t.body[::-1][:_ROWS]).text() for t in view.tables()),
                )
            ]
            self._timeline = "\n\n".join(parts) or "No timeline yet. Start `crucible run` without --no-timeline."
            self._timeline_due = monotonic() + _REST_FACTOR * (monotonic() - started)
        return self._timeline

    def log(self) -> str:
        """Newest first."""
        if not self._data_dir.verdict_log.exists():
            return "No verdicts yet."
        with self._data_dir.verdict_log.open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
            return "\n\n".join(file.read().decode(errors="replace").splitlines()[bool(start) :][::-1])


def _hint(total: int, if_empty: str) -> str:
    more = f" These are the first {_ROWS} of {total:,}." * (total > _ROWS)
    return f"Enter opens one.{more}" if total else if_empty
