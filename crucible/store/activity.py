"""What the runner is doing just now, for other processes to show."""

from dataclasses import dataclass, field

from crucible.store.codec import decode, encode
from crucible.store.database import Database

_ACTIVITY, _PROBLEMS = "activity", "problems"


@dataclass(frozen=True)
class StudyActivity:
    lane: str | None = None
    cores: int = 0
    seconds_left: float | None = None


@dataclass(frozen=True)
class MachineActivity:
    name: str
    cores: int = 0
    busy: int = 0
    remark: str = ""


@dataclass(frozen=True)
class Activity:
    cores: int = 0
    studies: dict[int, StudyActivity] = field(default_factory=dict)
    machines: list[MachineActivity] = field(default_factory=list)
    declined: list[int] = field(default_factory=list)
    """The studies that this runner leaves alone."""
    stranded: list[str] = field(default_factory=list)
    """For the first few studies that no machine will play, why."""


@dataclass(frozen=True)
class Problems:
    """What the daemon is living with, such as a broken config edit or a remote that is down."""

    by_source: dict[str, str] = field(default_factory=dict)


def save_activity(database: Database, activity: Activity) -> None:
    database.set_note(_ACTIVITY, encode(activity))


def load_activity(database: Database) -> Activity:
    return decode(Activity, database.note(_ACTIVITY) or "{}")


def save_problems(database: Database, problems: Problems) -> None:
    database.set_note(_PROBLEMS, encode(problems))


def load_problems(database: Database) -> Problems:
    return decode(Problems, database.note(_PROBLEMS) or "{}")
