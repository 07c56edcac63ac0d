"""Every kind of study, by the name that it is stored under."""

import pkgutil
from typing import Protocol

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
