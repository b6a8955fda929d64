"""Brings a lake of an earlier format version up to date. Every step can be repeated, so a kill loses nothing."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import polars as pl

from groundswell.errors import LakeError
from groundswell.lake import marker
from groundswell.lake.contracts import contract
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.lake.results import read_slice, write_slice
from groundswell.lake.seal import read_seal, seal_folder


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
    for path in lake.folder("tables", "events").glob("date=*/*.parquet"):
        _rewrite(
            path, "events", state=state, kind=pl.lit("news"), reason=pl.lit("It is from before kinds were judged.")
        )
    for path in lake.folder("tables", "collections").glob("*.parquet"):
        _rewrite(path, "collections")
    for path in list(lake.folder("store", "event_checkpoints").glob("*.v1")):
        path.unlink()
    # They quote posts, and a killed sealing may have left one besides the seal's own.
    for path in list(seal_folder(lake).glob("*.events")):
        with replacing(path) as draft:
            draft.write_bytes(b"")


def _state_in_the_ledger(lake: Lake) -> None:
    """The ledger now says what each collection's files were made from. The next run makes them again, and enters it."""
    for path in lake.folder("ledger").glob("*.parquet"):
        _rewrite(path, "ledger")
    for path in [path for kind in ("collections", "stamps") for path in lake.folder("cache", kind).glob("*.json")]:
        path.unlink()


def _rewrite(path: Path, table: str, **columns: pl.Expr) -> None:
    write_slice(contract(table).conform(read_slice(path).with_columns(**columns)), path)


STEPS: dict[int, list[Callable[[Lake], None]]] = {1: [_events_from_posts, _state_in_the_ledger]}
