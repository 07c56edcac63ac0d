"""What the daemon is doing."""

from dataclasses import asdict, dataclass, replace

from crucible.layout import DataDir
from crucible.report.kinds import view_of
from crucible.report.result import Json
from crucible.report.view import View
from crucible.report.words import Table, count, duration, fitted_table
from crucible.scheduler import Lane
from crucible.store import Store
from crucible.store.activity import Activity, load_activity, load_problems


def live_activity(data_dir: DataDir, store: Store) -> Activity | None:
    return load_activity(store.database) if data_dir.has_runner() else None


def problems_of(store: Store, activity: Activity | None) -> list[str]:
    return [*load_problems(store.database).by_source.values(), *activity.stranded] if activity else []


@dataclass(frozen=True)
class Status:
    activity: Activity | None
    jobs: list[View]
    problems: list[str]

    @classmethod
    def of(cls, data_dir: DataDir, store: Store) -> "Status":
        activity = live_activity(data_dir, store)
        jobs = [view_of(store, study, activity) for study in store.studies.open()]
        return cls(activity, jobs, problems_of(store, activity))

    def as_json(self) -> Json:
        return {
            "running": self.activity is not None,
            "cores": self.activity.cores if self.activity else 0,
            "workers": [asdict(machine) for machine in self.activity.machines] if self.activity else [],
            "problems": self.problems,
            "jobs": [{**job.as_json(), "cores": job.activity.cores} for job in self.jobs],
        }

    def first(self, most: int) -> "Status":
        """With no more jobs than this, the busiest kept."""
        busiest = {job.study.id for job in sorted(self.jobs, key=lambda job: -job.activity.cores)[:most]}
        return replace(self, jobs=[job for job in self.jobs if job.study.id in busiest])

    def summary_lines(self) -> list[str]:
        if self.activity is None:
            return ["Crucible is not running. Start it with `crucible run`."]
        lines = [f"Crucible is running on {count(self.activity.cores, 'core')}."]
        return lines + [f"Problem: {problem}" for problem in self.problems]

    def text(self) -> str:
        machines = self.activity.machines[1:] if self.activity else []
        lines = [f"Worker {m.name}: {m.busy} of {count(m.cores, 'core')} busy. {m.remark}".rstrip() for m in machines]
        table = job_rows(sorted(self.jobs, key=lambda job: Lane[job.lane.upper()]))
        jobs = fitted_table(table.header, table.body, leading=3) if self.jobs else "Nothing is queued."
        return "\n".join([*self.summary_lines(), *lines, jobs])


def job_rows(jobs: list[View]) -> Table:
    body = [
        [
            str(job.study.id),
            job.name,
            job.status,
            job.lane,
            str(job.activity.cores),
            "" if job.seconds_left is None else duration(job.seconds_left),
            "" if job.headline == job.study.state else job.headline,
        ]
        for job in jobs
    ]
    return Table("Jobs", ["ID", "Name", "State", "Lane", "Cores", "Time left", "So far"], body)
