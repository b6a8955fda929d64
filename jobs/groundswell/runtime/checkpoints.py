"""Saved states from which a sequential stage replays. They are a cache: with none, it starts from the first window."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from groundswell.errors import LakeError
from groundswell.lake.files import copy
from groundswell.paths import LakePath
from groundswell.runtime.publishing import Move


@dataclass(frozen=True)
class Checkpoints:
    """The one named for a window holds the state after every earlier window."""

    folder: LakePath
    prefix: str
    suffix: str

    def file(self, window: int) -> LakePath:
        return self.folder / f"{self.prefix}{window}{self.suffix}"

    def all_files(self) -> list[LakePath]:
        """With those of other settings."""
        return sorted(self.folder.glob(f"*{self.suffix}"))

    def window_of(self, path: LakePath) -> int | None:
        number = re.search(rf"(-?\d+){re.escape(self.suffix)}$", path.name)
        return int(number[1]) if number else None

    def up_to(self, window: int) -> list[int]:
        stored = map(self.window_of, self.folder.glob(f"{self.prefix}*{self.suffix}"))
        return sorted(each for each in stored if each is not None and each <= window)

    def latest(self, at_most: int) -> int | None:
        return max(self.up_to(at_most), default=None)

    def restore(self, window: int, sealed: LakePath, before: int | None = None) -> None:
        """Adds a seal's state if a replay of window `before` needs it: an earlier one would miss the expired posts."""
        if (latest := self.latest(window if before is None else before)) is None or latest < window:
            if not sealed.exists():
                raise LakeError(f"{sealed} is missing, and the posts behind it have expired. Restore it from a backup.")
            copy(sealed, self.file(window))

    def replaced(self, kept: Iterable[int], drafts: Mapping[int, LakePath]) -> list[Move]:
        """All others go first, so that a crash leaves none that is out of date before a new one."""
        others = sorted(set(self.all_files()) - set(map(self.file, kept)))
        return [*map(Move, others), *(Move(self.file(window), draft) for window, draft in drafts.items())]
