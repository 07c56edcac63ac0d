"""Every kind of study, by the name that it is stored under."""

from collections.abc import Callable
from typing import Protocol

from crucible.store.studies import State, Study
from crucible.studies.duel import Duel
from crucible.studies.lab import Lab
from crucible.studies.records import DUEL, EXPERIMENT


class Work(Protocol):
    @property
    def progress(self) -> object:
        """A dataclass, which is stored after each advance, however that ends."""

    def advance(self, lab: Lab) -> tuple[State, str]:
        """Return the state that the study ends in, and why. Raises Pending, or CrucibleError to fail."""
        ...


def _experiment(study: Study) -> Work:
    # Imported late, so that `crucible match` does not wait for pygit2.
    from crucible.studies.experiment import Experiment

    return Experiment(study)


KINDS: dict[str, Callable[[Study], Work]] = {EXPERIMENT: _experiment, DUEL: Duel}
