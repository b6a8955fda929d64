"""A slice is one collection's day: a file of candidates, and the file of seeds that is made from it."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from groundswell.config.seeds import SeedSettings
from groundswell.lake.layout import day_of
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, day_start
from groundswell.lake.streams import Stream
from groundswell.runtime.daily import by_collection, digest, same_slice, without_source
from groundswell.runtime.stamps import Stamp, stamps_of, state_of
from groundswell.stages.seeds.method import Subject
from groundswell.stages.seeds.prominence import Voices
from groundswell.times import Period


@dataclass(frozen=True)
class Slice:
    source: Path
    target: Path
    subject: Subject
    settings: SeedSettings
    is_current: bool
    """Whether it is its collection's latest day."""
    voices: Voices
    made_from: Stamp | None
    """That of the published seeds, if there are any."""

    def stamp(self, candidates: bytes, file_state: str) -> dict[str, str]:
        """What the seeds were made from. It is kept in their own file, so the two cannot disagree."""
        return {
            "candidates": digest(candidates),
            "candidates_file": file_state,
            "settings": digest(self.settings.model_dump_json().encode()),
            "voices": self.voices.stamp(),
            "subject": digest(repr(self.subject).encode()),
        }

    def read(self) -> tuple[pl.DataFrame, dict[str, str]]:
        """The candidates that were not rejected, and the stamp of that version of their file."""
        file_state, content = state_of(self.source), self.source.read_bytes()
        rows = pl.scan_parquet(content).filter(pl.col("rejected").is_null()).with_columns(date=day_start(self.source))
        return rows.collect(), self.stamp(content, file_state)

    def why_pending(self) -> str | None:
        if (made_from := self.made_from) is None:
            return "new candidates"
        wanted = self.stamp(b"", state_of(self.source))
        if made_from.get("settings") != wanted["settings"]:
            return "settings changed"
        is_touched = made_from.get("candidates_file") != wanted["candidates_file"]
        if is_touched and made_from.get("candidates") != digest(self.source.read_bytes()):
            return "candidates changed"
        if made_from.get("voices") != wanted["voices"]:
            return "voices changed"
        # A collection's reference text grows every day, which is no reason to rank its past again.
        return "collection changed" if self.is_current and made_from.get("subject") != wanted["subject"] else None


def slices_of(stream: Stream, period: Period) -> list[Slice]:
    """Seeds must not outlive a deleted post, so `period` only says how far to go with days that were never ranked."""
    sources = ResultTable(stream.lake, "candidates").files()
    latest = {path.name: path for path in sources}
    subjects = _subjects(stream) if sources else {}
    rankings, members = (by_collection(stream.lake, table) for table in ("voices", "collection_posts"))
    stamps = stamps_of(stream.lake, "seeds")
    slices = [
        Slice(
            path,
            same_slice(stream.lake, "seeds", path),
            subjects.get(path.stem, Subject()),
            stream.settings.seeds,
            latest[path.name] == path,
            Voices.of(path, rankings, members),
            stamps.get(same_slice(stream.lake, "seeds", path)),
        )
        for path in sources
    ]
    return [each for each in slices if Period(None, period.end).touches(day_of(each.source)) or each.target in stamps]


def orphans(stream: Stream) -> list[Path]:
    """Files of seeds whose candidates are gone."""
    return without_source(stream.lake, ["seeds"], "candidates")


def _subjects(stream: Stream) -> dict[str, Subject]:
    return {
        row["collection"]: Subject(
            row["query"] or "",
            row["start"],
            None if row["latitude"] is None else (row["latitude"], row["longitude"]),
            row["reference_text"] or "",
        )
        for row in read_table(stream.lake, "collections").to_dicts()
    }
