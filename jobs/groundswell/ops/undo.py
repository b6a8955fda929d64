"""Lists the ingests, and takes one back."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath

import polars as pl

from groundswell.config import Settings
from groundswell.errors import LakeError, suggestion
from groundswell.ingest.doubles import join_doubles
from groundswell.ingest.pages import take_back_pages
from groundswell.ingest.spool import rejects_file
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.history import JOINED, JOINED_KEY
from groundswell.lake.ingests import LEASE, Ingest, read_ingests
from groundswell.lake.manifests import amending
from groundswell.lake.posts import KEY, PostStore
from groundswell.lake.query.tables import open_for_reading, read_table, table_files
from groundswell.lake.results import write_slice
from groundswell.lake.seal import read_seal
from groundswell.lake.streams import read_pin
from groundswell.runtime.records import Records
from groundswell.stages.collections import openings
from groundswell.stages.collections.state import STAGE, collections_file, slice_files
from groundswell.text.counts import counted

LAST = "last"
COUNTS = ("added", "edited", "unchanged", "deleted")
LISTING = pl.Schema(
    {
        "batch": pl.String(),
        "ingested_at": pl.Datetime("us", "UTC"),
        "state": pl.String(),
        **dict.fromkeys(COUNTS, pl.Int64()),
        "files": pl.List(pl.String),
    }
)
# A collection that one of these names has been handed to an archive, or a curator has worked on it.
RELYING = ("export_matrix", "decisions", "collection_changes")
# The stages that read these remove their own files.
MEMBERS = ("collection_posts", "candidates")


@dataclass(frozen=True)
class UndoSummary:
    ingest: Ingest
    removed: int = 0
    restored: int = 0
    """Posts that lost the ingest's edits, or that it had joined to a copy."""
    kept: int = 0
    """Posts that stay as they are, because another ingest or a crawl brought them too."""
    pages: int = 0
    is_resumed: bool = False
    """An earlier try was stopped, and the numbers lack what that did."""
    staying: tuple[str, ...] = ()
    """Collections that its posts may have opened, and that were already exported or curated."""

    def describe(self) -> str:
        first, *others = self.ingest.files
        files = PurePath(first).name + (f" and {counted(len(others), 'other file')}" if others else "")
        pages = f", {counted(self.pages, 'page')} removed" if self.pages else ""
        lines = [
            f"Undid {self.ingest.id} ({files}): {counted(self.removed, 'post')} removed, "
            f"{self.restored:,} restored{pages}."
        ]
        if self.is_resumed:
            lines = [f"Finished the undo of {self.ingest.id} ({files}), which had been stopped."]
        elif self.kept:
            lines.append(f"Kept {counted(self.kept, 'post')} that another ingest or a crawl brought too.")
        if deleted := self.ingest.counts.get("deleted"):
            lines.append(f"Its deletion notices still hold, so it does not bring back {counted(deleted, 'post')}.")
        if self.staying:
            lines.append(
                f"These collections may rest on its posts, and stay because they were exported or curated: "
                f"{', '.join(self.staying)}. `groundswell collect NAME --dismiss` retracts one's seeds."
            )
        if self.is_resumed or self.removed or self.restored or self.pages:
            lines.append("The next `groundswell run` updates the results.")
        return "\n".join(lines)


def list_ingests(settings: Settings) -> pl.DataFrame:
    """Newest first."""
    rows = [
        (each.id, each.started_at, each.state, *map(each.counts.get, COUNTS), each.files)
        for each in reversed(read_ingests(open_for_reading(settings)))
    ]
    return pl.DataFrame(rows, LISTING, orient="row")


def undo(settings: Settings, batch: str = LAST) -> UndoSummary:
    """Leaves the stream as if this ingest had never happened, except that what was deleted stays deleted."""
    lake = open_for_reading(settings)
    with lake.lease(LEASE):
        ingests = read_ingests(lake)
        chosen = _chosen(ingests, batch, lake.stream)
        if not (is_resumed := chosen.state == "undoing"):
            _refuse_if_joined(PostStore(lake), chosen, ingests)
            chosen = chosen.model_copy(update={"state": "undoing", "since": PostStore(lake).earliest(chosen.id)})
            chosen.save(lake)
        return finish_undo(lake, chosen, is_resumed=is_resumed)


