"""All that the runner knows of workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

from crucible.errors import CrucibleError, MachineError

if TYPE_CHECKING:
    from crucible.play.table import Table
    from crucible.workers.fixture import Fixture

T_co = TypeVar("T_co", covariant=True)


class Task(Protocol[T_co]):
    """A picklable, hashable piece of work. Equal tasks give equal results."""

    def __hash__(self) -> int: ...

    def run(self, table: "Table") -> T_co:
        """Raises MachineError if it is worth another try, or else CrucibleError."""
        ...


class TroubleElsewhere(MachineError):
    """Another machine could not play a pair. However often that happens, the match does not fail."""


class Lost(TroubleElsewhere):
    """Another machine left, or took too long to answer."""


class Machine(Protocol):
    """Slots, of one core each. A task is known by the first slot that it holds."""

    @property
    def name(self) -> str: ...

    @property
    def slots(self) -> int: ...

    @property
    def batch_seconds(self) -> float:
        """Work enough to make a round trip cheap, and little enough that not much is lost with it."""
        ...

    @property
    def remark(self) -> str:
        """What it is getting ready, or why it does not play."""
        ...

    def free_slots(self) -> list[int]: ...

    def takes(self, fixture: "Fixture | None") -> bool:
        """Whether it can play that match now, or with None run other tasks. Asking makes it get ready."""
        ...

    def refusal(self, fixture: "Fixture") -> str:
        """Why it will not play that match, or "" if it may."""
        ...

    def start(self, task: Task[object], slots: Sequence[int]) -> None: ...

    def expect(self, slot: int, seconds: float) -> None:
        """Say how long a task should take, if that was not known when it started."""

    def cancel(self, slot: int) -> None:
        """Stop a task at once. It reports nothing."""


@dataclass(frozen=True)
class Done:
    machine: Machine
    slot: int
    value: object = None
    error: CrucibleError | None = None


class Workers(Protocol):
    @property
    def cores(self) -> int:
        """The slots that play games, on all machines."""
        ...

    def machines(self) -> Sequence[Machine]: ...

    def collect(self, seconds: float) -> list[Done]:
        """Wait at most this long for tasks to end. A dead worker's task ends with MachineError."""
        ...

    def rest(self) -> None:
        """Stop every task, and give back the processes and cores until the next one starts."""
