"""Every kind of study, by the name that it is stored under."""

import pkgutil
from typing import Protocol

from crucible.errors import SourceMissing
from crucible.store.studies import State, Study
from crucible.studies import records
from crucible.studies.lab import Lab

# Imported when first met, so that `crucible match` does not wait for pygit2.
_KINDS = {
    records.EXPERIMENT: "experiment:Experiment",
    records.DUEL: "duel:Duel",
    records.TIMELINE: "timeline:Timeline",
    records.HUNT: "hunt:Hunt",
    records.GATE: "gate:Gate",
    records.CENSUS: "census:Census",
    records.TUNE: "tune:Tune",
    records.SELFPLAY: "selfplay:Selfplay",
    records.IDLE_SELFPLAY: "selfplay:Selfplay",
}


class Work(Protocol):
    @property
    def progress(self) -> object:
        """A dataclass, which is stored after each advance, however that ends."""

    def advance(self, lab: Lab) -> tuple[State, str]:
        """Return the state that the study ends in, and why. Raises Pending, or CrucibleError to fail."""
        ...


def work_on(study: Study) -> Work:
    work: Work = pkgutil.resolve_name(f"crucible.studies.{_KINDS[study.kind]}")(study)
    return work


def advance(work: Work, study: Study, lab: Lab) -> tuple[State, str]:
    """A study does not fail on a damaged mirror until that has been mended."""
    try:
        return work.advance(lab)
    except Exception as error:
        if _may_be_the_mirror(error) and study.engine and lab.mend_mirror(study.engine):
            return work.advance(lab)
        raise


def _may_be_the_mirror(error: Exception) -> bool:
    # pygit2 reports a missing or unreadable object in all these ways.
    return isinstance(error, SourceMissing | KeyError | OSError) or type(error).__name__ == "GitError"