def finish_undo(lake: Lake, chosen: Ingest, *, is_resumed: bool = True) -> UndoSummary:
    """Every step can be repeated, so this also ends an undo that was killed. The caller holds the lease."""
    store, ingests = PostStore(lake), read_ingests(lake)
    others = [each for each in ingests if not each.is_taken_back]
    counts, restored = store.take_back(chosen.id, [each.id for each in ingests if each.is_taken_back])
    if others and others[-1].started_at > chosen.started_at:
        # An edit may have kept a later ingest from seeing that two posts are one.
        join_doubles(store, restored, others[-1])
    counts += Counter(pages=take_back_pages(lake, chosen, others))
    read_later = {file for each in others if each.started_at > chosen.started_at for file in each.files}
    for file in set(chosen.files) - read_later:
        rejects_file(lake, file).unlink(missing_ok=True)
    has_changed_posts = is_resumed or counts["removed"] or counts["restored"]
    staying = _drop_collections(lake, chosen.since) if chosen.since and has_changed_posts else []
    chosen.save(lake, state="undone")
    return UndoSummary(chosen, is_resumed=is_resumed, staying=tuple(staying), **counts)


def _chosen(ingests: list[Ingest], batch: str, stream: str) -> Ingest:
    if batch == LAST:
        # After a kill, the same command must not go on to the ingest before.
        found = [each for each in ingests if each.state == "undoing"]
        if not (found := found or [each for each in ingests if not each.is_taken_back]):
            raise LakeError(f"Stream '{stream}' has no ingest to undo.")
    elif not (found := [each for each in ingests if each.id == batch]):
        hint = suggestion(batch, [each.id for each in ingests[-5:]]) if ingests else ""
        raise LakeError(f"Stream '{stream}' has no ingest '{batch}'. `groundswell undo` lists them. {hint}".rstrip())
    chosen = found[-1]
    if chosen.state == "undone":
        raise LakeError(f"The ingest {chosen.id} is already undone. To bring it back, ingest its files again.")
    if chosen.state == "final":
        raise LakeError(f"The ingest {chosen.id} can no longer be undone: {chosen.why_final}.")
    return chosen


def _refuse_if_joined(store: PostStore, chosen: Ingest, ingests: list[Ingest]) -> None:
    """Whether two posts are joined depends on what each looked like at the time, which a replay would change."""
    history = store.history.scan().filter(pl.col("seen_at") >= chosen.started_at)
    joins = history.filter(kind=JOINED).select(*KEY, *JOINED_KEY).collect().with_row_index("join")
    later = [each.id for each in ingests if each.started_at > chosen.started_at and not each.is_taken_back]
    if joins.is_empty() or not later:
        return
    sides = pl.concat([joins.select("join", *KEY), joins.select("join", source="joined_source", id="joined_id")])
    writers = history.select(*KEY, "ingest_id").join(sides.lazy(), on=KEY).collect()
    shared = writers.join(writers.filter(ingest_id=chosen.id), on="join", how="semi")
    if blocking := [name for name in reversed(later) if name in shared["ingest_id"]]:
        raise LakeError(
            f"Some posts of {chosen.id} were joined to their copies, and later ingests brought those too. "
            f"Undo these first, and ingest their files again afterwards: {', '.join(blocking)}."
        )


def _drop_collections(posts_lake: Lake, since: datetime) -> list[str]:
    """Those that events opened on undone posts. No run would drop them, since openings are permanent.

    The next run opens again those that the other posts justify. Returns the names of those that must stay.
    """
    lakes = (replace(posts_lake, stream=name) for name in posts_lake.streams())
    readers = [lake for lake in lakes if (pin := read_pin(lake)) and pin.posts_from == posts_lake.stream]
    return [name for lake in readers for name in _drop(lake, since)]


def _drop(lake: Lake, since: datetime) -> list[str]:
    table = StoreTable(lake, "openings")
    with lake.lease(STAGE), lake.lease(openings.LEASE):
        later = table.scan().filter(pl.col("opened_at") > since, opened_by="event").collect()
        if later.is_empty():
            return []
        staying = _relied_on(lake) & set(later["collection"])
        names = set(later["collection"]) - staying
        # The openings go last, so that this can be repeated after a kill.
        records = Records(lake, STAGE)
        records.remove([key for key in records.known if key.name in names])
        files = [path for name in names for each in MEMBERS for path in slice_files(lake, each, name)]
        with amending(lake, [*files, listed := collections_file(lake)]):
            for path in files:
                path.unlink()
            if listed.exists():
                write_slice(read_table(lake, "collections").filter(~pl.col("collection").is_in(names)), listed)
        table.delete(later.filter(pl.col("collection").is_in(names)))
    return sorted(staying)


def _relied_on(lake: Lake) -> set[str]:
    seal = read_seal(lake)
    names = {name for name, made in seal.collections.items() if made["days"]} if seal else set()
    for path in (path for table in RELYING for path in table_files(lake, table)):
        names.update(pl.read_parquet(path.read_bytes(), columns=["collection"])["collection"].unique())
    return names
