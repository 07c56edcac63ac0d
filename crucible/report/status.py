"""What the daemon is doing."""

from dataclasses import asdict, dataclass

from crucible.layout import DataDir
from crucible.report.kinds import view_of
from crucible.report.result import Json
from crucible.report.view import View
from crucible.report.words import count, duration, fitted_table
from crucible.scheduler import Lane
from crucible.store import Store
from crucible.store.activity import Activity, load_activity, load_problems


def live_activity(data_dir: DataDir, store: Store) -> Activity | None:
    return load_activity(store.database) if data_dir.has_runner() else None


@dataclass(frozen=True)
class Status:
    activity: Activity | None
    jobs: list[View]
    problems: list[str]

    @classmethod
    def of(cls, data_dir: DataDir, store: Store) -> "Status":
        activity = live_activity(data_dir, store)
        jobs = [view_of(store, study, activity) for study in store.studies.open()]
        return cls(activity, jobs, list(load_problems(store.database).by_source.values()) if activity else [])

    def as_json(self) -> Json:
        return {
            "running": self.activity is not None,
            "cores": self.activity.cores if self.activity else 0,
            "workers": [asdict(machine) for machine in self.activity.machines] if self.activity else [],
            "problems": self.problems,
            "jobs": [{**job.as_json(), "cores": job.activity.cores} for job in self.jobs],
        }

    def text(self) -> str:
        if self.activity:
            lines = [f"Crucible is running on {count(self.activity.cores, 'core')}."]
        else:
            lines = ["Crucible is not running. Start it with `crucible run`."]
        machines = self.activity.machines[1:] if self.activity else []
        lines += [f"Worker {m.name}: {m.busy} of {count(m.cores, 'core')} busy. {m.remark}".rstrip() for m in machines]
        lines += [f"Problem: {problem}" for problem in self.problems]
        return "\n".join([*lines, jobs_table(self.jobs) if self.jobs else "Nothing is queued."])


def jobs_table(jobs: list[View]) -> str:
    body = [
        [
            str(job.study.id),
            job.name,
            job.study.state,
            job.lane,
            str(job.activity.cores),
            "" if job.seconds_left is None else duration(job.seconds_left),
            "" if job.headline == job.study.state else job.headline,
        ]
        for job in sorted(jobs, key=lambda job: Lane[job.lane.upper()])
    ]
    return fitted_table(["ID", "Name", "State", "Lane", "Cores", "Time left", "So far"], body, leading=3)
