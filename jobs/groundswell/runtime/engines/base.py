"""What an engine does: map one function over slices of work."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Engine(Protocol):
    is_local: bool
    """Whether its tasks run on this machine."""

    @property
    def slots(self) -> int:
        """About how many tasks run at once. It never changes, so work can be divided by it."""

    def map(self, work: Callable[[Task], Outcome], tasks: Sequence[Task], label: str) -> list[Outcome]:
        """Outcomes in the order of `tasks`.

        `work` reads and writes its own files and returns something small. One task may be run twice, even at
        once, and the abandoned attempt may outlive this call. So `work` gives each file a new name, or writes it with
        `replacing`, and never removes its input.
        """
