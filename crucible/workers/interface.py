"""All that the runner knows of workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

from crucible.errors import CrucibleError

if TYPE_CHECKING:
    from crucible.play.table import Table

T_co = TypeVar("T_co", covariant=True)


class Task(Protocol[T_co]):
    """A picklable, hashable piece of work. Equal tasks give equal results."""

    def __hash__(self) -> int: ...

    def run(self, table: "Table") -> T_co:
        """Raises MachineError if it is worth another try, or else CrucibleError."""
        ...


@dataclass(frozen=True)
class Done:
    slot: int
    value: object = None
    error: CrucibleError | None = None


class Workers(Protocol):
    """Slots, of one core each. A task is known by the first slot that it holds."""

    @property
    def slots(self) -> int: ...

    def free_slots(self) -> list[int]: ...

    def start(self, task: Task[object], slots: Sequence[int]) -> None: ...

    def cancel(self, slot: int) -> None:
        """Stop a task at once. It reports nothing."""

    def collect(self, seconds: float) -> list[Done]:
        """Wait at most this long for tasks to end. A dead worker's task ends with MachineError."""
        ...

    def rest(self) -> None:
        """Stop every task, and give back the processes and cores until the next one starts."""
