"""What every front can ask of a study of any kind."""

import json
import textwrap
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from crucible.layout import DataDir
from crucible.matches.tally import Tally
from crucible.report.result import Json, Result
from crucible.report.words import Table, one_line, rows
from crucible.report.workers import doubts_about
from crucible.scheduler import Lane
from crucible.store import Store
from crucible.store.activity import Activity, StudyActivity
from crucible.store.studies import ACTIVE, State, Study
from crucible.studies.records import Span


@dataclass(frozen=True)
class View:
    store: Store
    study: Study
    activity: StudyActivity

    @classmethod
    def of(cls, store: Store, study: Study, activity: Activity | None = None) -> Self:
        live = activity.studies.get(study.id) if activity and study.state in ACTIVE else None
        return cls(store, study, live or StudyActivity())

    @property
    def default_name(self) -> str:
        return self.study.kind

    @property
    def name(self) -> str:
        return self.study.name or one_line(self.default_name)

    @property
    def default_lane(self) -> Lane:
        return Lane.MANUAL

    @property
    def lane(self) -> str:
        return self.activity.lane or self.default_lane.name.lower()

    @property
    def status(self) -> str:
        """A word or two: the verdict, or else the state."""
        return self.study.state

    @property
    def headline(self) -> str:
        """The figures so far, on one line."""
        return self.study.state

    @property
    def gauge(self) -> Result | None:
        """The one match whose LLR shows how far it has got, if there is one."""
        return None

    @property
    def seconds_left(self) -> float | None:
        """The runner's forecast is for the matches in play, so it holds only if no others are to come."""
        return self.activity.seconds_left if self.gauge else None

    @property
    def succeeded(self) -> bool:
        """What `--wait` turns into its exit status."""
        return self.study.state not in (State.FAILED, State.CANCELLED, State.SUPERSEDED)

    @property
    def is_news(self) -> bool:
        """Whether its outcome belongs in the verdict log."""
        return True

    @property
    def is_worth_a_notice(self) -> bool:
        return self.study.state in (State.FINISHED, State.FAILED, State.IDENTICAL)

    @property
    def outcome_text(self) -> str:
        detail = self.study.reason.partition("\n")[0] or self.headline
        return f'"{self.name}": {self.status}. {" ".join([detail, *self.doubts])}'

    def log_line(self) -> str:
        study = self.study
        return one_line(
            f"{timestamp(study.ended_at or study.created_at)} #{study.id} {study.engine} {self.outcome_text}"
        )

    def summary_file(self, data_dir: DataDir) -> Path | None:
        """Where its JSON is written when it ends, if anywhere."""
        return None

    def as_json(self) -> Json:
        study = self.study
        return {
            "id": study.id,
            "kind": study.kind,
            "name": self.name,
            "name_set": study.name is not None,
            "engine": study.engine,
            "branch": study.branch,
            "state": study.state,
            "lane": self.lane,
            "reason": study.reason or None,
            "doubts": self.doubts,
            "seconds_left": self.seconds_left,
            "created_at": timestamp(study.created_at),
            "ended_at": study.ended_at and timestamp(study.ended_at),
        }

    def full_json(self) -> Json:
        """With the details that are too long for a list."""
        return self.as_json()

    @property
    def heading(self) -> str:
        reason = f"\n{self.study.reason}" if self.study.reason else ""
        return f"#{self.study.id} {self.name} ({self.study.engine}): {self.status}{reason}"

    @property
    def match_ids(self) -> list[int]:
        """The matches whose games it rests on."""
        return []

    @property
    def spans(self) -> list[Span]:
        """Its stored pairs."""
        matches = map(self.store.matches.get, dict.fromkeys(self.match_ids))
        return [Span(match.id, 0, match.tally.pairs) for match in matches if match.tally.pairs]

    @property
    def shared_tallies(self) -> list[Tally]:
        """At least those of its matches in which workers can be compared."""
        return self.store.matches.tallies_of_several_workers(self.match_ids)

    @cached_property
    def doubts(self) -> list[str]:
        """Flagged workers, and what to do about them."""
        return doubts_about(self.study.id, self.shared_tallies)

    def facts(self) -> list[tuple[str, str]]:
        return []

    def tables(self) -> list[Table]:
        return []

    def listings(self) -> list[tuple[str, str]]:
        """Captions, each with text whose layout matters."""
        return []

    def page(self) -> str:
        top = [self.heading, self.headline * (self.headline != self.study.state), *self.doubts]
        top.append(rows(self.facts()) if self.facts() else "")
        tables = [each.text() for each in self.tables() if each.body]
        listings = [f"{caption}\n{textwrap.indent(text, '  ')}".rstrip() for caption, text in self.listings()]
        return "\n\n".join(["\n".join(part for part in top if part), *tables, *listings])


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def write_json(path: Path, value: object) -> None:
    """A reader sees the old file or the new one, never half of either."""
    path.parent.mkdir(exist_ok=True)
    pending = path.with_name(f".{path.name}.new")
    pending.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", encoding="utf-8")
    pending.replace(path)
