"""Saved states from which a sequential stage replays. They are a cache: with none, it starts from the first window."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from groundswell.lake.files import copy
from groundswell.runtime.publishing import Move


@dataclass(frozen=True)
class Checkpoints:
    """The one named for a window holds the state after every earlier window."""

    folder: Path
    prefix: str
    suffix: str

    def file(self, window: int) -> Path:
        return self.folder / f"{self.prefix}{window}{self.suffix}"

    def up_to(self, window: int) -> list[int]:
        paths = self.folder.glob(f"{self.prefix}*{self.suffix}")
        stored = (int(path.name.removeprefix(self.prefix).removesuffix(self.suffix)) for path in paths)
        return sorted(each for each in stored if each <= window)

    def latest(self, at_most: int) -> int | None:
        return max(self.up_to(at_most), default=None)

    def restore(self, window: int, sealed: Path) -> None:
        """Adds a seal's state, because a replay from an earlier one would miss the expired posts."""
        if not self.file(window).exists():
            copy(sealed, self.file(window))

    def replaced(self, kept: Iterable[int], drafts: Mapping[int, Path]) -> list[Move]:
        """All others go first, so that a crash leaves none that is out of date before a new one."""
        others = sorted(set(self.folder.glob(f"*{self.suffix}")) - set(map(self.file, kept)))
        return [*map(Move, others), *(Move(self.file(window), draft) for window, draft in drafts.items())]
