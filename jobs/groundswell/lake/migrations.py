"""Brings a lake of an earlier format version up to date. Every step can be repeated, so a kill loses nothing."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from groundswell.errors import LakeError
from groundswell.lake import marker
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.lake.ledger import UNREADABLE
from groundswell.lake.packing import pack
from groundswell.lake.results import ResultTable, day_start, write_slice
from groundswell.lake.seal import read_seal, seal_folder
from groundswell.lake.topic_ids import with_topic_ids
from groundswell.paths import LakePath
from groundswell.times import DAY, Period


def migrate(lake: Lake) -> None:
    try:
        with lake.lease("migration", all_streams=True):
            for version in range(marker.read_version(lake.root), marker.FORMAT_VERSION):
                for stream, step in product(lake.streams(), STEPS[version]):
                    step(replace(lake, stream=stream))
                marker.write_version(lake.root, version + 1)
    except OSError as error:
        raise LakeError(
            f"The lake at {lake.root} must be upgraded to format version {marker.FORMAT_VERSION}, which failed: "
            f"{error.strerror}. Run any Groundswell command on it as a user who may write there."
        ) from None


def _events_from_posts(lake: Lake) -> None:
    """Events gain a kind and a first report, and their tracker's saved states are of no more use."""
    seal, state = read_seal(lake), pl.col("state")
    # No run will come back to a sealed event, to end it.
    state = pl.when(pl.col("opened_at") < seal.before).then(pl.lit("over")).otherwise(state) if seal else state
    judged = {"state": state, "kind": pl.lit("news"), "reason": pl.lit("It is from before kinds were judged.")}
    _rewrite(lake.folder("tables", "events").glob("date=*/*.parquet"), "events", **judged)
    _rewrite(lake.folder("tables", "collections").glob("*.parquet"), "collections")
    for path in list(lake.folder("store", "event_checkpoints").glob("*.v1")):
        path.unlink()
    # They quote posts, and a killed sealing may have left one besides the seal's own.
    for path in list(seal_folder(lake).glob("*.events")):
        with replacing(path) as draft:
            draft.write_bytes(b"")


def _state_in_the_ledger(lake: Lake) -> None:
    """The ledger now says what each collection's files were made from. The next run makes them again, and enters it."""
    _rewrite(lake.folder("ledger").glob("*.parquet"), "ledger")
    for path in [path for kind in ("collections", "stamps") for path in lake.folder("cache", kind).glob("*.json")]:
        path.unlink()


def _topic_ids(lake: Lake) -> None:
    """A link that no longer matches its topic goes. The next run of events would have replaced it."""
    link, topics = ["window_start", "rank", "label", "n_posts"], ResultTable(lake, "topics")
    for path, rows in _whole(topics.files(), lacking=["topic_id"]):
        write_slice(contract("topics").conform(with_topic_ids(rows)), path)
    for path, rows in _whole(ResultTable(lake, "event_topics").files(), lacking=["topic_id"]):
        files = topics.files(Period(day_start(path), day_start(path) + DAY))
        if len(parts := dict(_whole(files))) == len(files):
            known = pl.concat([contract("topics").empty(), *parts.values()])
            write_slice(contract("event_topics").conform(rows.join(known, on=link, maintain_order="left")), path)


def _one_checkpoint_format(lake: Lake) -> None:
    """The stories' states were NumPy archives. A seal's cannot be made again, so it is converted."""
    for path in list(lake.folder("cache", "stories").glob("*.npz")):
        path.unlink()
    for path in list(seal_folder(lake).glob("*.stories")):
        if (content := path.read_bytes()).startswith(b"PK"):
            arrays = dict(np.load(io.BytesIO(content)))
            numbers = {name: int(arrays[name]) for name in ("n_posts", "width")}
            frames = {name: arrays[name].tobytes() for name in ("firsts", "links")}
            with replacing(path) as draft:
                draft.write_bytes(pack(arrays | numbers | frames))


def _dates_of_searches(lake: Lake) -> None:
    """`date` was a timestamp."""
    StoreTable(lake, "search_results").change_types()


def _new_columns(lake: Lake) -> None:
    """A column that a contract has gained is empty in the old rows. A step that fills one comes before this."""
    for table in table_names():
        terms = contract(table)
        if terms.storage == "store":
            StoreTable(lake, table).add_new_columns()
            continue
        stored = [name for name in terms.columns if name != "date"]
        folder = lake.folder("ledger") if terms.storage == "ledger" else lake.folder("tables", table)
        for path, rows in _whole(folder.glob("**/*.parquet"), lacking=stored):
            (own := pl.read_parquet_metadata(path.read_bytes())).pop("ARROW:schema", None)
            with replacing(path) as draft:
                terms.conform(rows)[stored].write_parquet(draft, metadata=own)


def _rewrite(files: Iterable[LakePath], table: str, **columns: pl.Expr) -> None:
    for path, rows in _whole(files):
        write_slice(contract(table).conform(rows.with_columns(**columns)), path)


def _whole(files: Iterable[LakePath], lacking: Collection[str] = ()) -> Iterator[tuple[LakePath, pl.DataFrame]]:
    """Each file with its rows, or only those that lack one of these columns. A damaged one is left to a repair."""
    for path in list(files):
        content, rows = path.read_bytes(), None
        with suppress(*UNREADABLE):
            if not lacking or set(lacking) - pl.read_parquet_schema(content).keys():
                rows = pl.read_parquet(content)
        if rows is not None:
            yield path, rows


STEPS: dict[int, list[Callable[[Lake], None]]] = {
    1: [_events_from_posts, _state_in_the_ledger],
    2: [_topic_ids, _dates_of_searches, _one_checkpoint_format, _new_columns],
}
