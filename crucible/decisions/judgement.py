"""A decision about one branch, experiment or commit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from crucible.errors import CrucibleError
from crucible.report.result import Json
from crucible.report.words import one_line, rows
from crucible.store.studies import Study


class Decision(StrEnum):
    PROMOTE = "promote"
    REVERT = "revert"
    RETIRE = "retire"
    WAIT = "wait"


@dataclass(frozen=True)
class Judgement:
    label: str
    commit: str
    decision: Decision
    why: str
    study_id: int | None = None
    branch: str | None = None
    command: str | None = None
    make_patch: Callable[[], bytes] | None = field(default=None, compare=False)
    confirmation: Study | None = None
    """The games that a revert waits for. Its id is 0 if it is still to be queued."""

    def patch(self) -> bytes:
        """Raises CrucibleError, saying why there is none."""
        if self.make_patch is None:
            raise CrucibleError(f"No patch: the decision is {self.decision}, with no commit to apply or undo.")
        return self.make_patch()

    def patch_problem(self) -> str | None:
        """Why the patch that this decision calls for would not apply."""
        try:
            if self.make_patch:
                self.make_patch()
        except CrucibleError as error:
            return str(error)
        return None

    def as_json(self) -> Json:
        problem = self.patch_problem()
        return {
            "id": self.study_id,
            "name": self.label,
            "branch": self.branch,
            "commit": self.commit,
            "decision": self.decision,
            "reason": self.why,
            "command": self.command,
            "patch_applies": None if self.make_patch is None else problem is None,
            "patch_problem": problem,
        }

    def text(self) -> str:
        facts = [("Why", self.why), ("Run", self.command or ""), ("Patch", self.patch_problem() or "")]
        return f"{one_line(self.label)} ({self.commit[:8]}): {self.decision}\n{rows(facts)}"
