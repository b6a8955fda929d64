"""What a format's reader is given, and what it yields."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import polars as pl

from groundswell.config import Settings
from groundswell.ingest.files import InputFile


@dataclass(frozen=True)
class Batch:
    """A bounded part of a file. Columns that a frame lacks are null."""

    posts: pl.DataFrame | None = None
    """Typed columns of `posts`. The ingest fills in a missing `id`, `source` or `via`, and finds links and mentions
    where those are null. With a `line` column, a post that it must reject is reported with its line.
    An `attached` column has links that come on top of the others, and `unstated` marks the fields that a stored
    version keeps."""

    rejects: pl.DataFrame | None = None
    """`line`, `reason` (a few fixed words, since the summary counts by it) and `detail` of unusable records."""

    deleted: pl.DataFrame | None = None
    """`source` and `id` of posts that were deleted at their source."""

    gone_authors: pl.DataFrame | None = None
    """`source`, `author` and `until` of accounts that ended or opted out. Their posts up to then are removed."""

    accounts: pl.DataFrame | None = None
    """Rows of `account_ids`."""

    is_table: bool = False
    """Its rows come from no service's own format. So its ids may be anyone's, and its texts may still be escaped."""

    pages: pl.DataFrame | None = None
    """Rows of `pages`."""

    notes: Mapping[str, int] = field(default_factory=dict)
    """Counts for the summary, by what was counted, such as `{"records that are not posts": 12}`."""


@dataclass(frozen=True)
class Reading:
    """One file to read, and what the user said about it."""

    file: InputFile
    settings: Settings
    mapping: Mapping[str, str]
    """The column that `--map` names for a field."""

    @property
    def name(self) -> str:
        """The file as messages name it."""
        return self.file.name

    @property
    def path(self) -> Path:
        """The file on disk; for a member of a zip archive, the archive."""
        return self.file.path

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """The decompressed bytes, from the start. A damaged or cut file raises InputError."""
        return self.file.open()


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[str, bytes], bool]
    """Given the lower-case file name without its compression suffix, and the first 64 KiB once decompressed."""
    read: Callable[[Reading], Iterator[Batch]]
